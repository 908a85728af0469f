#include "ops/metric/model/model.h"

#include "base/text/nearest.h"
#include "base/text/path.h"
#include "io/url.h"
#include "ops/metric/model/grain.h"
#include "ops/metric/model/loader.h"
#include "ops/metric/model/reach.h"

int model_find(struct text_list names, const char *what, struct slice name, struct error *error)
{
    int index = text_list_find(names, name);
    if (index < 0)
        error_write(error, ERROR_USAGE, "no %s %s%s", what, phrase_quoted(name).text,
                    names.count ? nearest_among(name, names).text
                                : "; the model has none, so add it there");
    return index;
}

struct slice model_base(const struct model *model, struct slice path)
{
    return *path.data == '/' || url_scheme(path).size ? (struct slice){0} : model->folder;
}

struct slice model_path(struct model *model, struct slice relative)
{
    struct buffer path = {0};
    buffer_add(&path, model_base(model, relative));
    buffer_add(&path, relative);
    struct slice copy = arena_copy(&model->arena, buffer_slice(&path));
    buffer_release(&path);
    return copy;
}

bool model_check_times(const struct model *model, uint64_t sources, const char *what,
                       struct error *error)
{
    for (const struct model_source *source = model->sources;
         source < model->sources + model->source_count; source++) {
        if (!(sources & source_bit(source)) || source->time.data)
            continue;
        if (!source->name.data)
            return error_usage(error, "%s needs the model's time; add `time: FIELD`", what);
        return error_usage(error, "%s needs the time of the source %s; add `time: FIELD`", what,
                           source->name.data);
    }
    return true;
}

bool loader_check_times(struct loader *loader, const yaml_node_t *node, uint64_t sources,
                        const char *what)
{
    if (!model_check_times(loader->model, sources, what, loader->error))
        return document_locate(&loader->document, node);
    return true;
}

bool loader_locate_value(struct loader *loader, const char *key, const yaml_node_t *node)
{
    error_write_prefix(loader->error, "%s: ", key);
    return document_locate(&loader->document, node);
}

bool loader_take_expression(struct loader *loader, const yaml_node_t *node, const char *key,
                            struct slice *text, const struct expr **expr)
{
    if (!node)
        return true;
    if (!document_text(&loader->document, node, key, text))
        return false;
    const struct expr *parsed =
        expr_parse(*text, &(struct text_list){0}, &loader->model->arena, loader->error);
    if (!parsed)
        return loader_locate_value(loader, key, node);
    loader->reads_clock |= expr_reads_clock(parsed);
    if (expr)
        *expr = parsed;
    return true;
}

bool loader_take_names(struct loader *loader, const yaml_node_t *node, const char *key,
                       struct text_list *list)
{
    if (!document_list(&loader->document, node, key, list))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (text_list_find(*list, list->items[i]) < (int)i)
            return document_fail(&loader->document, document_item(&loader->document, node, i),
                                 "%s has %s twice; remove one", key,
                                 phrase_quoted(list->items[i]).text);
    return true;
}

bool loader_check_name(struct loader *loader, const yaml_node_t *node, struct slice name)
{
    bool is_plain = !is_digit(*name.data);
    for (size_t i = 0; i < name.size; i++)
        is_plain &= is_letter(name.data[i]) || is_digit(name.data[i]) || name.data[i] == '_' ||
                    name.data[i] & 0x80;
    if (!is_plain)
        return document_fail(&loader->document, node,
                             "%s is not a name; use letters, digits and _, and no digit first",
                             phrase_quoted(name).text);
    return true;
}

static void note_names(struct reach *reach, struct text_list names, size_t line)
{
    reach->line = line;
    for (size_t i = 0; i < names.count; i++)
        reach_name(reach, names.items[i], NAMES_FIELDS);
}

static void note_expression(struct reach *reach, struct slice text, size_t line)
{
    reach->line = line;
    if (text.data)
        reach_expression(reach, text, NAMES_FIELDS);
}

/* Lists, in each source, the fields that the model reads from the records of this one. */
static bool note_fields(struct loader *loader, struct model_source *source)
{
    struct model *model = loader->model;
    struct validity validity = source_validity(source);
    struct reach reach;
    reach_init(&reach, model, source);
    note_expression(&reach, source->where, source->where_line);
    note_names(&reach, (struct text_list){&source->time, source->time.data != NULL},
               source->time_line);
    note_names(&reach, source->key, source->key_line);
    note_names(&reach, (struct text_list){&validity.from.name, validity.from.is_named},
               source->key_line);
    note_names(&reach, (struct text_list){&validity.to.name, validity.to.is_named},
               source->key_line);
    for (size_t i = 0; i < source->join_names.count; i++)
        note_names(&reach, source->joins[i].key, source->joins[i].line);
    for (size_t i = 0; i < source->dimension_names.count && !reach.is_too_far; i++) {
        reach.line = source->dimensions[i].line;
        reach_name(&reach, source->dimension_names.items[i], NAMES_DIMENSIONS);
    }
    for (size_t i = 0; i < model->metric_names.count && !reach.is_too_far; i++) {
        const struct metric *metric = &model->metrics[i];
        if (metric->source == source && metric->expr)
            note_expression(&reach, metric->definition, metric->definition_line);
        if (metric->sources & source_bit(source))
            note_expression(&reach, metric->where, metric->where_line);
    }
    for (size_t i = 0; i < model->rollup_count && !reach.is_too_far; i++) {
        const struct rollup *rollup = &model->rollups[i];
        reach.line = rollup->line;
        for (size_t j = 0; rollup->source == source && j < rollup->by.count; j++)
            reach_name(&reach, rollup->by.items[j], NAMES_DIMENSIONS);
    }
    if (reach_check(&reach, loader->error))
        return true;
    loader->error->kind = ERROR_DATA;
    return error_prefix(loader->error, "%s:%zu: ", model->path, reach.line);
}

