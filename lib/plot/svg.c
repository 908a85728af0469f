/* Draws the summary: event time above, and below it the same records by how far behind the newest
 * they were, since over a long input the upper panel cannot show seconds. */
#include "plot/axis.h"
#include "plot/summary.h"

#include "base/text/utf8.h"
#include "value/time/calendar.h"

enum {
    WIDTH = 920,
    HEIGHT = 640,
    LEFT = 110,
    RIGHT = 890,
    TOP = 70,
    MIDDLE = 390,
    LOWER = 414,
    BOTTOM = 584,
    DOT_CELL = 3,
    CROWD = 300
};

/* They differ in shape too, for readers who cannot tell the colours apart. */
static const struct {
    const char *colour, *shape, *small;
} marks[PLOT_CLASSES] = {
    {"#0072b2", "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0", "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"},
    {"#e69f00", "m0-4l4 7h-8z", "m0-2l2 4h-4z"},
    {"#d1262b", "m0-4l4 4l-4 4l-4-4z", "m0-2l2 2l-2 2l-2-2z"},
};

#define WATERMARK_STYLE "fill=\"none\" stroke=\"#222\" stroke-width=\"1.5\""
#define WINDOW_STYLE \
    "fill=\"#009e73\" fill-opacity=\"0.14\" stroke=\"#009e73\" stroke-opacity=\"0.7\""

struct panel {
    const struct axis *x;
    struct axis y;
};

static void add_escaped(struct buffer *out, const char *text)
{
    struct buffer printable = {0};
    utf8_add_printable(&printable, slice_of(text));
    for (const char *at = buffer_text(&printable); *at; at++) {
        if (strchr("<>&\"'", *at))
            buffer_printf(out, "&#%d;", *at);
        else
            buffer_add_byte(out, *at);
    }
    buffer_release(&printable);
}

static void add_label(struct buffer *out, double x, double y, const char *attributes,
                      const char *text)
{
    buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    add_escaped(out, text);
    buffer_add(out, SLICE("</text>\n"));
}

static int64_t height_of(const struct panel *panel, const struct point *point)
{
    return panel->y.kind == AXIS_LAG ? point->lag : point->time;
}

static int64_t watermark_height(const struct panel *panel, const struct stretch *stretch)
{
    return panel->y.kind == AXIS_LAG ? MAX(time_subtract(stretch->newest, stretch->watermark), 0)
                                     : stretch->watermark;
}

static void fit(const struct plot *plot, struct axis *x, struct panel *panel)
{
    for (const struct stretch *stretch = plot->stretches;
         stretch < plot->stretches + plot->stretch_count; stretch++) {
        if (stretch->watermark != TIME_MIN)
            axis_include(&panel->y, watermark_height(panel, stretch));
        for (int fate = 0; fate < PLOT_CLASSES; fate++) {
            for (int i = 0; stretch->counts[fate] && i < SAMPLES; i++) {
                axis_include(x, stretch->samples[fate][i].arrival);
                axis_include(&panel->y, height_of(panel, &stretch->samples[fate][i]));
            }
        }
    }
}

static void draw_frame(struct buffer *out, const struct panel *panel, const char *title)
{
    struct tick ticks[AXIS_MOST_TICKS];
    bool lowest = panel->y.kind == AXIS_LAG;
    double top = MIN(panel->y.from_pixel, panel->y.to_pixel),
           bottom = MAX(panel->y.from_pixel, panel->y.to_pixel);
    for (size_t i = 0, count = axis_ticks(&panel->y, lowest ? 22 : 34, ticks); i < count; i++) {
        buffer_printf(out, "<path d=\"M%d %.1fH%d\" stroke=\"#e4e4e4\"/>\n", LEFT, ticks[i].pixel,
                      RIGHT);
        add_label(out, LEFT - 6, ticks[i].pixel + 4, "text-anchor=\"end\"", ticks[i].label.text);
    }
    for (size_t i = 0, count = axis_ticks(panel->x, 95, ticks); i < count; i++) {
        buffer_printf(out, "<path d=\"M%.1f %.0fV%.0f\" stroke=\"#e4e4e4\"/>\n", ticks[i].pixel,
                      top, bottom);
        if (lowest)
            add_label(out, ticks[i].pixel, bottom + 17, "text-anchor=\"middle\"",
                      ticks[i].label.text);
    }
    buffer_printf(
        out,
        "<rect x=\"%d\" y=\"%.0f\" width=\"%d\" height=\"%.0f\" fill=\"none\" stroke=\"#777\"/>\n",
        LEFT, top, RIGHT - LEFT, bottom - top);
    add_label(out, -(top + bottom) / 2, 18, "transform=\"rotate(-90)\" text-anchor=\"middle\"",
              title);
}

