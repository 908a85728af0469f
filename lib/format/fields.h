/* A record taken apart into its fields. This is the general path: operators get their columns
 * from the scanner, and writers splice where they can. */
#ifndef ETIDE_FORMAT_FIELDS_H
#define ETIDE_FORMAT_FIELDS_H

#include "base/memory.h"
#include "base/text/nearest.h"
#include "value/record.h"
#include "value/value.h"

/* Zero it to begin. The fields borrow from their record, and from `arena`. */
struct field_list {
    struct field *items;
    size_t count, capacity;
    bool from_columns;  /* Names match whatever their case, as a CSV header's do. */
    bool keeps_repeats; /* A header's repeated names are not made distinct. */
    /* If not 0, a scanner has listed them. Its lists with this number have the same names, and in
     * JSON the same text between their values. */
    uint32_t layout;
    struct arena arena;
};

static inline void fields_add(struct field_list *list, struct slice name, struct value value)
{
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = (struct field){name, value};
}

void fields_add_record(struct field_list *list, const struct record *record);
void fields_clear(struct field_list *list);
void fields_release(struct field_list *list);

/* The last field called `name`, or NULL. */
struct field *fields_named(const struct field_list *list, struct slice name);

/* Takes the field out, and returns its value or a missing one. */
struct value fields_remove(struct field_list *list, struct slice name);

/* Makes each value null that is one of the markers of --null. Says whether there was any. */
bool fields_apply_nulls(struct field_list *list, struct text_list markers);

/* Whether two values say the same. Missing is null, and beside a cell only the text counts. */
bool fields_same_value(const struct value *a, const struct value *b, struct arena *arena);

/* The value at a dotted path, or a missing one. At each level the longest literal name wins. */
struct value fields_at_path(const struct field_list *list, struct slice path);

/* Offers every field's name, and the dotted paths inside nested objects. */
void fields_offer_names(const struct field_list *list, struct nearest *nearest);

#endif
