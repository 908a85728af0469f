#include "lake/iceberg/snapshot.h"

#include <assert.h>

#include "lake/iceberg/current.h"
#include "lake/iceberg/file.h"
#include "lake/iceberg/upkeep/properties.h"
#include "lake/merge_keys.h"

/* Like all of a table's metadata, none of this is charged to --memory. */

void iceberg_snapshot_release(void *native)
{
    struct iceberg_state *state = native;
    struct memory_meter *meter = memory_charge_to(NULL);
    iceberg_plan_release(state->plan);
    iceberg_metadata_release(state->metadata);
    json_decref(state->schemas);
    memory_free(state);
    memory_charge_to(meter);
}

static bool update_metadata(struct table_snapshot *snapshot, struct error *error)
{
    struct iceberg_state *state = iceberg_state_of(snapshot);
    struct iceberg_metadata *found;
    struct memory_meter *meter = memory_charge_to(NULL);
    if (!state) {
        snapshot->native = state = memory_alloc(sizeof *state);
        *state = (struct iceberg_state){.schemas = json_array()};
        snapshot->version = -1;
    }
    bool is_found = iceberg_find_current(snapshot->folder, state->metadata, &found, error);
    if (is_found && state->metadata &&
        (!found || !slice_equal(found->uuid, state->metadata->uuid))) {
        is_found = error_data(error, "%s: the table has been dropped while it was in use",
                              snapshot->folder);
        iceberg_metadata_release(found);
    } else if (is_found) {
        iceberg_metadata_release(state->metadata);
        state->metadata = found;
    }
    memory_charge_to(meter);
    return is_found;
}

/* A copy of a snapshot's schema may outlast the metadata, so it is read again for the snapshot. */
static bool take_schema(struct table_snapshot *snapshot, const struct iceberg_schema *schema,
                        struct error *error)
{
    json_t *held = iceberg_state_of(snapshot)->schemas;
    struct iceberg_schema own;
    if (snapshot->schema.root.kind == TYPE_STRUCT &&
        json_equal(json_array_get(held, json_array_size(held) - 1), schema->json))
        return true;
    if (!iceberg_schema_read(&own, schema->json, &snapshot->arena, error))
        return false;
    iceberg_schema_mark_json(&own);
    json_array_append(held, (json_t *)schema->json);
    snapshot->schema = (struct table_schema){.root = own.root};
    return true;
}

/* `before` becomes the files that the snapshot had. */
static bool move_to(struct table_snapshot *snapshot, const struct iceberg_commit *commit,
                    const struct iceberg_schema *schema, struct file_set *before,
                    struct error *error)
{
    struct iceberg_state *state = iceberg_state_of(snapshot);
    if (!take_schema(snapshot, schema, error))
        return false;
    struct memory_meter *meter = memory_charge_to(NULL);
    struct iceberg_plan *plan = iceberg_plan_make(state->metadata, commit, state->plan, error);
    if (plan)
        iceberg_plan_release(state->plan);
    memory_charge_to(meter);
    if (!plan)
        return false;
    state->plan = plan;
    snapshot->version = commit ? commit->version : 0;
    *before = snapshot->files;
    snapshot->files = (struct file_set){0};
    for (size_t i = 0; i < plan->file_count; i++) {
        const struct data_file *file = iceberg_file_new(plan, &plan->files[i]);
        file_set_put(&snapshot->files, file->name, file);
        data_file_release(file);
    }
    if (file_set_count(&snapshot->files) < plan->file_count)
        return error_data(error, "%s: snapshot %lld is damaged: it lists a file twice",
                          state->metadata->path, (long long)plan->commit->id);
    return true;
}

/* Every sequence number up to the last has been given out, but not every time or id. */
static bool has_expired(const struct iceberg_metadata *metadata, int64_t version)
{
    if (!metadata->commit_count)
        return false;
    return version < metadata->commits[0].version ||
           version < metadata->commits[metadata->commit_count - 1].sequence;
}

static bool refuse_version(const struct table_snapshot *snapshot, int64_t version,
                           struct error *error)
{
    const struct iceberg_metadata *metadata = iceberg_state_of(snapshot)->metadata;
    if (!metadata)
        return table_snapshot_exists(snapshot, error);
    error_write(error, ERROR_DATA,
                "%s: version or snapshot %lld %s; etable log lists those that the table has",
                snapshot->folder, (long long)version,
                has_expired(metadata, version) ? "has expired" : "does not exist");
    const char *note = iceberg_expiry_note(metadata);
    if (note)
        error_write_note(error, "%s", note);
    return false;
}

