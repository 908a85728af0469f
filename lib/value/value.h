/* One field's value, borrowed, in the spelling it came with. It is decoded only on demand, which
 * is how `19.90`, `007` and "\u00e9" reach the output untouched. */
#ifndef ETIDE_VALUE_VALUE_H
#define ETIDE_VALUE_VALUE_H

#include "base/arena.h"
#include "base/error.h"

/* These numbers, and the flags', are stored in partial results: add to them, never reorder. */
enum value_type {
    VALUE_MISSING,
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_NUMBER, /* Spelled as JSON allows. */
    VALUE_NESTED, /* A JSON object or array. */
    VALUE_STRING, /* What stands between a JSON string's quotes. */
    VALUE_TEXT,   /* Plain text that stays text. */
    VALUE_CELL,   /* A CSV cell without its outer quotes: a number if it looks like one. */
};

enum value_flag {
    VALUE_ESCAPED = 1,       /* A string holds backslashes, or a cell doubled quotes. */
    VALUE_DECIMAL_COMMA = 2, /* A cell of a `;` file, where 12,50 is a number. */
    VALUE_IS_NUMBER = 4,     /* What the cell holding this value has parsed it as. */
    VALUE_IS_TIME = 8,
    VALUE_GROUPED = 16, /* A cell under --decimal, where the other sign groups digits. */
};

struct value {
    const char *data;
    uint32_t size;
    uint16_t type, flags;
};

struct field {
    struct slice name; /* Decoded. */
    struct value value;
};

static inline struct value value_of(enum value_type type, struct slice spelling)
{
    return (struct value){
        .data = spelling.data, .size = (uint32_t)spelling.size, .type = (uint16_t)type, .flags = 0};
}

static inline struct value value_null(void)
{
    return value_of(VALUE_NULL, SLICE(""));
}

static inline bool value_is_null(const struct value *value)
{
    return value->type <= VALUE_NULL;
}

static inline bool value_is_object(const struct value *value)
{
    return value->type == VALUE_NESTED && value->data[0] == '{';
}

static inline struct slice value_spelling(const struct value *value)
{
    return (struct slice){value->data, value->size};
}

/* UTF-8 cannot hold half of a surrogate pair. Such a half decodes to its escape in small letters,
 * as in \ud83d, followed by this noncharacter, and the JSON writer turns that back. */
#define VALUE_HALF_PAIR_MARK "\xEF\xB7\x90"

struct slice value_unescape(const struct value *value, struct arena *arena);

/* The decoded text of a value that is not null. It goes in `arena` only if it differs. */
static inline struct slice value_text(const struct value *value, struct arena *arena)
{
    return UNLIKELY(value->flags & VALUE_ESCAPED) ? value_unescape(value, arena)
                                                  : value_spelling(value);
}

/* The code unit that the four hex digits at `digits` spell, or -1. */
int32_t value_hex_escape(const char *digits);

/* 1 or 0 for true or false, t or f, 1 or 0, yes or no; else -1. */
int value_truth(const struct value *value);

/* Fails with the quoted value followed by `complaint`. */
bool value_error(const struct value *value, const char *complaint, struct error *error);

#endif
