#include "ops/metric/stored.h"

#include "io/storage.h"
#include "io/url.h"
#include "operator/matching.h"
#include "ops/metric/model/reach.h"

#define TOOL "emetric"

const char *stored_folder(struct model *model)
{
    struct slice name = slice_from(slice_of(model->path), model->folder.size);
    const char *dot = memrchr(name.data, '.', name.size);
    struct buffer folder = {0};
    buffer_printf(&folder, "%.*s.rollups", SLICE_ARGS(dot ? slice_between(name.data, dot) : name));
    const char *path = model_path(model, buffer_slice(&folder)).data;
    buffer_release(&folder);
    return path;
}

static json_t *text_or_nothing(struct slice text)
{
    return text.data ? tree_of_text(text) : NULL;
}

/* As bytes that may be any, since the options need not be UTF-8. */
static void add_option(json_t *options, const char *name, struct slice value)
{
    struct buffer text = {0};
    buffer_add(&text, tree_text_at(options, name));
    url_add_escaped(&text, value);
    buffer_add_byte(&text, ';');
    json_object_set_new(options, name, tree_of_text(buffer_slice(&text)));
    buffer_release(&text);
}

/* Those that are given, and affect what a record means. */
static json_t *options_of(const struct settings *settings, bool ignores_op)
{
    const struct dialect_options *dialect = &settings->dialect;
    bool is_utc = settings->zone && strcmp(settings->zone, "UTC") == 0;
    const struct {
        const char *name, *text;
    } texts[] = {{"tz", is_utc ? NULL : settings->zone},
                 {"input-tz", settings->input_zone},
                 {"time-format", settings->input.time_format},
                 {"unwrap", settings->input.unwrap},
                 {"explode", settings->input.explode},
                 {"filename", settings->input.filename},
                 {"year", dialect->year},
                 {"pattern", dialect->pattern},
                 {"encoding", settings->encoding}};
    const struct {
        const char *name;
        int64_t number;
    } numbers[] = {{"from", dialect->format},         {"delimiter", dialect->delimiter},
                   {"skip", (int64_t)dialect->skip},  {"decimal", dialect->decimal},
                   {"totals", settings->totals},      {"ignore-op", ignores_op},
                   {"quote", dialect->quote},         {"escape", dialect->escape},
                   {"ambiguous", settings->ambiguous}};
    json_t *options = json_object();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].text)
            add_option(options, texts[i].name, slice_of(texts[i].text));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].number)
            json_object_set_new(options, numbers[i].name, json_integer(numbers[i].number));
    for (size_t i = 0; i < dialect->comments.count; i++)
        add_option(options, "comment", dialect->comments.items[i]);
    for (size_t i = 0; i < dialect->header.count; i++)
        add_option(options, "header", dialect->header.items[i]);
    for (size_t i = 0; i < dialect->nulls.count; i++)
        add_option(options, "null", dialect->nulls.items[i]);
    return options;
}

static void append_to(json_t *definition, const char *part, json_t *item)
{
    if (!json_object_get(definition, part))
        json_object_set_new(definition, part, json_array());
    json_array_append_new(json_object_get(definition, part), item);
}

static json_t *describe_route(const struct route *route)
{
    const struct model_source *to = route->source;
    return json_pack("{s:o,s:o,s:o,s:o,s:o*,s:o*,s:o*}", "path", tree_of_text(route->path), "key",
                     tree_of_texts(route->join->key), "to", tree_of_text(to->name), "to_key",
                     tree_of_texts(to->key), "where", text_or_nothing(to->where), "valid_from",
                     text_or_nothing(to->valid_from), "valid_to", text_or_nothing(to->valid_to));
}

/* Adds the joins and the computed dimensions that the cells rest on, if there are any. */
static void define_reach(struct stored *stored, const struct reading *reading)
{
    int time_output = reading->context->settings->time_output;
    struct reach reach;
    reach_init(&reach, reading->model, stored->rollup->source);
    reach_cube(&reach, &stored->measures, stored->rollup->by);
    for (const struct route *route = reach.home.next; route; route = route->next) {
        stored->joined |= source_bit(route->source);
        append_to(stored->definition, "joins", describe_route(route));
    }
    for (const struct term *term = reach.terms; term; term = term->next) {
        if (!term->name.data || !term->text.data)
            continue;
        append_to(stored->definition, "dimensions",
                  json_pack("[ooo]", tree_of_text(term->route->path), tree_of_text(term->name),
                            tree_of_text(term->text)));
        if (time_output && expr_computes_time(term->expr))
            json_object_set_new(json_object_get(stored->definition, "options"), "time-output",
                                json_integer(time_output));
    }
}

