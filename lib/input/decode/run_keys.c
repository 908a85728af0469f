/* The sizes of a key's fields vary from record to record, so each branch on one is often
 * mispredicted. Short, plain fields are therefore copied at one width. */
#include "input/decode/run_keys.h"

#include "base/word.h"
#include "input/decode/admit.h"

enum {
    COPY_WIDTH = 32
};

/* Whether the value's part of a key is its spelling, and COPY_WIDTH bytes can be read from there.
 * A low byte after its end may make this false for nothing. */
static inline bool is_short_and_plain(const struct value *value, struct slice text)
{
    uintptr_t offset = (uintptr_t)value->data - (uintptr_t)text.data;
    if (value_is_null(value) || value->flags & VALUE_ESCAPED || value->size > COPY_WIDTH ||
        offset > text.size || text.size - offset < COPY_WIDTH)
        return false;
    uint64_t low_bytes = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < COPY_WIDTH; at += 8)
        low_bytes |= word_bytes_below(load_word(value->data + at), 2);
    return !low_bytes && !nested_may_be(value_spelling(value));
}

/* Writes the entry's key at `to`, and returns its end; or NULL if it needs the general way. */
static inline char *join_fields(const struct request *request, const struct entry *entry,
                                struct slice text, char *to, struct batch *batch)
{
    for (size_t i = 0; i < request->key_count; i++) {
        const struct value *value = &entry->cells[request->keys[i]].value;
        if (UNLIKELY(!is_short_and_plain(value, text)))
            return NULL;
        if (UNLIKELY(key_may_have_point(value_spelling(value))))
            batch->may_have_pointed_key = true;
        memcpy(to, value->data, COPY_WIDTH);
        to += value->size;
        *to++ = 0;
    }
    return to;
}

static size_t room_for_keys(const struct request *request, struct run run)
{
    size_t room = COPY_WIDTH + run.count * request->key_count;
    for (size_t i = 0; i < run.count; i++)
        for (size_t j = 0; j < request->key_count; j++)
            room += MIN(run_entry(&run, i)->cells[request->keys[j]].value.size, COPY_WIDTH);
    return room;
}

/* The hashes come afterwards, since reading bytes that have just been written in pieces stalls. */
static void set_joined_keys(struct decoder *decoder, struct batch *batch, struct run run)
{
    const struct request *request = &decoder->plan->request;
    struct slice text =
        slice_between(run_entry(&run, 0)->record.data,
                      slice_end(record_text(&run_entry(&run, run.count - 1)->record)));
    size_t room = room_for_keys(request, run);
    char *next = arena_alloc(&batch->arena, room);
    /* The next run's keys will follow, where another core may have read those of an older batch. */
    prefetch_to_write(next + room, room);
    uint64_t joined = 0;
    for (size_t i = 0; i < run.count; i++) {
        struct entry *entry = run_entry(&run, i);
        char *end = join_fields(request, entry, text, next, batch);
        if (UNLIKELY(!end)) {
            set_key(decoder, entry, batch);
            continue;
        }
        entry->key.bytes = slice_between(next, end);
        joined |= UINT64_C(1) << i;
        next = end;
    }
    for (; joined; joined &= joined - 1) {
        struct map_key *key = &run_entry(&run, word_lowest_bit(joined))->key;
        key->hash = hash_bytes(key->bytes);
    }
}

void set_keys_of_run(struct decoder *decoder, struct batch *batch, struct run run)
{
    const struct request *request = &decoder->plan->request;
    if (request->key_count > 1 && run.count) {
        set_joined_keys(decoder, batch, run);
        return;
    }
    if (!request->key_count) {
        for (size_t i = 0; i < run.count; i++)
            run_entry(&run, i)->key = decoder->no_key;
        return;
    }
    size_t column = request->keys[0];
    for (size_t i = 0; i < run.count; i++) {
        struct entry *entry = run_entry(&run, i);
        run_prefetch_next(&entry->key, run.stride);
        entry->key = map_key_of(key_of_sole_field(&entry->cells[column].value, batch));
    }
}
