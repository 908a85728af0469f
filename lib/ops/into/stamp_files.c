/* An entry is two runs of bytes, as codec_put_bytes writes them. Its name has the subject, a kind,
 * and what else is in the key of an event or a tie. Its value has the stamps and the notes. */
#include "ops/into/stamp_files.h"

#include "ops/cdc/edit.h"
#include "store/sorter.h"

enum {
    FILE_SIZE = 1 << 20
};

/* These numbers are stored. */
enum entry_kind {
    ENTRY_ROW, /* Its key is the subject, and then the rest. */
    ENTRY_TIE  /* Its key is the rest, and then the subject. */
};

struct stamp_file {
    struct ledger_file name;
    struct slice first, last; /* Subjects, each after its length. */
    bool is_wanted;
};

struct stamp_level {
    uint64_t size;
    struct stamp_file *files;
    size_t count, capacity;
};

static struct stamp_level *add_level(struct stamp_files *self)
{
    ARRAY_RESERVE(self->levels, self->capacity, self->count + 1);
    self->levels[self->count] = (struct stamp_level){0};
    return &self->levels[self->count++];
}

static struct stamp_file *add_file(struct stamp_level *level)
{
    ARRAY_RESERVE(level->files, level->capacity, level->count + 1);
    level->files[level->count] = (struct stamp_file){0};
    return &level->files[level->count++];
}

void stamp_files_forget(struct stamp_files *self)
{
    while (self->count)
        memory_free(self->levels[--self->count].files);
}

void stamp_files_release(struct stamp_files *self)
{
    stamp_files_forget(self);
    memory_free(self->levels);
    buffer_release(&self->bytes);
    buffer_release(&self->key);
    buffer_release(&self->value);
    arena_release(&self->arena);
}

void stamp_files_decode(struct stamp_files *self, struct byte_reader *head)
{
    for (size_t levels = codec_take_length(head); levels; levels--) {
        struct stamp_level *level = add_level(self);
        level->size = codec_take_count(head);
        for (size_t files = codec_take_length(head); files; files--) {
            struct stamp_file *file = add_file(level);
            file->name = ledger_take_file(head);
            file->first = arena_copy(&self->arena, codec_take_bytes(head));
            file->last = arena_copy(&self->arena, codec_take_bytes(head));
        }
    }
}

void stamp_files_encode(const struct stamp_files *self, struct buffer *head)
{
    codec_put_count(head, self->count);
    for (size_t i = 0; i < self->count; i++) {
        const struct stamp_level *level = &self->levels[i];
        codec_put_count(head, level->size);
        codec_put_count(head, level->count);
        for (size_t j = 0; j < level->count; j++) {
            ledger_put_file(self->ledger, level->files[j].name, head);
            codec_put_bytes(head, level->files[j].first);
            codec_put_bytes(head, level->files[j].last);
        }
    }
}

static struct workspace *workspace_of(const struct stamp_files *self)
{
    return &self->replica->context->workspace;
}

typedef bool entry_visitor(void *context, struct slice name, struct slice value,
                           struct error *error);

static bool visit_file(struct stamp_files *self, const struct stamp_file *file,
                       entry_visitor *visit, void *context, struct error *error)
{
    struct byte_reader reader;
    if (!ledger_read(self->ledger, file->name, &self->bytes, &reader, error))
        return false;
    while (reader.rest.size) {
        struct slice name = codec_take_bytes(&reader), value = codec_take_bytes(&reader);
        if (reader.damaged)
            return ledger_damaged(self->ledger, error);
        if (!visit(context, name, value, error) || !workspace_relieve(workspace_of(self), error))
            return false;
    }
    return true;
}

/* Loading */

static void mark_file(struct stamp_level *level, struct slice subject)
{
    size_t low = 0, high = level->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slice_compare(level->files[middle].last, subject) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < level->count && slice_compare(level->files[low].first, subject) <= 0)
        level->files[low].is_wanted = true;
}

