/* A list of aggregate calls, and the accumulators that hold one group's progress. Accumulators
 * merge exactly, in any order, which is what panes, sessions and --combine all rest on. formulas.h
 * makes such a list from `-a`, and the outputs from its results. */
#ifndef ETIDE_AGGREGATE_AGGREGATE_H
#define ETIDE_AGGREGATE_AGGREGATE_H

#include "store/codec.h"
#include "store/workspace.h"
#include "value/entry.h"
#include "value/request.h"

/* How a call's cell is made, unless it is just a field. */
struct computed_argument {
    struct slice expression; /* With the call's filter: it is null for a record that fails that. */
    struct slice carried;    /* For arg_min and arg_max: the expression of the value to return. */
};

struct aggregate {
    struct slice name, function_name;
    /* A field, or what messages call the computed argument. It is empty for a plain count. */
    struct slice field;
    struct computed_argument computed; /* Empty for a field. */
    bool is_named;                     /* The user gave the name. */
    const struct aggregate_function *function;
    struct number percent;
    size_t state; /* Index into `states`; aggregates such as sum and mean of one field share one. */
    const void *previous; /* Only while an increase is written: the state that it counts from. */
};

/* Where a record stands. Arrivals count from 1, and break ties in time. */
struct moment {
    int64_t time;
    uint64_t arrival;
};

struct aggregate_state {
    const struct state_type *type;
    void (*add)(void *state, const struct cell *cell, struct moment moment); /* The type's. */
    struct slice field;
    struct computed_argument computed;
    size_t offset;
    size_t column; /* Of its cell. The value that arg_min or arg_max carries is in the next. */
    struct cell_kinds kinds; /* For min and max. */
};

/* Zero it to begin. */
struct aggregates {
    struct aggregate *items;
    size_t count;
    struct aggregate_state *states;
    size_t state_count;
    size_t size;       /* Of an accumulator. */
    bool needs_check;  /* aggregates_check can fail. */
    bool clashes;      /* It has failed, and an earlier record is to blame. */
    bool keeps_values; /* An accumulator grows with its records, so copies of it are dear. */
    bool has_distinct;
    bool has_increase;         /* Its results depend on the record before the group's first. */
    struct value_store *store; /* Holds the values that accumulator_spill has put on disk. */
    struct arena arena;
};

/* `size` zeroed bytes are an empty accumulator. */
struct accumulator {
    uint64_t records;
    uint64_t first_arrival;
    uint64_t states[];
};

/* Each of `specs` is in the short form, [NAME=]FUNCTION[:FIELD]. */
bool aggregates_parse(struct aggregates *aggregates, struct text_list specs, struct error *error);
void aggregates_request(struct aggregates *aggregates, struct request *request);
void aggregates_release(struct aggregates *aggregates);

/* Whether it tells values apart by their text, as keys are. */
bool aggregate_is_distinct(struct slice function_name);

/* Whether its result says nothing of any one value, as a count does. */
bool aggregate_masks(struct slice function_name);

/* Whether these accumulators also hold what `aggregate`, of another list, needs; as those of a
 * median do for any percentile. If so its `state` is made to refer to them. */
bool aggregates_can_answer(const struct aggregates *aggregates, struct aggregate *aggregate);

/* Fails if the entry must not be added: min and max cannot order numbers among text. If it is the
 * text that came first, the fault is not this record's, and `clashes` is set. */
bool aggregates_check(struct aggregates *aggregates, const struct entry *entry,
                      struct error *error);

/* Whether that check has decided on every kind. A copy of the same list can then go on alone. */
bool aggregates_know_kinds(const struct aggregates *aggregates);
void aggregates_copy_kinds(struct aggregates *aggregates, const struct aggregates *from);

/* For --state: the kinds that this check has decided on, which outlast any accumulator. Load them
 * after the accumulators. Damage is left for the caller to find in `reader`. */
void aggregates_save_kinds(const struct aggregates *aggregates, struct buffer *out);
void aggregates_load_kinds(struct aggregates *aggregates, struct byte_reader *reader);

static inline void accumulator_count(struct accumulator *accumulator, struct moment moment)
{
    if (!accumulator->records++)
        accumulator->first_arrival = moment.arrival;
}

static inline void accumulator_add(const struct aggregates *aggregates,
                                   struct accumulator *accumulator, const struct entry *entry,
                                   struct moment moment)
{
    accumulator_count(accumulator, moment);
    for (size_t i = 0; i < aggregates->state_count; i++) {
        const struct aggregate_state *state = &aggregates->states[i];
        const struct cell *cell = &entry->cells[state->column];
        if (LIKELY(!value_is_null(&cell->value)))
            state->add((char *)accumulator + state->offset, cell, moment);
    }
}

/* The same for an order that does not fit in a time. Where times are equal, first, last and collect
 * go by `rank`, which sorts with memcmp. Such accumulators are not to be merged. */
void accumulator_add_ranked(const struct aggregates *aggregates, struct accumulator *accumulator,
                            const struct entry *entry, struct moment moment, struct slice rank);

/* Starts loading the memory outside it that accumulator_add will write. */
void accumulator_prefetch(const struct aggregates *aggregates,
                          const struct accumulator *accumulator);

void accumulator_merge(const struct aggregates *aggregates, struct accumulator *into,
                       const struct accumulator *from);

/* The panes of a sliding window, by start. Each has a record. */
struct pane_list {
    struct listed_pane {
        int64_t start;
        struct accumulator *accumulator;
    } * items;
    size_t count, capacity;
};

/* Merges them into an empty accumulator that is good only for its results. Where a key's windows
 * come in order, distinct then costs no more for a greater overlap. */
void accumulator_merge_panes(const struct aggregates *aggregates, struct accumulator *into,
                             const struct pane_list *panes);

/* Frees what it holds and leaves it empty. */
void accumulator_clear(const struct aggregates *aggregates, struct accumulator *accumulator);

/* One value for each aggregate, borrowing from `text`. It may reorder what the accumulator
 * keeps. */
void accumulator_results(const struct aggregates *aggregates, struct accumulator *accumulator,
                         struct value *values, struct buffer *text);

/* The same, where each increase counts from its reading in `previous`. See below. */
void accumulator_results_after(const struct aggregates *aggregates, struct accumulator *accumulator,
                               const struct accumulator *previous, struct value *values,
                               struct buffer *text);

/* `previous` is an accumulator that holds only the latest reading of each counter. This offers it
 * those of `from`, and returns whether every counter has one now. */
bool accumulator_keep_latest(const struct aggregates *aggregates, struct accumulator *previous,
                             const struct accumulator *from);

void accumulator_encode(const struct aggregates *aggregates, struct accumulator *accumulator,
                        struct buffer *out);

/* Fills an empty accumulator, which must be cleared even on failure. What it keeps arrives after
 * *arrivals, which advances. Damage is left for the caller to find in `reader`. */
bool accumulator_decode(struct aggregates *aggregates, struct accumulator *accumulator,
                        struct byte_reader *reader, uint64_t *arrivals, struct error *error);

/* The same for spilling. The values that it keeps go to disk and stay there, so the accumulator
 * that comes back is small. Its results read them in, or sort them if they are too many for that. A
 * failure, now or then, is noted in the workspace. */
void accumulator_spill(struct aggregates *aggregates, struct accumulator *accumulator,
                       struct workspace *workspace, struct buffer *out);
void accumulator_recall(const struct aggregates *aggregates, struct accumulator *accumulator,
                        struct byte_reader *reader, uint64_t *arrivals);

#endif
