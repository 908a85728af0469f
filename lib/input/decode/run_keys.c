/* The sizes of a key's fields vary from record to record, so each branch on one is often
 * mispredicted. Plain fields are therefore copied at one width, and checked afterwards. */
#include "input/decode/run_keys.h"

#include "base/word.h"
#include "format/kernels.h"
#include "input/decode/admit.h"

enum {
    COPY_WIDTH = 32
};

_Static_assert((int)COPY_WIDTH <= (int)SCAN_PADDING, "a field is read past its end");

/* The bytes that the run's keys will take; or 0 unless each field is null, or is text of the block
 * that is its own part of a key, but for any low bytes. */
static size_t measure_keys(const struct request *request, struct run run, struct batch *batch)
{
    const char *start = run_entry(&run, 0)->record.data;
    size_t block_size =
        (size_t)(slice_end(record_text(&run_entry(&run, run.count - 1)->record)) - start);
    size_t size = run.count * request->key_count;
    bool may_have_point = false;
    for (size_t i = 0; i < request->key_count; i++) {
        size_t column = request->keys[i];
        for (size_t j = 0; j < run.count; j++) {
            const struct value *value = &run_entry(&run, j)->cells[column].value;
            if (UNLIKELY(value_is_null(value))) {
                size += KEY_NULL.size;
                continue;
            }
            bool is_elsewhere = (uintptr_t)value->data - (uintptr_t)start > block_size;
            if (UNLIKELY(is_elsewhere || value->flags & VALUE_ESCAPED ||
                         nested_may_be(value_spelling(value))))
                return 0;
            may_have_point |= key_may_have_point(value_spelling(value));
            size += value->size;
        }
    }
    batch->may_have_pointed_key |= may_have_point;
    return size;
}

/* It may write COPY_WIDTH bytes past the end of the keys. */
static void join_fields(const size_t *columns, size_t column_count, struct run run, char *to)
{
    for (size_t i = 0; i < run.count; i++) {
        struct entry *entry = run_entry(&run, i);
        char *start = to;
        for (size_t j = 0; j < column_count; j++) {
            struct value value = entry->cells[columns[j]].value;
            if (UNLIKELY(value_is_null(&value))) {
                to = slice_copy(to, KEY_NULL);
            } else if (UNLIKELY(value.size > COPY_WIDTH)) {
                to = mempcpy(to, value.data, value.size);
            } else {
                memcpy(to, value.data, COPY_WIDTH);
                to += value.size;
            }
            *to++ = 0;
        }
        entry->key.bytes = slice_between(start, to);
    }
}

/* Counts bytes 0 and 1. It writes over the eight bytes after the keys. */
static size_t count_low_bytes(char *keys, size_t size)
{
    size_t count = 0;
    memset(keys + size, 0xFF, sizeof(uint64_t));
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        count += (word_bytes_below(load_word(keys + at), 2) >> 7) * EACH_BYTE >> 56;
    return count;
}

/* False if the run needs the general way. The hashes come last, since reading bytes that have just
 * been written in pieces stalls. */
static bool set_joined_keys(const struct request *request, struct batch *batch, struct run run)
{
    size_t size = measure_keys(request, run, batch);
    if (!size)
        return false;
    char *keys = arena_alloc(&batch->arena, size + COPY_WIDTH);
    /* The next run's keys will follow, where another core may have read those of an older batch. */
    prefetch_to_write(keys + size, size);
    join_fields(request->keys, request->key_count, run, keys);
    if (count_low_bytes(keys, size) != run.count * request->key_count)
        return false;
    for (size_t i = 0; i < run.count; i++) {
        struct map_key *key = &run_entry(&run, i)->key;
        key->hash = hash_bytes(key->bytes);
    }
    return true;
}

void set_keys_of_run(struct decoder *decoder, struct batch *batch, struct run run)
{
    const struct request *request = &decoder->plan->request;
    if (request->key_count > 1 && run.count && set_joined_keys(request, batch, run))
        return;
    if (request->key_count != 1) {
        for (size_t i = 0; i < run.count; i++)
            set_key(decoder, run_entry(&run, i), batch);
        return;
    }
    size_t column = request->keys[0];
    for (size_t i = 0; i < run.count; i++) {
        struct entry *entry = run_entry(&run, i);
        run_prefetch_next(&entry->key, run.stride);
        entry->key = map_key_of(key_of_sole_field(&entry->cells[column].value, batch));
    }
}
