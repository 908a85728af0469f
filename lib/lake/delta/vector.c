#include "lake/delta/vector.h"

#include "base/bytes.h"
#include "base/uuid.h"
#include "io/storage.h"
#include "lake/deletion_vector.h"
#include "lake/writer_lease.h"

enum {
    UUID_IN_Z85 = 20,
    MOST_INLINE = 128, /* Bytes, which hold some 50 rows. */
    FILE_VERSION = 1,
    TIME_IN_UUID = 12 /* Where the UUID of one of our files has the second of its writing. */
};

static const char z85_digits[] =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

/* Five digits for four bytes, the last of which are padded with zeros. */
static void z85_encode(struct buffer *out, struct slice bytes)
{
    for (size_t at = 0; at < bytes.size; at += 4) {
        uint32_t number = __builtin_bswap32(
            (uint32_t)load_short((struct slice){bytes.data + at, MIN(bytes.size - at, 4)}));
        for (uint32_t unit = 85 * 85 * 85 * 85; unit; unit /= 85)
            buffer_add_byte(out, z85_digits[number / unit % 85]);
    }
}

static bool z85_decode(struct buffer *out, struct slice text)
{
    uint32_t number = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(z85_digits, text.data[i], sizeof z85_digits - 1);
        if (!digit)
            return false;
        number = (i % 5 ? number * 85 : 0) + (uint32_t)(digit - z85_digits);
        if (i % 5 == 4)
            bytes_put_number(out, __builtin_bswap32(number), 4);
    }
    return text.size % 5 == 0;
}

static bool damaged(const char *folder, const json_t *action, struct error *error)
{
    return error_data(error, "%s: the deletion vector of %s is damaged", folder,
                      phrase_quoted(tree_text_at(action, "path")).text);
}

bool delta_vector_locate(struct buffer *path, const char *folder, const json_t *action,
                         struct error *error)
{
    const json_t *vector = delta_action_vector(action);
    struct slice storage = tree_text_at(vector, "storageType"),
                 text = tree_text_at(vector, "pathOrInlineDv");
    struct buffer uuid = {0};
    path->size = 0;
    if (!vector || slice_equal(storage, SLICE("i")))
        return true;
    if (slice_equal(storage, SLICE("p")))
        return delta_path_locate(path, folder, text, error);
    bool named = slice_equal(storage, SLICE("u")) && text.size >= UUID_IN_Z85 &&
                 z85_decode(&uuid, slice_from(text, text.size - UUID_IN_Z85));
    if (named) {
        buffer_printf(path, "%s/%.*s%sdeletion_vector_", folder, (int)text.size - UUID_IN_Z85,
                      text.data, text.size > UUID_IN_Z85 ? "/" : "");
        uuid_write(path, uuid.data);
        buffer_printf(path, ".bin");
    }
    buffer_release(&uuid);
    if (!named)
        return damaged(folder, action, error);
    return true;
}

/* Sets `body`, which borrows from `stored`. It is left empty if the vector is damaged. */
static bool find_body(const json_t *vector, const char *path, struct buffer *stored,
                      struct slice *body, struct error *error)
{
    uint64_t size = (uint64_t)tree_integer_at(vector, "sizeInBytes", -1);
    if (!*path) {
        if (z85_decode(stored, tree_text_at(vector, "pathOrInlineDv")) && size <= stored->size)
            *body = (struct slice){stored->data, size};
        return true;
    }
    uint64_t offset = (uint64_t)tree_integer_at(vector, "offset", 0);
    if (!deletion_vector_fetch(path, offset, size, stored, error))
        return false;
    struct slice found;
    if (deletion_vector_unframe(buffer_slice(stored), &found, &(struct error){0}) &&
        found.size == size)
        *body = found;
    return true;
}

/* The set takes a bit for every row up to its last, so the rows are limited. */
bool delta_vector_load(struct row_set *deleted, const char *folder, const json_t *add,
                       uint64_t rows, struct error *error)
{
    const json_t *vector = delta_action_vector(add);
    struct buffer path = {0}, stored = {0};
    if (!vector)
        return true;
    if (rows > UINT32_MAX)
        return error_data(error, "%s: %s has a deletion vector, and more than the limit of %s rows",
                          folder, phrase_quoted(tree_text_at(add, "path")).text,
                          phrase_count(UINT32_MAX).text);
    struct slice body = {0};
    bool loaded = delta_vector_locate(&path, folder, add, error) &&
                  find_body(vector, buffer_text(&path), &stored, &body, error);
    if (loaded && (!deletion_vector_decode(body, rows, deleted) ||
                   (int64_t)deleted->count != tree_integer_at(vector, "cardinality", -1)))
        loaded = damaged(folder, add, error);
    buffer_release(&path);
    buffer_release(&stored);
    return loaded;
}

