#include "follow/progress.h"

#include "follow/stored_text.h"
#include "io/storage.h"
#include "store/state_file.h"

/* Hashes are stored as signed integers, which is all that jansson has. */

static bool is_word(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_letter(text.data[i]) && !is_digit(text.data[i]) && text.data[i] != '-')
            return false;
    return true;
}

static bool read_side(struct side_progress *side, json_t *stored)
{
    const char *kind, *heading, *format;
    json_t *names = NULL, *position;
    json_int_t size, checksum;
    if (json_unpack(stored, "{s:s, s?o, s:o, s:s, s:s, s:I, s:I}", "kind", &kind, "names", &names,
                    "position", &position, "heading", &heading, "format", &format, "size", &size,
                    "checksum", &checksum))
        return false;
    buffer_add(&side->kind, slice_of(kind));
    buffer_add(&side->format, slice_of(format));
    stored_text_read(&side->heading, heading);
    side->names = json_incref(names);
    side->position = json_incref(position);
    side->recipe = json_incref(json_object_get(stored, "recipe"));
    side->size = (uint64_t)size;
    side->checksum = (uint64_t)checksum;
    side->is_crc = json_is_true(json_object_get(stored, "is_crc"));
    return is_word(slice_of(format));
}

bool progress_read(struct progress *progress, json_t *stored)
{
    const char *tool, *job;
    json_int_t command_hash, command_since, batch, time;
    int is_pending, is_skipped, flush, is_caught_up;
    json_t *sides;
    if (json_unpack(stored, "{s:s, s:s, s:I, s:I, s:I, s:I, s:b, s:b, s:b, s:b, s:o}", "tool",
                    &tool, "job", &job, "command", &command_hash, "command_since", &command_since,
                    "batch", &batch, "time", &time, "pending", &is_pending, "skipped", &is_skipped,
                    "flush", &flush, "caught_up", &is_caught_up, "sources", &sides))
        return false;
    size_t side_count = json_array_size(sides);
    if (strcmp(tool, "efollow") != 0 || !*job || batch < 0 || time < 0 || !side_count ||
        side_count > MOST_SIDES)
        return false;
    *progress = (struct progress){.command_hash = (uint64_t)command_hash,
                                  .command_since = (uint64_t)command_since,
                                  .batch = (uint64_t)batch,
                                  .time = time,
                                  .is_pending = is_pending,
                                  .is_skipped = is_skipped,
                                  .flush = flush,
                                  .is_caught_up = is_caught_up,
                                  .side_count = side_count};
    buffer_add(&progress->job, slice_of(job));
    for (size_t i = 0; i < side_count; i++)
        if (!read_side(&progress->sides[i], json_array_get(sides, i)))
            return false;
    return true;
}

bool progress_load(struct progress *progress, const char *path, struct error *error)
{
    struct storage_status status;
    if (!storage_stat(path, &status, error))
        return false;
    if (status.kind == STORAGE_ABSENT)
        return true;
    struct state_file file;
    bool is_open = state_file_open(&file, path, error);
    bool is_read = is_open && progress_read(progress, file.header);
    bool is_damaged = !is_read && !file.is_newer && (is_open || file.mapped.size || !status.size);
    if (is_damaged)
        error_write(error, ERROR_DATA,
                    "%s: the state is damaged, and was left as it is; restore the whole folder "
                    "from a backup, or start a new job",
                    path);
    state_file_close(&file);
    return is_read;
}

static json_t *side_as_json(const struct side_progress *side)
{
    return json_pack("{s:s%, s:O*, s:O, s:o, s:s%, s:I, s:I, s:b, s:O*}", "kind", side->kind.data,
                     side->kind.size, "names", side->names, "position", side->position, "heading",
                     stored_text_of(buffer_slice(&side->heading)), "format",
                     buffer_slice(&side->format).data, side->format.size, "size",
                     (json_int_t)side->size, "checksum", (json_int_t)side->checksum, "is_crc",
                     side->is_crc, "recipe", side->recipe);
}

static json_t *progress_as_json(const struct progress *progress)
{
    json_t *sides = json_array();
    for (size_t i = 0; i < progress->side_count; i++)
        json_array_append_new(sides, side_as_json(&progress->sides[i]));
    return json_pack("{s:s, s:s%, s:I, s:I, s:I, s:I, s:b, s:b, s:b, s:b, s:o}", "tool", "efollow",
                     "job", progress->job.data, progress->job.size, "command",
                     (json_int_t)progress->command_hash, "command_since",
                     (json_int_t)progress->command_since, "batch", (json_int_t)progress->batch,
                     "time", (json_int_t)progress->time, "pending", progress->is_pending, "skipped",
                     progress->is_skipped, "flush", progress->flush, "caught_up",
                     progress->is_caught_up, "sources", sides);
}

bool progress_save(const struct progress *progress, const char *path, struct error *error)
{
    struct state_writer writer = {.output = output_open(path, error)};
    if (!writer.output)
        return false;
    json_t *header = progress_as_json(progress);
    state_file_begin(header, &writer.text);
    json_decref(header);
    struct staged *staged = &writer.output->staged;
    bool is_saved = state_writer_finish(&writer, error) && staged->prepare(staged, error) &&
                    staged->publish(staged, error);
    staged->close(staged);
    state_writer_release(&writer);
    return is_saved;
}

void progress_release(struct progress *progress)
{
    buffer_release(&progress->job);
    for (size_t i = 0; i < MOST_SIDES; i++) {
        struct side_progress *side = &progress->sides[i];
        buffer_release(&side->kind);
        buffer_release(&side->heading);
        buffer_release(&side->format);
        json_decref(side->names);
        json_decref(side->recipe);
        json_decref(side->position);
    }
}
