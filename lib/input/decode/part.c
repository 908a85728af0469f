/* Decodes a part of a typed file. */
#include "input/decode/admit.h"

/* A record that is spread is cut up as text, so it is scanned like any other. */
NEVER_INLINE bool admit_pieces_of_row(struct decoder *decoder, struct batch *batch,
                                      struct entry *entry, struct error *error)
{
    struct record row = entry->record;
    if (!scanner_scan_json_line(&decoder->scanner, record_text(&row), &entry->record, entry->cells,
                                error)) {
        admit_fault(batch, record_text(&row), row.line, error);
        return decoder->plan->sets_aside;
    }
    decoder->scanner.raw = record_text(&row);
    struct spread_place place = row.line ? (struct spread_place){0} : batch->first_place;
    return admit_pieces(decoder, batch, entry, place, error);
}

static void copy_cells(const struct typed_rows *rows, size_t cell, struct entries to, size_t first)
{
    const struct cell_source *source = &rows->layout->sources[cell];
    size_t stride = entry_size(to.cell_count);
    char *at = (char *)&entries_at(to, 0)->cells[cell], *end = at + to.count * stride;
    if (source->slot == NO_SLOT) {
        for (; at < end; at += stride)
            ((struct cell *)at)->value = value_of(VALUE_MISSING, SLICE(""));
        return;
    }
    const struct cell *from = rows->cells + (size_t)source->slot * rows->stride + first;
    for (uint16_t mask = source->flags; at < end; at += stride, from++) {
        uint16_t flags = from->value.flags & mask;
        *(struct cell *)at = *from;
        ((struct cell *)at)->value.flags = flags;
    }
}

static bool are_all_parsed(const struct plan *plan, struct entries entries)
{
    bool are_parsed = true;
    for (size_t i = 0; i < plan->parsed_count; i++)
        for (size_t row = 0, cell = plan->parsed[i].index; row < entries.count; row++)
            are_parsed &= cell_kind(&entries_at(entries, row)->cells[cell]) != 0;
    return are_parsed;
}

/* Returns how many it has parsed before one that is bad. */
static size_t parse_entries(struct decoder *decoder, struct batch *batch, struct entries entries)
{
    struct error unheard; /* It comes again. */
    for (size_t i = 0; i < entries.count; i++) {
        struct entry *entry = (struct entry *)entries_at(entries, i);
        if (!parse_cells(decoder, entry, true, &unheard))
            return i;
        doubts_place(&batch->doubts, entry->record.line);
    }
    return entries.count;
}

static void set_keys(struct decoder *decoder, struct batch *batch, struct entries entries,
                     size_t first)
{
    const struct typed_rows *rows = &decoder->rows;
    int slot = rows->layout->key_slot;
    const struct cell *cells =
        slot == NO_SLOT ? NULL : rows->cells + (size_t)slot * rows->stride + first;
    for (size_t i = 0; i < entries.count; i++) {
        struct entry *entry = (struct entry *)entries_at(entries, i);
        if (cells && cells[i].value.flags & DICTIONARY_HAS_HASH)
            entry->key = (struct map_key){value_spelling(&cells[i].value), (uint64_t)cells[i].time};
        else
            set_key(decoder, entry, batch);
    }
}

/* For a plain layout with nothing to transform: admits some rows from number `first` on, a column
 * at a time. It returns how many, and stops before a bad one. */
static size_t admit_plain_rows(struct decoder *decoder, struct batch *batch, size_t first)
{
    enum {
        MOST_BYTES = 16 << 10 /* The entries stay in the first-level cache meanwhile. */
    };
    const struct typed_rows *rows = &decoder->rows;
    size_t cell_count = decoder->plan->request.count, stride = entry_size(cell_count);
    size_t count = MIN(rows->count - first, MOST_BYTES / stride + 1);
    ARRAY_RESERVE(batch->entries, batch->capacity, (batch->count + count) * stride);
    struct entries entries = {batch->entries + batch->count * stride, count, cell_count};
    struct record stand_in = rows->layout->stand_in;
    stand_in.origin = &batch->origin;
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = (struct entry *)entries_at(entries, i);
        run_prefetch(entry, stride);
        entry->record = stand_in;
        entry->record.line = (uint32_t)(rows->selected[first + i] - rows->first);
    }
    for (size_t cell = 0; cell < cell_count; cell++)
        copy_cells(rows, cell, entries, first);
    if (!are_all_parsed(decoder->plan, entries))
        entries.count = parse_entries(decoder, batch, entries);
    set_keys(decoder, batch, entries, first);
    batch->count += entries.count;
    return entries.count;
}