json_t *delta_vector_describe(const struct row_set *deleted)
{
    struct buffer body = {0}, text = {0};
    deletion_vector_add_body(&body, deleted);
    z85_encode(&text, buffer_slice(&body));
    json_t *vector = json_pack("{s:s,s:o,s:I,s:I}", "storageType", "i", "pathOrInlineDv",
                               tree_of_text(buffer_slice(&text)), "sizeInBytes",
                               (json_int_t)body.size, "cardinality", (json_int_t)deleted->count);
    buffer_release(&body);
    buffer_release(&text);
    return vector;
}

static void make_uuid(char *bytes)
{
    struct uuid uuid = writer_lease_commit_uuid();
    uuid_read(slice_of(uuid.text), bytes);
    uint32_t second = __builtin_bswap32((uint32_t)(delta_now() / 1000));
    memcpy(bytes + TIME_IN_UUID, &second, sizeof second);
}

int64_t delta_vector_written_at(const json_t *action)
{
    const json_t *vector = delta_action_vector(action);
    struct slice storage = tree_text_at(vector, "storageType");
    if (!vector || slice_equal(storage, SLICE("i")))
        return INT64_MAX;
    struct buffer bytes = {0}, text = {0};
    uint32_t second = 0;
    if (z85_decode(&bytes, tree_text_at(vector, "pathOrInlineDv")) && bytes.size == UUID_SIZE)
        uuid_write(&text, bytes.data);
    if (slice_starts_with(buffer_slice(&text), SLICE(LEASE_COMMIT_MARK)))
        memcpy(&second, bytes.data + TIME_IN_UUID, sizeof second);
    buffer_release(&bytes);
    buffer_release(&text);
    return (int64_t)__builtin_bswap32(second) * 1000;
}

static bool is_too_large_for_log(const json_t *vector)
{
    return slice_equal(tree_text_at(vector, "storageType"), SLICE("i")) &&
           tree_integer_at(vector, "sizeInBytes", 0) > MOST_INLINE;
}

/* Appends one of our own inline vectors to a file's content, and returns its new description. */
static json_t *move_to_file(const json_t *vector, struct slice uuid, struct buffer *content)
{
    size_t offset = content->size, size = (size_t)tree_integer_at(vector, "sizeInBytes", 0);
    struct buffer padded = {0};
    z85_decode(&padded, tree_text_at(vector, "pathOrInlineDv"));
    deletion_vector_add_framed(content, (struct slice){padded.data, size});
    buffer_release(&padded);
    return json_pack("{s:s,s:o,s:I,s:I,s:O}", "storageType", "u", "pathOrInlineDv",
                     tree_of_text(uuid), "offset", (json_int_t)offset, "sizeInBytes",
                     (json_int_t)size, "cardinality", json_object_get(vector, "cardinality"));
}

static bool put_file(const char *path, struct slice bytes, struct error *error)
{
    struct storage_receipt receipt;
    if (bytes.size > INT32_MAX)
        return error_data(error, "%s: one commit's deletion vectors are over 2 GiB", path);
    if (!storage_put_if_absent(path, (struct storage_content){.pieces = {&bytes, 1}}, &receipt,
                               error))
        return false;
    if (receipt.is_taken)
        return error_data(error, "%s is there already", path);
    return true;
}

bool delta_vectors_write(const char *folder, json_t *actions, struct buffer *path,
                         struct error *error)
{
    char uuid[UUID_SIZE];
    struct buffer name = {0}, content = {0};
    const json_t *moved = NULL;
    make_uuid(uuid);
    z85_encode(&name, (struct slice){uuid, sizeof uuid});
    buffer_add_byte(&content, FILE_VERSION);
    for (size_t i = 0; i < json_array_size(actions); i++) {
        json_t *add = json_object_get(json_array_get(actions, i), "add");
        if (!is_too_large_for_log(delta_action_vector(add)))
            continue;
        json_object_set_new(add, "deletionVector",
                            move_to_file(delta_action_vector(add), buffer_slice(&name), &content));
        moved = add;
    }
    bool written = !moved || (delta_vector_locate(path, folder, moved, error) &&
                              put_file(buffer_text(path), buffer_slice(&content), error));
    buffer_release(&name);
    buffer_release(&content);
    return written;
}
