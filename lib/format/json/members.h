/* Walks a JSON object that the scanner has already validated. */
#ifndef ETIDE_FORMAT_JSON_MEMBERS_H
#define ETIDE_FORMAT_JSON_MEMBERS_H

#include "format/fields.h"

void json_add_members(struct field_list *list, struct slice object);

/* Whether two objects have the same names, spelled alike, in the same order. */
bool json_has_same_names(struct slice object, struct slice other);

/* The same, and quicker, given the names that its shape lists, if any. */
void json_add_listed_members(struct field_list *list, struct slice object, struct text_list names);

/* The one valid value that `text` holds, with no blanks before it. */
struct value json_value_of(struct slice text);

/* Removes the next element from what is left of an array after its `[`. False at its end. */
bool json_take_element(struct slice *rest, struct value *element);

/* The same for an object, after its `{`. The name is a string as it is spelled. */
bool json_take_member(struct slice *rest, struct value *name, struct value *value);

/* The fields get no names. */
void json_add_elements(struct field_list *list, struct slice array);

#endif
