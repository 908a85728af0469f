/* For --timing: how much of a run's processor time more cores could share.
 *
 * Work that any number of threads may do at once is put between the two calls below. All other work
 * counts as serial, so what is not marked errs towards a worse figure. The totals belong to the
 * process, so this state is global. */
#ifndef ETIDE_BASE_TIMING_H
#define ETIDE_BASE_TIMING_H

#include "base/buffer.h"

/* Call it before there are threads. Until then the others cost nothing. */
void timing_start(void);

/* Give the first one's result to the second, on the same thread. They may be nested. */
int64_t timing_begin_parallel(void);
void timing_end_parallel(int64_t began);

/* The same for a serial step in the midst of such work. These may not be nested. */
int64_t timing_begin_serial(void);
void timing_end_serial(int64_t began);

/* Appends a line of JSON with the seconds so far. */
void timing_write(struct buffer *out);

#endif
