#include "format/log/syslog_line.h"

#include "format/json/write.h"
#include "format/log/text.h"

enum {
    MOST_PRIORITY = 191,
    MOST_SPACED_PROGRAM = 48
};

/* Over TCP, a message's length may come before it. */
static int take_priority(struct slice *rest)
{
    struct slice ahead = *rest;
    if (text_take_digits(&ahead).size && !text_take_byte(&ahead, ' '))
        return -1;
    int priority = text_take_byte(&ahead, '<') ? text_take_number(&ahead) : -1;
    if (priority < 0 || priority > MOST_PRIORITY || !text_take_byte(&ahead, '>'))
        return -1;
    *rest = ahead;
    return priority;
}

bool syslog_line_take_start(struct slice *rest, struct syslog_line *line)
{
    *line = (struct syslog_line){.priority = take_priority(rest), .repeats = 1};
    line->is_rfc_5424 = text_take_prefix(rest, SLICE("1 "));
    if (line->priority >= 0) {
        text_take_blanks(rest);
        if (line->is_rfc_5424 && text_take_prefix(rest, SLICE("- ")))
            return true;
    }
    return syslog_stamp_take(rest, &line->stamp);
}

/* RFC 5424 */

static struct slice take_part(struct slice *rest)
{
    struct slice part = text_take_until(rest, ' ');
    return slice_equal(part, SLICE("-")) ? SLICE("") : part;
}

static struct slice take_data_name(struct slice *rest)
{
    size_t size = 0;
    while (size < rest->size && !strchr("= ]\"", rest->data[size]))
        size++;
    return text_take(rest, size);
}

/* Takes ` NAME="VALUE"`, and leaves the value's escapes in it. */
static bool take_parameter(struct slice *rest, struct slice *name, struct slice *value)
{
    struct slice ahead = *rest;
    text_take_blanks(&ahead);
    *name = take_data_name(&ahead);
    if (!name->size || !text_take_prefix(&ahead, SLICE("=\"")))
        return false;
    size_t size = 0;
    while (size < ahead.size && ahead.data[size] != '"')
        size += ahead.data[size] == '\\' ? 2 : 1;
    if (size >= ahead.size)
        return false;
    *value = text_take(&ahead, size);
    *rest = slice_from(ahead, 1);
    return true;
}

static bool take_data(struct slice *rest, struct slice *data)
{
    const char *start = rest->data;
    struct slice name, value;
    while (text_take_byte(rest, '[')) {
        if (!take_data_name(rest).size)
            return false;
        while (take_parameter(rest, &name, &value))
            continue;
        text_take_blanks(rest);
        if (!text_take_byte(rest, ']'))
            return false;
    }
    *data = slice_between(start, rest->data);
    return data->size || text_take_byte(rest, '-');
}

/* A backslash before any other character is an ordinary one. */
static struct slice unescape(struct slice value, struct arena *arena)
{
    char *start = arena_alloc(arena, value.size), *to = start;
    for (const char *at = value.data, *end = slice_end(value); at < end; at++) {
        at += *at == '\\' && at + 1 < end && (at[1] == '"' || at[1] == '\\' || at[1] == ']');
        *to++ = *at;
    }
    return slice_between(start, to);
}

void syslog_line_write_data(struct buffer *out, struct slice data, struct arena *arena)
{
    buffer_add_byte(out, '{');
    while (text_take_byte(&data, '[')) {
        json_write_text(out, take_data_name(&data));
        buffer_add(out, SLICE(":{"));
        struct slice name, value;
        for (bool is_first = true; take_parameter(&data, &name, &value); is_first = false) {
            if (!is_first)
                buffer_add_byte(out, ',');
            json_write_text(out, name);
            buffer_add_byte(out, ':');
            struct value cell = value_of(VALUE_CELL, unescape(value, arena));
            json_write_value(out, &cell);
        }
        text_take_until(&data, ']');
        buffer_add(out, data.size ? SLICE("},") : SLICE("}"));
    }
    buffer_add_byte(out, '}');
}

