/* Makes entries of a run of scanned records (format/run.h).
 *
 * The usual cells are parsed a column at a time. Whatever may fail or raise a doubt is left until
 * afterwards, and is then done a record at a time, so that it happens in the order of the file. */
#include "input/decode/admit.h"
#include "input/decode/run_keys.h"

/* One cell of each record of a run. */
struct column_walk {
    char *at, *end;
    size_t stride;
};

static struct column_walk walk_column(const struct run *run, size_t index)
{
    char *first = (char *)&run_entry(run, 0)->cells[index];
    return (struct column_walk){first, first + run->count * run->stride, run->stride};
}

/* This and the next two say whether they have settled every cell. A computed value is not in the
 * block, so nothing past it may be read. */
NEVER_INLINE bool parse_numbers(struct column_walk walk, bool takes_null, bool is_computed)
{
    bool is_whole = true;
    for (; walk.at < walk.end; walk.at += walk.stride) {
        struct cell *cell = (struct cell *)walk.at;
        run_prefetch_next(cell, walk.stride);
        if (LIKELY(cell->value.type >= VALUE_NUMBER &&
                   (is_computed ? number_parse_short(&cell->value, &cell->number)
                                : number_parse_scanned(&cell->value, &cell->number))))
            cell->value.flags |= VALUE_IS_NUMBER;
        else
            is_whole &= takes_null && value_is_null(&cell->value);
    }
    return is_whole;
}

ALWAYS_INLINE bool parse_times_that(bool repeat, struct column_walk walk, bool takes_null,
                                    const struct time_format *format, struct time_cache cache)
{
    const struct cell *last = NULL;
    bool is_whole = true;
    for (; walk.at < walk.end; walk.at += walk.stride) {
        struct cell *cell = (struct cell *)walk.at;
        run_prefetch_next(cell, walk.stride);
        if (UNLIKELY(cell->value.type < VALUE_NUMBER)) {
            is_whole &= takes_null && value_is_null(&cell->value);
        } else if (repeat && last &&
                   map_same_bytes(value_spelling(&cell->value), value_spelling(&last->value))) {
            cell->time = last->time;
            cell->value.flags |= VALUE_IS_TIME;
        } else if (LIKELY(time_parse_usual(format, &cache, &cell->value, &cell->time))) {
            cell->value.flags |= VALUE_IS_TIME;
            last = cell;
        } else {
            is_whole = false;
        }
    }
    return is_whole;
}

NEVER_INLINE bool parse_times(struct column_walk walk, struct parsed_column column,
                              const struct time_format *format, struct time_cache cache)
{
    if (column.mostly_repeats)
        return parse_times_that(true, walk, column.takes_null, format, cache);
    return parse_times_that(false, walk, column.takes_null, format, cache);
}

static bool check_for_nulls(struct column_walk walk, struct parsed_column column)
{
    for (; walk.at < walk.end; walk.at += walk.stride) {
        bool is_null = value_is_null(&((struct cell *)walk.at)->value);
        if (is_null ? !column.takes_null : !column.takes_anything)
            return false;
    }
    return true;
}

static bool starts_with_time(const struct decoder *decoder, const struct run *run,
                             struct parsed_column column)
{
    int64_t time;
    return time_parse_usual(&decoder->context.time_format, &decoder->time_caches[column.index],
                            &run_entry(run, 0)->cells[column.index].value, &time);
}

static bool parse_columns(struct decoder *decoder, const struct run *run)
{
    bool is_whole = true;
    for (size_t i = 0; i < decoder->plan->parsed_count; i++) {
        struct parsed_column column = decoder->plan->parsed[i];
        struct column_walk walk = walk_column(run, column.index);
        if (column.is_usual_time || (column.takes_times && starts_with_time(decoder, run, column)))
            is_whole &= parse_times(walk, column, &decoder->context.time_format,
                                    decoder->time_caches[column.index]);
        else if (column.takes_numbers)
            is_whole &= parse_numbers(walk, column.takes_null, column.is_computed);
        else
            is_whole &= check_for_nulls(walk, column);
    }
    return is_whole;
}

/* What is left to do for a record of a run, besides parsing it. */
enum transforming {
    TRANSFORM_NOTHING,
    TRANSFORM_PASSED,
    TRANSFORM_ALL
};

