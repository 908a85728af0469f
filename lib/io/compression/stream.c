/* Decompresses an input that starts with a codec's magic, and passes any other through.
 *
 * Compressed input is any number of streams, one after another, each known by its own magic. It may
 * end only between two of them. The libraries' own file readers are no use here: some hide
 * truncation, and all wait for a full buffer on a pipe. */
#include "io/input.h"

#include "io/compression/codec.h"
#include "io/compression/magic.h"

enum {
    STORED_BYTES = 64 << 10,
    SKIPPABLE_HEADER_BYTES = 8 /* The magic, and the size of what follows. */
};

enum phase {
    UNDECIDED,
    PLAIN,
    BETWEEN_STREAMS,
    IN_STREAM,
    IN_SKIPPABLE_FRAME,
    FAILED
};

struct decompressor {
    struct input input;
    struct input *inner;
    bool inner_ended;
    enum phase phase;
    const char *kind;          /* The name of the last magic, for messages. */
    const struct codec *codec; /* Of the last stream. */
    void *state;
    bool is_starved; /* The last step took all the input, and wrote nothing. */
    uint64_t to_skip;
    bool is_announced; /* pzstd has said that a stream follows. */
    struct error failure;
    struct slice unread; /* Within `stored`. */
    char stored[STORED_BYTES];
};

/* Reads after what is unread, which is at most a few bytes. */
static enum read_result refill(struct decompressor *self, struct error *error)
{
    if (self->inner_ended)
        return READ_END;
    size_t kept = self->unread.size;
    /* Plain text should go straight to its reader, so little is read until it is ruled out. */
    size_t size = self->phase == UNDECIDED ? MAGIC_MOST_BYTES : sizeof self->stored - kept;
    memmove(self->stored, self->unread.data, kept);
    enum read_result result = self->inner->read(self->inner, self->stored + kept, &size, error);
    self->unread = (struct slice){self->stored, result == READ_DATA ? kept + size : kept};
    self->inner_ended = result == READ_END;
    return result;
}

static enum read_result decide(struct decompressor *self, struct error *error)
{
    for (;;) {
        const struct magic *magic = magic_find(self->unread);
        if (!magic || (self->inner_ended && self->unread.size < magic->shortest_cut)) {
            self->phase = PLAIN;
            return READ_DATA;
        }
        if (self->inner_ended || self->unread.size >= magic->bytes.size) {
            self->phase = BETWEEN_STREAMS;
            self->kind = magic->name;
            return READ_DATA;
        }
        enum read_result result = refill(self, error);
        if (result == READ_BLOCKED || result == READ_FAILED)
            return result;
    }
}

static enum read_result read_plain(struct decompressor *self, char *to, size_t *size,
                                   struct error *error)
{
    if (!self->unread.size)
        return self->inner_ended ? READ_END : self->inner->read(self->inner, to, size, error);
    *size = MIN(*size, self->unread.size);
    memcpy(to, self->unread.data, *size);
    self->unread = slice_from(self->unread, *size);
    return READ_DATA;
}

/* The problem completes "the gzip data". */
static void fail(struct decompressor *self, const char *problem)
{
    error_write(&self->failure, ERROR_DATA, "%s: the %s data %s", self->input.name, self->kind,
                problem);
    self->phase = FAILED;
}

static void fail_as_damaged(struct decompressor *self, const char *reason)
{
    error_write(&self->failure, ERROR_DATA, "%s: the %s data is damaged (%s); fetch the file again",
                self->input.name, self->kind, reason);
    self->phase = FAILED;
}

static void begin_stream(struct decompressor *self, const struct codec *codec)
{
    if (!codec_load(codec, &self->failure)) {
        error_write_prefix(&self->failure, "%s: cannot read %s: ", self->input.name, codec->name);
        self->phase = FAILED;
        return;
    }
    if (codec != self->codec) {
        if (self->codec)
            self->codec->close(self->state);
        self->codec = codec;
        self->state = codec->open();
    }
    codec->begin(self->state);
    self->phase = IN_STREAM;
    self->is_announced = false;
}

/* pzstd puts the size of each stream in a skippable frame before it. */
static void begin_skippable_frame(struct decompressor *self)
{
    self->is_announced = slice_starts_with(self->unread, SLICE("\x50\x2A\x4D\x18\4\0\0\0"));
    self->to_skip = SKIPPABLE_HEADER_BYTES + (load_word(self->unread.data) >> 32);
    self->phase = IN_SKIPPABLE_FRAME;
}

