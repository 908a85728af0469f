/* Keys are matched by their text, and a typed file spells each value in its type's one way: 1.50
 * for a decimal(5,2), and 06:00:00.000Z for a timestamp. So where the files of a run do not all
 * have one type for a key's field, its values are first respelled as the widest of those types
 * would spell them. Only the key changes, and not the record. */
#ifndef ETIDE_INPUT_KEY_FORM_H
#define ETIDE_INPUT_KEY_FORM_H

#include "format/parquet/type.h"
#include "value/time/read.h"

/* Of one field of a key. Zero it to begin. */
struct key_form {
    enum {
        KEY_UNSEEN,
        KEY_TEXT,
        KEY_NUMBER,
        KEY_LOCAL_TIME,
        KEY_INSTANT
    } kind;
    int scale;     /* The least digits after a number's point. */
    bool is_mixed; /* The files differ, and one of them has a type that respells. */
};

struct key_form key_form_of_type(const struct data_type *column);

/* That of a field or path in a file with these columns, which are NULL for text. */
struct key_form key_form_of(const struct data_type *columns, struct slice field);

void key_form_merge(struct key_form *form, struct key_form other);

static inline bool key_form_equal(struct key_form a, struct key_form b)
{
    return a.kind == b.kind && a.scale == b.scale && a.is_mixed == b.is_mixed;
}

/* The form of values that had the form `own`, once key_form_apply has been given `form`. */
struct key_form key_form_after(struct key_form form, struct key_form own);

/* A value that is not of the form's kind stays as it is. Times are read in `format`. */
struct value key_form_apply(struct key_form form, const struct value *value,
                            const struct time_format *format, struct arena *arena);

#endif
