/* The plain bytes are cut into blocks of one size, and any thread compresses each. So the result
 * depends only on those bytes, and on where they were flushed.
 *
 * A block of zstd is a frame. Blocks of gzip make up one member: each is a run of deflate's blocks
 * that ends on a whole byte, and may refer back to the end of the block before it.
 *
 * A flush compresses what the open block has so far, and that block then goes on. A live stream
 * of small writes thus compresses as well as it would in one piece. */
#include "io/compressor.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/libraries/library.h"
#include "base/task_ring.h"

enum {
    ROOM = 1 << 16, /* The least that is offered to zlib for its output. */
    GZIP_BLOCK = 256 << 10,
    GZIP_WINDOW = 1 << MAX_WBITS,
    ZSTD_BLOCK = 1 << 20,
    MOST_BLOCKS = 18
};

/* Deflate, with no name or time, from Unix. */
#define GZIP_HEADER "\x1F\x8B\x08\0\0\0\0\0\0\x03"

struct block {
    struct task task;
    struct buffer plain, stored;
    size_t done; /* The plain bytes that a flush has compressed already. */
    bool has_stream;
    ZSTD_CCtx *zstd;
    z_stream gzip;
    struct buffer window; /* For gzip: the end of the block before. */
    uLong checksum;
};

struct compressor {
    bool is_zstd, is_finished;
    struct task_ring blocks;
    struct buffer out;
    uLong checksum; /* For gzip: of the blocks that have been collected, as is their size. */
    uint64_t size;
    bool has_header;
};

static struct {
    __typeof__(ZSTD_createCCtx) *create;
    __typeof__(ZSTD_CCtx_setParameter) *set;
    __typeof__(ZSTD_compressStream2) *compress;
    __typeof__(ZSTD_isError) *is_error;
    __typeof__(ZSTD_freeCCtx) *free;
} zstd;

static bool load_zstd(struct error *error)
{
    static const struct library_function functions[] = {{"ZSTD_createCCtx", &zstd.create},
                                                        {"ZSTD_CCtx_setParameter", &zstd.set},
                                                        {"ZSTD_compressStream2", &zstd.compress},
                                                        {"ZSTD_isError", &zstd.is_error},
                                                        {"ZSTD_freeCCtx", &zstd.free},
                                                        {0}};
    static struct library library = {
        .file = "libzstd.so.1", .package = "libzstd1", .functions = functions};
    return library_load(&library, error);
}

struct slice compressor_strip_ending(struct slice name)
{
    if (slice_ends_with(name, SLICE(".gz")))
        name.size -= strlen(".gz");
    else if (slice_ends_with(name, SLICE(".zst")))
        name.size -= strlen(".zst");
    return name;
}

bool compressor_open(const char *name, struct compressor **compressor, struct error *error)
{
    bool is_zstd = slice_ends_with(slice_of(name), SLICE(".zst"));
    *compressor = NULL;
    if (!is_zstd && !slice_ends_with(slice_of(name), SLICE(".gz")))
        return true;
    if (is_zstd && !load_zstd(error))
        return false;
    *compressor = memory_zeroed(1, sizeof **compressor);
    (*compressor)->is_zstd = is_zstd;
    struct memory_meter *meter = memory_charge_to(NULL);
    size_t count = tasks_threads() > 1 ? MIN(tasks_threads() + 2, MOST_BLOCKS) : 1;
    task_ring_init(&(*compressor)->blocks, count, sizeof(struct block));
    memory_charge_to(meter);
    return true;
}

