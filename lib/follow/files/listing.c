#include "follow/files/listing.h"

#include "follow/files/index.h"
#include "follow/files/names.h"
#include "input/files/expand.h"
#include "io/folder.h"
#include "lake/recognise.h"

/* A log may be missing for a moment, as it is rotated. A missing folder is a mistake, or a disk
 * that is not mounted. */
static bool check_folder(struct slice name, struct error *error)
{
    struct slice before_glob = {name.data, strcspn(name.data, "*?[")};
    struct slice folder = path_folder(before_glob);
    if (!folder.size || storage_is_remote(name.data))
        return true;
    char *path = memory_copy_text(folder.data, folder.size);
    struct storage_status status;
    bool is_there =
        storage_kind_at(name.data) != STORAGE_ABSENT || storage_require(path, &status, error);
    memory_free(path);
    return is_there;
}

static bool is_own_state(const struct input_file *file, const struct follow_config *config)
{
    if (!slice_ends_with(slice_of(file->path), SLICE(FOLLOW_STATE_FILE)))
        return false;
    struct buffer path = {0};
    buffer_printf(&path, "%s/" FOLLOW_FOLDER FOLLOW_STATE_FILE, config->state);
    bool is_own = storage_is_same_file(file->path, buffer_text(&path));
    buffer_release(&path);
    return is_own;
}

static bool check_file(const struct input_file *file, const struct follow_config *config,
                       struct error *error)
{
    if (file->table)
        return error_data(error,
                          "%s is a table among the files of SOURCE; leave it out with a glob, or "
                          "follow it by itself",
                          file->table->folder);
    if (file->was_found && table_names_data_file(file->path))
        return error_data(error,
                          "%s is a table's data file, whose rows count only as its commits say; "
                          "follow the table's folder once it has its first commit, or if this is "
                          "a plain copy, give it another name",
                          file->path);
    if (file->status.kind != STORAGE_FILE)
        return error_usage(error,
                           "%s is not a plain file, so it cannot be read again after a crash; "
                           "append it to a file, and follow that",
                           file->path);
    if (is_own_state(file, config))
        return error_usage(error, "--state %s is among the files of SOURCE; keep it elsewhere",
                           config->state);
    return true;
}

/* Paths are stored, and the next run may start in another folder, so they are absolute. */
static bool add_files(struct listing *listing, const struct file_list *found,
                      const struct follow_config *config, struct error *error)
{
    struct file_index identities = {0};
    struct buffer path = {0};
    bool is_good = true;
    for (size_t i = 0; is_good && i < found->count; i++) {
        const struct input_file *file = &found->items[i];
        path.size = 0;
        is_good = check_file(file, config, error) && path_add_absolute(&path, file->path, error);
        listing->has_folder_fields |= file->constants.names.count > 0;
        if (file_index_find_identity(&identities, &file->status))
            continue;
        file_index_add_identity(&identities,
                                tracked_add(&listing->files, buffer_text(&path), &file->status));
    }
    buffer_release(&path);
    file_index_release(&identities);
    return is_good;
}

bool listing_make(struct listing *listing, const struct follow_request *request,
                  struct error *error)
{
    for (size_t i = 0; i < request->names.count; i++)
        if (!check_folder(request->names.items[i], error))
            return false;
    struct file_list found = {.is_live = true};
    bool is_made = file_list_expand(&found, request->names, SLICE(""), request->reporter, error) &&
                   add_files(listing, &found, request->config, error);
    file_list_release(&found);
    return is_made;
}
