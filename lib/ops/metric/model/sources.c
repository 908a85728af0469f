/* Reads a model's sources, with their dimensions and joins. */
#include "base/text/nearest.h"
#include "ops/metric/model/loader.h"

enum {
    MOST_SOURCES = 64, /* Each has a bit in a metric's `sources`. */
    SUGGESTED_DEPTH = 2
};

const struct model_join *source_join_of(const struct model_source *source, struct slice name)
{
    const char *dot = name.size ? memchr(name.data, '.', name.size) : NULL;
    int index = dot ? text_list_find(source->join_names, slice_between(name.data, dot)) : -1;
    return index < 0 ? NULL : &source->joins[index];
}

struct slice source_computed_dimension(const struct model_source *source, struct slice name)
{
    int index = text_list_find(source->dimension_names, name);
    return index < 0 ? (struct slice){0} : source->dimensions[index].definition;
}

static void list_dimensions(const struct model_source *source, struct buffer *prefix, int depth,
                            struct text_list *names, struct arena *arena)
{
    size_t size = prefix->size;
    for (size_t i = 0; i < source->dimension_names.count; i++, prefix->size = size) {
        buffer_add(prefix, source->dimension_names.items[i]);
        arena_append(arena, names, arena_copy(arena, buffer_slice(prefix)));
    }
    for (size_t i = 0; depth && i < source->join_names.count; i++, prefix->size = size) {
        buffer_printf(prefix, "%s.", source->join_names.items[i].data);
        list_dimensions(source->joins[i].to, prefix, depth - 1, names, arena);
    }
}

static bool has_dimension(const struct model_source *source, struct slice name)
{
    while (text_list_find(source->dimension_names, name) < 0) {
        const struct model_join *join = source_join_of(source, name);
        if (!join)
            return false;
        source = join->to;
        name = slice_from(name, join->name.size + 1);
    }
    return true;
}

/* The first of `known` that is `name` after some joins, such as customer.country; or no data. */
static struct slice joined_namesake(struct slice name, struct text_list known)
{
    for (size_t i = 0; i < known.count; i++) {
        struct slice each = known.items[i];
        if (each.size > name.size && slice_ends_with(each, name) &&
            each.data[each.size - name.size - 1] == '.')
            return each;
    }
    return (struct slice){0};
}

static void refuse_dimension(const struct model_source *source, struct slice name,
                             struct text_list known, struct error *error)
{
    struct slice namesake = joined_namesake(name, known);
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < known.count; i++)
        nearest_offer(&nearest, known.items[i]);
    if (namesake.data)
        error_write(error, ERROR_USAGE, "%s has no dimension %s; did you mean %s?",
                    source_label(source), phrase_quoted(name).text, phrase_quoted(namesake).text);
    else
        error_write(error, ERROR_USAGE, "%s has no dimension %s%s%s", source_label(source),
                    phrase_quoted(name).text, nearest_advice(&nearest).text,
                    nearest_is_slip(&nearest) ? ""
                                              : ". If that is a field, add it to `dimensions`");
}

bool source_check_dimension(const struct model_source *source, struct slice name,
                            struct error *error)
{
    if (has_dimension(source, name))
        return true;
    struct arena arena = {0};
    struct buffer prefix = {0};
    struct text_list known = {0};
    list_dimensions(source, &prefix, SUGGESTED_DEPTH, &known, &arena);
    refuse_dimension(source, name, known, error);
    buffer_release(&prefix);
    arena_release(&arena);
    return false;
}

static struct validity_field validity_field_of(struct slice given, struct slice usual)
{
    if (!given.data)
        return (struct validity_field){usual, false};
    if (slice_equal(given, SLICE("none")))
        return (struct validity_field){0};
    return (struct validity_field){given, true};
}

struct validity source_validity(const struct model_source *source)
{
    struct validity validity = {.from = validity_field_of(source->valid_from, SLICE("valid_from"))};
    if (validity.from.name.data)
        validity.to = validity_field_of(source->valid_to, SLICE("valid_to"));
    if (validity.to.is_named) /* Only a version has an end. */
        validity.from.is_named = true;
    return validity;
}

struct text_list source_unnamed_fields(const struct model_source *source)
{
    static struct slice names[] = {{"valid_from", 10}, {"valid_to", 8}, {"_op", 3}};
    return (struct text_list){names, source->is_joined ? COUNT_OF(names) : 0};
}

/* `value` is the dimension's expression, or NULL. */
static bool add_dimension(struct loader *loader, struct model_source *source,
                          const yaml_node_t *key, const yaml_node_t *value)
{
    struct document *document = &loader->document;
    struct slice name = {0};
    if (!document_text(document, key, "a dimension", &name))
        return false;
    if (text_list_find(source->dimension_names, name) >= 0)
        return document_fail(document, key, "dimensions has %s twice; remove one",
                             phrase_quoted(name).text);
    struct dimension *dimension = &source->dimensions[source->dimension_names.count];
    arena_append(&loader->model->arena, &source->dimension_names, name);
    dimension->line = node_line(key);
    if (!value || node_is_empty(value))
        return true;
    return loader_check_name(loader, key, name) &&
           loader_take_expression(loader, value, name.data, &dimension->definition, NULL);
}

