/* The objects and arrays of the lines that fit one skeleton (format/json/skeleton.h), and where
 * their values lie among its gaps. They stand in for the outline of such a line, and cost nothing
 * until one is asked for. */
#ifndef ETIDE_FORMAT_JSON_PARTS_H
#define ETIDE_FORMAT_JSON_PARTS_H

#include "format/fields.h"

struct json_parts;
struct json_skeletons;

/* From a line whose `gap_count` gaps the skeletons have just found. It is in their arena. */
struct json_parts *json_parts_learn(struct json_skeletons *skeletons, struct slice object,
                                    size_t gap_count);

/* A line has been found to fit, with its gaps at the same `starts` as when they were learnt. */
void json_parts_begin(struct json_parts *parts, bool has_escapes);

/* As json_outline_find, for that line. It sets `layout` too. */
bool json_parts_find(struct json_parts *parts, struct slice text, struct field_list *inside);

#endif
