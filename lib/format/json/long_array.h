/* Cuts a record of the form {"NAME":[...]}, which is too long to hold, into shorter ones of the
 * same form. Under --unwrap NAME they give the same records. Where the cuts fall depends on the
 * text alone. */
#ifndef ETIDE_FORMAT_JSON_LONG_ARRAY_H
#define ETIDE_FORMAT_JSON_LONG_ARRAY_H

#include "format/json/document.h"

/* Zero it to begin, and release `head`. */
struct long_array {
    bool is_open;
    struct buffer head; /* {"NAME":[ */
    size_t elements;    /* In the parts so far. */
    struct json_framer framer;
    size_t followed, commas; /* In the part that has not ended. */
};

/* A part is `head`, the first `size` bytes of the text, and `tail`. */
struct long_array_part {
    struct slice head, tail;
    size_t size;
    size_t used; /* The text goes on after this many bytes. It is 0 if the part has not ended. */
    size_t elements_before;
};

/* False unless `text` starts with an object whose first field is the array `name`. */
bool long_array_open(struct long_array *array, struct slice text, struct slice name);

/* `text` starts where the last part ended, or at the record. The last part closes the array. Fails
 * if other fields follow it, which the earlier parts have gone without. */
bool long_array_cut(struct long_array *array, struct slice text, struct long_array_part *part,
                    struct error *error);

#endif
