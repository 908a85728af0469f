#include "stream/exclusive.h"

#include "io/folder.h"
#include "io/lock.h"

struct waiter {
    struct job *job;
    const char *name;
};

static void say_waiting(void *context)
{
    const struct waiter *waiter = context;
    job_warn(waiter->job, "%s: waiting for another run to finish with it", waiter->name);
}

static bool take(struct job *job, const char *name, struct buffer *lock_path, struct error *error)
{
    struct staged *lock =
        lock_take(buffer_text(lock_path), say_waiting, &(struct waiter){job, name}, error);
    if (lock)
        commit_add(&job->commit, lock, ROLE_STATE);
    buffer_release(lock_path);
    return lock;
}

bool job_lock_file(struct job *job, const char *path, struct error *error)
{
    char *target = output_target(path);
    if (!target)
        return error_system(error, path, "write");
    const char *name = strrchr(target, '/') + 1;
    struct buffer lock_path = {0};
    buffer_printf(&lock_path, "%.*s.%s.etide-lock", (int)(name - target), target, name);
    memory_free(target);
    return take(job, path, &lock_path, error);
}

bool job_lock_folder(struct job *job, const char *path, struct error *error)
{
    struct buffer lock_path = {0};
    buffer_printf(&lock_path, "%s/.etide-lock", path);
    if (folder_make_for(lock_path.data, error))
        return take(job, path, &lock_path, error);
    buffer_release(&lock_path);
    return false;
}
