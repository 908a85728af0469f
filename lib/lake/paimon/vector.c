#include "lake/paimon/vector.h"

#include "base/bytes.h"
#include "lake/deletion_vector.h"

#define MAGIC_OF_32_BITS "\x5E\x43\xF2\xD0"

/* Paimon also has a body with a bitmap of 32 bits. The form for 64 bits is a count of such bitmaps,
 * each after the high half of its numbers. */
static bool decode_body(struct slice body, uint64_t rows, struct row_set *deleted)
{
    if (!slice_starts_with(body, SLICE(MAGIC_OF_32_BITS)))
        return deletion_vector_decode(body, rows, deleted);
    struct buffer wide = {0};
    bytes_put_number(&wide, 1, 8);
    bytes_put_number(&wide, 0, 4);
    buffer_add(&wide, slice_from(body, strlen(MAGIC_OF_32_BITS)));
    bool is_decoded = row_set_decode(deleted, buffer_slice(&wide), rows);
    buffer_release(&wide);
    return is_decoded;
}

static bool decode(const struct paimon_vector *vector, struct slice bytes, uint64_t rows,
                   struct row_set *deleted, struct error *error)
{
    struct slice body;
    if (!deletion_vector_unframe(bytes, &body, error))
        return false;
    if (!decode_body(body, rows, deleted))
        return error_data(error, "a deletion vector is not a set of its file's rows");
    if (vector->rows >= 0 && deleted->count != (uint64_t)vector->rows)
        return error_data(error, "a deletion vector has %llu rows, and should have %lld",
                          (unsigned long long)deleted->count, (long long)vector->rows);
    return true;
}

/* Only the length of a vector of 64 bits counts its frame, so the length is not checked. */
bool paimon_vector_load(const struct paimon_vector *vector, const char *path, uint64_t rows,
                        struct row_set *deleted, struct error *error)
{
    struct buffer bytes = {0};
    bool is_loaded = deletion_vector_fetch(path, (uint64_t)vector->offset, (uint64_t)vector->length,
                                           &bytes, error);
    if (is_loaded && !decode(vector, buffer_slice(&bytes), rows, deleted, error))
        is_loaded = paimon_blame(path, error);
    buffer_release(&bytes);
    return is_loaded;
}