void stored_init(struct stored *stored, const struct rollup *rollup, const struct reading *reading)
{
    const struct context *context = reading->context;
    struct model *model = reading->model;
    struct buffer path = {0};
    json_t *measures = json_array();
    buffer_printf(&path, "%s/%s.rollup", stored_folder(model), rollup->name.data);
    *stored = (struct stored){.rollup = rollup,
                              .path = arena_copy(&model->arena, buffer_slice(&path)).data,
                              .grain = grain_of(rollup->grain, context->time_style.zone),
                              .takes_rejects = context->settings->rejects};
    struct measures of_all_sources = {0};
    for (size_t i = 0; i < rollup->metrics.count; i++)
        measures_add(&of_all_sources, model, model_metric(model, rollup->metrics.items[i]));
    measures_select(&stored->measures, &of_all_sources, rollup->source);
    measures_release(&of_all_sources);
    measures_settle(&stored->measures);
    for (const struct measure *measure = stored->measures.items;
         measure < stored->measures.items + stored->measures.count; measure++)
        json_array_append_new(
            measures, json_pack("[so]", measure->metric->type.data, tree_of_text(measure->text)));
    stored->definition =
        json_pack("{s:o*,s:o*,s:o,s:o,s:s,s:o}", "time", text_or_nothing(rollup->source->time),
                  "where", text_or_nothing(rollup->source->where), "metrics", measures, "by",
                  tree_of_texts(rollup->by), "grain", grain_name(rollup->grain), "options",
                  options_of(context->settings, reading->ignores_op));
    define_reach(stored, reading);
    buffer_release(&path);
}

void stored_release(struct stored *stored)
{
    measures_release(&stored->measures);
    json_decref(stored->definition);
    state_file_close(&stored->file);
}

/* The name of a member in which they differ, or NULL. */
static const char *difference_of(json_t *a, json_t *b)
{
    const json_t *value;
    EACH_MEMBER (a, value)
        if (!json_equal(value, SAME_MEMBER_OF(b)))
            return MEMBER_NAME.data;
    return json_object_size(a) < json_object_size(b) ? difference_of(b, a) : NULL;
}

enum stored_status stored_open(struct stored *stored, struct error *reason)
{
    struct storage_status status;
    if (storage_stat(stored->path, &status, reason) && status.kind == STORAGE_ABSENT) {
        error_write(reason, ERROR_DATA, "it has not been built");
        return STORED_UNUSABLE;
    }
    if (!state_file_open(&stored->file, stored->path, reason) ||
        !slice_equal(tree_text_at(stored->file.header, "tool"), SLICE(TOOL))) {
        error_write(reason, ERROR_DATA,
                    stored->file.is_newer ? "%s is from a newer etide"
                                          : "%s is damaged, or cannot be read",
                    stored->path);
        return stored->file.is_newer ? STORED_NEWER : STORED_UNUSABLE;
    }
    json_t *built = stored_part(stored, "definition");
    const char *part = difference_of(stored->definition, built);
    stored->other_option = difference_of(json_object_get(stored->definition, "options"),
                                         json_object_get(built, "options"));
    if (stored->other_option)
        error_write(reason, ERROR_DATA,
                    "it was built with another --%s, which a query and the refresh must both give",
                    stored->other_option);
    else if (part)
        error_write(reason, ERROR_DATA, "it was built from another definition of its %s", part);
    else if (stored_lacks_records(stored) && !stored->takes_rejects)
        error_write(reason, ERROR_DATA,
                    "it was built without some bad records, and --rejects is not given");
    else
        return STORED_USABLE;
    return STORED_UNUSABLE;
}

bool stored_unmatched_get(const json_t *object, struct slice path, struct stored_unmatched *found)
{
    const json_t *member = json_object_getn(object, path.data, path.size);
    *found = (struct stored_unmatched){.key = tree_text_at(member, "key"),
                                       .first_time = tree_integer_at(member, "first", TIME_MIN),
                                       .last_time = tree_integer_at(member, "last", TIME_MAX)};
    return member != NULL;
}

void stored_unmatched_set(json_t *object, struct slice path, struct stored_unmatched unmatched)
{
    json_object_setn_new(object, path.data, path.size,
                         json_pack("{s:o,s:I,s:I}", "key", tree_of_text(unmatched.key), "first",
                                   (json_int_t)unmatched.first_time, "last",
                                   (json_int_t)unmatched.last_time));
}

json_t *stored_joined_marks(const struct stored *stored, struct reading *reading,
                            struct error *error)
{
    json_t *marks = json_object();
    for (size_t i = 0; i < reading->model->source_count; i++) {
        const struct model_source *source = &reading->model->sources[i];
        if (!(stored->joined & source_bit(source)))
            continue;
        const struct origin_state *origin = reading_origin(reading, source, error);
        if (!origin) {
            json_decref(marks);
            return NULL;
        }
        json_object_set(marks, source->name.data, origin->mark);
    }
    return marks;
}

