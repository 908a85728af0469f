#include "ops/join/held.h"

enum {
    HELD_KEY_SIZE = 1 + sizeof(uint64_t),
    NUMBERS_AHEAD = 4
};

/* These numbers are stored. */
enum held_flag {
    FLAG_USABLE = 1,
    FLAG_LISTED = 2,
    FLAG_MATCHED = 4
};

static void save_held(void *records, void *payload, struct buffer *out)
{
    const struct held *held = payload;
    (void)records;
    codec_put_integer(out, held->time);
    codec_put_count(out, (held->is_usable ? FLAG_USABLE : 0) | (held->is_listed ? FLAG_LISTED : 0) |
                             (held->matched ? FLAG_MATCHED : 0));
}

static bool is_sound(const struct held_records *records, const struct keyed_row *row)
{
    if (row->key_size != HELD_KEY_SIZE || !row->live)
        return false;
    struct slice notes = keyed_row_contents(row).notes;
    if (held_kind(row) != records->left_kind)
        return !row->shape && right_row_is_sound(records->columns, notes);
    return row->shape && (!notes.size || right_row_is_sound(records->columns, notes));
}

/* The rest of the row has been loaded by now, and is checked here too. */
static void load_held(void *records, void *payload, struct byte_reader *reader)
{
    struct held *held = payload;
    held->time = codec_take_integer(reader);
    uint64_t flags = codec_take_count(reader);
    held->is_usable = flags & FLAG_USABLE;
    held->is_listed = flags & FLAG_LISTED;
    held->matched = flags & FLAG_MATCHED;
    reader->damaged |= !is_sound(records, (const struct keyed_row *)payload - 1);
}

void held_open(struct held_records *records, struct context *context,
               const struct right_columns *columns, int left_kind, timer_handler *on_timer,
               void *owner)
{
    static const struct payload_type type = {.save = save_held, .load = load_held};
    *records = (struct held_records){.table = {.workspace = &context->workspace,
                                               .payload_size = sizeof(struct held),
                                               .payload_type = &type,
                                               .payload_context = records},
                                     .columns = columns,
                                     .left_kind = left_kind};
    keyed_table_use_timers(&records->table);
    context_use_table(context, &records->table, on_timer, owner);
    context_keep_table(context, &records->table);
}

static struct map_key key_of(int kind, uint64_t number, char bytes[HELD_KEY_SIZE])
{
    uint64_t sortable = __builtin_bswap64(number);
    bytes[0] = (char)kind;
    memcpy(bytes + 1, &sortable, sizeof sortable);
    return map_key_of((struct slice){bytes, HELD_KEY_SIZE});
}

struct keyed_row *held_add(struct held_records *records, int kind, const struct arrival *arrival,
                           const struct right_row *right)
{
    const struct record *record = &arrival->entry->record;
    struct row_contents contents = {.version = arrival->entry->key.bytes};
    if (right)
        contents.notes = right_row_bytes(right);
    else
        contents.record = *record;

    char bytes[HELD_KEY_SIZE];
    /* Numbers come in order, so a later record's slot is known already if it is of this kind. */
    row_map_prefetch(&records->table.map,
                     key_of(kind, arrival->number + NUMBERS_AHEAD, bytes).hash);
    struct map_key key = key_of(kind, arrival->number, bytes);
    size_t size = contents.version.size + contents.notes.size + contents.record.size;
    struct keyed_row *row = keyed_table_row(&records->table, &key, size);
    keyed_table_set(&records->table, row, &contents);
    row->live = true;
    *held_in(row) =
        (struct held){.time = arrival->time, .origin = *record->origin, .line = record->line};
    return row;
}

struct keyed_row *held_find(struct held_records *records, int kind, uint64_t number)
{
    char bytes[HELD_KEY_SIZE];
    struct map_key key = key_of(kind, number, bytes);
    return keyed_table_find(&records->table, &key);
}

/* Lists */

/* Moves the items from `from` on to `to`, which makes a gap or closes one. */
static void shift(struct held_list *list, size_t from, size_t to)
{
    size_t count = list->end - from;
    memmove(list->items + to, list->items + from, count * sizeof *list->items);
    list->end = to + count;
}

/* For one more item. */
static void make_room(struct held_list *list)
{
    if (!list->items) {
        list->items = &list->room;
        list->capacity = 1;
    } else if (list->items == &list->room && list->end) {
        list->capacity = 4;
        list->items = memory_alloc(list->capacity * sizeof *list->items);
        list->items[0] = list->room;
    }
    ARRAY_RESERVE(list->items, list->capacity, list->end + 1);
}

void held_list_release(struct held_list *list)
{
    if (list->items != &list->room)
        memory_free(list->items);
}

void held_list_insert(struct held_list *list, struct listed item)
{
    if (list->first && list->first >= list->end / 2) {
        shift(list, list->first, 0);
        list->first = 0;
    }
    make_room(list);
    size_t place = held_list_after(list, item.time);
    shift(list, place, place + 1);
    list->items[place] = item;
}

void held_list_remove(struct held_list *list, size_t from, size_t to)
{
    if (from == list->first)
        list->first = to;
    else
        shift(list, to, from);
}

void held_list_save(const struct held_list *list, struct buffer *out)
{
    codec_put_count(out, held_list_count(list));
    for (size_t i = list->first; i < list->end; i++) {
        codec_put_integer(out, list->items[i].time);
        codec_put_count(out, list->items[i].number);
    }
}

void held_list_load(struct held_list *list, struct byte_reader *reader)
{
    for (size_t count = codec_take_length(reader); count; count--) {
        int64_t time = codec_take_integer(reader);
        held_list_insert(list, (struct listed){.time = time, .number = codec_take_count(reader)});
    }
}
