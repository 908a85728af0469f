#include "input/rewrite.h"

#include "format/json/write.h"

bool rewrite_holds_null(const struct value *wrapped)
{
    return value_is_null(wrapped) ||
           slice_equal(slice_trim(value_spelling(wrapped)), SLICE("null"));
}

/* kcat gives a null payload for one that it could not decode, and says why in payload_error. */
static bool check_decoded(struct decoder *decoder, const struct record *envelope, struct slice name,
                          struct error *error)
{
    fields_clear(&decoder->fields);
    fields_add_record(&decoder->fields, envelope);
    decoder->scratch.size = 0;
    buffer_printf(&decoder->scratch, "%.*s_error", SLICE_ARGS(name));
    const struct field *reason = fields_named(&decoder->fields, buffer_slice(&decoder->scratch));
    if (!reason || value_is_null(&reason->value))
        return true;
    return error_data(error, "%.*s: it is null because it could not be decoded: %s",
                      SLICE_ARGS(name), phrase_quoted(value_spelling(&reason->value)).text);
}

static struct value as_json(struct decoder *decoder, const struct record *record)
{
    if (!record->shape->delimiter)
        return value_of(VALUE_NESTED, record_text(record));
    fields_clear(&decoder->fields);
    fields_add_record(&decoder->fields, record);
    decoder->scratch.size = 0;
    json_write_object(&decoder->scratch, decoder->fields.items, decoder->fields.count);
    return value_of(VALUE_NESTED,
                    arena_copy(decoder->context.arena, buffer_slice(&decoder->scratch)));
}

bool rewrite_unwrap(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct slice name = plan->unwrap_edits.drop.items[0];
    struct value wrapped = entry->cells[plan->scanned.count - 1].value;
    struct record envelope = entry->record, inner = record_of_json(SLICE("{}"));
    if (rewrite_holds_null(&wrapped)) {
        if (!check_decoded(decoder, &envelope, name, error))
            return false;
    } else if (!scanner_scan_json(&decoder->scanner, value_text(&wrapped, decoder->context.arena),
                                  &inner, entry->cells, error)) {
        return error_prefix(error, "%.*s: ", SLICE_ARGS(name));
    }
    row_fields(&(struct row){.edits = &plan->unwrap_edits, .first = &inner, .second = &envelope},
               &decoder->fields);
    decoder->scratch.size = 0;
    json_write_object(&decoder->scratch, decoder->fields.items, decoder->fields.count);
    if (!scanner_scan_json(&decoder->scanner, buffer_slice(&decoder->scratch), &entry->record,
                           entry->cells, error))
        return false;
    if (plan->request.wants_envelope)
        entry->cells[plan->request.envelope_column].value = as_json(decoder, &envelope);
    return true;
}

/* Remakes the record from the decoder's `fields`. They have its own names, so its shape stays. */
static void replace_values(struct decoder *decoder, struct record *record)
{
    struct rebuilder rebuilder = {
        .before = record->shape, .after = record->shape, .text = decoder->scratch};
    *record = record_rebuild(&rebuilder, record, &decoder->fields, decoder->plan->shapes);
    record->data = arena_copy(decoder->context.arena, record_text(record)).data;
    decoder->scratch = rebuilder.text;
}

/* Respells the object among the decoder's `fields` that has a marker at `path`, if one does. */
static bool replace_inner_marker(struct decoder *decoder, struct slice path)
{
    struct field_list *fields = &decoder->fields;
    if (!memchr(path.data, '.', path.size))
        return false;
    struct value marker = fields_at_path(fields, path);
    if (value_is_null(&marker) ||
        !is_null_marker(decoder->plan->dialect.nulls, value_spelling(&marker)))
        return false;
    size_t quote = marker.type == VALUE_STRING;
    for (size_t i = 0; i < fields->count; i++) {
        struct value *outer = &fields->items[i].value;
        size_t offset = (uintptr_t)marker.data - (uintptr_t)outer->data;
        if (outer->type != VALUE_NESTED || offset >= outer->size)
            continue;
        struct buffer *text = &decoder->scratch;
        text->size = 0;
        buffer_add(text, (struct slice){outer->data, offset - quote});
        buffer_add(text, SLICE("null"));
        buffer_add(text, slice_from(value_spelling(outer), offset + marker.size + quote));
        *outer = value_of(VALUE_NESTED, arena_copy(&fields->arena, buffer_slice(text)));
        return true;
    }
    return false;
}

void rewrite_null_markers(struct decoder *decoder, struct entry *entry)
{
    const struct plan *plan = decoder->plan;
    fields_clear(&decoder->fields);
    fields_add_record(&decoder->fields, &entry->record);
    bool has_marker = fields_apply_nulls(&decoder->fields, plan->dialect.nulls);
    /* What a path names may become a column of its own. */
    for (size_t i = 0; i < plan->settings->fields.count; i++)
        has_marker |= replace_inner_marker(decoder, plan->settings->fields.items[i]);
    for (size_t i = 0; i < plan->request.count; i++)
        has_marker |= replace_inner_marker(decoder, plan->scanned.items[i]);
    if (has_marker)
        replace_values(decoder, &entry->record);
}

void rewrite_as_delete(struct decoder *decoder, struct entry *entry)
{
    const struct request *request = &decoder->plan->request;
    struct record *record = &entry->record;
    struct value *op = &entry->cells[request->op_column].value;
    *op = value_of(VALUE_TEXT, SLICE("d"));
    struct slice name = request->columns[request->op_column].name;
    struct row_edits edits = {.set = {&name, 1}};
    row_fields(&(struct row){.edits = &edits, .values = op, .first = record}, &decoder->fields);
    replace_values(decoder, record);
}
