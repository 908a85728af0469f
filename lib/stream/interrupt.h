/* Catches Ctrl-C, SIGTERM and SIGHUP, so that a live run can save its dead letters before it goes.
 * Signals belong to the process, so this is the library's one piece of global state. */
#ifndef ETIDE_STREAM_INTERRUPT_H
#define ETIDE_STREAM_INTERRUPT_H

void interrupt_watch(void);

/* The signal that has arrived, or 0. */
int interrupt_signal(void);

/* Becomes readable when one arrives; -1 if none is watched for. */
int interrupt_descriptor(void);

#endif
