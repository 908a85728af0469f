/* Accumulators by period and by the values of some dimensions: what a rollup stores, and what a
 * query is answered from. Past the budget it spills, so a cell lasts only until the next call on
 * the cube. */
#ifndef ETIDE_OPS_METRIC_CUBE_H
#define ETIDE_OPS_METRIC_CUBE_H

#include "aggregate/rows.h"
#include "ops/metric/model/grain.h"
#include "ops/metric/model/measure.h"
#include "store/sorter.h"

/* It must not move. */
struct cube {
    struct measures *measures;
    struct text_list by;
    struct grain grain;
    /* Of all the cells. The first is greater if there are none. */
    int64_t first_period, last_period;

    size_t *columns;
    struct value *values;     /* For the owner too: one for each dimension. */
    struct keyed_table cells; /* By period and group. */
    struct accumulator_rows accumulators;
    struct sorter order;
    struct buffer key;
    struct arena arena;
};

/* `measures` has been settled, and is borrowed. A zeroed cube may be released too. */
void cube_init(struct cube *cube, struct measures *measures, struct text_list by,
               struct grain grain, struct workspace *workspace);
void cube_release(struct cube *cube);

/* Adds an entry that has the columns (see facts_feed), and that aggregates_check has passed. */
void cube_add(struct cube *cube, const struct entry *entry, int64_t time);

/* The cell of `values`, which is made if need be. */
struct accumulator *cube_cell(struct cube *cube, int64_t period);

/* A group is the bytes that stand for some values. Sets `values` if it finds the cell; else NULL.
 */
struct accumulator *cube_find(struct cube *cube, int64_t period, struct slice group);

/* `visit` gets each cell's place, by period and then group, or the other way round. */
typedef bool cube_visitor(void *context, int64_t period, struct slice group, struct error *error);
bool cube_each(struct cube *cube, bool by_group, cube_visitor *visit, void *context,
               struct error *error);

#endif
