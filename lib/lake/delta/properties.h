/* The properties of a table, which its owner sets in the metaData action, and what they ask for. */
#ifndef ETIDE_LAKE_DELTA_PROPERTIES_H
#define ETIDE_LAKE_DELTA_PROPERTIES_H

#include "base/error.h"
#include "format/json/tree.h"

#define DELTA_FILE_RETENTION "delta.deletedFileRetentionDuration"
#define DELTA_LOG_RETENTION "delta.logRetentionDuration"
#define DELTA_POSITION_RETENTION "delta.setTransactionRetentionDuration"
#define DELTA_VECTORS_PROPERTY "delta.enableDeletionVectors"
#define DELTA_MODE_PROPERTY "etide.mode"

/* It ends in NUL, and is "" if the property is not set. The case of its name does not count. */
struct slice delta_property(const json_t *metadata, const char *name);

/* A property that is not set is neither on nor off. */
bool delta_property_is_on(const json_t *metadata, const char *name);
bool delta_property_is_off(const json_t *metadata, const char *name);

/* `otherwise` unless the property is a whole number. */
int64_t delta_property_number(const json_t *metadata, const char *name, int64_t otherwise);

/* Reads an interval such as "interval 2 weeks 3 days". If the property is not set, or on failure,
 * *nanoseconds stays as it is. */
bool delta_property_duration(const json_t *metadata, const char *name, int64_t *nanoseconds,
                             struct error *error);

/* Whether a property that lists columns, as in "id, `paid at`", has this one. */
bool delta_property_lists(const json_t *metadata, const char *name, struct slice column);

#endif