static void draw_windows(struct buffer *out, const struct plot *plot, const struct panel *panel)
{
    for (const struct box *box = plot->boxes; box < plot->boxes + plot->box_count; box++) {
        double left = axis_pixel(panel->x, box->opened),
               width = axis_pixel(panel->x, box->fired) - left;
        double top = axis_pixel(&panel->y, box->end),
               height = axis_pixel(&panel->y, box->start) - top;
        double wider = MAX(8 - width, 0),
               taller = MAX(8 - height, 0); /* Or the dots would hide it. */
        buffer_printf(
            out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" " WINDOW_STYLE "/>\n",
            left - wider / 2, top - taller / 2, width + wider, height + taller);
    }
}

static void draw_watermark(struct buffer *out, const struct plot *plot, const struct panel *panel)
{
    bool started = false;
    for (const struct stretch *stretch = plot->stretches;
         stretch < plot->stretches + plot->stretch_count; stretch++) {
        if (stretch->watermark == TIME_MIN)
            continue;
        double x = axis_pixel(panel->x, stretch->arrival),
               y = axis_pixel(&panel->y, watermark_height(panel, stretch));
        if (started)
            buffer_printf(out, "V%.1fH%.1f", y, x);
        else
            buffer_printf(out, "<path " WATERMARK_STYLE " d=\"M%.1f %.1f", x, y);
        started = true;
    }
    if (started)
        buffer_add(out, SLICE("\"/>\n"));
}

static uint64_t class_count(const struct plot *plot, int fate)
{
    uint64_t count = 0;
    for (size_t i = 0; i < plot->stretch_count; i++)
        count += plot->stretches[i].counts[fate];
    return count;
}

static void draw_records(struct buffer *out, const struct plot *plot, const struct panel *panel,
                         int fate)
{
    const char *shape = class_count(plot, fate) > CROWD ? marks[fate].small : marks[fate].shape;
    bool(*taken)[WIDTH / DOT_CELL + 1] = memory_zeroed(HEIGHT / DOT_CELL + 1, sizeof *taken);
    buffer_printf(out, "<path fill=\"%s\" fill-opacity=\"0.85\" d=\"M0 0", marks[fate].colour);
    for (const struct stretch *stretch = plot->stretches;
         stretch < plot->stretches + plot->stretch_count; stretch++) {
        for (int i = 0; stretch->counts[fate] && i < SAMPLES; i++) {
            const struct point *point = &stretch->samples[fate][i];
            int x = (int)(axis_pixel(panel->x, point->arrival) + 0.5),
                y = (int)(axis_pixel(&panel->y, height_of(panel, point)) + 0.5);
            if (!taken[y / DOT_CELL][x / DOT_CELL])
                buffer_printf(out, "M%d %d%s", x, y, shape);
            taken[y / DOT_CELL][x / DOT_CELL] = true;
        }
    }
    buffer_add(out, SLICE("\"/>\n"));
    memory_free(taken);
}

/* Returns where the next item goes. */
static double add_legend_text(struct buffer *out, double x, struct buffer *text)
{
    add_label(out, x + 20, 56, "", buffer_text(text));
    x += 38 + 6.3 * (double)text->size;
    text->size = 0;
    return x;
}

