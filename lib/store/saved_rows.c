/* A row in a segment starts with the time of its timer; or in an ordered table with its ordinal,
 * which says where it comes in the order. Unless the table holds no records, its tag is next, and
 * for a delimited record that is TAG_CELLS plus the number of its header. */
#include "store/saved_rows.h"

#include "store/overflow.h"
#include "store/row_encoding.h"
#include "store/segments.h"

enum {
    /* What each costs, where a row that is fetched in one pass over them all costs 1. */
    COST_OF_LOOKUP = 3,
    COST_OF_READ = 12,
    COST_OF_PASS = 1024, /* Before its first row. */
    SLOT_AHEAD = 8,      /* How many keys ahead each cache miss is started. */
    ROW_AHEAD = 4,
    ROW_OVERHEAD = 128, /* In memory: its header, its origin and its slot in the map. */
    SAMPLED_KEYS = 2048,
    LIST_READ_SIZE = 64 << 10
};

struct saved_rows {
    struct segments segments;
    uint64_t next_ordinal;
    const struct shape **headers;
    size_t header_count, header_capacity;
    const struct shape *last_shape; /* The last that was saved, which has `last_header`. */
    size_t last_header;
    struct row_decoder decoder;

    uint64_t lookups; /* Those that found a row. */
    bool has_made_pass;

    struct sorter changes;
    uint64_t changed_bytes;
    struct buffer value;

    bool has_timer;
    struct stored_timer timer;
    size_t segment_of_timer;

    bool has_list;
    struct spool list; /* The keys of all the rows, in their order. */
    struct spool_reader list_reader;
};

static void open_saved(struct keyed_table *table)
{
    struct saved_rows *saved = table->saved = memory_alloc(sizeof *saved);
    *saved = (struct saved_rows){
        .segments = {.workspace = table->workspace, .has_timers = table->timers != NULL},
        .decoder.table = table,
        .changes.workspace = table->workspace,
        .list.patience = budget_share(table->workspace->budget, 16),
        .list_reader = {.spool = &saved->list, .read_size = LIST_READ_SIZE}};
    json_checker_init(&saved->decoder.checker);
}

void saved_rows_close(struct keyed_table *table)
{
    struct saved_rows *saved = table->saved;
    segments_release(&saved->segments);
    memory_free(saved->headers);
    json_checker_release(&saved->decoder.checker);
    sorter_release(&saved->changes);
    buffer_release(&saved->value);
    spool_reader_release(&saved->list_reader);
    spool_release(&saved->list);
    memory_free(saved);
    table->saved = NULL;
    table->unfetched_count = 0;
}

static void add_header(struct saved_rows *saved, const struct shape *header)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_RESERVE(saved->headers, saved->header_capacity, saved->header_count + 1);
    saved->headers[saved->header_count++] = header;
}

/* Timers */

static void find_timer(struct saved_rows *saved)
{
    saved->has_timer =
        segments_first_timer(&saved->segments, &saved->timer, &saved->segment_of_timer);
}

const struct stored_timer *saved_rows_first_timer(const struct keyed_table *table)
{
    return table->saved->has_timer ? &table->saved->timer : NULL;
}

ALWAYS_INLINE void prefetch_timers(const struct keyed_table *table)
{
    const struct segments *segments = &table->saved->segments;
    size_t segment = table->saved->segment_of_timer;
    row_map_prefetch(&table->map, hash_bytes(segments_peek_timer(segments, segment, SLOT_AHEAD)));
    uint64_t sooner = hash_bytes(segments_peek_timer(segments, segment, ROW_AHEAD));
    const struct keyed_row *row = row_map_guess(&table->map, sooner);
    if (row)
        keyed_row_prefetch_all(table, row);
}

struct keyed_row *saved_rows_use_timer(struct keyed_table *table)
{
    struct saved_rows *saved = table->saved;
    if (saved->has_made_pass)
        prefetch_timers(table);
    struct map_key key = map_key_of(saved->timer.key);
    struct keyed_row *row = keyed_table_find(table, &key);
    /* The row must be saved again even if it ends up the same, or it would have no timer. */
    if (row && row->has_origin && origin_of(row)->segment == saved->segment_of_timer)
        origin_of(row)->has_lost_timer = true;
    struct error error;
    if (!segments_drop_timer(&saved->segments, saved->segment_of_timer, &error)) {
        workspace_fail(table->workspace, &error);
        return NULL;
    }
    find_timer(saved);
    return row;
}

