/* One line of syslog, taken apart: RFC 5424, RFC 3164, or the same without a priority, as in the
 * files of rsyslog and the output of journalctl. All its parts are borrowed from the line. */
#ifndef ETIDE_FORMAT_LOG_SYSLOG_LINE_H
#define ETIDE_FORMAT_LOG_SYSLOG_LINE_H

#include "base/buffer.h"
#include "format/log/stamp.h"

/* A part that the line lacks is empty. */
struct syslog_line {
    int priority; /* Or -1. */
    bool is_rfc_5424;
    struct syslog_stamp stamp;
    struct slice host, program, pid, message_id, data, message;
    int repeats;       /* How often the message was logged; -1 if that is too many to read. */
    bool repeats_last; /* The message is "last message repeated N times". */
};

/* Takes just the priority and the stamp. False if the line does not start as syslog does. */
bool syslog_line_take_start(struct slice *rest, struct syslog_line *line);

bool syslog_line_parse(struct slice text, struct syslog_line *line);

/* Appends the `data` of a parsed line as an object, with an object for each of its elements. */
void syslog_line_write_data(struct buffer *out, struct slice data, struct arena *arena);

/* Whether it is a remark of journalctl's own, such as "-- Reboot --". */
bool syslog_line_is_remark(struct slice text);

#endif
