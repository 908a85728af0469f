#include "format/json/skeleton.h"

#include "format/json/gap.h"

enum {
    MOST_BYTES = 640 << 10,
    MOST_FORKS = 12, /* From one gap. */
    /* In units of what one line that fits saves. */
    COST_OF_MISS = 1,
    COST_OF_LEARNING = 4,
    MOST_DEBT = 200,
    LINES_OF_REST = 16384,
    LONGEST_PAUSE = 63 /* In runs. */
};

void json_skeletons_release(struct json_skeletons *skeletons)
{
    arena_release(&skeletons->arena);
    memory_free(skeletons->abreast);
}

/* Scanning */

const char *json_skip_any_value(struct json_scanner *scanner, const char *at, int depth,
                                bool *has_escapes)
{
    if (*at == '{' || *at <= ' ' || (*at == '[' && scanner->skeletons.opens_arrays))
        return NULL;
    struct value value = {0};
    const char *end = json_scan_value(scanner, at, depth, &value);
    *has_escapes |= value.flags & VALUE_ESCAPED;
    return end;
}

ALWAYS_INLINE void fill_cells(const char *const *starts, const struct json_span *spans,
                              size_t count, struct cell *cells)
{
    for (const struct json_span *span = spans; span < spans + count; span++, cells++) {
        if (span->start.offset)
            cells->value = json_value_between(starts[span->start.gap] + span->start.offset,
                                              starts[span->end.gap] + span->end.offset);
        else
            cells->value = (struct value){0};
    }
}

void json_mark_escapes(struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_mark_escape(&cells[i].value);
}

/* Follows the line at `at` through the tree, and notes where each gap starts. Returns the last gap,
 * or NULL. */
ALWAYS_INLINE const struct json_gap *follow_gaps(struct json_scanner *scanner,
                                                 const struct json_text *text, const char **at,
                                                 bool *has_escapes)
{
    const struct json_gap *gap = scanner->skeletons.first;
    const char **start = scanner->skeletons.starts;
    for (;;) {
        if (json_gap_is_at(gap, *at)) {
            *start = *at;
            if (UNLIKELY(!gap->is_usual) && !gap->next)
                return gap;
            const char *value = *at + gap->text.size, *end = json_skip_usual_value(text, value);
            if (UNLIKELY(!end))
                end = json_skip_any_value(scanner, value, gap->depth, has_escapes);
            if (LIKELY(end)) {
                start++;
                *at = end;
                gap = gap->next;
                continue;
            }
        }
        gap = gap->other;
        if (!gap)
            return NULL;
    }
}

struct fitted_line {
    const struct json_skeleton *skeleton; /* NULL if none fits. */
    struct slice object;
    const char *newline;
    bool has_escapes;
};

ALWAYS_INLINE struct fitted_line scan_line(struct json_scanner *scanner,
                                           const struct json_text *text, const char *line,
                                           struct cell *cells)
{
    const char *at = line;
    bool has_escapes = false;
    const struct json_gap *last = follow_gaps(scanner, text, &at, &has_escapes);
    if (UNLIKELY(!last))
        return (struct fitted_line){0};
    const struct json_skeleton *skeleton = last->skeleton;
    size_t columns = scanner->predictor.columns.count;
    fill_cells(scanner->skeletons.starts, skeleton->spans, columns, cells);
    if (UNLIKELY(has_escapes))
        json_mark_escapes(cells, columns);
    return (struct fitted_line){.skeleton = skeleton,
                                .object = slice_between(line, at + skeleton->closing_size),
                                .newline = at + last->text.size - 1,
                                .has_escapes = has_escapes};
}

static bool are_ready(const struct json_skeletons *skeletons)
{
    return skeletons->first && !skeletons->resting;
}

static void forget_all(struct json_skeletons *skeletons)
{
    arena_reset(&skeletons->arena);
    skeletons->first = NULL;
    skeletons->bytes = 0;
}

const char *json_skeletons_scan(struct json_scanner *scanner, const char *at, struct cell *cells,
                                struct slice *object)
{
    if (UNLIKELY(scanner->skeletons.opens_arrays != scanner->outline.wants_arrays)) {
        forget_all(&scanner->skeletons);
        scanner->skeletons.opens_arrays = scanner->outline.wants_arrays;
    }
    if (!are_ready(&scanner->skeletons))
        return NULL;
    const struct json_text text = *scanner->text;
    struct fitted_line line = scan_line(scanner, &text, at, cells);
    if (!line.skeleton)
        return NULL;
    *object = line.object;
    scanner->signature = line.skeleton->signature;
    scanner->outline.parts = line.skeleton->parts;
    if (line.skeleton->parts)
        json_parts_begin(line.skeleton->parts, line.has_escapes);
    if (scanner->skeletons.debt)
        scanner->skeletons.debt--;
    return line.newline;
}

