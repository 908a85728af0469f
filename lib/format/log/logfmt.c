#include "format/log/logfmt.h"

#include "format/comments.h"
#include "format/json/write.h"
#include "format/log/reader.h"
#include "format/log/text.h"

struct pair {
    struct slice key, value; /* The value is without its quotes, but has its escapes. */
    bool has_value, is_quoted;
};

static struct slice take_word(struct slice *rest, char stop)
{
    size_t size = 0;
    while (size < rest->size && !is_blank(rest->data[size]) && rest->data[size] != stop)
        size++;
    return text_take(rest, size);
}

static bool take_quoted(struct slice *rest, struct slice *value)
{
    size_t size = 0;
    while (size < rest->size && rest->data[size] != '"')
        size += rest->data[size] == '\\' ? 2 : 1;
    if (size >= rest->size)
        return false;
    *value = text_take(rest, size);
    text_take(rest, 1);
    return !rest->size || is_blank(rest->data[0]);
}

/* Takes the blanks after the pair too. False if it has no key, or a quote is out of place. */
static bool take_pair(struct slice *rest, struct pair *pair)
{
    *pair = (struct pair){.key = take_word(rest, '=')};
    if (!pair->key.size || slice_count(pair->key, '"'))
        return false;
    pair->has_value = text_take_byte(rest, '=');
    pair->is_quoted = pair->has_value && text_take_byte(rest, '"');
    if (!pair->is_quoted)
        pair->value = take_word(rest, ' ');
    else if (!take_quoted(rest, &pair->value))
        return false;
    text_take_blanks(rest);
    return true;
}

static size_t size_of_json_escape(struct slice text)
{
    if (text.size >= 2 && text.data[1] && strchr("\"\\/bfnrt", text.data[1]))
        return 2;
    if (text.size >= 6 && text.data[1] == 'u' && value_hex_escape(text.data + 2) >= 0)
        return 6;
    return 0;
}

/* The escapes are JSON's. Any other backslash, as in Go's \x1b, stays in the text. */
static struct value string_of(struct slice quoted, struct log_reader *reader)
{
    if (!memchr(quoted.data, '\\', quoted.size))
        return value_of(VALUE_TEXT, quoted);
    struct buffer *text = &reader->scratch;
    text->size = 0;
    while (quoted.size) {
        size_t escape = text_starts_with(quoted, '\\') ? size_of_json_escape(quoted) : 0;
        struct slice next = text_take(&quoted, MAX(escape, 1));
        if (!escape && (*next.data == '\\' || (unsigned char)*next.data < ' '))
            buffer_printf(text, "\\u%04x", *next.data);
        else
            buffer_add(text, next);
    }
    struct value string = value_of(VALUE_STRING, buffer_slice(text));
    string.flags = VALUE_ESCAPED;
    return value_of(VALUE_TEXT,
                    arena_copy(&reader->fields.arena, value_text(&string, &reader->fields.arena)));
}

static struct value value_of_pair(const struct pair *pair, struct log_reader *reader)
{
    if (!pair->has_value)
        return value_of(VALUE_BOOLEAN, SLICE("true"));
    if (pair->is_quoted)
        return string_of(pair->value, reader);
    if (!pair->value.size || slice_equal(pair->value, SLICE("null")))
        return value_null();
    if (slice_equal(pair->value, SLICE("true")) || slice_equal(pair->value, SLICE("false")))
        return value_of(VALUE_BOOLEAN, pair->value);
    return value_of(VALUE_CELL, pair->value);
}

static enum scan_result read_line(struct log_reader *reader, struct slice line, struct error *error)
{
    struct slice bare_word = {0};
    bool has_pair = false;
    for (struct slice rest = slice_trim(line); rest.size && !comment_is_likely(line);) {
        struct slice from = rest;
        struct pair pair;
        if (!take_pair(&rest, &pair))
            return log_refuse_line(from, "KEY=VALUE or KEY=\"VALUE\", as in logfmt", error);
        has_pair |= pair.has_value;
        if (!pair.has_value && !bare_word.size)
            bare_word = pair.key;
        fields_add(&reader->fields, pair.key, value_of_pair(&pair, reader));
    }
    if (!has_pair)
        return log_refuse_line(line, "a line of logfmt, which has KEY=VALUE", error);
    if (bare_word.size)
        doubts_raise(reader->doubts,
                     "%s has no value, and was read as a field that is true; if it is a word of "
                     "some text that lacks quotes, read the lines with --pattern",
                     phrase_quoted(bare_word).text);
    json_write_object(&reader->json, reader->fields.items, reader->fields.count);
    return SCAN_RECORD;
}

static bool is_plain_key(struct slice key)
{
    for (size_t i = 0; i < key.size; i++)
        if (strchr(",;|()", key.data[i]))
            return false;
    return is_letter(key.data[0]) || key.data[0] == '_' || key.data[0] == '@';
}

bool logfmt_is_likely(struct slice line)
{
    struct pair first, next;
    if (slice_count(line, '\t') || !take_pair(&line, &first) || !first.has_value ||
        !is_plain_key(first.key))
        return false;
    while (line.size && take_pair(&line, &next))
        if (next.has_value && is_plain_key(next.key))
            return true;
    return false;
}

const struct log_format log_logfmt = {.name = "logfmt", .read = read_line};
