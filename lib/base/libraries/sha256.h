/* SHA-256, from Nettle, which is loaded on first use. */
#ifndef ETIDE_BASE_LIBRARIES_SHA256_H
#define ETIDE_BASE_LIBRARIES_SHA256_H

#include "base/buffer.h"
#include "base/error.h"

/* Fails if the library is missing. Call it before the other. */
bool sha256_load(struct error *error);

/* Appends the hash of `bytes`, as 64 hex digits in small letters. */
void sha256_add_hex(struct buffer *out, struct slice bytes);

#endif
