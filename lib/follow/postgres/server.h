/* Questions to the server about itself and its slots, and the making of slots. */
#ifndef ETIDE_FOLLOW_POSTGRES_SERVER_H
#define ETIDE_FOLLOW_POSTGRES_SERVER_H

#include "base/reporter.h"
#include "follow/postgres/connection.h"
#include "follow/postgres/position.h"

/* Both connections are open and borrowed. The second is not streaming, except in server_find_slot
 * and server_find_end, which use only the first. */
struct server {
    struct connection *queries, *replication;
};

/* Fails unless it is a primary with a logical log. */
bool server_identify(const struct server *server, struct server_identity *identity,
                     struct error *error);

/* Warns if the server would make its commits wait for any stream, and so for our batches. */
bool server_check_standby_names(const struct server *server, struct reporter *reporter,
                                struct error *error);

/* Where `earlier` ended, if the server's timeline `now` descends from it; or else 0. */
bool server_find_timeline_end(const struct server *server, int64_t now, int64_t earlier,
                              uint64_t *end, struct error *error);

/* An LSN that is past every commit so far. With `hastens`, the stream is sure to reach it soon. */
bool server_find_end(const struct server *server, bool hastens, uint64_t *end, struct error *error);

struct slot_facts {
    bool exists;
    bool is_of_our_kind; /* It decodes this database with wal2json. */
    bool is_invalid;     /* The server has removed log that it needs. */
    int64_t user;        /* The id of the server's process that holds it, or 0. */
    uint64_t confirmed;
};

/* Here and below, a slot's name must be valid. */
bool server_find_slot(const struct server *server, const char *name, struct slot_facts *slot,
                      struct error *error);

/* The last transaction that the slot still has, of those whose commit starts before `lsn`; or
 * zeros. The server decodes its log up to there. Nobody may be holding the slot, which does not
 * move. */
bool server_find_last_commit(const struct server *server, const char *slot, uint64_t lsn,
                             struct landmark *last, struct error *error);

/* A snapshot has exactly the transactions that commit before `lsn`. */
struct consistent_point {
    uint64_t lsn;
    int64_t microseconds; /* The server's time shortly before it, since 1970. */
};

/* Makes a temporary slot, which goes with its connection. `queries` is then in a transaction that
 * sees the database as it was at that slot's start. */
bool server_begin_snapshot(const struct server *server, const char *temporary_slot,
                           struct reporter *reporter, struct consistent_point *point,
                           struct error *error);

/* Ends both. Unless `slot` is NULL, it first makes that as a lasting copy of the temporary one. */
bool server_end_snapshot(const struct server *server, const char *temporary_slot, const char *slot,
                         struct error *error);

#endif
