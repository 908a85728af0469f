/* Both sides on disk, divided by key: the right rows (divided.h), and a small probe for each left
 * record (lefts.h). Once both have ended, each partition's probes are answered: on any thread from
 * its index, or if it is too large for that, by sorting (oversized.h). The left records are then
 * written in their order. */
#include "ops/join/crew.h"
#include "ops/join/oversized.h"

enum {
    RIGHT_PARTS = 8, /* The right rows in memory may take this part of the budget, */
    CREW_PARTS = 6   /* and the partitions that are being answered this. */
};

struct shuffle {
    struct lefts *own; /* NULL until it has a left record. A shard has nothing else. */
    struct all_lefts lefts;
    bool has_met;
    atomic_bool has_many_partners; /* For one record: too many for a shard to hold its rows. */
    struct partitions unmatched;   /* The lone rows that each member of the crew has found. */
    struct sorter lone;
};

static size_t most_held(const struct context *context)
{
    return (size_t)context->budget.limit / RIGHT_PARTS;
}

bool shuffle_make_room(struct join *join, struct error *error)
{
    if (join->config->explain)
        return true;
    bool moved = divided_move_to_disk(&join->rights, most_held(join->context), error);
    memory_return();
    return moved;
}

/* The shards' rows may still be in memory. */
static bool end_side(struct join *join, enum side side, struct error *error)
{
    bool is_large = join->rights.bytes > most_held(join->context);
    return side == LEFT || !is_large || shuffle_make_room(join, error);
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    if (join->config->explain || (!usable && !keeps_lone_right(join)))
        return true;
    return divided_add(&join->rights, entry, row, usable, error);
}

/* For the whole join or a shard, whose context it is. The whole one owns the result. */
static struct lefts *add_lefts(struct join *whole, const struct context *context)
{
    struct shuffle *self = whole->strategy;
    struct lefts *lefts = memory_alloc(sizeof *lefts);
    lefts_init(lefts, whole, &context->budget);
    assert(self->lefts.count < MOST_LEFTS);
    self->lefts.items[self->lefts.count++] = lefts;
    return lefts;
}

static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    struct shuffle *self = join->strategy;
    if (!self->own)
        self->own = add_lefts(join, join->context);
    return lefts_add(self->own, entries, join->context->merger.record_number, error);
}

/* Answering from an index */

static bool add_answers(const struct join *join, struct lefts *lefts, size_t partition,
                        const struct index_key *key, int64_t time, struct error *error)
{
    for (size_t rule = 0; rule < join->rule_count; rule++) {
        const struct right_row *row =
            steps_answer(index_steps(key, rule), &join->rules[rule], time);
        if (!lefts_add_answer(lefts, partition, row, error))
            return false;
    }
    return true;
}

static bool add_partners(const struct join *join, struct lefts *lefts, size_t partition,
                         struct steps partners, struct step_list *room, struct error *error)
{
    if (!writes_pairs(join))
        partners.count = MIN(partners.count, 1);
    if (partners.count > 1)
        partners = steps_by_number(partners, room);
    for (size_t i = 0; i < partners.count; i++) {
        partners.items[i].row->matched = true;
        if (!lefts_add_answer(lefts, partition, partners.items[i].row, error))
            return false;
    }
    return lefts_add_answer(lefts, partition, NULL, error);
}

static bool answer_probes(const struct join *join, struct lefts *lefts, size_t partition,
                          const struct index *index, struct error *error)
{
    struct step_list room = {0};
    bool answered = true;
    while (answered && lefts_unread_probes(lefts, partition)) {
        struct probe probe;
        answered = lefts_read_probe(lefts, partition, &probe, error);
        if (!answered)
            break;
        const struct index_key *key =
            index_find(index, &probe.key, index_guess(index, probe.key.hash).place);
        if (join->is_asof) {
            answered = add_answers(join, lefts, partition, key, probe.time, error);
            continue;
        }
        struct steps partners = index_steps(key, 0);
        if (key && join->config->time)
            partners = steps_in_reach(partners, join->rules, probe.time);
        answered = add_partners(join, lefts, partition, partners, &room, error);
    }
    memory_free(room.items);
    lefts_drop_probes(lefts, partition);
    return answered;
}

static bool answer_partition(struct crew_member *member, size_t partition, struct index index,
                             struct error *error)
{
    const struct join *join = member->crew->join;
    const struct indexer *indexer = &member->indexer;
    struct shuffle *self = join->strategy;
    divided_drop(&join->rights, partition);
    if (indexer->most_partners > MOST_SHARED_PARTNERS)
        self->has_many_partners = true;
    for (size_t i = 0; i < self->lefts.count; i++)
        if (!answer_probes(join, self->lefts.items[i], partition, &index, error))
            return false;
    for (size_t i = 0; keeps_lone_right(join) && i < indexer->row_count; i++) {
        const struct right_row *row = indexer->rows[i].item;
        if (!row->matched &&
            !partitions_add(&self->unmatched, member->number, right_row_bytes(row), error))
            return false;
    }
    return true;
}

/* As many threads as can each hold a partition of twice the usual size. */
static struct crew crew_for(const struct join *join)
{
    const struct divided_rows *rights = &join->rights;
    const struct shuffle *self = join->strategy;
    uint64_t items = rights->rows;
    for (size_t i = 0; i < self->lefts.count; i++)
        items += partitions_unread(&self->lefts.items[i]->records, 0);
    uint64_t room = (uint64_t)join->context->budget.limit / CREW_PARTS;
    uint64_t total = crew_size_of(join, (struct divided_size){rights->rows, rights->bytes});
    uint64_t affordable = room / (2 * total / rights->count + 1);
    size_t size = MAX(MIN(crew_worth_starting(items), affordable), 1);
    return (struct crew){.join = join,
                         .use_index = answer_partition,
                         .is_on_disk = true,
                         .size = size,
                         .most_size = room / size};
}

