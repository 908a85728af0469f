/* A hash of a record's fields, whatever their order and the record's format. --history knows a
 * version by it. It is stored in state, so it must not change. */
#ifndef ETIDE_OPS_UPSERT_FINGERPRINT_H
#define ETIDE_OPS_UPSERT_FINGERPRINT_H

#include "base/buffer.h"
#include "format/fields.h"
#include "value/request.h"

struct fingerprint {
    uint64_t hash;
    bool is_respelled; /* Otherwise fingerprint_as_spelled gives the same. */
};

/* Zero it to begin. */
struct fingerprinter {
    struct scanner *scanner; /* On a worker: its own. */
    struct text_list nulls;  /* Optional: the markers of --null. Borrowed. */
    bool has_marker;         /* Whether the last record had one. */
    struct field_list fields;
    struct buffer bytes; /* What is hashed of each field, and where each ends. */
    size_t *ends, capacity;
};

struct fingerprint fingerprint_of(struct fingerprinter *printer, const struct record *record);

/* As format 1 of the state has it, which hashed objects, arrays and markers as they were spelled.
 */
uint64_t fingerprint_as_spelled(struct fingerprinter *printer, const struct record *record);

void fingerprinter_release(struct fingerprinter *printer);

/* Has the workers make the `struct fingerprint` of each entry's record. */
extern const struct digester fingerprint_digester;

#endif
