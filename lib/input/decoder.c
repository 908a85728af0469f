#include "input/decoder.h"

#include "input/decode/admit.h"
#include "io/process/guard.h"

struct decoder *decoder_open(const struct plan *plan)
{
    struct decoder *decoder = memory_zeroed(1, sizeof *decoder);
    decoder->plan = plan;
    decoder->no_key = map_key_of(SLICE(""));
    decoder->seen = memory_zeroed(plan->scanned.count, sizeof *decoder->seen);
    decoder->time_caches = memory_zeroed(plan->request.count, sizeof *decoder->time_caches);
    decoder->set_values = memory_zeroed(plan->set_edits.set.count, sizeof *decoder->set_values);
    decoder->set_numbers = memory_zeroed(plan->assignment_count, sizeof *decoder->set_numbers);
    decoder->set_variables = memory_zeroed(plan->scanned.count, sizeof(void *));
    decoder->written_format = plan->time_format;
    decoder->written_format.also_auto = true;
    decoder->context = (struct expr_context){
        .time_format = plan->time_format, .zone = plan->zone, .time_unit = plan->time_unit};
    if (plan->trails) {
        clock_watcher_init(&decoder->watcher, plan);
        decoder->context.time_format.watch = &decoder->watcher.watch;
        decoder->written_format.watch = &decoder->watcher.watch;
    }

    scanner_init(&decoder->scanner, plan->kernels, plan->scanned, decoder->seen,
                 plan->request.writes_records ? plan->shapes : NULL);
    spread_init(decoder);
    const struct digester *digester = plan->request.digester;
    if (digester)
        decoder->digester = digester->open(digester);
    if (digester && digester->use_scanner) {
        decoder->scanner.json.outline.has_reader = true;
        digester->use_scanner(decoder->digester, &decoder->scanner);
    }
    return decoder;
}

void decoder_close(struct decoder *decoder)
{
    if (decoder->digester)
        decoder->plan->request.digester->close(decoder->digester);
    scanner_release(&decoder->scanner);
    typed_rows_release(&decoder->rows);
    constant_adder_release(&decoder->adder);
    spread_release(&decoder->spreader);
    fields_release(&decoder->fields);
    buffer_release(&decoder->scratch);
    rebuilder_release(&decoder->rebuilder);
    buffer_release(&decoder->context.scratch);
    memory_free(decoder->set_values);
    memory_free(decoder->set_numbers);
    memory_free(decoder->set_variables);
    memory_free(decoder->time_caches);
    memory_free(decoder->seen);
    memory_free(decoder);
}

/* A failed producer's last line is never valid, so it is looked for only when a record was bad. */
static bool cut_at_guard_line(struct batch *batch)
{
    struct slice text = block_text(&batch->block);
    const char *guard_line = guard_find(text, batch->file->name, &batch->failure);
    if (!guard_line)
        return false;
    /* The guard writes a newline first, after a line that the producer may not have finished. */
    const char *newline = guard_line > text.data
                              ? memrchr(text.data, '\n', (size_t)(guard_line - 1 - text.data))
                              : NULL;
    batch->block.size = newline ? (size_t)(newline + 1 - text.data) : 0;
    batch->failure_has_line = false;
    return true;
}

static void decode_share(struct decoder *decoder, struct batch *batch)
{
    if (batch->part) {
        decode_part(decoder, batch);
        return;
    }
    decode_block(decoder, batch);
    if (batch->fault_count && cut_at_guard_line(batch))
        decode_block(decoder, batch);
}

void decoder_decode(struct decoder *decoder, struct batch *batch)
{
    batch->first_place = (struct spread_place){0};
    batch->first_row = 0;
    batch->is_settled = false;
    if (batch->range.file)
        text_range_read(batch);
    decode_share(decoder, batch);
}

/* Drops from the block the records that are done with, and decodes the next share. */
static void decode_next_share(struct decoder *decoder, struct batch *batch)
{
    const struct log_format *log = batch->file->dialect.log;
    struct block *block = &batch->block;
    if (log && log->skim) {
        struct log_state state = batch->log.state;
        log->skim(&state, (struct slice){block_text(block).data, batch->rest_offset});
        log_state_save(&batch->log, &state);
    }
    if (batch->part) {
        batch->first_row = batch->rest_offset;
    } else {
        block->start += batch->rest_offset;
        block->size -= batch->rest_offset;
    }
    batch->first_place = batch->next_place;
    decode_share(decoder, batch);
}

/* Shows the file's first two rows to the check for a line of units. */
static void check_for_units(struct batch *batch)
{
    struct source_file *file = batch->file;
    const struct csv_heading *heading = &file->dialect.heading;
    struct csv_lexer lexer = {.rules = heading->rules};
    struct slice block = block_text(&batch->block), rest = block;
    while (rest.size && !csv_units_check_is_done(&file->units)) {
        const char *newline = csv_lexer_next_end(&lexer, rest);
        struct slice row = newline ? slice_between(rest.data, newline) : rest;
        rest = slice_from(rest, row.size + (newline != NULL));
        bool ends_in_return = slice_ends_with(row, SLICE("\r"));
        row.size -= ends_in_return;
        struct csv_line line = {.text = row, .ends_in_return = ends_in_return};
        if (csv_is_blank_row(row, heading->rules.delimiter) ||
            !csv_units_check_row(&file->units, heading, &line))
            continue;
        doubts_raise(&batch->doubts,
                     "the row before this, %s, looks like units or a second line of names, and was "
                     "read as a record; leave it out with --skip N --header A,B",
                     phrase_quoted(buffer_slice(&file->units.first)).text);
        size_t lines_before =
            slice_count(slice_between(block.data, row.data), heading->rules.newline);
        doubts_place(&batch->doubts, (uint32_t)lines_before);
    }
}

void decoder_settle(struct decoder *decoder, struct batch *batch)
{
    struct source_file *file = batch->file;
    if (batch->range.file && text_range_settle(batch))
        decode_share(decoder, batch);
    if (batch->is_settled)
        decode_next_share(decoder, batch);
    batch->is_settled = true;
    bool is_delimited = file->dialect.syntax == SYNTAX_CSV;
    if (is_delimited && !csv_layout_equal(batch->first_layout, file->layout))
        decode_share(decoder, batch);
    if (UNLIKELY(batch->is_near_repeated_hour)) {
        decoder->watcher.is_in_order = true;
        decode_share(decoder, batch);
        decoder->watcher.is_in_order = false;
    }
    if (!is_delimited)
        return;
    if (!csv_layout_equal(batch->last_layout, file->layout))
        file->layout = csv_layout_copy(batch->last_layout, &file->layouts);
    if (!file->dialect.options.is_carried)
        check_for_units(batch);
    for (size_t i = 0; i < file->doubts.count; i++)
        doubts_add(&batch->doubts, &file->doubts.items[i]);
    doubts_clear(&file->doubts);
}
