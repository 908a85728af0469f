#include "lake/pending_file.h"

#include <pthread.h>
#include <stdatomic.h>

#include "io/storage.h"

struct pending_file {
    char *path;
    struct parquet_writer writer;
    pthread_t thread;
    bool has_thread;

    atomic_bool is_ready;
    bool is_stored;
    struct storage_receipt receipt;
    struct error error;
};

static void *store(void *argument)
{
    struct pending_file *file = argument;
    struct storage_content content = {file->writer.pieces, .makes_folders = true};
    file->is_stored = storage_put_if_absent(file->path, content, &file->receipt, &file->error);
    if (file->is_stored && file->receipt.is_taken)
        file->is_stored = error_data(&file->error, "%s is there already", file->path);
    file->is_ready = true;
    return NULL;
}

struct pending_file *pending_file_start(const char *path, struct parquet_writer *writer,
                                        bool may_overlap)
{
    struct pending_file *file = memory_zeroed(1, sizeof *file);
    file->path = memory_copy_text(path, strlen(path));
    file->writer = *writer;
    *writer = (struct parquet_writer){0};
    file->has_thread = may_overlap && pthread_create(&file->thread, NULL, store, file) == 0;
    if (!file->has_thread)
        store(file);
    return file;
}

bool pending_file_is_ready(const struct pending_file *file)
{
    return file->is_ready;
}

static void wait_for(struct pending_file *file)
{
    if (file->has_thread)
        pthread_join(file->thread, NULL);
}

static void release(struct pending_file *file)
{
    parquet_writer_release(&file->writer);
    memory_free(file->path);
    memory_free(file);
}

bool pending_file_finish(struct pending_file *file, struct table_draft *draft, struct error *error)
{
    wait_for(file);
    bool is_stored = file->is_stored;
    if (file->receipt.is_visible)
        table_draft_note_written(draft, slice_of(file->path));
    if (!is_stored)
        *error = file->error;
    release(file);
    return is_stored;
}

void pending_file_abandon(struct pending_file *file)
{
    struct error ignored; /* An expiry will remove what is left behind. */
    wait_for(file);
    if (file->receipt.is_visible)
        storage_remove(file->path, &ignored);
    release(file);
}
