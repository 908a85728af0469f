/* The row that a spreadsheet or a report puts below its data. Read as a record, it would double
 * every sum. */
#ifndef ETIDE_FORMAT_CSV_TOTALS_H
#define ETIDE_FORMAT_CSV_TOTALS_H

#include "format/fields.h"

/* Rules out nearly every record by its first letters. */
static inline bool csv_may_be_totals(const struct record *record)
{
    const char *at = record->data, *end = at + record->size;
    while (at < end && (*at == record->shape->delimiter || *at == '"' || *at == ' '))
        at++;
    uint64_t start = at + 3 < end ? (load_short((struct slice){at, 4}) | 0x202020) & 0xFFFFFF : 0;
    return start == load_short(SLICE("tot")) || start == load_short(SLICE("gra")) ||
           start == load_short(SLICE("sub")) || start == load_short(SLICE("sum")) ||
           start == load_short(SLICE("ges"));
}

/* A label such as Total, and then only numbers and empty cells. More labels count where
 * totals `are_expected`. `fields` is for scratch. */
bool csv_is_totals(const struct record *record, bool are_expected, struct field_list *fields);

#endif
