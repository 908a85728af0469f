#include "lake/delta/snapshot.h"

#include "io/storage.h"
#include "lake/delta/columns/mapping.h"
#include "lake/delta/file.h"
#include "lake/delta/protocol.h"
#include "lake/delta/rules/rules.h"
#include "lake/delta/upkeep/checkpoint.h"
#include "lake/delta/upkeep/tombstones.h"
#include "lake/merge_keys.h"
#include "value/time/calendar.h"

static void replace(json_t **held, json_t *next)
{
    json_decref(*held);
    *held = next;
}

void delta_snapshot_release(void *native)
{
    struct delta_state *state = native;
    json_decref(state->protocol);
    json_decref(state->metadata);
    json_decref(state->tombstones);
    json_decref(state->written_at);
    json_decref(state->positions);
    memory_free(state);
}

/* Goes back to before the first commit. */
static void clear(struct table_snapshot *snapshot)
{
    if (snapshot->native)
        delta_snapshot_release(snapshot->native);
    struct delta_state *state = memory_alloc(sizeof *state);
    *state = (struct delta_state){
        .tombstones = json_object(), .written_at = json_object(), .positions = json_object()};
    snapshot->native = state;
    snapshot->version = -1;
    snapshot->schema = (struct table_schema){0};
    file_set_release(&snapshot->files);
}

/* A path has one live action. A remove counts only if it names that one's deletion vector. */
static bool apply_to_file(struct table_snapshot *snapshot, json_t *action, bool adds,
                          struct table_step *step)
{
    const struct data_file *file = delta_file_new(action);
    const struct data_file *former = file_set_find(&snapshot->files, file->name);
    bool is_same = data_file_same_rows(former, file);
    bool ends_former = former && (adds ? !is_same : is_same);
    if (step && delta_action_changes_data(action)) {
        if (ends_former)
            file_set_put(&step->removed, file->name, former);
        if (adds && !is_same)
            file_set_put(&step->added, file->name, file);
    }
    if (adds) {
        file_set_put(&snapshot->files, file->name, file);
        delta_tombstones_forget(delta_state_of(snapshot), file);
    } else {
        delta_tombstones_add(delta_state_of(snapshot), file, former);
        if (ends_former)
            file_set_remove(&snapshot->files, file->name);
    }
    bool has_path = file->name.size > 0;
    data_file_release(file);
    return has_path;
}

static bool apply_one(struct table_snapshot *snapshot, const char *kind, json_t *action,
                      struct table_step *step)
{
    struct slice app = tree_text_at(action, "appId");
    if (strcmp(kind, "protocol") == 0)
        replace(&delta_state_of(snapshot)->protocol, json_incref(action));
    else if (strcmp(kind, "metaData") == 0)
        replace(&delta_state_of(snapshot)->metadata, json_incref(action));
    else if (strcmp(kind, "txn") == 0)
        return json_is_integer(json_object_get(action, "version")) &&
               json_object_setn_nocheck(delta_state_of(snapshot)->positions, app.data, app.size,
                                        action) == 0;
    else
        return apply_to_file(snapshot, action, strcmp(kind, "add") == 0, step);
    return json_is_object(action);
}

/* Adds go first, so that a file which only gets a new deletion vector keeps its place. */
static bool apply(struct table_snapshot *snapshot, int64_t version, const json_t *actions,
                  struct table_step *step, struct error *error)
{
    static const char *const kinds[] = {"protocol", "metaData", "txn", "add", "remove"};
    snapshot->version = version;
    for (const char *const *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < json_array_size(actions); i++) {
            json_t *action = json_object_get(json_array_get(actions, i), *kind);
            if (action && !json_is_null(action) && !apply_one(snapshot, *kind, action, step))
                return error_data(error, "%s: version %lld is damaged: its action %s is incomplete",
                                  snapshot->folder, (long long)version, *kind);
        }
    }
    if (delta_log_action(actions, "metaData") || delta_log_action(actions, "protocol"))
        snapshot->schema = (struct table_schema){0};
    return true;
}

/* Only the version that is asked for need be one that we can read. */
static bool settle(struct table_snapshot *snapshot, struct error *error)
{
    if (snapshot->version < 0 || snapshot->schema.root.kind == TYPE_STRUCT)
        return true;
    if (!delta_state_of(snapshot)->protocol || !delta_state_of(snapshot)->metadata)
        return error_data(error, "%s: the log is damaged: it has no %s", snapshot->folder,
                          delta_state_of(snapshot)->protocol ? "metaData" : "protocol");
    const struct delta_state *state = delta_state_of(snapshot);
    if (!delta_protocol_allows_reading(state->protocol, state->metadata, error) ||
        !delta_schema_read(&snapshot->schema, state->metadata, delta_mapping_of(snapshot),
                           &snapshot->arena, error))
        return error_prefix(error, "%s: ", snapshot->folder);
    delta_rules_read(&snapshot->schema, state->metadata, &snapshot->arena);
    return true;
}

