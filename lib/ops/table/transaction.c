#include "ops/table/transaction.h"

#include "base/version.h"
#include "io/storage.h"
#include "lake/delta/checkpoint.h"
#include "lake/delta/properties.h"

enum {
    MOST_PLANS = 10
};

static void empty_draft(struct table_draft *draft, bool is_committed)
{
    for (size_t i = 0; !is_committed && i < json_array_size(draft->paths); i++)
        storage_remove(json_string_value(json_array_get(draft->paths, i)), &(struct error){0});
    json_array_clear(draft->paths);
    json_array_clear(draft->actions);
    draft->rows_added = draft->rows_deleted = 0;
}

static void drop_plan(struct table_transaction *self, bool is_committed)
{
    empty_draft(&self->planned, is_committed);
    json_decref(self->metadata);
    json_decref(self->planned_files);
    json_decref(self->planned_metadata);
    self->metadata = self->planned_files = self->planned_metadata = NULL;
}

static void empty(struct table_transaction *self, bool is_committed)
{
    drop_plan(self, is_committed);
    empty_draft(&self->given, is_committed);
    json_object_clear(self->positions);
    self->schema = NULL;
}

static void lock(struct table_transaction *self, enum lock_mode mode)
{
    writer_lease_lock(&self->log, mode, self->context->reporter, self->config->folder);
}

/* No claim begins during an expiry, which may therefore remove empty folders if it sees none. */
static bool claim(struct table_transaction *self, struct error *error)
{
    if (self->log.is_open)
        return true;
    if (!writer_lease_open(&self->log, self->config->folder, DELTA_LOG, error))
        return false;
    lock(self, LOCK_SHARED);
    writer_lease_take(&self->log, &self->run);
    lock(self, LOCK_RELEASED);
    return true;
}

bool table_transaction_name_file(struct table_transaction *self, struct buffer *out,
                                 struct error *error)
{
    writer_lease_add_name(out, &self->run, self->files_named++,
                          self->config->compression == COMPRESSION_ZSTD ? "zstd" : "snappy");
    return claim(self, error);
}

static bool check_fit(const struct table_transaction *self, struct error *error)
{
    json_t *unused = json_array();
    bool fits = table_transaction_define(self, unused, error);
    json_decref(unused);
    return fits;
}

static const json_t *first_concern(const struct table_transaction *self, json_t *files,
                                   const json_t *others)
{
    const json_t *add;
    EACH_MEMBER (files, add)
        if (!delta_action_same_rows(add, SAME_MEMBER_OF(others)) && self->planner->concerns &&
            self->planner->concerns(self->planner, add))
            return add;
    return NULL;
}

/* Whether the plan still stands, and if not why. */
static bool plan_stands(const struct table_transaction *self, struct error *reason)
{
    const struct table_snapshot *snapshot = &self->snapshot;
    if (!self->planned_files)
        return true;
    if (self->planned_metadata != snapshot->metadata &&
        !json_equal(self->planned_metadata, snapshot->metadata))
        return error_data(reason, "changed its schema or properties");
    const json_t *file = NULL;
    struct buffer path = {0};
    for (size_t i = 0; !file && i < json_array_size(self->planned.actions); i++, path.size = 0) {
        const json_t *remove = json_object_get(json_array_get(self->planned.actions, i), "remove");
        delta_path_decode(&path, tree_text_at(remove, "path"));
        if (remove && !delta_action_same_rows(
                          remove, json_object_getn(snapshot->files, path.data, path.size)))
            file = remove;
    }
    buffer_release(&path);
    if (file || (file = first_concern(self, self->planned_files, snapshot->files)))
        return error_data(reason, "changed or removed %s",
                          phrase_quoted(tree_text_at(file, "path")).text);
    file = first_concern(self, snapshot->files, self->planned_files);
    return !file || error_data(reason, "added %s, which may have rows that this concerns",
                               phrase_quoted(tree_text_at(file, "path")).text);
}

/* A batch that another run has committed meanwhile is just dropped. Offsets may have been passed
 * in part, which only a new run can sort out. */
