/* What an operator needs of the runtime. It fills this in while it opens, through context_describe
 * and the functions of the headers below. It is then frozen: the runtime plans from it, and any
 * thread may read it. */
#ifndef ETIDE_OPERATOR_DESCRIPTION_H
#define ETIDE_OPERATOR_DESCRIPTION_H

#include "input/settings.h"
#include "operator/event_time.h"
#include "operator/keyed_rows.h"
#include "operator/state_use.h"
#include "value/request.h"

struct file_list;

struct input_description {
    struct request request; /* The columns and the key that each entry is to have. */
    int time_column;        /* Of its event time, or -1. */
    int merge_column; /* Unless -1, the files are read side by side in the order of this time. */
    const struct file_list *files; /* If set, these are read, and not those of the settings. */
    bool is_change_log;            /* It may have tombstones, or be test_decoding's text. */
};

/* What it does with times, besides reading those in its requests. An option for times that cannot
 * apply then gets a warning. */
struct time_use {
    bool is_known;
    bool reads, writes;
};

/* How it fares under efollow, where its input may be one batch of many. All of it may be left zero:
 * it is then refused there, unless it has a state or its input is not from the batch. */
struct batch_use {
    bool needs_no_state; /* Its rows for two batches are its rows for each, given a lookup. */
    bool needs_no_state_after_tool; /* That is so only for what another tool writes. */
    const char *advice;             /* What to do instead, if it is refused. */
    bool writes_whole_table;        /* Its main output has all the batches so far. */
    bool adds_up; /* It keeps what it takes, so a record that it is given again counts twice. */
    bool ends_with_flush; /* It could only start from nothing after one. */
};

struct description {
    struct input_description inputs[MOST_INPUTS];
    size_t input_count;

    struct event_time event_time;
    struct table_description table;
    struct state_description state;
    struct batch_use batches;

    bool reads_nothing; /* It only reports, or its work is on something else than its input. */
    bool reads_part;    /* It reads only what is new of an input, which says nothing of the rest. */
    /* A later record may show the rows so far to be wrong, or change whether the run has failed. So
     * it reads on even if the reader of its output has had enough. */
    bool checks_to_the_end;
    struct time_use times;
    bool needs_types; /* An output stores types, so it wants `columns` in the inputs' facts. */

    /* By default, a run that has nothing to spill fails once it holds more than --memory. This says
     * that the operator keeps within the limit by other means. */
    bool limits_itself;
};

#endif
