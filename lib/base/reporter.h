/* Where a run's words for the user go. The library prints nothing itself. */
#ifndef ETIDE_BASE_REPORTER_H
#define ETIDE_BASE_REPORTER_H

#include <stdarg.h>
#include <stdint.h>

enum {
    REPORTER_MESSAGE_SIZE = 2048
};

struct reporter {
    void (*warn)(struct reporter *reporter, const char *message);
    void (*progress)(struct reporter *reporter, uint64_t records, uint64_t bytes);
    void (*before_output)(struct reporter *reporter); /* Rows are about to be shown. */
};

void reporter_warn(struct reporter *reporter, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void reporter_warn_list(struct reporter *reporter, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

#endif
