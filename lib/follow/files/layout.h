/* How a followed file is cut into records, and what a batch of them must start with.
 *
 * The tools take any text for CSV if it is nothing else. Here that would repeat the first line of
 * an ordinary log in every batch. So a file is CSV only if its name or an option says so, or if it
 * has a line of names and rows that fit it. Anything else is plain lines. */
#ifndef ETIDE_FOLLOW_FILES_LAYOUT_H
#define ETIDE_FOLLOW_FILES_LAYOUT_H

#include "follow/config.h"
#include "format/avro/container.h"

enum layout_kind {
    LAYOUT_TEXT, /* Records that end where `dialect` says. */
    LAYOUT_AVRO,
    /* These two cannot be cut. */
    LAYOUT_JSON_ARRAY,
    LAYOUT_PARQUET
};

/* A zeroed one can be released. */
struct layout {
    enum layout_kind kind;
    /* A choice of --from, or json, avro, parquet, or txt for plain lines. It is stored, and is the
     * ending of the batch's file. */
    const char *format;
    struct dialect dialect; /* Its syntax is SYNTAX_NONE for plain lines. */
    struct avro_header avro;
    size_t heading_start, heading_end; /* The records come after those bytes. */
    bool is_doubtful;                  /* It was guessed to be CSV, and its names are odd. */
};

struct layout_clues {
    const struct follow_config *config;
    struct shape_table *shapes;
    const char *path;
    const char *earlier_format; /* Empty unless records have been taken. */
    struct slice start;         /* Of the content. SCAN_PADDING follows it. */
    bool is_all;                /* The file is finished, and that is all of it. */
};

enum sniff_result layout_find(struct layout *layout, const struct layout_clues *clues,
                              struct error *error);
void layout_release(struct layout *layout);

#endif
