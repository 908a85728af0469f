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
            : "make it again, or tag its own columns and name it with --trust");
}

static bool check_tags_on(const struct verdicts *self, const struct dataset *dataset,
                          bool *is_tagged, struct error *error)
{
    *is_tagged = is_trusted(self->config, dataset);
    if (*is_tagged)
        return true;
    for (const struct tag *tag = self->graph.tags; tag < self->graph.tags + self->graph.tag_count;
         tag++) {
        struct error reason;
        if (!tag_is_on(tag, dataset))
            continue;
        *is_tagged = true;
        if (!tag_has_column(&self->graph, tag, &reason))
            return error_data(error,
                              "%.800s. A member of an object needs its whole path; if the column "
                              "is just absent this time, name the dataset with --trust",
                              reason.message);
    }
    return true;
}

/* One file of tags serves many pipelines, so a line may well name a dataset that is not here. */
static bool check_strays(const struct verdicts *self, const struct dataset *dataset,
                         struct error *error)
{
    const struct tag *tags = self->graph.tags, *end = tags + self->graph.tag_count;
    for (const struct tag *stray = tags; stray < end; stray++) {
        bool is_suspect =
            stray->place.data && dataset_resembles(dataset, stray->dataset) &&
            (!dataset->has_schema || dataset_has_column(dataset, stray->column, error));
        for (const struct tag *tag = tags; is_suspect && tag < end; tag++)
            is_suspect = !(tag_is_on(tag, dataset) && column_holds(tag->column, stray->column));
        if (is_suspect && !tag_is_placed(&self->graph, stray))
            return error_data(error,
                              "%s: the lineage has no dataset %s; if that means %s, correct it, "
                              "and if not, name that with --trust",
                              stray->place.data, phrase_quoted(stray->dataset).text,
                              dataset->name.data);
    }
    return true;
}

/* A source with no tag may be a copy that some other program has made of a tagged one. */
static bool check_sources(struct verdicts *self, struct job *job, struct error *error)
{
    struct buffer untagged = {0};
    json_t *seen = json_object();
    bool is_fine = true, has_tagged = false, is_tagged;
    self->walk.follows = FOLLOW_ALL;
    walk_from(self, SLICE(EVERY_COLUMN));
    self->walk.follows = FOLLOW_TAGS;
    for (const struct reached *reached = self->walk.items;
         is_fine && reached < self->walk.items + self->walk.count; reached++) {
        const struct dataset *dataset = reached->version->dataset;
        has_tagged |= reached->version->broken != NULL; /* That is for each field to meet. */
        if (dataset->is_pipe || json_object_getn(seen, dataset->name.data, dataset->name.size))
            continue;
        json_object_setn_new_nocheck(seen, dataset->name.data, dataset->name.size, json_true());
        is_fine = check_tags_on(self, dataset, &is_tagged, error) &&
                  (is_trusted(self->config, dataset) || check_strays(self, dataset, error));
        has_tagged |= is_tagged;
        if (is_tagged || reached->version->job.data || reached->version->broken)
            continue;
        buffer_printf(&untagged, "%s%s", untagged.size ? ", " : "", dataset->name.data);
    }
    json_decref(seen);
    if (is_fine && untagged.size && has_tagged)
        job_warn(
            job,
            "no tag is on %.1500s, which is taken to have nothing to hide; --trust NAME says so",
            buffer_text(&untagged));
    else if (is_fine && untagged.size)
        is_fine = error_data(
            error,
            "the input comes from %.700s, which has no lineage and no tag, so it may be a copy of "
            "anything; tag its columns, or if it has nothing to hide name it with --trust",
            buffer_text(&untagged));
    buffer_release(&untagged);
    return is_fine;
}

static bool find_inputs(struct verdicts *self, struct job *job, struct error *error)
{
    json_t *event = lineage_event(job, OUTCOME_FAILED);
    const json_t *inputs = json_object_get(event, "inputs");
    self->inputs = arena_alloc(&self->graph.arena, (json_array_size(inputs) + 1) * sizeof(void *));
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        struct version *version =
            graph_read(&self->graph, json_array_get(inputs, i), slice_of(job->settings->tool));
        if (!self->config->dataset ||
            (version->job.data && !version->broken)) /* What is known still counts. */
            self->inputs[self->input_count++] = version;
    }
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
    if (!graph_load(&self->graph, config->events, true, job, error))
        return false;
    if (self->graph.loss)
        return error_data(
            error,
            "%s: this event is cut short, so the lineage is not whole; remove it, and scan again",
            self->graph.loss);
    return find_inputs(self, job, error) && tags_load(&self->graph, config, error) &&
           (!job->inputs[0].kept || check_sources(self, job, error));
}

void verdicts_release(struct verdicts *self)
{
    walk_release(&self->walk);
    graph_release(&self->graph);
    map_release_items(&self->known);
}

/* Such as a field that is named otherwise than it was written. */
static bool is_unknown(const struct verdicts *self, const struct reached *reached)
{
    const struct version *version = reached->version;
    bool is_named = self->config->dataset && version == self->inputs[self->input_count - 1] &&
                    version->dataset->has_schema;
    return !reached->is_same && !is_trusted(self->config, version->dataset) &&
           (!version_may_have(version, reached->column) ||
            (is_named &&
             !dataset_has_column(version->dataset, reached->column, &(struct error){0})));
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
            size_t first = walk->count;
            walk_add(walk, other->latest, near.column);
            walk_run(walk);
            for (; first < walk->count; first++)
                if (cover_of(self, &walk->items[first]) || walk->items[first].version->broken)
                    return error_data(error,
                                      "it cannot be known whether a tag reaches %s, since %s and "
                                      "%s may be one relation; write its name "
                                      "in one way, or if they are two, name the first with --trust",
                                      phrase_quoted(path).text, dataset->name.data,
                                      other->name.data);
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
    return broken ? refuse_break(broken, path, error) : check_namesakes(self, path, error);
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
