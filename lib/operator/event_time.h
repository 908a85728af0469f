/* How an operator asks for event time. The runtime then keeps the watermark W (run/watermark.h):
 * the greatest event time seen, less the delay, and never going back. */
#ifndef ETIDE_OPERATOR_EVENT_TIME_H
#define ETIDE_OPERATOR_EVENT_TIME_H

#include "base/error.h"
#include "plot/plot.h"
#include "value/time/duration.h"

#define WATERMARK_FIELD "_watermark"

struct context;
struct entry;

/* The options that every event-time tool has. */
struct watermark_config {
    const char *time, *source;
    struct duration delay, source_idle, max_jump;
    const char *until;
    bool interleave;
    const char *plot, *arrival;
};

/* What differs between the tools. All of it may be left zero. */
struct watermark_use {
    bool is_optional;      /* The tool works without -t too. Every record's time is then 0. */
    bool follows_field;    /* Without --delay, W comes from _watermark, if the records have it. */
    const char *needed_by; /* Then an option that cannot do without a W, if one was given. */
    bool reads_clock;      /* Each arrival is to have its `clock`. */
    bool clock_is_time;    /* That is its event time too. */
    /* After this long with no record, W follows the clock; and one of two inputs stops holding the
     * other back. */
    struct duration idle;
    const char *fates[PLOT_CLASSES]; /* What the plot's legend calls each class of record. */
};

enum watermark_basis {
    FOLLOW_NOTHING,
    FOLLOW_TIMES,
    FOLLOW_SOURCES, /* The slowest value of --source. */
    FOLLOW_FIELD,
    FOLLOW_INPUTS /* The slower of two inputs. */
};

/* How far a record shows its input to have come: TIME_MIN if it does not show that. */
typedef int64_t time_reader(void *owner, const struct entry *entry);

/* The part of a description that the functions below fill in. */
struct event_time {
    bool is_wanted;
    enum watermark_basis basis;
    struct watermark_config config;
    struct watermark_use use;
    size_t source_column, field_column, arrival_column;
    int64_t until; /* The time of --until, if that was given. */
    time_reader *read_second_time;
    void *time_owner;
};

/* Checks the options, and requests the columns that they name. */
bool context_follow_time(struct context *context, const struct watermark_config *config,
                         struct watermark_use use, struct error *error);

/* For two inputs, whose times are in these columns; it takes the place of context_follow_time. W
 * is the lesser of their newest times, less the delay. Of `config`, --delay and --until apply and
 * the options for one input are refused; of `use`, only `idle` applies.
 *
 * The input that is behind is always the one that is read, so the order of arrival depends neither
 * on timing nor on where --state's batches were cut (run/waiting.h). Arrivals are numbered through
 * all the batches. The operator's `end_input` says only that this run has read all of an input:
 * records that have waited may still follow it, and only `is_ending` ends the stream. After
 * --flush, W is saved as just past every record, unless `settle` raises it. */
bool context_follow_both_inputs(struct context *context, const struct watermark_config *config,
                                struct watermark_use use, int first_column, int second_column,
                                struct error *error);

/* After that, for a second input whose time is not simply in one column. */
void context_read_second_time(struct context *context, time_reader *read, void *owner);

#endif
