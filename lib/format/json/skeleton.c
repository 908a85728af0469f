#include "format/json/skeleton.h"

#include "format/json/scan.h"

enum {
    MOST_BYTES = 512 << 10,
    MOST_FORKS = 12, /* From one gap. */
    /* In units of what one line that fits saves. */
    COST_OF_MISS = 1,
    COST_OF_LEARNING = 4,
    MOST_DEBT = 200,
    LINES_OF_REST = 16384
};

/* So many bytes after the start of the gap with this number. */
struct place {
    uint32_t gap, offset;
};

/* Where a column's value lies. If it starts at offset 0, the record lacks it. */
struct span {
    struct place start, end;
};

/* What the lines of one skeleton have in common, besides their gaps. */
struct ending {
    uint64_t signature;
    size_t trailing_blanks;
    struct span *spans;
};

struct json_gap {
    struct json_prefix prefix;
    struct slice text;
    struct json_gap *next;  /* The one after the value. NULL if this one ends the line. */
    struct json_gap *other; /* What may stand in its place. */
    bool is_usual;          /* The prefix has all of it, and a value follows. */
    int depth;              /* Of the object that has the value. */
    const struct ending *ending;
};

void json_skeletons_release(struct json_skeletons *skeletons)
{
    arena_release(&skeletons->arena);
}

/* Scanning */

ALWAYS_INLINE bool rest_is_at(const struct json_gap *gap, const char *at)
{
    return gap->text.size <= sizeof gap->prefix.text || json_rest_is_at(gap->text, at);
}

/* The end of the value at `at`, or NULL. An object belongs to the gaps, and a blank too. */
NEVER_INLINE const char *skip_any_value(struct json_scanner *scanner, const char *at, int depth,
                                        bool *has_escapes)
{
    if (*at == '{' || *at <= ' ')
        return NULL;
    struct value value = {0};
    const char *end = json_scan_value(scanner, at, depth, &value);
    *has_escapes |= value.flags & VALUE_ESCAPED;
    return end;
}

/* The same, but NULL for all but the commonest values. */
ALWAYS_INLINE const char *skip_usual_value(const struct json_text *text, const char *at)
{
    if (*at == '"') {
        const char *stop = json_next_stop(text, at + 1);
        return LIKELY(*stop == '"') ? stop + 1 : NULL;
    }
    if (LIKELY(is_digit(*at)))
        return json_skip_plain_number(at);
    if (*at == '-')
        return json_skip_plain_number(at + 1);
    if (memcmp(at, "null", 4) == 0 || memcmp(at, "true", 4) == 0)
        return at + 4;
    return memcmp(at, "false", 5) == 0 ? at + 5 : NULL;
}

/* The types of valid values by their first bytes, but 0 for a number. */
static const uint8_t types[256] = {
    ['"'] = VALUE_STRING,  ['{'] = VALUE_NESTED,  ['['] = VALUE_NESTED,
    ['t'] = VALUE_BOOLEAN, ['f'] = VALUE_BOOLEAN, ['n'] = VALUE_NULL};

ALWAYS_INLINE void fill_cells(const char *const *starts, const struct span *spans, size_t count,
                              struct cell *cells)
{
    for (const struct span *span = spans; span < spans + count; span++, cells++) {
        if (!span->start.offset) {
            cells->value = (struct value){0};
            continue;
        }
        const char *start = starts[span->start.gap] + span->start.offset;
        const char *end = starts[span->end.gap] + span->end.offset;
        if (*start == '"') {
            cells->value = value_of(VALUE_STRING, slice_between(start + 1, end - 1));
        } else {
            enum value_type type = types[(unsigned char)*start];
            cells->value = value_of(type ? type : VALUE_NUMBER, slice_between(start, end));
        }
    }
}

