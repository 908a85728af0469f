/* A checkpoint may have each file's statistics and partition values as typed columns too, or the
 * statistics only so: add.stats_parsed and add.partitionValues_parsed. Everywhere else they are
 * text. Nothing here goes through jansson, which would round the numbers. */
#ifndef ETIDE_LAKE_DELTA_UPKEEP_TYPED_STATISTICS_H
#define ETIDE_LAKE_DELTA_UPKEEP_TYPED_STATISTICS_H

#include "lake/respell.h"
#include "lake/snapshot.h"

#define DELTA_TYPED_STATISTICS "stats_parsed"

/* Gives the type of a checkpoint's column `add` both fields, to suit a table's columns. The
 * checkpoint's columns must then be laid out again. */
void delta_typed_fields_declare(struct data_type *add, const struct data_type *columns,
                                struct arena *arena);

enum typed_detail {
    TYPED_WITH_BOUNDS,
    TYPED_COUNT_ONLY /* For a file whose bounds do not fit its columns' types. */
};

/* `action` is the text of the file's add action, and gains both members. */
bool delta_typed_fields_add(struct buffer *action, const struct data_file *file,
                            const struct data_type *columns, enum typed_detail detail,
                            struct error *error);

#endif
