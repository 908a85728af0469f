/* Syslog as records. Three things reach back to earlier lines: the year, "last message repeated N
 * times", and the indented lines with which journalctl continues a message. */
#include "format/json/write.h"
#include "format/log/reader.h"
#include "format/log/syslog_line.h"
#include "format/log/text.h"

enum {
    MOST_REPEATS = 100000000
};

static const char *const facilities[] = {
    "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
    "uucp",   "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",
    "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};

static const char *const severities[] = {"emerg",   "alert",  "crit", "err",
                                         "warning", "notice", "info", "debug"};

static struct value or_null(enum value_type type, struct slice text)
{
    return text.size ? value_of(type, text) : value_null();
}

static void add_time(struct log_reader *reader, const struct syslog_stamp *stamp)
{
    struct slice text = stamp->text;
    if (stamp->date.year)
        text = syslog_stamp_spell(stamp, &reader->fields.arena);
    fields_add(&reader->fields, SLICE("time"), or_null(VALUE_CELL, text));
}

static void write_record(struct log_reader *reader, const struct syslog_line *line)
{
    struct field_list *fields = &reader->fields;
    bool has_priority = line->priority >= 0;
    const char *facility = has_priority ? facilities[line->priority / 8] : "";
    const char *severity = has_priority ? severities[line->priority % 8] : "";
    if (line->data.size)
        syslog_line_write_data(&reader->scratch, line->data, &fields->arena);
    add_time(reader, &line->stamp);
    fields_add(fields, SLICE("host"), or_null(VALUE_TEXT, line->host));
    fields_add(fields, SLICE("program"), or_null(VALUE_TEXT, line->program));
    fields_add(fields, SLICE("pid"), or_null(VALUE_CELL, line->pid));
    fields_add(fields, SLICE("facility"), or_null(VALUE_TEXT, slice_of(facility)));
    fields_add(fields, SLICE("severity"), or_null(VALUE_TEXT, slice_of(severity)));
    fields_add(fields, SLICE("msgid"), or_null(VALUE_TEXT, line->message_id));
    fields_add(fields, SLICE("data"), or_null(VALUE_NESTED, buffer_slice(&reader->scratch)));
    fields_add(fields, SLICE("message"), or_null(VALUE_TEXT, line->message));
    json_write_object(&reader->json, fields->items, fields->count);
}

static void follow_year(struct log_state *state, struct syslog_stamp *stamp, struct doubts *doubts)
{
    if (state->year.year && syslog_stamp_lacks_year(stamp))
        stamp->date.year = year_tracker_advance(&state->year, stamp->date.month, doubts);
}

static bool check_date(const struct log_reader *reader, const struct syslog_stamp *stamp,
                       struct error *error)
{
    struct date date = stamp->date;
    if (syslog_stamp_lacks_year(stamp) && reader->options->needs_year)
        return error_data(error, "time: %s has no year; give that of the first line with --year",
                          phrase_quoted(stamp->text).text);
    if (date.year && date.day > calendar_month_length(date.year, date.month))
        return error_data(error, "time: %s is no day of %d; check --year",
                          phrase_quoted(stamp->text).text, date.year);
    return true;
}

static bool recall_message(const struct log_state *state, struct syslog_line *earlier)
{
    return state->kept[KEPT_MESSAGE].size && syslog_line_parse(state->kept[KEPT_MESSAGE], earlier);
}

/* Makes `line` the message that it says was repeated, at its own time. Where several hosts share a
 * file, the line before may be another's. */
static void resolve_repeat(const struct log_reader *reader, struct syslog_line *line)
{
    struct syslog_line earlier;
    if (!recall_message(&reader->state, &earlier) ||
        (line->host.size && !slice_equal(line->host, earlier.host))) {
        doubts_raise(reader->doubts,
                     "%s does not follow the message that it repeats, so it is one record as it "
                     "stands, and the repeats are not counted",
                     phrase_quoted(line->message).text);
        line->repeats = 1;
        return;
    }
    earlier.stamp = line->stamp;
    earlier.repeats = line->repeats;
    *line = earlier;
}

/* An indented line has all but its message from the line that it continues. */
static bool parse_continuation(const struct log_state *state, struct slice text,
                               struct syslog_line *line)
{
    if (!text_take_blanks(&text).size || !recall_message(state, line))
        return false;
    struct year_tracker year = state->year;
    if (year.year && syslog_stamp_lacks_year(&line->stamp))
        line->stamp.date.year = year_tracker_advance(&year, line->stamp.date.month, NULL);
    line->message = text;
    line->repeats = 1;
    return true;
}

static enum scan_result read_line(struct log_reader *reader, struct slice text, struct error *error)
{
    struct syslog_line line;
    if (syslog_line_parse(text, &line)) {
        follow_year(&reader->state, &line.stamp, reader->doubts);
        if (line.repeats_last)
            resolve_repeat(reader, &line);
        else
            reader->state.kept[KEPT_MESSAGE] = text;
    } else if (syslog_line_is_remark(text)) {
        return SCAN_BLANK;
    } else if (!parse_continuation(&reader->state, text, &line)) {
        return log_refuse_line(text, "a line of syslog, with a time, a host and a message", error);
    }
    if (!check_date(reader, &line.stamp, error))
        return SCAN_BAD;
    if (line.repeats < 1 || line.repeats > MOST_REPEATS) {
        error_write(error, ERROR_DATA,
                    "%s: the count of repeats is not from 1 to the limit of 100,000,000",
                    phrase_quoted(text).text);
        return SCAN_BAD;
    }
    reader->copies = (uint64_t)line.repeats;
    write_record(reader, &line);
    return SCAN_RECORD;
}

/* Only a change of month matters, so a line that starts as the last one did is passed over. */
static void skim_months(struct log_state *state, struct slice block)
{
    struct slice month = {0};
    while (block.size) {
        struct slice text = slice_take_line(&block);
        struct syslog_line line;
        if (month.size && slice_starts_with(text, month))
            continue;
        if (!syslog_line_parse(text_bare_line(text), &line) ||
            !syslog_stamp_lacks_year(&line.stamp))
            continue;
        follow_year(state, &line.stamp, NULL);
        month = slice_between(text.data, line.stamp.text.data + strlen("Jan"));
    }
}

static void skim_last_message(struct log_state *state, struct slice block)
{
    while (block.size) {
        const char *newline = memrchr(block.data, '\n', block.size);
        const char *start = newline ? newline + 1 : block.data;
        struct slice text = text_bare_line(slice_between(start, slice_end(block)));
        struct syslog_line line;
        if (syslog_line_parse(text, &line) && !line.repeats_last) {
            state->kept[KEPT_MESSAGE] = text;
            return;
        }
        block = slice_between(block.data, newline ? newline : start);
    }
}

static void skim(struct log_state *state, struct slice block)
{
    if (state->year.year)
        skim_months(state, block);
    skim_last_message(state, block);
}

const struct log_format log_syslog = {.name = "syslog", .read = read_line, .skim = skim};
