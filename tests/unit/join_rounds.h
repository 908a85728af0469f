/* Random sides for the joins, and a scan of all pairs that is written from the rules in the manual.
 */
#ifndef ETIDE_TESTS_JOIN_ROUNDS_H
#define ETIDE_TESTS_JOIN_ROUNDS_H

#include "support.h"

#include "ops/join/join.h"

enum {
    MOST_ROWS = 40,
    NONE = -1000
};

struct fact {
    int key, time, available, until; /* Each may be NONE, which is written as null. */
    bool deletes;
};

struct facts {
    struct fact rows[MOST_ROWS];
    int count;
};

struct join_round {
    struct facts sides[2];
    bool is_asof, has_availability, has_validity;
    int least, most;
    struct join_config config;
};

/* Times are at most `disorder` behind the greatest before them. The second borrows `between`. */
struct join_round make_asof_round(size_t number, int disorder);
struct join_round make_interval_round(size_t number, int disorder, struct phrase *between);

/* With little or much memory, and a few threads. */
struct settings any_join_settings(void);

/* Joins the rows from `first` up to `end` of each side, or all of them. `out` gets the numbers of
 * the rows that were joined, as the CSV columns l and r. */
void join_part(const struct join_round *round, struct settings settings, const int first[2],
               const int end[2], struct buffer *out);
void join_whole(const struct join_round *round, struct settings settings, struct buffer *out);

/* The number of the right row that an as-of join gives, or NONE. */
int scan_for_answer(const struct join_round *round, const struct fact *left);

/* What the join writes, as above. `late` marks the rows of each side that are to be left out; an
 * as-of join leaves out only those of the left. */
void scan_pairs(const struct join_round *round, bool late[2][MOST_ROWS], struct buffer *out);

#endif
