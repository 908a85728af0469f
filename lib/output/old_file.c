#include "output/old_file.h"

#include <errno.h>

#include "format/parquet/footer.h"
#include "io/input.h"
#include "io/storage.h"

/* The rows of a Parquet file, or -1 for any other. */
static int64_t parquet_rows_at(const char *path)
{
    struct parquet_file file;
    if (storage_kind_at(path) != STORAGE_FILE)
        return -1;
    int64_t rows = parquet_file_open(&file, path, &(struct error){0}) ? (int64_t)file.rows : -1;
    parquet_file_close(&file);
    return rows;
}

bool old_file_is_parquet(const char *path)
{
    return parquet_rows_at(path) >= 0;
}

bool old_file_has_rows(const char *path)
{
    enum {
        READ_SIZE = 64 << 10,
        MOST_READ = 1 << 20
    };
    int64_t rows = parquet_rows_at(path);
    if (rows >= 0)
        return rows > 0;
    struct error ignored;
    struct input *input = input_open_file(path, &ignored);
    /* An object that a failed request could not show may have rows, and must not be taken for
     * empty. */
    if (!input)
        return storage_is_remote(path) && errno != ENOENT;
    struct buffer start = {0};
    input = input_decompress(input);
    while (start.size < MOST_READ) {
        size_t size = READ_SIZE;
        if (input->read(input, buffer_reserve(&start, size), &size, &ignored) != READ_DATA)
            break;
        start.size += size;
    }
    /* A JSON record is a row. Any other first line is a header, so a second must follow it. */
    struct slice text = slice_trim(buffer_slice(&start));
    bool found = slice_starts_with(text, SLICE("{")) || slice_count(text, '\n');
    input->close(input);
    buffer_release(&start);
    return found;
}
