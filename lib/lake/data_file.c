#include "lake/data_file.h"

#include <assert.h>

#include "lake/table_format.h"

const struct data_file *data_file_new(struct data_file fields)
{
    struct memory_meter *meter = memory_charge_to(NULL);
    struct data_file *file = memory_alloc(sizeof *file + fields.name.size + fields.deletes.size);
    memory_charge_to(meter);
    char *name = (char *)(file + 1);
    char *deletes = slice_copy(name, fields.name);
    slice_copy(deletes, fields.deletes);
    *file = fields;
    file->name.data = name;
    file->deletes.data = deletes;
    file->references = 1;
    return file;
}

const struct data_file *data_file_share(const struct data_file *file)
{
    ((struct data_file *)file)->references++;
    return file;
}

void data_file_release(const struct data_file *file)
{
    struct data_file *shared = (struct data_file *)file;
    if (!shared)
        return;
    assert(shared->references > 0);
    if (--shared->references)
        return;
    shared->format->files.release(shared->native);
    struct memory_meter *meter = memory_charge_to(NULL);
    memory_free(shared);
    memory_charge_to(meter);
}

bool data_file_same_rows(const struct data_file *a, const struct data_file *b)
{
    if (!a || !b)
        return a == b;
    return slice_equal(a->deletes, b->deletes);
}

const struct data_file *file_set_find(const struct file_set *set, struct slice name)
{
    struct map_key key = map_key_of(name);
    const struct file_slot *slot = map_find(&set->slots, &key);
    return slot ? slot->file : NULL;
}

static struct file_slot *append_slot(struct file_set *set, struct map_key key)
{
    struct memory_meter *meter = memory_charge_to(NULL);
    struct file_slot *slot = map_add_copy(&set->slots, key, sizeof *slot);
    memory_charge_to(meter);
    slot->previous = set->last;
    if (set->last)
        set->last->next = slot;
    else
        set->first = slot;
    set->last = slot;
    return slot;
}

void file_set_put(struct file_set *set, struct slice name, const struct data_file *file)
{
    struct map_key key = map_key_of(name);
    struct file_slot *slot = map_find(&set->slots, &key);
    if (!slot)
        slot = append_slot(set, key);
    const struct data_file *former = slot->file;
    slot->file = data_file_share(file);
    data_file_release(former);
}

void file_set_put_all(struct file_set *set, const struct file_set *files)
{
    const struct data_file *file;
    EACH_FILE (files, file)
        file_set_put(set, slot->key.bytes, file);
}

void file_set_remove(struct file_set *set, struct slice name)
{
    struct map_key key = map_key_of(name);
    struct file_slot *slot = map_find(&set->slots, &key);
    if (!slot)
        return;
    if (slot->previous)
        slot->previous->next = slot->next;
    else
        set->first = slot->next;
    if (slot->next)
        slot->next->previous = slot->previous;
    else
        set->last = slot->previous;
    data_file_release(slot->file);
    struct memory_meter *meter = memory_charge_to(NULL);
    map_remove(&set->slots, &slot->key);
    memory_free(slot);
    memory_charge_to(meter);
}

void file_set_add_differing(struct file_set *out, const struct file_set *files,
                            const struct file_set *others)
{
    const struct data_file *file;
    EACH_FILE (files, file)
        if (!data_file_same_rows(file, SAME_FILE_IN(others)))
            file_set_put(out, file->name, file);
}

void file_set_release(struct file_set *set)
{
    const struct data_file *file;
    EACH_FILE (set, file)
        data_file_release(file);
    struct memory_meter *meter = memory_charge_to(NULL);
    map_release_items(&set->slots);
    memory_charge_to(meter);
    *set = (struct file_set){0};
}
