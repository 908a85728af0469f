/* A worker's half of reading a typed file: from a part to the cells and the text of its records.
 *
 * It first reads the columns that --where tests, and drops the rows that fail. The other columns
 * are then read for the rows that are left. Each record is what its row, spelled as JSON, would
 * scan to; but the text is made only if the operator uses it. */
#ifndef ETIDE_INPUT_TYPED_ROWS_H
#define ETIDE_INPUT_TYPED_ROWS_H

#include "expr/expr.h"
#include "input/typed/layout.h"

/* Zero it to begin. */
struct typed_rows {
    const struct plan *plan;
    const struct typed_layout *layout;
    struct batch *batch;

    /* The share that has been loaded is the part's rows from `first` up to `end`. Of those, `count`
     * are selected. It ends early if its values are very large, or at a failure. */
    size_t first, end, count;
    uint32_t *selected;
    struct error failure;

    struct cell *cells; /* For each slot, `stride` of them: one for each selected row. */
    size_t stride;
    bool *is_loaded; /* By slot. */
    dictionary_memo **memos;
    uint32_t *survivors;
    struct cell *variables;
    struct arena arena;
};

/* Loads the batch's rows from `first` on. `context` is for testing conditions. */
void typed_rows_load(struct typed_rows *rows, const struct plan *plan, struct batch *batch,
                     size_t first, struct expr_context *context);
void typed_rows_release(struct typed_rows *rows);

/* Sets the record's text and shape, for selected row number `index`. False if the text is too
 * long; the share then ends there, with a failure. */
bool typed_rows_spell(struct typed_rows *rows, size_t index, struct record *record);

/* For a layout without text: the stand-in, with the row's values in the columns that are read. */
struct slice typed_rows_sample(const struct typed_rows *rows, size_t index);

/* The value at a path into a column. */
struct value typed_rows_inside(const struct typed_rows *rows, size_t index, size_t cell);

/* Fills the plan's scanned cells, after typed_rows_spell if the layout has text. */
ALWAYS_INLINE void typed_rows_fill(const struct typed_rows *rows, size_t index, struct cell *cells,
                                   bool *seen)
{
    const struct cell_source *sources = rows->layout->sources;
    for (size_t i = 0, count = rows->plan->scanned.count; i < count; i++) {
        if (sources[i].slot == NO_SLOT) {
            cells[i].value = value_of(VALUE_MISSING, SLICE(""));
        } else if (UNLIKELY(sources[i].is_inside)) {
            cells[i].value = typed_rows_inside(rows, index, i);
            seen[i] |= cells[i].value.type != VALUE_MISSING;
        } else {
            /* Changing the flags before the copy would stall it, for a seventh of a run. */
            const struct cell *cell = &rows->cells[(size_t)sources[i].slot * rows->stride + index];
            uint16_t flags = cell->value.flags & sources[i].flags;
            cells[i] = *cell;
            cells[i].value.flags = flags;
        }
    }
}

/* Ends the share before selected row number `index`. Any failure lay beyond, and is forgotten. */
void typed_rows_end_at(struct typed_rows *rows, size_t index);

/* How many of the share's rows --where has dropped early. */
uint64_t typed_rows_dropped(const struct typed_rows *rows);

#endif
