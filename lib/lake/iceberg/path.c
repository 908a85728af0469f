#include "lake/iceberg/path.h"

#include "io/storage.h"
#include "lake/file_uri.h"

struct slice iceberg_path_bare(struct slice spelling)
{
    struct slice bare = file_uri_split(spelling).path;
    while (slice_starts_with(bare, SLICE("./")))
        bare = slice_from(bare, 2);
    return bare;
}

/* False if it lies outside the location. Another bucket is another place. */
static bool find_within(const struct iceberg_metadata *metadata, struct slice spelling,
                        struct slice *name)
{
    struct slice hosts[] = {file_uri_split(metadata->location).host, file_uri_split(spelling).host};
    if (hosts[0].size && hosts[1].size && !slice_equal(hosts[0], hosts[1]))
        return false;
    struct slice location = iceberg_path_bare(metadata->location);
    struct slice path = iceberg_path_bare(spelling);
    while (slice_ends_with(location, SLICE("/")))
        location.size--;
    if (!slice_starts_with(path, location) ||
        !slice_starts_with(slice_from(path, location.size), SLICE("/")))
        return false;
    *name = slice_from(path, location.size + 1);
    return true;
}

struct slice iceberg_path_name(const struct iceberg_metadata *metadata, struct slice spelling)
{
    struct slice name;
    return find_within(metadata, spelling, &name) ? name : spelling;
}

bool iceberg_path_locate(const struct iceberg_metadata *metadata, struct slice spelling,
                         struct buffer *out, struct error *error)
{
    struct slice name;
    out->size = 0;
    if (!spelling.size || memchr(spelling.data, '\0', spelling.size))
        return error_data(error, "%s: the metadata is damaged: %s is not a path", metadata->path,
                          phrase_quoted(spelling).text);
    if (!metadata->folder || !find_within(metadata, spelling, &name))
        return file_uri_locate(metadata->path, spelling, out, error);
    buffer_add(out, slice_of(metadata->folder));
    buffer_repeat(out, '/', !slice_ends_with(buffer_slice(out), SLICE("/")));
    buffer_printf(out, "%.*s", SLICE_ARGS(name));
    return true;
}

bool iceberg_path_read(const char *path, struct buffer *out, struct error *error)
{
    enum storage_kind kind = storage_is_remote(path) ? STORAGE_FILE : storage_kind_at(path);
    if (kind != STORAGE_ABSENT && kind != STORAGE_FILE)
        return error_data(error, "%s: a table's metadata must be in a plain file", path);
    return storage_read_all(path, out, NULL, error);
}
