/* --max-jump: keeps a lone record from the far future away from the watermark, since one wrong
 * clock would otherwise make every later record late.
 *
 * A record that is too far ahead is a suspect. It is held, with the few that follow it as
 * witnesses, until they show whether time has really jumped. */
#ifndef ETIDE_RUN_JUMPS_H
#define ETIDE_RUN_JUMPS_H

#include "operator/context.h"

enum {
    JUMP_WITNESSES = 5
};

struct jumps {
    struct context *context;
    int64_t limit;
    int64_t newest;                         /* Of the records that have been let through. */
    struct entry *held[1 + JUMP_WITNESSES]; /* A suspect, and what came after it. */
    size_t held_count;
    struct arena file_names; /* Of records that an earlier batch held. */
};

enum jump_verdict {
    JUMP_UNDECIDED,
    JUMP_REAL,
    JUMP_LONE
};

void jumps_init(struct jumps *jumps, struct context *context);
void jumps_release(struct jumps *jumps);

/* Lets through the entries at the start that raise no suspicion, and says how many those are. */
size_t jumps_pass(struct jumps *jumps, struct entries entries);

/* Holds a copy of an entry that did not pass. There is room if the verdict is JUMP_UNDECIDED. */
void jumps_hold(struct jumps *jumps, const struct entry *entry);

/* Of the first that is held; JUMP_UNDECIDED if none is. `is_final` says that no more witnesses are
 * to be waited for. */
enum jump_verdict jumps_judge(const struct jumps *jumps, bool is_final);

/* Time is known to have come this far, so nothing up to it is a jump. */
void jumps_vouch(struct jumps *jumps, int64_t time);

bool jumps_hold_any_before(const struct jumps *jumps, int64_t time);

/* Gives up that entry, for the caller to use or refuse, and then free. */
struct entry *jumps_take_first(struct jumps *jumps, enum jump_verdict verdict);

/* Rejects an entry whose jump was lone. */
bool jumps_refuse(const struct jumps *jumps, const struct entry *entry, struct error *error);

/* For --state. Damage is left for the caller to find in `reader`. */
void jumps_save(const struct jumps *jumps, struct buffer *out);
void jumps_load(struct jumps *jumps, struct byte_reader *reader);

#endif
