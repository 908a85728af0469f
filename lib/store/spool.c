#include "store/spool.h"

enum {
    WRITE_SIZE = 96 << 10,
    READ_SIZE = 128 << 10
};

typedef uint32_t item_size;

static bool write_tail(struct spool *spool, struct error *error)
{
    if (spool->tail.size &&
        !scratch_write(&spool->file, spool->stored, buffer_slice(&spool->tail), error))
        return false;
    spool->stored += spool->tail.size;
    spool->tail.size = 0;
    if (spool->tail.capacity > WRITE_SIZE * 4)
        buffer_release(&spool->tail);
    return true;
}

bool spool_add_parts(struct spool *spool, struct slice first, struct slice second,
                     struct error *error)
{
    if (first.size + second.size > UINT32_MAX)
        return error_data(
            error,
            "one key's values are past the 4 GiB that can be spilled at once; lower --memory");
    item_size size = (item_size)(first.size + second.size);
    buffer_add(&spool->tail, (struct slice){(const char *)&size, sizeof size});
    buffer_add(&spool->tail, first);
    buffer_add(&spool->tail, second);
    size_t patience = spool->stored ? 0 : spool->patience;
    if (spool->tail.size < MAX(patience, WRITE_SIZE))
        return true;
    return write_tail(spool, error);
}

bool spool_overwrite(struct spool *spool, uint64_t offset, struct slice bytes, struct error *error)
{
    spool->edits++;
    if (offset < spool->stored)
        return scratch_write(&spool->file, offset + sizeof(item_size), bytes, error);
    memcpy(spool->tail.data + (offset - spool->stored) + sizeof(item_size), bytes.data, bytes.size);
    return true;
}

bool spool_flush(struct spool *spool, struct error *error)
{
    if (!write_tail(spool, error))
        return false;
    buffer_release(&spool->tail);
    return true;
}

void spool_clear(struct spool *spool)
{
    scratch_release(&spool->file);
    spool->stored = spool->tail.size = 0;
    spool->edits++;
}

void spool_release(struct spool *spool)
{
    spool_clear(spool);
    buffer_release(&spool->tail);
}

/* The `size` bytes at the reader's offset, in the spool's tail or read into the reader's window.
 * NULL on failure. */
static const char *look(struct spool_reader *reader, size_t size, struct error *error)
{
    const struct spool *spool = reader->spool;
    struct buffer *window = &reader->window;
    if (reader->offset >= spool->stored)
        return spool->tail.data + (reader->offset - spool->stored);
    bool is_current = reader->edits == spool->edits;
    if (is_current && reader->offset >= reader->window_start &&
        reader->offset + size <= reader->window_start + window->size)
        return window->data + (reader->offset - reader->window_start);
    size_t usual = reader->read_size ? reader->read_size : READ_SIZE;
    size = MAX(size, MIN(usual, spool->stored - reader->offset));
    /* Growing the window would copy it, and one large item must not leave it large for good. */
    bool is_oversized = window->capacity > 2 * MAX(size, usual) + 64;
    if (is_oversized || window->capacity <= size)
        buffer_release(window);
    window->size = 0;
    if (!scratch_read(&spool->file, reader->offset, buffer_reserve(window, size), size, error))
        return NULL;
    window->size = size;
    reader->window_start = reader->offset;
    reader->edits = spool->edits;
    return window->data;
}

bool spool_read(struct spool_reader *reader, struct slice *item, struct error *error)
{
    item_size size;
    const char *bytes = look(reader, sizeof size, error);
    if (!bytes)
        return false;
    memcpy(&size, bytes, sizeof size);
    bytes = look(reader, sizeof size + size, error);
    if (!bytes)
        return false;
    *item = (struct slice){bytes + sizeof size, size};
    reader->offset += sizeof size + size;
    return true;
}

void spool_reader_release(struct spool_reader *reader)
{
    buffer_release(&reader->window);
}
