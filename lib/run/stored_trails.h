/* The trails of --ambiguous infer in a state file. They come last, and only if there are any, so
 * the option may be added to a state or taken from it. */
#ifndef ETIDE_RUN_STORED_TRAILS_H
#define ETIDE_RUN_STORED_TRAILS_H

#include "input/clock_watcher.h"
#include "store/codec.h"

/* Each takes the trails of all MOST_SIDES inputs. Loading leaves `reader` as it is if no trails
 * come next, and leaves damage for the caller to find there. */
void stored_trails_save(const struct clock_trails *trails, struct buffer *out);
void stored_trails_load(struct clock_trails *trails, struct byte_reader *reader);

#endif
