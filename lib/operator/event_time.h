/* How an operator asks for event time. The runtime then keeps the watermark W (run/watermark.h):
 * the greatest event time seen, less the delay, and never going back. */
#ifndef ETIDE_OPERATOR_EVENT_TIME_H
#define ETIDE_OPERATOR_EVENT_TIME_H

#include "base/error.h"
#include "plot/plot.h"
#include "value/time/duration.h"

#define WATERMARK_FIELD "_watermark"

struct context;

/* The options that every event-time tool has. */
struct watermark_config {
    const char *time, *source;
    struct duration delay, source_idle, max_jump;
    bool interleave;
    const char *plot, *arrival;
};

/* What differs between the tools. All of it may be left zero. */
struct watermark_use {
    bool follows_field;    /* Without --delay, W comes from _watermark, if the records have it. */
    const char *needed_by; /* Then an option that cannot do without a W, if one was given. */
    bool reads_clock;      /* Each arrival is to have its `clock`. */
    bool clock_is_time;    /* That is its event time too. */
    struct duration idle;  /* After this long with no record, W follows the clock. */
    const char *fates[PLOT_CLASSES]; /* What the plot's legend calls each class of record. */
};

enum watermark_basis {
    FOLLOW_NOTHING,
    FOLLOW_TIMES,
    FOLLOW_SOURCES, /* The slowest value of --source. */
    FOLLOW_FIELD,
    FOLLOW_INPUTS /* The slower of two inputs. */
};

/* The part of a description that the two functions below fill in. */
struct event_time {
    bool is_wanted;
    enum watermark_basis basis;
    struct watermark_config config;
    struct watermark_use use;
    size_t source_column, field_column, arrival_column;
};

/* Checks the options, and requests the columns that they name. */
bool context_follow_time(struct context *context, const struct watermark_config *config,
                         struct watermark_use use, struct error *error);

/* For two inputs, whose times are in these columns. The input that is behind is always the one that
 * is read, so that the order of arrival does not depend on timing. */
void context_follow_both_inputs(struct context *context, struct duration delay, int first_column,
                                int second_column);

#endif
