/* A transcript is a stretch of what one thread has done to the outputs, kept until its turn comes.
 *
 * Most of its items are rows that are text already. Any other is a call to be made later: to write
 * a row that the sink must see itself, to warn, to reject a record, or to fail. Each item has the
 * tag of what caused it, and transcripts_play goes through several transcripts in order of tags. So
 * all happens as if one thread had done the work. */
#ifndef ETIDE_OUTPUT_TRANSCRIPT_H
#define ETIDE_OUTPUT_TRANSCRIPT_H

#include "base/containers/prefix_sort.h"
#include "output/sink.h"

enum {
    TRANSCRIPT_SIZE = 256 << 10
};

struct transcript_tag {
    uint64_t step;
    /* The rest is for a timer, and else zero. */
    int64_t due;
    uint64_t key_prefix;
    uint32_t key_start, key_size;
};

struct transcript_item {
    struct transcript_tag tag;
    size_t end;    /* Of its bytes. It starts where the one before ends. */
    uint64_t rows; /* 0 for a call. */
};

/* A zeroed one is ready for transcript_begin. */
struct transcript {
    struct sink *sink;
    struct row_formatter *formatter;
    struct transcript_tag tag; /* For what comes next. */
    bool has_used_tag;

    struct buffer bytes, keys;
    struct transcript_item *items;
    size_t count, capacity;
    size_t played;

    /* For its owner. */
    bool is_last;
    size_t counted_size;
    struct transcript *next;
};

/* Empties it. `formatter` is for the rows of `sink`, and may be NULL. */
void transcript_begin(struct transcript *transcript, struct sink *sink,
                      struct row_formatter *formatter);
void transcript_release(struct transcript *transcript);

static inline size_t transcript_size(const struct transcript *transcript)
{
    return transcript->bytes.size + transcript->keys.size +
           transcript->count * sizeof *transcript->items;
}

static inline bool transcript_is_full(const struct transcript *transcript)
{
    return transcript_size(transcript) >= TRANSCRIPT_SIZE;
}

/* Tags must not go back, and two transcripts that are played together must share none. */
static inline void transcript_tag_step(struct transcript *transcript, uint64_t step)
{
    transcript->tag = (struct transcript_tag){.step = step};
    transcript->has_used_tag = false;
}

/* A timer within that step. */
static inline void transcript_tag_timer(struct transcript *transcript, int64_t due,
                                        struct slice key)
{
    transcript->tag.due = due;
    transcript->tag.key_prefix = sort_prefix(key, 0);
    transcript->tag.key_start = (uint32_t)transcript->keys.size;
    transcript->tag.key_size = (uint32_t)key.size;
    transcript->has_used_tag = false;
    buffer_add(&transcript->keys, key);
}

void transcript_add_row(struct transcript *transcript, struct sink *sink, const struct row *row);

/* `bytes` are not aligned. `owner` is what transcripts_play was given. */
typedef bool later_call(void *owner, struct slice bytes, struct error *error);

/* Append the call's bytes to the result of the first, and then call the second. */
struct buffer *transcript_begin_call(struct transcript *transcript, later_call *call);
void transcript_end_call(struct transcript *transcript);

static inline bool transcript_is_played(const struct transcript *transcript)
{
    return transcript->played == transcript->count;
}

/* Plays these, each of which has items left, until all have ended, or one that is not `is_last`
 * has. It reorders the array. */
bool transcripts_play(struct transcript **transcripts, size_t count, void *owner,
                      struct error *error);

#endif
