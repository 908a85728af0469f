#include "follow/postgres/connection.h"

#include <poll.h>
#include <stdlib.h>

#include "io/process/stop.h"

enum {
    OLDEST_VERSION = 130000
};

/* The first rows fix how values and types are spelled. With row_security off, a query that a policy
 * would filter fails instead. The join leaves out what this server is too old to have. */
static const char set_up_session[] =
    "select pg_catalog.set_config(name, wanted, false) from (values"
    " ('search_path', 'pg_catalog'), ('DateStyle', 'ISO, YMD'), ('TimeZone', 'UTC'),"
    " ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), ('bytea_output', 'hex'),"
    " ('quote_all_identifiers', 'off'), ('standard_conforming_strings', 'on'),"
    " ('client_encoding', 'UTF8'), ('client_min_messages', 'warning'), ('row_security', 'off'),"
    " ('default_transaction_isolation', 'read committed'), ('jit', 'off'),"
    " ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),"
    " ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0')"
    ") as settings(name, wanted) join pg_catalog.pg_settings using (name)";

/* libpq ends the user and password at the first @, unless a slash comes before it. If the password
 * has either sign, part of it is taken for the host, port or database, and would be in messages. */
static bool has_stray_at_sign(const char *url)
{
    const char *start = strstr(url, "://");
    const char *rest = start ? start + strlen("://") : url;
    size_t user_size = strcspn(rest, "@/");
    if (rest[user_size] == '@')
        rest += user_size + 1;
    return rest[strcspn(rest, "@?")] == '@';
}

bool connection_check_url(const char *url, struct error *error)
{
    if (!libpq_load(error))
        return false;
    PQconninfoOption *options = pq.conninfoParse(url, NULL);
    bool is_sound = options && !has_stray_at_sign(url);
    pq.conninfoFree(options);
    if (is_sound)
        return true;
    return error_usage(
        error, "the URL is not postgres://USER@HOST:PORT/DATABASE?NAME=VALUE, with names "
               "that libpq knows; within a part, write @ as %%40, / as %%2F and %% as %%25");
}

bool connection_fail(struct connection *connection, struct error *error)
{
    struct slice message = slice_of(pq.errorMessage(connection->handle));
    struct slice line = slice_take_line(&message);
    connection->may_recover = true;
    return error_data(error, "PostgreSQL: %.*s", SLICE_ARGS(line));
}

/* The codes are those of a lost connection, a deadlock, a shutdown, and a slot that is in use. */
static bool is_passing_failure(const char *code)
{
    static const char *const prefixes[] = {"08006", "40", "57", "55006"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts_with(slice_of(code), slice_of(prefixes[i])))
            return true;
    return false;
}

static bool explain_result(struct connection *connection, const PGresult *result,
                           struct error *error)
{
    const char *code = pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *hint = pq.resultErrorField(result, PG_DIAG_MESSAGE_HINT);
    if (!code || !message)
        return connection_fail(connection, error);
    connection->may_recover = is_passing_failure(code);
    error_write(error, ERROR_DATA, "PostgreSQL: %s", message);
    if (hint)
        error_write_note(error, "%s", hint);
    return false;
}

static void receive_notice(void *context, const PGresult *notice)
{
    struct connection *connection = context;
    const char *message = pq.resultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (message && connection->on_notice)
        connection->on_notice(connection->context, message);
}

static bool check_server(const struct connection *connection, struct error *error)
{
    if (pq.serverVersion(connection->handle) < OLDEST_VERSION)
        return error_data(error, "efollow needs PostgreSQL 13 or later");
    /* The server converts the results of queries, but not what wal2json writes. */
    const char *encoding = pq.parameterStatus(connection->handle, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0)
        return error_data(error, "the database's encoding is %s, and efollow needs UTF8", encoding);
    return true;
}

static bool reach_server(struct connection *connection, struct error *error)
{
    /* The URL overrides the settings before it. They notice within a minute that a host is gone. */
    const char *const names[] = {
        "fallback_application_name", "connect_timeout", "keepalives_idle", "keepalives_interval",
        "tcp_user_timeout",          "dbname",          "replication",     NULL};
    const char *mode = connection->is_for_replication ? "database" : "false";
    const char *const values[] = {"efollow",       "10", "20", "10", "60000",
                                  connection->url, mode, NULL};
    connection->handle = pq.connectdbParams(names, values, true);
    if (pq.status(connection->handle) == CONNECTION_OK)
        return true;
    if (connection->has_connected)
        return connection_fail(connection, error);
    PGPing answer = pq.pingParams(names, values, true);
    if (answer == PQPING_REJECT || answer == PQPING_NO_RESPONSE)
        return connection_fail(connection, error);

    /* The server is up. Unless it has only just come up, it refuses this user or database. */
    pq.finish(connection->handle);
    connection->handle = pq.connectdbParams(names, values, true);
    if (pq.status(connection->handle) == CONNECTION_OK)
        return true;
    connection_fail(connection, error);
    connection->may_recover = false;
    return false;
}

