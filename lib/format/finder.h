/* fields_named for a caller that looks up many names in one list, which may grow meanwhile. A long
 * list gets an index, so that wide records do not take quadratic time. */
#ifndef ETIDE_FORMAT_FINDER_H
#define ETIDE_FORMAT_FINDER_H

#include "base/buffer.h"
#include "format/fields.h"

/* Begin with `{.list = list}`. */
struct field_finder {
    const struct field_list *list;
    size_t lookups, indexed;
    struct map places;
    struct buffer folded;
};

struct field *field_finder_find(struct field_finder *finder, struct slice name);
void field_finder_release(struct field_finder *finder);

/* A key that is the same for names that differ only in case or padding. It never equals the key of
 * a name as it is spelled, so one map can hold both kinds. Its bytes are in `room`. */
struct map_key field_folded_name(struct slice name, struct buffer *room);

#endif
