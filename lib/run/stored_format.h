/* The format of the main input, which the output follows unless an option names another.
 *
 * A batch with no bytes shows no format, but may well write rows, as under --flush. So the state's
 * header has the delimiter of the last batch that showed one. */
#ifndef ETIDE_RUN_STORED_FORMAT_H
#define ETIDE_RUN_STORED_FORMAT_H

#include <jansson.h>

#include "value/shape.h"

/* Saving gives NULL for a NULL shape. Loading gives a shape that has the delimiter and no names, or
 * NULL if none was saved. */
json_t *stored_format_save(const struct shape *first_shape);
const struct shape *stored_format_load(const json_t *saved, struct arena *arena);

#endif
