/* A model database writes its log as each kind of server does, with overlapping transactions,
 * shared positions and failovers. However the log is sent again and cut into batches, ecdc-apply
 * must end with the database's rows, and write each change once. */
#include "streams.h"

#include "ops/cdc/apply.h"
#include "ops/cdc/stamp.h"

enum {
    ROUNDS = 660,
    KEYS = 4,
    MOST_EVENTS = 128,
    SNAPSHOT_LSN = 10000
};

enum server {
    POSTGRES,
    POSTGRES_WITH_SEQUENCE,
    MYSQL,
    MYSQL_WITH_GTID,
    MYSQL_COMPRESSED,
    MYSQL_RESTORED, /* Its files start over, and nothing names the server. */
    MAXWELL,        /* Without xoffset. */
    ORACLE,
    DB2,
    WAL2JSON_RESTORED,
    FLATTENED_IN_KAFKA, /* Its deletes are tombstones, and its only positions are offsets. */
    SERVERS
};

struct database {
    enum server server;
    int values[KEYS]; /* 0 for no row. Each value is used once. */
    int next_value;
    int transaction, generation, file, position, last_commit;
    int64_t time, earliest_time;
    int deleted_at[KEYS], deleted_by[KEYS];

    struct buffer log, changes;
    size_t ends[MOST_EVENTS], count; /* Of the pieces that are sent whole. */
};

struct event {
    int key, old, new, position;
    bool is_snapshot, is_last;
};

static void end_piece(struct database *database)
{
    database->ends[database->count++] = database->log.size;
}

static void write_row(struct buffer *out, int key, int value)
{
    if (value)
        buffer_printf(out, "{\"k\":%d,\"v\":%d}", key, value);
    else
        buffer_printf(out, "null");
}

static void write_source(struct database *database, const struct event *event)
{
    struct buffer *out = &database->log;
    enum server server = database->server;
    int commit = database->transaction * 1000;
    if (server <= POSTGRES_WITH_SEQUENCE)
        buffer_printf(out, "\"txId\":%d,\"lsn\":%d", database->transaction, event->position);
    if (server == POSTGRES_WITH_SEQUENCE && database->last_commit)
        buffer_printf(out, ",\"sequence\":\"[\\\"%d\\\",\\\"%d\\\"]\"", database->last_commit,
                      event->position);
    if (server >= MYSQL && server <= MYSQL_RESTORED)
        buffer_printf(out, "\"file\":\"bin.%06d\",\"pos\":%d,\"row\":0", database->file,
                      event->position);
    if (server >= MYSQL && server < MYSQL_RESTORED)
        buffer_printf(out, ",\"server_id\":%d", event->is_snapshot ? 0 : database->generation + 1);
    if (server == MYSQL_WITH_GTID && !event->is_snapshot)
        buffer_printf(out, ",\"gtid\":\"server-%d:%d\"", database->generation,
                      database->transaction);
    /* Oracle's transactions start in any order, and several changes may share an SCN. */
    if (server == ORACLE && event->is_snapshot)
        buffer_printf(out, "\"scn\":\"500\"");
    else if (server == ORACLE)
        buffer_printf(out, "\"scn\":\"%d\",\"commit_scn\":\"%d\"", event->position % 400 / 200,
                      commit);
    if (server == DB2)
        buffer_printf(out, "\"commit_lsn\":\"00000000:00001a2b:%016x\"", (unsigned)commit);
    if (server == DB2 && !event->is_snapshot)
        buffer_printf(out, ",\"change_lsn\":\"00000000:00000000:%016x\"",
                      (unsigned)event->position);
}

static void write_debezium(struct database *database, const struct event *event)
{
    struct buffer *out = &database->log;
    char op = event->old ? 'u' : 'c';
    if (!event->new)
        op = 'd';
    buffer_printf(out, "{\"op\":\"%c\",\"before\":", event->is_snapshot ? 'r' : op);
    write_row(out, event->key, event->old);
    buffer_printf(out, ",\"after\":");
    write_row(out, event->key, event->new);
    buffer_printf(out, ",\"source\":{\"schema\":\"s\",\"table\":\"t\",\"ts_ms\":%lld,",
                  (long long)database->time);
    write_source(database, event);
    buffer_printf(out, "}}\n");
    end_piece(database);
}

