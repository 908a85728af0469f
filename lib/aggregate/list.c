#include "aggregate/list.h"

#include "aggregate/call.h"
#include "aggregate/spec.h"
#include "expr/token.h"

/* The text up to the first comma that is not escaped, which is left in *end. */
static struct slice read_short(struct slice list, const char **end, struct arena *arena)
{
    char *text = arena_alloc(arena, list.size + 1), *to = text;
    const char *at = list.data;
    for (; at < slice_end(list) && *at != ','; at++) {
        if (*at == '\\' && at + 1 < slice_end(list) && at[1] == ',')
            at++;
        *to++ = *at;
    }
    *end = at;
    return slice_trim(slice_between(text, to));
}

/* For an item that is no valid short form: whether it is more likely SQL than a mistake in that. It
 * is unless a single word stands where the function would. */
static bool looks_like_sql(struct slice item)
{
    const char *colon = memchr(item.data, ':', item.size);
    if (colon && colon + 1 < slice_end(item) && colon[1] == ':')
        return true;
    struct slice head = slice_between(item.data, colon ? colon : slice_end(item));
    if (slice_count(head, '(') || slice_starts_with(head, SLICE("\"")))
        return true;
    const char *equals = memchr(head.data, '=', head.size);
    if (!equals)
        return false;
    struct slice function = slice_trim(slice_between(equals + 1, slice_end(head)));
    for (size_t i = 0; i < function.size; i++) {
        char c = function.data[i];
        if (!is_letter(c) && !is_digit(c) && c != '_' && c != '.')
            return true;
    }
    return false;
}

struct named_expression list_split_name(struct slice item, struct arena *arena)
{
    const char *end = slice_end(item);
    struct token first = token_read(item, arena);
    if (first.kind == TOKEN_QUOTED_NAME) {
        struct slice rest = slice_trim(slice_between(first.end, end));
        if (slice_starts_with(rest, SLICE("=")))
            return (struct named_expression){first.text, slice_trim(slice_from(rest, 1))};
    }
    for (const char *at = item.data; at < end && *at != '(' && *at != ','; at++)
        if (*at == '=')
            return (struct named_expression){slice_trim(slice_between(item.data, at)),
                                             slice_trim(slice_between(at + 1, end))};
    return (struct named_expression){SLICE(""), item};
}

struct list_item list_take_item(struct slice *list, struct arena *arena)
{
    const char *end;
    struct list_item item = {.text = read_short(*list, &end, arena)};
    struct aggregate unused;
    struct error ignored;
    item.is_sql = !spec_parse(item.text, &unused, arena, &ignored) && looks_like_sql(item.text);
    if (item.is_sql) {
        struct slice expression = list_split_name(*list, arena).expression;
        end = call_end_of_operand(expression, arena);
        /* A parenthesis too many is left in the item, for the parser to complain of. */
        if (end < slice_end(*list) && *end != ',')
            end = slice_end(*list);
        item.text = slice_trim(slice_between(list->data, end));
    }
    item.is_last = end == slice_end(*list);
    *list = slice_between(item.is_last ? end : end + 1, slice_end(*list));
    return item;
}
