#include "ops/table/config.h"

#include <errno.h>
#include <stdlib.h>

bool table_config_number(const char *option, const char *text, int64_t least, int64_t *number,
                         struct error *error)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    bool is_number = end > text && !*end && !errno;
    if (is_number && *number >= least)
        return true;
    return error_usage(error, "%s: %s is not a whole number from %lld up", option,
                       phrase_quoted(slice_of(text)).text, (long long)least);
}
