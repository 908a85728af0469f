/* A keyed table in a state file, as etide-state(5) describes it. */
#include "store/keyed_table.h"

#include "base/utf8.h"
#include "format/csv/header.h"
#include "format/json/scan.h"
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

bool keyed_table_save(struct keyed_table *table,
                      bool (*keeps)(void *context, struct keyed_row *row), struct state *state,
                      struct error *error)
{
    struct buffer *out = state_body(state);
    const struct shape *header = NULL;
    struct keyed_cursor cursor = {.table = table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));) {
        if (keeps && !keeps(table->payload_context, row))
            continue;
        struct row_contents contents = keyed_row_contents(row);
        enum row_tag tag = !row->live               ? TAG_DELETED
                           : !row->shape            ? TAG_BARE
                           : !row->shape->delimiter ? TAG_JSON
                           : row->shape == header   ? TAG_CELLS
                                                    : TAG_CELLS_WITH_HEADER;
        codec_put_count(out, tag);
        if (tag == TAG_CELLS_WITH_HEADER) {
            header = row->shape;
            codec_put_count(out, (unsigned char)header->delimiter);
            codec_put_texts(out, header->names);
        }
        codec_put_bytes(out, row->key.bytes);
        codec_put_bytes(out, contents.version);
        codec_put_bytes(out, contents.notes);
        if (tag >= TAG_JSON)
            codec_put_bytes(out, record_text(&contents.record));
        if (table->payload_type)
            table->payload_type->save(table->payload_context, keyed_row_payload(row), out);
        if (!state_drain(state, error))
            return false;
    }
    codec_put_count(out, TAG_END);
    return workspace_relieve(table->workspace, error);
}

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

struct upgrading {
    struct arena arena;
    bool has_new_key, has_clash;
};

static void upgrade(struct keyed_table *table, struct upgrading *upgrading, struct map_key *key,
                    struct row_contents *contents)
{
    const struct row_upgrader *upgrader = &table->upgrader;
    arena_reset(&upgrading->arena);
    struct slice bytes =
        (upgrader->key ? upgrader->key : key_upgrade)(key->bytes, &upgrading->arena);
    if (bytes.data != key->bytes.data) {
        upgrading->has_new_key = true;
        *key = map_key_of(bytes);
    }
    while (upgrading->has_new_key && keyed_table_find(table, key)) {
        upgrading->has_clash = true;
        *key = map_key_of(key_set_apart(key->bytes, &upgrading->arena));
    }
    if (upgrader->contents)
        upgrader->contents(upgrader->context, contents);
}

void keyed_table_load(struct keyed_table *table, struct state *state)
{
    struct byte_reader *reader = state_reader(state);
    const struct shape *header = NULL;
    struct json_checker checker;
    json_checker_init(&checker);
    struct upgrading upgrading = {0};
    bool is_old = state_version(state) < 2;
    for (uint64_t tag;
         !workspace_has_failed(table->workspace) && (tag = codec_take_count(reader)) != TAG_END;) {
        if (tag == TAG_CELLS_WITH_HEADER)
            header = take_header(reader, state);
        struct map_key key = map_key_of(codec_take_bytes(reader));
        struct row_contents contents = {.version = codec_take_bytes(reader)};
        contents.notes = codec_take_bytes(reader);
        struct slice text = tag >= TAG_JSON ? codec_take_bytes(reader) : SLICE("");
        contents.record = (struct record){text.data, (uint32_t)text.size,
                                          .shape = tag < TAG_JSON    ? NULL
                                                   : tag == TAG_JSON ? &shape_unlisted
                                                                     : header};
        /* What is loaded is walked and written without another look. */
        if (tag == TAG_JSON)
            reader->damaged |=
                !slice_starts_with(text, SLICE("{")) || !json_checker_accepts(&checker, text);
        if (tag > TAG_JSON)
            reader->damaged |= tag > TAG_CELLS_WITH_HEADER || !header || !utf8_valid(text) ||
                               slice_count(text, '"') % 2;
        if (reader->damaged)
            break;
        if (is_old)
            upgrade(table, &upgrading, &key, &contents);
        struct keyed_row *row =
            keyed_table_row(table, &key, contents.version.size + contents.notes.size + text.size);
        keyed_table_set(table, row, &contents);
        row->live = tag != TAG_DELETED;
        if (table->payload_type)
            table->payload_type->load(table->payload_context, keyed_row_payload(row), reader);
        state_let_go(state);
        workspace_go_on(table->workspace);
    }
    json_checker_release(&checker);
    arena_release(&upgrading.arena);
    if (upgrading.has_clash)
        state->reporter->warn(state->reporter, KEY_CLASH_WARNING);
}
