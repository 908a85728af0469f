/* A plan as the JSON document that users keep. esalt(1) describes it. */
#ifndef ETIDE_OPS_SALT_PLAN_FILE_H
#define ETIDE_OPS_SALT_PLAN_FILE_H

#include "base/buffer.h"
#include "base/error.h"
#include "ops/salt/plan.h"

void plan_file_write(const struct salt_plan *plan, struct buffer *out);

/* Fills an empty plan, which needs releasing even on failure. */
bool plan_file_read(struct salt_plan *plan, const char *path, struct error *error);

/* Appends the JSON array that stands for `key` in the document. */
void plan_file_write_key(const struct salt_plan *plan, struct slice key, struct buffer *out);

#endif
