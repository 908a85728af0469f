#include "format/log/access.h"

#include <arpa/inet.h>

#include "format/comments.h"
#include "format/json/write.h"
#include "format/log/reader.h"
#include "format/log/syslog_line.h"
#include "format/log/text.h"
#include "value/time/spelling.h"

enum {
    IP,
    IDENT,
    USER,
    TIME,
    METHOD,
    PATH,
    PROTOCOL,
    STATUS,
    BYTES,
    REFERER,
    AGENT,
    EXTRA,
    HOST,
    FIELDS
};

static const char *const names[FIELDS] = {"ip",    "ident",    "user",   "time",  "method",
                                          "path",  "protocol", "status", "bytes", "referer",
                                          "agent", "extra",    "host"};

/* The text before `mark`, or all of it; `rest` moves past the mark. */
static struct slice take_until(struct slice *rest, struct slice mark)
{
    const char *found = memmem(rest->data, rest->size, mark.data, mark.size),
               *end = slice_end(*rest);
    struct slice taken = slice_between(rest->data, found ? found : end);
    *rest = slice_between(found ? found + mark.size : end, end);
    return taken;
}

/* Servers write \" and \\ inside quotes. Their \xHH stays as it is: it need not be UTF-8. */
static bool take_quoted(struct slice *rest, struct slice *text, struct arena *arena)
{
    if (!slice_starts_with(*rest, SLICE("\"")))
        return false;
    char *start = arena_alloc(arena, rest->size), *to = start;
    const char *at = rest->data + 1, *end = slice_end(*rest);
    for (; at < end && *at != '"'; at++) {
        at += *at == '\\' && at + 1 < end && (at[1] == '"' || at[1] == '\\');
        *to++ = *at;
    }
    if (at == end)
        return false;
    *text = slice_between(start, to);
    *rest = slice_trim(slice_between(at + 1, end));
    return true;
}

/* What is not "METHOD PATH PROTOCOL", such as a port scanner's noise, is all path. */
static void split_request(struct slice request, struct slice *parts)
{
    if (slice_count(request, ' '))
        parts[METHOD] = text_take_until(&request, ' ');
    const char *space = memrchr(request.data, ' ', request.size);
    if (space)
        parts[PROTOCOL] = slice_between(space + 1, slice_end(request));
    parts[PATH] = slice_between(request.data, space ? space : slice_end(request));
}

/* Takes a word, quoted text, or a list such as `192.0.2.1, 10.0.0.1`, and the space after it. */
static struct slice take_item(struct slice *rest)
{
    const char *at = rest->data, *end = slice_end(*rest);
    for (bool is_quoted = false; at < end; at++) {
        is_quoted ^= *at == '"';
        if (*at == ' ' && !is_quoted && at > rest->data && at[-1] != ',')
            break;
    }
    struct slice item = slice_between(rest->data, at);
    *rest = slice_trim(slice_between(at, end));
    return item;
}

static struct slice without_enclosure(struct slice item)
{
    if (item.size < 2)
        return item;
    char first = item.data[0], last = slice_end(item)[-1];
    bool is_enclosed = (first == '"' && last == '"') || (first == '(' && last == ')');
    return is_enclosed ? (struct slice){item.data + 1, item.size - 2} : item;
}

