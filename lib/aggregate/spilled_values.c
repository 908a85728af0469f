/* The values of median, pNN, distinct, collect and increase, once they are on disk. Each spill
 * writes one piece, in the state's own encoding; merging two states only joins their lists of
 * pieces. */
#include "aggregate/state.h"

/* About what a value takes in memory, beyond its encoding. */
enum {
    VALUE_OVERHEAD = 96,
    PIECE_READ_SIZE = 256
};

/* The values that are still in memory arrived after those on disk. */
#define AFTER_ALL_PIECES (UINT64_C(1) << 63)

struct value_store {
    struct workspace *workspace;
    struct spool pieces;
    struct spool_reader reader;
    struct buffer bytes;
};

struct piece {
    uint64_t offset, size, count;
    uint64_t arrivals; /* How many records had arrived before its first value. */
};

struct spilled {
    size_t count, capacity;
    struct piece pieces[];
};

static void add_piece(struct spilled **list, struct piece piece)
{
    size_t count = *list ? (*list)->count : 0;
    if (!*list || count == (*list)->capacity) {
        *list = memory_resize(*list, sizeof **list + (count * 2 + 1) * sizeof piece);
        (*list)->capacity = count * 2 + 1;
    }
    (*list)->pieces[count] = piece;
    (*list)->count = count + 1;
}

void spilled_merge(struct spilled **into, const struct spilled *from)
{
    for (size_t i = 0; i < from->count; i++)
        add_piece(into, from->pieces[i]);
}

static void put_piece(struct buffer *out, struct piece piece)
{
    codec_put_count(out, piece.count);
    codec_put_count(out, piece.offset);
    codec_put_count(out, piece.size);
}

/* The values that are still in memory, encoded in the store's buffer. */
static struct piece encode_held(struct value_store *store, const struct state_type *type,
                                void *state)
{
    store->bytes.size = 0;
    type->encode(state, &store->bytes);
    uint64_t count = codec_take_count(&(struct byte_reader){buffer_slice(&store->bytes), false});
    return (struct piece){
        .offset = spool_size(&store->pieces), .size = store->bytes.size, .count = count};
}

void spilled_put(struct aggregates *aggregates, const struct state_type *type, void *state,
                 struct workspace *workspace, struct buffer *out)
{
    struct value_store *store = aggregates->store;
    struct error error;
    if (!store) {
        store = aggregates->store = memory_alloc(sizeof *store);
        *store =
            (struct value_store){.workspace = workspace,
                                 .reader = {.spool = &store->pieces, .read_size = PIECE_READ_SIZE}};
    }
    const struct spilled *list = *spilled_of(type, state);
    for (size_t i = 0; list && i < list->count; i++)
        put_piece(out, list->pieces[i]);
    struct piece piece = encode_held(store, type, state);
    if (piece.count) {
        if (spool_add(&store->pieces, buffer_slice(&store->bytes), &error))
            put_piece(out, piece);
        else
            workspace_fail(workspace, &error);
    }
    codec_put_count(out, 0); /* No piece is empty, so this ends the list. */
    if (store->bytes.size > budget_share(workspace->budget, 64))
        buffer_release(&store->bytes);
}

void spilled_take(const struct state_type *type, void *state, struct byte_reader *reader,
                  uint64_t *arrivals)
{
    for (;;) {
        struct piece piece = {.count = codec_take_count(reader), .arrivals = *arrivals};
        if (!piece.count)
            return;
        piece.offset = codec_take_count(reader);
        piece.size = codec_take_count(reader);
        add_piece(spilled_of(type, state), piece);
        *arrivals += piece.count;
    }
}

static struct byte_reader read_piece(struct value_store *store, const struct piece *piece)
{
    struct byte_reader reader = {SLICE(""), false};
    struct error error;
    store->reader.offset = piece->offset;
    if (!spool_read(&store->reader, &reader.rest, &error))
        workspace_fail(store->workspace, &error);
    return reader;
}

static uint64_t loaded_size(const struct spilled *list)
{
    uint64_t size = 0;
    for (size_t i = 0; i < list->count; i++)
        size += list->pieces[i].size + list->pieces[i].count * VALUE_OVERHEAD;
    return size;
}

