/* Oracle GoldenGate's JSON. An update may hold only the columns that changed. */
#include "ops/cdc/log/building.h"

static bool recognises(struct log *log)
{
    return log_has(log, "op_type") && log_has(log, "table");
}

static bool read_record(struct log *log, struct error *error)
{
    static const char *const types[] = {"I", "U", "D", "T", NULL};
    int op;
    if (!log_choose(log_field(log, "op_type"), "op_type", types, &op, error))
        return false;
    struct change *change = log_add(log, (enum change_op)op);
    struct slice name = log_text(log, log_field(log, "table"));
    const char *dot = memrchr(name.data, '.', name.size);
    change->schema = slice_between(name.data, dot ? dot : name.data);
    change->table = dot ? slice_between(dot + 1, slice_end(name)) : name;
    change->flags = op == CHANGE_UPDATE ? CHANGE_PARTIAL : 0;
    change->after = log_record(log_field(log, "after"));
    change->before = log_record(log_field(log, "before"));
    change->key = log_named_key(log, log_top(log), "primary_keys", NULL);
    change->position = log_text(log, log_field(log, "pos"));
    change->time = log_time(log, log_field(log, "op_ts"), 0);
    change->seen = log_time(log, log_field(log, "current_ts"), 0);
    return true;
}

const struct log_dialect ogg_dialect = {
    .name = "ogg",
    .recognises = recognises,
    .read = read_record,
    .envelopes = {"after"},
};
