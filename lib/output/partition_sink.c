/* --partition-by. Each row is held under the name of its folder: as a line of text, or packed for
 * Parquet. At the end the partitions are written one after another, out of sight. Publishing then
 * puts every new file in place, and after that removes the files that they replace. */
#include "output/old_partitions.h"

#include "base/text/path.h"
#include "input/field_check.h"
#include "io/process/interrupt.h"
#include "io/staged_files.h"
#include "io/storage.h"
#include "output/commit.h"
#include "output/line_packs.h"
#include "output/old_file.h"
#include "output/partition_formatter.h"
#include "output/partition_types.h"
#include "output/row_bundles.h"
#include "store/grouped_items.h"

enum {
    MOST_HELD = 256 << 20,
    WRITE_SIZE = 128 << 10
};

struct partition_sink {
    struct gatherer base;
    struct output output; /* What the commit publishes and closes. */
    struct file_sink *sink;
    const char *root; /* It ends in a slash. */
    struct slice file_name;

    struct partition_names names;
    struct value *values; /* The row's, for each partition column. */
    bool *is_seen;        /* For each of those, whether any row has had the field. */
    struct buffer folder, covered_folder, item;
    struct row_places places;
    struct grouped_items held;

    struct parquet_rows parquet;
    struct row_bundles bundles;
    struct buffer group; /* The folder of the last held row that was written. */

    /* For the other formats. */
    struct buffer header, text;
    struct line_packs packs;

    struct staged_files *staged;
    struct old_partitions old;
    size_t file_count, file_capacity;
    bool is_in_file;
    struct arena arena;
};

static bool is_parquet(const struct partition_sink *self)
{
    return self->sink->format == TO_PARQUET;
}

static bool write_bytes(void *target, struct slice bytes, struct error *error)
{
    const struct partition_sink *self = target;
    return staged_files_write(self->staged, bytes, error);
}

/* Neighbours mostly share a partition, so the last one that passed is remembered. */
static bool check_covered(struct partition_sink *self, struct error *error)
{
    struct slice folder = buffer_slice(&self->folder);
    bool holds;
    if (!self->names.slice.count || slice_equal(folder, buffer_slice(&self->covered_folder)))
        return true;
    if (!partition_names_test(&self->names, folder, &holds, error))
        return false;
    if (!holds)
        return error_data(error,
                          "the partition %s is outside --replace-where; leave such records out "
                          "with --where",
                          phrase_quoted((struct slice){folder.data, folder.size - 1}).text);
    self->covered_folder.size = 0;
    buffer_add(&self->covered_folder, folder);
    return true;
}

/* Sets `folder`. Failure means that it is a bad record. */
static bool name_folder(struct partition_sink *self, const struct value *values,
                        struct error *error)
{
    for (size_t i = 0; i < self->names.columns.count; i++)
        self->is_seen[i] |= values[i].type != VALUE_MISSING;
    self->folder.size = 0;
    return partition_names_add(&self->names, values, &self->folder, error) &&
           check_covered(self, error);
}

static bool reject(struct partition_sink *self, const struct row *row,
                   const struct row_place *place, struct error *error)
{
    struct field_list fields = {0};
    row_fields(row, &fields);
    bool goes_on = row_places_reject(&self->places, place, &fields, error);
    fields_release(&fields);
    return goes_on;
}

static bool begin(struct partition_sink *self, const struct row *row, struct error *error)
{
    struct writer *writer = &self->sink->writer;
    partition_names_begin(&self->names, row);
    const struct field_list *fields = writer_fields(writer, row);
    bool has_fixed_fields = fields->from_columns || !row->first || writer->pick.count;
    if (!fields->count && has_fixed_fields)
        return error_usage(error, "--partition-by: the files would have no field left");
    if (!is_parquet(self))
        writer_add_header(writer, row, &self->header);
    return true;
}

static bool hold_text(struct partition_sink *self, const struct row *row,
                      const struct row_place *place, struct error *error)
{
    self->item.size = 0;
    if (!file_sink_format_row(self->sink, row, &self->item, error))
        return false;
    if (!name_folder(self, self->values, error))
        return reject(self, row, place, error);
    return line_packs_add(&self->packs, buffer_slice(&self->folder), buffer_slice(&self->item),
                          error);
}

