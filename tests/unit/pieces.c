#include "pieces.h"

#include "support.h"

struct pieces {
    struct input input;
    struct slice rest;
    size_t piece;
    size_t tries;
};

static enum read_result read_piece(struct input *input, char *to, size_t *size, struct error *error)
{
    struct pieces *self = (struct pieces *)input;
    (void)error;
    assert_true(*size >= INPUT_LEAST_ROOM);
    /* A large piece keeps its reader waiting for many tries, as a quiet pipe does. */
    if (++self->tries % (self->piece < 1000 ? 2 : 40))
        return READ_BLOCKED;
    *size = MIN(MIN(*size, self->piece), self->rest.size);
    memcpy(to, self->rest.data, *size);
    self->rest = slice_from(self->rest, *size);
    return *size ? READ_DATA : READ_END;
}

static void close_pieces(struct input *input)
{
    (void)input;
}

enum read_result decompress_in_pieces(struct slice stored, size_t piece, size_t room, size_t most,
                                      struct buffer *out, struct error *error)
{
    struct pieces pieces = {
        .input = {.read = read_piece, .close = close_pieces, .name = "pieces", .may_block = true},
        .rest = stored,
        .piece = piece};
    struct input *input = input_decompress(&pieces.input);
    enum read_result result = READ_BLOCKED;
    while (result == READ_BLOCKED || (result == READ_DATA && out->size <= most)) {
        size_t size = room;
        result = input->read(input, buffer_reserve(out, room), &size, error);
        if (result == READ_DATA) {
            assert_in_range(size, 1, room);
            out->size += size;
        }
    }
    input->close(input);
    return result;
}
