/* When a run is split into side shards, and gathered again. */
#include "run/shards.h"

enum {
    USUAL_RECORDS_BEFORE = 32768, /* A smaller run is over before shards would pay. */
    SHARD_MEMORY = 8 << 20        /* What one may need beside its rows. */
};

#define NEVER UINT64_MAX

static uint64_t records_between_tries(const struct shards *shards)
{
    uint64_t given = shards->whole->context->settings->shard_after;
    return given ? given : USUAL_RECORDS_BEFORE;
}

static bool catch_up(struct pending_work *work, struct error *error)
{
    return shards_catch_up((struct shards *)work, error);
}

void shards_init(struct shards *shards, struct shard *whole, struct monitor *monitor)
{
    *shards = (struct shards){.pending.catch_up = catch_up,
                              .whole = whole,
                              .monitor = monitor,
                              .progress = PTHREAD_COND_INITIALIZER};
    shards->next_try = whole->logic->type->sharding ? records_between_tries(shards) : NEVER;
}

/* Gathering needs room too, and must be over before anything has to spill. */
static int64_t spare_memory(const struct shards *shards)
{
    const struct budget *budget = &shards->whole->context->budget;
    return budget->limit / 2 - budget->meter.now - shards->memory;
}

static bool holds_records(const struct shards *shards, enum division division)
{
    return division == DIVIDE_ANYHOW && shards->whole->logic->type->sharding->write_held != NULL;
}

/* Records that go to another core cost about as much as a lookup in a small table. So with few keys
 * and few rows written, a second thread does more good by decoding: over Parquet with 100 keys,
 * two shards took 0.54 s and one took 0.32 s. */
static bool is_worth_routing(const struct shards *shards, size_t input)
{
    const struct context *context = shards->whole->context;
    if (!shards->whole->table || !context_requested(context, input)->key_count)
        return false;
    if (shards->threads > 2 || context->settings->shard_after)
        return true;
    return keyed_table_is_large(shards->whole->table) || context->main->rows > shards->records / 4;
}

static enum division choose_division(const struct shards *shards, size_t input)
{
    const struct stream_operator *logic = shards->whole->logic;
    const struct context *context = shards->whole->context;
    const struct keyed_table *table = shards->whole->table;
    if (context->plot || logic->alarm != TIME_MAX || context->merger.is_holding)
        return DIVIDE_NOT;
    /* Dealing out a large state would cost more than a small batch gains. */
    if (table && (!keyed_table_can_deal(table) || table->count > 4 * shards->records))
        return DIVIDE_NOT;
    enum division division = logic->type->sharding->division(logic, input);
    if (division == DIVIDE_BY_KEY && !is_worth_routing(shards, input))
        return DIVIDE_NOT;
    /* Shards that take the main input anyhow mostly format rows, so they need a sink that lets
     * them. */
    if (division == DIVIDE_ANYHOW && input == 0 && !holds_records(shards, division) &&
        !sink_can_format_anywhere(context->main))
        return DIVIDE_NOT;
    return division;
}

static void try_to_split(struct shards *shards, size_t input)
{
    struct context *context = shards->whole->context;
    size_t affordable = (size_t)MAX(spare_memory(shards), 0) / SHARD_MEMORY;
    size_t count = MIN(MIN(shards->threads, MOST_SHARDS), affordable);
    enum division division = count > 1 ? choose_division(shards, input) : DIVIDE_NOT;
    if (division == DIVIDE_NOT)
        return;

    struct side_shard *opened[MOST_SHARDS];
    struct table_shard *tables[MOST_SHARDS];
    for (size_t i = 0; i < count; i++) {
        opened[i] = side_shard_open(shards->whole, count, input, division == DIVIDE_BY_KEY);
        tables[i] = &opened[i]->table;
    }
    if (division == DIVIDE_BY_KEY)
        keyed_table_deal(context->description.table.rows, tables, count);
    shards_start_queues(shards, opened, count);
    shards->input = input;
    shards->division = division;
    context->pending = &shards->pending;
}

static void gather(struct shards *shards, bool needs_lookups)
{
    struct context *context = shards->whole->context;
    struct memory_meter *meter = memory_charge_to(&context->budget.meter);
    struct table_shard *tables[MOST_SHARDS];
    for (size_t i = 0; i < shards->count; i++)
        tables[i] = &shards->queues[i].shard->table;
    if (shards->division == DIVIDE_BY_KEY)
        keyed_table_gather(context->description.table.rows, tables, shards->count, needs_lookups);
    for (size_t i = 0; i < shards->count; i++)
        side_shard_close(shards->queues[i].shard, shards->whole);
    shards_end_queues(shards);
    shards->division = DIVIDE_NOT;
    shards->memory = 0;
    context->pending = NULL;
    memory_charge_to(meter);
}

bool shards_gather(struct shards *shards, struct error *error)
{
    if (!shards_catch_up(shards, error))
        return false;
    if (shards_are_split(shards))
        gather(shards, true);
    return true;
}

/* A run that was gathered for lack of memory may try to split again for its next input, since what
 * filled the memory may have gone to disk by then. */
bool shards_end_input(struct shards *shards, struct error *error)
{
    if (!shards->whole->logic->type->sharding)
        return true;
    shards->next_try = MIN(shards->next_try, shards->records + records_between_tries(shards));
    return holds_records(shards, shards->division) || shards_gather(shards, error);
}

bool shards_finish(struct shards *shards, bool ends_stream, struct error *error)
{
    if (!shards_are_split(shards))
        return true;
    struct stream_operator *logic = shards->whole->logic;
    bool holds = holds_records(shards, shards->division);
    assert(ends_stream || !holds);
    if (holds && !(shards_catch_up(shards, error) && logic->type->sharding->meet(logic, error)))
        return false;
    if (holds || shards_have_timers(shards)) {
        shards->open->ends_stream = ends_stream;
        shards_catch_up_side_by_side(shards);
    }
    if (!shards_catch_up(shards, error))
        return false;
    shards->whole->context->is_ending |= ends_stream;
    gather(shards, context_has_state(shards->whole->context));
    return true;
}

void shards_release(struct shards *shards)
{
    if (shards_are_split(shards))
        gather(shards, false);
}

bool shards_prepare(struct shards *shards, size_t input, size_t *count, struct error *error)
{
    if (shards_are_split(shards)) {
        if (holds_records(shards, shards->division))
            return true;
        if (input == shards->input && spare_memory(shards) >= 0)
            return true;
        shards->next_try = input == shards->input ? NEVER : shards->records;
        return shards_gather(shards, error);
    }
    if (shards->records >= shards->next_try) {
        shards->next_try = shards->records + records_between_tries(shards);
        try_to_split(shards, input);
    }
    if (!shards_are_split(shards))
        *count = MIN(*count, shards->next_try - shards->records);
    shards->records += *count;
    return true;
}
