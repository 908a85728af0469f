/* Apache Iceberg as a table format. This is all that the rest of the code sees of this folder. */
#include "lake/table_format.h"

#include "lake/iceberg/current.h"
#include "lake/iceberg/reading/columns.h"
#include "lake/iceberg/reading/facts.h"
#include "lake/iceberg/reading/history.h"
#include "lake/iceberg/reading/statistics.h"
#include "lake/iceberg/upkeep/expiry.h"
#include "lake/iceberg/upkeep/on_commit.h"
#include "lake/iceberg/upkeep/properties.h"
#include "lake/iceberg/write/alteration.h"
#include "lake/iceberg/write/columns.h"
#include "lake/iceberg/write/commit.h"
#include "lake/iceberg/write/new_file.h"
#include "lake/iceberg/write/partitioning.h"
#include "lake/iceberg/write/positions.h"

const struct table_format iceberg_format = {
    .name = "iceberg",
    .is_at = iceberg_is_in_folder,
    .is_named_by = iceberg_is_named_by,
    .first_version = 1,
    .log_folder = ICEBERG_METADATA,
    .snapshots =
        {
            .load = iceberg_snapshot_load,
            .refresh = iceberg_snapshot_refresh,
            .step = iceberg_snapshot_step,
            .release = iceberg_snapshot_release,
            .facts = iceberg_facts,
            .position = iceberg_position,
            .apps = iceberg_apps,
            .name_definition = iceberg_name_definition,
            .warn_of_assumptions = iceberg_warn_of_assumptions,
            .mode = iceberg_mode,
            .allows_tidying = iceberg_allows_tidying,
        },
    .files =
        {
            .locate = iceberg_file_locate,
            .locate_deletes = iceberg_file_locate_deletes,
            .fit_columns = iceberg_columns_fit,
            .load_deletes = iceberg_file_load_deletes,
            .counts_by_loading = true,
            .partition_value = iceberg_columns_constant,
            .name_partition = iceberg_file_name_partition,
            .open_partitioner = iceberg_open_partitioner,
            .describe = iceberg_describe,
            .with_deletes = iceberg_with_deletes,
            .release = iceberg_file_release,
        },
    .statistics =
        {
            .stored_rows = iceberg_statistics_stored_rows,
            .range = iceberg_statistics_range,
        },
    .commits =
        {
            .list = iceberg_history_list,
            .check = iceberg_commit_check,
            .warn = iceberg_commit_warn,
            .commit = iceberg_commit_change,
            .log_is_due_for_cutting = iceberg_expiry_is_due,
            .cut_log = iceberg_expire_on_commit,
            .allows_expiring = iceberg_allows_expiring,
            .plan_expiry = iceberg_plan_expiry,
        },
    .columns =
        {
            .stored_kind = iceberg_stored_kind,
            .identify = iceberg_identify,
            .widens_in_place = iceberg_widens_in_place,
            .altered_schema = iceberg_altered_schema,
            .can_replace_schema = true,
            .can_read_past = iceberg_can_read_past,
        },
};
