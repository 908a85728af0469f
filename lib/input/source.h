/* A source yields batches of whole records: blocks of text, or parts of typed files. One thread at
 * a time reads it, and never waits for a pipe. */
#ifndef ETIDE_INPUT_SOURCE_H
#define ETIDE_INPUT_SOURCE_H

#include "input/batch.h"
#include "input/plan.h"
#include "io/input.h"

struct source {
    /* READ_DATA fills the batch's block, range or part, its file, and perhaps its failure, after
     * which comes READ_END. After READ_BLOCKED, poll `descriptor`. */
    enum read_result (*read)(struct source *source, struct batch *batch);
    /* For any idle thread, at any time: does a little of what later reads would have to, such as
     * inflating the next file. False if there was nothing. */
    bool (*work_ahead)(struct source *source);
    /* Release its batches first. */
    void (*close)(struct source *source);
    int descriptor;
    bool has_window;       /* See input_has_window. Only a read changes it. */
    struct input *backlog; /* While it reads a pipe: see input_backlog. */
};

/* Reads `count` of the plan's files, from number `first` on. Each yields at least one batch. */
struct source *source_of_files(const struct plan *plan, size_t first, size_t count);

#endif