/* A state with all the values in memory, for unload to free. */
static void *load(struct value_store *store, const struct state_type *type, const void *state)
{
    const struct spilled *list = *spilled_of(type, state);
    void *whole = memory_zeroed(1, type->size);
    struct error error;
    if (loaded_size(list) > budget_share(store->workspace->budget, 1)) {
        budget_exceeded(store->workspace->budget,
                        "use smaller groups: all of one group's values must fit for collect, "
                        "--partial and --state",
                        &error);
        workspace_fail(store->workspace, &error);
        return whole;
    }
    for (size_t i = 0; i < list->count; i++) {
        struct byte_reader reader = read_piece(store, &list->pieces[i]);
        type->decode(whole, &reader, &(uint64_t){list->pieces[i].arrivals});
    }
    type->merge(whole, state);
    return whole;
}

static void unload(const struct state_type *type, void *whole)
{
    type->release(whole);
    memory_free(whole);
}

void spilled_encode(struct value_store *store, const struct state_type *type, void *state,
                    struct buffer *out)
{
    void *whole = load(store, type, state);
    type->encode(whole, out);
    unload(type, whole);
}

void spilled_visit(struct value_store *store, const struct state_type *type, const void *state,
                   void (*visit)(void *context, const void *piece), void *context)
{
    const struct spilled *list = *spilled_of(type, state);
    for (size_t i = 0; i < list->count; i++) {
        void *piece = memory_zeroed(1, type->size);
        struct byte_reader reader = read_piece(store, &list->pieces[i]);
        type->decode(piece, &reader, &(uint64_t){list->pieces[i].arrivals});
        visit(context, piece);
        unload(type, piece);
    }
}

static bool sort_piece(struct sorter *sorter, const struct state_type *type,
                       struct byte_reader reader, uint64_t arrivals, uint64_t *count,
                       struct error *error)
{
    struct buffer key = {0};
    bool added = true;
    for (size_t left = codec_take_length(&reader); added && left; left--) {
        struct slice value = codec_take_bytes(&reader);
        key.size = 0;
        type->add_sort_key(&key, value);
        if (type->sorts_by_arrival)
            sort_key_add_number(&key, ++arrivals);
        added = sorter_add(sorter, buffer_slice(&key), value, error);
        ++*count;
    }
    buffer_release(&key);
    return added;
}

static struct value write_by_sorting(struct value_store *store, const struct aggregate *aggregate,
                                     void *state, struct buffer *out)
{
    const struct state_type *type = aggregate->function->type;
    const struct spilled *list = *spilled_of(type, state);
    struct sorter sorter = {.workspace = store->workspace};
    struct error error;
    uint64_t count = 0;
    encode_held(store, type, state);
    struct byte_reader held = {.rest = buffer_slice(&store->bytes)};
    bool sorted = sort_piece(&sorter, type, held, AFTER_ALL_PIECES, &count, &error);
    buffer_release(&store->bytes);
    for (size_t i = 0; sorted && i < list->count; i++)
        sorted = sort_piece(&sorter, type, read_piece(store, &list->pieces[i]),
                            list->pieces[i].arrivals, &count, &error);
    spool_reader_release(&store->reader);
    if (!sorted || !sorter_finish(&sorter, &error))
        workspace_fail(store->workspace, &error);
    struct value result = aggregate->function->write_sorted(aggregate, &sorter, count, out);
    sorter_release(&sorter);
    return result;
}

struct value spilled_write(struct value_store *store, const struct aggregate *aggregate,
                           void *state, struct buffer *out)
{
    const struct aggregate_function *function = aggregate->function;
    if (function->write_sorted && loaded_size(*spilled_of(function->type, state)) >
                                      (uint64_t)store->workspace->budget->limit / 8)
        return write_by_sorting(store, aggregate, state, out);
    void *whole = load(store, function->type, state);
    struct value result = function->write(aggregate, whole, out);
    unload(function->type, whole);
    return result;
}

void sorted_advance(struct sorter *values)
{
    struct error error;
    if (!sorter_advance(values, &error)) {
        workspace_fail(values->workspace, &error);
        values->has_item = false;
    }
}

void value_store_close(struct value_store *store)
{
    if (!store)
        return;
    spool_release(&store->pieces);
    spool_reader_release(&store->reader);
    buffer_release(&store->bytes);
    memory_free(store);
}