/* Moves the record to the batch's next entry, and admits it there. False if decoding must stop. */
ALWAYS_INLINE bool admit_one(struct decoder *decoder, struct batch *batch, const struct run *run,
                             size_t index, enum transforming left)
{
    struct entry *scanned = run_entry(run, index);
    struct entry *entry =
        (struct entry *)(batch->entries + batch->count * entry_size(batch->cell_count));
    struct slice raw = record_text(&scanned->record);
    uint32_t line = scanned->record.line;
    struct error error;
    if (entry != scanned)
        memmove(entry, scanned, run->stride);
    bool is_good = left != TRANSFORM_PASSED || transform_passed(decoder, entry, index, &error);
    is_good = is_good && admit(decoder, batch, entry, left == TRANSFORM_ALL,
                               left == TRANSFORM_NOTHING, &error);
    if (UNLIKELY(!is_good))
        admit_fault(batch, raw, line, &error);
    doubts_place(&batch->doubts, line);
    return is_good || decoder->plan->sets_aside;
}

static enum transforming left_for(struct run_verdict verdict, uint64_t bit)
{
    if (verdict.finished & bit)
        return TRANSFORM_NOTHING;
    return verdict.passed & bit ? TRANSFORM_PASSED : TRANSFORM_ALL;
}

static bool admit_one_by_one(struct decoder *decoder, struct batch *batch, const struct run *run,
                             struct run_verdict verdict)
{
    bool needs_dropped = decoder->plan->request.follows_watermark;
    uint64_t left = needs_dropped ? run_all(run) : run_all(run) & ~verdict.dropped;
    for (; left; left &= left - 1) {
        size_t index = word_lowest_bit(left);
        uint64_t bit = UINT64_C(1) << index;
        if (verdict.dropped & bit) {
            admit_watermark(decoder, run_entry(run, index), batch);
            doubts_place(&batch->doubts, run_entry(run, index)->record.line);
            continue;
        }
        decoder->has_kept_in_block |= (verdict.finished & bit) != 0;
        if (!admit_one(decoder, batch, run, index, left_for(verdict, bit))) {
            verdict.dropped &= bit - 1;
            break;
        }
    }
    batch->filtered += (size_t)__builtin_popcountll(verdict.dropped);
    return !left;
}

/* Moves the records that are `kept` together, and leaves out the cells that only expressions read.
 */
static struct run close_up(const struct run *run, uint64_t kept, size_t stride)
{
    struct run closed = {.bytes = run->bytes, .stride = stride, .origin = run->origin};
    if (kept == run_all(run) && stride == run->stride)
        return *run;
    for (; kept; kept &= kept - 1)
        memmove(run_entry(&closed, closed.count++), run_entry(run, word_lowest_bit(kept)), stride);
    return closed;
}

/* Says whether it has admitted all the records. If not, it has admitted none. */
static bool admit_together(struct decoder *decoder, struct batch *batch, const struct run *run)
{
    if (!parse_columns(decoder, run) || decoder->plan->key_forms)
        return false;
    set_keys_of_run(decoder, batch, *run);
    for (size_t i = 0; decoder->digester && i < run->count; i++)
        digest_entry(decoder, batch, run_entry(run, i));
    if (run->count) /* A digester may have used up the cells. */
        close_up(run, run_all(run), entry_size(batch->cell_count));
    batch->count += run->count;
    return true;
}

bool admit_run(struct decoder *decoder, struct batch *batch, const struct run *run, bool transforms)
{
    struct run_verdict verdict = {.passed = run_all(run), .finished = run_all(run)};
    if (transforms)
        verdict = transform_run(decoder, batch, run);
    bool needs_dropped = verdict.dropped && decoder->plan->request.follows_watermark;
    if (needs_dropped || (verdict.finished | verdict.dropped) != run_all(run))
        return admit_one_by_one(decoder, batch, run, verdict);

    struct run kept = close_up(run, verdict.finished, entry_size(decoder->plan->request.count));
    decoder->has_kept_in_block |= transforms && kept.count;
    bool is_admitted = admit_together(decoder, batch, &kept);
    uint64_t left = is_admitted ? 0 : verdict.finished;
    for (size_t i = 0; left; i++, left &= left - 1) {
        if (!admit_one(decoder, batch, &kept, i, TRANSFORM_NOTHING)) {
            verdict.dropped &= (left & -left) - 1;
            break;
        }
    }
    batch->filtered += (size_t)__builtin_popcountll(verdict.dropped);
    return !left;
}
