#include "lake/iceberg/upkeep/expiry.h"

#include "base/back_off.h"
#include "base/machine.h"
#include "io/storage.h"
#include "lake/iceberg/manifest.h"
#include "lake/iceberg/path.h"
#include "lake/iceberg/snapshot.h"
#include "lake/iceberg/upkeep/intent.h"
#include "lake/iceberg/upkeep/leftovers.h"
#include "lake/iceberg/upkeep/properties.h"
#include "lake/iceberg/write/document.h"
#include "lake/iceberg/write/proposal.h"
#include "lake/writer_lease.h"
#include "value/time/calendar.h"

enum {
    MOST_TRIES = 50,
    MOST_TRIES_ON_COMMIT = 2,
    MOST_BACK_OFF = 4
};

struct expiry {
    struct proposal proposal;
    struct expired expired;
    enum expiry_cause cause;
    struct expiry_plan *plan;
    struct iceberg_metadata *before; /* It has the snapshots that go. */
    struct intent_list intents;      /* They include our own. */
    struct map seen;                 /* The paths of manifests whose files have been noted. */
    struct buffer path;
    bool is_recovering; /* It is noting the files of an expiry that was killed. */
};

bool iceberg_allows_expiring(const struct table_snapshot *snapshot, struct error *error)
{
    const struct iceberg_metadata *metadata = iceberg_metadata_of(snapshot);
    if (!iceberg_check_writable(snapshot->folder, metadata, error))
        return storage_unname(snapshot->folder, error);
    if (document_property_is(metadata->json, "gc.enabled", "false"))
        return error_data(error, "the table has gc.enabled set to false, since other tables may "
                                 "need its files, so nothing was removed");
    return true;
}

static bool note(struct expiry *self, struct slice spelling, bool is_needed, struct error *error)
{
    return iceberg_path_locate(self->before, spelling, &self->path, error) &&
           self->plan->note(self->plan, buffer_text(&self->path), is_needed, error);
}

/* The expiry that was killed may have removed any of its files already. */
static bool was_removed(struct expiry *self, struct slice spelling)
{
    struct storage_status status;
    struct error ignored;
    return self->is_recovering && spelling.size &&
           iceberg_path_locate(self->before, spelling, &self->path, &ignored) &&
           storage_stat(buffer_text(&self->path), &status, &ignored) &&
           status.kind == STORAGE_ABSENT;
}

static bool note_manifest(struct expiry *self, const struct iceberg_metadata *metadata,
                          const struct iceberg_listed *listed, bool is_needed, struct error *error)
{
    struct map_key key = map_key_of(listed->path);
    if (map_find(&self->seen, &key))
        return true;
    map_add_copy(&self->seen, key, sizeof key);
    if (was_removed(self, listed->path))
        return true;
    struct iceberg_manifest *manifest = iceberg_manifest_read(metadata, listed, error);
    bool is_noted = manifest && note(self, listed->path, is_needed, error);
    for (size_t i = 0; is_noted && i < manifest->count; i++)
        if (manifest->entries[i].status != ENTRY_DELETED)
            is_noted = note(self, manifest->entries[i].path, is_needed, error);
    iceberg_manifest_release(manifest);
    return is_noted;
}

/* If its files are not needed, it notes as many as it can find before it fails. */
static bool note_commit(struct expiry *self, const struct iceberg_metadata *metadata,
                        const struct iceberg_commit *commit, bool is_needed, struct error *error)
{
    static const char *const lists[] = {"statistics", "partition-statistics"};
    struct iceberg_manifest_list list = {0};
    struct slice list_path = tree_text_at(commit->json, "manifest-list");
    bool is_noted = true;
    if (!was_removed(self, list_path))
        is_noted = iceberg_manifest_list_read(&list, metadata, commit, error) &&
                   (!list_path.size || note(self, list_path, is_needed, error));
    for (size_t i = 0; i < list.count && (is_noted || !is_needed); i++)
        is_noted &= note_manifest(self, metadata, &list.items[i], is_needed, error);
    iceberg_manifest_list_release(&list);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct slice path = tree_text_at(
            document_find(metadata->json, lists[i], "snapshot-id", commit->id), "statistics-path");
        if (path.size && !note(self, path, is_needed, error))
            return false;
    }
    return is_noted;
}

static int64_t newest_expired(const struct expiry *self)
{
    int64_t newest = 0;
    for (size_t i = 0; i < json_array_size(self->expired.snapshots); i++) {
        int64_t id = json_integer_value(json_array_get(self->expired.snapshots, i));
        newest = MAX(newest, iceberg_commit_by_id(self->before, id)->sequence);
    }
    return newest;
}

/* Whether all that a commit has of the files from up to `sequence` is in its parent too. Another
 * engine may add an old file again, as a cherry-pick does, but we never do. */
