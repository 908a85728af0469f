#include "ops/metric/answer.h"

enum {
    MOST_PERIODS = 1000000
};

/* The measures over the last so many periods. */
struct span_total {
    int64_t periods;
    struct aggregates needed; /* A shallow copy, with only the states that are used. */
    struct accumulator *accumulator;
    struct value *results;
    struct buffer text;
};

struct group_state {
    struct slice group;
    struct value *values;
    struct accumulator *running; /* Over all the periods so far. */
    int64_t first_period;
};

struct answer {
    const struct question *question;
    struct cube *cube;
    struct aggregates *aggregates;
    struct report *report;
    size_t *places; /* Of the question's measures among the cube's. */
    struct span_total *totals;
    size_t count, capacity;
    struct group_state *groups;
    size_t group_count, group_capacity;
    struct expr_context context;
    struct arena arena, results;
};

static struct span_total *total_for(struct answer *answer, int64_t periods)
{
    for (size_t i = 0; i < answer->count; i++)
        if (answer->totals[i].periods == periods)
            return &answer->totals[i];
    const struct aggregates *all = answer->aggregates;
    ARRAY_RESERVE(answer->totals, answer->capacity, answer->count + 1);
    struct span_total *total = &answer->totals[answer->count++];
    *total = (struct span_total){
        periods, *all, arena_zeroed(&answer->arena, all->size),
        .results = arena_alloc(&answer->arena, all->count * sizeof *total->results)};
    total->needed.states = arena_alloc(&answer->arena, all->state_count * sizeof *all->states);
    total->needed.state_count = 0;
    return total;
}

static void plan_totals(struct answer *answer, const struct formula *formula)
{
    for (size_t i = 0; i < formula->metric->parts.count; i++)
        plan_totals(answer, &formula->parts[i]);
    if (formula->parts)
        return;
    struct aggregates *needed = &total_for(answer, formula->periods)->needed;
    const struct aggregate *aggregate =
        &answer->aggregates->items[answer->places[formula->measure]];
    bool is_new = aggregate->field.size;
    for (size_t i = 0; is_new && i < needed->state_count; i++)
        is_new = needed->states[i].offset != answer->aggregates->states[aggregate->state].offset;
    if (is_new)
        needed->states[needed->state_count++] = answer->aggregates->states[aggregate->state];
}

static bool evaluate(struct answer *answer, const struct formula *formula, struct value *result,
                     struct error *error)
{
    if (!formula->parts) {
        *result = total_for(answer, formula->periods)->results[answer->places[formula->measure]];
        return true;
    }
    struct cell *cells =
        arena_zeroed(&answer->results, formula->metric->parts.count * sizeof *cells);
    for (size_t i = 0; i < formula->metric->parts.count; i++)
        if (!evaluate(answer, &formula->parts[i], &cells[i].value, error))
            return false;
    answer->context.fields = cells;
    return expr_evaluate(formula->metric->expr, &answer->context, result, error) ||
           error_prefix(error, "metric %s: ", formula->metric->name.data);
}

/* The totals have their results. */
static bool write_row(struct answer *answer, const struct value *values, int64_t period,
                      struct error *error)
{
    const struct question *question = answer->question;
    arena_reset(&answer->results);
    for (size_t i = 0; i < question->by.count; i++)
        report_value(answer->report, values[i]);
    if (question->grain.number) {
        report_time(answer->report, grain_start(&question->grain, period));
        report_time(answer->report, grain_end(&question->grain, period));
    }
    for (size_t i = 0; i < question->metrics.count; i++) {
        struct value result;
        if (!evaluate(answer, &question->formulas[i], &result, error))
            return false;
        report_value(answer->report, result);
    }
    return report_write(answer->report, error);
}

static bool write_cell(void *context, int64_t period, struct slice group, struct error *error)
{
    struct answer *answer = context;
    struct accumulator *cell = cube_find(answer->cube, period, group);
    accumulator_results(answer->aggregates, cell ? cell : answer->totals->accumulator,
                        answer->totals->results, &answer->totals->text);
    return write_row(answer, answer->cube->values, period, error);
}

