/* What recorder.c notes down during a run, for run_event.c. Sets of names are jansson objects. */
#ifndef ETIDE_TRACE_NOTES_H
#define ETIDE_TRACE_NOTES_H

#include "input/plan.h"
#include "trace/recorder.h"

/* Sees the names in records or rows, looking again only when their shape changes. */
struct name_watch {
    json_t *names; /* Each is true if it has come from a record. */
    const struct shape *shapes[2];
    const struct row_edits *edits;
    uint64_t revision;
};

struct noted_input {
    size_t input;
    json_t *place;

    uint64_t rows;
    struct name_watch watch;      /* After --unwrap and --set. */
    json_t *envelope, *unwrapped; /* Of a few records, as read and after --unwrap. */
    json_t *repeats;              /* For a header that has email twice, "email_2" is "email". */
    json_t *in_paths;             /* With --filename: the fields whose values are in the paths. */
    bool is_state, is_declared;
    bool is_picked; /* Only some of its columns were read, so its schema is not known. */
    struct noted_input *next;
};

struct noted_output {
    struct row_watcher watcher;
    struct recorder *recorder;
    struct file_sink *sink; /* Or else it has a path. */
    const char *path;
    enum output_role role;
    json_t *before; /* The place, if it is being appended to. */
    bool keeps_old, is_state;
    struct name_watch watch;
    struct noted_output *next;
};

struct noted_dependency {
    struct slice field;
    size_t input;
    enum dependency dependency;
    bool masks;
    struct noted_dependency *next;
};

struct dependencies_of_column {
    struct map_key key;
    struct noted_dependency *first, **last;
};

struct recorder {
    struct traced_run run;
    const char *path;
    int descriptor;
    int64_t began; /* By the wall clock. */
    struct noted_input *inputs, **last_input;
    struct noted_output *outputs, **last_output;
    struct map columns;        /* Of dependencies_of_column. */
    struct text_list declared; /* Their names, in order. */
    struct dependencies_of_column all_rows;
    bool passes[MOST_INPUTS];
    const char *const *envelopes;
    struct text_list generated;
    struct text_list lost_names, new_names; /* Of trace_renamed. */
    bool hides_values;
    struct field_list fields;
    struct arena arena;
};

#endif
