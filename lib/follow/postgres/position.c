#include "follow/postgres/position.h"

#include <stdio.h>

#include "follow/postgres/lsn.h"
#include "format/json/tree.h"

bool slot_name_is_valid(struct slice name)
{
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        if (!(c >= 'a' && c <= 'z') && !is_digit(c) && c != '_')
            return false;
    }
    return name.size && name.size < SLOT_NAME_SIZE;
}

void slot_position_init(struct slot_position *position, const char *slot)
{
    *position = (struct slot_position){.takes_snapshots = true, .tables = json_object()};
    snprintf(position->slot, sizeof position->slot, "%s", slot);
    snprintf(position->temporary_slot, sizeof position->temporary_slot, "efollow_%s",
             uuid_random().text);
    for (char *dash; (dash = strchr(position->temporary_slot, '-'));)
        *dash = '_';
}

static bool read_text(const json_t *tree, const char *name, char *text, size_t room)
{
    struct slice found = tree_text_at(tree, name);
    snprintf(text, room, "%s", found.data);
    return found.size < room;
}

static bool read_count(const json_t *tree, const char *name, uint64_t *count)
{
    int64_t found = tree_integer_at(tree, name, -1);
    *count = (uint64_t)found;
    return found >= 0;
}

static bool read_names(struct slot_position *position, const json_t *tree)
{
    return read_text(tree, "slot", position->slot, SLOT_NAME_SIZE) &&
           read_text(tree, "temporary_slot", position->temporary_slot, SLOT_NAME_SIZE) &&
           read_text(tree, "system", position->server.system, sizeof position->server.system) &&
           slot_name_is_valid(slice_of(position->slot)) &&
           slot_name_is_valid(slice_of(position->temporary_slot));
}

/* It is optional. */
static bool read_landmark(struct landmark *landmark, const json_t *tree)
{
    if (!json_object_get(tree, "last_commit"))
        return true;
    landmark->checksum = tree_integer_at(tree, "last_checksum", -1);
    return lsn_read(tree_text_at(tree, "last_commit"), &landmark->lsn) && landmark->checksum >= 0;
}

static bool read_progress(struct log_progress *progress, const json_t *tree)
{
    if (!read_landmark(&progress->last, tree) ||
        !lsn_read(tree_text_at(tree, "lsn"), &progress->lsn) ||
        !lsn_read(tree_text_at(tree, "open_commit"), &progress->open_commit) ||
        !read_count(tree, "open_lines", &progress->open_lines))
        return false;
    return progress->open_lines ? progress->open_commit >= progress->lsn : !progress->open_commit;
}

static bool read_snapshot(struct snapshot_file *snapshot, const json_t *tree)
{
    snapshot->copy.checksum = (uint64_t)tree_integer_at(tree, "snapshot_checksum", 0);
    return lsn_read(tree_text_at(tree, "snapshot_lsn"), &snapshot->lsn) &&
           read_count(tree, "snapshot_size", &snapshot->copy.size) &&
           read_count(tree, "snapshot_offset", &snapshot->copy.offset) &&
           snapshot->copy.offset <= snapshot->copy.size;
}

bool slot_position_read(struct slot_position *position, const json_t *tree)
{
    const json_t *takes_snapshots = json_object_get(tree, "takes_snapshots");
    *position = (struct slot_position){
        .takes_snapshots = json_is_true(takes_snapshots),
        .slots_made = tree_integer_at(tree, "slots_made", -1),
        .server.database = tree_integer_at(tree, "database", -1),
        .server.timeline = tree_integer_at(tree, "timeline", -1),
        .tables = json_deep_copy(json_object_get(tree, "tables")),
        .next_tables = json_deep_copy(json_object_get(tree, "next_tables")),
    };
    if (position->slots_made < 0 || position->slots_made > INT32_MAX ||
        position->server.database < 0 || position->server.timeline < 0)
        return false;
    if (position->next_tables && !json_is_object(position->next_tables))
        return false;
    return json_is_boolean(takes_snapshots) && json_is_object(position->tables) &&
           read_names(position, tree) && read_progress(&position->progress, tree) &&
           lsn_read(tree_text_at(tree, "next_lsn"), &position->next_lsn) &&
           read_snapshot(&position->snapshot, tree);
}

static void write_lsn(json_t *tree, const char *name, uint64_t lsn)
{
    json_object_set_new(tree, name, json_string(lsn_spell(lsn).text));
}

static void write_count(json_t *tree, const char *name, uint64_t count)
{
    json_object_set_new(tree, name, json_integer((json_int_t)count));
}

json_t *slot_position_write(const struct slot_position *position)
{
    json_t *tree = json_object();
    json_object_set_new(tree, "slot", json_string(position->slot));
    json_object_set_new(tree, "temporary_slot", json_string(position->temporary_slot));
    json_object_set_new(tree, "takes_snapshots", json_boolean(position->takes_snapshots));
    json_object_set_new(tree, "slots_made", json_integer(position->slots_made));
    json_object_set_new(tree, "system", json_string(position->server.system));
    json_object_set_new(tree, "database", json_integer(position->server.database));
    json_object_set_new(tree, "timeline", json_integer(position->server.timeline));
    write_lsn(tree, "lsn", position->progress.lsn);
    write_lsn(tree, "open_commit", position->progress.open_commit);
    write_count(tree, "open_lines", position->progress.open_lines);
    write_lsn(tree, "last_commit", position->progress.last.lsn);
    write_count(tree, "last_checksum", (uint64_t)position->progress.last.checksum);
    json_object_set_new(tree, "tables", json_deep_copy(position->tables));
    if (position->next_tables)
        json_object_set_new(tree, "next_tables", json_deep_copy(position->next_tables));
    write_lsn(tree, "next_lsn", position->next_lsn);
    write_lsn(tree, "snapshot_lsn", position->snapshot.lsn);
    write_count(tree, "snapshot_size", position->snapshot.copy.size);
    write_count(tree, "snapshot_offset", position->snapshot.copy.offset);
    write_count(tree, "snapshot_checksum", position->snapshot.copy.checksum);
    return tree;
}

void slot_position_release(struct slot_position *position)
{
    json_decref(position->tables);
    json_decref(position->next_tables);
    *position = (struct slot_position){0};
}