static bool answer_all(struct join *join, struct error *error)
{
    struct shuffle *self = join->strategy;
    struct crew crew = crew_for(join);
    partitions_init(&self->unmatched, crew.size, DIVIDED_CHUNK, 0);
    bool answered = crew_run(&crew, error);
    crew_release(&crew);
    for (size_t partition = 0; answered && partition < join->rights.count; partition++) {
        if (crew.is_done[partition])
            continue;
        self->has_many_partners = true; /* It does not count them. */
        answered = oversized_answer(join, &self->lefts, partition, &self->lone, error);
    }
    divided_release(&join->rights);
    return answered;
}

/* Writing */

/* Writes the records of the first `count` lefts, in their order. */
static bool write_in_order(struct join *join, size_t count, struct error *error)
{
    const struct shuffle *self = join->strategy;
    for (;;) {
        struct lefts *first = NULL;
        for (size_t i = 0; i < count; i++) {
            struct lefts *lefts = self->lefts.items[i];
            if (lefts->next.data && (!first || lefts->run.number < first->run.number))
                first = lefts;
        }
        if (!first)
            return true;
        if (!lefts_write_run(first, join, error))
            return false;
    }
}

static bool can_shards_write(struct join *join)
{
    const struct shuffle *self = join->strategy;
    for (size_t i = 1; i < self->lefts.count; i++)
        if (!lefts_are_known(self->lefts.items[i], &join->joined))
            return false;
    return join->is_asof || !writes_pairs(join) || !self->has_many_partners;
}

/* The whole join's records came before any of a shard's. It writes the shards' too, if need be.
 */
bool shuffle_meet(struct join *join, struct error *error)
{
    struct shuffle *self = join->strategy;
    self->has_met = true;
    if (!answer_all(join, error))
        return false;
    for (size_t i = 0; i < self->lefts.count; i++)
        if (!lefts_begin_writing(self->lefts.items[i], error))
            return false;
    if (!write_in_order(join, MIN(self->lefts.count, 1), error))
        return false;
    return can_shards_write(join) || write_in_order(join, self->lefts.count, error);
}

bool shuffle_write_held(struct join *shard, struct error *error)
{
    struct lefts *own = ((struct shuffle *)shard->strategy)->own;
    while (own->next.data && !merger_is_full(&shard->context->merger))
        if (!lefts_write_run(own, shard, error))
            return false;
    return true;
}

static void release_lefts(struct shuffle *self)
{
    for (size_t i = 0; i < self->lefts.count; i++) {
        lefts_release(self->lefts.items[i]);
        memory_free(self->lefts.items[i]);
    }
    self->lefts.count = 0;
}

static bool sort_lone_rows(struct shuffle *self, struct error *error)
{
    for (size_t i = 0; i < self->unmatched.count; i++) {
        while (partitions_unread(&self->unmatched, i)) {
            struct slice row = partitions_read(&self->unmatched, i, error);
            if (!row.data || !lone_rows_add(&self->lone, (const struct right_row *)row.data, error))
                return false;
        }
    }
    return sorter_finish(&self->lone, error);
}

static bool finish(struct join *join, struct error *error)
{
    struct shuffle *self = join->strategy;
    if (!self->has_met && !shuffle_meet(join, error))
        return false;
    release_lefts(self);
    if (!sort_lone_rows(self, error))
        return false;
    while (self->lone.has_item) {
        const struct right_row *row = (const struct right_row *)self->lone.value.data;
        if (!outcome_lone_right(join, row, error) || !sorter_advance(&self->lone, error))
            return false;
    }
    return true;
}

static void close_shuffle(struct join *join)
{
    struct shuffle *self = join->strategy;
    release_lefts(self);
    partitions_release(&self->unmatched);
    sorter_release(&self->lone);
    memory_free(self);
}

/* Shards */

static bool can_share_left(const struct join *join)
{
    return ((const struct shuffle *)join->strategy)->own != NULL;
}

static void share(struct join *shard, struct join *whole)
{
    static const struct strategy_type type = {.take_right = take_right, .take_left = take_left};
    struct shuffle *self = arena_zeroed(&shard->context->arena, sizeof *self);
    shard->type = &type;
    shard->strategy = self;
    if (can_share_left(whole))
        self->own = add_lefts(whole, shard->context);
    else
        divided_init(&shard->rights, whole->rights.count, most_held(shard->context), false);
}

const struct strategy_type shuffle_type = {
    .take_right = take_right,
    .take_left = take_left,
    .end_side = end_side,
    .finish = finish,
    .close = close_shuffle,
    .can_share_left = can_share_left,
    .share = share,
};

/* After a broadcast, it takes over the rows that the join has. */
void shuffle_open(struct join *join)
{
    struct context *context = join->context;
    struct shuffle *self = memory_zeroed(1, sizeof *self);
    self->lone.workspace = &context->workspace;
    join->type = &shuffle_type;
    join->strategy = self;
    if (!join->rights.count)
        divided_init(&join->rights, divided_count_for(context->budget.limit), most_held(context),
                     false);
    join->rights.has_places = false;
    context->budget.advice =
        join->is_asof ? "close the ranges of validity that one key has open at once" : NULL;
}