static void draw_legend(struct buffer *out, const struct plot *plot, struct buffer *text)
{
    double x = 20;
    for (int fate = 0; fate < PLOT_CLASSES; fate++) {
        buffer_printf(
            out, "<path fill=\"%s\" transform=\"translate(%.0f 52) scale(1.5)\" d=\"M0 0%s\"/>\n",
            marks[fate].colour, x + 9, marks[fate].shape);
        buffer_printf(text, "%s: %s", plot->labels.classes[fate],
                      phrase_count(class_count(plot, fate)).text);
        x = add_legend_text(out, x, text);
    }
    if (plot->stretch_count && plot->stretches[plot->stretch_count - 1].watermark != TIME_MIN) {
        buffer_printf(out, "<path " WATERMARK_STYLE " d=\"M%.0f 52h16\"/>\n", x);
        buffer_printf(text, "watermark");
        x = add_legend_text(out, x, text);
    }
    if (plot->box_count) {
        buffer_printf(
            out, "<rect x=\"%.0f\" y=\"46\" width=\"15\" height=\"11\" " WINDOW_STYLE "/>\n", x);
        if (plot->box_stride > 1)
            buffer_printf(text, "1 window in %s", phrase_count(plot->box_stride).text);
        else
            buffer_printf(text, "window, until it fires");
        add_legend_text(out, x, text);
    }
}

static void draw_titles(struct buffer *out, const struct plot *plot, const struct axis *x,
                        struct buffer *text)
{
    buffer_printf(text, "Event time against arrival: %s records", phrase_count(plot->records).text);
    add_label(out, 24, 28, "font-size=\"16\" font-weight=\"bold\"", buffer_text(text));
    text->size = 0;
    if (plot->stretch_size > 1) {
        buffer_printf(text, "the extremes of every %s are drawn",
                      phrase_count(plot->stretch_size).text);
        add_label(out, RIGHT, 28, "text-anchor=\"end\" fill=\"#666\"", buffer_text(text));
        text->size = 0;
    }
    if (plot->labels.arrival_field)
        buffer_printf(text, "arrival: %.60s (%s)", plot->labels.arrival_field,
                      axis_context(x).text);
    else
        buffer_printf(text, "arrival: position in the input");
    add_label(out, (LEFT + RIGHT) / 2.0, BOTTOM + 40, "text-anchor=\"middle\"", buffer_text(text));
    text->size = 0;
}

void plot_write(const struct plot *plot, struct buffer *out)
{
    struct zone *zone = plot->labels.zone;
    struct axis x = {.kind = plot->labels.arrival_field ? AXIS_TIME : AXIS_COUNT,
                     .from_pixel = LEFT,
                     .to_pixel = RIGHT,
                     .zone = zone};
    struct panel times = {&x,
                          {.kind = AXIS_TIME, .from_pixel = MIDDLE, .to_pixel = TOP, .zone = zone}};
    struct panel lags = {
        &x, {.kind = AXIS_LAG, .from_pixel = LOWER, .to_pixel = BOTTOM, .has_range = true}};
    struct buffer text = {0};
    fit(plot, &x, &times);
    fit(plot, &x, &lags);
    buffer_printf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d "
        "%d\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        WIDTH, HEIGHT, WIDTH, HEIGHT);
    draw_titles(out, plot, &x, &text);
    draw_legend(out, plot, &text);
    buffer_printf(&text, "event time: %.24s (%s)", plot->labels.time_field,
                  times.y.has_range ? axis_context(&times.y).text : "no records");
    draw_frame(out, &times, buffer_text(&text));
    draw_frame(out, &lags, "behind the newest");
    draw_windows(out, plot, &times);
    /* Above, what is on time goes on top: at a scale of hours the late would paint it over. */
    draw_watermark(out, plot, &times);
    for (int fate = PLOT_CLASSES; fate--;)
        draw_records(out, plot, &times, fate);
    for (int fate = 0; fate < PLOT_CLASSES; fate++)
        draw_records(out, plot, &lags, fate);
    draw_watermark(out, plot, &lags);
    buffer_add(out, SLICE("</svg>\n"));
    buffer_release(&text);
}
