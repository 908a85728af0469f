#include "table/lane.h"

#include "format/json/write.h"

enum {
    FILL_SIZE = 96 << 10
};

bool delta_projection_write(const struct delta_projection *projection, struct delta_scan *scan,
                            struct buffer *out, struct error *error)
{
    for (size_t i = 0; i < projection->count; i++) {
        const struct value *value = delta_scan_value(scan, projection->columns[i], error);
        if (!value)
            return false;
        char *to = buffer_reserve(out, projection->labels[i].size + value->size + 4);
        out->size =
            (size_t)(json_put_own_value(slice_copy(to, projection->labels[i]), value) - out->data);
    }
    return true;
}

/* A condition that cannot be tested is left for the job, which says why or sets the record aside.
 */
static void produce(struct delta_lane *lane, struct buffer *out, size_t most)
{
    struct error unheard;
    if (lane->failure.kind ||
        !(lane->is_opened =
              lane->is_opened || delta_scan_open(&lane->scan, lane->add, &lane->failure)))
        return;
    for (bool holds; out->size < most && delta_scan_next(&lane->scan);) {
        size_t start = out->size;
        if (delta_filter_test(&lane->filter, &lane->scan, &holds, &unheard) && !holds) {
            lane->filtered += 1 + delta_filter_pass(&lane->filter, &lane->scan);
        } else if (delta_projection_write(lane->projection, &lane->scan, out, &lane->failure)) {
            buffer_add(out, buffer_slice(&lane->ending));
        } else {
            out->size = start;
            return;
        }
    }
}

static void *work_ahead(void *context)
{
    struct delta_lane *lane = context;
    produce(lane, &lane->ahead, lane->most_ahead);
    return NULL;
}

void delta_lane_begin(struct delta_lane *lane, const json_t *add, struct slice ending,
                      size_t most_ahead)
{
    lane->add = add;
    lane->is_opened = false;
    lane->most_ahead = most_ahead;
    lane->ending.size = 0;
    buffer_add(&lane->ending, ending);
    lane->has_thread = most_ahead && pthread_create(&lane->thread, NULL, work_ahead, lane) == 0;
}

static void catch_up(struct delta_lane *lane)
{
    if (lane->has_thread)
        pthread_join(lane->thread, NULL);
    lane->has_thread = false;
}

/* The rows before a failure come out first, however far the thread had got. */
bool delta_lane_fill(struct delta_lane *lane, struct buffer *out, struct error *error)
{
    catch_up(lane);
    if (lane->ahead.size) {
        struct buffer empty = *out;
        *out = lane->ahead;
        lane->ahead = empty;
        return true;
    }
    produce(lane, out, FILL_SIZE);
    if (out->size || !lane->failure.kind)
        return true;
    *error = lane->failure;
    return false;
}

void delta_lane_release(struct delta_lane *lane)
{
    catch_up(lane);
    delta_filter_release(&lane->filter);
    delta_scan_release(&lane->scan);
    buffer_release(&lane->ending);
    buffer_release(&lane->ahead);
}
