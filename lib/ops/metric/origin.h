/* One of a model's sources as it is now, a table or some files, and how it stands to what it was.
 * Its mark is JSON that a rollup keeps: a table's id, version and a checksum of its list of files,
 * or each file's size and times. */
#ifndef ETIDE_OPS_METRIC_ORIGIN_H
#define ETIDE_OPS_METRIC_ORIGIN_H

#include "format/json/tree.h"
#include "ops/metric/model/model.h"
#include "ops/table/source.h"

/* A zeroed one is ready for origin_open, and can be released without that call. */
struct origin_state {
    struct model *model;
    const struct model_source *source;
    struct table_source *table; /* NULL for files. */
    struct file_list files;
    struct text_list names; /* Their paths as the mark has them. */
    json_t *mark;
    uint64_t bytes;
};

/* Release it even if this fails. */
bool origin_open(struct origin_state *origin, struct model *model,
                 const struct model_source *source, struct context *context, struct error *error);
void origin_release(struct origin_state *origin);

enum origin_change {
    ORIGIN_SAME, /* Its rows are, though a table's files may have been compacted. */
    ORIGIN_CHANGED,
    ORIGIN_UNTRACEABLE /* What has changed cannot be known. */
};

/* Unless it is the same, `reason` says how. */
enum origin_change origin_compare(const struct origin_state *origin, const json_t *earlier,
                                  struct error *reason);

/* Whether an earlier mark has this file just as it is now. */
bool origin_has_file(const struct origin_state *origin, const json_t *earlier, struct slice name);

/* The bytes of the files that were added or removed in the day up to its last change. */
bool origin_daily_bytes(const struct origin_state *origin, uint64_t *bytes, struct error *error);

#endif
