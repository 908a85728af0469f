/* A keyed table in a state file, as etide-state(5) describes it.
 *
 * Each row starts with a tag, and a tag ends them. In a table that holds no records, a count comes
 * first instead, and a row is just its key and values. Either way a timed row goes on with the time
 * of its timer, and every row ends with its payload. An ordered table is saved in its order, and a
 * timed one in the order of its keys, so that the same run saves the same bytes. */
#include "store/keyed_timers.h"

#include <assert.h>

#include "base/text/utf8.h"
#include "format/csv/header.h"
#include "format/json/scan.h"
#include "store/sorter.h"
#include "value/key.h"

/* These numbers are stored. */
enum row_tag {
    TAG_END,
    TAG_DELETED,
    TAG_BARE,
    TAG_JSON,
    TAG_CELLS,
    TAG_CELLS_WITH_HEADER
};

/* Saving */

struct saving {
    struct keyed_table *table;
    struct state *state;
    const struct shape *header; /* Of the last delimited record. */
};

static enum row_tag tag_of(const struct keyed_row *row, const struct shape *header)
{
    if (!row->live)
        return TAG_DELETED;
    if (!row->shape)
        return TAG_BARE;
    if (!row->shape->delimiter)
        return TAG_JSON;
    return row->shape == header ? TAG_CELLS : TAG_CELLS_WITH_HEADER;
}

static void put_tagged_row(struct saving *saving, const struct keyed_row *row, struct buffer *out)
{
    struct row_contents contents = keyed_row_contents(row);
    enum row_tag tag = tag_of(row, saving->header);
    codec_put_count(out, tag);
    if (tag == TAG_CELLS_WITH_HEADER) {
        saving->header = row->shape;
        codec_put_count(out, (unsigned char)row->shape->delimiter);
        codec_put_texts(out, row->shape->names);
    }
    codec_put_bytes(out, row->key.bytes);
    codec_put_bytes(out, contents.version);
    codec_put_bytes(out, contents.notes);
    if (tag >= TAG_JSON)
        codec_put_bytes(out, record_text(&contents.record));
}

static void put_payload(const struct keyed_table *table, void *payload, struct buffer *out)
{
    if (table->payload_type) {
        table->payload_type->save(table->payload_context, payload, out);
        return;
    }
    for (size_t at = 0; at < table->payload_size; at += sizeof(int64_t))
        codec_put_integer(out, (int64_t)load_word((const char *)payload + at));
}