static bool only_inherits(const struct iceberg_metadata *metadata,
                          const struct iceberg_commit *commit, int64_t sequence)
{
    return commit->sequence > sequence &&
           slice_equal(tree_text_at(commit->summary, "engine-name"), SLICE("etide")) &&
           iceberg_commit_by_id(metadata, commit->parent_id);
}

/* Whether another expiry removed those snapshots, and has not dealt with their files. */
static bool is_unfinished(const struct expiry *self, const struct expiry_intent *intent)
{
    return iceberg_intent_is_met(intent, self->before);
}

static bool note_needed(struct expiry *self, const struct iceberg_metadata *after,
                        struct error *error)
{
    bool looks_at_all = self->cause == EXPIRY_ASKED_FOR;
    for (size_t i = 0; i < self->intents.count; i++)
        looks_at_all |= is_unfinished(self, &self->intents.items[i]);
    int64_t sequence = looks_at_all ? INT64_MAX : newest_expired(self);
    for (size_t i = 0; i < after->commit_count; i++) {
        const struct iceberg_commit *commit = &after->commits[i];
        if (!only_inherits(after, commit, sequence) &&
            !note_commit(self, after, commit, true, error))
            return false;
    }
    return true;
}

/* For a snapshot that has left the metadata. Its files need not be readable, since another expiry
 * may be removing them too. */
static void note_or_warn(struct expiry *self, const struct iceberg_metadata *metadata,
                         const struct iceberg_commit *commit, bool is_needed)
{
    struct error reason;
    if (!note_commit(self, metadata, commit, is_needed, &reason))
        reporter_warn(self->plan->reporter, "some files of snapshot %lld may be left: %s",
                      (long long)commit->id, reason.message);
}

static void note_unfinished(struct expiry *self, const struct expiry_intent *intent, bool is_needed)
{
    const struct iceberg_metadata *metadata = intent->metadata;
    self->is_recovering = true;
    for (size_t i = 0; i < metadata->commit_count; i++)
        note_or_warn(self, metadata, &metadata->commits[i], is_needed);
    self->is_recovering = false;
}

/* The files of an expiry that followed a commit wait for their readers, as if it had listed them.
 * An intent whose snapshots are still there after a day was never committed. */
static bool settle_intents(struct expiry *self, const struct iceberg_metadata *after,
                           struct error *error)
{
    struct expiry_plan *plan = self->plan;
    int64_t cutoff = INT64_MAX;
    int64_t stale_before = (machine_wall_clock() - LEASE_SPARES_COMMITS) / MILLISECOND;
    if (self->cause == EXPIRY_ASKED_FOR && iceberg_expires_on_commit(after) &&
        !iceberg_leftovers_cutoff(plan->snapshot, plan->older_than, &cutoff, error))
        return false;
    for (size_t i = self->intents.count; i--;) { /* Those that must wait come first. */
        const struct expiry_intent *intent = &self->intents.items[i];
        bool has_work_left = is_unfinished(self, intent);
        bool must_wait = has_work_left && intent->time > cutoff;
        if (has_work_left)
            note_unfinished(self, intent, must_wait);
        if (!must_wait && (iceberg_intent_is_met(intent, after) || intent->time < stale_before))
            arena_append(&plan->arena, &plan->intents, arena_copy(&plan->arena, intent->path));
    }
    return true;
}

static void note_expired(struct expiry *self)
{
    for (size_t i = 0; i < json_array_size(self->expired.snapshots); i++) {
        int64_t id = json_integer_value(json_array_get(self->expired.snapshots, i));
        note_or_warn(self, self->before, iceberg_commit_by_id(self->before, id), false);
    }
}

/* What is needed comes first, since a manifest is looked into only once. */
static bool note_files(struct expiry *self, const struct iceberg_metadata *after,
                       struct error *error)
{
    if (self->cause == EXPIRY_ON_COMMIT && !json_array_size(self->expired.snapshots))
        return true;
    if (!iceberg_intents_read(&self->intents, self->plan->snapshot->folder, after, error) ||
        !note_needed(self, after, error) || !settle_intents(self, after, error))
        return false;
    note_expired(self);
    return true;
}

static enum commit_fate fate_in(const struct catalog_commit *commit, const json_t *document)
{
    const struct expired *expired = &((const struct expiry *)commit)->expired;
    const json_t *references = json_object_get(document, "refs");
    for (size_t i = 0; i < json_array_size(expired->snapshots); i++)
        if (document_snapshot(document, json_integer_value(json_array_get(expired->snapshots, i))))
            return FATE_BEATEN; /* Should it land later, no harm is done. */
    for (size_t i = 0; i < json_array_size(expired->references); i++)
        if (json_object_get(references, json_string_value(json_array_get(expired->references, i))))
            return FATE_BEATEN;
    return FATE_LANDED;
}

