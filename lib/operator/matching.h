/* The fields whose values are matched by their text, and how those values have been spelled so far.
 *
 * A typed file spells each value in its type's way, and a text file in its own (input/key_form.h).
 * This follows a field through all the files of a run, and through whatever earlier runs left: a
 * state, a rollup or partial results. It warns once the field has been spelled in two ways. */
#ifndef ETIDE_OPERATOR_MATCHING_H
#define ETIDE_OPERATOR_MATCHING_H

#include <jansson.h>

#include "input/key_form.h"

struct aggregates;
struct context;

enum matched_role {
    MATCHED_KEY,  /* The runtime can respell these. */
    MATCHED_VALUE /* Such as a dimension, or the argument of distinct. */
};

struct matched_field {
    struct slice name; /* Borrowed. */
    enum matched_role role;
    size_t input;         /* Of a value. A key's field is in every input. */
    struct key_form form; /* It `is_mixed` once values that do not match have met. */
};

/* A zeroed one is empty. Its memory is in the context's arena. */
struct matching {
    struct matched_field *items;
    size_t count;
    uint64_t changes; /* It grows whenever a form changes. */
};

/* Finds the field, or adds it. The result lasts until the next is added. */
struct matched_field *matching_field(struct matching *matching, struct context *context,
                                     enum matched_role role, struct slice name);

/* While it opens, an operator names what it matches besides its key. */
void context_match_values(struct context *context, size_t input, struct slice name);
void matching_add_distinct(struct matching *matching, struct context *context, size_t input,
                           const struct aggregates *aggregates);

/* Some values of the field are in this form. `source` is where, for the warning. */
void matching_see(struct matching *matching, struct context *context, struct matched_field *field,
                  struct key_form form, const char *source);

/* Whether any field has had a type that respells. */
bool matching_has_types(const struct matching *matching);

/* A new object with the forms, as etide-state(5) describes it. */
json_t *matching_save(const struct matching *matching);

/* The field's form in such an object. NULL stands for one in which all is text. */
struct key_form matching_saved_form(const json_t *saved, const struct matched_field *field);

/* Sees the saved form of every field. */
void matching_load(struct matching *matching, struct context *context, const json_t *saved,
                   const char *source);

#endif
