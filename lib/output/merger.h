/* The merger puts the rows that a stream emits into the one order that every run must give.
 *
 * Each row is tagged with what caused it: a record, by its number; or a timer, by the number of the
 * last record before it, its time and its key. Rows go to their sinks in the order of their tags,
 * and those with one tag in the order in which they were emitted.
 *
 * A shard that takes all the keys together emits in that order already, so its rows pass straight
 * through. While it takes keys one after another, the merger holds the rows and sorts them. Shards
 * that run side by side each put theirs in a transcript, and those are merged. */
#ifndef ETIDE_OUTPUT_MERGER_H
#define ETIDE_OUTPUT_MERGER_H

#include "output/transcript.h"
#include "store/sorter.h"

struct merger {
    /* Of the record at hand; or for an operator with `take`, how many came before those at hand. */
    uint64_t record_number;
    bool is_holding;
    struct transcript *transcript; /* If set, it gets the rows. */

    struct sorter held;
    uint64_t held_count;
    struct buffer timer_tag, key, item;
    uint64_t timer_tag_number; /* The `record_number` that `timer_tag` goes with. */
};

void merger_init(struct merger *merger, struct workspace *workspace);
void merger_release(struct merger *merger);

/* From here on rows may be emitted in any order, until merger_write_held. Their sinks and edits
 * must stay as they are until then. */
void merger_hold(struct merger *merger);
bool merger_write_held(struct merger *merger, struct error *error);

void merger_note_timer(struct merger *merger, int64_t due, struct slice key);
bool merger_add(struct merger *merger, struct sink *sink, const struct row *row,
                struct error *error);

/* In a shard's `write_held`: the rows that follow come of this record, and any right after it. */
static inline void merger_tag_record(struct merger *merger, uint64_t number)
{
    if (merger->transcript)
        transcript_tag_step(merger->transcript, number);
}

/* The rows that follow come of this timer. */
static inline void merger_tag_timer(struct merger *merger, int64_t due, struct slice key)
{
    if (merger->transcript)
        transcript_tag_timer(merger->transcript, due, key);
    else if (UNLIKELY(merger->is_holding))
        merger_note_timer(merger, due, key);
}

static inline bool merger_emit(struct merger *merger, struct sink *sink, const struct row *row,
                               struct error *error)
{
    if (merger->transcript) {
        transcript_add_row(merger->transcript, sink, row);
        return true;
    }
    if (UNLIKELY(merger->is_holding))
        return merger_add(merger, sink, row, error);
    return sink_write(sink, row, error);
}

/* Whether what has been emitted should be handed on before there is more. */
static inline bool merger_is_full(const struct merger *merger)
{
    return merger->transcript && transcript_is_full(merger->transcript);
}

#endif
