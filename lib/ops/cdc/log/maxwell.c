/* Maxwell. `old` has only the columns that changed, and a column that is left out is null. */
#include "ops/cdc/log/building.h"

static bool recognises(struct log *log)
{
    return log_has(log, "database") && log_has(log, "type") && log_has(log, "ts") &&
           !log_has(log, "isDdl") && !log_has(log, "es");
}

/* Rows of one event share a position. The last of a transaction has no offset, and is after all. */
static struct slice position_of(struct log *log)
{
    struct slice position = log_text(log, log_field(log, "position"));
    struct slice offset = log_text(log, log_field(log, "xoffset"));
    if (!position.size)
        return position;
    if (!offset.size)
        offset = SLICE("9999999999");
    return log_join(log, position, offset, SLICE(""));
}

static struct change *add(struct log *log, enum change_op op)
{
    struct change *change = log_add(log, op);
    change->schema = log_text(log, log_field(log, "database"));
    change->table = log_text(log, log_field(log, "table"));
    change->key = log_named_key(log, log_top(log), "primary_key_columns", NULL);
    change->time = log_time(log, log_field(log, "ts"), SECOND);
    return change;
}

static void read_change(struct log *log, enum change_op op)
{
    struct change *change = add(log, op);
    struct value data = log_field(log, "data");
    if (op != CHANGE_DELETE)
        change->after = log_record(data);
    if (op != CHANGE_INSERT)
        change->before = log_overlay(log, data, log_field(log, "old"));
    change->position = position_of(log);
    position_read_server(change, log_text(log, log_field(log, "server_id")),
                         log_text(log, log_field(log, "gtid")));
    change->transaction = log_text(log, log_field(log, "xid"));
    if (!change->transaction.size)
        return;
    change->flags |= CHANGE_AWAITS_COMMIT;
    if (log_is(log_field(log, "xoffset"), "0"))
        change->flags |= CHANGE_OPENS;
    if (!log_is(log_field(log, "commit"), "true"))
        return;
    struct change *commit = log_add(log, CHANGE_COMMIT);
    commit->position = log->changes->position;
    commit->time = log->changes->time;
}

static bool read_record(struct log *log, struct error *error)
{
    static const char *const types[] = {"insert",
                                        "update",
                                        "delete",
                                        "bootstrap-insert",
                                        "bootstrap-complete",
                                        "table-drop",
                                        "bootstrap-start",
                                        "heartbeat",
                                        "table-create",
                                        "table-alter",
                                        "database-create",
                                        "database-alter",
                                        "database-drop",
                                        NULL};
    enum {
        BOOTSTRAP_ROW = 3,
        BOOTSTRAP_END,
        TABLE_DROP
    };
    int type;
    if (!log_choose(log_field(log, "type"), "type", types, &type, error))
        return false;
    if (type < BOOTSTRAP_ROW) {
        read_change(log, (enum change_op)type);
    } else if (type == BOOTSTRAP_ROW) {
        struct change *change = add(log, CHANGE_INSERT);
        change->after = log_record(log_field(log, "data"));
        change->flags = CHANGE_SNAPSHOT | CHANGE_WHOLE_SNAPSHOT | CHANGE_END_IS_MARKED;
    } else if (type <= TABLE_DROP) {
        add(log, type == TABLE_DROP ? CHANGE_DROP : CHANGE_SNAPSHOT_END);
    }
    return true;
}

const struct log_dialect maxwell_dialect = {
    .name = "maxwell",
    .recognises = recognises,
    .read = read_record,
    .envelopes = {"data"},
};
