/* Reaching into arrays and objects, as in items[0].sku. CSV holds them as JSON text, so text that
 * is an array or an object counts as one. */
#include "expr/tree.h"

#include "format/json/document.h"
#include "format/json/members.h"
#include "format/json/scan.h"
#include "value/nested.h"

static bool is_json(struct slice line)
{
    struct json_checker checker;
    json_checker_init(&checker);
    bool is_valid = json_checker_accepts(&checker, line);
    json_checker_release(&checker);
    return is_valid;
}

/* The argument as valid JSON, if it is an array or an object. Otherwise it is empty. */
static struct slice read_nested(const struct expr_call *call)
{
    if (LIKELY(call->arguments[0].value.type == VALUE_NESTED))
        return value_spelling(&call->arguments[0].value);
    struct slice text = slice_trim(expr_text(call, 0));
    if (!nested_may_be(text))
        return SLICE("");
    /* Text may have several lines, which neither the checker nor NDJSON takes. */
    struct buffer *line = expr_begin_result(call);
    json_compact(line, text);
    if (!is_json(buffer_slice(line)))
        return SLICE("");
    return arena_copy(call->context->arena, buffer_slice(line));
}

static bool read_array(const struct expr_call *call, struct slice *array)
{
    *array = read_nested(call);
    if (slice_starts_with(*array, SLICE("[")))
        return true;
    if (array->size)
        return expr_refuse(call, 0, "is an object, and not an array; name a field inside it");
    return expr_refuse(call, 0, "is not an array; if it means no value, say so with --null TEXT");
}

static int64_t count_elements(struct slice array)
{
    struct value element;
    int64_t count = 0;
    for (struct slice rest = slice_from(array, 1); json_take_element(&rest, &element);)
        count++;
    return count;
}

static void give_found(struct value value, struct typed_value *result)
{
    if (!value_is_null(&value))
        typed_set_value(result, value);
}

static bool array_length(const struct expr_call *call, struct typed_value *result)
{
    struct slice array;
    if (!read_array(call, &array))
        return false;
    typed_set_small(result, count_elements(array), 0);
    return true;
}

/* As with a dotted field, a member of what is no object is null. */
static bool member(const struct expr_call *call, struct typed_value *result)
{
    struct slice object = read_nested(call);
    if (!slice_starts_with(object, SLICE("{")))
        return true;
    struct field_list members = {0};
    json_add_members(&members, object);
    give_found(fields_at_path(&members, expr_text(call, 1)), result);
    fields_release(&members);
    return true;
}

/* An index counts from 0, or if it is negative from the end. Past either end is null. Text names a
 * member, as in headers['user-agent']. */
static bool element(const struct expr_call *call, struct typed_value *result)
{
    enum value_type type = call->arguments[1].value.type;
    bool is_name = type == VALUE_TEXT || typed_read_number(&call->arguments[1]) != NUMBER_OK;
    if (is_name && !slice_starts_with(read_nested(call), SLICE("[")))
        return member(call, result);
    struct slice array;
    int64_t index;
    if (!read_array(call, &array) || !expr_read_whole(call, 1, &index))
        return false;
    if (index < 0)
        index += count_elements(array);
    struct value value;
    for (struct slice rest = slice_from(array, 1); index >= 0 && json_take_element(&rest, &value);
         index--)
        if (index == 0)
            give_found(value, result);
    return true;
}

/* An element has no SQL: in a column of text, the engines would take a character instead. */
const struct expr_function expr_arrays[] = {
    {"[]", 2, 2, element, .is_operator = true, .is_pure = true},
    {".", 2, 2, member, .is_operator = true, .is_pure = true},
    {"array_length", 1, 1, array_length, GIVES_NUMBER, .sql = "json_array_length(CAST($1 AS JSON))",
     .is_only_in_duckdb = true, .is_pure = true},
    {0},
};
