#include "plot/summary.h"

#include "value/time/calendar.h"

struct plot *plot_open(struct plot_labels labels)
{
    struct plot *plot = memory_zeroed(1, sizeof *plot);
    plot->labels = labels;
    plot->stretch_size = plot->box_stride = 1;
    plot->arrival = plot->newest = TIME_MIN;
    return plot;
}

void plot_close(struct plot *plot)
{
    memory_free(plot);
}

static void offer(struct stretch *stretch, int fate, struct point point, uint64_t count)
{
    struct point *samples = stretch->samples[fate];
    bool first = !stretch->counts[fate];
    if (first || point.time < samples[SAMPLE_EARLIEST].time)
        samples[SAMPLE_EARLIEST] = point;
    if (first || point.time > samples[SAMPLE_LATEST].time)
        samples[SAMPLE_LATEST] = point;
    if (first || point.lag > samples[SAMPLE_MOST_BEHIND].lag)
        samples[SAMPLE_MOST_BEHIND] = point;
    samples[SAMPLE_LAST] = point;
    stretch->counts[fate] += count;
}

static void merge_neighbours(struct plot *plot)
{
    for (size_t i = 0; i < MOST_STRETCHES / 2; i++) {
        struct stretch earlier = plot->stretches[i * 2], merged = plot->stretches[i * 2 + 1];
        for (int fate = 0; fate < PLOT_CLASSES; fate++)
            for (int sample = 0; earlier.counts[fate] && sample < SAMPLES; sample++)
                offer(&merged, fate, earlier.samples[fate][sample],
                      sample ? 0 : earlier.counts[fate]);
        plot->stretches[i] = merged;
    }
    plot->stretch_count /= 2;
    plot->stretch_size *= 2;
}

void plot_record(struct plot *plot, enum plot_class fate, int64_t arrival, int64_t time,
                 int64_t watermark)
{
    if ((plot->records++ & (plot->stretch_size - 1)) == 0) {
        if (plot->stretch_count == MOST_STRETCHES)
            merge_neighbours(plot);
        plot->stretches[plot->stretch_count++] = (struct stretch){0};
    }
    struct stretch *stretch = &plot->stretches[plot->stretch_count - 1];
    if (!plot->labels.arrival_field)
        arrival = (int64_t)plot->records;
    stretch->arrival = plot->arrival = MAX(plot->arrival, arrival);
    stretch->watermark = watermark;
    stretch->newest = plot->newest;
    plot->newest = MAX(plot->newest, time);
    offer(stretch, fate, (struct point){arrival, time, time_subtract(plot->newest, time)}, 1);
}

void plot_window(struct plot *plot, int64_t start, int64_t end, uint64_t opened_by)
{
    /* A window of an earlier batch may fire before this batch has had a record. */
    size_t opening = plot->stretch_count ? plot->stretch_count - 1 : 0;
    if (opened_by)
        opening = MIN((opened_by - 1) / plot->stretch_size, opening);
    struct box box = {.start = start,
                      .end = end,
                      .opened = plot->stretches[opening].arrival,
                      .fired = plot->arrival};
    /* Many keys share one window, and fire together. */
    if (plot->windows && start == plot->last_window.start && end == plot->last_window.end) {
        struct box *drawn = &plot->boxes[plot->box_count - 1];
        if (drawn->start == start && drawn->end == end)
            drawn->opened = MIN(drawn->opened, box.opened);
        return;
    }
    plot->last_window = box;
    if (plot->windows++ % plot->box_stride)
        return;
    if (plot->box_count == MOST_BOXES) {
        for (size_t i = 0; i < MOST_BOXES / 2; i++)
            plot->boxes[i] = plot->boxes[i * 2];
        plot->box_count /= 2;
        plot->box_stride *= 2;
    }
    plot->boxes[plot->box_count++] = box;
}