/* This and the next two are false if they can do nothing without more input. */
static bool find_stream(struct decompressor *self)
{
    if (self->codec && self->codec->may_be_padded)
        while (self->unread.size && !*self->unread.data)
            self->unread = slice_from(self->unread, 1);
    const struct magic *magic = magic_find(self->unread);
    if (!magic) {
        fail_as_damaged(self, "other bytes follow its end");
        return true;
    }
    if (self->unread.size < magic->bytes.size)
        return false;
    self->kind = magic->name;
    if (magic->codec)
        begin_stream(self, magic->codec);
    else if (magic->refusal)
        fail(self, magic->refusal);
    else if (self->unread.size >= SKIPPABLE_HEADER_BYTES)
        begin_skippable_frame(self);
    return self->phase != BETWEEN_STREAMS;
}

static bool skip_frame(struct decompressor *self)
{
    size_t size = MIN(self->to_skip, self->unread.size);
    self->unread = slice_from(self->unread, size);
    self->to_skip -= size;
    if (!self->to_skip)
        self->phase = BETWEEN_STREAMS;
    return size > 0;
}

static bool take_step(struct decompressor *self, char *to, size_t room, size_t *written)
{
    /* A quiet pipe may be tried any number of times, and zstd fails after 16 idle steps. */
    if (self->is_starved && !self->unread.size)
        return false;
    struct codec_flow flow = {.from = self->unread, .to = to, .room = MIN(room, CODEC_MOST_BYTES)};
    enum codec_step step = self->codec->step(self->state, &flow);
    bool has_taken = flow.from.size < self->unread.size;
    self->unread = flow.from;
    *written = (size_t)(flow.to - to);
    self->is_starved = step == STEP_GOING && !*written && !self->unread.size;
    if (step == STEP_ENDED)
        self->phase = BETWEEN_STREAMS;
    else if (step == STEP_DAMAGED)
        fail_as_damaged(self, flow.problem);
    else if (step == STEP_REFUSED)
        fail(self, flow.problem);
    else if (!has_taken && !*written && self->unread.size)
        fail_as_damaged(self, "it leads nowhere");
    return self->phase != IN_STREAM || self->unread.size > 0;
}

/* There has been a stream, and nothing since that needs more. */
static bool may_end(const struct decompressor *self)
{
    return self->codec && self->phase == BETWEEN_STREAMS && !self->unread.size &&
           !self->is_announced;
}

/* What a step wrote before it failed is returned first. The failure shows on the next call. */
static enum read_result read_compressed(struct decompressor *self, char *to, size_t *size,
                                        struct error *error)
{
    while (self->phase != FAILED) {
        size_t written = 0;
        bool can_go_on;
        if (self->phase == BETWEEN_STREAMS)
            can_go_on = find_stream(self);
        else if (self->phase == IN_SKIPPABLE_FRAME)
            can_go_on = skip_frame(self);
        else
            can_go_on = take_step(self, to, *size, &written);
        if (written) {
            *size = written;
            return READ_DATA;
        }
        enum read_result result = can_go_on ? READ_DATA : refill(self, error);
        if (result == READ_END && !may_end(self))
            fail(self, "is truncated; fetch the file again, or wait until it is written");
        else if (result != READ_DATA)
            return result;
    }
    *error = self->failure;
    return READ_FAILED;
}

static enum read_result read_decompressor(struct input *input, char *to, size_t *size,
                                          struct error *error)
{
    struct decompressor *self = (struct decompressor *)input;
    enum read_result result = self->phase == UNDECIDED ? decide(self, error) : READ_DATA;
    if (result != READ_DATA)
        return result;
    return self->phase == PLAIN ? read_plain(self, to, size, error)
                                : read_compressed(self, to, size, error);
}

bool input_has_window(const struct input *input)
{
    const struct codec *codec = ((const struct decompressor *)input)->codec;
    return codec == &codec_zstd || codec == &codec_xz || codec == &codec_bzip2;
}

static void close_decompressor(struct input *input)
{
    struct decompressor *self = (struct decompressor *)input;
    if (self->codec)
        self->codec->close(self->state);
    self->inner->close(self->inner);
    memory_free(self);
}

struct input *input_decompress(struct input *inner)
{
    struct decompressor *self = memory_zeroed(1, sizeof *self);
    self->input = (struct input){.read = read_decompressor,
                                 .close = close_decompressor,
                                 .name = inner->name,
                                 .descriptor = inner->descriptor,
                                 .may_block = inner->may_block};
    self->inner = inner;
    self->unread.data = self->stored;
    return &self->input;
}
