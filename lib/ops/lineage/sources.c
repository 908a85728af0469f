#include "ops/lineage/sources.h"

#include "ops/lineage/untraced.h"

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

/* Refuses a tag whose dataset is not in the lineage and looks like a misspelling of this one. Other
 * such tags are fine, since one file of tags serves many pipelines. */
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

static bool is_displaced(const struct version *version, struct slice column)
{
    for (size_t i = 0; i < version->displaced.count; i++)
        if (path_name_is(column, version->displaced.items[i], false))
            return true;
    return false;
}

/* With --header, --skip or --comment, the tagged column may have been given any name. */
static bool check_renamed(const struct verdicts *self, const struct version *version,
                          struct error *error)
{
    if (!version->is_renamed || !version->columns.count)
        return true;
    for (const struct tag *tag = self->graph.tags; tag < self->graph.tags + self->graph.tag_count;
         tag++) {
        if (tag->is_implied || !tag_is_on(tag, version->dataset))
            continue;
        if (is_displaced(version, tag->column))
            return error_data(error,
                              "%s was read with a --header that puts the tagged column %s in "
                              "another place than the line that --skip passed over; correct "
                              "--header, or leave both out",
                              version->dataset->name.data, phrase_quoted(tag->column).text);
        bool is_found = slice_equal(tag->column, SLICE(EVERY_COLUMN));
        for (size_t i = 0; i < version->columns.count; i++)
            is_found |= path_cover(tag->column, version->columns.items[i], false) != COVERS_NOTHING;
        if (!is_found)
            return error_data(error,
                              "%s was read with --header, --skip or --comment, and so has no "
                              "column %s, which is tagged; "
                              "keep that name, or tag the new one and name the file with --trust",
                              version->dataset->name.data, phrase_quoted(tag->column).text);
    }
    return true;
}

static bool is_in_last_schema(const struct dataset *dataset, struct slice column)
{
    for (size_t i = 0; i < json_array_size(dataset->last_schema); i++)
        if (path_cover(column, tree_text_at(json_array_get(dataset->last_schema, i), "name"),
                       false))
            return true;
    return false;
}

/* Earlier runs have seen the tagged column, so the tag is no slip. But it may have been renamed. */
static void warn_of_lost_columns(const struct verdicts *self, const struct dataset *source,
                                 struct context *context)
{
    for (const struct tag *tag = self->graph.tags; tag < self->graph.tags + self->graph.tag_count;
         tag++) {
        if (tag->is_implied || !tag_is_on(tag, source) ||
            !names_include(source->schema, tag->column) || is_in_last_schema(source, tag->column))
            continue;
        context_warn(context,
                     "%s no longer has the tagged column %s; if it has another name now, tag that",
                     source->name.data, phrase_quoted(tag->column).text);
        return;
    }
}

static void note_tagged_names(struct verdicts *self, const struct dataset *dataset)
{
    for (const struct tag *tag = self->graph.tags; tag < self->graph.tags + self->graph.tag_count;
         tag++) {
        struct slice name = path_unwrapped(tag->column);
        if (!tag->is_implied && name.size && !slice_count(name, '.') &&
            text_list_find(self->tagged_names, name) < 0 && tag_is_on(tag, dataset))
            arena_append(&self->graph.arena, &self->tagged_names, name);
    }
}

/* A source with no tag may be a copy that some other program has made of a tagged one. */
bool sources_check(struct verdicts *self, struct context *context, struct error *error)
{
    struct buffer untagged = {0};
    json_t *seen = json_object();
    bool is_fine = true, has_tagged = false, is_tagged;
    for (const struct reached *reached = self->walk.items;
         is_fine && reached < self->walk.items + self->walk.count; reached++) {
        const struct dataset *dataset = reached->version->dataset;
        /* A break may hide a tag. It is reported later, for each field that reaches it. */
        has_tagged |= reached->version->broken != NULL;
        if (!is_trusted(self->config, dataset)) {
            warn_of_untraced_commits(reached->version, context);
            is_fine = check_renamed(self, reached->version, error);
        }
        if (!is_fine || dataset->is_pipe ||
            json_object_getn(seen, dataset->name.data, dataset->name.size))
            continue;
        json_object_setn_new_nocheck(seen, dataset->name.data, dataset->name.size, json_true());
        note_tagged_names(self, dataset);
        if (!reached->version->job.data && !is_trusted(self->config, dataset))
            warn_of_lost_columns(self, dataset, context);
        is_fine = check_tags_on(self, dataset, &is_tagged, error) &&
                  (is_trusted(self->config, dataset) || check_strays(self, dataset, error));
        has_tagged |= is_tagged;
        if (is_tagged || reached->version->job.data || reached->version->broken)
            continue;
        buffer_printf(&untagged, "%s%s", untagged.size ? ", " : "", dataset->name.data);
    }
    json_decref(seen);
    if (is_fine && untagged.size && has_tagged)
        context_warn(
            context,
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
