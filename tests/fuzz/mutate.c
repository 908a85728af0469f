/* Half of all mutations replace a whole value or line. Changing bytes mostly breaks the syntax, and
 * so seldom reaches what reads the values. */
#include "harness.h"
#include "store/codec.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static struct slice from_anywhere(struct slice text)
{
    return slice_from(text, random_below(text.size));
}

static struct slice any_line(struct slice text)
{
    const char *before = memrchr(text.data, '\n', random_below(text.size));
    struct slice rest = before ? slice_between(before + 1, slice_end(text)) : text;
    const char *start = rest.data;
    slice_take_line(&rest);
    return slice_between(start, rest.data);
}

/* The value of a JSON member, roughly: strings are not looked into. */
static struct slice any_value(struct slice text)
{
    struct slice rest = from_anywhere(text);
    const char *name_end = memmem(rest.data, rest.size, "\":", 2), *end = slice_end(text);
    const char *start = name_end ? name_end + 2 : end, *at = start;
    for (int depth = 0; at < end && (depth || !strchr(",}]\n", *at)); at++)
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    return slice_between(start, at);
}

/* Each returns the part of `text` that is to go, and appends what takes its place. */
static struct slice change_line(struct slice text, struct buffer *with)
{
    struct slice line = any_line(text);
    if (!random_chance(4))
        buffer_add(with, any_line(text));
    return (struct slice){line.data, with->size ? 0 : line.size};
}

static struct slice change_value(struct slice text, struct buffer *with)
{
    static const char *const values[] = {"null",
                                         "true",
                                         "false",
                                         "0",
                                         "1",
                                         "2",
                                         "-1",
                                         "0.5",
                                         "1e1000",
                                         "2147483648",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "\"\"",
                                         "\"\\u0000\"",
                                         "\"\\\"\"",
                                         "\"infinity\"",
                                         "\"-infinity\"",
                                         "[]",
                                         "[null]",
                                         "[{}]",
                                         "{}"};
    buffer_add(with, random_chance(3) ? any_value(text) : slice_of(PICK(values)));
    return any_value(text);
}

static struct slice change_count(struct slice text, struct buffer *with)
{
    struct byte_reader reader = {from_anywhere(text), false};
    const char *start = reader.rest.data;
    codec_take_count(&reader);
    uint64_t edge = random_chance(2) ? 0 : UINT64_C(1) << random_below(64);
    codec_put_count(with, edge + (uint64_t)random_between(-3, 3));
    return slice_between(start, reader.rest.data);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct slice text = {(const char *)data, size};
    slice_take_line(&text);
    random_seed(seed);
    if (!text.size || random_chance(2))
        return LLVMFuzzerMutate(data, size, max_size);
    struct buffer with = {0};
    struct slice old = memchr(text.data, '\0', text.size) ? change_count(text, &with)
                       : memchr(text.data, '{', text.size) && !random_chance(4)
                           ? change_value(text, &with)
                           : change_line(text, &with);
    size_t before = (size_t)(old.data - (const char *)data);
    buffer_add(&with, slice_between(slice_end(old), slice_end(text)));
    size = MIN(before + with.size, max_size);
    if (size > before)
        memcpy(data + before, with.data, size - before);
    buffer_release(&with);
    return size;
}
