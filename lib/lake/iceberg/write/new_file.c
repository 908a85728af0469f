#include "lake/iceberg/write/new_file.h"

#include "lake/iceberg/write/document.h"
#include "lake/iceberg/write/metrics.h"
#include "lake/iceberg/write/partitioning.h"

static bool locate(const struct data_file *file, const char *folder, struct buffer *path,
                   struct error *error)
{
    const struct data_file *former = new_file_of(file)->former;
    if (former)
        return former->format->files.locate(former, folder, path, error);
    path->size = 0;
    buffer_printf(path, "%s/%.*s", folder, SLICE_ARGS(file->name));
    return true;
}

static bool name_partition(const struct data_file *file, struct buffer *out)
{
    const struct new_file *self = new_file_of(file);
    if (self->former)
        return self->former->format->files.name_partition(self->former, out);
    buffer_add(out, buffer_slice(&self->partition_name));
    return true;
}

static void release(void *native)
{
    struct new_file *self = native;
    json_decref(self->spec_fields);
    buffer_release(&self->partition_name);
    arena_release(&self->arena);
    data_file_release(self->former);
    row_set_release(&self->deleted);
    memory_free(self);
}

static const struct table_format uncommitted = {
    .name = "iceberg",
    .files = {.locate = locate, .name_partition = name_partition, .release = release}};

static void note_partition(struct new_file *self, const struct iceberg_metadata *metadata)
{
    const struct iceberg_spec *spec =
        metadata ? iceberg_spec_like(metadata, self->spec_fields) : NULL;
    if (!spec)
        return;
    struct iceberg_entry entry = self->entry;
    entry.spec_id = spec->id;
    iceberg_entry_name_partition(&entry, metadata, &self->partition_name);
}

const struct data_file *iceberg_describe(const struct table_snapshot *snapshot,
                                         const struct written_file *written)
{
    struct new_file *self = memory_zeroed(1, sizeof *self);
    struct slice key = arena_copy(&self->arena, written->partition_key);
    self->spec_fields = json_incref(iceberg_partitioner_fields(written->partitioner));
    self->entry = (struct iceberg_entry){
        .content = CONTENT_DATA,
        .partition = iceberg_partitioner_values(written->partitioner, key, &self->arena)};
    note_partition(self, iceberg_metadata_of(snapshot));
    iceberg_measure(&self->entry, written->writer, document_of(snapshot), &self->arena);
    return data_file_new((struct data_file){.format = &uncommitted,
                                            .name = written->path,
                                            .spelling = arena_copy(&self->arena, written->path),
                                            .size = self->entry.size,
                                            .native = self});
}

const struct data_file *iceberg_with_deletes(const struct data_file *file,
                                             const struct row_set *deleted, uint64_t rows)
{
    struct new_file *self = memory_zeroed(1, sizeof *self);
    self->former = data_file_share(file);
    for (uint64_t row = 0; row < rows; row++)
        if (row_set_has(deleted, row))
            row_set_add(&self->deleted, row);
    return data_file_new((struct data_file){.format = &uncommitted,
                                            .name = file->name,
                                            .spelling = file->spelling,
                                            .size = file->size,
                                            .has_deletes = true,
                                            .deleted_rows = (int64_t)deleted->count,
                                            .native = self});
}
