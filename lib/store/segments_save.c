/* Writing a batch's segment: its changes, merged with the segments that it takes in. */
#include "store/segments.h"

#include "store/keyed_table.h"

enum {
    LEAST_FOR_TIMERS = 16 << 20 /* Of memory, for sorting them. */
};

struct merge {
    struct segments *segments;
    struct sorter *changes;
    struct segment_scan scan;
    bool keeps_removals; /* An older segment stays, in which they may hide a row. */
    struct tree_writer writer;
    struct sorter timers;
    size_t most_for_timers;
    struct buffer key, timer;
    struct segment made;
};

/* The oldest segments may have no row left. Those are dropped unread. */
static size_t first_with_rows(const struct segments *segments)
{
    size_t first = 0;
    while (first < segments->count && !segments->items[first].live_bytes)
        first++;
    return first;
}

/* The oldest of the segments from `first` on that changes of so many bytes take in. */
static size_t first_to_merge(const struct segments *segments, size_t first, uint64_t changed_bytes)
{
    uint64_t all_bytes = 0;
    for (size_t i = first; i < segments->count; i++)
        all_bytes += segments->items[i].bytes;
    if (all_bytes > 2 * segments_live_bytes(segments))
        return first;
    size_t oldest = segments->count;
    for (uint64_t bytes = changed_bytes; oldest > first; bytes += segments->items[--oldest].bytes)
        if (segments->items[oldest - 1].bytes > 2 * bytes)
            break;
    return oldest;
}

static bool add_timer(struct merge *merge, struct slice key, struct slice value,
                      struct error *error)
{
    int64_t due = codec_take_integer(&(struct byte_reader){.rest = value});
    if (due == NO_TIMER)
        return true;
    merge->timer.size = 0;
    sort_key_add_time(&merge->timer, due);
    buffer_add(&merge->timer, key);
    if (!sorter_add(&merge->timers, buffer_slice(&merge->timer), SLICE(""), error))
        return false;
    return merge->timers.bytes < merge->most_for_timers || sorter_spill(&merge->timers, error);
}

static bool add_entry(struct merge *merge, struct slice key, struct slice value,
                      struct error *error)
{
    if (!value.size && !merge->keeps_removals)
        return true;
    merge->made.bytes += segment_entry_size(key, value);
    if (!tree_writer_add(&merge->writer, key, value, error))
        return false;
    if (!value.size)
        return true;
    merge->made.live_bytes += segment_entry_size(key, value);
    return !merge->segments->has_timers || add_timer(merge, key, value, error);
}

/* A key that was removed and came back has two changes, of which the row counts. */
static bool add_change(struct merge *merge, struct error *error)
{
    struct sorter *changes = merge->changes;
    bool has_row = false;
    merge->key.size = 0;
    buffer_add(&merge->key, changes->key);
    while (changes->has_item && slice_equal(changes->key, buffer_slice(&merge->key))) {
        if (changes->value.size && !add_entry(merge, changes->key, changes->value, error))
            return false;
        has_row |= changes->value.size > 0;
        if (!sorter_advance(changes, error))
            return false;
    }
    return has_row || add_entry(merge, buffer_slice(&merge->key), SLICE(""), error);
}

/* Negative if the next key is a change's, positive if it is an old segment's, and 0 if both. */
static int next_source(const struct merge *merge)
{
    if (!merge->scan.has_row)
        return -1;
    if (!merge->changes->has_item)
        return 1;
    return slice_compare(merge->changes->key, merge->scan.row.entry.key);
}

static bool write_rows(struct merge *merge, struct error *error)
{
    const struct tree_entry *old = &merge->scan.row.entry;
    merge->writer.has_filters = true;
    while (merge->changes->has_item || merge->scan.has_row) {
        int source = next_source(merge);
        bool added =
            source <= 0 ? add_change(merge, error) : add_entry(merge, old->key, old->value, error);
        if (!added || (source >= 0 && !segment_scan_advance(&merge->scan, error)))
            return false;
    }
    return tree_writer_end(&merge->writer, &merge->made.rows.root, error);
}

static bool write_timers(struct merge *merge, struct error *error)
{
    struct sorter *timers = &merge->timers;
    merge->writer.has_filters = false;
    if (!sorter_finish(timers, error))
        return false;
    if (timers->has_item)
        buffer_add(&merge->made.next_timer, timers->key);
    while (timers->has_item)
        if (!tree_writer_add(&merge->writer, timers->key, SLICE(""), error) ||
            !sorter_advance(timers, error))
            return false;
    return tree_writer_end(&merge->writer, &merge->made.timers.root, error);
}

/* The roots have the checksums of all else. */
static uint64_t id_of(const struct segment *segment)
{
    struct buffer roots = {0};
    tree_root_put(&roots, &segment->rows.root);
    tree_root_put(&roots, &segment->timers.root);
    uint64_t id = hash_checksum(buffer_slice(&roots));
    buffer_release(&roots);
    return id;
}

/* Leaves `made` with no bytes if nothing is left to write. */
static bool write_segment(struct merge *merge, size_t oldest, struct segment_files *files,
                          struct error *error)
{
    if (!sorter_finish(merge->changes, error) ||
        !segment_scan_start(&merge->scan, merge->segments, oldest, error))
        return false;
    if (!merge->changes->has_item && !merge->scan.has_row)
        return true;
    merge->writer.block_size = files->block_size;
    merge->writer.output = segment_files_begin(files, error);
    if (!merge->writer.output || !write_rows(merge, error))
        return false;
    sorter_release(merge->changes);
    if (!write_timers(merge, error))
        return false;
    merge->made.file.size = merge->writer.size;
    merge->made.id = id_of(&merge->made);
    if (merge->made.bytes)
        segment_files_name_last(files, merge->made.id);
    else
        segment_files_drop_last(files);
    return true;
}

static void put_segment(struct state *state, const struct segment *segment)
{
    struct buffer *out = state_body(state);
    bytes_put_number(&state->writer.segment_ids, segment->id, sizeof segment->id);
    bytes_put_number(out, segment->id, sizeof segment->id);
    codec_put_count(out, segment->file.size);
    codec_put_count(out, segment->bytes);
    codec_put_count(out, segment->live_bytes);
    tree_root_put(out, &segment->rows.root);
    tree_root_put(out, &segment->timers.root);
    codec_put_bytes(out, buffer_slice(&segment->next_timer));
}

bool segments_save(struct segments *segments, struct sorter *changes, uint64_t bytes,
                   struct state *state, struct error *error)
{
    size_t first = first_with_rows(segments), oldest = first_to_merge(segments, first, bytes);
    /* A small batch that happens to merge a large table must not need more memory for that. */
    struct merge merge = {.segments = segments,
                          .changes = changes,
                          .keeps_removals = oldest > first,
                          .timers.workspace = segments->workspace,
                          .most_for_timers = MAX(changes->bytes, LEAST_FOR_TIMERS)};
    bool written = write_segment(&merge, oldest, &state->segments, error);
    if (written) {
        codec_put_count(state_body(state), oldest - first + (merge.made.bytes > 0));
        for (size_t i = first; i < oldest; i++)
            put_segment(state, &segments->items[i]);
        if (merge.made.bytes)
            put_segment(state, &merge.made);
    }
    segment_scan_release(&merge.scan);
    tree_writer_release(&merge.writer);
    sorter_release(&merge.timers);
    buffer_release(&merge.key);
    buffer_release(&merge.timer);
    buffer_release(&merge.made.next_timer);
    return written;
}
