/* The parts of a keyed table's row as state stores them, whether the table is whole in the state's
 * file or in segments. Private to the table. */
#ifndef ETIDE_STORE_ROW_ENCODING_H
#define ETIDE_STORE_ROW_ENCODING_H

#include "format/json/scan.h"
#include "store/keyed_table.h"

/* These numbers are stored. */
enum row_tag {
    TAG_END,
    TAG_DELETED,
    TAG_BARE,
    TAG_JSON,
    TAG_CELLS,
    TAG_CELLS_WITH_HEADER
};

/* TAG_CELLS for any delimited record. */
enum row_tag row_tag_of(const struct keyed_row *row);

/* The delimiter and the names of a delimited record's shape. Taking gives NULL for damage. */
void row_put_header(struct buffer *out, const struct shape *header);
const struct shape *row_take_header(struct byte_reader *reader, const struct state *state);

/* The version, the notes and any record; or in a table that holds no records, the values. */
void row_put_contents(const struct keyed_table *table, const struct keyed_row *row,
                      struct buffer *out);

/* What taking contents needs. The owner sets `header` for a delimited record. */
struct row_decoder {
    const struct keyed_table *table;
    const struct shape *header;
    struct json_checker checker;
};

/* They borrow from the reader. A table that holds no records has no tags, and gives TAG_DELETED. */
struct row_contents row_take_contents(struct row_decoder *decoder, enum row_tag tag,
                                      struct byte_reader *reader);

void row_put_payload(const struct keyed_table *table, struct keyed_row *row, struct buffer *out);
void row_take_payload(const struct keyed_table *table, struct keyed_row *row,
                      struct byte_reader *reader);

static inline size_t row_contents_size(const struct row_contents *contents)
{
    return contents->version.size + contents->notes.size + contents->record.size;
}

#endif
