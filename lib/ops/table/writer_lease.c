#include "ops/table/writer_lease.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "base/hash.h"
#include "io/folder.h"
#include "lake/delta/log.h"

int delta_log_open(const char *folder, struct error *error)
{
    struct buffer path = {0};
    int log = -1;
    if (folder_make_for(delta_log_path(&path, folder, ""), error) &&
        (log = open(path.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        error_write_system(error, path.data, "open");
    buffer_release(&path);
    return log;
}

static struct flock byte_of(const struct uuid *run, short type)
{
    return (struct flock){.l_type = type,
                          .l_whence = SEEK_SET,
                          .l_start = (off_t)(hash_checksum(slice_of(run->text)) >> 2),
                          .l_len = 1};
}

void writer_lease(int log, const struct uuid *run)
{
    struct flock byte = byte_of(run, F_RDLCK);
    fcntl(log, F_OFD_SETLK, &byte);
}

void writer_lease_add_name(struct buffer *out, const struct uuid *run, unsigned number,
                           const char *codec)
{
    buffer_printf(out, "part-%05u-%s.etide.%s.parquet", number, run->text, codec);
}

enum writer_lease writer_lease_on(int log, const char *name)
{
    struct uuid run;
    int length = 0;
    if (sscanf(name, "part-%*[0-9]-%36[0-9a-f-].etide.%*[a-z].parquet%n", run.text, &length) != 1 ||
        !length || name[length])
        return CLAIM_FOREIGN;
    struct flock byte = byte_of(&run, F_WRLCK);
    return fcntl(log, F_OFD_GETLK, &byte) == 0 && byte.l_type == F_UNLCK ? CLAIM_ENDED : CLAIM_HELD;
}

bool writer_lease_any(int log)
{
    struct flock all = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(log, F_OFD_GETLK, &all) || all.l_type != F_UNLCK;
}

/* Another commit is over in moments, and not worth a word. */
void delta_log_lock(int log, int how, struct context *context, const char *folder)
{
    enum {
        QUIET_TRIES = 500
    };
    for (int tries = 0; tries < QUIET_TRIES; tries++) {
        if (flock(log, how | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return;
        nanosleep(&(struct timespec){.tv_nsec = 2 * MILLISECOND}, NULL);
    }
    context_warn(context, "%s: waiting for another run to finish with it", folder);
    while (flock(log, how) && errno == EINTR)
        continue;
}
