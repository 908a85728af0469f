/* --split DIR: a folder of output files. The folder lists what was written in a hidden file, so a
 * later run removes the parts that it does not write again, and nothing of anyone else's. */
#ifndef ETIDE_OPERATOR_SPLIT_FOLDER_H
#define ETIDE_OPERATOR_SPLIT_FOLDER_H

#include "operator/context.h"

/* The run's commit owns it. NULL on failure. */
struct parts *split_folder_open(struct context *context, const char *folder, struct error *error);

/* A part called `name`, which may be any text: it is made safe, and gets the format's ending. */
struct sink *split_folder_add(struct parts *parts, struct slice name, struct row_form form,
                              struct error *error);

/* Whether an earlier run left any that has rows. */
bool split_folder_has_old_rows(struct parts *parts);

#endif