static void mark_escapes(struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct value *value = &cells[i].value;
        if (value->type == VALUE_STRING && memchr(value->data, '\\', value->size))
            value->flags = VALUE_ESCAPED;
    }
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
        if (LIKELY(json_prefix_is_at(&gap->prefix, *at)) &&
            (LIKELY(gap->is_usual) || rest_is_at(gap, *at))) {
            *start = *at;
            if (UNLIKELY(!gap->is_usual) && !gap->next)
                return gap;
            const char *value = *at + gap->text.size, *end = skip_usual_value(text, value);
            if (UNLIKELY(!end))
                end = skip_any_value(scanner, value, gap->depth, has_escapes);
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

ALWAYS_INLINE const char *scan_line(struct json_scanner *scanner, const struct json_text *text,
                                    const char *line, struct cell *cells, struct slice *object,
                                    uint64_t *signature)
{
    const char *at = line;
    bool has_escapes = false;
    const struct json_gap *last = follow_gaps(scanner, text, &at, &has_escapes);
    if (UNLIKELY(!last))
        return NULL;
    const struct ending *ending = last->ending;
    size_t columns = scanner->predictor.columns.count;
    fill_cells(scanner->skeletons.starts, ending->spans, columns, cells);
    if (UNLIKELY(has_escapes))
        mark_escapes(cells, columns);
    const char *newline = at + last->text.size - 1;
    *object = slice_between(line, newline - ending->trailing_blanks);
    *signature = ending->signature;
    return newline;
}

static bool are_ready(const struct json_skeletons *skeletons)
{
    return skeletons->first && !skeletons->resting;
}

const char *json_skeletons_scan(struct json_scanner *scanner, const char *at, struct cell *cells,
                                struct slice *object)
{
    if (!are_ready(&scanner->skeletons))
        return NULL;
    const struct json_text text = *scanner->text;
    const char *newline = scan_line(scanner, &text, at, cells, object, &scanner->signature);
    if (newline && scanner->skeletons.debt)
        scanner->skeletons.debt--;
    return newline;
}

const char *json_skeletons_scan_run(struct json_scanner *scanner, const char *at, struct run *run,
                                    uint64_t *signatures)
{
    if (!are_ready(&scanner->skeletons))
        return at;
    const struct json_text text = *scanner->text;
    char *bytes = run->bytes;
    size_t count = 0;
    for (; count < RUN_MOST_RECORDS && at < text.end; count++, bytes += run->stride) {
        struct entry *entry = (struct entry *)bytes;
        struct slice object;
        run_prefetch(entry, run->stride);
        const char *newline =
            scan_line(scanner, &text, at, entry->cells, &object, &signatures[count]);
        if (UNLIKELY(!newline))
            break;
        entry->record.data = object.data;
        entry->record.size = (uint32_t)object.size;
        at = newline + 1;
    }
    run->count = count;
    scanner->skeletons.debt -= MIN(scanner->skeletons.debt, count);
    return at;
}

/* Learning */

/* The gap that starts at `at`, in a valid line. *depth follows the braces in it. */
static struct slice find_gap(struct json_scanner *scanner, const char *at, int *depth)
{
    const char *start = at;
    for (bool awaits_value = false; *at != '\n';) {
        bool is_blank = *at <= ' ';
        if (awaits_value && !is_blank && *at != '{')
            return slice_between(start, at);
        awaits_value = *at == ':' || (awaits_value && is_blank);
        *depth += (*at == '{') - (*at == '}');
        at = *at == '"' ? json_scan_value(scanner, at, *depth, &(struct value){0}) : at + 1;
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

static struct place place_of(const char *const *starts, size_t count, const char *at)
{
    size_t gap = count - 1;
    while (starts[gap] > at)
        gap--;
    return (struct place){(uint32_t)gap, (uint32_t)(at - starts[gap])};
}

/* The general scanner has said which bytes each column gets, so its rules need no repeating. */
static const struct ending *make_ending(struct json_scanner *scanner, size_t gap_count,
                                        const struct cell *cells, struct ending common)
{
    struct json_skeletons *skeletons = &scanner->skeletons;
    size_t columns = scanner->predictor.columns.count;
    struct ending *ending = arena_alloc(&skeletons->arena, sizeof *ending);
    *ending = common;
    ending->spans = arena_zeroed(&skeletons->arena, columns * sizeof(struct span));
    skeletons->bytes += sizeof *ending + columns * sizeof(struct span);
    for (size_t i = 0; i < columns; i++) {
        const struct value *value = &cells[i].value;
        size_t quote = value->type == VALUE_STRING;
        if (value->type != VALUE_MISSING)
            ending->spans[i] = (struct span){
                place_of(skeletons->starts, gap_count, value->data - quote),
                place_of(skeletons->starts, gap_count, value->data + value->size + quote)};
    }
    return ending;
}

static void add_skeleton(struct json_scanner *scanner, const char *at, const struct cell *cells,
                         struct ending common)
{
    struct json_skeletons *skeletons = &scanner->skeletons;
    struct json_gap **link = &skeletons->first, **added_at = NULL;
    int depth = 0;
    for (size_t count = 1; count <= JSON_MOST_GAPS; count++) {
        struct slice text = find_gap(scanner, at, &depth);
        struct json_gap *gap = take_fork(skeletons, link, text, depth, &added_at);
        if (!gap)
            break;
        skeletons->starts[count - 1] = at;
        if (slice_ends_with(text, SLICE("\n"))) {
            gap->ending = make_ending(scanner, count, cells, common);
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
    if (skeletons->bytes < MOST_BYTES / 2)
        return;
    arena_reset(&skeletons->arena);
    skeletons->first = NULL;
    skeletons->bytes = 0;
}

void json_skeletons_learn(struct json_scanner *scanner, struct slice object, const char *newline,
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
        struct ending common = {.signature = scanner->signature,
                                .trailing_blanks = (size_t)(newline - slice_end(object))};
        add_skeleton(scanner, object.data, cells, common);
        scanner->signature = common.signature; /* Objects in arrays have changed it. */
    }
}
