/* One connection to PostgreSQL. Every one has the same settings, so that a snapshot and the stream
 * spell a value alike. A wait for the server ends at a signal, with ERROR_INTERRUPTED. */
#ifndef ETIDE_FOLLOW_POSTGRES_CONNECTION_H
#define ETIDE_FOLLOW_POSTGRES_CONNECTION_H

#include "base/buffer.h"
#include "follow/postgres/libpq.h"

/* Begin one with a designated initialiser that sets `url` and `is_for_replication`. It must not
 * move while it is open. */
struct connection {
    const char *url;
    bool is_for_replication;
    PGconn *handle; /* NULL while it is closed. */
    bool has_connected;
    /* The last failure was of a kind that passes, such as a restart. */
    bool may_recover;
    /* Optional. It is given each warning or lesser notice that the server sends. */
    void (*on_notice)(void *context, const char *message);
    void *context;
};

/* Loads libpq. Refuses a URL that it would not read as it was meant, without quoting any of it. */
bool connection_check_url(const char *url, struct error *error);

/* Does nothing if it is open. */
bool connection_open(struct connection *connection, struct error *error);
void connection_close(struct connection *connection);

/* Reads what has arrived, without waiting. False if the server has closed the connection. */
bool connection_is_alive(struct connection *connection);

/* Runs one statement, with `parameter` as its $1 unless that is NULL. A connection for replication
 * takes no parameter. The caller clears the result, which is NULL on failure. */
PGresult *connection_query(struct connection *connection, const char *statement,
                           const char *parameter, struct error *error);

/* The same, where the result does not matter. */
bool connection_run(struct connection *connection, const char *statement, struct error *error);

/* The same, where the result must have exactly one row. */
PGresult *connection_query_row(struct connection *connection, const char *statement,
                               const char *parameter, struct error *error);

/* The steps of a query, for a caller that does more in between. */
bool connection_send(struct connection *connection, const char *statement, const char *parameter,
                     struct error *error);
/* `*result` is NULL after the last one. */
bool connection_next_result(struct connection *connection, PGresult **result, struct error *error);
PGresult *connection_last_result(struct connection *connection, struct error *error);

/* Waits until something arrives, for at most that long, and reads it. */
bool connection_wait(struct connection *connection, int milliseconds, struct error *error);

/* Explains the failure of a call to libpq that gave no result. False. */
bool connection_fail(struct connection *connection, struct error *error);

/* It ends in NUL, and is empty for a null. */
static inline struct slice result_text(const PGresult *result, int row, int column)
{
    return (struct slice){pq.getvalue(result, row, column),
                          (size_t)pq.getlength(result, row, column)};
}

static inline bool result_is_true(const PGresult *result, int row, int column)
{
    return *pq.getvalue(result, row, column) == 't';
}

int64_t result_integer(const PGresult *result, int row, int column);

/* Appends text between two of `quote`, which is ' for a string and " for a name. */
void sql_add_quoted(struct buffer *out, struct slice text, char quote);

#endif
