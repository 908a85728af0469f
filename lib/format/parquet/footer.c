#include "format/parquet/footer.h"

#include "format/parquet/julian.h"

enum {
    MAGIC_SIZE = 4,
    TAIL_SIZE = 8
};

bool parquet_file_read(const struct parquet_file *file, uint64_t offset, void *to, size_t size,
                       struct error *error)
{
    return file->stored->read(file->stored, offset, to, size, error);
}

static bool refuse_encrypted(struct error *error)
{
    return error_data(error, "encrypted Parquet is not supported");
}

static bool read_footer(struct parquet_file *file, struct byte_reader *footer, struct error *error)
{
    char tail[TAIL_SIZE] = "";
    if (file->size >= MAGIC_SIZE + TAIL_SIZE &&
        !parquet_file_read(file, file->size - TAIL_SIZE, tail, sizeof tail, error))
        return false;
    if (memcmp(tail + 4, "PARE", MAGIC_SIZE) == 0)
        return refuse_encrypted(error);
    size_t size = load_short((struct slice){tail, 4});
    if (memcmp(tail + 4, PARQUET_MAGIC, MAGIC_SIZE) != 0 ||
        size > file->size - MAGIC_SIZE - TAIL_SIZE)
        return error_data(error, "this is not a Parquet file, or its end is missing");
    char *bytes = arena_alloc(&file->arena, size);
    *footer = (struct byte_reader){{bytes, size}, false};
    return parquet_file_read(file, file->size - TAIL_SIZE - size, bytes, size, error);
}

/* A row has an entry in every chunk. This is all that bounds the rows if no chunk is read. */
static bool has_entries(const struct thrift *group, uint64_t rows)
{
    for (const struct thrift *chunk = thrift_field(group, GROUP_CHUNKS)->first; chunk;
         chunk = chunk->next)
        if ((uint64_t)thrift_number(thrift_field(chunk, CHUNK_COLUMN), COLUMN_ENTRIES) < rows)
            return false;
    return true;
}

static bool check_groups(struct parquet_file *file, struct error *error)
{
    for (const struct thrift *group = file->groups; group; group = group->next) {
        uint64_t rows = (uint64_t)thrift_number(group, GROUP_ROWS);
        if (thrift_field(group, GROUP_CHUNKS)->count != file->root.leaf_count ||
            rows > INT64_MAX - file->rows || (rows && !file->root.leaf_count))
            return error_data(error,
                              "a row group does not match the schema, so the file is damaged");
        if (!has_entries(group, rows))
            return error_data(error,
                              "a row group has fewer values than rows, so the file is damaged");
        file->rows += rows;
    }
    return true;
}

static bool has_bytes_at(struct storage_reader *stored, uint64_t offset, struct slice wanted)
{
    char bytes[TAIL_SIZE];
    struct error ignored;
    return offset + wanted.size <= stored->status.size &&
           stored->read(stored, offset, bytes, wanted.size, &ignored) &&
           slice_equal((struct slice){bytes, wanted.size}, wanted);
}

bool parquet_is_in(struct storage_reader *stored)
{
    uint64_t size = stored->status.size, tail = size - MIN(size, MAGIC_SIZE);
    return has_bytes_at(stored, tail, SLICE(PARQUET_MAGIC)) ||
           has_bytes_at(stored, tail, SLICE("PARE")) ||
           has_bytes_at(stored, 0, SLICE(PARQUET_START));
}

const struct thrift *const *parquet_group_chunks(const struct thrift *group, struct arena *arena)
{
    const struct thrift *list = thrift_field(group, GROUP_CHUNKS);
    const struct thrift **chunks = arena_alloc(arena, list->count * sizeof(void *)), **at = chunks;
    for (const struct thrift *item = list->first; item; item = item->next)
        *at++ = item;
    return chunks;
}

bool parquet_file_open(struct parquet_file *file, const char *path, struct error *error)
{
    struct storage_reader *stored = storage_open_range(path, error);
    if (stored)
        return parquet_file_adopt(file, stored, error);
    *file = (struct parquet_file){0};
    return storage_unname(path, error);
}

bool parquet_file_adopt(struct parquet_file *file, struct storage_reader *stored,
                        struct error *error)
{
    struct byte_reader footer;
    *file = (struct parquet_file){.stored = stored};
    if (file->stored->status.kind != STORAGE_FILE)
        return error_data(error, "Parquet is read from its end, so it must be a plain file");
    file->size = file->stored->status.size;
    if (!read_footer(file, &footer, error))
        return false;
    const struct thrift *metadata = thrift_read(&footer, &file->arena);
    if (footer.damaged)
        return error_data(error, "the footer is damaged");
    if (thrift_field(metadata, FILE_ENCRYPTION)->id)
        return refuse_encrypted(error);
    file->groups = thrift_field(metadata, FILE_GROUPS)->first;
    file->orders = thrift_field(metadata, FILE_ORDERS);
    if (!elements_read(thrift_field(metadata, FILE_SCHEMA), &file->root, &file->arena, error))
        return false;
    julian_mark_columns(&file->root, thrift_field(metadata, FILE_PAIRS));
    return check_groups(file, error);
}

void parquet_file_close(struct parquet_file *file)
{
    if (file->stored)
        file->stored->close(file->stored);
    arena_release(&file->arena);
    file->stored = NULL;
}
