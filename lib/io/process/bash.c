#include "io/process/bash.h"

#include <unistd.h>

int bash_spawn(const char *command, const posix_spawn_file_actions_t *actions, const sigset_t *mask,
               pid_t *process)
{
    char *const arguments[] = {"bash", "-e", "-o", "pipefail", "-c", "--", (char *)command, NULL};
    posix_spawnattr_t attributes;
    sigset_t defaults;
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    sigaddset(&defaults, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(process, "bash", actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}
