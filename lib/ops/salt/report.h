/* --report: a row for each listed key, then one for each partition. */
#ifndef ETIDE_OPS_SALT_REPORT_H
#define ETIDE_OPS_SALT_REPORT_H

#include "ops/salt/plan.h"
#include "output/sink.h"

/* The rows in each partition, by hash alone and under the plan. */
struct salt_loads {
    uint64_t *unsalted, *salted;
};

extern const struct row_edits salt_report_edits;

bool salt_report_write(const struct salt_plan *plan, struct salt_loads loads, struct sink *sink,
                       struct error *error);

#endif
