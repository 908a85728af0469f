#include "input/typed/layout.h"

#include "format/json/write.h"
#include "input/constants.h"
#include "input/field_check.h"
#include "input/pruner.h"

/* A part's cells and entries fit a core's second-level cache together. */
enum {
    PART_CELLS = 8192,
    LEAST_PART_ROWS = 64,
    MOST_PART_ROWS = 2048,
    USUAL_ROW_BYTES = 64
};

/* The column that a field is, or is inside; or -1. As in JSON, the longest name wins, and then the
 * last. */
static int column_of(const struct data_type *columns, struct slice field)
{
    int found = -1;
    for (size_t i = 0; i < columns->count; i++) {
        const struct data_type *column = &columns->children[i];
        bool has_inside = type_is_nested(column) || column->kind == TYPE_JSON;
        bool reaches = has_inside ? plan_set_reaches(column->name, field, false)
                                  : slice_equal(column->name, field);
        if (reaches && (found < 0 || column->name.size >= columns->children[found].name.size))
            found = (int)i;
    }
    return found;
}

/* The type of a field that is the column or is inside it, or NULL. Whether a map, or JSON, has the
 * field only its values can tell. */
static const struct data_type *declared_type(const struct data_type *column, struct slice field)
{
    if (field.size == column->name.size)
        return column;
    struct slice rest = slice_from(field, column->name.size + 1);
    int inner = column->kind == TYPE_STRUCT ? column_of(column, rest) : -1;
    return inner < 0 ? NULL : declared_type(&column->children[inner], rest);
}

/* Whether the field, or a struct on the way to it, has a default. That comes with the whole column.
 */
static bool meets_default(const struct data_type *column, struct slice field)
{
    if (column->when_absent.data || field.size == column->name.size)
        return column->when_absent.data != NULL;
    struct slice rest = slice_from(field, column->name.size + 1);
    return meets_default(&column->children[column_of(column, rest)], rest);
}

static bool is_made(const struct plan *plan, const struct source_file *file, struct slice field)
{
    for (size_t i = 0; i < plan->set_edits.set.count; i++)
        if (plan_set_reaches(plan->set_edits.set.items[i], field, false))
            return true;
    return constants_reach(file->listed->constants, field);
}

static bool needs_text(const struct plan *plan)
{
    return !plan->request.ignores_text || plan->request.writes_records || plan->sets_aside;
}

/* A record that is set aside must be whole, and lineage lists all the fields. */
static bool needs_whole_rows(const struct plan *plan, const struct source_file *file,
                             const struct data_type *columns)
{
    const struct request *request = &plan->request;
    bool is_own_table = plan->has_own_files && file->listed->table;
    if ((plan->sets_aside || plan->notes_places) && !is_own_table)
        return true;
    if (request->ignores_text && (!request->writes_records || is_own_table))
        return false;
    /* A field that is misspelt is held against all the others. */
    for (size_t i = 0; i < request->picked.count; i++)
        if (column_of(columns, request->picked.items[i]) < 0 &&
            !is_made(plan, file, request->picked.items[i]))
            return true;
    return !request->picked.count;
}

static uint16_t flags_for(const struct plan *plan, size_t cell, const struct data_type *column)
{
    if (cell >= plan->request.count || plan->dialect.nulls.count)
        return VALUE_ESCAPED;
    const struct time_format *format = &plan->time_format;
    bool is_utc = column->kind == TYPE_TIMESTAMP || !(format->zone || format->needs_zone);
    uint16_t time = is_utc ? VALUE_IS_TIME : 0;
    switch (plan->request.columns[cell].type) {
    case COLUMN_VALUE:
        return VALUE_ESCAPED;
    case COLUMN_NUMBER:
        return VALUE_ESCAPED | VALUE_IS_NUMBER;
    case COLUMN_ORDERED:
    case COLUMN_SORTED:
        return VALUE_ESCAPED | VALUE_IS_NUMBER | time;
    default:
        return VALUE_ESCAPED | time;
    }
}

