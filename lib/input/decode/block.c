/* Decodes a block of text. */
#include "input/decode/admit.h"

static void begin_block(struct decoder *decoder, struct batch *batch)
{
    memset(batch->block.memory + batch->block.start + batch->block.size,
           batch->file->dialect.newline, 1 + SCAN_PADDING);
    share_begin(decoder, batch, block_text(&batch->block));
    if (batch->file->dialect.log)
        log_reader_resume(&decoder->scanner.log, &batch->log.state);
    if (batch->first_layout)
        csv_scanner_set_layout(&decoder->scanner.csv, batch->first_layout);
}

/* Looking for a run that is not there costs a little, so it is put off for longer each time. */
struct run_pause {
    size_t left, length;
};

/* The scanner knows the fields only of its last record, so a digester that asks for those does
 * better without runs. One that mostly has all it needs in the cells says when it has not. */
static inline bool needs_last_record(const struct decoder *decoder)
{
    const struct digester *digester = decoder->plan->request.digester;
    if (LIKELY(!digester || !digester->use_scanner))
        return false;
    return !digester->uses_up_cells || decoder->scanner.json.outline.is_wanted ||
           decoder->scanner.dialect->syntax != SYNTAX_JSON_LINES;
}

/* Admits runs until a record does not belong in one. False if decoding must stop. */
static bool admit_runs(struct decoder *decoder, struct batch *batch, bool transforms,
                       struct run_pause *pause)
{
    size_t stride = entry_size(batch->cell_count), room = entry_size(decoder->plan->scanned.count);
    struct run run = {.stride = room, .origin = &batch->origin};
    do {
        size_t used = batch->count * stride;
        ARRAY_RESERVE(batch->entries, batch->capacity, used + RUN_MOST_RECORDS * room);
        run.bytes = batch->entries + used;
        scanner_next_run(&decoder->scanner, &run);
        if (run.count && !admit_run(decoder, batch, &run, transforms))
            return false;
    } while (run.count == RUN_MOST_RECORDS && !needs_last_record(decoder));
    pause->length = run.count ? 0 : MIN(pause->length * 2 + 1, RUN_MOST_RECORDS);
    pause->left = pause->length;
    return true;
}

void decode_block(struct decoder *decoder, struct batch *batch)
{
    const struct plan *plan = decoder->plan;
    const struct dialect *dialect = &batch->file->dialect;
    bool transforms = transform_is_needed(plan, batch);
    bool spreads = plan_spreads(plan) || dialect->log == &log_syslog;
    bool drops_cells = decoder->digester && plan->request.digester->uses_up_cells && !spreads;
    size_t cell_count = drops_cells ? 1 : plan->request.count;
    size_t stride = entry_size(cell_count), room = entry_size(plan->scanned.count);
    struct spread_place place = batch->first_place;
    struct run_pause pause = {0};
    struct error error;
    share_clear(batch, cell_count);
    if (!batch->block.size)
        return;
    begin_block(decoder, batch);
    for (bool goes_on = true; goes_on;) {
        if (pause.left)
            pause.left--;
        else if (!spreads && batch->first.data && !needs_last_record(decoder) &&
                 !admit_runs(decoder, batch, transforms, &pause))
            break;
        struct entry *entry = next_entry(batch, stride, room);
        enum scan_result result =
            scanner_next(&decoder->scanner, &entry->record, entry->cells, &error);
        if (UNLIKELY(result == SCAN_END))
            break;
        uint32_t line = entry->record.line;
        if (UNLIKELY(!batch->first.data) && result == SCAN_RECORD)
            batch->first_as_read = entry->record;
        if (UNLIKELY(result == SCAN_BLANK || result == SCAN_TOTALS)) {
            batch->totals += result == SCAN_TOTALS;
        } else if (UNLIKELY(spreads) && result == SCAN_RECORD) {
            goes_on = admit_pieces(decoder, batch, entry, place, &error);
            place = (struct spread_place){0};
        } else if (UNLIKELY(result == SCAN_BAD ||
                            !admit(decoder, batch, entry, transforms, false, &error))) {
            admit_fault(batch, scanner_raw(&decoder->scanner), line, &error);
            goes_on = plan->sets_aside;
        }
        doubts_place(&batch->doubts, line);
    }
    bool ends_in_no_line = batch->is_part_of_record && dialect->syntax == SYNTAX_JSON_LINES;
    if (!batch->has_more)
        batch->lines = ends_in_no_line ? 0 : scanner_lines(&decoder->scanner);
    if (dialect->syntax == SYNTAX_CSV)
        batch->last_layout = decoder->scanner.csv.layout;
}
