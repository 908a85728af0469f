/* Fivetran's destination tables: not a log, but rows that say whether and when they were current.
 */
#include "cdc/log.h"

static bool recognises(struct log *log)
{
    return log_has(log, "_fivetran_deleted") || log_has(log, "_fivetran_synced") ||
           log_has(log, "_fivetran_active");
}

static int64_t time_of(struct log *log, const char *name)
{
    bool wanted = log->wants_times;
    log->wants_times = true; /* They order the rows. */
    int64_t time = log_time(log, log_field(log, name), 0);
    log->wants_times = wanted;
    return time;
}

static bool read_record(struct log *log, struct error *error)
{
    static const char *const truths[] = {"false", "true", "f", "t", "0", "1", NULL};
    static struct slice own_key = {"_fivetran_id", 12};
    bool history = log_has(log, "_fivetran_start");
    const char *flag = history ? "_fivetran_active" : "_fivetran_deleted";
    struct value value = log_field(log, flag);
    int truth = history;
    if (!value_is_null(&value) && !log_choose(value, flag, truths, &truth, error))
        return false;
    int64_t synced = time_of(log, "_fivetran_synced"),
            start = history ? time_of(log, "_fivetran_start") : synced,
            end = time_of(log, "_fivetran_end");
    struct change *change = log_add(log, !history && truth % 2 ? CHANGE_DELETE : CHANGE_UPDATE);
    change->flags = CHANGE_BY_TIME;
    change->time = start;
    change->seen = synced;
    change->key = (struct text_list){&own_key, log_has(log, own_key.data)};
    for (const char *const *name = (const char *const[]){"_fivetran_deleted", "_fivetran_synced",
                                                         "_fivetran_start", "_fivetran_end", NULL};
         *name; name++)
        fields_remove(log_top(log), slice_of(*name));
    log_set_flat_row(log, change, "_fivetran_active", true);
    if (!history || truth % 2)
        return true;
    /* A version that has ended is deleted then, unless another starts then or later. */
    struct change version = *change;
    *log_add(log, CHANGE_DELETE) = (struct change){
        CHANGE_DELETE,      version.flags | CHANGE_SNAPSHOT, .before = version.after,
        .key = version.key, .time = MAX(end, start),         .seen = synced};
    return true;
}

const struct log_dialect fivetran_dialect = {"fivetran", recognises, read_record, {NULL}};
