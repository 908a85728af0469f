#include "lake/iceberg/write/commit.h"

#include "base/machine.h"
#include "lake/iceberg/attempt/manifests.h"
#include "lake/iceberg/attempt/summary.h"
#include "lake/iceberg/snapshot.h"
#include "lake/iceberg/upkeep/properties.h"
#include "lake/iceberg/write/columns.h"
#include "lake/iceberg/write/definition.h"
#include "lake/iceberg/write/document.h"
#include "lake/iceberg/write/positions.h"
#include "lake/writer_lease.h"
#include "value/time/calendar.h"

enum {
    MANY_SNAPSHOTS = 1000
};

/* With no catalog, each commit lists the metadata files. That stays quick only if the manifests,
 * which outlast their snapshots for a while, are somewhere else. */
#define MANIFEST_FOLDER ICEBERG_METADATA "/manifests"

struct commit {
    struct proposal proposal;
    const struct table_change *change;
    /* One for each snapshot: perhaps one that merges small files, and then the change's own. */
    struct attempt attempts[2];
    struct iceberg_metadata *bases[2];
    size_t attempt_count;
};

static bool check_operation(const char *folder, enum table_operation operation, struct error *error)
{
    if (operation == OPERATION_NONE)
        return error_data(error, "%s: an Iceberg table has no checkpoints, and needs none", folder);
    if (operation == OPERATION_RESTORE)
        return error_data(error,
                          "%s: restore does not apply to an Iceberg table; pipe etable read "
                          "--snapshot N into etable replace",
                          folder);
    return true;
}

