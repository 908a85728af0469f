#include "ops/cdc/columns.h"

#include "format/json/members.h"

static void keep(struct buffer *newest, struct slice *borrowed)
{
    if (!borrowed->size)
        return;
    newest->size = 0;
    buffer_add(newest, *borrowed);
    borrowed->size = 0;
}

void columns_keep(struct columns *columns)
{
    keep(&columns->newest_whole, &columns->borrowed_whole);
    keep(&columns->newest_updated, &columns->borrowed_updated);
}

/* A name that `row` has and `other` lacks, in `fields`; or NULL. */
static const struct field *find_extra(const struct buffer *row, const struct buffer *other,
                                      struct field_list *fields)
{
    if (!row->size || !other->size)
        return NULL;
    struct field_list others = {0};
    const struct field *extra = NULL;
    json_add_members(fields, buffer_slice(row));
    json_add_members(&others, buffer_slice(other));
    for (size_t i = 0; i < fields->count && !extra; i++)
        if (!fields_named(&others, fields->items[i].name))
            extra = &fields->items[i];
    fields_release(&others);
    return extra;
}

/* Whether some live row has the column, or lacks it. */
static bool some_row(struct keyed_table *table, struct slice column, bool has_it)
{
    struct field_list fields = {0};
    struct keyed_cursor cursor = {.table = table};
    bool found = false;
    for (const struct keyed_row *row; !found && (row = keyed_next(&cursor));) {
        if (!row->live)
            continue;
        struct record record = keyed_row_contents(row).record;
        fields_clear(&fields);
        fields_add_record(&fields, &record);
        found = (fields_named(&fields, column) != NULL) == has_it;
    }
    fields_release(&fields);
    return found;
}

void columns_check(struct columns *columns, struct keyed_table *table, struct context *context,
                   struct slice name)
{
    struct field_list whole = {0}, updated = {0}, first = {0};
    const struct field *added = find_extra(&columns->newest_whole, &columns->first, &whole);
    if (!added)
        added = find_extra(&columns->newest_updated, &columns->first, &updated);
    const struct field *dropped = find_extra(&columns->first, &columns->newest_whole, &first);
    if (added && some_row(table, added->name, false))
        context_warn(
            context,
            "%.*s: the column %s was added, and the log has no value for it in rows that have "
            "not changed since; if it has a default, take a new snapshot",
            SLICE_ARGS(name), phrase_quoted(added->name).text);
    if (dropped && some_row(table, dropped->name, true))
        context_warn(
            context,
            "%.*s: the column %s was dropped, and older rows still have it; leave it out with "
            "--fields, or take a new snapshot",
            SLICE_ARGS(name), phrase_quoted(dropped->name).text);
    if (added || dropped) {
        bool is_whole = columns->newest_whole.size && (dropped || !updated.count);
        columns->first.size = 0;
        buffer_add(&columns->first,
                   buffer_slice(is_whole ? &columns->newest_whole : &columns->newest_updated));
    }
    fields_release(&whole);
    fields_release(&updated);
    fields_release(&first);
}

void columns_release(struct columns *columns)
{
    buffer_release(&columns->first);
    buffer_release(&columns->newest_whole);
    buffer_release(&columns->newest_updated);
}
