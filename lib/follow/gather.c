#include "follow/gather.h"

#include "base/containers/heap.h"
#include "follow/record_ends.h"
#include "follow/times.h"

/* A lane, and the piece that it is showing. */
struct cursor {
    struct gathered_part *part;
    size_t lane;
    struct piece piece;
    size_t used; /* What is in the batch already. The source is told once, at the piece's end. */
    struct timed_records times;
    size_t next_time; /* The first of those that has not been used. */
};

struct merge {
    struct gathering *gathering;
    struct cursor *cursors;
    size_t count;
    struct heap heap;
    bool reads_times;
    bool is_over; /* The batch takes no more. */
    struct error *error;
};

static struct slice format_of(const struct piece *piece)
{
    return piece->format.size ? piece->format : SLICE("ndjson");
}

bool gathered_part_begin(struct gathered_part *part, struct slice heading, struct slice format,
                         enum batch_sum sum, struct error *error)
{
    buffer_add(&part->heading, heading);
    buffer_add(&part->format, format);
    buffer_printf(&part->path, "%s%.*s", part->path_stem, SLICE_ARGS(format));
    if (!batch_file_open(&part->file, buffer_text(&part->path), part->spare, error))
        return false;
    part->file.sum = sum;
    return batch_file_add(&part->file, heading, error);
}

void gathered_part_release(struct gathered_part *part)
{
    batch_file_close(&part->file);
    buffer_release(&part->path);
    buffer_release(&part->heading);
    buffer_release(&part->format);
}

static void settle(struct cursor *cursor)
{
    struct follow_source *source = cursor->part->source;
    if (cursor->used)
        source->type->take(source, cursor->lane, cursor->used);
    cursor->used = cursor->next_time = cursor->times.count = 0;
}

static enum peek_result peek(struct merge *merge, struct cursor *cursor)
{
    struct follow_source *source = cursor->part->source;
    settle(cursor);
    cursor->piece = (struct piece){0};
    return source->type->peek(source, cursor->lane, &cursor->piece, merge->error);
}

static int64_t next_time(const struct cursor *cursor)
{
    if (cursor->next_time < cursor->times.count)
        return cursor->times.items[cursor->next_time].time;
    return cursor->piece.has_time ? cursor->piece.time : INT64_MIN;
}

static void enqueue(struct merge *merge, struct cursor *cursor)
{
    uint64_t order = (uint64_t)(cursor - merge->cursors);
    heap_push(&merge->heap, (struct heap_item){next_time(cursor), order, cursor});
}

/* Moves on to the lane's next piece, and puts the lane in the heap if it has one. */
static bool advance(struct merge *merge, struct cursor *cursor)
{
    enum peek_result result = peek(merge, cursor);
    if (result == PEEK_STALLED)
        merge->is_over = merge->gathering->is_stalled = true;
    if (result != PEEK_PIECE)
        return result != PEEK_FAILED;
    struct piece *piece = &cursor->piece;
    if (merge->reads_times && !piece->is_whole_file && !piece->is_indivisible) {
        piece->has_time = false;
        if (!time_reader_read(merge->gathering->times, piece, &cursor->times, merge->error))
            return false;
    }
    enqueue(merge, cursor);
    return true;
}

static bool fits_part(const struct gathered_part *part, const struct piece *piece)
{
    if (!part->file.output)
        return true;
    return !part->is_closed && !piece->is_whole_file &&
           slice_equal(buffer_slice(&part->heading), piece->heading) &&
           slice_equal(buffer_slice(&part->format), format_of(piece));
}

static bool add(struct merge *merge, struct cursor *cursor, size_t size)
{
    struct gathered_part *part = cursor->part;
    const struct piece *piece = &cursor->piece;
    enum batch_sum sum = source_can_repeat(part->source) ? SUM_GIVEN_CRC : SUM_XXH3;
    if (!part->file.output &&
        !gathered_part_begin(part, piece->heading, format_of(piece), sum, merge->error))
        return false;
    struct slice bytes = {piece->text.data + cursor->used, size};
    cursor->used += size;
    merge->gathering->bytes += size;
    return batch_file_add(&part->file, bytes, merge->error);
}

