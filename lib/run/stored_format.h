/* What a state remembers of its inputs' formats, for a batch that has no bytes.
 *
 * Such a batch may well write rows, as under --flush. They follow the main input's format, and in
 * Parquet the types of the inputs' columns, and the batch shows neither. So the state's header has
 * those of the last batch that had any bytes. */
#ifndef ETIDE_RUN_STORED_FORMAT_H
#define ETIDE_RUN_STORED_FORMAT_H

#include <jansson.h>

#include "input/input_facts.h"
#include "input/typed/input_types.h"
#include "value/shape.h"

/* Saving gives NULL for a NULL shape. Loading gives a shape that has the delimiter and no names, or
 * NULL if none was saved. */
json_t *stored_delimiter_save(const struct shape *first_shape);
const struct shape *stored_delimiter_load(const json_t *saved, struct arena *arena);

/* Text, or a JSON null. `earlier` is the last batch's result, or NULL. */
json_t *stored_columns_save(const struct input_facts *input, json_t *earlier);

/* For an input that has ended. If it had no bytes, it gets the saved columns, which `types` owns.
 */
void stored_columns_load(struct input_facts *input, const json_t *saved, struct input_types *types);

#endif
