/* Binding and shredding a table's records on any thread, ahead of the ordered stage.
 *
 * Only the usual outcome is taken over. A record that is bad, raises a doubt or is very long gets
 * no prepared row, and the ordered stage works it out again. So rejects, warnings and errors come
 * as they would on one thread. */
#ifndef ETIDE_OPS_TABLE_FORESIGHT_H
#define ETIDE_OPS_TABLE_FORESIGHT_H

#include "lake/binder.h"
#include "lake/data_file_writer.h"
#include "value/entry.h"

/* Its digests are each a `const struct prepared_row *`, or NULL. */
struct foresight {
    struct digester digester;
    struct column_binder model; /* Only the settings that a binder is begun with. */
    const struct table_schema *schema;
    const struct partitioner *partitioner;
    struct time_format time_format;
};

/* The writer has been prepared, and must outlive the digester's last use. */
void foresight_init(struct foresight *foresight, const struct column_binder *binder,
                    const struct data_file_writer *writer);

#endif
