#include "ops/lineage/sql/guess.h"

#include "base/text/utf8.h"
#include "ops/lineage/sql/token.h"

/* How deep to look into quotes within quotes, as in a function's body that builds a statement. */
enum {
    MOST_QUOTES = 4
};

/* cmd/elineage/dialects/words.py opens a quoted name so, to say that it is the whole of a table's
 * name as lineage has it. PostgreSQL's parser would cut it to 63 bytes. */
#define SQL_EXACT_NAME "\"\x01"

/* Its data is NULL if the token is not such a name. */
static struct slice exact_name(struct slice token)
{
    size_t opening = strlen(SQL_EXACT_NAME);
    if (token.size <= opening || !slice_starts_with(token, SLICE(SQL_EXACT_NAME)) ||
        !utf8_valid(token))
        return (struct slice){0};
    return (struct slice){token.data + opening, token.size - opening - 1};
}

/* Takes the dotted name at the start of `rest`. Its data is NULL if there is none. */
static struct slice take_name(struct arena *arena, struct slice *rest)
{
    struct slice first = sql_token_take(rest);
    while (sql_word_in(first, " if not exists only "))
        first = sql_token_take(rest);
    if (exact_name(first).size)
        return arena_copy(arena, exact_name(first));
    struct slice last = first;
    struct slice ahead = *rest;
    while (slice_equal(sql_token_take(&ahead), SLICE("."))) {
        last = sql_token_take(&ahead);
        *rest = ahead;
    }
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

/* The text inside '...', E'...' or $tag$...$tag$. It is empty for any other token. */
static struct slice unquoted(struct slice token)
{
    if (token.size > 1 && ascii_lower(token.data[0]) == 'e' && token.data[1] == '\'')
        token = slice_from(token, 1);
    size_t quote_size = 0;
    if (token.data[0] == '\'') {
        quote_size = 1;
    } else if (token.data[0] == '$') {
        const char *tag_end = memchr(token.data + 1, '$', token.size - 1);
        if (tag_end)
            quote_size = (size_t)(tag_end + 1 - token.data);
    }
    if (!quote_size || token.size < 2 * quote_size)
        return SLICE("");
    return (struct slice){token.data + quote_size, token.size - 2 * quote_size};
}

static void include(struct arena *arena, struct text_list *names, struct slice name)
{
    if (name.data && text_list_find(*names, name) < 0)
        arena_append(arena, names, name);
}

static struct slice peek(struct slice rest)
{
    return sql_token_take(&rest);
}

/* Takes ref('name') or source('schema', 'name'), which follows two braces in a template. */
static struct slice take_template_name(struct arena *arena, struct slice *rest)
{
    struct slice token = sql_token_take(rest), name = {0};
    bool is_source = sql_word_in(token, " source ");
    if (!is_source && !sql_word_in(token, " ref "))
        return name;
    struct buffer spelling = {0};
    while (sql_token_next(rest, &token) && !sql_word_in(token, " ) = ")) {
        if (token.size < 2 || !strchr("'\"", token.data[0]))
            continue;
        if (!is_source) /* In ref('package', 'name') only the last is the table. */
            spelling.size = 0;
        if (spelling.size)
            buffer_add_byte(&spelling, '.');
        buffer_add(&spelling, (struct slice){token.data + 1, token.size - 2});
    }
    if (spelling.size && utf8_valid(buffer_slice(&spelling)))
        name = sql_parse_relation_name(arena, buffer_slice(&spelling));
    buffer_release(&spelling);
    return name;
}

/* Takes the table that starts an item of FROM, in other engines' backticks too. */
static struct slice take_table(struct arena *arena, struct slice *rest)
{
    struct slice ahead = *rest, first = sql_token_take(&ahead);
    const char *closing =
        slice_equal(first, SLICE("`")) ? memchr(ahead.data, '`', ahead.size) : NULL;
    if (!closing) {
        struct slice name = take_name(arena, rest);
        return slice_equal(peek(*rest), SLICE("(")) ? (struct slice){0} : name;
    }
    struct buffer plain = {0};
    for (const char *at = ahead.data;
         at < slice_end(ahead) && !is_blank(*at) && !strchr(",;)", *at); at++)
        if (*at != '`')
            buffer_add_byte(&plain, *at);
    struct slice name = {0};
    if (plain.size && utf8_valid(buffer_slice(&plain)))
        name = sql_parse_relation_name(arena, buffer_slice(&plain));
    buffer_release(&plain);
    return name;
}

/* Whether an item of a FROM clause comes after `token`. FROM counts only after a word that starts a
 * statement, since extract(day from t) reads no table. Nor does IS DISTINCT FROM. */
static bool precedes_from_item(struct slice last, struct slice token, bool in_statement,
                               bool in_from)
{
    if (sql_word_in(token, " join "))
        return true;
    if (sql_word_in(token, " from using "))
        return in_statement && !sql_word_in(last, " distinct ");
    if (slice_equal(token, SLICE("(")))
        return in_from && sql_word_in(last, " from join , ");
    return in_from && slice_equal(token, SLICE(","));
}

static void list_read(struct arena *arena, struct slice rest, int quotes, struct text_list *tables)
{
    /* Each is a stack with a bit for each level of parentheses. The lowest is the current one. */
    uint64_t in_statement = 0, in_from = 0;
    for (struct slice token, last = SLICE(""); sql_token_next(&rest, &token); last = token) {
        struct slice ahead = rest;
        if (quotes < MOST_QUOTES)
            list_read(arena, unquoted(token), quotes + 1, tables);
        bool starts_item = precedes_from_item(last, token, in_statement & 1, in_from & 1);
        if (slice_equal(token, SLICE("("))) {
            in_statement <<= 1;
            in_from <<= 1;
        } else if (slice_equal(token, SLICE(")"))) {
            in_statement >>= 1;
            in_from >>= 1;
        } else if (sql_word_in(token, " select update delete merge perform ")) {
            in_statement |= 1;
        }
        if (sql_word_in(token, " select where group order having qualify window limit set into ; "))
            in_from &= ~(uint64_t)1;
        in_from |= starts_item;
        if (slice_equal(token, SLICE("{")) && slice_equal(last, token))
            include(arena, tables, take_template_name(arena, &ahead));
        else if (starts_item)
            include(arena, tables, take_table(arena, &ahead));
    }
}

void sql_guess_reads(struct arena *arena, struct slice text, struct text_list *tables)
{
    list_read(arena, text, 0, tables);
}

static void list_called(struct arena *arena, struct slice rest, int quotes,
                        struct text_list *functions)
{
    for (struct slice token; sql_token_next(&rest, &token);) {
        if (quotes < MOST_QUOTES)
            list_called(arena, unquoted(token), quotes + 1, functions);
        if (!slice_equal(peek(rest), SLICE("(")))
            continue;
        struct slice name = exact_name(token).size ? exact_name(token) : token;
        const char *dot = memrchr(name.data, '.', name.size);
        include(arena, functions, dot ? slice_between(dot + 1, slice_end(name)) : name);
    }
}

void sql_guess_calls(struct arena *arena, struct slice text, struct text_list *functions)
{
    list_called(arena, text, 0, functions);
}

/* Whether `test` holds after any token of a function's body, which is in quotes. */
static bool body_has(struct slice text,
                     bool (*test)(struct slice last, struct slice token, struct slice rest))
{
    for (struct slice quoted; sql_token_next(&text, &quoted);) {
        struct slice rest = unquoted(quoted), last = SLICE("");
        for (struct slice token; sql_token_next(&rest, &token); last = token)
            if (test(last, token, rest))
                return true;
    }
    return false;
}

static bool executes(struct slice last, struct slice token, struct slice rest)
{
    return sql_word_in(token, " execute ") && !sql_word_in(last, " grant revoke ") &&
           !sql_word_in(peek(rest), " function procedure ");
}

bool sql_guess_is_dynamic(struct slice text)
{
    return body_has(text, executes);
}

/* Whether the expression up to the semicolon uses only constants, the clock, and `column` itself.
 */
static bool uses_no_other_column(struct slice rest, struct slice column)
{
    static const char harmless[] = " new old null true false current_timestamp current_date "
                                   "current_user localtimestamp at time zone interval ";
    for (struct slice token, last = SLICE(""); sql_token_next(&rest, &token); last = token) {
        if (slice_equal(token, SLICE(";")))
            break;
        bool is_word = is_letter(*token.data) || *token.data == '_' || *token.data == '"';
        bool is_whole_row = sql_word_in(token, " new old ") && !slice_equal(peek(rest), SLICE("."));
        bool is_type = slice_equal(last, SLICE(":")), is_call = slice_equal(peek(rest), SLICE("("));
        bool is_column = is_word && !is_type && !is_call && !sql_word_in(token, harmless);
        if (is_whole_row || (is_column && !slice_equal_ignoring_case(token, column)))
            return false;
    }
    return true;
}

/* A statement of the form NEW.column := expression, or SELECT ... INTO NEW.column. */
static bool copies_into_row(struct slice last, struct slice token, struct slice rest)
{
    if (!sql_word_in(token, " new "))
        return false;
    if (sql_word_in(last, " into strict "))
        return true;
    if (!sql_word_in(last, " ; begin then else loop "))
        return false;
    struct slice column = SLICE("");
    if (slice_equal(peek(rest), SLICE("."))) {
        sql_token_take(&rest);
        column = sql_token_take(&rest);
    }
    return sql_word_in(peek(rest), " : = [ . ") && !uses_no_other_column(rest, column);
}

bool sql_guess_copies_into_row(struct slice text)
{
    return body_has(text, copies_into_row);
}

static void list_written(struct arena *arena, struct slice rest, int quotes,
                         struct text_list *names)
{
    bool creates = false;
    for (struct slice token, last = SLICE(""); sql_token_next(&rest, &token); last = token) {
        if (quotes < MOST_QUOTES)
            list_written(arena, unquoted(token), quotes + 1, names);
        bool updates = sql_word_in(token, " update ") && !sql_word_in(last, " do then for on ");
        /* In a procedure, SELECT INTO names a variable. */
        bool inserts =
            sql_word_in(token, " into ") && (!quotes || sql_word_in(last, " insert merge "));
        bool defines = creates && sql_word_in(token, " table view ");
        bool precedes_name = updates || inserts || defines;
        if (sql_word_in(token, " create "))
            creates = true;
        else if (precedes_name || sql_word_in(token, " as ( ; "))
            creates = false;
        if (!precedes_name)
            continue;
        struct slice ahead = rest;
        struct slice name = take_name(arena, &ahead);
        if (!updates || sets_next(ahead))
            include(arena, names, name);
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