static int slot_for(struct typed_layout *layout, size_t column, const struct data_type *target)
{
    for (size_t slot = 0; slot < layout->slot_count; slot++)
        if (layout->targets[slot] == target)
            return (int)slot;
    layout->read[layout->slot_count] = column;
    layout->targets[layout->slot_count] = target;
    return (int)layout->slot_count++;
}

/* The columns that a record's text has get the first slots, in their order. */
static void choose_whole_columns(struct typed_layout *layout, const struct plan *plan,
                                 bool takes_all)
{
    const struct data_type *columns = layout->columns;
    bool *is_needed = arena_zeroed(&layout->arena, columns->count * sizeof *is_needed);
    const struct text_list lists[] = {plan->request.picked,
                                      layout->has_text ? plan->scanned : (struct text_list){0}};
    for (size_t i = 0; i < COUNT_OF(lists) && !takes_all; i++) {
        for (size_t j = 0; j < lists[i].count; j++) {
            int column = column_of(columns, lists[i].items[j]);
            if (column >= 0)
                is_needed[column] = true;
        }
    }
    for (size_t i = 0; i < columns->count; i++) {
        if (takes_all || is_needed[i]) {
            layout->read[layout->slot_count] = i;
            layout->targets[layout->slot_count++] = &columns->children[i];
        }
    }
}

static struct cell_source choose_source(struct typed_layout *layout, const struct plan *plan,
                                        size_t cell, enum reading_unit unit)
{
    struct slice field = plan->scanned.items[cell];
    int index = column_of(layout->columns, field);
    if (index < 0)
        return (struct cell_source){.slot = NO_SLOT};
    const struct data_type *column = &layout->columns->children[index];
    const struct data_type *declared = declared_type(column, field);
    bool stands_alone =
        declared && unit == READS_FIELDS && !layout->has_text && !meets_default(column, field);
    const struct data_type *target = stands_alone ? declared : column;
    return (struct cell_source){.slot = slot_for(layout, (size_t)index, target),
                                .is_inside = target != declared,
                                .is_certain = declared != NULL,
                                .flags = flags_for(plan, cell, target)};
}

static void choose_slots(struct typed_layout *layout, const struct plan *plan, bool takes_all,
                         enum reading_unit unit)
{
    size_t cells = plan->scanned.count, most = layout->columns->count + cells;
    layout->read = arena_alloc(&layout->arena, most * sizeof *layout->read);
    layout->targets = arena_alloc(&layout->arena, most * sizeof(void *));
    layout->sources = arena_alloc(&layout->arena, cells * sizeof *layout->sources);
    choose_whole_columns(layout, plan, takes_all);
    for (size_t i = 0; i < cells; i++)
        layout->sources[i] = choose_source(layout, plan, i, unit);
}

static int choose_bare_time(const struct typed_layout *layout, const struct plan *plan)
{
    const struct request *request = &plan->request;
    if (!request->has_bare_time || layout->has_text || plan->trails)
        return NO_SLOT;
    if (request->is_shared[request->bare_time_column])
        return NO_SLOT;
    const struct cell_source *time = &layout->sources[request->bare_time_column];
    for (size_t i = 0; i < plan->scanned.count; i++)
        if (i != request->bare_time_column && layout->sources[i].slot == time->slot)
            return NO_SLOT;
    return time->flags & VALUE_IS_TIME && !time->is_inside ? time->slot : NO_SLOT;
}

static void judge_plainness(struct typed_layout *layout, const struct plan *plan)
{
    const struct request *request = &plan->request;
    layout->is_plain = !layout->has_text && plan->scanned.count == request->count &&
                       !plan->key_forms && !request->digester;
    for (size_t i = 0; i < plan->scanned.count; i++)
        layout->is_plain &= !layout->sources[i].is_inside;
    bool has_lone_key = layout->is_plain && request->key_count == 1;
    layout->key_slot = has_lone_key ? layout->sources[request->keys[0]].slot : NO_SLOT;
}

