#include "format/row.h"

#include "format/finder.h"

const struct row_edits no_edits;

static struct slice unused_name(struct field_list *list, struct field_finder *earlier,
                                struct slice name, struct slice suffix)
{
    while (suffix.size && field_finder_find(earlier, name)) {
        char *longer = arena_alloc(&list->arena, name.size + suffix.size);
        memcpy(mempcpy(longer, name.data, name.size), suffix.data, suffix.size);
        name = (struct slice){longer, name.size + suffix.size};
    }
    return name;
}

static void add_last_record(struct field_list *list, const struct record *record,
                            const struct row_edits *edits)
{
    size_t start = list->count, kept = start;
    fields_add_record(list, record);
    if (!start && !edits->drop.count)
        return;
    for (size_t i = 0; i < edits->drop.count; i++) {
        struct field_list own = {.items = list->items + start,
                                 .count = list->count - start,
                                 .from_columns = record->shape->delimiter};
        struct field *dropped = fields_named(&own, edits->drop.items[i]);
        if (dropped)
            dropped->value.type = VALUE_MISSING;
    }
    struct field_list earlier = {.items = list->items};
    struct field_finder finder = {.list = &earlier};
    for (size_t i = start; i < list->count; i++) {
        struct field field = list->items[i];
        if (field.value.type == VALUE_MISSING)
            continue;
        earlier.count = kept;
        if (start)
            field.name = unused_name(list, &finder, field.name, edits->clash);
        list->items[kept++] = field;
    }
    list->count = kept;
    field_finder_release(&finder);
}

void row_fields(const struct row *row, struct field_list *list)
{
    fields_clear(list);
    if (row->first && row->second)
        fields_add_record(list, row->first);
    if (row->first || row->second)
        add_last_record(list, row->second ? row->second : row->first, row->edits);
    struct field_finder finder = {.list = list};
    for (size_t i = 0; i < row->edits->set.count; i++) {
        struct slice name = row->edits->set.items[i];
        struct field *field = row->first ? field_finder_find(&finder, name) : NULL;
        if (field)
            field->value = row->values[i];
        else
            fields_add(list, name, row->values[i]);
    }
    field_finder_release(&finder);
}
