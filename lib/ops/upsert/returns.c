#include "ops/upsert/returns.h"

void returns_note(struct keyed_table *written, const struct upsert *upsert,
                  const struct map_key *key, enum upsert_effect effect, bool was_written)
{
    if (effect == EFFECT_STALE)
        return;
    if (was_written) {
        struct keyed_row *row = keyed_table_find(written, key);
        if (row)
            row->live = false;
        return;
    }
    if (effect == EFFECT_NONE || (effect != EFFECT_CREATED && !upsert->has_previous))
        return;
    struct row_contents contents = {0};
    if (upsert->has_previous)
        contents.record = upsert->previous;
    struct keyed_row *row = keyed_table_row(written, key, contents.record.size);
    if (!row->live)
        keyed_table_set(written, row, &contents);
    row->live = true;
}

static bool is_current(const struct keyed_row *row, struct upsert *upsert,
                       struct keyed_row *current)
{
    if (!current || !current->live)
        return !row->shape;
    if (!row->shape)
        return false;
    struct record then = keyed_row_contents(row).record, now = upsert_current(upsert, current);
    return record_pair_same(&upsert->pair, &then, &now, (struct text_list){0});
}

/* After shards, the current rows can be gone through but not looked up. */
static uint64_t count_by_current(struct keyed_table *written, struct upsert *upsert)
{
    uint64_t count = 0;
    struct keyed_cursor cursor = {.table = &upsert->table};
    for (struct keyed_row *current; (current = keyed_next(&cursor));) {
        const struct keyed_row *row = keyed_table_find_like(written, current);
        count += row && row->live && !is_current(row, upsert, current);
    }
    return count;
}

uint64_t returns_count(struct keyed_table *written, struct upsert *upsert)
{
    if (written->count && !keyed_table_can_look_up(&upsert->table))
        return count_by_current(written, upsert);
    uint64_t count = 0;
    struct keyed_cursor cursor = {.table = written};
    for (const struct keyed_row *row; (row = keyed_next(&cursor));)
        count += row->live && !is_current(row, upsert, keyed_table_find_like(&upsert->table, row));
    return count;
}
