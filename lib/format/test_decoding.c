#include "format/test_decoding.h"

#include "base/word.h"
#include "format/json/write.h"
#include "value/number.h"

ALWAYS_INLINE bool take(struct slice *rest, const char *prefix)
{
    bool found = slice_starts_with(*rest, slice_of(prefix));
    if (found)
        *rest = slice_from(*rest, strlen(prefix));
    return found;
}

/* `stops` is one byte or two. */
ALWAYS_INLINE struct slice take_until(struct slice *rest, const char *stops)
{
    const char *end = word_find(rest->data, slice_end(*rest), word_bytes_equal, stops[0]);
    if (stops[1])
        end = word_find(rest->data, end, word_bytes_equal, stops[1]);
    struct slice taken = slice_between(rest->data, end);
    *rest = slice_from(*rest, taken.size);
    return taken;
}

ALWAYS_INLINE bool take_keyword(struct slice *rest, const char *word)
{
    struct slice after = *rest;
    bool found = take(&after, word) && (!after.size || *after.data == ' ' || *after.data == '\r');
    if (found)
        *rest = slice_trim(after);
    return found;
}

bool test_decoding_starts(struct slice line)
{
    return take_keyword(&line, "BEGIN") || take_keyword(&line, "COMMIT") ||
           take(&line, "message: transactional") ||
           (take(&line, "table ") && memmem(line.data, line.size, ": ", 2));
}

/* A message's content is not quoted, but its size is given. */
static const char *end_of_message(struct slice text)
{
    const char *end = slice_end(text), *size = memmem(text.data, text.size, ", sz: ", 6);
    struct slice rest = slice_between(size ? size + 6 : end, end);
    struct value digits = value_of(VALUE_TEXT, take_until(&rest, " "));
    struct number number;
    if (!take(&rest, " content:") || !number_parse_short(&digits, &number) ||
        (size_t)number.coefficient > rest.size)
        return NULL;
    return memchr(rest.data + number.coefficient, '\n', rest.size - (size_t)number.coefficient);
}

static inline uint64_t marks_quotes_or(uint64_t word, char byte)
{
    return word_bytes_equal(word, '\'') | word_bytes_equal(word, '"') |
           word_bytes_equal(word, byte);
}

const char *test_decoding_end(struct slice text)
{
    if (slice_starts_with(text, SLICE("message: ")))
        return end_of_message(text);
    const char *end = slice_end(text);
    for (const char *at = text.data; (at = word_find(at, end, marks_quotes_or, '\n')) < end; at++) {
        if (*at == '\n')
            return at;
        at = word_find(at + 1, end, word_bytes_equal, *at);
        if (at == end)
            break;
    }
    return NULL;
}

/* A doubled quote stands for one, and only then is the result in `text`. Its data is NULL if the
 * quote is never closed. */
static struct slice take_quoted(struct slice *rest, struct buffer *text)
{
    const char quote = *rest->data, *end = slice_end(*rest);
    text->size = 0;
    for (const char *start = rest->data + 1;;) {
        const char *close = word_find(start, end, word_bytes_equal, quote);
        *rest = slice_between(close + (close < end), end);
        if (close == end)
            return (struct slice){0};
        bool is_doubled = rest->size && *rest->data == quote;
        if (!is_doubled && !text->size)
            return slice_between(start, close);
        buffer_add(text, slice_between(start, close + is_doubled));
        if (!is_doubled)
            return buffer_slice(text);
        start = close + 2;
    }
}

ALWAYS_INLINE bool add_name(struct buffer *out, struct slice *rest, const char *stops,
                            struct buffer *scratch)
{
    struct slice name = slice_starts_with(*rest, SLICE("\"")) ? take_quoted(rest, scratch)
                                                              : take_until(rest, stops);
    if (name.size)
        json_write_text(out, name);
    return name.size;
}

/* A type may hold brackets, and in quotes anything. */
static bool add_type(struct buffer *out, struct slice *rest, struct buffer *scratch)
{
    const char *start = rest->data;
    while (rest->size && !take(rest, "]:")) {
        if (*rest->data == '"')
            take_quoted(rest, scratch);
        else
            *rest = slice_between(word_find(rest->data + 1, slice_end(*rest), marks_quotes_or, ']'),
                                  slice_end(*rest));
    }
    if (!rest->size)
        return false;
    buffer_add(out, SLICE(",\"type\":"));
    json_write_text(out, slice_between(start, rest->data - strlen("]:")));
    return true;
}

static bool is_literal(struct slice text)
{
    return slice_equal(text, SLICE("null")) || slice_equal(text, SLICE("true")) ||
           slice_equal(text, SLICE("false")) ||
           (text.size && number_json_length(text) == text.size);
}

