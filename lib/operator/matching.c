#include "operator/matching.h"

#include "aggregate/aggregate.h"
#include "operator/context.h"

enum {
    MOST_SCALE = 1000
};

/* These are stored. They are in the order of their enums. */
static const char *const role_names[] = {"keys", "values"};
static const char *const kind_names[] = {"", "text", "number", "local", "instant"};

struct matched_field *matching_field(struct matching *matching, struct context *context,
                                     enum matched_role role, struct slice name)
{
    for (size_t i = 0; i < matching->count; i++)
        if (matching->items[i].role == role && slice_equal(matching->items[i].name, name))
            return &matching->items[i];
    struct matched_field *items =
        arena_alloc(&context->arena, (matching->count + 1) * sizeof *items);
    for (size_t i = 0; i < matching->count; i++)
        items[i] = matching->items[i];
    items[matching->count] = (struct matched_field){.name = name, .role = role};
    matching->items = items;
    return &items[matching->count++];
}

void context_match_values(struct context *context, size_t input, struct slice name)
{
    matching_field(context->matching, context, MATCHED_VALUE, name)->input = input;
}

void matching_add_distinct(struct matching *matching, struct context *context, size_t input,
                           const struct aggregates *aggregates)
{
    for (size_t i = 0; i < aggregates->count; i++) {
        const struct aggregate *call = &aggregates->items[i];
        if (aggregate_is_distinct(call->function_name))
            matching_field(matching, context, MATCHED_VALUE, call->field)->input = input;
    }
}

static bool clashes(struct key_form form)
{
    return form.is_mixed && form.kind > KEY_TEXT;
}

void matching_see(struct matching *matching, struct context *context, struct matched_field *field,
                  struct key_form form, const char *source)
{
    struct key_form before = field->form, after = before;
    key_form_merge(&after, form);
    if (key_form_equal(before, after))
        return;
    context_catch_up(context, &(struct error){0}); /* Shards read it for --partial. */
    field->form = after;
    matching->changes++;
    if (clashes(before) || !clashes(field->form))
        return;
    context_warn(context,
                 "%s: the %sfield %s has a type in one input that it has not in another, and is "
                 "matched as text, so 1.5 is not 1.50, nor 06:00:00Z 06:00:00.000Z; spell it alike "
                 "in all of them with a cast",
                 source, field->role == MATCHED_KEY ? "key's " : "",
                 phrase_quoted(field->name).text);
}

bool matching_has_types(const struct matching *matching)
{
    for (size_t i = 0; i < matching->count; i++)
        if (matching->items[i].form.kind > KEY_TEXT)
            return true;
    return false;
}

static json_t *form_to_json(struct key_form form)
{
    json_t *saved = json_pack("{ss}", "kind", kind_names[form.kind]);
    if (form.scale)
        json_object_set_new(saved, "scale", json_integer(form.scale));
    if (form.is_mixed)
        json_object_set_new(saved, "mixed", json_true());
    return saved;
}

json_t *matching_save(const struct matching *matching)
{
    json_t *saved = json_object();
    for (size_t i = 0; i < matching->count; i++) {
        const struct matched_field *field = &matching->items[i];
        const char *role = role_names[field->role];
        if (field->form.kind == KEY_UNSEEN)
            continue;
        if (!json_object_get(saved, role))
            json_object_set_new(saved, role, json_object());
        json_object_setn_new(json_object_get(saved, role), field->name.data, field->name.size,
                             form_to_json(field->form));
    }
    return saved;
}

struct key_form matching_saved_form(const json_t *saved, const struct matched_field *field)
{
    if (!saved)
        return (struct key_form){.kind = KEY_TEXT};
    const json_t *fields = json_object_get(saved, role_names[field->role]);
    const json_t *stored = json_object_getn(fields, field->name.data, field->name.size);
    const char *kind = json_string_value(json_object_get(stored, "kind"));
    json_int_t scale = json_integer_value(json_object_get(stored, "scale"));
    struct key_form form = {.scale = (int)MAX(0, MIN(scale, MOST_SCALE)),
                            .is_mixed = json_is_true(json_object_get(stored, "mixed"))};
    for (unsigned i = 0; kind && i < COUNT_OF(kind_names); i++)
        if (strcmp(kind, kind_names[i]) == 0)
            form.kind = i;
    return form;
}

void matching_load(struct matching *matching, struct context *context, const json_t *saved,
                   const char *source)
{
    for (size_t i = 0; i < matching->count; i++) {
        struct matched_field *field = &matching->items[i];
        matching_see(matching, context, field, matching_saved_form(saved, field), source);
    }
}
