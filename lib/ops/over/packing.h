/* Cells and results as bytes, for the time that they wait between two steps of one run. */
#ifndef ETIDE_OPS_OVER_PACKING_H
#define ETIDE_OPS_OVER_PACKING_H

#include "ops/over/plan.h"

/* An answer is the results of each frame's aggregates and then those of the sequence calls, one
 * after another. Each is this head and then its spelling. */
struct result_head {
    uint32_t size;
    uint8_t type, flags;
} __attribute__((packed));

/* Append the spelling between these two calls. The first returns the `start` for the second. */
static inline size_t result_begin(struct buffer *answer)
{
    buffer_reserve(answer, sizeof(struct result_head));
    answer->size += sizeof(struct result_head);
    return answer->size;
}

static inline void result_end(struct buffer *answer, size_t start, struct value kind)
{
    struct result_head head = {.size = (uint32_t)(answer->size - start),
                               .type = (uint8_t)kind.type,
                               .flags = kind.flags & ~(VALUE_IS_NUMBER | VALUE_IS_TIME)};
    memcpy(answer->data + start - sizeof head, &head, sizeof head);
}

static inline void result_put(struct buffer *answer, struct value value)
{
    size_t start = result_begin(answer);
    if (value_is_null(&value))
        value = value_null();
    buffer_add(answer, value_spelling(&value));
    result_end(answer, start, value);
}

static inline struct value result_take(struct slice *answer)
{
    struct result_head head;
    memcpy(&head, answer->data, sizeof head);
    struct value value = {.data = answer->data + sizeof head,
                          .size = head.size,
                          .type = head.type,
                          .flags = head.flags};
    *answer = slice_from(*answer, sizeof head + head.size);
    return value;
}

/* For bytes that never leave this run, and whose room has been seen to: a count as in base/bytes.h,
 * with no checks. */
enum {
    MOST_COUNT_SIZE = 10
};

static inline char *put_own_count(char *to, uint64_t count)
{
    for (; count >= 0x80; count >>= 7)
        *to++ = (char)(count | 0x80);
    *to++ = (char)count;
    return to;
}

static inline uint64_t take_own_count(const char **from)
{
    uint64_t count = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)(*from)[0];
        ++*from;
        count |= (uint64_t)(byte & 0x7F) << shift;
        if (LIKELY(byte < 0x80))
            return count;
    }
}

/* The rest is in the encoding of store/codec.h, since --state keeps it too. */

static inline size_t most_cells_size(const struct over_plan *plan, const struct entry *entry)
{
    size_t size = plan->cell_count * 3 * MOST_COUNT_SIZE;
    for (size_t i = 0; i < plan->cell_count; i++)
        size += entry->cells[plan->columns[i]].value.size;
    return size;
}

/* As codec_put_cell for each, where there is room for most_cells_size. Returns their end. */
static inline char *put_cells(char *to, const struct over_plan *plan, const struct entry *entry)
{
    for (size_t i = 0; i < plan->cell_count; i++) {
        const struct cell *cell = &entry->cells[plan->columns[i]];
        to = put_own_count(to, (uint64_t)cell->value.flags << CODEC_TYPE_BITS | cell->value.type);
        to = slice_copy(put_own_count(to, cell->value.size), value_spelling(&cell->value));
        if (cell->value.flags & VALUE_IS_TIME)
            to = put_own_count(to, (uint64_t)cell->time << 1 ^ -(uint64_t)(cell->time < 0));
    }
    return to;
}

static inline void pack_cells(const struct over_plan *plan, const struct entry *entry,
                              struct buffer *out)
{
    char *end = put_cells(buffer_reserve(out, most_cells_size(plan, entry)), plan, entry);
    out->size = (size_t)(end - out->data);
}

/* For bytes that this run has packed. The cells borrow from them. Returns their end. */
static inline const char *take_own_cells(const char *from, const struct over_plan *plan,
                                         struct cell *cells)
{
    for (struct cell *cell = cells; cell < cells + plan->cell_count; cell++) {
        uint64_t tag = take_own_count(&from);
        uint64_t size = take_own_count(&from);
        cell->value = (struct value){.data = from,
                                     .size = (uint32_t)size,
                                     .type = tag & CODEC_TYPE_MASK,
                                     .flags = (uint8_t)(tag >> CODEC_TYPE_BITS)};
        from += size;
        if (cell->value.flags & VALUE_IS_TIME) {
            uint64_t bits = take_own_count(&from);
            cell->time = (int64_t)(bits >> 1 ^ -(bits & 1));
        } else if (cell->value.flags & VALUE_IS_NUMBER &&
                   !number_parse_short(&cell->value, &cell->number)) {
            number_parse(&cell->value, &cell->number);
        }
    }
    return from;
}

/* The fields that the formulas name outside their calls. */
static inline void pack_fields(const struct over_plan *plan, const struct entry *entry,
                               struct buffer *out)
{
    for (size_t i = 0; i < plan->formulas.fields.count; i++)
        codec_put_value(out, &entry->cells[plan->field_columns[i]].value);
}

#endif
