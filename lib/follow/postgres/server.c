#include "follow/postgres/server.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/machine.h"
#include "follow/postgres/lsn.h"
#include "value/time/calendar.h"

enum {
    STATEMENT_SIZE = 256
};

#define THIS_DATABASE "(select oid from pg_database where datname = current_database())"

/* A null is 0. */
static uint64_t result_lsn(const PGresult *result, int column)
{
    uint64_t lsn;
    return lsn_read(result_text(result, 0, column), &lsn) ? lsn : 0;
}

bool server_identify(const struct server *server, struct server_identity *identity,
                     struct error *error)
{
    PGresult *result = connection_query_row(
        server->queries,
        "select current_setting('wal_level') = 'logical', pg_is_in_recovery(), " THIS_DATABASE,
        NULL, error);
    if (!result)
        return false;
    bool is_logical = result_is_true(result, 0, 0), is_standby = result_is_true(result, 0, 1);
    identity->database = result_integer(result, 0, 2);
    pq.clear(result);
    if (!is_logical)
        return error_data(error, "the server's wal_level is not logical; set that, and restart it");
    if (is_standby) {
        server->queries->may_recover = true; /* It may be about to be promoted. */
        return error_data(error, "the server is a standby, and efollow needs the primary");
    }
    if (!connection_open(server->replication, error))
        return false;
    result = connection_query_row(server->replication, "IDENTIFY_SYSTEM", NULL, error);
    if (!result)
        return false;
    snprintf(identity->system, sizeof identity->system, "%s", result_text(result, 0, 0).data);
    identity->timeline = result_integer(result, 0, 1);
    pq.clear(result);
    return true;
}

bool server_check_standby_names(const struct server *server, struct reporter *reporter,
                                struct error *error)
{
    PGresult *result = connection_query_row(
        server->queries, "select strpos(current_setting('synchronous_standby_names'), '*') > 0",
        NULL, error);
    if (!result)
        return false;
    if (result_is_true(result, 0, 0))
        reporter_warn(reporter,
                      "synchronous_standby_names has a *, so the server may take efollow for a "
                      "standby, and hold each commit until its batch is done; name the standbys");
    pq.clear(result);
    return true;
}

bool server_find_timeline_end(const struct server *server, int64_t now, int64_t earlier,
                              uint64_t *end, struct error *error)
{
    *end = 0;
    if (now <= earlier)
        return true;
    char command[STATEMENT_SIZE];
    snprintf(command, sizeof command, "TIMELINE_HISTORY %" PRId64, now);
    PGresult *result = connection_query_row(server->replication, command, NULL, error);
    if (!result)
        return false;
    *end = lsn_of_timeline_end(result_text(result, 0, 1), earlier);
    pq.clear(result);
    return true;
}

bool server_find_end(const struct server *server, bool hastens, uint64_t *end, struct error *error)
{
    /* The stream has only what is on disk, and the end of the log may stay in memory for as long as
     * the transaction that wrote it is open. Taking a transaction id ends in a commit, after which
     * the server writes it all out. */
    static const char hastening[] =
        "select lsn, case when lsn > pg_current_wal_flush_lsn() then pg_current_xact_id() end"
        " from pg_current_wal_insert_lsn() as lsn";
    const char *query = hastens ? hastening : "select pg_current_wal_flush_lsn()";
    PGresult *result = connection_query_row(server->queries, query, NULL, error);
    if (!result)
        return false;
    *end = result_lsn(result, 0);
    pq.clear(result);
    return true;
}

bool server_find_slot(const struct server *server, const char *name, struct slot_facts *slot,
                      struct error *error)
{
    static const char query[] =
        "select plugin = 'wal2json' and datoid = " THIS_DATABASE ", wal_status = 'lost',"
        " active_pid, confirmed_flush_lsn from pg_replication_slots where slot_name = $1";
    PGresult *result = connection_query(server->queries, query, name, error);
    if (!result)
        return false;
    *slot = (struct slot_facts){.exists = pq.ntuples(result) > 0};
    if (slot->exists) {
        slot->is_of_our_kind = result_is_true(result, 0, 0);
        slot->is_invalid = result_is_true(result, 0, 1);
        slot->user = result_integer(result, 0, 2);
        slot->confirmed = result_lsn(result, 3);
    }
    pq.clear(result);
    return true;
}

