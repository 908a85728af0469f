/* The life of a batch: taken, pending, and done or skipped. follower.h has the steps. */
#include "follow/follower.h"

#include "base/machine.h"
#include "follow/gather.h"
#include "io/folder.h"
#include "io/process/followed_notes.h"
#include "io/storage.h"

enum {
    LEAST_UNSYNCED_BYTES = 4 << 20
};

/* The empty stand-in for a skipped batch has another name, so that the batch is whole until the
 * state says that it is skipped. */
static void add_stem(const struct follower *follower, size_t side, bool is_skipped,
                     struct buffer *path)
{
    buffer_printf(path, "%sbatch/%s%s.", follower->folder, is_skipped ? "empty-" : "",
                  side ? "with" : "input");
}

/* In a backlog, each batch is written over the copy of the one before the last. */
static void add_spare(const struct follower *follower, size_t side, uint64_t batch,
                      struct buffer *path)
{
    buffer_printf(path, "%sbatch/spare-%zu-%d", follower->folder, side, (int)(batch % 2));
}

void batch_add_path(const struct follower *follower, size_t side, struct buffer *path)
{
    add_stem(follower, side, follower->progress.is_skipped, path);
    buffer_add(path, buffer_slice(&follower->progress.sides[side].format));
}

static void replace_text(struct buffer *buffer, const struct buffer *text)
{
    buffer->size = 0;
    buffer_add(buffer, buffer_slice(text));
}

/* A part with no records has the heading of the last that had some. */
static bool finish_part(struct gathered_part *part, struct side_progress *side, struct error *error)
{
    struct slice format = buffer_slice(&side->format);
    if (!format.size)
        format = SLICE("ndjson");
    if (!part->file.output &&
        !gathered_part_begin(part, buffer_slice(&side->heading), format, SUM_XXH3, error))
        return false;
    if (!batch_file_finish(&part->file, error))
        return false;
    replace_text(&side->heading, &part->heading);
    replace_text(&side->format, &part->format);
    side->size = part->file.size;
    side->checksum = part->file.checksum;
    side->is_crc = part->file.sum != SUM_XXH3;
    return true;
}

/* A batch while it is being made. */
struct new_batch {
    struct gathered_part parts[MOST_SIDES];
    struct buffer stems[MOST_SIDES], spares[MOST_SIDES];
    json_t *recipes[MOST_SIDES];
    struct gathering gathering;
    struct error failure;
};

static struct new_batch *new_batch_open(const struct follower *follower, bool is_skipped)
{
    struct new_batch *batch = memory_zeroed(1, sizeof *batch);
    for (size_t i = 0; i < follower->side_count; i++) {
        add_stem(follower, i, is_skipped, &batch->stems[i]);
        add_spare(follower, i, follower->progress.batch + 1, &batch->spares[i]);
        batch->parts[i] = (struct gathered_part){.source = follower->sides[i].source,
                                                 .path_stem = buffer_text(&batch->stems[i]),
                                                 .spare = buffer_text(&batch->spares[i])};
    }
    batch->gathering = (struct gathering){
        .parts = batch->parts, .part_count = follower->side_count, .times = follower->times};
    return batch;
}

/* A disk may be slower than the pipeline. So a large part is not synced if its source can make it
 * again. The copy outlasts any process, and only a crash of the machine needs the recipe. */
static bool prepare_part(struct new_batch *batch, size_t side, struct error *error)
{
    struct gathered_part *part = &batch->parts[side];
    struct follow_source *source = part->source;
    uint32_t crc = 0;
    json_t *recipe = source->type->recipe ? source->type->recipe(source, &crc) : NULL;
    if (part->file.sum == SUM_GIVEN_CRC)
        batch_file_set_crc(&part->file, buffer_slice(&part->heading), crc);
    if (part->file.size >= LEAST_UNSYNCED_BYTES)
        batch->recipes[side] = recipe;
    else
        json_decref(recipe);
    return !part->file.output || batch_file_prepare(&part->file, !batch->recipes[side], error);
}

/* A failure is kept in the batch. */
static struct new_batch *new_batch_gather(const struct follower *follower, pid_t shell)
{
    struct new_batch *batch = new_batch_open(follower, false);
    batch->gathering.size = batch_size_choose(follower, shell);
    struct error error;
    bool is_good = gather(&batch->gathering, &error);
    for (size_t i = 0; is_good && i < follower->side_count; i++)
        is_good = prepare_part(batch, i, &error);
    if (!is_good)
        batch->failure = error;
    return batch;
}

