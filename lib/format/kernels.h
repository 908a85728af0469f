/* The scanners' vector code. A kernel turns each 64 bytes of text into 64-bit masks, the first
 * byte in the lowest bit; all that is done with the masks is portable. Text must be readable up to
 * the next multiple of 64. */
#ifndef ETIDE_FORMAT_KERNELS_H
#define ETIDE_FORMAT_KERNELS_H

#include "base/machine.h"

/* What must be readable after the end of any scanned text. */
enum {
    SCAN_PADDING = 128
};

struct csv_masks {
    uint64_t quotes, delimiters, newlines, non_ascii;
};

struct kernels {
    /* The bytes that interrupt a JSON string: quotes, backslashes, controls and non-ASCII. */
    void (*json_stops)(const char *text, size_t chunks, uint64_t *stops);
    void (*csv_masks)(const char *text, size_t chunks, char delimiter, char newline,
                      struct csv_masks *masks);
    /* The positions of the set bits, and their count. It may scribble on eight more entries. */
    size_t (*list_bits)(const uint64_t *masks, size_t chunks, uint32_t *positions);
};

const struct kernels *kernels_for(enum instruction_set instructions);

extern const struct kernels kernels_avx2, kernels_neon;

size_t kernels_list_bits(const uint64_t *masks, size_t chunks, uint32_t *positions);

/* The same, and quicker where a mask mostly has up to two bits. `positions` needs room for one
 * more than the count. */
size_t kernels_list_few_bits(const uint64_t *masks, size_t chunks, uint32_t *positions);

#endif
