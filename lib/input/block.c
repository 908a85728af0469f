#include "input/block.h"

#include "base/pages.h"
#include "format/kernels.h"

void block_reserve(struct block *block, size_t extra)
{
    size_t needed = block->size + extra + 1 + SCAN_PADDING;
    if (block->memory && block->start + needed <= block->capacity)
        return;
    size_t capacity = BLOCK_PAGE + needed + needed / 2, start = block->start % BLOCK_PAGE;
    char *memory = pages_alloc(capacity);
    if (block->memory)
        memcpy(memory + start, block->memory + block->start, block->size);
    memory_free(block->memory);
    *block =
        (struct block){.memory = memory, .capacity = capacity, .start = start, .size = block->size};
}