static void mark_files(struct stamp_files *self, struct keyed_table *wanted)
{
    struct keyed_cursor cursor = {.table = wanted};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));) {
        self->key.size = 0;
        codec_put_bytes(&self->key, keyed_row_key(row));
        for (size_t i = 0; i < self->count; i++)
            mark_file(&self->levels[i], buffer_slice(&self->key));
    }
}

struct loading {
    struct stamp_files *files;
    struct keyed_table *wanted;
};

static bool load_entry(void *context, struct slice name, struct slice value, struct error *error)
{
    const struct loading *loading = context;
    struct stamp_files *self = loading->files;
    struct byte_reader parts = {.rest = name}, stored = {.rest = value};
    struct map_key subject = map_key_of(codec_take_bytes(&parts));
    if (loading->wanted && !keyed_table_find(loading->wanted, &subject))
        return true;
    bool is_tie = codec_take_count(&parts) == ENTRY_TIE;
    struct slice rest = codec_take_bytes(&parts);
    struct row_contents contents = {.version = codec_take_bytes(&stored)};
    contents.notes = codec_take_bytes(&stored);
    if (parts.damaged || stored.damaged)
        return ledger_damaged(self->ledger, error);

    self->key.size = 0;
    buffer_add(&self->key, is_tie ? rest : subject.bytes);
    buffer_add(&self->key, is_tie ? subject.bytes : rest);
    struct map_key key = map_key_of(buffer_slice(&self->key));
    struct keyed_table *table = is_tie ? &self->replica->ties : &self->replica->upsert.table;
    if (keyed_table_find(table, &key))
        return true;
    struct keyed_row *row = keyed_table_row(table, &key, value.size);
    keyed_table_set(table, row, &contents);
    former_row_of(row)->stamps = hash_checksum(value) | 1;
    return true;
}

bool stamp_files_load(struct stamp_files *self, struct keyed_table *wanted, struct error *error)
{
    struct loading loading = {self, wanted};
    if (wanted && self->count)
        mark_files(self, wanted);
    for (size_t i = self->count; i--;) {
        const struct stamp_level *level = &self->levels[i];
        for (size_t j = 0; j < level->count; j++) {
            bool is_wanted = !wanted || level->files[j].is_wanted;
            if (is_wanted && !visit_file(self, &level->files[j], load_entry, &loading, error))
                return false;
        }
    }
    return true;
}

/* Saving */

/* A sorter's key is an entry's name, and then a byte for its age. */
struct saving {
    struct stamp_files *files;
    struct sorter sorter;
    uint64_t size;
    unsigned char age;
    struct buffer sort_key;
};

static bool sort_entry(void *context, struct slice name, struct slice value, struct error *error)
{
    struct saving *saving = context;
    saving->sort_key.size = 0;
    buffer_add(&saving->sort_key, name);
    buffer_add_byte(&saving->sort_key, (char)saving->age);
    saving->size += name.size + value.size;
    return sorter_add(&saving->sorter, buffer_slice(&saving->sort_key), value, error);
}

static bool sort_if_changed(struct saving *saving, struct keyed_row *row, struct slice subject,
                            enum entry_kind kind, struct slice rest, struct error *error)
{
    struct buffer *name = &saving->files->key, *value = &saving->files->value;
    name->size = value->size = 0;
    codec_put_bytes(value, keyed_row_contents(row).version);
    codec_put_bytes(value, keyed_row_contents(row).notes);
    if (former_row_of(row)->stamps == (hash_checksum(buffer_slice(value)) | 1))
        return true;
    codec_put_bytes(name, subject);
    codec_put_count(name, kind);
    codec_put_bytes(name, rest);
    return sort_entry(saving, buffer_slice(name), buffer_slice(value), error);
}

