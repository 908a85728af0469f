/* The slides that cannot undo a fact, and so keep all that are in the frame in a ranked set. For
 * min and its like the set's first fact is the one chosen; a percentile is found by its rank. */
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

/* The result of an accumulator that has only the set's first `count` facts. */
static struct value write_first(const struct slide *slide, const struct ranked_set *facts,
                                size_t count, const struct aggregate *aggregate, struct buffer *out)
{
    const struct state_type *type = slide->state_type;
    uint64_t state[32];
    assert(type->size <= sizeof state);
    memset(state, 0, type->size);
    for (size_t rank = 0; rank < MIN(count, facts->count); rank++) {
        const struct fact *fact = ranked_set_at(facts, rank);
        type->add(state, cell_in(slide, fact), fact->moment);
    }
    struct value result = aggregate->function->write(aggregate, state, out);
    type->release(state);
    return result;
}

static struct value write_chosen(const struct slide *slide, void *own,
                                 const struct aggregate *aggregate, struct buffer *out)
{
    return write_first(slide, own, 1, aggregate, out);
}

static struct value write_all(const struct slide *slide, void *own,
                              const struct aggregate *aggregate, struct buffer *out)
{
    return write_first(slide, own, SIZE_MAX, aggregate, out);
}

const struct slide_type choice_slide = {
    .size = sizeof(struct ranked_set),
    .enter = enter,
    .leave = leave,
    .write = write_chosen,
    .release = release,
};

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
        percentile_interpolate(&low, &high, &place.fraction, numbers->scales.items[0].scale, out);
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