static void note_keys(struct table_step *step, const json_t *actions)
{
    const json_t *info = delta_log_action(actions, "commitInfo");
    struct slice recorded = tree_text_at(json_object_get(info, "operationParameters"), "keys");
    step->keys = merge_keys_read(recorded, &step->arena);
}

/* Stops at the first commit that is not there, which is a failure up to `needed`. */
static bool apply_commits(struct table_snapshot *snapshot, struct delta_log_run *run,
                          int64_t needed, int64_t until, struct table_step *step,
                          struct error *error)
{
    while (snapshot->version < until) {
        json_t *actions;
        if (!delta_log_read_next(run, snapshot->version + 1, needed, &actions, error))
            return false;
        if (!actions && snapshot->version < needed)
            return error_data(error, "%s: version %lld is missing from the log", snapshot->folder,
                              (long long)snapshot->version + 1);
        if (!actions)
            break;
        if (step)
            note_keys(step, actions);
        bool applied = apply(snapshot, snapshot->version + 1, actions, step, error);
        json_decref(actions);
        if (!applied)
            return false;
    }
    return true;
}

static bool advance(struct table_snapshot *snapshot, int64_t needed, int64_t until,
                    struct table_step *step, struct error *error)
{
    struct delta_log_run run = {.folder = snapshot->folder};
    bool is_applied = apply_commits(snapshot, &run, needed, until, step, error);
    delta_log_run_release(&run);
    return is_applied && settle(snapshot, error);
}

bool delta_snapshot_step(struct table_snapshot *snapshot, struct table_step *step,
                         struct error *error)
{
    return advance(snapshot, snapshot->version + 1, snapshot->version + 1, step, error);
}

static bool check_range(const struct table_snapshot *snapshot, const struct delta_listing *listing,
                        int64_t version, struct error *error)
{
    if (listing->newest < 0)
        return version == TABLE_NEWEST || version < 0 || table_snapshot_exists(snapshot, error);
    if (listing->oldest < 0)
        return error_data(error, "%s: the log has lost its start, and has no checkpoint",
                          snapshot->folder);
    /* A log that is whole also has version -1, which is the table before its first commit. */
    int64_t least = listing->oldest == 0 ? -1 : listing->oldest;
    if (version == TABLE_NEWEST || (version >= least && version <= listing->newest))
        return true;
    return error_data(error, "%s: version %lld %s; the table has versions %lld to %lld",
                      snapshot->folder, (long long)version,
                      version > listing->newest ? "does not exist" : "has expired",
                      (long long)listing->oldest, (long long)listing->newest);
}

static bool load_listed(struct table_snapshot *snapshot, const struct delta_listing *listing,
                        int64_t version, struct error *error)
{
    const struct delta_entry *checkpoint = NULL;
    clear(snapshot);

    if (!check_range(snapshot, listing, version, error))
        return false;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->entries[i].parts && listing->entries[i].version <= version)
            checkpoint = &listing->entries[i];
    json_t *actions = json_array();
    bool loaded =
        !checkpoint || (delta_checkpoint_read(snapshot->folder, checkpoint, actions, error) &&
                        apply(snapshot, checkpoint->version, actions, NULL, error));
    json_decref(actions);
    return loaded && advance(snapshot, MIN(version, listing->newest), version, NULL, error);
}

/* The end of the log is usually enough. Otherwise all of it is listed, and again if expiry has cut
 * it meanwhile. */
bool delta_snapshot_load(struct table_snapshot *snapshot, int64_t version, struct error *error)
{
    struct delta_listing listing = {0};
    bool loaded = delta_log_list_end(&listing, snapshot->folder, version) &&
                  load_listed(snapshot, &listing, version, error);
    for (int64_t oldest = INT64_MIN;
         !loaded && delta_log_list(&listing, snapshot->folder, error) && listing.oldest != oldest;
         oldest = listing.oldest)
        loaded = load_listed(snapshot, &listing, version, error);
    delta_listing_release(&listing);
    return loaded;
}

