#include "follow/table/source.h"

#include <inttypes.h>
#include <stdio.h>

#include "follow/copy.h"
#include "follow/stored_text.h"
#include "follow/table/versions.h"
#include "io/folder.h"
#include "io/process/followed.h"
#include "lake/recognise.h"
#include "ops/table/verbs.h"
#include "run/own_job.h"

struct table_lane {
    struct follow_source base;
    const struct follow_request *request;
    struct table_versions versions;
    struct table_position position;
    struct table_mark end; /* As the last look found it. */
    struct copy_reader copy;
    struct buffer copy_path;
};

static bool has_copy(const struct table_lane *self)
{
    return self->position.copied.version >= 0;
}

/* Each copy has a name of its own, since the saved position may still be in the one before. */
static const char *name_copy(struct table_lane *self, int64_t version)
{
    self->copy_path.size = 0;
    buffer_printf(&self->copy_path, "%s%" PRId64 COPY_ENDING, self->request->folder, version);
    return buffer_text(&self->copy_path);
}

static void end_copy(struct table_lane *self)
{
    struct table_position *position = &self->position;
    copy_reader_close(&self->copy);
    position->done = position->copied;
    position->copied = NO_MARK;
    position->copy = (struct copy_place){0};
}

/* For the tools in COMMAND, since NDJSON has no types. */
static bool write_columns(const struct table_lane *self, struct slice columns, struct error *error)
{
    struct buffer path = {0}, before = {0};
    bool is_absent;
    buffer_printf(&path, "%s" FOLLOWED_COLUMNS_FILE, self->request->folder);
    bool is_written = storage_read_all(buffer_text(&path), &before, &is_absent, error);
    if (is_written && !slice_equal(buffer_slice(&before), columns))
        is_written =
            storage_put(path.data, (struct storage_content){.pieces = {&columns, 1}}, error);
    buffer_release(&path);
    buffer_release(&before);
    return is_written;
}

/* Runs `etable changes` from the position to `version`, or with no position writes every row. */
static bool write_copy(struct table_lane *self, int64_t version, const char *path,
                       struct error *error)
{
    char since[24], until[24];
    snprintf(since, sizeof since, "%" PRId64, self->position.done.version);
    snprintf(until, sizeof until, "%" PRId64, version);
    struct table_config config = {.folder = self->versions.folder,
                                  .since = self->position.done.version < 0 ? NULL : since,
                                  .snapshot = until,
                                  .keys = self->request->config->keys};
    struct settings settings = {.tool = "efollow", .output = path, .allow_empty = true};
    struct buffer columns = {0};
    struct table_following following = {config, &columns};
    bool is_written =
        run_own_job(&settings, table_following_open, &following, self->request->reporter, error) &&
        write_columns(self, buffer_slice(&columns), error);
    buffer_release(&columns);
    return is_written;
}

static bool copy_until(struct table_lane *self, struct table_mark target, struct error *error)
{
    const char *path = name_copy(self, target.version);
    struct copy_place place;
    if (!folder_make_for(path, error) || !write_copy(self, target.version, path, error))
        return false;
    if (!table_versions_check(&self->versions, target, error) ||
        !copy_place_begin(&place, path, error))
        return false;
    self->position.copied = target;
    self->position.copy = place;
    if (!place.size)
        end_copy(self);
    return true;
}

/* Takes what can still be read before the loss, or else passes over it. */
static bool accept_loss(struct table_lane *self, struct table_loss loss, struct error *error)
{
    struct table_mark mark;
    if (loss.before != self->position.done.version)
        return table_versions_mark(&self->versions, loss.before, &mark, error) &&
               copy_until(self, mark, error);
    if (!table_versions_mark(&self->versions, loss.last, &mark, error))
        return false;
    reporter_warn(self->request->reporter,
                  "%s: the changes from version %" PRId64 " to version %" PRId64
                  " have expired unread, and are lost",
                  self->versions.folder, loss.before, loss.last);
    self->position.done = mark;
    if (mark.version > self->end.version)
        self->end = mark;
    return true;
}

/* Whether anything has expired is costly to find out, so that is asked only after a failure. */
static bool advance(struct table_lane *self, struct error *error)
{
    table_versions_renumber(&self->versions, &self->position.done);
    int64_t done = self->position.done.version;
    if (copy_until(self, self->end, error))
        return true;
    struct table_loss loss;
    if (done < 0 ||
        !table_versions_find_loss(&self->versions, done, self->end.version, &loss,
                                  &(struct error){0}) ||
        !loss.is_found)
        return false;
    if (self->request->config->accepts_loss)
        return accept_loss(self, loss, error);
    return error_data(error,
                      "%s: the changes from version %" PRId64 " to version %" PRId64
                      " have expired unread; go on without them with --accept-loss, or take all "
                      "the rows afresh with a new --state",
                      self->versions.folder, loss.before, loss.last);
}

