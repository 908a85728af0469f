/* What the unit tests share: cmocka, seeded random numbers, and running an operator in process. */
#ifndef ETIDE_TESTS_SUPPORT_H
#define ETIDE_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "run/job.h"

#define PICK(choices) ((choices)[random_below(COUNT_OF(choices))])

/* Starts round `round` of a property. ETIDE_TEST_SEED chooses another series of rounds. */
void random_seed(uint64_t round);
uint64_t random_bits(void);
size_t random_below(size_t limit);
int64_t random_between(int64_t least, int64_t most);

static inline bool random_chance(size_t one_in)
{
    return random_below(one_in) == 0;
}

/* A path in this process's own scratch folder. */
struct phrase scratch_path(const char *name);
void write_file(const char *path, struct slice bytes);

/* Appends the file's bytes, if it exists, and removes it. */
void take_file(const char *path, struct buffer *out);

/* Runs an operator over `input`. Appends the main output to `out`, and then any error's message. */
bool run_operator(struct settings settings, operator_opener *open, const void *config,
                  struct slice input, struct buffer *out);

/* How many warnings run_operator has had in this process. */
size_t warnings_so_far(void);

/* Fails the test, showing the first line that differs, unless the two are equal. */
void assert_same_text(struct buffer *expected, struct buffer *got, size_t round);

#endif
