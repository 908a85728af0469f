/* The records that a streaming join holds, each in a row of a timed table, and lists of them.
 *
 * A row's key is a byte for its kind and then the record's number, so timers of one time fire by
 * kind and then in order of arrival. Its version is the record's key in the join. A left record is
 * the row's own record, and a right row is its notes. */
#ifndef ETIDE_OPS_JOIN_HELD_H
#define ETIDE_OPS_JOIN_HELD_H

#include "operator/context.h"
#include "ops/join/right.h"

/* The payload of a row. */
struct held {
    int64_t time;
    struct origin origin; /* Of a left record, for messages. It has no file once it was saved. */
    uint32_t line;
    bool is_usable; /* It has a key and a time. */
    bool is_listed; /* Under its key; otherwise it is to meet no more. */
    bool matched;
};

struct held_records {
    struct keyed_table table;
    const struct right_columns *columns;
    int left_kind; /* Every other kind is a right row. */
};

/* It becomes the context's main table, and the next part of --state. It must not move. */
void held_open(struct held_records *records, struct context *context,
               const struct right_columns *columns, int left_kind, timer_handler *on_timer,
               void *owner);

/* `right` is NULL for a left record. */
struct keyed_row *held_add(struct held_records *records, int kind, const struct arrival *arrival,
                           const struct right_row *right);

/* NULL if the disk has failed. */
struct keyed_row *held_find(struct held_records *records, int kind, uint64_t number);

static inline struct held *held_in(struct keyed_row *row)
{
    return keyed_row_payload(row);
}

static inline int held_kind(const struct keyed_row *row)
{
    return keyed_row_key(row).data[0];
}

static inline uint64_t held_number(const struct keyed_row *row)
{
    return __builtin_bswap64(load_word(keyed_row_key(row).data + 1));
}

/* It borrows from the row. */
static inline struct map_key held_join_key(const struct keyed_row *row)
{
    return map_key_of(keyed_row_contents(row).version);
}

/* It has only its record. */
static inline struct entry held_left(struct keyed_row *row)
{
    struct held *held = held_in(row);
    struct entry entry = {.record = keyed_row_contents(row).record};
    entry.record.line = held->line;
    entry.record.origin = held->origin.file ? &held->origin : NULL;
    return entry;
}

/* NULL if the row has none. */
static inline const struct right_row *held_right(const struct keyed_row *row)
{
    struct slice notes = keyed_row_contents(row).notes;
    return notes.size ? (const struct right_row *)notes.data : NULL;
}

/* Held records of one key and kind, by time and then arrival. A zeroed list is empty. One that
 * has had an item must not move. */
struct held_list {
    struct listed {
        int64_t time;
        uint64_t number;
    } * items;
    size_t first, end, capacity; /* The items are those from `first` up to `end`. */
    struct listed room;          /* Where they are until there are two, as for most keys. */
};

static inline size_t held_list_count(const struct held_list *list)
{
    return list->end - list->first;
}

/* The place of the first that is after `time`. */
static inline size_t held_list_after(const struct held_list *list, int64_t time)
{
    size_t low = list->first, high = list->end;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void held_list_release(struct held_list *list);
void held_list_insert(struct held_list *list, struct listed item);

/* Removes the items from the place `from` up to `to`. */
void held_list_remove(struct held_list *list, size_t from, size_t to);

/* The same bytes serve for --state and for spilling. */
void held_list_save(const struct held_list *list, struct buffer *out);
void held_list_load(struct held_list *list, struct byte_reader *reader);

#endif