static void choose_early_parts(struct typed_layout *layout, const struct plan *plan,
                               const struct source_file *file)
{
    bool applies = pruner_applies_to(plan, layout->columns);
    layout->is_early = arena_alloc(&layout->arena, plan->part_count * sizeof *layout->is_early);
    for (size_t i = 0; i < plan->part_count; i++) {
        const struct condition_part *part = &plan->parts[i];
        layout->is_early[i] = applies;
        for (size_t j = 0; j < part->variable_count; j++)
            if (layout->sources[plan->request.count + part->variables[j]].slot == NO_SLOT ||
                constants_reach(file->listed->constants, plan_variable(plan, part->variables[j])))
                layout->is_early[i] = false;
    }
}

static void make_labels(struct typed_layout *layout, const struct plan *plan)
{
    struct buffer label = {0};
    struct shape draft = {0};
    for (size_t i = 0; i < layout->slot_count; i++) {
        struct slice name = layout->columns->children[layout->read[i]].name;
        label.size = 0;
        buffer_repeat(&label, ',', i > 0);
        json_write_text(&label, name);
        buffer_add_byte(&label, ':');
        arena_append(&layout->arena, &layout->labels,
                     arena_copy(&layout->arena, buffer_slice(&label)));
        arena_append(&layout->arena, &draft.names, name);
    }
    layout->shape = shape_intern(plan->shapes, &draft);
    buffer_release(&label);
}

static void make_stand_in(struct typed_layout *layout)
{
    struct field_list fields = {0};
    struct buffer text = {0};
    for (size_t i = 0; i < layout->columns->count; i++)
        fields_add(&fields, layout->columns->children[i].name, value_null());
    json_write_object(&text, fields.items, fields.count);
    layout->stand_in = record_of_json(arena_copy(&layout->arena, buffer_slice(&text)));
    fields_release(&fields);
    buffer_release(&text);
}

bool typed_layout_lacks(const struct typed_layout *layout, const struct plan *plan,
                        const struct source_file *file, size_t cell)
{
    struct slice name = plan->scanned.items[cell];
    return layout->sources[cell].slot == NO_SLOT && text_list_find(plan->expected, name) >= 0 &&
           !constants_reach(file->listed->constants, name);
}

bool typed_layout_make(struct typed_layout *layout, const struct plan *plan,
                       const struct source_file *file, const struct data_type *columns,
                       enum reading_unit unit, struct error *error)
{
    *layout = (struct typed_layout){.columns = columns};
    bool takes_all = needs_whole_rows(plan, file, columns);
    layout->has_text = takes_all || needs_text(plan) || plan_spreads(plan);
    choose_slots(layout, plan, takes_all, unit);
    choose_early_parts(layout, plan, file);
    layout->bare_time_slot = choose_bare_time(layout, plan);
    judge_plainness(layout, plan);
    if (layout->has_text)
        make_labels(layout, plan);
    make_stand_in(layout);

    size_t rows = PART_CELLS / MAX(MAX(layout->slot_count, plan->request.count), 1);
    layout->part_rows = MIN(MAX(rows, LEAST_PART_ROWS), MOST_PART_ROWS);
    if (plan->settings->block_size)
        layout->part_rows = MIN(plan->settings->block_size / USUAL_ROW_BYTES + 1, MOST_PART_ROWS);

    for (size_t i = 0; plan->has_sole_file && !plan->has_own_files && i < plan->scanned.count; i++)
        if (typed_layout_lacks(layout, plan, file, i))
            return field_check_refuse_column(plan, file, i, columns, error);
    return true;
}

void typed_layout_release(struct typed_layout *layout)
{
    arena_release(&layout->arena);
}
