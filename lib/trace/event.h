/* OpenLineage events, as jansson trees: a run's, and those that are made from SQL. Text that is not
 * UTF-8 is given with escapes. etide-lineage(5) describes them. */
#ifndef ETIDE_TRACE_EVENT_H
#define ETIDE_TRACE_EVENT_H

#include "base/containers/map.h"
#include "base/error.h"
#include "format/json/tree.h"

/* Our own facet of a dataset. */
#define EVENT_FACET "etide_trace"

/* As a column: every one. From "*" to "*" by identity, any column that is not listed passes on. */
#define EVERY_COLUMN "*"

/* How a column depends on another. In the first three, the other's value goes into it. */
enum dependency {
    DEPENDENCY_IDENTITY,
    DEPENDENCY_TRANSFORMATION,
    DEPENDENCY_AGGREGATION,
    DEPENDENCY_CONDITIONAL,
    DEPENDENCY_WINDOW,
    DEPENDENCY_JOIN,
    DEPENDENCY_GROUP_BY,
    DEPENDENCY_FILTER,
    DEPENDENCY_SORT,
};

/* OpenLineage's subtypes, in that order, and then NULL. */
extern const char *const dependency_names[];

/* A new event. `type`, such as COMPLETE, makes it a run's; with NULL it describes the job alone. */
json_t *event_new(struct slice job, const char *type);

/* Finds what one event lists already, since a run may have thousands of files. Zero it to begin,
 * and release it before it is used for another event. */
struct event_index {
    struct map members;
    struct buffer key;
};

void event_index_release(struct event_index *index);

/* The event's dataset in `list`, "inputs" or "outputs". It is added if need be, and is borrowed. */
json_t *event_dataset(struct event_index *index, json_t *event, const char *list, const char *space,
                      struct slice name);

/* A dataset's facet: schema, columnLineage, tags or EVENT_FACET. Likewise. */
json_t *event_facet(json_t *dataset, const char *name);

/* Lists a column in the dataset's schema. Call it once for each. */
void event_add_field(json_t *dataset, struct slice column);
void event_add_tag(json_t *dataset, struct slice column, struct slice tag);

/* A label is like a tag, but only some labels count as tags, so it goes in our own facet. */
void event_add_label(json_t *dataset, struct slice column, struct slice label);

/* Lists a column of an output in its lineage, though it may depend on nothing. */
void event_add_column(json_t *output, struct slice column);

/* Says that `column`, or if that has no data, all the rows, depend on `field` of the dataset
 * `input`. It `masks` if the value cannot be had back, as from a count. A repeat changes
 * nothing. */
void event_add_dependency(struct event_index *index, json_t *output, struct slice column,
                          const json_t *input, struct slice field, enum dependency dependency,
                          bool masks);

/* Says that where an output's values come from is not known, and why. The event's inputs are all
 * that they are likely to come from. */
void event_mark_broken(json_t *output, const char *reason);

/* Opens a file of events to add to; -1 on failure. Any number of processes may append at once. */
int events_open(const char *path, struct error *error);
bool events_append(int descriptor, struct slice lines, const char *path, struct error *error);

#endif
