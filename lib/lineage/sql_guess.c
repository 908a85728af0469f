#include "lineage/sql_guess.h"

#include "base/utf8.h"
#include "lineage/sql_token.h"

enum {
    MOST_QUOTES = 4
};

/* Takes the dotted name at the start of `rest`. Its data is NULL if there is none. */
static struct slice take_name(struct arena *arena, struct slice *rest)
{
    struct slice first = sql_token_take(rest);
    while (sql_word_in(first, " if not exists only "))
        first = sql_token_take(rest);
    struct slice last = first;
    for (struct slice ahead = *rest; slice_equal(sql_token_take(&ahead), SLICE(".")); *rest = ahead)
        last = sql_token_take(&ahead);
    struct slice spelling = slice_between(first.data, slice_end(last));
    return utf8_valid(spelling) ? sql_parse_relation_name(arena, spelling) : (struct slice){0};
}

/* After UPDATE and a name, which may have an alias. */
static bool sets_next(struct slice rest)
{
    for (int i = 0; i < 3; i++)
        if (sql_word_in(sql_token_take(&rest), " set "))
            return true;
    return false;
}

static struct slice unquoted(struct slice token)
{
    if (token.size > 1 && ascii_lower(token.data[0]) == 'e' && token.data[1] == '\'')
        token = slice_from(token, 1);
    const char *end = token.data[0] == '$'    ? memchr(token.data + 1, '$', token.size - 1)
                      : token.data[0] == '\'' ? token.data
                                              : NULL;
    size_t mark = end ? (size_t)(end + 1 - token.data) : 0;
    return mark && token.size >= 2 * mark ? (struct slice){token.data + mark, token.size - 2 * mark}
                                          : SLICE("");
}

static void list_written(struct arena *arena, struct slice rest, int quotes,
                         struct text_list *names)
{
    bool creates = false;
    for (struct slice token, last = SLICE(""); (token = sql_token_take(&rest)).size; last = token) {
        if (quotes < MOST_QUOTES)
            list_written(arena, unquoted(token), quotes + 1, names);
        bool updates = sql_word_in(token, " update ") && !sql_word_in(last, " do then for on ");
        /* In a procedure, SELECT INTO names a variable. */
        bool names_one =
            updates || (creates && sql_word_in(token, " table view ")) ||
            (sql_word_in(token, " into ") && (!quotes || sql_word_in(last, " insert merge ")));
        creates = sql_word_in(token, " create ") ||
                  (creates && !names_one && !sql_word_in(token, " as ( ; "));
        struct slice ahead = rest, name = names_one ? take_name(arena, &ahead) : (struct slice){0};
        if (name.data && (!updates || sets_next(ahead)) && text_list_find(*names, name) < 0)
            arena_append(arena, names, name);
    }
}

size_t sql_guess_writes(struct sql_catalog *catalog, struct sql_statement statement)
{
    struct text_list names = {0};
    list_written(&catalog->arena, statement.text, 0, &names);
    statement.tree = NULL;
    for (size_t i = 0; i < names.count; i++) {
        statement.target = sql_catalog_table(catalog, names.items[i]);
        sql_catalog_add(catalog, statement, false);
    }
    return names.count;
}

bool sql_guess_is_query(struct slice text)
{
    return sql_word_in(sql_token_take(&text), " select with values from ( { ");
}
