#include "operator/narrowing.h"

#include "format/rebuild.h"

/* Each worker has one. */
struct narrower {
    const struct narrowing *narrowing;
    struct field_list fields;
    struct rebuilder rebuilder;
};

static void *open_narrower(const struct digester *digester)
{
    static_assert(offsetof(struct narrowing, digester) == 0, "the digester is cast to its owner");
    struct narrower *narrower = memory_zeroed(1, sizeof *narrower);
    narrower->narrowing = (const struct narrowing *)digester;
    return narrower;
}

/* A record that lacks a field stays whole, so that a message can suggest one that it has. */
static const void *narrow(void *own, const struct entry *entry, struct arena *arena)
{
    struct narrower *narrower = own;
    const struct narrowing *narrowing = narrower->narrowing;
    fields_clear(&narrower->fields);
    for (size_t i = 0; i < narrowing->names.count; i++) {
        const struct value *value = &entry->cells[narrowing->columns[i]].value;
        if (value->type == VALUE_MISSING)
            return NULL;
        fields_add(&narrower->fields, narrowing->names.items[i], *value);
    }
    struct record *record = arena_alloc(arena, sizeof *record);
    *record =
        record_rebuild(&narrower->rebuilder, &entry->record, &narrower->fields, narrowing->shapes);
    record->data = arena_copy(arena, record_text(record)).data;
    return record;
}

static void close_narrower(void *own)
{
    struct narrower *narrower = own;
    fields_release(&narrower->fields);
    buffer_release(&narrower->rebuilder.text);
    memory_free(narrower);
}

/* The cells of a path, or under --null, are not spelled as the writer would find them. */
static bool can_narrow(const struct settings *settings)
{
    for (size_t i = 0; i < settings->fields.count; i++)
        if (slice_count(settings->fields.items[i], '.'))
            return false;
    return !settings->dialect.nulls.count;
}

static bool lists_in_order(struct text_list fields, struct text_list first, struct text_list second)
{
    if (fields.count != first.count + second.count)
        return false;
    for (size_t i = 0; i < fields.count; i++) {
        struct slice name = i < first.count ? first.items[i] : second.items[i - first.count];
        if (!slice_equal(fields.items[i], name))
            return false;
    }
    return true;
}

void narrowing_open(struct narrowing *narrowing, struct context *context,
                    const struct row_edits *edits)
{
    struct text_list fields = context->settings->fields, *names = &narrowing->names;
    *narrowing = (struct narrowing){
        .digester = {.open = open_narrower, .digest = narrow, .close = close_narrower},
        .shapes = &context->shapes,
        .edits = *edits};
    for (size_t i = 0; i < fields.count; i++) {
        struct slice name = fields.items[i];
        if (text_list_find(edits->set, name) >= 0)
            continue;
        if (shape_find_column(edits->set, name) != NAME_ABSENT ||
            shape_find_column(*names, name) != NAME_ABSENT)
            return; /* In delimited text, these two names would be one column. */
        arena_append(&context->arena, names, name);
    }
    if (!names->count || !can_narrow(context->settings))
        return;

    struct request *request = context_request(context, 0);
    assert(!request->count);
    narrowing->columns = arena_alloc(&context->arena, names->count * sizeof *narrowing->columns);
    for (size_t i = 0; i < names->count; i++)
        narrowing->columns[i] =
            request_column(request, (struct column){names->items[i], COLUMN_VALUE, NEED_OPTIONAL});
    request->digester = &narrowing->digester;
    narrowing->is_on = true;
    narrowing->edits.are_all_picked = lists_in_order(fields, *names, edits->set);
}
