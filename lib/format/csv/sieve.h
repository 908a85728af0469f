/* A quick test that lets nearly every record skip csv/judge.h. It goes by how a row starts and
 * ends: first by two bytes at each end, and where those are suspect, by a few more. A zeroed sieve
 * catches only rows that are nearly blank. */
#ifndef ETIDE_FORMAT_CSV_SIEVE_H
#define ETIDE_FORMAT_CSV_SIEVE_H

#include "base/slice.h"

/* A set of pairs of bytes, in either case. It may also seem to hold a pair that was never added. */
struct byte_pairs {
    uint32_t seconds[128];
};

static inline bool byte_pairs_have(const struct byte_pairs *pairs, const char *bytes)
{
    return pairs->seconds[bytes[0] & 127] >> (bytes[1] & 31) & 1;
}

/* Begin with `{.delimiter = delimiter}`, and add what it must catch. */
struct csv_sieve {
    char delimiter;
    bool has_one_column;
    bool has_odd_name; /* One whose cell cannot be found without following quotes. */
    struct byte_pairs starts, endings;
    struct byte_pairs signs; /* The starts that are caught whatever follows. */
    uint64_t words[128];     /* A hash table of the words' first bytes, with room to spare. */
    uint64_t name_sizes;     /* Bit N is set if a name has N bytes, modulo 64. */
};

/* Catches the rows whose first or last cell is `name`. */
void csv_sieve_add_name(struct csv_sieve *sieve, struct slice name);

/* Catches the rows whose first text starts with `word`, of three bytes or more, in any case. */
void csv_sieve_add_word(struct csv_sieve *sieve, struct slice word);

/* Catches the rows whose first text starts with these two bytes. */
void csv_sieve_add_signs(struct csv_sieve *sieve, char first, char second);

/* Catches the rows of a single column that end in these two bytes. */
void csv_sieve_add_ending(struct csv_sieve *sieve, char first, char second);

/* `lead` is the row from its first text on. */
bool csv_sieve_looks_closer(const struct csv_sieve *sieve, struct slice lead);

static inline bool csv_sieve_catches(const struct csv_sieve *sieve, struct slice row)
{
    /* Past any empty cells, blanks and quotes. */
    while (row.size && UNLIKELY(*row.data == sieve->delimiter || (unsigned char)*row.data <= '"'))
        row = slice_from(row, 1);
    if (UNLIKELY(row.size < 2) || byte_pairs_have(&sieve->starts, row.data) ||
        byte_pairs_have(&sieve->endings, slice_end(row) - 2))
        return csv_sieve_looks_closer(sieve, row);
    return false;
}

#endif
