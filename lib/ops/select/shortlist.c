#include "ops/select/shortlist.h"

/* An item's key and text follow this. */
struct sizes {
    uint32_t key, text;
};

struct shortlist_item shortlist_take(struct slice *notes)
{
    struct sizes sizes;
    memcpy(&sizes, notes->data, sizeof sizes);
    struct shortlist_item item = {.key = {notes->data + sizeof sizes, sizes.key}};
    item.text = (struct slice){slice_end(item.key), sizes.text};
    *notes = slice_between(slice_end(item.text), slice_end(*notes));
    return item;
}

bool shortlist_offer(struct keyed_table *table, struct keyed_row *row, size_t limit,
                     struct shortlist_item item, struct buffer *scratch)
{
    struct slice notes = keyed_row_contents(row).notes, rest = notes;
    const char *place = NULL; /* Of the first that is worse. */
    const char *last = notes.data;
    size_t count = 0;
    for (; rest.size; count++) {
        last = rest.data;
        struct shortlist_item held = shortlist_take(&rest);
        if (!place && slice_compare(item.key, held.key) < 0)
            place = last;
    }
    bool is_full = count == limit;
    if (is_full && !place)
        return true;
    if (!place)
        place = slice_end(notes);
    struct sizes sizes = {(uint32_t)item.key.size, (uint32_t)item.text.size};
    scratch->size = 0;
    buffer_add(scratch, slice_between(notes.data, place));
    buffer_add(scratch, (struct slice){(const char *)&sizes, sizeof sizes});
    buffer_add(scratch, item.key);
    buffer_add(scratch, item.text);
    buffer_add(scratch, slice_between(place, is_full ? last : slice_end(notes)));
    struct row_contents contents = {
        .version = SLICE(""), .notes = buffer_slice(scratch), .record.data = ""};
    keyed_table_set(table, row, &contents);
    return is_full;
}
