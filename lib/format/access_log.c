#include "format/access_log.h"

#include "format/json/write.h"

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
    FIELDS
};

static const char *const names[FIELDS] = {"ip",     "ident",   "user",     "time",
                                          "method", "path",    "protocol", "status",
                                          "bytes",  "referer", "agent",    "extra"};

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
        parts[METHOD] = take_until(&request, SLICE(" "));
    const char *space = memrchr(request.data, ' ', request.size);
    if (space)
        parts[PROTOCOL] = slice_between(space + 1, slice_end(request));
    parts[PATH] = slice_between(request.data, space ? space : slice_end(request));
}

static bool split_line(struct slice rest, struct slice *parts, struct arena *arena)
{
    struct slice request;
    parts[IP] = take_until(&rest, SLICE(" "));
    parts[IDENT] = take_until(&rest, SLICE(" "));
    parts[USER] = take_until(&rest, SLICE(" ["));
    parts[TIME] = take_until(&rest, SLICE("] "));
    if (!take_quoted(&rest, &request, arena))
        return false;
    split_request(request, parts);
    parts[STATUS] = take_until(&rest, SLICE(" "));
    parts[BYTES] = take_until(&rest, SLICE(" "));
    for (int i = REFERER; i <= AGENT; i++)
        if (slice_starts_with(rest, SLICE("\"")) && !take_quoted(&rest, &parts[i], arena))
            return false;
    parts[EXTRA] = rest;
    return parts[BYTES].size > 0;
}

bool access_log_to_json(struct buffer *out, struct slice line, struct error *error)
{
    struct slice parts[FIELDS] = {{0}};
    struct field fields[FIELDS];
    struct arena arena = {0};
    bool read = split_line(line, parts, &arena);
    for (int i = 0; i < FIELDS; i++) {
        bool null = !parts[i].size || slice_equal(parts[i], SLICE("-"));
        fields[i] = (struct field){
            slice_of(names[i]),
            null ? value_null()
                 : value_of(i == STATUS || i == BYTES ? VALUE_CELL : VALUE_TEXT, parts[i])};
    }
    if (read)
        json_write_object(out, fields, FIELDS);
    arena_release(&arena);
    return read || error_data(error, "%s is not a line of an access log; check --from",
                              phrase_quoted(line).text);
}
