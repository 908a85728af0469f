/* What the options of elineage's verbs have said, and the operators of those verbs, but for scan.
 */
#ifndef ETIDE_OPS_LINEAGE_CONFIG_H
#define ETIDE_OPS_LINEAGE_CONFIG_H

#include "operator/context.h"

/* After the first, in the order of the choices of --method and of --format. */
enum mask_method {
    MASK_UNSAID,
    MASK_NULL,
    MASK_REDACT,
    MASK_HASH
};
enum drawing {
    DRAWING_UNSAID,
    DRAWING_DOT,
    DRAWING_MERMAID
};

struct lineage_config {
    const char *column; /* The subject of upstream and downstream, or that of --around. */
    struct text_list events, tag_files, tags, trusted;
    bool is_direct;
    const char *dataset, *key_file;
    int method, drawing;
};

typedef struct stream_operator *lineage_verb(struct context *context, const void *config,
                                             struct error *error);

/* In queries.c, drawing.c and mask.c. */
lineage_verb lineage_upstream_open, lineage_downstream_open, lineage_tags_open, lineage_graph_open,
    lineage_mask_open;

#endif
