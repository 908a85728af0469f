/* upstream, downstream and tags: walks of the graph, as rows. Pipes are passed through, not shown.
 */
#include "operator/command.h"
#include "operator/report.h"
#include "ops/lineage/partitions.h"
#include "ops/lineage/subject.h"
#include "ops/lineage/tags.h"
#include "ops/lineage/untraced.h"

struct query {
    struct command command;
    struct graph graph;
    struct walk walk;
    struct report *report;
    json_t *marks; /* The set of keys from key_of, which keeps rows and warnings from repeating. */
    struct buffer key;
};

/* Only their addresses matter. Each keeps one kind of mark apart from the others. */
static const char namesake_warning, failure_warning, direct_column;

static void release(struct command *command)
{
    struct query *self = (struct query *)command;
    walk_release(&self->walk);
    graph_release(&self->graph);
    json_decref(self->marks);
    buffer_release(&self->key);
}

static bool begin(struct query *self, const char *columns, struct error *error)
{
    struct context *context = self->command.context;
    self->marks = json_object();
    if (!graph_load(&self->graph, context->settings->input.files, false, context, error))
        return false;
    self->report = report_open(context, columns, true, error);
    return self->report != NULL;
}

/* The key of a mark on a column of a dataset or version. `kind` is any address, or NULL, and tells
 * different marks on one column apart. The key lasts until the next call. */
static const char *key_of(struct query *self, const void *thing, struct slice column,
                          const void *kind)
{
    self->key.size = 0;
    buffer_printf(&self->key, "%p %p ", thing, kind);
    for (size_t i = 0; i < column.size; i++)
        buffer_add_byte(&self->key, ascii_lower(column.data[i]));
    return buffer_text(&self->key);
}

/* Sets the mark. False if it was set already. */
static bool mark_once(struct query *self, const void *thing, struct slice column, const void *kind)
{
    const char *key = key_of(self, thing, column, kind);
    if (json_object_get(self->marks, key))
        return false;
    return json_object_set_new_nocheck(self->marks, key, json_true()) == 0;
}

/* Why the walk cannot go on from here as it should; or NULL. */
static const char *break_at(const struct walk *walk, const struct reached *reached)
{
    const struct version *version = reached->version;
    if (walk->goes_down) {
        bool is_unread = version->dataset->is_pipe && !version->is_joined && !version->out;
        return is_unread ? "no etide tool with lineage read all of it" : NULL;
    }
    if (version->broken)
        return version->broken;
    for (const struct gap *gap = version->gaps_in; gap; gap = gap->next_in)
        if (!gap->described)
            return gap->reason;
    return NULL;
}

static void warn_of_namesakes(struct query *self, const struct dataset *dataset)
{
    if (dataset->path || dataset->is_pipe ||
        !mark_once(self, dataset, SLICE(""), &namesake_warning))
        return;
    for (const struct dataset *other = self->graph.first; other; other = other->next)
        if (datasets_may_be_one(dataset, other) &&
            mark_once(self, other, SLICE(""), &namesake_warning))
            context_warn(
                self->command.context,
                "%s and %s are taken for two relations; if they are one, write its name in "
                "one way",
                dataset->name.data, other->name.data);
}

static void warn_of_breaks(struct query *self)
{
    for (const struct reached *reached = self->walk.items;
         reached < self->walk.items + self->walk.count; reached++) {
        const struct version *version = reached->version;
        const char *reason = break_at(&self->walk, reached);
        if (reason && mark_once(self, version, SLICE(""), NULL))
            context_warn(self->command.context, "the lineage is broken at %s: %s",
                         version_phrase(version).text, reason);
        warn_of_untraced_commits(version, self->command.context);
    }
}

static void warn_may_be_affected(struct query *self, const struct version *version,
                                 const char *reason)
{
    if (mark_once(self, version, SLICE(""), NULL))
        context_warn(self->command.context,
                     "%s and what is made from it may be affected too, but the lineage is broken "
                     "there: %s",
                     version_phrase(version).text, reason);
}

/* Takes a walk downstream on across each gap, as if every column went through, to find the next. */
static void warn_of_gaps(struct query *self)
{
    struct walk *walk = &self->walk;
    for (size_t i = 0; i < walk->count; i++) {
        const struct reached reached = walk->items[i];
        for (const struct gap *gap = reached.version->gaps_out; gap; gap = gap->next_out) {
            if (gap->described)
                continue;
            warn_may_be_affected(self, gap->to, gap->reason);
            walk_add(walk, gap->to, SLICE(EVERY_COLUMN));
        }
        for (const struct edge *edge = reached.version->out; edge; edge = edge->next_out)
            if (edge->has_failed && column_holds(edge->field, reached.column) &&
                mark_once(self, edge->to, SLICE(""), &failure_warning))
                context_warn(self->command.context, "a run that failed may have written it to %s",
                             version_phrase(edge->to).text);
        walk_run(walk);
    }
    for (const struct dataset *dataset = self->graph.first; dataset; dataset = dataset->next)
        if (dataset->latest && dataset->latest->has_unknown_inputs)
            warn_may_be_affected(self, dataset->latest,
                                 "its event does not say what it reads; scan it again");
}

