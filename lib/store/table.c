#include "store/table.h"

#include "base/utf8.h"
#include "format/csv/header.h"
#include "format/json/scan.h"

/* A key's next record is mostly a few bytes longer or shorter than its last. */
enum {
    SLACK = 6
};

static size_t fixed_size(const struct keyed_table *table, size_t key_size)
{
    return sizeof(struct keyed_row) + table->payload_size + key_size;
}

struct keyed_row *keyed_table_row(struct keyed_table *table, const struct map_key *key, size_t size)
{
    struct keyed_row *row = map_find(&table->map, key);
    if (row)
        return row;
    size_t fixed = fixed_size(table, key->bytes.size),
           total =
               (fixed + MAX(size + SLACK, sizeof(size_t)) + POOL_STEP - 1) / POOL_STEP * POOL_STEP;
    row = pool_alloc(&table->pool, total);
    char *bytes = memcpy((char *)row + fixed - key->bytes.size, key->bytes.data, key->bytes.size);
    *row = (struct keyed_row){{{bytes, key->bytes.size}, key->hash},
                              .data = (char *)row + fixed,
                              .capacity = (uint32_t)(total - fixed)};
    if (table->payload_size)
        memset(keyed_row_payload(row), 0, table->payload_size);
    map_insert(&table->map, &row->key);
    *(table->last ? &table->last->next : &table->first) = row;
    return table->last = row;
}

/* The room that a row was made with then holds just its own size, which freeing the row needs. */
static void move_out(struct keyed_table *table, struct keyed_row *row, size_t size,
                     struct slice *version)
{
    size_t capacity = size + size / 8 + SLACK, old_capacity = row->capacity;
    char *data = pool_alloc(&table->pool, capacity);
    if (version->size)
        version->data = memcpy(data, version->data, version->size);
    if (row->moved_out)
        pool_free(&table->pool, row->data, old_capacity);
    else
        memcpy(row->data, &old_capacity, sizeof old_capacity);
    row->data = data;
    row->capacity = (uint32_t)capacity;
    row->moved_out = true;
}

void keyed_table_set(struct keyed_table *table, struct keyed_row *row,
                     const struct row_contents *contents)
{
    struct slice version = contents->version;
    size_t size = version.size + contents->notes.size + contents->record.size;
    if (UNLIKELY(size > row->capacity))
        move_out(table, row, size, &version);
    if (version.size)
        memmove(row->data, version.data, version.size);
    if (contents->notes.size)
        memcpy(row->data + version.size, contents->notes.data, contents->notes.size);
    if (contents->record.size)
        memcpy(row->data + size - contents->record.size, contents->record.data,
               contents->record.size);
    row->version_size = (uint32_t)version.size;
    row->notes_size = (uint32_t)contents->notes.size;
    row->text_size = contents->record.size;
    row->shape = contents->record.shape;
}

static void free_row(struct keyed_table *table, struct keyed_row *row)
{
    size_t room = row->capacity;
    if (row->moved_out) {
        pool_free(&table->pool, row->data, row->capacity);
        memcpy(&room, slice_end(row->key.bytes), sizeof room);
    }
    pool_free(&table->pool, row, fixed_size(table, row->key.bytes.size) + room);
}

void keyed_table_drop_first(struct keyed_table *table)
{
    struct keyed_row *row = table->first;
    table->first = row->next;
    if (!table->first)
        table->last = NULL;
    map_remove(&table->map, &row->key);
    free_row(table, row);
}

void keyed_table_release(struct keyed_table *table)
{
    for (struct keyed_row *row = table->first, *next; row && table->pool.outsized; row = next) {
        next = row->next;
        free_row(table, row);
    }
    map_release(&table->map);
    pool_release(&table->pool);
    table->first = table->last = NULL;
}

/* These numbers are stored. */
enum row_tag {
    TAG_END,
    TAG_DELETED,
    TAG_BARE,
    TAG_JSON,
    TAG_CELLS,
    TAG_CELLS_WITH_HEADER
};

bool keyed_table_save(struct keyed_table *table, const struct payload_codec *payloads,
                      struct state *state, struct error *error)
{
    struct buffer *out = state_body(state);
    const struct shape *header = NULL;
    for (struct keyed_row *row = table->first; row; row = row->next) {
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
        if (payloads)
            payloads->save(payloads->context, keyed_row_payload(row), out);
        if (!state_drain(state, error))
            return false;
    }
    codec_put_count(out, TAG_END);
    return true;
}

static const struct shape *take_header(struct codec_reader *reader, struct job *job)
{
    struct arena arena = {0};
    struct shape draft = {.delimiter = (char)codec_take_count(reader),
                          .nulls = job->settings->dialect.nulls};
    draft.names = codec_take_texts(reader, &arena);
    const struct shape *shape =
        csv_is_delimiter(draft.delimiter) ? shape_intern(&job->shapes, &draft) : NULL;
    arena_release(&arena);
    return shape;
}

void keyed_table_load(struct keyed_table *table, const struct payload_codec *payloads,
                      struct codec_reader *reader, struct job *job)
{
    const struct shape *header = NULL;
    struct json_checker checker;
    json_checker_init(&checker);
    for (uint64_t tag; (tag = codec_take_count(reader)) != TAG_END;) {
        if (tag == TAG_CELLS_WITH_HEADER)
            header = take_header(reader, job);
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
        struct keyed_row *row =
            keyed_table_row(table, &key, contents.version.size + contents.notes.size + text.size);
        keyed_table_set(table, row, &contents);
        row->live = tag != TAG_DELETED;
        if (payloads)
            payloads->load(payloads->context, keyed_row_payload(row), reader);
    }
    json_checker_release(&checker);
}
