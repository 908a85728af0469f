#include "io/process/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/memory.h"

enum {
    GRACE_MILLISECONDS = 2000,
    ROUND_MILLISECONDS = 100,
    /* A process may fork as it is killed, and one that belongs to another user cannot be killed. */
    KILL_ROUNDS = 10,
    MOST_ANCESTORS = 3
};

struct process {
    pid_t id, parent, group;
    char name[16];
};

struct processes {
    struct process *items;
    size_t count, capacity;
};

/* The line is "ID (NAME) STATE PARENT GROUP ...", and the name may hold any character. */
static bool read_process(const char *name, struct process *process)
{
    char path[300], line[256];
    snprintf(path, sizeof path, "/proc/%s/stat", name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    const char *name_end = strrchr(line, ')');
    if (!name_end || strlen(name_end) < strlen(") S 1"))
        return false;
    char *rest;
    process->id = (pid_t)strtol(line, &rest, 10);
    struct slice program = slice_between(MIN(rest + strlen(" ("), name_end), name_end);
    snprintf(process->name, sizeof process->name, "%.*s", SLICE_ARGS(program));
    process->parent = (pid_t)strtol(name_end + strlen(") S "), &rest, 10);
    process->group = (pid_t)strtol(rest, NULL, 10);
    return true;
}

/* A /proc of another namespace has other IDs, which must not be signalled. */
static void list_processes(struct processes *list)
{
    struct process process;
    if (!read_process("self", &process) || process.id != getpid())
        return;
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_digit(entry->d_name[0]) || !read_process(entry->d_name, &process))
            continue;
        ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
        list->items[list->count++] = process;
    }
    closedir(folder);
}

void descendants_list_children(struct process_ids *children)
{
    struct processes all = {0};
    children->count = 0;
    /* Most often there are none, which this tells without reading /proc. */
    if (waitid(P_PGID, (id_t)getpgrp(), &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        list_processes(&all);
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].parent != getpid() || all.items[i].group != getpgrp())
            continue;
        ARRAY_RESERVE(children->items, children->capacity, children->count + 1);
        children->items[children->count++] = all.items[i].id;
    }
    memory_free(all.items);
}

/* Parents go first, so that a shell does not start its next command when a child ends. */
static void signal_below(struct processes *list, pid_t parent, int number)
{
    for (size_t i = 0; i < list->count; i++) {
        struct process *process = &list->items[i];
        if (process->parent != parent)
            continue;
        process->parent = -1;
        kill(process->id, number);
        kill(process->id, SIGCONT);
        signal_below(list, process->id, number);
    }
}

static void signal_all(int number)
{
    struct processes list = {0};
    list_processes(&list);
    signal_below(&list, getpid(), number);
    memory_free(list.items);
}

/* Whether all had ended within that many milliseconds. */
static bool wait_for_all(int64_t patience)
{
    const int64_t second = 1000000000;
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    int64_t deadline = machine_steady_clock() + patience * (second / 1000);
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        int64_t left = deadline - machine_steady_clock();
        if (left <= 0)
            return false;
        if (!ended)
            sigtimedwait(&child_ended, NULL, &(struct timespec){left / second, left % second});
    }
    return true;
}

void descendants_end(void)
{
    signal_all(SIGTERM);
    if (wait_for_all(GRACE_MILLISECONDS))
        return;
    for (int round = 0; round < KILL_ROUNDS; round++) {
        signal_all(SIGKILL);
        if (wait_for_all(ROUND_MILLISECONDS))
            return;
    }
}

bool descendants_is_below(const char *name, const char *limit)
{
    struct process process;
    if (!read_process("self", &process))
        return false;
    for (int level = 0; level < MOST_ANCESTORS; level++) {
        char parent[24];
        snprintf(parent, sizeof parent, "%ld", (long)process.parent);
        if (!read_process(parent, &process) || strcmp(process.name, limit) == 0)
            return false;
        if (strcmp(process.name, name) == 0)
            return true;
    }
    return false;
}
