#include "value/key.h"

void key_add_part(struct buffer *key, const struct value *value, struct arena *arena)
{
    struct slice text = key_of_value(value, arena);
    char *start = buffer_reserve(key, text.size * 2 + 1), *to = start;
    /* Byte 0 ends the part, so 0 and 1 in the text become 1 1 and 1 2, which keeps their order. */
    for (size_t i = 0; i < text.size; i++) {
        bool low = (unsigned char)text.data[i] <= 1;
        if (low)
            *to++ = 1;
        *to++ = (char)(text.data[i] + low);
    }
    *to++ = 0;
    key->size += (size_t)(to - start);
}

struct slice key_take_part(struct slice *key, struct buffer *room)
{
    const char *at = key->data;
    for (room->size = 0; *at; at++) {
        bool low = *at == 1;
        at += low;
        buffer_add_byte(room, (char)(*at - low));
    }
    *key = slice_between(at + 1, slice_end(*key));
    return buffer_slice(room);
}

struct slice key_of_values(const struct value *values, size_t count, struct buffer *scratch,
                           struct arena *arena)
{
    if (count == 1)
        return key_of_value(values, arena);
    scratch->size = 0;
    for (size_t i = 0; i < count; i++)
        key_add_part(scratch, &values[i], arena);
    return buffer_slice(scratch);
}