/* An item of the list is a field, or NAME: EXPR. */
static bool take_dimension(struct loader *loader, struct model_source *source,
                           const yaml_node_t *item)
{
    struct document_pairs pairs;
    if (item->type == YAML_SCALAR_NODE)
        return add_dimension(loader, source, item, NULL);
    if (item->type != YAML_MAPPING_NODE)
        return document_fail(&loader->document, item,
                             "dimensions is a list of names, as in [a, b], or of NAME: EXPR");
    if (!document_pairs(&loader->document, item, "a dimension", &pairs))
        return false;
    if (pairs.keys.count != 1)
        return document_fail(&loader->document, item,
                             "each dimension is one NAME: EXPR; put quotes around an expression "
                             "that has a comma");
    return add_dimension(loader, source, pairs.key_nodes[0], pairs.values[0]);
}

static bool take_dimensions(struct loader *loader, struct model_source *source,
                            const yaml_node_t *node)
{
    struct document *document = &loader->document;
    struct document_pairs pairs = {0};
    struct text_list sole = {0};
    if (!node)
        return true;
    if (node->type == YAML_MAPPING_NODE && !document_pairs(document, node, "dimensions", &pairs))
        return false;
    if (node->type == YAML_SCALAR_NODE && !document_list(document, node, "dimensions", &sole))
        return false;
    size_t count = pairs.keys.count + sole.count;
    if (node->type == YAML_SEQUENCE_NODE)
        count = node_item_count(node);
    source->dimensions = arena_zeroed(&loader->model->arena, count * sizeof *source->dimensions);
    for (size_t i = 0; i < count; i++) {
        bool is_taken = pairs.keys.count
                            ? add_dimension(loader, source, pairs.key_nodes[i], pairs.values[i])
                            : take_dimension(loader, source, document_item(document, node, i));
        if (!is_taken)
            return false;
    }
    return true;
}

/* `values` starts with those of LOADER_SOURCE_KEYS, and `node` is where a missing one belongs. */
static bool take_basics(struct loader *loader, struct model_source *source, const yaml_node_t *node,
                        const yaml_node_t *const *values)
{
    struct document *document = &loader->document;
    if (!document_text(document, values[KEY_SOURCE], "source", &source->path) ||
        !document_text(document, values[KEY_TIME], "time", &source->time) ||
        !loader_take_expression(loader, values[KEY_WHERE], "where", &source->where, NULL) ||
        !take_dimensions(loader, source, values[KEY_DIMENSIONS]))
        return false;
    if (!values[KEY_SOURCE])
        return document_fail(document, node,
                             "%s has no source; add `source:` and a table's folder, a file or a "
                             "glob",
                             source_label(source));
    source->line = node_line(values[KEY_SOURCE]);
    source->time_line = node_line(values[KEY_TIME] ? values[KEY_TIME] : node);
    source->where_line = node_line(values[KEY_WHERE] ? values[KEY_WHERE] : node);
    return true;
}

bool loader_take_sole_source(struct loader *loader, const yaml_node_t *root,
                             const yaml_node_t *const *values)
{
    struct model *model = loader->model;
    model->sources = arena_zeroed(&model->arena, sizeof *model->sources);
    model->source_count = 1;
    return take_basics(loader, model->sources, root, values);
}

static bool take_join(struct loader *loader, struct model_join *join, const yaml_node_t *name,
                      const yaml_node_t *node)
{
    static const char *const keys[] = {"to", "key", NULL};
    enum {
        TO,
        KEY
    };
    struct model *model = loader->model;
    struct document *document = &loader->document;
    const yaml_node_t *values[COUNT_OF(keys)];
    struct slice to = {0};
    if (!loader_check_name(loader, name, join->name) ||
        !document_members(document, node, "a join", keys, values) ||
        !document_text(document, values[TO], "to", &to) ||
        !loader_take_names(loader, values[KEY], "key", &join->key))
        return false;
    if (!to.data || !join->key.count)
        return document_fail(document, name,
                             "%s needs to and key, as in {to: customers, key: customer_id}",
                             join->name.data);
    int index = model_find(model->source_names, "source", to, loader->error);
    if (index < 0)
        return loader_locate_value(loader, "to", values[TO]);
    join->to = &model->sources[index];
    join->to->is_joined = true;
    join->line = node_line(name);
    return true;
}

static bool take_joins(struct loader *loader, struct model_source *source, const yaml_node_t *node)
{
    struct document_pairs pairs;
    if (!document_pairs(&loader->document, node, "joins", &pairs))
        return false;
    source->join_names = pairs.keys;
    source->joins = arena_zeroed(&loader->model->arena, pairs.keys.count * sizeof *source->joins);
    for (size_t i = 0; i < pairs.keys.count; i++) {
        source->joins[i].name = pairs.keys.items[i];
        if (!take_join(loader, &source->joins[i], pairs.key_nodes[i], pairs.values[i]))
            return false;
    }
    return true;
}