ALWAYS_INLINE struct fitted_line scan_entry(struct json_scanner *scanner,
                                            const struct json_text *text, const char *at,
                                            struct entry *entry, uint64_t *signature)
{
    struct fitted_line line = scan_line(scanner, text, at, entry->cells);
    if (LIKELY(line.skeleton)) {
        entry->record.data = line.object.data;
        entry->record.size = (uint32_t)line.object.size;
        *signature = line.skeleton->signature;
    }
    return line;
}

/* Going abreast wastes work on each line that has another skeleton, and on all those after one that
 * has none. So each time that many were such, it is put off for longer. */
static void weigh_going_abreast(struct json_skeletons *skeletons, size_t tried, size_t fitted)
{
    bool has_paid = fitted >= tried - tried / 3;
    skeletons->pause_length = has_paid ? 0 : MIN(skeletons->pause_length * 2 + 1, LONGEST_PAUSE);
    skeletons->pause = skeletons->pause_length;
}

/* Fills the rest of the run, from a line that fits `skeleton`. Returns the next line. */
NEVER_INLINE const char *scan_rest_abreast(struct json_scanner *scanner,
                                           const struct json_skeleton *skeleton, const char *at,
                                           struct run *run, uint64_t *signatures)
{
    const struct json_text *text = scanner->text;
    const char *lines[RUN_MOST_RECORDS + 1];
    struct run rest = {.bytes = (char *)run_entry(run, run->count), .stride = run->stride};
    rest.count = text->kernels->find_lines(at, text->end, RUN_MOST_RECORDS - run->count, lines);
    uint64_t misfits = json_scan_abreast(scanner, skeleton, lines, &rest);
    size_t count = rest.count, rescanned = 0;
    signatures += run->count;
    for (size_t i = 0; i < count; i++)
        signatures[i] = skeleton->signature;
    for (; misfits; misfits &= misfits - 1, rescanned++) {
        size_t i = word_lowest_bit(misfits);
        if (!scan_entry(scanner, text, lines[i], run_entry(&rest, i), &signatures[i]).skeleton) {
            count = i;
            break;
        }
    }
    weigh_going_abreast(&scanner->skeletons, rest.count, count - rescanned);
    run->count += count;
    return lines[count];
}

const char *json_skeletons_scan_run(struct json_scanner *scanner, const char *at, struct run *run,
                                    uint64_t *signatures)
{
    struct json_skeletons *skeletons = &scanner->skeletons;
    if (!are_ready(skeletons))
        return at;
    const struct json_text text = *scanner->text;
    const struct json_skeleton *previous = NULL, *repeated = NULL;
    bool may_go_abreast = !skeletons->pause;
    skeletons->pause -= !may_go_abreast;
    size_t count = 0;
    for (; count < RUN_MOST_RECORDS && at < text.end; count++) {
        struct entry *entry = run_entry(run, count);
        run_prefetch(entry, run->stride);
        struct fitted_line line = scan_entry(scanner, &text, at, entry, &signatures[count]);
        if (UNLIKELY(!line.skeleton))
            break;
        if (may_go_abreast && line.skeleton == previous && count < RUN_MOST_RECORDS / 4) {
            repeated = previous;
            break;
        }
        previous = line.skeleton;
        at = line.newline + 1;
    }
    run->count = count;
    if (repeated)
        at = scan_rest_abreast(scanner, repeated, at, run, signatures);
    skeletons->debt -= MIN(skeletons->debt, run->count);
    return at;
}

/* Learning */

/* The end of the name at `at`, or NULL if that string is a value. */
static const char *skip_name(struct json_scanner *scanner, const char *at, int depth)
{
    const char *end = json_scan_value(scanner, at, depth, &(struct value){0});
    return end[strspn(end, " \t\r")] == ':' ? end : NULL;
}

/* The gap that starts at `at`, in a valid line. *depth follows the braces in it. */
static struct slice find_gap(struct json_scanner *scanner, const char *at, int *depth)
{
    const char *start = at;
    const char *marks = scanner->skeletons.opens_arrays ? "{}:, \t\r[]" : "{}:, \t\r";
    while (*at != '\n') {
        const char *next = strchr(marks, *at) ? at + 1 : NULL;
        if (*at == '"')
            next = skip_name(scanner, at, *depth);
        if (!next)
            return slice_between(start, at);
        *depth += (*at == '{') - (*at == '}');
        at = next;
    }
    return slice_between(start, at + 1);
}

