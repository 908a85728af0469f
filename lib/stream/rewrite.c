#include "stream/rewrite.h"

#include "format/csv/write.h"
#include "format/json/write.h"

bool rewrite_unwrap(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct value wrapped = entry->cells[plan->scanned.count - 1].value;
    struct record inner = {"{}", 2, 0, &shape_unlisted, NULL};
    if (!value_is_null(&wrapped) &&
        !scanner_scan_json(&decoder->scanner, value_text(&wrapped, decoder->context.arena), &inner,
                           entry->cells, error))
        return error_prefix(error, "%.*s: ", SLICE_ARGS(plan->unwrap_edits.drop.items[0]));
    row_fields(
        &(struct row){.edits = &plan->unwrap_edits, .first = &inner, .second = &entry->record},
        &decoder->fields);
    decoder->scratch.size = 0;
    json_write_object(&decoder->scratch, decoder->fields.items, decoder->fields.count);
    return scanner_scan_json(&decoder->scanner, buffer_slice(&decoder->scratch), &entry->record,
                             entry->cells, error);
}

bool rewrite_assign(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct cell *variables = entry->cells + plan->request.count;
    for (size_t i = 0; i < plan->assignment_count; i++) {
        struct value value;
        if (!expr_evaluate(plan->assignments[i].expr, &decoder->context, &value, error))
            return false;
        variables[plan->assignments[i].variable].value = value;
        decoder->set_values[text_list_find(
            plan->set_edits.set,
            plan->scanned.items[plan->request.count + plan->assignments[i].variable])] = value;
    }
    for (size_t i = 0; i < plan->request.count; i++)
        if (plan->computed_from[i] >= 0)
            entry->cells[i].value = variables[plan->computed_from[i]].value;
    return true;
}

static const struct shape *shape_after_set(struct decoder *decoder, const struct shape *before)
{
    if (before == &shape_unlisted)
        return before;
    if (before != decoder->shape_before_set) {
        struct shape draft = {.delimiter = before->delimiter, .nulls = before->nulls};
        for (size_t i = 0; i < decoder->fields.count; i++)
            arena_append(&decoder->fields.arena, &draft.names, decoder->fields.items[i].name);
        decoder->shape_before_set = before;
        decoder->shape_after_set = shape_intern(decoder->plan->shapes, &draft);
    }
    return decoder->shape_after_set;
}

void rewrite_assigned_record(struct decoder *decoder, struct entry *entry)
{
    struct record *record = &entry->record;
    struct field_list *fields = &decoder->fields;
    struct buffer *out = &decoder->scratch;
    char delimiter = record->shape->delimiter;
    row_fields(&(struct row){.edits = &decoder->plan->set_edits,
                             .values = decoder->set_values,
                             .first = record},
               fields);
    out->size = 0;
    if (!delimiter)
        json_write_object(out, fields->items, fields->count);
    for (size_t i = 0; delimiter && i < fields->count; i++) {
        if (i)
            buffer_add_byte(out, delimiter);
        csv_write_value(out, &fields->items[i].value, (struct csv_style){.delimiter = delimiter});
    }
    record->shape = shape_after_set(decoder, record->shape);
    record->data = arena_copy(decoder->context.arena, buffer_slice(out)).data;
    record->size = (uint32_t)out->size;
}
