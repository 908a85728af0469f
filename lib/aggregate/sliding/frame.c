#include "aggregate/sliding/frame.h"

#include <assert.h>

#include "aggregate/sliding/slide.h"

static void *own_part(const struct slide *slide, struct frame *frame)
{
    return (char *)frame + slide->offset;
}

static size_t slide_count(const struct frame_layout *layout)
{
    return layout->aggregates->state_count;
}

static const struct slide_type *slide_for(const struct state_type *type, bool keeps_facts)
{
    if (!keeps_facts)
        return &plain_slide;
    if (type == &sum_state)
        return &sum_slide;
    if (type->remove)
        return &plain_slide;
    if (type == &distinct_state || type == &distinct_sketch_state)
        return &distinct_slide;
    if (type == &numbers_state || type == &quantile_sketch_state)
        return &percentile_slide;
    return type == &collect_state ? &collect_slide : &choice_slide;
}

static void add_slide(struct frame_layout *layout, size_t index)
{
    const struct aggregate_state *state = &layout->aggregates->states[index];
    const struct state_type *type = state->type == &readings_state ? &sum_state : state->type;
    struct slide *slide = &layout->slides[index];
    *slide = (struct slide){.type = slide_for(type, layout->keeps_facts),
                            .state_type = type,
                            .offset = layout->size,
                            .slot = layout->cell_count};
    layout->size += slide->type->size + (slide->type->ends_in_state ? type->size : 0);
    layout->columns[layout->cell_count++] = state->column;
    if (state->computed.carried.size)
        layout->columns[layout->cell_count++] = state->column + 1;
}

void frame_layout_init(struct frame_layout *layout, struct aggregates *aggregates, bool facts_leave,
                       struct arena *arena)
{
    size_t count = aggregates->state_count;
    *layout =
        (struct frame_layout){.aggregates = aggregates,
                              .keeps_facts = facts_leave,
                              .size = sizeof(struct frame),
                              .columns = arena_alloc(arena, 2 * count * sizeof *layout->columns),
                              .slides = arena_alloc(arena, count * sizeof *layout->slides)};
    /* An accumulator would go through all its values for each result. */
    for (size_t i = 0; i < count; i++)
        layout->keeps_facts |= aggregates->states[i].type == &numbers_state;
    for (size_t i = 0; i < count; i++)
        add_slide(layout, i);
    layout->draft = arena_zeroed(arena, fact_size(layout->cell_count));
}

bool frame_layout_is_step(const struct frame_layout *layout, size_t slot)
{
    for (size_t i = 0; i < slide_count(layout); i++)
        if (layout->slides[i].slot == slot)
            return layout->aggregates->states[i].type == &readings_state;
    return false;
}

static void keep_out_of_order(struct frame *frame, struct fact *fact)
{
    if (!frame->others)
        frame->others = memory_zeroed(1, sizeof *frame->others);
    fact->is_out_of_order = true;
    heap_push(frame->others, (struct heap_item){.priority = fact->moment.time,
                                                .order = fact->moment.arrival,
                                                .pointer = fact});
}

static void keep(struct frame *frame, struct fact *fact, struct moment moment)
{
    if (!frame->first) {
        frame->first = fact;
        frame->first_time = moment.time;
    } else if (LIKELY(moment_compare(frame->latest, moment) < 0)) {
        frame->last->next = fact;
        frame->last->next_time = moment.time;
    } else {
        keep_out_of_order(frame, fact);
        return;
    }
    frame->last = fact;
    frame->latest = moment;
}

/* Whether the oldest of a list and a heap is in the heap. */
static bool is_heap_older(const struct fact *list, const struct heap *heap)
{
    if (LIKELY(!heap || !heap->count))
        return false;
    const struct fact *other = heap->items[0].pointer;
    return !list || moment_compare(other->moment, list->moment) < 0;
}

static struct fact *take_out_of_order(struct frame *frame)
{
    struct fact *fact = heap_pop(frame->others).pointer;
    if (!frame->others->count) {
        heap_release(frame->others);
        memory_free(frame->others);
        frame->others = NULL;
    }
    return fact;
}

static inline struct fact *take_oldest(struct frame *frame)
{
    struct fact *fact = frame->first;
    if (is_heap_older(fact, frame->others))
        return take_out_of_order(frame);
    assert(fact);
    frame->first = fact->next;
    frame->first_time = fact->next_time;
    return fact;
}

void frame_enter(const struct frame_layout *layout, struct frame *frame, const struct fact *fact,
                 struct pool *pool)
{
    frame->records++;
    if (layout->keeps_facts) {
        struct fact *copy = fact_copy(fact, layout->cell_count, pool);
        keep(frame, copy, fact->moment);
        fact = copy;
    }
    for (size_t i = 0; i < slide_count(layout); i++) {
        const struct slide *slide = &layout->slides[i];
        if (!value_is_null(&fact->cells[slide->slot].value))
            slide->type->enter(slide, own_part(slide, frame), fact);
    }
}

