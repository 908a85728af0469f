#include "value/cell.h"

#include "value/exact.h"

static bool has_digits_but_no_letters(struct slice text)
{
    bool digits = false;
    for (size_t i = 0; i < text.size; i++) {
        if (is_letter(text.data[i]))
            return false;
        digits |= is_digit(text.data[i]);
    }
    return digits;
}

bool cell_parse_ordered(struct cell *cell, const struct time_format *format,
                        struct time_cache *cache, struct error *error)
{
    struct value *value = &cell->value;
    enum number_result number = number_parse(value, &cell->number);
    if (number == NUMBER_OK) {
        value->flags |= VALUE_IS_NUMBER;
        return true;
    }
    if (number > NUMBER_NOT_ONE || value->type == VALUE_NESTED)
        return number_read(value, &cell->number, error);
    struct time_format lenient = *format;
    lenient.also_auto = true;
    lenient.needs_zone = false;
    enum time_result time = time_parse(&lenient, cache, value, &cell->time);
    if (time == TIME_OK || time == TIME_UNBOUNDED) {
        value->flags |= VALUE_IS_TIME;
        return true;
    }
    return !has_digits_but_no_letters(value_spelling(value)) ||
           value_error(value,
                       "is neither a plain number nor a known time, so it cannot be ordered; use "
                       "--time-format PATTERN",
                       error);
}

int cell_compare(const struct cell *a, const struct cell *b)
{
    if (cell_kind(a) == VALUE_IS_NUMBER)
        return exact_compare_numbers(&a->number, &a->value, &b->number, &b->value);
    if (cell_kind(a) == VALUE_IS_TIME)
        return COMPARE(a->time, b->time);
    struct arena arena = {0};
    int order = slice_compare(value_text(&a->value, &arena), value_text(&b->value, &arena));
    if (arena.chunk)
        arena_release(&arena);
    return order;
}

static const char *kind_name(int kind)
{
    return kind == VALUE_IS_NUMBER ? "a number" : kind == VALUE_IS_TIME ? "a time" : "text";
}

bool cell_kinds_decide(struct cell_kinds *kinds, const struct cell *cell, struct slice field,
                       struct error *error)
{
    struct phrase quoted = phrase_quoted(value_spelling(&cell->value));
    if (kinds->decided)
        return error_data(error,
                          "%.*s: %s is %s, and the field's first value, %s, was %s; if one means "
                          "no value, say so with --null TEXT",
                          SLICE_ARGS(field), quoted.text, kind_name(cell_kind(cell)),
                          kinds->first.text, kind_name(kinds->kind));
    *kinds = (struct cell_kinds){true, cell_kind(cell), quoted};
    return true;
}
