#include "follow/copy.h"

enum {
    READ_SIZE = 256 << 10
};

static bool refuse_damage(const char *path, struct error *error)
{
    return error_data(error, "%s is damaged: it is not as efollow wrote it", path);
}

bool copy_reader_open(struct copy_reader *copy, const char *path, uint64_t offset, uint64_t size,
                      struct error *error)
{
    *copy = (struct copy_reader){.path = path, .offset = offset, .size = size};
    copy->file = storage_open_range(path, error);
    if (!copy->file)
        return false;
    if (copy->file->status.size != size || offset > size)
        return refuse_damage(path, error);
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
        return refuse_damage(copy->path, error);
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