static bool save_row(struct saving *saving, struct keyed_row *row, struct error *error)
{
    const struct keyed_table *table = saving->table;
    struct buffer *out = state_body(saving->state);
    if (table->holds_no_records) {
        codec_put_bytes(out, row->key.bytes);
        buffer_add(out, keyed_row_contents(row).notes);
    } else {
        put_tagged_row(saving, row, out);
    }
    if (table->timers)
        codec_put_integer(out, row->due);
    put_payload(table, keyed_row_payload(row), out);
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
    return sorter_add(keys, row->key.bytes, SLICE(""), error);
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

bool keyed_table_save(struct keyed_table *table, struct state *state, struct error *error)
{
    assert(!table->is_worth_saving || (!table->timers && !table->holds_no_records));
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
    size_t rows_left;           /* Where a count comes first. */
    const struct shape *header; /* Of the last delimited record. */
    struct json_checker checker;
    struct arena arena;
    bool has_new_key, has_clash; /* Of bringing version 1 up to date. */
};

/* What comes before a row's timer and payload. It borrows from the state. */
struct loaded_row {
    struct map_key key;
    struct row_contents contents;
    bool live;
};

static const struct shape *take_header(struct byte_reader *reader, const struct state *state)
{
    struct arena arena = {0};
    struct shape draft = state->cells;
    draft.delimiter = (char)codec_take_count(reader);
    draft.names = codec_take_texts(reader, &arena);
    const struct shape *shape =
        csv_is_delimiter(draft.delimiter) ? shape_intern(state->shapes, &draft) : NULL;
    arena_release(&arena);
    return shape;
}

/* What is loaded is walked and written without another look, so it is checked now. */
static struct record take_record(struct loading *loading, uint64_t tag)
{
    if (tag < TAG_JSON)
        return (struct record){.data = ""};
    struct byte_reader *reader = loading->reader;
    struct slice text = codec_take_bytes(reader);
    if (tag == TAG_JSON) {
        reader->damaged |=
            !slice_starts_with(text, SLICE("{")) || !json_checker_accepts(&loading->checker, text);
        return record_of_json(text);
    }
    bool has_open_quote = slice_count(text, '"') % 2;
    reader->damaged |=
        tag > TAG_CELLS_WITH_HEADER || !loading->header || !utf8_valid(text) || has_open_quote;
    return (struct record){
        .data = text.data, .size = (uint32_t)text.size, .shape = loading->header};
}

/* Checks `value_count` values at the start of what is left to read, and returns their bytes. */
static struct slice take_values(const struct keyed_table *table, struct byte_reader *reader)
{
    const char *start = reader->rest.data;
    for (size_t i = 0; i < table->value_count; i++)
        codec_take_value(reader);
    return slice_between(start, reader->rest.data);
}

/* These two are false at the end of the table. */
static bool take_tagged_row(struct loading *loading, struct loaded_row *row)
{
    struct byte_reader *reader = loading->reader;
    uint64_t tag = codec_take_count(reader);
    if (tag == TAG_END)
        return false;
    if (tag == TAG_CELLS_WITH_HEADER)
        loading->header = take_header(reader, loading->state);
    row->key = map_key_of(codec_take_bytes(reader));
    row->contents.version = codec_take_bytes(reader);
    row->contents.notes = codec_take_bytes(reader);
    row->contents.record = take_record(loading, tag);
    row->live = tag != TAG_DELETED;

    struct byte_reader notes = {.rest = row->contents.notes};
    take_values(loading->table, &notes);
    reader->damaged |= notes.damaged;
    return true;
}

static bool take_brief_row(struct loading *loading, struct loaded_row *row)
{
    if (!loading->rows_left)
        return false;
    loading->rows_left--;
    *row = (struct loaded_row){.key = map_key_of(codec_take_bytes(loading->reader))};
    row->contents.notes = take_values(loading->table, loading->reader);
    return true;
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

static void take_payload(const struct keyed_table *table, void *payload, struct byte_reader *reader)
{
    if (table->payload_type) {
        table->payload_type->load(table->payload_context, payload, reader);
        return;
    }
    for (size_t at = 0; at < table->payload_size; at += sizeof(int64_t)) {
        int64_t integer = codec_take_integer(reader);
        memcpy((char *)payload + at, &integer, sizeof integer);
    }
}

static void add_loaded_row(struct loading *loading, const struct loaded_row *loaded)
{
    struct keyed_table *table = loading->table;
    const struct row_contents *contents = &loaded->contents;
    uint64_t count_before = table->count;
    struct keyed_row *row = keyed_table_row(
        table, &loaded->key, contents->version.size + contents->notes.size + contents->record.size);
    /* A second payload would be loaded over the first. */
    loading->reader->damaged |= table->count == count_before && table->payload_type;
    if (loading->reader->damaged)
        return;
    keyed_table_set(table, row, contents);
    row->live = loaded->live;
    if (table->timers)
        keyed_table_set_timer(table, row, codec_take_integer(loading->reader));
    take_payload(table, keyed_row_payload(row), loading->reader);
}

void keyed_table_load(struct keyed_table *table, struct state *state)
{
    struct loading loading = {.table = table, .state = state, .reader = state_reader(state)};
    json_checker_init(&loading.checker);
    if (table->holds_no_records)
        loading.rows_left = codec_take_length(loading.reader);
    while (workspace_go_on(table->workspace)) {
        struct loaded_row row;
        bool has_row = table->holds_no_records ? take_brief_row(&loading, &row)
                                               : take_tagged_row(&loading, &row);
        if (!has_row || loading.reader->damaged)
            break;
        if (state_version(state) < 2)
            upgrade(&loading, &row);
        add_loaded_row(&loading, &row);
        if (table == state->watched_table)
            state->see_key(state->watcher, row.key.bytes);
        state_let_go(state);
    }
    json_checker_release(&loading.checker);
    arena_release(&loading.arena);
    if (loading.has_clash)
        state->reporter->warn(state->reporter, KEY_CLASH_WARNING);
}
