/* An LSN is an address in PostgreSQL's log. It is spelled as two halves in hex: 16/B374D848. */
#ifndef ETIDE_FOLLOW_POSTGRES_LSN_H
#define ETIDE_FOLLOW_POSTGRES_LSN_H

#include "base/slice.h"

struct lsn_text {
    char text[sizeof "FFFFFFFF/FFFFFFFF"];
};

struct lsn_text lsn_spell(uint64_t lsn);

/* False unless all of `text` is one. */
bool lsn_read(struct slice text, uint64_t *lsn);

/* Where a timeline ended, by the history file of a later one; 0 if it is no ancestor of that. Each
 * line of the file is a timeline, an LSN and a reason, with tabs between them. */
uint64_t lsn_of_timeline_end(struct slice history, int64_t timeline);

#endif
