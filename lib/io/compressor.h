/* Compresses an output as it is written, on every thread. The ending of its name picks gzip or
 * zstd. */
#ifndef ETIDE_IO_COMPRESSOR_H
#define ETIDE_IO_COMPRESSOR_H

#include "base/buffer.h"
#include "base/error.h"

struct compressor;

enum compressor_step {
    COMPRESSOR_GO_ON, /* It may hold back some of what it was given. */
    COMPRESSOR_FLUSH, /* A reader can then get back all that was given so far. */
    COMPRESSOR_FINISH /* Ends the stream. */
};

/* The name without its .gz or .zst, if it has one. */
struct slice compressor_strip_ending(struct slice name);

/* *compressor becomes NULL if the name asks for none. */
bool compressor_open(const char *name, struct compressor **compressor, struct error *error);

/* Returns the next compressed bytes, which are valid until the next call. */
struct slice compressor_take(struct compressor *compressor, struct slice plain,
                             enum compressor_step step);

/* It takes NULL too. */
void compressor_close(struct compressor *compressor);

#endif
