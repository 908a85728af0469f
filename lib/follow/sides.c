/* Opens the sources, and makes each call on all of them. */
#include "follow/follower.h"

#include "follow/kinds.h"
#include "follow/source_names.h"

bool sides_check_state(struct follower *follower, struct error *error)
{
    struct progress *progress = &follower->progress;
    const char *state = follower->config->state;
    if (progress->side_count != follower->side_count)
        return error_usage(error,
                           "%s was made %s -w; a job keeps its sources, so use a new --state",
                           state, progress->side_count > 1 ? "with" : "without");
    for (size_t i = 0; i < follower->side_count; i++) {
        const char *stored = buffer_text(&progress->sides[i].kind);
        const char *given = follower->sides[i].type->name;
        bool is_new_table = strcmp(stored, "files") == 0 && strcmp(given, "table") == 0;
        if (is_new_table && progress->batch)
            return error_data(error,
                              "%s has taken files, and its %s is now a table. If that is the same "
                              "folder, they were read before they were committed, and the job's "
                              "results may be wrong; start it anew, with another --state",
                              state, i ? "-w" : "SOURCE");
        if (is_new_table) { /* The job was started before the table's first commit. */
            json_decref(progress->sides[i].position);
            progress->sides[i].position = NULL;
        } else if (strcmp(stored, given) != 0) {
            return error_data(error,
                              "%s follows a source of the kind %s, and this %s is of the kind %s; "
                              "check its name, or use a new --state",
                              state, stored, i ? "-w" : "SOURCE", given);
        }
    }
    return true;
}

bool sides_choose(struct follower *follower, struct error *error)
{
    const struct follow_config *config = follower->config;
    const struct text_list names[] = {config->sources, config->with};
    struct side *sides = follower->sides;
    follower->side_count = config->with.count ? 2 : 1;
    for (size_t i = 0; i < follower->side_count; i++) {
        sides[i].request = (struct follow_request){
            .config = config, .names = names[i], .reporter = follower->reporter};
        sides[i].type = follow_kind_of(names[i], error);
        if (!sides[i].type)
            return false;
    }
    return follow_check_options(config, sides[0].type, sides[1].type, error);
}

bool sides_open(struct follower *follower, bool only_reads, struct error *error)
{
    static const char *const folders[] = {"source/", "with/"};
    for (size_t i = 0; i < follower->side_count; i++) {
        struct side *side = &follower->sides[i];
        struct side_progress *stored = &follower->progress.sides[i];
        side->first_position = json_incref(stored->position);
        side->request.position = side->first_position;
        side->request.folder = follower_path(follower, folders[i]);
        side->request.only_reads = only_reads;
        side->source = side->type->open(&side->request, error);
        if (!side->source)
            return false;
        stored->kind.size = 0;
        buffer_add(&stored->kind, slice_of(side->type->name));
        json_decref(stored->names);
        stored->names = source_names_store(side->request.names);
    }
    follower->progress.side_count = follower->side_count;
    return true;
}

bool sides_look(struct follower *follower, bool *is_confirmed, struct error *error)
{
    *is_confirmed = true;
    for (size_t i = 0; i < follower->side_count; i++) {
        struct side *side = &follower->sides[i];
        struct follow_source *source = side->source;
        if (!source->type->look(source, error))
            return false;
        bool has_trouble = !source->is_end_confirmed && *source->trouble.message;
        if (has_trouble && !side->has_warned_of_trouble)
            reporter_warn(follower->reporter, "%s; trying again", source->trouble.message);
        side->has_warned_of_trouble = has_trouble;
        *is_confirmed &= source->is_end_confirmed;
    }
    return true;
}

bool sides_note_positions(struct follower *follower)
{
    bool has_moved = false;
    for (size_t i = 0; i < follower->side_count; i++) {
        struct follow_source *source = follower->sides[i].source;
        json_t **stored = &follower->progress.sides[i].position;
        json_t *position = source->type->position(source);
        has_moved |= !json_equal(position, *stored);
        json_decref(*stored);
        *stored = position;
    }
    return has_moved;
}

bool sides_rebuild(struct follower *follower, size_t side, struct batch_file *file,
                   struct error *error)
{
    const struct follow_source_type *type = follower->sides[side].type;
    const struct side_progress *stored = &follower->progress.sides[side];
    struct follow_request request = follower->sides[side].request;
    request.position = stored->position;
    request.only_reads = true;
    if (!type->rebuild)
        return error_data(error, "its source cannot give it twice");
    struct follow_source *source = type->open(&request, error);
    if (!source)
        return false;
    bool is_built = type->look(source, error) && type->rebuild(source, stored->recipe, file, error);
    type->close(source);
    return is_built;
}

bool sides_confirm(struct follower *follower, struct error *error)
{
    for (size_t i = 0; i < follower->side_count; i++) {
        struct follow_source *source = follower->sides[i].source;
        if (source && source->type->confirm && !source->type->confirm(source, error))
            return false;
    }
    return true;
}

void sides_keep_alive(void *follower)
{
    const struct follower *self = follower;
    for (size_t i = 0; i < self->side_count; i++) {
        struct follow_source *source = self->sides[i].source;
        if (source && source->type->keep_alive)
            source->type->keep_alive(source);
    }
}

void sides_close(struct follower *follower)
{
    for (size_t i = 0; i < MOST_SIDES; i++) {
        struct side *side = &follower->sides[i];
        if (side->source)
            side->source->type->close(side->source);
        json_decref(side->first_position);
    }
}
