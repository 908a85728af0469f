/* The slides that cannot undo a fact, and so keep facts in order. collect and the percentiles have
 * all that are in the frame in a ranked set. min and its like have only those that may yet be
 * chosen. */
#include <assert.h>

#include "aggregate/sliding/slide.h"
#include "base/containers/ranked_set.h"

static const struct cell *cell_in(const void *slide, const void *fact)
{
    return &((const struct fact *)fact)->cells[((const struct slide *)slide)->slot];
}

static int earliest_first(const void *slide, const void *a, const void *b)
{
    (void)slide;
    return moment_compare(((const struct fact *)a)->moment, ((const struct fact *)b)->moment);
}

static int latest_first(const void *slide, const void *a, const void *b)
{
    return earliest_first(slide, b, a);
}

static int compare_cells(const void *slide, const void *a, const void *b)
{
    const struct cell *first = cell_in(slide, a), *second = cell_in(slide, b);
    bool are_plain = cell_kind(first) == VALUE_IS_NUMBER && !first->number.wide &&
                     !second->number.wide && first->number.scale == second->number.scale;
    if (LIKELY(are_plain))
        return COMPARE(first->number.coefficient, second->number.coefficient);
    return cell_compare(first, second);
}

static int least_first(const void *slide, const void *a, const void *b)
{
    int order = compare_cells(slide, a, b);
    return order ? order : earliest_first(slide, a, b);
}

static int greatest_first(const void *slide, const void *a, const void *b)
{
    int order = compare_cells(slide, b, a);
    return order ? order : earliest_first(slide, a, b);
}

static int preferred_spelling_first(const void *slide, const void *a, const void *b)
{
    int order = choice_compare_spellings(&cell_in(slide, a)->value, &cell_in(slide, b)->value);
    return order ? order : earliest_first(slide, a, b);
}

static int minimum_first(const void *slide, const void *a, const void *b)
{
    int order = compare_cells(slide, a, b);
    return order ? order : preferred_spelling_first(slide, a, b);
}

static int maximum_first(const void *slide, const void *a, const void *b)
{
    int order = compare_cells(slide, b, a);
    return order ? order : preferred_spelling_first(slide, a, b);
}

static struct ranked_order order_of(const struct slide *slide)
{
    const struct state_type *type = slide->state_type;
    struct ranked_order order = {.compare = least_first, .context = slide};
    if (type == &least_state)
        order.compare = minimum_first;
    else if (type == &greatest_state)
        order.compare = maximum_first;
    else if (type == &arg_max_state)
        order.compare = greatest_first;
    else if (type == &first_state || type == &collect_state)
        order.compare = earliest_first;
    else if (type == &last_state)
        order.compare = latest_first;
    return order;
}

static void enter(const struct slide *slide, void *own, const struct fact *fact)
{
    ranked_set_add(own, order_of(slide), fact);
}

static void leave(const struct slide *slide, void *own, const struct fact *fact)
{
    ranked_set_remove(own, order_of(slide), fact);
}

static void release(const struct slide *slide, void *own)
{
    (void)slide;
    ranked_set_release(own);
}

/* Results come of an accumulator's state that is given just the facts that matter. */
enum {
    STATE_WORDS = 32
};

static void begin_state(const struct slide *slide, uint64_t *state)
{
    assert(slide->state_type->size <= STATE_WORDS * sizeof *state);
    memset(state, 0, slide->state_type->size);
}

static void add_to_state(const struct slide *slide, uint64_t *state, const struct fact *fact)
{
    slide->state_type->add(state, cell_in(slide, fact), fact->moment);
}

static struct value end_state(const struct slide *slide, uint64_t *state,
                              const struct aggregate *aggregate, struct buffer *out)
{
    struct value result = aggregate->function->write(aggregate, state, out);
    slide->state_type->release(state);
    return result;
}

/* A fact can never be chosen once a later one beats it, since that will leave after it. So of those
 * that come in order, the ones that are left are both oldest first and best first. */
struct candidates {
    const struct fact **items;
    size_t first, end, capacity;
    struct ranked_set out_of_order;
};

