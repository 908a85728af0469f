#include "lake/inference.h"

#include "value/exact.h"
#include "value/real.h"

struct evidence {
    enum value_type first; /* VALUE_MISSING until there is one. */
    bool needs_fraction, overflows_long, overflows_double;
    int32_t scale;
};

static void add_number(struct evidence *evidence, const struct value *value)
{
    struct number number;
    double ignored;
    if (number_parse(value, &number) != NUMBER_OK)
        return;
    struct slice text = value_spelling(value), limit = *text.data == '-'
                                                           ? SLICE("-9223372036854775808")
                                                           : SLICE("9223372036854775807");
    bool is_whole = !memchr(text.data, '.', text.size) && !memchr(text.data, 'e', text.size) &&
                    !memchr(text.data, 'E', text.size);
    evidence->needs_fraction |= !is_whole;
    evidence->overflows_long |=
        is_whole &&
        (text.size > limit.size || (text.size == limit.size && slice_compare(text, limit) > 0));
    evidence->overflows_double =
        evidence->overflows_double || !real_of_number(&number, value, false, &ignored);
    if (number.wide) {
        struct exact exact = exact_of_number(&number, value);
        number.scale = exact.scale;
        exact_release(&exact);
    }
    evidence->scale = MAX(evidence->scale, number.scale);
}

static int add_column(struct column_inference *inference, struct slice name)
{
    struct data_type *column = type_add_child(&inference->schema->root, inference->arena);
    column->name = arena_copy(inference->arena, name);
    column_binder_add_column(inference->binder, column->name);
    ARRAY_RESERVE(inference->columns, inference->capacity, inference->count + 1);
    inference->columns[inference->count++] = (struct evidence){0};
    return (int)inference->schema->root.count - 1;
}

void column_inference_add(struct column_inference *inference)
{
    struct column_binder *binder = inference->binder;
    size_t known = inference->schema->root.count - inference->count;
    int column = -1;
    for (const struct field *field = binder->fields.items;
         field < binder->fields.items + binder->fields.count; field++) {
        column = column_binder_find(binder, field->name, (size_t)column + 1);
        if (column < 0 && field->name.size && binder->columns.count < RECORD_MOST_FIELDS &&
            !column_binder_spares(binder, field->name))
            column = add_column(inference, field->name);
        if (column < (int)known || value_is_null(&field->value))
            continue;
        struct evidence *evidence = &inference->columns[(size_t)column - known];
        if (!evidence->first)
            evidence->first = field->value.type;
        if (evidence->first == VALUE_NUMBER && field->value.type == VALUE_NUMBER)
            add_number(evidence, &field->value);
    }
}

static void choose_type(struct data_type *column, const struct evidence *evidence)
{
    if (evidence->first != VALUE_NUMBER) {
        column->kind = evidence->first == VALUE_BOOLEAN  ? TYPE_BOOLEAN
                       : evidence->first == VALUE_NESTED ? TYPE_JSON
                                                         : TYPE_STRING;
    } else if (evidence->needs_fraction ? !evidence->overflows_double : !evidence->overflows_long) {
        column->kind = evidence->needs_fraction ? TYPE_DOUBLE : TYPE_LONG;
    } else {
        column->kind = TYPE_DECIMAL;
        column->precision = TYPE_MOST_PRECISION;
        column->scale = MIN(evidence->scale, TYPE_MOST_PRECISION);
    }
}

void column_inference_finish(struct column_inference *inference, struct buffer *untyped)
{
    struct data_type *root = &inference->schema->root;
    for (size_t i = 0; i < inference->count; i++) {
        struct data_type *column = &root->children[root->count - inference->count + i];
        choose_type(column, &inference->columns[i]);
        if (!inference->columns[i].first)
            buffer_printf(untyped, "%s%s", untyped->size ? ", " : "",
                          phrase_quoted(column->name).text);
    }
    memory_free(inference->columns);
    *inference = (struct column_inference){0};
}
