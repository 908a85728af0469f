#include "ops/table/retention.h"

#include "base/machine.h"
#include "lake/delta/properties.h"

#define USUAL_RETENTION (7 * DAY)

static void warn_if_overridden(const json_t *metadata, const char *property,
                               const struct table_config *config, struct context *context)
{
    int64_t asked = 0;
    if (delta_property_duration(metadata, property, &asked, &(struct error){0}) &&
        asked <= config->older_than.nanoseconds)
        return;
    context_warn(context,
                 "%s: --older-than overrides the table's %s of %s; leave it out to keep that much",
                 config->folder, property, phrase_quoted(delta_property(metadata, property)).text);
}

/* A version is kept if it was the current one at any time since the cutoff. */
static int64_t oldest_kept(const struct delta_listing *listing, int64_t cutoff, uint64_t keep)
{
    int64_t by_count = listing->newest + 1 - (int64_t)MIN(MAX(keep, 1), INT32_MAX);
    int64_t by_time = delta_log_version_at(listing, cutoff);
    return MAX(listing->oldest, MIN(by_count, by_time));
}

bool delta_retention_choose(struct delta_retention *retention, const struct delta_listing *listing,
                            const json_t *metadata, const struct table_config *config,
                            struct context *context, struct error *error)
{
    int64_t for_log = USUAL_RETENTION, for_files;
    if (config->older_than.given) {
        for_files = for_log = config->older_than.nanoseconds;
        warn_if_overridden(metadata, DELTA_FILE_RETENTION, config, context);
        warn_if_overridden(metadata, DELTA_LOG_RETENTION, config, context);
    } else {
        bool is_valid = delta_property_duration(metadata, DELTA_LOG_RETENTION, &for_log, error);
        /* Unless the table says otherwise, the versions that it keeps in its log stay readable. */
        for_files = MAX(for_log, USUAL_RETENTION);
        if (!is_valid ||
            !delta_property_duration(metadata, DELTA_FILE_RETENTION, &for_files, error)) {
            error_write_note(error, "--older-than says how much to keep");
            return error_prefix(error, "%s: ", config->folder);
        }
    }
    int64_t now = machine_wall_clock();
    retention->cutoff = time_subtract(now, for_files);
    retention->log_covers_cutoff =
        delta_log_version_at(listing, retention->cutoff) >= listing->oldest;
    retention->oldest_readable = oldest_kept(listing, retention->cutoff, config->keep);
    retention->oldest_logged =
        oldest_kept(listing, time_subtract(now, MAX(for_log, for_files)), config->keep);
    if (delta_property_is_off(metadata, "delta.enableExpiredLogCleanup"))
        retention->oldest_logged = -1;
    return true;
}
