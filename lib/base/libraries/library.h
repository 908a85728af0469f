/* A shared library that is loaded when it is first needed, so that a run which does not use it
 * starts no slower. It stays loaded until the process ends. Any thread may ask for it. */
#ifndef ETIDE_BASE_LIBRARIES_LIBRARY_H
#define ETIDE_BASE_LIBRARIES_LIBRARY_H

#include "base/error.h"

struct library_function {
    const char *name;
    void *pointer; /* The address of the function pointer to fill in. */
};

struct library {
    const char *file;                         /* As in libpcre2-8.so.0. */
    const char *package;                      /* Debian's name for it. */
    const struct library_function *functions; /* The last has no name. */
    _Atomic bool is_loaded;
};

/* Fills in the function pointers, unless that has been done. */
bool library_load(struct library *library, struct error *error);

#endif
