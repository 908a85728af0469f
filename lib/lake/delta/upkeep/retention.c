#include "lake/delta/upkeep/retention.h"

#include "base/machine.h"
#include "lake/delta/properties.h"
#include "lake/writer_lease.h"
#include "value/time/calendar.h"

static void warn_if_overridden(const json_t *metadata, const char *property,
                               const struct expiry_plan *plan)
{
    int64_t asked = 0;
    if (delta_property_duration(metadata, property, &asked, &(struct error){0}) &&
        asked <= *plan->older_than)
        return;
    reporter_warn(plan->reporter,
                  "%s: --older-than overrides the table's %s of %s; leave it out to keep that much",
                  plan->snapshot->folder, property,
                  phrase_quoted(delta_property(metadata, property)).text);
}

/* A version is kept if it was the current one at any time since the cutoff. */
static int64_t oldest_kept(const struct table_history *history, int64_t cutoff, uint64_t keep)
{
    int64_t by_count = history->newest + 1 - (int64_t)MIN(MAX(keep, 1), INT32_MAX);
    int64_t by_time = table_history_version_at(history, cutoff);
    return MAX(history->oldest, MIN(by_count, by_time));
}

/* See lake/writer_lease.h. */
static void spare_recent_commits(struct delta_retention *retention,
                                 const struct table_history *history, int64_t now,
                                 const struct expiry_plan *plan)
{
    int64_t oldest = oldest_kept(history, now - LEASE_SPARES_COMMITS, plan->keep);
    if (oldest >= retention->oldest_logged)
        return;
    retention->oldest_logged = oldest;
    reporter_warn(plan->reporter,
                  "%s: on S3 the last day's commits stay in the log, with their statistics, for "
                  "the sake of slow writers; a later expiry removes them",
                  plan->snapshot->folder);
}

bool delta_retention_choose(struct delta_retention *retention, const struct table_history *history,
                            const struct expiry_plan *plan, struct error *error)
{
    const json_t *metadata = delta_state_of(plan->snapshot)->metadata;
    int64_t for_log = DELTA_USUAL_RETENTION, for_files;
    if (plan->older_than) {
        for_files = for_log = *plan->older_than;
        warn_if_overridden(metadata, DELTA_FILE_RETENTION, plan);
        warn_if_overridden(metadata, DELTA_LOG_RETENTION, plan);
    } else {
        bool is_valid = delta_property_duration(metadata, DELTA_LOG_RETENTION, &for_log, error);
        /* Unless the table says otherwise, the versions that it keeps in its log stay readable. */
        for_files = MAX(for_log, DELTA_USUAL_RETENTION);
        if (!is_valid ||
            !delta_property_duration(metadata, DELTA_FILE_RETENTION, &for_files, error)) {
            error_write_note(error, "--older-than says how much to keep");
            return error_prefix(error, "%s: ", plan->snapshot->folder);
        }
    }
    int64_t now = machine_wall_clock();
    retention->cutoff = time_subtract(now, for_files);
    retention->log_covers_cutoff =
        table_history_version_at(history, retention->cutoff) >= history->oldest;
    retention->oldest_readable = oldest_kept(history, retention->cutoff, plan->keep);
    retention->oldest_logged =
        oldest_kept(history, time_subtract(now, MAX(for_log, for_files)), plan->keep);
    if (delta_property_is_off(metadata, "delta.enableExpiredLogCleanup"))
        retention->oldest_logged = -1;
    if (storage_is_remote(plan->snapshot->folder))
        spare_recent_commits(retention, history, now, plan);
    return true;
}
