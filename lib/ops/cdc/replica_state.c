/* A replica in a state file, as etide-state(5) describes it, and the migration from format 1. */
#include "ops/cdc/edit.h"

#include "format/json/scan.h"

/* These numbers are stored. */
enum {
    IS_NAMED = 1 << 0,
    HAS_CHOSEN_KEY = 1 << 1,
    IS_NAMESAKE = 1 << 2,
    SNAPSHOT_IS_OPEN = 1 << 3,
    SNAPSHOT_END_IS_MARKED = 1 << 4,
    SNAPSHOT_SHARES_POSITION = 1 << 5,
    SNAPSHOT_FOLLOWS_RESTORE = 1 << 6,
    SNAPSHOT_IS_UNSETTLED = 1 << 7,
};

static uint64_t flags_of(const struct replica *replica)
{
    const struct snapshots *snapshots = &replica->snapshots;
    return (replica->is_named ? IS_NAMED : 0) | (replica->has_chosen_key ? HAS_CHOSEN_KEY : 0) |
           (replica->is_namesake ? IS_NAMESAKE : 0) | (snapshots->is_open ? SNAPSHOT_IS_OPEN : 0) |
           (snapshots->end_is_marked ? SNAPSHOT_END_IS_MARKED : 0) |
           (snapshots->shares_position ? SNAPSHOT_SHARES_POSITION : 0) |
           (snapshots->follows_restore ? SNAPSHOT_FOLLOWS_RESTORE : 0) |
           (snapshots->is_unsettled ? SNAPSHOT_IS_UNSETTLED : 0);
}

static void set_flags(struct replica *replica, uint64_t flags)
{
    struct snapshots *snapshots = &replica->snapshots;
    replica->is_named = flags & IS_NAMED;
    replica->has_chosen_key = flags & HAS_CHOSEN_KEY;
    replica->is_namesake = flags & IS_NAMESAKE;
    snapshots->is_open = flags & SNAPSHOT_IS_OPEN;
    snapshots->end_is_marked = flags & SNAPSHOT_END_IS_MARKED;
    snapshots->shares_position = flags & SNAPSHOT_SHARES_POSITION;
    snapshots->follows_restore = flags & SNAPSHOT_FOLLOWS_RESTORE;
    snapshots->is_unsettled = flags & SNAPSHOT_IS_UNSETTLED;
}

static void put_start(const struct replica *replica, struct buffer *out)
{
    codec_put_count(out, flags_of(replica));
    codec_put_bytes(out, replica->schema);
    codec_put_bytes(out, replica->table);
    codec_put_texts(out, replica->key);
    codec_put_count(out, replica->last_number);
    codec_put_bytes(out, buffer_slice(&replica->truncates));
    codec_put_bytes(out, buffer_slice(&replica->deleted));
    codec_put_bytes(out, buffer_slice(&replica->deleted_at));
}

static void put_rest(const struct replica *replica, struct buffer *out)
{
    codec_put_bytes(out, replica->database);
    codec_put_count(out, replica->connector);
    codec_put_count(out, replica->topic);
    codec_put_integer(out, replica->newest_time);
    codec_put_bytes(out,
                    replica->previous.was_applied ? buffer_slice(&replica->new_stamps) : SLICE(""));
    codec_put_count(out, replica->snapshots.count);
    codec_put_count(out, replica->snapshots.first_number);
    codec_put_bytes(out, buffer_slice(&replica->snapshots.first_stamp));
    codec_put_integer(out, replica->snapshots.times.valid_from);
    codec_put_integer(out, replica->snapshots.times.available_at);
    codec_put_bytes(out, buffer_slice(&replica->columns.first));
}

void replica_encode(const struct replica *replica, struct buffer *out)
{
    put_start(replica, out);
    put_rest(replica, out);
}

bool replica_save(struct replica *replica, struct state *state, struct error *error)
{
    put_start(replica, state_body(state));
    if (!keyed_table_save(&replica->base, state, error) ||
        !keyed_table_save(&replica->upsert.table, state, error) ||
        !keyed_table_save(&replica->journal.versions, state, error))
        return false;
    put_rest(replica, state_body(state));
    return keyed_table_save(&replica->ties, state, error);
}