/* name[type]:value */
static bool add_column(struct buffer *out, struct slice *rest, struct buffer *scratch)
{
    size_t start = out->size;
    if (out->data[start - 1] != '[')
        buffer_add_byte(out, ',');
    buffer_add(out, SLICE("{\"name\":"));
    if (!add_name(out, rest, "[", scratch) || !take(rest, "[") || !add_type(out, rest, scratch))
        return false;
    if (slice_starts_with(*rest, SLICE("B'")))
        *rest = slice_from(*rest, 1);
    bool quoted = *rest->data == '\'';
    struct slice text = quoted ? take_quoted(rest, scratch) : take_until(rest, " \r");
    if (!text.data)
        return false;
    buffer_add(out, SLICE(",\"value\":"));
    if (!quoted && is_literal(text))
        buffer_add(out, text);
    else
        json_write_text(out, text);
    buffer_add_byte(out, '}');
    if (!quoted && slice_equal(text, SLICE("unchanged-toast-datum")))
        out->size = start;
    *rest = slice_trim(*rest);
    return true;
}

static bool add_tuple(struct buffer *out, struct slice opening, struct slice *rest,
                      struct buffer *scratch)
{
    if (take(rest, "(no-tuple-data)"))
        return true;
    buffer_add(out, opening);
    while (rest->size && !take(rest, "new-tuple: "))
        if (!add_column(out, rest, scratch))
            return false;
    buffer_add_byte(out, ']');
    return true;
}

static bool add_table(struct buffer *out, struct slice *rest, struct buffer *scratch)
{
    buffer_add(out, SLICE("\"schema\":"));
    if (!add_name(out, rest, ".", scratch) || !take(rest, "."))
        return false;
    buffer_add(out, SLICE(",\"table\":"));
    return add_name(out, rest, ":,", scratch);
}

static void add_action(struct buffer *out, int letter)
{
    buffer_add(out, SLICE("\"action\":\""));
    buffer_add_byte(out, (char)letter);
    buffer_add_byte(out, '"');
}

/* One TRUNCATE may name several tables; those after the first go in "also". */
static bool add_change(struct buffer *out, struct slice rest, struct buffer *scratch)
{
    if (!add_table(out, &rest, scratch))
        return false;
    bool several = slice_starts_with(rest, SLICE(", "));
    for (const char *opening = ",\"also\":[{"; take(&rest, ", "); opening = "},{") {
        buffer_add(out, slice_of(opening));
        if (!add_table(out, &rest, scratch))
            return false;
    }
    if (several)
        buffer_add(out, SLICE("}]"));
    buffer_add_byte(out, ',');
    add_action(out, rest.size > 2 && is_letter(rest.data[2]) ? rest.data[2] : '?');
    if (take(&rest, ": TRUNCATE:"))
        return true;
    bool deletes = take(&rest, ": DELETE:");
    if (!deletes && !take(&rest, ": INSERT:") && !take(&rest, ": UPDATE:"))
        return false;
    rest = slice_trim(rest);
    if ((deletes || take(&rest, "old-key: ")) &&
        !add_tuple(out, SLICE(",\"identity\":["), &rest, scratch))
        return false;
    return deletes || add_tuple(out, SLICE(",\"columns\":["), &rest, scratch);
}

/* What follows BEGIN or COMMIT: perhaps a number, and perhaps "(at TIME)". */
static void add_mark(struct buffer *out, char action, struct slice rest)
{
    struct slice number = take_until(&rest, " (");
    add_action(out, action);
    if (number.size) {
        buffer_add(out, SLICE(",\"xid\":"));
        json_write_text(out, number);
    }
    rest = slice_trim(rest);
    if (!take(&rest, "(at "))
        return;
    buffer_add(out, SLICE(",\"timestamp\":"));
    json_write_text(out, take_until(&rest, ")"));
}

bool test_decoding_to_json(struct buffer *out, struct slice record, struct error *error)
{
    struct buffer scratch = {0};
    struct slice rest = record;
    bool read = true;
    buffer_add_byte(out, '{');
    if (take_keyword(&rest, "BEGIN"))
        add_mark(out, 'B', rest);
    else if (take_keyword(&rest, "COMMIT"))
        add_mark(out, 'C', rest);
    else if (take(&rest, "message: "))
        add_action(out, 'M');
    else
        read = take(&rest, "table ") && add_change(out, rest, &scratch);
    buffer_add_byte(out, '}');
    if (scratch.data)
        buffer_release(&scratch);
    return read ||
           error_data(error, "%s is not a whole record of test_decoding; is the log cut short?",
                      phrase_quoted(record).text);
}
