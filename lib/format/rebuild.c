#include "format/rebuild.h"

#include "base/word.h"
#include "format/csv/write.h"
#include "format/json/write.h"

struct record record_rebuild(struct rebuilder *rebuilder, const struct record *original,
                             struct field_list *fields, struct shape_table *shapes)
{
    const struct shape *shape = original->shape;
    struct buffer *out = &rebuilder->text;
    out->size = 0;
    if (!shape->delimiter)
        json_write_object(out, fields->items, fields->count);
    for (size_t i = 0; shape->delimiter && i < fields->count; i++) {
        if (i)
            buffer_add_byte(out, shape->delimiter);
        csv_write_value(
            out, &fields->items[i].value,
            (struct csv_style){.delimiter = shape->delimiter, .decimal = shape->decimal});
    }
    if (shape != &shape_unlisted && shape != rebuilder->before) {
        struct shape draft = {
            .delimiter = shape->delimiter, .nulls = shape->nulls, .decimal = shape->decimal};
        for (size_t i = 0; i < fields->count; i++)
            arena_append(&fields->arena, &draft.names, fields->items[i].name);
        rebuilder->before = shape;
        rebuilder->after = shape_intern(shapes, &draft);
    }
    return (struct record){.data = buffer_slice(out).data,
                           .size = (uint32_t)out->size,
                           .line = original->line,
                           .shape = shape == &shape_unlisted ? shape : rebuilder->after,
                           .origin = original->origin};
}

static inline uint64_t marks_blank_or_backslash(uint64_t word, char backslash)
{
    return word_bytes_below(word, ' ' + 1) | word_bytes_equal(word, backslash);
}

/* A blank between the parts comes before a name or a punctuation mark, or else right after a
 * name's colon. */
bool is_compact_json(struct slice object)
{
    const char *end = slice_end(object);
    for (const char *at = object.data + 1;
         (at = word_find(at, end, marks_blank_or_backslash, '\\')) < end; at++) {
        bool is_before_mark = at[1] == '"' || at[1] == ':' || at[1] == ',' || at[1] == '}';
        if (*at != ' ' || is_before_mark || (at[-1] == ':' && at[-2] == '"'))
            return false;
    }
    return true;
}

static inline uint64_t marks_quote_or_line_end(uint64_t word, char quote)
{
    return word_bytes_equal(word, quote) | word_bytes_equal(word, '\r') |
           word_bytes_equal(word, '\n');
}

bool record_is_plain_csv(const struct record *record)
{
    const struct shape *shape = record->shape;
    struct slice row = record_text(record);
    if (shape->delimiter == ';' || shape->decimal || shape->nulls.count || shape->distinct.count)
        return false;
    if (!memchr(row.data, '"', row.size) && !memchr(row.data, '\r', row.size) &&
        !memchr(row.data, '\n', row.size))
        return true;
    const char *end = slice_end(row);
    for (const char *at = row.data;
         (at = word_find(at, end, marks_quote_or_line_end, '"')) < end;) {
        const char *close = word_find(at + 1, end, marks_quote_or_line_end, '"');
        bool opens_cell = *at == '"' && (at == row.data || at[-1] == shape->delimiter);
        bool closes_cell =
            close < end && *close == '"' && (close + 1 == end || close[1] == shape->delimiter);
        if (!opens_cell || !closes_cell || !memchr(at, shape->delimiter, (size_t)(close - at)))
            return false;
        at = close + 1;
    }
    return true;
}

/* The field as it stands in its record, from any name to any closing quote. */
ALWAYS_INLINE struct slice spelling_in(const struct record *record, const struct field *field)
{
    struct slice text = value_spelling(&field->value);
    size_t name_size = 0, quote = text.size && text.data > record->data && text.data[-1] == '"';
    if (!record->shape->delimiter) {
        name_size = field->name.size + strlen("\"\":");
        quote = field->value.type == VALUE_STRING;
    }
    return slice_between(text.data - quote - name_size, slice_end(text) + quote);
}

static inline bool can_keep(const struct rebuilder *rebuilder, const struct record *original,
                            const struct field_list *fields)
{
    const struct shape *shape = original->shape;
    if (!fields->count || (shape != &shape_unlisted && shape != rebuilder->before))
        return false;
    return !shape->delimiter || record_is_plain_csv(original);
}

