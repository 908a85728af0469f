/* A source yields blocks of whole records. It is used by one thread at a time, and never waits. */
#ifndef ETIDE_INPUT_SOURCE_H
#define ETIDE_INPUT_SOURCE_H

#include "input/batch.h"
#include "input/plan.h"
#include "io/input.h"

struct source {
    /* READ_DATA fills the batch's block and file, and perhaps its failure, after which comes
     * READ_END. After READ_BLOCKED, poll `descriptor`. */
    enum read_result (*read)(struct source *source, struct batch *batch);
    void (*close)(struct source *source);
    int descriptor;
    struct input *backlog; /* While it reads a pipe: see input_backlog. */
};

/* Reads `files` one after another, or else the output of `command`. All is borrowed. Each file
 * yields at least one batch. */
struct source *source_of_files(const struct plan *plan, struct text_list files,
                               const char *command);

#endif
