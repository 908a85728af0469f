/* What has changed in the source since each rollup was built, and so what is to be read. */
#include "ops/metric/update.h"

#include <stdlib.h>

#include "base/uuid.h"
#include "format/json/members.h"
#include "ops/table/difference.h"

#define PART_FIELD "etide part"

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct stretch *)a)->first, ((const struct stretch *)b)->first);
}

static size_t join_stretches(struct stretch *stretches, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(stretches, count, sizeof *stretches, by_start);
    for (size_t i = 0; i < count; i++) {
        if (kept && stretches[i].first <= stretches[kept - 1].end)
            stretches[kept - 1].end = MAX(stretches[kept - 1].end, stretches[i].end);
        else
            stretches[kept++] = stretches[i];
    }
    return kept;
}

static void touch(struct target *target, int64_t first, int64_t last)
{
    struct grain *grain = &target->stored.grain;
    if (target->touched_count == target->touched_capacity) {
        target->touched_count = join_stretches(target->touched, target->touched_count);
        ARRAY_RESERVE(target->touched, target->touched_capacity, target->touched_count * 2 + 1);
    }
    int64_t start = grain_start(grain, grain_period(grain, first));
    target->touched[target->touched_count++] =
        (struct stretch){start, grain_end(grain, grain_period(grain, last))};
}

