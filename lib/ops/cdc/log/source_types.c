#include "ops/cdc/log/source_types.h"

#include <stdlib.h>

enum {
    /* For a decimal whose source sets no limits. It leaves room for any bigint. */
    OPEN_SCALE = 18
};

/* MySQL does not say the zone of a timestamp, and its float may be shown with a double's digits. */
/* clang-format off */
static const struct {
    const char *name;
    enum type_kind kind;
} kinds[] = {
    {"boolean", TYPE_BOOLEAN}, {"bool", TYPE_BOOLEAN},
    {"smallint", TYPE_SHORT}, {"int2", TYPE_SHORT}, {"tinyint", TYPE_SHORT},
    {"tinyint unsigned", TYPE_SHORT},
    {"integer", TYPE_INTEGER}, {"int", TYPE_INTEGER}, {"int4", TYPE_INTEGER},
    {"mediumint", TYPE_INTEGER}, {"mediumint unsigned", TYPE_INTEGER},
    {"smallint unsigned", TYPE_INTEGER},
    {"bigint", TYPE_LONG}, {"int8", TYPE_LONG}, {"oid", TYPE_LONG},
    {"int unsigned", TYPE_LONG}, {"integer unsigned", TYPE_LONG},
    {"real", TYPE_FLOAT}, {"float4", TYPE_FLOAT},
    {"double precision", TYPE_DOUBLE}, {"float8", TYPE_DOUBLE}, {"double", TYPE_DOUBLE},
    {"float", TYPE_DOUBLE},
    {"numeric", TYPE_DECIMAL}, {"decimal", TYPE_DECIMAL}, {"decimal unsigned", TYPE_DECIMAL},
    {"date", TYPE_DATE},
    {"timestamp with time zone", TYPE_TIMESTAMP}, {"timestamptz", TYPE_TIMESTAMP},
    {"timestamp without time zone", TYPE_LOCAL_TIMESTAMP}, {"timestamp", TYPE_LOCAL_TIMESTAMP},
    {"datetime", TYPE_LOCAL_TIMESTAMP},
    {"bytea", TYPE_BINARY}, {SOURCE_TYPE_NESTED, TYPE_JSON},
};
/* clang-format on */

/* `limits` is what follows the opening parenthesis, or NULL. */
static struct data_type decimal_with(const char *limits)
{
    char *end = NULL;
    long precision = limits ? strtol(limits, &end, 10) : 0;
    long scale = end && *end == ',' ? strtol(end + 1, NULL, 10) : 0;
    if (precision < 1 || scale < 0) {
        precision = TYPE_MOST_PRECISION;
        scale = scale < 0 ? 0 : OPEN_SCALE;
    } else if (precision > TYPE_MOST_PRECISION) {
        scale = MIN(scale, OPEN_SCALE);
    }
    return (struct data_type){.kind = TYPE_DECIMAL,
                              .precision = (int)MIN(MAX(precision, scale), TYPE_MOST_PRECISION),
                              .scale = (int)MIN(scale, TYPE_MOST_PRECISION)};
}

/* Leaves out what is in parentheses, as in "timestamp(3) with time zone". */
static void add_words(struct buffer *out, struct slice name)
{
    bool is_inside = false;
    for (const char *at = name.data; at < slice_end(name); at++) {
        is_inside |= *at == '(';
        if (!is_inside)
            buffer_add_byte(out, ascii_lower(*at));
        is_inside &= *at != ')';
    }
}

static struct data_type type_of(struct slice words, const char *limits)
{
    if (slice_equal(words, SLICE("bigint unsigned")))
        return decimal_with("20");
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!slice_equal(words, slice_of(kinds[i].name)))
            continue;
        if (kinds[i].kind == TYPE_DECIMAL)
            return decimal_with(limits);
        return (struct data_type){.kind = kinds[i].kind};
    }
    return (struct data_type){.kind = TYPE_STRING};
}

struct data_type source_type_named(struct slice name)
{
    struct buffer words = {0}, whole = {0};
    add_words(&words, name);
    buffer_add(&whole, name);
    const char *parenthesis = strchr(buffer_text(&whole), '(');
    struct data_type type = type_of(buffer_slice(&words), parenthesis ? parenthesis + 1 : NULL);
    buffer_release(&words);
    buffer_release(&whole);
    return type;
}
