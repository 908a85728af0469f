#include "io/url.h"

static bool is_in_scheme(char c)
{
    return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == '.' || c == ':';
}

/* One slash is enough, because Hadoop's tools write file:/tmp/t and dbfs:/mnt/t. */
struct slice url_scheme(struct slice text)
{
    size_t size = 0;
    while (size < text.size && is_in_scheme(text.data[size]))
        size++;
    if (!size || !is_letter(*text.data) ||
        !slice_starts_with(slice_from(text, size - 1), SLICE(":/")))
        return SLICE("");
    return (struct slice){text.data, size - 1};
}

bool url_check_is_path(struct slice text, struct error *error)
{
    struct slice scheme = url_scheme(text);
    if (!scheme.size)
        return true;
    return error_usage(error,
                       "%.*s://... is a URL, and only local files and folders can be used; if it "
                       "is a local path, put ./ in front",
                       SLICE_ARGS(scheme));
}

void url_add_escaped(struct buffer *out, struct slice path)
{
    for (const char *at = path.data; at < slice_end(path); at++) {
        if (is_letter(*at) || is_digit(*at) || strchr("-._/=", *at))
            buffer_add_byte(out, *at);
        else
            buffer_printf(out, "%%%02X", (unsigned char)*at);
    }
}
