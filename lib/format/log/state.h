/* What the lines of a log so far mean for those after them.
 *
 * Blocks are decoded on any thread, in any order. So the source, which reads them in order, skims
 * each for the few lines that change the state, and gives each block the state at its start. */
#ifndef ETIDE_FORMAT_LOG_STATE_H
#define ETIDE_FORMAT_LOG_STATE_H

#include "base/buffer.h"
#include "format/log/year.h"

enum kept_line {
    KEPT_MESSAGE, /* The last syslog line that had a message of its own. */
    /* The values of the latest directives of a W3C log, and of Zeek's. */
    KEPT_FIELDS,
    KEPT_DATE,
    KEPT_TIME_FORMAT,
    KEPT_SEPARATOR,
    KEPT_SET_SEPARATOR,
    KEPT_EMPTY_FIELD,
    KEPT_UNSET_FIELD,
    KEPT_TYPES,
    KEPT_COUNT
};

/* Its text is borrowed. */
struct log_state {
    struct slice kept[KEPT_COUNT];
    struct year_tracker year;
};

/* A state that owns its text. Zero it to begin. */
struct saved_log_state {
    struct log_state state;
    struct buffer text;
};

/* `state` may borrow from `saved`. */
void log_state_save(struct saved_log_state *saved, const struct log_state *state);

/* Forgets all but the year. */
void log_state_begin_file(struct log_state *state);

#endif
