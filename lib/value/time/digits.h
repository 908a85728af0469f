/* Numbers that `auto` reads as epoch times, and that may be something else: 2026030209 is a second
 * in 2034, and also 9 o'clock on 2 March 2026. One such value proves nothing, since real epoch
 * times spell a date now and then. A field is suspect only if all of its values do. */
#ifndef ETIDE_VALUE_TIME_DIGITS_H
#define ETIDE_VALUE_TIME_DIGITS_H

#include "value/time/read.h"

struct digits_reading {
    const char *what, *format; /* In words, and for --time-format. Both NULL if there is none. */
};

/* What else than an epoch time the digits could well be. */
struct digits_reading time_digits_reading(struct slice digits);

/* Takes a value of one field, which has been read as a time, as evidence for or against
 * `suspicion`. The weight is that of the doubt if it stands. */
void time_digits_weigh(const struct time_format *format, const struct value *value,
                       struct suspicion *suspicion, enum doubt_weight weight);

#endif
