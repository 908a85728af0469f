/* Where a run's columns come from. Operators declare what they compute; the job itself sees which
 * fields pass through, and follows --unwrap, --set, --where and --fields. One event is written at
 * the end. Each function does nothing unless the job has a `lineage`, and copies what it is given.
 */
#ifndef ETIDE_STREAM_LINEAGE_H
#define ETIDE_STREAM_LINEAGE_H

#include "stream/batch.h"
#include "stream/commit.h"
#include "stream/event.h"

struct job;

/* For operators */

/* `field` of an input bears on `column` of the main outputs, or with ALL_ROWS, on all their rows.
 * One that `masks` itself does not also pass through. */
#define ALL_ROWS ((struct slice){0})
void lineage_bear(struct job *job, struct slice column, size_t input, struct slice field,
                  enum bearing bearing, bool masks);

/* The same for each field of an expression over the first input. */
void lineage_bear_expression(struct job *job, struct slice column, struct slice text,
                             enum bearing bearing, bool masks);

/* What has been requested of an input so far bears on all the rows: its key, and the rest. */
void lineage_bear_requested(struct job *job, size_t input, enum bearing of_key,
                            enum bearing of_rest);

/* This input's records are written too, as the first one's are. */
void lineage_pass(struct job *job, size_t input);

/* The first input's rows are inside the first of these fields that it has. They end with NULL. */
void lineage_set_envelope(struct job *job, const char *const *paths);

/* The first input has this field, but it is made by the tool and comes from no source. */
void lineage_add_generated(struct job *job, struct slice field);

/* From now on no value of the input is to appear in an error or among the rejects. */
void lineage_hide_values(struct job *job);

/* A source of the first input that the job may not read itself. */
void lineage_add_source(struct job *job, const char *path);

/* A folder whose rows, from earlier runs, come out again, and that gains this run's. */
void lineage_add_state(struct job *job, const char *folder, bool is_resumed);

/* An output that is no sink. `columns` are fields of the records, or have been declared. */
void lineage_add_output(struct job *job, const char *path, struct text_list columns,
                        bool is_of_records, bool keeps_old);

/* For the job */

/* With no `path`, it only observes. */
bool lineage_begin(struct job *job, const char *path, struct error *error);
void lineage_see_batch(struct job *job, size_t index, const struct batch *batch);
void lineage_watch_sink(struct job *job, struct file_sink *sink, enum output_role role);

/* Takes the values out of an error about the input, if they are to be hidden. */
void lineage_conceal(const struct job *job, struct error *error);
void lineage_release(struct job *job);

/* In lineage_event.c. A new event of the run so far; and to append the last. */
json_t *lineage_event(struct job *job, enum outcome outcome);
void lineage_finish(struct job *job, enum outcome outcome);

#endif
