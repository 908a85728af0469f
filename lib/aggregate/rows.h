/* An accumulator as the payload of each row of a keyed table. */
#ifndef ETIDE_AGGREGATE_ROWS_H
#define ETIDE_AGGREGATE_ROWS_H

#include "aggregate/aggregate.h"
#include "store/keyed_table.h"

struct accumulator_rows {
    struct aggregates *aggregates;
    struct workspace *workspace;
    uint64_t arrivals; /* The last number of arrival. The owner takes its records' from here too. */
};

/* `table` is empty, and has its workspace. `rows` must not move, and `aggregates` is borrowed. */
void accumulator_rows_init(struct accumulator_rows *rows, struct keyed_table *table,
                           struct aggregates *aggregates);

#endif
