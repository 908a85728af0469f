/* --report: a row for each listed key, then one for each partition. */
#ifndef ETIDE_SALT_REPORT_H
#define ETIDE_SALT_REPORT_H

#include "salt/plan.h"
#include "stream/sink.h"

/* The rows in each partition, by hash alone and under the plan. */
struct salt_loads {
    uint64_t *unsalted, *salted;
};

extern const struct row_edits salt_report_edits;

bool salt_report_write(const struct salt_plan *plan, struct salt_loads loads, struct sink *sink,
                       struct error *error);

#endif
