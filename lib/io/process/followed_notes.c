#include "io/process/followed_notes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/process/followed.h"
#include "io/storage.h"

/* Leaves out repeated and final slashes, and each "./". */
static void add_plain_path(struct buffer *out, const char *path)
{
    if (*path != '/')
        buffer_add_byte(out, '.');
    while (*path) {
        struct slice step = {path, strcspn(path, "/")};
        if (step.size && !slice_equal(step, SLICE(".")))
            buffer_printf(out, "/%.*s", SLICE_ARGS(step));
        path = slice_end(step) + (*slice_end(step) == '/');
    }
}

/* Resolves as much of the path as is there, so the result is the same once the rest is made. */
static void add_real_path(struct buffer *out, const char *path)
{
    struct buffer plain = {0};
    add_plain_path(&plain, path);
    const char *whole = buffer_text(&plain);
    size_t size = plain.size;
    char *real = NULL;
    while (size) {
        struct buffer start = {0};
        buffer_add(&start, (struct slice){whole, size});
        real = realpath(buffer_text(&start), NULL);
        buffer_release(&start);
        if (real)
            break;
        const char *slash = memrchr(whole, '/', size);
        size = slash ? (size_t)(slash - whole) : 0;
    }
    buffer_printf(out, "%s%s", real ? real : "", whole + size);
    free(real);
    buffer_release(&plain);
}

/* The caller frees it. */
static char *note_path(const char *folder, struct note_subject subject, bool resolves)
{
    struct buffer key = {0}, path = {0};
    if (resolves && !storage_is_remote(subject.path))
        add_real_path(&key, subject.path);
    else
        add_plain_path(&key, subject.path);
    buffer_add_byte(&key, '\0');
    buffer_add(&key, slice_of(subject.part ? subject.part : ""));
    buffer_printf(&path, "%s/%s-%016" PRIx64, folder, subject.kind,
                  hash_checksum(buffer_slice(&key)));
    buffer_release(&key);
    return path.data;
}

bool run_note_claim(struct note_subject subject, bool *is_taken, struct error *error)
{
    *is_taken = false;
    if (!followed()->run_notes)
        return true;
    char *path = note_path(followed()->run_notes, subject, true);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    *is_taken = descriptor < 0 && errno == EEXIST;
    bool is_settled = descriptor >= 0 || *is_taken;
    if (!is_settled)
        error_write_system(error, path, "create");
    if (descriptor >= 0)
        close(descriptor);
    memory_free(path);
    return is_settled;
}

/* A job's note is one line: the three numbers, and a checksum of those. */
static void write_progress(const struct job_progress *progress, struct buffer *line)
{
    buffer_printf(line, "%" PRIu64 " %" PRIu64 " %" PRIu64, progress->written, progress->done,
                  progress->identity);
    buffer_printf(line, " %016" PRIx64 "\n", hash_checksum(buffer_slice(line)));
}

static bool read_progress(struct buffer *line, struct job_progress *progress)
{
    char *rest;
    progress->written = strtoull(buffer_text(line), &rest, 10);
    progress->done = strtoull(rest, &rest, 10);
    progress->identity = strtoull(rest, &rest, 10);
    struct buffer expected = {0};
    write_progress(progress, &expected);
    bool is_whole = slice_equal(buffer_slice(line), buffer_slice(&expected));
    buffer_release(&expected);
    return is_whole;
}

static bool publish_note(struct staged *staged, struct error *error)
{
    struct job_note *note = (struct job_note *)staged;
    if (!note->path || memcmp(&note->found, &note->next, sizeof note->next) == 0)
        return true;
    struct buffer line = {0};
    write_progress(&note->next, &line);
    struct slice text = buffer_slice(&line);
    bool is_saved = storage_put(note->path, (struct storage_content){.pieces = {&text, 1}}, error);
    buffer_release(&line);
    return is_saved;
}

static void close_note(struct staged *staged)
{
    memory_free(((struct job_note *)staged)->path);
    memory_free(staged);
}

static bool load_note(struct job_note *note, const char *about, struct error *error)
{
    struct buffer line = {0};
    bool is_absent = false;
    bool is_loaded = storage_read_all(note->path, &line, &is_absent, error);
    if (is_loaded && !is_absent && !read_progress(&line, &note->found))
        is_loaded = error_data(error, "%s: this note of the job's on %s is damaged; remove it",
                               note->path, about);
    buffer_release(&line);
    note->next = note->found;
    return is_loaded;
}

struct job_note *job_note_open(struct note_subject subject, struct error *error)
{
    struct job_note *note = memory_alloc(sizeof *note);
    *note = (struct job_note){.staged = {.publish = publish_note, .close = close_note}};
    if (!followed()->job_notes)
        return note;
    note->path = note_path(followed()->job_notes, subject, false);
    if (load_note(note, subject.path, error))
        return note;
    close_note(&note->staged);
    return NULL;
}

bool job_notes_have_batch(const char *job_notes, const char *kind, uint64_t batch)
{
    struct error ignored;
    struct storage_listing listing = {0};
    struct buffer path = {0};
    bool has_batch = false;
    storage_list(job_notes, STORAGE_NAMES, &listing, &ignored);
    for (size_t i = 0; !has_batch && i < listing.count; i++) {
        if (!slice_starts_with(listing.entries[i].name, slice_of(kind)))
            continue;
        path.size = 0;
        buffer_printf(&path, "%s/%s", job_notes, listing.entries[i].name.data);
        buffer_text(&path);
        struct job_note note = {.path = path.data};
        has_batch = load_note(&note, kind, &ignored) && note.found.written == batch;
    }
    buffer_release(&path);
    storage_listing_release(&listing);
    return has_batch;
}