bool iceberg_snapshot_load(struct table_snapshot *snapshot, int64_t version, struct error *error)
{
    if (!update_metadata(snapshot, error))
        return false;
    const struct iceberg_metadata *metadata = iceberg_state_of(snapshot)->metadata;
    if (version < 0 || (!metadata && version == TABLE_NEWEST))
        return true;
    if (!metadata)
        return refuse_version(snapshot, version, error);
    const struct iceberg_commit *commit =
        version == TABLE_NEWEST ? metadata->current : iceberg_commit_by_version(metadata, version);
    if (!commit && version != TABLE_NEWEST)
        commit = iceberg_commit_by_id(metadata, version);
    if (!commit && version != TABLE_NEWEST && version != 0)
        return refuse_version(snapshot, version, error);
    const struct iceberg_schema *schema =
        commit && version != TABLE_NEWEST ? commit->schema : metadata->schema;
    if (!iceberg_schema_is_readable(schema, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    struct file_set before = {0};
    bool is_loaded = move_to(snapshot, commit, schema, &before, error);
    file_set_release(&before);
    return is_loaded;
}

bool iceberg_snapshot_refresh(struct table_snapshot *snapshot, struct error *error)
{
    return iceberg_snapshot_load(snapshot, TABLE_NEWEST, error);
}

/* Steps */

static const struct iceberg_commit *next_commit(const struct table_snapshot *snapshot)
{
    const struct iceberg_metadata *metadata = iceberg_state_of(snapshot)->metadata;
    for (size_t i = 0; metadata && i < metadata->commit_count; i++)
        if (metadata->commits[i].is_ancestor && metadata->commits[i].version > snapshot->version)
            return &metadata->commits[i];
    return NULL;
}

static void add_key(struct table_step *step, struct slice name)
{
    arena_append(&step->arena, &step->keys, arena_copy(&step->arena, name));
}

/* A field that is not a whole column cannot be a key, so then there are none. */
static bool add_key_by_id(struct table_step *step, const struct iceberg_schema *schema, int64_t id)
{
    for (size_t i = 0; i < schema->root.count; i++) {
        if (schema->root.children[i].id == id) {
            add_key(step, schema->root.children[i].name);
            return true;
        }
    }
    step->keys = (struct text_list){0};
    return false;
}

static const struct iceberg_entry *new_equality_deletes(const struct iceberg_plan *plan)
{
    for (size_t i = 0; i < plan->list.count; i++) {
        const struct iceberg_manifest *manifest = plan->manifests[i];
        for (size_t j = 0; plan->list.items[i].has_deletes && j < manifest->count; j++) {
            const struct iceberg_entry *entry = &manifest->entries[j];
            if (entry->content == CONTENT_EQUALITY && entry->status == ENTRY_ADDED &&
                entry->sequence == plan->commit->sequence)
                return entry;
        }
    }
    return NULL;
}

/* Those that a merge recorded, or the table's identifier fields, or those that it deleted by. */
static void note_keys(struct table_step *step, const struct iceberg_plan *plan)
{
    const struct iceberg_schema *schema = plan->metadata->schema;
    struct slice recorded = tree_text_at(plan->commit->summary, ICEBERG_MERGE_KEYS);
    step->keys = merge_keys_read(recorded, &step->arena);
    if (step->keys.count)
        return;
    const json_t *identifiers = json_object_get(schema->json, "identifier-field-ids");
    for (size_t i = 0; i < json_array_size(identifiers); i++)
        if (!add_key_by_id(step, schema, json_integer_value(json_array_get(identifiers, i))))
            return;
    const struct iceberg_entry *deletes = step->keys.count ? NULL : new_equality_deletes(plan);
    for (size_t i = 0; deletes && i < deletes->equality_count; i++)
        if (!add_key_by_id(step, schema, deletes->equality_ids[i]))
            return;
}

/* The step is whatever differs between two commits, so it is right after a rollback too, and where
 * those between them have expired. */
bool iceberg_snapshot_step(struct table_snapshot *snapshot, struct table_step *step,
                           struct error *error)
{
    if (!next_commit(snapshot) && !update_metadata(snapshot, error))
        return false;
    const struct iceberg_state *state = iceberg_state_of(snapshot);
    const struct iceberg_metadata *metadata = state->metadata;
    const struct iceberg_commit *next = next_commit(snapshot);
    struct file_set before = {0};
    if (!next && metadata && snapshot->version < 0)
        return move_to(snapshot, NULL, metadata->schema, &before, error);
    if (!next)
        return error_data(error, "%s: no snapshot on the branch main follows version %lld",
                          snapshot->folder, (long long)snapshot->version);
    const struct iceberg_commit *last = state->plan ? state->plan->commit : NULL;
    bool only_moves = last && last->id == next->parent_id &&
                      slice_equal(tree_text_at(next->summary, "operation"), SLICE("replace"));
    if (step)
        step->spans_expired = next->parent_id != ICEBERG_NONE &&
                              !iceberg_commit_by_id(metadata, next->parent_id) &&
                              !(last && last->id == next->parent_id);
    bool is_moved =
        move_to(snapshot, next, next == metadata->current ? metadata->schema : next->schema,
                &before, error);
    if (is_moved && step && !only_moves) {
        file_set_add_differing(&step->added, &snapshot->files, &before);
        file_set_add_differing(&step->removed, &before, &snapshot->files);
        assert(state->plan);
        note_keys(step, state->plan);
    }
    file_set_release(&before);
    return is_moved;
}
