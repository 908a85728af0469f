#include "operator/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/machine.h"
#include "expr/expr.h"
#include "io/input.h"
#include "io/process/followed.h"
#include "lake/reading_memory.h"
#include "operator/matching.h"
#include "operator/output/batch_files.h"
#include "trace/recorder.h"
#include "value/time/digits.h"

const char *const time_output_names[] = {"iso", "s", "ms", "us", "ns", NULL};

static bool check_settings(const struct settings *settings, struct error *error)
{
    if (!dialect_check_options(&settings->dialect, settings->totals, error))
        return false;
    if (settings->replace_where && !settings->partition_by.count)
        return error_usage(error, "--replace-where replaces whole partitions; name their columns "
                                  "with --partition-by");
    return !settings->encoding || input_check_encoding(settings->encoding, error);
}

bool context_init(struct context *context, const struct settings *settings,
                  struct reporter *reporter, struct commit *commit, struct error *error)
{
    *context = (struct context){.settings = settings,
                                .watermark = TIME_MIN,
                                .reporter = reporter,
                                .replace_where = settings->replace_where,
                                .commit = commit,
                                .doubts.is_shared = true};
    context->matching = arena_zeroed(&context->arena, sizeof *context->matching);
    merger_init(&context->merger, &context->workspace);
    shape_table_init(&context->shapes);
    budget_init(&context->budget, settings->memory ? settings->memory : machine_memory() / 2);
    table_set_reading_memory((size_t)context->budget.limit / 2);
    context->workspace.budget = &context->budget;
    memory_charge_to(&context->budget.meter);
    if (settings->time_output)
        context->time_style.unit = time_unit_named(time_output_names[settings->time_output - 1]);
    if (settings->zone && !zone_open(settings->zone, &context->time_style.zone, error))
        return error_prefix(error, "--tz: ");
    if (settings->input_zone && !zone_open(settings->input_zone, &context->input_zone, error))
        return error_prefix(error, "--input-tz: ");
    if (!check_settings(settings, error))
        return false;
    if (settings->ambiguous && !settings->input_zone)
        context_warn(context, "--ambiguous has no effect, since no hour of UTC occurs twice; name "
                              "the zone of the input's times with --input-tz");
    if (settings->dialect.year && followed()->job)
        context_warn(context, "under efollow --year is that of each batch's first line, even after "
                              "New Year; without it, the batch's time gives the year");
    if (settings->lineage && !(context->recorder = recorder_open(settings->lineage, error)))
        return false;
    return batch_files_name_settings(context, error) &&
           context_add_input(context, &context->settings->input, error);
}

void context_release(struct context *context)
{
    for (size_t i = 0; i < context->description.input_count; i++) {
        request_release(&context->description.inputs[i].request);
        memory_free(context->inputs[i].sample);
    }
    keyed_table_release(&context->own_table);
    merger_release(&context->merger);
    plot_close(context->plot);
    arena_release(&context->arena);
    key_spellings_release(&context->spellings);
    shape_table_release(&context->shapes);
    doubts_release(&context->doubts);
    if (context->whole)
        return;
    zone_close(context->input_zone);
    zone_close(context->time_style.zone);
}

bool context_add_input(struct context *context, const struct input_settings *settings,
                       struct error *error)
{
    struct description *description = context_describe(context);
    assert(description->input_count < MOST_INPUTS);
    size_t index = description->input_count++;
    description->inputs[index].time_column = -1;
    description->inputs[index].merge_column = -1;
    struct input_facts *input = &context->inputs[index];
    input->settings = settings;
    input->time_format =
        (struct time_format){.is_right = settings->is_right,
                             .zone = context->input_zone,
                             .needs_zone = context->time_style.zone && !context->input_zone,
                             .ambiguous = context->settings->ambiguous,
                             .doubts = &context->doubts,
                             .digits = &context->stored_digits};
    if (settings->time_format &&
        !time_format_parse(settings->time_format, &input->time_format, error))
        return error_prefix(error, "--%stime-format: ", settings->is_right ? "right-" : "");
    return true;
}

void context_supply_files(struct context *context, const struct file_list *files)
{
    context_describe(context)->inputs[0].files = files;
}

