#include "ops/lineage/sql/tree.h"

#include <pg_query.h>
#include <pthread.h>

/* The library writes its tree recursively with no check, and each "+1" in a row is one level more.
 * So a long statement is parsed on a stack that grows with it. */
enum {
    SHORT_STATEMENT = 8 << 10,
    STACK_PER_BYTE = 256
};

struct parsing {
    char *text;
    PgQueryParseResult result;
};

bool sql_word_in(struct slice word, const char *words)
{
    for (const char *end; (end = strchr(words + 1, ' ')); words = end)
        if (slice_equal_ignoring_case(word, slice_between(words + 1, end)))
            return true;
    return false;
}

static void *call_parser(void *argument)
{
    struct parsing *parsing = argument;
    parsing->result = pg_query_parse(parsing->text);
    return NULL;
}

static bool call_parser_with_room(struct parsing *parsing, size_t size)
{
    if (size <= SHORT_STATEMENT) {
        call_parser(parsing);
        return true;
    }
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    bool called = !pthread_attr_setstacksize(&attributes, size * STACK_PER_BYTE) &&
                  !pthread_create(&thread, &attributes, call_parser, parsing) &&
                  !pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return called;
}

/* The parser counts characters, from 1. */
static size_t offset_of(struct slice text, int position)
{
    size_t offset = 0;
    for (; offset < text.size; offset++)
        if ((text.data[offset] & 0xC0) != 0x80 && --position <= 0)
            break;
    return offset;
}

static json_t *first_statement(const char *json, struct error *error)
{
    json_error_t failure;
    json_t *tree = json_loads(json, 0, &failure);
    json_t *node =
        json_incref(json_object_get(json_array_get(json_object_get(tree, "stmts"), 0), "stmt"));
    if (!node) {
        const char *problem = failure.text;
        if (tree)
            problem = "there is no statement";
        else if (json_error_code(&failure) == json_error_stack_overflow)
            problem = SQL_TOO_DEEP;
        error_write(error, ERROR_DATA, "%s", problem);
    }
    json_decref(tree);
    return node;
}

json_t *sql_parse(struct slice text, size_t *offset, struct error *error)
{
    struct parsing parsing = {.text = memory_copy_text(text.data, text.size)};
    bool called = call_parser_with_room(&parsing, text.size);
    memory_free(parsing.text);
    *offset = 0;
    if (!called) {
        error_write(error, ERROR_DATA, "the statement is too long to parse in the memory there is");
        return NULL;
    }
    const PgQueryError *failure = parsing.result.error;
    json_t *node = failure ? NULL : first_statement(parsing.result.parse_tree, error);
    if (failure) {
        *offset = offset_of(text, failure->cursorpos);
        /* It may quote all that follows an open quote. */
        error_write(error, ERROR_DATA, "%.*s", (int)MIN(strcspn(failure->message, "\r\n"), 200),
                    failure->message);
        if (slice_starts_with(slice_of(failure->message), SLICE("memory exhausted")))
            error_write(error, ERROR_DATA, SQL_TOO_DEEP);
    }
    pg_query_free_parse_result(parsing.result);
    return node;
}

struct slice sql_relation_name(struct arena *arena, const json_t *range)
{
    static const char *const parts[] = {"catalogname", "schemaname", "relname"};
    struct buffer joined = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (joined.size)
            buffer_add_byte(&joined, '.');
        buffer_add(&joined, tree_text_at(range, parts[i]));
    }
    struct slice name = arena_copy(arena, buffer_slice(&joined));
    buffer_release(&joined);
    return name;
}

struct slice sql_name_selected_from(struct arena *arena, const json_t *node)
{
    const json_t *range =
        json_object_get(json_array_get(sql_field(node, "SelectStmt", "fromClause"), 0), "RangeVar");
    return range ? sql_relation_name(arena, range) : (struct slice){0};
}

