/* Logs with a record on each line, of any of the formats in this folder. A reader spells each line
 * as a JSON object, which the JSON scanner then validates and takes the columns from. */
#ifndef ETIDE_FORMAT_LOG_READER_H
#define ETIDE_FORMAT_LOG_READER_H

#include "format/dialect.h"
#include "format/fields.h"
#include "format/log/state.h"

/* One for each thread. Zero it to begin. */
struct log_reader {
    const struct dialect_options *options;
    struct log_state state;
    struct doubts *doubts; /* Optional. */
    struct buffer json;    /* The last line's record. */
    uint64_t copies;       /* How many such records that line stands for. */

    struct field_list fields; /* These two are scratch for one line. */
    struct buffer scratch;
    struct w3c_columns *columns;  /* Made from the state's directives, when a row needs them. */
    struct line_pattern *pattern; /* Compiled at the first line. */
};

struct log_format {
    const char *name; /* As --from has it, if it does. */
    /* The line is not blank. SCAN_BLANK is for one that is no record, such as a directive. */
    enum scan_result (*read)(struct log_reader *reader, struct slice line, struct error *error);
    /* Changes the state as reading all the lines of `block` would. NULL if none does. */
    void (*skim)(struct log_state *state, struct slice block);
};

extern const struct log_format log_access, log_logfmt, log_syslog, log_w3c, log_pattern;

/* What reads the input that the options describe; NULL unless they say that it is a log. */
const struct log_format *log_format_of(const struct dialect_options *options);

/* Call it before each block. The state's text must last as long as the block. */
void log_reader_resume(struct log_reader *reader, const struct log_state *state);

/* With SCAN_RECORD it has set `json` and `copies`. */
enum scan_result log_reader_read(struct log_reader *reader, const struct dialect *dialect,
                                 struct slice line, struct error *error);

void log_reader_release(struct log_reader *reader);

/* For the formats: fails, saying that `line` is not `what`. */
enum scan_result log_refuse_line(struct slice line, const char *what, struct error *error);

#endif