enum origin_change stored_compare(const struct stored *stored, struct reading *reading,
                                  struct error *reason)
{
    for (size_t i = 0; i < reading->model->source_count; i++) {
        const struct model_source *source = &reading->model->sources[i];
        if (!(stored->joined & source_bit(source)))
            continue;
        const struct origin_state *joined = reading_origin(reading, source, reason);
        const json_t *mark = json_object_get(stored_part(stored, "joined"), source->name.data);
        if (!joined || origin_compare(joined, mark, reason) != ORIGIN_SAME) {
            error_write_prefix(reason, "the joined source %s has changed: ", source->name.data);
            return ORIGIN_UNTRACEABLE;
        }
    }
    const struct origin_state *origin = reading_origin(reading, stored->rollup->source, reason);
    return origin ? origin_compare(origin, stored_part(stored, "source"), reason)
                  : ORIGIN_UNTRACEABLE;
}

bool stored_read(struct stored *stored, stored_chooser *choose, void *context,
                 struct workspace *workspace, struct error *error)
{
    struct aggregates *aggregates = &stored->measures.aggregates;
    struct byte_reader *body = &stored->file.body;
    struct accumulator *cell = memory_zeroed(1, aggregates->size);
    struct value *values = memory_zeroed(stored->rollup->by.count, sizeof *values);
    uint64_t arrivals = 0;
    bool read = true;
    while (read && body->rest.size && !body->damaged) {
        struct accumulator *into = NULL;
        int64_t start = codec_take_integer(body);
        for (size_t i = 0; i < stored->rollup->by.count; i++)
            values[i] = codec_take_value(body);
        struct byte_reader encoded = {codec_take_bytes(body), false};
        read =
            body->damaged ||
            (workspace_relieve(workspace, error) && choose(context, start, values, &into, error) &&
             (!into || accumulator_decode(aggregates, cell, &encoded, &arrivals, error)));
        body->damaged |= encoded.damaged;
        if (into && read && !body->damaged)
            accumulator_merge(aggregates, into, cell);
        accumulator_clear(aggregates, cell);
        state_file_let_go(&stored->file, body->rest.data);
    }
    memory_free(cell);
    memory_free(values);
    if (read && body->damaged)
        return error_data(error, "%s is damaged; emetric refresh --full builds it anew",
                          stored->path);
    return read;
}

struct writing {
    struct cube *cube;
    struct state_writer writer;
    struct buffer encoded;
};

static bool write_cell(void *context, int64_t period, struct slice group, struct error *error)
{
    struct writing *writing = context;
    struct cube *cube = writing->cube;
    struct buffer *out = &writing->writer.text;
    struct accumulator *cell = cube_find(cube, period, group);
    if (!cell)
        return workspace_relieve(cube->order.workspace, error);
    codec_put_integer(out, cube->grain.number ? grain_start(&cube->grain, period) : 0);
    for (size_t i = 0; i < cube->by.count; i++)
        codec_put_value(out, &cube->values[i]);
    writing->encoded.size = 0;
    accumulator_encode(&cube->measures->aggregates, cell, &writing->encoded);
    codec_put_bytes(out, buffer_slice(&writing->encoded));
    return state_writer_drain(&writing->writer, error);
}

/* An older rollup does not say. Its files were text, and a table's types are those of today. */
void stored_load_matching(const struct stored *stored, const struct origin_state *origin,
                          struct context *context)
{
    const json_t *matched = stored_part(stored, "matched");
    if (matched || !origin->table)
        matching_load(context->matching, context, matched, stored->path);
}

bool stored_write(const struct stored *stored, struct cube *cube, struct stored_source source,
                  struct output *output, uint64_t *bytes, struct error *error)
{
    struct writing writing = {cube, .writer.output = output};
    json_t *times =
        cube->cells.count
            ? json_pack("[II]", (json_int_t)grain_start(&cube->grain, cube->first_period),
                        (json_int_t)grain_end(&cube->grain, cube->last_period) - 1)
            : json_array();
    json_t *header = json_pack("{s:s,s:O,s:O,s:O,s:o,s:b}", "tool", TOOL, "definition",
                               stored->definition, "source", source.mark, "file_times",
                               source.file_times, "times", times, "rejects", source.lacks_records);
    json_object_set_new(header, "matched", matching_save(source.matching));
    if (stored->joined)
        json_object_set(header, "joined", source.joined_marks);
    if (json_object_size(source.unmatched))
        json_object_set(header, "unmatched", source.unmatched);
    state_file_begin(header, &writing.writer.text);
    bool written = cube_each(cube, false, write_cell, &writing, error) &&
                   state_writer_finish(&writing.writer, error);
    *bytes = writing.writer.written;
    json_decref(header);
    state_writer_release(&writing.writer);
    buffer_release(&writing.encoded);
    return written;
}
