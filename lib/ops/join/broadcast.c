/* The right side in memory (index.h), and the left streaming past it. */
#include "ops/join/crew.h"

enum {
    GROUP_SIZE = 4, /* Left records that are looked up together, so that their misses overlap. */
};

/* What one member of the crew has made. */
struct kept_indexes {
    _Alignas(CACHE_LINE) struct arena arena;
    struct sort_slot *rows; /* Only if the lone ones are to be written. */
    size_t row_count, row_capacity;
};

/* A shard has the whole one's first two members, and its own `partners`. */
struct broadcast {
    struct index *indexes; /* By partition. NULL until the right side has ended. */
    size_t index_count;
    struct step_list partners;
    size_t most_partners;
    struct kept_indexes *kept;
    size_t kept_count;
};

static void close_broadcast(struct join *join)
{
    struct broadcast *self = join->strategy;
    for (size_t i = 0; i < self->kept_count; i++) {
        arena_release(&self->kept[i].arena);
        memory_free(self->kept[i].rows);
    }
    memory_free(self->kept);
    memory_free(self->indexes);
    memory_free(self->partners.items);
    memory_free(self);
}

/* The right side */

/* Whether it is too large, counting the indexes that end_side will make. */
static bool has_outgrown(const struct join *join)
{
    struct divided_size size = {.rows = join->rights.rows, .bytes = join->rights.bytes};
    return join->config->strategy != STRATEGY_BROADCAST &&
           crew_size_of(join, size) > (uint64_t)join->context->budget.limit / 3 * 2;
}

/* A shuffle becomes the join's strategy, and goes on with the rows so far. */
static bool change_over(struct join *join, struct error *error)
{
    join->rows_at_changeover = join->sides[RIGHT].records;
    close_broadcast(join);
    shuffle_open(join);
    return shuffle_make_room(join, error);
}

/* A shard's rows are never many, since it is gathered once half of the memory is used. */
static bool take_shared_right(struct join *join, const struct entry *entry,
                              const struct right_row *row, bool usable, struct error *error)
{
    return (!usable && !keeps_lone_right(join)) ||
           divided_add(&join->rights, entry, row, usable, error);
}

static bool take_right(struct join *join, const struct entry *entry, const struct right_row *row,
                       bool usable, struct error *error)
{
    if (!take_shared_right(join, entry, row, usable, error))
        return false;
    return LIKELY(!has_outgrown(join)) || change_over(join, error);
}

static bool keep_index(struct crew_member *member, size_t partition, struct index index,
                       struct error *error)
{
    const struct join *join = member->crew->join;
    const struct indexer *indexer = &member->indexer;
    struct broadcast *self = join->strategy;
    struct kept_indexes *kept = &self->kept[member->number];
    (void)error;
    self->indexes[partition] = indexer_keep(indexer, index, &kept->arena);
    if (!keeps_lone_right(join))
        return true;
    ARRAY_RESERVE(kept->rows, kept->row_capacity, kept->row_count + indexer->row_count);
    memcpy(kept->rows + kept->row_count, indexer->rows, indexer->row_count * sizeof *kept->rows);
    kept->row_count += indexer->row_count;
    return true;
}

static bool end_side(struct join *join, enum side side, struct error *error)
{
    struct broadcast *self = join->strategy;
    if (side == LEFT)
        return true;
    if (has_outgrown(join))
        return change_over(join, error);
    struct crew crew = {.join = join,
                        .use_index = keep_index,
                        .size = crew_worth_starting(join->rights.rows),
                        .most_size = UINT64_MAX};
    self->index_count = join->rights.count;
    self->indexes = memory_alloc(self->index_count * sizeof *self->indexes);
    self->kept_count = crew.size;
    size_t kept_size = crew.size * sizeof *self->kept;
    self->kept = memset(memory_aligned(kept_size, CACHE_LINE), 0, kept_size);
    bool is_indexed = crew_run(&crew, error);
    for (size_t i = 0; i < crew.size; i++)
        self->most_partners = MAX(self->most_partners, crew.members[i].indexer.most_partners);
    crew_release(&crew);
    return is_indexed;
}

/* The left side */

struct lookup {
    const struct index *index;
    uint32_t guess;
    struct left_row left;
    const struct right_row *answers[JOIN_MOST_RULES]; /* In an as-of join; */
    struct steps partners;                            /* and otherwise. */
};

static inline const struct index *index_for(const struct broadcast *self, uint64_t hash)
{
    return &self->indexes[partition_among(self->index_count, hash)];
}

