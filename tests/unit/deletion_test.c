/* Deletion vectors. The bytes are laid out by hand from the Roaring and Delta specifications. */
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/bytes.h"
#include "lake/delta/vector.h"
#include "support.h"

/* clang-format off */
#define ONE_BITMAP "\1\0\0\0\0\0\0\0" "\0\0\0\0"

/* The cookie, the count of containers, each one's key and count less one, its offset, its rows. */
#define ARRAYS ONE_BITMAP "\x3A\x30\0\0" "\2\0\0\0" "\0\0\1\0" "\2\0\0\0" "\x18\0\0\0" "\x1C\0\0\0" \
    "\3\0\4\1" "\7\0"
static const uint64_t in_arrays[] = {3, 260, 2 * 65536 + 7};

/* This cookie holds the count less one, and a bit follows for each container that has runs. A run
 * is its start and its length less one. Only four containers or more have offsets. */
#define RUNS ONE_BITMAP "\x3B\x30\1\0" "\2" "\0\0\0\0" "\1\0\4\0" "\x09\0" "\2\0" "\5\0\2\0" "\xFE\xFF\1\0"
static const uint64_t in_runs[] = {9, 65541, 65542, 65543, 131070, 131071};

#define RUNS_WITH_OFFSETS ONE_BITMAP "\x3B\x30\3\0" "\1" "\0\0\1\0" "\1\0\0\0" "\2\0\0\0" "\3\0\0\0" \
    "\x25\0\0\0" "\x2B\0\0\0" "\x2D\0\0\0" "\x2F\0\0\0" "\1\0" "\0\0\1\0" "\0\0" "\0\0" "\1\0"
static const uint64_t in_runs_with_offsets[] = {0, 1, 65536, 131072, 196609};

#define RUN_TOO_LONG ONE_BITMAP "\x3B\x30\0\0" "\1" "\0\0\1\0" "\1\0" "\xFF\xFF\1\0"
/* clang-format on */

enum {
    ROWS = 4 * 65536
};

/* Releases the set. */
static void assert_holds(struct row_set *set, const uint64_t *rows, size_t count)
{
    assert_int_equal(set->count, count);
    for (size_t i = 0; i < count; i++)
        assert_true(row_set_has(set, rows[i]));
    row_set_release(set);
}

static void assert_decodes(struct slice bytes, const uint64_t *rows, size_t count)
{
    struct row_set set = {0};
    assert_true(row_set_decode(&set, bytes, rows[count - 1] + 1));
    assert_holds(&set, rows, count);
    assert_false(row_set_decode(&set, bytes, rows[count - 1]));
    row_set_release(&set);
    while (bytes.size--) {
        assert_false(row_set_decode(&set, bytes, ROWS));
        row_set_release(&set);
    }
}

static void containers_are_read_unless_cut_short_or_past_the_last_row(void **state)
{
    struct row_set set = {0};
    (void)state;
    assert_decodes(SLICE(ARRAYS), in_arrays, COUNT_OF(in_arrays));
    assert_decodes(SLICE(RUNS), in_runs, COUNT_OF(in_runs));
    assert_decodes(SLICE(RUNS_WITH_OFFSETS), in_runs_with_offsets, COUNT_OF(in_runs_with_offsets));
    assert_false(row_set_decode(&set, SLICE(RUN_TOO_LONG), ROWS));
    row_set_release(&set);
}

static void a_container_is_written_as_an_array_up_to_4096_rows_and_then_as_bits(void **state)
{
    const size_t head = sizeof ONE_BITMAP - 1 + 16;
    struct row_set set = {0};
    struct buffer bytes = {0};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(in_arrays); i++)
        row_set_add(&set, in_arrays[i]);
    row_set_encode(&set, &bytes);
    assert_true(slice_equal(buffer_slice(&bytes), SLICE(ARRAYS)));
    row_set_release(&set);
    for (uint64_t row = 0; row < 4096; row++)
        row_set_add(&set, row);
    for (int is_bits = 0; is_bits < 2; is_bits++, row_set_add(&set, 4096)) {
        bytes.size = 0;
        row_set_encode(&set, &bytes);
        assert_int_equal(bytes.size, head + 8192);
        assert_memory_equal(bytes.data + head, is_bits ? "\xFF\xFF\xFF\xFF" : "\0\0\1\0", 4);
    }
    row_set_release(&set);
    buffer_release(&bytes);
}

static bool load(struct row_set *set, json_t *vector, struct error *error)
{
    json_t *add = json_pack("{s:s,s:o}", "path", "part.parquet", "deletionVector", vector);
    bool loaded = delta_vector_load(set, scratch_path("").text, add, ROWS, error);
    json_decref(add);
    return loaded;
}

