#include "output/merger.h"

#include <assert.h>

#include "output/packed_row.h"
#include "value/key.h"

/* After the record's number in a tag: a record's own rows come before those of the timers. */
enum cause {
    CAUSED_BY_RECORD,
    CAUSED_BY_TIMER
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

bool merger_add(struct merger *merger, struct sink *sink, const struct row *row,
                struct error *error)
{
    struct buffer *item = &merger->item;
    item->size = 0;
    row_pack(item, sink, row);
    make_sort_key(merger);
    return sorter_add(&merger->held, buffer_slice(&merger->key), buffer_slice(item), error);
}

bool merger_write_held(struct merger *merger, struct error *error)
{
    assert(merger->is_holding);
    struct sorter *held = &merger->held;
    struct arena arena = {0};
    merger->is_holding = false;
    bool written = sorter_finish(held, error);
    while (written && held->has_item)
        written = packed_row_write(held->value, &arena, error) && sorter_advance(held, error);
    arena_release(&arena);
    sorter_release(held);
    return written;
}
