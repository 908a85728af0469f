/* A growable run of bytes. A zeroed buffer is empty; the owner calls buffer_release. */
#ifndef ETIDE_BASE_BUFFER_H
#define ETIDE_BASE_BUFFER_H

#include "base/memory.h"
#include "base/slice.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

/* Room for `extra` more bytes, and one beyond. Write there, then add to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (UNLIKELY(!buffer->data || buffer->size + extra >= buffer->capacity))
        buffer->data = memory_grow(buffer->data, &buffer->capacity, buffer->size + extra + 32, 1);
    return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, struct slice bytes)
{
    slice_copy(buffer_reserve(buffer, bytes.size), bytes);
    buffer->size += bytes.size;
}

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data ? buffer->data : "", buffer->size};
}

/* "00", "01" and so on to "99", with nothing between them. */
extern const char digit_pairs[200];

void buffer_repeat(struct buffer *buffer, char byte, size_t count);
void buffer_add_integer(struct buffer *buffer, int64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Removes the first `size` bytes. */
void buffer_drop_front(struct buffer *buffer, size_t size);

/* The contents with a NUL after them, valid until the next change. */
const char *buffer_text(struct buffer *buffer);

void buffer_release(struct buffer *buffer);

#endif