/* An event is remembered as a row that is not live, and has no stamps. */
static bool sort_row(void *saving, struct keyed_row *row, struct error *error)
{
    struct slice key = keyed_row_key(row);
    if (keyed_row_has_version(row))
        return sort_if_changed(saving, row, key, ENTRY_ROW, SLICE(""), error);
    if (row->live || key.size < EVENT_KEY_START)
        return true;
    return sort_if_changed(saving, row, (struct slice){key.data, EVENT_KEY_START}, ENTRY_ROW,
                           slice_from(key, EVENT_KEY_START), error);
}

static bool sort_tie(void *saving, struct keyed_row *tie, struct error *error)
{
    struct slice key = keyed_row_key(tie);
    return sort_if_changed(saving, tie, slice_from(key, TIE_HEAD), ENTRY_TIE,
                           (struct slice){key.data, TIE_HEAD}, error);
}

static bool sort_table(struct saving *saving, struct keyed_table *table, keyed_visitor *sort,
                       struct error *error)
{
    struct keyed_cursor cursor = {.table = table};
    for (struct keyed_row *row; (row = keyed_next(&cursor));)
        if (!sort(saving, row, error))
            return false;
    return workspace_check(table->workspace, error);
}

static bool sort_small_levels(struct saving *saving, struct error *error)
{
    struct stamp_files *self = saving->files;
    while (self->count && self->levels[self->count - 1].size <= 2 * saving->size) {
        struct stamp_level *level = &self->levels[self->count - 1];
        saving->age++;
        for (size_t i = 0; i < level->count; i++)
            if (!visit_file(self, &level->files[i], sort_entry, saving, error))
                return false;
        memory_free(level->files);
        self->count--;
    }
    return true;
}

/* With its length. */
static struct slice subject_in(struct slice name)
{
    struct byte_reader reader = {.rest = name};
    codec_take_bytes(&reader);
    return slice_between(name.data, reader.rest.data);
}

static bool end_file(struct stamp_files *self, struct stamp_level *level, struct error *error)
{
    struct stamp_file *file = &level->files[level->count - 1];
    file->last = arena_copy(&self->arena, subject_in(buffer_slice(&self->key)));
    return ledger_write(self->ledger, &self->bytes, &file->name, error);
}

/* All the entries of a subject are in one file. `key` has the name of the last entry. */
static bool write_entry(struct stamp_files *self, struct stamp_level *level, struct slice name,
                        struct slice value, struct error *error)
{
    struct slice subject = subject_in(name);
    if (slice_equal(name, buffer_slice(&self->key)))
        return true;
    bool is_full =
        self->bytes.size >= FILE_SIZE && !slice_starts_with(buffer_slice(&self->key), subject);
    if (is_full && !end_file(self, level, error))
        return false;
    if (!self->bytes.size)
        add_file(level)->first = arena_copy(&self->arena, subject);
    codec_put_bytes(&self->bytes, name);
    codec_put_bytes(&self->bytes, value);
    level->size += name.size + value.size;
    self->key.size = 0;
    buffer_add(&self->key, name);
    return true;
}

static bool write_level(struct stamp_files *self, struct sorter *sorter, struct error *error)
{
    if (!sorter_finish(sorter, error))
        return false;
    struct stamp_level *level = add_level(self);
    self->bytes.size = self->key.size = 0;
    while (sorter->has_item) {
        struct slice name = {sorter->key.data, sorter->key.size - 1};
        if (!write_entry(self, level, name, sorter->value, error) || !sorter_advance(sorter, error))
            return false;
    }
    return !level->count || end_file(self, level, error);
}

bool stamp_files_save(struct stamp_files *self, bool *has_changed, struct error *error)
{
    struct saving saving = {.files = self, .sorter.workspace = workspace_of(self)};
    bool is_saved = sort_table(&saving, &self->replica->upsert.table, sort_row, error) &&
                    sort_table(&saving, &self->replica->ties, sort_tie, error);
    if (is_saved && saving.size) {
        *has_changed = true;
        is_saved = sort_small_levels(&saving, error) && write_level(self, &saving.sorter, error);
    }
    sorter_release(&saving.sorter);
    buffer_release(&saving.sort_key);
    return is_saved;
}
