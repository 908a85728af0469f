/* --sort: the fields to order by, and a record's place in that order as bytes for memcmp. */
#ifndef ETIDE_OPS_SELECT_ORDERING_H
#define ETIDE_OPS_SELECT_ORDERING_H

#include "value/entry.h"

struct sort_term {
    struct slice field;
    bool is_descending, has_nulls_first, is_text;
    size_t column;
    struct cell_kinds kinds; /* Only for the ordered stage. */
};

struct ordering {
    struct sort_term *terms;
    size_t count;
};

/* Each item is FIELD [as text] [asc|desc] [nulls first|last]. The names are borrowed, and the terms
 * are in `arena`. */
bool ordering_parse(struct ordering *ordering, struct text_list items, struct arena *arena,
                    struct error *error);

void ordering_request(struct ordering *ordering, struct request *request);

/* Appends the entry's place. No place is the start of another. Any thread may call this. */
void ordering_add_place(const struct ordering *ordering, const struct entry *entry,
                        struct buffer *out, struct arena *arena);

/* Fails for a value that is not of its field's kind. *is_fatal says that the field's first value is
 * the likelier fault, so that setting this record aside would not help. */
bool ordering_check(struct ordering *ordering, const struct entry *entry, bool *is_fatal,
                    struct error *error);

#endif
