#include "ops/table/file_reader.h"

#include "format/json/write.h"

enum {
    FILL_SIZE = 96 << 10
};

bool table_projection_write(const struct table_projection *projection, struct file_scan *scan,
                            struct buffer *out, struct error *error)
{
    for (size_t i = 0; i < projection->count; i++) {
        const struct value *value = file_scan_value(scan, projection->columns[i], error);
        if (!value)
            return false;
        char *to = buffer_reserve(out, projection->labels[i].size + value->size + 4);
        out->size =
            (size_t)(json_put_own_value(slice_copy(to, projection->labels[i]), value) - out->data);
    }
    return true;
}

/* A condition that cannot be tested is left for the job, which says why or sets the record aside.
 */
static void produce(struct file_reader *reader, struct buffer *out, size_t most)
{
    struct error unheard;
    if (reader->failure.kind ||
        !(reader->is_opened =
              reader->is_opened || file_scan_open(&reader->scan, reader->file, &reader->failure)))
        return;
    for (bool holds; out->size < most && file_scan_next(&reader->scan);) {
        size_t start = out->size;
        if (row_filter_test(&reader->filter, &reader->scan, &holds, &unheard) && !holds) {
            reader->filtered += 1 + row_filter_pass(&reader->filter, &reader->scan);
        } else if (table_projection_write(reader->projection, &reader->scan, out,
                                          &reader->failure)) {
            buffer_add(out, buffer_slice(&reader->ending));
        } else {
            out->size = start;
            return;
        }
    }
}

static void *work_ahead(void *context)
{
    struct file_reader *reader = context;
    produce(reader, &reader->ahead, reader->most_ahead);
    return NULL;
}

void file_reader_begin(struct file_reader *reader, const struct data_file *file,
                       struct slice ending, size_t most_ahead)
{
    reader->file = file;
    reader->is_opened = false;
    reader->most_ahead = most_ahead;
    reader->ending.size = 0;
    buffer_add(&reader->ending, ending);
    reader->has_thread =
        most_ahead && pthread_create(&reader->thread, NULL, work_ahead, reader) == 0;
}

static void catch_up(struct file_reader *reader)
{
    if (reader->has_thread)
        pthread_join(reader->thread, NULL);
    reader->has_thread = false;
}

/* The rows before a failure come out first, however far the thread had got. */
bool file_reader_fill(struct file_reader *reader, struct buffer *out, struct error *error)
{
    catch_up(reader);
    if (reader->ahead.size) {
        struct buffer empty = *out;
        *out = reader->ahead;
        reader->ahead = empty;
        return true;
    }
    produce(reader, out, FILL_SIZE);
    if (out->size || !reader->failure.kind)
        return true;
    *error = reader->failure;
    return false;
}

void file_reader_release(struct file_reader *reader)
{
    catch_up(reader);
    row_filter_release(&reader->filter);
    file_scan_release(&reader->scan);
    buffer_release(&reader->ending);
    buffer_release(&reader->ahead);
}
