/* From the names that users give to the graph's datasets and columns. */
#include "ops/lineage/graph.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text/path.h"
#include "input/place.h"
#include "input/plan.h"
#include "io/storage.h"
#include "ops/lineage/partitions.h"
#include "ops/lineage/unnamed.h"

bool column_holds(struct slice outer, struct slice inner)
{
    return plan_set_reaches(outer, inner, true);
}

static bool fits(const char *pattern, const char *name, bool is_file)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, is_file ? 0 : FNM_CASEFOLD) == 0;
}

/* For db.shop.orders this tries the whole name, then shop.orders, and then orders. */
static bool fits_an_end(const char *pattern, const char *name, bool is_file)
{
    while (!fits(pattern, name, is_file)) {
        const char *separator = strchr(name, is_file ? '/' : '.');
        if (!separator)
            return false;
        name = separator + 1;
    }
    return true;
}

static bool name_fits(struct slice name, struct slice whole, bool is_file)
{
    while (slice_starts_with(name, SLICE("./")) || slice_starts_with(name, SLICE("../")))
        name = slice_from(name, name.data[1] == '/' ? 2 : 3);
    if (name.size > 1 && slice_ends_with(name, SLICE("/")))
        name.size--;
    char *pattern = memory_copy_text(name.data, name.size);
    char *text = memory_copy_text(whole.data, whole.size);
    bool does_fit = fits_an_end(pattern, text, is_file);
    memory_free(pattern);
    memory_free(text);
    return does_fit;
}

static bool is_own_name(const struct dataset *dataset, struct slice name)
{
    if (dataset->is_pipe)
        return false;
    if (dataset->url.size && name_fits(name, dataset->url, true))
        return true;
    return name_fits(name, dataset->name, dataset->is_file);
}

struct slice dataset_folder(const struct dataset *dataset)
{
    if (dataset->url.size)
        return partitions_folder_of(dataset->url);
    return dataset->is_file ? partitions_folder_of(dataset->name) : SLICE("");
}

bool dataset_folder_answers_to(const struct dataset *dataset, struct slice name)
{
    struct slice folder = dataset_folder(dataset);
    return folder.size && name_fits(name, folder, true);
}

bool dataset_answers_to(const struct dataset *dataset, struct slice name)
{
    return is_own_name(dataset, name) || dataset_folder_answers_to(dataset, name);
}

/* The letters and digits of what follows the last `separator`, in lower case. */
static struct phrase gist_of(struct slice name, char separator)
{
    struct phrase gist = {{0}};
    const char *last = memrchr(name.data, separator, name.size);
    size_t size = 0;
    for (const char *at = last ? last : name.data; at < slice_end(name); at++)
        if ((is_letter(*at) || is_digit(*at)) && size + 1 < sizeof gist.text)
            gist.text[size++] = (char)ascii_lower(*at);
    return gist;
}

bool dataset_resembles(const struct dataset *dataset, struct slice name)
{
    char separator = dataset->path ? '/' : '.';
    struct phrase given = gist_of(name, separator), own = gist_of(dataset->name, separator);
    struct nearest nearest = {.wanted = slice_of(given.text)};
    nearest_offer(&nearest, slice_of(own.text));
    return strcmp(given.text, own.text) == 0 || nearest_is_slip(&nearest);
}

bool datasets_may_be_one(const struct dataset *a, const struct dataset *b)
{
    if (a->path || a->is_pipe || a->name.size == b->name.size)
        return false;
    struct slice longer = a->name.size > b->name.size ? a->name : b->name;
    struct slice shorter = a->name.size > b->name.size ? b->name : a->name;
    struct slice ending = slice_from(longer, longer.size - shorter.size);
    if (ending.data[-1] != '.' || !slice_equal_ignoring_case(ending, shorter))
        return false;
    /* Read as a string, a key is the dataset's namespace. */
    return strcmp(a->key.bytes.data, b->key.bytes.data) == 0;
}

bool dataset_is_at(const struct dataset *dataset, const json_t *place)
{
    /* Read as a string, a key is the dataset's namespace. */
    return slice_equal(dataset->name, tree_text_at(place, "name")) &&
           slice_equal(slice_of(dataset->key.bytes.data), tree_text_at(place, "namespace"));
}

/* The dataset of a file that a run wrote under another name, known by its stamp; or NULL. */
static struct dataset *find_by_stamp(struct graph *graph, json_t *place)
{
    struct map_key stamp = map_key_of(tree_text_at(place, "stamp"));
    if (!json_object_get(place, "stamp") || !map_find(&graph->stamps, &stamp))
        return NULL;
    json_t *input = json_pack("{s:s,s:O,s:{s:O}}", "namespace", PLACE_FILE, "name",
                              json_object_get(place, "name"), "facets", EVENT_FACET, place);
    struct dataset *dataset = graph_read(graph, input, SLICE(""))->dataset;
    json_decref(input);
    return dataset;
}

/* The name itself, or the path that it is from here, comes before any that it only fits. NULL on
 * failure. */
