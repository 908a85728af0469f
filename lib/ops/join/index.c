#include "ops/join/index.h"

#include <assert.h>

static_assert(sizeof(struct index_slot) == INDEX_WORD && sizeof(struct index_key) == INDEX_WORD,
              "each takes a word of the block");

enum {
    KEYS_IN_BUCKET = 5 /* On average. */
};

const struct index_key *index_search(const struct index *index, const struct map_key *wanted)
{
    for (size_t i = index_first_slot(index, wanted->hash); index->slots[i].place;
         i = index_next_slot(index, i)) {
        const struct index_key *key = index_key_at(index, index->slots[i].place);
        if ((index->slots[i].tag ^ index_tag(wanted->hash)) < INDEX_SIZES &&
            index_key_is(key, wanted->bytes))
            return key;
    }
    return NULL;
}

/* The rows of one key. Groups are linked in the order of their first rows. */
struct group {
    struct map_key key;
    struct group *next;
    size_t count;
    struct right_row **rows;
};

size_t indexer_cost_of_row(size_t rule_count, bool is_asof)
{
    return (4 + (is_asof ? 2 * rule_count : 0)) * sizeof(struct step);
}

static bool read_rows(struct indexer *self, const struct divided_rows *divided, size_t partition,
                      struct error *error)
{
    ARRAY_RESERVE(self->rows, self->row_capacity, divided_size_of(divided, partition).rows);
    self->row_count = 0;
    for (size_t i = 0; i < divided->source_count; i++) {
        while (partitions_unread(divided->sources[i], partition)) {
            struct slice item = partitions_read(divided->sources[i], partition, error);
            if (!item.data)
                return false;
            if (self->copies_rows)
                item = arena_copy(&self->scratch, item);
            struct right_row *row = (struct right_row *)item.data;
            self->rows[self->row_count++] = (struct sort_slot){.prefix = row->number, .item = row};
        }
    }
    if (divided->source_count > 1)
        prefix_sort(self->rows, self->row_count, NULL);
    return true;
}

static void note_repeat(struct indexer *self, const struct divided_rows *divided,
                        const struct right_row *row)
{
    self->has_repeat = true;
    self->repeat_number = row->number;
    self->repeat_key.size = 0;
    buffer_add(&self->repeat_key, divided_key_of(row));
    if (divided->has_places)
        self->repeat_place = divided_place_of(row);
}

/* Returns the first group. The prefix of each row's slot becomes its group, or 0 if it has no key.
 */
static struct group *find_groups(struct indexer *self, const struct divided_rows *divided)
{
    struct group *first = NULL, **link = &first;
    size_t last_count = self->groups.count;
    map_release(&self->groups);
    map_reserve(&self->groups, MIN(last_count + last_count / 8, self->row_count));
    for (size_t i = 0; i < self->row_count; i++) {
        const struct right_row *row = self->rows[i].item;
        struct slice bytes = divided_key_of(row);
        self->rows[i].prefix = 0;
        if (!bytes.data)
            continue;
        struct map_key key = map_key_of(bytes);
        struct group *group = map_find(&self->groups, &key);
        if (!group) {
            group = *link = arena_alloc(&self->scratch, sizeof *group);
            *group = (struct group){.key = key};
            link = &group->next;
            map_insert(&self->groups, &group->key);
        } else if (UNLIKELY(!self->has_repeat || row->number < self->repeat_number)) {
            note_repeat(self, divided, row);
        }
        group->count++;
        self->rows[i].prefix = (uintptr_t)group;
    }
    return first;
}

static void fill_groups(struct indexer *self, struct group *first)
{
    if (!self->grouped || self->row_count > self->grouped_capacity)
        self->grouped =
            memory_grow(self->grouped, &self->grouped_capacity, self->row_count, sizeof(void *));
    struct right_row **next = self->grouped;
    for (struct group *group = first; group; group = group->next) {
        group->rows = next;
        next += group->count;
        group->count = 0;
    }
    for (size_t i = 0; i < self->row_count; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        struct group *group = (struct group *)(uintptr_t)self->rows[i].prefix;
        if (group)
            group->rows[group->count++] = self->rows[i].item;
    }
}

