/* The scanners' vector code. A kernel turns each 64 bytes of text into 64-bit masks, the first
 * byte in the lowest bit; all that is done with the masks is portable. Text must be readable up to
 * the next multiple of 64. */
#ifndef ETIDE_FORMAT_KERNELS_H
#define ETIDE_FORMAT_KERNELS_H

#include "base/machine.h"
#include "base/slice.h"

/* What must be readable after the end of any scanned text. */
enum {
    SCAN_PADDING = 128
};

struct csv_masks {
    uint64_t quotes, delimiters, newlines, non_ascii;
};

enum {
    JSON_PASS_REACH = 64
};

/* For up to 64 lines: checks that `gap` is at each of `starts`, and sets `ends` to the end of the
 * valid JSON value that follows. It returns a bit for each line that it has left undecided, as it
 * may any. A number may be cut short, but then a digit, a point or an exponent follows its end.
 * `likely_size` is about that of the gap and a value: over the gap's, and under JSON_PASS_REACH. */
typedef uint64_t json_pass(struct slice gap, size_t likely_size, const char *const *starts,
                           const char **ends, size_t count);

struct kernels {
    /* The bytes that interrupt a JSON string: quotes, backslashes, controls and non-ASCII. */
    void (*json_stops)(const char *text, size_t chunks, uint64_t *stops);
    void (*csv_masks)(const char *text, size_t chunks, char delimiter, char newline,
                      struct csv_masks *masks);
    /* The positions of the set bits, and their count. It may scribble on eight more entries. */
    size_t (*list_bits)(const uint64_t *masks, size_t chunks, uint32_t *positions);
    /* Lists up to `most` lines that start from `at` on and before `end`, where a newline must be.
     * Returns their count. `starts` gets the start of each, and then that of the next line. */
    size_t (*find_lines)(const char *at, const char *end, size_t most, const char **starts);
    /* NULL where format/json/abreast.c has nothing quicker than its own portable pass. */
    json_pass *pass_strings, *pass_numbers;
};

const struct kernels *kernels_for(enum instruction_set instructions);

extern const struct kernels kernels_avx2, kernels_neon;

size_t kernels_list_bits(const uint64_t *masks, size_t chunks, uint32_t *positions);
size_t kernels_find_lines(const char *at, const char *end, size_t most, const char **starts);

/* As list_bits, and quicker where a mask mostly has up to two bits. `positions` needs room for one
 * more than the count. */
size_t kernels_list_few_bits(const uint64_t *masks, size_t chunks, uint32_t *positions);

#endif
