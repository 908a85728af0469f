#include "lineage/verdicts.h"

#include "stream/lineage.h"

struct verdict {
    struct map_key key;
    enum cover cover;
};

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
            : "make it again, or tag its own columns and give --trust");
}

/* Were there none, the input might be a copy that some other program has made of a tagged one. */
static bool check_some_tag(struct verdicts *self, struct error *error)
{
    const struct version *root = NULL;
    self->walk.follows = FOLLOW_ALL;
    walk_from(self, SLICE(EVERY_COLUMN));
    self->walk.follows = FOLLOW_TAGS;
    for (const struct reached *reached = self->walk.items;
         reached < self->walk.items + self->walk.count; reached++) {
        const struct dataset *dataset = reached->version->dataset;
        if (reached->version->broken || is_trusted(self->config, dataset))
            return true;
        for (size_t i = 0; i < self->graph.tag_count; i++)
            if (tag_is_on(&self->graph.tags[i], dataset))
                return true;
        root = root || reached->version->in || dataset->is_pipe ? root : reached->version;
    }
    return !root ||
           error_data(
               error,
               "the input comes from %s, which has no lineage and no tag, so it may be a copy of "
               "anything; tag its columns, or if it has nothing to hide give --trust",
               root->dataset->name.data);
}

static bool find_inputs(struct verdicts *self, struct job *job, struct error *error)
{
    json_t *event = lineage_event(job, OUTCOME_FAILED);
    const json_t *inputs = json_object_get(event, "inputs");
    self->inputs = arena_alloc(&self->graph.arena, (json_array_size(inputs) + 1) * sizeof(void *));
    for (size_t i = 0; !self->config->dataset && i < json_array_size(inputs); i++)
        self->inputs[self->input_count++] =
            graph_read(&self->graph, json_array_get(inputs, i), slice_of(job->settings->tool));
    json_decref(event);
    if (!self->config->dataset)
        return true;
    struct dataset *dataset = graph_find(&self->graph, slice_of(self->config->dataset), error);
    if (dataset && dataset->latest) {
        self->inputs[self->input_count++] = dataset->latest;
        return true;
    }
    /* No event knows it, but a tag may. */
    json_t *named =
        json_pack("{s:s,s:o}", "namespace", strchr(self->config->dataset, '/') ? "file" : "",
                  "name", tree_of_text(slice_of(self->config->dataset)));
    bool is_ambiguous = false;
    for (const struct dataset *other = self->graph.first; !dataset && other; other = other->next)
        is_ambiguous |= dataset_answers_to(other, slice_of(self->config->dataset));
    self->inputs[self->input_count++] = graph_read(&self->graph, named, SLICE(""));
    json_decref(named);
    return !is_ambiguous || error_prefix(error, "--dataset: ");
}

bool verdicts_init(struct verdicts *self, struct job *job, const struct lineage_config *config,
                   struct error *error)
{
    self->config = config;
    return graph_load(&self->graph, config->events, true, job, error) &&
           find_inputs(self, job, error) && tags_load(&self->graph, config, error) &&
           check_some_tag(self, error);
}

void verdicts_release(struct verdicts *self)
{
    walk_release(&self->walk);
    graph_release(&self->graph);
    map_release_items(&self->known);
}

/* What was written with lineage lists all its columns, unless some pass on unlisted. */
static bool lacks(const struct version *version, struct slice path)
{
    for (const struct edge *edge = version->in; edge; edge = edge->next_in)
        if (edge->is_same || slice_equal(edge->column, SLICE(EVERY_COLUMN)))
            return false;
    for (size_t i = 0; i < version->columns.count; i++)
        if (column_holds(version->columns.items[i], path))
            return false;
    return version->in;
}

static bool judge(struct verdicts *self, struct slice path, enum cover *cover, struct error *error)
{
    const struct version *broken = NULL;
    *cover = COVERS_NOTHING;
    walk_from(self, path);
    for (const struct reached *reached = self->walk.items;
         reached < self->walk.items + self->walk.count; reached++) {
        const struct version *version = reached->version;
        for (size_t i = 0; i < self->graph.tag_count; i++) {
            enum cover own = tag_covers(&self->graph.tags[i], reached);
            *cover = MAX(*cover, own);
        }
        if (!broken && version->broken && !is_trusted(self->config, version->dataset))
            broken = version;
    }
    if (*cover == COVERS_ALL)
        return true;
    if (self->input_count == 1 && lacks(*self->inputs, path))
        return error_data(error,
                          "it cannot be known whether a tag reaches %s, since the lineage of %s "
                          "has no such column",
                          phrase_quoted(path).text, version_phrase(*self->inputs).text);
    return !broken || refuse_break(broken, path, error);
}

bool verdict_on(struct verdicts *self, struct slice path, enum cover *cover, struct error *error)
{
    struct map_key key = map_key_of(path);
    const struct verdict *known = map_find(&self->known, &key);
    if (known)
        *cover = known->cover;
    else if (judge(self, path, cover, error))
        ((struct verdict *)map_add_copy(&self->known, key, sizeof *known))->cover = *cover;
    else
        return false;
    return true;
}
