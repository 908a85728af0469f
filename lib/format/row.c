#include "format/row.h"

const struct row_edits no_edits;

static struct slice unused_name(struct field_list *list, size_t before, struct slice name,
                                struct slice suffix)
{
    struct field_list earlier = {.items = list->items, .count = before};
    while (suffix.size && fields_named(&earlier, name)) {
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
    for (size_t i = 0; i < edits->drop.count; i++) {
        struct field_list own = {.items = list->items + start,
                                 .count = list->count - start,
                                 .from_columns = record->shape->delimiter};
        struct field *dropped = fields_named(&own, edits->drop.items[i]);
        if (dropped)
            dropped->value.type = VALUE_MISSING;
    }
    for (size_t i = start; i < list->count; i++) {
        struct field field = list->items[i];
        if (field.value.type == VALUE_MISSING)
            continue;
        if (start)
            field.name = unused_name(list, kept, field.name, edits->clash);
        list->items[kept++] = field;
    }
    list->count = kept;
}

void row_fields(const struct row *row, struct field_list *list)
{
    fields_clear(list);
    if (row->first && row->second)
        fields_add_record(list, row->first);
    if (row->first || row->second)
        add_last_record(list, row->second ? row->second : row->first, row->edits);
    for (size_t i = 0; i < row->edits->set.count; i++) {
        struct field *field = row->first ? fields_named(list, row->edits->set.items[i]) : NULL;
        if (field)
            field->value = row->values[i];
        else
            fields_add(list, row->edits->set.items[i], row->values[i]);
    }
}
