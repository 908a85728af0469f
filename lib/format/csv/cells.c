#include "format/csv/cells.h"

#include <csv.h>

#include "base/word.h"

static inline uint64_t marks_cell_stops(uint64_t word, char delimiter)
{
    return word_bytes_equal(word, delimiter) | word_bytes_equal(word, '"');
}

static inline const char *skip_cell(const char *at, const char *end, char delimiter)
{
    while ((at = word_find(at, end, marks_cell_stops, delimiter)) < end && *at == '"') {
        at = word_find(at + 1, end, word_bytes_equal, '"');
        at += at < end;
    }
    return at;
}

/* A bit for each of up to 64 bytes, set where it is the delimiter. */
ALWAYS_INLINE uint64_t find_delimiters(struct slice text, char delimiter)
{
    const uint64_t gather = UINT64_C(0x0002040810204081); /* High bits to the last byte. */
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + 8 <= text.size; at += 8)
        bits |= word_bytes_equal(load_word(text.data + at), delimiter) * gather >> 56 << at;
    if (at == text.size)
        return bits;
    return bits |
           word_bytes_equal(load_short(slice_from(text, at)), delimiter) * gather >> 56 << at;
}

/* Adds the cells that end before the record's first quote, and returns the start of the next. Cells
 * vary in length, and a search for each one's end would mispredict. */
static const char *add_unquoted(struct field_list *list, struct slice record,
                                const struct shape *shape, const struct slice *names)
{
    const char *start = record.data, *quote = record.size ? memchr(start, '"', record.size) : NULL;
    size_t size = quote ? (size_t)(quote - start) : record.size;
    ARRAY_RESERVE(list->items, list->capacity, list->count + shape->names.count);
    struct field *field = list->items + list->count, *last = field + shape->names.count;
    uint16_t flags = csv_number_flags(shape);
    for (size_t at = 0; at < size; at += 64) {
        struct slice stretch = {record.data + at, MIN(size - at, 64)};
        uint64_t ends = find_delimiters(stretch, shape->delimiter);
        if (!quote && stretch.size < 64)
            ends |= UINT64_C(1) << stretch.size;
        for (; ends && field < last; ends &= ends - 1, field++) {
            const char *end = stretch.data + __builtin_ctzll(ends);
            field->name = *names++;
            field->value =
                value_of(end > start ? VALUE_CELL : VALUE_NULL, slice_between(start, end));
            field->value.flags = flags;
            start = end + 1;
        }
    }
    list->count = (size_t)(field - list->items);
    return MIN(start, slice_end(record));
}

void csv_add_cells(struct field_list *list, struct slice record, const struct shape *shape)
{
    const struct slice *names =
        shape->distinct.count && !list->keeps_repeats ? shape->distinct.items : shape->names.items;
    size_t first = list->count;
    const char *end = slice_end(record);
    const char *at = shape->nulls.count ? record.data : add_unquoted(list, record, shape, names);
    for (size_t i = list->count - first; i < shape->names.count; i++) {
        const char *start = at;
        at = skip_cell(at, end, shape->delimiter);
        fields_add(list, names[i], csv_cell_value(slice_between(start, at), shape));
        at += at < end;
    }
}

static void take_cell(void *text, size_t size, void *context)
{
    struct field_list *list = context;
    fields_add(list, SLICE(""),
               text ? value_of(VALUE_TEXT, arena_copy(&list->arena, (struct slice){text, size}))
                    : value_null());
}

static int nothing(unsigned char c)
{
    (void)c;
    return 0;
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

void csv_add_decoded(struct field_list *list, struct slice record, char delimiter, bool trim)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, trim && delimiter != ' ' ? is_space : nothing);
    csv_set_term_func(&parser, nothing); /* The record is framed already. */
    csv_set_blk_size(&parser, record.size + 1);
    csv_set_realloc_func(&parser, memory_resize);
    csv_set_free_func(&parser, memory_free);
    csv_parse(&parser, record.data, record.size, take_cell, NULL, list);
    csv_fini(&parser, take_cell, NULL, list);
    csv_free(&parser);
}