static bool parse_rfc_5424(struct slice rest, struct syslog_line *line)
{
    line->host = take_part(&rest);
    line->program = take_part(&rest);
    line->pid = take_part(&rest);
    line->message_id = take_part(&rest);
    if (!take_data(&rest, &line->data) || (rest.size && !text_take_byte(&rest, ' ')))
        return false;
    text_take_byte(&rest, ' '); /* rsyslog keeps the one that followed a tag's colon. */
    text_take_prefix(&rest, SLICE(BYTE_ORDER_MARK));
    line->message = rest;
    return true;
}

/* RFC 3164 */

/* Takes "sshd[24]:", "kernel:" or "Google Chrome[35]:". Without one, all the rest is message. */
static void take_tag(struct slice *rest, struct syslog_line *line)
{
    size_t size = 0;
    bool is_spaced = false;
    for (; size < rest->size && rest->data[size] != '[' && rest->data[size] != ':'; size++) {
        is_spaced |= rest->data[size] == ' ';
        if (is_spaced && size > MOST_SPACED_PROGRAM)
            return;
    }
    struct slice ahead = *rest, program = text_take(&ahead, size), pid = {0};
    if (text_take_byte(&ahead, '[')) {
        pid = is_spaced ? text_take_digits(&ahead) : text_take_until(&ahead, ']');
        if (is_spaced && (!pid.size || !text_take_byte(&ahead, ']')))
            return;
        if (!is_spaced && (slice_end(pid) == ahead.data || slice_count(pid, ' ')))
            return;
    }
    bool has_colon = text_take_byte(&ahead, ':');
    bool is_tag = is_spaced ? has_colon && pid.size : has_colon || pid.size;
    if (!is_tag)
        return;
    text_take_byte(&ahead, ' ');
    line->program = program;
    line->pid = pid;
    *rest = ahead;
}

/* As BSD's and macOS's syslogd write it, with or without dashes around it. */
static bool read_last_repeated(struct slice text, struct syslog_line *line)
{
    text_take_prefix(&text, SLICE("--- "));
    if (!text_take_prefix(&text, SLICE("last message repeated ")))
        return false;
    struct slice count = text_take_digits(&text);
    if (!count.size || !text_take_prefix(&text, SLICE(" time")))
        return false;
    text_take_byte(&text, 's');
    text_take_prefix(&text, SLICE(" ---"));
    if (slice_trim(text).size)
        return false;
    line->repeats = text_take_number(&count);
    line->repeats_last = true;
    return true;
}

/* A message that a program has sent straight to the socket has no host. */
static bool starts_with_host(struct slice text, struct syslog_line *line)
{
    if (read_last_repeated(text, line))
        return false;
    struct slice word = text_take_until(&text, ' ');
    return !slice_ends_with(word, SLICE(":")) || slice_ends_with(word, SLICE("::"));
}

static void parse_rfc_3164(struct slice rest, struct syslog_line *line)
{
    if (starts_with_host(rest, line))
        line->host = text_take_until(&rest, ' ');
    text_take_blanks(&rest);
    take_tag(&rest, line);
    line->message = rest;
    if (!line->program.size)
        read_last_repeated(rest, line);
}

/* rsyslog writes "message repeated 5 times: [ TEXT]". */
static void read_repeated(struct syslog_line *line)
{
    struct slice text = slice_trim(line->message);
    if (!text_take_prefix(&text, SLICE("message repeated ")))
        return;
    struct slice count = text_take_digits(&text);
    if (!count.size || !text_take_prefix(&text, SLICE(" times: [")))
        return;
    text_take_byte(&text, ' ');
    text.size -= slice_ends_with(text, SLICE("]"));
    line->repeats = text_take_number(&count);
    line->message = text;
}

bool syslog_line_parse(struct slice text, struct syslog_line *line)
{
    if (!syslog_line_take_start(&text, line))
        return false;
    if (!line->is_rfc_5424)
        parse_rfc_3164(text, line);
    else if (!parse_rfc_5424(text, line))
        return false;
    read_repeated(line);
    return true;
}

bool syslog_line_is_remark(struct slice text)
{
    static const char *const starts[] = {"-- Logs begin at ", "-- Journal begins at ",
                                         "-- Boot ",          "-- Reboot --",
                                         "-- No entries --",  "-- cursor: "};
    for (size_t i = 0; text_starts_with(text, '-') && i < COUNT_OF(starts); i++)
        if (slice_starts_with(text, slice_of(starts[i])))
            return true;
    return false;
}