static void any_set_of_rows_comes_back_from_the_log(void **state)
{
    static const size_t counts[] = {0, 0, 1, 5, 4095, 4096, 4097, 65536};
    static bool model[ROWS];
    (void)state;
    for (size_t round = 0; round < 60; round++) {
        struct row_set set = {0}, loaded = {0};
        struct error error;
        size_t total = 0;
        random_seed(round);
        memset(model, 0, sizeof model);
        for (size_t base = 0; base < ROWS; base += 65536) {
            size_t step = random_bits() | 1, at = random_bits();
            for (size_t left = PICK(counts); left; left--, total++, at += step) {
                model[base + at % 65536] = true;
                row_set_add(&set, base + at % 65536);
            }
        }
        assert_true(load(&loaded, delta_vector_describe(&set), &error));
        assert_int_equal(loaded.count, total);
        for (size_t row = 0; row < ROWS; row++)
            if (row_set_has(&loaded, row) != model[row])
                fail_msg("round %zu, row %zu", round, row);
        row_set_release(&set);
        row_set_release(&loaded);
    }
}

/* Its size, the magic number and bitmap, and their checksum. Returns a description of it. */
static json_t *add_vector(struct buffer *file, struct slice bitmap, int rows)
{
    size_t offset = file->size, size = 4 + bitmap.size;
    bytes_put_number(file, __builtin_bswap32((uint32_t)size), 4);
    bytes_put_number(file, 1681511377, 4);
    buffer_add(file, bitmap);
    bytes_put_number(
        file, __builtin_bswap32((uint32_t)crc32_z(0, (Bytef *)file->data + offset + 4, size)), 4);
    return json_pack("{s:s,s:s,s:i,s:i,s:i}", "storageType", "u", "pathOrInlineDv",
                     "ab^-aqEH.-t@S}K{vb[*k^", "offset", (int)offset, "sizeInBytes", (int)size,
                     "cardinality", rows);
}

/* The name and its encoding are the Delta specification's example. */
static void a_vector_is_found_in_its_file_and_any_damage_to_it_is_refused(void **state)
{
    struct phrase path =
        scratch_path("ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin");
    struct buffer file = {0};
    struct row_set set = {0};
    struct error error;
    (void)state;
    buffer_add_byte(&file, 1);
    json_t *first = add_vector(&file, SLICE(ARRAYS), COUNT_OF(in_arrays)),
           *second = add_vector(&file, SLICE(RUNS), COUNT_OF(in_runs));
    assert_int_equal(mkdir(scratch_path("ab").text, 0700), 0);
    for (size_t at = (size_t)tree_integer_at(second, "offset", 0); at < file.size; at++) {
        file.data[at] ^= 1;
        write_file(path.text, buffer_slice(&file));
        file.data[at] ^= 1;
        assert_false(load(&set, json_incref(second), &error));
        assert_non_null(strstr(error.message, "is damaged"));
        assert_true(load(&set, json_incref(first), &error));
        assert_holds(&set, in_arrays, COUNT_OF(in_arrays));
    }
    write_file(path.text, buffer_slice(&file));
    json_object_set_new(second, "storageType", json_string("p"));
    json_object_set_new(second, "pathOrInlineDv", json_sprintf("file://%s", path.text));
    assert_true(load(&set, second, &error));
    assert_holds(&set, in_runs, COUNT_OF(in_runs));
    json_object_set_new(first, "cardinality", json_integer(2));
    assert_false(load(&set, first, &error));
    row_set_release(&set);
    buffer_release(&file);
    unlink(path.text);
    rmdir(scratch_path("ab").text);
}

static void a_vector_in_a_pipe_is_refused_and_not_waited_for(void **state)
{
    struct phrase path = scratch_path("pipe");
    struct row_set set = {0};
    struct error error;
    (void)state;
    assert_int_equal(mkfifo(path.text, 0600), 0);
    assert_false(load(&set, json_pack("{s:s,s:s}", "storageType", "p", "pathOrInlineDv", path.text),
                      &error));
    assert_non_null(strstr(error.message, "plain file"));
    unlink(path.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(containers_are_read_unless_cut_short_or_past_the_last_row),
        cmocka_unit_test(a_container_is_written_as_an_array_up_to_4096_rows_and_then_as_bits),
        cmocka_unit_test(any_set_of_rows_comes_back_from_the_log),
        cmocka_unit_test(a_vector_is_found_in_its_file_and_any_damage_to_it_is_refused),
        cmocka_unit_test(a_vector_in_a_pipe_is_refused_and_not_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
