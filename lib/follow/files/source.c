#include "follow/files/source.h"

#include <stdlib.h>

#include "base/machine.h"
#include "follow/files/look.h"
#include "follow/files/names.h"
#include "follow/files/reader.h"
#include "follow/files/recipe.h"
#include "follow/stored_text.h"

enum {
    MOST_OPEN_FILES = 64
};

/* A file that has stood unfinished for this long is not being written. */
#define QUIET_TIME (60 * SECOND)

/* A file that has records to give. */
struct queued_file {
    struct tracked_file *file;
    size_t place; /* In the listing. */
    struct record_reader *reader;
    bool is_done;
};

/* With -t each queued file is a lane. Otherwise there is one lane, which has them in turn. */
struct files_source {
    struct follow_source base;
    const struct follow_request *request;
    struct tracked_list files;
    struct shape_table shapes;
    struct recipe recipe; /* It points into `files`. */
    struct queued_file *queue;
    size_t queue_count, queue_capacity, turn;
    bool has_warned_of_order, has_warned_of_none;
};

static bool merges_files(const struct files_source *self)
{
    return self->request->config->time_field != NULL;
}

static void close_reader(struct queued_file *queued)
{
    if (queued->reader)
        record_reader_release(queued->reader);
    memory_free(queued->reader);
    queued->reader = NULL;
}

static void clear_queue(struct files_source *self)
{
    for (size_t i = 0; i < self->queue_count; i++)
        close_reader(&self->queue[i]);
    self->base.lane_count = self->queue_count = self->turn = 0;
    recipe_clear(&self->recipe);
}

/* A file that has been begun comes first, and then the oldest. */
static int compare_queued(const void *first, const void *second)
{
    const struct queued_file *a = first, *b = second;
    int order = COMPARE(b->file->taken.size > 0, a->file->taken.size > 0);
    if (!order)
        order = COMPARE(a->file->status.modified, b->file->status.modified);
    if (!order)
        order = names_compare_rotations(slice_of(a->file->path), slice_of(b->file->path));
    return order ? order : COMPARE(a->place, b->place);
}

/* Under --once nobody would hear of it otherwise. A service waits to see whether it grows. */
static void warn_of_waiting(const struct files_source *self, struct tracked_file *file,
                            const char *what)
{
    const struct follow_request *request = self->request;
    bool is_quiet = machine_wall_clock() - QUIET_TIME > file->status.modified;
    if (file->has_warned || (!request->config->once && !is_quiet))
        return;
    file->has_warned = true;
    reporter_warn(request->reporter, "%s %s", file->path, what);
}

static void fill_queue(struct files_source *self)
{
    for (size_t i = 0; i < self->files.count; i++) {
        struct tracked_file *file = self->files.items[i];
        if (file->is_unfinished)
            warn_of_waiting(self, file, "is not compressed to its end yet, and waits");
        if (!tracked_has_more(file))
            continue;
        ARRAY_RESERVE(self->queue, self->queue_capacity, self->queue_count + 1);
        self->queue[self->queue_count++] = (struct queued_file){.file = file, .place = i};
    }
    if (self->queue_count)
        qsort(self->queue, self->queue_count, sizeof *self->queue, compare_queued);
    self->base.lane_count = merges_files(self) ? self->queue_count : MIN(self->queue_count, 1);
}

/* A log may be written to for a moment after it was rotated, which makes no second live file. */
static void warn_of_order(struct files_source *self)
{
    const struct tracked_file *live = NULL;
    for (size_t i = 0; i < self->queue_count && !self->has_warned_of_order; i++) {
        const struct tracked_file *file = self->queue[i].file;
        if (!file->has_grown)
            continue;
        struct slice path = slice_of(file->path), other = live ? slice_of(live->path) : path;
        if (live && !name_is_rotation_of(path, other) && !name_is_rotation_of(other, path)) {
            self->has_warned_of_order = true;
            reporter_warn(self->request->reporter,
                          "%s and %s are both growing, and are read one after the other, so a "
                          "backlog in one may be late; merge them by time with -t FIELD",
                          live->path, file->path);
        }
        live = file;
    }
}

