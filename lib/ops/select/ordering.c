#include "ops/select/ordering.h"

#include "value/order.h"

/* Every other cell starts with a byte between these, whether it is inverted or not. */
#define NULL_FIRST '\0'
#define NULL_LAST '\xFF'

/* Takes a last word off `text`, if there is one more before it. */
static bool take_word(struct slice *text, const char *word)
{
    size_t size = strlen(word);
    if (text->size <= size || !is_blank(text->data[text->size - size - 1]))
        return false;
    if (!slice_equal_ignoring_case(slice_from(*text, text->size - size), slice_of(word)))
        return false;
    *text = slice_trim((struct slice){text->data, text->size - size});
    return true;
}

static bool take_two_words(struct slice *text, const char *first, const char *second)
{
    struct slice rest = *text;
    if (!take_word(&rest, second) || !take_word(&rest, first))
        return false;
    *text = rest;
    return true;
}

static struct sort_term term_of(struct slice text)
{
    struct sort_term term = {.has_nulls_first = take_two_words(&text, "nulls", "first")};
    if (!term.has_nulls_first)
        take_two_words(&text, "nulls", "last");
    term.is_descending = take_word(&text, "desc");
    if (!term.is_descending)
        take_word(&text, "asc");
    term.is_text = take_two_words(&text, "as", "text");
    bool is_quoted = text.size >= 2 && text.data[0] == '"' && text.data[text.size - 1] == '"';
    term.field = is_quoted ? (struct slice){text.data + 1, text.size - 2} : text;
    return term;
}

bool ordering_parse(struct ordering *ordering, struct text_list items, struct arena *arena,
                    struct error *error)
{
    *ordering = (struct ordering){
        .terms = arena_alloc(arena, items.count * sizeof *ordering->terms), .count = items.count};
    for (size_t i = 0; i < items.count; i++) {
        ordering->terms[i] = term_of(items.items[i]);
        if (!ordering->terms[i].field.size)
            return error_usage(error, "--sort %s: the field's name is empty",
                               phrase_quoted(items.items[i]).text);
    }
    return true;
}

void ordering_request(struct ordering *ordering, struct request *request)
{
    for (size_t i = 0; i < ordering->count; i++) {
        struct sort_term *term = &ordering->terms[i];
        struct column column = {.name = term->field,
                                .type = term->is_text ? COLUMN_VALUE : COLUMN_SORTED,
                                .need = NEED_PRESENT};
        term->column = request_column(request, column);
    }
}

static void invert(char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)~bytes[i];
}

void ordering_add_place(const struct ordering *ordering, const struct entry *entry,
                        struct buffer *out, struct arena *arena)
{
    for (size_t i = 0; i < ordering->count; i++) {
        const struct sort_term *term = &ordering->terms[i];
        const struct cell *cell = &entry->cells[term->column];
        if (value_is_null(&cell->value)) {
            buffer_add_byte(out, term->has_nulls_first ? NULL_FIRST : NULL_LAST);
            continue;
        }
        /* The column may be shared with a term that has had it parsed. */
        struct cell as_text = {.value = cell->value};
        as_text.value.flags &= (uint16_t) ~(VALUE_IS_NUMBER | VALUE_IS_TIME);
        size_t start = out->size;
        order_add_cell(out, term->is_text ? &as_text : cell, arena);
        if (term->is_descending)
            invert(out->data + start, out->size - start);
    }
}

bool ordering_check(struct ordering *ordering, const struct entry *entry, bool *is_fatal,
                    struct error *error)
{
    for (size_t i = 0; i < ordering->count; i++) {
        struct sort_term *term = &ordering->terms[i];
        if (term->is_text ||
            cell_kinds_check(&term->kinds, &entry->cells[term->column], term->field, error))
            continue;
        *is_fatal = cell_kinds_blame_first(&term->kinds);
        struct error cause = *error;
        return error_data(error,
                          "%.700s, or order all by their spelling with --sort '%.*s as text'",
                          cause.message, SLICE_ARGS(term->field));
    }
    return true;
}
