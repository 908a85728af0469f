#include "lake/delta/action.h"

#include "base/machine.h"
#include "io/storage.h"
#include "io/url.h"
#include "lake/file_uri.h"
#include "value/time/calendar.h"

/* Takes the scheme and host off a URI. False if they are not those of a file on this machine. */
static bool take_local_path(struct slice *uri)
{
    struct slice scheme = url_scheme(*uri);
    if (scheme.size && !slice_equal_ignoring_case(scheme, SLICE("file")))
        return false;
    if (scheme.size)
        *uri = slice_from(*uri, scheme.size + 1);
    if (slice_starts_with(*uri, SLICE("//localhost/")))
        *uri = slice_from(*uri, strlen("//localhost"));
    return !slice_starts_with(*uri, SLICE("//")) || slice_starts_with(*uri, SLICE("///"));
}

/* A table's files are in the same kind of storage as its log. So no log on S3 can have a file of
 * this machine read, and no local one can have requests signed. */
static bool locate_remotely(struct buffer *out, const char *folder, struct slice uri,
                            struct error *error)
{
    struct file_uri parts = file_uri_split(uri);
    if (file_uri_is_in_s3(parts)) {
        buffer_printf(out, "s3://%.*s", SLICE_ARGS(parts.host));
        uri = parts.path;
    } else if (parts.scheme.size || slice_starts_with(uri, SLICE("/"))) {
        return error_data(error, "%s: the table names a file that is not on S3", folder);
    } else {
        buffer_printf(out, "%s/", folder);
    }
    url_add_unescaped(out, uri);
    if (!url_check_is_path(buffer_slice(out), error))
        return error_data(error, "%s: the log is damaged: it names a file by no valid key", folder);
    return true;
}

static bool locate_locally(struct buffer *out, const char *folder, struct slice uri,
                           struct error *error)
{
    struct slice path = uri;
    if (!take_local_path(&path))
        return error_data(error,
                          "%s: the table names a file by the URL %.*s://..., and a local table can "
                          "have only local files",
                          folder, SLICE_ARGS(url_scheme(uri)));
    if (!slice_starts_with(path, SLICE("/")))
        buffer_printf(out, "%s/", folder);
    url_add_unescaped(out, path);
    return true;
}

bool delta_path_locate(struct buffer *out, const char *folder, struct slice uri,
                       struct error *error)
{
    out->size = 0;
    bool is_located = storage_is_remote(folder) ? locate_remotely(out, folder, uri, error)
                                                : locate_locally(out, folder, uri, error);
    if (!is_located)
        return false;
    if (strlen(buffer_text(out)) == out->size)
        return true;
    return error_data(error, "%s: the log is damaged: %s is not a path", folder,
                      phrase_quoted(uri).text);
}

void delta_action_name_vector(struct buffer *out, const json_t *action)
{
    const json_t *vector = delta_action_vector(action);
    buffer_add(out, tree_text_at(vector, "storageType"));
    buffer_add(out, tree_text_at(vector, "pathOrInlineDv"));
    buffer_add_byte(out, '@');
    buffer_add_integer(out, tree_integer_at(vector, "offset", 0));
}

json_int_t delta_now(void)
{
    return machine_wall_clock() / MILLISECOND;
}
