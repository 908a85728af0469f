#include "ops/lineage/subject.h"

/* Reads DATASET:COLUMN. Either may contain colons, so the text is split at the last colon that has
 * a dataset before it. If none has, the error is that of the last colon. */
static struct dataset *find_column(struct graph *graph, const char *text, struct slice *column,
                                   struct error *error)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1]) {
        error_write(error, ERROR_USAGE, "%s is not DATASET:COLUMN, as in scores.csv:score",
                    phrase_quoted(slice_of(text)).text);
        return NULL;
    }
    struct dataset *dataset = graph_find(graph, slice_between(text, colon), error);
    while (!dataset) {
        struct error ignored;
        colon = memrchr(text, ':', (size_t)(colon - text));
        if (!colon || colon == text)
            return NULL;
        dataset = graph_find(graph, slice_between(text, colon), &ignored);
    }
    *column = slice_of(colon + 1);
    return dataset_has_column(dataset, *column, error) ? dataset : NULL;
}

bool subject_walk(struct graph *graph, const char *text, struct walk *walk, struct error *error)
{
    struct slice column;
    struct dataset *dataset = find_column(graph, text, &column, error);
    if (!dataset)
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
    walk_run(walk);
    return true;
}
