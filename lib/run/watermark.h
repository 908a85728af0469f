/* The watermark W, of which a run has one. It never goes back. The description says what it follows
 * (operator/event_time.h), and the sequencer moves it past each record. */
#ifndef ETIDE_RUN_WATERMARK_H
#define ETIDE_RUN_WATERMARK_H

#include "base/containers/heap.h"
#include "operator/context.h"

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
    bool has_heard[MOST_INPUTS];
    int64_t newest_of_input[MOST_INPUTS]; /* TIME_MAX once it has ended. */
    int input_behind;                     /* The one to read next. */
};

void watermark_init(struct watermark *watermark, const struct event_time *description);
void watermark_release(struct watermark *watermark);

/* What to change if it is the sources that have used up `budget`; otherwise NULL. */
const char *watermark_memory_advice(const struct watermark *watermark, const struct budget *budget);

/* For --state, which has W and the sources apart. Damage is left for the caller to find. */
void watermark_save(const struct watermark *watermark, struct buffer *out);
void watermark_save_sources(const struct watermark *watermark, struct buffer *out);
void watermark_load(struct watermark *watermark, struct byte_reader *reader);
void watermark_load_sources(struct watermark *watermark, struct byte_reader *reader);

/* The least of the sources' newest times, once this entry is counted. */
int64_t watermark_slowest_source(struct watermark *watermark, const struct entry *entry,
                                 int64_t time);

/* An input of two has reached this time. */
void watermark_advance_input(struct watermark *watermark, size_t input, int64_t time);

static inline void watermark_raise(struct watermark *watermark, int64_t time)
{
    watermark->now = MAX(watermark->now, time);
}

static inline void watermark_advance(struct watermark *watermark, const struct arrival *arrival)
{
    if (LIKELY(watermark->basis == FOLLOW_TIMES)) {
        watermark_raise(watermark, time_subtract(arrival->time, watermark->delay));
    } else if (watermark->basis == FOLLOW_FIELD) {
        const struct cell *field = &arrival->entry->cells[watermark->description->field_column];
        if (!value_is_null(&field->value))
            watermark_raise(watermark, field->time);
    } else if (watermark->basis == FOLLOW_SOURCES) {
        int64_t slowest = watermark_slowest_source(watermark, arrival->entry, arrival->time);
        watermark_raise(watermark, time_subtract(slowest, watermark->delay));
    } else if (watermark->basis == FOLLOW_INPUTS) {
        watermark_advance_input(watermark, arrival->input, arrival->time);
    }
}

#endif
