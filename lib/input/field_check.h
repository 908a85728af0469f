/* Whether the fields that were asked for are there at all. A CSV header says so at once; of JSON
 * it is known only at the end. */
#ifndef ETIDE_INPUT_FIELD_CHECK_H
#define ETIDE_INPUT_FIELD_CHECK_H

#include "input/batch.h"
#include "input/plan.h"

/* Fills in a CSV dialect's columns, which the caller frees. */
bool field_check_bind_header(const struct plan *plan, struct source_file *file,
                             struct error *error);

/* Fails, for a typed file that has no column for one of the plan's cells. */
bool field_check_refuse_column(const struct plan *plan, const struct source_file *file, size_t cell,
                               const struct data_type *columns, struct error *error);

/* Judges a field that no record had, by the names in `sample`. On success the error holds a
 * warning. `plan` is NULL if the records are an output's. */
bool field_check_judge(const struct plan *plan, struct slice name, enum column_need need,
                       const struct field_list *sample, struct error *error);

/* Adds to a complaint about a field the line of the file that asks for it, if one does. */
void field_check_trace(const struct plan *plan, struct slice name, struct error *error);

/* Adds to a complaint that the input lacks a field what else its name may have meant. */
void field_check_advise(const struct plan *plan, struct slice name, struct error *error);

/* Fails, for a record that lacks the field, with the nearest name that it has. */
bool field_check_explain_missing(const struct plan *plan, const struct record *record,
                                 struct slice name, struct error *error);

#endif
