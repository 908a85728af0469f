#include "base/libraries/sha256.h"

#include <nettle/sha2.h>

#include "base/libraries/library.h"

static struct {
    __typeof__(nettle_sha256_init) *init;
    __typeof__(nettle_sha256_update) *update;
    __typeof__(nettle_sha256_digest) *digest;
} nettle;

bool sha256_load(struct error *error)
{
    static const struct library_function functions[] = {{"nettle_sha256_init", &nettle.init},
                                                        {"nettle_sha256_update", &nettle.update},
                                                        {"nettle_sha256_digest", &nettle.digest},
                                                        {0}};
    static struct library library = {
        .file = "libnettle.so.8", .package = "libnettle8", .functions = functions};
    return library_load(&library, error);
}

void sha256_add_hex(struct buffer *out, struct slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    struct sha256_ctx state;
    uint8_t digest[SHA256_DIGEST_SIZE];
    nettle.init(&state);
    nettle.update(&state, bytes.size, (const uint8_t *)bytes.data);
    nettle.digest(&state, sizeof digest, digest);
    for (size_t i = 0; i < sizeof digest; i++) {
        buffer_add_byte(out, digits[digest[i] >> 4]);
        buffer_add_byte(out, digits[digest[i] & 0xF]);
    }
}
