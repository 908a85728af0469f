#include "ops/into/ledger.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/machine.h"
#include "base/text/path.h"
#include "value/time/calendar.h"

#define APP SLICE("ecdc-apply.head")
#define FOLDER "_etide"
#define START "start"

enum {
    FORMAT = 1
};

/* Each of these three leaves its result in `path`, until the next. */
static const char *path_of_folder(struct ledger *self)
{
    const char *folder = self->snapshot->folder;
    self->path.size = 0;
    buffer_printf(&self->path, "%s%s" FOLDER, folder,
                  slice_ends_with(slice_of(folder), SLICE("/")) ? "" : "/");
    return buffer_text(&self->path);
}

static const char *path_of(struct ledger *self, const char *name)
{
    path_of_folder(self);
    buffer_printf(&self->path, "/%s", name);
    return buffer_text(&self->path);
}

static const char *path_of_file(struct ledger *self, struct ledger_file file)
{
    path_of(self, "");
    buffer_printf(&self->path, "%" PRIu64 "-%" PRIu64, file.run, file.index);
    return buffer_text(&self->path);
}

static bool refuse(struct ledger *self, const char *state, struct error *error)
{
    return error_data(error,
                      "%s is %s, and nothing was changed; it says how far the log has come, so "
                      "restore it, or load a new table from a snapshot",
                      self->path.data, state);
}

bool ledger_damaged(struct ledger *self, struct error *error)
{
    return refuse(self, "damaged", error);
}

/* Reading */

static bool read_path(struct ledger *self, struct buffer *bytes, struct byte_reader *reader,
                      bool *is_absent, struct error *error)
{
    bytes->size = 0;
    *is_absent = false;
    if (!storage_read_all(self->path.data, bytes, is_absent, error))
        return false;
    *reader = codec_unseal(buffer_slice(bytes));
    if (!*is_absent && reader->damaged)
        return ledger_damaged(self, error);
    return true;
}

bool ledger_read(struct ledger *self, struct ledger_file file, struct buffer *bytes,
                 struct byte_reader *reader, struct error *error)
{
    bool is_absent;
    path_of_file(self, file);
    if (!read_path(self, bytes, reader, &is_absent, error))
        return false;
    if (is_absent)
        return refuse(self, "missing", error);
    return true;
}

/* A table may drop a position for good, once that has lapsed. */
static bool warn_of_stray_head(struct ledger *self, struct error *error)
{
    struct storage_listing listing = {0};
    bool is_listed = storage_list(path_of_folder(self), STORAGE_NAMES, &listing, error);
    bool has_head = false;
    for (size_t i = 0; i < listing.count; i++)
        has_head |= slice_ends_with(listing.entries[i].name, SLICE("-0"));
    storage_listing_release(&listing);
    if (has_head)
        reporter_warn(self->reporter,
                      "%s is from an earlier run, but the table has no position in the log; unless "
                      "that run failed, the position was lost, and a replay would be applied again",
                      self->path.data);
    return is_listed;
}

static bool find_last_run(struct ledger *self, struct buffer *bytes, struct error *error)
{
    const struct table_snapshot *snapshot = self->snapshot;
    int64_t position = 0;
    enum position_status status = table_snapshot_position(snapshot, APP, &position);
    self->has_position = status == POSITION_HELD;
    self->last_run = self->has_position ? (uint64_t)position : 0;
    if (status == POSITION_LAPSED)
        reporter_warn(self->reporter,
                      "%s: the log's position is older than the table's %s, so it no longer "
                      "counts, and a replay would be applied again",
                      snapshot->folder, snapshot->format->position_retention);
    if (status != POSITION_NONE)
        return true;
    struct byte_reader reader;
    bool is_absent;
    path_of(self, START);
    if (!read_path(self, bytes, &reader, &is_absent, error))
        return false;
    if (!is_absent)
        self->last_run = codec_take_count(&reader);
    else if (snapshot->version >= 0)
        return warn_of_stray_head(self, error);
    return true;
}

bool ledger_read_head(struct ledger *self, struct buffer *bytes, struct byte_reader *reader,
                      struct error *error)
{
    if (!find_last_run(self, bytes, error))
        return false;
    /* The clock keeps apart the files of runs that start from the same head. */
    self->run = MAX(self->last_run + 1, (uint64_t)(machine_wall_clock() / MICROSECOND));
    if (!self->last_run)
        return true;
    if (!ledger_read(self, (struct ledger_file){self->last_run, 0}, bytes, reader, error))
        return false;
    uint64_t format = codec_take_count(reader);
    if (format > FORMAT)
        return error_data(error,
                          "%s has format %" PRIu64 ", from a newer etide, and nothing was changed; "
                          "use that release",
                          self->path.data, format);
    return true;
}

