/* Brings rollups up to date in one pass over only what they lack of each source. New rows are added
 * to the cells that there are. Where rows have gone, their periods are "touched": dropped, and read
 * again. */
#ifndef ETIDE_OPS_METRIC_UPDATE_H
#define ETIDE_OPS_METRIC_UPDATE_H

#include "operator/report.h"
#include "ops/metric/config.h"
#include "ops/metric/facts.h"
#include "ops/metric/stored.h"

struct target {
    struct stored stored;
    struct cube cube;
    enum {
        TARGET_FRESH,
        TARGET_UPDATED,
        TARGET_BUILT
    } action;
    struct slice reason;
    json_t *joined_marks;
    int64_t version;         /* Of the table that it was built from. */
    struct stretch *touched; /* In order and apart, once the reading begins. */
    size_t touched_count, touched_capacity;
    bool takes_file; /* The file at hand is new to it. */
    uint64_t records, recomputed, bytes;
};

/* The rollups of one source. */
struct update {
    struct context *context;
    const struct metric_config *config;
    struct reading *reading;
    struct origin_state *origin;
    struct facts facts;
    struct target *targets;
    size_t count;
    uint64_t files_read, *unneeded;

    size_t part_column; /* Of a table's rows: the version since which they are new, or -1. */
    size_t file;        /* Of `origin->files`: the one at hand. */
    json_t *file_times;
    int64_t first_time, last_time;
};

/* Writes the report's rows for the rollups of one source. */
typedef bool update_reporter(const struct update *update, struct report *report,
                             struct error *error);

/* The operator. Unless it `saves`, it only measures the rollups. `columns` are the report's. */
struct stream_operator *update_open(struct context *context, const struct metric_config *config,
                                    bool saves, const char *columns, update_reporter *write_report,
                                    struct error *error);

/* In increment.c: decides what each target needs, and queues that to be read. */
bool update_plan(struct update *update, struct error *error);

bool target_is_touched(const struct target *target, int64_t first, int64_t last);

#endif
