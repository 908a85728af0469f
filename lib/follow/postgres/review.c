#include "follow/postgres/slot_source.h"

#include <inttypes.h>

#include "follow/postgres/snapshot.h"
#include "format/json/tree.h"

const char *slot_source_snapshot_path(const struct slot_source *self, uint64_t lsn,
                                      struct buffer *out)
{
    out->size = 0;
    buffer_printf(out, "%ssnapshot-%016" PRIX64 COPY_ENDING, self->request->folder, lsn);
    return buffer_text(out);
}

bool slot_source_remove_old_files(struct slot_source *self, struct error *error)
{
    struct buffer kept = {0};
    if (slot_position_has_snapshot(&self->position))
        slot_source_snapshot_path(self, self->position.snapshot.lsn, &kept);
    bool is_done = copies_remove_others(self->request->folder, buffer_text(&kept), error);
    buffer_release(&kept);
    return is_done;
}

void slot_source_move_to(struct slot_source *self, struct slot_position *position)
{
    slot_position_release(&self->position);
    self->position = *position;
    *position = (struct slot_position){0};
    self->stream.transactions.ready.size = 0;
    self->stream.done = self->reported = 0;
    copy_reader_close(&self->copy);
}

static bool read_catalog(struct slot_source *self, struct catalog *catalog, struct error *error)
{
    return catalog_read(catalog, &self->queries, self->request->config->tables, error);
}

/* Adds the tables that differ from those `remembered`, or all of them if that is NULL. */
static bool add_tables(const struct slot_source *self, struct snapshot_writer *writer,
                       const struct catalog *catalog, const json_t *remembered, struct error *error)
{
    bool is_first = !self->position.slots_made;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_table *table = &catalog->tables[i];
        struct table_change change = catalog_compare(table, remembered);
        if (!change.reason)
            continue;
        if (remembered)
            reporter_warn(self->request->reporter, "%s %s, so a snapshot of it is taken",
                          table->label, change.reason);
        /* Even a new name may have been followed once, and have rows downstream. */
        if (!snapshot_add(writer, table, !is_first && !change.keeps_keys, error))
            return false;
    }
    return true;
}

static bool write_snapshot(const struct slot_source *self, struct consistent_point point,
                           const struct catalog *catalog, const json_t *remembered,
                           struct snapshot_file *file, struct error *error)
{
    struct snapshot_writer writer = {
        .connection = self->server.queries, .lsn = point.lsn, .microseconds = point.microseconds};
    struct buffer path = {0};
    bool is_written =
        snapshot_open(&writer, slot_source_snapshot_path(self, point.lsn, &path), error) &&
        add_tables(self, &writer, catalog, remembered, error) && snapshot_publish(&writer, error);
    snapshot_close(&writer);
    if (is_written)
        is_written = copy_place_begin(&file->copy, path.data, error);
    buffer_release(&path);
    return is_written;
}

/* Gives the tables as they are at `file->lsn`, or NULL on failure. The caller ends the snapshot. */
static json_t *take_snapshot(struct slot_source *self, const json_t *remembered,
                             struct snapshot_file *file, struct error *error)
{
    struct consistent_point point;
    if (!server_begin_snapshot(&self->server, self->position.temporary_slot,
                               self->request->reporter, &point, error))
        return NULL;
    struct catalog catalog = {0};
    *file = (struct snapshot_file){.lsn = point.lsn};
    self->may_have_old_files = true;
    bool is_taken = read_catalog(self, &catalog, error);
    if (is_taken && self->position.takes_snapshots)
        is_taken = write_snapshot(self, point, &catalog, remembered, file, error);
    json_t *tables = is_taken ? catalog_remember(&catalog) : NULL;
    catalog_release(&catalog);
    return tables;
}

bool slot_source_start_afresh(struct slot_source *self, const struct server_identity *server,
                              bool makes_slot, struct error *error)
{
    /* A slot may take long to make, so a mistake in --tables is looked for first. */
    struct catalog catalog = {0};
    bool is_sound = read_catalog(self, &catalog, error);
    catalog_release(&catalog);
    if (!is_sound)
        return false;

    struct slot_position fresh = self->position;
    fresh.slots_made += makes_slot;
    fresh.server = *server;
    fresh.next_tables = NULL;
    fresh.next_lsn = 0;
    fresh.tables = take_snapshot(self, NULL, &fresh.snapshot, error);
    fresh.progress = log_progress_at(fresh.snapshot.lsn);
    bool has_started = fresh.tables != NULL;
    if (has_started && makes_slot)
        has_started = slot_source_note_slot(self, &fresh, error);
    if (has_started)
        has_started = server_end_snapshot(&self->server, fresh.temporary_slot,
                                          makes_slot ? fresh.slot : NULL, error);
    if (has_started)
        slot_source_move_to(self, &fresh);
    slot_position_release(&fresh);
    return has_started;
}

