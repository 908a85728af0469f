/* Fivetran's destination tables: not a log, but rows that say whether and when they were current.
 */
#include "ops/cdc/log/building.h"

static bool recognises(struct log *log)
{
    return log_has_marker(log, "_fivetran_deleted") || log_has_marker(log, "_fivetran_synced") ||
           log_has_marker(log, "_fivetran_active");
}

/* The rows are in no order but that of these times, so one that cannot be read is a bad record. */
ALWAYS_INLINE bool take_time(struct log *log, const char *name, int64_t *time, struct error *error)
{
    struct value value = log_remove_marker(log, name);
    *time = log_time(log, value, 0);
    if (*time != TIME_MIN || value_is_null(&value))
        return true;
    struct time_format format = log->time_format;
    int64_t other;
    format.unit = log->context->inputs[0].time_format.unit;
    enum time_result result = time_parse(&format, NULL, &value, &other);
    if (result == TIME_OK || result == TIME_UNBOUNDED)
        return true;
    time_explain(&format, &value, result, error);
    return error_prefix(error, "%s: ", name);
}

ALWAYS_INLINE bool take_truth(struct log *log, const char *name, bool *truth, struct error *error)
{
    return log_read_truth(log_remove_marker(log, name), name, truth, error);
}

/* A table with no key of its own gets _fivetran_id. */
static struct text_list own_key(struct log *log)
{
    struct text_list key = {0};
    const struct field_list *top = log_top(log);
    for (size_t i = 0; i < top->count; i++)
        if (slice_equal_ignoring_case(top->items[i].name, SLICE("_fivetran_id")))
            arena_append(log->arena, &key, arena_copy(log->arena, top->items[i].name));
    return key;
}

static bool read_record(struct log *log, struct error *error)
{
    bool is_history = log_has_marker(log, "_fivetran_start");
    bool is_deleted = false, is_active = true;
    int64_t synced, start, end;
    if (!take_truth(log, "_fivetran_deleted", &is_deleted, error) ||
        !take_truth(log, "_fivetran_active", &is_active, error) ||
        !take_time(log, "_fivetran_synced", &synced, error) ||
        !take_time(log, "_fivetran_start", &start, error) ||
        !take_time(log, "_fivetran_end", &end, error))
        return false;
    struct change *change = log_add(log, !is_history && is_deleted ? CHANGE_DELETE : CHANGE_UPDATE);
    change->flags = CHANGE_BY_TIME;
    change->time = is_history ? start : synced;
    change->seen = synced;
    change->key = own_key(log);
    log_set_flat_row(log, change);
    if (!is_history || is_active)
        return true;

    /* A version that has ended is deleted then, unless another starts then or later. */
    struct change version = *change;
    struct change *ending = log_add(log, CHANGE_DELETE);
    ending->flags = version.flags | CHANGE_SNAPSHOT;
    ending->before = version.after;
    ending->key = version.key;
    ending->time = MAX(end, start);
    ending->seen = synced;
    return true;
}

const struct log_dialect fivetran_dialect = {
    .name = "fivetran",
    .recognises = recognises,
    .read = read_record,
};
