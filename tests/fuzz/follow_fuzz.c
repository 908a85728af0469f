/* A file that efollow takes as it grows, in any format; and efollow's state. */
#include <unistd.h>

#include "follow/files/source.h"
#include "follow/files/tracked.h"
#include "follow/gather.h"
#include "follow/progress.h"
#include "follow/table/position.h"
#include "follow/times.h"
#include "harness.h"
#include "io/compression/magic.h"

static void ignore(struct reporter *reporter, const char *message)
{
    (void)reporter, (void)message;
}

/* The CRC that the source has put together must be that of the copy. */
static void check_crc(struct gathered_part *part)
{
    struct error error;
    uint32_t crc;
    json_decref(part->source->type->recipe(part->source, &crc));
    if (part->file.sum != SUM_GIVEN_CRC)
        return;
    batch_file_set_crc(&part->file, buffer_slice(&part->heading), crc);
    assert_true(batch_file_check(buffer_text(&part->path), part->file.size, SUM_CRC,
                                 part->file.checksum, &error));
}

/* Appends the records of one batch. False at the end, or after a failure. */
static bool take_batch(struct follow_source *source, struct time_reader *times, uint64_t most_bytes,
                       struct buffer *taken)
{
    struct error error;
    struct gathered_part part = {.source = source, .path_stem = path_of("batch.")};
    struct gathering gathering = {
        .parts = &part, .part_count = 1, .times = times, .size.most = most_bytes};
    bool is_good = gather(&gathering, &error);
    assert_false(gathering.is_stalled);
    if (is_good && gathering.bytes) {
        struct buffer batch = {0};
        assert_true(batch_file_finish(&part.file, &error));
        check_crc(&part);
        take_file(buffer_text(&part.path), &batch);
        assert_int_equal(batch.size, part.heading.size + gathering.bytes);
        buffer_add(taken, slice_from(buffer_slice(&batch), part.heading.size));
        buffer_release(&batch);
    }
    gathered_part_release(&part);
    return is_good && !gathering.has_reached_ends;
}

/* One run, from `*position`. */
static void take_all(const struct follow_config *config, json_t **position, struct buffer *taken)
{
    struct error error;
    struct reporter reporter = {.warn = ignore};
    struct follow_request request = {
        .config = config, .names = config->sources, .position = *position, .reporter = &reporter};
    struct follow_source *source = files_source_type.open(&request, &error);
    struct time_reader *times =
        config->time_field ? time_reader_open(config, &reporter, &error) : NULL;
    assert_non_null(source);
    bool has_more = source->type->look(source, &error);
    while (has_more)
        has_more = take_batch(source, times, config->max_batch, taken);
    json_decref(*position);
    *position = source->type->position(source);
    source->type->close(source);
    time_reader_close(times);
}

/* What is taken of one file is a subsequence of it, unless it is compressed: nothing comes twice.
 */
static void assert_within(struct slice taken, struct slice file)
{
    size_t matched = 0;
    for (size_t i = 0; i < file.size && matched < taken.size; i++)
        matched += file.data[i] == taken.data[matched];
    assert_int_equal(matched, taken.size);
}

static void follow_growing(struct slice choices, struct slice input)
{
    static const int formats[] = {FROM_AUTO, FROM_NDJSON, FROM_CSV, FROM_SYSLOG, FROM_W3C};
    static const uint64_t sizes[] = {1 << 20, 700};
    struct settings settings = {.dialect.format = CHOOSE(&choices, formats)};
    settings.dialect.comments = list_of(choose(&choices, 2) ? "#" : "");
    bool merges = choose(&choices, 2);
    struct slice paths[] = {slice_of(path_of("log")), slice_of(path_of("other"))};
    struct follow_config config = {.state = path_of("state"),
                                   .settings = &settings,
                                   .sources = {paths, merges ? 2 : 1},
                                   .time_field = merges ? "t" : NULL,
                                   .max_batch = CHOOSE(&choices, sizes),
                                   .whole_files = merges && choose(&choices, 2)};
    json_t *position = NULL;
    struct buffer taken = {0};
    write_file(paths[1].data, input);
    write_file(paths[0].data, (struct slice){input.data, input.size * choose(&choices, 8) / 8});
    take_all(&config, &position, &taken);
    write_file(paths[0].data, input);
    take_all(&config, &position, &taken);
    if (!merges && !compression_is_recognised(input))
        assert_within(buffer_slice(&taken), input);
    json_decref(position);
    buffer_release(&taken);
    unlink(paths[0].data);
    unlink(paths[1].data);
}

static void read_state(struct slice input)
{
    json_t *stored = json_loadb(input.data, input.size, 0, NULL);
    struct progress progress = {0};
    struct tracked_list files = {0};
    if (stored && progress_read(&progress, stored) &&
        tracked_list_load(&files, json_object_get(progress.sides[0].position, "files")))
        json_decref(tracked_list_store(&files));
    struct table_position of_table = {0};
    if (stored && table_position_read(&of_table, stored, &(struct error){0}))
        json_decref(table_position_write(&of_table));
    buffer_release(&of_table.id);
    tracked_list_release(&files);
    progress_release(&progress);
    json_decref(stored);
}

void fuzz(struct slice choices, struct slice input)
{
    if (choose(&choices, 2))
        read_state(input);
    else
        follow_growing(choices, input);
}
