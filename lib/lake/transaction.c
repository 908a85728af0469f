/* How a change is committed.
 *
 * New data files are written first, under names that no other run uses. Nothing refers to them
 * yet, so no reader sees them, and the run's lease keeps an expiry from removing them. Then:
 *
 * 1. The snapshot moves on to the newest version.
 * 2. If another writer has touched what the plan depends on, the plan is made again. From then on
 *    this writer holds the lock alone, so that a slow plan cannot lose to quick ones for ever.
 * 3. The format puts the next version's commit, if that is absent. This one step decides the race.
 *    A writer that loses goes back to the first step.
 *
 * The locks only spare wasted work and keep expiry out. They are not what makes a commit safe.
 * An object store has none: see lake/writer_lease.h for what takes their place. */
#include "lake/transaction.h"

#include "base/back_off.h"
#include "base/machine.h"
#include "lake/catalog.h"

enum {
    MOST_PLANS = 10,
    MOST_PLANS_UNLOCKED = 50,
    MOST_TIDYING_SETBACKS = 2,
    MOST_BACK_OFF = 6 /* Steps, which come to under two seconds. */
};

static bool has_locks(const struct table_transaction *self)
{
    return !storage_is_remote(self->options.folder);
}

static void drop_plan(struct table_transaction *self, bool is_committed)
{
    table_draft_clear(&self->change.planned, is_committed);
    self->change.restored = NULL;
    self->change.alteration = NULL;
    self->has_plan = self->has_tidied = false;
    file_set_release(&self->planned_files);
    buffer_release(&self->planned_definition);
}

static void empty(struct table_transaction *self, bool is_committed)
{
    drop_plan(self, is_committed);
    table_draft_clear(&self->change.given, is_committed);
    self->change.move_count = 0;
    self->change.schema = NULL;
    self->first_named_at = 0;
    self->tidying_setbacks = 0;
}

static void lock(struct table_transaction *self, enum lock_mode mode)
{
    writer_lease_lock(&self->log, mode, self->options.reporter, self->options.folder);
}

/* No lease begins during an expiry, which may therefore remove empty folders if it sees none. */
static bool take_lease(struct table_transaction *self, struct error *error)
{
    if (self->log.is_open)
        return true;
    if (!writer_lease_open(&self->log, self->options.folder, self->snapshot.format->log_folder,
                           error))
        return false;
    lock(self, LOCK_SHARED);
    writer_lease_take(&self->log, &self->change.run);
    lock(self, LOCK_RELEASED);
    return true;
}

bool table_transaction_name_file(struct table_transaction *self, struct buffer *out,
                                 struct error *error)
{
    if (!self->first_named_at)
        self->first_named_at = machine_wall_clock();
    writer_lease_add_name(out, &self->change.run, self->files_named++,
                          self->options.compression == COMPRESSION_ZSTD ? "zstd" : "snappy");
    return take_lease(self, error);
}

static bool check_fit(const struct table_transaction *self, struct error *error)
{
    return self->snapshot.format->commits.check(&self->snapshot, &self->change, error);
}

bool table_transaction_merges_on_read(const struct table_transaction *self)
{
    const struct table_snapshot *snapshot = &self->snapshot;
    return snapshot->format->snapshots.mode(snapshot, self->change.mode) == MODE_MERGE_ON_READ;
}

bool table_transaction_tidies(const struct table_transaction *self)
{
    const struct snapshot_operations *operations = &self->snapshot.format->snapshots;
    return self->tidy && self->tidying_setbacks < MOST_TIDYING_SETBACKS &&
           operations->allows_tidying && operations->allows_tidying(&self->snapshot);
}

/* The first of `files` that `others` lacks and the planner cares about; or NULL. */
static const struct data_file *first_concern(const struct table_transaction *self,
                                             const struct file_set *files,
                                             const struct file_set *others)
{
    struct table_planner *planner = self->planner;
    const struct data_file *file;
    if (!planner->concerns)
        return NULL;
    EACH_FILE (files, file)
        if (!data_file_same_rows(file, SAME_FILE_IN(others)) && planner->concerns(planner, file))
            return file;
    return NULL;
}

/* The first file that the plan removes and the table no longer has as it was; or NULL. */
static const struct data_file *first_lost_removal(const struct table_transaction *self)
{
    const struct table_draft *planned = &self->change.planned;
    for (size_t i = 0; i < planned->count; i++) {
        const struct data_file *file = planned->edits[i].file;
        if (planned->edits[i].kind == FILE_REMOVED &&
            !data_file_same_rows(file, file_set_find(&self->snapshot.files, file->name)))
            return file;
    }
    return NULL;
}

