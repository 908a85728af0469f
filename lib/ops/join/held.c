#include "ops/join/held.h"

enum {
    HELD_KEY_SIZE = 1 + sizeof(uint64_t),
    NUMBERS_AHEAD = 4,
    QUEUE_PARTS = 12 /* Each queue may take this part of --memory. */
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

static int kind_of(const struct keyed_row *row)
{
    return keyed_row_key(row).data[0];
}

static bool is_sound(const struct held_use *use, const struct keyed_row *row)
{
    if (row->key_size != HELD_KEY_SIZE || !row->live)
        return false;
    struct row_contents contents = keyed_row_contents(row);
    if (kind_of(row) != use->left_kind)
        return !contents.record.shape && right_row_is_sound(use->columns, contents.notes);
    return contents.record.shape &&
           (!contents.notes.size || right_row_is_sound(use->columns, contents.notes));
}

/* The rest of the row has been loaded by now, and is checked here too. */
static void load_held(void *owner, void *payload, struct byte_reader *reader)
{
    const struct held_records *records = owner;
    struct held *held = payload;
    held->time = codec_take_integer(reader);
    uint64_t flags = codec_take_count(reader);
    held->is_usable = flags & FLAG_USABLE;
    held->is_listed = flags & FLAG_LISTED;
    held->matched = flags & FLAG_MATCHED;
    reader->damaged |= !is_sound(&records->use, (const struct keyed_row *)payload - 1);
}

struct held_record held_of_row(struct keyed_row *row)
{
    struct row_contents contents = keyed_row_contents(row);
    struct held_record record = {
        .kind = kind_of(row),
        .number = __builtin_bswap64(load_word(keyed_row_key(row).data + 1)),
        .held = keyed_row_payload(row),
        .key = map_key_of(contents.version),
        .left = contents.record,
        .right = contents.notes.size ? (const struct right_row *)contents.notes.data : NULL,
        .row = row};
    record.left.line = record.held->line;
    record.left.origin = record.held->origin.file ? &record.held->origin : NULL;
    return record;
}

static bool fire_row(void *owner, struct keyed_row *row, int64_t due, struct error *error)
{
    const struct held_records *records = owner;
    struct held_record record = held_of_row(row);
    row_map_prefetch(&records->use.keys->map, record.key.hash);
    return records->use.on_timer(records->use.owner, &record, due, error);
}

void held_open(struct held_records *records, struct context *context, struct held_use use)
{
    static const struct payload_type type = {.save = save_held, .load = load_held};
    *records = (struct held_records){.use = use,
                                     .table = {
                                         .workspace = &context->workspace,
                                         .payload_size = sizeof(struct held),
                                         .payload_type = &type,
                                         .payload_context = records,
                                     }};
    for (size_t kind = 0; kind < QUEUED_KINDS; kind++)
        recent_init(&records->queues[kind], (size_t)context->budget.limit / QUEUE_PARTS,
                    use.on_stored != NULL);
    *use.alarm = TIME_MAX;
    keyed_table_use_timers(&records->table);
    context_use_table(context, &records->table, fire_row, records);
    context_keep_table(context, &records->table);
}

void held_release(struct held_records *records)
{
    keyed_table_release(&records->table);
    for (size_t kind = 0; kind < QUEUED_KINDS; kind++)
        recent_release(&records->queues[kind]);
}

/* Adding and finding */

static struct map_key key_of(int kind, uint64_t number, char bytes[HELD_KEY_SIZE])
{
    uint64_t sortable = __builtin_bswap64(number);
    bytes[0] = (char)kind;
    memcpy(bytes + 1, &sortable, sizeof sortable);
    return map_key_of((struct slice){bytes, HELD_KEY_SIZE});
}

/* Puts a copy of the record in the table. */
static struct keyed_row *add_row(struct held_records *records, const struct held_record *record,
                                 int64_t due)
{
    struct row_contents contents = {.version = record->key.bytes};
    if (record->right)
        contents.notes = right_row_bytes(record->right);
    else
        contents.record = record->left;

    char bytes[HELD_KEY_SIZE];
    /* Numbers come in order, so a later record's slot is known already if it is of this kind. */
    row_map_prefetch(&records->table.map,
                     key_of(record->kind, record->number + NUMBERS_AHEAD, bytes).hash);
    struct map_key key = key_of(record->kind, record->number, bytes);
    size_t size = contents.version.size + contents.notes.size + contents.record.size;
    struct keyed_row *row = keyed_table_row(&records->table, &key, size);
    keyed_table_set(&records->table, row, &contents);
    row->live = true;
    *(struct held *)keyed_row_payload(row) = *record->held;
    keyed_table_set_timer(&records->table, row, due);
    return row;
}

static void note_arrival(struct held *held, const struct arrival *arrival)
{
    held->time = arrival->time;
    held->origin = *arrival->entry->record.origin;
    held->line = arrival->entry->record.line;
    held->is_usable = held->is_listed = held->matched = held->is_gone = false;
}

struct held *held_add_stored(struct held_records *records, int kind, const struct arrival *arrival,
                             const struct right_row *right, int64_t due)
{
    struct held held;
    note_arrival(&held, arrival);
    struct held_record record = {.kind = kind,
                                 .number = arrival->number,
                                 .held = &held,
                                 .key = arrival->entry->key,
                                 .left = arrival->entry->record,
                                 .right = right};
    return keyed_row_payload(add_row(records, &record, due));
}

struct recent *held_add(struct held_records *records, int kind, const struct arrival *arrival,
                        const struct right_row *right, int64_t due)
{
    const struct entry *entry = arrival->entry;
    struct slice bytes = right ? right_row_bytes(right) : record_text(&entry->record);
    struct recent *recent = recent_add(&records->queues[kind], &entry->key, bytes, due);
    note_arrival(&recent->held, arrival);
    recent->number = arrival->number;
    recent->shape = right ? NULL : entry->record.shape;
    *records->use.alarm = MIN(*records->use.alarm, recent_next_due(&records->queues[kind]));
    return recent;
}

void held_remove(struct held_records *records, const struct held_record *record)
{
    if (record->recent)
        recent_remove(&records->queues[record->kind], record->recent);
    else
        keyed_table_remove(&records->table, record->row);
}

bool held_find(struct held_records *records, int kind, uint64_t number, struct held_record *found)
{
    char bytes[HELD_KEY_SIZE];
    struct map_key key = key_of(kind, number, bytes);
    struct keyed_row *row = keyed_table_find(&records->table, &key);
    if (row)
        *found = held_of_row(row);
    return row != NULL;
}

/* Storing. Records of one kind and time are stored in order of arrival, as their lists need. */

static bool store(struct held_records *records, int kind, struct recent *recent,
                  struct error *error)
{
    struct held_record record;
    held_view_recent(kind, recent, &record);
    add_row(records, &record, recent->due);
    if (records->use.on_stored)
        records->use.on_stored(records->use.owner, &record);
    held_remove(records, &record);
    return workspace_relieve(records->table.workspace, error);
}

bool held_store_oldest(struct held_records *records, int kind, struct error *error)
{
    const struct recent_queue *queue = &records->queues[kind];
    while (recent_is_crowded(queue))
        if (!store(records, kind, recent_oldest(queue), error))
            return false;
    return true;
}

bool held_store_all(struct held_records *records, struct error *error)
{
    for (int kind = 0; kind < QUEUED_KINDS; kind++)
        while (records->queues[kind].count)
            if (!store(records, kind, recent_oldest(&records->queues[kind]), error))
                return false;
    return true;
}

static bool store_those_due(struct held_records *records, int64_t due, struct error *error)
{
    for (int kind = 0; kind < QUEUED_KINDS; kind++) {
        const struct recent_queue *queue = &records->queues[kind];
        while (recent_has_timer(queue) && recent_next_due(queue) == due)
            if (!store(records, kind, recent_soonest(queue), error))
                return false;
    }
    return true;
}

/* Timers */

static bool fire_stored(struct held_records *records, int64_t until, struct error *error)
{
    struct workspace *workspace = records->table.workspace;
    int64_t due;
    for (struct keyed_row *row; (row = keyed_table_take_due(&records->table, until, &due));)
        if (!fire_row(records, row, due, error) || !workspace_relieve(workspace, error))
            return false;
    return workspace_check(workspace, error);
}

/* Fires the soonest recent record, after the stored ones that come before it. Where some of those
 * may be due at the same time, the table is left to put them all in order. */
static bool fire_soonest(struct held_records *records, int kind, struct error *error)
{
    const struct keyed_table *table = &records->table;
    struct recent *recent = recent_soonest(&records->queues[kind]);
    int64_t due = recent_next_due(&records->queues[kind]);
    if (UNLIKELY(table->next_due < due) && !fire_stored(records, due - 1, error))
        return false;
    if (UNLIKELY(table->next_due <= due))
        return store_those_due(records, due, error);
    struct held_record record;
    held_view_recent(kind, recent, &record);
    return records->use.on_timer(records->use.owner, &record, due, error) &&
           workspace_relieve(table->workspace, error);
}

static int soonest_kind(const struct held_records *records)
{
    static_assert(QUEUED_KINDS == 2, "it chooses one of two");
    const struct recent_queue *queues = records->queues;
    return !recent_has_timer(&queues[0]) ||
           recent_next_due(&queues[1]) < recent_next_due(&queues[0]);
}

bool held_fire_timers(struct held_records *records, int64_t until, struct error *error)
{
    for (;;) {
        int kind = soonest_kind(records);
        const struct recent_queue *queue = &records->queues[kind];
        *records->use.alarm = recent_next_due(queue);
        if (!recent_has_timer(queue) || recent_next_due(queue) > until)
            return records->table.next_due > until || fire_stored(records, until, error);
        if (!fire_soonest(records, kind, error))
            return false;
    }
}

bool held_fire_lax(struct held_records *records, int kind, int64_t until, struct error *error)
{
    const struct recent_queue *queue = &records->queues[kind];
    while (queue->lacks_timers && queue->count && recent_oldest(queue)->due <= until) {
        struct held_record record;
        held_view_recent(kind, recent_oldest(queue), &record);
        if (!records->use.on_timer(records->use.owner, &record, record.recent->due, error))
            return false;
    }
    return true;
}

bool held_be_punctual(struct held_records *records, int64_t until, struct error *error)
{
    for (size_t kind = 0; kind < QUEUED_KINDS; kind++)
        recent_use_timers(&records->queues[kind]);
    return held_fire_timers(records, until, error);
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
