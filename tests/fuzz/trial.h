/* Runs operators on fuzzed input, and checks what must hold whatever that is. */
#ifndef ETIDE_FUZZ_TRIAL_H
#define ETIDE_FUZZ_TRIAL_H

#include "harness.h"

/* Takes two choices: the output's format, and whether bad records are set aside. */
struct settings trial_settings(struct slice *choices);

/* Fails unless what is written is UTF-8, and JSON where it should be. False if the run failed. */
bool trial_run(struct settings settings, operator_opener *open, const void *config,
               struct slice input);

/* Takes one choice. Unless it is 0 there is a second run, in blocks of that many bytes, which must
 * write and say the same. */
void trial_run_in_blocks(struct slice *choices, struct settings settings, operator_opener *open,
                         const void *config, struct slice input);

/* With all that is in it. */
void remove_folder(const char *path);

#endif
