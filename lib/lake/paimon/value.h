/* One value of a column, in the form in which Paimon compares and adds it. */
#ifndef ETIDE_LAKE_PAIMON_VALUE_H
#define ETIDE_LAKE_PAIMON_VALUE_H

#include "lake/paimon/type.h"
#include "value/exact.h"

/* A zeroed value is null. The column's type says which member is in use. */
struct paimon_value {
    union {
        /* A boolean as 0 or 1, an integer, or a decimal's coefficient; a date's days; or the
         * nanoseconds of a time or a timestamp. */
        int128 whole;
        double real;
        struct slice bytes; /* Borrowed: text, bytes, or the JSON of a nested value. */
    };
    bool is_set;
};

static inline struct paimon_value paimon_whole(int128 whole)
{
    return (struct paimon_value){.whole = whole, .is_set = true};
}

static inline struct paimon_value paimon_real(double real)
{
    return (struct paimon_value){.real = real, .is_set = true};
}

static inline struct paimon_value paimon_bytes(struct slice bytes)
{
    return (struct paimon_value){.bytes = bytes, .is_set = true};
}

static inline bool paimon_type_has_bytes(const struct paimon_type *type)
{
    return paimon_kind_is_bytes(type->kind) || paimon_type_is_nested(type);
}

/* The lowest bits of a number, as Java's integer of that kind has them. */
int64_t paimon_wrap(enum type_kind kind, int128 whole);

/* Rounds to the type's scale, and releases `exact`. It is null if it has too many digits. */
struct paimon_value paimon_decimal_fit(const struct paimon_type *type, struct exact *exact);

/* Paimon's order: null first, text by its bytes, -0.0 before 0.0, and NaN last. */
int paimon_value_compare(const struct paimon_type *type, const struct paimon_value *a,
                         const struct paimon_value *b);

/* Appends one column of a key, as bytes that slice_compare puts in that same order. */
void paimon_value_add_to_key(struct buffer *key, const struct paimon_type *type,
                             const struct paimon_value *value);

/* Whether a file's leaf can hold values of the type. */
bool paimon_value_is_stored_as(const struct paimon_type *type, const struct data_type *leaf);

/* From datums of such a leaf, where one with no data is a null. False if one is damaged. */
bool paimon_values_of_datums(const struct data_type *leaf, const struct slice *datums, size_t count,
                             struct paimon_value *values);

/* A value that is not null as a datum in `arena`, and the column whose datums those are. */
struct slice paimon_value_as_datum(const struct paimon_type *type, const struct paimon_value *value,
                                   struct arena *arena);
void paimon_value_choose_storage(const struct paimon_type *type, struct data_type *column);

#endif
