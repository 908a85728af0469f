/* Walks a JSON object that the scanner has already validated. */
#ifndef ETIDE_FORMAT_JSON_MEMBERS_H
#define ETIDE_FORMAT_JSON_MEMBERS_H

#include "format/fields.h"

void json_add_members(struct field_list *list, struct slice object);

/* The fields get no names. */
void json_add_elements(struct field_list *list, struct slice array);

#endif
