/* refresh: brings the rollups up to date, and says what each took. */
#include "ops/metric/update.h"

static bool write_report(const struct update *update, struct report *report, struct error *error)
{
    static const char *const actions[] = {"fresh", "updated", "built"};
    for (const struct target *target = update->targets; target < update->targets + update->count;
         target++) {
        report_text(report, target->stored.rollup->name);
        report_text(report, slice_of(actions[target->action]));
        report_count(report, target->action == TARGET_FRESH ? 0 : (int64_t)update->files_read);
        report_count(report, (int64_t)target->records);
        report_count(report, (int64_t)target->recomputed);
        report_count(report, (int64_t)target->bytes);
        report_text(report, target->reason);
        if (!report_write(report, error))
            return false;
    }
    return true;
}

struct stream_operator *metric_refresh_open(struct context *context, const void *config,
                                            struct error *error)
{
    return update_open(context, config, true,
                       "rollup action files_read records buckets_recomputed bytes reason",
                       write_report, error);
}
