/* Reading a stack of segments. */
#include "store/segments.h"

#include <assert.h>

#include "base/containers/prefix_sort.h"

/* Loading */

static bool forget_blocks(struct spiller *spiller, struct error *error)
{
    struct segments *segments = (struct segments *)spiller;
    (void)error;
    for (size_t i = 0; i < segments->count; i++)
        block_tree_forget(&segments->items[i].rows);
    segments->lookups = 0;
    return true;
}

static void take_segment(struct segment *segment, struct byte_reader *reader)
{
    segment->id = bytes_take_number(reader, sizeof segment->id);
    segment->file.size = codec_take_count(reader);
    segment->bytes = codec_take_count(reader);
    segment->live_bytes = codec_take_count(reader);
    segment->rows = (struct block_tree){.file = &segment->file, .root = tree_root_take(reader)};
    segment->timers = (struct tree_cursor){.file = &segment->file, .root = tree_root_take(reader)};
    struct slice next_timer = codec_take_bytes(reader);
    buffer_add(&segment->next_timer, next_timer);
    reader->damaged |= segment->rows.root.count > segment->file.size ||
                       segment->bytes > segment->file.size ||
                       segment->live_bytes > segment->bytes ||
                       (next_timer.size && next_timer.size < sizeof(int64_t));
}

bool segments_load(struct segments *segments, struct state *state, struct error *error)
{
    struct byte_reader *reader = state_reader(state);
    size_t count = codec_take_length(reader);
    reader->damaged |= count >= MOST_SEGMENTS || !state->segments.folder;
    if (reader->damaged)
        return true;
    segments->items = arena_zeroed(&segments->arena, count * sizeof *segments->items);
    segments->spiller = (struct spiller){.spill = forget_blocks, .count = &segments->lookups};
    budget_join(segments->workspace->budget, &segments->spiller);
    while (segments->count < count && !reader->damaged) {
        struct segment *segment = &segments->items[segments->count++];
        take_segment(segment, reader);
        segment->file.path =
            segment_files_path(state->segments.folder, segment->id, &segments->arena);
        if (!reader->damaged && !tree_file_check(&segment->file, error))
            return false;
    }
    return true;
}

void segments_release(struct segments *segments)
{
    budget_leave(segments->workspace->budget, &segments->spiller);
    for (size_t i = 0; i < segments->count; i++) {
        struct segment *segment = &segments->items[i];
        block_tree_forget(&segment->rows);
        tree_cursor_release(&segment->timers);
        tree_file_close(&segment->file);
        buffer_release(&segment->next_timer);
        memory_free(segment->removed);
    }
    arena_release(&segments->arena);
}

uint64_t segments_live_bytes(const struct segments *segments)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < segments->count; i++)
        bytes += segments->items[i].live_bytes;
    return bytes;
}

uint64_t segments_reads(const struct segments *segments)
{
    uint64_t reads = 0;
    for (size_t i = 0; i < segments->count; i++)
        reads += segments->items[i].file.reads;
    return reads;
}

/* Rows */

bool segments_is_row(const struct segments *segments, const struct segment_row *row)
{
    const unsigned char *removed = segments->items[row->segment].removed;
    bool is_removed = removed && removed[row->entry.number / 8] & 1 << row->entry.number % 8;
    return row->entry.value.size && !is_removed;
}

bool segments_find(struct segments *segments, struct slice key, bool *is_found,
                   struct segment_row *row, struct error *error)
{
    uint64_t checksum = hash_checksum(key);
    segments->lookups++;
    *is_found = false;
    for (size_t i = segments->count; i-- && !*is_found;) {
        row->segment = i;
        if (!block_tree_find(&segments->items[i].rows, key, checksum, is_found, &row->entry, error))
            return false;
    }
    *is_found = *is_found && segments_is_row(segments, row);
    return true;
}

void segments_take(struct segments *segments, const struct segment_row *row)
{
    struct segment *segment = &segments->items[row->segment];
    segment->live_bytes -=
        MIN(segment->live_bytes, segment_entry_size(row->entry.key, row->entry.value));
}

void segments_remove(struct segments *segments, size_t segment, uint64_t number)
{
    struct segment *from = &segments->items[segment];
    if (!from->removed)
        from->removed = memory_zeroed(from->rows.root.count / 8 + 1, 1);
    from->removed[number / 8] |= (unsigned char)(1 << number % 8);
}

void segments_keep(struct segments *segments, size_t segment, struct slice key, struct slice value)
{
    struct segment *kept = &segments->items[segment];
    kept->live_bytes = MIN(kept->bytes, kept->live_bytes + segment_entry_size(key, value));
}

/* Timers. A timer's key is its time, as it sorts, and then its row's key. */

