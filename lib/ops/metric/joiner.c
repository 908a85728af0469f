#include "ops/metric/joiner.h"

#include "expr/binder.h"

/* A term that is tested, or that fills a column. */
struct joined_use {
    const struct term *term;
    struct slice label; /* For messages. */
    int column;         /* -1 for a condition. */
    struct time_cache time_cache;
};

struct joined_term {
    size_t place;            /* Of a field: its column, or its place in the rows of a lookup. */
    const struct expr *expr; /* Else it has these: the bound expression, */
    struct cell *cells;      /* room for its parts, */
    struct value value;      /* and its result for the record of this number. */
    uint64_t record;
};

struct joined_route {
    struct lookup *lookup;
    struct value *key;
    const struct value *row; /* That of the record at hand, or NULL. */
    struct unmatched unmatched;
};

void joiner_init(struct joiner *joiner, struct reading *reading, struct model_source *source,
                 size_t input)
{
    *joiner = (struct joiner){.reading = reading, .input = input};
    reach_init(&joiner->reach, reading->model, source);
}

void joiner_release(struct joiner *joiner)
{
    memory_free(joiner->uses);
    memory_free(joiner->copy);
    buffer_release(&joiner->context.scratch);
    arena_release(&joiner->results);
}

static void add_use(struct joiner *joiner, const struct term *term, struct slice label, int column)
{
    for (size_t i = 0; column >= 0 && i < joiner->use_count; i++)
        if (joiner->uses[i].column == column)
            return;
    ARRAY_RESERVE(joiner->uses, joiner->use_capacity, joiner->use_count + 1);
    joiner->uses[joiner->use_count++] =
        (struct joined_use){.term = term, .label = label, .column = column};
}

void joiner_add_condition(struct joiner *joiner, struct slice text, enum naming naming)
{
    struct slice label = naming == NAMES_FIELDS ? SLICE("where") : SLICE("--where");
    add_use(joiner, reach_expression(&joiner->reach, text, naming), label, -1);
}

void joiner_add_dimension(struct joiner *joiner, size_t column, struct slice name)
{
    add_use(joiner, reach_name(&joiner->reach, name, NAMES_DIMENSIONS), name, (int)column);
}

void joiner_add_measure(struct joiner *joiner, size_t column, const struct measure *measure)
{
    add_use(joiner, reach_expression(&joiner->reach, measure->text, NAMES_FIELDS), measure->field,
            (int)column);
}

static bool open_routes(struct joiner *joiner, struct error *error)
{
    struct arena *arena = &joiner->reach.model->arena;
    joiner->routes = arena_zeroed(arena, joiner->reach.route_count * sizeof *joiner->routes);
    for (const struct route *route = joiner->reach.home.next; route; route = route->next) {
        struct joined_route *joined = &joiner->routes[route->number];
        joined->key = arena_alloc(arena, route->join->key.count * sizeof *joined->key);
        joined->lookup = reading_lookup(joiner->reading, route->source, error);
        if (!joined->lookup)
            return false;
    }
    return true;
}

static bool open_term(struct joiner *joiner, const struct term *term, struct error *error)
{
    struct arena *arena = &joiner->reach.model->arena;
    struct joined_term *joined = &joiner->terms[term->number];
    if (term_is_own_field(term)) {
        joined->place = request_column(context_request(joiner->reading->context, joiner->input),
                                       (struct column){term->name, COLUMN_VALUE, NEED_EXPECTED});
        return true;
    }
    if (!term->text.data) {
        joined->place = lookup_field(joiner->routes[term->route->number].lookup, term->name);
        return true;
    }
    struct expr_binder binder;
    expr_binder_init(&binder, &joiner->context.time_format, joiner->context.zone, arena);
    joined->expr = expr_bind(&binder, term->text, error);
    joined->cells = arena_zeroed(arena, term->names.count * sizeof *joined->cells);
    return joined->expr != NULL;
}

bool joiner_open(struct joiner *joiner, struct error *error)
{
    struct context *context = joiner->reading->context;
    if (!joiner->use_count)
        return true;
    joiner->is_needed = true;
    joiner->context =
        (struct expr_context){.time_format = context->inputs[joiner->input].time_format,
                              .zone = context->time_style.zone,
                              .arena = &joiner->results,
                              .doubts = &context->doubts,
                              .time_unit = context->time_style.unit};
    /* A typed file's times are spelled in one way, whatever --time-format says of text. */
    joiner->context.time_format.also_auto = true;
    if (!open_routes(joiner, error))
        return false;
    joiner->terms =
        arena_zeroed(&joiner->reach.model->arena, joiner->reach.term_count * sizeof *joiner->terms);
    for (const struct term *term = joiner->reach.terms; term; term = term->next)
        if (!open_term(joiner, term, error))
            return false;
    return true;
}

bool joiner_begin(struct joiner *joiner, struct error *error)
{
    const struct model_source *home = joiner->reach.home.source;
    if (!joiner->is_needed)
        return true;
    for (const struct route *route = joiner->reach.home.next; route; route = route->next)
        if (joiner->routes[route->number].lookup->has_versions && !home->time.data)
            return route_refuse_timeless(&joiner->reach, route, error);
    size_t cell_count = context_requested(joiner->reading->context, joiner->input)->count;
    joiner->copy = memory_resize(joiner->copy, entry_size(cell_count));
    return true;
}

