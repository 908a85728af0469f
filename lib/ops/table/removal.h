/* Plans that take rows out of a table's files: by writing each file again without them, or by
 * giving it a deletion vector. A file that loses all its rows is just removed. */
#ifndef ETIDE_OPS_TABLE_REMOVAL_H
#define ETIDE_OPS_TABLE_REMOVAL_H

#include "ops/table/data_file_writer.h"
#include "ops/table/filter.h"

/* Zero it, and set the transaction, to begin. Release it after each plan. */
struct delta_copier {
    struct delta_transaction *transaction;
    struct delta_schema schema;
    struct delta_scan scan;
    struct data_file_writer writer; /* Its owner may set `only_moves`, and flushes it. */
    struct value *row;
    struct arena arena;
};

/* Plans to remove the file, and puts its rows in the depot, but for any in `skipped`. */
bool delta_copier_move(struct delta_copier *copier, const json_t *add,
                       const struct row_set *skipped, struct error *error);
void delta_copier_release(struct delta_copier *copier);

/* Only files that the planner says concern it are read. */
struct delta_removal {
    struct delta_planner planner;
    struct delta_transaction *transaction;
    bool (*picks)(struct delta_removal *removal, struct delta_scan *scan, bool *picked,
                  struct error *error);
};

bool delta_remove_rows(struct delta_removal *removal, struct error *error);

/* The planner that removes the rows for which conditions hold; with none, all rows. */
struct delta_deletion {
    struct delta_removal removal;
    const char *option;
    struct text_list conditions;
    struct delta_schema schema;
    struct delta_filter filter; /* The owner releases it. */
};

/* It becomes the transaction's planner. */
void delta_deletion_init(struct delta_deletion *deletion, struct delta_transaction *transaction,
                         const char *option, struct text_list conditions);

#endif