bool segments_first_timer(const struct segments *segments, struct stored_timer *timer,
                          size_t *segment)
{
    struct slice least = {0};
    for (size_t i = 0; i < segments->count; i++) {
        struct slice next = buffer_slice(&segments->items[i].next_timer);
        if (!next.size || (least.size && slice_compare(next, least) >= 0))
            continue;
        least = next;
        *segment = i;
    }
    if (!least.size)
        return false;
    *timer = (struct stored_timer){sort_key_time(least.data), slice_from(least, sizeof(int64_t))};
    return true;
}

bool segments_drop_timer(struct segments *segments, size_t segment, struct error *error)
{
    struct tree_cursor *timers = &segments->items[segment].timers;
    struct buffer *next = &segments->items[segment].next_timer;
    if (!timers->has_entry && !tree_cursor_seek(timers, buffer_slice(next), error))
        return false;
    if (!timers->has_entry)
        return tree_file_damaged(timers->file, error);
    next->size = 0;
    if (!tree_cursor_advance(timers, error))
        return false;
    if (!timers->has_entry)
        return true;
    if (timers->entry.key.size < sizeof(int64_t))
        return tree_file_damaged(timers->file, error);
    buffer_add(next, timers->entry.key);
    return true;
}

struct slice segments_peek_timer(const struct segments *segments, size_t segment, size_t ahead)
{
    struct slice key = tree_cursor_peek(&segments->items[segment].timers, ahead);
    return slice_from(key, MIN(key.size, sizeof(int64_t)));
}

/* Scans */

struct scan_source {
    struct tree_cursor cursor;
    uint64_t prefix; /* Of its entry's key. */
    size_t segment;
};

static int compare_keys(const struct scan_source *a, const struct scan_source *b)
{
    if (a->prefix != b->prefix)
        return COMPARE(a->prefix, b->prefix);
    return slice_compare(a->cursor.entry.key, b->cursor.entry.key);
}

static bool is_before(const struct scan_source *a, const struct scan_source *b)
{
    int order = compare_keys(a, b);
    return order ? order < 0 : a->segment > b->segment;
}

/* Puts the source at `place` where it now belongs, further back, or takes it out of the queue. The
 * largest segment mostly stays in front, so this mostly costs one comparison. */
static void requeue(struct segment_scan *scan, size_t place)
{
    struct scan_source **queue = scan->queue, *source = queue[place];
    bool has_ended = !source->cursor.has_entry;
    if (!has_ended)
        source->prefix = sort_prefix(source->cursor.entry.key, 0);
    for (; place + 1 < scan->queue_count; place++) {
        if (!has_ended && is_before(source, queue[place + 1]))
            break;
        queue[place] = queue[place + 1];
    }
    queue[place] = source;
    scan->queue_count -= has_ended;
}

static void show_row(struct segment_scan *scan)
{
    scan->has_row = scan->queue_count > 0;
    if (scan->has_row)
        scan->row = (struct segment_row){scan->queue[0]->cursor.entry, scan->queue[0]->segment};
}

bool segment_scan_start(struct segment_scan *scan, struct segments *segments, size_t oldest,
                        struct error *error)
{
    assert(oldest <= segments->count);
    size_t count = segments->count - oldest;
    *scan = (struct segment_scan){.sources = memory_zeroed(count + 1, sizeof *scan->sources),
                                  .queue = memory_zeroed(count + 1, sizeof(void *)),
                                  .source_count = count,
                                  .queue_count = count};
    for (size_t i = count; i--;) {
        struct segment *segment = &segments->items[oldest + i];
        struct scan_source *source = scan->queue[i] = &scan->sources[i];
        source->segment = oldest + i;
        source->cursor = (struct tree_cursor){.file = &segment->file, .root = segment->rows.root};
        if (!tree_cursor_seek(&source->cursor, SLICE(""), error))
            return false;
        requeue(scan, i);
    }
    show_row(scan);
    return true;
}

bool segment_scan_advance(struct segment_scan *scan, struct error *error)
{
    size_t same = 1; /* The older entries of the key come right behind it. */
    scan->has_row = false;
    while (same < scan->queue_count && compare_keys(scan->queue[0], scan->queue[same]) == 0)
        same++;
    while (same--) {
        if (!tree_cursor_advance(&scan->queue[same]->cursor, error))
            return false;
        requeue(scan, same);
    }
    show_row(scan);
    return true;
}

struct slice segment_scan_peek(const struct segment_scan *scan, size_t ahead)
{
    return tree_cursor_peek(&scan->queue[0]->cursor, ahead);
}

void segment_scan_release(struct segment_scan *scan)
{
    for (size_t i = 0; i < scan->source_count; i++)
        tree_cursor_release(&scan->sources[i].cursor);
    memory_free(scan->sources);
    memory_free(scan->queue);
}
