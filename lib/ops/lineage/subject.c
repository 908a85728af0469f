#include "ops/lineage/subject.h"

#include "ops/lineage/partitions.h"

/* Reads DATASET:COLUMN. Either may contain colons, so the text is split at the last colon that has
 * a dataset before it. If none has, the error is that of the last colon. */
static bool split_subject(struct graph *graph, const char *text, struct datasets *datasets,
                          struct slice *column, struct error *error)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1])
        return error_usage(error, "%s is not DATASET:COLUMN, as in scores.csv:score",
                           phrase_quoted(slice_of(text)).text);
    bool is_found = graph_find_all(graph, slice_between(text, colon), datasets, error);
    while (!is_found) {
        struct error ignored;
        colon = memrchr(text, ':', (size_t)(colon - text));
        if (!colon || colon == text)
            return false;
        is_found = graph_find_all(graph, slice_between(text, colon), datasets, &ignored);
    }
    *column = slice_of(colon + 1);
    return true;
}

/* Adds the column of one dataset as a start of the walk. False if the dataset does not have it. */
static bool start_at(struct graph *graph, struct dataset *dataset, struct slice column,
                     struct walk *walk, struct error *error)
{
    if (!dataset_has_column(dataset, column, error))
        return false;
    struct version *version = graph_present(graph, dataset);
    if (!walk->goes_down && !version_may_have(version, column))
        return error_data(error, "%s has been written again, without the column %s",
                          dataset->name.data, phrase_quoted(column).text);
    walk_add(walk, version, column);
    /* What was made from an earlier version still holds the column's values. */
    if (walk->goes_down)
        for (struct version *older = version->older; older; older = older->older)
            walk_add(walk, older, column);
    return true;
}

/* A removed partition no longer tells where its folder's rows come from. It is kept if no other is
 * left, as when it is named by itself. */
static void drop_removed(struct datasets *datasets)
{
    size_t kept = 0;
    for (size_t i = 0; i < datasets->count; i++)
        if (!partition_is_removed(datasets->items[i]))
            datasets->items[kept++] = datasets->items[i];
    if (kept)
        datasets->count = kept;
}

bool subject_walk(struct graph *graph, const char *text, struct walk *walk, struct error *error)
{
    struct datasets datasets = {0};
    struct slice column;
    if (!split_subject(graph, text, &datasets, &column, error))
        return false;
    if (!walk->goes_down)
        drop_removed(&datasets);
    bool has_column = false;
    for (size_t i = 0; i < datasets.count; i++)
        has_column |= start_at(graph, datasets.items[i], column, walk, error);
    memory_free(datasets.items);
    walk_run(walk);
    return has_column;
}
