/* What a table demands of those who read and write it. A feature that we lack is refused by name,
 * unless the table only lists it and makes no use of it. */
#ifndef ETIDE_TABLE_PROTOCOL_H
#define ETIDE_TABLE_PROTOCOL_H

#include "table/config.h"
#include "table/schema.h"

/* A table property; "" if it is not set. */
static inline struct slice delta_property(const json_t *metadata, const char *name)
{
    return tree_text_at(json_object_get(metadata, "configuration"), name);
}

static inline bool delta_property_is_on(const json_t *metadata, const char *name)
{
    return slice_equal_ignoring_case(delta_property(metadata, name), SLICE("true"));
}

#define DELTA_MODE_PROPERTY "etide.mode"

/* An enum delta_mode: how rows are deleted where --mode does not say. */
static inline int delta_mode_of(const json_t *metadata)
{
    return slice_equal(delta_property(metadata, DELTA_MODE_PROPERTY),
                       slice_of(delta_mode_names[MODE_MERGE_ON_READ - 1]))
               ? MODE_MERGE_ON_READ
               : MODE_COPY_ON_WRITE;
}

bool delta_protocol_allows_reading(const json_t *protocol, const json_t *metadata,
                                   struct error *error);
bool delta_protocol_allows_writing(const json_t *protocol, const json_t *metadata,
                                   const struct delta_schema *schema, struct error *error);
bool delta_protocol_allows_removing(const json_t *metadata, struct error *error);

/* Changes `protocol`, which the caller has copied, to have a feature for readers and writers. */
void delta_protocol_require(json_t *protocol, const char *feature);

#endif
