#include "format/csv/frame.h"

static const char *find_newline(struct csv_framer *state, struct slice text, bool first)
{
    enum {
        CHUNKS = 64
    };
    struct csv_masks masks[CHUNKS];
    struct csv_framer framer = *state;
    const char *last_chunk = NULL;
    uint64_t last_newlines = 0;
    for (size_t at = 0; at < text.size;) {
        size_t chunks = MIN((text.size - at + 63) / 64, CHUNKS);
        framer.kernels->csv_masks(text.data + at, chunks, framer.delimiter, framer.newline, masks);
        for (size_t i = 0; i < chunks; i++, at += 64) {
            uint64_t inside =
                LIKELY(text.size - at >= 64)
                    ? csv_follow_quotes(&framer, &masks[i], 64)
                    : csv_follow_quotes(&framer, &masks[i], (unsigned)(text.size - at));
            uint64_t newlines = masks[i].newlines & ~inside;
            if (first && newlines)
                return text.data + at + __builtin_ctzll(newlines);
            last_chunk = newlines ? text.data + at : last_chunk;
            last_newlines = newlines ? newlines : last_newlines;
        }
    }
    *state = framer;
    return last_newlines ? last_chunk + 63 - __builtin_clzll(last_newlines) : NULL;
}

/* The last record's end from the end of the text alone, or NULL. A line starts either in quotes or
 * outside them, and the two readings mostly meet, since a quote opens only at the start of a
 * cell. */
static const char *find_in_tail(struct csv_framer *framer, struct slice text)
{
    const char *before = memchr(slice_end(text) - CSV_FRAME_TAIL, framer->newline, CSV_FRAME_TAIL);
    if (!before)
        return NULL;
    struct slice tail = slice_between(before + 1, slice_end(text));
    struct csv_framer outside =
                          csv_framer_start(framer->kernels, framer->delimiter, framer->newline),
                      inside = outside;
    inside.inside = UINT64_MAX;
    const char *newline = find_newline(&outside, tail, false);
    bool is_certain =
        newline && (newline == find_newline(&inside, tail, false) ||
                    (!framer->inside && !memchr(text.data, '"', text.size - tail.size)));
    if (is_certain)
        *framer = outside;
    return is_certain ? newline : NULL;
}

const char *csv_frame(struct csv_framer *framer, struct slice text)
{
    const char *newline =
        text.size > 4 * (size_t)CSV_FRAME_TAIL ? find_in_tail(framer, text) : NULL;
    if (!newline)
        newline = find_newline(framer, text, false);
    return newline ? newline + 1 : NULL;
}

const char *csv_first_newline(struct csv_framer framer, struct slice text)
{
    return find_newline(&framer, text, true);
}
