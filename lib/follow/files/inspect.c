#include "follow/files/inspect.h"

#include "io/compression/magic.h"

enum {
    READ_SIZE = 256 << 10
};

void inspector_release(struct inspector *inspector)
{
    buffer_release(&inspector->first);
    buffer_release(&inspector->second);
}

static enum content_result open_file(const struct inspector *inspector, struct content *content,
                                     const struct tracked_file *file)
{
    return content_open(content, file->path, &file->status, inspector->encoding, inspector->error);
}

/* Opens the content, and reads its start into the first buffer. */
static enum content_result read_start(struct inspector *inspector, struct content *content,
                                      const struct tracked_file *file)
{
    inspector->first.size = 0;
    enum content_result result = open_file(inspector, content, file);
    if (result != CONTENT_OK)
        return result;
    return content_read(content, &inspector->first, MARK_SAMPLE, inspector->error);
}

enum content_result inspect_start(struct inspector *inspector, const struct tracked_file *file,
                                  struct slice *start)
{
    struct content content;
    enum content_result result = read_start(inspector, &content, file);
    content_close(&content);
    *start = buffer_slice(&inspector->first);
    return result;
}

static bool is_cut_magic(struct slice all)
{
    return all.size && all.size < MAGIC_MOST_BYTES && magic_find(all);
}

enum content_result inspect_size(struct inspector *inspector, struct tracked_file *file)
{
    struct content content;
    struct buffer *block = &inspector->first;
    enum content_result result = read_start(inspector, &content, file);
    file->seen_head = mark_head_of(buffer_slice(block), MARK_SAMPLE);
    if (result == CONTENT_OK && content.is_plain && is_cut_magic(buffer_slice(block)))
        result = CONTENT_UNFINISHED;
    file->seen = content.is_plain ? file->status.size : 0;
    while (result == CONTENT_OK && !content.is_plain && block->size) {
        file->seen += block->size;
        block->size = 0;
        result = content_read(&content, block, READ_SIZE, inspector->error);
    }
    content_close(&content);
    if (result != CONTENT_UNFINISHED)
        return result;
    file->is_unfinished = true;
    file->seen = 0;
    return CONTENT_OK;
}

enum content_result inspect_sameness(struct inspector *inspector, const struct tracked_file *file,
                                     const struct tracked_file *earlier, enum mark_check check,
                                     bool *is_same)
{
    *is_same = false;
    if (file->seen < earlier->taken.size)
        return CONTENT_OK;
    if (!earlier->taken.size) {
        struct slice start;
        enum content_result result = inspect_start(inspector, file, &start);
        *is_same = !earlier->seen || mark_head_of(start, earlier->seen) == earlier->seen_head;
        return result;
    }
    struct content content;
    struct marker marker;
    enum content_result result = open_file(inspector, &content, file);
    if (result == CONTENT_OK) {
        result = mark_reach(&earlier->taken, check, &content, &marker, &inspector->first,
                            inspector->error);
        *is_same = result == CONTENT_OK;
        if (result == CONTENT_CHANGED && !content.has_changed)
            result = CONTENT_OK;
    }
    content_close(&content);
    return result;
}

static void drop_front(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

/* Most files that differ do so at once, so the first block is small. */
static enum content_result compare(struct inspector *inspector, struct content *copy,
                                   struct content *original, struct mark *whole)
{
    struct buffer *ours = &inspector->first, *theirs = &inspector->second;
    struct marker marker = {0};
    theirs->size = 0;
    for (size_t size = MARK_SAMPLE;; size = READ_SIZE) {
        ours->size = 0;
        enum content_result result = content_read(copy, ours, size, inspector->error);
        if (result == CONTENT_OK && ours->size > theirs->size)
            result = content_read(original, theirs, ours->size - theirs->size, inspector->error);
        if (result != CONTENT_OK || !slice_starts_with(buffer_slice(theirs), buffer_slice(ours)))
            return result;
        if (!ours->size)
            break;
        marker_add(&marker, buffer_slice(ours));
        drop_front(theirs, ours->size);
    }
    *whole = marker_mark(&marker);
    return CONTENT_OK;
}

enum content_result inspect_copy(struct inspector *inspector, const struct tracked_file *file,
                                 const struct tracked_file *original, struct mark *whole)
{
    struct content ours, theirs = {0};
    *whole = (struct mark){0};
    enum content_result result = open_file(inspector, &ours, file);
    if (result == CONTENT_OK)
        result = open_file(inspector, &theirs, original);
    if (result == CONTENT_OK)
        result = compare(inspector, &ours, &theirs, whole);
    content_close(&ours);
    content_close(&theirs);
    return result;
}
