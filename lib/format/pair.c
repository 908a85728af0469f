#include "format/pair.h"

#include "base/text/search.h"
#include "format/finder.h"
#include "format/json/members.h"
#include "format/rebuild.h"

void record_pair_load(struct record_pair *pair, const struct record *left,
                      const struct record *right)
{
    fields_clear(&pair->left);
    fields_clear(&pair->right);
    fields_clear(&pair->unsorted);
    fields_add_record(&pair->left, left);
    fields_add_record(&pair->unsorted, right);
    for (size_t i = 0; i < pair->left.count; i++)
        fields_add(&pair->right, pair->left.items[i].name, (struct value){0});
    pair->left.from_columns |= pair->unsorted.from_columns;
    struct field_finder finder = {.list = &pair->left};
    for (size_t i = 0; i < pair->unsorted.count; i++) {
        const struct field *field = &pair->unsorted.items[i];
        bool in_step = i < pair->left.count && slice_equal(pair->left.items[i].name, field->name);
        const struct field *match =
            in_step ? &pair->left.items[i] : field_finder_find(&finder, field->name);
        if (match) {
            pair->right.items[match - pair->left.items].value = field->value;
        } else {
            fields_add(&pair->left, field->name, (struct value){0});
            fields_add(&pair->right, field->name, field->value);
        }
    }
    field_finder_release(&finder);
}

void record_pair_release(struct record_pair *pair)
{
    fields_release(&pair->left);
    fields_release(&pair->right);
    fields_release(&pair->unsorted);
}

bool record_pair_names(const struct record_pair *pair, size_t index, struct text_list names)
{
    struct slice name = pair->left.items[index].name;
    return pair->left.from_columns ? shape_find_column(names, name) != NAME_ABSENT
                                   : text_list_find(names, name) >= 0;
}

static bool is_plain_scalar(const struct value *value)
{
    return value->type != VALUE_NESTED && !(value->flags & VALUE_ESCAPED);
}

/* It stops at the first value that differs. That counts unless its name comes again. */
bool records_plainly_differ(const struct record *left, const struct record *right)
{
    if (left->shape->delimiter || right->shape->delimiter)
        return left->shape == right->shape && !slice_equal(record_text(left), record_text(right)) &&
               record_is_plain_csv(left) && record_is_plain_csv(right);
    struct slice left_rest = slice_from(record_text(left), 1);
    struct slice right_rest = slice_from(record_text(right), 1);
    struct value left_name, right_name, a, b;
    while (json_take_member(&left_rest, &left_name, &a) &&
           json_take_member(&right_rest, &right_name, &b)) {
        struct slice name = value_spelling(&right_name);
        if (!map_same_bytes(value_spelling(&left_name), name) || !is_plain_scalar(&right_name))
            return false;
        if (!is_plain_scalar(&a) || !is_plain_scalar(&b) ||
            map_same_bytes(value_spelling(&a), value_spelling(&b)))
            continue;
        return !memchr(right_rest.data, '\\', right_rest.size) &&
               !text_contains(right_rest, (struct slice){name.data - 1, name.size + 2});
    }
    return false;
}

bool record_pair_same(struct record_pair *pair, const struct record *left,
                      const struct record *right, struct text_list ignored)
{
    bool same_syntax =
        left->shape == right->shape || (!left->shape->delimiter && !right->shape->delimiter);
    if (same_syntax && slice_equal(record_text(left), record_text(right)))
        return true;
    record_pair_load(pair, left, right);
    if (UNLIKELY(pair->nulls.count)) {
        fields_apply_nulls(&pair->left, pair->nulls);
        fields_apply_nulls(&pair->right, pair->nulls);
    }
    for (size_t i = 0; i < pair->left.count; i++)
        if (!fields_same_value(&pair->left.items[i].value, &pair->right.items[i].value,
                               &pair->left.arena) &&
            !record_pair_names(pair, i, ignored))
            return false;
    return true;
}
