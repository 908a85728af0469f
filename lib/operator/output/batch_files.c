#include "operator/output/batch_files.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/folder.h"
#include "io/output.h"
#include "io/process/followed.h"
#include "io/process/followed_notes.h"
#include "io/storage.h"
#include "output/endings.h"
#include "output/gatherer.h"

/* Publishing it removes what an earlier try of this batch left in the folder: with another COMMAND
 * that may have had another ending or other partitions, or rows where there are now none. */
struct batch_file {
    struct staged staged;
    struct batch_file *next;
    const char *folder, *path;
    struct job_note *note; /* It is published first, so the job knows of each file that it made. */
    struct text_list left_over;
    struct file_sink *sink; /* NULL for a report, which is always written. */
    bool is_written;
};

/* The file of --into. */
struct carried_file {
    struct job_note *note; /* NULL if a state has the rows too. */
    const struct file_sink *sink;
};

struct batch_files {
    struct batch_file *first;
    struct carried_file carried;
    const char *fixed_main, *fixed_dead_letters; /* The first of each kind, or NULL. */
};

static const char *join_path(struct context *context, const char *folder, struct slice name,
                             const char *ending)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s%.*s%s", folder, SLICE_ARGS(name), ending);
    const char *kept = arena_copy(&context->arena, buffer_slice(&path)).data;
    buffer_release(&path);
    return kept;
}

/* 7 for 7.ndjson, and 0 for a name that no batch's file has. */
static uint64_t batch_of_name(struct slice name)
{
    static const char *const endings[] = {".ndjson",  ".csv",  ".tsv", ".txt",
                                          ".parquet", ".json", ".svg"};
    char *rest;
    uint64_t number = strtoull(name.data, &rest, 10);
    for (size_t i = 0; i < sizeof endings / sizeof(void *); i++)
        if (is_digit(*name.data) && *name.data != '0' && strcmp(rest, endings[i]) == 0)
            return number;
    return 0;
}

static bool see_old_file(struct context *context, struct batch_file *file, const char *folder,
                         struct slice name, struct error *error)
{
    uint64_t batch = batch_of_name(name);
    if (batch < followed()->batch)
        return true;
    const char *path = join_path(context, folder, name, "");
    bool may_be_own = file->note->found.written == batch || !followed()->job_notes;
    if (batch > followed()->batch || !may_be_own)
        return error_data(error,
                          "%s is not of this job, whose batches would replace such files; move "
                          "them away, or name another folder",
                          path);
    arena_append(&context->arena, &file->left_over, slice_of(path));
    return true;
}

/* It goes down through the folders of partitions, which are named NAME=VALUE. */
static bool find_old_files(struct context *context, struct batch_file *file, struct error *error)
{
    struct text_list folders = {0};
    arena_append(&context->arena, &folders, slice_of(file->folder));
    bool is_found = true;
    for (size_t i = 0; is_found && i < folders.count; i++) {
        struct slice folder = folders.items[i];
        struct slice bare = {folder.data, MAX(folder.size - 1, 1)};
        struct storage_listing listing = {0};
        is_found =
            storage_list(arena_copy(&context->arena, bare).data, STORAGE_STATUSES, &listing, error);
        for (size_t j = 0; is_found && j < listing.count; j++) {
            const struct storage_entry *entry = &listing.entries[j];
            if (entry->status.kind != STORAGE_FOLDER)
                is_found = see_old_file(context, file, folder.data, entry->name, error);
            else if (slice_count(entry->name, '='))
                arena_append(&context->arena, &folders,
                             slice_of(join_path(context, folder.data, entry->name, "/")));
        }
        storage_listing_release(&listing);
    }
    return is_found;
}

static bool remove_left_over(struct staged *staged, struct error *error)
{
    const struct batch_file *file = (const struct batch_file *)staged;
    for (size_t i = 0; i < file->left_over.count; i++) {
        const char *path = file->left_over.items[i].data;
        bool is_replaced = file->is_written && strcmp(path, file->path) == 0;
        if (!is_replaced && !storage_remove(path, error))
            return false;
    }
    return true;
}

/* It is in the context's arena. */
static void keep_batch_file(struct staged *staged)
{
    (void)staged;
}

