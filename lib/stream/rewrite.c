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
    for (const struct assignment *set = plan->assignments;
         set < plan->assignments + plan->assignment_count; set++) {
        struct field field = {.name = plan->set_edits.set.items[set->index]};
        struct field_list alone = {
            .items = &field, .count = 1, .from_columns = entry->record.shape->delimiter};
        if (!expr_evaluate(set->expr, &decoder->context, &field.value, error))
            return false;
        decoder->set_values[set->index] = field.value;
        for (size_t i = 0; i < plan->scanned.count; i++)
            if (plan_set_reaches(field.name, plan->scanned.items[i], alone.from_columns))
                entry->cells[i].value = fields_at_path(&alone, plan->scanned.items[i]);
    }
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
