#include "ops/lineage/verdicts.h"

#include "ops/lineage/sources.h"
#include "trace/recorder.h"

static void walk_from(struct verdicts *self, struct slice path)
{
    walk_clear(&self->walk);
    for (size_t i = 0; i < self->input_count; i++)
        walk_add(&self->walk, self->inputs[i], path);
    walk_run(&self->walk);
}

static bool refuse_break(const struct version *version, struct slice path, struct error *error)
{
    return error_data(
        error,
        "it cannot be known whether a tag reaches %s, since the lineage is broken at %s: %s; %s",
        phrase_quoted(path).text, version_phrase(version).text, version->broken,
        version->dataset->is_pipe
            ? "run etide's tools alone, with ETIDE_LINEAGE set, or mask before the other program, "
              "or say what the input is with --dataset"
            : "make it again, or tag its own columns and name it with --trust");
}

static bool check_sources(struct verdicts *self, struct context *context, struct error *error)
{
    self->walk.follows = FOLLOW_ALL;
    walk_from(self, SLICE(EVERY_COLUMN));
    self->walk.follows = FOLLOW_TAGS;
    return sources_check(self, context, error);
}

static void add_input(struct verdicts *self, struct version *version)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_RESERVE(self->inputs, self->input_capacity, self->input_count + 1);
    self->inputs[self->input_count++] = version;
}

/* A dataset that nothing has written is read as an original source. */
static struct version *read_as_source(struct graph *graph, const char *space, struct slice name)
{
    json_t *named = json_pack("{s:s,s:o}", "namespace", space, "name", tree_of_text(name));
    struct version *version = graph_read(graph, named, SLICE(""));
    json_decref(named);
    return version;
}

static void add_dataset_input(struct verdicts *self, const struct dataset *dataset)
{
    /* Two namespaces may have the same name, and the input may be from either. */
    for (const struct dataset *other = self->graph.first; other; other = other->next)
        if (other != dataset && other->latest && slice_equal(other->name, dataset->name))
            add_input(self, other->latest);
    if (dataset->latest)
        add_input(self, dataset->latest);
    else
        add_input(self, read_as_source(&self->graph, dataset->key.bytes.data, dataset->name));
}

/* The dataset of --dataset, which no event may know though a tag does. */
static bool add_named_input(struct verdicts *self, struct error *error)
{
    struct slice name = slice_of(self->config->dataset);
    struct datasets found = {0};
    if (graph_find_all(&self->graph, name, &found, error)) {
        for (size_t i = 0; i < found.count; i++)
            add_dataset_input(self, found.items[i]);
        memory_free(found.items);
        return true;
    }
    for (const struct dataset *other = self->graph.first; other; other = other->next)
        if (dataset_answers_to(other, name)) /* So it fits several. */
            return error_prefix(error, "--dataset: ");
    add_input(self, read_as_source(&self->graph, strchr(name.data, '/') ? "file" : "", name));
    return true;
}

/* Where nothing else tells the fields of --dataset, the input's show whether it has an envelope. */
static void lend_fields(const json_t *input, const struct version *named)
{
    const json_t *schema = json_object_get(json_object_get(input, "facets"), "schema");
    const json_t *fields = json_object_get(schema, "fields");
    if (named->job.data || named->dataset->has_schema)
        return;
    for (size_t i = 0; i < json_array_size(fields); i++)
        json_object_set_new(named->dataset->fields,
                            tree_text_at(json_array_get(fields, i), "name").data, json_true());
}

static bool find_inputs(struct verdicts *self, struct context *context, struct error *error)
{
    json_t *event = trace_event(context->recorder, OUTCOME_FAILED);
    const json_t *inputs = json_object_get(event, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        struct version *version =
            graph_read(&self->graph, json_array_get(inputs, i), slice_of(context->settings->tool));
        /* Even with --dataset, what is known of the input still counts. */
        if (!self->config->dataset || (version->job.data && !version->broken))
            add_input(self, version);
    }
    bool found = true;
    if (self->config->dataset) {
        found = add_named_input(self, error);
        for (size_t i = 0; found && i < json_array_size(inputs); i++)
            lend_fields(json_array_get(inputs, i), self->inputs[self->input_count - 1]);
    }
    json_decref(event);
    return found;
}

bool verdicts_init(struct verdicts *self, struct context *context,
                   const struct lineage_config *config, struct error *error)
{
    self->config = config;
    if (!graph_load(&self->graph, config->events, true, context, error))
        return false;
    self->event_names = json_object();
    for (const struct dataset *dataset = self->graph.first; dataset; dataset = dataset->next)
        json_object_update(self->event_names, dataset->fields);
    if (self->graph.loss)
        return error_data(
            error,
            "%s: this event is cut short, so the lineage is not whole; remove it, and scan again",
            self->graph.loss);
    if (!find_inputs(self, context, error) || !tags_load(&self->graph, config, error))
        return false;
    if (!context->inputs[0].kept)
        return true;
    return check_sources(self, context, error);
}

void verdicts_release(struct verdicts *self)
{
    walk_release(&self->walk);
    graph_release(&self->graph);
    map_release_items(&self->known);
    memory_free(self->inputs);
    json_decref(self->event_names);
}

/* Whether the walk has reached a column that the lineage does not have, as when a field is read
 * under another name than it was written with. */
static bool is_unknown(const struct verdicts *self, const struct reached *reached)
{
    const struct version *version = reached->version;
    if (reached->is_same || is_trusted(self->config, version->dataset))
        return false;
    if (!version_may_have(version, reached->column))
        return true;
    bool is_named_input = self->config->dataset && version == self->inputs[self->input_count - 1];
    if (!is_named_input || !version->dataset->has_schema)
        return false;
    if (!reached->distance && version_lacks(version, reached->column))
        return true;
    struct error ignored = {0};
    return !dataset_has_column(version->dataset, reached->column, &ignored);
}

