/* --status and --show. They take no lock and change nothing, so they work beside a running job. */
#include "follow/follower.h"

#include <stdlib.h>

#include "follow/batch_file.h"
#include "follow/stored_text.h"
#include "io/storage.h"
#include "value/time/write.h"

bool status_show_batch(struct follower *follower, struct error *error)
{
    if (!follower->progress.is_pending) {
        reporter_warn(follower->reporter, "no batch is pending");
        return true;
    }
    struct buffer path = {0};
    if (follower->progress.side_count > 1) {
        batch_add_path(follower, 1, &path);
        reporter_warn(follower->reporter, "the batch's part from -w is in %s", buffer_text(&path));
        path.size = 0;
    }
    batch_add_path(follower, 0, &path);
    bool is_shown = batch_file_copy(buffer_text(&path), "-", error);
    buffer_release(&path);
    return is_shown;
}

static struct text_list stored_names(struct follower *follower, size_t side)
{
    const json_t *stored = follower->progress.sides[side].names;
    struct text_list names = {0};
    struct buffer name = {0};
    for (size_t i = 0; i < json_array_size(stored); i++) {
        const char *text = json_string_value(json_array_get(stored, i));
        stored_text_read(&name, text ? text : "");
        arena_append(&follower->arena, &names, arena_copy(&follower->arena, buffer_slice(&name)));
    }
    buffer_release(&name);
    return names;
}

/* Without a SOURCE it follows the paths that the state has. That has no server's URL. */
static bool find_sources(struct follower *follower)
{
    if (follower->config->sources.count)
        return true;
    struct follow_config *config = arena_alloc(&follower->arena, sizeof *config);
    *config = *follower->config;
    config->sources = stored_names(follower, 0);
    config->with = stored_names(follower, 1);
    struct settings *settings = arena_alloc(&follower->arena, sizeof *settings);
    *settings = *config->settings;
    settings->encoding =
        json_string_value(json_object_get(follower->progress.sides[0].position, "encoding"));
    config->settings = settings;
    follower->config = config;
    return config->sources.count && (config->with.count || follower->progress.side_count == 1);
}

static bool add_lanes(struct follower *follower, json_t *status, struct error *error)
{
    bool is_confirmed;
    if (!sides_choose(follower, error) || !sides_check_state(follower, error) ||
        !sides_open(follower, true, error) || !sides_look(follower, &is_confirmed, error))
        return false;
    for (size_t i = 0; i < follower->side_count; i++) {
        struct follow_source *source = follower->sides[i].source;
        json_t *lanes = json_array();
        source->type->describe(source, lanes);
        json_object_set_new(status, i ? "with" : "sources", lanes);
    }
    return true;
}

static json_t *describe_job(struct progress *progress)
{
    char time[TIME_MOST_BYTES + 1];
    *time_put_iso(time, NULL, progress->time, &(struct time_text){0}) = '\0';
    json_int_t batch = (json_int_t)progress->batch;
    return json_pack("{s:s, s:I, s:o, s:s?}", "job", buffer_text(&progress->job), "done",
                     batch - progress->is_pending, "pending",
                     progress->is_pending ? json_integer(batch) : json_null(), "batch_time",
                     batch ? time : NULL);
}

static bool write_line(const json_t *object, struct error *error)
{
    char *text = json_dumps(object, JSON_COMPACT);
    struct slice pieces[] = {slice_of(text), SLICE("\n")};
    bool is_written = storage_put("-", (struct storage_content){.pieces = {pieces, 2}}, error);
    free(text);
    return is_written;
}

bool status_write(struct follower *follower, struct error *error)
{
    struct progress *progress = &follower->progress;
    json_t *status = describe_job(progress);
    bool is_good = true;
    if (find_sources(follower)) {
        is_good = add_lanes(follower, status, error);
    } else {
        json_object_set(status, "position", progress->sides[0].position);
        reporter_warn(follower->reporter, "to see the lag too, give the job's SOURCE and options");
    }
    is_good = is_good && write_line(status, error);
    json_decref(status);
    return is_good;
}
