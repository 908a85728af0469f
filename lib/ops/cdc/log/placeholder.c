#include "ops/cdc/log/placeholder.h"

#define TEXT "__debezium_unavailable_value"
#define BASE64 "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
#define HEX "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"
#define UUID "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
#define NUMBERS \
    "95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97," \
    "108,117,101"

/* The punctuation of arrays and maps, in JSON or in JSON that is itself quoted, is passed over. */
static bool equals_apart_from_punctuation(struct slice text, const char *bare)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == *bare && *bare)
            bare++;
        else if (!text.data[i] || !strchr("[]{}\"\\ ", text.data[i]))
            return false;
    }
    return !*bare;
}

bool is_placeholder(const struct value *value)
{
    static const char *const alone[] = {TEXT, BASE64, HEX};
    static const char numbers[] = NUMBERS, map_entry[] = TEXT ":" TEXT;
    static const char *const inside[] = {TEXT, BASE64, HEX, UUID, numbers, map_entry};
    struct slice text = value_spelling(value);
    if (value_is_null(value) || text.size < strlen(TEXT))
        return false;
    for (size_t i = 0; i < COUNT_OF(alone); i++)
        if (slice_equal(text, slice_of(alone[i])))
            return true;
    for (size_t i = 0; (*text.data == '[' || *text.data == '{') && i < COUNT_OF(inside); i++)
        if (equals_apart_from_punctuation(text, inside[i]))
            return true;
    return false;
}

/* A row that has a placeholder has one of these, and none is shorter than TEXT. So eight of its
 * bytes start at a multiple of STRIDE in the row, and the filter has a bit for any such eight. */
static const char *const traces[] = {TEXT,
                                     BASE64,
                                     HEX,
                                     UUID,
                                     "95,95,100,101,98,101,122,105,117",
                                     "95, 95, 100, 101, 98, 101, 122, 105"};

enum {
    STRIDE = sizeof TEXT - sizeof(uint64_t)
};

static inline size_t bit_of(const char *eight_bytes)
{
    return load_word(eight_bytes) * UINT64_C(0x9E3779B97F4A7C15) >> 40 &
           (PLACEHOLDER_FILTER_BITS - 1);
}

void placeholder_filter_init(struct placeholder_filter *filter)
{
    *filter = (struct placeholder_filter){{0}};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        for (const char *at = traces[i]; strlen(at) >= sizeof(uint64_t); at++)
            filter->bits[bit_of(at) / 64] |= UINT64_C(1) << bit_of(at) % 64;
    }
}

static bool has_trace(struct slice row)
{
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        if (memmem(row.data, row.size, traces[i], strlen(traces[i])))
            return true;
    return false;
}

bool placeholder_may_be_in(const struct placeholder_filter *filter, struct slice row)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= row.size; at += STRIDE) {
        size_t bit = bit_of(row.data + at);
        if (UNLIKELY(filter->bits[bit / 64] >> bit % 64 & 1))
            return has_trace(row);
    }
    return false;
}
