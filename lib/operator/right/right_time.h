/* The time of a right record, for an operator that looks back from the left's time.
 *
 * It is in the field that --right-time names; or else in valid_from, if the records have that, as
 * a history does; or else in the field that has the name of the left's time. The times here are
 * ranks, as in value/time/far.h. */
#ifndef ETIDE_OPERATOR_RIGHT_RIGHT_TIME_H
#define ETIDE_OPERATOR_RIGHT_RIGHT_TIME_H

#include "operator/right/availability.h"

/* Between batches, keep `is_seen` of both fields. */
struct right_time {
    struct context *context;
    struct time_field field;
    struct time_field namesake; /* Named like the left's time, and used if `field` is absent. */
    bool is_namesake_parsed;    /* By the decoder, and not here. */
    struct time_cache cache;
    struct suspicion namesake_digits;
};

/* Once the right input has been added. `named` is the value of --right-time, or NULL. */
void right_time_open(struct right_time *right, struct context *context, const char *named,
                     const char *left_time);

/* If the record has no time, *time is TIME_MIN and *usable is cleared. Failure means a bad record.
 */
bool right_time_read(struct right_time *right, const struct entry *entry, int64_t *time,
                     bool *usable, struct error *error);

/* For context_read_second_time. `available` is the field of the side's availability. */
int64_t right_time_reached(struct right_time *right, const struct time_field *available,
                           const struct entry *entry);

/* For each record, before it is read or is left to wait. The first shows which of the fields with
 * usual names the side has, and a later one that has more of them ends the run. */
bool right_time_check_fields(struct right_time *right, struct time_field *available,
                             const struct entry *entry, bool is_first, struct error *error);

#endif
