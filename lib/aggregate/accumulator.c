/* Applies each operation on an accumulator to all of its states. */
#include "aggregate/state.h"

#include "store/kinds.h"

#define EACH_STATE(aggregates) \
    for (struct aggregate_state *state = (aggregates)->states, \
                                *end = state + (aggregates)->state_count; \
         state < end; state++)

static void *state_in(const struct accumulator *accumulator, const struct aggregate_state *state)
{
    return (char *)accumulator + state->offset;
}

static bool check_kind(struct aggregates *aggregates, struct aggregate_state *state,
                       const struct cell *cell, struct error *error)
{
    if (state->type->column_type != COLUMN_ORDERED ||
        cell_kinds_check(&state->kinds, cell, state->field, error))
        return true;
    aggregates->clashes = cell_kinds_blame_first(&state->kinds);
    return false;
}

bool aggregates_check(struct aggregates *aggregates, const struct entry *entry, struct error *error)
{
    EACH_STATE (aggregates)
        if (!check_kind(aggregates, state, &entry->cells[state->column], error))
            return false;
    return true;
}

bool aggregates_know_kinds(const struct aggregates *aggregates)
{
    EACH_STATE (aggregates)
        if (state->type->column_type == COLUMN_ORDERED && !state->kinds.decided)
            return false;
    return true;
}

void aggregates_copy_kinds(struct aggregates *aggregates, const struct aggregates *from)
{
    for (size_t i = 0; i < aggregates->state_count; i++)
        aggregates->states[i].kinds = from->states[i].kinds;
}

void aggregates_save_kinds(const struct aggregates *aggregates, struct buffer *out)
{
    EACH_STATE (aggregates)
        if (state->type->column_type == COLUMN_ORDERED)
            kinds_save(&state->kinds, out);
}

void aggregates_load_kinds(struct aggregates *aggregates, struct byte_reader *reader)
{
    EACH_STATE (aggregates) {
        if (state->type->column_type != COLUMN_ORDERED)
            continue;
        struct cell_kinds of_values = state->kinds;
        kinds_load(&state->kinds, reader);
        reader->damaged |= of_values.decided && of_values.kind != state->kinds.kind;
    }
}

void accumulator_add_ranked(const struct aggregates *aggregates, struct accumulator *accumulator,
                            const struct entry *entry, struct moment moment, struct slice rank)
{
    accumulator_count(accumulator, moment);
    EACH_STATE (aggregates) {
        const struct cell *cell = &entry->cells[state->column];
        if (value_is_null(&cell->value))
            continue;
        if (state->type->add_ranked)
            state->type->add_ranked(state_in(accumulator, state), cell, moment, rank);
        else
            state->type->add(state_in(accumulator, state), cell, moment);
    }
}

void accumulator_prefetch(const struct aggregates *aggregates,
                          const struct accumulator *accumulator)
{
    EACH_STATE (aggregates) {
        const struct state_type *type = state->type;
        const void *place =
            type->next_place ? type->next_place(state_in(accumulator, state)) : NULL;
        if (place)
            prefetch_to_write(place, 1);
    }
}

static inline void merge_records(struct accumulator *into, const struct accumulator *from)
{
    into->first_arrival =
        into->records ? MIN(into->first_arrival, from->first_arrival) : from->first_arrival;
    into->records += from->records;
}

static inline void merge_state(const struct aggregate_state *state, struct accumulator *into,
                               const struct accumulator *from)
{
    const struct state_type *type = state->type;
    type->merge(state_in(into, state), state_in(from, state));
    if (has_spilled(type, state_in(from, state)))
        spilled_merge(spilled_of(type, state_in(into, state)),
                      *spilled_of(type, state_in(from, state)));
}

void accumulator_merge(const struct aggregates *aggregates, struct accumulator *into,
                       const struct accumulator *from)
{
    if (!from->records)
        return;
    merge_records(into, from);
    EACH_STATE (aggregates)
        merge_state(state, into, from);
}

/* For a few panes or records, merging is quicker and takes less memory. */
static bool is_worth_a_tally(const struct aggregate_state *state, const struct pane_list *panes,
                             uint64_t records)
{
    enum {
        LEAST_PANES = 8,
        LEAST_RECORDS = 64
    };
    if (state->type != &distinct_state || panes->count < LEAST_PANES || records < LEAST_RECORDS)
        return false;
    for (size_t i = 0; i < panes->count; i++)
        if (has_spilled(state->type, state_in(panes->items[i].accumulator, state)))
            return false;
    return true;
}

