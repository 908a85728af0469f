#include "run/read_files.h"

#include <stdlib.h>

#include "format/json/tree.h"
#include "io/process/followed.h"

enum {
    MOST_FILES = 100,
    TYPED_TAIL = 16 << 10
};

struct earlier_file {
    json_t *saved; /* Borrowed. */
    size_t input;
    uint64_t size, checksum;
    bool is_superseded; /* A file of this batch begins with it. */
};

struct open_file {
    const struct source_file *source; /* Only compared. */
    size_t input;
    uint64_t size;
    struct checksum *checksum;
    const struct earlier_file *repeats; /* The longest that it is known to begin with, or NULL. */
};

struct read_files {
    struct context *context;
    json_t *saved;
    struct earlier_file earlier[MOST_FILES]; /* The oldest first. */
    size_t earlier_count;
    struct open_file open[MOST_FILES]; /* A ring. */
    size_t opened;
    bool has_warned;
};

struct read_files *read_files_open(struct context *context, json_t *saved)
{
    if (!context_has_state(context) || followed()->job)
        return NULL;
    struct read_files *files = memory_zeroed(1, sizeof *files);
    files->context = context;
    files->saved = json_incref(saved);
    files->earlier_count = MIN(json_array_size(saved), MOST_FILES);
    for (size_t i = 0; i < files->earlier_count; i++) {
        json_t *file = json_array_get(saved, i);
        const char *checksum = json_string_value(json_object_get(file, "checksum"));
        files->earlier[i] = (struct earlier_file){
            .saved = file,
            .input = json_is_true(json_object_get(file, "right")),
            .size = (uint64_t)json_integer_value(json_object_get(file, "size")),
            .checksum = checksum ? strtoull(checksum, NULL, 16) : 0};
    }
    return files;
}

void read_files_close(struct read_files *files)
{
    if (!files)
        return;
    for (size_t i = 0; i < MOST_FILES; i++)
        memory_free(files->open[i].checksum);
    json_decref(files->saved);
    memory_free(files);
}

static struct open_file *begin_file(struct read_files *files, size_t input,
                                    const struct source_file *source)
{
    struct open_file *file = &files->open[files->opened++ % MOST_FILES];
    memory_free(file->checksum);
    *file = (struct open_file){.source = source, .input = input, .checksum = checksum_start()};
    return file;
}

/* NULL if so many have been begun since that it is no longer followed. */
static struct open_file *find_file(struct read_files *files, const struct source_file *source)
{
    for (size_t back = 1; back <= MIN(files->opened, MOST_FILES); back++) {
        struct open_file *file = &files->open[(files->opened - back) % MOST_FILES];
        if (file->source == source)
            return file;
    }
    return NULL;
}

static void compare(struct read_files *files, struct open_file *file)
{
    for (size_t i = 0; i < files->earlier_count; i++) {
        struct earlier_file *earlier = &files->earlier[i];
        if (earlier->input == file->input && earlier->size == file->size &&
            earlier->checksum == checksum_value(file->checksum)) {
            earlier->is_superseded = true;
            file->repeats = earlier;
        }
    }
}

static void add_text(struct read_files *files, struct open_file *file, struct slice text)
{
    while (text.size) {
        uint64_t step = text.size;
        for (size_t i = 0; i < files->earlier_count; i++)
            if (files->earlier[i].size > file->size)
                step = MIN(step, files->earlier[i].size - file->size);
        checksum_add(file->checksum, (struct slice){text.data, (size_t)step});
        file->size += step;
        text = slice_from(text, (size_t)step);
        compare(files, file);
    }
}

/* Parquet ends with the places and statistics of all its rows, and Avro with a random marker. A
 * file that is far away is not fetched again for that, and is known by its name and version. */
static void add_typed_file(struct read_files *files, struct open_file *file,
                           const struct input_file *listed)
{
    if (listed->data_file || storage_is_remote(listed->path)) {
        struct buffer name = {0};
        buffer_printf(&name, "%s %lld", listed->path, (long long)listed->status.changed);
        add_text(files, file, buffer_slice(&name));
        buffer_release(&name);
        return;
    }
    struct error ignored; /* The file's reader reports what is wrong with it. */
    struct storage_reader *reader = NULL;
    if (listed->status.kind == STORAGE_FILE)
        reader = storage_open_range(listed->path, &ignored);
    if (!reader)
        return;
    char tail[TYPED_TAIL];
    size_t size = (size_t)MIN(reader->status.size, sizeof tail);
    if (reader->read(reader, reader->status.size - size, tail, size, &ignored)) {
        checksum_add(file->checksum, (struct slice){tail, size});
        file->size = reader->status.size;
        compare(files, file);
    }
    reader->close(reader);
}

/* A lookup or a snapshot is given whole each time, so only one that has grown looks like a log. And
 * a producer on a pipe may well send a change log again from an earlier position. */
static bool is_meant_to_repeat(const struct read_files *files, const struct open_file *file,
                               const struct source_file *source)
{
    bool has_grown = file->size > file->repeats->size;
    if (files->context->description.state.use.absorbs_repeats)
        return !has_grown || source->listed->status.kind != STORAGE_FILE;
    return file->input > 0 && !has_grown;
}

static void warn_if_repeated(struct read_files *files, const struct open_file *file,
                             const struct source_file *source)
{
    if (!file->repeats || files->has_warned || is_meant_to_repeat(files, file, source))
        return;
    files->has_warned = true;
    struct slice batch = tree_text_at(file->repeats->saved, "batch");
    context_warn(files->context,
                 "%s begins with what %s%s has already read, so those records come a second "
                 "time; efollow gives each batch only what is new of a growing file",
                 source->name, batch.size ? "batch " : "an earlier run",
                 batch.size ? phrase_quoted(batch).text : "");
}

void read_files_see(struct read_files *files, size_t input, const struct batch *batch,
                    bool is_first)
{
    if (!files || files->context->inputs[input].settings->is_carried)
        return;
    struct open_file *file =
        is_first ? begin_file(files, input, batch->file) : find_file(files, batch->file);
    if (!file)
        return;
    if (!batch->part && batch->block.size) {
        struct slice text = block_text(&batch->block);
        if (batch->has_more)
            text.size = batch->rest_offset; /* The next share starts with the rest. */
        add_text(files, file, text);
    }
    if (batch->part && batch->count && !file->size)
        add_typed_file(files, file, batch->file->listed);
    warn_if_repeated(files, file, batch->file);
}

static json_t *file_to_json(const struct read_files *files, const struct open_file *file)
{
    const char *batch = files->context->description.state.config.batch;
    json_t *saved = json_pack(
        "{ss sI so}", "batch", batch ? batch : "", "size", (json_int_t)file->size, "checksum",
        json_sprintf("%llx", (unsigned long long)checksum_value(file->checksum)));
    if (file->input > 0)
        json_object_set_new(saved, "right", json_true());
    return saved;
}

json_t *read_files_save(const struct read_files *files)
{
    json_t *saved = json_array();
    if (!files)
        return saved;
    for (size_t i = 0; i < files->earlier_count; i++)
        if (!files->earlier[i].is_superseded)
            json_array_append(saved, files->earlier[i].saved);
    for (size_t back = MIN(files->opened, MOST_FILES); back; back--) {
        const struct open_file *file = &files->open[(files->opened - back) % MOST_FILES];
        if (file->size)
            json_array_append_new(saved, file_to_json(files, file));
    }
    while (json_array_size(saved) > MOST_FILES)
        json_array_remove(saved, 0);
    return saved;
}
