#include "follow/files/mark.h"

#include "base/hash.h"
#include "io/compression/crc.h"

enum {
    READ_SIZE = 256 << 10
};

static size_t sample_size(uint64_t size)
{
    return MIN(size, (uint64_t)MARK_SAMPLE);
}

void marker_add(struct marker *marker, struct slice bytes)
{
    size_t held = sample_size(marker->size);
    memcpy(marker->head + held, bytes.data, MIN(bytes.size, MARK_SAMPLE - held));
    size_t fresh = sample_size(bytes.size), kept = MIN(held, MARK_SAMPLE - fresh);
    memmove(marker->tail, marker->tail + held - kept, kept);
    memcpy(marker->tail + kept, slice_end(bytes) - fresh, fresh);
    marker->crc = crc_add(marker->crc, bytes);
    marker->size += bytes.size;
}

uint64_t mark_line_of(struct slice line)
{
    line = slice_trim(slice_from(line, line.size - MIN(line.size, (size_t)MARK_SAMPLE / 2)));
    return line.size ? hash_checksum(line) : 0;
}

static struct slice last_line_of(struct slice text)
{
    text.size -= slice_ends_with(text, SLICE("\n"));
    const char *newline = memrchr(text.data, '\n', text.size);
    return newline ? slice_between(newline + 1, slice_end(text)) : text;
}

struct mark marker_mark(const struct marker *marker)
{
    size_t size = sample_size(marker->size);
    if (!size)
        return (struct mark){0};
    return (struct mark){.size = marker->size,
                         .crc = marker->crc,
                         .head = hash_checksum((struct slice){marker->head, size}),
                         .tail = hash_checksum((struct slice){marker->tail, size}),
                         .last_line =
                             mark_line_of(last_line_of((struct slice){marker->tail, size}))};
}

uint64_t mark_head_of(struct slice text, uint64_t size)
{
    return hash_checksum((struct slice){text.data, MIN(text.size, sample_size(size))});
}

static enum content_result read_sample(struct content *content, uint64_t offset, char *to,
                                       size_t size, struct buffer *scratch, struct error *error)
{
    content_seek(content, offset);
    enum content_result result = content_read(content, scratch, size, error);
    if (result == CONTENT_OK && scratch->size != size)
        result = CONTENT_CHANGED;
    if (result == CONTENT_OK)
        memcpy(to, scratch->data, size);
    scratch->size = 0;
    return result;
}

static enum content_result read_samples(const struct mark *mark, struct content *content,
                                        struct marker *marker, struct buffer *scratch,
                                        struct error *error)
{
    size_t size = sample_size(mark->size);
    marker->size = mark->size;
    marker->crc = mark->crc;
    enum content_result result = read_sample(content, 0, marker->head, size, scratch, error);
    if (result != CONTENT_OK)
        return result;
    return read_sample(content, mark->size - size, marker->tail, size, scratch, error);
}

static enum content_result read_all(const struct mark *mark, struct content *content,
                                    struct marker *marker, struct buffer *rest, struct error *error)
{
    while (marker->size < mark->size) {
        size_t wanted = MIN(mark->size - marker->size, (uint64_t)READ_SIZE);
        enum content_result result = content_read(content, rest, wanted, error);
        if (result != CONTENT_OK)
            return result;
        if (rest->size < wanted)
            return CONTENT_CHANGED;
        marker_add(marker, (struct slice){rest->data, wanted});
        buffer_drop_front(rest, wanted);
    }
    return CONTENT_OK;
}

enum content_result mark_reach(const struct mark *mark, enum mark_check check,
                               struct content *content, struct marker *marker, struct buffer *rest,
                               struct error *error)
{
    marker->size = marker->crc = 0;
    rest->size = 0;
    if (!mark->size)
        return CONTENT_OK;
    enum content_result result = check == CHECK_SAMPLES && content->is_plain
                                     ? read_samples(mark, content, marker, rest, error)
                                     : read_all(mark, content, marker, rest, error);
    if (result != CONTENT_OK)
        return result;
    struct mark found = marker_mark(marker);
    bool is_same = found.crc == mark->crc && found.head == mark->head && found.tail == mark->tail;
    return is_same ? CONTENT_OK : CONTENT_CHANGED;
}
