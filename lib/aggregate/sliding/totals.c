/* The slides that take a fact out by undoing what it added. */
#include "aggregate/sliding/slide.h"
#include "value/key.h"

/* The order of equal times goes in as a rank too, since a state that is saved keeps only that. */
static void enter_plain(const struct slide *slide, void *own, const struct fact *fact)
{
    const struct state_type *type = slide->state_type;
    const struct cell *cell = &fact->cells[slide->slot];
    if (!type->add_ranked) {
        type->add(own, cell, fact->moment);
        return;
    }
    uint64_t rank = __builtin_bswap64(fact->moment.arrival);
    type->add_ranked(own, cell, fact->moment, (struct slice){(const char *)&rank, sizeof rank});
}

static void leave_plain(const struct slide *slide, void *own, const struct fact *fact)
{
    slide->state_type->remove(own, &fact->cells[slide->slot]);
}

static struct value write_plain(const struct slide *slide, void *own,
                                const struct aggregate *aggregate, struct buffer *out)
{
    if (aggregate->function->type != slide->state_type) /* An increase, as the sum of its steps. */
        return write_sum(aggregate, own, out);
    return aggregate->function->write(aggregate, own, out);
}

static void release_plain(const struct slide *slide, void *own)
{
    if (slide->state_type->release)
        slide->state_type->release(own);
}

const struct slide_type plain_slide = {
    .ends_in_state = true,
    .enter = enter_plain,
    .leave = leave_plain,
    .write = write_plain,
    .release = release_plain,
};

/* A sum has as many decimals as the longest of its terms, so it loses some when that one leaves. */
struct sliding_sum {
    struct scales scales;
    uint64_t state[];
};

static void enter_sum(const struct slide *slide, void *own, const struct fact *fact)
{
    struct sliding_sum *sum = own;
    scales_add(&sum->scales, &fact->cells[slide->slot]);
    sum_state.add(sum->state, &fact->cells[slide->slot], fact->moment);
}

static void leave_sum(const struct slide *slide, void *own, const struct fact *fact)
{
    struct sliding_sum *sum = own;
    sum_state.remove(sum->state, &fact->cells[slide->slot]);
    if (scales_remove(&sum->scales, &fact->cells[slide->slot]))
        sum_trim(sum->state, scales_greatest(&sum->scales));
}

static struct value write_sliding_sum(const struct slide *slide, void *own,
                                      const struct aggregate *aggregate, struct buffer *out)
{
    return write_plain(slide, ((struct sliding_sum *)own)->state, aggregate, out);
}

static void release_sum(const struct slide *slide, void *own)
{
    struct sliding_sum *sum = own;
    scales_release(&sum->scales);
    release_plain(slide, sum->state);
}

const struct slide_type sum_slide = {
    .size = sizeof(struct sliding_sum),
    .ends_in_state = true,
    .enter = enter_sum,
    .leave = leave_sum,
    .write = write_sliding_sum,
    .release = release_sum,
};

/* The slide of distinct is a map of these. */
struct counted_value {
    struct map_key key;
    uint64_t count;
};

static struct counted_value *find_or_add(struct map *values, const struct cell *cell)
{
    struct arena arena = {0};
    struct map_key key = map_key_of(key_of_value(&cell->value, &arena));
    struct counted_value *value = map_find(values, &key);
    if (!value)
        value = map_add_copy(values, key, sizeof *value);
    if (arena.chunk)
        arena_release(&arena);
    return value;
}

static void enter_distinct(const struct slide *slide, void *own, const struct fact *fact)
{
    find_or_add(own, &fact->cells[slide->slot])->count++;
}

static void leave_distinct(const struct slide *slide, void *own, const struct fact *fact)
{
    struct counted_value *value = find_or_add(own, &fact->cells[slide->slot]);
    if (--value->count)
        return;
    map_remove(own, &value->key);
    memory_free(value);
}

static struct value write_distinct_count(const struct slide *slide, void *own,
                                         const struct aggregate *aggregate, struct buffer *out)
{
    (void)slide;
    uint64_t count = ((const struct map *)own)->count;
    return write_count(aggregate, &count, out);
}

static void release_distinct(const struct slide *slide, void *own)
{
    (void)slide;
    map_release_items(own);
}

const struct slide_type distinct_slide = {
    .size = sizeof(struct map),
    .enter = enter_distinct,
    .leave = leave_distinct,
    .write = write_distinct_count,
    .release = release_distinct,
};
