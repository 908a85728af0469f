#include "io/storage.h"

#include <assert.h>
#include <errno.h>

#include "io/s3/overlap.h"

bool storage_is_remote(const char *path)
{
    return slice_starts_with(slice_of(path), SLICE("s3://"));
}

static const struct storage *storage_for(const char *path)
{
    return storage_is_remote(path) ? &s3_storage : &local_storage;
}

struct storage_reader *storage_open_range(const char *path, struct error *error)
{
    return storage_for(path)->open_range(path, error);
}

bool storage_unname(const char *path, struct error *error)
{
    struct slice message = slice_of(error->message);
    size_t size = strlen(path) + strlen(": ");
    if (message.size > size && slice_starts_with(message, slice_of(path)))
        memmove(error->message, error->message + size, message.size - size + 1);
    return false;
}

bool storage_put(const char *path, struct storage_content content, struct error *error)
{
    return storage_for(path)->put(path, content, error);
}

bool storage_put_if_absent(const char *path, struct storage_content content,
                           struct storage_receipt *receipt, struct error *error)
{
    *receipt = (struct storage_receipt){0};
    return storage_for(path)->put_if_absent(path, content, receipt, error);
}

bool storage_check_exclusion(const char *path, struct error *error)
{
    struct slice texts[] = {SLICE("first\n"), SLICE("second\n")};
    struct storage_receipt receipt;
    bool is_tried = true;
    for (size_t i = 0; is_tried && i < COUNT_OF(texts); i++) {
        struct storage_content content = {.pieces = {&texts[i], 1}};
        is_tried = storage_put_if_absent(path, content, &receipt, error);
    }
    storage_remove(path, &(struct error){0});
    if (!is_tried || receipt.is_taken)
        return is_tried;
    return error_data(error, "the store ignores If-None-Match, so writers could overwrite each "
                             "other's commits; keep the table in one that honours it");
}

bool storage_list(const char *folder, enum storage_detail detail, struct storage_listing *listing,
                  struct error *error)
{
    return storage_for(folder)->list(folder, detail, listing, error);
}

bool storage_list_below(const char *folder, struct storage_listing *listing, struct error *error)
{
    assert(storage_is_remote(folder));
    return storage_for(folder)->list_below(folder, listing, error);
}

bool storage_list_after(const char *folder, const char *name, struct storage_listing *listing,
                        struct error *error)
{
    assert(storage_is_remote(folder));
    return storage_for(folder)->list_after(folder, name, listing, error);
}

void storage_listing_add(struct storage_listing *listing, struct storage_entry entry)
{
    ARRAY_RESERVE(listing->entries, listing->capacity, listing->count + 1);
    listing->entries[listing->count++] = entry;
}

void storage_listing_release(struct storage_listing *listing)
{
    memory_free(listing->entries);
    arena_release(&listing->arena);
    *listing = (struct storage_listing){0};
}

bool storage_stat(const char *path, struct storage_status *status, struct error *error)
{
    *status = (struct storage_status){.kind = STORAGE_ABSENT};
    return storage_for(path)->stat(path, status, error);
}

bool storage_identify(const char *path, struct storage_status *status, struct error *error)
{
    *status = (struct storage_status){.kind = STORAGE_ABSENT};
    return storage_for(path)->identify(path, status, error);
}

bool storage_remove(const char *path, struct error *error)
{
    return storage_for(path)->remove(path, error);
}

bool storage_for_each(const char *folder, size_t count,
                      bool (*work)(void *context, size_t index, struct error *error), void *context,
                      struct error *error)
{
    if (storage_is_remote(folder))
        return overlap_requests(count, work, context, error);
    for (size_t i = 0; i < count; i++)
        if (!work(context, i, error))
            return false;
    return true;
}

enum storage_kind storage_kind_at(const char *path)
{
    struct storage_status status;
    struct error ignored;
    storage_stat(path, &status, &ignored);
    return status.kind;
}

bool storage_require(const char *path, struct storage_status *status, struct error *error)
{
    if (!storage_stat(path, status, error))
        return false;
    if (status->kind != STORAGE_ABSENT)
        return true;
    errno = ENOENT;
    return error_system(error, path, "open");
}

bool storage_have_same_identity(const struct storage_status *a, const struct storage_status *b)
{
    return a->kind != STORAGE_ABSENT && b->kind != STORAGE_ABSENT &&
           memcmp(a->identity, b->identity, sizeof a->identity) == 0;
}

bool storage_is_same_file(const char *a, const char *b)
{
    struct storage_status first, second;
    struct error ignored;
    return storage_require(a, &first, &ignored) && storage_require(b, &second, &ignored) &&
           storage_have_same_identity(&first, &second);
}

bool storage_read_all(const char *path, struct buffer *out, bool *is_absent, struct error *error)
{
    struct error failure;
    struct storage_reader *reader = storage_open_range(path, &failure);
    if (is_absent)
        *is_absent = !reader && errno == ENOENT;
    if (is_absent && *is_absent)
        return true; /* The caller's error may hold an earlier failure, and must stay as it is. */
    if (!reader) {
        *error = failure;
        return false;
    }
    size_t size = reader->status.size;
    bool is_read = reader->read(reader, 0, buffer_reserve(out, size), size, error);
    reader->close(reader);
    if (!is_read)
        return error_prefix(error, "%s: ", path);
    out->size += size;
    return true;
}
