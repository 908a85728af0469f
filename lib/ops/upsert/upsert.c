#include "ops/upsert/upsert.h"

#include "format/json/write.h"

void upsert_note_growth(struct upsert *upsert, size_t old_size, size_t size)
{
    enum {
        ROOMY_ROWS = 1024
    };
    struct growth *growth = &upsert->growth;
    growth->moved_rows++;
    if (size <= old_size || size - old_size > old_size / 4) /* No new row would get so much. */
        return;
    if (!growth->rows_left)
        growth->most_size = growth->most_added = 0;
    growth->most_size = MAX(growth->most_size, size);
    growth->most_added = MAX(growth->most_added, size - old_size);
    growth->rows_left = ROOMY_ROWS;
}

static void store(struct upsert *upsert, struct keyed_row *row, struct row_contents contents,
                  bool deletes)
{
    if (deletes)
        contents.record = (struct record){0};
    upsert_set(upsert, row, &contents);
    row->live = !deletes;
}

static bool merge_last(struct upsert *upsert, struct keyed_row *row,
                       const struct upsert_change *change)
{
    if (!change->is_newest &&
        slice_compare(change->contents.version, keyed_row_contents(row).version) < 0)
        return false;
    store(upsert, row, change->contents, change->deletes);
    return true;
}

/* The notes of a row under MERGE_FIRST. */
struct first_notes {
    struct slice deleted; /* The version of the newest delete: nothing older counts. */
    struct slice newest;  /* That of the newest record, which may have been passed over. */
};

static inline struct first_notes first_notes_of(const struct keyed_row *row)
{
    struct byte_reader reader = {keyed_row_contents(row).notes, false};
    /* Most keys have had no delete, and an empty version is a count of zero. */
    if (LIKELY(!reader.rest.size || !reader.rest.data[0]))
        return (struct first_notes){.newest = slice_from(reader.rest, MIN(reader.rest.size, 1))};
    struct slice deleted = codec_take_bytes(&reader);
    return (struct first_notes){deleted, reader.rest};
}

/* The result lasts until the next call. Without --order both are empty, and so is the result. */
static struct slice write_first_notes(struct upsert *upsert, struct first_notes notes)
{
    upsert->notes.size = 0;
    if (UNLIKELY(notes.deleted.size))
        codec_put_bytes(&upsert->notes, notes.deleted);
    else if (notes.newest.size)
        buffer_add_byte(&upsert->notes, 0);
    buffer_add(&upsert->notes, notes.newest);
    return buffer_slice(&upsert->notes);
}

static void replace_first_notes(struct upsert *upsert, struct keyed_row *row,
                                struct first_notes notes)
{
    struct row_contents contents = keyed_row_contents(row);
    struct slice old = contents.notes;
    contents.notes = write_first_notes(upsert, notes);
    if (contents.notes.size == old.size) {
        slice_copy((char *)old.data, contents.notes);
        return;
    }
    contents.record.data = arena_copy(&upsert->arena, record_text(&contents.record)).data;
    store(upsert, row, contents, !row->live);
    arena_reset(&upsert->arena);
}

/* For a record that is passed over. Its version mostly has the size of the one that it replaces. */
static void note_newest(struct upsert *upsert, struct keyed_row *row, struct first_notes notes,
                        struct slice version)
{
    if (version.size == notes.newest.size) {
        slice_copy((char *)slice_end(keyed_row_contents(row).notes) - version.size, version);
        return;
    }
    replace_first_notes(upsert, row, (struct first_notes){notes.deleted, version});
}

static bool merge_first(struct upsert *upsert, struct keyed_row *row,
                        const struct upsert_change *change)
{
    struct row_contents next = change->contents;
    struct first_notes notes = first_notes_of(row);
    if (UNLIKELY(notes.deleted.size) && slice_compare(next.version, notes.deleted) < 0)
        return false;
    bool is_oldest = !row->live || slice_compare(next.version, keyed_row_contents(row).version) < 0;
    int against_newest = slice_compare(next.version, notes.newest);
    if (!change->deletes && !is_oldest) {
        if (against_newest > 0)
            note_newest(upsert, row, notes, next.version);
        return false;
    }
    if (change->deletes)
        notes.deleted = next.version;
    else if (against_newest > 0)
        notes.newest = next.version;

    if (change->deletes && row->live && is_oldest) {
        replace_first_notes(upsert, row, notes);
        return true;
    }
    if (change->deletes && row->live && against_newest < 0)
        upsert->doubt = DOUBT_DROPPED_SUCCESSOR;
    next.notes = write_first_notes(upsert, notes);
    store(upsert, row, next, change->deletes);
    return true;
}

void upsert_upgrade_firsts(struct upsert *upsert)
{
    struct keyed_cursor cursor = {.table = &upsert->table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));) {
        struct row_contents held = keyed_row_contents(row);
        replace_first_notes(upsert, row, (struct first_notes){held.notes, held.version});
    }
}

