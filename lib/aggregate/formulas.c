/* A formula is parsed by putting a quoted name, the call's own text, in the place of each call. The
 * expression language then takes the calls for fields, and its messages name them as written. */
#include "aggregate/formulas.h"

#include "aggregate/call.h"
#include "aggregate/list.h"
#include "aggregate/spec.h"
#include "expr/binder.h"
#include "expr/token.h"

/* What starts a stored item in SQL. No short form can, since there is no such function. */
#define STORED_SQL SLICE("sql:")

struct parser {
    struct formulas *formulas;
    const struct formula_options *options;
    struct arena *arena;
    struct aggregate *aggregates;
    size_t capacity;

    /* Of the formula at hand. */
    struct formula *formula;
    struct text_list call_texts;
    struct formula_operand *call_operands; /* One for each of those. */
    size_t call_capacity;
    struct buffer text;
};

static struct slice keep_text(struct parser *parser)
{
    struct slice text = arena_copy(parser->arena, buffer_slice(&parser->text));
    parser->text.size = 0;
    return text;
}

static struct formula *begin_formula(struct parser *parser)
{
    struct formulas *formulas = parser->formulas;
    ARRAY_RESERVE(formulas->items, formulas->capacity, formulas->count + 1);
    parser->formula = &formulas->items[formulas->count++];
    *parser->formula = (struct formula){0};
    parser->call_texts = (struct text_list){0};
    return parser->formula;
}

static void add_source(struct formula *formula, struct formula_source source)
{
    for (size_t i = 0; i < formula->source_count; i++) {
        struct formula_source *known = &formula->sources[i];
        if (known->use == source.use && slice_equal(known->field, source.field)) {
            known->masks &= source.masks;
            return;
        }
    }
    ARRAY_RESERVE(formula->sources, formula->source_capacity, formula->source_count + 1);
    formula->sources[formula->source_count++] = source;
}

static void add_sources(struct formula *formula, struct text_list fields, enum source_use use,
                        bool masks)
{
    for (size_t i = 0; i < fields.count; i++)
        add_source(formula, (struct formula_source){fields.items[i], use, masks});
}

static struct formula_operand add_aggregate(struct parser *parser, struct aggregate aggregate)
{
    size_t index = parser->formulas->aggregate_count++;
    ARRAY_RESERVE(parser->aggregates, parser->capacity, index + 1);
    parser->aggregates[index] = aggregate;
    parser->formula->uses_aggregates = true;
    return (struct formula_operand){.kind = OPERAND_AGGREGATE, .index = index};
}

static void set_sole_operand(struct parser *parser, struct formula_operand operand)
{
    parser->formula->operands = arena_alloc(parser->arena, sizeof operand);
    parser->formula->operands[0] = operand;
    parser->formula->operand_count = 1;
}

static struct slice default_name(const struct parser *parser, const struct aggregate *aggregate)
{
    if (parser->options->keeps_field_names && aggregate->field.size)
        return aggregate->field;
    return spec_default_name(aggregate, parser->arena);
}

static bool parse_short(struct parser *parser, struct slice item, struct error *error)
{
    struct aggregate aggregate;
    if (!spec_parse(item, &aggregate, parser->arena, error))
        return false;
    struct formula *formula = begin_formula(parser);
    formula->name = aggregate.is_named ? aggregate.name : default_name(parser, &aggregate);
    set_sole_operand(parser, add_aggregate(parser, aggregate));
    if (aggregate.field.size)
        add_source(formula, (struct formula_source){aggregate.field, SOURCE_AGGREGATED,
                                                    aggregate_masks(aggregate.function_name)});
    if (!slice_count(formula->name, ':')) /* Such a name can only be the default. */
        buffer_printf(&parser->text, "%.*s=", SLICE_ARGS(formula->name));
    buffer_printf(&parser->text, "%.*s:%.*s", SLICE_ARGS(aggregate.function_name),
                  SLICE_ARGS(aggregate.field));
    formula->stored = keep_text(parser);
    return true;
}

