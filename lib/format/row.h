/* A row is what is written: up to two records, and edits. All of it is borrowed, and only until
 * the sink returns. An operator's edits seldom change, so writers plan by them. */
#ifndef ETIDE_FORMAT_ROW_H
#define ETIDE_FORMAT_ROW_H

#include "format/fields.h"

struct row_edits {
    struct text_list set;  /* Each replaces the field of that name, or else is added at the end. */
    struct text_list drop; /* Fields left out of the last record. */
    struct slice clash;    /* Added to a name of the second record that the first has too. */
    /* The record's fields and those that are set are just those of --fields, in that order, and the
     * record has no blanks between them. So the writer has nothing to pick. */
    bool are_all_picked;
    uint64_t revision; /* Goes up when any of those changes. */
};

extern const struct row_edits no_edits;

struct row {
    const struct row_edits *edits;
    const struct value *values; /* One for each name in edits->set. */
    const struct record *first, *second;
};

/* Replaces the contents of `list` with the row's fields. */
void row_fields(const struct row *row, struct field_list *list);

#endif
