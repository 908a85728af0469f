/* What the two joins share under --delay: the watermark, late records, and --state. */
#include "ops/join/core.h"

#include "ops/join/held.h"

/* In an interval join, a record's kind is its side. */
ALWAYS_INLINE void prefetch_chains(const struct held_records *held, size_t input,
                                   struct entries entries, size_t index)
{
    enum {
        CHAIN_AHEAD = 16,
        STEP_AHEAD = 4,
        STEPS = 3,
        FEW_RECORDS = 2048
    };
    const struct recent_queue *others = &held->queues[!input];
    if (index + CHAIN_AHEAD >= entries.count)
        return;
    uint64_t hash = entries_at(entries, index + CHAIN_AHEAD)->key.hash;
    recent_prefetch_chain(&held->queues[input], hash);
    if (others->count < FEW_RECORDS)
        return;
    recent_prefetch_chain(others, hash);
    for (size_t step = 0; step < STEPS; step++) {
        const struct entry *entry = entries_at(entries, index + (STEPS - step) * STEP_AHEAD);
        recent_prefetch_record(others, entry->key.hash, step);
    }
}

void stream_look_ahead(struct stream_operator *base, size_t input, const struct entries *entries,
                       size_t index)
{
    const struct join *join = (const struct join *)base;
    if (keyed_table_is_large(join->held->use.keys))
        keyed_table_prefetch_rows(join->held->use.keys, *entries, index);
    if (!join->is_asof)
        prefetch_chains(join->held, input, *entries, index);
}

/* It fires them itself, since those of the table are only some. After --flush a record may outlast
 * its timer, which only a stored one can. */
bool stream_before_timers(struct stream_operator *base, int64_t until, struct error *error)
{
    struct join *join = (struct join *)base;
    if (!join->context->is_ending)
        return held_fire_timers(join->held, until, error);
    if (context_has_state(join->context) && !held_store_all(join->held, error))
        return false;
    return held_be_punctual(join->held, until, error);
}

bool stream_on_alarm(struct stream_operator *base, struct error *error)
{
    struct join *join = (struct join *)base;
    return held_fire_timers(join->held, join->context->watermark, error);
}

bool stream_settle(struct stream_operator *base, struct error *error)
{
    struct join *join = (struct join *)base;
    return held_be_punctual(join->held, join->context->watermark, error) &&
           held_store_all(join->held, error) && join->type->settle(join, error);
}

static bool save_join(void *owner, struct state *state, struct error *error)
{
    const struct join *join = owner;
    struct buffer *out = state_body(state);
    (void)error;
    codec_put_count(out, right_records_so_far(join));
    codec_put_integer(out, join->sides[LEFT].newest);
    codec_put_integer(out, join->sides[RIGHT].newest);
    codec_put_count(out, join->has_match);
    intake_save(join->intake, out);
    right_columns_save(&join->columns, out);
    joined_save(&join->joined, out);
    return true;
}

static bool load_join(void *owner, struct state *state, struct error *error)
{
    struct join *join = owner;
    struct byte_reader *reader = state_reader(state);
    (void)error;
    join->earlier_right_records = codec_take_count(reader);
    join->sides[LEFT].newest = codec_take_integer(reader);
    join->sides[RIGHT].newest = codec_take_integer(reader);
    join->has_match = codec_take_count(reader) != 0;
    intake_load(join->intake, reader);
    right_columns_load(&join->columns, reader);
    joined_load(&join->joined, reader);
    return true;
}

static void depend_on_interval(struct join *join)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s,%s", duration_phrase(join->rules->least).text,
                  duration_phrase(join->rules->most).text);
    context_depend_on_text(join->context, "--between", buffer_text(&text));
    buffer_release(&text);
}

/* --delay is not among the options that must stay the same: W never goes back, whatever it is. */
static void describe_state(struct join *join)
{
    const struct join_config *config = join->config;
    struct context *context = join->context;
    context_depend_on_list(context, "--key", config->keys);
    context_depend_on_text(context, "--time", config->time);
    context_depend_on_text(context, "--how", join_how_name(config));
    context_depend_on_list(context, "--take", config->take);
    context_depend_on_cells(context);
    if (join->is_asof) {
        context_depend_on_text(context, "--direction", join_direction_name(config));
        context_depend_on_flag(context, "--strict", config->strict);
        context_depend_on_duration(context, "--within", &config->within);
        context_depend_on_text(context, "--valid-to", config->valid_to);
    } else {
        depend_on_interval(join);
    }
    context_keep(context, (struct state_part){save_join, load_join, join});
}

bool stream_open(struct join *join, struct error *error)
{
    const struct join_config *config = join->config;
    struct context *context = join->context;
    struct watermark_config watermark = {
        .time = config->time, .delay = config->delay, .until = config->until};
    if (!context_follow_both_inputs(context, &watermark,
                                    (struct watermark_use){.idle = config->idle},
                                    join->sides[LEFT].time, intake_time_column(join), error))
        return false;
    describe_state(join);
    if (join->is_asof) {
        context_read_second_time(context, intake_time_reached, join);
        asof_stream_open(join);
    } else {
        interval_stream_open(join);
    }
    if (config->explain)
        return true;
    return context_use_state(context, &config->state, (struct state_use){0}, error) &&
           context_allow_late(context, &config->late, error);
}