static struct formula_operand add_own_call(struct parser *parser, const struct call *call)
{
    struct formulas *formulas = parser->formulas;
    size_t index = formulas->own_call_count++;
    ARRAY_RESERVE(formulas->own_calls, formulas->own_call_capacity, index + 1);
    formulas->own_calls[index] = (struct own_call){.function = (size_t)call->own_function,
                                                   .text = call->text,
                                                   .arguments = call->arguments,
                                                   .filter = call->filter};
    return (struct formula_operand){.kind = OPERAND_OWN_CALL, .index = index};
}

static bool add_call(struct parser *parser, const struct call *call, struct error *error)
{
    if (text_list_find(parser->call_texts, call->text) >= 0)
        return true;
    struct formula_operand operand;
    if (call->own_function >= 0) {
        operand = add_own_call(parser, call);
        add_sources(parser->formula, call->argument_fields, SOURCE_OWN_ARGUMENT, false);
    } else {
        struct aggregate aggregate;
        if (!call_make_aggregate(call, &aggregate, parser->arena, error))
            return false;
        operand = add_aggregate(parser, aggregate);
        add_sources(parser->formula, call->argument_fields, SOURCE_AGGREGATED,
                    aggregate_masks(aggregate.function_name));
    }
    parser->formula->has_time_argument |= call->has_time_argument;
    add_sources(parser->formula, call->filter_fields, SOURCE_FILTERS, false);
    ARRAY_RESERVE(parser->call_operands, parser->call_capacity, parser->call_texts.count + 1);
    parser->call_operands[parser->call_texts.count] = operand;
    arena_append(parser->arena, &parser->call_texts, call->text);
    return true;
}

/* Adds each call of `expression`, and leaves in `parser->text` the expression with names instead.
 * The names in double quotes that it had outside them go in `quoted`. */
static bool replace_calls(struct parser *parser, struct slice expression, struct text_list *quoted,
                          struct error *error)
{
    const char *const *own_functions = parser->options->own_functions;
    for (struct slice rest = expression;;) {
        const char *start = call_find(rest, own_functions, parser->arena);
        struct slice between = slice_between(rest.data, start ? start : slice_end(rest));
        buffer_add(&parser->text, between);
        for (struct token token = token_read(between, parser->arena); token.kind != TOKEN_END;
             token = token_read(slice_between(token.end, slice_end(between)), parser->arena))
            if (token.kind == TOKEN_QUOTED_NAME)
                arena_append(parser->arena, quoted, token.text);
        if (!start)
            return true;
        struct call call;
        if (!call_read(slice_between(start, slice_end(rest)), own_functions, &call, parser->arena,
                       error) ||
            !add_call(parser, &call, error))
            return false;
        buffer_add_byte(&parser->text, '(');
        sql_write_quoted(&parser->text, call.text, '"');
        buffer_add_byte(&parser->text, ')');
        rest = slice_between(slice_end(call.text), slice_end(rest));
    }
}

/* The place of the earlier output that a name stands for, or -1. */
static int find_output(const struct parser *parser, struct slice name)
{
    const struct formulas *formulas = parser->formulas;
    for (size_t i = 0; parser->options->takes_outputs && i + 1 < formulas->count; i++)
        if (slice_equal(formulas->items[i].name, name))
            return (int)i;
    return -1;
}

static size_t add_field(struct parser *parser, struct slice name)
{
    struct text_list *fields = &parser->formulas->fields;
    if (text_list_find(*fields, name) < 0)
        arena_append(parser->arena, fields, name);
    add_source(parser->formula, (struct formula_source){name, SOURCE_OUTSIDE, false});
    return (size_t)text_list_find(*fields, name);
}

