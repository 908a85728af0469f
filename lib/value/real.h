/* Binary floating point, to and from decimal text. */
#ifndef ETIDE_VALUE_REAL_H
#define ETIDE_VALUE_REAL_H

#include "value/number.h"

/* The fewest digits that identify a finite `number` as a double, or as a float if `is_single`. */
void real_write(struct buffer *out, double number, bool is_single);

/* The nearest double or float to what number_parse made of `value`. False if that loses digits:
 * if the result, written with as many significant digits as `value` has, is another number that
 * is read as the same result. */
bool real_of_number(const struct number *number, const struct value *value, bool is_single,
                    double *real);

#endif
