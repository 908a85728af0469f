#include "lake/iceberg/deletes/vector.h"

#include "lake/deletion_vector.h"
#include "lake/iceberg/path.h"

static bool decode(const struct iceberg_entry *vector, struct slice blob, uint64_t rows,
                   struct row_set *deleted)
{
    struct slice body;
    return deletion_vector_unframe(blob, &body, &(struct error){0}) &&
           body.size + VECTOR_FRAME_BYTES == (uint64_t)vector->content_size &&
           deletion_vector_decode(body, rows, deleted) && (int64_t)deleted->count == vector->rows;
}

bool iceberg_vector_load(const struct iceberg_metadata *metadata,
                         const struct iceberg_entry *vector, uint64_t rows, struct row_set *deleted,
                         struct error *error)
{
    struct buffer path = {0}, blob = {0};
    bool is_loaded = iceberg_path_locate(metadata, vector->path, &path, error) &&
                     deletion_vector_fetch(buffer_text(&path), (uint64_t)vector->content_offset,
                                           (uint64_t)vector->content_size, &blob, error);
    if (is_loaded && !decode(vector, buffer_slice(&blob), rows, deleted))
        is_loaded =
            error_data(error, "%s: the deletion vector of %s is damaged", buffer_text(&path),
                       phrase_quoted(iceberg_path_name(metadata, vector->referenced)).text);
    buffer_release(&path);
    buffer_release(&blob);
    return is_loaded;
}
