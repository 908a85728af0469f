#include "follow/postgres/stream.h"

#include "base/bytes.h"
#include "base/machine.h"
#include "follow/postgres/lsn.h"
#include "format/json/tree.h"
#include "value/time/calendar.h"

#define POSTGRES_EPOCH (946684800 * SECOND) /* The start of 2000. */

static void add_labels(struct buffer *out, json_t *tables)
{
    const json_t *facts;
    EACH_MEMBER (tables, facts) {
        if (out->size)
            buffer_add_byte(out, ',');
        buffer_add(out, MEMBER_NAME);
    }
}

bool slot_stream_start(struct slot_stream *stream, const struct slot_position *position,
                       struct error *error)
{
    /* This is how wal2json tells of a NaN. */
    if (!connection_run(&stream->connection, "set client_min_messages = debug1", error))
        return false;
    struct buffer command = {0}, labels = {0};
    add_labels(&labels, position->tables);
    buffer_printf(&command,
                  "START_REPLICATION SLOT \"%s\" LOGICAL %s (\"format-version\" '2',"
                  " \"include-lsn\" '1', \"include-xids\" '1', \"include-timestamp\" '1',"
                  " \"include-types\" '1', \"include-pk\" '1', \"add-tables\" ",
                  position->slot, lsn_spell(position->progress.lsn).text);
    sql_add_quoted(&command, buffer_slice(&labels), '\'');
    buffer_add_byte(&command, ')');
    stream->is_running = connection_run(&stream->connection, buffer_text(&command), error);
    buffer_release(&command);
    buffer_release(&labels);
    transactions_restart(&stream->transactions);
    return stream->is_running;
}

static bool send_status(struct slot_stream *stream, bool wants_reply, struct error *error)
{
    struct buffer message = {0};
    uint64_t clock = (uint64_t)((machine_wall_clock() - POSTGRES_EPOCH) / MICROSECOND);
    buffer_add_byte(&message, 'r');
    for (int i = 0; i < 3; i++) /* What has been written, flushed and applied. */
        bytes_put_number(&message, __builtin_bswap64(stream->done), sizeof stream->done);
    bytes_put_number(&message, __builtin_bswap64(clock), sizeof clock);
    buffer_add_byte(&message, (char)wants_reply);
    PGconn *handle = stream->connection.handle;
    bool is_sent =
        pq.putCopyData(handle, message.data, (int)message.size) == 1 && pq.flush(handle) == 0;
    buffer_release(&message);
    stream->transactions.is_reply_wanted = false;
    return is_sent ? true : connection_fail(&stream->connection, error);
}

bool slot_stream_report(struct slot_stream *stream, struct error *error)
{
    return send_status(stream, false, error);
}

/* The server ends a stream with an error, or without one when it shuts down. */
static bool explain_end(struct slot_stream *stream, struct error *error)
{
    stream->is_running = false;
    PGresult *result;
    if (!connection_next_result(&stream->connection, &result, error))
        return false;
    pq.clear(result);
    stream->connection.may_recover = true;
    return error_data(error, "PostgreSQL has ended the stream");
}

bool slot_stream_receive(struct slot_stream *stream, struct error *error)
{
    struct connection *connection = &stream->connection;
    char *message = NULL;
    int64_t deadline = 0;
    int size;

    while ((size = pq.getCopyData(connection->handle, &message, true)) == 0) {
        int64_t now = machine_steady_clock();
        if (!deadline)
            deadline = now + SECOND;
        if (now >= deadline) /* Its reply says how far the server has read. */
            return send_status(stream, true, error);
        if (!connection_wait(connection, (int)((deadline - now) / MILLISECOND) + 1, error))
            return false;
    }
    if (size == -1)
        return explain_end(stream, error);
    if (size < 0)
        return connection_fail(connection, error);

    bool is_fed =
        transactions_feed(&stream->transactions, (struct slice){message, (size_t)size}, error);
    pq.freemem(message);
    if (is_fed && stream->transactions.is_reply_wanted)
        return slot_stream_report(stream, error);
    return is_fed;
}

/* The server reads our messages in order, and ends the command only after it has left the slot. */
static void say_goodbye(struct connection *connection)
{
    int64_t deadline = machine_steady_clock() + 2 * SECOND;
    if (pq.putCopyEnd(connection->handle, NULL) != 1 || pq.flush(connection->handle) != 0)
        return;
    while (machine_steady_clock() < deadline) {
        char *message = NULL;
        int size = pq.getCopyData(connection->handle, &message, true);
        pq.freemem(message);
        if (size > 0)
            continue;
        if (size < 0 && !pq.isBusy(connection->handle))
            return;
        struct error error;
        if (!connection_wait(connection, 100, &error) && error.kind != ERROR_INTERRUPTED)
            return;
    }
}

void slot_stream_stop(struct slot_stream *stream)
{
    struct connection *connection = &stream->connection;
    bool was_running = stream->is_running;
    stream->is_running = false;
    if (was_running)
        say_goodbye(connection);
    connection_close(connection);
}