static bool has_planned_definition(const struct table_transaction *self)
{
    struct buffer now = {0};
    self->snapshot.format->snapshots.name_definition(&self->snapshot, &now);
    bool is_same = slice_equal(buffer_slice(&now), buffer_slice(&self->planned_definition));
    buffer_release(&now);
    return is_same;
}

/* Whether the plan still stands, and if not why. */
static bool plan_stands(const struct table_transaction *self, struct error *reason)
{
    if (self->has_tidied && self->snapshot.version != self->planned_version)
        return error_data(reason, "committed while small files were being merged");
    if (!self->has_plan)
        return true;
    if (!has_planned_definition(self))
        return error_data(reason, "changed its schema or properties");
    const struct data_file *file = first_lost_removal(self);
    if (!file)
        file = first_concern(self, &self->planned_files, &self->snapshot.files);
    if (file)
        return error_data(reason, "changed or removed %s", phrase_quoted(file->spelling).text);
    file = first_concern(self, &self->snapshot.files, &self->planned_files);
    if (file)
        return error_data(reason, "added %s, which may have rows that this concerns",
                          phrase_quoted(file->spelling).text);
    return true;
}

/* A batch that another run has committed meanwhile is just dropped. Offsets may have been passed
 * in part, which only a new run can sort out. */
static bool check_positions(struct table_transaction *self, struct error *error)
{
    for (size_t i = 0; i < self->change.move_count; i++) {
        const struct position_move *move = &self->change.moves[i];
        struct slice app = move->app;
        int64_t now;
        if (table_snapshot_position(&self->snapshot, app, &now) != POSITION_HELD ||
            (move->had_position && move->from == now))
            continue;
        if (!self->options.numbers_batches)
            return error_data(
                error,
                "%s: nothing was written, because another run moved the offset of %s to %lld "
                "meanwhile; run this again, and it will skip what that one wrote",
                self->options.folder, phrase_quoted(app).text, (long long)now);
        if (now < move->to)
            continue;
        reporter_warn(
            self->options.reporter,
            "%s: another run has just committed --txn %lld of %s, so this batch was skipped",
            self->options.folder, (long long)now, phrase_quoted(app).text);
        empty(self, false);
        break;
    }
    return true;
}

static bool plan_once(struct table_transaction *self, struct error *error);

static bool tidy(struct table_transaction *self, struct error *error)
{
    size_t edits = self->change.planned.count;
    if (!table_transaction_tidies(self))
        return true;
    if (self->tidy(self, error)) {
        self->has_tidied = self->change.planned.count > edits;
        self->planned_version = self->snapshot.version;
        return true;
    }
    reporter_warn(self->options.reporter, "small files were not merged: %s", error->message);
    self->tidying_setbacks = MOST_TIDYING_SETBACKS;
    return plan_once(self, error);
}

static bool plan_once(struct table_transaction *self, struct error *error)
{
    bool has_rows = self->change.schema;
    drop_plan(self, false);
    if (!check_positions(self, error) || !check_fit(self, error))
        return false;
    if (has_rows && !self->change.schema)
        return true;
    if (!self->planner)
        return tidy(self, error);
    self->has_plan = true;
    file_set_put_all(&self->planned_files, &self->snapshot.files);
    self->snapshot.format->snapshots.name_definition(&self->snapshot, &self->planned_definition);
    return self->planner->plan(self->planner, error) && check_fit(self, error) && tidy(self, error);
}

/* A file that the planner reads may have been replaced, and have expired, meanwhile. So a plan that
 * fails is tried again if the table has moved on, and otherwise its error stands. */
bool table_transaction_plan(struct table_transaction *self, struct error *error)
{
    int64_t failed_at = INT64_MIN;
    for (int plans = 0; plans < MOST_PLANS; plans++) {
        if (!table_snapshot_refresh(&self->snapshot, error) || self->snapshot.version == failed_at)
            return false;
        if (plan_once(self, error))
            return true;
        failed_at = self->snapshot.version;
    }
    return false;
}

struct file_check {
    const char *folder;
    const struct table_draft *draft;
};

