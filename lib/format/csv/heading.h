/* What a file's header line says about the rows below it. The reader makes one from the header that
 * it finds, and the writer from the one that it writes, so that both judge a row alike. It does not
 * change once made. */
#ifndef ETIDE_FORMAT_CSV_HEADING_H
#define ETIDE_FORMAT_CSV_HEADING_H

#include "base/buffer.h"
#include "base/map.h"
#include "format/csv/lexer.h"

/* A set of pairs of bytes, in either case. It may also seem to hold a pair that was never added. */
struct byte_pairs {
    uint32_t seconds[128];
};

static inline bool byte_pairs_have(const struct byte_pairs *pairs, char first, char second)
{
    return pairs->seconds[first & 127] >> (second & 31) & 1;
}

void byte_pairs_add(struct byte_pairs *pairs, char first, char second);

/* Set the fields above `index`, which are borrowed, and call csv_heading_init. */
struct csv_heading {
    struct csv_rules rules;
    struct text_list names, nulls;
    bool is_unquoted;    /* It is a line of the file, and quotes no more than the tools would. */
    bool ends_in_return; /* Its line ends in CRLF. */

    struct buffer line;        /* As it is in the file, without its line end. */
    struct map index;          /* The first column of each name, whatever its case and padding. */
    int *namesakes;            /* For each column, the next one of that name, or -1. */
    uint64_t name_sizes;       /* Bit N is set if a name has N bytes, modulo 64. */
    struct byte_pairs starts;  /* How a row may start if it is not data, */
    struct byte_pairs endings; /* and how it may end. */
};

void csv_heading_init(struct csv_heading *heading, struct slice line);
void csv_heading_release(struct csv_heading *heading);

/* Sets columns[i] to the column that cell i of `row` names, or to -1. No column is given twice. */
void csv_heading_match(const struct csv_heading *heading, const struct csv_row *row, int *columns,
                       struct arena *scratch);

/* Whether the tools would write this text without quotes under any delimiter that is recognised. */
bool csv_is_plain_text(struct slice text, char delimiter);

bool csv_name_starts_json(struct slice name);

/* Whether a header that starts with this name, unquoted, would not be taken for one. */
bool csv_name_hides_header(struct slice name);

/* Whether a header has a space after each delimiter, so that its file's cells are trimmed. */
bool csv_header_is_padded(const struct csv_row *header);

/* Whether a header has no quotes but those that the tools might write. */
bool csv_header_is_unquoted(const struct csv_row *header, char delimiter);

#endif
