/* The walk keeps two names for where it is: `path`, as the storage has it, and `own_name`, as this
 * run would call the same partition. */
#include "output/old_partitions.h"

#include <stdlib.h>

#include "format/hive.h"
#include "input/files/folder_fields.h"
#include "io/folder.h"
#include "io/storage.h"
#include "lake/recognise.h"

void old_partitions_release(struct old_partitions *old)
{
    map_release_items(&old->written);
    buffer_release(&old->path);
    buffer_release(&old->own_name);
    arena_release(&old->arena);
}

static bool is_written(const struct old_partitions *old, struct slice folder)
{
    struct map_key key = map_key_of(folder);
    return map_find(&old->written, &key);
}

void old_partitions_note_written(struct old_partitions *old, struct slice folder)
{
    for (size_t size = 1; size <= folder.size; size++) {
        struct slice above = {folder.data, size};
        if (folder.data[size - 1] == '/' && !is_written(old, above))
            map_add_copy(&old->written, map_key_of(above), sizeof(struct map_key));
    }
}

static bool refuse_table(const char *folder, struct error *error)
{
    return error_data(error,
                      "%s is a table, which --partition-by would damage; write to it with etable "
                      "replace --replace-where",
                      folder);
}

bool old_partitions_refuse_table(const char *folder, struct error *error)
{
    struct buffer above = {0};
    buffer_add(&above, folder_fields_strip(slice_of(folder)));
    const char *root = above.size ? buffer_text(&above) : ".";
    bool is_plain = !table_is_at(root) || refuse_table(root, error);
    if (is_plain && above.size < strlen(folder) && table_is_at(folder))
        is_plain = refuse_table(folder, error);
    buffer_release(&above);
    return is_plain;
}

static void note_path(struct old_partitions *old, struct text_list *list)
{
    arena_append(&old->arena, list, arena_copy(&old->arena, buffer_slice(&old->path)));
}

static int compare_entries(const void *a, const void *b)
{
    return slice_compare(((const struct storage_entry *)a)->name,
                         ((const struct storage_entry *)b)->name);
}

/* Lists the folder at `path`, in order, so that every run removes and warns alike. */
static bool list_here(struct old_partitions *old, struct storage_listing *listing,
                      struct error *error)
{
    old->path.size--;
    const char *folder = old->path.size ? buffer_text(&old->path) : "/";
    bool listed = storage_list(folder, STORAGE_STATUSES, listing, error);
    if (listed && table_is_in(folder, listing))
        listed = refuse_table(folder, error);
    buffer_add_byte(&old->path, '/');
    if (listing->count)
        qsort(listing->entries, listing->count, sizeof *listing->entries, compare_entries);
    return listed;
}

/* Notes every data file below `path`. With `gets_file`, the new file will replace its namesake. */
static bool clear(struct old_partitions *old, bool gets_file, struct error *error)
{
    struct storage_listing listing = {0};
    size_t size = old->path.size, earlier_files = old->files.count;
    bool cleared = list_here(old, &listing, error);
    for (size_t i = 0; cleared && i < listing.count; i++, old->path.size = size) {
        const struct storage_entry *entry = &listing.entries[i];
        bool is_replaced = gets_file && slice_equal(entry->name, old->file_name);
        bool is_folder = entry->status.kind == STORAGE_FOLDER;
        buffer_add(&old->path, entry->name);
        if (is_replaced && is_folder) {
            cleared =
                error_data(error, "%s is a folder; give -o another name", buffer_text(&old->path));
        } else if (slice_starts_with(entry->name, SLICE(HIVE_REPLACING))) {
            note_path(old, &old->marks);
        } else if (is_replaced || partition_name_is_hidden(entry->name)) {
            continue;
        } else if (is_folder) {
            buffer_add_byte(&old->path, '/');
            cleared = clear(old, false, error);
        } else {
            note_path(old, &old->files);
        }
    }
    if (!gets_file) {
        note_path(old, &old->folders);
    } else if (old->files.count > earlier_files) {
        buffer_printf(&old->path, HIVE_REPLACING "%.*s", SLICE_ARGS(old->file_name));
        note_path(old, &old->marks);
        old->path.size = size;
    }
    storage_listing_release(&listing);
    return cleared;
}

/* The top folder may well hold other things, but no partitions of another kind. */
static void warn_of_stranger(struct old_partitions *old, size_t depth, struct slice name)
{
    if (old->has_warned || (!depth && !slice_count(name, '=')))
        return;
    old->has_warned = true;
    reporter_warn(old->names->sink->reporter,
                  "%s is not partitioned as --partition-by says, so it stays, and a reader of the "
                  "folder will get its rows too",
                  buffer_text(&old->path));
}

