/* A rank breaks ties between values whose times are equal, before their arrival does. It is bytes
 * that sort with memcmp, and is empty unless accumulator_add_ranked gave one. Private to this
 * folder.
 *
 * In an encoding, a rank comes before its value, after a mark that no value starts with. */
#ifndef ETIDE_AGGREGATE_RANK_H
#define ETIDE_AGGREGATE_RANK_H

#include "aggregate/aggregate.h"

/* As a value's first byte, this would be a missing value with flags. It is stored. */
enum {
    RANK_MARK = 120
};

static inline int rank_compare(struct moment a, struct slice a_rank, struct moment b,
                               struct slice b_rank)
{
    if (a.time != b.time)
        return COMPARE(a.time, b.time);
    int order = a_rank.size || b_rank.size ? slice_compare(a_rank, b_rank) : 0;
    return order ? COMPARE(order, 0) : COMPARE(a.arrival, b.arrival);
}

static inline void rank_put(struct buffer *out, struct slice rank)
{
    if (!rank.size)
        return;
    codec_put_count(out, RANK_MARK);
    codec_put_bytes(out, rank);
}

static inline struct slice rank_take(struct byte_reader *reader)
{
    if (!reader->rest.size || *reader->rest.data != RANK_MARK)
        return SLICE("");
    codec_take_count(reader);
    return codec_take_bytes(reader);
}

#endif
