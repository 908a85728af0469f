#include "ops/watermark/late.h"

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

bool late_init(struct late_records *late, struct context *context, const struct late_config *config,
               const struct watermark_config *watermark, struct error *error)
{
    *late = (struct late_records){context, config, watermark,
                                  .edits.set = {late_names, context->description.input_count},
                                  .count = stats_counter(&context->stats, "late", COUNTER_REASON)};
    if (config->most && !parse_most(late, config->most, error))
        return false;
    return !config->path ||
           (late->sink = context_open_dead_letters(context, config->path,
                                                   (struct row_form){&late->edits, true}, error));
}

bool late_add(struct late_records *late, const struct entry *entry, int64_t overdue,
              struct error *error)
{
    int64_t needed = late_extra_delay(overdue);
    late->longest = MAX(late->longest, needed);
    if (!(*late->count)++ && !late->sink && !late->config->most)
        context_warn(
            late->context,
            "%s:%llu: this record is late by %s and was dropped; the run will end with status 3",
            entry->record.origin->file, record_line(&entry->record), duration_phrase(needed).text);
    if (!late->sink)
        return true;
    struct time_text text = {0};
    struct value values[] = {time_write(&(struct time_style){.unit = SECOND}, needed, &text),
                             value_of(VALUE_TEXT, slice_of(late->side ? late->side : ""))};
    /* A header needs the fields of both inputs. */
    for (size_t i = 0;
         late->side && !late->sink->rows && i < late->context->description.input_count; i++)
        if (late->context->inputs[i].sample)
            late->sink->expect(late->sink,
                               &(struct row){.edits = &no_edits,
                                             .first = &late->context->inputs[i].sample->record});
    return sink_write(
        late->sink, &(struct row){.edits = &late->edits, .values = values, .first = &entry->record},
        error);
}

static bool is_tolerated(const struct late_records *late, uint64_t records)
{
    if (!late->config->most)
        return late->sink || !*late->count;
    if (!late->most_is_percent)
        return *late->count <= (uint64_t)late->most.coefficient;
    return (int128)*late->count * 100 * number_powers_of_ten[late->most.scale] <=
           (int128)records * late->most.coefficient;
}

struct phrase late_delay_phrase(int64_t delay, int64_t extra)
{
    int64_t sum = time_add(delay, extra);
    return duration_phrase(time_add(sum, floor_remainder(-sum, SECOND)));
}

bool late_finish(const struct late_records *late, uint64_t records, struct error *error)
{
    if (is_tolerated(late, records))
        return true;
    struct buffer message = {0};
    buffer_printf(&message, "%s of %s records were late", phrase_count(*late->count).text,
                  phrase_count(records).text);
    if (late->config->most)
        buffer_printf(&message, ", more than --max-late %s", late->config->most);
    else
        buffer_printf(&message, " and dropped");
    buffer_printf(&message,
                  late->watermark->delay.given
                      ? "; --delay %s would keep them"
                      : "; %s more of the watermark's --delay would keep them",
                  late_delay_phrase(late->watermark->delay.nanoseconds, late->longest).text);
    error_write(error, ERROR_CHECK, "%s%s", buffer_text(&message),
                late->sink ? "" : ", --late FILE saves them");
    buffer_release(&message);
    return false;
}
