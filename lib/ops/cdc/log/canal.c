/* Canal. A record has many rows, all values are text, and its only position is a GTID. */
#include "ops/cdc/log/building.h"

static bool recognises(struct log *log)
{
    return log_has(log, "type") && (log_has(log, "isDdl") || log_has(log, "es"));
}

static struct change *add(struct log *log, enum change_op op)
{
    struct change *change = log_add(log, op);
    change->schema = log_text(log, log_field(log, "database"));
    change->table = log_text(log, log_field(log, "table"));
    change->time = log_time(log, log_field(log, "es"), MILLISECOND);
    change->seen = log_time(log, log_field(log, "ts"), MILLISECOND);
    position_read_server(change, SLICE(""), log_text(log, log_field(log, "gtid")));
    return change;
}

static void give_types(struct log *log, struct change *change)
{
    struct field_list types = log_look_inside(log, log_field(log, "mysqlType"));
    for (size_t i = 0; i < types.count; i++)
        log_note_type(log, types.items[i].name, log_text(log, types.items[i].value));
    log_give_types(log, change);
}

static bool read_record(struct log *log, struct error *error)
{
    static const char *const types[] = {"INSERT", "UPDATE", "DELETE",         "TRUNCATE",
                                        "INIT",   "QUERY",  "TIDB_WATERMARK", NULL};
    enum {
        INITIAL_ROWS = 4
    };
    struct value type = log_field(log, "type");
    int op;
    if (log_is(log_field(log, "isDdl"), "true") && !log_is(type, "TRUNCATE")) {
        if (log_is(type, "ERASE") || log_is(type, "RENAME"))
            add(log, CHANGE_DROP);
        return true;
    }
    if (!log_choose(type, "type", types, &op, error))
        return false;
    if (op > INITIAL_ROWS)
        return true;
    struct field_list rows = log_look_inside(log, log_field(log, "data")),
                      old = log_look_inside(log, log_field(log, "old"));
    struct text_list key = log_named_key(log, log_top(log), "pkNames", NULL);
    /* With no rows, one change that has none: a truncate, or else a bad record. */
    for (size_t i = 0; i < MAX(rows.count, 1); i++) {
        struct change *change = add(log, op == INITIAL_ROWS ? CHANGE_INSERT : (enum change_op)op);
        struct value row = i < rows.count ? rows.items[i].value : value_null();
        change->key = key;
        change->evidence.detail = i;
        change->flags |= CHANGE_ALL_COLUMNS;
        if (log->wants_types)
            give_types(log, change);
        if (op == INITIAL_ROWS)
            change->flags |= CHANGE_SNAPSHOT | CHANGE_WHOLE_SNAPSHOT;
        if (op != CHANGE_DELETE)
            change->after = log_record(row);
        if (op == CHANGE_DELETE || op == CHANGE_UPDATE)
            change->before =
                log_overlay(log, row, i < old.count ? old.items[i].value : value_null());
    }
    return true;
}

const struct log_dialect canal_dialect = {
    .name = "canal",
    .recognises = recognises,
    .read = read_record,
    .envelopes = {"data"},
};