ALWAYS_INLINE void prefetch_slots(const struct broadcast *self, struct entries group)
{
    for (size_t i = 0; i < group.count; i++) {
        uint64_t hash = entries_at(group, i)->key.hash;
        const struct index *index = index_for(self, hash);
        __builtin_prefetch(&index->slots[index_first_slot(index, hash)]);
    }
}

/* A prefetch waits until its page has been looked up. Only those right after it overlap with that,
 * so the first lines of a group's keys go together, and so do its rows. */
ALWAYS_INLINE void prefetch_keys(const struct broadcast *self, struct entries group,
                                 struct lookup *lookups)
{
    const char *keys[GROUP_SIZE];
    size_t sizes[GROUP_SIZE], largest = 0;
    for (size_t i = 0; i < group.count; i++) {
        uint64_t hash = entries_at(group, i)->key.hash;
        lookups[i].index = index_for(self, hash);
        struct index_slot slot = index_guess(lookups[i].index, hash);
        lookups[i].guess = slot.place;
        keys[i] = (const char *)index_key_at(lookups[i].index, slot.place);
        sizes[i] = (size_t)(slot.tag % INDEX_SIZES) * INDEX_SIZE_STEP;
        largest = MAX(largest, sizes[i]);
    }
    for (size_t at = 0; at < largest + CACHE_LINE; at += CACHE_LINE)
        for (size_t i = 0; i < group.count; i++)
            __builtin_prefetch(keys[i] + MIN(at, sizes[i]));
}

/* Returns the row that will be read first, or NULL. */
ALWAYS_INLINE const struct right_row *look_up(const struct join *join, const struct entry *entry,
                                              struct lookup *lookup)
{
    lookup->left = left_row_of(join, entry);
    int64_t time = lookup->left.time;
    const struct index_key *key =
        lookup->left.usable ? index_find(lookup->index, &entry->key, lookup->guess) : NULL;
    if (join->is_asof) {
        for (size_t rule = 0; rule < join->rule_count; rule++)
            lookup->answers[rule] = steps_answer(index_steps(key, rule), &join->rules[rule], time);
        return lookup->answers[0];
    }
    lookup->partners = index_steps(key, 0);
    if (key && join->config->time)
        lookup->partners = steps_in_reach(lookup->partners, join->rules, time);
    return lookup->partners.count && writes_pairs(join) ? lookup->partners.items[0].row : NULL;
}

/* Writing a row reads it only from its size on. */
ALWAYS_INLINE void look_up_group(const struct join *join, struct entries group,
                                 struct lookup *lookups)
{
    const char *rows[GROUP_SIZE];
    for (size_t i = 0; i < group.count; i++) {
        const struct right_row *row = look_up(join, entries_at(group, i), &lookups[i]);
        rows[i] = row ? (const char *)row + offsetof(struct right_row, size) : (const char *)join;
    }
    for (size_t i = 0; i < group.count; i++)
        __builtin_prefetch(rows[i]);
    for (size_t i = 0; i < group.count; i++)
        __builtin_prefetch(rows[i] + CACHE_LINE - 1);
    for (size_t i = 0; i < group.count && join->rule_count > 1; i++)
        for (size_t rule = 0; rule < join->rule_count; rule++)
            __builtin_prefetch(lookups[i].answers[rule]);
    /* A shard has the text in its cache already. */
    for (size_t i = 0; i < group.count && !join->joined.whole; i++) {
        const struct record *record = &entries_at(group, i)->record;
        for (size_t at = 0; at < MIN(record->size, 4 * CACHE_LINE); at += CACHE_LINE)
            __builtin_prefetch(record->data + at);
    }
}

/* Several shards may do this to one row at once. */
static void note_match(struct right_row *row)
{
    if (!__atomic_load_n(&row->matched, __ATOMIC_RELAXED))
        __atomic_store_n(&row->matched, true, __ATOMIC_RELAXED);
}

/* Partners are written in the order of their file. */
static bool write_partners(struct join *join, const struct lookup *lookup, struct error *error)
{
    struct broadcast *self = join->strategy;
    const struct record *left = &lookup->left.entry->record;
    struct steps partners = lookup->partners;
    if (partners.count > 1 && writes_pairs(join))
        partners = steps_by_number(partners, &self->partners);
    for (size_t i = 0; i < partners.count && writes_pairs(join); i++) {
        if (keeps_lone_right(join))
            note_match(partners.items[i].row);
        if (!outcome_pair(join, left, partners.items[i].row, error))
            return false;
    }
    return outcome_left(join, left, partners.count != 0, error);
}

