/* wal2json: format 1, a transaction to a record, and format 2, a change to a record. */
#include "ops/cdc/log/building.h"

static bool recognises(struct log *log)
{
    struct value action = log_field(log, "action");
    return log_field(log, "change").type == VALUE_NESTED ||
           (action.size == 1 && strchr("BCIUDTM", *action.data));
}

static struct change *add(struct log *log, enum change_op op, const struct field_list *members)
{
    struct change *change = log_add(log, op);
    change->flags = CHANGE_FRAMED | CHANGE_INTERLEAVES | CHANGE_ALL_COLUMNS;
    if (op == CHANGE_UPDATE)
        change->flags |= CHANGE_PARTIAL;
    change->schema = log_text(log, log_member(members, "schema"));
    change->table = log_text(log, log_member(members, "table"));
    change->transaction = log_text(log, log_field(log, "xid"));
    change->time = log_repeated_time(log, log_field(log, "timestamp"));
    change->position = log_text(log, log_field(log, "lsn"));
    if (op != CHANGE_COMMIT)
        return change;
    struct slice next = log_text(log, log_field(log, "nextlsn"));
    change->commit_start = change->position;
    if (next.size)
        change->position = next;
    return change;
}

/* From [{"name": ..., "value": ...}] */
static struct record row_of_columns(struct log *log, struct value columns)
{
    if (columns.type != VALUE_NESTED)
        return (struct record){0};
    struct field_list fields = log_inside(log, columns);
    for (size_t i = 0; i < fields.count; i++) {
        struct field_list column = log_look_inside(log, fields.items[i].value);
        fields.items[i] = (struct field){log_text(log, log_member(&column, "name")),
                                         log_member(&column, "value")};
        if (log->wants_types)
            log_note_type(log, fields.items[i].name, log_text(log, log_member(&column, "type")));
    }
    return fields.count ? log_row_of(log, &fields) : (struct record){0};
}

static bool read_format_2(struct log *log, struct error *error)
{
    static const char *const actions[] = {"I", "U", "D", "T", "B", "C", "M", NULL};
    int op;
    if (!log_choose(log_field(log, "action"), "action", actions, &op, error))
        return false;
    if (op > CHANGE_COMMIT)
        return true;
    struct change *change = add(log, (enum change_op)op, log_top(log));
    if (op >= CHANGE_BEGIN)
        return true;
    change->after = row_of_columns(log, log_field(log, "columns"));
    change->before = row_of_columns(log, log_field(log, "identity"));
    log_give_types(log, change);
    change->key = log_named_key(log, log_top(log), "pk", "name");
    if (op != CHANGE_TRUNCATE)
        return true;
    struct field_list also = log_look_inside(log, log_field(log, "also"));
    for (size_t i = 0; i < also.count; i++) {
        struct field_list table = log_look_inside(log, also.items[i].value);
        add(log, CHANGE_TRUNCATE, &table);
    }
    return true;
}

/* From parallel arrays. */
static bool row_of_arrays(struct log *log, const struct field_list *members, const char *names_name,
                          const char *values_name, struct record *row, struct error *error)
{
    struct text_list names = log_names(log, log_member(members, names_name), NULL);
    struct field_list fields = log_inside(log, log_member(members, values_name));
    if (names.count != fields.count)
        return error_data(error, "%s and %s differ in length", names_name, values_name);
    for (size_t i = 0; i < fields.count; i++)
        fields.items[i].name = names.items[i];
    if (fields.count)
        *row = log_row_of(log, &fields);
    return true;
}

static void note_types(struct log *log, const struct field_list *members, const char *names_name,
                       const char *types_name)
{
    if (!log->wants_types)
        return;
    struct text_list names = log_names(log, log_member(members, names_name), NULL);
    struct text_list types = log_names(log, log_member(members, types_name), NULL);
    for (size_t i = 0; i < MIN(names.count, types.count); i++)
        log_note_type(log, names.items[i], types.items[i]);
}

static bool read_format_1(struct log *log, struct error *error)
{
    static const char *const kinds[] = {"insert", "update", "delete", "truncate", "message", NULL};
    struct field_list items = log_look_inside(log, log_field(log, "change"));
    add(log, CHANGE_BEGIN, log_top(log));
    for (size_t i = 0; i < items.count; i++) {
        struct field_list members = log_look_inside(log, items.items[i].value);
        struct field_list old = log_look_inside(log, log_member(&members, "oldkeys")),
                          key = log_look_inside(log, log_member(&members, "pk"));
        int op;
        if (!log_choose(log_member(&members, "kind"), "kind", kinds, &op, error))
            return false;
        if (op > CHANGE_TRUNCATE)
            continue;
        struct change *change = add(log, (enum change_op)op, &members);
        change->flags |= CHANGE_NO_TRUNCATES;
        change->key = log_named_key(log, &key, "pknames", NULL);
        if (!row_of_arrays(log, &members, "columnnames", "columnvalues", &change->after, error) ||
            !row_of_arrays(log, &old, "keynames", "keyvalues", &change->before, error))
            return false;
        note_types(log, &members, "columnnames", "columntypes");
        note_types(log, &old, "keynames", "keytypes");
        log_give_types(log, change);
    }
    struct change *commit = add(log, CHANGE_COMMIT, log_top(log));
    if (!items.count)
        commit->flags |= CHANGE_NO_TRUNCATES;
    return true;
}

static bool read_record(struct log *log, struct error *error)
{
    return log_has(log, "change") ? read_format_1(log, error) : read_format_2(log, error);
}

const struct log_dialect wal2json_dialect = {
    .name = "wal2json",
    .recognises = recognises,
    .read = read_record,
    .envelopes = {"columns", "change"},
};
