/* Applies MongoDB's description of an update to a document. */
#include "ops/cdc/log/mongo.h"

#include "format/json/members.h"
#include "format/json/write.h"

enum {
    MOST_PADDING = 1500000 /* MongoDB's own limit on the nulls that setting an element may add. */
};

/* In the order in which they apply. */
enum action {
    CUT,
    SET,
    UNSET
};

struct step {
    enum action action;
    struct value argument;
    struct arena *arena;
};

static struct value join(const struct field_list *items, bool is_array, struct arena *arena)
{
    struct buffer text = {0};
    if (is_array)
        json_write_array(&text, items->items, items->count);
    else
        json_write_object(&text, items->items, items->count);
    struct value value = value_of(VALUE_NESTED, arena_copy(arena, buffer_slice(&text)));
    buffer_release(&text);
    return value;
}

static bool cut_array(const struct step *step, struct value *array)
{
    if (array->type != VALUE_NESTED || value_is_object(array))
        return false;
    struct field_list elements = {0};
    json_add_elements(&elements, value_spelling(array));
    elements.count = MIN(elements.count, position_read_number(value_spelling(&step->argument)));
    *array = join(&elements, true, step->arena);
    fields_release(&elements);
    return true;
}

/* The member or element called `name`, which is added as missing if need be. NULL if an array can
 * have no such element. */
static struct field *find_child(struct field_list *items, bool is_array, struct slice name)
{
    if (!is_array) {
        if (!fields_named(items, name))
            fields_add(items, name, (struct value){0});
        return fields_named(items, name);
    }
    uint64_t index = position_read_number(name);
    if ((!index && !slice_equal(name, SLICE("0"))) || index > items->count + MOST_PADDING)
        return NULL;
    while (items->count <= index)
        fields_add(items, SLICE(""), (struct value){0});
    return &items->items[index];
}

/* Takes the step at `path` within `value`. False if the value has no room for such a path. */
static bool take_step(const struct step *step, struct slice path, struct value *value)
{
    if (value_is_null(value) && step->action != SET)
        return step->action == UNSET;
    if (value_is_null(value))
        *value = value_of(VALUE_NESTED, SLICE("{}"));
    if (value->type != VALUE_NESTED)
        return false;

    const char *dot = memchr(path.data, '.', path.size);
    struct slice name = slice_between(path.data, dot ? dot : slice_end(path));
    bool is_array = !value_is_object(value);
    struct field_list items = {0};
    (is_array ? json_add_elements : json_add_members)(&items, value_spelling(value));
    struct field *child = find_child(&items, is_array, name);
    bool taken = child != NULL;
    if (child && dot)
        taken = take_step(step, slice_from(path, name.size + 1), &child->value);
    else if (child && step->action == CUT)
        taken = cut_array(step, &child->value);
    else if (child)
        child->value = step->action == SET ? step->argument : (struct value){0};
    if (taken && !is_array && child->value.type == VALUE_MISSING)
        fields_remove(&items, name);
    if (taken)
        *value = join(&items, is_array, step->arena);
    fields_release(&items);
    return taken;
}

static bool take_steps(enum action action, struct value paths, struct value *document,
                       struct arena *arena, struct error *error)
{
    struct field_list steps = {0};
    if (value_is_object(&paths))
        json_add_members(&steps, value_spelling(&paths));
    bool taken = true;
    for (size_t i = 0; taken && i < steps.count; i++) {
        struct slice path = steps.items[i].name;
        struct step step = {action, steps.items[i].value, arena};
        taken = slice_count(path, '.') < RECORD_MOST_DEPTH / 2 && take_step(&step, path, document);
        if (!taken)
            error_write(error, ERROR_DATA,
                        "the update changes %s, which the stored document has no place for; take "
                        "a new snapshot",
                        phrase_quoted(path).text);
    }
    fields_release(&steps);
    return taken;
}

bool mongo_apply_patch(const struct record *document, struct slice patch, struct buffer *out,
                       struct error *error)
{
    struct field_list parts = {0}, fields = {0};
    json_add_members(&parts, patch);
    fields_add_record(&fields, document);
    struct value result = join(&fields, false, &parts.arena);
    bool applied = true;
    for (size_t i = 0; applied && i < parts.count; i++)
        applied = take_steps((enum action)i, parts.items[i].value, &result, &parts.arena, error);
    if (applied)
        buffer_add(out, value_spelling(&result));
    fields_release(&parts);
    fields_release(&fields);
    return applied;
}
