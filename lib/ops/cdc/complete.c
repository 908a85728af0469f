/* Fills in what a change leaves unsaid of its new row: columns that are left out, stand-ins for
 * unchanged values, or all but the fields that a patch names. */
#include "format/json/members.h"
#include "format/json/write.h"
#include "ops/cdc/edit.h"
#include "ops/cdc/log/mongo.h"
#include "ops/cdc/log/placeholder.h"

/* Writes `after`, with the values that it leaves unsaid taken from `known`. A stored row gives a
 * partial one its order of columns. An old row may have nulls for the columns that it omits. */
static struct record fill_from(struct edit *edit, struct record after, const struct record *known,
                               bool is_stored)
{
    struct replica *replica = edit->replica;
    struct record_pair *pair = &replica->pair;
    bool partial = edit->change->flags & CHANGE_PARTIAL, known_first = partial && is_stored;
    if (!known->data)
        return after;
    if (known_first)
        record_pair_load(pair, known, &after);
    else
        record_pair_load(pair, &after, known);
    struct field *new = known_first ? pair->right.items : pair->left.items;
    const struct field *old = known_first ? pair->left.items : pair->right.items;
    size_t count = 0;
    for (size_t i = 0; i < pair->left.count; i++) {
        bool is_unsaid =
            partial ? new[i].value.type == VALUE_MISSING : is_placeholder(&new[i].value);
        bool is_known = partial || is_stored ? old[i].value.type != VALUE_MISSING
                                             : !value_is_null(&old[i].value);
        if (is_unsaid && is_known)
            new[i].value = old[i].value;
        if (new[i].value.type != VALUE_MISSING)
            new[count++] = new[i];
    }
    replica->text.size = 0;
    json_write_object(&replica->text, new, count);
    return edit_copy(replica, record_of_json(buffer_slice(&replica->text)));
}

static size_t count_fields(struct replica *replica, const struct record *record)
{
    fields_clear(&replica->fields);
    if (record->data)
        fields_add_record(&replica->fields, record);
    return replica->fields.count;
}

/* Only an old row with every column shows that the update left nothing out. */
static void doubt_partial_row(struct edit *edit)
{
    struct replica *replica = edit->replica;
    const struct change *change = edit->change;
    if (count_fields(replica, &change->before) >= count_fields(replica, &change->after))
        return;
    doubts_raise(replica->doubts,
                 "this updates a row that has not been seen, so a value that the log leaves out as "
                 "unchanged is missing from it; start from a snapshot with --base FILE, and keep "
                 "--state");
}

static bool check_no_placeholder(struct edit *edit, const struct record *after)
{
    struct field_list *fields = &edit->replica->fields;
    fields_clear(fields);
    fields_add_record(fields, after);
    for (size_t i = 0; i < fields->count; i++)
        if (is_placeholder(&fields->items[i].value))
            return error_data(edit->error,
                              "%.*s: the value is unchanged, but no earlier row has it; start from "
                              "a snapshot with --base FILE",
                              SLICE_ARGS(fields->items[i].name));
    return true;
}

static bool apply_patch(struct edit *edit, struct record known, struct record *after)
{
    struct replica *replica = edit->replica;
    if (!known.data)
        return error_data(edit->error,
                          "this update has only the fields that changed, and no earlier document "
                          "has the rest; start from a snapshot, or set the connector's "
                          "capture.mode to change_streams_update_full");
    replica->text.size = 0;
    if (!mongo_apply_patch(&known, edit->change->patch, &replica->text, edit->error))
        return false;
    *after = edit_copy(replica, record_of_json(buffer_slice(&replica->text)));
    return true;
}

bool edit_has_same_columns(const struct record *a, const struct record *b)
{
    return !a->shape->delimiter && !b->shape->delimiter &&
           json_has_same_names(record_text(a), record_text(b));
}

bool edit_complete(struct edit *edit, struct record known, struct record *after)
{
    const struct change *change = edit->change;
    if (change->patch.size)
        return apply_patch(edit, known, after);
    const struct prepared_change *prepared = edit->delivery->prepared;
    if (prepared && prepared->stands_alone && known.data && edit_has_same_columns(&known, after))
        return true;
    if (!known.data && change->flags & CHANGE_PARTIAL)
        doubt_partial_row(edit);
    *after = fill_from(edit, *after, &change->before, false);
    *after = fill_from(edit, *after, &known, true);
    return change->flags & CHANGE_PARTIAL || check_no_placeholder(edit, after);
}
