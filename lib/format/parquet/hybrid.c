#include "format/parquet/hybrid.h"

enum {
    GROUP = 8,
    MOST_WIDTH = 32
};

struct hybrid hybrid_of(struct slice bytes, unsigned width)
{
    return (struct hybrid){
        .reader = {bytes, width > MOST_WIDTH}, .width = width, .left = width ? 0 : UINT64_MAX};
}

struct hybrid hybrid_of_bits(struct slice bytes)
{
    return (struct hybrid){
        .reader = {SLICE(""), false}, .width = 1, .left = bytes.size * 8, .packed = bytes.data};
}

void hybrid_next_run(struct hybrid *hybrid)
{
    struct byte_reader *reader = &hybrid->reader;
    while (!hybrid->left && !reader->damaged) {
        uint64_t header = bytes_take_varint(reader), count = MIN(header >> 1, UINT32_MAX);
        if (header & 1) { /* Some writers leave out the last group's padding. */
            struct slice packed = bytes_take(reader, MIN(count * hybrid->width, reader->rest.size));
            hybrid->left = packed.size * 8 / hybrid->width;
            hybrid->packed = packed.data;
            hybrid->bit = 0;
        } else {
            hybrid->left = count;
            hybrid->packed = NULL;
            hybrid->value = (uint32_t)bytes_take_number(reader, (hybrid->width + 7) / 8);
        }
    }
    if (reader->damaged)
        *hybrid = (struct hybrid){.reader = *reader, .left = UINT64_MAX};
}

void hybrid_skip(struct hybrid *hybrid, uint64_t count)
{
    for (uint64_t step; count; count -= step) {
        if (!hybrid->left)
            hybrid_next_run(hybrid);
        step = MIN(count, hybrid->left);
        hybrid->left -= step;
        hybrid->bit += step * hybrid->width;
    }
}

uint64_t hybrid_count(struct hybrid *hybrid, uint64_t count, uint32_t wanted)
{
    uint64_t found = 0;
    for (uint64_t step; count; count -= step) {
        uint32_t value = hybrid_next(hybrid);
        step = hybrid->packed ? 1 : MIN(count - 1, hybrid->left) + 1;
        hybrid->left -= step - 1;
        found += value == wanted ? step : 0;
    }
    return found;
}

void hybrid_write_bits(struct buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    size_t size = (count + GROUP - 1) / GROUP * width;
    char *to = memset(buffer_reserve(out, size + sizeof(uint64_t)), 0, size);
    uint64_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uint64_t)values[i] << held;
        held += width;
        memcpy(to, &bits, sizeof bits);
        to += held / 8;
        bits >>= held / 8 * 8;
        held %= 8;
    }
    out->size += size;
}

static void write_packed(struct buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    if (!count)
        return;
    bytes_put_varint(out, (count + GROUP - 1) / GROUP << 1 | 1);
    hybrid_write_bits(out, values, count, width);
}

void hybrid_write(struct buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    size_t written = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && values[end] == values[start])
            end++;
        /* What is packed before a run must be whole groups, so it takes the run's first values. */
        size_t run = written + (start - written + GROUP - 1) / GROUP * GROUP;
        if (end < run + GROUP)
            continue;
        write_packed(out, values + written, run - written, width);
        bytes_put_varint(out, (end - run) << 1);
        bytes_put_number(out, values[start], (width + 7) / 8);
        written = end;
    }
    write_packed(out, values + written, count - written, width);
}