/* A branch that has moved may have gone back to a snapshot that is to be removed. */
static bool propose(struct expiry *self, struct error *error)
{
    struct table_snapshot *snapshot = self->plan->snapshot;
    if (!table_snapshot_exists(snapshot, error))
        return false;
    if (!iceberg_allows_expiring(snapshot, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    iceberg_metadata_release(self->before);
    self->before = iceberg_metadata_share((struct iceberg_metadata *)iceberg_metadata_of(snapshot));
    json_array_clear(self->expired.references);
    json_array_clear(self->expired.snapshots);
    bool is_wanted = self->cause == EXPIRY_ASKED_FOR || iceberg_expires_on_commit(self->before);
    if (is_wanted &&
        !iceberg_choose_expired(self->before, self->cause, self->plan, &self->expired, error))
        return error_prefix(error, "%s: ", snapshot->folder);

    proposal_release(&self->proposal);
    proposal_init(&self->proposal, snapshot->folder, self->before);
    self->proposal.commit.fate = fate_in;
    const json_t *reference;
    EACH_MEMBER (json_object_get(self->before->json, "refs"), reference)
        proposal_require_reference(&self->proposal, MEMBER_NAME.data);
    json_t *updates = self->proposal.commit.updates;
    for (size_t i = 0; i < json_array_size(self->expired.references); i++)
        updates_add(updates, "remove-snapshot-ref",
                    json_pack("{s:O}", "ref-name", json_array_get(self->expired.references, i)));
    if (json_array_size(self->expired.snapshots))
        updates_add(updates, "remove-snapshots",
                    json_pack("{s:O}", "snapshot-ids", self->expired.snapshots));
    return true;
}

/* The intent stays unless the commit was surely not made. */
static bool commit_with_intent(struct expiry *self, struct storage_receipt *receipt,
                               struct error *error)
{
    const json_t *ids = self->expired.snapshots;
    struct buffer intent = {0};
    bool is_settled = true;
    if (json_array_size(ids))
        is_settled = iceberg_intent_write(self->proposal.folder, self->before, ids, &intent, error);
    is_settled = is_settled && proposal_commit(&self->proposal, receipt, error);
    if (intent.size && !receipt->is_visible && !receipt->is_in_doubt)
        storage_remove(buffer_text(&intent), &(struct error){0});
    buffer_release(&intent);
    return is_settled;
}

static bool commit_expiry(struct expiry *self, struct error *error)
{
    struct table_snapshot *snapshot = self->plan->snapshot;
    for (unsigned tries = 1; tries <= MOST_TRIES; tries++) {
        if (!propose(self, error))
            return false;
        if (self->plan->dry_run || !json_array_size(self->proposal.commit.updates))
            return true;
        struct storage_receipt receipt = {0};
        if (!commit_with_intent(self, &receipt, error))
            return false;
        if (receipt.is_taken && self->cause == EXPIRY_ON_COMMIT && tries == MOST_TRIES_ON_COMMIT) {
            json_array_clear(self->expired.snapshots);
            return true;
        }
        if (receipt.is_taken)
            back_off(MIN(tries, MOST_BACK_OFF));
        if (!table_snapshot_refresh(snapshot, error))
            return false;
        if (!receipt.is_taken)
            return table_snapshot_exists(snapshot, error);
    }
    return error_data(error, "%s: nothing was removed, because other writers came first %d times",
                      snapshot->folder, MOST_TRIES);
}

/* A new reference to the metadata as the expiry has left it, or would; or NULL. */
static struct iceberg_metadata *metadata_after(const struct expiry *self, struct error *error)
{
    const struct iceberg_metadata *newest = iceberg_metadata_of(self->plan->snapshot);
    if (!self->plan->dry_run)
        return iceberg_metadata_share((struct iceberg_metadata *)newest);
    json_t *document = document_apply(newest->json, self->proposal.commit.updates, 0);
    struct iceberg_metadata *after =
        iceberg_metadata_new(document, newest->path, newest->folder, error);
    json_decref(document);
    return after;
}

bool iceberg_expire(struct expiry_plan *plan, enum expiry_cause cause, json_t *ids,
                    struct error *error)
{
    struct expiry self = {.expired = {json_array(), json_array()}, .cause = cause, .plan = plan};
    struct iceberg_metadata *after =
        commit_expiry(&self, error) ? metadata_after(&self, error) : NULL;
    bool is_planned = after && note_files(&self, after, error);
    json_array_extend(ids, self.expired.snapshots);
    iceberg_metadata_release(after);
    iceberg_metadata_release(self.before);
    proposal_release(&self.proposal);
    json_decref(self.expired.references);
    json_decref(self.expired.snapshots);
    iceberg_intents_release(&self.intents);
    map_release_items(&self.seen);
    buffer_release(&self.path);
    return is_planned;
}

bool iceberg_plan_expiry(struct expiry_plan *plan, struct error *error)
{
    json_t *ids = json_array();
    bool is_planned =
        iceberg_expire(plan, EXPIRY_ASKED_FOR, ids, error) && iceberg_leftovers_note(plan, error);
    json_decref(ids);
    return is_planned;
}
