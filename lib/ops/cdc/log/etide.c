/* The tools' own changes: flat records with `_op`, as ediff, ewindow and --changes write them. */
#include "ops/cdc/log/building.h"

static bool recognises(struct log *log)
{
    return log_has_marker(log, "_op");
}

static bool read_record(struct log *log, struct error *error)
{
    static const char *const ops[] = {"c", "u", "d", NULL};
    int op;
    if (!log_choose(log_remove_marker(log, "_op"), "_op", ops, &op, error))
        return false;
    struct change *change = log_add(log, (enum change_op)op);
    change->time = log_time(log, log_field(log, "valid_from"), 0);
    change->seen = log_time(log, log_field(log, "available_at"), 0);
    log_set_flat_row(log, change);
    return true;
}

const struct log_dialect etide_dialect = {
    .name = "etide",
    .recognises = recognises,
    .read = read_record,
};
