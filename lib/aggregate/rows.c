#include "aggregate/rows.h"

static void save(void *context, void *payload, struct buffer *out)
{
    accumulator_encode(((struct accumulator_rows *)context)->aggregates, payload, out);
}

static void load(void *context, void *payload, struct byte_reader *reader)
{
    struct accumulator_rows *rows = context;
    struct error ignored;
    if (!accumulator_decode(rows->aggregates, payload, reader, &rows->arrivals, &ignored))
        reader->damaged = true;
}

static void spill(void *context, void *payload, struct buffer *out)
{
    struct accumulator_rows *rows = context;
    accumulator_spill(rows->aggregates, payload, rows->workspace, out);
}

static void recall(void *context, void *payload, struct byte_reader *reader)
{
    struct accumulator_rows *rows = context;
    accumulator_recall(rows->aggregates, payload, reader, &rows->arrivals);
}

static void release(void *context, void *payload)
{
    accumulator_clear(((struct accumulator_rows *)context)->aggregates, payload);
}

void accumulator_rows_init(struct accumulator_rows *rows, struct keyed_table *table,
                           struct aggregates *aggregates)
{
    static const struct payload_type type = {
        .save = save, .load = load, .spill = spill, .recall = recall, .release = release};
    *rows = (struct accumulator_rows){.aggregates = aggregates, .workspace = table->workspace};
    table->payload_size = aggregates->size;
    table->payload_type = &type;
    table->payload_context = rows;
}
