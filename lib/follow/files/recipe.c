#include "follow/files/recipe.h"

#include <zlib.h>

enum {
    MOST_RANGES = 10000,
    READ_SIZE = 256 << 10
};

void recipe_add(struct recipe *recipe, struct taken_range range, uint32_t crc_before,
                uint32_t crc_after)
{
    /* A CRC is linear. So this puts the earlier ranges in the place of what came before the range
     * in its file, without another pass over the bytes. */
    recipe->crc = (uint32_t)crc32_combine(recipe->crc ^ crc_before, crc_after,
                                          (z_off_t)(range.until - range.from));
    if (range.added_end)
        recipe->crc = (uint32_t)crc32(recipe->crc, (const Bytef *)&range.added_end, 1);

    struct taken_range *last = recipe->count ? &recipe->ranges[recipe->count - 1] : NULL;
    if (last && last->file == range.file && last->until == range.from && !last->added_end) {
        last->until = range.until;
        last->added_end = range.added_end;
    } else if (recipe->count == MOST_RANGES) {
        recipe->is_incomplete = true;
    } else {
        ARRAY_RESERVE(recipe->ranges, recipe->capacity, recipe->count + 1);
        recipe->ranges[recipe->count++] = range;
    }
}

void recipe_clear(struct recipe *recipe)
{
    *recipe = (struct recipe){.ranges = recipe->ranges, .capacity = recipe->capacity};
}

json_t *recipe_take(struct recipe *recipe)
{
    json_t *stored = recipe->is_incomplete ? NULL : json_array();
    for (size_t i = 0; stored && i < recipe->count; i++) {
        const struct taken_range *range = &recipe->ranges[i];
        const struct mark *mark = &range->file->taken;
        json_array_append_new(stored, json_pack("[I, I, I, I, i]", (json_int_t)mark->size,
                                                (json_int_t)mark->crc, (json_int_t)range->from,
                                                (json_int_t)range->until, range->added_end));
    }
    recipe_clear(recipe);
    return stored;
}

static const struct tracked_file *find_file(const struct tracked_list *files, uint64_t size,
                                            uint64_t crc)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct tracked_file *file = files->items[i];
        if (!file->gone && file->taken.size == size && file->taken.crc == crc)
            return file;
    }
    return NULL;
}

static bool copy_range(struct taken_range range, const char *encoding, struct batch_file *out,
                       struct error *error)
{
    const struct tracked_file *file = range.file;
    struct content content;
    struct buffer block = {0};
    enum content_result result = content_open(&content, file->path, &file->status, encoding, error);
    uint64_t at = result == CONTENT_OK && content.is_plain ? range.from : 0;
    if (at)
        content_seek(&content, at);
    for (; result == CONTENT_OK && at < range.until; at += block.size) {
        block.size = 0;
        result = content_read(&content, &block, READ_SIZE, error);
        if (result == CONTENT_OK && !block.size)
            result = CONTENT_CHANGED;
        struct slice wanted = {buffer_slice(&block).data, MIN(block.size, range.until - at)};
        wanted = slice_from(wanted, MIN(range.from - MIN(at, range.from), wanted.size));
        if (result == CONTENT_OK && !batch_file_add(out, wanted, error))
            result = CONTENT_FAILED;
    }
    content_close(&content);
    buffer_release(&block);
    if (result != CONTENT_OK && result != CONTENT_FAILED)
        return error_data(error, "%s changed while it was being read; try again", file->path);
    if (result == CONTENT_OK && range.added_end)
        return batch_file_add(out, (struct slice){&range.added_end, 1}, error);
    return result == CONTENT_OK;
}

bool recipe_follow(const json_t *stored, const struct tracked_list *files, const char *encoding,
                   struct batch_file *out, struct error *error)
{
    for (size_t i = 0; i < json_array_size(stored); i++) {
        json_int_t size, crc, from, until;
        int added_end;
        if (json_unpack(json_array_get(stored, i), "[I, I, I, I, i]", &size, &crc, &from, &until,
                        &added_end))
            return error_data(error, "the state's list of its parts is damaged");
        struct taken_range range = {.file = find_file(files, (uint64_t)size, (uint64_t)crc),
                                    .from = (uint64_t)from,
                                    .until = (uint64_t)until,
                                    .added_end = (char)added_end};
        if (!range.file)
            return error_data(error, "a file that it came from has gone");
        if (!copy_range(range, encoding, out, error))
            return false;
    }
    return true;
}
