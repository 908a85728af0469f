#include "ops/metric/model/reach.h"

enum {
    MOST_DEPTH = 16,
    MOST_ROUTES = 256
};

void reach_init(struct reach *reach, struct model *model, struct model_source *source)
{
    *reach = (struct reach){.model = model,
                            .home = {.path = SLICE(""), .source = source},
                            .last_route = &reach->home,
                            .route_count = 1};
}

static void note_field(struct model *model, struct model_source *source, struct slice name,
                       size_t line)
{
    if (text_list_find(source->fields, name) >= 0)
        return;
    struct buffer place = {0};
    buffer_printf(&place, "%s:%zu", model->path, line);
    arena_append(&model->arena, &source->fields, name);
    arena_append(&model->arena, &source->field_places,
                 arena_copy(&model->arena, buffer_slice(&place)));
    buffer_release(&place);
}

static const struct term *add_term(struct reach *reach, struct term draft)
{
    struct term *term = arena_alloc(&reach->model->arena, sizeof *term);
    *term = draft;
    term->number = reach->term_count++;
    if (reach->last_term)
        reach->last_term->next = term;
    else
        reach->terms = term;
    reach->last_term = term;
    return term;
}

static const struct term *find_term(const struct reach *reach, const struct route *route,
                                    struct slice name, bool is_field)
{
    for (const struct term *term = reach->terms; term; term = term->next)
        if (term->route == route && term->name.data && slice_equal(term->name, name) &&
            is_field == !term->text.data)
            return term;
    return NULL;
}

static const struct term *field_term(struct reach *reach, const struct route *route,
                                     struct slice name, size_t line)
{
    const struct term *known = find_term(reach, route, name, true);
    if (known)
        return known;
    name = arena_copy(&reach->model->arena, name);
    if (reach->line)
        note_field(reach->model, route->source, name, line);
    return add_term(reach, (struct term){.route = route, .name = name});
}

/* NULL if that would be one too many. */
static const struct route *follow(struct reach *reach, const struct route *before,
                                  const struct model_join *join)
{
    struct arena *arena = &reach->model->arena;
    for (const struct route *route = reach->home.next; route; route = route->next)
        if (route->before == before && route->join == join)
            return route;
    reach->is_too_far |= before->depth == MOST_DEPTH || reach->route_count > MOST_ROUTES;
    if (reach->is_too_far)
        return NULL;

    struct buffer path = {0};
    buffer_printf(&path, "%s%s%s", before->path.data, before->number ? "." : "", join->name.data);
    struct route *route = arena_alloc(arena, sizeof *route);
    *route = (struct route){.number = reach->route_count++,
                            .path = arena_copy(arena, buffer_slice(&path)),
                            .source = join->to,
                            .before = before,
                            .join = join,
                            .key = arena_alloc(arena, join->key.count * sizeof(void *)),
                            .depth = before->depth + 1};
    buffer_release(&path);
    for (size_t i = 0; i < join->key.count; i++)
        route->key[i] = field_term(reach, before, join->key.items[i], join->line);
    reach->last_route->next = route;
    reach->last_route = route;
    return route;
}

static const struct term *resolve(struct reach *reach, const struct route *route, struct slice name,
                                  enum naming naming);

static const struct term *computed_term(struct reach *reach, struct term draft, enum naming naming)
{
    struct arena *arena = &reach->model->arena;
    draft.expr = expr_parse(draft.text, &draft.names, arena, &(struct error){0});
    draft.parts = arena_alloc(arena, draft.names.count * sizeof(void *));
    for (size_t i = 0; i < draft.names.count; i++)
        draft.parts[i] = resolve(reach, draft.route, draft.names.items[i], naming);
    return add_term(reach, draft);
}

static const struct term *resolve(struct reach *reach, const struct route *route, struct slice name,
                                  enum naming naming)
{
    struct slice text = source_computed_dimension(route->source, name);
    if (naming == NAMES_DIMENSIONS && text.data) {
        const struct term *known = find_term(reach, route, name, false);
        struct term draft = {.route = route, .name = name, .text = text};
        return known ? known : computed_term(reach, draft, NAMES_FIELDS);
    }
    const struct model_join *join = source_join_of(route->source, name);
    const struct route *next = join ? follow(reach, route, join) : NULL;
    if (next)
        return resolve(reach, next, slice_from(name, join->name.size + 1), NAMES_DIMENSIONS);
    return field_term(reach, route, name, reach->line);
}

const struct term *reach_name(struct reach *reach, struct slice name, enum naming naming)
{
    return resolve(reach, &reach->home, name, naming);
}

const struct term *reach_expression(struct reach *reach, struct slice text, enum naming naming)
{
    return computed_term(reach, (struct term){.route = &reach->home, .text = text}, naming);
}

void reach_cube(struct reach *reach, const struct measures *measures, struct text_list by)
{
    if (reach->home.source->where.data)
        reach_expression(reach, reach->home.source->where, NAMES_FIELDS);
    for (size_t i = 0; i < by.count; i++)
        reach_name(reach, by.items[i], NAMES_DIMENSIONS);
    for (size_t i = 0; i < measures->count; i++)
        if (measures->items[i].text.size)
            reach_expression(reach, measures->items[i].text, NAMES_FIELDS);
}

bool reach_check(const struct reach *reach, struct error *error)
{
    if (!reach->is_too_far)
        return true;
    return error_usage(error,
                       "%s would follow more than %d joins in a row, or %d in all; is a dimension "
                       "defined by itself?",
                       source_label(reach->home.source), MOST_DEPTH, MOST_ROUTES);
}

bool term_is_local(const struct term *term)
{
    if (!term->text.data || term->route->number)
        return false;
    for (size_t i = 0; i < term->names.count; i++)
        if (!term_is_own_field(term->parts[i]))
            return false;
    return true;
}

bool route_refuse_timeless(const struct reach *reach, const struct route *route,
                           struct error *error)
{
    const char *home = reach->home.source->name.data, *to = route->source->name.data;
    return error_data(error,
                      "%s:%zu: the rows of %s are versions, and %s has no time to choose one by; "
                      "add `time: FIELD` to %s, or `valid_from: none` to %s",
                      reach->model->path, route->join->line, to, home, home, to);
}
