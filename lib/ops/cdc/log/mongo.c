#include "ops/cdc/log/mongo.h"

#include "format/json/members.h"
#include "ops/cdc/log/building.h"
#include "ops/cdc/log/kafka.h"

static struct slice id_name = {"_id", 3};
const struct text_list mongo_key = {&id_name, 1};

/* A whole number is {"$numberLong": "7"} in a document, and may be 7 in Kafka's key. */
static struct value plain_id(struct log *log, struct value id)
{
    struct field_list members = log_inside(log, id);
    if (!value_is_object(&id) || members.count != 1)
        return id;
    struct slice name = members.items->name, digits = value_spelling(&members.items->value);
    bool is_whole =
        slice_equal(name, SLICE("$numberLong")) || slice_equal(name, SLICE("$numberInt"));
    return is_whole && digits.size && number_json_length(digits) == digits.size
               ? value_of(VALUE_NUMBER, digits)
               : id;
}

static struct record row_of_id(struct log *log, struct value id)
{
    struct field field = {id_name, plain_id(log, id)};
    if (value_is_null(&id))
        return (struct record){0};
    return log_record_of(log, &(struct field_list){.items = &field, .count = 1});
}

struct record mongo_row_of_key(struct log *log, struct record key)
{
    if (!key.data)
        return key;
    struct field_list members = log_inside(log, value_of(VALUE_NESTED, record_text(&key)));
    struct value id = log_member(&members, "id");
    return row_of_id(log, id.type == VALUE_STRING ? log_parse(log, id) : id);
}

/* The object in the event's field `name`, which may be null. */
static bool read_object(struct log *log, const struct field_list *fields, const char *name,
                        struct value *object, struct error *error)
{
    struct value value = log_member(fields, name);
    *object = value_is_null(&value) ? value : log_parse(log, value);
    if (value_is_null(&value) || value_is_object(object))
        return true;
    value_error(&value, "is not a document in JSON", error);
    return error_prefix(error, "%s: ", name);
}

static bool read_document(struct log *log, const char *name, struct record *row,
                          struct error *error)
{
    struct value document;
    if (!read_object(log, log_top(log), name, &document, error))
        return false;
    struct field_list fields = log_inside(log, document);
    struct field *id = fields_named(&fields, id_name);
    if (id)
        id->value = plain_id(log, id->value);
    *row = value_is_null(&document) ? (struct record){0} : log_record_of(log, &fields);
    return true;
}

static struct value object_of(struct log *log, const struct field_list *fields)
{
    struct record object = log_record_of(log, fields);
    return value_of(VALUE_NESTED, record_text(&object));
}

static struct slice make_patch(struct log *log, struct value cut, struct value set,
                               struct value unset)
{
    struct field parts[] = {{SLICE("cut"), cut}, {SLICE("set"), set}, {SLICE("unset"), unset}};
    struct value patch = object_of(log, &(struct field_list){.items = parts, .count = 3});
    return value_spelling(&patch);
}

static bool read_description(struct log *log, struct change *change, struct error *error)
{
    struct field_list description = log_inside(log, log_field(log, "updateDescription"));
    struct field_list removed = log_inside(log, log_member(&description, "removedFields"));
    struct field_list cuts = log_inside(log, log_member(&description, "truncatedArrays"));
    struct value set;
    if (!read_object(log, &description, "updatedFields", &set, error))
        return false;
    for (struct field *item = removed.items; item < removed.items + removed.count; item++)
        *item = (struct field){log_text(log, item->value), value_of(VALUE_NUMBER, SLICE("1"))};
    for (struct field *item = cuts.items; item < cuts.items + cuts.count; item++) {
        struct field_list cut = log_inside(log, item->value);
        item->name = log_text(log, log_member(&cut, "field"));
        item->value = log_member(&cut, log_member(&cut, "size").size ? "size" : "newSize");
    }
    change->patch = make_patch(log, object_of(log, &cuts), set, object_of(log, &removed));
    return true;
}

/* Debezium 1 read the oplog, whose update has operators or else is the new document. */
static bool read_oplog_update(struct log *log, struct change *change, struct error *error)
{
    struct value update;
    if (!read_object(log, log_top(log), "patch", &update, error))
        return false;
    struct field_list parts = log_inside(log, update);
    struct value set = fields_remove(&parts, SLICE("$set"));
    struct value unset = fields_remove(&parts, SLICE("$unset"));
    bool has_operators = fields_remove(&parts, SLICE("$v")).size || set.size || unset.size;
    if (!has_operators)
        return read_document(log, "patch", &change->after, error);
    if (parts.count)
        return error_data(error, "patch: only $set and $unset can be applied; set the connector's "
                                 "capture.mode to change_streams_update_full");
    change->patch = make_patch(log, value_null(), set, unset);
    return true;
}

bool mongo_read_rows(struct log *log, struct change *change, struct error *error)
{
    struct record identity;
    change->key = mongo_key;
    if (!read_document(log, "after", &change->after, error) ||
        !read_document(log, "before", &change->before, error) ||
        !read_document(log, "filter", &identity, error))
        return false;
    if (!identity.data)
        identity = change->before.data ? change->before : mongo_row_of_key(log, kafka_key(log));
    if (change->op == CHANGE_DELETE)
        change->before = identity;
    bool needs_identity =
        change->op == CHANGE_DELETE || (change->op == CHANGE_UPDATE && !change->after.data);
    if (needs_identity && !identity.data)
        return error_data(error, "MongoDB's event does not say which document it is of; read "
                                 "the topic with its keys, by kcat -J and --unwrap payload");
    if (change->op != CHANGE_UPDATE || change->after.data)
        return true;
    struct value description = log_field(log, "updateDescription");
    if (value_is_object(&description)) {
        change->after = identity;
        return read_description(log, change, error);
    }
    if (!read_oplog_update(log, change, error))
        return false;
    if (change->patch.size)
        change->after = identity;
    return true;
}
