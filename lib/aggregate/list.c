#include "aggregate/list.h"

#include "aggregate/call.h"
#include "aggregate/spec.h"
#include "expr/token.h"

/* The text up to the first comma that is not escaped, which is left in *end. */
static struct slice read_short(struct slice list, const char **end, struct arena *arena)
{
    struct buffer text = {0};
    const char *at = list.data;
    for (; at < slice_end(list) && *at != ','; at++) {
        if (*at == '\\' && at + 1 < slice_end(list) && at[1] == ',')
            at++;
        buffer_add_byte(&text, *at);
    }
    *end = at;
    struct slice item = arena_copy(arena, slice_trim(buffer_slice(&text)));
    buffer_release(&text);
    return item;
}

/* What comes before the first colon. In the short form, that is the name and the function. */
static struct slice head_of(struct slice item)
{
    const char *colon = memchr(item.data, ':', item.size);
    return slice_between(item.data, colon ? colon : slice_end(item));
}

/* For an item that is no valid short form: whether it is more likely SQL than a mistake in that. It
 * is unless a single word stands where the function would. */
static bool looks_like_sql(struct slice item)
{
    struct slice head = head_of(item);
    if (slice_starts_with(slice_from(item, head.size), SLICE("::")))
        return true;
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

static bool is_short_form(struct slice item, struct arena *arena)
{
    struct aggregate unused;
    struct error ignored;
    return spec_parse(item, &unused, arena, &ignored);
}

static bool is_all_short(struct slice list, struct arena *arena)
{
    for (const char *end; is_short_form(read_short(list, &end, arena), arena);) {
        if (end == slice_end(list))
            return true;
        list = slice_between(end + 1, slice_end(list));
    }
    return false;
}

/* Whether the item has a call after its name, as in n=count(*) filter (where url = '?by=max:age').
 * That is also a short form, of max with a long name. */
static bool starts_like_sql(struct slice item)
{
    struct slice head = head_of(item);
    const char *equals = memchr(head.data, '=', head.size);
    return equals && slice_count(slice_between(equals, slice_end(head)), '(');
}

static const char *end_of_sql(struct slice list, struct arena *arena)
{
    const char *end = call_end_of_operand(list_split_name(list, arena).expression, arena);
    /* A parenthesis too many is left in the item, for the parser to complain of. */
    return end < slice_end(list) && *end == ',' ? end : slice_end(list);
}

void list_reader_init(struct list_reader *reader, struct slice list, struct arena *arena)
{
    *reader = (struct list_reader){
        .rest = list, .is_all_short = is_all_short(list, arena), .arena = arena};
}

bool list_next(struct list_reader *reader, struct list_item *item)
{
    if (reader->has_ended)
        return false;
    struct slice rest = reader->rest;
    const char *end;
    *item = (struct list_item){.text = read_short(rest, &end, reader->arena)};
    if (!reader->is_all_short)
        item->is_sql = is_short_form(item->text, reader->arena) ? starts_like_sql(item->text)
                                                                : looks_like_sql(item->text);
    if (item->is_sql) {
        end = end_of_sql(rest, reader->arena);
        item->text = slice_trim(slice_between(rest.data, end));
    }
    reader->has_ended = end == slice_end(rest);
    if (!reader->has_ended)
        reader->rest = slice_between(end + 1, slice_end(rest));
    return true;
}
