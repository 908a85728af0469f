/* Shards of a batch join. Each takes whole batches of one side.
 *
 *   - Of the right side, it makes rows and divides them by key. It only reads the columns.
 *   - Of the left side of a broadcast, it writes the rows. It only reads the right side and the
 *     names of the columns.
 *   - Of the left side of a shuffle, it holds the records, and writes their rows at the end. */
#include "ops/join/core.h"

/* The warning that nothing matched shows each side's first key, so the whole join must have met it.
 */
static enum division division(const struct stream_operator *base, size_t input)
{
    const struct join *join = (const struct join *)base;
    if (!join->type->share || join->plan || !*join->sides[input].first_key.text)
        return DIVIDE_NOT;
    if (input == RIGHT)
        return intake_can_share(join) ? DIVIDE_ANYHOW : DIVIDE_NOT;
    return !join->audit && join->type->can_share_left(join) ? DIVIDE_ANYHOW : DIVIDE_NOT;
}

static bool has_right_ended(const struct join *whole)
{
    return whole->context->inputs[RIGHT].ended;
}

/* A right field with a new name adds a column. A left one may rename one, from its record on. */
static bool hands_over(struct stream_operator *base, struct entries entries)
{
    struct join *join = (struct join *)base;
    if (!has_right_ended(join))
        return intake_knows_all(join, entries);
    return joined_knows_all(&join->joined, entries);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct join *self = (struct join *)base;
    if (input == LEFT)
        return join_take_left(self, entries, error);
    bool taken = join_take_right(self, entries, error);
    shard_context_pass_on_doubts(self->context);
    return taken;
}

static void close_shard(struct stream_operator *base)
{
    join_release((struct join *)base);
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    static const struct operator_type type = {
        .take = take, .close = close_shard, .sharding = &join_holding_sharding};
    struct join *whole = (struct join *)base;
    struct join *self = arena_alloc(&context->arena, sizeof *self);
    *self = (struct join){.base.type = &type,
                          .context = context,
                          .config = whole->config,
                          .is_asof = whole->is_asof,
                          .rule_count = whole->rule_count,
                          .earlier_right_records = right_records_so_far(whole),
                          .joined = {.context = context, .whole = &whole->joined}};
    memcpy(self->rules, whole->rules, sizeof self->rules);
    memcpy(self->sides, whole->sides, sizeof self->sides);
    self->sides[LEFT].records = self->sides[RIGHT].records = 0;
    join_add_counters(self);
    if (!has_right_ended(whole))
        intake_share(self, whole);
    whole->type->share(self, whole);
    return &self->base;
}

static void absorb(struct stream_operator *base, struct stream_operator *other)
{
    struct join *whole = (struct join *)base, *shard = (struct join *)other;
    whole->sides[LEFT].records += shard->sides[LEFT].records;
    whole->sides[RIGHT].records += shard->sides[RIGHT].records;
    whole->has_match |= shard->has_match;
    if (!shard->intake)
        return;
    intake_absorb(whole, shard);
    divided_take_over(&whole->rights, &shard->rights);
}

static bool meet(struct stream_operator *whole, struct error *error)
{
    return shuffle_meet((struct join *)whole, error);
}

static bool write_held(struct stream_operator *shard, struct error *error)
{
    return shuffle_write_held((struct join *)shard, error);
}

const struct sharding join_sharding = {
    .division = division, .open = open_shard, .absorb = absorb, .hands_over = hands_over};

const struct sharding join_holding_sharding = {.division = division,
                                               .open = open_shard,
                                               .absorb = absorb,
                                               .meet = meet,
                                               .write_held = write_held};
