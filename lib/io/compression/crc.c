#include "io/compression/crc.h"

#include <isa-l/crc.h>
#include <pthread.h>
#include <zlib.h>

#include "base/libraries/library.h"

enum {
    WORTH_LOADING = 32 << 10
};

static __typeof__(crc32_gzip_refl) *add_quickly;
static const struct library_function functions[] = {{"crc32_gzip_refl", &add_quickly}, {0}};
static struct library library = {
    .file = "libisal.so.2", .package = "libisal2", .functions = functions};

/* Without the library zlib's will do. */
static void load(void)
{
    struct error unheard;
    library_load(&library, &unheard);
}

uint32_t crc_add(uint32_t crc, struct slice bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (bytes.size >= WORTH_LOADING)
        pthread_once(&once, load);
    if (library.is_loaded)
        return add_quickly(crc, (const unsigned char *)bytes.data, bytes.size);
    return bytes.size ? (uint32_t)crc32_z(crc, (const Bytef *)bytes.data, bytes.size) : crc;
}