static bool new_batch_finish(struct new_batch *batch, struct follower *follower,
                             struct error *error)
{
    for (size_t i = 0; i < follower->side_count; i++) {
        struct side_progress *side = &follower->progress.sides[i];
        if (!finish_part(&batch->parts[i], side, error))
            return false;
        json_decref(side->recipe);
        side->recipe = json_incref(batch->recipes[i]);
    }
    return true;
}

static void new_batch_close(struct new_batch *batch)
{
    for (size_t i = 0; batch && i < MOST_SIDES; i++) {
        gathered_part_release(&batch->parts[i]);
        buffer_release(&batch->stems[i]);
        buffer_release(&batch->spares[i]);
        json_decref(batch->recipes[i]);
    }
    memory_free(batch);
}

/* Freeing a large file takes a while, so it is done while COMMAND runs. What this fails to remove
 * goes with the last copy. */
static void remove_spares(const struct follower *follower)
{
    struct buffer spare = {0};
    for (size_t i = 0; i < follower->side_count; i++) {
        spare.size = 0;
        add_spare(follower, i, follower->progress.batch + 1, &spare);
        storage_remove(buffer_text(&spare), &(struct error){0});
    }
    buffer_release(&spare);
}

/* A source that is told when a batch is done would count the next one as done too. */
void batch_gather_ahead(void *follower, pid_t shell)
{
    struct follower *self = follower;
    if (!self->has_backlog) {
        remove_spares(self);
        return;
    }
    for (size_t i = 0; i < self->side_count; i++)
        if (self->sides[i].type->confirm)
            return;
    self->ahead = new_batch_gather(self, shell);
}

void batch_drop_ahead(struct follower *follower)
{
    new_batch_close(follower->ahead);
    follower->ahead = NULL;
}

static bool make_pending(struct follower *follower, const struct batch_order *order,
                         struct error *error)
{
    struct progress *progress = &follower->progress;
    progress->batch++;
    /* Times never go back, even if the clock does. */
    int64_t now = machine_wall_clock() / MICROSECOND * MICROSECOND;
    progress->time = MAX(now, progress->time + MICROSECOND);
    progress->is_pending = true;
    progress->is_skipped = false;
    progress->flush = order->flush;
    progress->is_caught_up = order->has_reached_ends && order->is_end_confirmed;
    return progress_save(progress, follower->state_path, error);
}

static bool save_moved_positions(struct follower *follower, struct error *error)
{
    if (!sides_note_positions(follower))
        return true;
    return progress_save(&follower->progress, follower->state_path, error) &&
           sides_confirm(follower, error);
}

static bool adopt(struct follower *follower, struct new_batch *batch, struct batch_order *order,
                  struct error *error)
{
    const struct gathering *gathering = &batch->gathering;
    if (batch->failure.kind != ERROR_NONE) {
        *error = batch->failure;
        return false;
    }
    order->has_reached_ends = gathering->has_reached_ends;
    order->is_stalled = gathering->is_stalled;
    follower->has_backlog = !order->has_reached_ends && !order->is_stalled;
    if (!gathering->bytes && !order->even_if_empty)
        return save_moved_positions(follower, error);
    sides_note_positions(follower);
    return new_batch_finish(batch, follower, error) && make_pending(follower, order, error);
}

bool batch_take(struct follower *follower, struct batch_order *order, struct error *error)
{
    struct new_batch *batch = follower->ahead ? follower->ahead : new_batch_gather(follower, 0);
    follower->ahead = NULL;
    bool is_good = adopt(follower, batch, order, error);
    new_batch_close(batch);
    return is_good;
}

/* The sources may have been read ahead, so their positions stay as they were saved. */
bool batch_take_flush(struct follower *follower, bool is_caught_up, struct error *error)
{
    struct batch_order order = {
        .is_end_confirmed = is_caught_up, .flush = true, .has_reached_ends = true};
    struct new_batch *batch = new_batch_open(follower, false);
    follower->has_backlog = false;
    bool is_good =
        new_batch_finish(batch, follower, error) && make_pending(follower, &order, error);
    new_batch_close(batch);
    return is_good;
}

static bool remove_copies(const struct follower *follower, struct error *error)
{
    struct buffer path = {0}, spare = {0};
    bool is_removed = true;
    for (size_t i = 0; is_removed && follower->ahead && i < follower->side_count; i++) {
        path.size = spare.size = 0;
        batch_add_path(follower, i, &path);
        add_spare(follower, i, follower->progress.batch, &spare);
        is_removed = output_keep_as_spare(buffer_text(&path), buffer_text(&spare), error);
    }
    if (!follower->ahead) {
        buffer_printf(&path, "%sbatch/", follower->folder);
        is_removed = folder_remove_files(buffer_text(&path), error);
    }
    buffer_release(&path);
    buffer_release(&spare);
    return is_removed;
}

