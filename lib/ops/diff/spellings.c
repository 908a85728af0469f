/* Values compare as text, and a typed file spells each in its type's way (input/key_form.h). So a
 * row may be written as changed although only its spelling has. */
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

/* What is inside an object or array is not respelled, so any difference there is in doubt. */
static bool has_nested_type_on_one_side(const struct sides *sides, struct slice name)
{
    const struct data_type *old = sides->context->inputs[OLD].columns;
    const struct data_type *new = sides->context->inputs[NEW].columns;
    if (old && new)
        return false;
    const struct data_type *column = type_child(old ? old : new, name);
    return column && has_respelled_member(column);
}

void warn_of_spellings(struct sides *sides)
{
    const struct input_facts *inputs = sides->context->inputs;
    struct record_pair *pair = &sides->pair;
    struct arena *arena = &pair->left.arena;
    if (!inputs[OLD].columns && !inputs[NEW].columns)
        return;
    for (size_t i = 0; i < pair->left.count && !sides->has_warned_of_spelling; i++) {
        struct slice name = pair->left.items[i].name;
        struct value old = pair->left.items[i].value, new = pair->right.items[i].value;
        if (fields_same_value(&old, &new, arena) || record_pair_names(pair, i, sides->ignored))
            continue;
        struct key_form form = form_of(sides, name);
        old = key_form_apply(form, &old, &inputs[OLD].time_format, arena);
        new = key_form_apply(form, &new, &inputs[NEW].time_format, arena);
        if (!fields_same_value(&old, &new, arena) && !has_nested_type_on_one_side(sides, name))
            continue;
        sides->has_warned_of_spelling = true;
        context_warn(sides->context,
                     "%s has a type on one side that it has not on the other, and is compared as "
                     "text, so 1.5 to 1.50 is written as a change; spell it alike with --set and a "
                     "cast, or compare by value with --check",
                     phrase_quoted(name).text);
    }
}
