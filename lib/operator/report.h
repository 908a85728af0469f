/* Rows that tell of something, such as a table's history. Each is built one value after another. */
#ifndef ETIDE_OPERATOR_REPORT_H
#define ETIDE_OPERATOR_REPORT_H

#include "operator/context.h"

/* It lasts as long as the run's outputs, and belongs to the run. */
struct report;

/* `names` has a space between each two. It is the main output; NULL on failure. */
struct report *report_open(struct context *context, const char *names, bool takes_fields,
                           struct error *error);

struct report *report_open_named(struct context *context, struct text_list names, bool takes_fields,
                                 struct error *error);

/* Each copies its value. Null stands for text whose data is NULL, and for a negative count. */
void report_text(struct report *report, struct slice text);
void report_count(struct report *report, int64_t count);
void report_number(struct report *report, int64_t number);
void report_time(struct report *report, int64_t time);
void report_value(struct report *report, struct value value);

/* Writes the row. Any values that it has not been given are null. */
bool report_write(struct report *report, struct error *error);

#endif