static struct batch_files *files_of(struct context *context)
{
    if (!context->batch_files)
        context->batch_files = arena_zeroed(&context->arena, sizeof *context->batch_files);
    return context->batch_files;
}

/* Whether efollow would take the file for a new part of its source, and so go round for ever. */
static bool is_in_source(const char *path)
{
    const char *source = getenv(FOLLOWED_INPUT_SOURCE);
    char *target = source && !storage_is_remote(path) ? output_target(path) : NULL;
    struct buffer folder = {0};
    bool is_within = false;
    if (target && folder_add_real_path(&folder, source, &(struct error){0})) {
        buffer_add_byte(&folder, '/');
        const char *below = target + MIN(folder.size - 1, strlen(target));
        is_within = slice_starts_with(slice_of(target), buffer_slice(&folder)) &&
                    !strstr(below, "/.") && !strstr(below, "/_");
    } else if (target) {
        is_within = fnmatch(source, target, FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
    }
    buffer_release(&folder);
    memory_free(target);
    return is_within;
}

bool batch_files_name(struct context *context, const char **path, const char *ending,
                      struct error *error)
{
    const char *folder = *path;
    if (!followed()->job || !folder || !slice_ends_with(slice_of(folder), SLICE("/")))
        return true;
    struct note_subject subject = {.kind = "folder", .path = folder};
    bool is_taken;
    if (!run_note_claim(subject, &is_taken, error))
        return false;
    if (is_taken)
        return error_usage(error,
                           "%s is named for two outputs in one run of COMMAND, and one batch has "
                           "one file there; give each a folder of its own",
                           folder);
    struct job_note *note = job_note_open(subject, error);
    if (!note)
        return false;
    *path = join_path(context, folder, slice_of(followed()->batch_text), ending);
    struct batch_file *file = arena_alloc(&context->arena, sizeof *file);
    *file = (struct batch_file){.staged = {.publish = remove_left_over, .close = keep_batch_file},
                                .next = files_of(context)->first,
                                .folder = folder,
                                .path = *path,
                                .note = note};
    files_of(context)->first = file;
    context_add_output(context, &note->staged, ROLE_DEAD_LETTERS);
    context_add_output(context, &file->staged, ROLE_DEAD_LETTERS);
    if (!storage_is_remote(folder) && !folder_make_for(*path, error))
        return false;
    if (is_in_source(*path))
        return error_usage(error,
                           "%s is within efollow's SOURCE, so the job would read its own output; "
                           "name a folder elsewhere",
                           folder);
    /* Only a first use or a second try pays for a listing, which grows with the job. */
    bool is_known_clean = note->found.written && note->found.written < followed()->batch;
    return is_known_clean || find_old_files(context, file, error);
}

bool batch_files_name_settings(struct context *context, struct error *error)
{
    if (!followed()->job)
        return true;
    struct settings *settings = arena_alloc(&context->arena, sizeof *settings);
    *settings = *context->settings;
    context->settings = settings;
    const char *ending = ending_of_format((enum output_format)settings->format);
    return batch_files_name(context, &settings->output, ending, error) &&
           batch_files_name(context, &settings->rejects, ".ndjson", error) &&
           batch_files_name(context, &settings->stats, ".json", error) &&
           batch_files_name(context, &settings->timing, ".json", error);
}

static struct batch_file *find_file(const struct context *context, const char *path)
{
    struct batch_file *file = context->batch_files ? context->batch_files->first : NULL;
    while (file && file->path != path)
        file = file->next;
    return file;
}

bool batch_files_has(const struct context *context, const char *path)
{
    return find_file(context, path) != NULL;
}

const char *batch_files_earlier(struct context *context, const char *path)
{
    const struct batch_file *file = find_file(context, path);
    uint64_t earlier = file ? file->note->found.written : 0;
    if (!earlier || earlier >= followed()->batch)
        return NULL;
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, earlier);
    return join_path(context, file->folder, slice_of(number), strrchr(path, '.'));
}

/* Zeros may lead. */
static bool is_batch_number(struct slice digits)
{
    while (digits.size && *digits.data == '0')
        digits = slice_from(digits, 1);
    return slice_equal(digits, slice_of(followed()->batch_text));
}

