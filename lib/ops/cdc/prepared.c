#include "ops/cdc/prepared.h"

#include "ops/cdc/log/building.h"
#include "value/key.h"

enum {
    MOST_TABLES = 64, /* The changes of any others take the general way. */
    /* A plain change has no flags but these. */
    PLAIN_FLAGS = CHANGE_PARTIAL | CHANGE_BY_TIME | CHANGE_FRAMED | CHANGE_AWAITS_COMMIT |
                  CHANGE_NO_OLD_ROWS | CHANGE_OPENS | CHANGE_INTERLEAVES | CHANGE_NUMBERED |
                  CHANGE_ALL_COLUMNS | CHANGE_NO_TRUNCATES | CHANGE_IN_BINLOG
};

void preparer_release(struct preparer *preparer)
{
    buffer_release(&preparer->text);
    fields_release(&preparer->fields);
    arena_release(&preparer->lasting);
}

/* Names */

ALWAYS_INLINE bool are_names_of(const struct table_names *names, const struct change *change)
{
    if (names->named.count != change->key.count)
        return false;
    for (size_t i = 0; i < change->key.count; i++)
        if (!map_same_bytes(names->named.items[i], change->key.items[i]))
            return false;
    return map_same_bytes(names->table, change->table) &&
           map_same_bytes(names->schema, change->schema) &&
           map_same_bytes(names->database, change->database) &&
           names->connector == change->connector;
}

NEVER_INLINE const struct table_names *find_other_names(struct preparer *preparer,
                                                        const struct change *change)
{
    struct arena *arena = &preparer->lasting;
    preparer->usual_layout = 0;
    for (size_t i = 0; i < preparer->table_count; i++) {
        if (are_names_of(&preparer->tables[i], change)) {
            preparer->recent = i;
            return &preparer->tables[i];
        }
    }
    if (preparer->table_count == MOST_TABLES)
        return NULL;
    if (!preparer->tables)
        preparer->tables = arena_alloc(arena, MOST_TABLES * sizeof *preparer->tables);
    preparer->recent = preparer->table_count++;
    struct table_names *names = &preparer->tables[preparer->recent];
    *names = (struct table_names){.database = arena_copy(arena, change->database),
                                  .schema = arena_copy(arena, change->schema),
                                  .table = arena_copy(arena, change->table),
                                  .connector = change->connector};
    for (size_t i = 0; i < change->key.count; i++)
        arena_append(arena, &names->named, arena_copy(arena, change->key.items[i]));
    names->key = cdc_choose_key(preparer->config, names->named);
    return names;
}

static inline const struct table_names *find_names(struct preparer *preparer,
                                                   const struct change *change)
{
    if (!preparer->config->keys.count && !change->key.count)
        return NULL;
    if (LIKELY(preparer->tables && are_names_of(&preparer->tables[preparer->recent], change)))
        return &preparer->tables[preparer->recent];
    return find_other_names(preparer, change);
}

/* Keys */

ALWAYS_INLINE struct value value_at(const struct field_list *row, struct slice path)
{
    for (size_t i = row->count; i--;)
        if (map_same_bytes(row->items[i].name, path))
            return row->items[i].value;
    return fields_at_path(row, path);
}

bool cdc_key_of_row(const struct field_list *row, struct text_list names, struct buffer *scratch,
                    struct arena *arena, struct map_key *key)
{
    scratch->size = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct value value = value_at(row, names.items[i]);
        if (value_is_null(&value))
            return false;
        if (names.count == 1) {
            key->bytes = key_of_value(&value, arena);
            key->hash = hash_bytes(key->bytes);
            return true;
        }
        key_add_part(scratch, &value, arena);
    }
    *key = map_key_of(buffer_slice(scratch));
    return true;
}

static void find_key(struct preparer *preparer, struct log *log, const struct field_list *row,
                     struct text_list names, struct map_key *key)
{
    if (cdc_key_of_row(row, names, &preparer->text, log->arena, key) && names.count > 1)
        key->bytes = arena_copy(log->arena, key->bytes);
}

