/* AWS DMS: {data, metadata} from Kafka or Kinesis, and flat rows with an Op column from S3. */
#include "ops/cdc/log/building.h"

/* Debezium's envelope may lead with an `op` too, in lower case. */
static bool leads_with_op(struct log *log)
{
    const struct field_list *top = log_top(log);
    if (!top->count || !slice_equal_ignoring_case(top->items[0].name, SLICE("Op")) ||
        top->items[0].value.size != 1)
        return false;
    char letter = *top->items[0].value.data;
    if (strchr("IUD", letter))
        return true;
    return strchr("iud", letter) && !debezium_dialect.recognises(log);
}

static bool recognises(struct log *log)
{
    struct field_list metadata = log_look_inside(log, log_field(log, "metadata"));
    return leads_with_op(log) || log_member(&metadata, "record-type").type != VALUE_MISSING;
}

/* A full load has no Op. Its timestamp is that of the transfer, so times cannot order the rows. */
static bool read_flat(struct log *log, struct error *error)
{
    static const char *const ops[] = {"I", "U", "D", NULL};
    struct value sequence = log_remove_marker(log, "AR_H_CHANGE_SEQ");
    struct value op = log_remove_marker(log, "Op");
    int index = CHANGE_INSERT;
    if (!value_is_null(&op) && !log_choose(op, "Op", ops, &index, error))
        return false;
    struct change *change = log_add(log, (enum change_op)index);
    change->position = log_text(log, sequence);
    bool is_of_load = value_is_null(&op) || sequence.type != VALUE_MISSING;
    if (index == CHANGE_INSERT && !change->position.size)
        change->flags = CHANGE_SNAPSHOT | (is_of_load ? CHANGE_WHOLE_SNAPSHOT : 0);
    change->time = log_time(log, log_marker(log, "AR_H_COMMIT_TIMESTAMP"), 0);
    log_set_flat_row(log, change);
    return true;
}

static bool is_before_image(const struct field_list *all, const struct field *field)
{
    return slice_starts_with(field->name, SLICE("BI_")) &&
           fields_named(all, slice_from(field->name, 3));
}

/* A transformation may put the old row among the new one's columns, as BI_NAME. */
static void split_before_image(struct log *log, struct change *change, struct value data)
{
    struct field_list all = log_look_inside(log, data);
    size_t first = 0;
    while (first < all.count && !is_before_image(&all, &all.items[first]))
        first++;
    if (first == all.count) {
        change->after = log_record(data);
        change->before = log_record(log_field(log, "before-image"));
        return;
    }
    struct field_list after = log_inside(log, data), before = log_inside(log, data);
    after.count = before.count = 0;
    for (const struct field *field = all.items; field < all.items + all.count; field++) {
        if (is_before_image(&all, field))
            before.items[before.count++] = (struct field){slice_from(field->name, 3), field->value};
        else
            after.items[after.count++] = *field;
    }
    change->after = log_row_of(log, &after);
    change->before = log_row_of(log, &before);
}

static bool read_record(struct log *log, struct error *error)
{
    static const char *const operations[] = {"insert", "update",     "delete", "truncate-table",
                                             "load",   "drop-table", NULL};
    static const enum change_op ops[] = {CHANGE_INSERT,   CHANGE_UPDATE, CHANGE_DELETE,
                                         CHANGE_TRUNCATE, CHANGE_INSERT, CHANGE_TRUNCATE};
    struct field_list metadata = log_look_inside(log, log_field(log, "metadata"));
    struct value type = log_member(&metadata, "record-type"), data = log_field(log, "data");
    int index;
    if (type.type == VALUE_MISSING && log->has_envelopes)
        return error_data(error,
                          "metadata: no such field, so this is not like the records before it");
    if (type.type == VALUE_MISSING)
        return read_flat(log, error);
    log->has_envelopes = true;
    if (!log_choose(log_member(&metadata, "operation"), "metadata.operation", operations, &index,
                    error))
        return log_is(type, "control");
    struct change *change = log_add(log, ops[index]);
    change->schema = log_text(log, log_member(&metadata, "schema-name"));
    change->table = log_text(log, log_member(&metadata, "table-name"));
    change->seen = log_time(log, log_member(&metadata, "timestamp"), 0);
    change->time = log_time(log, log_member(&metadata, "commit-timestamp"), 0);
    if (log_is(log_member(&metadata, "operation"), "load"))
        change->flags = CHANGE_SNAPSHOT | CHANGE_WHOLE_SNAPSHOT;
    if (change->op == CHANGE_DELETE)
        change->before = log_record(data);
    else
        split_before_image(log, change, data);
    if (change->op == CHANGE_INSERT)
        change->before = (struct record){0};
    return true;
}

const struct log_dialect dms_dialect = {
    .name = "dms",
    .recognises = recognises,
    .read = read_record,
    .envelopes = {"data"},
};
