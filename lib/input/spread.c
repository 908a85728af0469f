#include "input/spread.h"

#include "format/json/write.h"
#include "input/field_check.h"
#include "input/rewrite.h"

void spread_init(struct decoder *decoder)
{
    const struct plan *plan = decoder->plan;
    decoder->spreader = (struct spreader){
        .exploded.name = plan->explode,
        .cells = memory_zeroed(plan->scanned.count, sizeof *decoder->spreader.cells)};
    if (plan->unwrap_edits.drop.count)
        decoder->spreader.unwrapped.name = plan->unwrap_edits.drop.items[0];
}

void spread_release(struct spreader *spreader)
{
    array_field_release(&spreader->unwrapped);
    array_field_release(&spreader->exploded);
    buffer_release(&spreader->raw);
    memory_free(spreader->cells);
}

void spread_begin(struct decoder *decoder, const struct entry *entry, struct spread_place place)
{
    struct spreader *spreader = &decoder->spreader;
    spreader->place = place;
    spreader->copies = decoder->scanner.dialect->log ? decoder->scanner.log.copies : 1;
    spreader->record = entry->record;
    spreader->is_scanned = true;
    spreader->unwrapped.elements.count = spreader->exploded.elements.count = 0;
}

static bool is_open(const struct array_field *field)
{
    return field->elements.count > 0;
}

static enum spread_result record_if(bool is_good)
{
    return is_good ? SPREAD_RECORD : SPREAD_BAD;
}

/* Only a line of a log has a second copy, and so it is JSON. */
static bool make_copy(struct decoder *decoder, struct entry *entry, struct error *error)
{
    struct spreader *spreader = &decoder->spreader;
    if (spreader->is_scanned)
        return true;
    return scanner_scan_json_line(&decoder->scanner, record_text(&spreader->record), &entry->record,
                                  entry->cells, error);
}

/* --unwrap */

static bool unwrap_element(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct array_field *field = &decoder->spreader.unwrapped;
    const struct value *element = &field->elements.items[decoder->spreader.place.unwrapped].value;
    if (value_is_object(element) && array_field_is_alone(field) && !plan->request.wants_envelope)
        return scanner_scan_json_line(&decoder->scanner, value_spelling(element), &entry->record,
                                      entry->cells, error);
    entry->record = array_field_replace(field, element, plan->shapes);
    entry->record.data = arena_copy(decoder->context.arena, record_text(&entry->record)).data;
    entry->cells[plan->scanned.count - 1].value = *element;
    return rewrite_unwrap(decoder, entry, error);
}

static enum spread_result make_unwrapped(struct decoder *decoder, struct entry *entry,
                                         struct error *error)
{
    struct array_field *field = &decoder->spreader.unwrapped;
    if (is_open(field))
        return record_if(unwrap_element(decoder, entry, error));
    if (!make_copy(decoder, entry, error))
        return SPREAD_BAD;
    if (!field->name.data)
        return SPREAD_RECORD;
    const struct value *value = &entry->cells[decoder->plan->scanned.count - 1].value;
    if (!array_field_accepts(value))
        return record_if(rewrite_unwrap(decoder, entry, error));
    if (!array_field_open(field, &entry->record, value, decoder->context.arena, error))
        return SPREAD_BAD;
    return is_open(field) ? record_if(unwrap_element(decoder, entry, error)) : SPREAD_EMPTY;
}

/* --explode */

/* A row keeps its cells, but for the array's and the paths that lead into it. It stays a row unless
 * the element is an object, whose fields only JSON can have. */
static bool explode_cell(struct decoder *decoder, struct value element, struct entry *entry,
                         struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct array_field *field = &decoder->spreader.exploded;
    if (is_null_marker(plan->dialect.nulls, value_spelling(&element)))
        element = value_null();
    if (value_is_object(&element)) {
        if (!scanner_scan_json_line(&decoder->scanner, array_field_replace_as_json(field, &element),
                                    &entry->record, entry->cells, error))
            return false;
    } else {
        entry->record = array_field_replace(field, &element, plan->shapes);
        entry->record.data = arena_copy(decoder->context.arena, record_text(&entry->record)).data;
    }
    struct field_list alone = {
        .items = &(struct field){field->name, element}, .count = 1, .from_columns = true};
    for (size_t i = 0; i < plan->scanned.count; i++) {
        struct slice path = plan->scanned.items[i];
        struct value *value = &entry->cells[i].value;
        *value = decoder->spreader.cells[i].value;
        bool is_own_column = path.size > field->name.size && value->type != VALUE_MISSING;
        if (plan_set_reaches(field->name, path, true) && !is_own_column)
            *value = fields_at_path(&alone, path);
        decoder->seen[i] |= value->type != VALUE_MISSING;
    }
    return true;
}

static bool explode_element(struct decoder *decoder, struct entry *entry, struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct spreader *spreader = &decoder->spreader;
    struct array_field *field = &spreader->exploded;
    const struct value *element = &field->elements.items[spreader->place.exploded].value;
    if (field->record.shape->delimiter)
        return explode_cell(decoder, *element, entry, error);
    struct record record = array_field_replace(field, element, plan->shapes);
    if (!scanner_scan_json_line(&decoder->scanner, record_text(&record), &entry->record,
                                entry->cells, error))
        return false;
    size_t envelope = plan->request.envelope_column;
    if (plan->request.wants_envelope)
        entry->cells[envelope] = spreader->cells[envelope];
    return true;
}

