/* What has become of the known files that are no longer where they were. match.h has the steps. */
#include "follow/files/matching.h"

#include <stdlib.h>

#include "base/machine.h"
#include "follow/files/names.h"
#include "value/time/calendar.h"

enum {
    MOST_GONE = 1000
};

/* By then the program that writes a log has long opened the new one. */
#define STRAY_PATIENCE (3600 * SECOND)

/* The files beside a missing one. The last folder is kept, since most are in the same. */
struct neighbours {
    struct buffer folder;
    struct storage_listing listing;
};

static bool starts_alike(struct slice start, const struct tracked_file *earlier)
{
    if (earlier->taken.size)
        return mark_head_of(start, earlier->taken.size) == earlier->taken.head;
    return mark_head_of(start, earlier->seen) == earlier->seen_head;
}

/* A file that went some time ago is known again only under a name like its old one. Otherwise the
 * same records, sent a second time on purpose, would be passed over. */
static bool may_be(const struct tracked_file *file, const struct tracked_file *earlier)
{
    if (file->seen < MAX(earlier->taken.size, 1))
        return false;
    return !earlier->gone ||
           slice_starts_with(path_name(slice_of(file->path)), path_name(slice_of(earlier->path)));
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
    if (!starts_alike(newcomer->start, earlier))
        return CONTENT_OK;
    enum content_result result =
        inspect_sameness(&matching->inspector, newcomer->file, earlier, CHECK_ALL, is_found);
    if (*is_found) {
        newcomer->is_claimed = true;
        matching_take_over(matching, newcomer->file, earlier);
    }
    return result;
}

/* Whether the old name is now that of a file that was not known. */
static bool is_replaced(const struct matching *matching, const struct tracked_file *earlier)
{
    const struct tracked_file *holder =
        file_index_find_path(&matching->by_path, slice_of(earlier->path));
    return holder && !holder->taken.size;
}

/* Strays */

static bool list_neighbours(struct matching *matching, struct neighbours *neighbours,
                            struct slice folder)
{
    if (slice_equal(buffer_slice(&neighbours->folder), folder))
        return true;
    neighbours->folder.size = 0;
    buffer_add(&neighbours->folder, folder);
    storage_listing_release(&neighbours->listing);
    neighbours->listing = (struct storage_listing){0};
    return storage_list(buffer_text(&neighbours->folder), STORAGE_STATUSES, &neighbours->listing,
                        matching->inspector.error);
}

static enum content_result judge_stray(struct matching *matching, struct tracked_file *file,
                                       const struct tracked_file *earlier, bool *is_same)
{
    if (memcmp(file->status.identity, earlier->status.identity, sizeof file->status.identity) == 0)
        return matching_recognise(matching, file, earlier, is_same);
    struct slice start;
    enum content_result result = inspect_start(&matching->inspector, file, &start);
    /* A neighbour that cannot be read is none of our business. */
    if (result != CONTENT_OK || !starts_alike(start, earlier))
        return result == CONTENT_CHANGED ? result : CONTENT_OK;
    result = inspect_size(&matching->inspector, file);
    if (result == CONTENT_OK && file->seen)
        result = inspect_sameness(&matching->inspector, file, earlier, CHECK_ALL, is_same);
    if (*is_same)
        matching_take_over(matching, file, earlier);
    return result;
}

static enum content_result try_stray(struct matching *matching, const char *path,
                                     const struct storage_status *status,
                                     const struct tracked_file *earlier, bool *is_found)
{
    struct tracked_list *found = matching->found;
    struct tracked_file *file = tracked_add(found, path, status);
    enum content_result result = judge_stray(matching, file, earlier, is_found);
    if (!*is_found) {
        tracked_file_free(found->items[--found->count]);
        return result;
    }
    file->is_stray = true;
    file_index_add_identity(&matching->by_identity, file);
    if (!earlier->is_stray && is_replaced(matching, earlier))
        matching_note(matching, &matching->findings->warnings,
                      "%s was rotated to %s, which SOURCE does not match. It is finished all the "
                      "same, but of two rotations between looks one would be missed; give a "
                      "quoted glob that matches both",
                      earlier->path, path);
    return result;
}

static bool is_worth_trying(const struct matching *matching, const char *path,
                            const struct storage_status *status, const struct tracked_file *earlier)
{
    if (status->kind != STORAGE_FILE || file_index_find_identity(&matching->by_identity, status))
        return false;
    if (strcmp(path, earlier->path) == 0 && !earlier->is_stray)
        return false; /* SOURCE has been changed to leave it out. */
    if (memcmp(status->identity, earlier->status.identity, sizeof status->identity) == 0)
        return true;
    /* A copy is made after the last write that was seen. */
    return status->modified >= earlier->status.modified - SECOND &&
           name_is_rotation_of(slice_of(path), slice_of(earlier->path));
}

