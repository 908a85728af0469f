/* Checks many lines against one skeleton, a field at a time.
 *
 * Within a line, each value can be looked for only once the last one's end is known, which is slow
 * with vectors. Lines do not depend on each other, though. So each pass here checks one gap and
 * skips one value in every line, mostly with one comparison against a pattern in registers.
 *
 * A line that turns out not to fit follows the first line from then on, which is known to fit. So
 * the later passes need not look out for it. */
#include "format/json/gap.h"

struct lines {
    struct json_scanner *scanner;
    size_t count;
    uint64_t misfits, escaped;
};

/* As a kernel's pass, for any kind of value. */
NEVER_INLINE uint64_t pass_any(const struct lines *lines, const struct json_gap *given,
                               const char *const *starts, const char **ends)
{
    const struct json_text text = *lines->scanner->text;
    const struct json_gap gap = *given;
    uint64_t left = 0;
    for (size_t i = lines->count; i--;) {
        const char *end = NULL;
        if (json_gap_is_at(&gap, starts[i]))
            end = json_skip_usual_value(&text, starts[i] + gap.text.size);
        left = left * 2 + !end;
        ends[i] = end;
    }
    return left;
}

/* The first line shows what to expect. */
static uint64_t pass(const struct lines *lines, const struct json_gap *gap,
                     const char *const *starts, const char **ends)
{
    const struct json_text *text = lines->scanner->text;
    const char *value = starts[0] + gap->text.size;
    if (*value == '[')
        return UINT64_MAX >> (RUN_MOST_RECORDS - lines->count);
    bool is_string = *value == '"', is_number = is_digit(*value) || *value == '-';
    json_pass *kernel = is_string ? text->kernels->pass_strings : text->kernels->pass_numbers;
    if (!kernel || !(is_string || is_number))
        return pass_any(lines, gap, starts, ends);
    const char *end = is_string ? json_next_stop(text, value + 1) : json_skip_digits(value + 1);
    size_t likely_size = (size_t)(end - starts[0]);
    if (likely_size >= JSON_PASS_REACH)
        return pass_any(lines, gap, starts, ends);
    return kernel(gap->text, likely_size, starts, ends, lines->count);
}

NEVER_INLINE void settle_left(struct lines *lines, const struct json_gap *gap, const char **starts,
                              uint64_t left)
{
    const char **ends = starts + RUN_MOST_RECORDS;
    for (; left; left &= left - 1) {
        size_t line = word_lowest_bit(left);
        const char *end = NULL;
        bool has_escapes = false;
        if (json_gap_is_at(gap, starts[line])) {
            const char *value = starts[line] + gap->text.size;
            end = json_skip_usual_value(lines->scanner->text, value);
            if (!end)
                end = json_skip_any_value(lines->scanner, value, gap->depth, &has_escapes);
        }
        lines->escaped |= (uint64_t)has_escapes << line;
        lines->misfits |= (uint64_t)!end << line;
        ends[line] = end ? end : ends[0];
    }
}

NEVER_INLINE void end_lines(struct lines *lines, const struct json_skeleton *skeleton,
                            const char *const *starts, struct run run)
{
    const char *const *last_starts = starts + (skeleton->gap_count - 1) * RUN_MOST_RECORDS;
    const struct json_gap *last = skeleton->gaps[skeleton->gap_count - 1];
    size_t closing_size = skeleton->closing_size;
    bool is_short = last->text.size <= 8;
    uint64_t word = last->prefix.text[0], mask = last->prefix.mask[0];
    for (size_t i = 0; i < run.count; i++) {
        struct record *record = &run_entry(&run, i)->record;
        const char *at = last_starts[i];
        if (UNLIKELY(is_short ? (load_word(at) & mask) != word : !json_gap_is_at(last, at)))
            lines->misfits |= UINT64_C(1) << i;
        record->data = starts[i];
        record->size = (uint32_t)(at + closing_size - starts[i]);
    }
}

NEVER_INLINE void fill_column(struct json_span span, const char *const *starts, struct run run,
                              size_t column)
{
    const char *const *firsts = starts + (size_t)span.start.gap * RUN_MOST_RECORDS;
    const char *const *lasts = starts + (size_t)span.end.gap * RUN_MOST_RECORDS;
    if (!span.start.offset) {
        for (size_t i = 0; i < run.count; i++)
            run_entry(&run, i)->cells[column].value = (struct value){0};
        return;
    }
    for (size_t i = 0; i < run.count; i++)
        run_entry(&run, i)->cells[column].value =
            json_value_between(firsts[i] + span.start.offset, lasts[i] + span.end.offset);
}

uint64_t json_scan_abreast(struct json_scanner *scanner, const struct json_skeleton *skeleton,
                           const char *const *line_starts, const struct run *run)
{
    struct json_skeletons *skeletons = &scanner->skeletons;
    size_t values = skeleton->gap_count - 1, columns = scanner->predictor.columns.count;
    struct lines lines = {.scanner = scanner, .count = run->count};
    /* The entries may be in another core's cache, so some are fetched before each pass. */
    const char *fetched = run->bytes + RUN_ENTRIES_AHEAD * run->stride;
    size_t fetch_size = run->count * run->stride / MAX(values, 1);
    /* A row for each gap, which says where it starts in each line. */
    ARRAY_RESERVE(skeletons->abreast, skeletons->abreast_capacity,
                  skeleton->gap_count * RUN_MOST_RECORDS);
    const char **starts = memcpy(skeletons->abreast, line_starts, run->count * sizeof *starts);
    for (size_t i = 0; i < values; i++) {
        const struct json_gap *gap = skeleton->gaps[i];
        const char **row = starts + i * RUN_MOST_RECORDS;
        prefetch_to_write(fetched + i * fetch_size, fetch_size);
        uint64_t left = pass(&lines, gap, row, row + RUN_MOST_RECORDS);
        row[RUN_MOST_RECORDS] = skeletons->starts[i + 1];
        if (left)
            settle_left(&lines, gap, row, left);
    }
    end_lines(&lines, skeleton, starts, *run);

    /* A line that has left the skeleton at a gap may be shorter than that gap. */
    for (uint64_t misfits = lines.misfits; misfits; misfits &= misfits - 1)
        for (size_t i = 0; i < columns; i++) {
            const char **row = starts + (size_t)skeleton->spans[i].start.gap * RUN_MOST_RECORDS;
            row[word_lowest_bit(misfits)] = row[0];
        }
    for (size_t i = 0; i < columns; i++)
        fill_column(skeleton->spans[i], starts, *run, i);
    for (uint64_t escaped = lines.escaped & ~lines.misfits; escaped; escaped &= escaped - 1)
        json_mark_escapes(run_entry(run, word_lowest_bit(escaped))->cells, columns);
    return lines.misfits;
}
