#include "ops/into/fetch.h"

#include "format/json/write.h"
#include "ops/cdc/edit.h"
#include "value/key.h"

static const struct data_type *table_columns(const struct row_fetch *self)
{
    return &self->snapshot->schema.root;
}

static bool has_files(const struct row_fetch *self)
{
    return file_set_count(&self->snapshot->files) > 0;
}

/* Where the table has files, it must have all the columns. */
static struct row_search *add_search(struct row_fetch *self, struct text_list names)
{
    struct row_search *search = arena_zeroed(&self->arena, sizeof *search), **end = &self->searches;
    search->wanted.workspace = &self->replica->context->workspace;
    search->columns = arena_alloc(&self->arena, names.count * sizeof *search->columns);
    search->values = arena_alloc(&self->arena, names.count * sizeof *search->values);
    for (size_t i = 0; i < names.count; i++) {
        arena_append(&self->arena, &search->names, names.items[i]);
        if (!has_files(self))
            continue;
        const struct data_type *column = type_child(table_columns(self), names.items[i]);
        search->columns[i] = (size_t)(column - table_columns(self)->children);
        key_ranges_add_column(&search->ranges,
                              &into_column_named(self->columns, column->name)->stored.type);
    }
    while (*end)
        end = &(*end)->next;
    *end = search;
    return search;
}

bool row_fetch_begin(struct row_fetch *self, struct error *error)
{
    struct text_list key = self->replica->key;
    for (size_t i = 0; has_files(self) && i < key.count; i++)
        if (table_schema_find(&self->snapshot->schema, "the key", key.items[i], error) < 0)
            return error_prefix(error, "%s: ", self->snapshot->folder);
    self->scan =
        (struct file_scan){.folder = self->snapshot->folder, .columns = table_columns(self)};
    add_search(self, key);
    return true;
}

void row_fetch_release(struct row_fetch *self)
{
    for (struct row_search *search = self->searches; search; search = search->next) {
        key_ranges_release(&search->ranges);
        keyed_table_release(&search->wanted);
    }
    file_set_release(&self->unconcerned);
    file_scan_release(&self->scan);
    datum_caster_release(&self->caster);
    fields_release(&self->fields);
    buffer_release(&self->key);
    buffer_release(&self->text);
    arena_release(&self->arena);
}

static struct map_key key_of_search(struct row_fetch *self, const struct row_search *search)
{
    return map_key_of(
        key_of_values(search->values, search->names.count, &self->key, &self->caster.arena));
}

/* Noting */

/* Adds the search's `values` to what it wants. One that does not fit its column is in no file. */
static void want_values(struct row_fetch *self, struct row_search *search)
{
    struct map_key key = key_of_search(self, search);
    if (keyed_table_find(&search->wanted, &key))
        return;
    keyed_table_row(&search->wanted, &key, 0);
    for (size_t i = 0; i < search->ranges.count; i++) {
        const struct data_type *column =
            &into_column_named(self->columns, search->names.items[i])->stored.type;
        struct datum datum;
        struct error unused;
        if (datum_cast(&self->caster, column, &search->values[i], &datum, &unused))
            key_ranges_add(&search->ranges, i, datum_bytes(&datum));
    }
}

/* False if `fields` lack one of its values. */
static bool want_fields(struct row_fetch *self, struct row_search *search)
{
    for (size_t i = 0; i < search->names.count; i++) {
        search->values[i] = fields_at_path(&self->fields, search->names.items[i]);
        if (value_is_null(&search->values[i]))
            return false;
    }
    want_values(self, search);
    return true;
}

static void want_by_other_columns(struct row_fetch *self)
{
    struct text_list names = {0};
    for (size_t i = 0; has_files(self) && i < self->fields.count; i++) {
        const struct field *field = &self->fields.items[i];
        const struct data_type *column = type_child(table_columns(self), field->name);
        if (column && !type_is_nested(column) && !value_is_null(&field->value))
            arena_append(&self->caster.arena, &names, column->name);
    }
    if (!names.count)
        return;
    struct row_search *search = self->searches->next;
    while (search && !text_list_equal(search->names, names))
        search = search->next;
    want_fields(self, search ? search : add_search(self, names));
}

/* These are the keys that edit_keyed looks up. */
void row_fetch_note(struct row_fetch *self, const struct change *as_read)
{
    struct change change = *as_read;
    if (!self->replica->key.count || (!change.before.data && !change.after.data))
        return;
    if (change.flags & CHANGE_SNAPSHOT && change.after.data && self->stamps->count) {
        event_key_start(&change, &self->key);
        struct map_key start = map_key_of(buffer_slice(&self->key));
        keyed_table_row(&self->searches->wanted, &start, 0);
    }
    into_columns_respell_keys(self->columns, &change);
    arena_reset(&self->caster.arena);
    fields_clear(&self->fields);
    if (change.before.data) {
        fields_add_record(&self->fields, &change.before);
        if (!want_fields(self, self->searches) && !(change.flags & CHANGE_NO_OLD_ROWS))
            want_by_other_columns(self);
    }
    if (!change.after.data)
        return;
    if (!(change.flags & CHANGE_PARTIAL))
        fields_clear(&self->fields);
    fields_add_record(&self->fields, &change.after);
    want_fields(self, self->searches);
}

