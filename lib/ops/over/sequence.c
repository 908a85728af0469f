#include "ops/over/sequence.h"

#include <math.h>

#include "ops/over/packing.h"
#include "value/real.h"

/* A sequence is one of these for each call, and then one for each increase. */
struct memory {
    uint64_t count; /* Of the records for row_number; else 1 once there has been a value. */
    union {
        struct heap recent; /* For lag: the newest facts, as many as its distance. */
        double average;
        struct exact reading;
    };
};

static struct memory *memory_of(struct sequence *sequence, size_t index)
{
    return (struct memory *)sequence + index;
}

size_t sequence_size(const struct over_plan *plan)
{
    return (plan->call_count + plan->step_count) * sizeof(struct memory);
}

/* A reading that is less than the last comes after a reset, and is all growth. */
static void take_step(struct memory *memory, struct cell *cell, struct arena *arena)
{
    struct exact reading = exact_of_number(&cell->number, &cell->value);
    struct exact step = exact_copy(&reading);
    const struct exact *last = memory->count ? &memory->reading : &reading;
    if (exact_compare(&reading, last) >= 0)
        exact_subtract(&step, last);
    exact_release(&memory->reading);
    *memory = (struct memory){.count = 1, .reading = reading};

    struct buffer digits = {0};
    exact_write(&digits, &step);
    cell->value = value_of(VALUE_NUMBER, arena_copy(arena, buffer_slice(&digits)));
    cell->value.flags = VALUE_IS_NUMBER;
    if (number_parse(&cell->value, &cell->number) != NUMBER_OK)
        cell->number = (struct number){.scale = step.scale, .wide = true};
    buffer_release(&digits);
    exact_release(&step);
}

void sequence_take_steps(const struct over_plan *plan, struct sequence *sequence, struct fact *fact,
                         struct arena *arena)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        struct cell *cell = &fact->cells[plan->step_slots[i]];
        if (!value_is_null(&cell->value))
            take_step(memory_of(sequence, plan->call_count + i), cell, arena);
    }
}

static void add_recent(struct heap *recent, uint64_t distance, struct moment moment,
                       const struct value *value)
{
    struct value *copy = memory_alloc(sizeof *copy + value->size);
    *copy = *value;
    copy->data = (const char *)(copy + 1);
    slice_copy((char *)(copy + 1), value_spelling(value));
    heap_push(recent, (struct heap_item){
                          .priority = moment.time, .order = moment.arrival, .pointer = copy});
    if (recent->count > distance)
        memory_free(heap_pop(recent).pointer);
}

static void add_to_average(struct memory *memory, double alpha, const struct cell *cell)
{
    double newest;
    if (value_is_null(&cell->value))
        return;
    real_of_number(&cell->number, &cell->value, false, &newest);
    memory->average = memory->count ? alpha * newest + (1 - alpha) * memory->average : newest;
    memory->count = 1;
}

static void add(const struct sequence_call *call, struct memory *memory, const struct fact *fact)
{
    if (call->function == CALL_LAG)
        add_recent(&memory->recent, call->distance, fact->moment, &fact->cells[call->slot].value);
    else if (call->function == CALL_EWMA)
        add_to_average(memory, call->alpha, &fact->cells[call->slot]);
}

void sequence_add(const struct over_plan *plan, struct sequence *sequence, const struct fact *fact)
{
    for (size_t i = 0; i < plan->call_count; i++)
        add(&plan->calls[i], memory_of(sequence, i), fact);
}

static void put_average(const struct over_plan *plan, const struct memory *memory,
                        struct buffer *answer)
{
    bool has_value = memory->count && isfinite(memory->average);
    if (memory->count && !has_value)
        doubts_raise(plan->context->inputs[LEFT].time_format.doubts,
                     "ewma has met a number too large for a double, and is null from there on");
    size_t start = result_begin(answer);
    if (has_value)
        real_write(answer, memory->average, false);
    result_end(answer, start, (struct value){.type = has_value ? VALUE_NUMBER : VALUE_NULL});
}

void sequence_answer(const struct over_plan *plan, struct sequence *sequence, size_t index,
                     const struct fact *own, struct buffer *answer)
{
    const struct sequence_call *call = &plan->calls[index];
    struct memory *memory = memory_of(sequence, index);
    if (call->function == CALL_ROW_NUMBER) {
        struct integer_text text;
        result_put(answer, number_write_integer((int64_t)++memory->count, &text));
        return;
    }
    if (call->function == CALL_LAG) {
        const struct heap *recent = &memory->recent;
        bool reaches = recent->count == call->distance;
        result_put(answer, reaches ? *(struct value *)recent->items[0].pointer : value_null());
    }
    if (own)
        add(call, memory, own);
    if (call->function == CALL_EWMA)
        put_average(plan, memory, answer);
}

void sequence_clear(const struct over_plan *plan, struct sequence *sequence)
{
    for (size_t i = 0; i < plan->call_count; i++) {
        struct heap *recent = &memory_of(sequence, i)->recent;
        if (plan->calls[i].function != CALL_LAG)
            continue;
        for (size_t j = 0; j < recent->count; j++)
            memory_free(recent->items[j].pointer);
        heap_release(recent);
    }
    for (size_t i = 0; i < plan->step_count; i++)
        exact_release(&memory_of(sequence, plan->call_count + i)->reading);
    memset(sequence, 0, sequence_size(plan));
}

static void encode_recent(const struct heap *recent, struct buffer *out)
{
    struct heap oldest_first = heap_copy(recent);
    codec_put_count(out, recent->count);
    while (oldest_first.count) {
        struct heap_item item = heap_pop(&oldest_first);
        codec_put_integer(out, item.priority);
        codec_put_count(out, item.order);
        codec_put_value(out, item.pointer);
    }
    heap_release(&oldest_first);
}

static void decode_recent(struct heap *recent, uint64_t distance, struct byte_reader *reader)
{
    for (size_t count = codec_take_length(reader); count && !reader->damaged; count--) {
        struct moment moment = {.time = codec_take_integer(reader)};
        moment.arrival = codec_take_count(reader);
        struct value value = codec_take_value(reader);
        add_recent(recent, distance, moment, &value);
    }
}

void over_sequence_encode(const struct over_plan *plan, struct sequence *sequence,
                          struct buffer *out)
{
    for (size_t i = 0; i < plan->call_count + plan->step_count; i++) {
        const struct memory *memory = memory_of(sequence, i);
        codec_put_count(out, memory->count);
        if (i >= plan->call_count)
            codec_put_exact(out, &memory->reading);
        else if (plan->calls[i].function == CALL_LAG)
            encode_recent(&memory->recent, out);
        else if (plan->calls[i].function == CALL_EWMA)
            codec_put_count(out, load_word(&memory->average));
    }
}

void over_sequence_decode(const struct over_plan *plan, struct sequence *sequence,
                          struct byte_reader *reader)
{
    for (size_t i = 0; i < plan->call_count + plan->step_count; i++) {
        struct memory *memory = memory_of(sequence, i);
        memory->count = codec_take_count(reader);
        if (i >= plan->call_count) {
            memory->reading = codec_take_exact(reader);
        } else if (plan->calls[i].function == CALL_LAG) {
            decode_recent(&memory->recent, plan->calls[i].distance, reader);
        } else if (plan->calls[i].function == CALL_EWMA) {
            uint64_t bits = codec_take_count(reader);
            memcpy(&memory->average, &bits, sizeof bits);
        }
    }
}
