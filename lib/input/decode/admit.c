#include "input/decode/admit.h"

#include "input/field_check.h"
#include "input/key_form.h"

void share_clear(struct batch *batch, size_t cell_count)
{
    batch->count = batch->fault_count = batch->filtered = batch->totals = batch->lines = 0;
    batch->watermark_count = batch->empty_arrays = batch->later_pieces = 0;
    batch->may_have_pointed_key = batch->is_near_repeated_hour = batch->has_more = false;
    batch->cell_count = cell_count;
    batch->first.data = batch->first_as_read.data = NULL;
    arena_reset(&batch->arena);
    doubts_clear(&batch->doubts);
    batch->doubts.is_tentative = true;
    batch->first_layout = batch->last_layout = batch->file->layout;
}

void share_begin(struct decoder *decoder, struct batch *batch, struct slice block)
{
    const struct plan *plan = decoder->plan;
    decoder->context.arena = &batch->arena;
    decoder->context.doubts = &batch->doubts;
    decoder->has_kept_in_block = false;
    decoder->context.time_format.doubts = decoder->written_format.doubts = &batch->doubts;
    /* A typed file's times are spelled in one way, whatever --time-format says of text. */
    decoder->context.time_format.also_auto = plan->time_format.also_auto || batch->part;
    scanner_set_doubts(&decoder->scanner, &batch->doubts);
    scanner_begin(&decoder->scanner, &batch->file->dialect, block, &batch->arena);
    decoder->spread_bytes = 0;
    if (batch->file->listed->constants.names.count)
        constant_adder_begin(&decoder->adder, plan, batch, decoder->seen);
}

static bool explain_null(const struct plan *plan, const struct entry *entry,
                         const struct column *column, const struct value *value,
                         struct error *error)
{
    if (value->type == VALUE_NULL)
        return error_data(error,
                          "has no value; give it one with --set, or leave such records out with "
                          "--where '%.*s is not null'",
                          SLICE_ARGS(column->name));
    return field_check_explain_missing(plan, &entry->record, column->name, error);
}

static bool parse_cell(struct decoder *decoder, size_t index, enum column_type type,
                       struct cell *cell, struct error *error)
{
    if (type == COLUMN_NUMBER) {
        cell->value.flags |= VALUE_IS_NUMBER;
        return number_read(&cell->value, &cell->number, error);
    }
    bool is_written = type == COLUMN_WRITTEN_TIME || type == COLUMN_BOUND;
    const struct time_format *format =
        is_written ? &decoder->written_format : &decoder->context.time_format;
    if (type == COLUMN_ORDERED)
        return cell_parse_ordered(cell, format, &decoder->time_caches[index], error);
    if (type == COLUMN_SORTED)
        return cell_parse_sorted(cell, format, &decoder->time_caches[index], error);
    if (UNLIKELY(cell->value.flags & VALUE_IS_TIME)) /* --set has computed it. */
        return true;
    cell->value.flags |= VALUE_IS_TIME;
    enum time_result result =
        time_parse(format, &decoder->time_caches[index], &cell->value, &cell->time);
    return LIKELY(result == TIME_OK) || (result == TIME_UNBOUNDED && type == COLUMN_BOUND) ||
           time_explain(format, &cell->value, result, error);
}

NEVER_INLINE bool blame_column(const struct decoder *decoder, size_t index, struct error *error)
{
    const struct plan *plan = decoder->plan;
    struct slice name = plan->request.columns[index].name;
    field_check_trace(plan, name, error);
    if (decoder->scanner.dialect->log == &log_w3c && slice_equal(name, SLICE("time")))
        error_write_note(error, "in a W3C log, timestamp has both the date and the time");
    const struct computed_column *computed = request_computed(&plan->request, index);
    struct slice label = computed ? computed->label : name;
    return error_prefix(error, "%.*s: ", SLICE_ARGS(label));
}

bool admit_other_cell(struct decoder *decoder, struct entry *entry, size_t index,
                      struct error *error)
{
    const struct column *column = &decoder->plan->request.columns[index];
    struct cell *cell = &entry->cells[index];
    bool is_good = true;
    if (value_is_null(&cell->value))
        is_good = column->need != NEED_VALUE ||
                  explain_null(decoder->plan, entry, column, &cell->value, error);
    else if (column->type != COLUMN_VALUE)
        is_good = parse_cell(decoder, index, column->type, cell, error);
    return is_good || blame_column(decoder, index, error);
}

