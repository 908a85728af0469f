#include "operator/right/availability.h"

#include <stdio.h>

#include "store/codec.h"
#include "value/time/far.h"

struct time_field time_field_request(struct request *request, const char *named, const char *usual,
                                     enum column_type type)
{
    const char *name = named ? named : usual;
    struct time_field field = {.name = slice_of(name ? name : ""), .column = NO_COLUMN};
    if (named && usual && strcmp(named, "none") == 0)
        return field;
    field.is_named = named != NULL;
    if (field.name.size) {
        struct column column = {
            .name = field.name, .type = type, .need = named ? NEED_PRESENT : NEED_OPTIONAL};
        field.column = (int)request_column(request, column);
    }
    return field;
}

void time_field_load(struct time_field *field, struct byte_reader *reader)
{
    field->is_seen = codec_take_count(reader) != 0;
    reader->damaged |= field->is_seen && field->column == NO_COLUMN;
}

bool time_field_refuse_new(const struct time_field *field, const struct entry *entry,
                           const char *option, struct error *error)
{
    error_write(error, ERROR_DATA,
                "this record has %.*s, and the earlier ones do not; say whether it counts with %s "
                "%.*s or %s none",
                SLICE_ARGS(field->name), option, SLICE_ARGS(field->name), option);
    return record_locate(&entry->record, error);
}

int64_t right_time_rank_far(const struct context *context, const struct value *value,
                            int64_t parsed)
{
    struct time_format format = context->inputs[RIGHT].time_format;
    format.also_auto = true;
    int128 time;
    time_parse_exact(&format, value, &time);
    return time == TIME_INFINITY || time == -TIME_INFINITY ? parsed : time_rank(time);
}

/* 1d follows the zone's clocks and 24h does not, so they must differ here. */
static struct phrase period_phrase(const struct duration *period)
{
    struct phrase phrase;
    if (period->months)
        snprintf(phrase.text, sizeof phrase.text, "%dmo", (int)period->months);
    else if (period->in_days)
        snprintf(phrase.text, sizeof phrase.text, "%lldd", (long long)(period->nanoseconds / DAY));
    else if (period->nanoseconds % DAY == 0)
        snprintf(phrase.text, sizeof phrase.text, "%lldh", (long long)(period->nanoseconds / HOUR));
    else
        phrase = duration_phrase(period->nanoseconds);
    return phrase;
}

bool availability_open(struct availability *availability, struct context *context,
                       const struct availability_config *config, struct error *error)
{
    *availability = (struct availability){
        .context = context,
        .config = config,
        .field = time_field_request(context_request(context, RIGHT), config->field, "available_at",
                                    COLUMN_BOUND)};
    context_depend_on_text(context, "--available-at", config->field);
    context_depend_on_duration(context, "--lag", &config->lag);
    context_depend_on_text(context, "--refresh",
                           config->refresh.given ? period_phrase(&config->refresh).text : NULL);
    if (!config->refresh.given)
        return true;
    context_depend_on_text(context, "--tz", context->settings->zone);
    return grid_init(&availability->refresh, config->refresh, config->refresh, (struct duration){0},
                     context->time_style.zone, error);
}

void availability_check_time(const struct availability *availability, const char *left_time,
                             const char *right_time)
{
    const struct availability_config *config = availability->config;
    bool is_said = config->field || config->refresh.given || config->lag.given;
    if (is_said || !right_time || strcmp(right_time, "window_start") != 0 ||
        strcmp(left_time, right_time) == 0)
        return;
    context_warn(availability->context,
                 "a window's results are not known at its window_start, so these rows may come "
                 "from the future; use --right-time window_end, or if that is meant, add "
                 "--available-at none");
}

int64_t availability_of(struct availability *availability, const struct entry *entry, int64_t time,
                        bool *usable)
{
    const struct availability_config *config = availability->config;
    const struct cell *cell = time_field_cell(&availability->field, entry);
    int64_t available = TIME_MIN;
    if (cell && value_is_null(&cell->value)) {
        if (*usable && !availability->field.is_named)
            doubts_raise(
                availability->context->inputs[RIGHT].time_format.doubts,
                "%s:%llu: available_at has no value, so such records match nothing; if "
                "that is meant, add --available-at available_at, and else --available-at none",
                entry->record.origin->file, record_line(&entry->record));
        *usable = false;
    } else if (cell) {
        available = right_time_rank(availability->context, &cell->value, cell->time);
    }
    if ((!config->refresh.given && !config->lag.given) || time < -TIME_RANKS_FAR)
        return available;

    const struct grid *refresh = &availability->refresh;
    if (config->refresh.given && !time_rank_is_far(time))
        time = grid_end(refresh, grid_last(refresh, time));
    return MAX(available, time_add(time, config->lag.nanoseconds));
}
