#include "expr/typed.h"

#include <assert.h>
#include <stdlib.h>

#include "value/eight_digits.h"
#include "value/time/far.h"

/* Moves what the scratch buffer holds past `start` to the arena. */
static struct slice take_scratch(struct expr_context *context, size_t start)
{
    struct slice text =
        arena_copy(context->arena, slice_from(buffer_slice(&context->scratch), start));
    context->scratch.size = start;
    return text;
}

static struct value spell_exact(const struct exact *exact, struct expr_context *context)
{
    size_t start = context->scratch.size;
    exact_write(&context->scratch, exact);
    return value_of(VALUE_NUMBER, take_scratch(context, start));
}

/* Writes up to seven digits and a point so that they end at `end`, and returns their start. It has
 * no loop, since the lengths in a column vary, and its one store is quick to read back. */
static inline char *put_short(char *end, uint64_t magnitude, int32_t scale)
{
    uint64_t word = eight_digits_of(magnitude), last_whole = UINT64_C(1) << 56;
    if (scale) {
        uint64_t point = last_whole >> scale * 8, fraction = word & -(point << 8);
        word = (word - fraction) >> 8 | point * ('.' ^ '0') | fraction;
        last_whole = point >> 8;
    }
    uint64_t text = word ^ '0' * EACH_BYTE;
    memcpy(end - sizeof text, &text, sizeof text);
    return end - sizeof text + __builtin_ctzll(word | last_whole) / 8;
}

static char *put_long(char *end, uint64_t magnitude, int32_t scale)
{
    for (int32_t place = 0; place < scale; place++, magnitude /= 10)
        *--end = (char)('0' + magnitude % 10);
    if (scale)
        *--end = '.';
    do
        *--end = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    return end;
}

struct value typed_spell_small(const struct number *number, struct arena *arena)
{
    enum {
        MOST_BYTES = 24
    };
    assert(decimal_is_small(number->coefficient, number->scale));
    char *end = (char *)arena_alloc(arena, MOST_BYTES) + MOST_BYTES - 1;
    uint64_t magnitude = (uint64_t)llabs(number->coefficient);
    bool is_short = magnitude < 10000000 && number->scale < 7;
    char *start = is_short ? put_short(end, magnitude, number->scale)
                           : put_long(end, magnitude, number->scale);
    *end = '\0';
    start[-1] = '-';
    return value_of(VALUE_NUMBER, slice_between(start - (number->coefficient < 0), end));
}

static struct value spell_time(int128 time, int64_t unit, struct expr_context *context)
{
    if (time_is_infinite(time))
        return value_of(VALUE_TEXT, time < 0 ? SLICE("-infinity") : SLICE("infinity"));
    size_t start = context->scratch.size;
    struct time_style style = {.unit = unit, .zone = context->zone};
    struct time_text text = {0};
    enum value_type type = time_far_write(&style, time, &text, &context->scratch);
    return value_of(type == VALUE_NUMBER ? VALUE_NUMBER : VALUE_TEXT, take_scratch(context, start));
}

static struct value spell_date(int128 local_time, struct expr_context *context)
{
    if (time_is_infinite(local_time))
        return spell_time(local_time, 0, context);
    struct buffer *out = &context->scratch;
    size_t start = out->size;
    struct time_text text = {0};
    time_far_write(&(struct time_style){0}, local_time, &text, out);
    const char *clock = memchr(out->data + start, 'T', out->size - start);
    out->size = (size_t)(clock - out->data);
    return value_of(VALUE_TEXT, take_scratch(context, start));
}

void typed_set_exact(struct typed_value *typed, const struct exact *exact,
                     struct expr_context *context)
{
    if (!exact->is_big && decimal_is_small(exact->small, exact->scale))
        typed_set_small(typed, (int64_t)exact->small, exact->scale);
    else
        typed_set_value(typed, spell_exact(exact, context));
}

void typed_set_interval(struct typed_value *typed, struct interval interval,
                        struct expr_context *context)
{
    size_t start = context->scratch.size;
    interval_write(&context->scratch, interval);
    enum value_type type = interval.months ? VALUE_TEXT : VALUE_NUMBER;
    typed_set_value(typed, value_of(type, take_scratch(context, start)));
    typed->form = TYPED_INTERVAL;
    typed->interval = interval;
}

void typed_spell_date(struct typed_value *typed, int128 local_time, struct expr_context *context)
{
    typed_set_value(typed, spell_date(local_time, context));
}

void typed_spell(struct typed_value *typed, struct expr_context *context)
{
    if (typed->form == TYPED_DATE) {
        typed->value = spell_date((int128)typed->day * DAY, context);
    } else if (typed->form == TYPED_TIME) {
        typed->value = spell_time(typed->time, 0, context);
    } else {
        assert(typed->form == TYPED_NUMBER && !typed->number.wide);
        typed->value = typed_spell_small(&typed->number, context->arena);
    }
    typed->is_spelled = true;
}

struct value typed_result(struct typed_value *typed, struct expr_context *context)
{
    if (typed->form == TYPED_TIME && context->time_unit)
        return spell_time(typed->time, context->time_unit, context);
    return *typed_value(typed, context);
}

/* The expression's own text is in the zone of --tz, and a field's in that of --input-tz. */
static struct time_format format_of(const struct typed_value *typed,
                                    const struct expr_context *context)
{
    if (UNLIKELY(typed->value.flags & EXPR_WRITTEN_TIME))
        return (struct time_format){.unit = context->time_unit};
    struct time_format format = context->time_format;
    format.also_auto = true;
    if (typed_is_own_text(typed) && context->zone) {
        format.zone = context->zone;
        format.needs_zone = false;
    }
    return format;
}

enum time_result typed_read_time(struct typed_value *typed, struct expr_context *context,
                                 struct time_cache *cache, int128 *time)
{
    if (typed->form == TYPED_WORDS || typed->form == TYPED_INTERVAL || typed->is_difference)
        return TIME_UNREADABLE;
    if (typed->form == TYPED_TIME || typed->form == TYPED_TIME_TEXT) {
        *time = typed->time;
        return TIME_OK;
    }
    struct time_format format = format_of(typed, context);
    /* A pattern gets the first try at any text, so then a date has to be spelled. */
    if (typed->form == TYPED_DATE && !format.pattern && !format.needs_zone) {
        int64_t midnight = typed->day * SECONDS_PER_DAY;
        int64_t offset = format.zone ? zone_offset_of_local(format.zone, midnight) : 0;
        *time = (int128)(midnight - offset) * SECOND;
        return TIME_OK;
    }
    const struct value *value = typed_value(typed, context);
    int64_t near = 0;
    enum time_result result = time_parse(&format, cache, value, &near);
    *time = near;
    if (result != TIME_UNBOUNDED)
        return result;
    time_parse_exact(&format, value, time);
    return TIME_OK;
}