/* To a condition month=01 and month=1 are one value, so a reader would get the rows of both. */
static void warn_of_padded_twin(struct old_partitions *old, struct slice own_name)
{
    const char *value = (const char *)memrchr(own_name.data, '=', own_name.size) + 1,
               *digits = value;
    while (*digits == '0' && is_digit(digits[1]))
        digits++;
    struct buffer twin = {0};
    buffer_add(&twin, slice_between(own_name.data, value));
    buffer_add(&twin, slice_between(digits, slice_end(own_name)));
    if (digits > value && is_written(old, buffer_slice(&twin)) && !old->has_warned) {
        old->has_warned = true;
        reporter_warn(
            old->names->sink->reporter,
            "%s stays beside the new %s; to replace it, pad the value with --set and lpad",
            buffer_text(&old->path), buffer_text(&twin));
    }
    buffer_release(&twin);
}

static bool walk(struct old_partitions *old, size_t depth, struct error *error);

/* `path` and `own_name` have reached a partition's folder, or one on the way to some. */
static bool visit(struct old_partitions *old, size_t depth, enum storage_kind kind,
                  struct error *error)
{
    struct slice own_name = buffer_slice(&old->own_name);
    bool is_partition = depth == old->names->columns.count;
    bool gets_rows = is_written(old, own_name);
    bool is_covered = old->names->slice.count > 0;
    if (is_partition && !gets_rows &&
        !partition_names_test(old->names, own_name, &is_covered, error))
        return error_prefix(error, "%s: ", buffer_text(&old->path));
    if (!gets_rows && !is_covered) {
        if (!old->first_kept && kind == STORAGE_FOLDER)
            old->first_kept = arena_copy(&old->arena, buffer_slice(&old->path)).data;
        warn_of_padded_twin(old, own_name);
        return true;
    }
    if (kind != STORAGE_FOLDER)
        return error_data(error, "%s is %s, so its partition cannot be replaced; move it away",
                          buffer_text(&old->path),
                          kind == STORAGE_FILE ? "a file" : "a link, or no folder");
    buffer_add_byte(&old->path, '/');
    if (!is_partition)
        return walk(old, depth, error);
    struct slice found = slice_from(buffer_slice(&old->path), strlen(old->root));
    return clear(old, gets_rows && slice_equal(found, own_name), error);
}

/* Goes through the folders for the column at `depth`. */
static bool walk(struct old_partitions *old, size_t depth, struct error *error)
{
    struct storage_listing listing = {0};
    size_t path_size = old->path.size, name_size = old->own_name.size;
    size_t earlier_folders = old->folders.count;
    bool walked = list_here(old, &listing, error);
    for (size_t i = 0; walked && i < listing.count; i++) {
        const struct storage_entry *entry = &listing.entries[i];
        if (partition_name_is_hidden(entry->name))
            continue;
        buffer_add(&old->path, entry->name);
        if (partition_names_translate(old->names, depth, entry->name, &old->own_name))
            walked = visit(old, depth + 1, entry->status.kind, error);
        else
            warn_of_stranger(old, depth, entry->name);
        old->path.size = path_size;
        old->own_name.size = name_size;
    }
    if (depth && old->folders.count > earlier_folders)
        note_path(old, &old->folders);
    storage_listing_release(&listing);
    return walked;
}

bool old_partitions_find(struct old_partitions *old, struct error *error)
{
    buffer_add(&old->path, slice_of(old->root));
    return walk(old, 0, error);
}

bool old_partitions_mark(const struct old_partitions *old, struct error *error)
{
    for (size_t i = 0; i < old->marks.count; i++)
        if (!storage_put(old->marks.items[i].data, (struct storage_content){0}, error))
            return false;
    return true;
}

/* A removal must be durable too, or a crash would bring back rows beside those that replaced them.
 */
bool old_partitions_remove(const struct old_partitions *old, struct error *error)
{
    bool is_local = !storage_is_remote(old->root);
    for (size_t i = 0; i < old->files.count; i++)
        if (!storage_remove(old->files.items[i].data, error))
            return false;
    for (size_t i = 0; is_local && i < old->files.count; i++)
        if (!folder_sync_for(old->files.items[i].data))
            return error_system(error, old->files.items[i].data, "sync its folder");
    for (size_t i = 0; i < old->marks.count; i++)
        if (!storage_remove(old->marks.items[i].data, error))
            return false;
    for (size_t i = 0; is_local && i < old->folders.count; i++)
        folder_remove_if_empty(old->folders.items[i].data);
    return true;
}
