/* A slot has no owner's name, so a job knows its own by where it stands: never past the position.
 *
 * The slot is made before the driver can save that fact. So the job first writes a note with the
 * position that it is about to have. After a crash, a slot that stands exactly where the note says
 * is the job's own, and any other is not. */
#include "follow/postgres/slot_source.h"

#include <inttypes.h>
#include <poll.h>

#include "follow/postgres/lsn.h"
#include "format/json/tree.h"

enum {
    RELEASE_TRIES = 40,
    RELEASE_MILLISECONDS = 25
};

#define NOTE_NAME "new-slot.json"

bool slot_source_note_slot(const struct slot_source *self, const struct slot_position *position,
                           struct error *error)
{
    struct buffer path = {0}, text = {0};
    json_t *tree = slot_position_write(position);
    tree_write(&text, tree);
    json_decref(tree);
    buffer_printf(&path, "%s" NOTE_NAME, self->request->folder);
    struct slice piece = buffer_slice(&text);
    struct storage_content content = {.pieces = {&piece, 1}, .makes_folders = true};
    bool is_noted = storage_put(buffer_text(&path), content, error);
    buffer_release(&path);
    buffer_release(&text);
    return is_noted;
}

/* Leaves `note` zeroed if there is none. */
static bool read_note(const struct slot_source *self, struct slot_position *note,
                      struct error *error)
{
    struct buffer path = {0}, text = {0};
    bool is_absent = false;
    buffer_printf(&path, "%s" NOTE_NAME, self->request->folder);
    bool is_read = storage_read_all(buffer_text(&path), &text, &is_absent, error);
    if (is_read && !is_absent) {
        json_t *tree = json_loadb(buffer_text(&text), text.size, 0, NULL);
        if (!slot_position_read(note, tree))
            is_read = error_data(error, "%s is damaged", path.data);
        json_decref(tree);
    }
    buffer_release(&path);
    buffer_release(&text);
    return is_read;
}

static bool is_same_database(const struct server_identity *a, const struct server_identity *b)
{
    return strcmp(a->system, b->system) == 0 && a->database == b->database;
}

static bool adopt_noted_slot(struct slot_source *self, const struct server_identity *server,
                             struct error *error)
{
    struct slot_position note = {0};
    struct slot_facts slot = {0};
    bool is_checked = read_note(self, &note, error);
    if (is_checked && note.slots_made > self->position.slots_made &&
        is_same_database(&note.server, server))
        is_checked = server_find_slot(&self->server, note.slot, &slot, error);
    if (slot.is_of_our_kind && slot.confirmed == note.progress.lsn)
        slot_source_move_to(self, &note);
    slot_position_release(&note);
    return is_checked;
}

bool slot_source_check_name(const struct slot_source *self, struct error *error)
{
    const char *given = self->request->config->slot;
    if (!given || strcmp(given, self->position.slot) == 0)
        return true;
    return error_data(error, "this state follows the slot %s, not %s", self->position.slot, given);
}

/* The server takes a moment to notice that a killed run has gone. */
static bool find_free_slot(struct slot_source *self, const char *name, struct slot_facts *slot,
                           struct error *error)
{
    for (int tries = 1;; tries++) {
        if (!server_find_slot(&self->server, name, slot, error))
            return false;
        if (!slot->user || self->request->only_reads || tries == RELEASE_TRIES)
            return true;
        poll(NULL, 0, RELEASE_MILLISECONDS);
    }
}

static bool check_not_in_use(struct slot_source *self, const char *name,
                             const struct slot_facts *slot, struct error *error)
{
    if (!slot->user || self->request->only_reads)
        return true;
    self->queries.may_recover = true;
    return error_data(error, "the slot %s is in use by the server's process %" PRId64, name,
                      slot->user);
}

/* `error` says what has been lost. True if the job may go on, with a warning. */
static bool accept_loss(const struct slot_source *self, struct error *error)
{
    bool copies = self->position.takes_snapshots;
    if (!self->request->config->accepts_loss || self->request->only_reads) {
        error_write_note(error, "--accept-loss goes on %s",
                         copies ? "from a new snapshot" : "without them");
        return false;
    }
    reporter_warn(self->request->reporter, "%s; going on %s", error->message,
                  copies ? "from a new snapshot" : "without them");
    return true;
}

static bool refuse_foreign_slot(const struct slot_source *self, const char *circumstance,
                                struct error *error)
{
    const char *name = self->position.slot;
    return error_data(
        error,
        "%sthe slot %s exists already, and this state did not make it; choose another "
        "--slot, or if no job needs that one, select pg_drop_replication_slot('%s')",
        circumstance, name, name);
}

static bool start_job(struct slot_source *self, const struct server_identity *server,
                      const struct slot_facts *slot, struct error *error)
{
    if (slot->exists)
        return refuse_foreign_slot(self, "", error);
    return self->request->only_reads ? true : slot_source_start_afresh(self, server, true, error);
}

static bool replace_slot(struct slot_source *self, const struct server_identity *server,
                         const struct slot_facts *slot, struct error *error)
{
    const char *name = self->position.slot;
    if (is_same_database(&self->position.server, server))
        error_write(error, ERROR_DATA, "the slot %s is gone, and so are its changes after %s", name,
                    lsn_spell(self->position.progress.lsn).text);
    else if (slot->exists)
        return refuse_foreign_slot(self, "the URL leads to another server or database, where ",
                                   error);
    else
        error_write(error, ERROR_DATA,
                    "the URL leads to another server or database than the one that has this job's "
                    "changes");
    return accept_loss(self, error) && slot_source_start_afresh(self, server, true, error);
}

