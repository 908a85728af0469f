#include "lake/choices.h"

#include <stddef.h>

const char *const delete_mode_names[] = {"copy-on-write", "merge-on-read", NULL};
