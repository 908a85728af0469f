#include "lake/delta/snapshot.h"

#include "io/storage.h"
#include "lake/delta/checkpoint.h"
#include "lake/delta/protocol.h"
#include "value/time/calendar.h"

static void replace(json_t **held, json_t *next)
{
    json_decref(*held);
    *held = next;
}

void table_step_release(struct table_step *step)
{
    replace(&step->info, NULL);
    replace(&step->added, NULL);
    replace(&step->removed, NULL);
}

static void clear(struct table_snapshot *snapshot)
{
    json_t **parts[] = {&snapshot->protocol, &snapshot->metadata, &snapshot->files,
                        &snapshot->tombstones, &snapshot->positions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        replace(parts[i], NULL);
    snapshot->version = -1;
    snapshot->schema = (struct table_schema){0};
}

void table_snapshot_release(struct table_snapshot *snapshot)
{
    clear(snapshot);
    arena_release(&snapshot->arena);
}

/* A path has one live action. A remove counts only if it names that one's deletion vector. */
static bool apply_to_file(struct table_snapshot *snapshot, json_t *action, bool adds,
                          struct table_step *step)
{
    struct buffer key = {0};
    delta_path_decode(&key, tree_text_at(action, "path"));
    size_t size = key.size;
    delta_action_name_vector(&key, action);
    json_t *former = json_object_getn(snapshot->files, key.data, size);
    bool ends_former = former && delta_action_same_rows(former, action) != adds;
    if (step && delta_action_changes_data(action)) {
        if (ends_former)
            json_object_setn_nocheck(step->removed, key.data, size, former);
        if (adds && (!former || ends_former))
            json_object_setn_nocheck(step->added, key.data, size, action);
    }
    if (adds) {
        json_object_setn_nocheck(snapshot->files, key.data, size, action);
        json_object_deln(snapshot->tombstones, key.data, key.size);
    } else {
        if (ends_former)
            json_object_deln(snapshot->files, key.data, size);
        json_object_setn_nocheck(snapshot->tombstones, key.data, key.size, action);
    }
    buffer_release(&key);
    return size;
}

static bool apply_one(struct table_snapshot *snapshot, const char *kind, json_t *action,
                      struct table_step *step)
{
    struct slice app = tree_text_at(action, "appId");
    if (strcmp(kind, "protocol") == 0)
        replace(&snapshot->protocol, json_incref(action));
    else if (strcmp(kind, "metaData") == 0)
        replace(&snapshot->metadata, json_incref(action));
    else if (strcmp(kind, "txn") == 0)
        return json_is_integer(json_object_get(action, "version")) &&
               json_object_setn_nocheck(snapshot->positions, app.data, app.size, action) == 0;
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
    if (!snapshot->protocol || !snapshot->metadata)
        return error_data(error, "%s: the log is damaged: it has no %s", snapshot->folder,
                          snapshot->protocol ? "metaData" : "protocol");
    return (delta_protocol_allows_reading(snapshot->protocol, snapshot->metadata, error) &&
            delta_schema_read(&snapshot->schema, snapshot->metadata, &snapshot->arena, error)) ||
           error_prefix(error, "%s: ", snapshot->folder);
}

/* Stops at the first commit that is not there, which is a failure up to `needed`. */
static bool advance(struct table_snapshot *snapshot, int64_t needed, int64_t until,
                    struct table_step *step, struct error *error)
{
    while (snapshot->version < until) {
        json_t *actions;
        if (!delta_log_read(snapshot->folder, snapshot->version + 1, &actions, error))
            return false;
        if (!actions && snapshot->version < needed)
            return error_data(error, "%s: version %lld is missing from the log", snapshot->folder,
                              (long long)snapshot->version + 1);
        if (!actions)
            break;
        if (step)
            replace(&step->info, json_incref(delta_log_action(actions, "commitInfo")));
        bool applied = apply(snapshot, snapshot->version + 1, actions, step, error);
        json_decref(actions);
        if (!applied)
            return false;
    }
    return settle(snapshot, error);
}

bool table_snapshot_step(struct table_snapshot *snapshot, struct table_step *step,
                         struct error *error)
{
    if (step)
        *step = (struct table_step){NULL, json_object(), json_object()};
    return advance(snapshot, snapshot->version + 1, snapshot->version + 1, step, error);
}

static bool check_range(const struct table_snapshot *snapshot, const struct delta_listing *listing,
                        int64_t version, struct error *error)
{
    if (listing->newest < 0)
        return version == TABLE_NEWEST || version < 0 || table_snapshot_exists(snapshot, error);
    if (listing->oldest < 0)
        return error_data(error,
                          "%s: the log has lost its start, and has no checkpoint but perhaps those "
                          "of the feature \"v2Checkpoint\", which etable cannot read",
                          snapshot->folder);
    return version == TABLE_NEWEST ||
           (version <= listing->newest && version >= listing->oldest - !listing->oldest) ||
           error_data(error, "%s: version %lld %s; the table has versions %lld to %lld",
                      snapshot->folder, (long long)version,
                      version > listing->newest ? "does not exist" : "has expired",
                      (long long)listing->oldest, (long long)listing->newest);
}

static bool load_listed(struct table_snapshot *snapshot, const struct delta_listing *listing,
                        int64_t version, struct error *error)
{
    const struct delta_entry *checkpoint = NULL;
    clear(snapshot);
    snapshot->files = json_object();
    snapshot->tombstones = json_object();
    snapshot->positions = json_object();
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

/* Expiry may cut the log while it is read, and then the oldest version is another. */
bool table_snapshot_load(struct table_snapshot *snapshot, int64_t version, struct error *error)
{
    struct delta_listing listing = {0};
    bool loaded = false;
    for (int64_t oldest = INT64_MIN;
         !loaded && delta_log_list(&listing, snapshot->folder, error) && listing.oldest != oldest;
         oldest = listing.oldest)
        loaded = load_listed(snapshot, &listing, version, error);
    delta_listing_release(&listing);
    return loaded;
}

bool table_snapshot_exists(const struct table_snapshot *snapshot, struct error *error)
{
    return snapshot->version >= 0 ||
           error_data(error,
                      "%s: there is no table here (no commit in " DELTA_LOG
                      "); the first append, replace or merge makes one",
                      snapshot->folder);
}

/* The log is cut from its start, so while one commit is there, no later one has gone. */
bool table_snapshot_refresh(struct table_snapshot *snapshot, struct error *error)
{
    struct buffer path = {0};
    if (!advance(snapshot, snapshot->version, TABLE_NEWEST, NULL, error))
        return false;
    bool is_whole =
        snapshot->version >= 0 &&
        storage_kind_at(delta_log_version_path(&path, snapshot->folder, snapshot->version,
                                               DELTA_COMMIT)) != STORAGE_ABSENT;
    buffer_release(&path);
    return is_whole || table_snapshot_load(snapshot, TABLE_NEWEST, error);
}

/* We set the property for deletion vectors along with the feature. If a table has the feature
 * alone, its owner has turned them off since. */
enum delete_mode table_snapshot_mode(const struct table_snapshot *snapshot)
{
    const json_t *features = json_object_get(snapshot->protocol, "writerFeatures");
    bool allows_vectors = tree_lists(features, SLICE("deletionVectors"))
                              ? delta_property_is_on(snapshot->metadata, DELTA_VECTORS_PROPERTY)
                              : !delta_property_is_off(snapshot->metadata, DELTA_VECTORS_PROPERTY);
    bool wants_vectors = slice_equal(delta_property(snapshot->metadata, DELTA_MODE_PROPERTY),
                                     slice_of(delete_mode_names[MODE_MERGE_ON_READ - 1]));
    return allows_vectors && wants_vectors ? MODE_MERGE_ON_READ : MODE_COPY_ON_WRITE;
}

/* Forgetting a position can double rows, so one is kept wherever there is doubt. */
bool table_snapshot_has_lapsed(const struct table_snapshot *snapshot, const json_t *txn)
{
    int64_t retention = TIME_MAX;
    struct error ignored;
    delta_property_duration(snapshot->metadata, DELTA_POSITION_RETENTION, &retention, &ignored);
    return tree_integer_at(txn, "lastUpdated", INT64_MAX) < delta_now() - retention / MILLISECOND;
}

bool table_snapshot_position(const struct table_snapshot *snapshot, struct slice app,
                             int64_t *position)
{
    const json_t *action = json_object_getn(snapshot->positions, app.data, app.size);
    *position = tree_integer_at(action, "version", 0);
    return action && !table_snapshot_has_lapsed(snapshot, action);
}
