#include "ops/watermark/time_sort.h"

enum {
    KEYS_AHEAD = 8
};

/* A row's payload. Its place is only for messages, and is not saved. */
struct held_record {
    int64_t stamp;
    struct origin place;
};

static void save_stamp(void *context, void *payload, struct buffer *out)
{
    (void)context;
    codec_put_integer(out, ((const struct held_record *)payload)->stamp);
}

static void load_stamp(void *context, void *payload, struct byte_reader *reader)
{
    (void)context;
    ((struct held_record *)payload)->stamp = codec_take_integer(reader);
}

static bool let_go(void *owner, struct keyed_row *row, int64_t due, struct error *error)
{
    struct time_sort *sort = owner;
    const struct held_record *payload = keyed_row_payload(row);
    struct record record = keyed_row_contents(row).record;
    if (UNLIKELY(!record.shape))
        return error_data(error, "the state is damaged: it holds a row that is no record");
    record.origin = payload->place.file ? &payload->place : NULL;
    sort->last_time = due;
    bool written = sort->write(sort->owner, &record, due, payload->stamp, error);
    keyed_table_remove(sort->table, row);
    return written;
}

void time_sort_open(struct time_sort *sort, struct context *context, time_sort_writer *write,
                    void *owner)
{
    static const struct payload_type stamp_only = {.save = save_stamp, .load = load_stamp};
    *sort = (struct time_sort){.last_time = TIME_MIN, .write = write, .owner = owner};
    context_keep_integer(context, &sort->arrivals);
    sort->table = context_open_table(context, sizeof(struct held_record), let_go, sort);
    sort->table->payload_type = &stamp_only;
}

bool time_sort_add(struct time_sort *sort, const struct arrival *arrival, struct error *error)
{
    const struct record *record = &arrival->entry->record;
    bool is_due_first = !sort->table->count && arrival->time <= arrival->next_watermark;
    if (is_due_first)
        return sort->write(sort->owner, record, arrival->time, arrival->clock, error);

    uint64_t number = (uint64_t)sort->arrivals + 1;
    sort->arrivals = (int64_t)number;
    /* The keys to come are known, so their places in the map can be fetched ahead. */
    uint64_t room;
    row_map_prefetch(&sort->table->map, keyed_table_key_of_number(number + KEYS_AHEAD, &room).hash);
    struct map_key key = keyed_table_key_of_number(number, &room);
    struct keyed_row *row = keyed_table_row(sort->table, &key, record->size);
    keyed_table_set_record(sort->table, row, record);
    *(struct held_record *)keyed_row_payload(row) = (struct held_record){
        .stamp = arrival->clock, .place = {record->origin->file, record_line(record)}};
    keyed_table_set_timer(sort->table, row, arrival->time);
    return true;
}
