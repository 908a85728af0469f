#include "run/own_job.h"

#include "run/job.h"

bool run_own_job(const struct settings *settings, operator_opener *open, const void *config,
                 struct reporter *reporter, struct error *error)
{
    struct job job;
    bool is_done = job_init(&job, settings, reporter, error) && job_run(&job, open, config, error);
    job_release(&job);
    return is_done;
}
