/* Random inputs, and options to go with them, for properties that hold of several tools. */
#ifndef ETIDE_TESTS_STREAMS_H
#define ETIDE_TESTS_STREAMS_H

#include "support.h"

#include "ops/upsert/dedup.h"
#include "ops/window/window.h"

extern struct slice stream_key;

struct duration seconds(int64_t least, int64_t most, bool given);

/* NDJSON with a time t in seconds, the key, and the values s, v and n. */
struct buffer make_records(bool with_deletes);

/* Rounds go through the kinds of window, with no watermark; and through the engines and outputs. */
struct window_config make_window_config(size_t round);
struct dedup_config make_dedup_config(size_t round, bool *streams_firsts);

/* Inserts, updates, changes of key and deletes that a database could have made, with some sent
 * again: from wal2json if `framed`, else from Debezium. Appends the rows that are left to `table`.
 */
struct buffer make_log(bool framed, struct buffer *table);

/* Has the next runs save their tables whole, or as segments with a few rows in each block. */
void choose_state_layout(void);

/* Removes a --state folder and its batches. */
void remove_states(const char *folder);

#endif
