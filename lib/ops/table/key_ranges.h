/* Which of a table's files may have one of a set of keys, as far as their statistics say.
 *
 * Each part of the key has a least and a greatest value. The values of the first part are also kept
 * one by one, unless there are very many, so that the keys 1 and 1,000,000 rule out the files
 * between theirs. */
#ifndef ETIDE_OPS_TABLE_KEY_RANGES_H
#define ETIDE_OPS_TABLE_KEY_RANGES_H

#include "lake/statistics.h"

/* A zeroed one has no columns. */
struct key_ranges {
    struct key_range *parts;
    size_t count, capacity;
    struct text_list firsts;
    size_t firsts_size, sorted_count;
    struct arena arena;
    struct file_statistics statistics;
};

/* Adds a part to the key. The column is borrowed, and has been laid out. */
void key_ranges_add_column(struct key_ranges *ranges, const struct data_type *column);

/* Some key has this datum in that part. */
void key_ranges_add(struct key_ranges *ranges, size_t part, struct slice datum);

/* False only if the file has none of the keys. */
bool key_ranges_meet(struct key_ranges *ranges, const struct data_file *file);

/* Leaves it zeroed. */
void key_ranges_release(struct key_ranges *ranges);

#endif
