/* One record as it was read may become several, or none. That happens in three steps, each on what
 * the one before has made: a line of syslog stands for its repeats; --unwrap lifts each element of
 * an array; and --explode puts each in the array's place. What comes out is called a piece.
 *
 * Call spread_begin, and then spread_make and spread_advance in turn until that returns false. */
#ifndef ETIDE_INPUT_SPREAD_H
#define ETIDE_INPUT_SPREAD_H

#include "input/array_field.h"
#include "input/batch.h"

struct decoder;

/* Each decoder has one. */
struct spreader {
    struct spread_place place;
    uint64_t copies;
    struct record record; /* As it was read. */
    bool is_scanned;      /* The entry still holds that. */
    /* An array is open while it has elements. */
    struct array_field unwrapped, exploded;
    struct cell *cells; /* Of the record that is being exploded. */
    struct buffer raw;
};

enum spread_result {
    SPREAD_RECORD,
    SPREAD_EMPTY, /* An array with no elements, which makes no record but is counted. */
    SPREAD_BAD
};

void spread_init(struct decoder *decoder);
void spread_release(struct spreader *spreader);

/* `entry` has just been scanned, and the first piece must be made in it. The pieces before `place`
 * are left out. */
void spread_begin(struct decoder *decoder, const struct entry *entry, struct spread_place place);

/* Sets the entry's record and cells to the present piece. */
enum spread_result spread_make(struct decoder *decoder, struct entry *entry, struct error *error);

/* For a piece that is bad: says in `error` which element it is, and returns a record from which the
 * same options would make this piece and no other. That is in the batch's block or arena. */
struct slice spread_reject(struct decoder *decoder, size_t elements_before, struct error *error);

bool spread_advance(struct spreader *spreader);

#endif
