/* From ededup-upsert's options and entries to changes for the upsert core. Private to this folder.
 */
#ifndef ETIDE_OPS_UPSERT_INTAKE_H
#define ETIDE_OPS_UPSERT_INTAKE_H

#include "format/rebuild.h"
#include "operator/condition.h"
#include "ops/upsert/dedup.h"

/* One for the input, and one for the file of --into. Zero it to begin. */
struct intake {
    struct context *context;
    const struct dedup_config *config;
    struct text_list ordered; /* The fields that order records, then each group's sequence. */
    size_t order_count, *columns;
    struct cell_kinds *kinds; /* Shared by both. */
    size_t op_column, time_column, available_column, end_column, replace_column;
    size_t stale_columns[3], stale_count; /* The fields that a history writes afresh. */
    struct condition delete_when, slice;
    bool has_fingerprints, has_bare_values;
    bool fatal; /* The last failure is not one to set aside. */
    struct slice *sequences;
    struct buffer version;
    struct field_list fields;
    struct rebuilder rebuilder;
    struct arena arena, scratch;
};

/* `main` is NULL for the input, and the input's intake for the file. Release it even on failure. */
bool intake_init(struct intake *intake, struct context *context, const struct dedup_config *config,
                 struct sequence_groups groups, const struct intake *main, struct error *error);
void intake_release(struct intake *intake);

/* A field's first value decides its kind. Shards can start once all have had one. */
bool intake_knows_kinds(const struct intake *intake);
void intake_copy_kinds(struct intake *intake, const struct intake *from);

/* The change borrows from both until the next call. */
bool intake_read(struct intake *intake, const struct entry *entry, struct upsert_change *change,
                 struct error *error);

static inline int64_t intake_time(const struct entry *entry, size_t column)
{
    return value_is_null(&entry->cells[column].value) ? TIME_MIN : entry->cells[column].time;
}

/* In dedup_options.c. Whether records are written as they come, being each key's first. */
bool dedup_streams_firsts(const struct dedup_config *config);
bool dedup_check_options(struct context *context, const struct dedup_config *config,
                         struct error *error);
bool dedup_parse_groups(const struct dedup_config *config, struct sequence_groups *groups,
                        struct arena *arena, struct error *error);
void dedup_depend_on_options(struct context *context, const struct dedup_config *config,
                             const struct formulas *formulas);

/* In firsts.c: the operator for that case. */
struct stream_operator *firsts_open(struct context *context, const struct dedup_config *config,
                                    struct error *error);

#endif
