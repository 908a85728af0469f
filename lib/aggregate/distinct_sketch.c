/* approx_count_distinct: a HyperLogLog of 2^14 registers, whose standard error is 0.81%.
 *
 * A small set keeps its values' hashes instead, and so is counted exactly. Either way the contents
 * depend only on the set of values, so neither order nor merging can change the result. The
 * estimator is Otmar Ertl's improved one (2017), which needs no table of corrections. */
#include "aggregate/state.h"

#include <math.h>

#include "base/containers/prefix_sort.h"
#include "base/hash.h"
#include "value/key.h"

/* These shape what is stored. */
enum {
    MOST_HASHES = 1024,
    INDEX_BITS = 14,
    REGISTER_COUNT = 1 << INDEX_BITS,
    HIGHEST_REGISTER = 64 - INDEX_BITS + 1
};

struct sketch {
    /* An open table of the hashes but 0, at most half full. It goes once there are registers. */
    uint64_t *hashes;
    uint32_t count, capacity;
    bool has_zero;
    uint8_t *registers;
};

/* The top bits choose a register, which remembers the furthest place of a first 1 in the rest. */
static void note_in_register(uint8_t *registers, uint64_t hash)
{
    uint64_t rest = hash << INDEX_BITS;
    uint8_t place = (uint8_t)(rest ? __builtin_clzll(rest) + 1 : HIGHEST_REGISTER);
    uint8_t *held = &registers[hash >> (64 - INDEX_BITS)];
    *held = MAX(*held, place);
}

static void use_registers(struct sketch *sketch)
{
    if (sketch->registers)
        return;
    uint8_t *registers = memory_zeroed(REGISTER_COUNT, 1);
    for (size_t i = 0; i < sketch->capacity; i++)
        if (sketch->hashes[i])
            note_in_register(registers, sketch->hashes[i]);
    if (sketch->has_zero)
        note_in_register(registers, 0);
    memory_free(sketch->hashes);
    *sketch = (struct sketch){.registers = registers};
}

/* The slot that has the hash, or else the empty one for it. */
static uint64_t *slot_of(const struct sketch *sketch, uint64_t hash)
{
    size_t mask = sketch->capacity - 1, place = hash & mask;
    while (sketch->hashes[place] && sketch->hashes[place] != hash)
        place = (place + 1) & mask;
    return &sketch->hashes[place];
}

static void grow(struct sketch *sketch)
{
    struct sketch old = *sketch;
    sketch->capacity = MAX(2 * old.capacity, 4);
    sketch->hashes = memory_zeroed(sketch->capacity, sizeof *sketch->hashes);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.hashes[i])
            *slot_of(sketch, old.hashes[i]) = old.hashes[i];
    memory_free(old.hashes);
}

static bool has_hash(const struct sketch *sketch, uint64_t hash)
{
    return hash ? sketch->capacity && *slot_of(sketch, hash) : sketch->has_zero;
}

static void include(struct sketch *sketch, uint64_t hash)
{
    if (!sketch->registers && has_hash(sketch, hash))
        return;
    if (sketch->registers || sketch->count == MOST_HASHES) {
        use_registers(sketch);
        note_in_register(sketch->registers, hash);
        return;
    }
    if (2 * sketch->count >= sketch->capacity)
        grow(sketch);
    *slot_of(sketch, hash) = hash;
    sketch->has_zero |= !hash;
    sketch->count++;
}

static void add(void *state, const struct cell *cell, struct moment moment)
{
    struct arena arena = {0};
    (void)moment;
    include(state, hash_checksum(key_of_value(&cell->value, &arena)));
    if (arena.chunk)
        arena_release(&arena);
}

static void merge(void *into, const void *from)
{
    struct sketch *sketch = into;
    const struct sketch *other = from;
    for (size_t i = 0; i < other->capacity; i++)
        if (other->hashes[i])
            include(sketch, other->hashes[i]);
    if (other->has_zero)
        include(sketch, 0);
    if (!other->registers)
        return;
    use_registers(sketch);
    uint8_t *restrict registers = sketch->registers;
    const uint8_t *restrict others = other->registers;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers[i] = MAX(registers[i], others[i]);
}

/* One run of bytes, whose size tells registers from hashes. */
static void encode(void *state, struct buffer *out)
{
    const struct sketch *sketch = state;
    if (sketch->registers) {
        codec_put_bytes(out, (struct slice){(const char *)sketch->registers, REGISTER_COUNT});
        return;
    }
    struct sort_slot slots[MOST_HASHES];
    size_t count = 0;
    if (sketch->has_zero)
        slots[count++] = (struct sort_slot){0};
    for (size_t i = 0; i < sketch->capacity; i++)
        if (sketch->hashes[i])
            slots[count++] = (struct sort_slot){.prefix = sketch->hashes[i]};
    prefix_sort(slots, count, NULL);
    codec_put_count(out, count * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++)
        bytes_put_number(out, slots[i].prefix, sizeof(uint64_t));
}

static void decode(void *state, struct byte_reader *reader, uint64_t *arrivals)
{
    struct sketch *sketch = state;
    struct byte_reader bytes = {.rest = codec_take_bytes(reader)};
    (void)arrivals;
    if (bytes.rest.size == REGISTER_COUNT) {
        use_registers(sketch);
        for (size_t i = 0; i < REGISTER_COUNT; i++) {
            uint8_t place = (uint8_t)bytes.rest.data[i];
            reader->damaged |= place > HIGHEST_REGISTER;
            sketch->registers[i] = MIN(place, HIGHEST_REGISTER);
        }
        return;
    }
    reader->damaged |=
        bytes.rest.size % sizeof(uint64_t) != 0 || bytes.rest.size > MOST_HASHES * sizeof(uint64_t);
    while (!reader->damaged && bytes.rest.size)
        include(sketch, bytes_take_number(&bytes, sizeof(uint64_t)));
}

static void release(void *state)
{
    struct sketch *sketch = state;
    memory_free(sketch->hashes);
    memory_free(sketch->registers);
}

const struct state_type distinct_sketch_state = {
    .size = sizeof(struct sketch),
    .column_type = COLUMN_VALUE,
    .add = add,
    .merge = merge,
    .encode = encode,
    .decode = decode,
    .release = release,
};

/* What the empty registers add to the estimator's sum, for each register, if they are this share x
 * of all: x + x^2 + 2 x^4 + 4 x^8 + ... The share is less than 1. */
static double weight_of_empty(double share)
{
    double sum = share, power = share, before;
    int doublings = 0;
    do {
        before = sum;
        power *= power;
        sum += ldexp(power, doublings++);
    } while (sum != before);
    return sum;
}

static uint64_t estimate(const uint8_t *registers)
{
    uint32_t counts[HIGHEST_REGISTER + 1] = {0};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        counts[registers[i]]++;
    if (counts[0] == REGISTER_COUNT)
        return 0;
    const double all = REGISTER_COUNT;
    double sum = 0;
    for (int place = HIGHEST_REGISTER; place > 0; place--)
        sum = (sum + counts[place]) / 2;
    sum += all * weight_of_empty(counts[0] / all);
    return (uint64_t)fmin(round(all * all / (2 * M_LN2 * sum)), 1e18);
}

struct value write_approximate_distinct(const struct aggregate *aggregate, void *state,
                                        struct buffer *out)
{
    const struct sketch *sketch = state;
    uint64_t count = sketch->registers ? estimate(sketch->registers) : sketch->count;
    return write_count(aggregate, &count, out);
}
