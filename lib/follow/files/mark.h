/* A mark stands for the first bytes of a file's content, without holding them. By it a file is
 * known again under another name, or compressed. */
#ifndef ETIDE_FOLLOW_FILES_MARK_H
#define ETIDE_FOLLOW_FILES_MARK_H

#include "follow/files/content.h"

enum {
    MARK_SAMPLE = 1024
};

/* A zeroed one is of no bytes. All of it is stored. */
struct mark {
    uint64_t size;
    uint32_t crc;        /* Of all the bytes. It is CRC-32 because that can be taken up again. */
    uint64_t head, tail; /* Hashes of the first and the last MARK_SAMPLE bytes. */
    uint64_t last_line;  /* mark_line_of the last line. */
};

/* Makes the mark of bytes that come in pieces. Zero it to begin. */
struct marker {
    uint64_t size;
    uint32_t crc;
    char head[MARK_SAMPLE], tail[MARK_SAMPLE];
};

void marker_add(struct marker *marker, struct slice bytes);
struct mark marker_mark(const struct marker *marker);

/* The hash of as much of the start of `text` as a mark of `size` bytes has in its head. */
uint64_t mark_head_of(struct slice text, uint64_t size);

/* The hash of the end of a line that is given without its line end; 0 if it is blank. */
uint64_t mark_line_of(struct slice line);

enum mark_check {
    CHECK_ALL,
    CHECK_SAMPLES /* For the file that was marked: if it is plain, only head and tail are read. */
};

/* Reads content that has just been opened up to the end of the mark, into `marker`. Gives
 * CONTENT_CHANGED if the content is not what was marked. What was read beyond is put in `rest`. */
enum content_result mark_reach(const struct mark *mark, enum mark_check check,
                               struct content *content, struct marker *marker, struct buffer *rest,
                               struct error *error);

#endif
