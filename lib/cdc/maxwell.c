/* Maxwell. `old` has only the columns that changed, and a column that is left out is null. */
#include "cdc/log.h"

static bool recognises(struct log *log)
{
    return log_has(log, "database") && log_has(log, "type") && log_has(log, "ts") &&
           !log_has(log, "isDdl") && !log_has(log, "es");
}

/* Rows of one event share a position. The last of a transaction has no offset, and is after all. */
static struct slice position_of(struct log *log)
{
    struct slice position = log_text(log, log_field(log, "position")),
                 offset = log_text(log, log_field(log, "xoffset"));
    return position.size ? log_printf(log, "%.*s:%.*s", SLICE_ARGS(position),
                                      SLICE_ARGS(offset.size ? offset : SLICE("9999999999")))
                         : position;
}

static bool read_record(struct log *log, struct error *error)
{
    static const char *const types[] = {"insert",          "update",
                                        "delete",          "bootstrap-insert",
                                        "bootstrap-start", "bootstrap-complete",
                                        "heartbeat",       "table-create",
                                        "table-alter",     "table-drop",
                                        "database-create", "database-alter",
                                        "database-drop",   NULL};
    enum {
        BOOTSTRAP_ROW = 3
    };
    int type;
    if (!log_choose(log_field(log, "type"), "type", types, &type, error))
        return false;
    if (type > BOOTSTRAP_ROW)
        return true;
    struct change *change =
        log_add(log, type == BOOTSTRAP_ROW ? CHANGE_INSERT : (enum change_op)type);
    struct value data = log_field(log, "data");
    change->schema = log_text(log, log_field(log, "database"));
    change->table = log_text(log, log_field(log, "table"));
    change->key = log_names(log, log_field(log, "primary_key_columns"), NULL);
    change->time = log_time(log, log_field(log, "ts"), SECOND);
    if (type != CHANGE_DELETE)
        change->after = log_record(data);
    if (type == CHANGE_DELETE || type == CHANGE_UPDATE)
        change->before = log_overlay(log, data, log_field(log, "old"));
    if (type == BOOTSTRAP_ROW) {
        change->flags = CHANGE_SNAPSHOT;
        return true;
    }
    change->position = position_of(log);
    change->transaction = log_text(log, log_field(log, "xid"));
    if (!change->transaction.size)
        return true;
    change->flags =
        CHANGE_AWAITS_COMMIT | (log_is(log_field(log, "xoffset"), "0") ? CHANGE_OPENS : 0);
    struct change commit = {CHANGE_COMMIT, .position = change->position, .time = change->time};
    if (log_is(log_field(log, "commit"), "true"))
        *log_add(log, CHANGE_COMMIT) = commit;
    return true;
}

const struct log_dialect maxwell_dialect = {"maxwell", recognises, read_record, {"data"}};
