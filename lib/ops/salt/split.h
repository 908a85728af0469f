/* --split: one file for each partition, all open at once.
 *
 * split_init; split_write for each row; split_finish; split_release, which a zeroed split allows
 * too. The run's commit owns the files. */
#ifndef ETIDE_OPS_SALT_SPLIT_H
#define ETIDE_OPS_SALT_SPLIT_H

#include "operator/split_folder.h"

struct split {
    struct context *context;
    const char *folder;
    struct row_form form;
    struct parts *parts;
    struct sink **sinks; /* NULL until the input has shown its format, which their names follow. */
    size_t count;
};

/* Fails, before any input is read, if so many files would be too many. */
bool split_init(struct split *split, struct context *context, const char *folder, size_t count,
                struct row_form form, struct error *error);
void split_release(struct split *split);

bool split_write(struct split *split, size_t partition, const struct row *row, struct error *error);
bool split_finish(struct split *split, struct error *error);

#endif
