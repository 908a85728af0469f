/* One of a model's sources as an input of the job: filtered, with the columns that some cubes need.
 *
 * The workers compute all that needs only the record's own fields. The rest is left to a joiner. */
#ifndef ETIDE_OPS_METRIC_FACTS_H
#define ETIDE_OPS_METRIC_FACTS_H

#include "ops/metric/cube.h"
#include "ops/metric/joiner.h"

/* A stretch of time, from `first` to just before `end`. */
struct stretch {
    int64_t first, end;
};

/* It must not move. A zeroed one is ready for facts_init, and can be released without that call. */
struct facts {
    struct context *context;
    struct origin_state *origin;
    const struct model_source *source;
    size_t input;
    struct input_settings settings;
    struct file_list files; /* Unless the source is a table, those to read. */
    struct reach names;     /* For telling which names need the joiner. */
    struct joiner joiner;
    struct text_list matched; /* The fields that its cubes match by their text. */

    struct row_filter timely;
    size_t op_column, time_column; /* Where there are those. */
    const char *file;              /* Of the last record. */
    bool ignores_op;
};

/* `conditions` are besides the source's own. */
bool facts_init(struct facts *facts, struct reading *reading, struct model_source *source,
                struct text_list conditions, struct error *error);
void facts_release(struct facts *facts);

/* Tells the context which fields the cube matches by their text; see operator/matching.h. */
void facts_match(struct facts *facts, const struct cube *cube);

/* Requests what a cube needs. After the last, call joiner_open if any record is to be read. */
void facts_feed(struct facts *facts, struct cube *cube);

/* Has one of the origin's files read, if that is no table. */
void facts_add_file(struct facts *facts, const struct input_file *file);

/* For a table, once the cubes have been fed. */
bool facts_plan_table(struct facts *facts, struct error *error);

/* Then whether a file may have rows that count, in any of the stretches. */
bool facts_limit(struct facts *facts, const struct stretch *stretches, size_t count,
                 struct error *error);
bool facts_may_have(struct facts *facts, const struct data_file *file);

/* Its input is about to be read, and all that it joins has been. */
bool facts_begin(struct facts *facts, struct error *error);

/* Sets *time; or *is_bad if the record has been set aside. A change log is a failure. */
bool facts_take(struct facts *facts, const struct entry *entry, int64_t *time, bool *is_bad,
                struct error *error);

#endif