/* Admits the rows that have been loaded, for as long as the share has room. */
static void admit_rows(struct decoder *decoder, struct batch *batch)
{
    const struct plan *plan = decoder->plan;
    struct typed_rows *rows = &decoder->rows;
    const struct typed_layout *layout = rows->layout;
    size_t stride = entry_size(plan->request.count), room = entry_size(plan->scanned.count);
    bool transforms = transform_is_needed(plan, batch), spreads = plan_spreads(plan),
         goes_on = true;
    bool wants_sample = !layout->has_text && plan->request.picked.count;
    struct error error;
    for (size_t i = 0; i < rows->count && goes_on; i++) {
        if (UNLIKELY(decoder->spread_bytes > SHARE_BYTES)) {
            typed_rows_end_at(rows, i);
            return;
        }
        struct entry *entry = next_entry(batch, stride, room);
        struct record *record = &entry->record;
        uint32_t line = (uint32_t)(rows->selected[i] - rows->first);
        *record = layout->stand_in;
        record->line = line;
        record->origin = &batch->origin;
        if (layout->has_text) {
            if (!typed_rows_spell(rows, i, record))
                return;
            decoder->spread_bytes += record->size;
        }
        struct slice raw = record_text(record);
        if (UNLIKELY(!batch->first.data))
            batch->first_as_read = *record;
        if (UNLIKELY(spreads)) {
            goes_on = admit_pieces_of_row(decoder, batch, entry, &error);
            if (batch->has_more)
                typed_rows_end_at(rows, i);
        } else {
            typed_rows_fill(rows, i, entry->cells, decoder->seen);
            if (UNLIKELY(!admit(decoder, batch, entry, transforms, true, &error))) {
                admit_fault(batch, raw, line, &error);
                goes_on = plan->sets_aside;
            }
        }
        if (UNLIKELY(wants_sample) && batch->count) {
            struct slice sample = typed_rows_sample(rows, i);
            record->data = sample.data;
            record->size = (uint32_t)sample.size;
            wants_sample = false;
        }
        doubts_place(&batch->doubts, line);
        if (layout->is_plain && !transforms && goes_on && batch->count)
            i += admit_plain_rows(decoder, batch, i + 1);
    }
}

/* A share of a part starts at row `first_row`. */
void decode_part(struct decoder *decoder, struct batch *batch)
{
    const struct plan *plan = decoder->plan;
    struct typed_rows *rows = &decoder->rows;
    const struct typed_layout *layout = batch->part->layout;
    share_clear(batch, plan->request.count);
    share_begin(decoder, batch, SLICE(""));
    batch->next_place = (struct spread_place){0};
    typed_rows_load(rows, plan, batch, batch->first_row, &decoder->context);
    admit_rows(decoder, batch);
    batch->filtered += typed_rows_dropped(rows);
    batch->lines = rows->end - rows->first;
    batch->rest_offset = rows->end;
    batch->has_more = rows->end < batch->part->rows && !rows->failure.kind;
    if (rows->failure.kind)
        batch->failure = rows->failure;
    /* A field that only values can have may have been in a row that was not looked at. */
    bool has_passed_rows = batch->part->is_pruned || typed_rows_dropped(rows);
    for (size_t i = 0; i < plan->scanned.count && !plan_spreads(plan); i++) {
        const struct cell_source *source = &layout->sources[i];
        decoder->seen[i] |= source->slot != NO_SLOT && (source->is_certain || has_passed_rows);
    }
}
