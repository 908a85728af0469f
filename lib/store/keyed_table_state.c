/* A keyed table in a state file, as etide-state(5) describes it: whole, or as a list of segments.
 *
 * In a whole table each row starts with a tag, and a tag ends them. If it holds no records, a count
 * comes first instead, and a row is just its key and values. Either way a timed row goes on with
 * the time of its timer, and every row ends with its payload. An ordered table is saved in its
 * order, and a timed one in the order of its keys, so that the same run saves the same bytes. */
#include "store/keyed_timers.h"

#include <assert.h>

#include "io/process/followed_runs.h"
#include "store/row_encoding.h"
#include "store/saved_rows.h"
#include "store/sorter.h"
#include "value/key.h"

/* These numbers are stored. */
enum layout {
    LAYOUT_WHOLE,
    LAYOUT_SEGMENTS
};

/* Below both of these, loading and saving all of a table takes a millisecond or two, which is no
 * more than another file costs. */
enum {
    MANY_ROWS = 4096,
    MANY_BYTES = 1 << 20
};

/* From so many rows on, loading and saving them can take longer than all else that a batch costs
 * under efollow, apart from its records. */
static void note_size(const struct keyed_table *table)
{
    enum {
        COSTLY_ROWS = 32768
    };
    if (table->count >= COSTLY_ROWS)
        followed_run_note_large_state();
}

/* Saving */

struct saving {
    struct keyed_table *table;
    struct state *state;
    const struct shape *header; /* Of the last delimited record. */
};

static void put_tag(struct saving *saving, const struct keyed_row *row, struct buffer *out)
{
    enum row_tag tag = row_tag_of(row);
    if (tag != TAG_CELLS || row->shape == saving->header) {
        codec_put_count(out, tag);
        return;
    }
    saving->header = row->shape;
    codec_put_count(out, TAG_CELLS_WITH_HEADER);
    row_put_header(out, row->shape);
}

static bool save_row(struct saving *saving, struct keyed_row *row, struct error *error)
{
    const struct keyed_table *table = saving->table;
    struct buffer *out = state_body(saving->state);
    if (!table->holds_no_records)
        put_tag(saving, row, out);
    codec_put_bytes(out, keyed_row_key(row));
    row_put_contents(table, row, out);
    if (table->timers)
        codec_put_integer(out, row->due);
    row_put_payload(table, row, out);
    return state_drain(saving->state, error);
}

static bool save_in_own_order(struct saving *saving, struct error *error)
{
    struct keyed_table *table = saving->table;
    struct keyed_cursor cursor = {.table = table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));) {
        if (table->is_worth_saving && !table->is_worth_saving(table->payload_context, row))
            continue;
        if (!save_row(saving, row, error))
            return false;
    }
    return true;
}

static bool sort_key_of(void *keys, struct keyed_row *row, struct error *error)
{
    return sorter_add(keys, keyed_row_key(row), SLICE(""), error);
}

static bool save_in_key_order(struct saving *saving, struct error *error)
{
    struct keyed_table *table = saving->table;
    struct sorter keys = {.workspace = table->workspace};
    bool saved = keyed_table_each(table, sort_key_of, &keys, error) && sorter_finish(&keys, error);
    while (saved && keys.has_item) {
        struct map_key key = map_key_of(keys.key);
        struct keyed_row *row = keyed_table_find(table, &key);
        saved = (!row || save_row(saving, row, error)) &&
                workspace_relieve(table->workspace, error) && sorter_advance(&keys, error);
    }
    sorter_release(&keys);
    return saved;
}

static enum layout choose_layout(const struct keyed_table *table, const struct segment_files *files)
{
    if (!files->folder || !table->count || table->is_worth_saving)
        return LAYOUT_WHOLE;
    bool is_large = table->count >= MANY_ROWS || table->loaded_bytes >= MANY_BYTES;
    if (files->is_for_every_table || (is_large && !table->is_read_whole))
        return LAYOUT_SEGMENTS;
    return LAYOUT_WHOLE;
}

bool keyed_table_save(struct keyed_table *table, struct state *state, struct error *error)
{
    assert(!table->is_worth_saving || (!table->timers && !table->holds_no_records));
    note_size(table);
    enum layout layout = choose_layout(table, &state->segments);
    codec_put_count(state_body(state), layout);
    if (layout == LAYOUT_SEGMENTS)
        return saved_rows_save(table, state, error);

    struct saving saving = {.table = table, .state = state};
    if (table->holds_no_records)
        codec_put_count(state_body(state), table->count);
    if (!(table->timers ? save_in_key_order(&saving, error) : save_in_own_order(&saving, error)))
        return false;
    if (!table->holds_no_records)
        codec_put_count(state_body(state), TAG_END);
    return workspace_relieve(table->workspace, error);
}

/* Loading */

