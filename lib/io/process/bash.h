/* Starts a user's command as every tool does: under `bash -e -o pipefail`, and with the signals
 * that the tools ignore back at their defaults. */
#ifndef ETIDE_IO_PROCESS_BASH_H
#define ETIDE_IO_PROCESS_BASH_H

#include <signal.h>
#include <spawn.h>

/* `mask` is the signals that it starts with blocked. Returns 0, or an errno. */
int bash_spawn(const char *command, const posix_spawn_file_actions_t *actions, const sigset_t *mask,
               pid_t *process);

#endif