/* A misspelt field would leave no record, and so must not pass for arrays that are all empty. */
static void check_presence(struct decoder *decoder, const struct entry *entry,
                           const struct value *value)
{
    const struct plan *plan = decoder->plan;
    struct doubts *doubts = decoder->context.doubts;
    /* Each batch holds its own evidence, since one that is decoded again loses its doubts. */
    struct suspicion *absence = plan->explode_is_absent;
    if (doubts_refuted(doubts, absence))
        return;
    if (value->type != VALUE_MISSING) {
        doubts_add(doubts, &(struct doubt){.kind = absence, .weight = DOUBT_REFUTES});
    } else if (!doubts_have(doubts, absence)) {
        struct error reason;
        fields_clear(&decoder->fields);
        fields_add_record(&decoder->fields, &entry->record);
        field_check_judge(plan, plan->explode, NEED_PRESENT, &decoder->fields, &reason);
        if (text_list_find(plan->set_edits.set, plan->explode) >= 0)
            error_write_note(&reason, "--set comes after it; set the field in an earlier tool");
        doubts_suspect(doubts, absence,
                       plan->reads_part ? DOUBT_WARNS_AT_END : DOUBT_REFUSES_AT_END,
                       "--explode: %s", reason.message);
    }
}

static enum spread_result begin_exploding(struct decoder *decoder, struct entry *entry,
                                          struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct array_field *field = &decoder->spreader.exploded;
    const struct value *value = &entry->cells[plan->explode_column].value;
    check_presence(decoder, entry, value);
    if (rewrite_holds_null(value) || is_null_marker(plan->dialect.nulls, value_spelling(value)))
        return SPREAD_EMPTY;
    if (!array_field_accepts(value)) {
        doubts_raise(decoder->context.doubts,
                     "--explode %.*s: %s is not an array, so its record was kept as it is",
                     SLICE_ARGS(field->name), phrase_quoted(value_spelling(value)).text);
        return SPREAD_RECORD;
    }
    if (!array_field_open(field, &entry->record, value, decoder->context.arena, error))
        return SPREAD_BAD;
    memcpy(decoder->spreader.cells, entry->cells, plan->scanned.count * sizeof *entry->cells);
    return is_open(field) ? record_if(explode_element(decoder, entry, error)) : SPREAD_EMPTY;
}

enum spread_result spread_make(struct decoder *decoder, struct entry *entry, struct error *error)
{
    struct spreader *spreader = &decoder->spreader;
    entry->record.line = spreader->record.line;
    entry->record.origin = spreader->record.origin;
    if (is_open(&spreader->exploded))
        return record_if(explode_element(decoder, entry, error));
    enum spread_result result = make_unwrapped(decoder, entry, error);
    spreader->is_scanned = false;
    if (result != SPREAD_RECORD || !spreader->exploded.name.data)
        return result;
    return begin_exploding(decoder, entry, error);
}

/* The record with only the element at `index` left in its array. */
static struct slice with_one_element(struct decoder *decoder, struct array_field *field,
                                     size_t index)
{
    struct buffer *array = &decoder->scratch;
    array->size = 0;
    json_write_array(array, &field->elements.items[index], 1);
    struct value value = value_of(VALUE_NESTED, buffer_slice(array));
    struct record record = array_field_replace(field, &value, decoder->plan->shapes);
    return record_text(&record);
}

/* JSON that --unwrap turns into `record`. */
static struct slice wrapped(struct spreader *spreader, struct slice record)
{
    struct field field = {spreader->unwrapped.name, value_of(VALUE_NESTED, record)};
    spreader->raw.size = 0;
    json_write_object(&spreader->raw, &field, 1);
    return buffer_slice(&spreader->raw);
}

struct slice spread_reject(struct decoder *decoder, size_t elements_before, struct error *error)
{
    struct spreader *spreader = &decoder->spreader;
    struct array_field *unwrapped = &spreader->unwrapped, *exploded = &spreader->exploded;
    struct spread_place place = spreader->place;
    struct slice raw;
    if (is_open(exploded)) {
        raw = with_one_element(decoder, exploded, place.exploded);
        if (unwrapped->name.data)
            raw = wrapped(spreader, raw);
        error_write_prefix(error, "%.*s[%zu]: ", SLICE_ARGS(exploded->name), place.exploded);
    } else if (is_open(unwrapped)) {
        raw = with_one_element(decoder, unwrapped, place.unwrapped);
    } else {
        spreader->copies = 0; /* The line itself says how often it is repeated. */
        return scanner_raw(&decoder->scanner);
    }
    if (is_open(unwrapped))
        error_write_prefix(error, "%.*s[%zu]: ", SLICE_ARGS(unwrapped->name),
                           elements_before + place.unwrapped);
    return arena_copy(decoder->context.arena, raw);
}

/* Moves to the next element, or else closes the array. */
static bool advance_in(struct array_field *field, size_t *index)
{
    if (++*index < field->elements.count)
        return true;
    field->elements.count = *index = 0;
    return false;
}

bool spread_advance(struct spreader *spreader)
{
    struct spread_place *place = &spreader->place;
    if (advance_in(&spreader->exploded, &place->exploded))
        return true;
    if (advance_in(&spreader->unwrapped, &place->unwrapped))
        return true;
    return ++place->copy < spreader->copies;
}
