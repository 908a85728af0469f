/* One of an input's files, from its name to an open input or a typed reader. Its kind is known by
 * its first bytes. One thread uses it at a time. */
#ifndef ETIDE_INPUT_OPENING_H
#define ETIDE_INPUT_OPENING_H

#include "input/file_reader.h"
#include "input/plan.h"
#include "io/early.h"

struct opening {
    const struct plan *plan;
    struct source_file *file; /* Whoever has begun the opening owns this. */
    struct input *input;      /* The decompressed bytes; for text, in UTF-8. */
    struct input *backlog;    /* If it is a pipe: see input_backlog. */
    struct input *regular;    /* Within `input`, if that is a regular file's bytes as they stand. */
    struct input *inflated;   /* Within `input`: that of input_decompress. */
    struct file_reader *typed; /* NULL for text. */
    struct error *failure;

    bool is_recognised;
    struct input *early; /* Within `input`, if the file is worth reading early. */
};

/* Both are borrowed. It opens nothing yet. */
void opening_begin(struct opening *opening, const struct plan *plan,
                   const struct input_file *listed);

/* Finds out what the file is, or fails. It is false if it must wait for `input` first. */
bool opening_recognise(struct opening *opening);

/* For a plain file that will be read later: does a little of that now. False once there is no more
 * that is worth doing. */
bool opening_work_ahead(struct opening *opening, struct early_pool *pool);

/* Closes all but `file`. */
void opening_close(struct opening *opening);

void source_file_free(struct source_file *file);

#endif
