/* The parts of a skeleton (format/json/skeleton.h), and the steps of checking a line against them.
 * This is private to skeleton.c, abreast.c and parts.c. */
#ifndef ETIDE_FORMAT_JSON_GAP_H
#define ETIDE_FORMAT_JSON_GAP_H

#include "format/json/scan.h"

/* So many bytes after the start of the gap with this number. */
struct json_place {
    uint32_t gap, offset;
};

/* Where a column's value lies. If it starts at offset 0, the record lacks it. */
struct json_span {
    struct json_place start, end;
};

struct json_skeleton {
    const struct json_gap **gaps;
    size_t gap_count;
    uint64_t signature;
    size_t closing_size; /* Of what the last gap has before any blanks and the newline. */
    struct json_span *spans;
    struct json_parts *parts; /* NULL if the outline has no reader. */
};

struct json_gap {
    struct json_prefix prefix;
    struct slice text;
    struct json_gap *next;  /* The one after the value. NULL if this one ends the line. */
    struct json_gap *other; /* What may stand in its place. */
    bool is_usual;          /* The prefix has all of it, and a value follows. */
    int depth;              /* Of the object that has the value. */
    const struct json_skeleton *skeleton; /* The one that it ends. */
};

ALWAYS_INLINE bool json_gap_is_at(const struct json_gap *gap, const char *at)
{
    return LIKELY(json_prefix_is_at(&gap->prefix, at)) &&
           (LIKELY(gap->is_usual) || gap->text.size <= sizeof gap->prefix.text ||
            json_rest_is_at(gap->text, at));
}

/* The end of the value at `at`, or NULL. An object belongs to the gaps, and a blank too. */
const char *json_skip_any_value(struct json_scanner *scanner, const char *at, int depth,
                                bool *has_escapes);

/* The same, but NULL for all but the commonest values. */
ALWAYS_INLINE const char *json_skip_usual_value(const struct json_text *text, const char *at)
{
    if (*at == '"') {
        const char *stop = json_next_stop(text, at + 1);
        return LIKELY(*stop == '"') ? stop + 1 : NULL;
    }
    if (LIKELY(is_digit(*at)))
        return json_skip_plain_number(at);
    if (*at == '-')
        return json_skip_plain_number(at + 1);
    bool is_false = memcmp(at, "false", 5) == 0;
    bool is_word = is_false | (memcmp(at, "null", 4) == 0) | (memcmp(at, "true", 4) == 0);
    return is_word ? at + 4 + is_false : NULL;
}

/* A valid value, with any quotes, as a cell has it apart from its flags. */
ALWAYS_INLINE struct value json_value_between(const char *start, const char *end)
{
    static const uint8_t types[256] = {['{'] = VALUE_NESTED,
                                       ['['] = VALUE_NESTED,
                                       ['t'] = VALUE_BOOLEAN,
                                       ['f'] = VALUE_BOOLEAN,
                                       ['n'] = VALUE_NULL};
    if (*start == '"')
        return value_of(VALUE_STRING, slice_between(start + 1, end - 1));
    enum value_type type = types[(unsigned char)*start];
    return value_of(type ? type : VALUE_NUMBER, slice_between(start, end));
}

/* Where a value lies in a line whose `count` gaps have these starts. */
struct json_span json_span_of(const char *const *starts, size_t count, const struct value *value);

static inline void json_mark_escape(struct value *value)
{
    if (value->type == VALUE_STRING && memchr(value->data, '\\', value->size))
        value->flags = VALUE_ESCAPED;
}

void json_mark_escapes(struct cell *cells, size_t count);

/* In abreast.c. `line_starts` has the start of one line for each record of the run, and the first
 * has just been found to fit the skeleton, so its gaps are in `starts`. This sets the text and
 * cells of those that fit, and returns a bit for each of the others, whose entries it may have
 * overwritten.
 */
uint64_t json_scan_abreast(struct json_scanner *scanner, const struct json_skeleton *skeleton,
                           const char *const *line_starts, const struct run *run);

#endif
