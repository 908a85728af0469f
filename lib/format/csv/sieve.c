#include "format/csv/sieve.h"

#include "base/word.h"

/* How many bytes of a word are compared. */
enum {
    SHORT_WORD = 3,
    LONG_WORD = 5
};

static void add_pair(struct byte_pairs *pairs, char first, char second)
{
    uint32_t bit = UINT32_C(1) << (second & 31);
    pairs->seconds[first & 127] |= bit;
    if (is_letter(first))
        pairs->seconds[(first ^ 0x20) & 127] |= bit;
}

void csv_sieve_add_name(struct csv_sieve *sieve, struct slice name)
{
    if (!name.size)
        return;
    const char *end = slice_end(name);
    sieve->has_odd_name |= slice_count(name, sieve->delimiter) || slice_count(name, '"') ||
                           (unsigned char)*name.data < '"';
    sieve->name_sizes |= UINT64_C(1) << name.size % 64;
    add_pair(&sieve->endings, end[-1], '"');
    if (name.size > 1) {
        add_pair(&sieve->starts, name.data[0], name.data[1]);
        add_pair(&sieve->endings, end[-2], end[-1]);
    }
    const char neighbours[] = {sieve->delimiter, ' ', '"'};
    for (size_t i = 0; name.size == 1 && i < COUNT_OF(neighbours); i++) {
        add_pair(&sieve->starts, name.data[0], neighbours[i]);
        add_pair(&sieve->endings, neighbours[i], name.data[0]);
    }
}

/* The first `size` bytes of `text`, the same in any case, and never 0. */
static inline uint64_t word_start(const char *text, size_t size)
{
    return load_short((struct slice){text, size}) | 0x20 * EACH_BYTE;
}

/* The slot of `words` that has `start`, or the empty one where it belongs. */
static inline size_t word_slot(const struct csv_sieve *sieve, uint64_t start)
{
    size_t slot = (start * UINT64_C(0x9E3779B97F4A7C15) >> 56) % COUNT_OF(sieve->words);
    while (sieve->words[slot] && sieve->words[slot] != start)
        slot = (slot + 1) % COUNT_OF(sieve->words);
    return slot;
}

static inline bool has_word(const struct csv_sieve *sieve, struct slice text, size_t size)
{
    return text.size >= size && sieve->words[word_slot(sieve, word_start(text.data, size))];
}

void csv_sieve_add_word(struct csv_sieve *sieve, struct slice word)
{
    if (!is_letter(word.data[0])) {
        csv_sieve_add_signs(sieve, word.data[0], word.data[1]);
        return;
    }
    uint64_t start = word_start(word.data, word.size < LONG_WORD ? SHORT_WORD : LONG_WORD);
    sieve->words[word_slot(sieve, start)] = start;
    add_pair(&sieve->starts, word.data[0], word.data[1]);
}

void csv_sieve_add_signs(struct csv_sieve *sieve, char first, char second)
{
    add_pair(&sieve->starts, first, second);
    add_pair(&sieve->signs, first, second);
}

void csv_sieve_add_ending(struct csv_sieve *sieve, char first, char second)
{
    add_pair(&sieve->endings, first, second);
    sieve->has_one_column = true;
}

static bool is_padding(char c)
{
    return c == '"' || is_blank(c);
}

/* `cell` may have quotes and padding. */
static inline bool may_be_name(const struct csv_sieve *sieve, struct slice cell)
{
    while (cell.size && is_padding(cell.data[0]))
        cell = slice_from(cell, 1);
    while (cell.size && is_padding(cell.data[cell.size - 1]))
        cell.size--;
    if (!(sieve->name_sizes >> cell.size % 64 & 1))
        return false;
    return cell.size < 2 || (byte_pairs_have(&sieve->starts, cell.data) &&
                             byte_pairs_have(&sieve->endings, slice_end(cell) - 2));
}

bool csv_sieve_looks_closer(const struct csv_sieve *sieve, struct slice lead)
{
    const char *end = slice_end(lead);
    if (lead.size < 2)
        return !lead.size || !is_digit(*lead.data) || sieve->name_sizes >> 1 & 1;
    if (sieve->has_odd_name)
        return true;
    if (byte_pairs_have(&sieve->starts, lead.data)) {
        if (byte_pairs_have(&sieve->signs, lead.data) || has_word(sieve, lead, LONG_WORD) ||
            has_word(sieve, lead, SHORT_WORD))
            return true;
        const char *delimiter = memchr(lead.data, sieve->delimiter, lead.size);
        if (may_be_name(sieve, slice_between(lead.data, delimiter ? delimiter : end)))
            return true;
    }
    if (!byte_pairs_have(&sieve->endings, end - 2))
        return false;
    const char *last = end;
    while (last > lead.data && last[-1] != sieve->delimiter)
        last--;
    return sieve->has_one_column || may_be_name(sieve, slice_between(last, end));
}