static bool note_group(void *context, int64_t period, struct slice group, struct error *error)
{
    struct answer *answer = context;
    (void)error;
    if ((answer->group_count &&
         slice_equal(answer->groups[answer->group_count - 1].group, group)) ||
        (answer->question->by.count && !cube_find(answer->cube, period, group)))
        return true;
    struct value *values = arena_alloc(&answer->arena, answer->question->by.count * sizeof *values);
    for (size_t i = 0; i < answer->question->by.count; i++) {
        values[i] = answer->cube->values[i];
        values[i].data = arena_copy(&answer->arena, value_spelling(&values[i])).data;
    }
    ARRAY_RESERVE(answer->groups, answer->group_capacity, answer->group_count + 1);
    answer->groups[answer->group_count++] =
        (struct group_state){arena_copy(&answer->arena, group), values,
                             arena_zeroed(&answer->arena, answer->aggregates->size), period};
    return true;
}

/* A running total takes in what it lacks, which before the first row is every earlier period. */
static bool write_accumulated(struct answer *answer, struct group_state *state, int64_t period,
                              bool is_first, struct error *error)
{
    for (struct span_total *total = answer->totals; total < answer->totals + answer->count;
         total++) {
        bool runs = total->periods == ALL_PERIODS;
        struct accumulator *sum = runs ? state->running : total->accumulator;
        int64_t from = !runs      ? time_subtract(period, total->periods - 1)
                       : is_first ? INT64_MIN
                                  : period;
        if (!runs)
            accumulator_clear(answer->aggregates, sum);
        for (from = MAX(from, state->first_period); from <= MIN(period, answer->cube->last_period);
             from++) {
            const struct accumulator *cell = cube_find(answer->cube, from, state->group);
            if (cell)
                accumulator_merge(&total->needed, sum, cell);
        }
        accumulator_results(answer->aggregates, sum, total->results, &total->text);
    }
    return write_row(answer, state->values, period, error) &&
           workspace_relieve(answer->cube->order.workspace, error);
}

/* Every group gets every period. */
static bool write_cumulative(struct answer *answer, struct error *error)
{
    const struct question *question = answer->question;
    struct cube *cube = answer->cube;
    int64_t first = question->since == TIME_MIN ? cube->first_period
                                                : grain_period(&cube->grain, question->since);
    int64_t last = question->until == TIME_MAX ? cube->last_period
                                               : grain_period(&cube->grain, question->until - 1);
    if (first <= last && last - first >= MOST_PERIODS)
        return error_data(error,
                          "a cumulative metric fills every period, and these would be %s; narrow "
                          "--since and --until, or use a coarser --grain",
                          phrase_count((uint64_t)(last - first + 1)).text);
    bool written = cube_each(cube, true, note_group, answer, error) &&
                   (question->by.count || note_group(answer, INT64_MAX, SLICE(""), error));
    for (int64_t period = first; written && period <= last; period++)
        for (size_t i = 0; written && i < answer->group_count; i++)
            written = write_accumulated(answer, &answer->groups[i], period, period == first, error);
    return written;
}

bool answer_write(const struct question *question, struct cube *cube, struct report *report,
                  const struct context *context, struct error *error)
{
    struct answer answer = {question, cube, &cube->measures->aggregates, .report = report};
    answer.context = (struct expr_context){.time_format = context->inputs[0].time_format,
                                           .zone = context->time_style.zone,
                                           .arena = &answer.results};
    answer.places = arena_alloc(&answer.arena, question->measures.count * sizeof *answer.places);
    for (size_t i = 0; i < question->measures.count; i++)
        answer.places[i] = (size_t)measures_find(cube->measures, &question->measures.items[i]);
    for (size_t i = 0; i < question->metrics.count; i++)
        plan_totals(&answer, &question->formulas[i]);
    bool written = question->most_periods ? write_cumulative(&answer, error)
                   : question->by.count || question->grain.number
                       ? cube_each(cube, false, write_cell, &answer, error)
                       : write_cell(&answer, 0, SLICE(""), error);
    for (size_t i = 0; i < answer.group_count; i++)
        accumulator_clear(answer.aggregates, answer.groups[i].running);
    for (size_t i = 0; i < answer.count; i++) {
        accumulator_clear(answer.aggregates, answer.totals[i].accumulator);
        buffer_release(&answer.totals[i].text);
    }
    memory_free(answer.groups);
    memory_free(answer.totals);
    buffer_release(&answer.context.scratch);
    arena_release(&answer.arena);
    arena_release(&answer.results);
    return written;
}
