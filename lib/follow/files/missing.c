/* What has become of the known files that are no longer where they were. match.h has the steps. */
#include "follow/files/matching.h"

#include <stdlib.h>

#include "follow/files/names.h"

bool matching_starts_alike(struct slice start, const struct tracked_file *earlier)
{
    if (earlier->taken.size)
        return mark_head_of(start, earlier->taken.size) == earlier->taken.head;
    return mark_head_of(start, earlier->seen) == earlier->seen_head;
}

/* Under an unrelated name, a file that only begins like the missing one is another: tomorrow's
 * export may well begin with all of today's. One that went some time ago is never known so, or the
 * same records, sent a second time on purpose, would be passed over. */
static bool may_be(const struct tracked_file *file, const struct tracked_file *earlier)
{
    if (!earlier->seen || file->seen < MAX(earlier->taken.size, 1))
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
    if (!newcomer->start.data) {
        struct slice start;
        enum content_result result = inspect_start(&matching->inspector, newcomer->file, &start);
        if (result != CONTENT_OK)
            return result;
        newcomer->start = arena_copy(&matching->arena, start);
    }
    if (!matching_starts_alike(newcomer->start, earlier))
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

/* Whether the old name is now that of a file that was not known. */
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
    return order ? order : COMPARE((*a)->is_copy, (*b)->is_copy);
}

enum content_result matching_find_missing(struct matching *matching)
{
    enum content_result result = CONTENT_OK;
    size_t left = 0;
    qsort(matching->missing, matching->missing_count, sizeof(void *), compare_longest_first);
    for (size_t i = 0; result == CONTENT_OK && i < matching->missing_count; i++) {
        const struct tracked_file *earlier = matching->missing[i];
        bool is_found = false;
        for (size_t j = 0; result == CONTENT_OK && !is_found && j < matching->newcomer_count; j++)
            result = try_newcomer(matching, &matching->newcomers[j], earlier, &is_found);
        if (result == CONTENT_OK && !is_found)
            result = matching_find_stray(matching, earlier, &is_found);
        if (!is_found)
            matching->missing[left++] = earlier;
    }
    if (result != CONTENT_OK)
        return result;
    matching->missing_count = left;
    return matching_settle_gone(matching);
}