/* A row whose fields do not borrow from it was written from them. */
static bool is_as_written(struct log *log, const struct record *row,
                          const struct field_list *fields)
{
    bool borrows =
        !fields->count || (uintptr_t)fields->items->value.data - (uintptr_t)row->data < row->size;
    return !borrows || log_is_as_written(log, record_text(row), fields);
}

static bool has_all_names(const struct field_list *row, const struct field_list *other)
{
    for (size_t i = 0; i < other->count; i++) {
        struct slice name = other->items[i].name;
        bool is_in_step = i < row->count && map_same_bytes(row->items[i].name, name);
        if (!is_in_step && !fields_named(row, name))
            return false;
    }
    return true;
}

static bool has_usual_columns(struct preparer *preparer, struct log *log,
                              const struct field_list *row)
{
    struct table_names *names = &preparer->tables[preparer->recent];
    if (row->layout && row->layout == preparer->usual_layout)
        return true;
    if (UNLIKELY(!names->usual)) {
        struct shape draft = {0};
        for (size_t i = 0; i < row->count; i++)
            arena_append(log->arena, &draft.names, row->items[i].name);
        names->usual = shape_intern(&log->context->shapes, &draft);
    }
    struct text_list usual = names->usual->names;
    if (usual.count != row->count || !usual.count)
        return false;
    for (size_t i = 0; i < row->count; i++)
        if (!map_same_bytes(usual.items[i], row->items[i].name))
            return false;
    preparer->usual_layout = row->layout;
    return true;
}

/* Without a shape, the writer would have to read each row's names. */
static void find_shape(struct preparer *preparer, struct log *log, const struct change *change,
                       struct prepared_change *prepared)
{
    if (!change->after.data || change->after.shape != &shape_unlisted)
        return;
    struct field_list after = log_row_fields(log, &change->after);
    if (has_usual_columns(preparer, log, &after))
        prepared->shape = prepared->names->usual;
}

static void find_keys(struct preparer *preparer, struct log *log, const struct change *change,
                      struct prepared_change *prepared)
{
    struct text_list names = prepared->names->key;
    struct field_list before = {0};
    if (change->op != CHANGE_INSERT && change->before.data) {
        before = log_row_fields(log, &change->before);
        find_key(preparer, log, &before, names, &prepared->old_key);
    }
    if (change->op == CHANGE_DELETE || !change->after.data)
        return;
    if (change->after.data == change->before.data && change->op == CHANGE_UPDATE) {
        prepared->new_key = prepared->old_key;
        return;
    }
    if (change->given_key.bytes.data && !preparer->config->split) {
        prepared->new_key = change->given_key;
        prepared->has_given_key = true;
        return;
    }
    struct field_list after = log_row_fields(log, &change->after);
    if (change->flags & CHANGE_PARTIAL) {
        prepared->stands_alone =
            is_as_written(log, &change->after, &after) && has_all_names(&after, &before);
        if (!prepared->stands_alone) /* The old row may have a part of the key. */
            return;
    }
    /* Once the table has had a partial change, the next may be to this row. */
    if ((change->flags & CHANGE_PARTIAL || prepared->names->usual) && !after.from_columns)
        prepared->has_usual_columns = has_usual_columns(preparer, log, &after);
    find_key(preparer, log, &after, names, &prepared->new_key);
}

/* Stamps */

/* The bytes that place the change, as sequence_apply would make them. False if it would refuse. */
static bool find_place(struct preparer *preparer, struct log *log, struct change *change,
                       struct prepared_change *prepared, struct slice *place)
{
    struct buffer *text = &preparer->text;
    text->size = 0;
    if (change->position.size && !position_add(text, change->position))
        return false;
    size_t position_size = text->size;
    position_add_rank(text, change);
    char *bytes = prepared->position_bytes;
    if (UNLIKELY(text->size > sizeof prepared->position_bytes))
        bytes = arena_alloc(log->arena, text->size);
    *place = slice_between(bytes, slice_copy(bytes, buffer_slice(text)));
    change->position_bytes = (struct slice){bytes, position_size};
    return true;
}

