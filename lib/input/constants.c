#include "input/constants.h"

/* A value that --null names is null, as it would be in a record. */
static struct constants with_nulls(struct constants constants, struct text_list markers,
                                   struct arena *arena)
{
    if (!markers.count)
        return constants;
    struct value *values = arena_alloc(arena, constants.names.count * sizeof *values);
    for (size_t i = 0; i < constants.names.count; i++) {
        values[i] = constants.values[i];
        if (is_null_marker(markers, value_spelling(&values[i])))
            values[i].type = VALUE_NULL;
    }
    return (struct constants){constants.names, values};
}

void constant_adder_begin(struct constant_adder *adder, const struct plan *plan,
                          struct batch *batch, bool *seen)
{
    struct constants constants = batch->file->listed->constants;
    if (!text_list_equal(constants.names, adder->constants.names)) {
        rebuilder_release(&adder->rebuilder);
        adder->rebuilder = (struct rebuilder){0};
    }
    adder->plan = plan;
    adder->batch = batch;
    adder->constants = with_nulls(constants, plan->dialect.nulls, &batch->arena);
    adder->constant_of = arena_alloc(&batch->arena, plan->scanned.count * sizeof(int));
    for (size_t i = 0; i < plan->scanned.count; i++) {
        adder->constant_of[i] = text_list_find(constants.names, plan->scanned.items[i]);
        seen[i] |= adder->constant_of[i] >= 0;
    }
}

void constant_adder_release(struct constant_adder *adder)
{
    rebuilder_release(&adder->rebuilder);
    fields_release(&adder->fields);
}

static void doubt_replacing(struct constant_adder *adder, size_t constant, const struct value *own)
{
    static const char doubt[] =
        "%.*s is %s in the record, but is read as %s, which the file's folder or --filename says";
    struct batch *batch = adder->batch;
    const struct value *value = &adder->constants.values[constant];
    if (value_is_null(own) || doubts_have(&batch->doubts, doubt))
        return;
    struct slice text = value_text(own, &batch->arena);
    if (!slice_equal(text, value_text(value, &batch->arena)))
        doubts_raise(&batch->doubts, doubt, SLICE_ARGS(adder->constants.names.items[constant]),
                     phrase_quoted(text).text,
                     value_is_null(value) ? "null" : phrase_quoted(value_spelling(value)).text);
}

void constants_set_cells(struct constant_adder *adder, struct entry *entry)
{
    for (size_t i = 0; i < adder->plan->scanned.count; i++) {
        int constant = adder->constant_of[i];
        if (constant < 0)
            continue;
        if (UNLIKELY(!value_is_null(&entry->cells[i].value)))
            doubt_replacing(adder, (size_t)constant, &entry->cells[i].value);
        entry->cells[i].value = adder->constants.values[constant];
    }
}

static void rebuild(struct constant_adder *adder, struct record *record)
{
    struct constants constants = adder->constants;
    fields_clear(&adder->fields);
    fields_add_record(&adder->fields, record);
    for (size_t i = 0; i < constants.names.count; i++) {
        struct field *own = fields_named(&adder->fields, constants.names.items[i]);
        if (!own) {
            fields_add(&adder->fields, constants.names.items[i], constants.values[i]);
            continue;
        }
        doubt_replacing(adder, i, &own->value);
        own->value = constants.values[i];
    }
    *record = record_rebuild(&adder->rebuilder, record, &adder->fields, adder->plan->shapes);
}

void constants_set_text(struct constant_adder *adder, struct record *record)
{
    if (!record_append(&adder->rebuilder, record, adder->constants.names, adder->constants.values))
        rebuild(adder, record);
    record->data = arena_copy(&adder->batch->arena, record_text(record)).data;
}
