/* The folder data/_expired, where an expiry leaves what a later one must know. Each file is Avro,
 * and is named after the time of its writing. A bucket for tables allows no other kind of file, and
 * none of these in another place. */
#ifndef ETIDE_LAKE_ICEBERG_UPKEEP_EXPIRED_FOLDER_H
#define ETIDE_LAKE_ICEBERG_UPKEEP_EXPIRED_FOLDER_H

#include "base/error.h"
#include "format/json/tree.h"

enum expired_kind {
    EXPIRED_LEFTOVERS, /* See leftovers.h. */
    EXPIRED_INTENT     /* See intent.h. */
};

struct expired_file {
    enum expired_kind kind;
    const char *key; /* In the header, with the next as its text. */
    const json_t *value;
    struct text_list paths; /* One for each record. */
};

/* `table` is the table's folder. The empty `path` becomes the new file's. */
bool expired_folder_write(const char *table, struct expired_file file, struct buffer *path,
                          struct error *error);

/* Fills an empty list with the paths of the files of one kind. The oldest come first. */
bool expired_folder_list(const char *table, enum expired_kind kind, struct text_list *paths,
                         struct arena *arena, struct error *error);

/* When the file at such a path was written, in milliseconds. */
int64_t expired_folder_time_of(const char *path);

#endif