static struct dataset *find_one(struct graph *graph, struct slice name, struct error *error)
{
    const char *path = arena_copy(&graph->arena, name).data;
    /* A stamp only serves to follow a rename, and S3 has none. */
    json_t *place = storage_is_remote(path) ? place_without_stamp(path) : place_of_path(path);
    struct dataset *found = NULL, *other = NULL, *exact = NULL;
    struct nearest nearest = {.wanted = name};
    for (struct dataset *dataset = graph->first; dataset; dataset = dataset->next) {
        bool is_named = slice_equal(dataset->name, name) && !dataset->is_file;
        if (is_named || dataset_is_at(dataset, place)) {
            exact = dataset;
        } else if (is_own_name(dataset, name)) {
            if (found)
                other = dataset;
            else
                found = dataset;
        } else if (!dataset->is_pipe) {
            nearest_offer(&nearest, path_name(dataset->name));
        }
    }
    if (!exact)
        exact = find_by_stamp(graph, place);
    json_decref(place);

    if (exact)
        return exact;
    if (other) {
        error_write(error, ERROR_DATA, "%s may be %s or %s; give more of its name",
                    phrase_quoted(name).text, found->name.data, other->name.data);
        return NULL;
    }
    if (!found)
        error_write(error, ERROR_DATA, "the lineage has no dataset %s%s", phrase_quoted(name).text,
                    nearest_advice(&nearest).text);
    return found;
}

void datasets_add(struct datasets *list, struct dataset *dataset)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = dataset;
}

bool graph_find_all(struct graph *graph, struct slice name, struct datasets *found,
                    struct error *error)
{
    struct dataset *one = find_one(graph, name, error);
    if (one) {
        datasets_add(found, one);
        return true;
    }
    for (const struct dataset *dataset = graph->first; dataset; dataset = dataset->next)
        if (is_own_name(dataset, name))
            return false; /* It fits several, as `error` says. */
    return partitions_find(graph, name, found, error) && found->count > 0;
}

struct version *graph_present(struct graph *graph, struct dataset *dataset)
{
    json_t *input = json_pack("{s:s,s:o,s:{s:o}}", "namespace", dataset->key.bytes.data, "name",
                              tree_of_text(dataset->name), "facets", EVENT_FACET,
                              dataset->path ? place_of_path(dataset->path) : json_object());
    struct version *version = graph_read(graph, input, SLICE(""));
    json_decref(input);
    return version;
}

bool dataset_has_column(const struct dataset *dataset, struct slice column, struct error *error)
{
    struct nearest nearest = {.wanted = column};
    const json_t *field;
    EACH_MEMBER (dataset->fields, field) {
        if (columns_overlap(MEMBER_NAME, column))
            return true;
        nearest_offer(&nearest, MEMBER_NAME);
    }
    error_write(error, ERROR_DATA, "the lineage has no column %s in %s%s",
                phrase_quoted(column).text, dataset->name.data, nearest_advice(&nearest).text);
    return slice_equal(column, SLICE(EVERY_COLUMN)) ||
           (json_object_get(dataset->fields, EVERY_COLUMN) && !nearest_is_slip(&nearest));
}

bool version_may_have(const struct version *version, struct slice column)
{
    if (!version->job.data || version->broken || version->is_static ||
        slice_equal(column, SLICE(EVERY_COLUMN)))
        return true;
    for (size_t i = 0; i < version->columns.count; i++)
        if (columns_overlap(version->columns.items[i], column))
            return true;
    for (const struct edge *edge = version->in; edge; edge = edge->next_in)
        if (edge->is_same && version_may_have(edge->from, column))
            return true;
    return false;
}

/* A star has the columns of the tables that it ranges over. `seen` ends a cycle of stars. */
static bool definition_lacks(const struct version *version, struct slice column, json_t *seen)
{
    if (!version->is_defined || version->broken || version->gaps_in)
        return false;
    struct slice key = version->dataset->key.bytes;
    if (json_object_getn(seen, key.data, key.size))
        return true;
    json_object_setn_new_nocheck(seen, key.data, key.size, json_true());

    for (size_t i = 0; i < version->columns.count; i++)
        if (columns_overlap(version->columns.items[i], column) ||
            slice_equal(version->columns.items[i], SLICE(UNNAMED_COLUMN)))
            return false;
    if (text_list_find(version->columns, SLICE(EVERY_COLUMN)) < 0)
        return true;

    bool has_tables = false;
    for (const struct edge *edge = version->in; edge; edge = edge->next_in) {
        if (!edge->column.data || !slice_equal(edge->column, SLICE(EVERY_COLUMN)))
            continue;
        if (edge->dependency != DEPENDENCY_IDENTITY || !definition_lacks(edge->from, column, seen))
            return false;
        has_tables = true;
    }
    return has_tables;
}

bool version_lacks(const struct version *version, struct slice column)
{
    json_t *seen = json_object();
    bool lacks = definition_lacks(version, column, seen);
    json_decref(seen);
    return lacks;
}

bool gap_affects(const struct gap *gap, struct slice column)
{
    const json_t *lineage;
    if (!gap->described)
        return true;
    EACH_MEMBER ((json_t *)gap->described, lineage)
        if (slice_equal(MEMBER_NAME, SLICE(EVERY_COLUMN)) || columns_overlap(MEMBER_NAME, column))
            return false;
    return true;
}

struct phrase version_phrase(const struct version *version)
{
    struct phrase phrase;
    if (version->dataset->is_pipe)
        snprintf(phrase.text, sizeof phrase.text, "the pipe %s %s",
                 version->is_joined ? "into" : "from",
                 version->job.data ? version->job.data : "a job");
    else
        snprintf(phrase.text, sizeof phrase.text, "%s", version->dataset->name.data);
    return phrase;
}
