/* Has other threads do the work on the rows of a large Parquet output.
 *
 * Rows, or the items that they were packed into, are copied into bundles. A task takes a bundle's
 * rows apart with its own copy of the columns. Before the columns are settled it packs each row,
 * and after that it shreds it. The rows then come back in order, a fixed number of bundles later.
 *
 * Only the usual outcome is taken over. A row that does not fit, raises a doubt or has something
 * new to say of a column comes back with no result, and the owner works it out as it would have. */
#ifndef ETIDE_OUTPUT_ROW_BUNDLES_H
#define ETIDE_OUTPUT_ROW_BUNDLES_H

#include "base/task_ring.h"
#include "output/parquet_rows.h"
#include "store/spool.h"

/* All of it is borrowed. */
struct bundled_row {
    const struct row *row; /* NULL for an item. */
    struct row_place place;
    bool is_only_expected; /* Such a row is not given back. */
    struct slice item, group;

    /* The result, if `is_ready`: what parquet_rows_pack would append, or a shredded row. */
    bool is_ready;
    struct slice packed;
    const struct value *omitted_values; /* With `packed`, as the sink's writer would set them. */
    struct shredded_row shredded;
};

typedef bool bundled_row_taker(void *owner, const struct bundled_row *row, struct error *error);

struct row_bundles {
    struct parquet_rows *rows;
    bundled_row_taker *take;
    void *owner;
    size_t count;
    struct task_ring ring;
    uint64_t added;
};

enum {
    /* So many are given back at once, which is all that a small output has. */
    ROWS_BEFORE_BUNDLES = 16 << 10
};

void row_bundles_init(struct row_bundles *bundles, struct parquet_rows *rows,
                      bundled_row_taker *take, void *owner);
void row_bundles_release(struct row_bundles *bundles);

/* Set the members up to `group`. This may give back any of the rows so far. */
bool row_bundles_add(struct row_bundles *bundles, const struct bundled_row *row,
                     struct error *error);

/* The same for the items of a block (output/parquet_rows.h) of about `size` bytes, which a task
 * reads from the spool. Drain before the first, and again before the spool changes. */
bool row_bundles_add_block(struct row_bundles *bundles, const struct spool *spool, uint64_t offset,
                           size_t size, struct error *error);

/* As parquet_rows_expect, once the rows before it have been given back. */
void row_bundles_expect(struct row_bundles *bundles, const struct row *row);

/* Gives back all the rest. Call it before the columns are settled, and at the end. */
bool row_bundles_drain(struct row_bundles *bundles, struct error *error);

#endif
