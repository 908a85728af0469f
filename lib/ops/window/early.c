/* --early: the open windows are sorted by end, key and start, and then written one by one. */
#include "ops/window/engine.h"

#include "value/key.h"

struct listing {
    struct engine *engine;
    struct sorter windows; /* Each has its key's bytes as its value. */
    struct buffer key;
};

static bool list_window(void *context, const struct group *group, struct bounds bounds,
                        struct error *error)
{
    struct listing *listing = context;
    struct slice key = keyed_row_key(group_row(group));
    listing->key.size = 0;
    sort_key_add_time(&listing->key, bounds.end);
    key_add_text(&listing->key, key);
    sort_key_add_time(&listing->key, bounds.start);
    return sorter_add(&listing->windows, buffer_slice(&listing->key), key, error);
}

static bool list_group(void *context, struct keyed_row *row, struct error *error)
{
    struct listing *listing = context;
    struct engine *engine = listing->engine;
    return engine->type->each_open(engine, keyed_row_payload(row), list_window, listing, error);
}

static bool write_listed(struct engine *engine, const struct sorter *windows, struct error *error)
{
    struct bounds bounds = {.start = sort_key_time(slice_end(windows->key) - sizeof(int64_t)),
                            .end = sort_key_time(windows->key.data)};
    struct map_key key = map_key_of(windows->value);
    struct group *group = groups_find(&engine->groups, &key);
    if (group && !engine->type->write_early(engine, group, bounds, error))
        return false;
    return workspace_relieve(&engine->context->workspace, error);
}

bool early_write_all(struct engine *engine, struct error *error)
{
    struct listing listing = {.engine = engine, .windows.workspace = &engine->context->workspace};
    struct sorter *windows = &listing.windows;
    bool written = keyed_table_each(&engine->groups.table, list_group, &listing, error) &&
                   sorter_finish(windows, error);
    while (written && windows->has_item)
        written = write_listed(engine, windows, error) && sorter_advance(windows, error);
    sorter_release(windows);
    buffer_release(&listing.key);
    return written;
}
