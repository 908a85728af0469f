/* The actions that add and remove a data file, and the paths in them. */
#ifndef ETIDE_LAKE_DELTA_ACTION_H
#define ETIDE_LAKE_DELTA_ACTION_H

#include "base/error.h"
#include "format/json/tree.h"

/* Replaces the contents of `out` with the file that `uri` names. Fails if that is not local. */
bool delta_path_locate(struct buffer *out, const char *folder, struct slice uri,
                       struct error *error);

/* The description of its deletion vector, or NULL. */
static inline json_t *delta_action_vector(const json_t *action)
{
    json_t *vector = json_object_get(action, "deletionVector");
    return json_is_object(vector) ? vector : NULL;
}

/* Appends what tells one of a file's deletion vectors from another. */
void delta_action_name_vector(struct buffer *out, const json_t *action);

static inline bool delta_action_changes_data(const json_t *action)
{
    return !json_is_false(json_object_get(action, "dataChange"));
}

/* Milliseconds since 1970, as the log has them. */
json_int_t delta_now(void);

#endif
