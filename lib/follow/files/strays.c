/* Looks for a missing file beside where it was, among those that SOURCE does not match. */
#include "follow/files/matching.h"

#include "base/machine.h"
#include "follow/files/names.h"
#include "value/time/calendar.h"

/* By then the program that writes a log has long opened the new one. */
#define STRAY_PATIENCE (3600 * SECOND)

static bool is_free_file(const struct matching *matching, const struct storage_status *status)
{
    return status->kind == STORAGE_FILE &&
           !file_index_find_identity(&matching->by_identity, status);
}

static bool list_neighbours(struct matching *matching, struct neighbours *neighbours,
                            struct slice folder)
{
    if (slice_equal(buffer_slice(&neighbours->folder), folder))
        return true;
    neighbours->folder.size = 0;
    buffer_add(&neighbours->folder, folder);
    storage_listing_release(&neighbours->listing);
    neighbours->listing = (struct storage_listing){0};
    struct storage_listing *listing = &neighbours->listing;
    if (!storage_list(buffer_text(&neighbours->folder), STORAGE_STATUSES, listing,
                      matching->inspector.error))
        return false;
    /* Those of SOURCE itself are left out here, once, and not for each missing file. */
    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (is_free_file(matching, &listing->entries[i].status))
            listing->entries[kept++] = listing->entries[i];
    listing->count = kept;
    return true;
}

static enum content_result judge_stray(struct matching *matching, struct tracked_file *file,
                                       const struct tracked_file *earlier, bool *is_same)
{
    if (!earlier->seen) { /* An empty file has no content to be known by, and its name must do. */
        *is_same = true;
        return inspect_size(&matching->inspector, file);
    }
    if (storage_have_same_identity(&file->status, &earlier->status))
        return matching_recognise(matching, file, earlier, is_same);
    struct slice start;
    enum content_result result = inspect_start(&matching->inspector, file, &start);
    /* A neighbour that cannot be read is none of our business. */
    if (result != CONTENT_OK || !matching_starts_alike(start, earlier))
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
    if (!earlier->is_stray && matching_is_replaced(matching, earlier))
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
    if (!is_free_file(matching, status))
        return false;
    if (strcmp(path, earlier->path) == 0 && !earlier->is_stray)
        return false; /* SOURCE has been changed to leave it out. */
    bool has_identity = storage_have_same_identity(status, &earlier->status);
    if (has_identity && (earlier->seen || earlier->is_stray))
        return true;
    /* A copy is made after the last write that was seen, though some tools round its time. */
    int64_t least_time = earlier->status.modified + (earlier->seen ? -SECOND : 1);
    return (has_identity || status->modified >= least_time) &&
           name_is_rotation_of(slice_of(path), slice_of(earlier->path));
}

enum content_result matching_find_stray(struct matching *matching,
                                        const struct tracked_file *earlier, bool *is_found)
{
    bool is_spent = earlier->is_stray && !tracked_has_more(earlier) &&
                    machine_wall_clock() - STRAY_PATIENCE > earlier->status.modified;
    if (earlier->gone || earlier->is_copy || is_spent || storage_is_remote(earlier->path))
        return CONTENT_OK;
    struct neighbours *neighbours = &matching->neighbours;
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
