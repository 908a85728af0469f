#include "input/typed/rows.h"

#include "format/json/write.h"

enum {
    SHARE_BYTES = 16 << 20, /* For the values that have to be made, such as nested ones. */
    MEMO_TESTED = 1,
    MEMO_HOLDS = 2
};

void typed_rows_release(struct typed_rows *rows)
{
    arena_release(&rows->arena);
}

static struct cell *cells_of(const struct typed_rows *rows, size_t slot)
{
    return rows->cells + slot * rows->stride;
}

static struct slice name_of(const struct typed_rows *rows, size_t slot)
{
    return rows->layout->columns->children[rows->layout->read[slot]].name;
}

void typed_rows_end_at(struct typed_rows *rows, size_t index)
{
    rows->end = rows->selected[index];
    rows->count = index;
    rows->failure.kind = ERROR_NONE;
}

static void locate_failure(struct typed_rows *rows)
{
    error_write_prefix(&rows->failure, "%s: row %llu: ", rows->batch->file->name,
                       (unsigned long long)(rows->batch->part->first_row + rows->end) + 1);
}

static void fail_at(struct typed_rows *rows, size_t index, const struct error *error)
{
    typed_rows_end_at(rows, index);
    rows->failure = *error;
    locate_failure(rows);
}

/* Does nothing if it has been read. `memos` may be NULL. */
static void load_slot(struct typed_rows *rows, size_t slot, dictionary_memo **memos)
{
    struct typed_part *part = rows->batch->part;
    if (rows->is_loaded[slot] || !rows->count)
        return;
    rows->is_loaded[slot] = true;
    struct column_selection selection = {.rows = rows->selected,
                                         .count = rows->count,
                                         .cells = cells_of(rows, slot),
                                         .memos = memos,
                                         .skips_times = (int)slot == rows->layout->bare_time_slot,
                                         .arena = &rows->batch->arena,
                                         .room = SHARE_BYTES / rows->layout->slot_count};
    struct error error;
    error.kind = ERROR_NONE;
    size_t filled = part->read(part, slot, selection, &error);
    if (filled == rows->count)
        return;
    if (error.kind) {
        error_write_prefix(&error, "%.*s: ", SLICE_ARGS(name_of(rows, slot)));
        fail_at(rows, filled, &error);
    } else {
        typed_rows_end_at(rows, filled);
    }
}

struct value typed_rows_inside(const struct typed_rows *rows, size_t index, size_t cell)
{
    size_t slot = (size_t)rows->layout->sources[cell].slot;
    struct field column = {name_of(rows, slot), cells_of(rows, slot)[index].value};
    return fields_at_path(&(struct field_list){.items = &column, .count = 1},
                          rows->plan->scanned.items[cell]);
}

/* Conditions */

static const struct cell_source *source_of(const struct typed_rows *rows, size_t variable)
{
    return &rows->layout->sources[rows->plan->request.count + variable];
}

static bool has_warning(const struct doubts *doubts)
{
    for (size_t i = 0; i < doubts->count; i++)
        if (doubts->items[i].weight != DOUBT_REFUTES)
            return true;
    return false;
}

/* A row that cannot be tested is kept, for the decoder to say why or to set it aside. An answer is
 * remembered only if it came with no warning, so that the first row to deserve one gets it. */
static bool test_row(struct typed_rows *rows, const struct condition_part *part, size_t index,
                     struct expr_context *context)
{
    for (size_t i = 0; i < part->variable_count; i++) {
        size_t variable = part->variables[i];
        const struct cell_source *source = source_of(rows, variable);
        struct value *value = &rows->variables[variable].value;
        *value = source->is_inside
                     ? typed_rows_inside(rows, index, rows->plan->request.count + variable)
                     : cells_of(rows, (size_t)source->slot)[index].value;
        value->flags &= VALUE_ESCAPED;
    }
    bool holds;
    struct error unheard;
    bool is_tested = expr_test(part->expr, context, &holds, &unheard);
    doubts_place(context->doubts, (uint32_t)(rows->selected[index] - rows->first));
    if (is_tested && rows->memos[index] && !has_warning(context->doubts))
        *rows->memos[index] = MEMO_TESTED | (holds ? MEMO_HOLDS : 0);
    return holds || !is_tested;
}

