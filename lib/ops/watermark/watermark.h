/* The watermark W: the greatest event time seen, less the delay, and never going back. An operator
 * handles each record first, and then calls watermark_advance. */
#ifndef ETIDE_OPS_WATERMARK_WATERMARK_H
#define ETIDE_OPS_WATERMARK_WATERMARK_H

#include "base/containers/heap.h"
#include "operator/context.h"
#include "plot/plot.h"
#include "store/codec.h"
#include "value/time/duration.h"

#define WATERMARK_FIELD "_watermark"

/* The options that every event-time tool has. */
struct watermark_config {
    const char *time, *source;
    struct duration delay, source_idle, max_jump;
    bool interleave;
    const char *plot, *arrival;
};

enum {
    JUMP_WITNESSES = 5
};

/* What --max-jump knows. It is kept here to be saved with the rest. */
struct jumps {
    int64_t newest;                         /* That it has let through. */
    struct entry *held[1 + JUMP_WITNESSES]; /* A suspect, and what came after it. */
    size_t held_count;
    bool waits; /* The end of input is only the end of a batch. */
};

struct watermark {
    struct context *context;
    int64_t now;    /* W, or TIME_MIN before there is one. */
    int64_t newest; /* Of the sources. */
    struct jumps jumps;
    int64_t delay, source_idle;
    enum {
        FOLLOW_NOTHING,
        FOLLOW_TIMES,
        FOLLOW_SOURCES,
        FOLLOW_FIELD
    } follows;
    int time_column; /* -1 if records have no time. */
    size_t source_column, field_column, arrival_column;
    struct map sources;
    struct heap slowest;
    struct arena scratch, names;
    struct plot *plot; /* NULL without --plot. */
    struct buffer *plot_file;
    bool plots_arrival;
};

/* What differs between the tools. */
struct watermark_use {
    bool follows_field; /* Without --delay, W comes from _watermark. */
    bool supplies_time; /* The operator, not the record, has the time. */
    const char *fates[PLOT_CLASSES];
};

/* Call watermark_release even if this fails. */
bool watermark_init(struct watermark *watermark, struct context *context,
                    const struct watermark_config *config, struct watermark_use use,
                    struct error *error);
void watermark_release(struct watermark *watermark);

/* What to change if it is the sources that have used up --memory; otherwise NULL. */
const char *watermark_memory_advice(const struct watermark *watermark);

/* For --state. Damage is left for the caller to find in `reader`. */
void watermark_save(const struct watermark *watermark, struct buffer *out);
void watermark_load(struct watermark *watermark, struct byte_reader *reader);

/* Writes the plot, once the last record and window are in it. */
void watermark_finish(struct watermark *watermark);

static inline int64_t watermark_time(const struct watermark *watermark, const struct entry *entry)
{
    return watermark->time_column < 0 ? 0 : entry->cells[watermark->time_column].time;
}

/* The least of the sources' newest times, once this entry is counted. */
int64_t watermark_slowest_source(struct watermark *watermark, const struct entry *entry,
                                 int64_t time);

static inline void watermark_advance(struct watermark *watermark, const struct entry *entry,
                                     int64_t time)
{
    int64_t next = TIME_MIN;
    if (LIKELY(watermark->follows == FOLLOW_TIMES))
        next = time_subtract(time, watermark->delay);
    else if (watermark->follows == FOLLOW_SOURCES)
        next = time_subtract(watermark_slowest_source(watermark, entry, time), watermark->delay);
    else if (watermark->follows == FOLLOW_FIELD &&
             !value_is_null(&entry->cells[watermark->field_column].value))
        next = entry->cells[watermark->field_column].time;
    watermark->now = MAX(watermark->now, next);
}

/* Adds the record to the plot, if there is one. Call it before watermark_advance. */
static inline void watermark_plot(struct watermark *watermark, const struct entry *entry,
                                  int64_t time, enum plot_class fate)
{
    if (UNLIKELY(watermark->plot))
        plot_record(watermark->plot, fate,
                    watermark->plots_arrival ? entry->cells[watermark->arrival_column].time : 0,
                    time, watermark->now);
}

#endif
