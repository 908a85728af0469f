#include "follow/copy.h"

#include "follow/batch_file.h"

enum {
    READ_SIZE = 256 << 10
};

bool copy_place_begin(struct copy_place *place, const char *path, struct error *error)
{
    *place = (struct copy_place){.is_fresh = true};
    return batch_file_measure(path, SUM_XXH3, &place->size, &place->checksum, error);
}

bool copy_reader_open(struct copy_reader *copy, const char *path, struct copy_place place,
                      struct error *error)
{
    *copy = (struct copy_reader){.path = path, .offset = place.offset, .size = place.size};
    bool needs_check = place.checksum && !place.is_fresh;
    if (needs_check && !batch_file_check(path, place.size, SUM_XXH3, place.checksum, error))
        return false;
    copy->file = storage_open_range(path, error);
    if (!copy->file)
        return false;
    if (copy->file->status.size != place.size || place.offset > place.size)
        return batch_file_refuse_damage(path, error);
    return true;
}

/* Drops what has been taken, and reads on. */
static bool read_more(struct copy_reader *copy, struct error *error)
{
    struct buffer *text = &copy->text;
    buffer_drop_front(text, copy->taken);
    copy->taken = 0;
    uint64_t from = copy->offset + text->size;
    size_t size = MIN(MAX((size_t)READ_SIZE, text->size), copy->size - from);
    if (!size)
        return batch_file_refuse_damage(copy->path, error);
    if (!copy->file->read(copy->file, from, buffer_reserve(text, size), size, error))
        return error_prefix(error, "%s: ", copy->path);
    text->size += size;
    return true;
}

enum peek_result copy_reader_peek(struct copy_reader *copy, struct piece *piece,
                                  struct error *error)
{
    if (copy->offset == copy->size)
        return PEEK_END;
    for (;;) {
        struct slice rest = slice_from(buffer_slice(&copy->text), copy->taken);
        const char *last_end = memrchr(rest.data, '\n', rest.size);
        if (last_end) {
            *piece = (struct piece){.text = slice_between(rest.data, last_end + 1)};
            return PEEK_PIECE;
        }
        if (!read_more(copy, error))
            return PEEK_FAILED;
    }
}

void copy_reader_take(struct copy_reader *copy, size_t size)
{
    copy->taken += size;
    copy->offset += size;
}

void copy_reader_close(struct copy_reader *copy)
{
    if (copy->file)
        copy->file->close(copy->file);
    buffer_release(&copy->text);
    *copy = (struct copy_reader){0};
}

bool copies_remove_others(const char *folder, const char *kept, struct error *error)
{
    struct storage_listing listing = {0};
    struct buffer path = {0};
    bool is_done = storage_list(folder, STORAGE_NAMES, &listing, error);
    for (size_t i = 0; is_done && i < listing.count; i++) {
        struct slice name = listing.entries[i].name;
        path.size = 0;
        buffer_printf(&path, "%s%s", folder, name.data);
        bool is_temporary = slice_starts_with(name, SLICE(".")); /* A killed run was writing it. */
        bool is_copy = is_temporary || slice_ends_with(name, SLICE(COPY_ENDING));
        if (is_copy && strcmp(buffer_text(&path), kept) != 0)
            is_done = storage_remove(path.data, error);
    }
    storage_listing_release(&listing);
    buffer_release(&path);
    return is_done;
}