struct loading {
    struct keyed_table *table;
    struct state *state;
    struct byte_reader *reader;
    size_t rows_left; /* Where a count comes first. */
    struct row_decoder decoder;
    struct arena arena;
    bool has_new_key, has_clash; /* Of bringing version 1 up to date. */
};

/* What comes before a row's timer and payload. It borrows from the state. */
struct loaded_row {
    struct map_key key;
    struct row_contents contents;
    bool live;
};

/* False at the end of the table. */
static bool take_tag(struct loading *loading, enum row_tag *tag)
{
    struct byte_reader *reader = loading->reader;
    *tag = TAG_DELETED;
    if (loading->table->holds_no_records) {
        if (!loading->rows_left)
            return false;
        loading->rows_left--;
        return true;
    }
    uint64_t number = codec_take_count(reader);
    reader->damaged |= number > TAG_CELLS_WITH_HEADER;
    if (number == TAG_CELLS_WITH_HEADER)
        loading->decoder.header = row_take_header(reader, loading->state);
    *tag = (enum row_tag)MIN(number, TAG_CELLS);
    return number != TAG_END;
}

/* False at the end of the table, and if it is damaged. */
static bool take_row(struct loading *loading, struct loaded_row *row)
{
    enum row_tag tag;
    if (!take_tag(loading, &tag))
        return false;
    row->key = map_key_of(codec_take_bytes(loading->reader));
    row->contents = row_take_contents(&loading->decoder, tag, loading->reader);
    row->live = tag != TAG_DELETED;
    return !loading->reader->damaged;
}

static void upgrade(struct loading *loading, struct loaded_row *row)
{
    const struct row_upgrader *upgrader = &loading->table->upgrader;
    arena_reset(&loading->arena);
    struct slice bytes =
        (upgrader->key ? upgrader->key : key_upgrade)(row->key.bytes, &loading->arena);
    if (bytes.data != row->key.bytes.data) {
        loading->has_new_key = true;
        row->key = map_key_of(bytes);
    }
    while (loading->has_new_key && keyed_table_find(loading->table, &row->key)) {
        loading->has_clash = true;
        row->key = map_key_of(key_set_apart(row->key.bytes, &loading->arena));
    }
    if (upgrader->contents)
        upgrader->contents(upgrader->context, &row->contents);
}

static void add_loaded_row(struct loading *loading, const struct loaded_row *loaded)
{
    struct keyed_table *table = loading->table;
    const struct row_contents *contents = &loaded->contents;
    uint64_t count_before = table->count;
    struct keyed_row *row = keyed_table_row(table, &loaded->key, row_contents_size(contents));
    /* A second payload would be loaded over the first. */
    loading->reader->damaged |= table->count == count_before && table->payload_type;
    if (loading->reader->damaged)
        return;
    keyed_table_set(table, row, contents);
    row->live = loaded->live;
    if (table->timers)
        keyed_table_set_timer(table, row, codec_take_integer(loading->reader));
    row_take_payload(table, row, loading->reader);
}

static void load_whole(struct keyed_table *table, struct state *state)
{
    struct loading loading = {
        .table = table, .state = state, .reader = state_reader(state), .decoder.table = table};
    size_t size_before = loading.reader->rest.size;
    json_checker_init(&loading.decoder.checker);
    if (table->holds_no_records)
        loading.rows_left = codec_take_length(loading.reader);
    for (struct loaded_row row; workspace_go_on(table->workspace) && take_row(&loading, &row);) {
        if (state_version(state) < 2)
            upgrade(&loading, &row);
        add_loaded_row(&loading, &row);
        if (table == state->watched_table)
            state->see_key(state->watcher, row.key.bytes);
        state_let_go(state);
    }
    table->loaded_bytes = size_before - loading.reader->rest.size;
    json_checker_release(&loading.decoder.checker);
    arena_release(&loading.arena);
    if (loading.has_clash)
        state->reporter->warn(state->reporter, KEY_CLASH_WARNING);
}

void keyed_table_load(struct keyed_table *table, struct state *state)
{
    struct byte_reader *reader = state_reader(state);
    uint64_t layout = state_version(state) < 3 ? LAYOUT_WHOLE : codec_take_count(reader);
    reader->damaged |= layout > LAYOUT_SEGMENTS;
    if (layout != LAYOUT_SEGMENTS) {
        load_whole(table, state);
        return;
    }
    saved_rows_load(table, state);
    note_size(table);
    if (table == state->watched_table && table->saved)
        saved_rows_sample_keys(table, state->see_key, state->watcher);
}

void keyed_table_sample_keys(struct keyed_table *table, key_watcher *see, void *watcher)
{
    if (table->saved) {
        saved_rows_sample_keys(table, see, watcher);
        return;
    }
    struct keyed_cursor cursor = {.table = table};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));)
        if (row->live)
            see(watcher, keyed_row_key(row));
}
