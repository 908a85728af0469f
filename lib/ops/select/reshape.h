/* --rename and --drop: the same edit of every record's fields. Each may name a path into an object.
 *
 * A `struct reshaping` says what to do, and any thread may read it. Each thread that does it has a
 * `struct reshaper`. */
#ifndef ETIDE_OPS_SELECT_RESHAPE_H
#define ETIDE_OPS_SELECT_RESHAPE_H

#include "format/rebuild.h"

struct reshaping {
    struct text_list drops;
    struct text_list old_names, new_names; /* In pairs. */
};

/* `renames` are NEW=OLD. The names are borrowed, and the lists are in `arena`. */
bool reshaping_parse(struct reshaping *reshaping, struct text_list renames, struct text_list drops,
                     struct arena *arena, struct error *error);

/* The input's name for a field of the output. */
struct slice reshaping_source(const struct reshaping *reshaping, struct slice name);

/* Whether an input's field of this name is missing from the output, or has another name there. */
bool reshaping_removes(const struct reshaping *reshaping, struct slice name);

struct reshape_effect {
    bool has_changed, only_loses_cells;
};

/* Begin with `{.reshaping = reshaping, .shapes = shapes}`. Both are borrowed. */
struct reshaper {
    const struct reshaping *reshaping;
    struct shape_table *shapes;
    struct field_list before, after;
    struct rename_source *sources;
    struct buffer object;
    struct rebuilder rebuilder;

    const struct shape *last_shape, *planned_shape;
    size_t alike_records;
    struct field_list planned; /* Each value's size is the place of the field that it comes from. */
    struct reshape_effect planned_effect;
};

/* The record itself if it has none of the fields. Otherwise a new one, which lasts until the next
 * call. */
struct record reshape(struct reshaper *reshaper, const struct record *record);

void reshaper_release(struct reshaper *reshaper);

#endif
