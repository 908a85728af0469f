#include "format/parquet/write/encoder.h"

#include "base/tasks.h"

enum {
    TASKS_FOR_THREAD = 4,
    LEAST_TO_SHARE = 32 << 10 /* Bytes of rows. Fewer are not worth waking a thread for. */
};

struct leaf_task {
    struct task task;
    const struct row_encoder *encoder;
    size_t first, end;
    bool finishes;
};

void row_encoder_measure(struct row_encoder *encoder)
{
    encoder->chunks_size = 0;
    for (size_t leaf = 0; leaf < encoder->leaves; leaf++)
        encoder->chunks_size += chunk_size(&encoder->chunks[leaf]);
}

void row_encoder_init(struct row_encoder *encoder, struct chunk *chunks, size_t leaves)
{
    *encoder =
        (struct row_encoder){.chunks = chunks, .leaves = leaves, .round_size = LARGEST_ROUND};
    row_encoder_measure(encoder);
}

static void wait_for_round(struct row_encoder *encoder)
{
    for (size_t i = 0; i < encoder->task_count; i++)
        task_wait(&encoder->tasks[i].task);
}

void row_encoder_release(struct row_encoder *encoder)
{
    wait_for_round(encoder);
    memory_free(encoder->tasks);
    buffer_release(&encoder->gathered);
    buffer_release(&encoder->encoding);
    *encoder = (struct row_encoder){0};
}

static void encode_leaves(struct task *task)
{
    const struct leaf_task *self = (const struct leaf_task *)task;
    const struct row_encoder *encoder = self->encoder;
    for (size_t leaf = self->first; leaf < self->end; leaf++) {
        chunk_add_rows(&encoder->chunks[leaf], buffer_slice(&encoder->encoding), encoder->leaves);
        if (self->finishes)
            chunk_finish(&encoder->chunks[leaf]);
    }
}

static void make_tasks(struct row_encoder *encoder)
{
    size_t count = MIN(encoder->leaves, tasks_threads() * TASKS_FOR_THREAD);
    encoder->tasks = memory_alloc(count * sizeof *encoder->tasks);
    encoder->task_count = count;
    for (size_t i = 0; i < count; i++)
        encoder->tasks[i] = (struct leaf_task){.encoder = encoder,
                                               .first = encoder->leaves * i / count,
                                               .end = encoder->leaves * (i + 1) / count};
}

static void start_round(struct row_encoder *encoder, bool finishes)
{
    wait_for_round(encoder);
    row_encoder_measure(encoder);
    struct buffer emptied = encoder->encoding;
    emptied.size = 0;
    encoder->encoding = encoder->gathered;
    encoder->gathered = emptied;

    if (!encoder->tasks && encoder->encoding.size < LEAST_TO_SHARE) {
        struct leaf_task all = {.encoder = encoder, .end = encoder->leaves, .finishes = finishes};
        encode_leaves(&all.task);
        return;
    }
    if (!encoder->tasks)
        make_tasks(encoder);
    for (size_t i = 0; i < encoder->task_count; i++) {
        encoder->tasks[i].finishes = finishes;
        task_start(&encoder->tasks[i].task, encode_leaves);
    }
}

/* A round ends before the row that would overfill it, so that its buffer need not double. */
static char *make_room(struct row_encoder *encoder, size_t size)
{
    struct buffer *gathered = &encoder->gathered;
    if (UNLIKELY(gathered->size + size > encoder->round_size) && gathered->size)
        start_round(encoder, false);
    if (UNLIKELY(gathered->size + size > gathered->capacity)) {
        size_t doubled = MIN(gathered->capacity * 2, encoder->round_size);
        gathered->capacity = MAX(doubled, gathered->size + size);
        gathered->data = memory_resize(gathered->data, gathered->capacity);
    }
    gathered->size += size;
    return gathered->data + gathered->size - size;
}

void row_encoder_add(struct row_encoder *encoder, const struct shredder *row)
{
    leaf_row_write(row, encoder->leaves, make_room(encoder, leaf_row_size(row, encoder->leaves)));
}

void row_encoder_add_packed(struct row_encoder *encoder, struct slice row)
{
    memcpy(make_room(encoder, row.size), row.data, row.size);
}

void row_encoder_finish(struct row_encoder *encoder)
{
    start_round(encoder, true);
    wait_for_round(encoder);
}