/* A row that is walked later without another look. */
static void take_object(struct byte_reader *reader, struct buffer *out)
{
    struct slice text = codec_take_text(reader);
    struct json_checker checker;
    json_checker_init(&checker);
    if (text.size && !(*text.data == '{' && json_checker_accepts(&checker, text)))
        reader->damaged = true;
    else
        buffer_add(out, text);
    json_checker_release(&checker);
}

static void take_start(struct replica *replica, struct byte_reader *reader)
{
    uint64_t flags = codec_take_count(reader);
    struct slice schema = codec_take_text(reader);
    replica_name(replica, schema, codec_take_text(reader));
    set_flags(replica, flags);
    replica->key = codec_take_texts(reader, &replica->arena);
    replica->last_number = codec_take_count(reader);
    buffer_add(&replica->truncates, codec_take_bytes(reader));
    take_object(reader, &replica->deleted);
    buffer_add(&replica->deleted_at, codec_take_bytes(reader));
}

static void take_rest(struct replica *replica, struct byte_reader *reader)
{
    replica->database = arena_copy(&replica->arena, codec_take_text(reader));
    replica->connector = (uint32_t)codec_take_count(reader);
    replica->topic = (uint32_t)codec_take_count(reader);
    replica->newest_time = codec_take_integer(reader);
    buffer_add(&replica->new_stamps, codec_take_bytes(reader));
    replica->previous.was_applied = replica->new_stamps.size > 0;
    replica->snapshots.count = (uint16_t)codec_take_count(reader);
    replica->snapshots.first_number = (uint16_t)codec_take_count(reader);
    buffer_add(&replica->snapshots.first_stamp, codec_take_bytes(reader));
    replica->snapshots.times.valid_from = codec_take_integer(reader);
    replica->snapshots.times.available_at = codec_take_integer(reader);
    take_object(reader, &replica->columns.first);
}

void replica_decode(struct replica *replica, struct byte_reader *reader)
{
    take_start(replica, reader);
    take_rest(replica, reader);
}

/* Format 1 had a position and a rank, or a time, wherever there are stamps now. */
struct migration {
    bool by_time;
    struct buffer stamp;
};

static struct slice migrate_version(struct migration *migration, struct slice version)
{
    struct stamp stamp = stamp_of_old_version(version, migration->by_time);
    migration->stamp.size = 0;
    if (version.size)
        stamp_put(&migration->stamp, &stamp);
    return buffer_slice(&migration->stamp);
}

static void migrate_row(void *migration, struct row_contents *contents)
{
    contents->version = migrate_version(migration, contents->version);
}

static void see_stored_key(void *replica, struct slice key)
{
    replica_see_key(replica, key, NULL);
}

void replica_load(struct replica *replica, struct state *state, bool by_time)
{
    struct byte_reader *reader = state_reader(state);
    take_start(replica, reader);

    struct migration migration = {.by_time = by_time};
    bool is_old = replica->is_from_format_1 = state_version(state) == 1;
    if (is_old) {
        struct slice truncates = migrate_version(&migration, buffer_slice(&replica->truncates));
        replica->truncates.size = 0;
        buffer_add(&replica->truncates, truncates);
    }
    if (is_old && replica->deleted_at.size)
        replica->deleted_at.size--; /* The 0 that came before the rank. */

    keyed_table_load(&replica->base, state);
    replica->upsert.table.upgrader =
        (struct row_upgrader){.contents = migrate_row, .context = &migration};
    upsert_load(&replica->upsert, state);
    replica->upsert.table.upgrader = (struct row_upgrader){0};
    buffer_release(&migration.stamp);
    keyed_table_load(&replica->journal.versions, state);
    if (!is_old) {
        take_rest(replica, reader);
        keyed_table_load(&replica->ties, state);
    }
    if (!reader->damaged && replica->key.count)
        keyed_table_sample_keys(&replica->upsert.table, see_stored_key, replica);
}
