#include "output/merger.h"

#include <assert.h>

#include "store/codec.h"
#include "value/key.h"

/* After the record's number in a tag: a record's own rows come before those of the timers. */
enum cause {
    CAUSED_BY_RECORD,
    CAUSED_BY_TIMER
};

/* A held row is this, then its values, then each record that it has. */
struct held_row {
    struct sink *sink;
    const struct row_edits *edits;
    bool has_first, has_second;
};

/* A held record is this, then its text. */
struct held_record {
    struct record record;
    struct origin origin;
};

void merger_init(struct merger *merger, struct workspace *workspace)
{
    *merger = (struct merger){.held.workspace = workspace};
}

void merger_release(struct merger *merger)
{
    sorter_release(&merger->held);
    buffer_release(&merger->timer_tag);
    buffer_release(&merger->key);
    buffer_release(&merger->item);
}

void merger_hold(struct merger *merger)
{
    assert(!merger->is_holding);
    merger->is_holding = true;
    merger->timer_tag.size = 0;
}

void merger_note_timer(struct merger *merger, int64_t due, struct slice key)
{
    merger->timer_tag.size = 0;
    sort_key_add_time(&merger->timer_tag, due);
    key_add_text(&merger->timer_tag, key);
    merger->timer_tag_number = merger->record_number;
}

static void make_sort_key(struct merger *merger)
{
    struct buffer *key = &merger->key;
    bool is_timer = merger->timer_tag.size && merger->timer_tag_number == merger->record_number;
    key->size = 0;
    sort_key_add_number(key, merger->record_number);
    buffer_add_byte(key, is_timer ? CAUSED_BY_TIMER : CAUSED_BY_RECORD);
    if (is_timer)
        buffer_add(key, buffer_slice(&merger->timer_tag));
    sort_key_add_number(key, merger->held_count++);
}

static void put_record(struct buffer *item, const struct record *record)
{
    struct held_record held = {.record = *record};
    if (record->origin)
        held.origin = *record->origin;
    buffer_add(item, (struct slice){(const char *)&held, sizeof held});
    buffer_add(item, record_text(record));
}

static const struct record *take_record(struct byte_reader *reader, struct held_record *held)
{
    memcpy(held, bytes_take(reader, sizeof *held).data, sizeof *held);
    held->record.data = bytes_take(reader, held->record.size).data;
    if (held->record.origin)
        held->record.origin = &held->origin;
    return &held->record;
}

bool merger_add(struct merger *merger, struct sink *sink, const struct row *row,
                struct error *error)
{
    struct held_row head;
    memset(&head, 0, sizeof head); /* Its padding may go to disk too. */
    head.sink = sink;
    head.edits = row->edits;
    head.has_first = row->first != NULL;
    head.has_second = row->second != NULL;

    struct buffer *item = &merger->item;
    item->size = 0;
    buffer_add(item, (struct slice){(const char *)&head, sizeof head});
    for (size_t i = 0; i < row->edits->set.count; i++)
        codec_put_value(item, &row->values[i]);
    if (row->first)
        put_record(item, row->first);
    if (row->second)
        put_record(item, row->second);
    make_sort_key(merger);
    return sorter_add(&merger->held, buffer_slice(&merger->key), buffer_slice(item), error);
}

static bool write_item(struct slice item, struct arena *arena, struct error *error)
{
    struct byte_reader reader = {.rest = item};
    struct held_row head;
    memcpy(&head, bytes_take(&reader, sizeof head).data, sizeof head);
    struct value *values = arena_alloc(arena, head.edits->set.count * sizeof *values);
    for (size_t i = 0; i < head.edits->set.count; i++)
        values[i] = codec_take_own_value(&reader);

    struct held_record first, second;
    struct row row = {.edits = head.edits, .values = values};
    if (head.has_first)
        row.first = take_record(&reader, &first);
    if (head.has_second)
        row.second = take_record(&reader, &second);
    return sink_write(head.sink, &row, error);
}

bool merger_write_held(struct merger *merger, struct error *error)
{
    assert(merger->is_holding);
    struct sorter *held = &merger->held;
    struct arena arena = {0};
    merger->is_holding = false;
    bool written = sorter_finish(held, error);
    while (written && held->has_item) {
        written = write_item(held->value, &arena, error) && sorter_advance(held, error);
        arena_reset(&arena);
    }
    arena_release(&arena);
    sorter_release(held);
    return written;
}
