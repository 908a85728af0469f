#include "follow/times.h"

#include "base/machine.h"
#include "input/decoder.h"
#include "input/field_check.h"

struct time_reader {
    struct reporter *reporter;
    const char *field;
    struct shape_table shapes;
    struct zone *zone;
    struct plan plan;
    struct decoder *decoder;
    struct batch batch;
    struct buffer text;
    bool has_read_time, has_warned;
};

static bool compile(struct time_reader *reader, const struct settings *settings,
                    struct error *error)
{
    struct plan *plan = &reader->plan;
    if (settings->input_zone && !zone_open(settings->input_zone, &reader->zone, error))
        return error_prefix(error, "--input-tz: ");
    *plan = (struct plan){.settings = settings,
                          .dialect = settings->dialect,
                          .sets_aside = true,
                          .kernels = kernels_for(machine_instructions()),
                          .shapes = &reader->shapes,
                          .request.ignores_text = true,
                          .time_format.zone = reader->zone};
    const char *format = settings->input.time_format;
    if (format && !time_format_parse(format, &plan->time_format, error))
        return error_prefix(error, "--time-format: ");
    request_column(&plan->request,
                   (struct column){slice_of(reader->field), COLUMN_TIME, NEED_VALUE});
    return plan_compile(plan, &settings->input, error);
}

struct time_reader *time_reader_open(const struct follow_config *config, struct reporter *reporter,
                                     struct error *error)
{
    struct time_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->reporter = reporter;
    reader->field = config->time_field;
    shape_table_init(&reader->shapes);
    if (!compile(reader, config->settings, error)) {
        time_reader_close(reader);
        return NULL;
    }
    reader->decoder = decoder_open(&reader->plan);
    return reader;
}

/* Decodes one share of the piece, from `start` on. Returns where the next share starts. */
static size_t add_share(struct time_reader *reader, struct slice text, size_t start,
                        struct timed_records *records)
{
    struct batch *batch = &reader->batch;
    batch->block =
        (struct block){.memory = reader->text.data, .start = start, .size = text.size - start};
    decoder_decode(reader->decoder, batch);
    char newline = batch->file->dialect.newline;
    size_t at = start;
    uint32_t line = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct entry *entry = entries_at(batch_entries(batch), i);
        if (i && entry->record.line == line)
            continue;
        for (; line < entry->record.line && at < text.size; line++) {
            const char *end = memchr(text.data + at, newline, text.size - at);
            at = end ? (size_t)(end + 1 - text.data) : text.size;
        }
        ARRAY_RESERVE(records->items, records->capacity, records->count + 1);
        records->items[records->count++] = (struct timed_record){at, entry->cells[0].time};
    }
    batch->block = (struct block){0};
    return batch->has_more && batch->rest_offset ? start + batch->rest_offset : text.size;
}

static void warn_if_timeless(struct time_reader *reader, const struct timed_records *records)
{
    reader->has_read_time |= records->count > 0;
    if (reader->has_read_time || reader->has_warned || !reader->batch.fault_count)
        return;
    reader->has_warned = true;
    reporter_warn(reader->reporter,
                  "-t: %s; records without a time are not merged, so a backlog of them may be late",
                  reader->batch.faults->reason);
}

bool time_reader_read(struct time_reader *reader, const struct piece *piece,
                      struct timed_records *records, struct error *error)
{
    struct input_file listed = {.path = "SOURCE"};
    struct source_file file = {.name = listed.path,
                               .listed = &listed,
                               .dialect = {.syntax = SYNTAX_JSON_LINES, .newline = '\n'}};
    if (piece->dialect)
        file.dialect = *piece->dialect;
    records->count = 0;
    if (!file.dialect.syntax)
        return error_data(error, "-t: these lines have no fields; say how they are read, with "
                                 "--from or --pattern");
    if (file.dialect.syntax == SYNTAX_CSV &&
        !field_check_bind_header(&reader->plan, &file, error)) {
        memory_free(file.dialect.columns);
        return error_prefix(error, "-t: ");
    }

    struct log_state log = {0};
    if (reader->plan.dialect.year)
        year_tracker_init(&log.year, reader->plan.dialect.year, error);
    else
        year_tracker_init_before(&log.year, machine_wall_clock());
    if (file.dialect.log && file.dialect.log->skim)
        file.dialect.log->skim(&log, piece->heading);
    log_state_save(&reader->batch.log, &log);
    reader->text.size = 0;
    buffer_add(&reader->text, piece->text);
    buffer_reserve(&reader->text, 1 + SCAN_PADDING);
    reader->batch.file = &file;
    for (size_t start = 0; start < piece->text.size;)
        start = add_share(reader, piece->text, start, records);
    reader->batch.file = NULL;
    memory_free(file.dialect.columns);
    warn_if_timeless(reader, records);
    return true;
}

void time_reader_close(struct time_reader *reader)
{
    if (!reader)
        return;
    if (reader->decoder)
        decoder_close(reader->decoder);
    batch_release(&reader->batch);
    buffer_release(&reader->text);
    request_release(&reader->plan.request);
    plan_release(&reader->plan);
    shape_table_release(&reader->shapes);
    zone_close(reader->zone);
    memory_free(reader);
}
