/* Takes a row's values apart into entries for a file's leaves. A row is shredded whole before any
 * of it is written, so one with a value that does not fit leaves no trace. */
#ifndef ETIDE_FORMAT_PARQUET_WRITE_SHRED_H
#define ETIDE_FORMAT_PARQUET_WRITE_SHRED_H

#include "format/parquet/datum.h"

struct shred {
    uint32_t leaf;
    uint16_t repetition, definition;
    struct datum datum; /* Empty unless the definition level is the leaf's own. */
};

/* Zero it to begin. The shreds borrow from the values, and last until the next shredder_begin. */
struct shredder {
    struct datum_caster caster;
    bool drops_unknown; /* Members that a struct has no field for. */
    struct shred *items;
    size_t count, capacity;
};

void shredder_begin(struct shredder *shredder);

/* `column` is a child of a struct that has been laid out, and is not omitted. */
bool shredder_add(struct shredder *shredder, const struct data_type *column,
                  const struct value *value, struct error *error);
void shredder_release(struct shredder *shredder);

/* Fails, saying that the column may not be null. */
bool shredder_refuse_null(struct error *error);

#endif
