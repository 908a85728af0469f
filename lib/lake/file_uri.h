/* The absolute paths by which a table's metadata names files, as Hadoop spells them: /x, file:/x,
 * file:///x, s3a://bucket/x and so on. Nothing here treats a percent sign as an escape. */
#ifndef ETIDE_LAKE_FILE_URI_H
#define ETIDE_LAKE_FILE_URI_H

#include "base/buffer.h"
#include "base/error.h"

/* The first two are empty if it has none. */
struct file_uri {
    struct slice scheme, host, path;
};

struct file_uri file_uri_split(struct slice spelling);

/* Hadoop calls the same store s3a, and once called it s3n. */
bool file_uri_is_in_s3(struct file_uri uri);

/* Appends the path that can be opened. `table` is where the metadata was read from. A table on S3
 * may not name a file of this machine, since whoever writes to the bucket could then have it read.
 */
bool file_uri_locate(const char *table, struct slice spelling, struct buffer *out,
                     struct error *error);

#endif
