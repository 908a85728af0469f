#include "ops/watermark/marker.h"

#include "ops/watermark/advice.h"
#include "ops/watermark/jump.h"
#include "ops/watermark/late.h"
#include "trace/recorder.h"

enum {
    WATERMARK_VALUE,
    STAMP_VALUE
};

struct marker {
    struct stream_operator base;
    struct context *context;
    const struct marker_config *config;
    struct watermark watermark;
    struct sink *main, *behind;
    struct slice names[2];
    struct row_edits edits;
    struct time_text texts[2];
    uint64_t *behind_count, records;
    int64_t stamp, furthest_behind;
    struct heap held; /* Copies waiting for W. Each has one cell, whose time is its stamp. */
    struct grid grid;
    struct advice advice;
};

static bool write_record(struct marker *self, struct sink *sink, const struct entry *entry,
                         int64_t watermark, int64_t stamp, struct error *error)
{
    const struct time_style *style = &self->context->time_style;
    struct value values[2] = {time_write(style, watermark, &self->texts[WATERMARK_VALUE])};
    if (self->config->stamp)
        values[STAMP_VALUE] = time_write(style, stamp, &self->texts[STAMP_VALUE]);
    return sink_write(
        sink, &(struct row){.edits = &self->edits, .values = values, .first = &entry->record},
        error);
}

static bool release_held(struct marker *self, int64_t until, struct error *error)
{
    while (heap_has_at_most(&self->held, until)) {
        struct heap_item item = heap_pop(&self->held);
        struct entry *entry = item.pointer;
        bool written =
            write_record(self, self->main, entry, item.priority, entry->cells[0].time, error);
        memory_free(entry);
        if (!written)
            return false;
    }
    return true;
}

static bool hold(struct marker *self, const struct entry *entry, int64_t time, struct error *error)
{
    struct entry *copy = entry_copy(entry, 1);
    copy->cells[0].time = self->stamp;
    heap_push(&self->held, (struct heap_item){time, self->records, copy});
    return release_held(self, self->watermark.now, error);
}

static void drop_behind(struct marker *self, const struct entry *entry, int64_t behind)
{
    if (!self->furthest_behind)
        context_warn(self->context,
                     "%s:%llu: this record is %s behind the watermark, too late to sort, and was "
                     "dropped; the run will end with status 3",
                     entry->record.origin->file, record_line(&entry->record),
                     duration_phrase(behind).text);
    self->furthest_behind = MAX(self->furthest_behind, behind);
}

static bool take_record(struct marker *self, const struct entry *entry, struct error *error)
{
    struct watermark *watermark = &self->watermark;
    int64_t time = watermark->time_column < 0 ? self->stamp : watermark_time(watermark, entry),
            met = watermark->now;
    bool behind = time < met, diverted = behind && (self->behind || self->config->sort);
    watermark_plot(watermark, entry, time,
                   diverted ? PLOT_DEAD
                   : behind ? PLOT_ACCEPTED
                            : PLOT_ON_TIME);
    watermark_advance(watermark, entry, time);
    self->records++;
    *self->behind_count += behind;
    if (self->config->advise) {
        advice_add(&self->advice, time, met == TIME_MIN ? met : time_add(met, watermark->delay));
        return true;
    }
    if (!diverted && self->config->sort)
        return hold(self, entry, time, error);
    if (!diverted || self->behind)
        return write_record(self, diverted ? self->behind : self->main, entry, watermark->now,
                            self->stamp, error) &&
               release_held(self, watermark->now, error);
    drop_behind(self, entry, time_subtract(met, time));
    return release_held(self, watermark->now, error);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct marker *self = (struct marker *)base;
    (void)input;
    if (self->config->stamp) {
        int64_t now = machine_wall_clock();
        self->stamp = MAX(self->stamp, now - now % MILLISECOND);
    }
    for (size_t i = 0; i < entries.count; i++) {
        entries_prefetch(entries, i);
        if (!take_record(self, entries_at(entries, i), error))
            return false;
    }
    return true;
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct marker *self = (struct marker *)base;
    watermark_finish(&self->watermark);
    if (self->config->advise)
        return advice_write(&self->advice, self->main, error);
    if (!release_held(self, TIME_MAX, error))
        return false;
    return !self->furthest_behind ||
           error_set(error, ERROR_CHECK,
                     "%s of %s records were behind the watermark and dropped; --delay %s would "
                     "keep them, --behind FILE saves them",
                     phrase_count(*self->behind_count).text, phrase_count(self->records).text,
                     late_delay_phrase(self->watermark.delay, self->furthest_behind).text);
}

