#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_write(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->kind = kind;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_write_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    char prefix[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_write(error, cause.kind, "%s%s", prefix, cause.message);
}

void error_write_note(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    char note[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    int room = (int)(sizeof error->message - strlen(note) - sizeof " ()");
    error_write(error, cause.kind, "%.*s (%s)", room, cause.message, note);
}

void error_write_system(struct error *error, const char *name, const char *action)
{
    bool lacks_files = errno == EMFILE;
    error_write(error, errno == EPIPE ? ERROR_CLOSED_PIPE : ERROR_DATA, "%s: cannot %s: %m", name,
                action);
    if (lacks_files)
        error_write_note(error, "raise the hard limit on open files, ulimit -Hn");
}

struct phrase phrase_quoted(struct slice text)
{
    enum {
        LONGEST = 60
    };
    struct phrase phrase = {"\""};
    size_t shown = MIN(text.size, LONGEST), size = 1;
    while (shown < text.size && shown > LONGEST - 3 && (text.data[shown] & 0xC0) == 0x80)
        shown--;
    for (size_t i = 0; i < shown; i++) {
        if (!text.data[i]) {
            size += (size_t)sprintf(phrase.text + size, "\\x00");
        } else if (i + 1 < shown && !memcmp(text.data + i, "\xC2\xA0", 2)) {
            size += (size_t)sprintf(phrase.text + size, "<NBSP>");
            i++;
        } else {
            phrase.text[size++] = text.data[i];
        }
    }
    sprintf(phrase.text + size, "%s\"", shown < text.size ? "..." : "");
    return phrase;
}

struct phrase phrase_count(uint64_t count)
{
    struct phrase phrase = {{0}};
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%llu", (unsigned long long)count), used = 0;
    for (int i = 0; i < size; i++) {
        if (i && (size - i) % 3 == 0)
            phrase.text[used++] = ',';
        phrase.text[used++] = digits[i];
    }
    return phrase;
}
