#include "lineage/other_engines.h"

#include "table/log.h"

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

static bool is_foreign(const char *folder, int64_t version)
{
    json_t *actions = NULL;
    if (!delta_log_read(folder, version, &actions, &(struct error){0}))
        return false;
    struct slice engine = tree_text_at(delta_log_action(actions, "commitInfo"), "engineInfo");
    bool foreign = adds_rows(actions) && !slice_starts_with(engine, SLICE("etide"));
    json_decref(actions);
    return foreign;
}

/* A table that is gone, or is on another machine, has no log to list. That is no error here. */
void warn_of_other_engines(const struct version *version, struct job *job)
{
    struct dataset *dataset = version->dataset;
    if (!dataset->is_file || !version->job.data || version->stamp.size || dataset->is_inspected)
        return;
    dataset->is_inspected = true;
    struct delta_listing listing = {0};
    delta_log_list(&listing, dataset->name.data, &(struct error){0});
    for (size_t i = listing.count; i--;) {
        const struct delta_entry *entry = &listing.entries[i];
        if (!entry->is_commit || !is_foreign(dataset->name.data, entry->version))
            continue;
        job_warn(job,
                 "another engine wrote rows to %s in version %lld, and where those come from is "
                 "not known; tag the table's own columns, and give mask its name with --trust",
                 dataset->name.data, (long long)entry->version);
        break;
    }
    delta_listing_release(&listing);
}
