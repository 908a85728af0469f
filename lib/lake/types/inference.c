#include "lake/types/inference.h"

#include "value/exact.h"
#include "value/real.h"

static void add_number(struct type_evidence *evidence, const struct value *value)
{
    struct number number;
    double ignored;
    if (LIKELY(value->size <= 8 && number_parse_short(value, &number))) {
        /* It has only digits and perhaps a point, and fits any type. */
        evidence->needs_fraction |= number.scale > 0;
        evidence->scale = MAX(evidence->scale, number.scale);
        return;
    }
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

/* True of most values. A whole number of up to 15 digits fits any type. */
static bool is_nothing_new(const struct type_evidence *evidence, const struct value *value)
{
    struct number number;
    if (evidence->first != VALUE_NUMBER || value->type != VALUE_NUMBER)
        return evidence->first != VALUE_MISSING;
    return value->size <= 15 && number_parse_short(value, &number) &&
           number.scale <= evidence->scale && (evidence->needs_fraction || !number.scale);
}

bool type_evidence_add(struct type_evidence *evidence, const struct value *value)
{
    if (value_is_null(value) || LIKELY(is_nothing_new(evidence, value)))
        return false;
    struct type_evidence before = *evidence;
    if (!evidence->first)
        evidence->first = value->type;
    if (evidence->first == VALUE_NUMBER && value->type == VALUE_NUMBER)
        add_number(evidence, value);
    return evidence->first != before.first || evidence->scale != before.scale ||
           evidence->needs_fraction != before.needs_fraction ||
           evidence->overflows_long != before.overflows_long ||
           evidence->overflows_double != before.overflows_double;
}

static int add_column(struct column_inference *inference, struct slice name)
{
    struct data_type *column = type_add_child(&inference->schema->root, inference->arena);
    column->name = arena_copy(inference->arena, name);
    column_binder_add_column(inference->binder, column->name);
    ARRAY_RESERVE(inference->columns, inference->capacity, inference->count + 1);
    inference->columns[inference->count++] = (struct column_evidence){0};
    return (int)inference->schema->root.count - 1;
}

static bool is_of_text(const struct column_evidence *evidence)
{
    return evidence->of_values.first >= VALUE_STRING;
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
        if (column < (int)known)
            continue;
        struct column_evidence *evidence = &inference->columns[(size_t)column - known];
        type_evidence_add(&evidence->of_values, &field->value);
        if (inference->text_caster && is_of_text(evidence) && !value_is_null(&field->value))
            text_evidence_add(&evidence->of_text, &field->value, inference->text_caster);
    }
}

static struct data_type type_of_numbers(const struct type_evidence *evidence, bool prefers_double)
{
    if (evidence->needs_fraction || prefers_double) {
        if (!evidence->overflows_double)
            return (struct data_type){.kind = TYPE_DOUBLE};
    } else if (!evidence->overflows_long) {
        return (struct data_type){.kind = TYPE_LONG};
    }
    return (struct data_type){.kind = TYPE_DECIMAL,
                              .precision = TYPE_MOST_PRECISION,
                              .scale = MIN(evidence->scale, TYPE_MOST_PRECISION)};
}

struct data_type type_evidence_choose(const struct type_evidence *evidence,
                                      const struct known_type *known, enum type_home home,
                                      struct arena *arena)
{
    if (known->certainty == TYPE_IS_CERTAIN)
        return known_type_stored(known, home, arena);
    bool is_likely_number = known->certainty == TYPE_IS_LIKELY;
    if (evidence->first == VALUE_NUMBER || (!evidence->first && is_likely_number))
        return type_of_numbers(evidence, is_likely_number && known->type.kind == TYPE_DOUBLE);
    if (evidence->first == VALUE_BOOLEAN)
        return (struct data_type){.kind = TYPE_BOOLEAN};
    return (struct data_type){.kind = evidence->first == VALUE_NESTED ? TYPE_JSON : TYPE_STRING};
}

static void add_name(struct buffer *names, struct slice name)
{
    buffer_printf(names, "%s%s", names->size ? ", " : "", phrase_quoted(name).text);
}

void column_inference_finish(struct column_inference *inference, const struct field_typer *typer,
                             struct buffer *untyped, struct buffer *doubtful)
{
    struct data_type *root = &inference->schema->root;
    for (size_t i = 0; i < inference->count; i++) {
        struct data_type *column = &root->children[root->count - inference->count + i];
        struct slice name = column->name;
        struct known_type known = typer ? typer->type_of(typer, name) : (struct known_type){0};
        if (known.rounds) /* A table never rounds. */
            known = known_type_likely(TYPE_DOUBLE);
        const struct column_evidence *evidence = &inference->columns[i];
        *column =
            type_evidence_choose(&evidence->of_values, &known, STORED_IN_TABLE, inference->arena);
        if (evidence->of_text.has_values && known.certainty != TYPE_IS_CERTAIN)
            *column = text_evidence_choose(&evidence->of_text);
        column->name = name;
        if (!evidence->of_values.first && !known.certainty)
            add_name(untyped, name);
        if (text_evidence_is_in_doubt(&evidence->of_text) && known.certainty != TYPE_IS_CERTAIN)
            add_name(doubtful, name);
    }
    memory_free(inference->columns);
    *inference = (struct column_inference){0};
}

static struct slice evidence_bytes(const struct column_inference *inference)
{
    if (!inference->count)
        return SLICE("");
    return (struct slice){(const char *)inference->columns,
                          inference->count * sizeof *inference->columns};
}

static void copy_columns(struct inference_copy *copy, const struct column_inference *original)
{
    const struct data_type *root = &original->schema->root;
    arena_reset(&copy->arena);
    copy->schema.root = (struct data_type){.kind = TYPE_STRUCT};
    for (size_t i = 0; i < root->count; i++)
        type_add_child(&copy->schema.root, &copy->arena)->name = root->children[i].name;
    copy->column_count = root->count;
    copy->binder.picked = original->binder->picked;
    copy->binder.nulls = original->binder->nulls;
    copy->binder.spared = original->binder->spared;
    column_binder_set_columns(&copy->binder, &copy->schema.root);
}

void inference_copy_update(struct inference_copy *copy, const struct column_inference *original)
{
    struct column_inference *inference = &copy->inference;
    if (!inference->schema || copy->schema.root.count != copy->column_count ||
        original->schema->root.count != copy->column_count)
        copy_columns(copy, original);
    inference->schema = &copy->schema;
    inference->binder = &copy->binder;
    inference->arena = &copy->arena;
    if (original->text_caster) {
        copy->text_caster.time_format = original->text_caster->time_format;
        inference->text_caster = &copy->text_caster;
    }
    struct slice evidence = evidence_bytes(original);
    ARRAY_RESERVE(inference->columns, inference->capacity, original->count + 1);
    memcpy(inference->columns, evidence.data, evidence.size);
    inference->count = original->count;
    copy->evidence.size = 0;
    buffer_add(&copy->evidence, evidence);
}

/* Bytes that differ only in padding would merely cost a second look. */
bool inference_copy_has_news(const struct inference_copy *copy)
{
    return !slice_equal(evidence_bytes(&copy->inference), buffer_slice(&copy->evidence));
}

void inference_copy_release(struct inference_copy *copy)
{
    memory_free(copy->inference.columns);
    column_binder_release(&copy->binder);
    datum_caster_release(&copy->text_caster);
    arena_release(&copy->arena);
    buffer_release(&copy->evidence);
}
