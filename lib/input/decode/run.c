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

/* This and the next two say whether they have settled every cell. */
NEVER_INLINE bool parse_numbers(struct column_walk walk, bool takes_null)
{
    bool is_whole = true;
    for (; walk.at < walk.end; walk.at += walk.stride) {
        struct cell *cell = (struct cell *)walk.at;
        if (LIKELY(cell->value.type >= VALUE_NUMBER &&
                   number_parse_scanned(&cell->value, &cell->number)))
            cell->value.flags |= VALUE_IS_NUMBER;
        else
            is_whole &= takes_null && value_is_null(&cell->value);
    }
    return is_whole;
}

NEVER_INLINE bool parse_times(struct column_walk walk, bool takes_null,
                              const struct time_format *format, struct time_cache cache)
{
    bool is_whole = true;
    for (; walk.at < walk.end; walk.at += walk.stride) {
        struct cell *cell = (struct cell *)walk.at;
        if (LIKELY(cell->value.type >= VALUE_NUMBER &&
                   time_parse_usual(format, &cache, &cell->value, &cell->time)))
            cell->value.flags |= VALUE_IS_TIME;
        else
            is_whole &= takes_null && value_is_null(&cell->value);
    }
    return is_whole;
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

static bool parse_columns(struct decoder *decoder, const struct run *run)
{
    bool is_whole = true;
    for (size_t i = 0; i < decoder->plan->parsed_count; i++) {
        struct parsed_column column = decoder->plan->parsed[i];
        struct column_walk walk = walk_column(run, column.index);
        if (column.is_usual_time)
            is_whole &= parse_times(walk, column.takes_null, &decoder->context.time_format,
                                    decoder->time_caches[column.index]);
        else if (column.takes_numbers)
            is_whole &= parse_numbers(walk, column.takes_null);
        else
            is_whole &= check_for_nulls(walk, column);
    }
    return is_whole;
}

/* Moves the record to the batch's next entry, and admits it there. False if decoding must stop. */
ALWAYS_INLINE bool admit_one(struct decoder *decoder, struct batch *batch, const struct run *run,
                             size_t index, bool transforms, bool has_passed)
{
    struct entry *scanned = run_entry(run, index);
    struct entry *entry =
        (struct entry *)(batch->entries + batch->count * entry_size(batch->cell_count));
    struct slice raw = record_text(&scanned->record);
    uint32_t line = scanned->record.line;
    struct error error;
    if (entry != scanned)
        memmove(entry, scanned, run->stride);
    bool is_good = !has_passed || transform_passed(decoder, entry, index, &error);
    is_good =
        is_good && admit(decoder, batch, entry, transforms && !has_passed, !transforms, &error);
    if (UNLIKELY(!is_good))
        admit_fault(batch, raw, line, &error);
    doubts_place(&batch->doubts, line);
    return is_good || decoder->plan->sets_aside;
}

static bool admit_transformed(struct decoder *decoder, struct batch *batch, const struct run *run)
{
    struct run_verdict verdict = transform_run(decoder, batch, run);
    bool needs_dropped = decoder->plan->request.follows_watermark;
    uint64_t left = needs_dropped ? run_all(run) : run_all(run) & ~verdict.dropped;
    for (; left; left &= left - 1) {
        size_t index = word_lowest_bit(left);
        uint64_t bit = UINT64_C(1) << index;
        if (verdict.dropped & bit) {
            admit_watermark(decoder, run_entry(run, index), batch);
            doubts_place(&batch->doubts, run_entry(run, index)->record.line);
        } else if (!admit_one(decoder, batch, run, index, true, verdict.passed & bit)) {
            verdict.dropped &= bit - 1;
            break;
        }
    }
    batch->filtered += (size_t)__builtin_popcountll(verdict.dropped);
    return !left;
}

bool admit_run(struct decoder *decoder, struct batch *batch, const struct run *run, bool transforms)
{
    if (transforms)
        return admit_transformed(decoder, batch, run);
    bool is_in_place = run->stride == entry_size(batch->cell_count);
    if (parse_columns(decoder, run) && is_in_place && !decoder->plan->key_forms) {
        set_keys_of_run(decoder, batch, *run);
        batch->count += run->count;
        return true;
    }
    for (size_t i = 0; i < run->count; i++)
        if (!admit_one(decoder, batch, run, i, false, false))
            return false;
    return true;
}