static bool find_operand(struct parser *parser, struct slice name, struct formula_operand *operand,
                         struct error *error)
{
    struct formulas *formulas = parser->formulas;
    int call = text_list_find(parser->call_texts, name), output = find_output(parser, name);
    if (call >= 0) {
        *operand = parser->call_operands[call];
        return true;
    }
    if (output >= 0) {
        const struct formula *earlier = &formulas->items[output];
        *operand = (struct formula_operand){.kind = OPERAND_OUTPUT, .index = (size_t)output};
        parser->formula->uses_aggregates |= earlier->uses_aggregates;
        for (size_t i = 0; i < earlier->source_count; i++)
            add_source(parser->formula, earlier->sources[i]);
        if (parser->options->prefers_fields)
            *operand = (struct formula_operand){.kind = OPERAND_FIELD_OR_OUTPUT,
                                                .index = add_field(parser, name),
                                                .output = (size_t)output};
        return true;
    }
    if (!parser->options->takes_fields)
        return error_usage(error,
                           "%s is outside any aggregate, and is no earlier result; put it in one, "
                           "as in last(%.*s)",
                           phrase_quoted(name).text, SLICE_ARGS(name));
    arena_append(parser->arena, &formulas->needed_fields, name);
    *operand = (struct formula_operand){.kind = OPERAND_FIELD, .index = add_field(parser, name)};
    return true;
}

static bool parse_expression(struct parser *parser, struct slice expression, struct error *error)
{
    struct formula *formula = parser->formula;
    struct text_list quoted = {0};
    if (!replace_calls(parser, expression, &quoted, error))
        return false;
    struct slice replaced = keep_text(parser);
    if (parser->call_texts.count && slice_equal(parser->call_texts.items[0], expression)) {
        set_sole_operand(parser, parser->call_operands[0]);
        return true;
    }
    for (size_t i = 0; i < quoted.count; i++)
        if (text_list_find(parser->call_texts, quoted.items[i]) >= 0)
            return error_usage(error, "%s is both a call and a name; rename the field with --set",
                               phrase_quoted(quoted.items[i]).text);

    struct expr_binder binder;
    expr_binder_init(&binder, &parser->formulas->context.time_format, parser->options->zone,
                     parser->arena);
    formula->expr = expr_bind(&binder, replaced, error);
    if (!formula->expr) {
        if (!parser->call_texts.count)
            error_write_note(error, "the aggregates are " SPEC_FUNCTIONS);
        return false;
    }
    formula->operand_count = binder.fields.count;
    formula->operands = arena_alloc(parser->arena, binder.fields.count * sizeof *formula->operands);
    for (size_t i = 0; i < binder.fields.count; i++)
        if (!find_operand(parser, binder.fields.items[i], &formula->operands[i], error))
            return false;
    return true;
}

/* Only a call that the short form could spell has a name by default. */
static bool name_by_default(struct parser *parser, struct slice item, struct error *error)
{
    struct formula *formula = parser->formula;
    if (!formula->expr && formula->operands->kind == OPERAND_AGGREGATE) {
        const struct aggregate *aggregate = &parser->aggregates[formula->operands->index];
        if (!aggregate->computed.expression.size && aggregate->function->takes == TAKES_VALUE) {
            formula->name = default_name(parser, aggregate);
            return true;
        }
    }
    return error_usage(error, "%s needs a name before it, as in NAME=EXPR",
                       phrase_quoted(item).text);
}

static bool parse_sql(struct parser *parser, struct slice item, struct error *error)
{
    struct named_expression named = list_split_name(item, parser->arena);
    struct formula *formula = begin_formula(parser);
    formula->name = named.name;
    if (!parse_expression(parser, named.expression, error)) {
        if (named.name.size)
            return error_prefix(error, "%.*s: ", SLICE_ARGS(named.name));
        error_write_note(error, "an item is NAME=EXPR, as in total=sum(amount)");
        return false;
    }
    if (!named.name.size && !name_by_default(parser, item, error))
        return false;
    buffer_add(&parser->text, STORED_SQL);
    sql_write_quoted(&parser->text, formula->name, '"');
    buffer_printf(&parser->text, "=%.*s", SLICE_ARGS(named.expression));
    formula->stored = keep_text(parser);
    return true;
}

