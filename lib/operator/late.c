#include "operator/context.h"

#include "value/exact.h"

static struct slice late_names[] = {{"_late_by", 8}, {"_side", 5}};

static bool parse_most(struct late_records *late, const char *text, struct error *error)
{
    struct slice digits = slice_of(text);
    late->most_is_percent = slice_ends_with(digits, SLICE("%"));
    digits.size -= late->most_is_percent;
    struct value value = value_of(VALUE_TEXT, digits);
    struct number *most = &late->most;
    bool read = number_parse(&value, most) == NUMBER_OK && !most->wide && most->coefficient >= 0 &&
                most->scale >= 0 && most->scale <= 9;
    if (read &&
        (late->most_is_percent ? most->coefficient <= 100 * number_powers_of_ten[most->scale]
                               : !most->scale))
        return true;
    return error_usage(error, "--max-late: %s is not a count or a percentage, such as 100 or 0.5%%",
                       phrase_quoted(slice_of(text)).text);
}

bool context_allow_late(struct context *context, const struct late_config *config,
                        struct error *error)
{
    struct late_records *late = &context->late;
    *late = (struct late_records){.config = config,
                                  .edits.set = {late_names, context->description.input_count},
                                  .count = stats_counter(&context->stats, "late", COUNTER_REASON)};
    if (config->most && !parse_most(late, config->most, error))
        return false;
    context_describe(context)->checks_to_the_end |= late->most_is_percent;
    if (!config->path || context->whole)
        return true;
    struct row_form form = {.edits = &late->edits, .has_record = true};
    late->sink = context_open_dead_letters(context, config->path, form, error);
    return late->sink != NULL;
}

static void expect_fields(struct sink *sink, struct text_list names)
{
    struct value *missing = memory_zeroed(names.count, sizeof *missing);
    sink->expect(sink,
                 &(struct row){.edits = &(struct row_edits){.set = names}, .values = missing});
    memory_free(missing);
}

/* A header needs the fields of both inputs, and this batch may not have shown those of one yet. */
static void expect_both_inputs(const struct context *context, struct sink *sink)
{
    for (size_t i = 0; i < context->description.input_count; i++) {
        const struct entry *sample = context->inputs[i].sample;
        if (context->late.earlier_fields[i].count)
            expect_fields(sink, context->late.earlier_fields[i]);
        if (sample)
            sink->expect(sink, &(struct row){.edits = &no_edits, .first = &sample->record});
    }
}

/* `fate` is for the warning. */
static bool note_late(struct context *context, const struct arrival *arrival, int64_t late_from,
                      const char *fate, struct error *error)
{
    struct late_records *late = &context->late;
    assert(late->config);
    const struct record *record = &arrival->entry->record;
    int64_t needed = late_extra_delay(time_subtract(arrival->watermark, late_from));
    late->longest = MAX(late->longest, needed);
    ++*late->count;
    if (*late->count == 1 && !late->sink && !late->config->most)
        context_warn(context,
                     "%s:%llu: this record is late by %s and %s; the run will end with status 3",
                     record->origin->file, record_line(record), duration_phrase(needed).text, fate);
    if (!late->sink)
        return true;

    if (context->description.input_count > 1 && *late->count == 1)
        expect_both_inputs(context, late->sink);
    struct time_text text = {0};
    struct value values[] = {time_write(&(struct time_style){.unit = SECOND}, needed, &text),
                             value_of(VALUE_TEXT, slice_of(arrival->input ? "right" : "left"))};
    return context_emit(context, late->sink,
                        &(struct row){.edits = &late->edits, .values = values, .first = record},
                        error);
}

bool context_drop_late(struct context *context, struct arrival *arrival, int64_t late_from,
                       struct error *error)
{
    arrival->is_diverted = true;
    if (context->whole) {
        shard_context_drop_late(context, arrival, late_from);
        return true;
    }
    return note_late(context, arrival, late_from, "was dropped", error);
}

bool context_use_late(struct context *context, struct arrival *arrival, int64_t late_from,
                      struct error *error)
{
    context->late.used++;
    return note_late(context, arrival, late_from, "counts only for the rows still to be written",
                     error);
}

static bool is_tolerated(const struct late_records *late, uint64_t records)
{
    if (!late->config->most)
        return late->sink || !*late->count;
    if (!late->most_is_percent)
        return *late->count <= (uint64_t)late->most.coefficient;
    if (!*late->count)
        return true;
    return (int128)(*late->count + late->earlier_count) * 100 *
               number_powers_of_ten[late->most.scale] <=
           (int128)(records + late->earlier_records) * late->most.coefficient;
}

struct phrase late_delay_phrase(int64_t delay, int64_t extra)
{
    int64_t sum = time_add(delay, extra);
    return duration_phrase(time_add(sum, floor_remainder(-sum, SECOND)));
}

bool context_check_late(const struct context *context, uint64_t records, struct error *error)
{
    const struct late_records *late = &context->late;
    const struct duration *delay = &context->description.event_time.config.delay;
    if (!late->config || is_tolerated(late, records))
        return true;
    struct buffer message = {0};
    buffer_printf(&message, "%s of %s records were late", phrase_count(*late->count).text,
                  phrase_count(records).text);
    if (late->most_is_percent && late->earlier_records)
        buffer_printf(&message, ", which makes %s of %s in all the batches",
                      phrase_count(*late->count + late->earlier_count).text,
                      phrase_count(records + late->earlier_records).text);
    if (late->config->most)
        buffer_printf(&message, ", more than --max-late %s", late->config->most);
    else if (!late->used)
        buffer_printf(&message, " and dropped");
    buffer_printf(&message,
                  delay->given ? "; --delay %s would keep them"
                               : "; %s more of the watermark's --delay would keep them",
                  late_delay_phrase(delay->nanoseconds, late->longest).text);
    error_write(error, ERROR_CHECK, "%s%s", buffer_text(&message),
                late->sink ? "" : ", --late FILE saves them");
    buffer_release(&message);
    return false;
}
