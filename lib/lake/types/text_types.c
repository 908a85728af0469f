#include "lake/types/text_types.h"

#include <float.h>

#include "value/exact.h"

enum {
    SHORT_PRECISION = 18, /* The most that Parquet keeps in 64 bits. */
    SPARE_DIGITS = 3      /* So that a later batch may have larger numbers. */
};

static bool fits(enum type_kind kind, const struct value *value, struct datum_caster *caster)
{
    struct data_type column = {.kind = kind};
    struct datum datum;
    type_lay_out(&(struct data_type){.kind = TYPE_STRUCT, .children = &column, .count = 1});
    struct error ignored;
    return datum_cast(caster, &column, value, &datum, &ignored);
}

/* Takes the start of `text` if it has this form, in which 9 stands for any digit. */
static bool take_form(struct slice *text, const char *form)
{
    size_t size = strlen(form);
    if (text->size < size)
        return false;
    for (size_t i = 0; i < size; i++)
        if (form[i] == '9' ? !is_digit(text->data[i]) : text->data[i] != form[i])
            return false;
    *text = slice_from(*text, size);
    return true;
}

/* A leap second would be stored as another time. */
static bool take_time_of_day(struct slice *text)
{
    if (!take_form(text, "T99:99") && !take_form(text, " 99:99"))
        return false;
    if (take_form(text, ":60"))
        return false;
    if (take_form(text, ":99") && take_form(text, ".9"))
        while (text->size && is_digit(*text->data))
            *text = slice_from(*text, 1);
    return true;
}

static bool is_offset(struct slice text)
{
    if (slice_equal(text, SLICE("Z")) || slice_equal(text, SLICE(" UTC")))
        return true;
    take_form(&text, " ");
    if (!take_form(&text, "+99") && !take_form(&text, "-99"))
        return false;
    if (!take_form(&text, ":99"))
        take_form(&text, "99");
    return !text.size;
}

/* Only ISO 8601 is guessed at, since 01/02/2026 may be either of two days. */
static enum type_kind kind_of_iso_time(struct slice text, const struct time_format *format)
{
    if (!take_form(&text, "9999-99-99"))
        return TYPE_STRING;
    if (!text.size)
        return TYPE_DATE;
    if (!take_time_of_day(&text))
        return TYPE_STRING;
    if (!text.size)
        return format->zone ? TYPE_TIMESTAMP : TYPE_LOCAL_TIMESTAMP;
    return is_offset(text) ? TYPE_TIMESTAMP : TYPE_STRING;
}

static bool has_directive(const char *pattern, const char *letters)
{
    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%')) {
        char letter = at[1 + strspn(at + 1, "-_:.0123456789")];
        if (letter && strchr(letters, letter))
            return true;
    }
    return false;
}

static enum type_kind kind_of_pattern(const struct time_format *format)
{
    if (has_directive(format->pattern, "zZs"))
        return TYPE_TIMESTAMP;
    if (!has_directive(format->pattern, "HIklTRXcr"))
        return TYPE_DATE;
    return format->zone ? TYPE_TIMESTAMP : TYPE_LOCAL_TIMESTAMP;
}

static enum type_kind kind_of_time(const struct value *value, struct datum_caster *caster)
{
    const struct time_format *format = &caster->time_format;
    int128 time;
    bool has_pattern = format->pattern && time_parse_exact(format, value, &time) == TIME_OK;
    enum type_kind kind =
        has_pattern ? kind_of_pattern(format) : kind_of_iso_time(value_spelling(value), format);
    return kind != TYPE_STRING && fits(kind, value, caster) ? kind : TYPE_STRING;
}