static bool check_table(const struct table_snapshot *snapshot, const struct table_change *change,
                        struct error *error)
{
    const struct iceberg_metadata *metadata = iceberg_metadata_of(snapshot);
    if (!check_operation(snapshot->folder, change->operation, error))
        return false;
    if (!metadata)
        return true;
    if (!iceberg_check_writable(snapshot->folder, metadata, error))
        return false;
    bool keeps_columns = !change->replaces_schema && change->operation != OPERATION_ALTER;
    if (keeps_columns && !iceberg_check_types(&snapshot->schema.root, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    if (!iceberg_positions_check(metadata->json, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    return true;
}

bool iceberg_commit_check(const struct table_snapshot *snapshot, const struct table_change *change,
                          struct error *error)
{
    struct proposal unused;
    proposal_init(&unused, snapshot->folder, iceberg_metadata_of(snapshot));
    bool fits =
        check_table(snapshot, change, error) && iceberg_define(snapshot, change, &unused, error);
    proposal_release(&unused);
    return fits;
}

void iceberg_commit_warn(const struct table_snapshot *snapshot, const struct table_change *change,
                         struct reporter *reporter)
{
    const struct iceberg_metadata *metadata = iceberg_metadata_of(snapshot);
    (void)change;
    if (metadata && metadata->commit_count >= MANY_SNAPSHOTS &&
        !iceberg_expires_on_commit(metadata))
        reporter_warn(
            reporter,
            "%s has %s snapshots, and every commit writes their list again; etable expire "
            "shortens it, and the property " ICEBERG_EXPIRES_ON_COMMIT " keeps it short",
            snapshot->folder, phrase_count(metadata->commit_count).text);
}

static const json_t *update_named(const json_t *updates, const char *action)
{
    for (size_t i = 0; i < json_array_size(updates); i++)
        if (slice_equal(tree_text_at(json_array_get(updates, i), "action"), slice_of(action)))
            return json_array_get(updates, i);
    return NULL;
}

/* The catalog is told the real columns before the commit, and may choose the table's UUID. */
static bool stage(const struct commit *self, json_t **uuid, struct error *error)
{
    const json_t *updates = self->proposal.commit.updates;
    json_t *members =
        json_pack("{s:o,s:O,s:O,s:{s:s}}", "location", tree_of_text(catalog_table_new_location()),
                  "schema", json_object_get(update_named(updates, "add-schema"), "schema"),
                  "partition-spec", json_object_get(update_named(updates, "add-spec"), "spec"),
                  "properties", "format-version", "2");
    json_t *staged;
    bool is_answered = catalog_table_stage(members, &staged, error);
    if (json_is_string(json_object_get(staged, "table-uuid"))) {
        json_decref(*uuid);
        *uuid = json_incref(json_object_get(staged, "table-uuid"));
    }
    json_decref(staged);
    json_decref(members);
    return is_answered;
}

/* Puts the updates that begin a table before the others. */
static bool begin_table(struct commit *self, struct error *error)
{
    const char *folder = self->proposal.folder;
    bool has_catalog = table_catalog_keeps(folder);
    json_t *uuid = json_string(self->change->run.text), *location = NULL;
    if (!has_catalog)
        location = iceberg_folder_location(folder, error);
    else if (stage(self, &uuid, error))
        location = tree_of_text(catalog_table_new_location());
    if (!location) {
        json_decref(uuid);
        return false;
    }
    json_t *updates = json_array();
    updates_add(updates, "assign-uuid", json_pack("{s:o}", "uuid", uuid));
    updates_add(updates, "upgrade-format-version", json_pack("{s:i}", "format-version", 2));
    updates_add(updates, "set-location", json_pack("{s:o}", "location", location));
    json_array_extend(updates, self->proposal.commit.updates);
    json_decref(self->proposal.commit.updates);
    self->proposal.commit.updates = updates;
    return true;
}

/* A new reference to the metadata with the schema, the spec and the snapshot that have been
 * proposed so far; or NULL. */
static struct iceberg_metadata *defined_metadata(const struct proposal *proposal,
                                                 struct error *error)
{
    const struct iceberg_metadata *base = proposal->base;
    const json_t *updates = proposal->commit.updates;
    if (!update_named(updates, "set-current-schema") &&
        !update_named(updates, "set-default-spec") && !update_named(updates, "add-snapshot"))
        return iceberg_metadata_share((struct iceberg_metadata *)base);
    json_t *document = document_apply(base ? base->json : NULL, updates, 0);
    struct iceberg_metadata *metadata = iceberg_metadata_new(
        document, base ? base->path : proposal->folder, base ? base->folder : NULL, error);
    json_decref(document);
    return metadata;
}

static void begin_attempt(struct attempt *attempt, const char *folder,
                          const struct iceberg_metadata *metadata)
{
    *attempt = (struct attempt){
        .folder = folder, .metadata = metadata, .uuid = writer_lease_commit_uuid()};
    bool is_apart = iceberg_expires_on_commit(metadata) && !table_catalog_keeps(folder);
    attempt->manifest_folder = is_apart ? MANIFEST_FOLDER : ICEBERG_METADATA;
    char random[UUID_SIZE];
    uuid_read(slice_of(attempt->uuid.text), random);
    attempt->snapshot_id = (int64_t)((load_word(random) ^ load_word(random + 8)) >> 1);
    int64_t last = tree_integer_at(metadata->json, "last-sequence-number", 0);
    for (size_t i = 0; i < metadata->commit_count; i++)
        last = MAX(last, metadata->commits[i].sequence);
    attempt->sequence = MIN(last, INT64_MAX - 1) + 1;
}

/* Other engines refuse a snapshot that is older than the metadata before it, and --as-of needs each
 * to be later than its parent. */
static int64_t choose_time(const struct iceberg_metadata *metadata)
{
    int64_t now = machine_wall_clock() / MILLISECOND;
    int64_t updated = tree_integer_at(metadata->json, "last-updated-ms", 0);
    int64_t earliest = metadata->current ? MAX(metadata->current->time + 1, updated) : updated;
    return MAX(now, earliest);
}

static void add_snapshot(struct commit *self, const struct attempt *attempt, struct slice list,
                         json_t *summary)
{
    const struct iceberg_metadata *metadata = attempt->metadata;
    json_t *updates = self->proposal.commit.updates;
    json_t *parent = metadata->current ? json_integer(metadata->current->id) : NULL;
    updates_add(updates, "add-snapshot",
                json_pack("{s:{s:I,s:o*,s:I,s:I,s:o,s:o,s:i}}", "snapshot", "snapshot-id",
                          (json_int_t)attempt->snapshot_id, "parent-snapshot-id", parent,
                          "sequence-number", (json_int_t)attempt->sequence, "timestamp-ms",
                          (json_int_t)choose_time(metadata), "manifest-list", tree_of_text(list),
                          "summary", summary, "schema-id", metadata->schema->id));
    json_t *branch = json_pack("{s:s}", "ref-name", "main"); /* It keeps its retention. */
    json_object_update(branch, json_object_get(json_object_get(metadata->json, "refs"), "main"));
    json_object_set_new(branch, "type", json_string("branch"));
    json_object_set_new(branch, "snapshot-id", json_integer(attempt->snapshot_id));
    updates_add(updates, "set-snapshot-ref", branch);
}

static bool write_snapshot(struct commit *self, const struct table_change *change,
                           struct error *error)
{
    struct iceberg_metadata *metadata = defined_metadata(&self->proposal, error);
    if (!metadata)
        return false;
    self->bases[self->attempt_count] = metadata;
    struct attempt *attempt = &self->attempts[self->attempt_count++];
    begin_attempt(attempt, self->proposal.folder, metadata);

    struct manifest_edits edits = {0};
    struct next_manifests manifests = {0};
    struct slice list;
    bool is_written = manifest_edits_gather(&edits, attempt, change, error) &&
                      next_manifests_write(&manifests, attempt, &edits, error) &&
                      attempt_write_list(attempt, manifests.items, manifests.count, &list, error);
    if (is_written) {
        const struct iceberg_metadata *base = self->proposal.base;
        json_t *summary = iceberg_summary_of(change, &edits, attempt->metadata->current);
        iceberg_positions_note_former(base ? base->json : NULL, change, summary);
        add_snapshot(self, attempt, list, summary);
    }
    next_manifests_release(&manifests);
    manifest_edits_release(&edits);
    return is_written;
}

/* Other engines' streaming readers take new rows only from a snapshot that is an append. So small
 * files are merged by a snapshot of their own, which goes first in the same commit. */
static bool write_snapshots(struct commit *self, struct error *error)
{
    const struct table_change *change = self->change;
    if (change->operation == OPERATION_COMPACT || change->operation == OPERATION_ALTER)
        return write_snapshot(self, change, error);
    /* The rest borrows all of the change but what was planned. */
    struct table_change tidying = {.operation = OPERATION_COMPACT}, rest = *change;
    rest.planned = (struct table_draft){.rows_added = change->planned.rows_added,
                                        .rows_deleted = change->planned.rows_deleted};
    for (size_t i = 0; i < change->planned.count; i++) {
        struct file_edit edit = change->planned.edits[i];
        table_draft_edit(edit.only_moves ? &tidying.planned : &rest.planned, edit);
    }
    bool is_written = !tidying.planned.count || write_snapshot(self, &tidying, error);
    is_written = is_written && write_snapshot(self, &rest, error);
    table_draft_clear(&tidying.planned, true);
    table_draft_clear(&rest.planned, true);
    return is_written;
}

/* A sequence number is given out once. If ours is gone and no snapshot has it, that has expired. */
static enum commit_fate fate_in(const struct catalog_commit *commit, const json_t *document)
{
    const struct attempt *attempt = &((const struct commit *)commit)->attempts[0];
    if (document_snapshot(document, attempt->snapshot_id))
        return FATE_LANDED;
    if (!document)
        return FATE_OPEN;
    if (!slice_equal_ignoring_case(tree_text_at(document, "table-uuid"), attempt->metadata->uuid) ||
        document_find(document, "snapshots", "sequence-number", attempt->sequence))
        return FATE_BEATEN;
    bool is_free = tree_integer_at(document, "last-sequence-number", 0) < attempt->sequence;
    return is_free ? FATE_OPEN : FATE_UNKNOWN;
}

static bool try_commit(struct commit *self, struct storage_receipt *receipt, struct error *error)
{
    if (!self->proposal.base && !begin_table(self, error))
        return false;
    if (self->proposal.base)
        proposal_require_reference(&self->proposal, "main");
    self->proposal.commit.fate = fate_in;
    bool is_settled =
        write_snapshots(self, error) && proposal_commit(&self->proposal, receipt, error);
    for (size_t i = 0; i < self->attempt_count; i++) {
        attempt_end(&self->attempts[i], receipt->is_visible || receipt->is_in_doubt);
        iceberg_metadata_release(self->bases[i]);
    }
    return is_settled;
}

/* Even a change that touches no file gets a snapshot. The main branch then moves with every commit,
 * which is what a catalog can check, and what shows whether a commit has landed. */
bool iceberg_commit_change(const struct table_snapshot *snapshot, const struct table_change *change,
                           struct storage_receipt *receipt, struct error *error)
{
    struct commit self = {.change = change};
    proposal_init(&self.proposal, snapshot->folder, iceberg_metadata_of(snapshot));
    bool is_settled = check_table(snapshot, change, error) &&
                      iceberg_define(snapshot, change, &self.proposal, error);
    bool has_effect = change->given.count || change->planned.count ||
                      json_array_size(self.proposal.commit.updates);
    if (is_settled && has_effect)
        is_settled = try_commit(&self, receipt, error);
    proposal_release(&self.proposal);
    return is_settled;
}