static struct row_formatter *open_formatter(struct gatherer *base)
{
    struct partition_sink *self = (struct partition_sink *)base;
    if (is_parquet(self) || !self->names.types)
        return NULL;
    return partition_formatter_open(self->sink, self->is_seen);
}

static bool add_formatted(struct gatherer *base, struct slice formatted, struct error *error)
{
    struct partition_sink *self = (struct partition_sink *)base;
    while (formatted.size) {
        struct partition_line line = partition_line_take(&formatted);
        self->places.count++;
        if (!line_packs_add(&self->packs, line.folder, line.text, error))
            return false;
    }
    return true;
}

static bool hold_packed(struct partition_sink *self, const struct bundled_row *row,
                        struct error *error)
{
    const struct field_list *fields =
        row->is_ready ? NULL : writer_fields(&self->sink->writer, row->row);
    if (!name_folder(self, row->is_ready ? row->omitted_values : self->values, error))
        return reject(self, row->row, &row->place, error);
    struct slice item = row->packed;
    if (fields) {
        self->item.size = 0;
        parquet_rows_load(&self->parquet, row->row, fields, row->place);
        if (!parquet_rows_pack(&self->parquet, &self->item, error))
            return false;
        item = buffer_slice(&self->item);
    }
    return grouped_items_add(&self->held, buffer_slice(&self->folder), item, error);
}

static bool add(struct gatherer *base, const struct row *row, struct error *error)
{
    struct partition_sink *self = (struct partition_sink *)base;
    struct row_place place = row_places_next(&self->places, row);
    if (UNLIKELY(!self->names.types) && !begin(self, row, error))
        return false;
    if (!is_parquet(self))
        return hold_text(self, row, &place, error);
    return row_bundles_add(&self->bundles, &(struct bundled_row){.row = row, .place = place},
                           error);
}

static bool expect(struct gatherer *base, const struct row *row)
{
    struct partition_sink *self = (struct partition_sink *)base;
    if (!is_parquet(self))
        return writer_expect(&self->sink->writer, row);
    row_bundles_expect(&self->bundles, row);
    return true;
}

static bool catch_up(struct gatherer *base, struct error *error)
{
    return row_bundles_drain(&((struct partition_sink *)base)->bundles, error);
}

static bool check_seen(const struct partition_sink *self, struct error *error)
{
    for (size_t i = 0; self->places.count && i < self->names.columns.count; i++) {
        if (self->is_seen[i])
            continue;
        struct slice name = self->names.columns.items[i];
        if (slice_count(name, '.'))
            error_write(error, ERROR_DATA,
                        "no record has a field %s at its top level; a nested value must first be "
                        "given a field of its own, with --set",
                        phrase_quoted(name).text);
        else
            field_check_judge(NULL, name, NEED_PRESENT, &self->sink->sample, error);
        error_write_prefix(error, "--partition-by: ");
        if (!self->sink->gathering->keeps_other_files)
            return false;
        reporter_warn(self->sink->reporter, "%s", error->message); /* Another batch may have it. */
    }
    return true;
}

static bool begin_file(struct partition_sink *self, struct slice folder, struct error *error)
{
    self->text.size = 0;
    buffer_printf(&self->text, "%s%.*s%.*s", self->root, SLICE_ARGS(folder),
                  SLICE_ARGS(self->file_name));
    const char *path = arena_copy(&self->arena, buffer_slice(&self->text)).data;
    ARRAY_RESERVE(self->base.files, self->file_capacity, self->file_count + 1);
    self->base.files[self->file_count++] = (struct gathered_file){.path = path};
    old_partitions_note_written(&self->old, folder);
    self->text.size = 0;
    buffer_add(&self->text, buffer_slice(&self->header));
    self->is_in_file = true;
    return staged_files_begin(self->staged, path, error);
}

static bool write_text(struct partition_sink *self, struct error *error)
{
    bool written = write_bytes(self, buffer_slice(&self->text), error);
    self->text.size = 0;
    return written;
}

static bool end_file(struct partition_sink *self, struct error *error)
{
    if (!self->is_in_file)
        return true;
    self->is_in_file = false;
    bool written =
        is_parquet(self) ? parquet_rows_end_file(&self->parquet, error) : write_text(self, error);
    return written && staged_files_end(self->staged, error);
}

