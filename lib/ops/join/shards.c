/* Shards of a join whose right side is in memory. Each takes whole batches of the left side, and
 * only reads the right side and the names of the columns. */
#include "ops/join/core.h"

/* The warning that nothing matched shows the first left key, so the whole join must have met it. */
static enum division division(const struct stream_operator *base, size_t input)
{
    const struct join *join = (const struct join *)base;
    if (input != LEFT || join->type != &broadcast_type || join->audit || join->plan)
        return DIVIDE_NOT;
    bool has_met_key = *join->sides[LEFT].first_key.text;
    return has_met_key && broadcast_can_share(join) ? DIVIDE_ANYHOW : DIVIDE_NOT;
}

/* A left field with a new name may rename a right column, from its record on. */
static bool hands_over(struct stream_operator *base, struct entries entries)
{
    return joined_knows_all(&((struct join *)base)->joined, entries);
}

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    (void)input;
    return join_take_left((struct join *)base, entries, error);
}

static void close_shard(struct stream_operator *base)
{
    struct join *self = (struct join *)base;
    self->type->close(self);
    joined_release(&self->joined);
}

static struct stream_operator *open_shard(struct stream_operator *base, struct context *context)
{
    static const struct operator_type type = {.take = take, .close = close_shard};
    const struct join *whole = (const struct join *)base;
    struct join *self = arena_alloc(&context->arena, sizeof *self);
    *self = (struct join){.base.type = &type,
                          .context = context,
                          .config = whole->config,
                          .left_request = whole->left_request,
                          .is_asof = whole->is_asof,
                          .rule_count = whole->rule_count,
                          .sides[LEFT] = whole->sides[LEFT],
                          .joined = {.context = context, .whole = &whole->joined}};
    memcpy(self->rules, whole->rules, sizeof self->rules);
    self->sides[LEFT].records = 0;
    join_add_counters(self);
    broadcast_share(self, whole);
    return &self->base;
}

static void absorb(struct stream_operator *base, struct stream_operator *other)
{
    struct join *whole = (struct join *)base;
    const struct join *shard = (const struct join *)other;
    whole->sides[LEFT].records += shard->sides[LEFT].records;
    whole->has_match |= shard->has_match;
}

const struct sharding join_sharding = {
    .division = division, .open = open_shard, .absorb = absorb, .hands_over = hands_over};
