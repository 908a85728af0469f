/* A followed file's content: its bytes up to the size that it had when it was listed, decompressed
 * and converted to UTF-8. Every offset that efollow keeps counts these bytes, so it holds when the
 * file is compressed.
 *
 * The file may be renamed, truncated or rewritten at any moment. That is no failure: the caller
 * gets CONTENT_CHANGED, and looks again. */
#ifndef ETIDE_FOLLOW_FILES_CONTENT_H
#define ETIDE_FOLLOW_FILES_CONTENT_H

#include "io/input.h"
#include "io/storage.h"

enum content_result {
    CONTENT_OK,
    CONTENT_CHANGED,
    CONTENT_UNFINISHED, /* It is compressed, and its end has not been written. */
    CONTENT_FAILED
};

enum {
    CONTENT_OVERLAP = 256
};

/* It must not move while it is open. A zeroed one is closed. */
struct content {
    struct input stored; /* The file's own bytes. */
    struct input *input; /* Those, converted. */
    const char *path;
    struct storage_status status;
    struct storage_reader *file;
    uint64_t offset; /* In the file. */
    bool is_compressed;
    bool is_plain; /* The content is the file's own bytes. */
    bool has_changed, has_met_end;

    char overlap[CONTENT_OVERLAP]; /* The bytes before `offset`. */
    size_t overlap_size;
};

/* The path and encoding are borrowed, and the encoding may be NULL. Close it in any case. */
enum content_result content_open(struct content *content, const char *path,
                                 const struct storage_status *status, const char *encoding,
                                 struct error *error);

/* Appends `size` bytes, or fewer at the end. Converted content may give a few more. */
enum content_result content_read(struct content *content, struct buffer *out, size_t size,
                                 struct error *error);

/* For plain content only. */
void content_seek(struct content *content, uint64_t offset);

void content_close(struct content *content);

#endif
