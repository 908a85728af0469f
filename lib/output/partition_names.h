/* The folder of a partition, such as day=2026-03-02/shop=north/, and whether --replace-where covers
 * it. Equal values have one folder, however they are spelled: a value with a known type is spelled
 * as that type would give it back, and any other JSON number in its shortest form. */
#ifndef ETIDE_OUTPUT_PARTITION_NAMES_H
#define ETIDE_OUTPUT_PARTITION_NAMES_H

#include "expr/predicate.h"
#include "lake/respell.h"
#include "output/gatherer.h"

struct partition_names {
    const struct file_sink *sink;
    struct text_list columns;
    struct partition_type *types; /* One for each column, from the first row on. */
    struct respeller respeller;
    struct predicate slice;
    size_t *slice_columns; /* For each field of the condition. */
    struct value *slice_values;
    struct map known; /* The folders of the first values that were met, by their spellings. */
    struct buffer text, spellings;
    struct arena arena;
};

/* Readers take no file or folder with such a name for data. */
static inline bool partition_name_is_hidden(struct slice name)
{
    return slice_starts_with(name, SLICE(".")) || slice_starts_with(name, SLICE("_"));
}

/* Checks the options. Release it even if this fails. It must not move. */
bool partition_names_init(struct partition_names *names, const struct file_sink *sink,
                          struct error *error);
void partition_names_release(struct partition_names *names);

/* Learns the columns' types from the first row, or from none. Call it before those below. */
void partition_names_begin(struct partition_names *names, const struct row *row);

/* Appends the folder for one value of each column. Failure means that it is a bad record. */
bool partition_names_add(struct partition_names *names, const struct value *values,
                         struct buffer *folder, struct error *error);

/* Whether `found`, the name of one folder, is for that column. If so it appends the name that its
 * value gets here, and a slash. Another program may have escaped or spelled it differently. */
bool partition_names_translate(struct partition_names *names, size_t column, struct slice found,
                               struct buffer *folder);

/* Tests a whole folder that the above have made. It never holds without --replace-where. */
bool partition_names_test(struct partition_names *names, struct slice folder, bool *holds,
                          struct error *error);

#endif
