/* The last defence of mask: finds a value that it has hidden again in another field of the same
 * record, where no lineage leads, as in a Kafka key, a statement or a note. Two fields may also be
 * equal by chance, so what a match means depends on how unusual the value is. */
#ifndef ETIDE_OPS_LINEAGE_COPIES_H
#define ETIDE_OPS_LINEAGE_COPIES_H

#include "ops/lineage/verdicts.h"
#include "value/value.h"

/* The hidden values of one record. A zeroed one is empty. */
struct copies {
    struct text_list originals;
    struct arena arena;
};

enum copy_finding {
    COPY_NONE,
    COPY_POSSIBLE, /* The field has such a value, but one that could be there by chance. */
    COPY_CERTAIN
};

/* Notes a value that is being hidden. `is_tagged` is false for JSON text that is hidden only for
 * the tagged columns inside it. */
void copies_note(struct copies *self, const struct verdicts *verdicts, const struct value *value,
                 bool is_tagged);

/* What the field at `path`, which is neither an object nor an array, has of the noted values. */
enum copy_finding copies_find(struct copies *self, const struct verdicts *verdicts,
                              struct slice path, const struct value *value);

/* Starts on the next record. */
void copies_clear(struct copies *self);
void copies_release(struct copies *self);

#endif