static bool has_batch_time(struct slice text)
{
    const char *time = followed()->time;
    return time && memmem(text.data, text.size, time, strlen(time));
}

bool batch_is_named_in(struct slice text)
{
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && is_digit(text.data[end]))
            end++;
        if (is_batch_number(slice_between(text.data + start, text.data + end)))
            return true;
    }
    return has_batch_time(text);
}

/* As in out/part-7.csv, out/7/part.csv and out/batch=7/part.csv. A name that has the number by
 * chance is refused at the next batch, before it has replaced anything. */
static bool is_path_of_batch(const char *path, bool has_partitions)
{
    const char *name = path;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        const char *equals = memrchr(name, '=', (size_t)(slash - name));
        struct slice value = slice_between(equals ? equals + 1 : name, slash);
        if (is_batch_number(value) || has_batch_time(value))
            return true;
    }
    /* A partition that is written loses its other files, whatever their names. */
    return !has_partitions && batch_is_named_in(slice_of(name));
}

static bool watch_carried(struct context *context, const char *path, const struct file_sink *sink,
                          struct error *error)
{
    files_of(context)->carried.sink = sink;
    if (context_has_state(context))
        return true;
    struct job_note *note = job_note_open((struct note_subject){"file", path, NULL}, error);
    if (!note)
        return false;
    context_add_output(context, &note->staged, ROLE_STATE);
    files_of(context)->carried.note = note;
    if (!note->found.written || storage_kind_at(path) != STORAGE_ABSENT)
        return true;
    return error_data(error,
                      "%s: this job has written rows there, and the file is gone; put it back, or "
                      "name another to go on without them",
                      path);
}

bool batch_files_see_sink(struct context *context, const char *path, struct file_sink *sink,
                          enum output_role role, struct error *error)
{
    if (!followed()->job)
        return true;
    if (sink->is_carried)
        return watch_carried(context, path, sink, error);
    bool has_partitions = sink->gathering && sink->gathering->partition_by.count;
    struct batch_file *file = find_file(context, path);
    if (file && has_partitions && context->replace_where)
        return error_usage(error,
                           "%s gets new files from each batch, so --replace-where cannot apply",
                           file->folder);
    if (file) {
        file->sink = sink;
        return true;
    }
    bool replaces_file = sink->output->target || has_partitions;
    if (!replaces_file || role == ROLE_REPORT || is_path_of_batch(path, has_partitions))
        return true;
    struct batch_files *files = files_of(context);
    const char **fixed = role == ROLE_MAIN ? &files->fixed_main : &files->fixed_dead_letters;
    if (!*fixed)
        *fixed = arena_copy(&context->arena, slice_of(path)).data;
    return true;
}

const struct file_sink *batch_files_carried(const struct context *context)
{
    return context->batch_files ? context->batch_files->carried.sink : NULL;
}

bool batch_files_check(const struct context *context, bool is_whole, struct error *error)
{
    const struct batch_files *files = context->batch_files;
    if (!files)
        return true;
    const char *fixed = files->fixed_main && !is_whole ? files->fixed_main : NULL;
    if (fixed && !context->settings->output)
        return error_usage(error,
                           "%s: under efollow each batch would replace this; name a folder for "
                           "the batch, as in --split out/$ETIDE_BATCH",
                           fixed);
    if (!fixed)
        fixed = files->fixed_dead_letters;
    if (!fixed)
        return true;
    return error_usage(error,
                       "%s: under efollow each batch would replace this; name a folder, with its "
                       "slash, as in out/, and each batch gets a file there",
                       fixed);
}

void batch_files_settle(struct context *context)
{
    struct batch_files *files = context->batch_files;
    if (!files)
        return;
    for (struct batch_file *file = files->first; file; file = file->next) {
        file->is_written = !file->sink || file->sink->sink.rows;
        if (file->is_written)
            file->note->next.written = followed()->batch;
        else
            context_withdraw_output(context, &file->sink->sink);
    }
    struct job_note *note = files->carried.note;
    if (note && !note->found.written && files->carried.sink->sink.rows)
        note->next.written = followed()->batch;
}
