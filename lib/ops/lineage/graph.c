#include "ops/lineage/graph.h"

#include <assert.h>

#include "input/place.h"
#include "ops/lineage/runs.h"

/* An item of `graph->stamps`: the last version that was written with a stamp. */
struct stamped {
    struct map_key key;
    struct version *version;
};

static const json_t *facet_of(const json_t *dataset, const char *name)
{
    return json_object_get(json_object_get(dataset, "facets"), name);
}

void graph_add_tag(struct graph *graph, struct tag tag)
{
    ARRAY_RESERVE(graph->tags, graph->tag_capacity, graph->tag_count + 1);
    graph->tags[graph->tag_count++] = tag;
}

/* Some producers start a key with a slash. */
static struct slice url_of(struct graph *graph, struct slice space, struct slice name)
{
    if (!slice_starts_with(space, SLICE(PLACE_S3)))
        return SLICE("");
    graph->scratch.size = 0;
    buffer_add(&graph->scratch, space);
    if (!slice_starts_with(name, SLICE("/")))
        buffer_add_byte(&graph->scratch, '/');
    buffer_add(&graph->scratch, name);
    return arena_copy(&graph->arena, buffer_slice(&graph->scratch));
}

/* Finds or adds the dataset. Its key is its namespace, a NUL and its name, so the key's bytes can
 * also be read as the namespace alone. */
static struct dataset *dataset_for(struct graph *graph, const json_t *named)
{
    struct slice space = tree_text_at(named, "namespace"), name = tree_text_at(named, "name");
    graph->scratch.size = 0;
    buffer_add(&graph->scratch, (struct slice){space.data, space.size + 1});
    buffer_add(&graph->scratch, name);
    struct map_key key = map_key_of(buffer_slice(&graph->scratch));
    struct dataset *dataset = map_find(&graph->datasets, &key);
    if (dataset)
        return dataset;
    dataset = map_add_copy(&graph->datasets, key, sizeof *dataset);
    dataset->name = arena_copy(&graph->arena, name);
    dataset->is_file = slice_equal(space, SLICE(PLACE_FILE));
    dataset->path = dataset->is_file ? dataset->name.data : NULL;
    dataset->url = url_of(graph, space, name);
    dataset->is_pipe = slice_equal(space, SLICE(PLACE_PIPE));
    dataset->fields = json_object();
    dataset->schema = json_object();
    if (graph->last)
        graph->last->next = dataset;
    else
        graph->first = dataset;
    graph->last = dataset;
    return dataset;
}

static void note_field(struct dataset *dataset, struct slice name)
{
    json_object_setn_new_nocheck(dataset->fields, name.data, name.size, json_true());
}

static void add_tags(struct graph *graph, const struct dataset *dataset, const json_t *tags,
                     bool are_labels)
{
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const json_t *tag = json_array_get(tags, i), *value = json_object_get(tag, "value");
        struct slice field = tree_text_at(tag, "field");
        if (json_is_false(value) || slice_equal_ignoring_case(tree_text(value), SLICE("false")))
            continue;
        graph_add_tag(graph,
                      (struct tag){.dataset = dataset->name,
                                   .column = field.size ? arena_copy(&graph->arena, field)
                                                        : SLICE(EVERY_COLUMN),
                                   .name = arena_copy(&graph->arena, tree_text_at(tag, "key")),
                                   .only = dataset,
                                   .is_label = are_labels});
    }
}

/* Finds or adds the dataset that an event describes, and records its schema and its tags. */
static struct dataset *learn_dataset(struct graph *graph, const json_t *described)
{
    struct dataset *dataset = dataset_for(graph, described);
    if (dataset->url.size && json_object_size(facet_of(described, EVENT_FACET)))
        dataset->path = dataset->url.data;
    const json_t *fields = json_object_get(facet_of(described, "schema"), "fields");
    if (json_array_size(fields)) {
        dataset->has_schema = true;
        json_decref(dataset->last_schema);
        dataset->last_schema = json_incref((json_t *)fields);
    }
    for (size_t i = 0; i < json_array_size(fields); i++) {
        struct slice name = tree_text_at(json_array_get(fields, i), "name");
        note_field(dataset, name);
        json_object_setn_new_nocheck(dataset->schema, name.data, name.size, json_true());
    }
    add_tags(graph, dataset, json_object_get(facet_of(described, "tags"), "tags"), false);
    add_tags(graph, dataset, json_object_get(facet_of(described, EVENT_FACET), "labels"), true);
    return dataset;
}