/* Loading */

void saved_rows_load(struct keyed_table *table, struct state *state)
{
    struct byte_reader *reader = state_reader(state);
    struct error error;
    open_saved(table);
    struct saved_rows *saved = table->saved;
    if (!segments_load(&saved->segments, state, &error)) {
        workspace_fail(table->workspace, &error);
        reader->damaged = true; /* So that no more is taken from it. */
    }
    uint64_t count = codec_take_count(reader);
    saved->next_ordinal = codec_take_count(reader);
    for (size_t left = codec_take_length(reader); left && !reader->damaged; left--) {
        const struct shape *header = row_take_header(reader, state);
        reader->damaged |= !header;
        add_header(saved, header);
    }
    table->loaded_bytes = segments_live_bytes(&saved->segments);
    reader->damaged |= count > table->loaded_bytes;
    if (reader->damaged) {
        saved_rows_close(table);
        return;
    }
    table->count = table->unfetched_count = count;
    table->is_partly_on_disk = true;
    find_timer(saved);
    if (saved->has_timer)
        table->next_due = saved->timer.due;
}

static enum row_tag take_tag(struct saved_rows *saved, struct byte_reader *reader)
{
    uint64_t tag = codec_take_count(reader);
    reader->damaged |= tag == TAG_END;
    if (tag < TAG_CELLS)
        return (enum row_tag)tag;
    uint64_t header = tag - TAG_CELLS;
    saved->decoder.header = header < saved->header_count ? saved->headers[header] : NULL;
    return TAG_CELLS;
}

static struct keyed_row *fail_as_damaged(struct keyed_table *table, size_t segment)
{
    struct error error;
    tree_file_damaged(&table->saved->segments.items[segment].file, &error);
    workspace_fail(table->workspace, &error);
    return NULL;
}

/* Makes a row of the table's own from one in a segment. */
static struct keyed_row *admit(struct keyed_table *table, const struct map_key *key,
                               const struct segment_row *found)
{
    struct saved_rows *saved = table->saved;
    struct byte_reader reader = {.rest = found->entry.value};
    int64_t due_or_ordinal = codec_take_integer(&reader);
    enum row_tag tag = table->holds_no_records ? TAG_DELETED : take_tag(saved, &reader);
    struct row_contents contents = row_take_contents(&saved->decoder, tag, &reader);
    if (reader.damaged || !table->unfetched_count)
        return fail_as_damaged(table, found->segment);

    segments_take(&saved->segments, found);
    struct keyed_row *row = keyed_table_adopt(table, key, row_contents_size(&contents));
    *origin_of(row) = (struct row_origin){.hash = hash_bytes(found->entry.value),
                                          .number = table->timers ? found->entry.number
                                                                  : (uint64_t)due_or_ordinal,
                                          .segment = (uint8_t)found->segment};
    keyed_table_set(table, row, &contents);
    row->live = tag != TAG_DELETED;
    if (table->timers)
        row->due = due_or_ordinal; /* The segment's own timer is its reminder. */
    row_take_payload(table, row, &reader);
    if (!reader.damaged && !reader.rest.size)
        return row;
    /* No one may find the row, since its payload cannot be trusted. */
    keyed_table_disown(table, row);
    return fail_as_damaged(table, found->segment);
}

static bool rest_fits_in_memory(const struct keyed_table *table)
{
    const struct budget *budget = table->workspace->budget;
    uint64_t needed = table->unfetched_count * (ROW_OVERHEAD + table->payload_size) +
                      2 * segments_live_bytes(&table->saved->segments);
    return !table->overflow && budget->meter.now + (int64_t)needed < budget->trigger;
}

static bool fetch_scanned(struct keyed_table *table, struct segment_scan *scan, struct error *error)
{
    struct workspace *workspace = table->workspace;
    while (scan->has_row && !budget_is_tight(workspace->budget)) {
        row_map_prefetch(&table->map, hash_bytes(segment_scan_peek(scan, SLOT_AHEAD)));
        struct map_key key = map_key_of(scan->row.entry.key);
        if (segments_is_row(&table->saved->segments, &scan->row) &&
            !row_map_find(&table->map, &key))
            admit(table, &key, &scan->row);
        if (!workspace_check(workspace, error) || !segment_scan_advance(scan, error))
            return false;
    }
    return true;
}