bool connection_open(struct connection *connection, struct error *error)
{
    if (connection->handle)
        return true;
    if (!reach_server(connection, error))
        return false;
    connection->has_connected = true;
    pq.setNoticeReceiver(connection->handle, receive_notice, connection);
    return check_server(connection, error) && connection_run(connection, set_up_session, error);
}

void connection_close(struct connection *connection)
{
    if (connection->handle)
        pq.finish(connection->handle);
    connection->handle = NULL;
    connection->may_recover = false;
}

static bool has_input(const struct connection *connection, int milliseconds)
{
    return poll(&(struct pollfd){pq.socket(connection->handle), POLLIN, 0}, 1, milliseconds) > 0;
}

bool connection_is_alive(struct connection *connection)
{
    while (pq.status(connection->handle) == CONNECTION_OK && has_input(connection, 0))
        if (!pq.consumeInput(connection->handle))
            return false;
    return pq.status(connection->handle) == CONNECTION_OK;
}

bool connection_wait(struct connection *connection, int milliseconds, struct error *error)
{
    if (pq.status(connection->handle) != CONNECTION_OK)
        return connection_fail(connection, error);
    if (has_input(connection, milliseconds) && !pq.consumeInput(connection->handle))
        return connection_fail(connection, error);
    return stop_signal() ? error_set(error, ERROR_INTERRUPTED, "interrupted") : true;
}

bool connection_send(struct connection *connection, const char *statement, const char *parameter,
                     struct error *error)
{
    PGconn *handle = connection->handle;
    int sent = parameter ? pq.sendQueryParams(handle, statement, 1, NULL, &parameter, NULL, NULL, 0)
                         : pq.sendQuery(handle, statement);
    return sent ? true : connection_fail(connection, error);
}

bool connection_next_result(struct connection *connection, PGresult **result, struct error *error)
{
    *result = NULL;
    while (pq.isBusy(connection->handle))
        if (!connection_wait(connection, 1000, error))
            return false;
    PGresult *next = pq.getResult(connection->handle);
    if (next && pq.resultStatus(next) == PGRES_FATAL_ERROR) {
        explain_result(connection, next, error);
        pq.clear(next);
        return false;
    }
    *result = next;
    return true;
}

PGresult *connection_last_result(struct connection *connection, struct error *error)
{
    PGresult *last = NULL;
    for (;;) {
        PGresult *next;
        if (!connection_next_result(connection, &next, error)) {
            pq.clear(last);
            return NULL;
        }
        if (!next && !last)
            connection_fail(connection, error);
        if (!next)
            return last;
        pq.clear(last);
        last = next;
        if (pq.resultStatus(last) == PGRES_COPY_BOTH)
            return last;
    }
}

PGresult *connection_query(struct connection *connection, const char *statement,
                           const char *parameter, struct error *error)
{
    if (!connection_send(connection, statement, parameter, error))
        return NULL;
    return connection_last_result(connection, error);
}

bool connection_run(struct connection *connection, const char *statement, struct error *error)
{
    PGresult *result = connection_query(connection, statement, NULL, error);
    if (!result)
        return false;
    pq.clear(result);
    return true;
}

PGresult *connection_query_row(struct connection *connection, const char *statement,
                               const char *parameter, struct error *error)
{
    PGresult *result = connection_query(connection, statement, parameter, error);
    if (!result || pq.ntuples(result) == 1)
        return result;
    pq.clear(result);
    error_write(error, ERROR_DATA, "PostgreSQL did not answer with one row: %s", statement);
    return NULL;
}

int64_t result_integer(const PGresult *result, int row, int column)
{
    return strtoll(pq.getvalue(result, row, column), NULL, 10);
}

void sql_add_quoted(struct buffer *out, struct slice text, char quote)
{
    buffer_add_byte(out, quote);
    for (size_t i = 0; i < text.size; i++)
        buffer_repeat(out, text.data[i], text.data[i] == quote ? 2 : 1);
    buffer_add_byte(out, quote);
}