static bool parse_list(struct parser *parser, struct slice list, struct error *error)
{
    struct list_reader reader;
    list_reader_init(&reader, list, parser->arena);
    for (struct list_item item; list_next(&reader, &item);) {
        if (!item.text.size)
            return error_usage(error, "%s has an empty item; separate them with single commas",
                               phrase_quoted(list).text);
        bool parsed = item.is_sql ? parse_sql(parser, item.text, error)
                                  : parse_short(parser, item.text, error);
        if (!parsed)
            return false;
    }
    return true;
}

static bool parse_stored_item(struct parser *parser, struct slice item, struct error *error)
{
    if (slice_starts_with(item, STORED_SQL))
        return parse_sql(parser, slice_from(item, STORED_SQL.size), error);
    return parse_short(parser, item, error);
}

static void make_room_for_values(struct formulas *formulas)
{
    size_t call_count = formulas->aggregate_count + formulas->own_call_count, most_operands = 0;
    for (size_t i = 0; i < formulas->count; i++)
        most_operands = MAX(most_operands, formulas->items[i].operand_count);
    formulas->calls = arena_zeroed(&formulas->arena, call_count * sizeof *formulas->calls);
    formulas->cells = arena_zeroed(&formulas->arena, most_operands * sizeof *formulas->cells);
    formulas->context.fields = formulas->cells;
}

typedef bool text_parser(struct parser *parser, struct slice text, struct error *error);

static bool parse_each(struct formulas *formulas, struct aggregates *aggregates,
                       struct text_list texts, const struct formula_options *options,
                       text_parser *parse, struct error *error)
{
    formulas->context = (struct expr_context){.time_format = options->time_format,
                                              .zone = options->zone,
                                              .time_unit = options->time_unit,
                                              .arena = &formulas->results,
                                              .doubts = options->time_format.doubts};
    /* An operand may be a time that a tool has written, such as the start of a window. */
    formulas->context.time_format.also_auto = true;
    struct parser parser = {.formulas = formulas, .options = options, .arena = &formulas->arena};
    bool parsed = true;
    for (size_t i = 0; parsed && i < texts.count; i++)
        parsed = parse(&parser, arena_copy(parser.arena, texts.items[i]), error);
    if (parsed) {
        spec_lay_out(aggregates, parser.aggregates, formulas->aggregate_count);
        make_room_for_values(formulas);
    }
    memory_free(parser.aggregates);
    memory_free(parser.call_operands);
    buffer_release(&parser.text);
    return parsed;
}

bool formulas_parse(struct formulas *formulas, struct aggregates *aggregates,
                    struct text_list lists, const struct formula_options *options,
                    struct error *error)
{
    return parse_each(formulas, aggregates, lists, options, parse_list, error);
}

bool formulas_parse_described(struct formulas *formulas, struct aggregates *aggregates,
                              struct text_list described, const struct formula_options *options,
                              struct error *error)
{
    return parse_each(formulas, aggregates, described, options, parse_stored_item, error);
}

struct text_list formulas_describe(const struct formulas *formulas, struct arena *arena)
{
    struct text_list described = {0};
    for (size_t i = 0; i < formulas->count; i++)
        arena_append(arena, &described, arena_copy(arena, formulas->items[i].stored));
    return described;
}

static bool is_one_word(struct slice text, struct arena *arena)
{
    struct token token = token_read(text, arena);
    return token.kind == TOKEN_WORD && token.end == slice_end(text);
}

