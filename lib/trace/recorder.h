/* Where a run's columns come from. Operators declare what they compute; the recorder itself sees
 * which fields pass through, and follows --unwrap, --set, --where and --fields. One event is
 * written at the end. Each function does nothing if the recorder is NULL, and copies what it is
 * given. */
#ifndef ETIDE_TRACE_RECORDER_H
#define ETIDE_TRACE_RECORDER_H

#include "input/batch.h"
#include "input/input_facts.h"
#include "output/commit.h"
#include "trace/event.h"

struct recorder;

/* For operators */

/* Declares that `column` of the main outputs depends on `field` of an input; or with ALL_ROWS, that
 * their rows do. A column that `masks` the field of its own name does not also pass through. */
#define ALL_ROWS ((struct slice){0})
void trace_dependency(struct recorder *recorder, struct slice column, size_t input,
                      struct slice field, enum dependency dependency, bool masks);

/* The same for each field of an expression over the first input. */
void trace_expression(struct recorder *recorder, struct slice column, struct slice text,
                      enum dependency dependency, bool masks);

/* Declares that the rows depend on all that has been requested of an input so far: on the fields of
 * its key as `of_key`, and on the others as `of_rest`. Computed columns are left to the caller. */
void trace_requested(struct recorder *recorder, size_t input, const struct request *request,
                     enum dependency of_key, enum dependency of_rest);

/* This input's records are written too, as the first one's are. */
void trace_passing(struct recorder *recorder, size_t input);

/* The first input's rows are inside the first of these fields that it has. They end with NULL. */
void trace_envelope(struct recorder *recorder, const char *const *paths);

/* The first input has this field, but it is made by the tool and comes from no source. */
void trace_generated(struct recorder *recorder, struct slice field);

/* The first input's `field` does not pass through: it is dropped, or becomes the column `new_name`
 * unless that is empty. */
void trace_renamed(struct recorder *recorder, struct slice field, struct slice new_name);

/* From now on no value of the input is to appear in an error or among the rejects. */
void trace_hide_values(struct recorder *recorder);
bool trace_hides_values(const struct recorder *recorder);

/* A new object with the names that the inputs' headers have repeated so far. For a header that has
 * email twice, its member "email_2" is "email". */
json_t *trace_repeated_names(const struct recorder *recorder);

/* A source of the first input that the run may not read itself. */
void trace_source(struct recorder *recorder, const char *path);

/* The same for any input. A number past the run's last input stands for one that it does not read
 * at all, and that dependencies may name all the same. */
void trace_source_of(struct recorder *recorder, size_t input, const char *path);

/* A folder whose rows, from earlier runs, come out again, and that gains this run's. */
void trace_state(struct recorder *recorder, const char *folder, bool is_resumed);

/* An output that is no sink. `columns` are fields of the records, or have been declared. */
void trace_output(struct recorder *recorder, const char *path, struct text_list columns,
                  bool is_of_records, bool keeps_old);

/* For the runtime */

/* With no `path`, it only observes. NULL on failure. */
struct recorder *recorder_open(const char *path, struct error *error);
void recorder_close(struct recorder *recorder);

/* What the recorder reads of the run when it makes an event. All of it is borrowed. */
struct traced_run {
    const char *tool; /* May be NULL. */
    const struct input_facts *inputs;
    const struct plan *plans;
    size_t input_count;
    struct sink *const *rejects;
};

/* Call this once the operator has opened. */
void recorder_attach(struct recorder *recorder, struct traced_run run);

void trace_see_batch(struct recorder *recorder, size_t index, const struct batch *batch);
void trace_watch_sink(struct recorder *recorder, struct file_sink *sink, enum output_role role);

/* Takes the values out of an error about the input, if they are to be hidden. */
void trace_conceal(const struct recorder *recorder, struct error *error);

/* In run_event.c. A new event of the run so far; and to append the last one to the file. */
json_t *trace_event(struct recorder *recorder, enum outcome outcome);
bool recorder_finish(struct recorder *recorder, enum outcome outcome, struct error *error);

#endif
