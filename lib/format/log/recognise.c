#include "format/log/recognise.h"

#include "format/log/access.h"
#include "format/log/logfmt.h"
#include "format/log/syslog_line.h"
#include "format/log/text.h"
#include "format/log/w3c_columns.h"

enum {
    MOST_DIRECTIVES = 20
};

bool log_may_be_guessed(const struct dialect_options *options)
{
    return !options->format && !options->is_carried && !dialect_delimited_option(options);
}

/* Takes a line that any line end has ended, as the search for a header does. */
static bool take_whole_line(struct slice *text, bool ended, struct slice *line)
{
    size_t size = 0;
    while (size < text->size && text->data[size] != '\n' && text->data[size] != '\r')
        size++;
    if (size == text->size && !ended)
        return false;
    *line = text_take(text, size);
    text_take_blanks(text);
    return true;
}

/* Names with a delimiter between them are also a header that delimited text may have. */
static bool names_fields(struct log_state *state, struct slice line)
{
    if (slice_starts_with(line, SLICE("#fields\t")))
        return true;
    w3c_take_directive(state, line);
    struct slice names = state->kept[KEPT_FIELDS];
    bool is_delimited = false;
    for (const char *delimiter = ",;|\t"; *delimiter; delimiter++)
        is_delimited |= slice_count(names, *delimiter) > 0;
    return names.size && (state->kept[KEPT_SEPARATOR].size || !is_delimited);
}

/* A directive has no blank after its #, which most comments have. */
static bool is_directive(struct slice line)
{
    return line.size > 1 && line.data[0] == '#' && is_letter(line.data[1]);
}

/* A header of delimited text may start with # too, and the row below it must not be waited for. */
static bool starts_directives(struct slice line)
{
    if (!is_directive(line))
        return false;
    size_t size = 1;
    while (size < line.size &&
           (is_letter(line.data[size]) || line.data[size] == '-' || line.data[size] == ' '))
        size++;
    struct slice rest = slice_from(line, size);
    bool is_zeek = slice_starts_with(line, SLICE("#fields\t")) ||
                   (slice_starts_with(line, SLICE("#separator")) && slice_count(line, '\\'));
    return is_zeek || text_starts_with(rest, ':');
}

bool log_recognise(struct slice text, bool ended, const struct log_format **format)
{
    struct slice line;
    *format = NULL;
    if (!take_whole_line(&text, ended, &line))
        return false;
    if (access_log_is_likely(line))
        *format = &log_access;
    if (!starts_directives(line))
        return true;
    struct log_state state = {0};
    for (size_t count = 0; count < MOST_DIRECTIVES && is_directive(line); count++) {
        if (names_fields(&state, line)) {
            *format = &log_w3c;
            break;
        }
        if (!take_whole_line(&text, ended, &line))
            return false;
    }
    return true;
}

const struct log_format *log_resembled_by(struct slice line)
{
    struct syslog_line syslog;
    if (access_log_is_likely(line))
        return &log_access;
    if (slice_starts_with(line, SLICE("#fields\t")) || slice_starts_with(line, SLICE("#Fields:")))
        return &log_w3c;
    if (syslog_line_is_remark(line))
        return &log_syslog;
    if (syslog_line_parse(line, &syslog) && (syslog.message.size || syslog.priority >= 0))
        return &log_syslog;
    return logfmt_is_likely(line) ? &log_logfmt : NULL;
}
