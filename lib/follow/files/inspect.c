#include "follow/files/inspect.h"

#include "io/compression/magic.h"
#include "io/folder.h"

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
    if (!storage_is_remote(file->path))
        file->born = path_birth_time(file->path, file->status.identity[1]);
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
    if (result == CONTENT_FAILED)
        error_write_note(inspector->error, "to go on without it, move it out of SOURCE");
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
        buffer_drop_front(theirs, ours->size);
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

/* Moves the marker past the whole lines in `text`, and stops after the one that is looked for. */
static bool pass_lines(struct buffer *text, uint64_t line_hash, struct marker *marker)
{
    struct slice rest = buffer_slice(text);
    bool is_found = false;
    while (!is_found && memchr(rest.data, '\n', rest.size))
        is_found = mark_line_of(slice_take_line(&rest)) == line_hash;
    marker_add(marker, slice_between(buffer_slice(text).data, rest.data));
    buffer_drop_front(text, text->size - rest.size);
    return is_found;
}

enum content_result inspect_line(struct inspector *inspector, const struct tracked_file *file,
                                 uint64_t line_hash, struct mark *until_line)
{
    struct content content;
    struct marker marker = {0};
    struct buffer *text = &inspector->first;
    *until_line = (struct mark){0};
    text->size = 0;
    enum content_result result = open_file(inspector, &content, file);
    while (result == CONTENT_OK && !until_line->size) {
        size_t before = text->size;
        result = content_read(&content, text, READ_SIZE, inspector->error);
        if (text->size == before)
            break;
        if (pass_lines(text, line_hash, &marker))
            *until_line = marker_mark(&marker);
    }
    content_close(&content);
    return result;
}
