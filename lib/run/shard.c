#include "run/shard.h"

enum {
    LEAST_TO_WARN_OF = 256 << 10
};

static bool has_timers(const struct shard *shard)
{
    return shard->table && shard->table->timers && shard->context->description.table.on_timer;
}

void shard_init(struct shard *shard, struct context *context, struct stream_operator *logic)
{
    static const int64_t never = TIME_MAX;
    *shard = (struct shard){.context = context,
                            .logic = logic,
                            .take_one = logic->type->take_one,
                            .table = context->description.table.rows,
                            .next_due = &never};
    if (has_timers(shard))
        shard->next_due = &shard->table->next_due;
    if (!logic->type->on_alarm)
        logic->alarm = TIME_MAX;
}

static bool fire_timers(struct shard *shard, int64_t until, struct error *error)
{
    const struct operator_type *type = shard->logic->type;
    if (type->before_timers && !type->before_timers(shard->logic, until, error))
        return false;
    return !has_timers(shard) || context_fire_timers(shard->context, until, error);
}

bool shard_wake(struct shard *shard, struct error *error)
{
    struct stream_operator *logic = shard->logic;
    int64_t watermark = shard->context->watermark;
    if (watermark >= *shard->next_due && !fire_timers(shard, watermark, error))
        return false;
    if (watermark < logic->alarm || !logic->type->on_alarm)
        return true;
    return logic->type->on_alarm(logic, error);
}

void shard_plot(const struct shard *shard, const struct arrival *arrival)
{
    const struct event_time *event_time = &shard->context->description.event_time;
    int64_t arrived =
        event_time->config.arrival ? arrival->entry->cells[event_time->arrival_column].time : 0;
    enum plot_class fate = arrival->time < arrival->watermark ? PLOT_ACCEPTED : PLOT_ON_TIME;
    plot_record(shard->context->plot, arrival->is_diverted ? PLOT_DEAD : fate, arrived,
                arrival->time, arrival->watermark);
}

/* A watermark that has stalled would otherwise fill the disk without a word. */
void shard_check_spill(struct shard *shard)
{
    if (shard->has_warned_of_spill || !has_timers(shard) || !shard->table->overflow)
        return;
    const struct budget *budget = &shard->context->budget;
    if (keyed_table_spilled_size(shard->table) <= (uint64_t)MAX(budget->limit, LEAST_TO_WARN_OF))
        return;
    shard->has_warned_of_spill = true;
    const char *advice = budget_advice(budget);
    context_warn(shard->context,
                 "what waits for the watermark has outgrown --memory and goes to TMPDIR, which is "
                 "slower; raise it%s%s",
                 advice ? ", or " : "", advice ? advice : "");
}

bool shard_end(struct shard *shard, struct error *error)
{
    shard->context->is_ending = true;
    return fire_timers(shard, TIME_MAX, error);
}
