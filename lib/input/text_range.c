#include "input/text_range.h"

#include <stdatomic.h>

#include "input/batch.h"
#include "io/input.h"
#include "io/process/guard.h"

enum {
    LEAST_LOOK_BACK = 512,
    MOST_LOOK_BACK = 256 << 10
};

struct ranged_file {
    struct input *input;
    uint64_t first; /* Where the first range starts. */
    struct framer fresh_framer;
    atomic_size_t shares;
    atomic_size_t look_back; /* How far to look at first. It doubles after each wrong guess. */

    /* These are the serial step's. */
    uint64_t dealt, size;

    /* These are the ordered stage's. */
    uint64_t settled;     /* The end of the last whole record. */
    struct framer framer; /* At the end of the last range. */
    bool has_failed;
};

struct ranged_file *ranged_file_open(struct input *input, uint64_t offset,
                                     const struct framer *framer)
{
    struct ranged_file *file = memory_alloc(sizeof *file);
    *file = (struct ranged_file){.input = input_share(input),
                                 .first = offset,
                                 .fresh_framer = *framer,
                                 .shares = 1,
                                 .look_back = LEAST_LOOK_BACK,
                                 .dealt = offset,
                                 .size = MAX(input_size(input), offset),
                                 .settled = offset,
                                 .framer = *framer};
    return file;
}

void ranged_file_release(struct ranged_file *file)
{
    if (!file || atomic_fetch_sub(&file->shares, 1) > 1)
        return;
    file->input->close(file->input);
    memory_free(file);
}

void text_range_deal(struct ranged_file *file, size_t size, struct batch *batch)
{
    uint64_t start = file->dealt;
    if (start + size >= file->size)
        file->size = MAX(file->size, input_size(file->input)); /* It may have grown. */
    file->dealt = MIN(start + size, file->size);
    file->shares++;
    batch->range = (struct text_range){
        .file = file, .start = start, .end = file->dealt, .is_last = file->dealt == file->size};
    if (batch->range.is_last)
        input_seek(file->input, file->size);
}

/* Replaces the block's text by the file's bytes from `start` up to `end`. */
static bool read_bytes(const struct ranged_file *file, uint64_t start, uint64_t end,
                       struct block *block, struct error *error)
{
    size_t size = (size_t)(end - start);
    block->start = start % BLOCK_PAGE;
    block->size = 0;
    block_reserve(block, size);
    if (!input_read_at(file->input, start, block->memory + block->start, size, error))
        return false;
    block->size = size;
    return true;
}

/* Finds the end of the last record in `text`, or NULL, on the guess that its first line break ends
 * one. If that is inside quotes, the mistake mostly rights itself at the next quoted cell. */
static const char *guess_last_boundary(const struct ranged_file *file, struct slice text,
                                       char newline)
{
    const char *line_end = memchr(text.data, newline, text.size);
    if (!line_end)
        return NULL;
    struct framer framer = file->fresh_framer;
    const char *boundary = framer_advance(&framer, slice_between(line_end + 1, slice_end(text)));
    return boundary ? boundary : line_end + 1;
}

/* Where the record that is under way at the start of the range seems to begin. */
static bool guess_text_start(struct batch *batch, uint64_t *guess)
{
    const struct ranged_file *file = batch->range.file;
    uint64_t start = batch->range.start;
    struct error ignored;
    for (size_t distance = file->look_back; distance <= MOST_LOOK_BACK; distance *= 2) {
        uint64_t from = start - MIN(distance, start - file->first);
        if (!read_bytes(file, from, start, &batch->block, &ignored))
            return false;
        struct slice text = block_text(&batch->block);
        const char *boundary;
        if (from == file->first) {
            struct framer framer = file->fresh_framer;
            boundary = framer_advance(&framer, text);
        } else {
            boundary = guess_last_boundary(file, text, batch->file->dialect.newline);
        }
        *guess = boundary ? from + (uint64_t)(boundary - text.data) : from;
        if (boundary || from == file->first)
            return true;
    }
    return false;
}

/* Fills the block with the records from `text_start` on that end in the range. */
static bool read_records(struct batch *batch, uint64_t text_start, struct error *error)
{
    struct text_range *range = &batch->range;
    if (!read_bytes(range->file, text_start, range->end, &batch->block, error))
        return false;
    struct slice text = block_text(&batch->block);
    range->framer = range->file->fresh_framer;
    const char *boundary = framer_advance(&range->framer, text);
    size_t whole = boundary ? (size_t)(boundary - text.data) : 0;
    if (range->is_last)
        guard_find(slice_from(text, whole), batch->file->name, &batch->failure);
    else
        batch->block.size = whole;
    range->text_start = text_start;
    range->text_end = text_start + batch->block.size;
    return true;
}

void text_range_read(struct batch *batch)
{
    uint64_t guess;
    struct error ignored;
    batch->range.is_read = guess_text_start(batch, &guess) && read_records(batch, guess, &ignored);
    if (!batch->range.is_read)
        batch->block.size = 0;
}

static void move_past(struct ranged_file *file, const struct text_range *range)
{
    file->settled = range->text_end;
    file->framer = range->framer;
}

/* A record may span hundreds of ranges. So that its bytes are not read again for each, this follows
 * the range alone first, and goes back to the record's start only once it has ended. */
static bool read_in_order(struct ranged_file *file, struct batch *batch)
{
    struct text_range *range = &batch->range;
    if (!read_bytes(file, range->start, range->end, &batch->block, &batch->failure))
        return false;
    struct slice text = block_text(&batch->block);
    size_t unfinished = (size_t)(range->start - file->settled);
    text.size = MIN(text.size, RECORD_MOST_BYTES + 1 - unfinished);
    bool has_ended = framer_advance(&file->framer, text) != NULL;
    batch->block.size = 0;
    if (!has_ended && unfinished + text.size > RECORD_MOST_BYTES) {
        batch_refuse_long_record(batch);
        return false;
    }
    if (!has_ended && !range->is_last)
        return true;
    if (!read_records(batch, file->settled, &batch->failure))
        return false;
    move_past(file, range);
    return true;
}

bool text_range_settle(struct batch *batch)
{
    struct text_range *range = &batch->range;
    struct ranged_file *file = range->file;
    bool was_right = range->is_read && range->text_start == file->settled;
    if (was_right) {
        move_past(file, range);
    } else {
        batch->failure.kind = ERROR_NONE;
        batch->block.size = 0;
        if (range->is_read && file->look_back < MOST_LOOK_BACK / 4)
            file->look_back = file->look_back * 2;
        if (!file->has_failed)
            file->has_failed = !read_in_order(file, batch);
    }
    range->file = NULL;
    ranged_file_release(file);
    return !was_right;
}