static struct version *add_version(struct graph *graph, struct dataset *dataset, struct slice job,
                                   struct slice stamp)
{
    struct version *version = arena_alloc(&graph->arena, sizeof *version);
    *version = (struct version){.dataset = dataset,
                                .older = dataset->latest,
                                .job = job.data ? arena_copy(&graph->arena, job) : job,
                                .stamp = arena_copy(&graph->arena, stamp)};
    dataset->latest = version;
    return version;
}

static void add_edge(struct graph *graph, struct edge draft)
{
    struct edge *edge = arena_alloc(&graph->arena, sizeof *edge);
    *edge = draft;
    edge->next_in = edge->to->in;
    edge->next_out = edge->from->out;
    edge->to->in = edge->from->out = edge;
}

static void add_gap(struct graph *graph, struct gap draft)
{
    struct gap *gap = arena_alloc(&graph->arena, sizeof *gap);
    *gap = draft;
    gap->next_in = gap->to->gaps_in;
    gap->next_out = gap->from->gaps_out;
    gap->to->gaps_in = gap->from->gaps_out = gap;
}

/* Records that the rows of `from` are among those of `to`, unchanged. */
static void pass_rows_on(struct graph *graph, struct version *from, struct version *to)
{
    add_edge(graph, (struct edge){.from = from,
                                  .to = to,
                                  .field = SLICE(EVERY_COLUMN),
                                  .column = SLICE(EVERY_COLUMN),
                                  .is_same = true});
}

/* Makes the version that a reader got from a pipe. Its writers are those that came after the last
 * reader and still held the pipe when this one began. The lineage is whole only if their rows add
 * up to exactly what was read, which rules out a reused inode and another program in between. */
static struct version *read_pipe(struct graph *graph, struct dataset *pipe, const json_t *facet,
                                 struct slice job)
{
    struct version *joined = add_version(graph, pipe, job, SLICE(""));
    joined->is_joined = true;

    int64_t unexplained_rows = tree_integer_at(facet, "rows", -1);
    int64_t reading_began = tree_integer_at(facet, "from", 0);
    struct version *writer = joined->older;
    for (; writer && !writer->is_joined; writer = writer->older) {
        if (writer->rows > unexplained_rows || writer->until < reading_began)
            break;
        unexplained_rows -= writer->rows;
        pass_rows_on(graph, writer, joined);
    }

    bool has_candidates = joined->older && !joined->older->is_joined;
    bool has_writers = writer != joined->older;
    if (!has_candidates)
        joined->broken = "another program wrote into it, or a tool that had no ETIDE_LINEAGE";
    else if (!has_writers || unexplained_rows)
        joined->broken = "another program wrote into it too, or read part of it";
    return joined;
}

/* The version of a file that has this stamp, which is empty if the event gives none. */
static struct version *read_file(struct graph *graph, struct dataset *dataset, struct slice stamp)
{
    const struct slice no_job = {0};
    struct version *latest = dataset->latest;
    if (latest && stamp.size && slice_equal(latest->stamp, stamp))
        return latest;

    struct map_key key = map_key_of(stamp);
    const struct stamped *known = stamp.size ? map_find(&graph->stamps, &key) : NULL;
    if (known && known->version->dataset == dataset)
        return known->version;
    if (known) {
        /* The stamp was written under another name, so that file has been renamed to this. */
        struct version *moved = add_version(graph, dataset, known->version->job, stamp);
        pass_rows_on(graph, known->version, moved);
        json_object_update(dataset->fields, known->version->dataset->fields);
        return moved;
    }

    if (!latest)
        return add_version(graph, dataset, no_job, SLICE(""));
    if (!stamp.size || !latest->stamp.size)
        return latest;
    struct version *changed = add_version(graph, dataset, no_job, stamp);
    changed->broken = "another program has changed it since an etide tool wrote it";
    return changed;
}

/* What a reader sees of a version whose columns it names itself, as with --header. That is harmless
 * for an original source, but columns that a tool wrote lose their lineage. */
