/* The watermark W, of which a run has one. It never goes back. The description says what it follows
 * (operator/event_time.h), and the sequencer moves it past each record. */
#ifndef ETIDE_RUN_WATERMARK_H
#define ETIDE_RUN_WATERMARK_H

#include "base/containers/heap.h"
#include "operator/context.h"

/* How far one of two inputs has come. */
struct input_progress {
    int64_t newest;
    bool has_heard; /* It has had a record, in this batch or an earlier one. */
    bool has_ended; /* For good, and not only until the next batch. */
    bool is_idle;   /* --idle has given up waiting for it, until its next record. */
};

struct watermark {
    const struct event_time *description;
    enum watermark_basis basis;
    int64_t now; /* W, or TIME_MIN before there is one. */
    int64_t delay;

    /* For FOLLOW_SOURCES. */
    int64_t newest;
    struct map sources;
    struct heap slowest;
    struct arena scratch;

    /* For FOLLOW_INPUTS. */
    struct input_progress inputs[MOST_SIDES];
    int input_behind; /* The one that holds W back, if any does. */
};

void watermark_init(struct watermark *watermark, const struct event_time *description);
void watermark_release(struct watermark *watermark);

/* What to change if it is the sources that have used up `budget`; otherwise NULL. */
const char *watermark_memory_advice(const struct watermark *watermark, const struct budget *budget);

/* For --state, which has W apart from the sources or the inputs. Damage is left for the caller to
 * find. */
void watermark_save(const struct watermark *watermark, struct buffer *out);
void watermark_save_sources(const struct watermark *watermark, struct buffer *out);
void watermark_save_inputs(const struct watermark *watermark, struct buffer *out);
void watermark_load(struct watermark *watermark, struct byte_reader *reader);
void watermark_load_sources(struct watermark *watermark, struct byte_reader *reader);
void watermark_load_inputs(struct watermark *watermark, struct byte_reader *reader);

/* The least of the sources' newest times, once this entry is counted. */
int64_t watermark_slowest_source(struct watermark *watermark, const struct entry *entry,
                                 int64_t time);

/* The newest time that has moved W, or TIME_MIN. Where only W was kept, it is reckoned from that.
 */
int64_t watermark_newest(const struct watermark *watermark);

/* An input of two has reached this time; has ended its stream; is idle, or no longer. */
void watermark_advance_input(struct watermark *watermark, size_t input, int64_t time);
void watermark_end_input(struct watermark *watermark, size_t input);
void watermark_set_idle(struct watermark *watermark, size_t input, bool is_idle);

static inline bool watermark_has_idle_input(const struct watermark *watermark)
{
    return watermark->inputs[0].is_idle || watermark->inputs[1].is_idle;
}

static inline void watermark_raise(struct watermark *watermark, int64_t time)
{
    watermark->now = MAX(watermark->now, time);
}

/* Whether W is just the highest watermark_of_record so far. */
static inline bool watermark_is_simple(const struct watermark *watermark)
{
    return watermark->basis != FOLLOW_SOURCES && watermark->basis != FOLLOW_INPUTS;
}

static inline int64_t watermark_of_record(const struct watermark *watermark,
                                          const struct entry *entry, int64_t time)
{
    if (LIKELY(watermark->basis == FOLLOW_TIMES))
        return time_subtract(time, watermark->delay);
    if (watermark->basis == FOLLOW_FIELD)
        return entry_time(entry, (int)watermark->description->field_column);
    return TIME_MIN;
}

static inline void watermark_advance(struct watermark *watermark, const struct arrival *arrival)
{
    if (LIKELY(watermark_is_simple(watermark))) {
        watermark_raise(watermark, watermark_of_record(watermark, arrival->entry, arrival->time));
    } else if (watermark->basis == FOLLOW_SOURCES) {
        int64_t slowest = watermark_slowest_source(watermark, arrival->entry, arrival->time);
        watermark_raise(watermark, time_subtract(slowest, watermark->delay));
    } else if (watermark->basis == FOLLOW_INPUTS) {
        watermark_advance_input(watermark, arrival->input, arrival->time);
    }
}

#endif