static void enter_candidate(const struct slide *slide, void *own, const struct fact *fact)
{
    struct candidates *queue = own;
    if (fact->is_out_of_order) {
        enter(slide, &queue->out_of_order, fact);
        return;
    }
    struct ranked_order order = order_of(slide);
    while (queue->end > queue->first &&
           order.compare(slide, fact, queue->items[queue->end - 1]) < 0)
        queue->end--;
    if (queue->first > queue->end / 2) {
        queue->end -= queue->first;
        memmove(queue->items, queue->items + queue->first, queue->end * sizeof(void *));
        queue->first = 0;
    }
    if (queue->end == queue->capacity)
        queue->items = memory_grow(queue->items, &queue->capacity, queue->end + 3, sizeof(void *));
    queue->items[queue->end++] = fact;
}

static void leave_candidate(const struct slide *slide, void *own, const struct fact *fact)
{
    struct candidates *queue = own;
    if (fact->is_out_of_order)
        leave(slide, &queue->out_of_order, fact);
    else if (queue->first < queue->end && queue->items[queue->first] == fact)
        queue->first++;
}

static struct value write_chosen(const struct slide *slide, void *own,
                                 const struct aggregate *aggregate, struct buffer *out)
{
    const struct candidates *queue = own;
    const struct fact *best = queue->first < queue->end ? queue->items[queue->first] : NULL;
    if (queue->out_of_order.count) {
        const struct fact *other = ranked_set_at(&queue->out_of_order, 0);
        if (!best || order_of(slide).compare(slide, other, best) < 0)
            best = other;
    }
    uint64_t state[STATE_WORDS];
    begin_state(slide, state);
    if (best)
        add_to_state(slide, state, best);
    return end_state(slide, state, aggregate, out);
}

static void release_candidates(const struct slide *slide, void *own)
{
    struct candidates *queue = own;
    memory_free(queue->items);
    release(slide, &queue->out_of_order);
}

const struct slide_type choice_slide = {
    .size = sizeof(struct candidates),
    .enter = enter_candidate,
    .leave = leave_candidate,
    .write = write_chosen,
    .release = release_candidates,
};

static struct value write_all(const struct slide *slide, void *own,
                              const struct aggregate *aggregate, struct buffer *out)
{
    const struct ranked_set *facts = own;
    uint64_t state[STATE_WORDS];
    begin_state(slide, state);
    for (size_t rank = 0; rank < facts->count; rank++)
        add_to_state(slide, state, ranked_set_at(facts, rank));
    return end_state(slide, state, aggregate, out);
}

const struct slide_type collect_slide = {
    .size = sizeof(struct ranked_set),
    .enter = enter,
    .leave = leave,
    .write = write_all,
    .release = release,
};

struct sliding_numbers {
    struct ranked_set facts;
    struct scales scales;
};

static void enter_number(const struct slide *slide, void *own, const struct fact *fact)
{
    struct sliding_numbers *numbers = own;
    enter(slide, &numbers->facts, fact);
    scales_add(&numbers->scales, cell_in(slide, fact));
}

static void leave_number(const struct slide *slide, void *own, const struct fact *fact)
{
    struct sliding_numbers *numbers = own;
    leave(slide, &numbers->facts, fact);
    scales_remove(&numbers->scales, cell_in(slide, fact));
}

static struct exact number_at(const struct slide *slide, const struct ranked_set *facts,
                              size_t rank)
{
    const struct cell *cell = cell_in(slide, ranked_set_at(facts, rank));
    return exact_of_number(&cell->number, &cell->value);
}

static struct value write_sliding_percentile(const struct slide *slide, void *own,
                                             const struct aggregate *aggregate, struct buffer *out)
{
    const struct sliding_numbers *numbers = own;
    if (!numbers->facts.count)
        return result_of_type(VALUE_NULL);
    struct percentile_place place = percentile_place_among(aggregate, numbers->facts.count);
    struct exact low = number_at(slide, &numbers->facts, place.rank);
    struct exact high = number_at(slide, &numbers->facts, place.next);
    struct value result =
        percentile_interpolate(&low, &high, &place.fraction, scales_least(&numbers->scales), out);
    exact_release(&low);
    exact_release(&high);
    return result;
}

static void release_numbers(const struct slide *slide, void *own)
{
    struct sliding_numbers *numbers = own;
    release(slide, &numbers->facts);
    scales_release(&numbers->scales);
}

const struct slide_type percentile_slide = {
    .size = sizeof(struct sliding_numbers),
    .enter = enter_number,
    .leave = leave_number,
    .write = write_sliding_percentile,
    .release = release_numbers,
};