static inline bool keeps_its_key(const struct change *change,
                                 const struct prepared_change *prepared)
{
    const struct map_key *old = &prepared->old_key, *new = &prepared->new_key;
    if (change->op == CHANGE_DELETE)
        return old->bytes.data && !change->after.data;
    if (!new->bytes.data)
        return false;
    if (change->op == CHANGE_INSERT || !change->before.data)
        return true;
    return old->bytes.data && old->hash == new->hash &&map_confirm(old, new);
}

static void prepare_row_change(struct preparer *preparer, struct log *log, struct change *change,
                               struct prepared_change *prepared)
{
    find_keys(preparer, log, change, prepared);
    if (journal_reports(&preparer->config->journal))
        find_shape(preparer, log, change, prepared);

    /* A change in a marked transaction is placed by its commit. */
    bool is_framed = change->flags & CHANGE_FRAMED;
    struct slice place = SLICE("");
    if (!is_framed && !find_place(preparer, log, change, prepared, &place))
        return;
    stamp_of_change(&prepared->stamp, change, place, is_framed);
    if (prepared->stamp.print)
        change->print = prepared->stamp.print;
    if (change->flags & ~PLAIN_FLAGS || change->message.topic || change->patch.size ||
        change->evidence.step || !keeps_its_key(change, prepared))
        return;

    prepared->is_plain = true;
    if (change->op == CHANGE_INSERT)
        prepared->stamp.flags |= STAMP_INSERTS;
    if (change->flags & CHANGE_AWAITS_COMMIT) /* A change that is held does not keep this. */
        prepared->stamp.transaction = 0;
    if (change->op == CHANGE_DELETE) {
        prepared->stamp.flags |= STAMP_DELETES | STAMP_REMOVED_ROW;
        prepared->new_key = prepared->old_key;
    }
    prepared->row = change->op == CHANGE_DELETE ? change->before : change->after;
    prepared->before = record_text(&change->before);
    prepared->seen = change->seen;
    prepared->detail = change->evidence.detail;
}

void prepare_change(struct preparer *preparer, struct log *log, struct change *change,
                    struct prepared_change *prepared)
{
    prepared->op = change->op;
    prepared->flags = change->flags;
    prepared->transaction = change->transaction;
    prepared->position = change->position;
    prepared->time = change->time;
    prepared->new_key.bytes.data = prepared->old_key.bytes.data = NULL;
    prepared->is_plain = prepared->commits = prepared->has_given_key = false;
    prepared->stands_alone = prepared->has_usual_columns = false;
    prepared->change = NULL;
    prepared->names = NULL;
    prepared->shape = NULL;
    if (change->op == CHANGE_BEGIN || change->op == CHANGE_COMMIT) {
        prepared->commit_start = change->commit_start;
        return;
    }
    if (change->op <= CHANGE_DELETE)
        prepared->names = find_names(preparer, change);
    if (prepared->names)
        prepare_row_change(preparer, log, change, prepared);
    if (!prepared->is_plain)
        prepared->change = change_copy(arena_alloc(log->arena, sizeof *change), change);
}

const struct change *prepared_original(const struct prepared_change *prepared, struct change *room)
{
    static const struct change empty;
    const struct stamp *stamp = &prepared->stamp;
    if (prepared->change)
        return prepared->change;
    change_copy(room, &empty);
    room->op = prepared->op;
    room->flags = prepared->flags;
    room->transaction = prepared->transaction;
    room->position = prepared->position;
    room->time = prepared->time;
    if (!prepared->is_plain) {
        room->commit_start = prepared->commit_start;
        return room;
    }
    room->database = prepared->names->database;
    room->schema = prepared->names->schema;
    room->table = prepared->names->table;
    room->connector = prepared->names->connector;
    room->key = prepared->names->named;
    if (prepared->before.data)
        room->before = record_of_json(prepared->before);
    *(prepared->op == CHANGE_DELETE ? &room->before : &room->after) = prepared->row;
    if (prepared->has_given_key)
        room->given_key = prepared->new_key;
    if (prepared->position.size)
        room->position_bytes = stamp->position;
    room->print = stamp->print;
    room->seen = prepared->seen;
    room->evidence = (struct evidence){
        .commit = stamp->commit, .detail = prepared->detail, .server = stamp->server};
    return room;
}
