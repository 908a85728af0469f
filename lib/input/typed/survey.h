/* Looks at the columns of an input's files before any is read: for an output that stores types, and
 * for keys that files spell in different ways. A file that cannot be read is passed over here, and
 * fails in its turn. */
#ifndef ETIDE_INPUT_TYPED_SURVEY_H
#define ETIDE_INPUT_TYPED_SURVEY_H

#include "input/key_form.h"
#include "input/plan.h"
#include "input/typed/input_types.h"

/* Either result may be NULL. `forms` has one for each field of the plan's key. If only those are
 * wanted, just a sample of many remote files is opened. */
void files_survey(const struct plan *plan, const struct file_list *files, struct input_types *types,
                  struct key_form *forms);

/* A guess from a file's columns, or from the start of its text. False if it cannot be read twice.
 */
bool file_seems_to_have(const struct plan *plan, const struct input_file *file, struct slice field);

#endif
