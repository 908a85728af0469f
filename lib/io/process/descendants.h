/* Ends the processes below this one, whatever their process groups. */
#ifndef ETIDE_IO_PROCESS_DESCENDANTS_H
#define ETIDE_IO_PROCESS_DESCENDANTS_H

/* Sends each SIGTERM, and SIGKILL to those that are still there two seconds later. The caller must
 * be a subreaper, so that orphans stay below it, and must have SIGCHLD blocked. */
void descendants_end(void);

#endif
