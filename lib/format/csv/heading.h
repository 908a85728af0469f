/* What a file's header line says about the rows below it. The reader makes one from the header that
 * it finds, and the writer from the one that it writes, so that both judge a row alike. It does not
 * change once made. */
#ifndef ETIDE_FORMAT_CSV_HEADING_H
#define ETIDE_FORMAT_CSV_HEADING_H

#include "base/buffer.h"
#include "base/containers/map.h"
#include "format/csv/lexer.h"
#include "format/csv/sieve.h"

/* Set the fields above `line`, which are borrowed, and call csv_heading_init. */
struct csv_heading {
    struct csv_rules rules;
    struct text_list names, nulls;
    bool is_unquoted;    /* It is a line of the file, and quotes no more than the tools would. */
    bool ends_in_return; /* Its line ends in CRLF. */

    struct buffer line; /* As it is in the file, without its line end. */
    struct map index;   /* The first column of each name, whatever its case and padding. */
    int *namesakes;     /* For each column, the next one of that name, or -1. */
    struct csv_sieve sieve;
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
