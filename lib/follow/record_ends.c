#include "follow/record_ends.h"

#include "base/machine.h"
#include "format/comments.h"
#include "format/framer.h"

static size_t frame(const struct dialect *dialect, struct slice text)
{
    struct framer framer;
    framer_init(&framer, dialect, kernels_for(machine_instructions()));
    const char *end = framer_advance(&framer, text);
    return end ? (size_t)(end - text.data) : 0;
}

/* A quote in a comment opens no cell, so the comments of a copy are erased first. */
static size_t frame_around_comments(const struct dialect *dialect, struct slice text)
{
    struct buffer copy = {0};
    buffer_add(&copy, text);
    buffer_repeat(&copy, '\0', SCAN_PADDING);
    struct comment_eraser eraser;
    comment_eraser_init(&eraser, dialect->options.comments, dialect);
    size_t settled = comment_eraser_advance(&eraser, copy.data, text.size);
    size_t size = frame(dialect, (struct slice){copy.data, settled});
    buffer_release(&copy);
    return size;
}

size_t records_whole_size(const struct dialect *dialect, struct slice text)
{
    if (!text.size)
        return 0;
    if (!dialect) {
        const char *newline = memrchr(text.data, '\n', text.size);
        return newline ? (size_t)(newline + 1 - text.data) : 0;
    }
    if (dialect->options.comments.count)
        return frame_around_comments(dialect, text);
    return frame(dialect, text);
}

size_t records_first_size(const struct dialect *dialect, struct slice text)
{
    /* This is a binary search: no record ends within `none` bytes, and one ends at `size`. */
    size_t none = 0, size = text.size;
    while (none + 1 < size) {
        size_t tried = none + (size - none) / 2;
        size_t whole = records_whole_size(dialect, (struct slice){text.data, tried});
        if (whole)
            size = whole;
        else
            none = tried;
    }
    return size;
}