static void close_marker(struct stream_operator *base)
{
    struct marker *self = (struct marker *)base;
    for (size_t i = 0; i < self->held.count; i++)
        memory_free(self->held.items[i].pointer);
    heap_release(&self->held);
    watermark_release(&self->watermark);
    memory_free(self);
}

static bool stamp_is_time(const struct marker_config *config)
{
    return config->stamp &&
           (!config->watermark.time || strcmp(config->watermark.time, config->stamp) == 0);
}

static bool check(const struct marker_config *config, struct error *error)
{
    const char *excluded = config->sort     ? "--sort"
                           : config->behind ? "--behind"
                           : config->stamp  ? "--stamp"
                                            : NULL;
    if (!config->watermark.time && !config->stamp)
        return error_usage(error, "name the event time's field with -t FIELD");
    if (config->advise && excluded)
        return error_usage(error, "--advise writes advice, not records, so %s cannot apply",
                           excluded);
    if (config->tumble.given && !config->advise)
        return error_usage(error,
                           "--tumble applies to --advise; ewindow makes the windows themselves");
    if (stamp_is_time(config) && (config->sort || config->behind))
        return error_usage(error,
                           "arrival times are always in order, so %s cannot apply; name an event "
                           "time with -t FIELD",
                           excluded);
    if (config->stamp && config->watermark.arrival &&
        strcmp(config->stamp, config->watermark.arrival) == 0)
        return error_usage(
            error, "--arrival must name a field of the input, and --stamp's is only in the output");
    return !config->stamp || strcmp(config->stamp, WATERMARK_FIELD) != 0 ||
           error_usage(error, "--stamp cannot be called " WATERMARK_FIELD);
}

static bool set_up(struct marker *self, struct error *error)
{
    const struct marker_config *config = self->config;
    struct context *context = self->context;
    struct watermark_use use = {
        .supplies_time = stamp_is_time(config),
        .fates = {"on time", "behind, passed on", config->behind ? "diverted" : "dropped"}};
    if (!check(config, error) ||
        !watermark_init(&self->watermark, context, &config->watermark, use, error))
        return false;
    context_describe(context)->times =
        (struct time_use){.is_known = true, .writes = !config->advise};
    self->behind_count = stats_counter(
        &context->stats, "behind", config->behind || config->sort ? COUNTER_REASON : COUNTER_NOTE);
    if (config->advise) {
        if (config->tumble.given &&
            !grid_init(&self->grid, config->tumble, config->tumble, (struct duration){0},
                       context->time_style.zone, error))
            return false;
        advice_init(&self->advice, config->tumble.given ? &self->grid : NULL,
                    self->watermark.delay);
        return (self->main =
                    context_open_main(context, (struct row_form){&advice_edits, false}, error));
    }
    self->names[WATERMARK_VALUE] = SLICE(WATERMARK_FIELD);
    self->names[STAMP_VALUE] = slice_of(config->stamp ? config->stamp : "");
    self->edits.set = (struct text_list){self->names, config->stamp ? 2 : 1};
    if (!use.supplies_time)
        trace_dependency(context->recorder, SLICE(WATERMARK_FIELD), 0,
                         slice_of(config->watermark.time), DEPENDENCY_TRANSFORMATION, false);
    if (config->sort || config->behind)
        trace_dependency(context->recorder, ALL_ROWS, 0, slice_of(config->watermark.time),
                         config->sort ? DEPENDENCY_SORT : DEPENDENCY_FILTER, false);
    struct row_form form = {&self->edits, true};
    if (config->behind &&
        !(self->behind = context_open_dead_letters(context, config->behind, form, error)))
        return false;
    return (self->main = context_open_main(context, form, error));
}

static const char *find_memory_advice(const void *adviser)
{
    const struct marker *self = adviser;
    const char *of_sources = watermark_memory_advice(&self->watermark);
    if (of_sources || !self->config->sort)
        return of_sources;
    return "hold fewer records with a shorter --delay";
}

struct stream_operator *marker_open(struct context *context, const void *config,
                                    struct error *error)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_marker};
    struct marker *self = memory_alloc(sizeof *self);
    *self = (struct marker){.base = {.type = &type}, .context = context, .config = config};
    context->budget.find_advice = find_memory_advice;
    context->budget.adviser = self;
    if (set_up(self, error))
        return jump_guard(&self->base, context, &self->config->watermark, &self->watermark);
    close_marker(&self->base);
    return NULL;
}
