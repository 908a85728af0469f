/* Delta Lake as a table format. This is all that the rest of the code sees of this folder. */
#include "lake/table_format.h"

#include "lake/delta/columns/alteration.h"
#include "lake/delta/columns/mapping.h"
#include "lake/delta/commit.h"
#include "lake/delta/file.h"
#include "lake/delta/history.h"
#include "lake/delta/properties.h"
#include "lake/delta/snapshot.h"
#include "lake/delta/statistics.h"
#include "lake/delta/upkeep/checkpoint.h"
#include "lake/delta/upkeep/cutting.h"
#include "lake/delta/upkeep/expiry.h"

const struct table_format delta_format = {
    .name = "delta",
    .log_folder = DELTA_LOG,
    .change_folder = "_change_data",
    .position_retention = DELTA_POSITION_RETENTION,
    .snapshots =
        {
            .load = delta_snapshot_load,
            .refresh = delta_snapshot_refresh,
            .step = delta_snapshot_step,
            .release = delta_snapshot_release,
            .facts = delta_snapshot_facts,
            .position = delta_snapshot_position,
            .apps = delta_snapshot_apps,
            .same_positions = delta_snapshot_same_positions,
            .name_definition = delta_snapshot_name_definition,
            .warn_of_assumptions = delta_files_warn_of_zones,
            .mode = delta_snapshot_mode,
            .keeps_changes = delta_snapshot_keeps_changes,
            .allows_tidying = delta_snapshot_allows_tidying,
        },
    .files =
        {
            .locate = delta_file_locate,
            .locate_deletes = delta_file_locate_deletes,
            .fit_columns = delta_mapping_fit_columns,
            .load_deletes = delta_file_load_deletes,
            .partition_value = delta_file_partition_value,
            .name_partition = delta_file_name_partition,
            .describe = delta_file_describe,
            .with_deletes = delta_file_with_deletes,
            .release = delta_file_release,
        },
    .statistics =
        {
            .load = delta_statistics_load,
            .stored_rows = delta_statistics_stored_rows,
            .range = delta_statistics_range,
            .release = delta_statistics_release,
        },
    .commits =
        {
            .list = delta_history_list,
            .is_newest = delta_history_is_newest,
            .summarize = delta_history_summarize,
            .check = delta_commit_check,
            .warn = delta_commit_warn,
            .commit = delta_commit,
            .checkpoint = delta_checkpoint_write,
            .log_is_due_for_cutting = delta_cutting_is_due,
            .cut_log = delta_cutting_run,
            .allows_expiring = delta_expiry_is_allowed,
            .plan_expiry = delta_expiry_plan,
            .give_notice_of_expiry = delta_expiry_give_notice,
        },
    .columns =
        {
            .identify = delta_mapping_identify,
            .widens_in_place = delta_widens_in_place,
            .altered_schema = delta_altered_schema,
            .can_replace_schema = true,
            .warn = delta_warn_of_alteration,
            .can_read_past = delta_mapping_can_read_past,
        },
};
