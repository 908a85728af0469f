/* A slot's changes, on a connection for replication. While it runs, nobody else can use the slot.
 */
#ifndef ETIDE_FOLLOW_POSTGRES_STREAM_H
#define ETIDE_FOLLOW_POSTGRES_STREAM_H

#include "follow/postgres/connection.h"
#include "follow/postgres/position.h"

/* Begin one with a designated initialiser that sets up `connection` and `transactions`. */
struct slot_stream {
    struct connection connection;
    struct transactions transactions;
    bool is_running;
    uint64_t done; /* The server may forget the log before this. */
};

/* Starts at the position's progress, with its tables. The connection must be open. */
bool slot_stream_start(struct slot_stream *stream, const struct slot_position *position,
                       struct error *error);

/* Feeds one message to `transactions`, unless none arrives within a second. */
bool slot_stream_receive(struct slot_stream *stream, struct error *error);

/* Tells the server of `done`, which also shows that we are alive. */
bool slot_stream_report(struct slot_stream *stream, struct error *error);

/* Closes the connection. It first gives the server a moment to read what it has been told, and to
 * let go of the slot. */
void slot_stream_stop(struct slot_stream *stream);

#endif
