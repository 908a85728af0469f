#include "lake/file_uri.h"

#include "io/storage.h"
#include "io/url.h"

struct file_uri file_uri_split(struct slice spelling)
{
    struct file_uri uri = {url_scheme(spelling), SLICE(""), spelling};
    if (!uri.scheme.size)
        return uri;
    uri.path = slice_from(spelling, uri.scheme.size + 1);
    if (slice_starts_with(uri.path, SLICE("//"))) {
        struct slice rest = slice_from(uri.path, 2);
        const char *slash = memchr(rest.data, '/', rest.size);
        uri.host = slash ? slice_between(rest.data, slash) : rest;
        uri.path = slice_from(rest, uri.host.size);
    }
    return uri;
}

static bool has_scheme(struct file_uri uri, const char *scheme)
{
    return slice_equal_ignoring_case(uri.scheme, slice_of(scheme));
}

bool file_uri_is_in_s3(struct file_uri uri)
{
    return has_scheme(uri, "s3") || has_scheme(uri, "s3a") || has_scheme(uri, "s3n");
}

bool file_uri_locate(const char *table, struct slice spelling, struct buffer *out,
                     struct error *error)
{
    struct file_uri uri = file_uri_split(spelling);
    if (file_uri_is_in_s3(uri)) {
        buffer_printf(out, "s3://%.*s%.*s", SLICE_ARGS(uri.host), SLICE_ARGS(uri.path));
        return url_check_is_path(buffer_slice(out), error);
    }
    if (uri.scheme.size && !has_scheme(uri, "file"))
        return error_data(error,
                          "%s: the table has a file in %s storage, outside its own folder; only "
                          "local files and S3 can be read",
                          table, phrase_quoted(uri.scheme).text);
    if (storage_is_remote(table))
        return error_data(error, "%s: the table names a file that is not on S3", table);
    /* Java takes file://a/b for the relative path a/b. */
    if (!slice_equal(uri.host, SLICE("localhost")))
        buffer_add(out, uri.host);
    buffer_printf(out, "%.*s", SLICE_ARGS(uri.path));
    return true;
}