static struct version *read_renamed(struct graph *graph, struct version *version,
                                    const json_t *input)
{
    struct version *renamed = arena_alloc(&graph->arena, sizeof *renamed);
    if (version->in) {
        *renamed = (struct version){
            .dataset = version->dataset,
            .job = version->job,
            .broken = "its columns were given other names with --header or --pattern",
            .is_joined = true};
        add_gap(graph, (struct gap){.from = version, .to = renamed, .reason = renamed->broken});
        return renamed;
    }
    const json_t *fields = json_object_get(facet_of(input, "schema"), "fields");
    *renamed =
        (struct version){.dataset = version->dataset, .job = version->job, .is_renamed = true};
    for (size_t i = 0; i < json_array_size(fields); i++)
        arena_append(&graph->arena, &renamed->columns,
                     arena_copy(&graph->arena, tree_text_at(json_array_get(fields, i), "name")));
    const json_t *displaced = json_object_get(facet_of(input, EVENT_FACET), "displaced");
    for (size_t i = 0; i < json_array_size(displaced); i++)
        arena_append(&graph->arena, &renamed->displaced,
                     arena_copy(&graph->arena, tree_text(json_array_get(displaced, i))));
    pass_rows_on(graph, version, renamed);
    return renamed;
}

struct version *graph_read(struct graph *graph, const json_t *input, struct slice job)
{
    struct dataset *dataset = learn_dataset(graph, input);
    const json_t *facet = facet_of(input, EVENT_FACET);
    struct version *version = dataset->is_pipe
                                  ? read_pipe(graph, dataset, facet, job)
                                  : read_file(graph, dataset, tree_text_at(facet, "stamp"));
    /* A source whose header was skipped has taken its columns' names from a record. */
    bool may_lack_header = json_object_get(facet, "skipped") && !version->in;
    bool is_renamed = json_object_get(facet, "renamed") || may_lack_header;
    if (version->broken || !is_renamed)
        return version;
    return read_renamed(graph, version, input);
}

/* The versions that one event has read, by their datasets' keys. */
struct reading {
    struct map_key key;
    struct version *version;
};

static struct version *version_read(struct graph *graph, struct map *read, const json_t *input,
                                    struct slice job)
{
    const struct dataset *dataset = dataset_for(graph, input);
    struct map_key key = map_key_of(dataset->key.bytes);
    struct reading *reading = map_find(read, &key);
    if (!reading) {
        reading = map_add_copy(read, key, sizeof *reading);
        reading->version = graph_read(graph, input, job);
    }
    return reading->version;
}

/* The dependency that one of OpenLineage's transformations describes. One that is NULL or says
 * nothing is taken to go into the column's value, or with no column to filter the rows. */
static enum dependency dependency_of(const json_t *transformation, bool has_column)
{
    struct slice subtype = tree_text_at(transformation, "subtype");
    for (enum dependency dependency = 0; dependency_names[dependency]; dependency++) {
        bool needs_column = dependency <= DEPENDENCY_CONDITIONAL;
        if (slice_equal(subtype, slice_of(dependency_names[dependency])) &&
            (has_column || !needs_column))
            return dependency;
    }
    bool is_indirect = slice_equal(tree_text_at(transformation, "type"), SLICE("INDIRECT"));
    return has_column && !is_indirect ? DEPENDENCY_TRANSFORMATION : DEPENDENCY_FILTER;
}

/* Adds a copy of `edge` for each transformation of each input field, and at least one. */
static void add_edges(struct graph *graph, struct map *read, struct edge edge, const json_t *inputs)
{
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        const json_t *transformations = json_object_get(input, "transformations");
        edge.from = version_read(graph, read, input, edge.to->job);
        edge.field = arena_copy(&graph->arena, tree_text_at(input, "field"));
        note_field(edge.from->dataset, edge.field);
        for (size_t j = 0; j < MAX(json_array_size(transformations), 1); j++) {
            const json_t *transformation = json_array_get(transformations, j);
            edge.dependency = dependency_of(transformation, edge.column.data != NULL);
            edge.masks = json_is_true(json_object_get(transformation, "masking"));
            add_edge(graph, edge);
        }
    }
}

