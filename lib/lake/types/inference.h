/* New columns, and their types, from a whole batch of records. A column gets a type that loses
 * nothing of any value like its first; a value of another kind will be a bad record. */
#ifndef ETIDE_LAKE_TYPES_INFERENCE_H
#define ETIDE_LAKE_TYPES_INFERENCE_H

#include "expr/result_type.h"
#include "lake/binder.h"
#include "lake/schema.h"
#include "lake/types/text_types.h"

/* What one column's values have shown. Zero it to begin. */
struct type_evidence {
    enum value_type first; /* VALUE_MISSING until there is one. */
    bool needs_fraction, overflows_long, overflows_double;
    int32_t scale;
};

/* Returns whether the evidence has changed. */
bool type_evidence_add(struct type_evidence *evidence, const struct value *value);

/* The type for a column, with no name: the one that is certain, or else the one that it shows. */
struct data_type type_evidence_choose(const struct type_evidence *evidence,
                                      const struct known_type *known, enum type_home home,
                                      struct arena *arena);

/* Begin one with a designated initialiser that sets `schema`, `binder` and `arena`. The binder has
 * the schema's columns, and gains those that the schema does. */
struct column_inference {
    struct table_schema *schema;
    struct column_binder *binder;
    struct arena *arena;
    struct datum_caster *text_caster; /* If set, text is typed too, as in text_types.h. */

    struct column_evidence {
        struct type_evidence of_values;
        struct text_evidence of_text;
    } * columns; /* For the new ones, which are the last `count`. */
    size_t count, capacity;
};

/* Takes note of the binder's fields. */
void column_inference_add(struct column_inference *inference);

/* Sets the new columns' types, and ends it. `typer` has those that the input states, and may be
 * NULL. `untyped` gains the names of the others that were all null, and `doubtful` those that are
 * strings only because their numbers may be codes. */
void column_inference_finish(struct column_inference *inference, const struct field_typer *typer,
                             struct buffer *untyped, struct buffer *doubtful);

/* What an inference had seen at some time, for another thread to try records on. Evidence only
 * grows, so records that add nothing to the copy would add nothing to the original. Zero it to
 * begin; it must not move. */
struct inference_copy {
    struct column_inference inference;
    struct table_schema schema;
    struct column_binder binder;
    struct datum_caster text_caster;
    struct arena arena;
    size_t column_count; /* When it was last updated, as is the evidence below. */
    struct buffer evidence;
};

void inference_copy_update(struct inference_copy *copy, const struct column_inference *original);
bool inference_copy_has_news(const struct inference_copy *copy);
void inference_copy_release(struct inference_copy *copy);

#endif