/* Counts rows of the partition at hand. One whose rows are all bad thus gets no file. */
static bool count_rows(struct partition_sink *self, struct slice folder, size_t count,
                       struct error *error)
{
    if (!self->is_in_file && !begin_file(self, folder, error))
        return false;
    self->base.files[self->file_count - 1].rows += count;
    return true;
}

static bool write_lines(struct partition_sink *self, struct error *error)
{
    const struct grouped_items *held = &self->held;
    if (held->starts_group && !end_file(self, error))
        return false;
    uint32_t count;
    struct slice lines = line_pack_text(held->item, &count);
    if (!count_rows(self, held->group, count, error))
        return false;
    buffer_add(&self->text, lines);
    return self->text.size < WRITE_SIZE || write_text(self, error);
}

static bool write_packed(struct partition_sink *self, const struct bundled_row *row,
                         struct error *error)
{
    if (!slice_equal(row->group, buffer_slice(&self->group))) {
        self->group.size = 0;
        buffer_add(&self->group, row->group);
        if (!end_file(self, error))
            return false;
    }
    if (row->is_ready)
        return count_rows(self, row->group, 1, error) &&
               parquet_rows_put_shredded(&self->parquet, row->shredded, error);
    bool fits;
    parquet_rows_unpack(&self->parquet, row->item);
    if (!parquet_rows_check(&self->parquet, &fits, error))
        return false;
    return !fits ||
           (count_rows(self, row->group, 1, error) && parquet_rows_put(&self->parquet, error));
}

static bool take_row(void *owner, const struct bundled_row *row, struct error *error)
{
    return row->row ? hold_packed(owner, row, error) : write_packed(owner, row, error);
}

static bool write_item(struct partition_sink *self, struct error *error)
{
    if (!is_parquet(self))
        return write_lines(self, error);
    struct bundled_row row = {.item = self->held.item, .group = self->held.group};
    return row_bundles_add(&self->bundles, &row, error);
}

static bool write_held(struct partition_sink *self, struct error *error)
{
    struct grouped_items *held = &self->held;
    if (is_parquet(self) && held->count &&
        !output_columns_settle(&self->parquet.columns, true, error))
        return false;
    if (!line_packs_flush(&self->packs, error) || !grouped_items_begin(held, error))
        return false;
    while (held->has_item)
        if (!interrupt_check(error) || !write_item(self, error) ||
            !grouped_items_advance(held, error))
            return false;
    grouped_items_release(held);
    return row_bundles_drain(&self->bundles, error) && end_file(self, error);
}

/* Under efollow a listing grows with the job, so the last batch's file in this batch's first
 * partition is tried before that. */
static void compare_types(struct partition_sink *self)
{
    const struct data_type *root = &self->parquet.columns.root;
    const char *earlier = self->sink->gathering->earlier_path;
    if (self->old.first_kept)
        partition_types_compare(root, self->old.first_kept, self->sink);
    if (!earlier)
        return;
    struct buffer path = {0};
    buffer_add(&path, slice_of(self->base.files[0].path));
    path.size -= self->file_name.size;
    buffer_add(&path, slice_of(earlier + strlen(self->root)));
    if (!partition_types_compare_file(root, buffer_text(&path), self->sink)) {
        path.size = MAX(strlen(self->root) - 1, 1);
        partition_types_compare(root, buffer_text(&path), self->sink);
    }
    buffer_release(&path);
}

static bool finish(struct gatherer *base, struct error *error)
{
    struct partition_sink *self = (struct partition_sink *)base;
    if (!self->names.types)
        partition_names_begin(&self->names, &(struct row){.edits = self->sink->form.edits});
    if (!check_seen(self, error) || !write_held(self, error))
        return false;
    if (!self->sink->gathering->keeps_other_files && !old_partitions_find(&self->old, error))
        return false;
    if (is_parquet(self) && self->file_count)
        compare_types(self);
    for (size_t i = 0; !self->file_count && !base->removes_rows && i < self->old.files.count; i++)
        base->removes_rows = old_file_has_rows(self->old.files.items[i].data);
    return true;
}

static struct partition_sink *owner_of(struct staged *staged)
{
    return (struct partition_sink *)((char *)staged -
                                     offsetof(struct partition_sink, output.staged));
}