static bool snapshot_changed_tables(struct slot_source *self, struct error *error)
{
    struct slot_position *position = &self->position;
    struct snapshot_file file;
    slot_stream_stop(&self->stream);
    if (!connection_open(&self->stream.connection, error))
        return false;
    json_t *tables = take_snapshot(self, position->tables, &file, error);
    if (!tables || !server_end_snapshot(&self->server, position->temporary_slot, NULL, error)) {
        json_decref(tables);
        return false;
    }
    position->next_tables = tables;
    position->next_lsn = file.lsn;
    position->snapshot = file;
    return true;
}

/* For a job that takes no snapshots, a new table is streamed from the next transaction on. A table
 * that has gone is kept for now, and is left to the next review. */
static void stream_changed_tables(struct slot_source *self, const struct catalog *catalog)
{
    struct slot_position *position = &self->position;
    for (size_t i = 0; i < catalog->count; i++) {
        struct table_change change = catalog_compare(&catalog->tables[i], position->tables);
        if (change.reason && !change.is_new)
            reporter_warn(self->request->reporter,
                          "%s %s; the log does not show what that did to its rows, and a job that "
                          "began with --start end takes no snapshots",
                          catalog->tables[i].label, change.reason);
    }
    position->next_tables = catalog_remember(catalog);
    json_object_update_missing(position->next_tables, position->tables);
    position->next_lsn = MAX(position->progress.lsn, position->progress.open_commit + 1);
}

/* No table is new or altered. One that has gone is streamed up to the present. */
static bool keep_tables(struct slot_source *self, const struct catalog *catalog,
                        struct error *error)
{
    struct slot_position *position = &self->position;
    if (catalog->count == json_object_size(position->tables)) {
        json_decref(position->tables);
        position->tables = catalog_remember(catalog);
        return true;
    }
    if (!server_find_end(&self->server, false, &position->next_lsn, error))
        return false;
    position->next_tables = catalog_remember(catalog);
    return true;
}

/* wal2json picks a table by the name that its schema had at the time. The catalog does not show
 * whether that is what was altered, and a GRANT is too common to take snapshots for. */
static void warn_of_altered_schemas(const struct slot_source *self, const struct catalog *catalog)
{
    struct slice warned = SLICE("");
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_table *table = &catalog->tables[i];
        if (slice_equal(table->schema, warned) ||
            !catalog_has_altered_schema(table, self->position.tables))
            continue;
        warned = table->schema;
        reporter_warn(self->request->reporter,
                      "the schema %s has been altered. A GRANT does no harm; but if it had another "
                      "name for a while, the job lacks its changes of that time, and "
                      "efollow-postgres(7) says how to copy its tables anew",
                      phrase_quoted(table->schema).text);
    }
}

bool slot_source_review(struct slot_source *self, struct error *error)
{
    struct catalog catalog = {0};
    bool is_done = read_catalog(self, &catalog, error), has_changes = false;
    for (size_t i = 0; is_done && i < catalog.count; i++)
        has_changes |= catalog_compare(&catalog.tables[i], self->position.tables).reason != NULL;
    if (is_done)
        warn_of_altered_schemas(self, &catalog);
    if (is_done && !has_changes)
        is_done = keep_tables(self, &catalog, error);
    else if (is_done && self->position.takes_snapshots)
        is_done = snapshot_changed_tables(self, error);
    else if (is_done)
        stream_changed_tables(self, &catalog);
    catalog_release(&catalog);
    return is_done;
}

static void take_gap_in(struct slot_source *self, const char *label)
{
    struct slot_position *position = &self->position;
    bool is_known = json_object_get(position->tables, label) != NULL;
    if (is_known && position->next_tables && !json_object_get(position->next_tables, label))
        return; /* The job is about to leave that table. */
    struct error gap;
    error_write(&gap, ERROR_DATA,
                "the log lacks an update or delete of %s, which had no replica identity then",
                label);
    if (!self->request->config->accepts_loss) {
        self->gap = gap;
        error_write_note(&self->gap, "--accept-loss goes on");
    } else if (!is_known || !position->takes_snapshots) {
        if (!self->has_warned_of_gap)
            reporter_warn(self->request->reporter, "%s", gap.message);
        self->has_warned_of_gap = true;
    } else if (catalog_mark_gap(position->tables, label)) {
        /* Any snapshot that is pending was planned without it. */
        catalog_mark_gap(position->next_tables, label);
        self->needs_review = true;
    }
}

void slot_source_take_gap(struct slot_source *self, const char *warning)
{
    struct buffer label = {0};
    catalog_add_gap_label(&label, warning);
    take_gap_in(self, buffer_text(&label));
    buffer_release(&label);
}