struct ledger_file ledger_take_file(struct byte_reader *head)
{
    struct ledger_file file = {.run = codec_take_count(head)};
    file.index = codec_take_count(head);
    return file;
}

/* Writing */

static struct storage_content sealed(struct buffer *bytes, struct slice *piece)
{
    codec_seal(bytes);
    *piece = buffer_slice(bytes);
    bytes->size = 0;
    return (struct storage_content){.pieces = {piece, 1}, .makes_folders = true};
}

static bool write_new(struct ledger *self, struct buffer *bytes, struct ledger_file file,
                      struct error *error)
{
    struct storage_receipt receipt = {0};
    struct slice piece;
    if (!storage_put_if_absent(path_of_file(self, file), sealed(bytes, &piece), &receipt, error))
        return false;
    if (receipt.is_taken)
        return error_data(error,
                          "%s: nothing was written, because another run has made this file; run "
                          "this again",
                          self->path.data);
    return true;
}

bool ledger_write(struct ledger *self, struct buffer *bytes, struct ledger_file *file,
                  struct error *error)
{
    *file = (struct ledger_file){self->run, ++self->written};
    return write_new(self, bytes, *file, error);
}

void ledger_put_file(struct ledger *self, struct ledger_file file, struct buffer *head)
{
    struct map_key name = map_key_of(path_name(slice_of(path_of_file(self, file))));
    map_add_copy(&self->kept, name, sizeof name);
    codec_put_count(head, file.run);
    codec_put_count(head, file.index);
}

void ledger_move(struct ledger *self, struct table_change *change)
{
    self->is_in_commit = change != NULL;
    if (change)
        table_change_move_position(change,
                                   (struct position_move){.app = APP,
                                                          .had_position = self->has_position,
                                                          .from = (int64_t)self->last_run,
                                                          .to = (int64_t)self->run});
}

bool ledger_write_head(struct ledger *self, struct slice head, struct error *error)
{
    struct buffer bytes = {0};
    codec_put_count(&bytes, FORMAT);
    buffer_add(&bytes, head);
    self->has_new_head = write_new(self, &bytes, (struct ledger_file){self->run, 0}, error);
    buffer_release(&bytes);
    return self->has_new_head;
}

static bool write_start(struct ledger *self, struct error *error)
{
    struct buffer bytes = {0};
    struct slice piece;
    codec_put_count(&bytes, self->run);
    bool is_written = storage_put(path_of(self, START), sealed(&bytes, &piece), error);
    buffer_release(&bytes);
    return is_written;
}

/* A greater number may be that of a run which has started from this one's commit. */
static bool is_obsolete(const struct ledger *self, struct slice name)
{
    struct map_key key = map_key_of(name);
    if (slice_equal(name, SLICE(START)))
        return true;
    return is_digit(*name.data) && strtoull(name.data, NULL, 10) < self->run &&
           !map_find(&self->kept, &key);
}

static bool remove_obsolete(struct ledger *self, struct error *error)
{
    int64_t position;
    if (!table_snapshot_refresh(self->snapshot, error))
        return false;
    /* If another run has committed the same batch first, it is that one's head that counts. */
    if (table_snapshot_position(self->snapshot, APP, &position) != POSITION_HELD ||
        (uint64_t)position != self->run)
        return true;
    struct storage_listing listing = {0};
    bool is_done = storage_list(path_of_folder(self), STORAGE_NAMES, &listing, error);
    for (size_t i = 0; is_done && i < listing.count; i++)
        if (is_obsolete(self, listing.entries[i].name))
            is_done = storage_remove(path_of(self, listing.entries[i].name.data), error);
    storage_listing_release(&listing);
    return is_done;
}

static bool publish(struct staged *staged, struct error *error)
{
    struct ledger *self = (struct ledger *)staged;
    if (!self->has_new_head)
        return true;
    if (!self->is_in_commit)
        return write_start(self, error);
    if (!remove_obsolete(self, error))
        reporter_warn(self->reporter, "committed, but left files for the next run to remove: %s",
                      error->message);
    return true;
}

static void close_staged(struct staged *staged)
{
    (void)staged;
}

void ledger_init(struct ledger *self, struct table_snapshot *snapshot, struct reporter *reporter)
{
    *self = (struct ledger){.staged = {.publish = publish, .close = close_staged},
                            .snapshot = snapshot,
                            .reporter = reporter};
}

void ledger_release(struct ledger *self)
{
    map_release_items(&self->kept);
    buffer_release(&self->path);
}
