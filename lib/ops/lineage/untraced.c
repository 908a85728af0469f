#include "ops/lineage/untraced.h"

#include "lake/delta/log.h"

/* Compaction adds files too, but says that they change no data. */
static bool adds_rows(const json_t *actions)
{
    for (size_t i = 0; i < json_array_size(actions); i++) {
        const json_t *add = json_object_get(json_array_get(actions, i), "add");
        if (add && !json_is_false(json_object_get(add, "dataChange")))
            return true;
    }
    return false;
}

static bool was_traced_at(const struct dataset *table, int64_t time)
{
    for (const struct version *version = table->latest; version; version = version->older)
        if (version->began <= time && time <= version->ended)
            return true;
    return false;
}

/* Who added rows in this commit without lineage; or NULL. */
static const char *untraced_writer(const struct dataset *table, int64_t version)
{
    json_t *actions = NULL;
    if (!delta_log_read(table->name.data, version, &actions, &(struct error){0}))
        return NULL;
    const json_t *info = delta_log_action(actions, "commitInfo");
    const char *writer = NULL;
    if (!slice_starts_with(tree_text_at(info, "engineInfo"), SLICE("etide")))
        writer = "another engine";
    else if (!was_traced_at(table, tree_integer_at(info, "timestamp", 0)))
        writer = "a run with no lineage";
    if (!adds_rows(actions))
        writer = NULL;
    json_decref(actions);
    return writer;
}

/* A table that is gone, or is on another machine, has no log to list. That is no error here. */
void warn_of_untraced_commits(const struct version *version, struct context *context)
{
    struct dataset *dataset = version->dataset;
    if (!dataset->is_file || !version->job.data || version->is_static || version->stamp.size ||
        dataset->is_inspected)
        return;
    dataset->is_inspected = true;
    struct delta_listing listing = {0};
    delta_log_list(&listing, dataset->name.data, &(struct error){0});
    for (size_t i = listing.count; i--;) {
        const struct delta_entry *entry = &listing.entries[i];
        const char *writer = entry->is_commit ? untraced_writer(dataset, entry->version) : NULL;
        if (!writer)
            continue;
        context_warn(context,
                     "%s wrote rows to %s in version %lld, and where those come from is "
                     "not known; tag the table's own columns, and give mask its name with --trust",
                     writer, dataset->name.data, (long long)entry->version);
        break;
    }
    delta_listing_release(&listing);
}
