/* Why something failed. A function that can fail returns false and fills the caller's error. */
#ifndef ETIDE_BASE_ERROR_H
#define ETIDE_BASE_ERROR_H

#include "base/slice.h"

enum error_kind {
    ERROR_NONE,
    ERROR_DATA, /* Bad data or I/O. */
    ERROR_USAGE,
    ERROR_CHECK, /* The run finished, and its result is not to be trusted. */
    ERROR_CLOSED_PIPE,
    ERROR_INTERRUPTED,
};

struct error {
    enum error_kind kind;
    char message[1024];
};

void error_write(struct error *error, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void error_write_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds it in parentheses. A long message is cut short to make room. */
void error_write_note(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void error_write_system(struct error *error, const char *name, const char *action);

static inline bool error_false(void)
{
    return false;
}

/* Each is false, so that a failing function can end with `return error_data(...)`. */
#define error_set(error, kind, ...) (error_write(error, kind, __VA_ARGS__), error_false())
#define error_data(error, ...) error_set(error, ERROR_DATA, __VA_ARGS__)
#define error_usage(error, ...) error_set(error, ERROR_USAGE, __VA_ARGS__)
#define error_prefix(error, ...) (error_write_prefix(error, __VA_ARGS__), error_false())

/* "NAME: cannot ACTION: " and errno's text. */
#define error_system(error, name, action) (error_write_system(error, name, action), error_false())

/* A piece of a message. Use the `text` of a returned phrase within the same expression. */
struct phrase {
    char text[256];
};

/* A user's text in double quotes, cut short if it is long. A no-break space is spelled out, or
 * a pasted name would look right. */
struct phrase phrase_quoted(struct slice text);

/* A count with its thousands set apart, as in 90,114. */
struct phrase phrase_count(uint64_t count);

#endif
