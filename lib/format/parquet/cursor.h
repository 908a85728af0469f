/* Goes through the entries of one column chunk, a page at a time. An entry has a repetition and a
 * definition level, and a value if that is the leaf's own. */
#ifndef ETIDE_FORMAT_PARQUET_CURSOR_H
#define ETIDE_FORMAT_PARQUET_CURSOR_H

#include "format/parquet/expand.h"
#include "format/parquet/footer.h"
#include "format/parquet/hybrid.h"

struct page_cursor {
    const struct parquet_file *file;
    const struct data_type *leaf;
    struct error *failure; /* Filled unless it has been already. The cursor is then at its end. */

    bool has_entry; /* It has been peeked, and has these levels. */
    unsigned repetition, definition;
    size_t dictionary_count;
    int64_t index; /* In the dictionary, of the value last taken; or -1. */

    uint64_t offset, chunk_left, page_left;
    int64_t codec;
    enum {
        VALUES_PLAIN,
        VALUES_INDEXED,
        VALUES_BITS,
        VALUES_EXPANDED
    } form;
    struct hybrid repetitions, definitions, codes;
    struct byte_reader plain;
    struct expansion expansion;
    struct slice *dictionary;
    size_t dictionary_capacity;
    struct buffer stored, page, dictionary_page;
    struct arena arena;
};

/* All three are borrowed. The cursor can then be opened on one chunk after another. */
void page_cursor_init(struct page_cursor *cursor, const struct parquet_file *file,
                      const struct data_type *leaf, struct error *failure);
void page_cursor_open(struct page_cursor *cursor, const struct thrift *chunk);
void page_cursor_release(struct page_cursor *cursor);

/* Notes in `failure` that the column is damaged, and returns false. */
bool page_cursor_fail(struct page_cursor *cursor, const char *what);

bool page_cursor_next_page(struct page_cursor *cursor, uint64_t *skippable);

/* False at the end. */
static inline bool page_cursor_peek(struct page_cursor *cursor)
{
    if (cursor->has_entry)
        return true;
    if (UNLIKELY(!cursor->page_left) && !page_cursor_next_page(cursor, &(uint64_t){0}))
        return false;
    cursor->page_left--;
    cursor->repetition = hybrid_next(&cursor->repetitions);
    cursor->definition = hybrid_next(&cursor->definitions);
    if (UNLIKELY(cursor->repetitions.reader.damaged || cursor->definitions.reader.damaged ||
                 cursor->repetition > cursor->leaf->repeats ||
                 cursor->definition > cursor->leaf->defined))
        return page_cursor_fail(cursor, "levels");
    cursor->has_entry = true;
    return true;
}

/* Passes the peeked entry. False if it has no value. The bytes last until the next peek. */
bool page_cursor_take(struct page_cursor *cursor, struct slice *bytes);

/* Passes up to `most` rows of this page, for as long as `(memos[index] & mask) == mark` for their
 * indexes in the dictionary. Returns how many; it may stop sooner. */
uint64_t page_cursor_pass_marked(struct page_cursor *cursor, uint64_t most,
                                 const unsigned char *memos, unsigned mask, unsigned mark);

/* Pages that are passed whole are not read. */
void page_cursor_skip_rows(struct page_cursor *cursor, uint64_t rows);

#endif
