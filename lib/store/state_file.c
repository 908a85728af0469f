#include "store/state_file.h"

#include <stdlib.h>

#include "base/hash.h"
#include "io/mapping.h"

#define MAGIC "etide state\n"
#define ID_SIZE sizeof(uint64_t)
enum {
    STEP = 2 << 20,
    WRITE_SIZE = 1 << 20
};

bool state_file_damaged(const struct state_file *file, struct error *error)
{
    return error_data(
        error,
        "%s: the state is damaged, and was left as it is; restore it, or run its batch again",
        file->path);
}

void state_file_let_go(struct state_file *file, const char *until)
{
    size_t size = (size_t)(until - file->mapped.data) / STEP * STEP;
    if (size > file->let_go)
        mapping_let_go(file->mapped, size);
    file->let_go = size;
}

static uint64_t checksum_of(struct state_file *file, struct slice bytes)
{
    struct checksum *checksum = checksum_start();
    for (size_t at = 0; at < bytes.size; at += STEP) {
        checksum_add(checksum, (struct slice){bytes.data + at, MIN(STEP, bytes.size - at)});
        state_file_let_go(file, bytes.data + at);
    }
    uint64_t value = checksum_value(checksum);
    memory_free(checksum);
    return value;
}

/* Leaves all between the version and the checksum as the body. */
static bool open_unchecked(struct state_file *file, const char *path, struct error *error)
{
    *file = (struct state_file){.path = path, .mapped = SLICE("")};
    if (!mapping_open(file->path, &file->mapped, error))
        return false;
    if (!slice_starts_with(file->mapped, SLICE(MAGIC)) ||
        file->mapped.size < strlen(MAGIC) + sizeof(uint64_t))
        return state_file_damaged(file, error);
    file->body.rest = slice_between(file->mapped.data + strlen(MAGIC),
                                    slice_end(file->mapped) - sizeof(uint64_t));
    uint64_t version = file->version = codec_take_count(&file->body);
    if ((file->is_newer = version > STATE_FORMAT))
        return error_data(error,
                          "%s: the state has format %llu, from a newer etide, and was left as it "
                          "is; use that release",
                          path, (unsigned long long)version);
    return version || state_file_damaged(file, error);
}

/* Takes the IDs of the segments off the end of the body. Their count and checksum follow them. */
static bool take_segment_ids(struct state_file *file, struct slice *ids)
{
    struct slice *body = &file->body.rest;
    *ids = SLICE("");
    if (file->version < 3)
        return true;
    if (body->size < 2 * ID_SIZE)
        return false;
    const char *end = slice_end(*body) - 2 * ID_SIZE;
    uint64_t count = load_word(end);
    if (count > (size_t)(end - body->data) / ID_SIZE)
        return false;
    *ids = slice_between(end - count * ID_SIZE, end);
    *body = slice_between(body->data, ids->data);
    return codec_has_checksum(*ids, load_word(end + ID_SIZE));
}

bool state_file_list_segments(const char *path, struct buffer *ids)
{
    struct state_file file;
    struct slice listed;
    bool is_known =
        open_unchecked(&file, path, &(struct error){0}) && take_segment_ids(&file, &listed);
    if (is_known)
        buffer_add(ids, listed);
    state_file_close(&file);
    return is_known;
}

bool state_file_open(struct state_file *file, const char *path, struct error *error)
{
    if (!open_unchecked(file, path, error))
        return false;
    struct slice checked = {file->mapped.data, file->mapped.size - sizeof(uint64_t)}, ids;
    if (checksum_of(file, checked) != load_word(slice_end(checked)) ||
        !take_segment_ids(file, &ids))
        return state_file_damaged(file, error);
    struct slice header = codec_take_bytes(&file->body);
    file->header = json_loadb(header.data, header.size, 0, NULL);
    return json_is_object(file->header) || state_file_damaged(file, error);
}

void state_file_close(struct state_file *file)
{
    mapping_close(file->mapped);
    json_decref(file->header);
    *file = (struct state_file){0};
}

void state_file_begin(const json_t *header, struct buffer *out)
{
    char *text = json_dumps(header, JSON_COMPACT);
    buffer_add(out, SLICE(MAGIC));
    codec_put_count(out, STATE_FORMAT);
    codec_put_bytes(out, slice_of(text));
    free(text);
}

static bool write_text(struct state_writer *writer, struct error *error)
{
    struct slice bytes = buffer_slice(&writer->text);
    if (!writer->checksum)
        writer->checksum = checksum_start();
    checksum_add(writer->checksum, bytes);
    writer->written += bytes.size;
    writer->text.size = 0;
    return !writer->output || output_write(writer->output, bytes, error);
}

bool state_writer_drain(struct state_writer *writer, struct error *error)
{
    return writer->text.size < WRITE_SIZE || write_text(writer, error);
}

bool state_writer_finish(struct state_writer *writer, struct error *error)
{
    struct slice ids = buffer_slice(&writer->segment_ids);
    buffer_add(&writer->text, ids);
    bytes_put_number(&writer->text, ids.size / ID_SIZE, sizeof(uint64_t));
    bytes_put_number(&writer->text, hash_checksum(ids), sizeof(uint64_t));
    if (!write_text(writer, error))
        return false;
    bytes_put_number(&writer->text, checksum_value(writer->checksum), sizeof(uint64_t));
    return write_text(writer, error);
}

void state_writer_release(struct state_writer *writer)
{
    memory_free(writer->checksum);
    buffer_release(&writer->text);
    buffer_release(&writer->segment_ids);
}
