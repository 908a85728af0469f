#include "value/key.h"

#include "base/word.h"

static inline uint64_t marks_low_bytes(uint64_t word, char highest)
{
    return word_bytes_below(word, (unsigned)highest + 1);
}

void key_add_text(struct buffer *key, struct slice text)
{
    char *start = buffer_reserve(key, text.size * 2 + 1), *to = start;
    const char *first_low = word_find(text.data, slice_end(text), marks_low_bytes, 1);
    to = slice_copy(to, slice_between(text.data, first_low));
    /* Byte 0 ends the part, so 0 and 1 in the text become 1 1 and 1 2, which keeps their order. */
    for (size_t i = (size_t)(to - start); i < text.size; i++) {
        bool low = (unsigned char)text.data[i] <= 1;
        if (low)
            *to++ = 1;
        *to++ = (char)(text.data[i] + low);
    }
    *to++ = 0;
    key->size += (size_t)(to - start);
}

void key_add_part(struct buffer *key, const struct value *value, struct arena *arena)
{
    key_add_text(key, key_of_value(value, arena));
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

/* JSON holds neither byte 0 nor byte 1, so a part that is JSON needs no decoding. */
struct slice key_upgrade(struct slice stored, struct arena *arena)
{
    if (!stored.size || stored.data[stored.size - 1])
        return key_of_text(stored, arena);
    if (!memchr(stored.data, '{', stored.size) && !memchr(stored.data, '[', stored.size))
        return stored;
    struct buffer key = {0};
    for (struct slice rest = stored; rest.size;) {
        struct slice part = slice_of(rest.data);
        buffer_add(&key, key_of_text(part, arena));
        buffer_add_byte(&key, 0);
        rest = slice_from(rest, part.size + 1);
    }
    if (!slice_equal(stored, buffer_slice(&key)))
        stored = arena_copy(arena, buffer_slice(&key));
    buffer_release(&key);
    return stored;
}

struct slice key_set_apart(struct slice key, struct arena *arena)
{
    char *bytes = arena_alloc(arena, key.size + 1);
    *slice_copy(bytes, key) = ' ';
    return (struct slice){bytes, key.size + 1};
}
