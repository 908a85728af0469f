/* --plot: event time against arrival, as one SVG. It keeps a bounded summary of any number of
 * records, in which the extremes of every stretch of the input survive. */
#ifndef ETIDE_PLOT_PLOT_H
#define ETIDE_PLOT_PLOT_H

#include "base/buffer.h"
#include "value/time/zone.h"

enum plot_class {
    PLOT_ON_TIME,
    PLOT_ACCEPTED,
    PLOT_DEAD,
    PLOT_CLASSES
};

/* All borrowed. */
struct plot_labels {
    const char *time_field;
    const char *arrival_field; /* NULL when arrival is the position in the input. */
    const char *classes[PLOT_CLASSES];
    struct zone *zone;
};

struct plot *plot_open(struct plot_labels labels);
void plot_close(struct plot *plot);

/* The next record, and the watermark that it met: TIME_MIN if there was none. */
void plot_record(struct plot *plot, enum plot_class fate, int64_t arrival, int64_t time,
                 int64_t watermark);

/* A window that fires now, and was opened by record number `opened_by`, counting from 1. */
void plot_window(struct plot *plot, int64_t start, int64_t end, uint64_t opened_by);

void plot_write(const struct plot *plot, struct buffer *out);

#endif