static void remember_previous(struct upsert *upsert, struct keyed_row *row)
{
    upsert->previous = upsert_current(upsert, row);
    upsert->previous_text.size = 0;
    buffer_add(&upsert->previous_text, record_text(&upsert->previous));
    upsert->previous.data = upsert->previous_text.data;
}

/* False if the change is stale. */
static inline bool merge(struct upsert *upsert, struct keyed_row *row,
                         const struct upsert_change *change)
{
    if (upsert->engine <= MERGE_LAST)
        return merge_last(upsert, row, change);
    if (upsert->engine == MERGE_FIRST)
        return merge_first(upsert, row, change);
    return upsert_merge_fields(upsert, row, change);
}

enum upsert_effect upsert_apply(struct upsert *upsert, const struct upsert_change *change)
{
    size_t version_size = change->contents.version.size;
    size_t room = version_size + (change->deletes ? 0 : change->contents.record.size);
    if (upsert->engine == MERGE_FIRST && version_size)
        room += version_size + 1; /* For its notes. */
    if (upsert->engine >= MERGE_PARTIAL)
        room = MIN(upsert->merged_size, room * 4);
    struct keyed_row *row = upsert->row = upsert_row(upsert, &change->key, room);
    bool was_live = row->live;
    upsert->was_tie = upsert->compares_ties &&
                      map_same_bytes(change->contents.version, keyed_row_contents(row).version);
    bool compares = upsert->compares || upsert->was_tie;
    upsert->has_previous = compares && was_live;
    if (upsert->has_previous)
        remember_previous(upsert, row);
    if (!merge(upsert, row, change))
        return EFFECT_STALE;
    if (!was_live)
        return row->live ? EFFECT_CREATED : EFFECT_NONE;
    if (!row->live)
        return EFFECT_DELETED;
    if (!compares)
        return EFFECT_UPDATED;
    struct record current = upsert_current(upsert, row);
    if (!upsert->pair.nulls.count && records_plainly_differ(&upsert->previous, &current))
        return EFFECT_UPDATED;
    return record_pair_same(&upsert->pair, &upsert->previous, &current, (struct text_list){0})
               ? EFFECT_NONE
               : EFFECT_UPDATED;
}

struct record upsert_current(struct upsert *upsert, struct keyed_row *row)
{
    struct record record = keyed_row_contents(row).record;
    const struct aggregates *aggregates = upsert->aggregates;
    if (!aggregates)
        return record;
    struct field_list *fields = &upsert->pair.unsorted;
    fields_clear(fields);
    fields_add_record(fields, &record);
    /* It may have been made from cells, whose names match in any case. */
    fields->from_columns = true;
    struct formulas *formulas = upsert->formulas;
    struct value *results = arena_alloc(&fields->arena, formulas->count * sizeof *results);
    struct error error;
    accumulator_results(aggregates, keyed_row_payload(row), formulas->calls, &upsert->results);
    if (!formulas_evaluate(formulas, NULL, results, &error)) {
        error_write_prefix(&error, "-a: ");
        error_write_note(&error, "in the row %s", phrase_quoted(record_text(&record)).text);
        workspace_fail(upsert->table.workspace, &error);
        return record;
    }
    for (size_t i = 0; i < formulas->count; i++) {
        struct field *field = fields_named(fields, formulas->items[i].name);
        if (field)
            field->value = results[i];
        else
            fields_add(fields, formulas->items[i].name, results[i]);
    }
    upsert->text.size = 0;
    json_write_object(&upsert->text, fields->items, fields->count);
    return record_of_json(buffer_slice(&upsert->text));
}

void upsert_aggregate(struct upsert *upsert, struct formulas *formulas,
                      struct aggregates *aggregates)
{
    upsert->formulas = formulas;
    upsert->aggregates = aggregates;
    accumulator_rows_init(&upsert->accumulators, &upsert->table, aggregates);
}

void upsert_copy_rows(struct keyed_table *to, struct keyed_table *from)
{
    for (const struct keyed_row *row = from->first; row; row = row->next) {
        struct row_contents contents = keyed_row_contents(row);
        struct map_key key = keyed_row_map_key(row);
        struct keyed_row *copy = keyed_table_row(to, &key, size_of_contents(&contents));
        keyed_table_set(to, copy, &contents);
        copy->live = row->live;
    }
}

void upsert_load(struct upsert *upsert, struct state *state)
{
    upsert->table.live_rows_have_records = true;
    keyed_table_load(&upsert->table, state);
}

void upsert_release(struct upsert *upsert)
{
    keyed_table_release(&upsert->table);
    record_pair_release(&upsert->pair);
    buffer_release(&upsert->previous_text);
    buffer_release(&upsert->text);
    buffer_release(&upsert->notes);
    buffer_release(&upsert->stamp);
    buffer_release(&upsert->results);
    arena_release(&upsert->arena);
}
