#include "format/log/reader.h"

#include "format/comments.h"
#include "format/log/pattern.h"
#include "format/log/text.h"
#include "format/log/w3c_columns.h"

const struct log_format *log_format_of(const struct dialect_options *options)
{
    switch (options->format) {
    case FROM_AUTO:
        return options->pattern ? &log_pattern : NULL;
    case FROM_ACCESS_LOG:
        return &log_access;
    case FROM_LOGFMT:
        return &log_logfmt;
    case FROM_SYSLOG:
        return &log_syslog;
    case FROM_W3C:
        return &log_w3c;
    default:
        return NULL;
    }
}

void log_reader_resume(struct log_reader *reader, const struct log_state *state)
{
    reader->state = *state;
    w3c_columns_discard(&reader->columns);
}

enum scan_result log_reader_read(struct log_reader *reader, const struct dialect *dialect,
                                 struct slice line, struct error *error)
{
    line = text_bare_line(line);
    if (!slice_trim(line).size)
        return SCAN_BLANK;
    reader->options = &dialect->options;
    reader->json.size = reader->scratch.size = 0;
    reader->copies = 1;
    fields_clear(&reader->fields);
    return dialect->log->read(reader, line, error);
}

void log_reader_release(struct log_reader *reader)
{
    buffer_release(&reader->json);
    buffer_release(&reader->scratch);
    fields_release(&reader->fields);
    line_pattern_free(reader->pattern);
    w3c_columns_discard(&reader->columns);
}

enum scan_result log_refuse_line(struct slice line, const char *what, struct error *error)
{
    error_write(error, ERROR_DATA, "%s is not %s; %s", phrase_quoted(line).text, what,
                comment_is_likely(line) ? "skip such lines with --comment TEXT" : "check --from");
    return SCAN_BAD;
}