static bool add_whole_file(struct merge *merge, struct cursor *cursor)
{
    cursor->part->is_closed = true;
    for (;;) {
        if (!add(merge, cursor, cursor->piece.text.size))
            return false;
        if (cursor->piece.ends_file)
            return advance(merge, cursor);
        if (peek(merge, cursor) != PEEK_PIECE)
            return false;
    }
}

/* The size of the lane's next records that come before those of every other lane. */
static size_t run_size(struct merge *merge, struct cursor *cursor)
{
    const struct timed_records *times = &cursor->times;
    int64_t limit = merge->heap.count ? merge->heap.items[0].priority : INT64_MAX;
    while (cursor->next_time < times->count && times->items[cursor->next_time].time <= limit)
        cursor->next_time++;
    bool reaches_end = cursor->next_time == times->count;
    return (reaches_end ? cursor->piece.text.size : times->items[cursor->next_time].start) -
           cursor->used;
}

/* What the batch has room for, of a run that is too long. It always has room for one record. */
static size_t cut(const struct gathering *gathering, const struct piece *piece, struct slice run)
{
    size_t room = gathering->size.most - MIN(gathering->bytes, gathering->size.most);
    size_t size = 0;
    if (!piece->is_indivisible)
        size = records_whole_size(piece->dialect, (struct slice){run.data, room});
    if (size || gathering->bytes)
        return size;
    return piece->is_indivisible ? run.size : records_first_size(piece->dialect, run);
}

static bool take_run(struct merge *merge, struct cursor *cursor)
{
    struct gathering *gathering = merge->gathering;
    const struct piece *piece = &cursor->piece;
    if (!fits_part(cursor->part, piece) ||
        batch_size_is_reached(&gathering->size, gathering->bytes)) {
        merge->is_over = true;
        return true;
    }
    if (piece->is_whole_file)
        return add_whole_file(merge, cursor);
    struct slice run = {piece->text.data + cursor->used, run_size(merge, cursor)};
    size_t size = run.size;
    if (gathering->bytes + size > gathering->size.most)
        size = cut(gathering, piece, run);
    if (size && !add(merge, cursor, size))
        return false;
    if (size < run.size)
        merge->is_over = true;
    else if (cursor->used < piece->text.size)
        enqueue(merge, cursor);
    else
        return advance(merge, cursor);
    return true;
}

static void list_lanes(struct merge *merge)
{
    const struct gathering *gathering = merge->gathering;
    size_t total = 0;
    for (size_t i = 0; i < gathering->part_count; i++)
        total += gathering->parts[i].source->lane_count;
    merge->cursors = memory_zeroed(total, sizeof *merge->cursors);
    for (size_t i = gathering->part_count; i-- > 0;)
        for (size_t lane = 0; lane < gathering->parts[i].source->lane_count; lane++)
            merge->cursors[merge->count++] =
                (struct cursor){.part = &gathering->parts[i], .lane = lane};
    merge->reads_times = gathering->times && total > 1;
}

bool gather(struct gathering *gathering, struct error *error)
{
    struct merge merge = {.gathering = gathering, .error = error};
    list_lanes(&merge);
    bool is_good = true;
    for (size_t i = 0; is_good && !merge.is_over && i < merge.count; i++)
        is_good = advance(&merge, &merge.cursors[i]);
    while (is_good && !merge.is_over && merge.heap.count)
        is_good = take_run(&merge, heap_pop(&merge.heap).pointer);
    gathering->has_reached_ends = !merge.is_over;
    for (size_t i = 0; i < merge.count; i++) {
        if (is_good)
            settle(&merge.cursors[i]);
        memory_free(merge.cursors[i].times.items);
    }
    memory_free(merge.cursors);
    heap_release(&merge.heap);
    return is_good;
}