static bool look(struct follow_source *source, struct error *error)
{
    struct files_source *self = (struct files_source *)source;
    clear_queue(self);
    enum content_result result = look_at_files(&self->files, self->request, error);
    source->is_end_confirmed = result == CONTENT_OK;
    if (result != CONTENT_OK)
        return result != CONTENT_FAILED;
    fill_queue(self);
    if (!merges_files(self) && !self->request->only_reads)
        warn_of_order(self);
    if (!self->files.count && !self->has_warned_of_none)
        reporter_warn(self->request->reporter, "there is no file yet that matches %s",
                      self->request->names.items[0].data);
    self->has_warned_of_none = true;
    return true;
}

static enum peek_result peek_file(struct files_source *self, struct queued_file *queued,
                                  struct piece *piece, struct error *error)
{
    if (queued->is_done)
        return PEEK_END;
    if (!queued->reader) {
        queued->reader = memory_alloc(sizeof *queued->reader);
        *queued->reader =
            (struct record_reader){.file = queued->file,
                                   .request = self->request,
                                   .shapes = &self->shapes,
                                   .is_one_of_many = self->base.lane_count > MOST_OPEN_FILES};
    }
    enum peek_result result = record_reader_peek(queued->reader, piece, error);
    queued->file->is_suspect = result == PEEK_STALLED;
    if (result != PEEK_END)
        return result;
    if (record_reader_has_rest(queued->reader))
        warn_of_waiting(self, queued->file, record_reader_explain_rest(queued->reader).text);
    close_reader(queued);
    queued->is_done = true;
    return PEEK_END;
}

static enum peek_result peek(struct follow_source *source, size_t lane, struct piece *piece,
                             struct error *error)
{
    struct files_source *self = (struct files_source *)source;
    if (merges_files(self))
        return peek_file(self, &self->queue[lane], piece, error);
    for (; self->turn < self->queue_count; self->turn++) {
        enum peek_result result = peek_file(self, &self->queue[self->turn], piece, error);
        if (result != PEEK_END)
            return result;
    }
    return PEEK_END;
}

static void take(struct follow_source *source, size_t lane, size_t size)
{
    struct files_source *self = (struct files_source *)source;
    struct record_reader *reader = self->queue[merges_files(self) ? lane : self->turn].reader;
    struct taken_range range = {.file = reader->file, .from = reader->marker.size};
    uint32_t crc_before = reader->marker.crc;
    record_reader_take(reader, size);
    range.until = reader->marker.size;
    if (range.until - range.from < size)
        range.added_end = reader->layout.dialect.newline;
    recipe_add(&self->recipe, range, crc_before, reader->marker.crc);
}

static json_t *recipe(struct follow_source *source, uint32_t *crc)
{
    struct recipe *recipe = &((struct files_source *)source)->recipe;
    recipe->is_incomplete |= !source_can_repeat(source);
    *crc = recipe->crc;
    return recipe_take(recipe);
}

static uint64_t bytes_left(struct follow_source *source)
{
    const struct files_source *self = (struct files_source *)source;
    uint64_t bytes = 0;
    for (size_t i = self->turn; i < self->queue_count; i++) {
        const struct tracked_file *file = self->queue[i].file;
        bytes += tracked_has_more(file) ? file->seen - file->taken.size : 0;
    }
    return bytes;
}

static bool rebuild(struct follow_source *source, const json_t *stored, struct batch_file *file,
                    struct error *error)
{
    const struct files_source *self = (struct files_source *)source;
    return recipe_follow(stored, &self->files, self->request->config->settings->encoding, file,
                         error);
}

static json_t *position(struct follow_source *source)
{
    const struct files_source *self = (struct files_source *)source;
    return json_pack("{s:s*, s:o}", "encoding", self->request->config->settings->encoding, "files",
                     tracked_list_store(&self->files));
}

