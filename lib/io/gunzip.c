/* Inflates input that starts with gzip's magic. gzread is no use here: it hides truncation, and
 * waits for a full buffer on a pipe. */
#include "io/input.h"

#include <zlib.h>

#include "base/memory.h"

enum {
    MAGIC_SIZE = 2,
    COMPRESSED_BYTES = 1 << 16
};

struct gunzip {
    struct input input;
    struct input *inner;
    enum {
        UNDECIDED,
        PLAIN,
        IN_MEMBER,
        BETWEEN_MEMBERS
    } state;
    bool inner_ended;
    z_stream stream;
    unsigned char bytes[COMPRESSED_BYTES];
};

static enum read_result refill(struct gunzip *self, size_t room, struct error *error)
{
    if (self->inner_ended)
        return READ_END;
    size_t kept = self->stream.avail_in;
    enum read_result result =
        self->inner->read(self->inner, (char *)self->bytes + kept, &room, error);
    self->stream.next_in = self->bytes;
    self->stream.avail_in += result == READ_DATA ? (uInt)room : 0;
    self->inner_ended = result == READ_END;
    return result;
}

static enum read_result decide(struct gunzip *self, struct error *error)
{
    while (!self->stream.avail_in ||
           (self->stream.avail_in < MAGIC_SIZE && self->bytes[0] == 0x1F)) {
        enum read_result result = refill(self, MAGIC_SIZE, error);
        if (result == READ_END)
            break;
        if (result != READ_DATA)
            return result;
    }
    bool magic =
        self->stream.avail_in >= MAGIC_SIZE && self->bytes[0] == 0x1F && self->bytes[1] == 0x8B;
    self->state = magic ? IN_MEMBER : PLAIN;
    if (magic && inflateInit2(&self->stream, MAX_WBITS + 16) != Z_OK) {
        error_write(error, ERROR_DATA, "%s: cannot start zlib", self->input.name);
        return READ_FAILED;
    }
    return READ_DATA;
}

static enum read_result read_plain(struct gunzip *self, char *to, size_t *size, struct error *error)
{
    if (!self->stream.avail_in)
        return self->inner_ended ? READ_END : self->inner->read(self->inner, to, size, error);
    *size = self->stream.avail_in;
    memcpy(to, self->bytes, *size);
    self->stream.avail_in = 0;
    return READ_DATA;
}

/* Tapes and some archivers pad a file with zeros, which gzip(1) also ignores. */
static void start_next_member(struct gunzip *self)
{
    z_stream *stream = &self->stream;
    for (; stream->avail_in && !*stream->next_in; stream->avail_in--)
        stream->next_in++;
    if (stream->avail_in && inflateReset(stream) == Z_OK)
        self->state = IN_MEMBER;
}

static enum read_result read_compressed(struct gunzip *self, char *to, size_t *size,
                                        struct error *error)
{
    z_stream *stream = &self->stream;
    for (;;) {
        if (self->state == BETWEEN_MEMBERS)
            start_next_member(self);
        stream->next_out = (unsigned char *)to;
        stream->avail_out = (uInt)*size;
        int status = self->state == IN_MEMBER ? inflate(stream, Z_SYNC_FLUSH) : Z_OK;
        if (status == Z_STREAM_END)
            self->state = BETWEEN_MEMBERS;
        if (stream->avail_out < *size) { /* A fault shows again on the next call. */
            *size -= stream->avail_out;
            return READ_DATA;
        }
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
            error_write(error, ERROR_DATA,
                        "%s: the gzip data is damaged (%s); fetch the file again", self->input.name,
                        stream->msg ? stream->msg : zError(status));
            return READ_FAILED;
        }
        enum read_result result =
            stream->avail_in ? READ_DATA : refill(self, sizeof self->bytes, error);
        if (result == READ_END && self->state == IN_MEMBER) {
            error_write(
                error, ERROR_DATA,
                "%s: the gzip data is truncated; fetch the file again, or wait until it is written",
                self->input.name);
            return READ_FAILED;
        }
        if (result != READ_DATA)
            return result;
    }
}

static enum read_result read_gunzip(struct input *input, char *to, size_t *size,
                                    struct error *error)
{
    struct gunzip *self = (struct gunzip *)input;
    enum read_result result = self->state == UNDECIDED ? decide(self, error) : READ_DATA;
    if (result != READ_DATA)
        return result;
    return self->state == PLAIN ? read_plain(self, to, size, error)
                                : read_compressed(self, to, size, error);
}

static void close_gunzip(struct input *input)
{
    struct gunzip *self = (struct gunzip *)input;
    if (self->state >= IN_MEMBER)
        inflateEnd(&self->stream);
    self->inner->close(self->inner);
    memory_free(self);
}

struct input *input_gunzip(struct input *inner)
{
    struct gunzip *self = memory_zeroed(1, sizeof *self);
    self->input = (struct input){.read = read_gunzip,
                                 .close = close_gunzip,
                                 .name = inner->name,
                                 .descriptor = inner->descriptor,
                                 .may_block = inner->may_block};
    self->inner = inner;
    return &self->input;
}