static inline struct record rebuilt(const struct rebuilder *rebuilder,
                                    const struct record *original, struct slice text)
{
    return (struct record){.data = text.data,
                           .size = (uint32_t)text.size,
                           .line = original->line,
                           .shape = original->shape == &shape_unlisted ? original->shape
                                                                       : rebuilder->after,
                           .origin = original->origin};
}

bool record_keep_stretch(const struct rebuilder *rebuilder, const struct record *original,
                         const struct field_list *fields, struct arena *arena,
                         struct record *record)
{
    if (!can_keep(rebuilder, original, fields))
        return false;
    struct slice last = spelling_in(original, &fields->items[fields->count - 1]);
    struct slice text = slice_between(spelling_in(original, fields->items).data, slice_end(last));
    if (!original->shape->delimiter) {
        char *object = arena_alloc(arena, text.size + strlen("{}"));
        *object = '{';
        *slice_copy(object + 1, text) = '}';
        text = (struct slice){object, text.size + strlen("{}")};
    }
    *record = rebuilt(rebuilder, original, text);
    return true;
}

bool record_keep_fields(struct rebuilder *rebuilder, const struct record *original,
                        const struct field_list *fields, struct record *record)
{
    const struct shape *shape = original->shape;
    if (!can_keep(rebuilder, original, fields))
        return false;
    rebuilder->text.size = 0;
    char *start = buffer_reserve(&rebuilder->text, original->size), *to = start;
    if (!shape->delimiter)
        *to++ = '{';
    /* Neighbours are copied together, and each run of them with the separator that follows it. */
    struct slice run = spelling_in(original, fields->items);
    for (size_t i = 1; i < fields->count; i++) {
        struct slice next = spelling_in(original, &fields->items[i]);
        if (next.data == slice_end(run) + 1) {
            run.size += 1 + next.size;
            continue;
        }
        to = slice_copy(to, (struct slice){run.data, run.size + 1});
        run = next;
    }
    to = slice_copy(to, run);
    if (!shape->delimiter)
        *to++ = '}';
    *record = rebuilt(rebuilder, original, slice_between(start, to));
    return true;
}

/* What stands before each added value, as in ,"name": */
static void spell_prefixes(struct rebuilder *rebuilder, struct text_list names)
{
    struct buffer *text = &rebuilder->text;
    for (size_t i = 0; i < names.count; i++) {
        text->size = 0;
        buffer_add_byte(text, ',');
        json_write_text(text, names.items[i]);
        buffer_add_byte(text, ':');
        arena_append(&rebuilder->arena, &rebuilder->prefixes,
                     arena_copy(&rebuilder->arena, buffer_slice(text)));
    }
}

void rebuilder_release(struct rebuilder *rebuilder)
{
    buffer_release(&rebuilder->text);
    arena_release(&rebuilder->arena);
}

bool record_append(struct rebuilder *rebuilder, struct record *record, struct text_list names,
                   const struct value *values)
{
    const struct shape *shape = record->shape;
    struct slice text = record_text(record);
    if (shape != rebuilder->before || !shape->names.count ||
        rebuilder->after->names.count != shape->names.count + names.count)
        return false;
    if (shape->delimiter ? !record_is_plain_csv(record) : !is_compact_json(text))
        return false;
    if (!rebuilder->prefixes.count)
        spell_prefixes(rebuilder, names);

    struct buffer *out = &rebuilder->text;
    out->size = 0;
    if (shape->delimiter) {
        buffer_add(out, text);
        for (size_t i = 0; i < names.count; i++) {
            buffer_add_byte(out, shape->delimiter);
            csv_write_value(out, &values[i], (struct csv_style){.delimiter = shape->delimiter});
        }
    } else {
        buffer_add(out, (struct slice){text.data, text.size - 1});
        for (size_t i = 0; i < names.count; i++) {
            buffer_add(out, rebuilder->prefixes.items[i]);
            json_write_value(out, &values[i]);
        }
        buffer_add_byte(out, '}');
    }
    record->data = out->data;
    record->size = (uint32_t)out->size;
    record->shape = rebuilder->after;
    return true;
}
