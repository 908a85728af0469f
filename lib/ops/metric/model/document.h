/* A YAML file, read with libyaml. Every complaint names the file and the line. */
#ifndef ETIDE_OPS_METRIC_MODEL_DOCUMENT_H
#define ETIDE_OPS_METRIC_MODEL_DOCUMENT_H

#include <yaml.h>

#include "base/arena.h"
#include "base/error.h"

struct document {
    const char *path;
    yaml_document_t tree;
    struct arena *arena; /* Has the texts that are taken. */
    struct error *error;
};

/* Returns the root, and then it must be closed; or NULL. */
const yaml_node_t *document_open(struct document *document, const char *path, struct arena *arena,
                                 struct error *error);
void document_close(struct document *document);

static inline size_t node_line(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

static inline bool node_is_empty(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE && !node->data.scalar.length;
}

static inline size_t node_item_count(const yaml_node_t *sequence)
{
    return (size_t)(sequence->data.sequence.items.top - sequence->data.sequence.items.start);
}

/* Fails, putting the node's place in front of the error. */
bool document_locate(struct document *document, const yaml_node_t *node);

#define document_fail(document, node, ...) \
    (error_write((document)->error, ERROR_DATA, __VA_ARGS__), document_locate(document, node), \
     error_false())

/* `what` names the node in messages. Where that is NULL, nothing is taken. One text is a list too.
 */
bool document_text(struct document *document, const yaml_node_t *node, const char *what,
                   struct slice *text);
bool document_list(struct document *document, const yaml_node_t *node, const char *what,
                   struct text_list *list);

/* The node of a list's item. */
const yaml_node_t *document_item(struct document *document, const yaml_node_t *list, size_t index);

struct document_pairs {
    struct text_list keys;
    const yaml_node_t **key_nodes, **values;
};

/* No key may come twice. */
bool document_pairs(struct document *document, const yaml_node_t *node, const char *what,
                    struct document_pairs *pairs);

/* Sets the value of each of `names`, which end with NULL; or NULL. Any other key is a mistake. */
bool document_members(struct document *document, const yaml_node_t *node, const char *what,
                      const char *const *names, const yaml_node_t **values);

#endif
