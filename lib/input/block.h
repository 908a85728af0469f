/* The memory that holds a batch's text. Batches keep theirs from one use to the next. */
#ifndef ETIDE_INPUT_BLOCK_H
#define ETIDE_INPUT_BLOCK_H

#include "base/slice.h"

/* A block starts at the same offset in its page as it does in its file: the kernel copies several
 * times faster between addresses that are aligned alike. */
enum {
    BLOCK_PAGE = 4096
};

/* Bytes at [start, start + size) of `memory`, with SCAN_PADDING and one more to spare. */
struct block {
    char *memory;
    size_t capacity, start, size;
};

static inline struct slice block_text(const struct block *block)
{
    return (struct slice){block->memory + block->start, block->size};
}

/* Makes room for `extra` bytes after the text, which may move. */
void block_reserve(struct block *block, size_t extra);

#endif
