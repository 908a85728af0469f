/* Known files that are nowhere to be found: what is to be said of them, and how long they are
 * remembered. */
#include "follow/files/matching.h"

#include <stdlib.h>

#include "follow/files/names.h"

enum {
    MOST_GONE = 1000
};

static bool has_copy(const struct matching *matching, const struct tracked_file *earlier)
{
    for (size_t i = 0; i < matching->found->count; i++) {
        const struct tracked_file *file = matching->found->items[i];
        if (file->is_copy && file->taken.head == earlier->taken.head)
            return true;
    }
    return false;
}

static bool has_new_rotation(const struct matching *matching, const struct tracked_file *earlier)
{
    for (size_t i = 0; i < matching->newcomer_count; i++)
        if (name_is_rotation_of(slice_of(matching->newcomers[i].file->path),
                                slice_of(earlier->path)))
            return true;
    return false;
}

static bool is_of_lines(const struct tracked_file *file)
{
    const char *format = file->format;
    return strcmp(format, "json") != 0 && strcmp(format, "avro") != 0 &&
           strcmp(format, "parquet") != 0;
}

static bool is_same_inode(const struct tracked_file *file, const struct tracked_file *earlier)
{
    return file->born == earlier->born && file->status.identity[1] == earlier->status.identity[1];
}

/* A new file of the same name that has the last line which was taken is the old one, edited. But a
 * log may repeat a line. So if the file has been copied and then written anew, as copytruncate
 * does, the lines before that one must be the same too. */
static enum content_result find_edit(struct matching *matching, struct tracked_file *holder,
                                     const struct tracked_file *earlier, bool *is_edited)
{
    struct mark until_line = {0};
    enum content_result result = CONTENT_OK;
    if (earlier->taken.last_line && is_of_lines(earlier) && holder->seen)
        result = inspect_line(&matching->inspector, holder, earlier->taken.last_line, &until_line);
    if (!until_line.size)
        return result;
    if (is_same_inode(holder, earlier) && has_copy(matching, earlier) &&
        until_line.tail != earlier->taken.tail) {
        matching_note(matching, &matching->findings->warnings,
                      "%s was copied and truncated, and has again the last line that was read "
                      "from it. It is read as a new file; if it was only edited, its earlier "
                      "records count twice",
                      holder->path);
        return result;
    }
    *is_edited = true;
    tracked_inherit(holder, earlier);
    holder->taken = until_line;
    matching_note(matching, &matching->findings->edits, "%s", holder->path);
    return result;
}

static bool is_worth_a_warning(const struct matching *matching, const struct tracked_file *holder,
                               const struct tracked_file *earlier)
{
    const struct follow_config *config = matching->config;
    if (earlier->is_copy || config->rereads || has_copy(matching, earlier))
        return false;
    /* Finished files have nothing added to them, and their names may be used again and again. */
    if (earlier->gone)
        return !earlier->is_succeeded && !config->whole_files && !storage_is_remote(earlier->path);
    if (earlier->seen)
        return true;
    return !is_same_inode(holder, earlier) && !has_new_rotation(matching, earlier);
}

static bool is_newcomer(const struct matching *matching, const struct tracked_file *file)
{
    for (size_t i = 0; i < matching->newcomer_count; i++)
        if (matching->newcomers[i].file == file)
            return !matching->newcomers[i].is_claimed;
    return false;
}

static enum content_result report_going(struct matching *matching,
                                        const struct tracked_file *earlier)
{
    struct findings *findings = matching->findings;
    struct tracked_file *holder = file_index_find_path(&matching->by_path, slice_of(earlier->path));
    bool is_replaced = holder && !holder->taken.size && is_newcomer(matching, holder);
    bool is_edited = false;
    findings->has_surprises |= !earlier->gone;
    if (is_replaced && !earlier->gone && !earlier->is_copy && !matching->config->rereads) {
        enum content_result result = find_edit(matching, holder, earlier, &is_edited);
        if (result != CONTENT_OK || is_edited)
            return result;
    }
    if (tracked_has_more(earlier) && !(is_replaced && matching->config->rereads)) {
        matching_note(matching, &findings->losses,
                      "%s was removed or truncated before its last %s bytes were read",
                      earlier->path, phrase_count(earlier->seen - earlier->taken.size).text);
    } else if (is_replaced && !holder->is_replacement &&
               is_worth_a_warning(matching, holder, earlier)) {
        holder->is_replacement = true;
        matching_note(matching, &findings->warnings,
                      "%s no longer begins with what was read from it, and no file does. It is "
                      "read as a new file, so a record that both have counts twice, and any that "
                      "were added to the old one since the last look are lost",
                      earlier->path);
    }
    return CONTENT_OK;
}

static int compare_newest_gone_first(const void *first, const void *second)
{
    const struct tracked_file *const *a = first, *const *b = second;
    int order = COMPARE((*b)->gone, (*a)->gone);
    return order ? order : strcmp((*a)->path, (*b)->path);
}

/* All that went at the last look that missed any are kept, since a disk may come back. */
static void remember_gone(struct matching *matching)
{
    size_t count = matching->missing_count;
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
        file->is_succeeded = earlier->is_succeeded ||
                             file_index_find_path(&matching->by_path, slice_of(earlier->path));
        file->born = earlier->born;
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

enum content_result matching_settle_gone(struct matching *matching)
{
    for (size_t i = 0; i < matching->missing_count; i++) {
        enum content_result result = report_going(matching, matching->missing[i]);
        if (result != CONTENT_OK)
            return result;
    }
    remember_gone(matching);
    return CONTENT_OK;
}
