/* --split DIR: a folder of output files. The folder lists what was written in a hidden file, so a
 * later run removes the parts that it does not write again, and nothing of anyone else's. */
#ifndef ETIDE_STREAM_PARTS_H
#define ETIDE_STREAM_PARTS_H

#include "stream/job.h"

/* The job's commit owns it. NULL on failure. */
struct parts *parts_open(struct job *job, const char *folder, struct error *error);

/* A part called `name`, which may be any text: it is made safe, and gets the format's ending. */
struct sink *parts_add(struct parts *parts, struct slice name, struct row_form form,
                       struct error *error);

/* Whether an earlier run left any that has rows. */
bool parts_have_old_rows(struct parts *parts);

#endif