static void put_steps(struct buffer *block, struct slice key, struct steps steps)
{
    struct index_key head = {.size = (uint32_t)key.size, .step_count = (uint32_t)steps.count};
    size_t head_size = sizeof head + index_whole_words(key.size);
    size_t steps_size = steps.count * sizeof *steps.items;
    char *to = buffer_reserve(block, head_size + steps_size);
    slice_copy(mempcpy(to, &head, sizeof head), key);
    if (steps.count)
        slice_copy(to + head_size, (struct slice){(const char *)steps.items, steps_size});
    block->size += head_size + steps_size;
}

static void put_slot(struct indexer *self, size_t bucket_count, uint64_t hash, size_t key_start)
{
    struct index_slot *slots = (struct index_slot *)self->block.data;
    struct index index = {slots, bucket_count};
    size_t i = index_first_slot(&index, hash);
    while (slots[i].place)
        i = index_next_slot(&index, i);
    size_t size = (self->block.size - key_start + INDEX_SIZE_STEP - 1) / INDEX_SIZE_STEP;
    slots[i] = (struct index_slot){.place = (uint32_t)(key_start / INDEX_WORD),
                                   .tag = index_tag(hash) + (uint32_t)MIN(size, INDEX_SIZES - 1)};
}

static void put_key(struct indexer *self, const struct group *group)
{
    for (size_t rule = 0; rule < self->rule_count; rule++) {
        struct steps steps = step_maker_run(&self->steps, &self->rules[rule], self->is_asof,
                                            group->rows, group->count);
        put_steps(&self->block, rule ? SLICE("") : group->key.bytes, steps);
        if (!self->is_asof && steps.count > self->most_partners)
            self->most_partners = MAX(self->most_partners, steps_most_partners(steps, self->rules));
    }
}

bool indexer_run(struct indexer *indexer, const struct divided_rows *divided, size_t partition,
                 struct index *index, struct error *error)
{
    arena_reset(&indexer->scratch);
    if (!read_rows(indexer, divided, partition, error))
        return false;
    struct group *first = find_groups(indexer, divided);
    fill_groups(indexer, first);

    struct buffer *block = &indexer->block;
    size_t bucket_count = indexer->groups.count / KEYS_IN_BUCKET + 1;
    block->size = 0;
    buffer_repeat(block, 0, bucket_count * INDEX_BUCKET * sizeof(struct index_slot));
    for (const struct group *group = first; group; group = group->next) {
        size_t start = block->size;
        put_key(indexer, group);
        put_slot(indexer, bucket_count, group->key.hash, start);
    }
    if (block->size / INDEX_WORD > UINT32_MAX)
        return error_data(error, "the right side has too many rows of one key to look them up in "
                                 "memory; lower --memory, so that they are sorted on disk");
    *index = (struct index){(const struct index_slot *)block->data, bucket_count};
    return true;
}

struct index indexer_keep(const struct indexer *indexer, struct index index, struct arena *arena)
{
    const struct buffer *block = &indexer->block;
    char *room = arena_alloc(arena, block->size + CACHE_LINE);
    index.slots = memcpy(room + -(uintptr_t)room % CACHE_LINE, block->data, block->size);
    return index;
}

const struct indexer *indexer_with_first_repeat(const struct indexer *a, const struct indexer *b)
{
    if (!b->has_repeat)
        return a;
    return a && a->repeat_number < b->repeat_number ? a : b;
}

void indexer_release(struct indexer *indexer)
{
    memory_free(indexer->rows);
    buffer_release(&indexer->repeat_key);
    map_release(&indexer->groups);
    memory_free(indexer->grouped);
    step_maker_release(&indexer->steps);
    buffer_release(&indexer->block);
    arena_release(&indexer->scratch);
}