static enum content_result find_stray(struct matching *matching, struct neighbours *neighbours,
                                      const struct tracked_file *earlier, bool *is_found)
{
    bool is_spent = earlier->is_stray && !tracked_has_more(earlier) &&
                    machine_wall_clock() - STRAY_PATIENCE > earlier->status.modified;
    if (earlier->gone || earlier->is_copy || is_spent || storage_is_remote(earlier->path))
        return CONTENT_OK;
    struct slice folder = path_folder(slice_of(earlier->path));
    if (!list_neighbours(matching, neighbours, folder))
        return CONTENT_FAILED;
    struct buffer path = {0};
    enum content_result result = CONTENT_OK;
    for (size_t i = 0; result == CONTENT_OK && !*is_found && i < neighbours->listing.count; i++) {
        const struct storage_entry *entry = &neighbours->listing.entries[i];
        path.size = 0;
        buffer_add(&path, folder);
        buffer_add(&path, entry->name);
        if (is_worth_trying(matching, buffer_text(&path), &entry->status, earlier))
            result = try_stray(matching, path.data, &entry->status, earlier, is_found);
    }
    buffer_release(&path);
    return result;
}

/* Files that have gone */

static bool has_copy(const struct matching *matching, const struct tracked_file *earlier)
{
    for (size_t i = 0; i < matching->found->count; i++) {
        const struct tracked_file *file = matching->found->items[i];
        if (file->is_copy && file->taken.head == earlier->taken.head)
            return true;
    }
    return false;
}

static void report_going(struct matching *matching, const struct tracked_file *earlier)
{
    struct findings *findings = matching->findings;
    findings->has_surprises = true;
    if (tracked_has_more(earlier))
        matching_note(matching, &findings->losses,
                      "%s was removed or truncated before its last %s bytes were read",
                      earlier->path, phrase_count(earlier->seen - earlier->taken.size).text);
    else if (!earlier->is_copy && is_replaced(matching, earlier) && !has_copy(matching, earlier))
        matching_note(matching, &findings->warnings,
                      "%s no longer begins with what was read from it, and no file does. It is "
                      "read from its start; anything that was added to the old one since the last "
                      "look is lost",
                      earlier->path);
}

static int compare_newest_gone_first(const void *first, const void *second)
{
    const struct tracked_file *const *a = first, *const *b = second;
    int order = COMPARE((*b)->gone, (*a)->gone);
    return order ? order : strcmp((*a)->path, (*b)->path);
}

/* All that went at the last look that missed any are kept, since a disk may come back. */
static void remember_gone(struct matching *matching, size_t count)
{
    struct tracked_list *found = matching->found;
    size_t first = found->count;
    uint64_t newest = 0;
    for (size_t i = 0; i < count; i++)
        newest = MAX(newest, matching->missing[i]->gone);
    for (size_t i = 0; i < count; i++) {
        const struct tracked_file *earlier = matching->missing[i];
        if (!earlier->taken.size || earlier->is_copy)
            continue;
        struct tracked_file *file = tracked_add(found, earlier->path, &earlier->status);
        tracked_inherit(file, earlier);
        file->seen = earlier->taken.size;
        file->gone = earlier->gone ? earlier->gone : newest + 1;
    }
    if (found->count == first)
        return;
    qsort(found->items + first, found->count - first, sizeof(void *), compare_newest_gone_first);
    while (found->count - first > MOST_GONE &&
           found->items[found->count - 1]->gone < found->items[first]->gone)
        tracked_file_free(found->items[--found->count]);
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
    struct neighbours neighbours = {0};
    enum content_result result = CONTENT_OK;
    size_t left = 0;
    qsort(matching->missing, matching->missing_count, sizeof(void *), compare_longest_first);
    for (size_t i = 0; result == CONTENT_OK && i < matching->missing_count; i++) {
        const struct tracked_file *earlier = matching->missing[i];
        bool is_found = false;
        for (size_t j = 0; result == CONTENT_OK && !is_found && j < matching->newcomer_count; j++)
            result = try_newcomer(matching, &matching->newcomers[j], earlier, &is_found);
        if (result == CONTENT_OK && !is_found)
            result = find_stray(matching, &neighbours, earlier, &is_found);
        if (!is_found)
            matching->missing[left++] = earlier;
    }
    buffer_release(&neighbours.folder);
    storage_listing_release(&neighbours.listing);
    if (result != CONTENT_OK)
        return result;
    for (size_t i = 0; i < left; i++)
        if (!matching->missing[i]->gone)
            report_going(matching, matching->missing[i]);
    remember_gone(matching, left);
    return CONTENT_OK;
}