static void begin_deflating(struct block *block)
{
    if (block->has_stream)
        deflateReset(&block->gzip);
    else if (deflateInit2(&block->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
                          Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    block->has_stream = true;
    block->checksum = 0;
    if (block->window.size)
        deflateSetDictionary(&block->gzip, (const Bytef *)block->window.data,
                             (uInt)block->window.size);
}

static void deflate_rest(struct block *block, int flush)
{
    struct slice plain = slice_from(buffer_slice(&block->plain), block->done);
    z_stream *stream = &block->gzip;
    if (!block->done)
        begin_deflating(block);
    block->done = block->plain.size;
    block->checksum = crc32_z(block->checksum, (const Bytef *)plain.data, plain.size);
    stream->next_in = (const Bytef *)plain.data;
    stream->avail_in = (uInt)plain.size;
    do {
        stream->next_out = (Bytef *)buffer_reserve(&block->stored, ROOM);
        stream->avail_out = ROOM;
        deflate(stream, flush);
        block->stored.size += ROOM - stream->avail_out;
    } while (!stream->avail_out);
}

static void compress_rest_as_zstd(struct block *block, ZSTD_EndDirective directive)
{
    struct slice plain = slice_from(buffer_slice(&block->plain), block->done);
    if (!block->zstd) {
        block->zstd = zstd.create();
        if (!block->zstd)
            memory_exhausted();
        zstd.set(block->zstd, ZSTD_c_checksumFlag, 1);
    }
    block->done = block->plain.size;
    ZSTD_inBuffer in = {plain.data, plain.size, 0};
    /* With this much room, a whole frame is compressed without being copied first. */
    size_t room = ZSTD_COMPRESSBOUND(plain.size), held_back;
    do {
        ZSTD_outBuffer out = {buffer_reserve(&block->stored, room), room, 0};
        held_back = zstd.compress(block->zstd, &out, &in, directive);
        if (zstd.is_error(held_back)) /* With these settings, only an allocation can fail. */
            memory_exhausted();
        block->stored.size += out.pos;
    } while (held_back);
}

static void end_gzip_block(struct task *task)
{
    deflate_rest((struct block *)task, Z_SYNC_FLUSH);
}

static void end_zstd_block(struct task *task)
{
    compress_rest_as_zstd((struct block *)task, ZSTD_e_end);
}

static void pass_on(struct compressor *self, struct block *block)
{
    if (!self->is_zstd && !self->has_header)
        buffer_add(&self->out, SLICE(GZIP_HEADER));
    self->has_header = true;
    buffer_add(&self->out, buffer_slice(&block->stored));
    block->stored.size = 0;
}

/* Takes the output of a block that has ended, and empties it. */
static void collect(struct compressor *self, struct block *block)
{
    pass_on(self, block);
    if (!self->is_zstd)
        self->checksum = crc32_combine(self->checksum, block->checksum, (z_off_t)block->plain.size);
    self->size += block->plain.size;
    block->plain.size = block->done = 0;
}

static void start_block(struct compressor *self, const struct block *full)
{
    struct slice end = slice_from(buffer_slice(&full->plain), full->plain.size - GZIP_WINDOW);
    task_ring_start(&self->blocks, self->is_zstd ? end_zstd_block : end_gzip_block);
    if (task_ring_is_full(&self->blocks))
        collect(self, task_ring_take(&self->blocks));
    if (self->is_zstd)
        return;
    struct block *next = task_ring_next(&self->blocks);
    next->window.size = 0;
    buffer_add(&next->window, end);
}

/* A full block waits for one more byte, so that the last is empty only if all is. */
static void add_plain(struct compressor *self, struct slice plain)
{
    size_t block_size = self->is_zstd ? ZSTD_BLOCK : GZIP_BLOCK;
    while (plain.size) {
        struct block *block = task_ring_next(&self->blocks);
        size_t size = MIN(plain.size, block_size - block->plain.size);
        if (!size) {
            start_block(self, block);
            continue;
        }
        buffer_add(&block->plain, (struct slice){plain.data, size});
        plain = slice_from(plain, size);
    }
}

static void collect_started(struct compressor *self)
{
    while (!task_ring_is_empty(&self->blocks))
        collect(self, task_ring_take(&self->blocks));
}

static void flush(struct compressor *self)
{
    struct block *block = task_ring_next(&self->blocks);
    if (block->done == block->plain.size)
        return;
    if (self->is_zstd)
        compress_rest_as_zstd(block, ZSTD_e_flush);
    else
        deflate_rest(block, Z_SYNC_FLUSH);
    collect_started(self);
    pass_on(self, block);
}

static void finish(struct compressor *self)
{
    struct block *block = task_ring_next(&self->blocks);
    if (self->is_zstd)
        compress_rest_as_zstd(block, ZSTD_e_end);
    else
        deflate_rest(block, Z_FINISH);
    collect_started(self);
    collect(self, block);
    if (!self->is_zstd) {
        bytes_put_number(&self->out, self->checksum, 4);
        bytes_put_number(&self->out, self->size, 4);
    }
    self->is_finished = true;
}

struct slice compressor_take(struct compressor *compressor, struct slice plain,
                             enum compressor_step step)
{
    if (compressor->is_finished) /* A run that fails may prepare an output for a second time. */
        return SLICE("");
    /* Any thread may write, so the operator is not charged for this. */
    struct memory_meter *meter = memory_charge_to(NULL);
    compressor->out.size = 0;
    add_plain(compressor, plain);
    if (step == COMPRESSOR_FLUSH)
        flush(compressor);
    if (step == COMPRESSOR_FINISH)
        finish(compressor);
    memory_charge_to(meter);
    return buffer_slice(&compressor->out);
}

static void release_block(void *slot)
{
    struct block *block = slot;
    if (block->zstd)
        zstd.free(block->zstd);
    if (block->has_stream)
        deflateEnd(&block->gzip);
    buffer_release(&block->plain);
    buffer_release(&block->stored);
    buffer_release(&block->window);
}

void compressor_close(struct compressor *compressor)
{
    if (!compressor)
        return;
    struct memory_meter *meter = memory_charge_to(NULL);
    task_ring_release(&compressor->blocks, release_block);
    buffer_release(&compressor->out);
    memory_charge_to(meter);
    memory_free(compressor);
}
