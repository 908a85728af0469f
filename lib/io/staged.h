/* Something that is written out of sight and then appears whole: a file, a folder, saved state.
 *
 * A commit prepares every output before it publishes any. Whatever can fail for lack of space
 * belongs in `prepare`. `close` always comes last, frees the output, and aborts it if it was not
 * published. `prepare` and `publish` may be NULL, as for a lock that is only held until `close`. */
#ifndef ETIDE_IO_STAGED_H
#define ETIDE_IO_STAGED_H

#include "base/error.h"

struct staged {
    bool (*prepare)(struct staged *staged, struct error *error);
    bool (*publish)(struct staged *staged, struct error *error);
    void (*close)(struct staged *staged);
};

#endif
