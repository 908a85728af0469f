#include "run/watermark.h"

#include "value/key.h"

struct watermark_source {
    struct map_key key;
    int64_t newest; /* Its place in the heap may be under an older time. */
};

void watermark_init(struct watermark *watermark, const struct event_time *description)
{
    *watermark = (struct watermark){.description = description,
                                    .basis = description->basis,
                                    .now = TIME_MIN,
                                    .delay = description->config.delay.nanoseconds,
                                    .newest = TIME_MIN,
                                    .inputs = {{.newest = TIME_MIN}, {.newest = TIME_MIN}}};
}

void watermark_release(struct watermark *watermark)
{
    map_release_items(&watermark->sources);
    heap_release(&watermark->slowest);
    arena_release(&watermark->scratch);
}

int64_t watermark_newest(const struct watermark *watermark)
{
    if (watermark->basis == FOLLOW_INPUTS)
        return MAX(watermark->inputs[0].newest, watermark->inputs[1].newest);
    if (watermark->basis == FOLLOW_SOURCES)
        return watermark->newest;
    return watermark->now == TIME_MIN ? TIME_MIN : time_add(watermark->now, watermark->delay);
}

/* Two inputs */

static bool holds_back(const struct input_progress *input)
{
    return !input->has_ended && !input->is_idle;
}

static int find_input_behind(const struct input_progress *inputs)
{
    if (!holds_back(&inputs[0]) || !holds_back(&inputs[1]))
        return holds_back(&inputs[1]);
    if (!inputs[0].has_heard || !inputs[1].has_heard)
        return inputs[0].has_heard;
    return inputs[1].newest < inputs[0].newest;
}

/* There is no W until both have had a record or stopped holding it back, since a joined row needs
 * the names of both. From then on there is one, however low, so that a timer can be set to fire at
 * once. */
static void follow_inputs(struct watermark *watermark)
{
    watermark->input_behind = find_input_behind(watermark->inputs);
    const struct input_progress *behind = &watermark->inputs[watermark->input_behind];
    if (holds_back(behind) && !behind->has_heard)
        return;
    int64_t reached = holds_back(behind) ? behind->newest : watermark_newest(watermark);
    watermark_raise(watermark, TIME_MIN + 1);
    watermark_raise(watermark, time_subtract(reached, watermark->delay));
}

void watermark_advance_input(struct watermark *watermark, size_t input, int64_t time)
{
    struct input_progress *progress = &watermark->inputs[input];
    progress->newest = MAX(progress->newest, time);
    progress->has_heard = true;
    follow_inputs(watermark);
}

void watermark_end_input(struct watermark *watermark, size_t input)
{
    watermark->inputs[input].has_ended = true;
    watermark->inputs[input].is_idle = false;
    follow_inputs(watermark);
}

/* An input that wakes does not move W here, but with its record. */
void watermark_set_idle(struct watermark *watermark, size_t input, bool is_idle)
{
    watermark->inputs[input].is_idle = is_idle;
    if (is_idle)
        follow_inputs(watermark);
    else
        watermark->input_behind = find_input_behind(watermark->inputs);
}

/* Sources */

static struct watermark_source *find_source(struct watermark *watermark, struct slice name,
                                            int64_t time)
{
    struct map_key key = map_key_of(name);
    struct watermark_source *source = map_find(&watermark->sources, &key);
    if (!source) {
        source = map_add_copy(&watermark->sources, key, sizeof *source);
        source->newest = time;
        heap_push(&watermark->slowest, (struct heap_item){time, 0, source});
    }
    return source;
}

int64_t watermark_slowest_source(struct watermark *watermark, const struct entry *entry,
                                 int64_t time)
{
    const struct value *name = &entry->cells[watermark->description->source_column].value;
    int64_t source_idle = watermark->description->config.source_idle.nanoseconds;
    arena_reset(&watermark->scratch);
    struct watermark_source *source =
        find_source(watermark, key_of_value(name, &watermark->scratch), time);
    source->newest = MAX(source->newest, time);
    watermark->newest = MAX(watermark->newest, time);
    for (;;) {
        struct watermark_source *slowest = watermark->slowest.items[0].pointer;
        bool idle = source_idle && time_subtract(watermark->newest, slowest->newest) >= source_idle;
        if (!idle && slowest->newest == watermark->slowest.items[0].priority)
            return slowest->newest;
        heap_pop(&watermark->slowest);
        if (idle) {
            /* Whatever it sends next is either idle too or newer, so it need not be remembered. */
            map_remove(&watermark->sources, &slowest->key);
            memory_free(slowest);
        } else {
            heap_push(&watermark->slowest, (struct heap_item){slowest->newest, 0, slowest});
        }
    }
}

const char *watermark_memory_advice(const struct watermark *watermark, const struct budget *budget)
{
    enum {
        BYTES_FOR_SOURCE = 128 /* About; with its places in the map and the heap. */
    };
    if (!watermark->sources.count)
        return NULL;
    bool source_idle = watermark->description->config.source_idle.given;
    int64_t held = (int64_t)watermark->sources.count * BYTES_FOR_SOURCE;
    if (held > budget->meter.now / 2)
        return source_idle
                   ? "remember fewer values of --source with a shorter --source-idle"
                   : "forget the values of --source that have gone quiet with --source-idle D";
    const struct watermark_source *slowest = watermark->slowest.items[0].pointer;
    if (time_subtract(watermark->newest, slowest->newest) <= watermark->delay)
        return NULL;
    return source_idle ? "stop waiting for the slowest --source sooner with a shorter --source-idle"
                       : "stop waiting for the slowest --source with --source-idle D";
}

/* State */

void watermark_save(const struct watermark *watermark, struct buffer *out)
{
    codec_put_integer(out, watermark->now);
    codec_put_integer(out, watermark->newest);
}

void watermark_save_sources(const struct watermark *watermark, struct buffer *out)
{
    codec_put_count(out, watermark->slowest.count);
    for (size_t i = 0; i < watermark->slowest.count; i++) {
        const struct watermark_source *source = watermark->slowest.items[i].pointer;
        codec_put_bytes(out, source->key.bytes);
        codec_put_integer(out, source->newest);
    }
}

void watermark_save_inputs(const struct watermark *watermark, struct buffer *out)
{
    for (size_t i = 0; i < MOST_SIDES; i++) {
        codec_put_count(out, watermark->inputs[i].has_heard);
        codec_put_integer(out, watermark->inputs[i].newest);
    }
}

void watermark_load(struct watermark *watermark, struct byte_reader *reader)
{
    watermark->now = codec_take_integer(reader);
    watermark->newest = codec_take_integer(reader);
}

void watermark_load_sources(struct watermark *watermark, struct byte_reader *reader)
{
    for (size_t count = codec_take_length(reader); count; count--) {
        struct slice name = key_of_text(codec_take_bytes(reader), &watermark->scratch);
        find_source(watermark, name, codec_take_integer(reader));
    }
}

void watermark_load_inputs(struct watermark *watermark, struct byte_reader *reader)
{
    for (size_t i = 0; i < MOST_SIDES; i++) {
        watermark->inputs[i].has_heard = codec_take_count(reader) != 0;
        watermark->inputs[i].newest = codec_take_integer(reader);
    }
    watermark->input_behind = find_input_behind(watermark->inputs);
}