void saved_rows_fetch_all(struct keyed_table *table)
{
    struct saved_rows *saved = table->saved;
    if (saved->has_made_pass || !table->unfetched_count)
        return;
    saved->has_made_pass = true;
    if (!rest_fits_in_memory(table))
        return;
    struct segment_scan scan;
    struct error error;
    row_map_reserve(&table->map, table->count);
    if (!segment_scan_start(&scan, &saved->segments, 0, &error) ||
        !fetch_scanned(table, &scan, &error))
        workspace_fail(table->workspace, &error);
    segment_scan_release(&scan);
}

/* No batch says how many keys it will touch. So they are fetched one by one until that has cost
 * as much as fetching all would, and then all the rest are. A key that is not there costs little,
 * as the filters turn it away, and does not show that the others will be wanted. */
static bool should_fetch_all(const struct keyed_table *table)
{
    const struct saved_rows *saved = table->saved;
    uint64_t cost =
        saved->lookups * COST_OF_LOOKUP + segments_reads(&saved->segments) * COST_OF_READ;
    return !saved->has_made_pass && cost > COST_OF_PASS + table->unfetched_count;
}

struct keyed_row *saved_rows_fetch(struct keyed_table *table, const struct map_key *key)
{
    struct saved_rows *saved = table->saved;
    if (!table->unfetched_count || workspace_has_failed(table->workspace))
        return NULL;
    bool is_found;
    struct segment_row found;
    struct error error;
    if (!segments_find(&saved->segments, key->bytes, &is_found, &found, &error)) {
        workspace_fail(table->workspace, &error);
        return NULL;
    }
    struct keyed_row *row = is_found ? admit(table, key, &found) : NULL;
    saved->lookups += is_found;
    if (should_fetch_all(table))
        saved_rows_fetch_all(table);
    return row;
}

/* Going through the rows */

static bool sort_keys(struct keyed_table *table, struct segment_scan *scan, struct sorter *keys,
                      struct error *error)
{
    while (scan->has_row) {
        const struct tree_entry *entry = &scan->row.entry;
        int64_t due_or_ordinal = codec_take_integer(&(struct byte_reader){.rest = entry->value});
        uint64_t place = __builtin_bswap64((uint64_t)due_or_ordinal);
        struct slice sort_key = {(const char *)&place, sizeof place};
        if (entry->value.size && !sorter_add(keys, sort_key, entry->key, error))
            return false;
        if (!segment_scan_advance(scan, error) || !workspace_relieve(table->workspace, error))
            return false;
    }
    return sorter_finish(keys, error);
}

static bool make_list(struct keyed_table *table, struct error *error)
{
    struct saved_rows *saved = table->saved;
    struct sorter keys = {.workspace = table->workspace};
    struct segment_scan scan;
    saved->has_list = true;
    saved_rows_fetch_all(table);
    bool made = segment_scan_start(&scan, &saved->segments, 0, error) &&
                sort_keys(table, &scan, &keys, error);
    while (made && keys.has_item)
        made = spool_add(&saved->list, keys.value, error) && sorter_advance(&keys, error);
    segment_scan_release(&scan);
    sorter_release(&keys);
    return made;
}

struct keyed_row *saved_rows_next(struct keyed_cursor *cursor)
{
    struct keyed_table *table = cursor->table;
    struct saved_rows *saved = table->saved;
    struct error error;
    if (!saved->has_list && !make_list(table, &error))
        workspace_fail(table->workspace, &error);
    while (cursor->saved_offset < spool_size(&saved->list) && workspace_go_on(table->workspace)) {
        struct slice bytes;
        saved->list_reader.offset = cursor->saved_offset;
        if (!spool_read(&saved->list_reader, &bytes, &error)) {
            workspace_fail(table->workspace, &error);
            return NULL;
        }
        cursor->saved_offset = saved->list_reader.offset;
        struct map_key key = map_key_of(bytes);
        struct keyed_row *row = keyed_table_find(table, &key);
        if (row && row->has_origin)
            return row;
    }
    return NULL;
}