static bool check_positions(struct table_transaction *self, struct error *error)
{
    const json_t *move;
    EACH_MEMBER (self->positions, move) {
        struct slice app = MEMBER_NAME;
        const json_t *from = json_object_get(move, "from");
        int64_t now;
        if (!table_snapshot_position(&self->snapshot, app, &now) ||
            (from && json_integer_value(from) == now))
            continue;
        if (!self->config->txn)
            return error_data(
                error,
                "%s: nothing was written, because another run moved the offset of %s to %lld "
                "meanwhile; run this again, and it will skip what that one wrote",
                self->config->folder, phrase_quoted(app).text, (long long)now);
        if (now < tree_integer_at(move, "to", 0))
            continue;
        context_warn(
            self->context,
            "%s: another run has just committed --txn %lld of %s, so this batch was skipped",
            self->config->folder, (long long)now, phrase_quoted(app).text);
        empty(self, false);
        break;
    }
    return true;
}

static bool plan_once(struct table_transaction *self, struct error *error)
{
    bool has_rows = self->schema;
    drop_plan(self, false);
    if (!check_positions(self, error) || !check_fit(self, error))
        return false;
    if (!self->planner || (has_rows && !self->schema))
        return true;
    self->planned_files = json_copy(self->snapshot.files);
    self->planned_metadata = json_incref(self->snapshot.metadata);
    return self->planner->plan(self->planner, error) && check_fit(self, error);
}

/* A file that it reads may have been replaced, and have expired, meanwhile. */
bool table_transaction_plan(struct table_transaction *self, struct error *error)
{
    int64_t failed_at = INT64_MIN;
    for (int plans = 0; plans < MOST_PLANS && table_snapshot_refresh(&self->snapshot, error) &&
                        self->snapshot.version != failed_at;
         plans++) {
        if (plan_once(self, error))
            return true;
        failed_at = self->snapshot.version;
    }
    return false;
}

static bool check_files_are_there(const struct table_transaction *self, const json_t *actions,
                                  struct error *error)
{
    struct buffer path = {0};
    bool there = true;
    for (size_t i = 0; there && i < json_array_size(actions); i++) {
        const json_t *add = json_object_get(json_array_get(actions, i), "add");
        there = !add ||
                (delta_path_locate(&path, self->config->folder, tree_text_at(add, "path"), error) &&
                 (storage_kind_at(path.data) != STORAGE_ABSENT ||
                  error_data(error,
                             "%s is gone, perhaps by an expiry or a vacuum, so nothing was written",
                             path.data)));
    }
    buffer_release(&path);
    return there;
}

/* Leaves them empty if there is nothing to commit. */
static bool list_actions(const struct table_transaction *self, json_t *actions, struct error *error)
{
    const json_t *move;
    if (!table_transaction_define(self, actions, error))
        return false;
    EACH_MEMBER (self->positions, move)
        json_array_append_new(
            actions, json_pack("{s:{s:o,s:O,s:I}}", "txn", "appId", tree_of_text(MEMBER_NAME),
                               "version", json_object_get(move, "to"), "lastUpdated", delta_now()));
    json_array_extend(actions, self->planned.actions);
    json_array_extend(actions, self->given.actions);
    if (json_array_size(actions))
        json_array_insert_new(
            actions, 0,
            json_pack("{s:{s:I,s:s,s:O,s:b,s:{s:I,s:I},s:s}}", "commitInfo", "timestamp",
                      delta_now(), "operation", self->operation, "operationParameters",
                      self->parameters, "isBlindAppend", !self->planner, "operationMetrics",
                      "num_added_rows",
                      (json_int_t)self->given.rows_added + (json_int_t)self->planned.rows_added,
                      "num_deleted_rows", (json_int_t)self->planned.rows_deleted, "engineInfo",
                      "etide/" ETIDE_VERSION));
    return check_files_are_there(self, actions, error);
}

static bool write_commit(struct table_transaction *self, const json_t *actions, bool *is_taken,
                         struct error *error)
{
    struct buffer path = {0}, text = {0};
    for (size_t i = 0; i < json_array_size(actions); i++) {
        tree_write(&text, json_array_get(actions, i));
        buffer_add_byte(&text, '\n');
    }
    struct slice lines = buffer_slice(&text);
    struct storage_receipt receipt;
    delta_log_version_path(&path, self->config->folder, self->snapshot.version + 1, DELTA_COMMIT);
    bool written = storage_put_if_absent(path.data, (struct storage_content){.pieces = {&lines, 1}},
                                         &receipt, error);
    *is_taken = receipt.is_taken;
    bool may_be_committed = receipt.is_visible || receipt.is_in_doubt;
    if (may_be_committed)
        empty(self, true);
    if (may_be_committed && !written)
        error_write_note(
            error, "version %lld %s committed; see etable log before you run this again",
            (long long)self->snapshot.version + 1, receipt.is_visible ? "was" : "may have been");

    buffer_release(&path);
    buffer_release(&text);
    return written;
}

