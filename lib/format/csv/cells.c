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

void csv_add_cells(struct field_list *list, struct slice record, const struct shape *shape)
{
    const char *at = record.data, *end = slice_end(record);
    const struct slice *names =
        shape->distinct.count && !list->keeps_repeats ? shape->distinct.items : shape->names.items;
    for (size_t i = 0; i < shape->names.count; i++) {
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