void context_observe_lineage(struct context *context)
{
    assert(!context->is_frozen);
    if (!context->recorder)
        context->recorder = recorder_open(NULL, &(struct error){0});
}

bool context_read_time(const struct context *context, const char *option, const char *text,
                       int64_t *time, struct error *error)
{
    struct time_format format = {.zone = context->time_style.zone ? context->time_style.zone
                                                                  : context->input_zone};
    struct value value = value_of(VALUE_TEXT, slice_of(text));
    format.doubts = context->inputs[0].time_format.doubts;
    struct digits_reading other = time_digits_reading(slice_of(text));
    if (other.format)
        doubts_raise(format.doubts,
                     "%s: %s was read as an epoch time; if it is %s, write it as in "
                     "2026-01-31T06:00:00Z",
                     option, text, other.what);
    return time_parse(&format, NULL, &value, time) <= TIME_UNBOUNDED ||
           error_usage(error, "%s: %s is not a time, such as 2026-01-31T06:00:00Z", option,
                       phrase_quoted(slice_of(text)).text);
}

static bool may_hold_times(const struct context *context, size_t input)
{
    const struct request *request = context_requested(context, input);
    const struct input_settings *settings = context->inputs[input].settings;
    for (size_t i = 0; i < request->count; i++)
        if (request->columns[i].type != COLUMN_VALUE && request->columns[i].type != COLUMN_NUMBER)
            return true;
    return settings->conditions.count || settings->assignments.count || request->computed_count;
}

static bool sets_time(const struct context *context, size_t input)
{
    struct text_list assignments = context->inputs[input].settings->assignments;
    struct arena arena = {0};
    bool found = false;
    for (size_t i = 0; i < assignments.count && !found; i++) {
        const char *equals = memchr(assignments.items[i].data, '=', assignments.items[i].size);
        if (!equals)
            continue;
        struct slice text = slice_between(equals + 1, slice_end(assignments.items[i]));
        const struct expr *expr =
            expr_parse(text, &(struct text_list){0}, &arena, &(struct error){0});
        found = expr && expr_computes_time(expr);
    }
    arena_release(&arena);
    return found;
}

static const char *option_for_reading_times(const struct settings *settings, bool writes_times)
{
    if (settings->input.time_format)
        return "time-format";
    if (settings->input_zone)
        return "input-tz";
    return settings->zone && !writes_times ? "tz" : NULL;
}

void context_check_time_options(struct context *context, struct time_use use)
{
    if (!use.is_known)
        return;
    for (size_t i = 0; i < context->description.input_count; i++) {
        use.reads |= may_hold_times(context, i);
        use.writes |= context->settings->time_output && sets_time(context, i);
    }
    use.reads |= context->settings->schema != NULL; /* It may make a time of some text. */
    const char *option = option_for_reading_times(context->settings, use.writes);
    if (option && !use.reads)
        context_warn(context, "--%s has no effect, since no field is read as a time", option);
    if (context->settings->time_output && !use.writes)
        context_warn(context, "--time-output has no effect, since no time is computed; those of "
                              "the input keep their spelling");
}

bool context_allows_empty(const struct context *context, const char *what, struct error *error)
{
    return context->settings->allow_empty ||
           error_data(error,
                      "the input is empty, which would erase rows of "
                      "%s; if that is meant, add --allow-empty",
                      what);
}

bool context_refuse_input(struct context *context, const struct error *error)
{
    if (!followed()->job)
        return false;
    struct error said = *error;
    trace_conceal(context->recorder, &said);
    context_warn(context, "%s", said.message);
    return true;
}

__attribute__((format(printf, 3, 0))) static void warn(struct context *context, bool *has_warned,
                                                       const char *format, va_list arguments)
{
    if (context->whole) {
        shard_context_warn(context, has_warned, format, arguments);
        return;
    }
    if (!context_catch_up(context, &(struct error){0}) || (has_warned && *has_warned))
        return;
    if (has_warned)
        *has_warned = true;
    reporter_warn_list(context->reporter, format, arguments);
}

void context_warn_once(struct context *context, bool *has_warned, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    warn(context, has_warned, format, arguments);
    va_end(arguments);
}

void context_warn(struct context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    warn(context, NULL, format, arguments);
    va_end(arguments);
}
