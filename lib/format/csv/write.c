#include "format/csv/write.h"

#include "base/word.h"
#include "format/csv/lexer.h"
#include "value/number.h"

static bool could_be_formula(struct slice text)
{
    struct slice trimmed = slice_trim(text);
    if (trimmed.size && *trimmed.data && strchr("=+-@", *trimmed.data))
        return true;
    return text.size && (*text.data == '\t' || *text.data == '\r');
}

static inline uint64_t marks_specials(uint64_t word, char delimiter)
{
    return word_bytes_equal(word, delimiter) | word_bytes_equal(word, '"') |
           word_bytes_equal(word, '\n') | word_bytes_equal(word, '\r');
}

ALWAYS_INLINE bool needs_quotes(struct slice text, struct csv_style style)
{
    const char *end = slice_end(text);
    if (!text.size || word_find(text.data, end, marks_specials, style.delimiter) < end)
        return true;
    if (style.is_alone && slice_count(text, ','))
        return true;
    /* A spreadsheet may split on these two, which would start a new cell in mid-text. */
    return style.defuse_formulas && (slice_count(text, ';') || slice_count(text, '\t'));
}

ALWAYS_INLINE bool write_text(struct buffer *out, struct slice text, struct csv_style style,
                              bool forces_quotes)
{
    bool quoted = forces_quotes || needs_quotes(text, style);
    if (quoted)
        buffer_add_byte(out, '"');
    if (style.defuse_formulas && could_be_formula(text))
        buffer_add_byte(out, '\'');
    while (quoted) { /* Each quote in the text is doubled. */
        const char *quote = memchr(text.data, '"', text.size);
        if (!quote)
            break;
        buffer_add(out, slice_between(text.data, quote + 1));
        buffer_add_byte(out, '"');
        text = slice_between(quote + 1, slice_end(text));
    }
    buffer_add(out, text);
    if (quoted)
        buffer_add_byte(out, '"');
    return quoted;
}

bool csv_write_text(struct buffer *out, struct slice text, struct csv_style style,
                    bool forces_quotes)
{
    return write_text(out, text, style, forces_quotes);
}

static void write_with_comma(struct buffer *out, struct slice number, struct csv_style style)
{
    bool quoted = style.delimiter == ',' && slice_count(number, '.');
    buffer_repeat(out, '"', quoted);
    for (size_t i = 0; i < number.size; i++)
        buffer_add_byte(out, (char)(number.data[i] == '.' ? ',' : number.data[i]));
    buffer_repeat(out, '"', quoted);
}

/* Whether quotes must keep text from looking like an escape. A cell that looked so in the input is
 * left as it is, so that a database's export can pass through and be loaded again. */
static bool would_seem_escaped(const struct value *value, struct slice text, struct csv_style style)
{
    bool is_new =
        value->flags & VALUE_ESCAPED || (style.adds_tabs && !slice_equal(text, SLICE("\\N")));
    return UNLIKELY(is_new) && csv_looks_escaped(text, style.delimiter);
}

bool csv_write_value(struct buffer *out, const struct value *value, struct csv_style style)
{
    if (value_is_null(value))
        return false;
    bool has_semicolons = style.delimiter == ';' && !style.is_alone;
    bool keeps_comma =
        value->flags & VALUE_DECIMAL_COMMA && (has_semicolons || style.decimal == DECIMAL_COMMA);
    if (!keeps_comma && number_is_json(value)) {
        /* So that it reads back as the same number. */
        bool needs_comma = style.decimal
                               ? style.decimal == DECIMAL_COMMA
                               : has_semicolons && number_is_ambiguous(value_spelling(value));
        if (needs_comma)
            write_with_comma(out, value_spelling(value), style);
        else
            number_write_json(out, value);
        return false;
    }
    struct arena arena = {0};
    struct slice text = value_text(value, &arena);
    bool quoted = write_text(out, text, style, would_seem_escaped(value, text, style));
    if (arena.chunk)
        arena_release(&arena);
    return quoted;
}
