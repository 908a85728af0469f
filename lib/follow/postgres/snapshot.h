/* Writes the rows of tables to a file, as wal2json would write their inserts.
 *
 * The rows are framed as transactions of about a megabyte, so that a reader need not hold them all
 * until one commit. Each has the xid 0 and the snapshot's LSN, which is below that of every commit
 * that the snapshot lacks. Each is a microsecond later than the one before it, which is how
 * ecdc-apply tells that it is no replay. */
#ifndef ETIDE_FOLLOW_POSTGRES_SNAPSHOT_H
#define ETIDE_FOLLOW_POSTGRES_SNAPSHOT_H

#include "follow/postgres/catalog.h"

/* Begin one with a designated initialiser that sets `connection`, `lsn` and `microseconds`. */
struct snapshot_writer {
    struct connection *connection; /* It is in a transaction that sees the snapshot. */
    uint64_t lsn;
    int64_t microseconds; /* The next transaction's time, since 1970. */

    struct output *output;
    struct buffer text;  /* The open transaction. */
    struct buffer stamp; /* Its xid, timestamp and LSN. */
};

bool snapshot_open(struct snapshot_writer *writer, const char *path, struct error *error);

/* With `truncates`, a truncate comes before the rows. */
bool snapshot_add(struct snapshot_writer *writer, const struct catalog_table *table, bool truncates,
                  struct error *error);

/* The file appears only now, whole and durable. */
bool snapshot_publish(struct snapshot_writer *writer, struct error *error);

/* This always comes last. */
void snapshot_close(struct snapshot_writer *writer);

#endif
