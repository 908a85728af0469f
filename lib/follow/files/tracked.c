#include "follow/files/tracked.h"

#include "follow/stored_text.h"

struct tracked_file *tracked_add(struct tracked_list *list, const char *path,
                                 const struct storage_status *status)
{
    struct tracked_file *file = memory_alloc(sizeof *file);
    *file = (struct tracked_file){.path = memory_copy_text(path, strlen(path)), .status = *status};
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = file;
    return file;
}

void tracked_inherit(struct tracked_file *file, const struct tracked_file *earlier)
{
    file->taken = earlier->taken;
    memcpy(file->format, earlier->format, sizeof file->format);
    if (earlier->heading.size)
        buffer_add(&file->heading, buffer_slice(&earlier->heading));
}

bool tracked_is_settled(const struct tracked_file *file)
{
    const struct tracked_file *root = file;
    while (root->original)
        root = root->original;
    return !file->is_unfinished && root->taken.size >= file->taken.size;
}

/* A file is an array, since there may be thousands. etide-state(5) lists its items. Numbers of 64
 * bits are stored as signed ones. */

enum {
    FLAG_COPY = 1,
    FLAG_STRAY = 2,
    FLAG_SUCCEEDED = 4,
    NUMBER_COUNT = 15
};

static json_t *store_file(const struct tracked_file *file)
{
    const struct storage_status *status = &file->status;
    const uint64_t numbers[NUMBER_COUNT] = {
        status->identity[0],
        status->identity[1],
        status->size,
        (uint64_t)status->modified,
        storage_is_remote(file->path) ? (uint64_t)status->changed : 0,
        file->taken.size,
        file->taken.crc,
        file->taken.head,
        file->taken.tail,
        file->seen,
        file->seen_head,
        (file->is_copy ? FLAG_COPY : 0) | (file->is_stray ? FLAG_STRAY : 0) |
            (file->is_succeeded ? FLAG_SUCCEEDED : 0),
        file->gone,
        (uint64_t)file->born,
        file->taken.last_line};
    json_t *stored = json_pack("[o, s, o]", stored_text_of(slice_of(file->path)), file->format,
                               stored_text_of(buffer_slice(&file->heading)));
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        json_array_append_new(stored, json_integer((json_int_t)numbers[i]));
    return stored;
}

json_t *tracked_list_store(const struct tracked_list *list)
{
    json_t *files = json_array();
    for (size_t i = 0; i < list->count; i++)
        if (tracked_is_settled(list->items[i]))
            json_array_append_new(files, store_file(list->items[i]));
    return files;
}

static bool load_file(struct tracked_list *list, json_t *stored, struct buffer *scratch)
{
    const size_t text_count = 3;
    const char *path, *format, *heading;
    uint64_t numbers[NUMBER_COUNT];
    if (json_unpack(stored, "[s, s, s]", &path, &format, &heading))
        return false;
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        const json_t *number = json_array_get(stored, text_count + i);
        if (!json_is_integer(number))
            return false;
        numbers[i] = (uint64_t)json_integer_value(number);
    }
    struct storage_status status = {.kind = STORAGE_FILE,
                                    .identity = {numbers[0], numbers[1]},
                                    .size = numbers[2],
                                    .modified = (int64_t)numbers[3],
                                    .changed = (int64_t)numbers[4]};
    stored_text_read(scratch, path);
    struct tracked_file *file = tracked_add(list, buffer_text(scratch), &status);
    file->taken = (struct mark){
        .size = numbers[5], .crc = (uint32_t)numbers[6], .head = numbers[7], .tail = numbers[8]};
    file->seen = numbers[9];
    file->seen_head = numbers[10];
    file->is_copy = numbers[11] & FLAG_COPY;
    file->is_stray = numbers[11] & FLAG_STRAY;
    file->is_succeeded = numbers[11] & FLAG_SUCCEEDED;
    file->gone = numbers[12];
    file->born = (int64_t)numbers[13];
    file->taken.last_line = numbers[14];
    stored_text_read(&file->heading, heading);
    if (strlen(format) >= sizeof file->format)
        return false;
    memcpy(file->format, format, strlen(format));
    return true;
}

bool tracked_list_load(struct tracked_list *list, const json_t *files)
{
    struct buffer scratch = {0};
    bool is_good = json_is_array(files);
    for (size_t i = 0; is_good && i < json_array_size(files); i++)
        is_good = load_file(list, json_array_get(files, i), &scratch);
    buffer_release(&scratch);
    return is_good;
}

void tracked_file_free(struct tracked_file *file)
{
    memory_free(file->path);
    buffer_release(&file->heading);
    memory_free(file);
}

void tracked_list_release(struct tracked_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        tracked_file_free(list->items[i]);
    memory_free(list->items);
    *list = (struct tracked_list){0};
}
