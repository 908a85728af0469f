/* A shape is a record's syntax and its top-level field names, in order. Shapes are interned, so a
 * writer can work out what to do with one and then compare pointers. They last as long as their
 * table, which any thread may add to. */
#ifndef ETIDE_VALUE_SHAPE_H
#define ETIDE_VALUE_SHAPE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"
#include "base/containers/map.h"

/* In the order of the choices of --decimal. */
enum decimal_sign {
    DECIMAL_UNSAID,
    DECIMAL_POINT,
    DECIMAL_COMMA
};

struct shape {
    struct map_key key;
    char delimiter; /* 0 for JSON. */
    struct text_list names;
    struct text_list nulls; /* Cells that --null makes null. */
    int decimal;            /* enum decimal_sign */
    /* Only where a header has a name twice: the names with _2, _3 and so on added to the
     * repeats. */
    struct text_list distinct;
};

/* JSON whose names must be read from its text. Every use of a shape allows for this one, so that
 * records with endlessly varied keys need not fill memory. */
extern const struct shape shape_unlisted;

struct shape_table {
    pthread_mutex_t lock;
    struct map shapes;
    struct arena arena;
    size_t json_bytes;
    atomic_bool full; /* No more JSON shapes will be listed. */
};

void shape_table_init(struct shape_table *table);
void shape_table_release(struct shape_table *table);

/* The interned equal of `draft`, whose names are copied and whose `nulls` are borrowed. */
const struct shape *shape_intern(struct shape_table *table, const struct shape *draft);

/* Whether `text` is one of the markers of --null, with or without blanks around it. */
static inline bool is_null_marker(struct text_list markers, struct slice text)
{
    struct slice trimmed = slice_trim(text);
    return text_list_find(markers, text) >= 0 ||
           (trimmed.size < text.size && text_list_find(markers, trimmed) >= 0);
}

enum {
    NAME_ABSENT = -1,
    NAME_AMBIGUOUS = -2
};

/* Whether two column names differ at most in case and padding. */
static inline bool shape_names_are_alike(struct slice a, struct slice b)
{
    return slice_equal_ignoring_case(slice_trim(a), slice_trim(b));
}

/* The index of the column called `name`, or failing that of one whose name is alike. */
int shape_find_column(struct text_list names, struct slice name);

#endif
