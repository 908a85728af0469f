#include "follow/postgres/libpq.h"

#include "base/libraries/library.h"

#define AS_ROW(name) {"PQ" #name, &pq.name},

struct libpq pq;

bool libpq_load(struct error *error)
{
    static const struct library_function functions[] = {EACH_LIBPQ_FUNCTION(AS_ROW){0}};
    static struct library library = {
        .file = "libpq.so.5", .package = "libpq5", .functions = functions};
    return library_load(&library, error);
}
