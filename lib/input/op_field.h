/* The field `_op`. An operator that counts each record as a new fact must refuse a change to an
 * earlier one. */
#ifndef ETIDE_INPUT_OP_FIELD_H
#define ETIDE_INPUT_OP_FIELD_H

#include "value/entry.h"
#include "value/request.h"

static inline size_t request_op(struct request *request)
{
    return request_column(request, (struct column){SLICE("_op"), COLUMN_VALUE, NEED_OPTIONAL});
}

static inline bool op_is(const struct value *op, char letter)
{
    return op->size == 1 && *op->data == letter;
}

static inline bool op_changes(const struct value *op)
{
    return op_is(op, 'u') || op_is(op, 'd');
}

static inline bool op_is_fact(const struct value *op)
{
    return value_is_null(op) || op_is(op, 'c');
}

/* Failure means a bad record. */
static inline bool check_op(const struct value *op, struct error *error)
{
    if (op_is_fact(op) || op_changes(op))
        return true;
    value_error(op, "is not c, u or d; correct it with --set", error);
    return error_prefix(error, "_op: ");
}

static inline bool check_is_fact(const struct entry *entry, const struct value *op,
                                 struct error *error)
{
    if (LIKELY(op_is_fact(op)))
        return true;
    error_write(error, ERROR_DATA,
                "_op: %s %s an earlier record, and would be counted as a new one; merge "
                "the changes first, or count them anyway with --ignore-op",
                phrase_quoted(value_spelling(op)).text,
                op_changes(op) ? "changes" : "is not c, u or d, so it may change");
    return record_locate(&entry->record, error);
}

#endif