bool target_is_touched(const struct target *target, int64_t first, int64_t last)
{
    size_t low = 0;
    for (size_t high = target->touched_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (target->touched[middle].end <= first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < target->touched_count && target->touched[low].first <= last;
}

static void settle_touched(struct target *target)
{
    struct grain *grain = &target->stored.grain;
    target->touched_count = join_stretches(target->touched, target->touched_count);
    for (size_t i = 0; i < target->touched_count; i++) {
        int64_t first = grain_period(grain, target->touched[i].first);
        target->recomputed +=
            (uint64_t)(grain_period(grain, target->touched[i].end - 1) - first + 1);
    }
}

static bool decide(struct update *update, struct target *target, struct error *error)
{
    struct error reason = {.message = "--full was given"};
    enum stored_status status = stored_open(&target->stored, error);
    if (status == STORED_NEWER && !update->config->full)
        return error_data(error,
                          "%s is from a newer etide, and was left as it is; use that release, or "
                          "replace it with --full",
                          target->stored.path);
    if (status != STORED_USABLE)
        reason = *error;
    enum origin_change change = ORIGIN_UNTRACEABLE;
    if (status == STORED_USABLE && !update->config->full)
        change = stored_compare(&target->stored, update->reading, &reason);
    target->action = TARGET_BUILT;
    if (change == ORIGIN_SAME)
        target->action = TARGET_FRESH;
    else if (change == ORIGIN_CHANGED)
        target->action = TARGET_UPDATED;
    target->version = tree_integer_at(stored_part(&target->stored, "source"), "version", -1);
    if (change != ORIGIN_SAME)
        target->reason = arena_copy(&update->origin->model->arena, slice_of(reason.message));
    if (target->action == TARGET_BUILT)
        state_file_close(&target->stored.file);
    return true;
}

/* The first and last time in a file when the target was built. False if none of it counted. */
static bool former_times(const struct target *target, struct slice name, int64_t *first,
                         int64_t *last)
{
    const json_t *times =
        json_object_getn(stored_part(&target->stored, "file_times"), name.data, name.size);
    *first = json_integer_value(json_array_get(times, 0));
    *last = json_integer_value(json_array_get(times, 1));
    return times;
}

static void plan_files(struct update *update)
{
    const struct origin_state *origin = update->origin;
    int64_t first, last;
    const json_t *times;
    for (struct target *target = update->targets; target < update->targets + update->count;
         target++) {
        EACH_MEMBER (stored_part(&target->stored, "file_times"), times) {
            if (origin_has_file(origin, stored_part(&target->stored, "source"), MEMBER_NAME))
                json_object_set(update->file_times, MEMBER_NAME.data, (json_t *)times);
            else if (former_times(target, MEMBER_NAME, &first, &last))
                touch(target, first, last);
        }
        settle_touched(target);
    }
    for (size_t i = 0; i < origin->names.count; i++) {
        bool is_needed = false;
        for (const struct target *target = update->targets;
             target < update->targets + update->count; target++)
            is_needed |= !origin_has_file(origin, stored_part(&target->stored, "source"),
                                          origin->names.items[i]) ||
                         (former_times(target, origin->names.items[i], &first, &last) &&
                          target_is_touched(target, first, last));
        if (is_needed)
            facts_add_file(&update->facts, &origin->files.items[i]);
    }
    update->files_read = update->facts.files.count;
}

struct replay {
    struct table_difference difference;
    struct update *update;
    int64_t since;
    struct value part;
    struct buffer digits, row;
    struct field_list fields;
};

static struct constants part_of(struct replay *replay, int64_t version)
{
    static struct slice name = {PART_FIELD, sizeof PART_FIELD - 1};
    replay->digits.size = 0;
    buffer_add_integer(&replay->digits, version);
    replay->part = value_of(VALUE_NUMBER, buffer_slice(&replay->digits));
    return (struct constants){{&name, 1}, &replay->part};
}

/* A row whose time cannot be read was never counted. */
static bool take_change(struct table_difference *difference, struct slice row, char op,
                        struct error *error)
{
    struct replay *replay = (struct replay *)difference;
    struct update *update = replay->update;
    struct time_format format = update->context->inputs[0].time_format;
    int64_t time = 0;
    if (op != 'd')
        return table_source_add_row(difference->source, row, part_of(replay, replay->since), error);
    if (update->facts.source->time.data) {
        replay->row.size = 0;
        buffer_printf(&replay->row, "%.*s}", SLICE_ARGS(row));
        fields_clear(&replay->fields);
        json_add_members(&replay->fields, buffer_slice(&replay->row));
        struct value value = fields_at_path(&replay->fields, update->facts.source->time);
        format.also_auto = true;
        if (value_is_null(&value) || time_parse(&format, NULL, &value, &time) != TIME_OK)
            return true;
    }
    for (struct target *target = update->targets; target < update->targets + update->count;
         target++)
        if (target->action == TARGET_UPDATED && target->version == replay->since)
            touch(target, time, time);
    return true;
}

static bool queue_files(struct replay *replay, const struct file_set *files, int64_t version,
                        struct error *error)
{
    struct update *update = replay->update;
    const struct data_file *file;
    EACH_FILE (files, file) {
        if (!facts_may_have(&update->facts, file))
            continue;
        update->files_read++;
        if (!table_source_add_file(update->origin->table, file, part_of(replay, version), error))
            return false;
    }
    return true;
}

/* A file that leaves one side of `net` with the rows that it came with was never there. */
static void add_to_side(struct file_set *side, struct file_set *other, const struct file_set *files)
{
    const struct data_file *file;
    EACH_FILE (files, file) {
        if (data_file_same_rows(file, SAME_FILE_IN(other)))
            file_set_remove(other, file->name);
        else if (!SAME_FILE_IN(side))
            file_set_put(side, file->name, file);
        else /* Restored after a compaction: it counts twice, under any other name. */
            file_set_put(side, slice_of(uuid_random().text), file);
    }
}

/* The commits are taken as one, so a row that came and went, perhaps a bad one, is never read. */
static bool replay_since(struct replay *replay, struct error *error)
{
    struct update *update = replay->update;
    const struct table_snapshot *now = &update->origin->table->snapshot;
    struct table_snapshot past = {.folder = now->folder, .format = now->format};
    struct table_step net = {0};
    bool replayed = table_snapshot_load(&past, replay->since, error);
    while (replayed && past.version < now->version) {
        struct table_step step;
        replayed = table_snapshot_step(&past, &step, error);
        add_to_side(&net.removed, &net.added, &step.removed);
        add_to_side(&net.added, &net.removed, &step.added);
        table_step_release(&step);
    }
    size_t removed = file_set_count(&net.removed);
    update->files_read += removed ? removed + file_set_count(&net.added) : 0;
    replayed = replayed && (removed ? table_difference_run(&replay->difference, &net, error)
                                    : queue_files(replay, &net.added, replay->since, error));
    table_step_release(&net);
    table_snapshot_release(&past);
    return replayed;
}

static bool replay_commits(struct replay *replay, struct error *error)
{
    const struct update *update = replay->update;
    for (const struct target *target = update->targets; target < update->targets + update->count;
         target++) {
        bool is_first = target->action == TARGET_UPDATED;
        for (const struct target *other = update->targets; other < target; other++)
            is_first &= other->action != TARGET_UPDATED || other->version != target->version;
        replay->since = target->version;
        if (is_first && !replay_since(replay, error))
            return false;
    }
    return true;
}

/* Of the table as it is now, the files that may have a period which some target has dropped. */
static bool queue_touched(struct replay *replay, struct error *error)
{
    struct update *update = replay->update;
    struct stretch *all = NULL;
    size_t count = 0, capacity = 0;
    for (struct target *target = update->targets; target < update->targets + update->count;
         target++) {
        settle_touched(target);
        ARRAY_RESERVE(all, capacity, count + target->touched_count + 1);
        if (target->action == TARGET_BUILT)
            all[count++] = (struct stretch){TIME_MIN, TIME_MAX};
        for (size_t i = 0; i < target->touched_count; i++)
            all[count++] = target->touched[i];
    }
    bool queued = facts_limit(&update->facts, all, join_stretches(all, count), error) &&
                  queue_files(replay, &update->origin->table->snapshot.files, -1, error);
    memory_free(all);
    return queued;
}

static bool plan_table(struct update *update, struct error *error)
{
    struct table_source *table = update->origin->table;
    struct replay replay = {{table, .take = take_change}, .update = update};
    update->part_column =
        request_column(context_request(update->context, update->facts.input),
                       (struct column){SLICE(PART_FIELD), COLUMN_NUMBER, NEED_OPTIONAL});
    bool planned = facts_plan_table(&update->facts, error) && replay_commits(&replay, error) &&
                   queue_touched(&replay, error);

    buffer_release(&replay.digits);
    buffer_release(&replay.row);
    fields_release(&replay.fields);
    return planned;
}

bool update_plan(struct update *update, struct error *error)
{
    bool are_all_fresh = true;
    for (struct target *target = update->targets; target < update->targets + update->count;
         target++) {
        if (!decide(update, target, error))
            return false;
        if (target->action != TARGET_FRESH)
            facts_feed(&update->facts, &target->cube);
        are_all_fresh &= target->action == TARGET_FRESH;
    }
    if (!are_all_fresh && !joiner_open(&update->facts.joiner, error))
        return false;
    if (update->origin->table)
        return plan_table(update, error);
    plan_files(update);
    return true;
}
