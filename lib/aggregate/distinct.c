/* distinct: the exact number of different values, compared as keys are. */
#include "aggregate/state.h"

#include "aggregate/distinct_tally.h"
#include "value/key.h"

struct distinct {
    struct text_set values;       /* It comes first, so the state can be used as that. */
    struct distinct_tally *tally; /* Only in the last pane of a sliding window. */
    uint64_t tallied;             /* For that window itself, in place of its values. */
};

static void add(void *state, const struct cell *cell, struct moment moment)
{
    struct arena arena = {0};
    (void)moment;
    text_set_add(state, key_of_value(&cell->value, &arena));
    if (arena.chunk)
        arena_release(&arena);
}

static void merge(void *into, const void *from)
{
    text_set_add_all(into, from);
}

static void put_text(void *out, struct slice text)
{
    codec_put_bytes(out, text);
}

static void encode(void *state, struct buffer *out)
{
    codec_put_count(out, text_set_count(state));
    text_set_each_sorted(state, put_text, out);
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    (void)arrivals;
    struct arena arena = {0};
    for (size_t count = codec_take_length(reader); count; count--)
        text_set_add(state, key_of_text(codec_take_bytes(reader), &arena));
    if (arena.chunk)
        arena_release(&arena);
}

static void release(void *state)
{
    text_set_release(state);
    distinct_tally_free(((struct distinct *)state)->tally);
}

static const void *next_place(const void *state)
{
    const struct buffer *texts = &((const struct distinct *)state)->values.texts;
    return texts->data ? texts->data + texts->size : NULL;
}

const struct state_type distinct_state = {
    .size = sizeof(struct distinct),
    .column_type = COLUMN_VALUE,
    .keeps_values = true,
    .next_place = next_place,
    .add = add,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
    .add_sort_key = buffer_add,
};

/* The tally is handed on from one window's last pane to the next's, so it goes when that does. */
void distinct_count_panes(void *into, const struct pane_list *panes, size_t offset)
{
    struct distinct_pane *listed = memory_alloc(panes->count * sizeof *listed);
    struct distinct_tally *tally = NULL;
    for (size_t i = 0; i < panes->count; i++) {
        const struct listed_pane *pane = &panes->items[i];
        struct distinct *state = (struct distinct *)((char *)pane->accumulator + offset);
        listed[i] = (struct distinct_pane){pane->start, pane->accumulator->records, &state->values};
        if (state->tally) {
            distinct_tally_free(tally);
            tally = state->tally;
            state->tally = NULL;
        }
        if (i + 1 < panes->count)
            continue;
        ((struct distinct *)into)->tallied = distinct_tally_count(&tally, listed, panes->count);
        state->tally = tally;
    }
    memory_free(listed);
}

struct value write_distinct(const struct aggregate *aggregate, void *state, struct buffer *out)
{
    uint64_t tallied = ((const struct distinct *)state)->tallied;
    return write_count(aggregate, &(uint64_t){tallied ? tallied : text_set_count(state)}, out);
}

struct value write_sorted_distinct(const struct aggregate *aggregate, struct sorter *values,
                                   uint64_t count, struct buffer *out)
{
    struct buffer last = {0};
    for (count = 0; values->has_item; sorted_advance(values)) {
        if (count && slice_equal(values->key, buffer_slice(&last)))
            continue;
        last.size = 0;
        buffer_add(&last, values->key);
        count++;
    }
    buffer_release(&last);
    return write_count(aggregate, &count, out);
}
