/* Warns of a left file that looks like one of the right side's, and of a right file that does not.
 *
 * The shell turns `-w q*.csv` into one right file and some more left ones, and the join would give
 * wrong rows without a word. Such a file has the right side's fields, and the real left files do
 * not. And `-w a.csv -w b.csv` is one right side in two files, not two tables to join.
 *
 * Each file is judged by its first record. */
#ifndef ETIDE_RUN_STRAY_FILES_H
#define ETIDE_RUN_STRAY_FILES_H

#include "input/batch.h"
#include "operator/context.h"

struct seen_file {
    const struct source_file *file;
    struct text_list names;
};

struct stray_files {
    struct context *context;
    bool is_watching, is_watching_right;
    struct seen_file right; /* The first. */
    const struct source_file *last_right;
    struct seen_file *lefts;
    size_t count, capacity, judged;
    struct arena arena;
};

/* It does nothing unless the run has a right side, and several files on either side. */
void stray_files_init(struct stray_files *strays, struct context *context);
void stray_files_see(struct stray_files *strays, size_t input, const struct batch *batch);
void stray_files_release(struct stray_files *strays);

#endif
