/* A whole job in one call, for a program that runs an operator as a step of its own work. */
#ifndef ETIDE_RUN_OWN_JOB_H
#define ETIDE_RUN_OWN_JOB_H

#include "operator/context.h"

/* `config` is for `open`. Only one job may run at a time. */
bool run_own_job(const struct settings *settings, operator_opener *open, const void *config,
                 struct reporter *reporter, struct error *error);

#endif
