/* What the fuzz targets share. A target is NAME_fuzz.c, which defines fuzz(), with its seeds in
 * seeds/NAME and perhaps a dictionary, NAME.dict. */
#ifndef ETIDE_FUZZ_HARNESS_H
#define ETIDE_FUZZ_HARNESS_H

#include "../unit/support.h"

/* Tries one input. Its first line is `choices`, which picks the options. */
void fuzz(struct slice choices, struct slice input);

/* Takes one byte of `choices`: 0 to 9 and then a to z count up, and a missing one is 0. */
size_t choose(struct slice *choices, size_t count);

#define CHOOSE(choices, array) ((array)[choose(choices, COUNT_OF(array))])

/* These last until fuzz() returns. An argument is NULL if no command line could hold it. */
const char *argument_of(struct slice text);
struct text_list list_of(const char *items); /* Separated by spaces. */
const char *path_of(const char *name);       /* In the scratch folder. */

#endif
