/* What any storage promises, tried on the local one; and sets of data files. */
#include "support.h"

#include "io/folder.h"
#include "lake/delta/file.h"

static void assert_holds(const char *path, struct slice expected)
{
    struct buffer got = {0};
    struct error error;
    assert_true(storage_read_all(path, &got, NULL, &error));
    assert_true(slice_equal(buffer_slice(&got), expected));
    buffer_release(&got);
}

static void the_first_to_put_a_file_keeps_it_until_it_is_replaced(void **state)
{
    struct phrase path = scratch_path("race");
    struct slice first = SLICE("first"), second = SLICE("second");
    struct storage_content contents[] = {{.pieces = {&first, 1}}, {.pieces = {&second, 1}}};
    struct storage_receipt receipt;
    struct error error;
    (void)state;
    assert_true(storage_put_if_absent(path.text, contents[0], &receipt, &error));
    assert_true(receipt.is_visible && !receipt.is_taken);
    assert_true(storage_put_if_absent(path.text, contents[1], &receipt, &error));
    assert_true(receipt.is_taken && !receipt.is_visible && !receipt.is_in_doubt);
    assert_holds(path.text, first);
    assert_true(storage_put(path.text, contents[1], &error));
    assert_holds(path.text, second);
    assert_true(storage_remove(path.text, &error));
}

static void pieces_of_any_size_are_joined_and_any_range_comes_back(void **state)
{
    static char bytes[1 << 19], range[1 << 19];
    struct phrase path = scratch_path("pieces");
    struct slice pieces[16];
    struct error error;
    size_t size = 0;
    (void)state;
    random_seed(0);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)random_bits();
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        pieces[i] = (struct slice){bytes + size, random_below(i % 4 ? 3 : 100000)};
        size += pieces[i].size;
    }
    struct storage_content content = {.pieces = {pieces, COUNT_OF(pieces)}};
    assert_true(storage_put(path.text, content, &error));
    struct storage_reader *reader = storage_open_range(path.text, &error);
    assert_non_null(reader);
    assert_int_equal(reader->status.size, size);
    for (size_t round = 0; round < 50; round++) {
        size_t offset = random_below(size), length = random_below(size - offset + 1);
        assert_true(reader->read(reader, offset, range, length, &error));
        assert_memory_equal(range, bytes + offset, length);
    }
    assert_false(reader->read(reader, size - 1, range, 2, &error));
    reader->close(reader);
    assert_true(storage_remove(path.text, &error));
}

/* A caller may look at the table again after a failure, and then report that failure. */
static void what_is_absent_is_no_failure_and_leaves_the_error_alone(void **state)
{
    struct phrase path = scratch_path("nothing");
    struct error error = {.message = "earlier"};
    struct storage_status status;
    struct storage_listing listing = {0};
    struct buffer text = {0};
    bool is_absent = false;
    (void)state;
    assert_true(storage_stat(path.text, &status, &error));
    assert_int_equal(status.kind, STORAGE_ABSENT);
    assert_true(storage_list(path.text, STORAGE_NAMES, &listing, &error));
    assert_int_equal(listing.count, 0);
    assert_true(storage_remove(path.text, &error));
    assert_true(storage_read_all(path.text, &text, &is_absent, &error));
    assert_true(is_absent);
    assert_string_equal(error.message, "earlier");
    assert_false(storage_read_all(path.text, &text, NULL, &error));
    assert_false(storage_require(path.text, &status, &error));
}

static void folders_are_made_only_on_request_and_listed_with_sizes(void **state)
{
    struct phrase folder = scratch_path("folder"), path = scratch_path("folder/file");
    struct slice text = SLICE("12345");
    struct storage_content content = {.pieces = {&text, 1}};
    struct storage_listing listing = {0};
    struct error error;
    (void)state;
    assert_false(storage_put(path.text, content, &error));
    content.makes_folders = true;
    assert_true(storage_put(path.text, content, &error));
    assert_true(storage_list(folder.text, STORAGE_STATUSES, &listing, &error));
    assert_int_equal(listing.count, 1);
    assert_string_equal(listing.entries[0].name.data, "file");
    assert_int_equal(listing.entries[0].status.kind, STORAGE_FILE);
    assert_int_equal(listing.entries[0].status.size, text.size);
    storage_listing_release(&listing);
    assert_true(storage_remove(path.text, &error));
    folder_remove_if_empty(folder.text);
}

static void put_file(struct file_set *set, const char *path, int size)
{
    json_t *add = json_pack("{s:s,s:i}", "path", path, "size", size);
    const struct data_file *file = delta_file_new(add);
    file_set_put(set, file->name, file);
    data_file_release(file);
    json_decref(add);
}

static void a_file_keeps_its_place_when_replaced_and_loses_it_when_removed(void **state)
{
    struct file_set set = {0};
    struct buffer order = {0};
    const struct data_file *file;
    (void)state;
    put_file(&set, "a", 1);
    put_file(&set, "b%20b", 2);
    put_file(&set, "c", 3);
    put_file(&set, "d", 4);
    put_file(&set, "b b", 5);
    file_set_remove(&set, SLICE("a"));
    file_set_remove(&set, SLICE("d"));
    put_file(&set, "a", 6);
    EACH_FILE (&set, file)
        buffer_printf(&order, "%.*s=%d,", SLICE_ARGS(file->name), (int)file->size);
    assert_string_equal(buffer_text(&order), "b b=5,c=3,a=6,");
    assert_int_equal(file_set_count(&set), 3);
    file_set_release(&set);
    buffer_release(&order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_to_put_a_file_keeps_it_until_it_is_replaced),
        cmocka_unit_test(pieces_of_any_size_are_joined_and_any_range_comes_back),
        cmocka_unit_test(what_is_absent_is_no_failure_and_leaves_the_error_alone),
        cmocka_unit_test(folders_are_made_only_on_request_and_listed_with_sizes),
        cmocka_unit_test(a_file_keeps_its_place_when_replaced_and_loses_it_when_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
