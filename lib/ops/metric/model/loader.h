/* What the files that read a model share. This is private to the folder. */
#ifndef ETIDE_OPS_METRIC_MODEL_LOADER_H
#define ETIDE_OPS_METRIC_MODEL_LOADER_H

#include "ops/metric/model/document.h"
#include "ops/metric/model/model.h"

struct loader {
    struct model *model;
    struct document document;
    struct error *error;
    bool reads_clock; /* An expression over a source calls now(). */
};

/* In model.c. `key` names the node in messages, and a NULL node leaves the results as they are. */

/* Fails, putting the key and the place of its value in front of the error. */
bool loader_locate_value(struct loader *loader, const char *key, const yaml_node_t *node);

/* An expression over a source's fields. `expr` may be NULL. */
bool loader_take_expression(struct loader *loader, const yaml_node_t *node, const char *key,
                            struct slice *text, const struct expr **expr);

/* A list with no item twice. */
bool loader_take_names(struct loader *loader, const yaml_node_t *node, const char *key,
                       struct text_list *list);

/* A name is used in expressions, as a field of the output, and for a file. */
bool loader_check_name(struct loader *loader, const yaml_node_t *node, struct slice name);

/* Fails at `node` unless each of the sources has a time, which `what` needs. */
bool loader_check_times(struct loader *loader, const yaml_node_t *node, uint64_t sources,
                        const char *what);

/* In sources.c. These keys begin both a source and a model that has just one. */
#define LOADER_SOURCE_KEYS "source", "time", "where", "dimensions"
enum {
    KEY_SOURCE,
    KEY_TIME,
    KEY_WHERE,
    KEY_DIMENSIONS,
    LOADER_SOURCE_KEY_COUNT
};

bool loader_take_sole_source(struct loader *loader, const yaml_node_t *root,
                             const yaml_node_t *const *values);
bool loader_take_sources(struct loader *loader, const yaml_node_t *node);

/* In metrics.c. */
bool loader_take_metrics(struct loader *loader, const yaml_node_t *root, const yaml_node_t *node);

#endif
