/* Ctrl-C, SIGTERM and SIGHUP, for a program that runs until it gets one. The first asks it to stop
 * at a good moment, and the second ends it at once. Signals belong to the process, so this state is
 * global. A filter uses interrupt.h instead. */
#ifndef ETIDE_IO_PROCESS_STOP_H
#define ETIDE_IO_PROCESS_STOP_H

#include "base/slice.h"

/* A signal that is ignored stays so, as under nohup. */
void stop_watch(void);

/* The first signal, or 0. */
int stop_signal(void);

/* While this is set, the second signal only makes stop_is_urgent true, so that the caller can end
 * its children first. */
void stop_defer(bool defers);
bool stop_is_urgent(void);

/* Sleeps that long, or until a signal comes or a child ends. */
void stop_wait(int64_t nanoseconds);

#endif