static void keep_survivors(struct typed_rows *rows, size_t count)
{
    if (count == rows->count)
        return;
    rows->count = count;
    for (size_t i = 0; i < count; i++)
        rows->selected[i] = rows->selected[rows->survivors[i]];
    for (size_t slot = 0; slot < rows->layout->slot_count; slot++) {
        struct cell *cells = cells_of(rows, slot);
        for (size_t i = 0; rows->is_loaded[slot] && i < count; i++)
            cells[i] = cells[rows->survivors[i]];
    }
}

static bool is_parsed_number(const struct cell *cell)
{
    return cell->value.flags & VALUE_IS_NUMBER && !cell->number.wide &&
           (size_t)cell->number.scale < COUNT_OF(number_powers_of_ten);
}

static inline bool passes(const struct expr_threshold *threshold, struct number number)
{
    int128 value = (int128)number.coefficient * number_powers_of_ten[threshold->limit.scale];
    int128 limit = (int128)threshold->limit.coefficient * number_powers_of_ten[number.scale];
    return threshold->holds[(value >= limit) + (value > limit)];
}

/* A column's numbers come parsed, so the commonest filter needs no evaluator. It returns how many
 * survive. */
static size_t test_numbers(struct typed_rows *rows, const struct condition_part *part,
                           struct expr_threshold threshold, struct expr_context *context)
{
    const struct cell *cells = cells_of(rows, (size_t)source_of(rows, *part->variables)->slot);
    uint32_t *survivors = rows->survivors;
    size_t kept = 0;
    for (size_t i = 0, count = rows->count; i < count; i++) {
        survivors[kept] = (uint32_t)i;
        kept += LIKELY(is_parsed_number(&cells[i])) ? passes(&threshold, cells[i].number)
                                                    : test_row(rows, part, i, context);
    }
    return kept;
}

static size_t test_values(struct typed_rows *rows, const struct condition_part *part,
                          struct expr_context *context)
{
    dictionary_memo **memos = rows->memos;
    uint32_t *survivors = rows->survivors;
    size_t kept = 0;
    for (size_t i = 0, count = rows->count; i < count; i++) {
        unsigned memo = memos[i] ? atomic_load_explicit(memos[i], memory_order_relaxed) : 0;
        survivors[kept] = (uint32_t)i;
        kept += memo ? (memo & MEMO_HOLDS) != 0 : test_row(rows, part, i, context);
    }
    return kept;
}

/* The first condition that reads a column, and no other, gets the memos of its dictionary. */
static void test_part(struct typed_rows *rows, const struct condition_part *part,
                      struct expr_context *context)
{
    memset(rows->memos, 0, rows->count * sizeof(void *));
    for (size_t i = 0; i < part->variable_count; i++)
        load_slot(rows, (size_t)source_of(rows, part->variables[i])->slot,
                  part->variable_count == 1 ? rows->memos : NULL);
    struct expr_threshold threshold;
    bool has_threshold = expr_find_threshold(part->expr, &threshold) &&
                         !source_of(rows, *part->variables)->is_inside;
    bool has_dictionary = rows->count && rows->memos[0];
    keep_survivors(rows, has_threshold && !has_dictionary
                             ? test_numbers(rows, part, threshold, context)
                             : test_values(rows, part, context));
}

/* The share */

static bool is_deleted(const struct typed_part *part, size_t row)
{
    return part->deleted && row_set_has(part->deleted, part->first_row + row);
}

static void select_live_rows(struct typed_rows *rows, const struct typed_part *part)
{
    uint32_t *selected = rows->selected, first = (uint32_t)rows->first;
    size_t all = rows->end - rows->first, count = 0;
    for (size_t i = 0; i < all; i++)
        selected[i] = first + (uint32_t)i;
    for (size_t i = 0; part->deleted && i < all; i++) {
        selected[count] = first + (uint32_t)i;
        count += !is_deleted(part, first + i);
    }
    rows->count = part->deleted ? count : all;
}

