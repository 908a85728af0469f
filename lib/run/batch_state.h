/* The files of --state DIR --batch ID: which one a run starts from, and how its own is committed.
 *
 * A run starts from the state of the greatest earlier ID and saves its own, last of all its
 * outputs, so running the newest batch again does the same again. Call state_open; if there is a
 * state_reader, load from it; call state_loaded; and at the end call state_begin_body and write to
 * state_body. */
#ifndef ETIDE_RUN_BATCH_STATE_H
#define ETIDE_RUN_BATCH_STATE_H

#include "operator/context.h"

/* Opens the state of the context's description. Unless it is only read, the folder is locked and
 * the options are checked. The run's commit owns the result, which is NULL on failure. */
struct state *state_open(struct context *context, struct error *error);

/* A member of the header of the state that the run starts from, or NULL. It is borrowed until
 * state_loaded. */
json_t *state_saved_note(struct state *stored, const char *name);

/* Takes over `notes`, an object, and adds its members to the new state's header. */
void state_begin_body(struct state *stored, json_t *notes);

/* Where a first batch saves what it started from, so that a rerun can too; or NULL. It is published
 * before all else, as the state of a run with no ID. */
struct state *state_start(struct state *stored);

/* Fails if what has been loaded was damaged, or is not all that there was. */
bool state_loaded(struct state *stored, struct error *error);

#endif
