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

/* The rest is in the encoding of store/codec.h, since --state keeps it too. */

static inline void pack_cells(const struct over_plan *plan, const struct entry *entry,
                              struct buffer *out)
{
    for (size_t i = 0; i < plan->cell_count; i++)
        codec_put_cell(out, &entry->cells[plan->columns[i]]);
}

/* For bytes that this run has packed. The cells borrow from them. */
static inline void unpack_own_cells(const struct over_plan *plan, struct byte_reader *reader,
                                    struct cell *cells)
{
    for (size_t i = 0; i < plan->cell_count; i++)
        codec_take_own_cell(reader, &cells[i]);
}

/* The fields that the formulas name outside their calls. */
static inline void pack_fields(const struct over_plan *plan, const struct entry *entry,
                               struct buffer *out)
{
    for (size_t i = 0; i < plan->formulas.fields.count; i++)
        codec_put_value(out, &entry->cells[plan->field_columns[i]].value);
}

#endif