static void write_maxwell(struct database *database, const struct event *event)
{
    const char *type = event->old ? "update" : "insert";
    buffer_printf(&database->log,
                  "{\"database\":\"s\",\"table\":\"t\",\"type\":\"%s\",\"ts\":%lld,\"xid\":%d,%s"
                  "\"position\":\"bin.%d:%d\",\"data\":{\"k\":%d,\"v\":%d}",
                  event->new ? type : "delete", (long long)database->time / 1000,
                  database->transaction, event->is_last ? "\"commit\":true," : "", database->file,
                  event->position, event->key, event->new ? event->new : event->old);
    if (event->old && event->new)
        buffer_printf(&database->log, ",\"old\":{\"v\":%d}", event->old);
    buffer_printf(&database->log, "}\n");
    if (event->is_last)
        end_piece(database);
}

static void write_wal2json(struct database *database, const struct event *event)
{
    struct buffer *out = &database->log;
    if (!out->size || out->size == database->ends[database->count ? database->count - 1 : 0])
        buffer_printf(out, "{\"action\":\"B\"}\n");
    char action = event->old ? 'U' : 'I';
    buffer_printf(out,
                  "{\"action\":\"%c\",\"table\":\"t\",\"%s\":[{\"name\":\"k\",\"value\":%d},"
                  "{\"name\":\"v\",\"value\":%d}]}\n",
                  event->new ? action : 'D', event->new ? "columns" : "identity", event->key,
                  event->new ? event->new : event->old);
    if (!event->is_last)
        return;
    buffer_printf(out, "{\"action\":\"C\",\"timestamp\":%lld,\"nextlsn\":\"%X/%X\"}\n",
                  (long long)database->time, (unsigned)database->file, (unsigned)event->position);
    end_piece(database);
}

static void write_message(struct database *database, const struct event *event)
{
    struct buffer *out = &database->log;
    buffer_printf(out,
                  "{\"topic\":\"c.s.t\",\"partition\":%d,\"offset\":%d,\"key\":\"{\\\"k\\\":%d}\","
                  "\"payload\":",
                  event->key % 2, event->position, event->key);
    if (event->new)
        buffer_printf(out, "{\"k\":%d,\"v\":%d,\"__op\":\"u\"}}\n", event->key, event->new);
    else
        buffer_printf(out, "null}\n");
    end_piece(database);
}

static void write_event(struct database *database, const struct event *event)
{
    if (database->server == MAXWELL)
        write_maxwell(database, event);
    else if (database->server == WAL2JSON_RESTORED)
        write_wal2json(database, event);
    else if (database->server == FLATTENED_IN_KAFKA)
        write_message(database, event);
    else
        write_debezium(database, event);
    char op = event->old ? 'u' : 'c';
    buffer_printf(&database->changes, "{\"k\":%d,\"v\":%d,\"_op\":\"%c\"}\n", event->key,
                  event->new ? event->new : event->old, event->new ? op : 'd');
    database->values[event->key] = event->new;
}

/* PostgreSQL's first transactions are open during the snapshot, and are written below its position.
 * Its rows are read after some of them have committed. */
static void take_snapshot(struct database *database)
{
    bool overlaps = database->server <= POSTGRES_WITH_SEQUENCE;
    database->time += overlaps ? 3 : 0;
    for (int key = 0; key < KEYS; key++)
        if (random_chance(2))
            write_event(database, &(struct event){key, 0, ++database->next_value, SNAPSHOT_LSN,
                                                  .is_snapshot = true});
    database->time -= overlaps ? 3 : 0;
    database->position = overlaps ? SNAPSHOT_LSN - 650 : SNAPSHOT_LSN;
}

static void fail_over(struct database *database)
{
    database->generation++;
    database->file = (int)random_between(1, 60);
    database->position = 100 * (int)random_below(100);
    database->time = database->earliest_time = database->time + 5000;
}

/* Many commits share a time. MySQL's is when a statement began, so it may go back. */
static void advance_clock(struct database *database)
{
    enum server server = database->server;
    if (server <= POSTGRES_WITH_SEQUENCE || server == WAL2JSON_RESTORED)
        database->time += random_between(0, 1);
    else
        database->time =
            MAX(database->time + random_between(-1, 1) * 1000, database->earliest_time);
}