static bool take_grain(struct loader *loader, struct rollup *rollup, const yaml_node_t *node)
{
    struct slice name = {0};
    if (!document_text(&loader->document, node, "grain", &name))
        return false;
    for (int i = 0; grain_names[i]; i++) {
        if (slice_equal(name, slice_of(grain_names[i]))) {
            rollup->grain = i + 1; /* 0 stands for no grain. */
            return true;
        }
    }
    return document_fail(&loader->document, node,
                         "no grain %s; use minute, hour, day, week, month, quarter or year",
                         phrase_quoted(name).text);
}

/* Adds a copy of the draft for each of the sources. `by` is the node of its dimensions. */
static bool add_rollups(struct loader *loader, struct rollup draft, uint64_t sources,
                        const yaml_node_t *by)
{
    struct model *model = loader->model;
    for (draft.source = model->sources; draft.source < model->sources + model->source_count;
         draft.source++) {
        if (!(sources & source_bit(draft.source)))
            continue;
        for (size_t i = 0; i < draft.by.count; i++)
            if (!source_check_dimension(draft.source, draft.by.items[i], loader->error))
                return document_locate(&loader->document, document_item(&loader->document, by, i));
        struct buffer name = {0};
        buffer_add(&name, draft.given_name);
        if (sources != source_bit(draft.source))
            buffer_printf(&name, ".%s", draft.source->name.data);
        draft.name = arena_copy(&model->arena, buffer_slice(&name));
        buffer_release(&name);
        model->rollups[model->rollup_count++] = draft;
    }
    return true;
}

static bool take_rollup(struct loader *loader, struct slice name, const yaml_node_t *key,
                        const yaml_node_t *node)
{
    static const char *const keys[] = {"metrics", "by", "grain", NULL};
    enum {
        METRICS,
        BY,
        GRAIN
    };
    const struct model *model = loader->model;
    struct document *document = &loader->document;
    const yaml_node_t *values[COUNT_OF(keys)];
    struct rollup draft = {.given_name = name, .line = node_line(key)};
    if (!loader_check_name(loader, key, name) ||
        !document_members(document, node, "a rollup", keys, values) ||
        !loader_take_names(loader, values[METRICS], "metrics", &draft.metrics) ||
        !loader_take_names(loader, values[BY], "by", &draft.by))
        return false;
    if (!draft.metrics.count)
        return document_fail(document, key,
                             "%s needs metrics, as in {metrics: [revenue], grain: day}", name.data);
    uint64_t sources = 0;
    for (size_t i = 0; i < draft.metrics.count; i++) {
        int index =
            model_find(model->metric_names, "metric", draft.metrics.items[i], loader->error);
        if (index < 0)
            return document_locate(document, document_item(document, values[METRICS], i));
        sources |= model->metrics[index].sources;
    }
    if (values[GRAIN] && (!loader_check_times(loader, values[GRAIN], sources, "grain") ||
                          !take_grain(loader, &draft, values[GRAIN])))
        return false;
    return add_rollups(loader, draft, sources, values[BY]);
}

static bool take_rollups(struct loader *loader, const yaml_node_t *node)
{
    struct model *model = loader->model;
    struct document_pairs pairs;
    if (!document_pairs(&loader->document, node, "rollups", &pairs))
        return false;
    if (pairs.keys.count && loader->reads_clock)
        return document_fail(
            &loader->document, node,
            "the model calls now(), so what a rollup stores would go stale; remove "
            "the rollups, or bound the query with --since instead");
    model->rollup_names = pairs.keys;
    model->rollups =
        arena_alloc(&model->arena, pairs.keys.count * model->source_count * sizeof *model->rollups);
    for (size_t i = 0; i < pairs.keys.count; i++)
        if (!take_rollup(loader, pairs.keys.items[i], pairs.key_nodes[i], pairs.values[i]))
            return false;
    return true;
}

static bool take_model(struct loader *loader, const yaml_node_t *root)
{
    static const char *const keys[] = {LOADER_SOURCE_KEYS, "sources", "metrics", "rollups", NULL};
    enum {
        SOURCES = LOADER_SOURCE_KEY_COUNT,
        METRICS,
        ROLLUPS
    };
    struct model *model = loader->model;
    const yaml_node_t *values[COUNT_OF(keys)];
    if (!document_members(&loader->document, root, "a model", keys, values))
        return false;
    for (size_t i = 0; values[SOURCES] && i < LOADER_SOURCE_KEY_COUNT; i++)
        if (values[i])
            return document_fail(&loader->document, values[i],
                                 "the model has sources, so %s belongs inside one of them",
                                 keys[i]);
    bool has_sources = values[SOURCES] ? loader_take_sources(loader, values[SOURCES])
                                       : loader_take_sole_source(loader, root, values);
    if (!has_sources || !loader_take_metrics(loader, root, values[METRICS]) ||
        !take_rollups(loader, values[ROLLUPS]))
        return false;
    for (size_t i = 0; i < model->source_count; i++)
        if (!note_fields(loader, &model->sources[i]))
            return false;
    return true;
}

bool model_load(struct model *model, const char *path, struct error *error)
{
    struct loader loader = {model, .error = error};
    model->path = path;
    model->folder = path_folder(slice_of(path));
    const yaml_node_t *root = document_open(&loader.document, path, &model->arena, error);
    bool loaded = root && take_model(&loader, root);
    if (root)
        document_close(&loader.document);
    return loaded;
}

void model_release(struct model *model)
{
    arena_release(&model->arena);
}
