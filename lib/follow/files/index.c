#include "follow/files/index.h"

struct indexed_file {
    struct map_key key;
    struct tracked_file *file;
};

static struct slice identity_of(const struct storage_status *status)
{
    return (struct slice){(const char *)status->identity, sizeof status->identity};
}

static struct tracked_file *find(const struct file_index *index, struct slice bytes)
{
    struct map_key key = map_key_of(bytes);
    const struct indexed_file *item = map_find(&index->map, &key);
    return item ? item->file : NULL;
}

static void add(struct file_index *index, struct slice bytes, struct tracked_file *file)
{
    if (find(index, bytes))
        return;
    struct indexed_file *item = map_add_copy(&index->map, map_key_of(bytes), sizeof *item);
    item->file = file;
}

void file_index_add_identity(struct file_index *index, struct tracked_file *file)
{
    add(index, identity_of(&file->status), file);
}

void file_index_add_path(struct file_index *index, struct tracked_file *file)
{
    add(index, slice_of(file->path), file);
}

struct tracked_file *file_index_find_identity(const struct file_index *index,
                                              const struct storage_status *status)
{
    return find(index, identity_of(status));
}

struct tracked_file *file_index_find_path(const struct file_index *index, struct slice path)
{
    return find(index, path);
}

void file_index_release(struct file_index *index)
{
    map_release_items(&index->map);
}
