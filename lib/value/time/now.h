/* The time at which a run takes place. */
#ifndef ETIDE_VALUE_TIME_NOW_H
#define ETIDE_VALUE_TIME_NOW_H

#include <stdint.h>

/* The first call reads the clock, and every later one, on any thread, gives the same instant. It is
 * in whole microseconds, so that a table's timestamp column can hold it. */
int64_t time_now(void);

/* Gives that instant in place of the clock. Call it before there are threads. */
void time_set_now(int64_t time);

#endif