/* Returns how many entries it has passed, up to `most`. */
static size_t sample_segment(struct keyed_table *table, struct segment *segment, size_t most,
                             key_watcher *see, void *watcher)
{
    struct tree_cursor cursor = {.file = &segment->file, .root = segment->rows.root};
    struct error error;
    size_t count = 0;
    bool is_read = tree_cursor_seek(&cursor, SLICE(""), &error);
    for (; is_read && cursor.has_entry && count < most; count++) {
        if (cursor.entry.value.size)
            see(watcher, cursor.entry.key);
        is_read = tree_cursor_advance(&cursor, &error);
    }
    if (!is_read)
        workspace_fail(table->workspace, &error);
    tree_cursor_release(&cursor);
    return count;
}

void saved_rows_sample_keys(struct keyed_table *table, key_watcher *see, void *watcher)
{
    struct segments *segments = &table->saved->segments;
    size_t left = SAMPLED_KEYS;
    for (size_t i = 0; i < segments->count && left; i++)
        left -= sample_segment(table, &segments->items[i], left, see, watcher);
}

/* Saving */

static bool add_change(struct saved_rows *saved, struct slice key, struct slice value,
                       struct error *error)
{
    saved->changed_bytes += segment_entry_size(key, value);
    return sorter_add(&saved->changes, key, value, error);
}

void saved_rows_remove(struct keyed_table *table, struct slice key, const struct row_origin *origin)
{
    struct error error;
    segments_remove(&table->saved->segments, origin->segment, origin->number);
    if (!add_change(table->saved, key, SLICE(""), &error))
        workspace_fail(table->workspace, &error);
}

static bool is_same_header(const struct shape *a, const struct shape *b)
{
    return a->delimiter == b->delimiter && text_list_equal(a->names, b->names);
}

static size_t number_of_header(struct saved_rows *saved, const struct shape *shape)
{
    if (shape == saved->last_shape)
        return saved->last_header;
    size_t number = 0;
    while (number < saved->header_count && !is_same_header(saved->headers[number], shape))
        number++;
    if (number == saved->header_count)
        add_header(saved, shape);
    saved->last_shape = shape;
    saved->last_header = number;
    return number;
}

static struct slice encode(struct keyed_table *table, struct keyed_row *row)
{
    struct saved_rows *saved = table->saved;
    struct buffer *out = &saved->value;
    out->size = 0;
    if (table->timers)
        codec_put_integer(out, row->due);
    else if (row->has_origin)
        codec_put_integer(out, (int64_t)origin_of(row)->number);
    else
        codec_put_integer(out, (int64_t)saved->next_ordinal++);
    if (!table->holds_no_records) {
        enum row_tag tag = row_tag_of(row);
        codec_put_count(out, tag == TAG_CELLS ? tag + number_of_header(saved, row->shape) : tag);
    }
    row_put_contents(table, row, out);
    row_put_payload(table, row, out);
    return buffer_slice(out);
}

static bool save_if_changed(void *context, struct keyed_row *row, struct error *error)
{
    struct keyed_table *table = context;
    struct slice value = encode(table, row);
    const struct row_origin *origin = row->has_origin ? origin_of(row) : NULL;
    if (!origin || origin->has_lost_timer || origin->hash != hash_bytes(value))
        return add_change(table->saved, keyed_row_key(row), value, error);
    segments_keep(&table->saved->segments, origin->segment, keyed_row_key(row), value);
    return true;
}

bool saved_rows_save(struct keyed_table *table, struct state *state, struct error *error)
{
    bool was_whole = !table->saved;
    if (was_whole)
        open_saved(table);
    struct saved_rows *saved = table->saved;
    bool is_saved =
        keyed_table_each_own(table, save_if_changed, table, error) &&
        workspace_relieve(table->workspace, error) &&
        segments_save(&saved->segments, &saved->changes, saved->changed_bytes, state, error);
    sorter_release(&saved->changes);

    struct buffer *out = state_body(state);
    codec_put_count(out, table->count);
    codec_put_count(out, saved->next_ordinal);
    codec_put_count(out, saved->header_count);
    for (size_t i = 0; i < saved->header_count; i++)
        row_put_header(out, saved->headers[i]);
    if (was_whole)
        saved_rows_close(table);
    return is_saved;
}
