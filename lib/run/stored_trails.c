#include "run/stored_trails.h"

#define LABEL SLICE("clocks")

/* These numbers are stored. */
enum {
    WAS_EARLY = 1,
    HAS_REPEATS = 2,
    HAS_GONE_BACK = 4
};

static void save_trail(const struct clock_trail *trail, struct buffer *out)
{
    codec_put_integer(out, trail->change_at);
    codec_put_integer(out, trail->newest);
    codec_put_integer(out, trail->last_reading);
    codec_put_count(out, (uint64_t)trail->run);
    codec_put_count(out, (uint64_t)trail->hourly_run);
    codec_put_count(out, (trail->was_early ? WAS_EARLY : 0) |
                             (trail->has_repeats ? HAS_REPEATS : 0) |
                             (trail->has_gone_back ? HAS_GONE_BACK : 0));
}

static void load_trail(struct clock_trail *trail, struct byte_reader *reader)
{
    trail->change_at = codec_take_integer(reader);
    trail->newest = codec_take_integer(reader);
    trail->last_reading = codec_take_integer(reader);
    uint64_t run = codec_take_count(reader), hourly_run = codec_take_count(reader);
    uint64_t flags = codec_take_count(reader);
    reader->damaged |= run > INT64_MAX / 2 || hourly_run > INT64_MAX / 2;
    trail->run = (int64_t)run;
    trail->hourly_run = (int64_t)hourly_run;
    trail->was_early = flags & WAS_EARLY;
    trail->has_repeats = flags & HAS_REPEATS;
    trail->has_gone_back = flags & HAS_GONE_BACK;
}

void stored_trails_save(const struct clock_trails *trails, struct buffer *out)
{
    size_t count = 0;
    for (size_t input = 0; input < MOST_SIDES; input++)
        count += trails[input].count;
    if (!count)
        return;
    codec_put_bytes(out, LABEL);
    codec_put_count(out, count);
    for (size_t input = 0; input < MOST_SIDES; input++) {
        for (size_t i = 0; i < trails[input].count; i++) {
            codec_put_count(out, input);
            codec_put_bytes(out, trails[input].items[i].field);
            save_trail(&trails[input].items[i].trail, out);
        }
    }
}

void stored_trails_load(struct clock_trails *trails, struct byte_reader *reader)
{
    struct byte_reader ahead = *reader;
    if (!slice_equal(codec_take_bytes(&ahead), LABEL))
        return;
    *reader = ahead;
    for (size_t count = codec_take_length(reader); count && !reader->damaged; count--) {
        uint64_t input = codec_take_count(reader);
        struct slice field = codec_take_text(reader);
        reader->damaged |= input >= MOST_SIDES;
        if (!reader->damaged)
            load_trail(&clock_trails_find(&trails[input], field, NULL)->trail, reader);
    }
}