/* The commit is safe by now, so trouble here is no reason to run it again. */
static void keep_up(struct table_transaction *self)
{
    struct error error;
    if (!table_snapshot_step(&self->snapshot, NULL, &error) ||
        (delta_checkpoint_is_due(&self->snapshot) &&
         !delta_checkpoint_write(&self->snapshot, &error)))
        context_warn(self->context, "committed, but made no checkpoint: %s", error.message);
}

static bool catch_up(struct table_transaction *self, int *plans, struct error *error)
{
    while (table_snapshot_refresh(&self->snapshot, error) && check_positions(self, error)) {
        if (plan_stands(self, error))
            return true;
        if (++*plans > MOST_PLANS)
            return error_prefix(
                error,
                "%s: nothing was written, because other writers came first %d times; the last ",
                self->config->folder, MOST_PLANS);
        lock(self, LOCK_ALONE);
        if (!table_transaction_plan(self, error))
            break;
    }
    return false;
}

bool table_transaction_commit(struct table_transaction *self, struct error *error)
{
    if (self->snapshot.version < 0 && !self->schema)
        return true;
    if (!claim(self, error))
        return false;
    json_t *actions = json_array();
    bool fine = true, is_taken = true;
    lock(self, LOCK_SHARED);
    for (int plans = 1; fine && is_taken;) {
        json_array_clear(actions);
        is_taken = false;
        fine = catch_up(self, &plans, error) && list_actions(self, actions, error) &&
               (!json_array_size(actions) || write_commit(self, actions, &is_taken, error));
    }
    if (fine && json_array_size(actions))
        keep_up(self);
    lock(self, LOCK_RELEASED);
    json_decref(actions);
    empty(self, false);
    return fine;
}

bool table_transaction_checkpoint(struct table_transaction *self, struct error *error)
{
    if (!claim(self, error))
        return false;
    lock(self, LOCK_SHARED);
    bool written = table_snapshot_refresh(&self->snapshot, error) && check_fit(self, error) &&
                   delta_checkpoint_write(&self->snapshot, error);
    lock(self, LOCK_RELEASED);
    return written;
}

static bool publish(struct staged *staged, struct error *error)
{
    return table_transaction_commit((struct table_transaction *)staged, error);
}

static void close_transaction(struct staged *staged)
{
    struct table_transaction *self = (struct table_transaction *)staged;
    json_t *parts[] = {self->parameters,  self->positions,       self->given.actions,
                       self->given.paths, self->planned.actions, self->planned.paths};
    empty(self, false);
    for (size_t i = 0; i < sizeof parts / sizeof(void *); i++)
        json_decref(parts[i]);
    table_snapshot_release(&self->snapshot);
    folder_lock_close(&self->log);
    memory_free(self);
}

/* These properties ask for a second description of the table, which other programs read. */
static void warn_of_mirrors(const struct table_transaction *self)
{
    static const char *const properties[] = {"delta.compatibility.symlinkFormatManifest.enabled",
                                             "delta.universalFormat.enabledFormats"};
    const json_t *metadata = self->snapshot.metadata;
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (delta_property(metadata, properties[i]).size &&
            !delta_property_is_off(metadata, properties[i]))
            context_warn(
                self->context,
                "%s has %s set, but etable writes only the Delta log; programs that read the "
                "other format will not see this change until Spark updates that",
                self->config->folder, properties[i]);
}

struct table_transaction *table_transaction_open(struct context *context,
                                                 const struct table_config *config,
                                                 const char *operation, struct error *error)
{
    struct table_transaction *self = memory_alloc(sizeof *self);
    *self = (struct table_transaction){{NULL, publish, close_transaction},
                                       context,
                                       config,
                                       {.folder = config->folder},
                                       .parameters = json_object(),
                                       .given = {json_array(), .paths = json_array()},
                                       .planned = {json_array(), .paths = json_array()},
                                       .positions = json_object(),
                                       .operation = operation,
                                       .run = uuid_random()};
    commit_add(context->commit, &self->staged, ROLE_MAIN);
    if (!table_snapshot_load(&self->snapshot, TABLE_NEWEST, error) || !check_fit(self, error))
        return NULL;
    if (*operation)
        warn_of_mirrors(self);
    if (config->mode == MODE_MERGE_ON_READ && !table_transaction_merges_on_read(self))
        context_warn(context,
                     "%s has " DELTA_VECTORS_PROPERTY
                     " set to false, so its files are written again "
                     "despite --mode merge-on-read",
                     config->folder);
    return self;
}