/* Finds the gap among those at `link`, or adds it. NULL if there are too many. */
static struct json_gap *take_fork(struct json_skeletons *skeletons, struct json_gap **link,
                                  struct slice text, int depth, struct json_gap ***added_at)
{
    size_t forks = 0;
    for (; *link; link = &(*link)->other, forks++)
        if (slice_equal((*link)->text, text))
            return *link;
    if (forks == MOST_FORKS || skeletons->bytes + text.size > MOST_BYTES)
        return NULL;
    if (!*added_at)
        *added_at = link;
    *link = arena_alloc(&skeletons->arena, sizeof **link);
    **link = (struct json_gap){.prefix = json_prefix_of(text),
                               .text = arena_copy(&skeletons->arena, text),
                               .is_usual = text.size <= sizeof(uint64_t[2]) &&
                                           !slice_ends_with(text, SLICE("\n")),
                               .depth = depth};
    skeletons->bytes += sizeof **link + text.size;
    return *link;
}

static struct json_place place_of(const char *const *starts, size_t count, const char *at)
{
    size_t low = 0;
    while (count - low > 1) {
        size_t middle = (low + count) / 2;
        if (starts[middle] > at)
            count = middle;
        else
            low = middle;
    }
    return (struct json_place){(uint32_t)low, (uint32_t)(at - starts[low])};
}

struct json_span json_span_of(const char *const *starts, size_t count, const struct value *value)
{
    size_t quote = value->type == VALUE_STRING;
    return (struct json_span){place_of(starts, count, value->data - quote),
                              place_of(starts, count, value->data + value->size + quote)};
}

/* Copies `draft`. The general scanner has said which bytes each column gets, so its rules need no
 * repeating. */
static const struct json_skeleton *
keep_skeleton(struct json_scanner *scanner, struct json_skeleton draft, const struct cell *cells)
{
    struct json_skeletons *skeletons = &scanner->skeletons;
    size_t columns = scanner->predictor.columns.count, gap_count = draft.gap_count;
    size_t gaps_size = gap_count * sizeof(void *), spans_size = columns * sizeof *draft.spans;
    struct json_skeleton *skeleton = arena_alloc(&skeletons->arena, sizeof *skeleton);
    *skeleton = draft;
    skeleton->gaps = memcpy(arena_alloc(&skeletons->arena, gaps_size), draft.gaps, gaps_size);
    skeleton->spans = arena_zeroed(&skeletons->arena, spans_size);
    skeletons->bytes += sizeof *skeleton + gaps_size + spans_size;
    for (size_t i = 0; i < columns; i++)
        if (cells[i].value.type != VALUE_MISSING)
            skeleton->spans[i] = json_span_of(skeletons->starts, gap_count, &cells[i].value);
    return skeleton;
}

static void add_skeleton(struct json_scanner *scanner, struct slice object, uint64_t signature,
                         const struct cell *cells)
{
    struct json_skeletons *skeletons = &scanner->skeletons;
    struct json_gap **link = &skeletons->first, **added_at = NULL;
    const struct json_gap *gaps[JSON_MOST_GAPS];
    const char *at = object.data;
    int depth = 0;
    for (size_t count = 1; count <= JSON_MOST_GAPS; count++) {
        struct slice text = find_gap(scanner, at, &depth);
        struct json_gap *gap = take_fork(skeletons, link, text, depth, &added_at);
        if (!gap)
            break;
        skeletons->starts[count - 1] = at;
        gaps[count - 1] = gap;
        if (slice_ends_with(text, SLICE("\n"))) {
            struct json_skeleton draft = {.gaps = gaps,
                                          .gap_count = count,
                                          .signature = signature,
                                          .closing_size = (size_t)(slice_end(object) - at)};
            if (scanner->outline.has_reader)
                draft.parts = json_parts_learn(skeletons, object, count);
            gap->skeleton = keep_skeleton(scanner, draft, cells);
            return;
        }
        at = json_scan_value(scanner, slice_end(text), depth, &(struct value){0});
        link = &gap->next;
    }
    if (added_at)
        *added_at = NULL; /* The new branch leads nowhere. */
}

/* A tree that is full is dropped then, since the lines may have changed for good. */
static void rest(struct json_skeletons *skeletons)
{
    skeletons->debt = 0;
    skeletons->resting = LINES_OF_REST;
    if (skeletons->bytes >= MOST_BYTES / 2)
        forget_all(skeletons);
}

void json_skeletons_learn(struct json_scanner *scanner, struct slice object,
                          const struct cell *cells)
{
    struct json_skeletons *skeletons = &scanner->skeletons;
    if (skeletons->resting) {
        skeletons->resting--;
        return;
    }
    /* A repeated name must be warned of each time, and a full predictor gives no signature. */
    bool can_learn =
        !scanner->has_repeat && !scanner->predictor.full && skeletons->bytes < MOST_BYTES;
    skeletons->debt += can_learn ? COST_OF_LEARNING : COST_OF_MISS;
    if (skeletons->debt > MOST_DEBT) {
        rest(skeletons);
    } else if (can_learn) {
        uint64_t signature = scanner->signature;
        add_skeleton(scanner, object, signature, cells);
        scanner->signature = signature; /* Objects in arrays have changed it. */
    }
}
