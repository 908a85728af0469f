#include "output/made_rows.h"

#include "base/task_ring.h"

enum {
    USUAL_TEXT = 192 << 10, /* Of one piece. */
    MOST_TEXT = 4 * USUAL_TEXT,
    FIRST_ITEMS = 64,
    MOST_ITEMS = 4096,
    MOST_PIECES = 16,
    AHEAD = 8
};

struct piece {
    struct task task;
    const struct row_maker *maker;
    struct row_formatter *formatter;
    void *room;
    struct buffer text;
    size_t count;
    size_t formatted; /* The sink must be given the rest itself. */
    uint64_t rows;    /* In `text`. */
    const void *items[MOST_ITEMS];
};

struct writing {
    struct row_maker *maker;
    struct sink *sink;
    void *room;
    size_t piece_items;
    bool has_ended;
};

static void release_room(const struct row_maker *maker, void *room)
{
    if (maker->release)
        maker->release(room);
    memory_free(room);
}

static void release_piece(void *slot)
{
    struct piece *piece = slot;
    if (piece->formatter)
        piece->formatter->close(piece->formatter);
    if (piece->room)
        release_room(piece->maker, piece->room);
    buffer_release(&piece->text);
}

static void format_piece(struct task *task)
{
    struct piece *piece = (struct piece *)task;
    size_t done = 0;
    uint64_t rows = 0;
    piece->text.size = 0;
    for (; piece->formatter && done < piece->count && piece->text.size < MOST_TEXT; done++) {
        if (piece->maker->prefetch && done + 2 * (size_t)AHEAD < piece->count) {
            __builtin_prefetch(piece->items[done + 2 * (size_t)AHEAD]);
            piece->maker->prefetch(piece->items[done + AHEAD]);
        }
        struct row row = piece->maker->make(piece->maker, piece->items[done], piece->room);
        if (row.edits && !piece->formatter->format(piece->formatter, &row, &piece->text))
            break;
        rows += row.edits != NULL;
    }
    piece->rows = rows;
    piece->formatted = done;
}

static bool write_item(const struct writing *self, const void *item, struct error *error)
{
    struct row row = self->maker->make(self->maker, item, self->room);
    return !row.edits || sink_write(self->sink, &row, error);
}

static bool write_alone(struct writing *self, uint64_t count, struct error *error)
{
    for (; count && !self->has_ended; count--) {
        const void *item = self->maker->next(self->maker);
        self->has_ended = !item;
        if (item && !write_item(self, item, error))
            return false;
    }
    return true;
}

static bool write_piece(struct writing *self, struct piece *piece, struct error *error)
{
    if (piece->text.size) {
        self->piece_items = MIN(piece->formatted * USUAL_TEXT / piece->text.size + 1, MOST_ITEMS);
        if (!sink_take_text(self->sink, &piece->text, piece->rows, error))
            return false;
    }
    for (size_t i = piece->formatted; i < piece->count; i++)
        if (!write_item(self, piece->items[i], error))
            return false;
    return true;
}

static void start_piece(struct writing *self, struct task_ring *ring)
{
    struct piece *piece = task_ring_next(ring);
    piece->maker = self->maker;
    if (!piece->formatter)
        piece->formatter = sink_open_formatter(self->sink);
    if (!piece->room)
        piece->room = memory_zeroed(1, self->maker->room_size);
    for (piece->count = 0; piece->count < self->piece_items; piece->count++) {
        piece->items[piece->count] = self->maker->next(self->maker);
        self->has_ended = !piece->items[piece->count];
        if (self->has_ended)
            break;
    }
    task_ring_start(ring, format_piece);
}

static bool write_in_pieces(struct writing *self, struct error *error)
{
    struct task_ring ring;
    bool written = true;
    task_ring_init(&ring, MIN(2 * tasks_threads(), MOST_PIECES), sizeof(struct piece));
    while (written && !(self->has_ended && task_ring_is_empty(&ring))) {
        if (self->has_ended || task_ring_is_full(&ring))
            written = write_piece(self, task_ring_take(&ring), error);
        else
            start_piece(self, &ring);
    }
    task_ring_release(&ring, release_piece);
    return written;
}

bool made_rows_write(struct row_maker *maker, struct sink *sink, struct error *error)
{
    struct writing self = {.maker = maker,
                           .sink = sink,
                           .room = memory_zeroed(1, maker->room_size),
                           .piece_items = FIRST_ITEMS};
    bool written = write_alone(&self, maker->rows_alone, error);
    if (written && !self.has_ended) {
        if (tasks_threads() > 1 && sink_can_format_anywhere(sink))
            written = write_in_pieces(&self, error);
        else
            written = write_alone(&self, UINT64_MAX, error);
    }
    release_room(maker, self.room);
    return written;
}