/* False if it is no number, or one that only text would keep: 007, +1 or -0. */
static bool add_number(struct text_evidence *evidence, const struct value *value,
                       struct datum_caster *caster)
{
    struct number number;
    struct slice text = value_spelling(value);
    if (!number_is_json(value) || number_parse(value, &number) != NUMBER_OK)
        return false;
    bool has_exponent = memchr(text.data, 'e', text.size) || memchr(text.data, 'E', text.size);
    bool has_sign_inside = slice_count(slice_from(text, 1), '-') || slice_count(text, '+');
    bool is_surely_number = has_sign_inside || slice_count(text, '.');
    evidence->has_sure_number |= is_surely_number;
    evidence->has_possible_code |= has_exponent && !is_surely_number;
    if (slice_equal(text, SLICE("-0")))
        return false;
    int digits = 0;
    for (size_t i = 0; i < text.size; i++)
        digits += is_digit(text.data[i]);
    struct exact exact = exact_of_number(&number, value);
    int scale = exact.scale;
    exact_release(&exact);
    evidence->has_exponent |= has_exponent;
    evidence->scale = MAX(evidence->scale, scale);
    evidence->whole_digits = MAX(evidence->whole_digits, digits - scale);
    if (has_exponent || digits > DBL_DIG) {
        evidence->overflows_double |= !fits(TYPE_DOUBLE, value, caster);
        evidence->overflows_long |= !fits(TYPE_LONG, value, caster);
    }
    /* With its digits in groups, a number may still begin with a zero. */
    return !(value->flags & VALUE_GROUPED) || evidence->overflows_double ||
           fits(TYPE_DOUBLE, value, caster);
}

static enum type_kind kind_of_value(struct text_evidence *evidence, const struct value *value,
                                    struct datum_caster *caster)
{
    struct slice text = value_spelling(value);
    enum type_kind kind = value->type == VALUE_NESTED ? TYPE_STRING : kind_of_time(value, caster);
    if (kind != TYPE_STRING)
        return kind;
    if (add_number(evidence, value, caster))
        return TYPE_DECIMAL;
    bool is_truth = slice_equal_ignoring_case(text, SLICE("true")) ||
                    slice_equal_ignoring_case(text, SLICE("false"));
    return is_truth && value->type == VALUE_CELL ? TYPE_BOOLEAN : TYPE_STRING;
}

void text_evidence_add(struct text_evidence *evidence, const struct value *value,
                       struct datum_caster *caster)
{
    if (evidence->has_values && evidence->kind == TYPE_STRING)
        return;
    enum type_kind kind = kind_of_value(evidence, value, caster);
    evidence->kind = evidence->has_values && evidence->kind != kind ? TYPE_STRING : kind;
    evidence->has_values = true;
}

static struct data_type type_of_numbers(const struct text_evidence *evidence)
{
    if (evidence->has_exponent)
        return (struct data_type){.kind = evidence->overflows_double ? TYPE_STRING : TYPE_DOUBLE};
    if (!evidence->scale && !evidence->overflows_long)
        return (struct data_type){.kind = TYPE_LONG};
    int digits = evidence->whole_digits + evidence->scale;
    if (digits > TYPE_MOST_PRECISION)
        return (struct data_type){.kind = TYPE_STRING};
    bool is_short = digits + SPARE_DIGITS <= SHORT_PRECISION;
    return (struct data_type){.kind = TYPE_DECIMAL,
                              .precision = is_short ? SHORT_PRECISION : TYPE_MOST_PRECISION,
                              .scale = evidence->scale};
}

bool text_evidence_is_in_doubt(const struct text_evidence *evidence)
{
    return evidence->kind == TYPE_DECIMAL && evidence->has_possible_code &&
           !evidence->has_sure_number;
}

struct data_type text_evidence_choose(const struct text_evidence *evidence)
{
    if (text_evidence_is_in_doubt(evidence))
        return (struct data_type){.kind = TYPE_STRING};
    if (evidence->kind == TYPE_DECIMAL)
        return type_of_numbers(evidence);
    return (struct data_type){.kind = evidence->has_values ? evidence->kind : TYPE_STRING};
}
