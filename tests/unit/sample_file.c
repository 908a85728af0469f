#include "sample_file.h"

#include "format/json/members.h"
#include "io/storage.h"

void sample_file_begin(struct sample_file *file, const char *schema, size_t partitions,
                       enum parquet_codec codec)
{
    struct error error;
    *file = (struct sample_file){0};
    if (!type_parse_children(slice_of(schema), &file->root, &file->arena, &error))
        fail_msg("%s: %s", schema, error.message);
    for (size_t i = 0; i < partitions; i++)
        file->root.children[i].is_omitted = true;
    type_lay_out(&file->root);
    parquet_writer_init(&file->writer, &file->root, codec);
}

bool sample_file_add(struct sample_file *file, struct slice row, struct error *error)
{
    fields_clear(&file->row);
    json_add_elements(&file->row, row);
    assert_int_equal(file->row.count, file->root.count);
    shredder_begin(&file->shredder);
    for (size_t i = 0; i < file->row.count; i++)
        if (!file->root.children[i].is_omitted &&
            !shredder_add(&file->shredder, &file->root.children[i], &file->row.items[i].value,
                          error))
            return false;
    parquet_writer_add(&file->writer, &file->shredder);
    return true;
}

void sample_file_finish(struct sample_file *file, const char *path)
{
    struct storage_content content = {.pieces = parquet_writer_finish(&file->writer)};
    struct error error;
    if (!storage_put(path, content, &error))
        fail_msg("%s", error.message);
}

void sample_file_release(struct sample_file *file)
{
    parquet_writer_release(&file->writer);
    shredder_release(&file->shredder);
    fields_release(&file->row);
    arena_release(&file->arena);
}