static bool is_at_end(const struct table_lane *self)
{
    struct table_mark done = self->position.done;
    if (self->end.stamp != NO_STAMP && self->versions.history.has_ids)
        return done.stamp == self->end.stamp;
    return done.version == self->end.version;
}

static enum peek_result peek(struct follow_source *base, size_t lane, struct piece *piece,
                             struct error *error)
{
    struct table_lane *self = (struct table_lane *)base;
    const struct table_position *position = &self->position;
    (void)lane;
    while (!has_copy(self)) {
        if (!base->is_end_confirmed || is_at_end(self))
            return PEEK_END;
        if (!advance(self, error))
            return PEEK_FAILED;
    }
    if (!self->copy.file &&
        !copy_reader_open(&self->copy, name_copy(self, position->copied.version), position->copy,
                          error))
        return PEEK_FAILED;
    return copy_reader_peek(&self->copy, piece, error);
}

static void take(struct follow_source *base, size_t lane, size_t size)
{
    struct table_lane *self = (struct table_lane *)base;
    (void)lane;
    copy_reader_take(&self->copy, size);
    self->position.copy.offset += size;
    if (self->position.copy.offset == self->position.copy.size)
        end_copy(self);
}

/* A store that does not answer may do so again. */
static bool look(struct follow_source *base, struct error *error)
{
    struct table_lane *self = (struct table_lane *)base;
    base->trouble = (struct error){0};
    base->is_end_confirmed =
        table_versions_look(&self->versions, &self->position, &self->end, error);
    if (base->is_end_confirmed)
        return true;
    if (self->request->only_reads || !table_versions_are_unreachable(&self->versions))
        return false;
    base->trouble = *error;
    return true;
}

static json_t *position_of(struct follow_source *base)
{
    return table_position_write(&((struct table_lane *)base)->position);
}

static bool confirm(struct follow_source *base, struct error *error)
{
    struct table_lane *self = (struct table_lane *)base;
    const char *kept = has_copy(self) ? name_copy(self, self->position.copied.version) : "";
    return copies_remove_others(self->request->folder, kept, error);
}

static json_t *version_to_json(int64_t version)
{
    return version < 0 ? json_null() : json_integer(version);
}

static void describe(struct follow_source *base, json_t *lanes)
{
    struct table_lane *self = (struct table_lane *)base;
    table_versions_renumber(&self->versions, &self->position.done);
    int64_t done = self->position.done.version, end = self->end.version;
    json_int_t lag = is_at_end(self) ? 0 : table_versions_count(&self->versions, done, end);
    json_array_append_new(lanes, json_pack("{s:o, s:o, s:o, s:I, s:s}", "source",
                                           stored_text_of(slice_of(self->versions.folder)),
                                           "position", version_to_json(done), "end",
                                           version_to_json(end), "lag", lag, "unit", "versions"));
}

static void close_source(struct follow_source *base)
{
    struct table_lane *self = (struct table_lane *)base;
    copy_reader_close(&self->copy);
    table_versions_release(&self->versions);
    buffer_release(&self->position.id);
    buffer_release(&self->copy_path);
    memory_free(self);
}

static bool set_up(struct table_lane *self, struct error *error)
{
    const struct follow_request *request = self->request;
    struct table_position *position = &self->position;
    if (table_is_named_by(self->versions.folder))
        return error_usage(error, "%s is one version of a table; follow the table's folder",
                           self->versions.folder);
    if (!table_position_read(position, request->position, error))
        return false;
    if (request->position || request->config->start != START_END)
        return true;
    if (!table_versions_look(&self->versions, position, &self->end, error))
        return false;
    position->done = self->end;
    return true;
}

static struct follow_source *open_source(const struct follow_request *request, struct error *error)
{
    struct table_lane *self = memory_alloc(sizeof *self);
    *self = (struct table_lane){.base = {.type = &table_source_type, .lane_count = 1},
                                .request = request,
                                .versions.folder = request->names.items[0].data,
                                .end = NO_MARK};
    if (set_up(self, error))
        return &self->base;
    close_source(&self->base);
    return NULL;
}

const struct follow_source_type table_source_type = {.name = "table",
                                                     .open = open_source,
                                                     .look = look,
                                                     .peek = peek,
                                                     .take = take,
                                                     .position = position_of,
                                                     .confirm = confirm,
                                                     .describe = describe,
                                                     .close = close_source};