static bool check_file_is_there(void *context, size_t index, struct error *error)
{
    const struct file_check *check = context;
    const struct file_edit *edit = &check->draft->edits[index];
    if (edit->kind == FILE_REMOVED)
        return true;
    struct buffer path = {0};
    struct storage_status status;
    bool there = edit->file->format->files.locate(edit->file, check->folder, &path, error) &&
                 storage_stat(buffer_text(&path), &status, error);
    if (there && status.kind == STORAGE_ABSENT)
        there = error_data(error,
                           "%s is gone, perhaps by an expiry or a vacuum, so nothing was written",
                           path.data);
    buffer_release(&path);
    return there;
}

static bool check_files_are_there(const struct table_transaction *self,
                                  const struct table_draft *draft, struct error *error)
{
    struct file_check check = {self->options.folder, draft};
    return storage_for_each(check.folder, draft->count, check_file_is_there, &check, error);
}

static bool check_all_files(const struct table_transaction *self, struct error *error)
{
    return check_files_are_there(self, &self->change.planned, error) &&
           check_files_are_there(self, &self->change.given, error);
}

static bool check_files_are_fresh(const struct table_transaction *self, struct error *error)
{
    if (!self->first_named_at || machine_wall_clock() - self->first_named_at <= LEASE_FILES_LAST)
        return true;
    return error_data(error,
                      "%s: nothing was written, because this run's first files are over six days "
                      "old, and an expiry may take them for abandoned; commit more often",
                      self->options.folder);
}

/* If the commit may have been made, its files must stay, even though it has failed. */
static bool try_commit(struct table_transaction *self, struct storage_receipt *receipt,
                       struct error *error)
{
    bool may_commit =
        has_locks(self) ? check_all_files(self, error) : check_files_are_fresh(self, error);
    if (!may_commit)
        return false;
    bool written =
        self->snapshot.format->commits.commit(&self->snapshot, &self->change, receipt, error);
    if (!has_locks(self) && receipt->is_visible &&
        machine_wall_clock() - self->looked_at > LEASE_LOOK_LASTS) {
        *receipt = (struct storage_receipt){.is_in_doubt = true};
        written = error_data(error, "%s: the run was held up for hours while it committed",
                             self->options.folder);
    }
    if (!receipt->is_visible && !receipt->is_in_doubt)
        return written;
    empty(self, true);
    if (!written)
        error_write_note(
            error, "version %lld %s committed; see etable log before you run this again",
            (long long)MAX(self->snapshot.version + 1, self->snapshot.format->first_version),
            receipt->is_visible ? "was" : "may have been");
    return written;
}

/* The commit is safe by now, so trouble here is no reason to run it again. */
static void keep_up(struct table_transaction *self)
{
    struct error error;
    if (!self->snapshot.format->commits.checkpoint) {
        if (!self->is_last && !table_snapshot_refresh(&self->snapshot, &error))
            reporter_warn(self->options.reporter, "committed, but then: %s", error.message);
        return;
    }
    if (!table_snapshot_step(&self->snapshot, NULL, &error) ||
        !self->snapshot.format->commits.checkpoint(&self->snapshot, true, &error))
        reporter_warn(self->options.reporter, "committed, but made no checkpoint: %s",
                      error.message);
}

/* Like an expiry, it needs the lock alone. If that is not to be had, a later commit will do it. */
static void cut_log_if_due(struct table_transaction *self)
{
    const struct commit_operations *commits = &self->snapshot.format->commits;
    struct error error;
    if (!commits->cut_log || !commits->log_is_due_for_cutting(&self->snapshot))
        return;
    if (self->log.is_open && !folder_lock_try(&self->log, LOCK_ALONE))
        return;
    if (!commits->cut_log(&self->snapshot, self->options.reporter, &error))
        reporter_warn(self->options.reporter, "committed, but left the old part of the log: %s",
                      error.message);
}

static bool catch_up(struct table_transaction *self, int *plans, struct error *error)
{
    int most_plans = has_locks(self) ? MOST_PLANS : MOST_PLANS_UNLOCKED;
    for (;;) {
        self->looked_at = machine_wall_clock();
        if (!table_snapshot_refresh(&self->snapshot, error) || !check_positions(self, error))
            return false;
        if (plan_stands(self, error))
            return true;
        if (++*plans > most_plans)
            return error_prefix(
                error,
                "%s: nothing was written, because other writers came first %d times; the last ",
                self->options.folder, most_plans);
        self->tidying_setbacks += self->has_tidied;
        if (has_locks(self))
            lock(self, LOCK_ALONE);
        else
            back_off((unsigned)MIN(*plans - 1, MOST_BACK_OFF));
        if (!table_transaction_plan(self, error))
            return false;
    }
}