static void add_column_lineage(struct graph *graph, struct map *read, struct version *version,
                               const json_t *output, bool has_failed)
{
    const json_t *lineage = facet_of(output, "columnLineage"), *column;
    const json_t *trace = facet_of(output, EVENT_FACET);
    struct edge edge = {.to = version,
                        .has_failed = has_failed,
                        .may_rename_members = json_object_get(trace, "membersByPosition")};
    if (json_object_get(trace, "columnsListed"))
        version->is_defined = true;
    struct slice broken = tree_text_at(trace, "broken");
    if (broken.size)
        version->broken = arena_copy(&graph->arena, broken).data;
    EACH_MEMBER (json_object_get(lineage, "fields"), column) {
        struct slice name = arena_copy(&graph->arena, MEMBER_NAME);
        arena_append(&graph->arena, &version->columns, name);
        note_field(version->dataset, name);
        edge.column = name;
        add_edges(graph, read, edge, json_object_get(column, "inputFields"));
    }
    edge.column = (struct slice){0};
    add_edges(graph, read, edge, json_object_get(lineage, "dataset"));
}

static void index_by_stamp(struct graph *graph, struct version *version)
{
    struct map_key key = map_key_of(version->stamp);
    struct stamped *stamped = map_find(&graph->stamps, &key);
    if (!stamped)
        stamped = map_add_copy(&graph->stamps, key, sizeof *stamped);
    stamped->version = version;
}

/* Makes the version that a run wrote. If the run added to a file, "after" is its earlier stamp. */
static struct version *write_version(struct graph *graph, const json_t *output, struct slice job)
{
    struct dataset *dataset = learn_dataset(graph, output);
    const json_t *facet = facet_of(output, EVENT_FACET);
    struct version *former = NULL;
    if (json_object_get(facet, "after"))
        former = read_file(graph, dataset, tree_text_at(facet, "after"));

    struct version *version = add_version(graph, dataset, job, tree_text_at(facet, "stamp"));
    version->rows = MAX(tree_integer_at(facet, "rows", 0), 0);
    version->began = tree_integer_at(facet, "began", 0);
    version->ended = tree_integer_at(facet, "ended", INT64_MAX);
    version->until = tree_integer_at(facet, "until", INT64_MAX);
    if (former) {
        if (!former->job.data && !former->broken)
            former->broken = "it had rows of unknown origin before a tool with lineage added to it";
        pass_rows_on(graph, former, version);
    }
    if (version->stamp.size)
        index_by_stamp(graph, version);
    return version;
}

static struct slice job_of(const json_t *event)
{
    return tree_text_at(json_object_get(event, "job"), "name");
}

/* Where SQL was not followed, a dataset that has no schema may have any column. */
static void allow_any_column(struct dataset *dataset)
{
    if (!dataset->has_schema)
        note_field(dataset, SLICE(EVERY_COLUMN));
}

static bool is_own(const json_t *event)
{
    return slice_starts_with(tree_text_at(event, "producer"), SLICE("urn:etide:"));
}

/* Ties the output of a job's description to the inputs that its column lineage may not tell of. */
static void add_gaps(struct graph *graph, struct map *read, const json_t *event,
                     const json_t *output)
{
    const json_t *inputs = json_object_get(event, "inputs"), *trace = facet_of(output, EVENT_FACET);
    struct gap gap = {.to = dataset_for(graph, output)->latest};
    bool is_broken = tree_text_at(trace, "broken").size;
    if (is_broken) {
        gap.reason = arena_copy(&graph->arena, tree_text_at(trace, "broken")).data;
        gap.to->has_unknown_inputs |=
            !json_array_size(inputs) && !json_object_get(trace, "inputsListed");
        allow_any_column(gap.to->dataset);
    } else if (!is_own(event)) {
        gap.described = json_object_get(facet_of(output, "columnLineage"), "fields");
        gap.reason = gap.described ? "its job's columnLineage leaves the column out"
                                   : "its job's events have no columnLineage";
    }
    for (size_t i = 0; gap.reason && i < json_array_size(inputs); i++) {
        gap.from = version_read(graph, read, json_array_get(inputs, i), job_of(event));
        add_gap(graph, gap);
        if (!gap.described)
            allow_any_column(gap.from->dataset);
    }
}

/* Adds the edges of a run, or if `is_static` those of a job's description. */
static void add_job(struct graph *graph, const json_t *event, bool is_static)
{
    const json_t *inputs = json_object_get(event, "inputs"),
                 *outputs = json_object_get(event, "outputs");
    bool has_failed = json_object_get(event, "failed");
    struct map read = {0};
    for (size_t i = 0; i < json_array_size(inputs); i++)
        version_read(graph, &read, json_array_get(inputs, i), job_of(event));
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *output = json_array_get(outputs, i);
        struct version *version = is_static ? dataset_for(graph, output)->latest
                                            : write_version(graph, output, job_of(event));
        assert(version); /* graph_settle has made the static ones. */
        add_column_lineage(graph, &read, version, output, has_failed);
        if (is_static && !has_failed)
            add_gaps(graph, &read, event, output);
    }
    map_release_items(&read);
}

