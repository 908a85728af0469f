#include "ops/watermark/advice.h"

#include "operator/late.h"
#include "value/exact.h"

static struct slice names[] = {{"delay", 5}, {"lost", 4}, {"lost_percent", 12}};
const struct row_edits advice_edits = {.set = {names, COUNT_OF(names)}};

static const int64_t ladder[] = {
    0,
    MILLISECOND,
    10 * MILLISECOND,
    100 * MILLISECOND,
    250 * MILLISECOND,
    500 * MILLISECOND,
    SECOND,
    2 * SECOND,
    5 * SECOND,
    10 * SECOND,
    15 * SECOND,
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    3 * DAY,
    7 * DAY,
    14 * DAY,
    30 * DAY,
    90 * DAY,
    365 * DAY,
};

void advice_init(struct advice *advice, const struct grid *grid, int64_t proposed)
{
    *advice = (struct advice){.grid = grid, .proposed = proposed};
    for (size_t i = 0; i < COUNT_OF(ladder); i++) {
        advice->delays[advice->count++] = ladder[i];
        if (proposed > ladder[i] && (i + 1 == COUNT_OF(ladder) || proposed < ladder[i + 1]))
            advice->delays[advice->count++] = proposed;
    }
}

void advice_add(struct advice *advice, int64_t time, int64_t watermark)
{
    size_t rung = 0;
    advice->records++;
    if (time < watermark) {
        int64_t lost_from =
            advice->grid ? grid_end(advice->grid, grid_last(advice->grid, time)) : time + 1;
        int64_t overdue = time_subtract(watermark, lost_from);
        while (rung < advice->count && advice->delays[rung] <= overdue)
            rung++;
        if (overdue >= 0)
            advice->longest = MAX(advice->longest, late_extra_delay(overdue));
    }
    advice->needing[rung]++;
}

static bool write_rung(const struct advice *advice, int64_t delay, uint64_t lost, struct sink *sink,
                       struct error *error)
{
    enum {
        PLACES = 4
    };
    struct phrase phrase = duration_phrase(delay);
    struct buffer count = {0}, percent = {0};
    /* Rounded up, so that a loss never shows as 0. */
    struct exact share = {
        .small = ((int128)lost * 100 * number_powers_of_ten[PLACES] + advice->records - 1) /
                 advice->records,
        .scale = PLACES};
    exact_trim(&share, 0);
    exact_write(&percent, &share);
    buffer_add_integer(&count, (int64_t)lost);
    struct value values[] = {value_of(VALUE_TEXT, slice_of(phrase.text)),
                             value_of(VALUE_NUMBER, buffer_slice(&count)),
                             value_of(VALUE_NUMBER, buffer_slice(&percent))};
    bool written = sink_write(sink, &(struct row){.edits = &advice_edits, .values = values}, error);
    buffer_release(&count);
    buffer_release(&percent);
    return written;
}

/* Each rung that saves something, then the least delay that loses nothing. */
bool advice_write(const struct advice *advice, struct sink *sink, struct error *error)
{
    uint64_t lost = advice->records;
    if (!lost)
        return true;
    for (size_t rung = 0; rung < advice->count && advice->delays[rung] < advice->longest; rung++) {
        lost -= advice->needing[rung];
        bool worth_a_row =
            advice->needing[rung] || !rung || advice->delays[rung] == advice->proposed;
        if (worth_a_row && !write_rung(advice, advice->delays[rung], lost, sink, error))
            return false;
    }
    return write_rung(advice, advice->longest, 0, sink, error) &&
           (advice->proposed <= advice->longest ||
            write_rung(advice, advice->proposed, 0, sink, error));
}