static void add_advice(struct formulas *formulas, const struct aggregate *aggregate,
                       struct request *request)
{
    struct buffer advice = {0};
    struct slice name = aggregate->is_named ? aggregate->name : SLICE("NAME");
    buffer_printf(&advice, "to aggregate an expression, write -a '%.*s=%.*s(%.*s)'",
                  SLICE_ARGS(name), SLICE_ARGS(aggregate->function_name),
                  SLICE_ARGS(aggregate->field));
    if (aggregate->function->type == &count_state)
        buffer_printf(&advice, ", or to count where it is true, 'count(*) filter (where %.*s)'",
                      SLICE_ARGS(aggregate->field));
    arena_append(&formulas->arena, &request->doubted, aggregate->field);
    arena_append(&formulas->arena, &request->advice,
                 arena_copy(&formulas->arena, buffer_slice(&advice)));
    buffer_release(&advice);
}

void formulas_request(struct formulas *formulas, struct aggregates *aggregates,
                      struct request *request)
{
    aggregates_request(aggregates, request);
    for (size_t i = 0; i < formulas->count; i++) {
        const struct formula *formula = &formulas->items[i];
        if (slice_starts_with(formula->stored, STORED_SQL))
            continue;
        const struct aggregate *aggregate = &aggregates->items[formula->operands->index];
        if (aggregate->field.size && !is_one_word(aggregate->field, &formulas->arena))
            add_advice(formulas, aggregate, request);
    }
}

static struct value field_or_output(const struct formulas *formulas, struct formula_operand operand,
                                    const struct value *fields, const struct value *outputs)
{
    if (fields[operand.index].type == VALUE_MISSING)
        return outputs[operand.output];
    doubts_raise(
        formulas->context.doubts,
        "-a: %s is a field and also an earlier result, and outside a call it is the field; "
        "for the result, repeat its call, or give it another name",
        phrase_quoted(formulas->fields.items[operand.index]).text);
    return fields[operand.index];
}

static struct value value_of_operand(const struct formulas *formulas,
                                     struct formula_operand operand, const struct value *fields,
                                     const struct value *outputs)
{
    switch (operand.kind) {
    case OPERAND_AGGREGATE:
        return formulas->calls[operand.index];
    case OPERAND_OWN_CALL:
        return formulas->calls[formulas->aggregate_count + operand.index];
    case OPERAND_FIELD:
        return fields[operand.index];
    case OPERAND_FIELD_OR_OUTPUT:
        return field_or_output(formulas, operand, fields, outputs);
    default:
        return outputs[operand.index];
    }
}

bool formulas_evaluate(struct formulas *formulas, const struct value *fields, struct value *outputs,
                       struct error *error)
{
    if (formulas->results.used)
        arena_reset(&formulas->results);
    for (size_t i = 0; i < formulas->count; i++) {
        const struct formula *formula = &formulas->items[i];
        if (!formula->expr) {
            outputs[i] = value_of_operand(formulas, formula->operands[0], fields, outputs);
            continue;
        }
        for (size_t j = 0; j < formula->operand_count; j++)
            formulas->cells[j].value =
                value_of_operand(formulas, formula->operands[j], fields, outputs);
        if (!expr_evaluate(formula->expr, &formulas->context, &outputs[i], error))
            return error_prefix(error, "%.*s: ", SLICE_ARGS(formula->name));
    }
    return true;
}

void formulas_release(struct formulas *formulas)
{
    for (size_t i = 0; i < formulas->count; i++)
        memory_free(formulas->items[i].sources);
    memory_free(formulas->items);
    memory_free(formulas->own_calls);
    buffer_release(&formulas->context.scratch);
    arena_release(&formulas->arena);
    arena_release(&formulas->results);
}

bool formulas_compute_time(const struct formulas *formulas)
{
    for (size_t i = 0; i < formulas->count; i++) {
        const struct formula *formula = &formulas->items[i];
        if (formula->has_time_argument || (formula->expr && expr_computes_time(formula->expr)))
            return true;
    }
    return false;
}