/* Fetching */

static bool read_value(struct row_fetch *self, size_t column, bool is_key, struct value *value,
                       struct error *error)
{
    const struct value *stored = file_scan_value(&self->scan, column, error);
    if (!stored)
        return false;
    *value = *stored;
    if (is_key)
        into_columns_trim_key(value);
    return true;
}

static bool is_key_column(const struct row_fetch *self, size_t column)
{
    for (size_t i = 0; i < self->searches->names.count; i++)
        if (self->searches->columns[i] == column)
            return true;
    return false;
}

static bool read_values(struct row_fetch *self, struct row_search *search, struct error *error)
{
    for (size_t i = 0; i < search->names.count; i++) {
        size_t column = search->columns[i];
        if (!read_value(self, column, is_key_column(self, column), &search->values[i], error))
            return false;
    }
    return true;
}

static struct record record_of_fields(struct row_fetch *self)
{
    self->text.size = 0;
    json_write_object(&self->text, self->fields.items, self->fields.count);
    return record_of_json(buffer_slice(&self->text));
}

/* Puts the scan's row in the replica. `wanted` is the row of its key, whose values have been read.
 */
static bool take_row(struct row_fetch *self, struct keyed_row *wanted, struct error *error)
{
    struct row_search *search = self->searches;
    struct keyed_table *table = &self->replica->upsert.table;
    fields_clear(&self->fields);
    for (size_t i = 0; i < search->names.count; i++)
        fields_add(&self->fields, search->names.items[i], search->values[i]);
    struct record record = record_of_fields(self);
    keyed_table_set_record(&search->wanted, wanted, &record);

    fields_clear(&self->fields);
    for (size_t i = 0; i < table_columns(self)->count; i++) {
        struct value value;
        if (!read_value(self, i, is_key_column(self, i), &value, error))
            return false;
        fields_add(&self->fields, table_columns(self)->children[i].name, value);
    }
    record = record_of_fields(self);
    struct map_key key = keyed_row_map_key(wanted);
    struct keyed_row *row = keyed_table_row(table, &key, record.size);
    keyed_table_set_record(table, row, &record);
    former_row_of(row)->record = hash_checksum(record_text(&record)) | 1;
    if (self->replica->matcher.made)
        matcher_add(&self->replica->matcher, row);
    return true;
}

/* Sets *is_found if the scan's row is one that the search wants. */
static bool see_row(struct row_fetch *self, struct row_search *search, bool *is_found,
                    struct error *error)
{
    if (!read_values(self, search, error))
        return false;
    struct map_key key = key_of_search(self, search);
    struct keyed_row *wanted = keyed_table_find(&search->wanted, &key);
    if (self->has_all)
        return wanted || take_row(self, keyed_table_row(&search->wanted, &key, 0), error);
    if (!wanted)
        return true;
    *is_found = true;
    if (search == self->searches)
        return take_row(self, wanted, error);
    if (!read_values(self, self->searches, error))
        return false;
    for (size_t i = 0; i < self->searches->names.count; i++)
        if (value_is_null(&self->searches->values[i]))
            return true;
    want_values(self, self->searches);
    return true;
}

static bool search_file(struct row_fetch *self, struct row_search *search,
                        const struct data_file *file, bool *is_found, struct error *error)
{
    if (!file_scan_open(&self->scan, file, error))
        return false;
    while (file_scan_next(&self->scan)) {
        if (self->caster.arena.used)
            arena_reset(&self->caster.arena);
        if (!see_row(self, search, is_found, error) ||
            !workspace_relieve(search->wanted.workspace, error))
            return false;
    }
    file_scan_close(&self->scan);
    return true;
}

static bool search_table(struct row_fetch *self, struct row_search *search, struct error *error)
{
    const struct data_file *file;
    EACH_FILE (&self->snapshot->files, file) {
        bool is_found = false;
        bool may_have = self->has_all || key_ranges_meet(&search->ranges, file);
        if (may_have && !search_file(self, search, file, &is_found, error))
            return false;
        if (search == self->searches && !is_found && !self->has_all)
            file_set_put(&self->unconcerned, file->name, file);
    }
    return true;
}

bool row_fetch_noted(struct row_fetch *self, struct error *error)
{
    if (!self->searches->wanted.count && !self->searches->next)
        return true;
    for (struct row_search *search = self->searches->next; search; search = search->next)
        if (!search_table(self, search, error))
            return false;
    return stamp_files_load(self->stamps, &self->searches->wanted, error) &&
           search_table(self, self->searches, error);
}

bool row_fetch_all(struct row_fetch *self, struct error *error)
{
    if (self->has_all)
        return true;
    if (!self->replica->key.count && has_files(self))
        return error_usage(error,
                           "--into needs a key, and the log names none; name it with -k A,B");
    self->has_all = true;
    file_set_release(&self->unconcerned);
    return stamp_files_load(self->stamps, NULL, error) && search_table(self, self->searches, error);
}

struct record row_fetch_key_of(struct row_fetch *self, const struct keyed_row *row)
{
    const struct keyed_row *wanted = keyed_table_find_like(&self->searches->wanted, row);
    /* It is missing only if the disk has failed, which the workspace then reports. */
    return wanted ? keyed_row_contents(wanted).record : record_of_json(SLICE("{}"));
}
