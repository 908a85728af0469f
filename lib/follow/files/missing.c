/* What has become of the known files that are no longer where they were. match.h has the steps. */
#include "follow/files/matching.h"

#include <stdlib.h>

#include "follow/files/names.h"

/* How much of a file's start it is known by, and the hash of that. */
struct known_start {
    uint64_t size, hash;
};

static struct known_start start_of(const struct tracked_file *file)
{
    if (file->taken.size)
        return (struct known_start){MIN(file->taken.size, (uint64_t)MARK_SAMPLE), file->taken.head};
    return (struct known_start){MIN(file->seen, (uint64_t)MARK_SAMPLE), file->seen_head};
}

bool matching_starts_alike(struct slice start, const struct tracked_file *earlier)
{
    struct known_start known = start_of(earlier);
    return mark_head_of(start, known.size) == known.hash;
}

/* The newcomers by the hash of their first `size` bytes, so that a missing file is not tried
 * against each of thousands. The missing files come in order of size, so it is seldom made anew. */
struct start_index {
    uint64_t size;
    struct map map;
    struct arena arena;
};

struct alike_newcomers {
    struct map_key key;
    uint64_t hash;
    struct newcomer *first; /* The rest follow by `next_alike`, in the order of the listing. */
};

static struct alike_newcomers *find_alike(const struct start_index *index, uint64_t hash)
{
    struct map_key key = map_key_of((struct slice){(const char *)&hash, sizeof hash});
    return map_find(&index->map, &key);
}

static void index_newcomer(struct start_index *index, struct newcomer *newcomer, uint64_t hash)
{
    struct alike_newcomers *alike = find_alike(index, hash);
    if (!alike) {
        alike = arena_zeroed(&index->arena, sizeof *alike);
        alike->hash = hash;
        alike->key = map_key_of((struct slice){(const char *)&alike->hash, sizeof hash});
        map_insert(&index->map, &alike->key);
    }
    newcomer->next_alike = alike->first;
    alike->first = newcomer;
}

static enum content_result hash_start(struct matching *matching, struct newcomer *newcomer,
                                      uint64_t size, uint64_t *hash)
{
    *hash = newcomer->file->seen_head;
    if (size == MARK_SAMPLE)
        return CONTENT_OK;
    if (!newcomer->start.data) {
        struct slice start;
        enum content_result result = inspect_start(&matching->inspector, newcomer->file, &start);
        if (result != CONTENT_OK)
            return result;
        newcomer->start = arena_copy(&matching->arena, start);
    }
    *hash = mark_head_of(newcomer->start, size);
    return CONTENT_OK;
}

static void start_index_release(struct start_index *index)
{
    map_release(&index->map);
    arena_release(&index->arena);
}

static enum content_result index_starts(struct matching *matching, struct start_index *index,
                                        uint64_t size)
{
    start_index_release(index);
    *index = (struct start_index){.size = size};
    for (size_t i = matching->newcomer_count; i-- > 0;) {
        struct newcomer *newcomer = &matching->newcomers[i];
        if (newcomer->is_claimed || newcomer->file->seen < size)
            continue;
        uint64_t hash;
        enum content_result result = hash_start(matching, newcomer, size, &hash);
        if (result != CONTENT_OK)
            return result;
        index_newcomer(index, newcomer, hash);
    }
    return CONTENT_OK;
}

/* Under an unrelated name, a file that only begins like the missing one is another: tomorrow's
 * export may well begin with all of today's. One that went some time ago is never known so, or the
 * same records, sent a second time on purpose, would be passed over. */
static bool may_be(const struct tracked_file *file, const struct tracked_file *earlier)
{
    if (file->seen < earlier->taken.size)
        return false;
    struct slice path = slice_of(file->path), old_path = slice_of(earlier->path);
    if (earlier->gone)
        return slice_starts_with(path_name(path), path_name(old_path));
    bool was_compressed = earlier->seen == earlier->status.size && file->seen != file->status.size;
    return file->seen == earlier->seen || was_compressed || names_are_kin(path, old_path);
}

static enum content_result try_newcomer(struct matching *matching, struct newcomer *newcomer,
                                        const struct tracked_file *earlier, bool *is_found)
{
    if (newcomer->is_claimed || !may_be(newcomer->file, earlier))
        return CONTENT_OK;
    enum content_result result =
        inspect_sameness(&matching->inspector, newcomer->file, earlier, CHECK_ALL, is_found);
    if (*is_found) {
        newcomer->is_claimed = true;
        matching_take_over(matching, newcomer->file, earlier);
    }
    if (*is_found && !names_are_kin(slice_of(newcomer->file->path), slice_of(earlier->path)))
        matching_note(matching, &matching->findings->warnings,
                      "%s has what %s had, and is taken for that file; those records are not read "
                      "twice",
                      newcomer->file->path, earlier->path);
    return result;
}

static enum content_result find_newcomer(struct matching *matching, struct start_index *index,
                                         const struct tracked_file *earlier, bool *is_found)
{
    struct known_start start = start_of(earlier);
    if (!start.size)
        return CONTENT_OK;
    enum content_result result =
        index->size == start.size ? CONTENT_OK : index_starts(matching, index, start.size);
    const struct alike_newcomers *alike = find_alike(index, start.hash);
    for (struct newcomer *newcomer = alike ? alike->first : NULL;
         newcomer && result == CONTENT_OK && !*is_found; newcomer = newcomer->next_alike)
        result = try_newcomer(matching, newcomer, earlier, is_found);
    return result;
}

bool matching_is_replaced(const struct matching *matching, const struct tracked_file *earlier)
{
    const struct tracked_file *holder =
        file_index_find_path(&matching->by_path, slice_of(earlier->path));
    return holder && !holder->taken.size;
}

/* Of two that a new file begins with, it is the longer. Those that went long ago come last. */
static int compare_longest_first(const void *first, const void *second)
{
    const struct tracked_file *const *a = first, *const *b = second;
    int order = COMPARE((*a)->gone > 0, (*b)->gone > 0);
    if (!order)
        order = COMPARE((*b)->taken.size, (*a)->taken.size);
    if (!order)
        order = COMPARE((*a)->is_copy, (*b)->is_copy);
    return order ? order : COMPARE(start_of(*b).size, start_of(*a).size);
}

enum content_result matching_find_missing(struct matching *matching)
{
    enum content_result result = CONTENT_OK;
    struct start_index index = {0};
    size_t left = 0;
    qsort(matching->missing, matching->missing_count, sizeof(void *), compare_longest_first);
    for (size_t i = 0; result == CONTENT_OK && i < matching->missing_count; i++) {
        const struct tracked_file *earlier = matching->missing[i];
        bool is_found = false;
        result = find_newcomer(matching, &index, earlier, &is_found);
        if (result == CONTENT_OK && !is_found)
            result = matching_find_stray(matching, earlier, &is_found);
        if (!is_found)
            matching->missing[left++] = earlier;
    }
    start_index_release(&index);
    if (result != CONTENT_OK)
        return result;
    matching->missing_count = left;
    return matching_settle_gone(matching);
}