/* What has been written over or removed since depends on nothing any more. */
static bool is_shown(const struct query *self, const struct reached *reached)
{
    const struct dataset *dataset = reached->version->dataset;
    if (!reached->distance || dataset->is_pipe)
        return false;
    if (!self->walk.goes_down)
        return true;
    return reached->version == dataset->latest && !partition_is_removed(dataset);
}

/* Writes each column once, and not the start. One that is reached both ways counts as direct. */
static bool write_reached(struct query *self, struct error *error)
{
    const struct reached *first = self->walk.items, *end = first + self->walk.count;
    for (const struct reached *reached = first; reached < end; reached++)
        if (is_shown(self, reached) && reached->closeness != BY_INFLUENCE)
            mark_once(self, reached->version->dataset, reached->column, &direct_column);
    for (const struct reached *start = first; start < end && !start->distance; start++)
        if (!start->is_same)
            mark_once(self, start->version->dataset, start->column, NULL);
    for (const struct reached *reached = first; reached < end; reached++) {
        const struct dataset *dataset = reached->version->dataset;
        if (!is_shown(self, reached))
            continue;
        bool is_direct =
            json_object_get(self->marks, key_of(self, dataset, reached->column, &direct_column));
        if (is_direct && reached->closeness == BY_INFLUENCE)
            continue;
        if (!mark_once(self, dataset, reached->column, NULL))
            continue;
        report_text(self->report, dataset->name);
        report_text(self->report, reached->column);
        report_count(self->report, (int64_t)reached->distance);
        report_text(self->report, slice_of(is_direct ? "direct" : "indirect"));
        if (!report_write(self->report, error))
            return false;
    }
    return true;
}

static bool follow(struct command *command, struct error *error)
{
    struct query *self = (struct query *)command;
    const struct lineage_config *config = command->config;
    if (!begin(self, "dataset column distance kind", error))
        return false;
    self->walk.follows = config->is_direct ? FOLLOW_DIRECT : FOLLOW_ALL;
    if (!subject_walk(&self->graph, config->column, &self->walk, error))
        return false;
    warn_of_breaks(self);
    for (size_t i = 0; i < self->walk.count; i++)
        warn_of_namesakes(self, self->walk.items[i].version->dataset);
    if (!write_reached(self, error))
        return false;
    if (self->walk.goes_down)
        warn_of_gaps(self);
    return true;
}

static bool write_tags_of(struct query *self, struct dataset *dataset, struct slice column,
                          struct error *error)
{
    walk_clear(&self->walk);
    walk_add(&self->walk, dataset->latest, column);
    walk_run(&self->walk);
    warn_of_breaks(self);
    for (const struct reached *reached = self->walk.items;
         reached < self->walk.items + self->walk.count; reached++) {
        for (const struct tag *tag = self->graph.tags;
             tag < self->graph.tags + self->graph.tag_count; tag++) {
            if (tag_covers(tag, reached) < COVERS_PART || !mark_once(self, dataset, column, tag))
                continue;
            report_text(self->report, dataset->name);
            report_text(self->report, column);
            report_text(self->report, tag->name);
            report_text(self->report, reached->version->dataset->name);
            report_text(self->report, tag->column);
            report_count(self->report, (int64_t)reached->distance);
            if (!report_write(self->report, error))
                return false;
        }
    }
    return true;
}

/* A tagged column is listed even if no event has used it. */
static void place_tags(struct query *self)
{
    struct error error;
    for (const struct tag *tag = self->graph.tags; tag < self->graph.tags + self->graph.tag_count;
         tag++) {
        for (struct dataset *dataset = self->graph.first; dataset; dataset = dataset->next)
            if (tag_is_on(tag, dataset) && !dataset->has_schema)
                json_object_setn_new_nocheck(dataset->fields, tag->column.data, tag->column.size,
                                             json_true());
        if (tag->place.data && !tag_is_placed(&self->graph, tag))
            context_warn(self->command.context, "%s: the lineage has no dataset %s",
                         tag->place.data, phrase_quoted(tag->dataset).text);
        else if (!tag_has_column(&self->graph, tag, &error))
            context_warn(self->command.context, "%s", error.message);
    }
}

static bool list_tags(struct command *command, struct error *error)
{
    struct query *self = (struct query *)command;
    const json_t *field;
    self->walk.follows = FOLLOW_TAGS;
    if (!begin(self, "dataset column tag source_dataset source_column distance", error) ||
        !tags_load(&self->graph, command->config, error))
        return false;
    place_tags(self);
    for (struct dataset *dataset = self->graph.first; dataset; dataset = dataset->next) {
        if (dataset->is_pipe || !dataset->latest || partition_is_removed(dataset))
            continue;
        EACH_MEMBER (dataset->fields, field) {
            if (slice_equal(MEMBER_NAME, SLICE(EVERY_COLUMN)))
                continue;
            if (!write_tags_of(self, dataset, MEMBER_NAME, error))
                return false;
        }
    }
    return true;
}

struct stream_operator *lineage_upstream_open(struct context *context, const void *config,
                                              struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct query), follow, release);
}

struct stream_operator *lineage_downstream_open(struct context *context, const void *config,
                                                struct error *error)
{
    struct stream_operator *base = lineage_upstream_open(context, config, error);
    ((struct query *)base)->walk.goes_down = true;
    return base;
}

struct stream_operator *lineage_tags_open(struct context *context, const void *config,
                                          struct error *error)
{
    (void)error;
    return command_open(context, config, sizeof(struct query), list_tags, release);
}
