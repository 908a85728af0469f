/* Values as CSV cells, quoted only where they must be. */
#ifndef ETIDE_FORMAT_CSV_WRITE_H
#define ETIDE_FORMAT_CSV_WRITE_H

#include "base/buffer.h"
#include "value/shape.h"
#include "value/value.h"

struct csv_style {
    char delimiter;
    bool defuse_formulas; /* Text that a spreadsheet would run gets an apostrophe in front. */
    bool adds_tabs;       /* The delimiter is a tab, and the input's was not. */
    int decimal;          /* enum decimal_sign */
    bool is_alone; /* One column shows no delimiter, so it will be read as if that were a comma. */
};

/* Both say whether they wrote text in quotes. Null is an empty cell, and empty text is "". */
bool csv_write_text(struct buffer *out, struct slice text, struct csv_style style,
                    bool forces_quotes);
bool csv_write_value(struct buffer *out, const struct value *value, struct csv_style style);

#endif
