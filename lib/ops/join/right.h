/* The right side's records, as rows: their times, and their values by column. The columns are all
 * the fields that the side has shown so far, so every output row has the same ones. */
#ifndef ETIDE_OPS_JOIN_RIGHT_H
#define ETIDE_OPS_JOIN_RIGHT_H

#include "base/buffer.h"
#include "base/containers/map.h"
#include "format/fields.h"
#include "store/codec.h"

/* The head of a row. Its values follow it. It holds no pointers, so it may be copied anywhere.
 * `time` and `available` are ranks, as in value/time/far.h. --state keeps these very bytes, so the
 * layout, which etide-state(5) describes, must not change. */
struct __attribute__((packed)) right_row {
    int64_t time;
    int64_t available; /* When it became known, or TIME_MIN if the side does not say. */
    int64_t until;     /* When its validity ends, or TIME_MAX if it does not. */
    uint64_t number;   /* It rises with its place in the file. */
    uint32_t size;     /* With its values. */
    bool deletes, matched;
};

static inline struct slice right_row_bytes(const struct right_row *row)
{
    return (struct slice){(const char *)row, row->size};
}

static inline struct right_row *right_row_copy(const struct right_row *row)
{
    return memcpy(memory_alloc(row->size), row, row->size);
}

/* The head of a value in a row, followed by the value's bytes. If `size` is UINT8_MAX, the real
 * size comes first, in four bytes. */
struct __attribute__((packed)) right_value {
    uint16_t column;
    uint8_t type : 3, flags : 5, size;
};

/* Sets the values that the row has, by column. */
static inline void right_row_values(const struct right_row *row, struct value *values)
{
    for (const char *at = (const char *)(row + 1), *end = slice_end(right_row_bytes(row));
         at < end;) {
        const struct right_value *kept = (const struct right_value *)at;
        uint32_t size = kept->size;
        at += sizeof *kept;
        if (UNLIKELY(size == UINT8_MAX)) {
            memcpy(&size, at, sizeof size);
            at += sizeof size;
        }
        values[kept->column] =
            (struct value){.data = at, .size = size, .type = kept->type, .flags = kept->flags};
        at += size;
    }
}

/* It must be zeroed before right_columns_init, and can then be released even without that call.
 * The first `key_count` columns are the key's, and have no names. */
struct right_columns {
    const struct right_columns *whole; /* In a shard, which sets only this, and adds no column. */
    size_t key_count;
    struct text_list names, omitted;
    struct map known;
    struct right_name **guesses; /* By position: the field that the last record had there. */
    size_t guess_capacity;
    const struct shape *last_shape; /* Of the last record that was added. */
    struct buffer row;
    struct field_list fields;
    struct arena arena;
};

void right_columns_init(struct right_columns *columns, size_t key_count);
void right_columns_release(struct right_columns *columns);

/* A field of this name gets no column. */
void right_columns_omit(struct right_columns *columns, struct slice name);
size_t right_columns_add(struct right_columns *columns, struct slice name);

/* False if a record of this shape might add a column. */
bool right_columns_know(const struct right_columns *columns, const struct shape *shape);

/* For --state. Loading leaves damage for the caller to find in `reader`. */
void right_columns_save(const struct right_columns *columns, struct buffer *out);
void right_columns_load(struct right_columns *columns, struct byte_reader *reader);

/* Whether bytes that were loaded are a row of these columns, with values that can be written. */
bool right_row_is_sound(const struct right_columns *columns, struct slice bytes);

/* A row is made by right_row_begin, any of the next two, and right_row_end. It lasts until the
 * next. */
void right_row_begin(struct right_columns *columns, struct right_row head);
void right_row_add_value(struct right_columns *columns, size_t column, const struct value *value);
bool right_row_add_record(struct right_columns *columns, const struct record *record,
                          struct error *error);
struct right_row *right_row_end(struct right_columns *columns);

#endif
