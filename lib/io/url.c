#include "io/url.h"

#include "base/text/hex.h"
#include "io/s3/location.h"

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
    if (slice_starts_with(text, SLICE("s3://"))) {
        struct s3_location location;
        char *path = memory_copy_text(text.data, text.size);
        bool is_sound = s3_location_parse(&location, path, error);
        memory_free(path);
        return is_sound;
    }
    if (slice_equal_ignoring_case(scheme, SLICE("s3")))
        return error_usage(error, "a path on S3 starts with s3://, in small letters and with two "
                                  "slashes; if this is a local path, put ./ in front");
    return error_usage(error,
                       "%.*s://... is a URL, and only local paths and s3://BUCKET/KEY can be used; "
                       "if it is a local path, put ./ in front",
                       SLICE_ARGS(scheme));
}

void url_add_escaped_except(struct buffer *out, struct slice text, const char *plain_signs)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (is_letter(c) || is_digit(c) || (c && strchr(plain_signs, c)))
            buffer_add_byte(out, c);
        else
            buffer_printf(out, "%%%02X", (unsigned char)c);
    }
}

void url_add_escaped(struct buffer *out, struct slice path)
{
    url_add_escaped_except(out, path, "-._/=");
}

void url_add_unescaped(struct buffer *out, struct slice text)
{
    for (const char *percent; (percent = memchr(text.data, '%', text.size));) {
        buffer_add(out, slice_between(text.data, percent));
        text = slice_between(percent, slice_end(text));
        bool is_escape = text.size > 2 && hex_value(percent[1]) >= 0 && hex_value(percent[2]) >= 0;
        int byte = is_escape ? hex_value(percent[1]) * 16 + hex_value(percent[2]) : '%';
        buffer_add_byte(out, (char)byte);
        text = slice_from(text, is_escape ? 3 : 1);
    }
    buffer_add(out, text);
}
