#include "ops/metric/answer.h"

#include <assert.h>

enum {
    MOST_PERIODS = 1000000
};

/* One source's measures over so many periods, which end `shift` periods before the row's. */
struct span_total {
    struct cube *cube;
    struct aggregates *aggregates;
    int64_t periods, shift;
    struct aggregates needed; /* A shallow copy, with only the states that are used. */
    struct accumulator *accumulator;
    struct value *results;
    struct buffer text;
};

struct group_state {
    struct slice group;
    struct value *values;
    struct accumulator **running; /* For each total that is over all the periods so far; or NULL. */
    int64_t first_period;
};

struct answer {
    const struct question *question;
    struct cube *const *cubes;
    struct cube *outline; /* It has a cell wherever any of them has. With one source, it is that. */
    struct report *report;
    size_t *places; /* Of the question's measures among those of their cubes. */
    struct span_total *totals;
    size_t count, capacity;
    struct group_state *groups;
    size_t group_count, group_capacity;
    struct expr_context context;
    struct arena arena, results;
};

static struct span_total *total_for(struct answer *answer, const struct formula *formula)
{
    struct cube *cube = answer->cubes[formula->metric->source->number];
    for (struct span_total *total = answer->totals; total && total < answer->totals + answer->count;
         total++)
        if (total->cube == cube && total->periods == formula->periods &&
            total->shift == formula->shift)
            return total;
    struct aggregates *all = &cube->measures->aggregates;
    ARRAY_RESERVE(answer->totals, answer->capacity, answer->count + 1);
    struct span_total *total = &answer->totals[answer->count++];
    *total = (struct span_total){
        .cube = cube,
        .aggregates = all,
        .periods = formula->periods,
        .shift = formula->shift,
        .needed = *all,
        .accumulator = arena_zeroed(&answer->arena, all->size),
        .results = arena_alloc(&answer->arena, all->count * sizeof *total->results)};
    total->needed.states = arena_alloc(&answer->arena, all->state_count * sizeof *all->states);
    total->needed.state_count = 0;
    return total;
}

/* Makes a total for each span of periods in the formula, and notes the states that it needs. */
static void plan_totals(struct answer *answer, const struct formula *formula)
{
    for (size_t i = 0; i < formula->metric->parts.count; i++)
        plan_totals(answer, &formula->parts[i]);
    if (formula->parts)
        return;
    struct span_total *total = total_for(answer, formula);
    struct aggregates *needed = &total->needed;
    const struct aggregate *aggregate = &total->aggregates->items[answer->places[formula->measure]];
    if (!aggregate->field.size) /* A count of rows has no state of its own. */
        return;
    for (size_t i = 0; i < needed->state_count; i++)
        if (needed->states[i].offset == total->aggregates->states[aggregate->state].offset)
            return;
    needed->states[needed->state_count++] = total->aggregates->states[aggregate->state];
}

static bool evaluate(struct answer *answer, const struct formula *formula, struct value *result,
                     struct error *error)
{
    if (!formula->parts) {
        *result = total_for(answer, formula)->results[answer->places[formula->measure]];
        return true;
    }
    struct cell *cells =
        arena_zeroed(&answer->results, formula->metric->parts.count * sizeof *cells);
    for (size_t i = 0; i < formula->metric->parts.count; i++)
        if (!evaluate(answer, &formula->parts[i], &cells[i].value, error))
            return false;
    answer->context.fields = cells;
    if (!expr_evaluate(formula->metric->expr, &answer->context, result, error))
        return error_prefix(error, "metric %s: ", formula->metric->name.data);
    return true;
}

/* The caller has put the row's results in the totals. `values` are its dimensions. */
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
    for (struct span_total *total = answer->totals; total < answer->totals + answer->count;
         total++) {
        struct accumulator *cell = cube_find(total->cube, period, group);
        accumulator_results(total->aggregates, cell ? cell : total->accumulator, total->results,
                            &total->text);
    }
    if (answer->outline != answer->totals->cube)
        cube_find(answer->outline, period, group);
    return write_row(answer, answer->outline->values, period, error);
}

/* Lists the group, unless it is the last one listed. A group's cells come together. */
static bool note_group(void *context, int64_t period, struct slice group, struct error *error)
{
    struct answer *answer = context;
    (void)error;
    if (answer->group_count && slice_equal(answer->groups[answer->group_count - 1].group, group))
        return true;
    if (answer->question->by.count && !cube_find(answer->outline, period, group))
        return true;
    struct value *values = arena_alloc(&answer->arena, answer->question->by.count * sizeof *values);
    for (size_t i = 0; i < answer->question->by.count; i++) {
        values[i] = answer->outline->values[i];
        values[i].data = arena_copy(&answer->arena, value_spelling(&values[i])).data;
    }
    struct accumulator **running = arena_zeroed(&answer->arena, answer->count * sizeof(void *));
    for (size_t i = 0; i < answer->count; i++)
        if (answer->totals[i].periods == ALL_PERIODS)
            running[i] = arena_zeroed(&answer->arena, answer->totals[i].aggregates->size);
    ARRAY_RESERVE(answer->groups, answer->group_capacity, answer->group_count + 1);
    answer->groups[answer->group_count++] =
        (struct group_state){.group = arena_copy(&answer->arena, group),
                             .values = values,
                             .running = running,
                             .first_period = period};
    return true;
}

/* Writes a group's row for a period. A running total keeps its sum and adds this period, or for the
 * first row all periods up to it. A total over a window is summed afresh each time. */