/* An IPv4 or IPv6 address with no port, or a list. */
static bool names_clients(struct slice item)
{
    char text[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    if (slice_count(item, ','))
        return true;
    if (item.size >= sizeof text)
        return false;
    memcpy(text, item.data, item.size);
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

enum {
    MOST_ITEMS = 16
};

/* Which of the items before the time is the ident. Those after it are the user, whose name may have
 * spaces. The ident is nearly always "-". */
static size_t find_ident(const struct slice *items, size_t count)
{
    if (count <= 3)
        return 1;
    for (size_t i = count - 2; i > 0; i--)
        if (slice_equal(items[i], SLICE("-")))
            return i;
    return names_clients(items[count - 3]) ? count - 2 : 1;
}

static void add_word(struct buffer *text, struct slice word)
{
    if (text->size && word.size)
        buffer_add_byte(text, ' ');
    buffer_add(text, word);
}

/* In front of the ident come a virtual host, the addresses of X-Forwarded-For and the peer's own,
 * in any order. The client is the first address, and what else there is goes to `others`. */
static void split_front(const struct slice *items, size_t count, struct slice *parts,
                        struct buffer *others)
{
    size_t client = 0;
    while (client + 1 < count && !names_clients(items[client]))
        client++;
    for (size_t i = 0; i < count; i++) {
        struct slice item = items[i];
        if (i == client) {
            parts[IP] = text_take_until(&item, ',');
            add_word(others, slice_trim(item));
        } else if (slice_equal(item, SLICE("-"))) {
            continue;
        } else if (!parts[HOST].size && !names_clients(item)) {
            parts[HOST] = item;
        } else {
            add_word(others, item);
        }
    }
}

/* Splits all that comes before the time. */
static bool split_head(struct slice head, struct slice *parts, struct buffer *others)
{
    struct slice items[MOST_ITEMS], starts[MOST_ITEMS];
    size_t count = 0;
    for (; head.size && count < MOST_ITEMS; count++) {
        starts[count] = head;
        items[count] = without_enclosure(take_item(&head));
    }
    if (count < 2)
        return false;
    size_t ident = find_ident(items, count);
    split_front(items, ident, parts, others);
    parts[IDENT] = items[ident];
    if (ident + 1 < count)
        parts[USER] = starts[ident + 1];
    return true;
}

static bool split_line(struct slice rest, struct slice *parts, struct buffer *others,
                       struct arena *arena)
{
    struct slice request;
    if (!split_head(take_until(&rest, SLICE(" [")), parts, others))
        return false;
    parts[TIME] = take_until(&rest, SLICE("] "));
    if (!take_quoted(&rest, &request, arena))
        return false;
    split_request(request, parts);
    parts[STATUS] = text_take_until(&rest, ' ');
    parts[BYTES] = text_take_until(&rest, ' ');
    for (int i = REFERER; i <= AGENT; i++)
        if (slice_starts_with(rest, SLICE("\"")) && !take_quoted(&rest, &parts[i], arena))
            return false;
    parts[EXTRA] = rest;
    if (others->size) {
        struct buffer extra = {0};
        add_word(&extra, rest);
        add_word(&extra, buffer_slice(others));
        parts[EXTRA] = arena_copy(arena, buffer_slice(&extra));
        buffer_release(&extra);
    }
    if (slice_equal(parts[BYTES], SLICE("-"))) /* Apache's %b spells 0 so. */
        parts[BYTES] = SLICE("0");
    return parts[BYTES].size > 0;
}

static enum scan_result read_line(struct log_reader *reader, struct slice line, struct error *error)
{
    struct slice parts[FIELDS] = {{0}};
    struct field fields[FIELDS];
    if (comment_is_likely(line) ||
        !split_line(line, parts, &reader->scratch, &reader->fields.arena))
        return log_refuse_line(line, "a line of an access log", error);
    for (int i = 0; i < FIELDS; i++) {
        bool null = !parts[i].size || slice_equal(parts[i], SLICE("-"));
        enum value_type type = i == STATUS || i == BYTES ? VALUE_CELL : VALUE_TEXT;
        fields[i] =
            (struct field){slice_of(names[i]), null ? value_null() : value_of(type, parts[i])};
    }
    json_write_object(&reader->json, fields, parts[HOST].size ? FIELDS : HOST);
    return SCAN_RECORD;
}

static bool is_number(struct slice text)
{
    return text_take_digits(&text).size && !text.size;
}

bool access_log_is_likely(struct slice line)
{
    struct slice parts[FIELDS] = {{0}};
    struct arena arena = {0};
    struct buffer others = {0};
    struct clock_reading reading = {0};
    /* A server may also log through syslog, whose time and host then come first. */
    struct syslog_line wrapper;
    struct slice start = line;
    bool is_likely = !comment_is_likely(line) && !syslog_line_take_start(&start, &wrapper) &&
                     split_line(line, parts, &others, &arena) && parts[STATUS].size == 3 &&
                     is_number(parts[STATUS]) && is_number(parts[BYTES]) &&
                     time_spelling_parse(parts[TIME], &reading);
    buffer_release(&others);
    arena_release(&arena);
    return is_likely;
}

const struct log_format log_access = {.name = "access-log", .read = read_line};