struct slice admit_respelled_key(struct decoder *decoder, const struct entry *entry,
                                 struct arena *arena)
{
    const struct plan *plan = decoder->plan;
    size_t count = plan->request.key_count;
    struct value *values = arena_alloc(arena, count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        size_t column = plan->request.keys[i];
        const struct value *value = &entry->cells[column].value;
        values[i] = key_form_apply(plan->key_forms[i], value, &decoder->context.time_format, arena);
        bool was_left = values[i].data == value->data;
        if (was_left && plan->key_forms[i].is_mixed && !value_is_null(value))
            doubts_raise(decoder->context.doubts,
                         "the key's field %s is a typed number or time in some input, but has "
                         "values that cannot be respelled as one, and so match only their own text",
                         phrase_quoted(plan->request.columns[column].name).text);
    }
    return arena_copy(arena, key_of_values(values, count, &decoder->scratch, arena));
}

void admit_fault(struct batch *batch, struct slice raw, uint32_t line, const struct error *error)
{
    struct record record = {.data = raw.data,
                            .size = (uint32_t)raw.size,
                            .line = line,
                            .shape = &shape_unlisted,
                            .origin = &batch->origin};
    ARRAY_RESERVE(batch->faults, batch->fault_capacity, batch->fault_count + 1);
    batch->faults[batch->fault_count++] = (struct fault){
        batch->count, record, arena_copy(&batch->arena, slice_of(error->message)).data};
}

void admit_watermark(struct decoder *decoder, struct entry *entry, struct batch *batch)
{
    size_t column = decoder->plan->request.watermark_column, count = batch->watermark_count;
    struct cell *cell = &entry->cells[column];
    if (value_is_null(&cell->value))
        return;
    bool is_computed = cell->value.flags & VALUE_IS_TIME;
    if (!is_computed && time_parse(&decoder->written_format, &decoder->time_caches[column],
                                   &cell->value, &cell->time) != TIME_OK)
        return;
    if (count && cell->time <= batch->watermarks[count - 1].time)
        return;
    ARRAY_RESERVE(batch->watermarks, batch->watermark_capacity, count + 1);
    batch->watermarks[batch->watermark_count++] =
        (struct dropped_watermark){batch->count, cell->time};
}

static void end_share(struct decoder *decoder, struct batch *batch)
{
    batch->has_more = true;
    batch->next_place = decoder->spreader.place;
    if (!batch->part)
        batch->rest_offset =
            (size_t)(scanner_raw(&decoder->scanner).data - block_text(&batch->block).data);
    batch->lines = decoder->spreader.record.line;
}

bool admit_pieces(struct decoder *decoder, struct batch *batch, struct entry *entry,
                  struct spread_place place, struct error *error)
{
    const struct plan *plan = decoder->plan;
    size_t stride = entry_size(plan->request.count), room = entry_size(plan->scanned.count);
    uint32_t line = entry->record.line;
    spread_begin(decoder, entry, place);
    do {
        if (decoder->spread_bytes > SHARE_BYTES + 2 * batch->block.size) {
            end_share(decoder, batch);
            return false;
        }
        place = decoder->spreader.place;
        batch->later_pieces +=
            place.copy || place.unwrapped || place.exploded || batch->elements_before;
        entry = next_entry(batch, stride, room);
        enum spread_result result = spread_make(decoder, entry, error);
        if (result == SPREAD_EMPTY) {
            batch->empty_arrays++;
        } else if (result == SPREAD_RECORD && admit(decoder, batch, entry, true, false, error)) {
            decoder->spread_bytes += entry->record.size + stride + SCAN_PADDING;
        } else {
            struct slice raw = spread_reject(decoder, batch->elements_before, error);
            admit_fault(batch, raw, line, error);
            decoder->spread_bytes += raw.size + sizeof *error;
            if (!plan->sets_aside)
                return false;
        }
    } while (spread_advance(&decoder->spreader));
    return true;
}