static void make_room(struct typed_rows *rows)
{
    struct arena *arena = &rows->arena;
    size_t slots = rows->layout->slot_count, count = rows->end - rows->first;
    rows->stride = count | 1; /* Columns a power of two apart would share lines of the cache. */
    arena_reset(arena);
    rows->cells = arena_alloc(arena, slots * rows->stride * sizeof *rows->cells);
    rows->selected = arena_alloc(arena, count * sizeof *rows->selected);
    rows->survivors = arena_alloc(arena, count * sizeof *rows->survivors);
    rows->memos = arena_alloc(arena, count * sizeof(void *));
    rows->is_loaded = arena_zeroed(arena, slots * sizeof *rows->is_loaded);
    rows->variables =
        arena_zeroed(arena, rows->plan->record_variable_count * sizeof *rows->variables);
}

void typed_rows_load(struct typed_rows *rows, const struct plan *plan, struct batch *batch,
                     size_t first, struct expr_context *context)
{
    struct typed_part *part = batch->part;
    rows->plan = plan;
    rows->layout = part->layout;
    rows->batch = batch;
    rows->first = first;
    rows->end = part->rows;
    rows->count = 0;
    rows->failure.kind = ERROR_NONE;
    if (part->is_pruned)
        return;
    if (part->prepare)
        rows->end = part->prepare(part, first, &rows->failure);
    if (rows->failure.kind)
        locate_failure(rows);
    make_room(rows);
    select_live_rows(rows, part);
    context->fields = rows->variables;
    for (size_t i = 0; i < plan->part_count; i++)
        if (rows->layout->is_early[i])
            test_part(rows, &plan->parts[i], context);
    for (size_t slot = 0; slot < rows->layout->slot_count; slot++)
        load_slot(rows, slot, NULL);
}

uint64_t typed_rows_dropped(const struct typed_rows *rows)
{
    const struct typed_part *part = rows->batch->part;
    uint64_t dropped = rows->end - rows->first - rows->count;
    for (size_t row = rows->first; part->deleted && row < rows->end; row++)
        dropped -= is_deleted(part, row);
    return dropped;
}

/* The cells then borrow from the text, as those of a record that was scanned do. */
bool typed_rows_spell(struct typed_rows *rows, size_t index, struct record *record)
{
    const struct slice *labels = rows->layout->labels.items;
    size_t slots = rows->layout->slot_count, stride = rows->stride, most = strlen("{}");
    struct cell *cells = rows->cells + index;
    for (size_t slot = 0; slot < slots; slot++)
        most += labels[slot].size + cells[slot * stride].value.size + strlen("null");
    char *start = arena_alloc(&rows->batch->arena, most), *to = start;
    *to++ = '{';
    for (size_t slot = 0; slot < slots; slot++) {
        struct value *value = &cells[slot * stride].value;
        char *at = slice_copy(to, labels[slot]);
        to = json_put_own_value(at, value);
        value->data = at + (value->type == VALUE_STRING);
    }
    *to++ = '}';
    if (UNLIKELY(to - start > RECORD_MOST_BYTES)) {
        fail_at(rows, index,
                &(struct error){ERROR_DATA, "a record is longer than the limit of 64 MiB"});
        return false;
    }
    record->data = start;
    record->size = (uint32_t)(to - start);
    record->shape = rows->layout->shape;
    return true;
}

struct slice typed_rows_sample(const struct typed_rows *rows, size_t index)
{
    const struct typed_layout *layout = rows->layout;
    struct field_list fields = {0};
    struct buffer text = {0};
    for (size_t i = 0; i < layout->columns->count; i++)
        fields_add(&fields, layout->columns->children[i].name, value_null());
    for (size_t slot = 0; fields.count && slot < layout->slot_count; slot++)
        if (layout->targets[slot] == &layout->columns->children[layout->read[slot]])
            fields.items[layout->read[slot]].value = cells_of(rows, slot)[index].value;
    json_write_object(&text, fields.items, fields.count);
    struct slice sample = arena_copy(&rows->batch->arena, buffer_slice(&text));
    fields_release(&fields);
    buffer_release(&text);
    return sample;
}
