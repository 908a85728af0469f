/* How a plan's fields come from one typed file: which columns must be read, and whether its rows
 * must be spelled as text. It does not change once made, so every worker shares it. */
#ifndef ETIDE_INPUT_TYPED_LAYOUT_H
#define ETIDE_INPUT_TYPED_LAYOUT_H

#include "input/batch.h"
#include "input/plan.h"

enum {
    NO_SLOT = -1
};

/* Where one of the plan's scanned cells comes from. */
struct cell_source {
    int slot;
    bool is_inside;  /* Its name is a path into that slot's value. */
    bool is_certain; /* The column's type has it. */
    uint16_t flags;  /* Those that it may keep: a cell is parsed only as its column's type asks. */
};

struct typed_layout {
    const struct data_type *columns;
    /* A slot is one thing that is read: a column, or where no text is made, perhaps just a field
     * inside one. These give each slot's column, and the type of what is read of it. */
    size_t *read;
    const struct data_type **targets;
    size_t slot_count;
    int bare_time_slot; /* Its times need no spelling; or NO_SLOT. */
    struct cell_source *sources;
    /* There is no text, and each cell is a slot's value as it is. */
    bool is_plain;
    int key_slot;     /* Of a plain layout whose key is just one slot's value; or NO_SLOT. */
    size_t part_rows; /* How many rows a part should have. */
    bool *is_early;   /* For each of the plan's parts: it can be tested on the columns alone. */

    bool has_text;           /* Each record is spelled, with the columns that are read. */
    struct text_list labels; /* What then comes before each one's value. */
    const struct shape *shape;
    struct record stand_in; /* Otherwise each has this text, in which every column is null. */
    struct arena arena;
};

/* The least that a format can read by itself. */
enum reading_unit {
    READS_COLUMNS,
    READS_FIELDS
};

/* `columns` is a struct, and is borrowed. This fails if the input's only file lacks a column that
 * is asked for. Release it in any case. */
bool typed_layout_make(struct typed_layout *layout, const struct plan *plan,
                       const struct source_file *file, const struct data_type *columns,
                       enum reading_unit unit, struct error *error);
void typed_layout_release(struct typed_layout *layout);

/* Whether the plan's cell is a field that the file should have, and has not. */
bool typed_layout_lacks(const struct typed_layout *layout, const struct plan *plan,
                        const struct source_file *file, size_t cell);

#endif