static bool take_validity(struct document *document, struct model_source *source,
                          const yaml_node_t *from, const yaml_node_t *to)
{
    if (!document_text(document, from, "valid_from", &source->valid_from) ||
        !document_text(document, to, "valid_to", &source->valid_to))
        return false;
    bool names_end = validity_field_of(source->valid_to, SLICE("valid_to")).is_named;
    if (names_end && !source_validity(source).from.name.data)
        return document_fail(document, to,
                             "valid_to has no effect with `valid_from: none`; to keep only the "
                             "rows that have no end, write `where: %s is null`",
                             source->valid_to.data);
    return true;
}

static bool take_source(struct loader *loader, struct model_source *source, const yaml_node_t *name,
                        const yaml_node_t *node)
{
    static const char *const keys[] = {LOADER_SOURCE_KEYS, "joins",    "key",
                                       "valid_from",       "valid_to", NULL};
    enum {
        JOINS = LOADER_SOURCE_KEY_COUNT,
        KEY,
        VALID_FROM,
        VALID_TO
    };
    struct document *document = &loader->document;
    const yaml_node_t *values[COUNT_OF(keys)];
    if (!loader_check_name(loader, name, source->name) ||
        !document_members(document, node, "a source", keys, values) ||
        !take_basics(loader, source, name, values))
        return false;
    source->key_line = node_line(values[KEY] ? values[KEY] : name);
    return loader_take_names(loader, values[KEY], "key", &source->key) &&
           take_validity(document, source, values[VALID_FROM], values[VALID_TO]) &&
           take_joins(loader, source, values[JOINS]);
}

/* Some fields are needed before any join can be followed. */
static bool check_own_fields(struct loader *loader, const struct model_source *source,
                             struct text_list fields, const char *what, size_t line)
{
    for (size_t i = 0; i < fields.count; i++)
        if (source_join_of(source, fields.items[i]))
            return error_data(loader->error,
                              "%s:%zu: %s cannot come through a join, as %s does; use a field of "
                              "%s itself",
                              loader->model->path, line, what, phrase_quoted(fields.items[i]).text,
                              source->name.data);
    return true;
}

static bool check_join(struct loader *loader, const struct model_source *source,
                       const struct model_join *join)
{
    const struct model_source *to = join->to;
    const char *path = loader->model->path;
    if (!to->key.count)
        return error_data(loader->error,
                          "%s:%zu: %s cannot be joined, since it has no key; add `key: FIELD` to "
                          "it, with the field that tells its rows apart",
                          path, join->line, to->name.data);
    if (to->key.count != join->key.count)
        return error_data(loader->error,
                          "%s:%zu: the key of %s must have as many fields as that of %s, %zu, or "
                          "the join would multiply rows",
                          path, join->line, join->name.data, to->name.data, to->key.count);
    return check_own_fields(loader, source, join->key, "a key", join->line);
}

static bool check_source(struct loader *loader, struct model_source *source)
{
    for (size_t i = 0; i < source->join_names.count; i++)
        if (!check_join(loader, source, &source->joins[i]))
            return false;
    struct text_list time = {&source->time, source->time.data != NULL}, tested = {0};
    if (source->is_joined && source->where.data)
        expr_parse(source->where, &tested, &loader->model->arena, &(struct error){0});
    return check_own_fields(loader, source, time, "time", source->time_line) &&
           check_own_fields(loader, source, source->key, "a key", source->key_line) &&
           check_own_fields(loader, source, tested, "the where of a joined source",
                            source->where_line);
}

bool loader_take_sources(struct loader *loader, const yaml_node_t *node)
{
    struct model *model = loader->model;
    struct document_pairs pairs;
    if (!document_pairs(&loader->document, node, "sources", &pairs))
        return false;
    if (!pairs.keys.count)
        return document_fail(&loader->document, node,
                             "sources is empty; add one such as `orders: {source: orders.csv}`");
    if (pairs.keys.count > MOST_SOURCES)
        return document_fail(&loader->document, node,
                             "a model may have %d sources; divide this one", MOST_SOURCES);
    model->source_names = pairs.keys;
    model->source_count = pairs.keys.count;
    model->sources = arena_zeroed(&model->arena, pairs.keys.count * sizeof *model->sources);
    for (size_t i = 0; i < model->source_count; i++) {
        model->sources[i].number = i;
        model->sources[i].name = pairs.keys.items[i];
        if (!take_source(loader, &model->sources[i], pairs.key_nodes[i], pairs.values[i]))
            return false;
    }
    for (size_t i = 0; i < model->source_count; i++)
        if (!check_source(loader, &model->sources[i]))
            return false;
    return true;
}
