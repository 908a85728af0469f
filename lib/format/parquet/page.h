/* The pages of one column chunk, as a chain that threads share. A page's header is read when the
 * page is first reached, and its body when that is first needed, by whichever thread comes first.
 *
 * Pages count their references. Each holds its dictionary and the page after it, so whoever holds
 * one page also keeps all that have been reached from it. */
#ifndef ETIDE_FORMAT_PARQUET_PAGE_H
#define ETIDE_FORMAT_PARQUET_PAGE_H

#include <pthread.h>
#include <stdatomic.h>

#include "format/parquet/footer.h"
#include "format/parquet/hybrid.h"
#include "value/cell.h"
#include "value/time/write.h"

/* One of a file's leaves, and how its values are to be spelled. */
struct page_source {
    const struct parquet_file *file;
    struct data_type leaf;
    struct time_style style;
    bool is_never_spelled; /* Its dictionaries then have only datums. */
    bool is_key;           /* Its dictionaries' strings may have DICTIONARY_HAS_HASH. */
};

/* A byte, at first 0, in which readers can remember something about one entry of a dictionary, such
 * as whether it passed a filter. */
typedef _Atomic unsigned char dictionary_memo;

/* A flag of a cell's value: its spelling is its key, which has no point, and the cell's `time`
 * holds the hash of that. The flag must not reach an entry. */
enum {
    DICTIONARY_HAS_HASH = 1 << 15
};

/* A loaded dictionary page. An entry that cannot be spelled has a missing value in its cell. */
struct dictionary {
    size_t count;
    struct slice *datums;
    struct cell *cells;
    dictionary_memo *memos;
};

struct page {
    const struct page_source *source;
    uint64_t entries, entries_after; /* In this page, and in the rest of its chunk. */
    int64_t encoding;
    size_t size; /* Of its body, once that is loaded. */

    /* These are set by page_load. */
    struct hybrid repetitions, definitions;
    struct slice values;                 /* PACKED_PADDING follows them. */
    const struct dictionary *dictionary; /* An empty one if the chunk has none. */

    /* Private. */
    atomic_size_t references;
    pthread_mutex_t lock; /* Guards `next`, and loading. */
    atomic_bool is_loaded;
    int64_t codec;
    uint64_t end;
    const struct thrift *header;
    struct page *dictionary_page, *next;
    struct buffer body;
    struct dictionary own_dictionary;
    struct arena arena;
};

/* An empty page that stands before the chunk's first, or NULL on failure. `source` is borrowed. */
struct page *page_before_chunk(const struct page_source *source, const struct thrift *chunk,
                               struct error *error);

/* Where a chunk starts in its file. */
uint64_t page_chunk_offset(const struct thrift *chunk);

/* For a page with entries after it. The result lasts as long as `page` does; NULL on failure. */
struct page *page_next(struct page *page, struct error *error);

/* Decompresses it and its dictionary, unless that has been done. */
bool page_load(struct page *page, struct error *error);

struct page *page_share(struct page *page);

/* `page` may be NULL. */
void page_release(struct page *page);

/* Fails, saying that this part of the file is damaged. */
bool page_refuse_damage(const char *what, struct error *error);

/* One value in the plain encoding. A `width` of 0 means that each starts with its length. */
static inline struct slice page_take_plain(struct byte_reader *reader, size_t width)
{
    return bytes_take(reader, width ? width : bytes_take_number(reader, 4));
}

#endif