/* Whether the server's log has all that the job has taken. After a failover or a restore it may
 * not, and its LSNs then stand for other changes. */
static bool check_history(const struct slot_source *self, const struct server_identity *server,
                          bool *is_shared, struct error *error)
{
    const struct slot_position *position = &self->position;
    uint64_t taken = MAX(position->progress.lsn, position->next_lsn);
    if (position->progress.open_lines)
        taken = MAX(taken, position->progress.open_commit + 1);
    uint64_t end;
    bool is_found = server->timeline == position->server.timeline
                        ? server_find_end(&self->server, false, &end, error)
                        : server_find_timeline_end(&self->server, server->timeline,
                                                   position->server.timeline, &end, error);
    *is_shared = is_found && taken <= end;
    return is_found;
}

/* A server that was put back from a copy of its disk keeps its timeline, and its log may have grown
 * past the position again. But its slot was put back too, so it can show what the log has there. */
static bool check_last_commit(const struct slot_source *self, const struct slot_facts *slot,
                              bool *is_shared, struct error *error)
{
    const struct log_progress *progress = &self->position.progress;
    struct landmark expected = progress->last, found;
    if (slot->confirmed >= progress->lsn || !expected.lsn || self->request->only_reads)
        return true;
    if (!server_find_last_commit(&self->server, self->position.slot, progress->lsn, &found, error))
        return false;
    if (expected.checksum && expected.lsn >= slot->confirmed)
        *is_shared = found.lsn == expected.lsn && found.checksum == expected.checksum;
    else
        *is_shared = found.lsn < expected.lsn;
    return true;
}

static bool check_not_advanced(const struct slot_source *self, const struct slot_facts *slot,
                               struct error *error)
{
    uint64_t lsn = self->position.progress.lsn;
    /* Under --status, the job itself may be running. */
    if (slot->confirmed <= lsn || (self->request->only_reads && slot->user))
        return true;
    return error_data(error,
                      "the slot %s has been advanced to %s by something else, or this state is an "
                      "old copy; the changes from %s to there are gone",
                      self->position.slot, lsn_spell(slot->confirmed).text, lsn_spell(lsn).text);
}

static bool resume_slot(struct slot_source *self, const struct server_identity *server,
                        const struct slot_facts *slot, struct error *error)
{
    struct slot_position *position = &self->position;
    if (!slot->is_of_our_kind)
        return refuse_foreign_slot(self, "", error);
    if (slot->is_invalid)
        return error_data(error,
                          "the slot %s has lost changes, as when it falls behind by more than "
                          "max_slot_wal_keep_size; select pg_drop_replication_slot('%s'), and then "
                          "go on with --accept-loss",
                          position->slot, position->slot);
    bool is_shared;
    if (!check_not_in_use(self, position->slot, slot, error) ||
        !check_history(self, server, &is_shared, error))
        return false;
    if (is_shared && !check_last_commit(self, slot, &is_shared, error))
        return false;
    if (!is_shared) {
        error_write(error, ERROR_DATA,
                    "the server's log no longer has all the changes that this job has taken, as "
                    "after a failover or a restore");
        return accept_loss(self, error) && slot_source_start_afresh(self, server, false, error);
    }
    position->server = *server;
    if (check_not_advanced(self, slot, error))
        return true;
    if (!accept_loss(self, error))
        return false;
    if (position->takes_snapshots)
        return slot_source_start_afresh(self, server, false, error);
    position->progress = log_progress_at(slot->confirmed);
    self->stream.transactions.ready.size = 0;
    self->stream.done = self->reported = 0;
    return true;
}

bool slot_source_claim(struct slot_source *self, struct error *error)
{
    struct slot_position *position = &self->position;
    struct server_identity server;
    struct slot_facts slot;
    if (!server_identify(&self->server, &server, error) ||
        !server_check_standby_names(&self->server, self->request->reporter, error))
        return false;
    if (!find_free_slot(self, position->temporary_slot, &slot, error) ||
        !check_not_in_use(self, position->temporary_slot, &slot, error))
        return false;
    if (!adopt_noted_slot(self, &server, error) || !slot_source_check_name(self, error) ||
        !find_free_slot(self, position->slot, &slot, error))
        return false;
    if (!position->slots_made)
        return start_job(self, &server, &slot, error);
    if (!slot.exists || !is_same_database(&position->server, &server))
        return replace_slot(self, &server, &slot, error);
    return resume_slot(self, &server, &slot, error);
}

bool slot_source_check_held(struct slot_source *self, struct error *error)
{
    struct slot_facts slot;
    if (!server_find_slot(&self->server, self->position.slot, &slot, error))
        return false;
    /* Whatever is amiss, claiming the slot again will find it and say so. */
    if (slot.user == pq.backendPID(self->stream.connection.handle) &&
        slot.confirmed <= self->position.progress.lsn)
        return true;
    self->queries.may_recover = true;
    return error_data(error, "the slot %s has just changed, or the URL leads to several servers",
                      self->position.slot);
}
