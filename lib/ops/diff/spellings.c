/* A typed file spells each value in its type's way, so a value that has a type on either side is
 * compared as that type would spell it, as a key is (input/key_form.h). */
#include "ops/diff/sides.h"

#include "input/key_form.h"

static struct key_form form_of(const struct sides *sides, struct slice name)
{
    struct key_form form = key_form_of(sides->context->inputs[OLD].columns, name);
    key_form_merge(&form, key_form_of(sides->context->inputs[NEW].columns, name));
    /* Even if the sides agree, some of their files may be text. */
    form.is_mixed = form.kind > KEY_TEXT;
    return form;
}

static bool has_respelled_member(const struct data_type *type)
{
    for (size_t i = 0; i < type->count; i++) {
        const struct data_type *child = &type->children[i];
        if (key_form_of_type(child).kind > KEY_TEXT || has_respelled_member(child))
            return true;
    }
    return false;
}

static void warn_of_nested_type(struct sides *sides, struct slice name)
{
    const struct data_type *old = sides->context->inputs[OLD].columns;
    const struct data_type *new = sides->context->inputs[NEW].columns;
    if (sides->has_warned_of_nested_type || (old && new))
        return;
    const struct data_type *column = type_child(old ? old : new, name);
    if (!column || !has_respelled_member(column))
        return;
    sides->has_warned_of_nested_type = true;
    context_warn(sides->context,
                 "%s has numbers or times inside it that have a type on one side only, and is "
                 "compared as text, so 1.5 is not 1.50; --check compares them by value",
                 phrase_quoted(name).text);
}

bool pair_differs_only_in_spelling(struct sides *sides)
{
    const struct input_facts *inputs = sides->context->inputs;
    struct record_pair *pair = &sides->pair;
    struct arena *arena = &pair->left.arena;
    if (!inputs[OLD].columns && !inputs[NEW].columns)
        return false;
    for (size_t i = 0; i < pair->left.count; i++) {
        struct slice name = pair->left.items[i].name;
        struct value old = pair->left.items[i].value, new = pair->right.items[i].value;
        if (fields_same_value(&old, &new, arena) ||
            record_pair_names(pair, i, sides->config->ignored))
            continue;
        struct key_form form = form_of(sides, name);
        old = key_form_apply(form, &old, &inputs[OLD].time_format, arena);
        new = key_form_apply(form, &new, &inputs[NEW].time_format, arena);
        if (!fields_same_value(&old, &new, arena)) {
            warn_of_nested_type(sides, name);
            return false;
        }
    }
    return true;
}