static enum cover cover_of(const struct verdicts *self, const struct reached *reached)
{
    enum cover cover = COVERS_NOTHING;
    for (size_t i = 0; i < self->graph.tag_count; i++) {
        enum cover own = tag_covers(&self->graph.tags[i], reached);
        cover = MAX(cover, own);
    }
    return cover;
}

/* Takes the walk on from this column, and says whether that leads to a tag or a break. */
static bool may_lead_to_tag(struct verdicts *self, struct version *version, struct slice column)
{
    struct walk *walk = &self->walk;
    size_t first = walk->count;
    walk_add(walk, version, column);
    walk_run(walk);
    for (; first < walk->count; first++)
        if (cover_of(self, &walk->items[first]) >= COVERS_PART ||
            walk->items[first].version->broken)
            return true;
    return false;
}

/* Where a job has not said what a column comes from, it may be any column of the job's inputs. */
static bool check_gaps(struct verdicts *self, struct slice path, struct error *error)
{
    for (size_t i = 0; i < self->walk.count; i++) {
        const struct reached near = self->walk.items[i];
        for (const struct gap *gap = near.version->gaps_in; gap; gap = gap->next_in) {
            if (is_trusted(self->config, near.version->dataset) || !gap_affects(gap, near.column) ||
                !may_lead_to_tag(self, gap->from, SLICE(EVERY_COLUMN)))
                continue;
            return error_data(error,
                              "it cannot be known whether a tag reaches %s, since %s is made from "
                              "%s and %s; tag its own columns and name it with --trust",
                              phrase_quoted(path).text, near.version->dataset->name.data,
                              gap->from->dataset->name.data, gap->reason);
        }
    }
    return true;
}

/* Takes the walk on through every other name that a relation in it may have. */
static bool check_namesakes(struct verdicts *self, struct slice path, struct error *error)
{
    struct walk *walk = &self->walk;
    for (size_t i = 0; i < walk->count; i++) {
        struct reached near = walk->items[i];
        const struct dataset *dataset = near.version->dataset;
        for (const struct dataset *other = self->graph.first; other; other = other->next) {
            if (!other->latest || !datasets_may_be_one(dataset, other) ||
                is_trusted(self->config, dataset))
                continue;
            if (may_lead_to_tag(self, other->latest, near.column))
                return error_data(error,
                                  "it cannot be known whether a tag reaches %s, since %s and %s "
                                  "may be one relation; write its name in one way, or if they are "
                                  "two, name the first with --trust",
                                  phrase_quoted(path).text, dataset->name.data, other->name.data);
        }
    }
    return true;
}

static bool judge(struct verdicts *self, struct slice path, enum cover *cover, struct error *error)
{
    const struct version *broken = NULL;
    const struct reached *unknown = NULL;
    *cover = COVERS_NOTHING;
    walk_from(self, path);
    for (const struct reached *reached = self->walk.items;
         reached < self->walk.items + self->walk.count; reached++) {
        const struct version *version = reached->version;
        enum cover own = cover_of(self, reached);
        *cover = MAX(*cover, own);
        if (!broken && version->broken && !is_trusted(self->config, version->dataset))
            broken = version;
        if (!unknown && is_unknown(self, reached))
            unknown = reached;
    }
    if (*cover == COVERS_ALL)
        return true;
    if (unknown)
        return error_data(
            error,
            "it cannot be known whether a tag reaches %s, since the lineage of %s has no column %s",
            phrase_quoted(path).text, version_phrase(unknown->version).text,
            phrase_quoted(unknown->column).text);
    if (broken)
        return refuse_break(broken, path, error);
    return check_namesakes(self, path, error) && check_gaps(self, path, error);
}

bool verdicts_tag_name(const struct verdicts *self, struct slice name)
{
    for (size_t i = 0; i < self->tagged_names.count; i++)
        if (path_name_is(self->tagged_names.items[i], name, false))
            return true;
    return false;
}

const struct verdict *verdict_on(struct verdicts *self, struct slice path, struct error *error)
{
    struct map_key key = map_key_of(path);
    struct verdict *verdict = map_find(&self->known, &key);
    enum cover cover;
    if (verdict)
        return verdict;
    if (!judge(self, path, &cover, error))
        return NULL;
    const char *dot = path.size ? memrchr(path.data, '.', path.size) : NULL;
    verdict = map_add_copy(&self->known, key, sizeof *verdict);
    verdict->cover = cover;
    verdict->is_namesake = dot && verdicts_tag_name(self, slice_between(dot + 1, slice_end(path)));
    return verdict;
}

/* JSON inside JSON has backslashes before its quotes. */
bool verdicts_tag_text(const struct verdicts *self, struct slice text, bool only_as_key)
{
    const char *end = slice_end(text), *start = memchr(text.data, '{', text.size);
    while (start) {
        const char *quote = memchr(start, '"', (size_t)(end - start));
        if (!quote)
            break;
        struct slice word = slice_between(start, quote);
        while (slice_ends_with(word, SLICE("\\")))
            word.size--;
        bool is_key = slice_starts_with(slice_trim(slice_between(quote + 1, end)), SLICE(":"));
        if ((is_key || !only_as_key) && verdicts_tag_name(self, word))
            return true;
        start = quote + 1;
    }
    return false;
}

bool verdicts_know_name(const struct verdicts *self, struct slice name)
{
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < self->graph.tag_count; i++) {
        nearest_offer(&nearest, self->graph.tags[i].column);
        if (path_cover(self->graph.tags[i].column, name, false) >= COVERS_PART ||
            nearest_is_slip(&nearest))
            return true;
    }
    return names_include(self->event_names, name);
}