void frame_drop_oldest(const struct frame_layout *layout, struct frame *frame, struct pool *pool)
{
    struct fact *fact = take_oldest(frame);
    frame->records--;
    for (size_t i = 0; i < slide_count(layout); i++) {
        const struct slide *slide = &layout->slides[i];
        if (!value_is_null(&fact->cells[slide->slot].value))
            slide->type->leave(slide, own_part(slide, frame), fact);
    }
    fact_free(fact, layout->cell_count, pool);
}

struct value frame_write_result(const struct frame_layout *layout, struct frame *frame,
                                size_t index, struct buffer *out)
{
    const struct aggregate *aggregate = &layout->aggregates->items[index];
    if (!aggregate->field.size)
        return write_count(aggregate, &frame->records, out);
    const struct slide *slide = &layout->slides[aggregate->state];
    return slide->type->write(slide, own_part(slide, frame), aggregate, out);
}

void frame_clear(const struct frame_layout *layout, struct frame *frame, struct pool *pool)
{
    for (size_t i = 0; i < slide_count(layout); i++) {
        const struct slide *slide = &layout->slides[i];
        slide->type->release(slide, own_part(slide, frame));
    }
    while (frame->first || frame->others)
        fact_free(take_oldest(frame), layout->cell_count, pool);
    memset(frame, 0, layout->size);
}

/* Oldest first, so that the bytes do not depend on the order in which they entered. */
static void encode_facts(const struct frame_layout *layout, const struct frame *frame,
                         struct buffer *out)
{
    struct heap left = frame->others ? heap_copy(frame->others) : (struct heap){0};
    for (const struct fact *listed = frame->first; listed || left.count;) {
        const struct fact *fact = listed;
        if (is_heap_older(listed, &left))
            fact = heap_pop(&left).pointer;
        else
            listed = listed->next;
        codec_put_integer(out, fact->moment.time);
        codec_put_count(out, fact->moment.arrival);
        for (size_t i = 0; i < layout->cell_count; i++)
            codec_put_cell(out, &fact->cells[i]);
    }
    heap_release(&left);
}

void frame_encode(const struct frame_layout *layout, struct frame *frame, struct buffer *out)
{
    codec_put_count(out, frame->records);
    if (layout->keeps_facts) {
        encode_facts(layout, frame, out);
        return;
    }
    for (size_t i = 0; i < slide_count(layout); i++)
        layout->slides[i].state_type->encode(own_part(&layout->slides[i], frame), out);
}

static bool accepts_cell(const struct frame_layout *layout, size_t index, const struct cell *cell)
{
    struct aggregate_state *state = &layout->aggregates->states[index];
    struct error ignored;
    if (state->type->column_type == COLUMN_ORDERED)
        return cell_kinds_check(&state->kinds, cell, state->field, &ignored);
    return state->type->column_type != COLUMN_NUMBER || value_is_null(&cell->value) ||
           cell_kind(cell) == VALUE_IS_NUMBER;
}

bool frame_layout_accepts(const struct frame_layout *layout, const struct cell *cells)
{
    for (size_t i = 0; i < slide_count(layout); i++)
        if (!accepts_cell(layout, i, &cells[layout->slides[i].slot]))
            return false;
    return true;
}

static void decode_facts(const struct frame_layout *layout, struct frame *frame,
                         struct byte_reader *reader, struct pool *pool)
{
    struct fact *draft = layout->draft;
    for (size_t count = codec_take_length(reader); count; count--) {
        struct moment before = draft->moment;
        draft->moment.time = codec_take_integer(reader);
        draft->moment.arrival = codec_take_count(reader);
        for (size_t i = 0; i < layout->cell_count; i++)
            draft->cells[i] = codec_take_cell(reader);
        reader->damaged |= frame->records && moment_compare(before, draft->moment) >= 0;
        reader->damaged |= !frame_layout_accepts(layout, draft->cells);
        if (reader->damaged)
            return;
        frame_enter(layout, frame, draft, pool);
    }
}

void frame_decode(const struct frame_layout *layout, struct frame *frame,
                  struct byte_reader *reader, struct pool *pool)
{
    if (layout->keeps_facts) {
        decode_facts(layout, frame, reader, pool);
        return;
    }
    frame->records = codec_take_count(reader);
    uint64_t arrivals = 0;
    for (size_t i = 0; i < slide_count(layout); i++) {
        const struct state_type *type = layout->slides[i].state_type;
        void *state = own_part(&layout->slides[i], frame);
        type->decode(state, reader, &arrivals);
        if (type->column_type == COLUMN_ORDERED && !reader->damaged)
            reader->damaged = !accepts_cell(layout, i, state); /* It begins with its cell. */
    }
}
