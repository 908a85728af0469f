/* The records that a streaming join holds, each with a timer; and lists of them.
 *
 * Timers of one time fire by kind, and then in order of arrival. A record is in one of two places:
 *
 *   - Most begin in their kind's queue (recent.h), which is quick, and end there too.
 *   - The rest are stored in a timed table, which spills and is saved. A row's key is a byte for
 *     its kind and then the record's number, and its version is the record's key in the join. A
 *     left record is the row's own record, and a right row is its notes. */
#ifndef ETIDE_OPS_JOIN_HELD_H
#define ETIDE_OPS_JOIN_HELD_H

#include "operator/context.h"
#include "ops/join/recent.h"
#include "ops/join/right.h"

enum {
    QUEUED_KINDS = 2 /* A record of any higher kind must be stored at once. */
};

/* A held record, wherever it is. All of it is borrowed, and good until a record is added or the
 * workspace is relieved. */
struct held_record {
    int kind;
    uint64_t number;
    struct held *held;
    struct map_key key;
    struct record left;            /* It has no shape if this is a right row. */
    const struct right_row *right; /* Or NULL. A left record may have one too. */
    struct keyed_row *row;         /* One of these two is set. */
    struct recent *recent;
};

struct held_use {
    const struct right_columns *columns;
    int left_kind;            /* Every other kind is a right row. */
    struct keyed_table *keys; /* The owner's, with a row for each key of the join. */
    /* It must remove a record that is still recent. */
    bool (*on_timer)(void *owner, struct held_record *record, int64_t due, struct error *error);
    /* Optional: a recent record has been stored. The queues can be searched only with this. */
    void (*on_stored)(void *owner, const struct held_record *record);
    void *owner;
    int64_t *alarm; /* The operator's. It is kept at the first timer of the recent records. */
};

struct held_records {
    struct held_use use;
    struct keyed_table table;
    struct recent_queue queues[QUEUED_KINDS];
};

/* It becomes the context's main table, and the next part of --state. It must not move. */
void held_open(struct held_records *records, struct context *context, struct held_use use);
void held_release(struct held_records *records);

/* Each holds the arrival's record, or `right` unless that is NULL. After the first, and once the
 * result is no longer needed, call held_make_room. Only a stored record's timer can be moved. */
struct recent *held_add(struct held_records *records, int kind, const struct arrival *arrival,
                        const struct right_row *right, int64_t due);
struct held *held_add_stored(struct held_records *records, int kind, const struct arrival *arrival,
                             const struct right_row *right, int64_t due);
void held_remove(struct held_records *records, const struct held_record *record);

/* A stored record. False if the disk has failed. */
bool held_find(struct held_records *records, int kind, uint64_t number, struct held_record *found);

struct held_record held_of_row(struct keyed_row *row);

/* Member by member, since an initialiser would first clear it all, which takes several times as
 * long. */
static inline void held_view_recent(int kind, struct recent *recent, struct held_record *record)
{
    struct slice bytes = recent_bytes(recent);
    record->kind = kind;
    record->number = recent->number;
    record->held = &recent->held;
    record->key = recent->key;
    record->left = (struct record){bytes.data, recent->size, recent->held.line, recent->shape,
                                   &recent->held.origin};
    record->right = recent->shape ? NULL : (const struct right_row *)bytes.data;
    record->row = NULL;
    record->recent = recent;
}

/* These three relieve the workspace. The first stores records while their queue is crowded, and the
 * second stores all, as saving needs. */
bool held_store_oldest(struct held_records *records, int kind, struct error *error);
bool held_store_all(struct held_records *records, struct error *error);
bool held_fire_timers(struct held_records *records, int64_t until, struct error *error);

/* Ordering the timers is much of what a record costs. An owner that writes nothing for those of
 * some kind can make them lax, before it holds any. They then fire only in held_fire_lax, in order
 * of arrival, so one may be overdue for a while. held_be_punctual ends that for good, and fires all
 * that are due. Call it before anything that depends on which have fired. */
static inline void held_make_lax(struct held_records *records, int kind)
{
    records->queues[kind].lacks_timers = true;
}

bool held_fire_lax(struct held_records *records, int kind, int64_t until, struct error *error);
bool held_be_punctual(struct held_records *records, int64_t until, struct error *error);

static inline bool held_make_room(struct held_records *records, int kind, struct error *error)
{
    return LIKELY(!recent_is_crowded(&records->queues[kind])) ||
           held_store_oldest(records, kind, error);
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