/* The log is cut from its start, so while one commit is there, no later one has gone. */
bool delta_snapshot_refresh(struct table_snapshot *snapshot, struct error *error)
{
    struct buffer path = {0};
    if (!advance(snapshot, snapshot->version, TABLE_NEWEST, NULL, error))
        return false;
    bool is_whole =
        snapshot->version >= 0 &&
        storage_kind_at(delta_log_version_path(&path, snapshot->folder, snapshot->version,
                                               DELTA_COMMIT)) != STORAGE_ABSENT;
    buffer_release(&path);
    return is_whole || delta_snapshot_load(snapshot, TABLE_NEWEST, error);
}

/* We set the property for deletion vectors along with the feature. If a table has the feature
 * alone, its owner has turned them off since. */
enum delete_mode delta_snapshot_mode(const struct table_snapshot *snapshot, enum delete_mode wanted)
{
    if (wanted != MODE_UNSAID)
        return delta_property_is_off(delta_state_of(snapshot)->metadata, DELTA_VECTORS_PROPERTY)
                   ? MODE_COPY_ON_WRITE
                   : wanted;
    const json_t *features = json_object_get(delta_state_of(snapshot)->protocol, "writerFeatures");
    bool allows_vectors =
        tree_lists(features, SLICE("deletionVectors"))
            ? delta_property_is_on(delta_state_of(snapshot)->metadata, DELTA_VECTORS_PROPERTY)
            : !delta_property_is_off(delta_state_of(snapshot)->metadata, DELTA_VECTORS_PROPERTY);
    bool wants_vectors =
        slice_equal(delta_property(delta_state_of(snapshot)->metadata, DELTA_MODE_PROPERTY),
                    slice_of(delete_mode_names[MODE_MERGE_ON_READ - 1]));
    return allows_vectors && wants_vectors ? MODE_MERGE_ON_READ : MODE_COPY_ON_WRITE;
}

bool delta_snapshot_keeps_changes(const struct table_snapshot *snapshot)
{
    const json_t *metadata = delta_state_of(snapshot)->metadata;
    return delta_property_is_on(metadata, "delta.enableChangeDataFeed") ||
           delta_property_is_on(metadata, "delta.enableChangeDataCapture"); /* Its earlier name. */
}

bool delta_snapshot_allows_tidying(const struct table_snapshot *snapshot)
{
    return !delta_property_is_off(delta_state_of(snapshot)->metadata, DELTA_TIDYING_PROPERTY);
}

/* Forgetting a position can double rows, so one is kept wherever there is doubt. */
bool delta_snapshot_has_lapsed(const struct table_snapshot *snapshot, const json_t *txn)
{
    int64_t retention = TIME_MAX;
    struct error ignored;
    delta_property_duration(delta_state_of(snapshot)->metadata, DELTA_POSITION_RETENTION,
                            &retention, &ignored);
    return tree_integer_at(txn, "lastUpdated", INT64_MAX) < delta_now() - retention / MILLISECOND;
}

enum position_status delta_snapshot_position(const struct table_snapshot *snapshot,
                                             struct slice app, int64_t *position)
{
    const json_t *txn = json_object_getn(delta_state_of(snapshot)->positions, app.data, app.size);
    *position = tree_integer_at(txn, "version", 0);
    if (!txn)
        return POSITION_NONE;
    return delta_snapshot_has_lapsed(snapshot, txn) ? POSITION_LAPSED : POSITION_HELD;
}

struct text_list delta_snapshot_apps(const struct table_snapshot *snapshot, struct arena *arena)
{
    struct text_list apps = {0};
    const json_t *txn;
    EACH_MEMBER (delta_state_of(snapshot)->positions, txn)
        arena_append(arena, &apps, tree_text_at(txn, "appId"));
    return apps;
}

bool delta_snapshot_same_positions(const struct table_snapshot *a, const struct table_snapshot *b)
{
    return json_equal(delta_state_of(a)->positions, delta_state_of(b)->positions);
}

void delta_snapshot_name_definition(const struct table_snapshot *snapshot, struct buffer *out)
{
    const struct delta_state *state = delta_state_of(snapshot);
    if (state->metadata)
        tree_write_sorted(out, state->metadata);
}

struct table_facts delta_snapshot_facts(const struct table_snapshot *snapshot, struct arena *arena)
{
    const struct delta_state *state = delta_state_of(snapshot);
    return (struct table_facts){
        .id = tree_text_at(state->metadata, "id"),
        .partitions = tree_texts(json_object_get(state->metadata, "partitionColumns"), arena),
        .features = tree_texts(json_object_get(state->protocol, "writerFeatures"), arena),
    };
}
