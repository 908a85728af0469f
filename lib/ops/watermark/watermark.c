#include "ops/watermark/watermark.h"

#include "store/entries.h"
#include "value/key.h"

struct watermark_source {
    struct map_key key;
    int64_t newest; /* Its place in the heap may be under an older time. */
};

static bool check(const struct watermark_config *config, struct watermark_use use, size_t files,
                  struct error *error)
{
    bool timed = config->time || use.supplies_time;
    const char *needs_time = config->delay.given ? "--delay"
                             : config->source    ? "--source"
                             : config->plot      ? "--plot"
                                                 : NULL;
    if (!timed && needs_time)
        return error_usage(error, "%s needs the event time; name its field with -t FIELD",
                           needs_time);
    if ((!config->time || use.supplies_time) && (config->max_jump.given || config->interleave))
        return error_usage(error,
                           "%s needs an event time in the records; name its field with -t FIELD",
                           config->interleave ? "--interleave" : "--max-jump");
    if (config->source && use.follows_field && !config->delay.given)
        return error_usage(error,
                           "--source needs --delay; without it the watermark is the input's own");
    if (config->source_idle.given && !config->source)
        return error_usage(error, "--source-idle needs --source FIELD");
    if (config->arrival && !config->plot)
        return error_usage(error, "--arrival needs --plot FILE.svg");
    return !config->interleave || files ||
           error_usage(error, "--interleave needs files to read side by side");
}

bool watermark_init(struct watermark *watermark, struct context *context,
                    const struct watermark_config *config, struct watermark_use use,
                    struct error *error)
{
    struct request *request = context_request(context, 0);
    *watermark = (struct watermark){.now = TIME_MIN,
                                    .newest = TIME_MIN,
                                    .context = context,
                                    .jumps.newest = TIME_MIN,
                                    .delay = config->delay.nanoseconds,
                                    .source_idle = config->source_idle.nanoseconds,
                                    .time_column = -1};
    if (!check(config, use, context->settings->input.files.count, error))
        return false;
    if (config->time && !use.supplies_time)
        watermark->time_column = (int)request_column(
            request, (struct column){slice_of(config->time), COLUMN_TIME, NEED_VALUE});
    if (config->interleave)
        context_describe(context)->inputs[0].merge_column = watermark->time_column;
    if (config->source) {
        watermark->follows = FOLLOW_SOURCES;
        watermark->source_column = request_column(
            request, (struct column){slice_of(config->source), COLUMN_VALUE, NEED_PRESENT});
    } else if (config->delay.given || !use.follows_field) {
        watermark->follows = FOLLOW_TIMES;
    } else if (config->time) {
        watermark->follows = FOLLOW_FIELD;
        watermark->field_column = request_column(
            request, (struct column){SLICE(WATERMARK_FIELD), COLUMN_WRITTEN_TIME, NEED_OPTIONAL});
        request->watermark_column = watermark->field_column;
        /* With --max-jump the field is refused, so it must not close windows before that. */
        request->follows_watermark = !config->max_jump.given;
    }
    if (!config->plot)
        return true;
    watermark->plots_arrival = config->arrival;
    if (config->arrival)
        watermark->arrival_column = request_column(
            request, (struct column){slice_of(config->arrival), COLUMN_WRITTEN_TIME, NEED_VALUE});
    watermark->plot = plot_open((struct plot_labels){config->time ? config->time : "arrival",
                                                     config->arrival,
                                                     {use.fates[0], use.fates[1], use.fates[2]},
                                                     context->time_style.zone});
    watermark->plot_file = context_open_document(context, config->plot, error);
    return watermark->plot_file;
}

void watermark_finish(struct watermark *watermark)
{
    if (watermark->plot)
        plot_write(watermark->plot, watermark->plot_file);
}

void watermark_release(struct watermark *watermark)
{
    map_release_items(&watermark->sources);
    heap_release(&watermark->slowest);
    arena_release(&watermark->scratch);
    arena_release(&watermark->names);
    for (size_t i = 0; i < watermark->jumps.held_count; i++)
        memory_free(watermark->jumps.held[i]);
    plot_close(watermark->plot);
}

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
    arena_reset(&watermark->scratch);
    struct watermark_source *source = find_source(
        watermark, key_of_value(&entry->cells[watermark->source_column].value, &watermark->scratch),
        time);
    source->newest = MAX(source->newest, time);
    watermark->newest = MAX(watermark->newest, time);
    for (;;) {
        struct watermark_source *slowest = watermark->slowest.items[0].pointer;
        bool idle = watermark->source_idle &&
                    time_subtract(watermark->newest, slowest->newest) >= watermark->source_idle;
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

const char *watermark_memory_advice(const struct watermark *watermark)
{
    enum {
        BYTES_FOR_SOURCE = 128 /* About; with its places in the map and the heap. */
    };
    if (!watermark->sources.count)
        return NULL;
    int64_t held = (int64_t)watermark->sources.count * BYTES_FOR_SOURCE;
    if (held > watermark->context->budget.meter.now / 2)
        return watermark->source_idle
                   ? "remember fewer values of --source with a shorter --source-idle"
                   : "forget the values of --source that have gone quiet with --source-idle D";
    const struct watermark_source *slowest = watermark->slowest.items[0].pointer;
    if (time_subtract(watermark->newest, slowest->newest) <= watermark->delay)
        return NULL;
    return watermark->source_idle
               ? "stop waiting for the slowest --source sooner with a shorter --source-idle"
               : "stop waiting for the slowest --source with --source-idle D";
}

void watermark_save(const struct watermark *watermark, struct buffer *out)
{
    codec_put_integer(out, watermark->now);
    codec_put_integer(out, watermark->newest);
    codec_put_integer(out, watermark->jumps.newest);
    codec_put_count(out, watermark->jumps.held_count);
    for (size_t i = 0; i < watermark->jumps.held_count; i++)
        entry_encode(watermark->jumps.held[i], context_requested(watermark->context, 0), out);
    codec_put_count(out, watermark->slowest.count);
    for (size_t i = 0; i < watermark->slowest.count; i++) {
        const struct watermark_source *source = watermark->slowest.items[i].pointer;
        codec_put_bytes(out, source->key.bytes);
        codec_put_integer(out, source->newest);
    }
}

void watermark_load(struct watermark *watermark, struct byte_reader *reader)
{
    watermark->now = codec_take_integer(reader);
    watermark->newest = codec_take_integer(reader);
    struct jumps *jumps = &watermark->jumps;
    jumps->newest = codec_take_integer(reader);
    size_t held = codec_take_length(reader);
    reader->damaged |= held >= 1 + JUMP_WITNESSES;
    while (!reader->damaged && jumps->held_count < held)
        jumps->held[jumps->held_count++] =
            entry_decode(reader, context_request(watermark->context, 0), &watermark->names);
    watermark->context->stats.records +=
        jumps->held_count; /* It is this run that will use or refuse them. */
    for (size_t count = codec_take_length(reader); count; count--) {
        struct slice name = key_of_text(codec_take_bytes(reader), &watermark->scratch);
        find_source(watermark, name, codec_take_integer(reader));
    }
}
