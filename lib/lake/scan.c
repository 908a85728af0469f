#include "lake/scan.h"

#include "lake/delta/vector.h"

static bool load_constants(struct file_scan *scan, const json_t *add, struct error *error)
{
    const struct data_type *columns = scan->columns;
    scan->respeller.speller.time_style = scan->style;
    respeller_clear(&scan->respeller);
    scan->constants =
        arena_zeroed(&scan->respeller.caster.arena, columns->count * sizeof *scan->constants);
    for (size_t i = 0; i < columns->count; i++)
        if (columns->children[i].is_omitted &&
            !delta_partition_value(&scan->respeller, &columns->children[i], add,
                                   &scan->constants[i], error))
            return false;
    return true;
}

bool file_scan_open(struct file_scan *scan, const json_t *add, struct error *error)
{
    file_scan_close(scan);
    if (!add)
        buffer_add(&scan->path, slice_of(scan->folder));
    else if (!delta_path_locate(&scan->path, scan->folder, tree_text_at(add, "path"), error))
        return false;
    const char *path = buffer_text(&scan->path);
    bool opened = parquet_file_open(&scan->file, path, error);
    if (!add)
        scan->columns = &scan->file.root;
    if (!opened && add && storage_kind_at(path) == STORAGE_ABSENT)
        error_write_prefix(error,
                           "this version needs a file that an expiry or vacuum may have removed: ");
    opened = ((opened && load_constants(scan, add, error)) || error_prefix(error, "%s: ", path)) &&
             delta_vector_load(&scan->deleted, scan->folder, add, scan->file.rows, error);
    if (opened)
        scan->reader = parquet_reader_open(&scan->file, scan->columns, &scan->style);
    else
        parquet_file_close(&scan->file);
    return opened;
}

void file_scan_close(struct file_scan *scan)
{
    if (scan->reader) {
        parquet_reader_close(scan->reader);
        parquet_file_close(&scan->file);
    }
    scan->reader = NULL;
    scan->path.size = scan->next_row = 0;
    row_set_release(&scan->deleted);
}

void file_scan_release(struct file_scan *scan)
{
    file_scan_close(scan);
    buffer_release(&scan->path);
    respeller_release(&scan->respeller);
}

bool file_scan_locate(struct file_scan *scan, struct error *error)
{
    return error_prefix(error, "%s: row %llu: ", scan->path.data,
                        (unsigned long long)scan->row + 1);
}