/* With no locks these checks come just once. A request for each file before each try would lose
 * every race on a busy table. */
static bool check_unlocked(const struct table_transaction *self, struct error *error)
{
    if (!check_all_files(self, error))
        return false;
    if (self->snapshot.version >= 0 || table_catalog_keeps(self->options.folder))
        return true;
    struct buffer path = {0};
    buffer_printf(&path, "%s/_etide-trial-%s", self->options.folder, self->change.run.text);
    bool is_safe = storage_check_exclusion(buffer_text(&path), error);
    buffer_release(&path);
    if (!is_safe)
        return error_prefix(error, "%s: nothing was written: ", self->options.folder);
    return true;
}

bool table_transaction_commit(struct table_transaction *self, struct error *error)
{
    if (self->snapshot.version < 0 && !self->change.schema)
        return true;
    if (!take_lease(self, error))
        return false;
    struct storage_receipt receipt;
    int plans = 1;
    bool fine = has_locks(self) || check_unlocked(self, error);
    lock(self, LOCK_SHARED);
    do {
        receipt = (struct storage_receipt){0};
        fine = fine && catch_up(self, &plans, error) && try_commit(self, &receipt, error);
    } while (fine && receipt.is_taken);
    if (fine && receipt.is_visible) {
        keep_up(self);
        cut_log_if_due(self);
    }
    lock(self, LOCK_RELEASED);
    empty(self, false);
    return fine;
}

bool table_transaction_checkpoint(struct table_transaction *self, struct error *error)
{
    if (!take_lease(self, error))
        return false;
    lock(self, LOCK_SHARED);
    bool written = table_snapshot_refresh(&self->snapshot, error) && check_fit(self, error) &&
                   self->snapshot.format->commits.checkpoint(&self->snapshot, false, error);
    lock(self, LOCK_RELEASED);
    return written;
}

static bool publish(struct staged *staged, struct error *error)
{
    struct table_transaction *self = (struct table_transaction *)staged;
    self->is_last = true;
    return table_transaction_commit(self, error);
}

static void close_transaction(struct staged *staged)
{
    struct table_transaction *self = (struct table_transaction *)staged;
    empty(self, false);
    memory_free(self->change.moves);
    buffer_release(&self->change.predicate);
    table_snapshot_release(&self->snapshot);
    folder_lock_close(&self->log);
    memory_free(self);
}

struct table_transaction *table_transaction_new(struct transaction_options options)
{
    struct table_transaction *self = memory_alloc(sizeof *self);
    *self = (struct table_transaction){
        .staged = {.publish = publish, .close = close_transaction},
        .options = options,
        .snapshot = {.folder = options.folder},
        .change = {.operation = options.operation,
                   .run = uuid_random(),
                   .mode = options.mode,
                   .adds_columns = options.adds_columns,
                   .partitioning = options.partitioning},
    };
    return self;
}

/* An object store would let a table be made below a file. */
static bool check_is_no_file(const struct table_transaction *self, struct error *error)
{
    struct storage_status status;
    if (has_locks(self) || self->snapshot.version >= 0 || table_catalog_keeps(self->options.folder))
        return true;
    if (!storage_stat(self->options.folder, &status, error))
        return false;
    if (status.kind != STORAGE_FILE)
        return true;
    return error_data(error, "%s is a file, and a table needs a folder", self->options.folder);
}

/* The format that was asked for counts where there is no table, and must be that of one there is.
 */
static bool load_newest(struct table_transaction *self, struct error *error)
{
    struct table_snapshot *snapshot = &self->snapshot;
    const struct table_format *wanted = self->options.format;
    if (!table_snapshot_load(snapshot, TABLE_NEWEST, error))
        return false;
    if (!wanted || wanted == snapshot->format)
        return true;
    if (snapshot->version >= 0)
        return error_data(error, "%s: the table has the format %s, and --format says %s",
                          snapshot->folder, snapshot->format->name, wanted->name);
    table_snapshot_release(snapshot);
    snapshot->format = wanted;
    return table_snapshot_load(snapshot, TABLE_NEWEST, error);
}

bool table_transaction_begin(struct table_transaction *self, struct error *error)
{
    if (!load_newest(self, error) || !check_fit(self, error))
        return false;
    if (!check_is_no_file(self, error))
        return false;
    self->snapshot.format->commits.warn(&self->snapshot, &self->change, self->options.reporter);
    return true;
}
