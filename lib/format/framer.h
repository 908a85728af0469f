/* Finds record boundaries in a stream of any dialect, so that it can be cut into blocks that are
 * scanned on their own. Each byte is shown to the framer once, in order, and those of an
 * unfinished record must still lie just before the next. */
#ifndef ETIDE_FORMAT_FRAMER_H
#define ETIDE_FORMAT_FRAMER_H

#include "format/csv/frame.h"
#include "format/dialect.h"
#include "format/json/document.h"

struct framer {
    enum syntax syntax;
    struct csv_framer csv;
    struct csv_lexer lexer; /* Instead of that, where its rules are not the usual ones. */
    struct json_framer json;
    size_t unfinished; /* For test_decoding: bytes already shown of a record that has not ended. */
};

void framer_init(struct framer *framer, const struct dialect *dialect,
                 const struct kernels *kernels);

/* The last point in `text` at which a block may end, or NULL. SCAN_PADDING must follow it. */
const char *framer_advance(struct framer *framer, struct slice text);

/* Fails if it cannot go past the last point that it gave. */
bool framer_check(const struct framer *framer, struct error *error);

/* Fails if the input has ended in a way that no bad record will show. */
bool framer_finish(const struct framer *framer, struct error *error);

#endif
