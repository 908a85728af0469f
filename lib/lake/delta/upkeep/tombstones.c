#include "lake/delta/upkeep/tombstones.h"

#include "lake/delta/file.h"
#include "lake/delta/properties.h"
#include "lake/delta/vector.h"
#include "value/time/calendar.h"

enum {
    MANY_TOMBSTONES = 100
};

static void add_key(struct buffer *key, const struct data_file *file)
{
    buffer_add(key, file->name);
    buffer_add(key, file->deletes);
}

/* When the oldest file that only this tombstone protects was written, in milliseconds. It is 0 if
 * that is not known, and INT64_MAX if there is no such file. */
static int64_t oldest_protected(const struct data_file *file, const struct data_file *live)
{
    int64_t of_vector = delta_vector_written_at(delta_file_action(file));
    if (!live)
        return 0;
    if (!data_file_same_rows(file, live)) /* The data file stays, with another vector. */
        return of_vector;
    return MIN(of_vector, tree_integer_at(delta_file_action(live), "modificationTime", 0));
}

void delta_tombstones_add(struct delta_state *state, const struct data_file *file,
                          const struct data_file *live)
{
    struct buffer key = {0};
    add_key(&key, file);
    json_object_setn_nocheck(state->tombstones, key.data, key.size, delta_file_action(file));
    json_object_setn_new_nocheck(state->written_at, key.data, key.size,
                                 json_integer(oldest_protected(file, live)));
    buffer_release(&key);
}

void delta_tombstones_forget(struct delta_state *state, const struct data_file *file)
{
    struct buffer key = {0};
    add_key(&key, file);
    json_object_deln(state->tombstones, key.data, key.size);
    buffer_release(&key);
}

/* Those that are at most `age` old, and whose files were in use for at least `use`. */
static json_t *choose(const struct delta_state *state, int64_t age, int64_t use)
{
    json_t *chosen = json_object(), *remove;
    int64_t horizon = delta_now() - age / MILLISECOND;
    EACH_MEMBER (state->tombstones, remove) {
        int64_t removed_at = tree_integer_at(remove, "deletionTimestamp", INT64_MAX);
        int64_t written_at = json_integer_value(SAME_MEMBER_OF(state->written_at));
        if (removed_at < horizon || written_at == INT64_MAX)
            continue;
        if (!use || written_at <= removed_at - use / MILLISECOND)
            json_object_setn_nocheck(chosen, MEMBER_NAME.data, MEMBER_NAME.size, remove);
    }
    return chosen;
}

/* While they are few, each is kept for at least a week. A retention that cannot be understood
 * counts as for good. */
json_t *delta_tombstones_to_keep(const struct table_snapshot *snapshot)
{
    const struct delta_state *state = delta_state_of(snapshot);
    int64_t retention = DELTA_USUAL_RETENTION;
    if (!delta_property_duration(state->metadata, DELTA_FILE_RETENTION, &retention,
                                 &(struct error){0}))
        retention = TIME_MAX;
    json_t *kept = choose(state, MAX(retention, DELTA_USUAL_RETENTION), 0);
    if (json_object_size(kept) <= MANY_TOMBSTONES)
        return kept;
    json_decref(kept);
    return choose(state, retention, MIN(retention / 24, HOUR));
}

void delta_tombstones_drop_others(const struct table_snapshot *snapshot)
{
    struct delta_state *state = delta_state_of(snapshot);
    json_t *kept = delta_tombstones_to_keep(snapshot), *written_at = json_copy(kept);
    json_object_update_existing(written_at, state->written_at);
    json_decref(state->tombstones);
    json_decref(state->written_at);
    state->tombstones = kept;
    state->written_at = written_at;
}