void accumulator_merge_panes(const struct aggregates *aggregates, struct accumulator *into,
                             const struct pane_list *panes)
{
    for (size_t i = 0; i < panes->count; i++)
        merge_records(into, panes->items[i].accumulator);
    EACH_STATE (aggregates) {
        if (is_worth_a_tally(state, panes, into->records)) {
            distinct_count_panes(state_in(into, state), panes, state->offset);
            continue;
        }
        for (size_t i = 0; i < panes->count; i++)
            merge_state(state, into, panes->items[i].accumulator);
    }
}

void accumulator_clear(const struct aggregates *aggregates, struct accumulator *accumulator)
{
    EACH_STATE (aggregates) {
        if (state->type->release)
            state->type->release(state_in(accumulator, state));
        if (state->type->keeps_values)
            memory_free(*spilled_of(state->type, state_in(accumulator, state)));
    }
    memset(accumulator, 0, aggregates->size);
}

bool accumulator_keep_latest(const struct aggregates *aggregates, struct accumulator *previous,
                             const struct accumulator *from)
{
    bool has_all = true;
    EACH_STATE (aggregates) {
        if (state->type != &readings_state)
            continue;
        void *latest = state_in(previous, state);
        if (has_spilled(state->type, state_in(from, state)))
            spilled_visit(aggregates->store, state->type, state_in(from, state),
                          readings_keep_latest, latest);
        readings_keep_latest(latest, state_in(from, state));
        has_all &= !readings_are_empty(latest);
    }
    return has_all;
}

void accumulator_results(const struct aggregates *aggregates, struct accumulator *accumulator,
                         struct value *values, struct buffer *text)
{
    accumulator_results_after(aggregates, accumulator, NULL, values, text);
}

void accumulator_results_after(const struct aggregates *aggregates, struct accumulator *accumulator,
                               const struct accumulator *previous, struct value *values,
                               struct buffer *text)
{
    text->size = 0;
    for (size_t i = 0; i < aggregates->count; i++) {
        struct aggregate *aggregate = &aggregates->items[i];
        if (aggregate->function->type == &readings_state)
            aggregate->previous =
                previous ? state_in(previous, &aggregates->states[aggregate->state]) : NULL;
        size_t start = text->size;
        void *state = aggregate->field.size
                          ? state_in(accumulator, &aggregates->states[aggregate->state])
                          : &accumulator->records;
        values[i] = has_spilled(aggregate->function->type, state)
                        ? spilled_write(aggregates->store, aggregate, state, text)
                        : aggregate->function->write(aggregate, state, text);
        values[i].size = (uint32_t)(text->size - start);
    }
    const char *at = buffer_slice(text).data; /* Only now has the buffer stopped moving. */
    for (size_t i = 0; i < aggregates->count; i++) {
        values[i].data = at;
        at += values[i].size;
    }
}

void accumulator_encode(const struct aggregates *aggregates, struct accumulator *accumulator,
                        struct buffer *out)
{
    codec_put_count(out, accumulator->records);
    EACH_STATE (aggregates) {
        if (has_spilled(state->type, state_in(accumulator, state)))
            spilled_encode(aggregates->store, state->type, state_in(accumulator, state), out);
        else
            state->type->encode(state_in(accumulator, state), out);
    }
}

bool accumulator_decode(struct aggregates *aggregates, struct accumulator *accumulator,
                        struct byte_reader *reader, uint64_t *arrivals, struct error *error)
{
    accumulator->records = codec_take_count(reader);
    accumulator->first_arrival = ++*arrivals;
    EACH_STATE (aggregates) {
        state->type->decode(state_in(accumulator, state), reader, arrivals);
        if (!reader->damaged && !check_kind(aggregates, state, state_in(accumulator, state), error))
            return false;
    }
    return true;
}

void accumulator_spill(struct aggregates *aggregates, struct accumulator *accumulator,
                       struct workspace *workspace, struct buffer *out)
{
    codec_put_count(out, accumulator->records);
    codec_put_count(out, accumulator->first_arrival);
    EACH_STATE (aggregates) {
        if (state->type->keeps_values)
            spilled_put(aggregates, state->type, state_in(accumulator, state), workspace, out);
        else
            state->type->encode(state_in(accumulator, state), out);
    }
}

void accumulator_recall(const struct aggregates *aggregates, struct accumulator *accumulator,
                        struct byte_reader *reader, uint64_t *arrivals)
{
    accumulator->records = codec_take_count(reader);
    accumulator->first_arrival = codec_take_count(reader);
    EACH_STATE (aggregates) {
        if (state->type->keeps_values)
            spilled_take(state->type, state_in(accumulator, state), reader, arrivals);
        else
            state->type->decode(state_in(accumulator, state), reader, arrivals);
    }
}