static bool prepare(struct staged *staged, struct error *error)
{
    return staged_files_prepare(owner_of(staged)->staged, error);
}

static bool publish(struct staged *staged, struct error *error)
{
    struct partition_sink *self = owner_of(staged);
    bool published = old_partitions_mark(&self->old, error) &&
                     staged_files_publish(self->staged, &self->base.published, error) &&
                     old_partitions_remove(&self->old, error);
    self->output.visible = published;
    if (!published && self->base.published)
        error_write_note(error, "%s of %s partitions have their new files; run it again",
                         phrase_count(self->base.published).text,
                         phrase_count(self->file_count).text);
    return published;
}

static void close_output(struct staged *staged)
{
    struct partition_sink *self = owner_of(staged);
    struct buffer *buffers[] = {&self->folder, &self->covered_folder, &self->item,
                                &self->header, &self->text,           &self->group};
    for (size_t i = 0; i < sizeof buffers / sizeof(void *); i++)
        buffer_release(buffers[i]);
    if (self->staged)
        staged_files_close(self->staged);
    old_partitions_release(&self->old);
    row_bundles_release(&self->bundles);
    parquet_rows_release(&self->parquet);
    line_packs_release(&self->packs);
    grouped_items_release(&self->held);
    row_places_release(&self->places);
    partition_names_release(&self->names);
    arena_release(&self->arena);
    memory_free(self->base.files);
    memory_free(self);
}

static bool split_path(struct partition_sink *self, const char *path, struct error *error)
{
    struct slice folder = path_folder(slice_of(path));
    self->root = folder.size ? arena_copy(&self->arena, folder).data : "./";
    self->file_name = path_name(slice_of(path));
    bool names_file = self->file_name.size && !partition_name_is_hidden(self->file_name) &&
                      strcmp(path, "-") != 0 && strcmp(self->root, "/dev/") != 0 &&
                      strcmp(self->root, "/dev/fd/") != 0;
    if (names_file && storage_kind_at(path) != STORAGE_FOLDER)
        return true;
    return error_usage(error, "--partition-by needs a folder and a name for the files, as in -o "
                              "out/part.parquet; the name may not start with . or _");
}

static bool set_up(struct partition_sink *self, const char *path, struct error *error)
{
    if (self->sink->format == TO_TABLE)
        return error_usage(error, "--partition-by writes files for programs, so not --to table");
    if (!partition_names_init(&self->names, self->sink, error) || !split_path(self, path, error))
        return false;
    size_t count = self->names.columns.count;
    self->values = arena_zeroed(&self->arena, count * sizeof *self->values);
    self->is_seen = arena_zeroed(&self->arena, count * sizeof *self->is_seen);
    self->old = (struct old_partitions){&self->names, self->root, .file_name = self->file_name};
    struct slice folder = {self->root, MAX(strlen(self->root) - 1, 1)};
    const char *name = arena_copy(&self->arena, folder).data;
    if (!old_partitions_refuse_table(name, error))
        return false;
    self->staged = staged_files_open(name, error);
    return self->staged != NULL;
}

struct gatherer *partition_sink_open(struct file_sink *sink, const char *path, struct error *error)
{
    struct partition_sink *self = memory_alloc(sizeof *self);
    *self = (struct partition_sink){
        .base = {.add = add,
                 .expect = expect,
                 .catch_up = catch_up,
                 .finish = finish,
                 .open_formatter = open_formatter,
                 .add_formatted = add_formatted,
                 .has_partitions = true},
        .output = {.staged = {prepare, publish, close_output}, .name = path, .descriptor = -1},
        .sink = sink,
        .places.sink = sink};
    size_t memory = MIN(budget_share(sink->gathering->budget, 4), MOST_HELD);
    grouped_items_init(&self->held, memory);
    self->packs = (struct line_packs){.held = &self->held, .most_memory = memory / 32};
    parquet_rows_init(&self->parquet, &self->places, write_bytes, self);
    row_bundles_init(&self->bundles, &self->parquet, take_row, self);
    if (!set_up(self, path, error)) {
        close_output(&self->output.staged);
        return NULL;
    }
    sink->output = &self->output;
    sink->omitted_values = self->values;
    return &self->base;
}
