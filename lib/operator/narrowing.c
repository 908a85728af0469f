#include "operator/narrowing.h"

#include "format/json/write.h"
#include "input/plan.h"

/* In delimited text a path leads into JSON, whose values a cell could not hold as they are; and of
 * two columns with one name, the scanner and the writer might not choose the same. */
static bool can_narrow_shape(const struct narrowing *narrowing, const struct shape *shape)
{
    return narrowing->is_on && !shape->distinct.count && !(narrowing->has_path && shape->delimiter);
}

/* The usual case: JSON like the last record, whose values can be copied as they are spelled. The
 * most bytes that the result can take, or 0 for any other. */
static size_t size_to_splice(const struct narrower *narrower, const struct entry *entry)
{
    const struct narrowing *narrowing = narrower->narrowing;
    if (entry->record.shape != narrower->rebuilder.before || entry->record.shape->delimiter)
        return 0;
    size_t size = strlen("}");
    for (size_t i = 0; i < narrowing->names.count; i++) {
        const struct value *value = &entry->cells[narrowing->columns[i]].value;
        if (value->type == VALUE_MISSING || value->type > VALUE_STRING)
            return 0;
        size += narrowing->prefixes.items[i].size + value->size + strlen("null");
    }
    return size;
}

static const struct record *splice_values(const struct narrower *narrower,
                                          const struct entry *entry, size_t most,
                                          struct arena *arena)
{
    const struct narrowing *narrowing = narrower->narrowing;
    struct record *record = arena_alloc(arena, sizeof *record + most);
    char *start = (char *)(record + 1), *to = start;
    for (size_t i = 0; i < narrowing->names.count; i++) {
        to = slice_copy(to, narrowing->prefixes.items[i]);
        to = json_put_own_value(to, &entry->cells[narrowing->columns[i]].value);
    }
    *to++ = '}';
    *record = (struct record){.data = start,
                              .size = (uint32_t)(to - start),
                              .line = entry->record.line,
                              .shape = narrower->rebuilder.after,
                              .origin = entry->record.origin};
    return record;
}

/* A record that lacks a field stays whole, so that a message can suggest one that it has. */
const struct record *narrow(struct narrower *narrower, const struct entry *entry,
                            struct arena *arena)
{
    const struct narrowing *narrowing = narrower->narrowing;
    if (!can_narrow_shape(narrowing, entry->record.shape))
        return NULL;
    size_t most = size_to_splice(narrower, entry);
    if (most)
        return splice_values(narrower, entry, most, arena);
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

void narrower_release(struct narrower *narrower)
{
    fields_release(&narrower->fields);
    rebuilder_release(&narrower->rebuilder);
}

static void *open_narrower(const struct digester *digester)
{
    static_assert(offsetof(struct narrowing, digester) == 0, "the digester is cast to its owner");
    struct narrower *narrower = memory_alloc(sizeof *narrower);
    *narrower = (struct narrower){.narrowing = (const struct narrowing *)digester};
    return narrower;
}

static const void *digest(void *narrower, const struct entry *entry, struct arena *arena)
{
    return narrow(narrower, entry, arena);
}

static void close_narrower(void *narrower)
{
    narrower_release(narrower);
    memory_free(narrower);
}

void narrowing_use_digester(struct narrowing *narrowing, struct context *context)
{
    if (!narrowing->is_on)
        return;
    assert(narrowing->columns[0] == 0);
    narrowing->digester =
        (struct digester){.open = open_narrower, .digest = digest, .close = close_narrower};
    context_request(context, 0)->digester = &narrowing->digester;
}

/* Whether a set field, or another that is picked, could be taken for `name` or for a part of it. */
static bool is_reached(struct slice name, struct text_list others)
{
    for (size_t i = 0; i < others.count; i++)
        if (plan_set_reaches(slice_trim(others.items[i]), slice_trim(name), true))
            return true;
    return false;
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

static void make_prefixes(struct narrowing *narrowing, struct arena *arena)
{
    struct buffer prefix = {0};
    for (size_t i = 0; i < narrowing->names.count; i++) {
        prefix.size = 0;
        buffer_add_byte(&prefix, i ? ',' : '{');
        json_write_text(&prefix, narrowing->names.items[i]);
        buffer_add_byte(&prefix, ':');
        arena_append(arena, &narrowing->prefixes, arena_copy(arena, buffer_slice(&prefix)));
    }
    buffer_release(&prefix);
}

void narrowing_open(struct narrowing *narrowing, struct context *context,
                    const struct row_edits *edits)
{
    struct text_list fields = context->settings->fields, *names = &narrowing->names;
    *narrowing = (struct narrowing){.shapes = &context->shapes, .edits = *edits};
    for (size_t i = 0; i < fields.count; i++) {
        struct slice name = fields.items[i];
        if (text_list_find(edits->set, name) >= 0)
            continue;
        if (is_reached(name, edits->set) || is_reached(name, *names))
            return;
        arena_append(&context->arena, names, name);
        narrowing->has_path |= slice_count(name, '.') > 0;
    }
    /* --null changes a JSON record's cells, but not what is written of it. */
    if (!names->count || context->settings->dialect.nulls.count)
        return;

    struct request *request = context_request(context, 0);
    narrowing->columns = arena_alloc(&context->arena, names->count * sizeof *narrowing->columns);
    for (size_t i = 0; i < names->count; i++)
        narrowing->columns[i] =
            request_column(request, (struct column){names->items[i], COLUMN_VALUE, NEED_OPTIONAL});
    make_prefixes(narrowing, &context->arena);
    narrowing->is_on = true;
    request->picked = *names;
    narrowing->edits.are_all_picked = lists_in_order(fields, *names, edits->set);
}