bool batch_run(struct follower *follower, struct error *error)
{
    if (!command_run(follower, error))
        return false;
    follower->progress.is_pending = false;
    return progress_save(&follower->progress, follower->state_path, error) &&
           sides_confirm(follower, error) && remove_copies(follower, error);
}

static enum batch_sum sum_of(const struct side_progress *side)
{
    return side->is_crc ? SUM_CRC : SUM_XXH3;
}

static bool rebuild_part(struct follower *follower, size_t side, const char *path,
                         struct error *error)
{
    const struct side_progress *stored = &follower->progress.sides[side];
    struct batch_file file;
    bool is_built = batch_file_open(&file, path, NULL, error);
    file.sum = sum_of(stored);
    is_built = is_built && batch_file_add(&file, buffer_slice(&stored->heading), error) &&
               sides_rebuild(follower, side, &file, error) &&
               batch_file_prepare(&file, true, error);
    if (is_built && (file.size != stored->size || file.checksum != stored->checksum))
        is_built = error_data(error, "its files have changed");
    is_built = is_built && batch_file_finish(&file, error);
    batch_file_close(&file);
    if (!is_built)
        return error_prefix(error, "%s is damaged, and cannot be made again: ", path);
    return true;
}

bool batch_check(struct follower *follower, struct error *error)
{
    const struct progress *progress = &follower->progress;
    struct buffer path = {0};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < progress->side_count; i++) {
        const struct side_progress *side = &progress->sides[i];
        path.size = 0;
        batch_add_path(follower, i, &path);
        is_whole =
            batch_file_check(buffer_text(&path), side->size, sum_of(side), side->checksum, error);
        if (!is_whole && side->recipe)
            is_whole = rebuild_part(follower, i, path.data, error);
    }
    buffer_release(&path);
    if (!is_whole)
        error_write_note(error,
                         "it is the pending batch; restore it, or give it up with --skip %llu",
                         (unsigned long long)progress->batch);
    return is_whole;
}

static bool set_aside(struct follower *follower, size_t side, struct error *error)
{
    struct progress *progress = &follower->progress;
    struct buffer from = {0}, to = {0};
    batch_add_path(follower, side, &from);
    buffer_printf(&to, "%sskipped-%llu.%s%s", follower->root, (unsigned long long)progress->batch,
                  side ? "with." : "", buffer_text(&progress->sides[side].format));
    bool is_there = storage_kind_at(buffer_text(&from)) != STORAGE_ABSENT;
    bool is_good = !is_there || batch_file_copy(from.data, buffer_text(&to), error);
    if (is_good && is_there)
        reporter_warn(follower->reporter, "batch %llu is skipped, and its records are in %s",
                      (unsigned long long)progress->batch, to.data);
    else if (is_good)
        reporter_warn(follower->reporter, "batch %llu is skipped, and its records are lost",
                      (unsigned long long)progress->batch);
    buffer_release(&from);
    buffer_release(&to);
    return is_good;
}

/* Run empty, the batch would leave a state without what a table has kept. A window that it closed
 * would then be written a second time. */
static bool check_not_committed(struct follower *follower, struct error *error)
{
    const char *notes = follower_path(follower, "notes");
    unsigned long long batch = follower->progress.batch;
    if (follower->config->accepts_loss || !job_notes_have_batch(notes, "table", batch) ||
        !job_notes_have_batch(notes, "state", batch))
        return true;
    return error_data(error,
                      "--skip %llu: a table has this batch already, and the tools' states would "
                      "then lack it, so rows could be written twice. Mend or change the part of "
                      "COMMAND that fails; or add --accept-loss, to skip all the same",
                      batch);
}

bool batch_skip(struct follower *follower, struct error *error)
{
    struct progress *progress = &follower->progress;
    unsigned long long wanted = follower->config->skip;
    if (wanted == progress->batch && progress->is_skipped)
        return true;
    if (!progress->is_pending)
        return error_usage(error, "--skip %llu: no batch is pending, so leave it out", wanted);
    if (wanted != progress->batch)
        return error_usage(error, "--skip %llu: the pending batch is %llu", wanted,
                           (unsigned long long)progress->batch);
    if (!check_not_committed(follower, error))
        return false;
    batch_check(follower, &(struct error){0}); /* What is set aside is whole, if it can be. */
    for (size_t i = 0; i < follower->side_count; i++)
        if (!set_aside(follower, i, error))
            return false;
    struct new_batch *empty = new_batch_open(follower, true);
    progress->is_skipped = true;
    bool is_skipped = new_batch_finish(empty, follower, error) &&
                      progress_save(progress, follower->state_path, error);
    new_batch_close(empty);
    return is_skipped;
}
