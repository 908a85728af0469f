/* Gives the whole records of one file, from where it was left to the end that was seen. */
#ifndef ETIDE_FOLLOW_FILES_READER_H
#define ETIDE_FOLLOW_FILES_READER_H

#include "follow/files/layout.h"
#include "follow/files/tracked.h"
#include "follow/source.h"

/* Begin one with a designated initialiser that sets the members up to `is_one_of_many`. It must not
 * move. */
struct record_reader {
    struct tracked_file *file; /* Its `taken` moves on as records are taken. */
    const struct follow_request *request;
    struct shape_table *shapes;
    /* It is one of very many, and most will wait. So it reads little, and then closes the file
     * until more is wanted. */
    bool is_one_of_many;

    struct layout layout;
    struct content content;
    bool is_started;
    bool is_finished; /* Nothing will be added to the file. */
    struct buffer heading;
    bool has_changed_heading;

    struct marker marker; /* Of all that comes before the unused text. */
    struct buffer text;
    size_t used, piece_size; /* Within `text`. The piece is 0 until it has been found. */
    bool has_added_end;      /* The last byte of `text` is not the file's. */
};

/* PEEK_STALLED means that the file has changed, and must be looked at again. */
enum peek_result record_reader_peek(struct record_reader *reader, struct piece *piece,
                                    struct error *error);
void record_reader_take(struct record_reader *reader, size_t size);

/* After PEEK_END: whether the file ends within a record, or is a Parquet file with no footer. */
bool record_reader_has_rest(const struct record_reader *reader);

/* If so, why that waits. It follows the file's name. */
struct phrase record_reader_explain_rest(const struct record_reader *reader);

void record_reader_release(struct record_reader *reader);

#endif
