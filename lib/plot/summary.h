/* What a plot remembers. Shared by the files of this folder only. */
#ifndef ETIDE_PLOT_SUMMARY_H
#define ETIDE_PLOT_SUMMARY_H

#include "plot/plot.h"

enum {
    MOST_STRETCHES = 1024,
    MOST_BOXES = 48
};

struct point {
    int64_t arrival, time;
    int64_t lag; /* Behind the newest time so far. */
};

enum {
    SAMPLE_EARLIEST,
    SAMPLE_LATEST,
    SAMPLE_MOST_BEHIND,
    SAMPLE_LAST,
    SAMPLES
};

/* Consecutive records. When there are too many stretches, neighbours merge. */
struct stretch {
    uint64_t counts[PLOT_CLASSES];
    struct point samples[PLOT_CLASSES][SAMPLES];
    /* As the stretch's last record found them. The arrival never goes back. */
    int64_t arrival, watermark, newest;
};

struct box {
    int64_t start, end, opened, fired;
};

struct plot {
    struct plot_labels labels;
    uint64_t records, stretch_size;
    size_t stretch_count;
    int64_t arrival, newest;
    uint64_t windows, box_stride; /* One window in every `box_stride` has a box. */
    size_t box_count;
    struct box last_window, boxes[MOST_BOXES];
    struct stretch stretches[MOST_STRETCHES];
};

#endif
