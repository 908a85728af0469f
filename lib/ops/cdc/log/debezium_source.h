/* Where a Debezium event came from: its table, and its place in the log. The envelope has that as
 * the members of `source`, the flattened form as fields such as __source_lsn, and a CloudEvent as
 * attributes such as iodebeziumlsn. */
#ifndef ETIDE_OPS_CDC_LOG_DEBEZIUM_SOURCE_H
#define ETIDE_OPS_CDC_LOG_DEBEZIUM_SOURCE_H

#include "ops/cdc/log/log.h"

/* Those before SOURCE_COMMON are all that an event from PostgreSQL needs. */
enum source_part {
    SOURCE_LSN,
    SOURCE_SCHEMA,
    SOURCE_TABLE,
    SOURCE_DATABASE,
    SOURCE_NAME,
    SOURCE_SNAPSHOT,
    SOURCE_TIME,
    SOURCE_TRANSACTION,
    SOURCE_SEQUENCE,
    SOURCE_COMMON,

    SOURCE_CONNECTOR = SOURCE_COMMON,
    SOURCE_FILE,
    SOURCE_OFFSET,
    SOURCE_ROW,
    SOURCE_SERVER,
    SOURCE_GTID,
    SOURCE_COMMIT_LSN,
    SOURCE_CHANGE_LSN,
    SOURCE_SERIAL,
    SOURCE_SCN,
    SOURCE_COMMIT_SCN,
    SOURCE_STEP_IN_TRANSACTION,
    SOURCE_REDO_RECORD,
    SOURCE_STEP_IN_RECORD,
    SOURCE_COLLECTION,
    SOURCE_ORDINAL,
    SOURCE_KEYSPACE,
    SOURCE_PARTS
};

extern const char *const debezium_source_names[SOURCE_PARTS];

struct debezium_source {
    struct value parts[SOURCE_PARTS];
    bool is_common_only; /* The other parts are not set. */
    struct map names;    /* Those that have been met, each with the part that it stands for. */
};

void debezium_source_release(struct debezium_source *source);

/* Sets the parts that `fields` has with `prefix` in front, whatever their case, and whether or not
 * they keep their underscores. */
void debezium_source_gather(struct debezium_source *source, struct log *log,
                            const struct field_list *fields, const char *prefix);

/* Whether Debezium has such a field to add to a flattened row. `name` is without its underscores.
 */
bool debezium_adds_field(struct debezium_source *source, struct slice name);

/* Gives the change its table, position, evidence and time, and says which snapshot row it is.
 * CHANGE_SNAPSHOT is set already if its operation says so. */
void debezium_source_read(const struct debezium_source *source, struct log *log,
                          struct change *change);

#endif