static bool write_group(struct join *join, const struct lookup *lookups, size_t count,
                        struct error *error)
{
    for (const struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        bool written = join->is_asof ? outcome_answers(join, &lookup->left, lookup->answers, error)
                                     : write_partners(join, lookup, error);
        if (!written)
            return false;
    }
    return true;
}

/* The group that is `behind` groups before number `newest`. It is empty if there is no such one. */
static inline struct entries group_at(struct entries entries, size_t newest, size_t behind)
{
    size_t start = newest < behind ? entries.count : (newest - behind) * GROUP_SIZE;
    start = MIN(start, entries.count);
    return entries_range(entries, start, MIN(GROUP_SIZE, entries.count - start));
}

/* A group goes through four stages, each of which starts the cache misses of the next. While those
 * are under way, other groups are in other stages. */
static bool take_left(struct join *join, struct entries entries, struct error *error)
{
    enum {
        GAP = 2, /* Groups from one stage to the next. */
        LOOK_UP = 2 * GAP,
        WRITE = 3 * GAP,
        RING = 4 * GAP
    };
    const struct broadcast *self = join->strategy;
    struct lookup lookups[RING][GROUP_SIZE] = {0};
    for (size_t newest = 0; newest <= entries.count / GROUP_SIZE + WRITE; newest++) {
        prefetch_slots(self, group_at(entries, newest, 0));
        prefetch_keys(self, group_at(entries, newest, GAP), lookups[(newest - GAP) % RING]);
        look_up_group(join, group_at(entries, newest, LOOK_UP), lookups[(newest - LOOK_UP) % RING]);
        if (!write_group(join, lookups[(newest - WRITE) % RING],
                         group_at(entries, newest, WRITE).count, error))
            return false;
    }
    return true;
}

/* The rows that nothing has matched are written last, in the order of their file. */
static bool finish(struct join *join, struct error *error)
{
    const struct broadcast *self = join->strategy;
    struct sort_slot *lone = NULL;
    size_t count = 0, capacity = 0;
    for (const struct kept_indexes *kept = self->kept; kept < self->kept + self->kept_count;
         kept++) {
        for (size_t i = 0; i < kept->row_count; i++) {
            struct right_row *row = kept->rows[i].item;
            if (row->matched)
                continue;
            ARRAY_RESERVE(lone, capacity, count + 1);
            lone[count++] = (struct sort_slot){.prefix = row->number, .item = row};
        }
    }
    if (count)
        prefix_sort_in_tasks(lone, count, NULL);
    bool written = true;
    for (size_t i = 0; written && i < count; i++) {
        __builtin_prefetch(lone[MIN(i + 2 * (size_t)GROUP_SIZE, count - 1)].item);
        written = outcome_lone_right(join, lone[i].item, error);
    }
    memory_free(lone);
    return written;
}

/* Shards */

static bool can_share_left(const struct join *join)
{
    const struct broadcast *self = join->strategy;
    return self->indexes && (!writes_pairs(join) || self->most_partners <= MOST_SHARED_PARTNERS);
}

static void close_share(struct join *join)
{
    memory_free(((struct broadcast *)join->strategy)->partners.items);
}

static void share(struct join *shard, struct join *whole)
{
    static const struct strategy_type type = {
        .take_right = take_shared_right, .take_left = take_left, .close = close_share};
    const struct broadcast *model = whole->strategy;
    struct broadcast *self = arena_alloc(&shard->context->arena, sizeof *self);
    *self = (struct broadcast){.indexes = model->indexes, .index_count = model->index_count};
    shard->type = &type;
    shard->strategy = self;
    if (!self->indexes)
        divided_init(&shard->rights, whole->rights.count, SIZE_MAX, whole->rights.has_places);
}

const struct strategy_type broadcast_type = {
    .take_right = take_right,
    .take_left = take_left,
    .end_side = end_side,
    .finish = finish,
    .close = close_broadcast,
    .can_share_left = can_share_left,
    .share = share,
};

void broadcast_open(struct join *join)
{
    struct budget *budget = &join->context->budget;
    join->type = &broadcast_type;
    join->strategy = memory_zeroed(1, sizeof(struct broadcast));
    divided_init(&join->rights, divided_count_for(budget->limit), SIZE_MAX, join->config->unique);
    if (join->config->strategy == STRATEGY_BROADCAST)
        budget->advice = "leave out --strategy broadcast, so that the join can go to disk";
    else
        budget->advice = NULL;
}