bool server_find_last_commit(const struct server *server, const char *slot, uint64_t lsn,
                             struct landmark *last, struct error *error)
{
    /* With the stream's options, so that a begin record is spelled as it is there. */
    struct buffer query = {0};
    buffer_printf(&query,
                  "select data from pg_logical_slot_peek_changes('%s', $1::pg_lsn, null,"
                  "  'format-version', '2', 'include-lsn', '1', 'include-xids', '1',"
                  "  'include-timestamp', '1', 'filter-tables', '*.*'),"
                  " substring(data, '^{\"action\":\"B\".*\"lsn\":\"([^\"]*)') as start"
                  " where start::pg_lsn < $1::pg_lsn order by start::pg_lsn desc limit 1",
                  slot);
    PGresult *result =
        connection_query(server->queries, buffer_text(&query), lsn_spell(lsn).text, error);
    buffer_release(&query);
    if (!result)
        return false;
    if (!pq.ntuples(result) || !landmark_read(result_text(result, 0, 0), last))
        *last = (struct landmark){0};
    pq.clear(result);
    return true;
}

static bool read_clock(const struct server *server, int64_t *microseconds, struct error *error)
{
    PGresult *result = connection_query_row(
        server->queries, "select (extract(epoch from clock_timestamp()) * 1000000)::bigint", NULL,
        error);
    if (!result)
        return false;
    *microseconds = result_integer(result, 0, 0);
    pq.clear(result);
    return true;
}

static PGresult *make_temporary_slot(struct connection *replication, const char *name,
                                     struct reporter *reporter, struct error *error)
{
    char command[STATEMENT_SIZE];
    snprintf(command, sizeof command,
             "CREATE_REPLICATION_SLOT \"%s\" TEMPORARY LOGICAL wal2json EXPORT_SNAPSHOT", name);
    if (!connection_send(replication, command, NULL, error))
        return NULL;
    int64_t deadline = machine_steady_clock() + 10 * SECOND;
    while (pq.isBusy(replication->handle) && machine_steady_clock() < deadline)
        if (!connection_wait(replication, 1000, error))
            return NULL;
    if (pq.isBusy(replication->handle))
        reporter_warn(reporter, "a snapshot has to wait for the server's open transactions to "
                                "end; pg_stat_activity lists them");
    return connection_last_result(replication, error);
}

bool server_begin_snapshot(const struct server *server, const char *temporary_slot,
                           struct reporter *reporter, struct consistent_point *point,
                           struct error *error)
{
    if (!read_clock(server, &point->microseconds, error))
        return false;
    PGresult *result = make_temporary_slot(server->replication, temporary_slot, reporter, error);
    if (!result)
        return false;
    struct buffer begin = {0};
    point->lsn = result_lsn(result, 1);
    buffer_add(
        &begin,
        SLICE("begin isolation level repeatable read, read only; set transaction snapshot "));
    sql_add_quoted(&begin, result_text(result, 0, 2), '\'');
    pq.clear(result);
    bool has_begun = connection_run(server->queries, buffer_text(&begin), error);
    buffer_release(&begin);
    return has_begun;
}

bool server_end_snapshot(const struct server *server, const char *temporary_slot, const char *slot,
                         struct error *error)
{
    char command[STATEMENT_SIZE];
    if (!connection_run(server->queries, "commit", error))
        return false;
    /* The copy is made by the session that has the temporary slot. So once that slot is gone, no
     * copy can still be on its way. */
    if (slot) {
        snprintf(command, sizeof command,
                 "select pg_copy_logical_replication_slot('%s', '%s', false)", temporary_slot,
                 slot);
        if (!connection_run(server->replication, command, error))
            return false;
    }
    snprintf(command, sizeof command, "DROP_REPLICATION_SLOT \"%s\"", temporary_slot);
    return connection_run(server->replication, command, error);
}
