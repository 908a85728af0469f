#include "stream/rewrite.h"

#include "format/json/write.h"

bool rewrite_unwrap(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct value wrapped = entry->cells[plan->scanned.count - 1].value;
    struct record inner = record_of_json(SLICE("{}"));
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

void rewrite_assigned_record(struct decoder *decoder, struct entry *entry)
{
    struct record *record = &entry->record;
    row_fields(&(struct row){.edits = &decoder->plan->set_edits,
                             .values = decoder->set_values,
                             .first = record},
               &decoder->fields);
    *record = record_rebuild(&decoder->rebuilder, record, &decoder->fields, decoder->plan->shapes);
    record->data = arena_copy(decoder->context.arena, record_text(record)).data;
}
