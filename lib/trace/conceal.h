/* Takes the input's values out of messages, for a tool whose purpose is to hide them.
 *
 * A message quotes values with phrase_quoted, which does not escape the quotes inside them. So all
 * from the first quote of a value to the last quote of the message is taken out. */
#ifndef ETIDE_TRACE_CONCEAL_H
#define ETIDE_TRACE_CONCEAL_H

#include "base/error.h"

#define CONCEALED "***"

/* Quoted text that is among the `names` of fields stays, unless a value comes before it. */
void conceal_quoted(struct error *error, struct text_list names);

/* A message about bad JSON starts with the name of a member, which in bad JSON may be a value. This
 * takes out such a start if it was copied from `record`. */
void conceal_label(struct error *error, struct slice record);

#endif
