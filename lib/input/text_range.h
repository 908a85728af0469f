/* Lets every thread read one regular file of text, each at its own offset.
 *
 * The serial step only deals out ranges of bytes. A range's batch has the records that end in it,
 * so its text starts a little before the range, where the last batch's ends. The thread that reads
 * it finds that place by looking back. In CSV that is a guess, since a line break may be inside
 * quotes. The ordered stage knows the place, and reads the batch again if the guess was wrong. It
 * also reports every failure, so nothing depends on a guess.
 *
 * For each batch call text_range_deal in the serial step, text_range_read on any thread, and
 * text_range_settle in the ordered stage. */
#ifndef ETIDE_INPUT_TEXT_RANGE_H
#define ETIDE_INPUT_TEXT_RANGE_H

#include "format/framer.h"

struct batch;
struct input;
struct ranged_file;

struct text_range {
    struct ranged_file *file; /* NULL if the batch has no range, or has been settled. */
    uint64_t start, end;
    bool is_last;

    bool is_read;
    uint64_t text_start, text_end; /* The offsets of what was read into the block. */
    struct framer framer;          /* As it stood at `end`. */
};

/* `input` is a regular file (input_is_regular), which stays open for as long as it is needed. A
 * record starts at `offset`, and `framer` is as it would be at the start of any record. */
struct ranged_file *ranged_file_open(struct input *input, uint64_t offset,
                                     const struct framer *framer);

/* The opener and each unsettled batch have a share. `file` may be NULL. */
void ranged_file_release(struct ranged_file *file);

/* Gives the batch the next range, of at most `size` bytes. */
void text_range_deal(struct ranged_file *file, size_t size, struct batch *batch);

/* Fills the batch's block, or leaves it empty if that must wait for the next call. */
void text_range_read(struct batch *batch);

/* True if it has changed the batch's block or its failure, so that it must be decoded again. */
bool text_range_settle(struct batch *batch);

#endif