static bool write_accumulated(struct answer *answer, struct group_state *state, int64_t period,
                              bool is_first, struct error *error)
{
    for (size_t i = 0; i < answer->count; i++) {
        struct span_total *total = &answer->totals[i];
        struct accumulator *sum = state->running[i];
        int64_t end = period - total->shift, from = is_first ? INT64_MIN : end;
        if (!sum) {
            sum = total->accumulator;
            accumulator_clear(total->aggregates, sum);
            from = time_subtract(end, total->periods - 1);
        }
        int64_t last = MIN(end, total->cube->last_period);
        for (from = MAX(from, state->first_period); from <= last; from++) {
            const struct accumulator *cell = cube_find(total->cube, from, state->group);
            if (cell)
                accumulator_merge(&total->needed, sum, cell);
        }
        accumulator_results(total->aggregates, sum, total->results, &total->text);
    }
    return write_row(answer, state->values, period, error) &&
           workspace_relieve(answer->outline->order.workspace, error);
}

/* Every group gets every period. */
static bool write_every_period(struct answer *answer, struct error *error)
{
    const struct question *question = answer->question;
    struct cube *cube = answer->outline;
    int64_t first = question->since == TIME_MIN ? cube->first_period
                                                : grain_period(&cube->grain, question->since);
    int64_t last = question->until == TIME_MAX ? cube->last_period
                                               : grain_period(&cube->grain, question->until - 1);
    if (first <= last && last - first >= MOST_PERIODS)
        return error_data(
            error,
            "a cumulative metric or an offset fills every period, and these would be %s; narrow "
            "--since and --until, or use a coarser --grain",
            phrase_count((uint64_t)(last - first + 1)).text);
    if (!cube_each(cube, true, note_group, answer, error))
        return false;
    /* With no --by there is one group, even if there are no cells. */
    if (!question->by.count && !note_group(answer, INT64_MAX, SLICE(""), error))
        return false;
    for (int64_t period = first; period <= last; period++)
        for (size_t i = 0; i < answer->group_count; i++)
            if (!write_accumulated(answer, &answer->groups[i], period, period == first, error))
                return false;
    return true;
}

struct outlining {
    struct cube *from, *outline;
};

static bool outline_cell(void *context, int64_t period, struct slice group, struct error *error)
{
    struct outlining *outlining = context;
    (void)error;
    if (!cube_find(outlining->from, period, group))
        return true;
    for (size_t i = 0; i < outlining->from->by.count; i++)
        outlining->outline->values[i] = outlining->from->values[i];
    accumulator_count(cube_cell(outlining->outline, period), (struct moment){.arrival = 1});
    return true;
}

/* `spare` is an empty cube, which becomes the outline if there are several sources. */
static bool make_outline(struct answer *answer, struct cube *spare, struct error *error)
{
    uint64_t sources = answer->question->sources;
    bool has_several = sources & (sources - 1);
    answer->outline = has_several ? spare : answer->totals->cube;
    for (size_t i = 0; has_several && sources; i++, sources >>= 1) {
        struct outlining outlining = {answer->cubes[i], spare};
        if ((sources & 1) && !cube_each(answer->cubes[i], false, outline_cell, &outlining, error))
            return false;
    }
    return true;
}

static bool write_rows(struct answer *answer, struct error *error)
{
    const struct question *question = answer->question;
    if (question->most_periods)
        return write_every_period(answer, error);
    if (question->by.count || question->grain.number)
        return cube_each(answer->outline, false, write_cell, answer, error);
    return write_cell(answer, 0, SLICE(""), error);
}

static void release(struct answer *answer)
{
    for (size_t i = 0; i < answer->count; i++) {
        struct span_total *total = &answer->totals[i];
        for (size_t j = 0; total->periods == ALL_PERIODS && j < answer->group_count; j++)
            accumulator_clear(total->aggregates, answer->groups[j].running[i]);
        accumulator_clear(total->aggregates, total->accumulator);
        buffer_release(&total->text);
    }
    memory_free(answer->groups);
    memory_free(answer->totals);
    buffer_release(&answer->context.scratch);
    arena_release(&answer->arena);
    arena_release(&answer->results);
}

bool answer_write(const struct question *question, struct cube *const *cubes, struct report *report,
                  struct context *context, struct error *error)
{
    struct answer answer = {.question = question, .cubes = cubes, .report = report};
    answer.context = (struct expr_context){.time_format = context->inputs[0].time_format,
                                           .zone = context->time_style.zone,
                                           .arena = &answer.results,
                                           .time_unit = context->time_style.unit};
    answer.places = arena_alloc(&answer.arena, question->measures.count * sizeof *answer.places);
    for (size_t i = 0; i < question->measures.count; i++) {
        const struct measure *measure = &question->measures.items[i];
        int place = measures_find(cubes[measure->metric->source->number]->measures, measure);
        assert(place >= 0);
        answer.places[i] = (size_t)place;
    }
    for (size_t i = 0; i < question->metrics.count; i++)
        plan_totals(&answer, &question->formulas[i]);
    assert(answer.totals); /* A question has a metric. */

    struct measures none = {0};
    struct cube spare;
    measures_settle(&none);
    cube_init(&spare, &none, question->by, question->grain, &context->workspace);
    bool written = make_outline(&answer, &spare, error) && write_rows(&answer, error);
    cube_release(&spare);
    measures_release(&none);
    release(&answer);
    return written;
}
