#include "format/json/words.h"

struct slice json_bare_word(struct slice text)
{
    size_t sign = text.size && (*text.data == '-' || *text.data == '+'), size = sign;
    while (size < text.size && is_letter(text.data[size]))
        size++;
    return (struct slice){text.data, size > sign ? size : 0};
}

bool json_word_is_float(struct slice word)
{
    if (word.size && !is_letter(*word.data))
        word = slice_from(word, 1);
    return slice_equal_ignoring_case(word, SLICE("nan")) ||
           slice_equal_ignoring_case(word, SLICE("inf")) ||
           slice_equal_ignoring_case(word, SLICE("infinity"));
}

/* The size of the string that `text` starts with, quotes included. */
static size_t string_size(struct slice text)
{
    size_t size = 1;
    while (size < text.size && text.data[size] != '"')
        size += text.data[size] == '\\' ? 2 : 1;
    return MIN(size + 1, text.size);
}

bool json_replace_null_words(struct buffer *out, struct slice text, struct text_list markers)
{
    bool found = false;
    while (text.size) {
        struct slice word = json_bare_word(text);
        size_t size = *text.data == '"' ? string_size(text) : MAX(word.size, 1);
        bool is_json = slice_equal(word, SLICE("true")) || slice_equal(word, SLICE("false"));
        bool is_marker = word.size && !is_json && text_list_find(markers, word) >= 0;
        buffer_add(out, is_marker ? SLICE("null") : (struct slice){text.data, size});
        found |= is_marker;
        text = slice_from(text, size);
    }
    return found;
}