static struct value field_value(const struct joiner *joiner, const struct term *term)
{
    size_t place = joiner->terms[term->number].place;
    if (term->route->number) {
        const struct value *row = joiner->routes[term->route->number].row;
        return row ? row[place] : value_null();
    }
    struct value value = joiner->given->cells[place].value;
    value.flags &= (uint16_t) ~(VALUE_IS_NUMBER | VALUE_IS_TIME);
    return value;
}

static void note_unmatched(struct joined_route *joined, int64_t time)
{
    struct unmatched *unmatched = &joined->unmatched;
    if (!unmatched->count++) {
        unmatched->key = lookup_key_phrase(joined->lookup, joined->key);
        unmatched->first_time = unmatched->last_time = time;
    }
    unmatched->first_time = MIN(unmatched->first_time, time);
    unmatched->last_time = MAX(unmatched->last_time, time);
}

static void follow(struct joiner *joiner, const struct route *route, int64_t time)
{
    struct joined_route *joined = &joiner->routes[route->number];
    joined->row = NULL;
    for (size_t i = 0; i < route->join->key.count; i++) {
        joined->key[i] = field_value(joiner, route->key[i]);
        if (value_is_null(&joined->key[i]))
            return;
    }
    bool is_unknown;
    joined->row = lookup_find(joined->lookup, joined->key, time, &is_unknown);
    if (is_unknown)
        note_unmatched(joined, time);
}

static bool evaluate(struct joiner *joiner, const struct term *term, struct value *value,
                     struct error *error);

/* Makes the context ready for the term's expression. */
static bool evaluate_parts(struct joiner *joiner, const struct term *term, struct error *error)
{
    struct cell *cells = joiner->terms[term->number].cells;
    for (size_t i = 0; i < term->names.count; i++)
        if (!evaluate(joiner, term->parts[i], &cells[i].value, error))
            return false;
    joiner->context.fields = cells;
    return true;
}

/* Where a join finds no row, the dimensions of that row are null, whatever their expressions. */
static bool evaluate(struct joiner *joiner, const struct term *term, struct value *value,
                     struct error *error)
{
    struct joined_term *joined = &joiner->terms[term->number];
    if (!term->text.data) {
        *value = field_value(joiner, term);
        return true;
    }
    if (joined->record != joiner->records) {
        bool has_row = !term->route->number || joiner->routes[term->route->number].row;
        joined->value = value_null();
        if (has_row && (!evaluate_parts(joiner, term, error) ||
                        !expr_evaluate(joined->expr, &joiner->context, &joined->value, error)))
            return false;
        joined->record = joiner->records;
    }
    *value = joined->value;
    return true;
}

static bool fill_column(struct joiner *joiner, struct joined_use *use, struct error *error)
{
    const struct request *request = context_requested(joiner->reading->context, joiner->input);
    struct cell *cell = &joiner->copy->cells[use->column];
    if (!evaluate(joiner, use->term, &cell->value, error))
        return false;
    enum column_type type = request->columns[use->column].type;
    if (value_is_null(&cell->value) || type == COLUMN_VALUE)
        return true;
    if (type == COLUMN_ORDERED)
        return cell_parse_ordered(cell, &joiner->context.time_format, &use->time_cache, error);
    cell->value.flags |= VALUE_IS_NUMBER;
    return number_read(&cell->value, &cell->number, error);
}

static bool apply(struct joiner *joiner, struct joined_use *use, bool *holds, struct error *error)
{
    if (use->column >= 0)
        return fill_column(joiner, use, error);
    return evaluate_parts(joiner, use->term, error) &&
           expr_test(joiner->terms[use->term->number].expr, &joiner->context, holds, error);
}

bool joiner_join(struct joiner *joiner, const struct entry **entry, int64_t time,
                 struct error *error)
{
    struct context *context = joiner->reading->context;
    joiner->given = *entry;
    joiner->records++;
    *entry = NULL;
    if (joiner->results.used)
        arena_reset(&joiner->results);
    for (const struct route *route = joiner->reach.home.next; route; route = route->next)
        follow(joiner, route, time);
    memcpy(joiner->copy, joiner->given,
           entry_size(context_requested(context, joiner->input)->count));
    bool holds = true;
    for (size_t i = 0; holds && i < joiner->use_count; i++) {
        if (apply(joiner, &joiner->uses[i], &holds, error))
            continue;
        error_write_prefix(error, "%.*s: ", SLICE_ARGS(joiner->uses[i].label));
        return context_reject(context, &joiner->given->record, error);
    }
    if (holds)
        *entry = joiner->copy;
    else
        context->stats.filtered++;
    return true;
}

const struct unmatched *joiner_unmatched(const struct joiner *joiner, const struct route *route)
{
    if (!joiner->is_needed || !joiner->routes[route->number].unmatched.count)
        return NULL;
    return &joiner->routes[route->number].unmatched;
}

void joiner_warn(const struct joiner *joiner)
{
    for (const struct route *route = joiner->reach.home.next; route; route = route->next) {
        const struct unmatched *unmatched = joiner_unmatched(joiner, route);
        if (!unmatched)
            continue;
        const struct lookup *lookup = joiner->routes[route->number].lookup;
        context_warn(joiner->reading->context,
                     "for %s of the records of %s, %s has no row%s, so all of %s is null for "
                     "them; the first has the key %s%s",
                     phrase_count(unmatched->count).text, joiner->reach.home.source->name.data,
                     route->source->name.data, lookup->has_versions ? " at their time" : "",
                     route->path.data, unmatched->key.text,
                     lookup->has_ends ? " (a version ends just before its valid_to)" : "");
    }
}
