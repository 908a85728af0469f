#include "data_file.h"

#include "format/json/members.h"

void data_file_begin(struct data_file *file, const char *schema, size_t partitions,
                     enum parquet_codec codec)
{
    struct error error;
    *file = (struct data_file){0};
    if (!type_parse_children(slice_of(schema), &file->root, &file->arena, &error))
        fail_msg("%s: %s", schema, error.message);
    for (size_t i = 0; i < partitions; i++)
        file->root.children[i].is_omitted = true;
    type_lay_out(&file->root);
    parquet_writer_init(&file->writer, &file->root, codec);
}

bool data_file_add(struct data_file *file, struct slice row, struct error *error)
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

void data_file_finish(struct data_file *file, const char *path)
{
    struct error error;
    struct output *output = output_open(path, &error);
    assert_true(output && parquet_writer_finish(&file->writer, output, &error) &&
                output->staged.prepare(&output->staged, &error) &&
                output->staged.publish(&output->staged, &error));
    output->staged.close(&output->staged);
}

void data_file_release(struct data_file *file)
{
    parquet_writer_release(&file->writer);
    shredder_release(&file->shredder);
    fields_release(&file->row);
    arena_release(&file->arena);
}
