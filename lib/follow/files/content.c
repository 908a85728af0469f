#include "follow/files/content.h"

#include <errno.h>

#include "io/compression/magic.h"

static bool is_same_file(const struct storage_status *now, const struct storage_status *listed)
{
    return storage_have_same_identity(now, listed) && now->size >= listed->size;
}

static bool read_range(struct content *content, uint64_t offset, char *to, size_t size,
                       struct error *error)
{
    if (content->file->read(content->file, offset, to, size, error))
        return true;
    struct storage_status now;
    if (storage_stat(content->path, &now, &(struct error){0}))
        content->has_changed =
            !is_same_file(&now, &content->status) || now.modified != content->file->status.modified;
    return error_prefix(error, "%s: ", content->path);
}

/* A file that has been truncated and has grown again reads without error. It is found out because
 * the bytes before those that were just read are no longer the same. */
static bool check_overlap(struct content *content, struct error *error)
{
    char now[CONTENT_OVERLAP];
    size_t size = content->overlap_size;
    if (!size || storage_is_remote(content->path))
        return true;
    if (!read_range(content, content->offset - size, now, size, error))
        return false;
    content->has_changed = memcmp(now, content->overlap, size) != 0;
    return !content->has_changed;
}

static enum read_result read_stored(struct input *input, char *to, size_t *size,
                                    struct error *error)
{
    struct content *content = (struct content *)input;
    *size = MIN(*size, content->status.size - content->offset);
    content->has_met_end = !*size;
    if (!*size)
        return READ_END;
    if (!read_range(content, content->offset, to, *size, error) || !check_overlap(content, error))
        return READ_FAILED;
    content->offset += *size;
    content->overlap_size = MIN(*size, (size_t)CONTENT_OVERLAP);
    memcpy(content->overlap, to + *size - content->overlap_size, content->overlap_size);
    return READ_DATA;
}

static void close_stored(struct input *input)
{
    (void)input;
}

static enum content_result failure_of(const struct content *content)
{
    return content->has_changed ? CONTENT_CHANGED : CONTENT_FAILED;
}

enum content_result content_open(struct content *content, const char *path,
                                 const struct storage_status *status, const char *encoding,
                                 struct error *error)
{
    *content = (struct content){
        .stored = {.read = read_stored, .close = close_stored, .name = path, .descriptor = -1},
        .path = path,
        .status = *status,
        .file = storage_open_range(path, error)};
    if (!content->file)
        return errno == ENOENT ? CONTENT_CHANGED : CONTENT_FAILED;
    if (!is_same_file(&content->file->status, status))
        return CONTENT_CHANGED;
    char magic[MAGIC_MOST_BYTES];
    size_t size = MIN(sizeof magic, status->size);
    if (!read_range(content, 0, magic, size, error))
        return failure_of(content);
    if (content->file->will_read)
        content->file->will_read(content->file, 0, status->size);

    content->is_compressed = compression_is_recognised((struct slice){magic, size});
    content->is_plain = !content->is_compressed && !encoding;
    content->input = &content->stored;
    if (content->is_compressed)
        content->input = input_decompress(content->input);
    if (encoding)
        content->input = input_transcode(content->input, encoding, error);
    return content->input ? CONTENT_OK : CONTENT_FAILED;
}

enum content_result content_read(struct content *content, struct buffer *out, size_t size,
                                 struct error *error)
{
    for (size_t end = out->size + size; out->size < end;) {
        size_t room = end - out->size;
        if (!content->is_plain)
            room = MAX(room, (size_t)INPUT_LEAST_ROOM);
        enum read_result result =
            content->input->read(content->input, buffer_reserve(out, room), &room, error);
        if (result == READ_DATA)
            out->size += room;
        else if (result == READ_END)
            break;
        else if (content->has_changed || !content->has_met_end)
            return failure_of(content);
        else /* A conversion that fails at the very end has met half of a character. */
            return content->is_compressed ? CONTENT_UNFINISHED : CONTENT_OK;
    }
    return CONTENT_OK;
}

void content_seek(struct content *content, uint64_t offset)
{
    content->offset = MIN(offset, content->status.size);
    content->overlap_size = 0;
}

void content_close(struct content *content)
{
    if (content->input)
        content->input->close(content->input);
    if (content->file)
        content->file->close(content->file);
    content->input = NULL;
    content->file = NULL;
}
