/* The properties of a table, which its owner sets in the metaData action, and what they ask for. */
#ifndef ETIDE_LAKE_DELTA_PROPERTIES_H
#define ETIDE_LAKE_DELTA_PROPERTIES_H

#include "base/error.h"
#include "format/json/tree.h"

#define DELTA_FILE_RETENTION "delta.deletedFileRetentionDuration"
#define DELTA_LOG_RETENTION "delta.logRetentionDuration"
#define DELTA_POSITION_RETENTION "delta.setTransactionRetentionDuration"
#define DELTA_VECTORS_PROPERTY "delta.enableDeletionVectors"
#define DELTA_MAPPING_MODE "delta.columnMapping.mode"
#define DELTA_GREATEST_ID "delta.columnMapping.maxColumnId"
#define DELTA_WIDENING_PROPERTY "delta.enableTypeWidening"
#define DELTA_TIMES_PROPERTY "delta.enableInCommitTimestamps"
#define DELTA_STATED_COLUMNS "delta.dataSkippingStatsColumns"
#define DELTA_TIDYING_PROPERTY "delta.autoOptimize.autoCompact"
#define DELTA_CONSTRAINT_PREFIX "delta.constraints."
#define DELTA_MODE_PROPERTY "etide.mode"

#define DELTA_USUAL_RETENTION (7 * DAY) /* Where the table states none. */

/* It ends in NUL, and is "" if the property is not set. The case of its name does not count. */
struct slice delta_property(const json_t *metadata, const char *name);

/* Each changes a copy of the action, and replaces the property in any case. NULL removes it. */
void delta_property_set(json_t *metadata, const char *name, const char *value);
void delta_property_set_number(json_t *metadata, const char *name, int64_t value);

/* A property that is not set is neither on nor off. */
bool delta_property_is_on(const json_t *metadata, const char *name);
bool delta_property_is_off(const json_t *metadata, const char *name);

/* `otherwise` unless the property is a whole number. */
int64_t delta_property_number(const json_t *metadata, const char *name, int64_t otherwise);

/* Reads an interval such as "interval 2 weeks 3 days". */
bool delta_parse_interval(const char *text, int64_t *nanoseconds);

/* If the property is not set, or on failure, *nanoseconds stays as it is. */
bool delta_property_duration(const json_t *metadata, const char *name, int64_t *nanoseconds,
                             struct error *error);

/* Whether a property that lists columns, as in "id, `paid at`", has this one. */
bool delta_property_lists(const json_t *metadata, const char *name, struct slice column);

enum delta_mapping {
    MAPPING_NONE,
    MAPPING_BY_NAME,
    MAPPING_BY_ID,
    MAPPING_UNKNOWN
};

enum delta_mapping delta_property_mapping(const json_t *metadata);

#endif