static void run_transaction(struct database *database)
{
    enum server server = database->server;
    bool shares_position = server == MYSQL_COMPRESSED || server == MAXWELL;
    database->transaction++;
    database->position += server == ORACLE ? 400 - database->position % 400 : 100;
    advance_clock(database);
    size_t count = 1 + random_below(4);
    for (size_t i = 0; i < count; i++) {
        int key = (int)random_below(KEYS), old = database->values[key];
        struct event event = {key, old, old && random_chance(2) ? 0 : ++database->next_value,
                              database->position, .is_last = i + 1 == count};
        /* This insert was written first, and then waited for the delete's transaction to commit. */
        if (server <= POSTGRES_WITH_SEQUENCE && !i && !old &&
            database->deleted_by[key] == database->transaction - 1 && database->deleted_at[key])
            event.position = database->deleted_at[key] - 30;
        if (!event.new) {
            database->deleted_at[key] = event.position;
            database->deleted_by[key] = database->transaction;
        }
        write_event(database, &event);
        database->position += shares_position || event.is_last ? 0 : 100;
    }
    database->last_commit = database->position + 10;
}

static void make_history(struct database *database)
{
    enum server server = database->server;
    bool may_fail = (server >= MYSQL && server <= MAXWELL) || server == WAL2JSON_RESTORED;
    if (server < MAXWELL || server == ORACLE || server == DB2)
        take_snapshot(database);
    for (size_t left = 1 + random_below(24); left; left--) {
        if (may_fail && random_chance(8) && database->generation < 4) {
            database->time += 30000; /* Past any that the old server gave. */
            fail_over(database);
        }
        run_transaction(database);
    }
}

static struct slice piece(const struct database *database, size_t index)
{
    size_t start = index ? database->ends[index - 1] : 0;
    return (struct slice){database->log.data + start, database->ends[index] - start};
}

/* A restart sends everything again from some earlier point. A stale file has just a stretch. */
static void deliver(const struct database *database, struct buffer *out)
{
    for (size_t sent = 0; sent < database->count;) {
        buffer_add(out, piece(database, sent++));
        if (!random_chance(7))
            continue;
        size_t from = random_below(sent), to = random_chance(2) ? sent : from + 1;
        for (to += random_below(sent - to + 1); from < to; from++)
            buffer_add(out, piece(database, from));
    }
}

static void run(enum server server, const struct cdc_config *config, struct slice input,
                struct buffer *out)
{
    static struct slice fields[] = {{"k", 1}, {"v", 1}, {"_op", 3}};
    struct settings settings = {.input.unwrap = server == FLATTENED_IN_KAFKA ? "payload" : NULL,
                                .fields = {fields, config->journal.changes ? 3 : 2},
                                .format = TO_NDJSON,
                                .allow_empty = true,
                                .jobs = 1,
                                .memory = random_chance(8) ? 1 : 1 << 30};
    if (!run_operator(settings, cdc_open, config, input, out))
        fail_msg("%s", buffer_text(out));
}

/* The changes of all the batches, or the table after the last. */
static void run_in_batches(enum server server, struct cdc_config config, struct slice input,
                           struct buffer *out)
{
    struct phrase folder = scratch_path("state"), batch;
    config.state = (struct state_config){.folder = folder.text, .batch = batch.text};
    for (size_t number = 1; input.size; number++) {
        struct slice rest = input;
        for (size_t lines = 1 + random_below(60); lines && rest.size; lines--)
            slice_take_line(&rest);
        snprintf(batch.text, sizeof batch.text, "%zu", number);
        out->size = config.journal.changes ? out->size : 0;
        choose_state_layout();
        run(server, &config, slice_between(input.data, rest.data), out);
        input = rest;
    }
    remove_states(folder.text);
}

