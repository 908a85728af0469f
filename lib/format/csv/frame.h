/* Where CSV's quoted text, and so its records, begin and end. A quote opens only at the start of
 * a cell; anywhere else, as in `5" nail`, it is an ordinary character. */
#ifndef ETIDE_FORMAT_CSV_FRAME_H
#define ETIDE_FORMAT_CSV_FRAME_H

#include "format/kernels.h"

/* Of a text several times as long, csv_frame tries just this many bytes first. */
enum {
    CSV_FRAME_TAIL = 2048
};

struct csv_framer {
    const struct kernels *kernels;
    char delimiter, newline;
    uint64_t inside;   /* All ones while in quotes. */
    uint64_t may_open; /* 1 if a quote as the next byte would open. */
};

/* A framer at the start of a record. */
static inline struct csv_framer csv_framer_start(const struct kernels *kernels, char delimiter,
                                                 char newline)
{
    return (struct csv_framer){
        .kernels = kernels, .delimiter = delimiter, .newline = newline, .inside = 0, .may_open = 1};
}

/* Follows `size` bytes, 1 to 64, and returns the mask of those in quotes: from an opening quote up
 * to but not including its closing one. Ordinary quotes are taken out of masks->quotes. */
static inline uint64_t csv_follow_quotes(struct csv_framer *framer, struct csv_masks *masks,
                                         unsigned size)
{
    uint64_t wanted = UINT64_MAX >> (64 - size), inside, before_opening;
    masks->quotes &= wanted;
    masks->delimiters &= wanted;
    masks->newlines &= wanted;
    masks->non_ascii &= wanted;
    for (;;) {
        inside = masks->quotes;
#pragma GCC unroll 6
        for (int shift = 1; shift < 64; shift *= 2)
            inside ^= inside << shift;
        inside ^= framer->inside;
        before_opening = masks->delimiters | masks->newlines | masks->quotes;
        uint64_t misplaced = masks->quotes & inside & ~(before_opening << 1 | framer->may_open);
        if (LIKELY(!misplaced))
            break;
        masks->quotes ^= misplaced & -misplaced; /* Parity was right only up to the first. */
    }
    framer->inside = -(inside >> (size - 1) & 1);
    framer->may_open = before_opening >> (size - 1) & 1;
    return inside;
}

/* Follows `text`, the next bytes of the input. Returns the point after the last record that ends in
 * it, or NULL. */
const char *csv_frame(struct csv_framer *framer, struct slice text);

/* The newline that ends the first record of `text`, or NULL. */
const char *csv_first_newline(struct csv_framer framer, struct slice text);

#endif
