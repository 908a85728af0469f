#include "ops/window/partial.h"

#include <stdlib.h>

#include "base/text/base64.h"

/* The version is in plain text, so that no release takes a later one's for damage. Version 1.1
 * only adds types to the header, and is written only if there are any. */
#define VERSION_PREFIX "v1:"
#define TYPED_PREFIX "v1.1:"

enum window_kind window_kind_of(const struct window_config *config)
{
    if (config->tumble.given)
        return WINDOW_TUMBLING;
    if (config->slide.given)
        return WINDOW_SLIDING;
    return config->session.given ? WINDOW_SESSION : WINDOW_WHOLE;
}

static void describe(struct buffer *out, const char *option, const struct duration *duration)
{
    if (!duration->months && !duration->nanoseconds)
        return;
    buffer_printf(out, "%s%s ", out->size ? " " : "", option);
    if (duration->months)
        buffer_printf(out, "%dmo", duration->months);
    else if (!duration->in_days && duration->nanoseconds % DAY == 0) /* 168h is not a week. */
        buffer_printf(out, "%lldh", (long long)(duration->nanoseconds / HOUR));
    else
        buffer_printf(out, "%s", duration_phrase(duration->nanoseconds).text);
}

struct partial_header partial_header_of(const struct window_config *config, const char *zone,
                                        struct arena *arena)
{
    const struct duration *step = config->tumble.given ? &config->tumble : &config->every;
    struct buffer text = {0};
    describe(&text, "--tumble", &config->tumble);
    describe(&text, "--slide", &config->slide);
    describe(&text, "--every", &config->every);
    describe(&text, "--session", &config->session);
    describe(&text, "--offset", &config->offset);
    bool has_zone = zone && strcmp(zone, "UTC") != 0;
    if (has_zone && (step->months || step->in_days))
        buffer_printf(&text, " --tz %s", zone);
    else if (has_zone && config->align == ALIGN_LOCAL)
        buffer_printf(&text, " --align local --tz %s", zone);
    struct partial_header header = {
        .kind = window_kind_of(config),
        .windows = arena_copy(arena, buffer_slice(&text)),
        .time_field = slice_of(config->watermark.time ? config->watermark.time : ""),
        .keys = config->keys};
    buffer_release(&text);
    return header;
}

void partial_encode_header(const struct partial_header *header, const struct formulas *formulas,
                           const struct matching *matching, struct buffer *out)
{
    struct arena arena = {0};
    codec_put_count(out, header->kind);
    codec_put_bytes(out, header->windows);
    codec_put_bytes(out, header->time_field);
    codec_put_texts(out, header->keys);
    codec_put_texts(out, formulas_describe(formulas, &arena));
    arena_release(&arena);
    if (!matching_has_types(matching))
        return;
    json_t *matched = matching_save(matching);
    char *text = json_dumps(matched, JSON_COMPACT);
    codec_put_bytes(out, slice_of(text));
    free(text);
    json_decref(matched);
}

bool partial_decode_header(struct slice encoded, struct partial_header *header, struct arena *arena)
{
    struct byte_reader reader = {encoded, false};
    uint64_t kind = codec_take_count(&reader);
    header->kind = (enum window_kind)MIN(kind, WINDOW_SESSION);
    header->windows = codec_take_text(&reader);
    header->time_field = codec_take_text(&reader);
    header->keys = codec_take_texts(&reader, arena);
    header->specs = codec_take_texts(&reader, arena);
    header->matched = reader.rest.size ? codec_take_text(&reader) : SLICE("");
    return !reader.damaged && !reader.rest.size && kind <= WINDOW_SESSION && header->specs.count;
}

void partial_write(struct slice header, bool has_types, int64_t start, int64_t end,
                   const struct aggregates *aggregates, struct accumulator *accumulator,
                   struct buffer *text)
{
    struct buffer bytes = {0};
    codec_put_bytes(&bytes, header);
    codec_put_integer(&bytes, start);
    codec_put_integer(&bytes, end);
    accumulator_encode(aggregates, accumulator, &bytes);
    codec_seal(&bytes);
    text->size = 0;
    buffer_add(text, has_types ? SLICE(TYPED_PREFIX) : SLICE(VERSION_PREFIX));
    base64_encode(text, buffer_slice(&bytes));
    buffer_release(&bytes);
}

static bool refuse(const struct value *value, const char *complaint, struct error *error)
{
    value_error(value, complaint, error);
    return error_prefix(error, PARTIAL_FIELD ": ");
}

bool partial_damaged(const struct value *value, struct error *error)
{
    return refuse(value, "is damaged, or was not written by ewindow --partial", error);
}

bool partial_read(const struct value *value, struct buffer *scratch, struct partial *partial,
                  struct error *error)
{
    struct arena arena = {0};
    struct slice text = value_text(value, &arena);
    struct slice prefix = SLICE(VERSION_PREFIX);
    if (slice_starts_with(text, SLICE(TYPED_PREFIX)))
        prefix = SLICE(TYPED_PREFIX);
    bool known = slice_starts_with(text, prefix);
    bool newer = !known && text.size > 2 && text.data[0] == 'v' && is_digit(text.data[1]);
    scratch->size = 0;
    bool decoded = known && base64_decode(scratch, slice_from(text, prefix.size));
    arena_release(&arena);
    if (newer)
        return refuse(value, "was written by a newer etide; use that to combine it", error);
    partial->accumulator = codec_unseal(buffer_slice(scratch));
    partial->header = codec_take_bytes(&partial->accumulator);
    partial->start = codec_take_integer(&partial->accumulator);
    partial->end = codec_take_integer(&partial->accumulator);
    if (!decoded || partial->accumulator.damaged || partial->start >= partial->end)
        return partial_damaged(value, error);
    return true;
}
