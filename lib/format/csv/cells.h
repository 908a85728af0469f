/* The cells of one framed CSV record. */
#ifndef ETIDE_FORMAT_CSV_CELLS_H
#define ETIDE_FORMAT_CSV_CELLS_H

#include "format/fields.h"

static inline uint16_t csv_number_flags(const struct shape *shape)
{
    if (UNLIKELY(shape->decimal))
        return VALUE_GROUPED | (shape->decimal == DECIMAL_COMMA ? VALUE_DECIMAL_COMMA : 0);
    return shape->delimiter == ';' ? VALUE_DECIMAL_COMMA : 0;
}

/* The value of a cell, given with any quotes, in a record whose quoting is regular. */
static inline struct value csv_cell_value(struct slice cell, const struct shape *shape)
{
    struct value value = {.data = cell.data,
                          .size = (uint32_t)cell.size,
                          .type = cell.size ? VALUE_CELL : VALUE_NULL,
                          .flags = csv_number_flags(shape)};
    if (cell.size && *cell.data == '"') {
        value.data++;
        value.size -= 2;
        value.flags |= memchr(value.data, '"', value.size) ? VALUE_ESCAPED : 0;
        /* The flag also tells the writer that quotes kept this from looking like an escape. */
        if (UNLIKELY(shape->delimiter == '\t' || value.size == 2) &&
            memchr(value.data, '\\', value.size))
            value.flags |= VALUE_ESCAPED;
    }
    if (UNLIKELY(shape->nulls.count) && is_null_marker(shape->nulls, value_spelling(&value)))
        value.type = VALUE_NULL;
    return value;
}

/* For a record that the scanner has passed. Cells past its end are null. */
void csv_add_cells(struct field_list *list, struct slice record, const struct shape *shape);

/* For any record, through libcsv: nameless fields of decoded text, null where empty and
 * unquoted. */
void csv_add_decoded(struct field_list *list, struct slice record, char delimiter, bool trim);

#endif
