/* For --schema auto: the type that a column of text can have without the loss of any value. A
 * column is typed only if all its values are of one kind, and the type takes each of them exactly.
 */
#ifndef ETIDE_LAKE_TYPES_TEXT_TYPES_H
#define ETIDE_LAKE_TYPES_TEXT_TYPES_H

#include "format/parquet/datum.h"

/* What one column's values have shown. Zero it to begin. */
struct text_evidence {
    enum type_kind kind; /* TYPE_DECIMAL stands for any number. */
    bool has_values;
    bool has_exponent, overflows_long, overflows_double;
    bool has_possible_code; /* Such as 12E3, which only its neighbours can show to be a number. */
    bool has_sure_number;   /* With a point, or a sign in its exponent. */
    int whole_digits, scale;
};

/* `value` is not null. The caster has the format of the input's times. */
void text_evidence_add(struct text_evidence *evidence, const struct value *value,
                       struct datum_caster *caster);

/* Whether the column is a string only because its numbers may be codes. */
bool text_evidence_is_in_doubt(const struct text_evidence *evidence);

/* It has no name, and is a string unless the values allow better. */
struct data_type text_evidence_choose(const struct text_evidence *evidence);

#endif
