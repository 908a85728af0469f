#include "input/assign.h"

/* Fills the decoder's `fields` with the names that the record has just before `set` applies. */
static void list_names(struct decoder *decoder, const struct assignment *set,
                       const struct record *record)
{
    const struct plan *plan = decoder->plan;
    struct field_list *fields = &decoder->fields;
    fields_clear(fields);
    fields->from_columns = record->shape->delimiter != 0;
    if (record->shape == &shape_unlisted)
        fields_add_record(fields, record);
    for (size_t i = 0; i < record->shape->names.count; i++)
        fields_add(fields, record->shape->names.items[i], value_null());
    for (const struct assignment *earlier = plan->assignments; earlier < set; earlier++)
        if (!fields_named(fields, plan->set_edits.set.items[earlier->index]))
            fields_add(fields, plan->set_edits.set.items[earlier->index], value_null());
}

/* Whether `path` belongs to another field than the one that is set. For example, setting `id`
 * changes neither a field called `id.host` nor a second column called `ID`. */
static bool is_of_other_field(struct decoder *decoder, const struct assignment *set,
                              const struct record *record, struct slice path)
{
    struct slice name = decoder->plan->set_edits.set.items[set->index];
    list_names(decoder, set, record);
    while (path.size >= name.size) {
        const struct field *field = fields_named(&decoder->fields, path);
        if (field)
            return field != fields_named(&decoder->fields, name);
        const char *dot = memrchr(path.data, '.', path.size);
        path.size = dot ? (size_t)(dot - path.data) : 0;
    }
    return false;
}

/* A cell whose name differs in case, or is a path into the value, is looked up as any field is. */
NEVER_INLINE struct value value_at(struct decoder *decoder, const struct assignment *set,
                                   struct value value, const struct entry *entry, size_t cell)
{
    const struct plan *plan = decoder->plan;
    struct value before = entry->cells[cell].value;
    struct field field = {plan->set_edits.set.items[set->index], value};
    struct field_list alone = {
        .items = &field, .count = 1, .from_columns = entry->record.shape->delimiter};
    struct slice path = plan->scanned.items[cell];
    if (!plan_set_reaches(field.name, path, alone.from_columns))
        return before;
    if (before.type != VALUE_MISSING && is_of_other_field(decoder, set, &entry->record, path))
        return before;
    return fields_at_path(&alone, path);
}

bool assign_cells(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    for (const struct assignment *set = plan->assignments;
         set < plan->assignments + plan->assignment_count; set++) {
        struct value *value = &decoder->set_values[set->index];
        int64_t time;
        if (!expr_evaluate_timed(set->expr, &decoder->context, value, &time, error))
            return false;
        for (const struct assigned_cell *target = set->cells; target < set->cells + set->cell_count;
             target++) {
            struct cell *cell = &entry->cells[target->index];
            if (LIKELY(target->has_same_name)) {
                cell->value = *value;
            } else {
                cell->value = value_at(decoder, set, *value, entry, target->index);
                if (cell->value.data != value->data) /* It is another field, or a part of this. */
                    continue;
            }
            if (time == TIME_MIN)
                continue;
            /* A computed time is not in the input's format, and must not be read as if it were. */
            if (target->is_time) {
                cell->value.flags |= VALUE_IS_TIME;
                cell->time = time;
            } else if (value->type == VALUE_NUMBER && target->index >= plan->request.count) {
                cell->value.flags |= EXPR_WRITTEN_TIME;
            }
        }
    }
    return true;
}

/* Whether JSON would give the value another type after it has been a cell. */
static bool changes_type_as_cell(const struct value *value)
{
    struct value cell = value_of(VALUE_CELL, value_spelling(value));
    return value->type == VALUE_BOOLEAN || (value->type == VALUE_TEXT && number_is_json(&cell));
}

/* A computed value goes into the record's text, where nothing tells it from one that was read. */
NEVER_INLINE void doubt_set_values(struct decoder *decoder, const struct record *record)
{
    const struct plan *plan = decoder->plan;
    for (size_t i = 0; i < plan->set_edits.set.count; i++) {
        struct slice name = plan->set_edits.set.items[i];
        const struct value *value = &decoder->set_values[i];
        if (value_is_null(value))
            continue;
        if (is_null_marker(plan->dialect.nulls, value_spelling(value)))
            doubts_raise(decoder->context.doubts,
                         "%.*s: --set has computed %s, which --null names, so it may be written as "
                         "null; to keep it, set it in a later tool that has no --null",
                         SLICE_ARGS(name), phrase_quoted(value_spelling(value)).text);
        if (record->shape->delimiter && text_list_find(plan->cast_for_json, name) >= 0 &&
            changes_type_as_cell(value))
            doubts_raise(decoder->context.doubts,
                         "%.*s: delimited text has no types, so %s does not keep the type of its "
                         "cast; convert the input with --to ndjson first, and cast in a later tool",
                         SLICE_ARGS(name), phrase_quoted(value_spelling(value)).text);
    }
}

void assign_record(struct decoder *decoder, struct entry *entry)
{
    const struct plan *plan = decoder->plan;
    struct record *record = &entry->record;
    if (!decoder_needs_text(decoder))
        return;
    if (UNLIKELY(plan->dialect.nulls.count || plan->cast_for_json.count) &&
        (!plan->request.ignores_text || plan->request.writes_records))
        doubt_set_values(decoder, record);
    /* With --null, a record may hold a bare word such as NaN, which rebuilding respells. */
    if (plan->dialect.nulls.count ||
        !record_append(&decoder->rebuilder, record, plan->set_edits.set, decoder->set_values)) {
        struct row row = {
            .edits = &plan->set_edits, .values = decoder->set_values, .first = record};
        row_fields(&row, &decoder->fields);
        *record = record_rebuild(&decoder->rebuilder, record, &decoder->fields, plan->shapes);
    }
    record->data = arena_copy(decoder->context.arena, record_text(record)).data;
}