/* Only etide's own runs go into the graph at once. Descriptions of jobs wait for graph_settle, and
 * so do other producers' runs, which have no stamps to tell one version from another. */
void graph_add_event(struct graph *graph, json_t *event)
{
    if (!is_own(event)) {
        if (!graph->foreign)
            graph->foreign = json_array();
        json_array_append(graph->foreign, event);
        return;
    }
    if (json_object_get(event, "run")) {
        add_job(graph, event, false);
        return;
    }
    if (!graph->described)
        graph->described = json_object();
    graph->scratch.size = 0;
    const json_t *first_output = json_array_get(json_object_get(event, "outputs"), 0);
    buffer_printf(&graph->scratch, "%s %s %s",
                  tree_text_at(json_object_get(event, "job"), "namespace").data, job_of(event).data,
                  tree_text_at(first_output, "namespace").data);
    json_object_set(graph->described, buffer_text(&graph->scratch), event);
}

static void add_static_versions(struct graph *graph, const json_t *event)
{
    const json_t *outputs = json_object_get(event, "outputs");
    if (json_object_get(event, "dataset"))
        learn_dataset(graph, json_object_get(event, "dataset"));
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        struct dataset *dataset = learn_dataset(graph, json_array_get(outputs, i));
        if (!dataset->latest || !dataset->latest->is_static)
            add_version(graph, dataset, job_of(event), SLICE(""))->is_static = true;
    }
}

/* Breaks the output's lineage if none of the `tables` has the column that its statement reads. */
static void check_need(struct graph *graph, const json_t *output, struct slice column,
                       const json_t *tables)
{
    struct gap gap = {.to = dataset_for(graph, output)->latest};
    for (size_t i = 0; i < json_array_size(tables); i++) {
        json_t *named = json_pack("{s:O?,s:O}", "namespace", json_object_get(output, "namespace"),
                                  "name", json_array_get(tables, i));
        gap.from = dataset_for(graph, named)->latest;
        json_decref(named);
        if (!gap.from || !version_lacks(gap.from, column))
            return;
    }
    if (!gap.from)
        return;
    graph->scratch.size = 0;
    buffer_printf(&graph->scratch, "it reads %s, which the scanned definition of %s does not have",
                  phrase_quoted(column).text, gap.from->dataset->name.data);
    gap.reason = arena_copy(&graph->arena, buffer_slice(&graph->scratch)).data;
    if (!gap.to->broken)
        gap.to->broken = gap.reason;
    add_gap(graph, gap);
}

/* Had one scan seen both the statement and its tables' definitions, it would have done this. */
static void check_needs(struct graph *graph, const json_t *event)
{
    const json_t *output = json_array_get(json_object_get(event, "outputs"), 0), *reads;
    EACH_MEMBER (json_object_get(facet_of(output, EVENT_FACET), "needs"), reads)
        for (size_t i = 0; i < json_array_size(reads); i++)
            check_need(graph, output, MEMBER_NAME, json_array_get(reads, i));
}

/* Descriptions have no order: each dataset has one version, which all their readers read. */
void graph_settle(struct graph *graph)
{
    json_t *descriptions = runs_add_up(graph->foreign), *event;
    json_decref(graph->foreign);
    graph->foreign = descriptions;
    EACH_MEMBER (graph->described, event)
        json_array_append(descriptions, event);
    for (size_t i = 0; i < json_array_size(descriptions); i++)
        add_static_versions(graph, json_array_get(descriptions, i));
    for (size_t i = 0; i < json_array_size(descriptions); i++)
        add_job(graph, json_array_get(descriptions, i), true);
    EACH_MEMBER (graph->described, event)
        check_needs(graph, event);
}

void graph_release(struct graph *graph)
{
    for (struct dataset *dataset = graph->first; dataset; dataset = dataset->next) {
        json_decref(dataset->fields);
        json_decref(dataset->schema);
        json_decref(dataset->last_schema);
    }
    map_release_items(&graph->datasets);
    map_release_items(&graph->stamps);
    json_decref(graph->described);
    json_decref(graph->foreign);
    memory_free(graph->tags);
    buffer_release(&graph->scratch);
    arena_release(&graph->arena);
}
