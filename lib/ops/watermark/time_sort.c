#include "ops/watermark/time_sort.h"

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
    struct time_sort *held = owner;
    const struct held_record *payload = keyed_row_payload(row);
    struct record record = keyed_row_contents(row).record;
    if (UNLIKELY(!record.shape))
        return error_data(error, "the state is damaged: it holds a row that is no record");
    record.origin = payload->place.file ? &payload->place : NULL;
    held->last_time = due;
    bool written = held->write(held->owner, &record, due, payload->stamp, error);
    keyed_table_remove(held->table, row);
    return written;
}

void time_sort_open(struct time_sort *held, struct context *context, time_sort_writer *write,
                    void *owner)
{
    static const struct payload_type stamp_only = {.save = save_stamp, .load = load_stamp};
    *held = (struct time_sort){.last_time = TIME_MIN, .write = write, .owner = owner};
    context_keep_integer(context, &held->arrivals);
    held->table = context_open_table(context, sizeof(struct held_record), let_go, held);
    held->table->payload_type = &stamp_only;
}

void time_sort_add(struct time_sort *held, const struct arrival *arrival)
{
    const struct record *record = &arrival->entry->record;
    uint64_t number = (uint64_t)held->arrivals + 1;
    held->arrivals = (int64_t)number;
    uint64_t in_order = __builtin_bswap64(number);
    struct map_key key = map_key_of((struct slice){(const char *)&in_order, sizeof in_order});
    struct keyed_row *row = keyed_table_row(held->table, &key, record->size);
    keyed_table_set_record(held->table, row, record);
    *(struct held_record *)keyed_row_payload(row) = (struct held_record){
        .stamp = arrival->clock, .place = {record->origin->file, record_line(record)}};
    keyed_table_set_timer(held->table, row, arrival->time);
}
