/* Whether an input of a tool in efollow's COMMAND is the batch, or something whole such as a
 * lookup.
 *
 * The batch's files are known by their inodes. Each tool notes what its own pipe, file or object
 * will hold, so the answer passes down a pipeline. Another program notes nothing. */
#ifndef ETIDE_IO_PROCESS_FOLLOWED_SCOPE_H
#define ETIDE_IO_PROCESS_FOLLOWED_SCOPE_H

#include "base/error.h"

/* The scope of several inputs is the greatest of theirs. */
enum scope {
    SCOPE_WHOLE,      /* It owes nothing to the batch, or holds all the batches so far. */
    SCOPE_UNKNOWN,    /* Another program's pipe, or what one has written during this run. */
    SCOPE_FROM_BATCH, /* What a tool has made of the batch. */
    SCOPE_BATCH
};

/* "-" is stdin. With `may_wait`, it waits for the first byte or the end of a pipe that is open
 * already, since the writer's note comes before that. */
enum scope scope_of_file(const char *path, bool may_wait);

/* ETIDE_INPUT or ETIDE_WITH, if the descriptor is of the file that it names; else NULL. */
const char *scope_batch_variable(int descriptor);

/* If the path is of one of the batch's files: where that one's source keeps its columns. Or NULL.
 */
const char *scope_columns_of(const char *path);

/* Whether the path is of a file or object, and some field of the batch is that path or its end, as
 * the key 2026/a.csv is of s3://logs/2026/a.csv. */
bool scope_batch_names(const char *path);

/* Whether xargs has started this process, directly or through a shell. */
bool scope_has_xargs(void);

/* Of what a shell command writes. */
enum scope scope_of_command(const char *command);

/* Whether it is a pipe that only opening it will connect. Its writer may be waiting for that. */
bool scope_is_named_pipe(const char *path);

/* Whether stdin is the batch, and an earlier command has read it to its end. */
bool scope_stdin_is_spent(void);

/* Whether stdin is a device. bash gives /dev/null to a command in the background. */
bool scope_stdin_is_null(void);

/* Notes what the descriptor's pipe or file holds. If that fails, a reader finds SCOPE_UNKNOWN. */
void scope_note(int descriptor, enum scope scope);
void scope_note_object(const char *url, enum scope scope);

/* For efollow, once it has emptied the run's notes: notes when the run began. */
bool scope_note_start(const char *run_notes, struct error *error);

#endif