static void describe(struct follow_source *source, json_t *lanes)
{
    const struct tracked_list *files = &((struct files_source *)source)->files;
    for (size_t i = 0; i < files->count; i++) {
        const struct tracked_file *file = files->items[i];
        if (file->gone || file->is_copy)
            continue;
        json_t *name = json_string(file->path);
        json_int_t taken = (json_int_t)file->taken.size, seen = (json_int_t)file->seen;
        json_array_append_new(lanes, json_pack("{s:o, s:I, s:I, s:I, s:s}", "source",
                                               name ? name : stored_text_of(slice_of(file->path)),
                                               "position", taken, "end", seen, "lag", seen - taken,
                                               "unit", "bytes"));
    }
}

static void close_source(struct follow_source *source)
{
    struct files_source *self = (struct files_source *)source;
    clear_queue(self);
    memory_free(self->queue);
    memory_free(self->recipe.ranges);
    tracked_list_release(&self->files);
    shape_table_release(&self->shapes);
    memory_free(self);
}

/* For --start end. The records are read all the same, since a file is known by its content. */
static bool pass_over_all(struct files_source *self, struct error *error)
{
    struct follow_source *source = &self->base;
    enum peek_result result = PEEK_STALLED;
    while (result == PEEK_STALLED) {
        if (!look(source, error))
            return false;
        result = source->is_end_confirmed ? PEEK_END : PEEK_STALLED;
        for (size_t lane = 0; result == PEEK_END && lane < source->lane_count; lane++) {
            struct piece piece;
            while ((result = peek(source, lane, &piece, error)) == PEEK_PIECE)
                take(source, lane, piece.text.size);
        }
    }
    return result == PEEK_END;
}

/* A new job's plain name that is not there is most likely a slip. */
static bool check_names(struct text_list names, struct error *error)
{
    struct storage_status status;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i].data;
        if (!strpbrk(name, "*?[") && !storage_is_remote(name) && strcmp(name, "-") != 0 &&
            !storage_require(name, &status, error))
            return false;
    }
    return true;
}

/* Offsets count converted bytes, so they hold for one encoding only. */
static bool check_encoding(struct files_source *self, struct error *error)
{
    const struct follow_request *request = self->request;
    const char *given = request->config->settings->encoding;
    const char *stored = json_string_value(json_object_get(request->position, "encoding"));
    if (strcasecmp(given ? given : "", stored ? stored : "") == 0)
        return true;
    for (size_t i = 0; i < self->files.count; i++)
        if (self->files.items[i]->taken.size)
            return error_usage(error, "%s was made with %s%s, and must keep to that",
                               request->config->state, stored ? "--encoding " : "no --encoding",
                               stored ? stored : "");
    tracked_list_release(&self->files);
    return true;
}

static bool resume(struct files_source *self, struct error *error)
{
    const struct follow_request *request = self->request;
    if (!tracked_list_load(&self->files, json_object_get(request->position, "files")))
        return error_data(error, "%s: the state's list of files is damaged",
                          request->config->state);
    return check_encoding(self, error);
}

static bool find_start(struct files_source *self, struct error *error)
{
    const struct follow_request *request = self->request;
    if (request->position)
        return resume(self, error);
    if (!check_names(request->names, error))
        return false;
    return request->config->start != START_END || pass_over_all(self, error);
}

static struct follow_source *open_source(const struct follow_request *request, struct error *error)
{
    struct files_source *self = memory_alloc(sizeof *self);
    *self = (struct files_source){.base.type = &files_source_type, .request = request};
    shape_table_init(&self->shapes);
    if (find_start(self, error))
        return &self->base;
    close_source(&self->base);
    return NULL;
}

const struct follow_source_type files_source_type = {.name = "files",
                                                     .open = open_source,
                                                     .look = look,
                                                     .peek = peek,
                                                     .take = take,
                                                     .position = position,
                                                     .recipe = recipe,
                                                     .bytes_left = bytes_left,
                                                     .rebuild = rebuild,
                                                     .describe = describe,
                                                     .close = close_source};
