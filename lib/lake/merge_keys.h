/* The columns by which a commit merged rows. Delta Lake and Iceberg allow only text in what a
 * commit says of itself, so they are recorded as the text of a JSON array. */
#ifndef ETIDE_LAKE_MERGE_KEYS_H
#define ETIDE_LAKE_MERGE_KEYS_H

#include "format/json/tree.h"

/* A new string. */
json_t *merge_keys_write(struct text_list keys);

/* The names are copied to `arena`. There are none if the text is not such an array. */
struct text_list merge_keys_read(struct slice text, struct arena *arena);

#endif
