/* A typed value is what one node of an expression hands to the next. Fields and constants come with
 * their spelling, and remember what it has been read as. A computed number, time or date has no
 * spelling until something needs one: the final result, a function of text, or a message.
 *
 * Typing changes no answer: a typed value behaves exactly as its spelling would if that were read
 * again. The exceptions are intervals and differences of times. Both are spelled as seconds, but
 * unlike other numbers they may be added to a time.
 *
 * A typed value owns nothing; its text is borrowed, or in the context's arena. */
#ifndef ETIDE_EXPR_TYPED_H
#define ETIDE_EXPR_TYPED_H

#include "expr/expr.h"
#include "expr/interval.h"

enum typed_form {
    TYPED_UNREAD,   /* Only its spelling is known. Null has this form. */
    TYPED_INTERVAL, /* It is always spelled, and reading it as a number makes it one. */
    TYPED_NUMBER,
    TYPED_TRUTH,
    TYPED_TIME,      /* A computed one. */
    TYPED_TIME_TEXT, /* Text that is known to spell a time. */
    TYPED_DATE,
    TYPED_WORDS, /* Text that is known to be neither a number nor a time. */
};

struct typed_value {
    struct value value; /* The type is always right, and the text only if `is_spelled`. */
    union {
        struct number number; /* A wide one is always spelled. */
        bool truth;
        int128 time;
        int64_t day; /* Since 1970, on the calendar of the context's zone. */
        struct interval interval;
    };
    uint8_t form; /* enum typed_form */
    bool is_spelled;
    bool is_difference; /* It is a number: the seconds from one time to another. */
};

/* A decimal is small if it has at most 18 digits, counting the one before its point. Aligning or
 * multiplying two such cannot overflow 128 bits. */
enum {
    TYPED_MOST_DIGITS = 18
};

static inline bool decimal_is_small(int128 coefficient, int32_t scale)
{
    const int64_t limit = INT64_C(1000000000000000000);
    return scale >= 0 && scale < TYPED_MOST_DIGITS && coefficient > -limit && coefficient < limit;
}

static inline void typed_set_value(struct typed_value *typed, struct value value)
{
    typed->value = value;
    typed->form = TYPED_UNREAD;
    typed->is_spelled = true;
    typed->is_difference = false;
}

static inline void typed_set_text(struct typed_value *typed, struct slice text)
{
    typed_set_value(typed, value_of(VALUE_TEXT, text));
}

static inline void typed_set_truth(struct typed_value *typed, bool truth)
{
    typed_set_value(typed, value_of(VALUE_BOOLEAN, truth ? SLICE("true") : SLICE("false")));
    typed->form = TYPED_TRUTH;
    typed->truth = truth;
}

/* The decimal must be small. */
static inline void typed_set_small(struct typed_value *typed, int64_t coefficient, int32_t scale)
{
    *typed = (struct typed_value){.value.type = VALUE_NUMBER,
                                  .number = {.coefficient = coefficient, .scale = scale},
                                  .form = TYPED_NUMBER};
}

/* Any number. One that is not small is spelled at once. */
void typed_set_exact(struct typed_value *typed, const struct exact *exact,
                     struct expr_context *context);

static inline void typed_set_time(struct typed_value *typed, int128 time)
{
    *typed = (struct typed_value){.value.type = VALUE_TEXT, .time = time, .form = TYPED_TIME};
}

void typed_set_interval(struct typed_value *typed, struct interval interval,
                        struct expr_context *context);

/* The day must not be a far one. */
static inline void typed_set_date(struct typed_value *typed, int64_t day)
{
    *typed = (struct typed_value){.value.type = VALUE_TEXT, .day = day, .form = TYPED_DATE};
}

/* The date of any reading of a clock, or `infinity`, spelled at once. */
void typed_spell_date(struct typed_value *typed, int128 local_time, struct expr_context *context);

static inline bool typed_is_null(const struct typed_value *typed)
{
    return value_is_null(&typed->value);
}

/* Text that the expression itself spells or computes, as opposed to a field's. */
static inline bool typed_is_own_text(const struct typed_value *typed)
{
    return typed->value.type == VALUE_TEXT;
}

void typed_spell(struct typed_value *typed, struct expr_context *context);

/* What exact_write gives for a small decimal. */
struct value typed_spell_small(const struct number *number, struct arena *arena);

/* Its value, spelled. What the caller has put in the context's scratch buffer stays there. */
static inline const struct value *typed_value(struct typed_value *typed,
                                              struct expr_context *context)
{
    if (!typed->is_spelled)
        typed_spell(typed, context);
    return &typed->value;
}

/* The value of a whole expression. A computed time is written as --time-output says. */
struct value typed_result(struct typed_value *typed, struct expr_context *context);

/* After NUMBER_OK, `number` is set. */
static inline enum number_result typed_read_number(struct typed_value *typed)
{
    if (typed->form > TYPED_INTERVAL)
        return typed->form == TYPED_NUMBER ? NUMBER_OK : NUMBER_NOT_ONE;
    bool is_short =
        typed->value.type >= VALUE_NUMBER && number_parse_short(&typed->value, &typed->number);
    enum number_result result = is_short ? NUMBER_OK : number_parse(&typed->value, &typed->number);
    if (result == NUMBER_OK)
        typed->form = TYPED_NUMBER;
    return result;
}

/* As value_truth: 1, 0, or -1 if it is neither. */
static inline int typed_read_truth(struct typed_value *typed, struct expr_context *context)
{
    return typed->form == TYPED_TRUTH ? typed->truth : value_truth(typed_value(typed, context));
}

static inline bool time_is_infinite(int128 time)
{
    return time == TIME_INFINITY || time == -TIME_INFINITY;
}

/* Far times and infinity are TIME_OK too. `cache` is that of the typed value's column. */
enum time_result typed_read_time(struct typed_value *typed, struct expr_context *context,
                                 struct time_cache *cache, int128 *time);

#endif
