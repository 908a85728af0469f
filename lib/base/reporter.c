#include "base/reporter.h"

#include <stdio.h>

void reporter_warn_list(struct reporter *reporter, const char *format, va_list arguments)
{
    char message[REPORTER_MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    reporter->warn(reporter, message);
}

void reporter_warn(struct reporter *reporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    reporter_warn_list(reporter, format, arguments);
    va_end(arguments);
}