struct slice sql_parse_relation_name(struct arena *arena, struct slice spelling)
{
    struct buffer query = {0};
    struct error ignored;
    size_t offset;
    buffer_printf(&query, "TABLE %.*s", SLICE_ARGS(spelling));
    json_t *node = sql_parse(buffer_slice(&query), &offset, &ignored);
    struct slice name = sql_name_selected_from(arena, node);
    json_decref(node);
    buffer_release(&query);
    return name;
}

const json_t *sql_first_branch(const json_t *select)
{
    while (json_object_get(select, "larg"))
        select = json_object_get(select, "larg");
    return select;
}

static struct slice last_string(const json_t *list)
{
    struct slice name = {0};
    for (size_t i = json_array_size(list); !name.data && i--;)
        name = sql_string(json_array_get(list, i));
    return name;
}

/* SVFOP_CURRENT_TIME_N is current_time, and IS_LEAST is least. */
static struct slice name_of_operation(struct arena *arena, struct slice operation)
{
    struct slice name = slice_of(strchrnul(operation.data, '_'));
    name = slice_from(name, name.size > 0);
    if (slice_ends_with(name, SLICE("_N")))
        name.size -= 2;
    char *lower = arena_alloc(arena, name.size);
    for (size_t i = 0; i < name.size; i++)
        lower[i] = ascii_lower(name.data[i]);
    return (struct slice){lower, name.size};
}

/* The name that an expression passes up through a cast or an ELSE. Its data is NULL if none. */
static struct slice firm_name(struct arena *arena, const json_t *node)
{
    static const char *const fixed[][2] = {{"A_ArrayExpr", "array"},
                                           {"RowExpr", "row"},
                                           {"CoalesceExpr", "coalesce"},
                                           {"GroupingFunc", "grouping"},
                                           {"XmlSerialize", "xmlserialize"}};
    const json_t *body;
    EACH_MEMBER ((json_t *)node, body) {
        struct slice kind = MEMBER_NAME;
        for (size_t i = 0; i < COUNT_OF(fixed); i++)
            if (slice_equal(kind, slice_of(fixed[i][0])))
                return slice_of(fixed[i][1]);
        if (sql_word_in(kind, " ColumnRef "))
            return last_string(json_object_get(body, "fields"));
        if (sql_word_in(kind, " FuncCall "))
            return last_string(json_object_get(body, "funcname"));
        if (sql_word_in(kind, " MinMaxExpr SQLValueFunction XmlExpr "))
            return name_of_operation(arena, tree_text_at(body, "op"));
        if (sql_word_in(kind, " CaseExpr "))
            return firm_name(arena, json_object_get(body, "defresult"));
        if (sql_word_in(kind, " A_Indirection TypeCast CollateClause ")) {
            struct slice field = last_string(json_object_get(body, "indirection"));
            return field.data ? field : firm_name(arena, json_object_get(body, "arg"));
        }
        if (sql_field_is(body, "kind", "AEXPR_NULLIF"))
            return SLICE("nullif");
        if (sql_field_is(body, "subLinkType", "EXISTS_SUBLINK"))
            return SLICE("exists");
        if (sql_field_is(body, "subLinkType", "ARRAY_SUBLINK"))
            return SLICE("array");
        if (sql_field_is(body, "subLinkType", "EXPR_SUBLINK")) {
            const json_t *select = sql_first_branch(sql_field(body, "subselect", "SelectStmt"));
            return sql_target_name(
                arena, json_object_get(json_array_get(json_object_get(select, "targetList"), 0),
                                       "ResTarget"));
        }
    }
    return (struct slice){0};
}

struct slice sql_target_name(struct arena *arena, const json_t *target)
{
    const json_t *value = json_object_get(target, "val");
    struct slice name = tree_text(json_object_get(target, "name"));
    if (!name.data)
        name = firm_name(arena, value);
    if (!name.data)
        name = last_string(json_object_get(sql_field(value, "TypeCast", "typeName"), "names"));
    if (name.data)
        return name;
    return json_object_get(value, "CaseExpr") ? SLICE("case") : SLICE("?column?");
}
