/* Makes sure that a header and its rows are read back as they were written. Most rows are left as
 * they are; one that the reader would take for something else gets the mark of csv/judge.h. */
#ifndef ETIDE_FORMAT_CSV_PROTECT_H
#define ETIDE_FORMAT_CSV_PROTECT_H

#include "format/csv/units.h"
#include "format/csv/write.h"

/* Begin with `{.comments = comments}`, and add the header before any row. */
struct csv_protector {
    struct text_list comments; /* Those of --comment, with which no line may start. Borrowed. */

    struct csv_heading heading;
    struct csv_judge judge;
    struct csv_units_check units;
    struct buffer copy;
    struct arena names;
    char guessed_delimiter; /* The one that the reader takes a single column to have. */
    bool checks_every_row;
    bool follows_separator_line; /* The header is spelled like a `sep=` line. */
    bool follows_split_row;      /* In a single column, the last row had a delimiter. */
    size_t rows;
};

/* Appends the header's line. */
void csv_protector_add_header(struct csv_protector *protector, struct text_list names,
                              struct csv_style style, struct buffer *out);

/* Whether what it does with a row no longer depends on the rows before. */
static inline bool csv_protector_is_settled(const struct csv_protector *protector)
{
    return csv_units_check_is_done(&protector->units) && protector->heading.names.count != 1;
}

/* Makes one that has just been given the same header go on as a settled one does. */
static inline void csv_protector_follow(struct csv_protector *protector,
                                        const struct csv_protector *settled)
{
    protector->units.rows = settled->units.rows;
    protector->checks_every_row = settled->checks_every_row;
}

void csv_protector_check_row(struct csv_protector *protector, struct buffer *out, size_t start);

/* Ends the row that `out` holds from `start` on. */
ALWAYS_INLINE void csv_protector_end_row(struct csv_protector *protector, struct buffer *out,
                                         size_t start, bool may_span_lines)
{
    struct slice row = {out->data + start, out->size - start};
    if (UNLIKELY(protector->checks_every_row || csv_sieve_catches(&protector->heading.sieve, row) ||
                 (may_span_lines && memchr(row.data, '\n', row.size))))
        csv_protector_check_row(protector, out, start);
    buffer_add_byte(out, '\n');
}

void csv_protector_release(struct csv_protector *protector);

#endif
