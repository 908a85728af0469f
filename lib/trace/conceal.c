#include "trace/conceal.h"

/* The size of the quoted name that `text` starts with, or 0. */
static size_t quoted_name_size(const char *text, struct text_list names)
{
    for (size_t i = 0; i < names.count; i++) {
        struct phrase quoted = phrase_quoted(names.items[i]);
        if (slice_starts_with(slice_of(text), slice_of(quoted.text)))
            return strlen(quoted.text);
    }
    return 0;
}

void conceal_quoted(struct error *error, struct text_list names)
{
    const struct error original = *error;
    const char *first = strchr(original.message, '"');
    while (first) { /* Quoted names of fields are no secret, and stay. */
        size_t size = quoted_name_size(first, names);
        if (!size)
            break;
        first = strchr(first + size, '"');
    }
    if (!first)
        return;
    const char *last = strrchr(first + 1, '"');
    error_write(error, original.kind, "%.*s" CONCEALED "%s", (int)(first - original.message),
                original.message, last ? last + 1 : "");
}

void conceal_label(struct error *error, struct slice record)
{
    const struct error original = *error;
    for (const char *end = original.message; (end = strstr(end, ": ")); end++)
        if (memmem(record.data, record.size, original.message, (size_t)(end - original.message)))
            error_write(error, original.kind, "%s", end + strlen(": "));
}