static void assert_holds_the_rows(const struct database *database, struct buffer *got, size_t round)
{
    struct buffer row = {0};
    size_t size = 0;
    for (int key = 0; key < KEYS; key++) {
        if (!database->values[key])
            continue;
        row.size = 0;
        write_row(&row, key, database->values[key]);
        size += row.size + 1;
        if (!strstr(buffer_text(got), buffer_text(&row)))
            fail_msg("round %zu lacks %s:\n%s", round, buffer_text(&row), buffer_text(got));
    }
    if (got->size != size)
        fail_msg("round %zu has too many rows:\n%s", round, buffer_text(got));
    buffer_release(&row);
}

static void replays_and_restarts_change_nothing(void **state)
{
    size_t doubtful = 0;
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        random_seed(round);
        enum server server = (enum server)(round % SERVERS);
        struct database database = {.server = server, .file = 40, .position = SNAPSHOT_LSN};
        database.time = database.earliest_time = INT64_C(1772442000000);
        make_history(&database);
        struct buffer sent = {0}, got = {0};
        struct cdc_config config = {.keys = {&stream_key, 1}};
        size_t warnings_at_start = warnings_so_far();
        run(server, &config, buffer_slice(&database.log), &got);
        assert_holds_the_rows(&database, &got, round);

        deliver(&database, &sent);
        config.journal.changes = random_chance(2);
        got.size = 0;
        size_t warnings = warnings_so_far();
        if (random_chance(4))
            run_in_batches(server, config, buffer_slice(&sent), &got);
        else
            run(server, &config, buffer_slice(&sent), &got);
        /* Among changes that share a position, a replay may look like a row's going there and back.
         * That raises a warning which the log as it was written does not. */
        bool shares_positions = server == MYSQL_COMPRESSED || server == ORACLE || server == MAXWELL;
        bool tells_all = server <= POSTGRES_WITH_SEQUENCE || server == DB2;
        if (tells_all && warnings_so_far() != warnings_at_start)
            fail_msg("round %zu warns of a log that tells all:\n%s", round, buffer_text(&sent));
        if (shares_positions && warnings_so_far() - warnings > warnings - warnings_at_start)
            doubtful++;
        else if (config.journal.changes)
            assert_same_text(&database.changes, &got, round);
        else
            assert_holds_the_rows(&database, &got, round);
        buffer_release(&database.log);
        buffer_release(&database.changes);
        buffer_release(&sent);
        buffer_release(&got);
    }
    assert_true(doubtful < ROUNDS / 12);
}

static struct stamp random_stamp(void)
{
    static const char *const positions[] = {"", "\2a\2a", "\2a\2b", "\2b\2a", "\2a\2b\2c"};
    static const int64_t times[] = {TIME_MIN, 1, 2};
    struct stamp stamp = {.position = slice_of(PICK(positions)),
                          .time = PICK(times),
                          .commit = random_below(3),
                          .server = (uint32_t)random_below(3),
                          .transaction = (uint32_t)random_below(3),
                          .print = (uint32_t)random_below(3)};
    static const uint16_t flags[] = {STAMP_SNAPSHOT, STAMP_INTERLEAVES, STAMP_NUMBERED,
                                     STAMP_INSERTS,  STAMP_DELETES,     STAMP_IN_BINLOG};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        stamp.flags |= random_chance(4) ? flags[i] : 0;
    return stamp;
}

static void the_quick_test_of_a_stamp_agrees_with_the_whole_rule(void **state)
{
    struct buffer list = {0}, kept = {0};
    size_t successions = 0;
    (void)state;
    random_seed(1);
    for (size_t round = 0; round < 200000; round++, list.size = 0) {
        struct stamp held = random_stamp(), stamp = random_stamp();
        stamp_put(&list, &held);
        if (!stamp_succeeds(buffer_slice(&list), &stamp))
            continue;
        successions++;
        struct judgement judgement = stamps_judge(buffer_slice(&list), &stamp);
        assert_int_equal(judgement.verdict, VERDICT_NEW);
        assert_false(judgement.goes_back || judgement.is_earlier);
        stamps_add(&kept, buffer_slice(&list), &stamp);
        assert_int_equal(kept.size, stamp_size(&stamp));
    }
    assert_true(successions > 5000);
    buffer_release(&list);
    buffer_release(&kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quick_test_of_a_stamp_agrees_with_the_whole_rule),
        cmocka_unit_test(replays_and_restarts_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
