#include "ops/lineage/partitions.h"

#include "input/place.h"
#include "io/storage.h"

static struct slice parent_of(struct slice path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    return slice_between(path.data, slash ? slash : path.data);
}

static bool ends_in_partition(struct slice folder)
{
    struct slice last = slice_from(folder, parent_of(folder).size);
    return slice_count(last, '=') > 0 && !slice_starts_with(last, SLICE("/="));
}

struct slice partitions_folder_of(struct slice path)
{
    struct slice folder = parent_of(path);
    if (!ends_in_partition(folder))
        return SLICE("");
    while (ends_in_partition(folder))
        folder = parent_of(folder);
    return folder;
}

bool partition_is_removed(const struct dataset *dataset)
{
    struct slice folder = dataset->is_file ? partitions_folder_of(dataset->name) : SLICE("");
    struct storage_status status;
    if (!folder.size || storage_is_remote(dataset->name.data))
        return false;
    if (!storage_stat(dataset->name.data, &status, &(struct error){0}) ||
        status.kind != STORAGE_ABSENT)
        return false;
    char *path = memory_copy_text(folder.data, folder.size);
    bool has_folder = storage_kind_at(path) == STORAGE_FOLDER;
    memory_free(path);
    return has_folder;
}

static void list_in_folder(struct graph *graph, struct slice folder, struct datasets *found)
{
    for (struct dataset *dataset = graph->first; dataset; dataset = dataset->next)
        if (folder.size && slice_equal(dataset_folder(dataset), folder))
            datasets_add(found, dataset);
}

bool partitions_find(struct graph *graph, struct slice name, struct datasets *found,
                     struct error *error)
{
    /* The path that it is from here comes before any that it only fits. */
    json_t *place = place_without_stamp(arena_copy(&graph->arena, name).data);
    if (slice_equal(tree_text_at(place, "namespace"), SLICE(PLACE_FILE)))
        list_in_folder(graph, tree_text_at(place, "name"), found);
    json_decref(place);
    if (found->count)
        return true;

    struct slice folder = SLICE("");
    for (const struct dataset *dataset = graph->first; dataset; dataset = dataset->next) {
        if (!dataset_folder_answers_to(dataset, name))
            continue;
        struct slice other = dataset_folder(dataset);
        if (folder.size && !slice_equal(folder, other))
            return error_data(error, "%s may be %.*s or %.*s; give more of its name",
                              phrase_quoted(name).text, SLICE_ARGS(folder), SLICE_ARGS(other));
        folder = other;
    }
    list_in_folder(graph, folder, found);
    return true;
}
