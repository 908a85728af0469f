#include "lake/writer_lease.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/machine.h"
#include "io/storage.h"

bool writer_lease_open(struct folder_lock *lock, const char *table, const char *log,
                       struct error *error)
{
    if (storage_is_remote(table))
        return true;
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s/", table, log);
    bool opened = folder_lock_open(lock, buffer_text(&path), error);
    buffer_release(&path);
    return opened;
}

/* Another commit is over in moments, and not worth a word. */
void writer_lease_lock(struct folder_lock *lock, enum lock_mode mode, struct reporter *reporter,
                       const char *table)
{
    if (!lock->is_open || folder_lock_try(lock, mode))
        return;
    reporter_warn(reporter, "%s: waiting for another run to finish with it", table);
    folder_lock_wait(lock, mode);
}

static uint64_t mark_of(const struct uuid *run)
{
    return hash_checksum(slice_of(run->text));
}

void writer_lease_take(struct folder_lock *lock, const struct uuid *run)
{
    if (lock->is_open)
        folder_lock_mark(lock, mark_of(run));
}

struct uuid writer_lease_commit_uuid(void)
{
    struct uuid uuid = uuid_random();
    memcpy(uuid.text, LEASE_COMMIT_MARK, strlen(LEASE_COMMIT_MARK));
    return uuid;
}

void writer_lease_add_name(struct buffer *out, const struct uuid *run, unsigned number,
                           const char *codec)
{
    buffer_printf(out, "part-%05u-%s.etide.%s.parquet", number, run->text, codec);
}

bool writer_lease_names(struct slice path)
{
    return slice_ends_with(path, SLICE(".etide.snappy.parquet")) ||
           slice_ends_with(path, SLICE(".etide.zstd.parquet"));
}

/* Iceberg's manifests are UUID-mN.avro, and their lists snap-ID-1-UUID.avro. */
static bool is_our_manifest(const char *name)
{
    return strstr(name, LEASE_COMMIT_MARK) && slice_ends_with(slice_of(name), SLICE(".avro"));
}

bool writer_lease_has_ended(const struct folder_lock *lock, const char *name, int64_t written_at)
{
    struct uuid run;
    int length = 0;
    int found =
        sscanf(name, "part-%*[0-9]-%36[0-9a-f-].etide.%*[a-z].parquet%n", run.text, &length);
    bool is_ours = found == 1 && length && !name[length];
    bool is_of_commit = strstr(name, "_" LEASE_COMMIT_MARK) != NULL || is_our_manifest(name);
    if (!lock->is_open)
        return (is_ours || is_of_commit) && written_at < machine_wall_clock() - LEASE_SPARES_FILES;
    return is_of_commit || (is_ours && !folder_lock_has_mark(lock, mark_of(&run)));
}
