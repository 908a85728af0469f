/* Snappy's blocks. Each starts with its plain size, as a varint. Then come elements, each of which
 * either holds literal bytes or repeats earlier ones. The low two bits of its first byte say which.
 *
 * The library compresses. Reading is our own, because Debian's calls memmove for each element, and
 * a page of numbers has two elements for each value. See lib/README.md for the figures. */
#include <snappy-c.h>

#include "base/bytes.h"
#include "io/compression/codec.h"

static struct {
    __typeof__(snappy_max_compressed_length) *bound;
    __typeof__(snappy_compress) *compress;
} snappy;

static const struct library_function functions[] = {
    {"snappy_max_compressed_length", &snappy.bound}, {"snappy_compress", &snappy.compress}, {0}};
static struct library library = {
    .file = "libsnappy.so.1", .package = "libsnappy1v5", .functions = functions};

enum element_kind {
    LITERAL,
    NEAR_COPY, /* Its distance has 11 bits. */
    COPY,      /* 16 bits. */
    FAR_COPY   /* 32 bits. */
};

enum {
    LONGEST_IN_TAG = 60, /* A longer literal has its length in the next one to four bytes. */
    STEP = 16,           /* A short element is copied as this many bytes. */
    LONGEST_COPY = 64,
    FROM_MARGIN = 2 * STEP,
    TO_MARGIN = STEP + LONGEST_COPY
};

/* What a first byte says. */
struct tag {
    uint8_t length;
    uint16_t distance;      /* To add to the next bytes, */
    uint32_t distance_mask; /* of which these bits count. */
};

struct flow {
    const char *from, *from_end;
    char *start, *to, *end;
};

static struct tag describe_tag(unsigned byte)
{
    uint8_t length = (uint8_t)((byte >> 2) + 1);
    switch (byte & 3) {
    case LITERAL:
        return (struct tag){length, 0, 0};
    case NEAR_COPY:
        return (struct tag){(uint8_t)((byte >> 2 & 7) + 4), (uint16_t)(byte >> 5 << 8), 0xFF};
    case COPY:
        return (struct tag){length, 0, 0xFFFF};
    default:
        return (struct tag){length, 0, UINT32_MAX};
    }
}

/* The two places may overlap. */
ALWAYS_INLINE void copy_step(char *to, const char *from)
{
    char bytes[STEP];
    memcpy(bytes, from, STEP);
    memcpy(to, bytes, STEP);
}

/* Goes on while a short literal or none is followed by a copy that does not overlap itself, far
 * from both ends. It may write past an element, on bytes that later ones will set. */
static void take_usual_elements(struct flow *flow, const struct tag *tags)
{
    const char *from = flow->from, *start = flow->start;
    char *to = flow->to;
    if (flow->from_end - from <= FROM_MARGIN || flow->end - to <= TO_MARGIN)
        return;
    const char *from_limit = flow->from_end - FROM_MARGIN, *to_limit = flow->end - TO_MARGIN;
    while (from < from_limit && to < to_limit) {
        size_t byte = (unsigned char)*from;
        if ((byte & 3) == LITERAL) {
            size_t length = (byte >> 2) + 1;
            if (UNLIKELY(length > STEP))
                break;
            copy_step(to, from + 1);
            to += length;
            from += length + 1;
            byte = (unsigned char)*from;
        }
        size_t kind = byte & 3, length = tags[byte].length;
        uint32_t next;
        memcpy(&next, from + 1, sizeof next);
        size_t distance = (next & tags[byte].distance_mask) + (size_t)tags[byte].distance;
        if (UNLIKELY(kind != NEAR_COPY && kind != COPY))
            break;
        if (UNLIKELY(distance < length) || UNLIKELY(distance > (size_t)(to - start)))
            break;
        /* A load that spans recent stores must wait for them, so it is kept short. */
        uint64_t word = load_word(to - distance);
        if (LIKELY(length <= sizeof word))
            memcpy(to, &word, sizeof word);
        else
            for (size_t done = 0; done < length; done += STEP)
                copy_step(to + done, to + done - distance);
        to += length;
        from += 1 + kind;
    }
    flow->from = from;
    flow->to = to;
}

/* The result repeats with the period `distance`, so each pass can copy twice as much. */
static void repeat(char *to, size_t distance, size_t length)
{
    const char *from = to - distance;
    while (length) {
        size_t size = MIN(length, (size_t)(to - from));
        to = slice_copy(to, (struct slice){from, size});
        length -= size;
    }
}

static bool take_any_element(struct flow *flow, const struct tag *tags)
{
    static const unsigned char distance_sizes[] = {[NEAR_COPY] = 1, [COPY] = 2, [FAR_COPY] = 4};
    struct byte_reader reader = {.rest = slice_between(flow->from, flow->from_end)};
    size_t byte = bytes_take_number(&reader, 1), length = tags[byte].length;
    size_t room = (size_t)(flow->end - flow->to);
    if ((byte & 3) == LITERAL) {
        if (length > LONGEST_IN_TAG)
            length = bytes_take_number(&reader, length - LONGEST_IN_TAG) + 1;
        struct slice literal = bytes_take(&reader, length);
        if (reader.damaged || length > room)
            return false;
        slice_copy(flow->to, literal);
    } else {
        size_t distance =
            bytes_take_number(&reader, distance_sizes[byte & 3]) + tags[byte].distance;
        if (reader.damaged || length > room || !distance ||
            distance > (size_t)(flow->to - flow->start))
            return false;
        repeat(flow->to, distance, length);
    }
    flow->from = reader.rest.data;
    flow->to += length;
    return true;
}

static bool fill(void *state, struct slice stored, char *to, size_t size)
{
    (void)state;
    struct byte_reader reader = {.rest = stored};
    if (bytes_take_varint(&reader) != size || reader.damaged)
        return false;
    struct tag tags[UINT8_MAX + 1];
    for (unsigned byte = 0; byte < COUNT_OF(tags); byte++)
        tags[byte] = describe_tag(byte);
    struct flow flow = {reader.rest.data, slice_end(stored), to, to, to + size};
    for (;;) {
        take_usual_elements(&flow, tags);
        if (flow.from == flow.from_end)
            return flow.to == flow.end;
        if (!take_any_element(&flow, tags))
            return false;
    }
}

static void compress(struct slice plain, struct buffer *out)
{
    size_t size = snappy.bound(plain.size);
    snappy.compress(plain.data, plain.size, buffer_reserve(out, size), &size);
    out->size += size;
}

const struct codec codec_snappy = {
    .name = "snappy", .library = &library, .fill = fill, .most_ratio = 22, .compress = compress};
