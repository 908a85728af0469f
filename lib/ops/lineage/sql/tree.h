/* libpg_query's parse trees, held by jansson. A node is an object with one member, named for its
 * kind; a field that can be of only one kind holds that member's value directly. Whatever is empty,
 * false or zero is left out. Names are borrowed from the tree.
 *
 * The trees of other dialects (dialect.h) have a `line` in place of `location`, counted from 0 at
 * the start of the statement, and these additions:
 *
 *   StarExcept      In a select list: `star`, less the columns `dropped`, with those `replaced` and
 *                   `renamed`. With `are_keys` the rows are grouped by what is left.
 *   AllFields       In a select list: any number of columns, which are all made from `arg`.
 *   RangeColumns    In FROM: a function's `columns`, as ResTarget nodes. One named * is AllFields.
 *   OtherStmt       A statement that is not a query, CREATE, INSERT, UPDATE or MERGE. With
 *                   `is_call` it runs a procedure, or SQL that it puts together.
 *   ColumnRef       `is_optional`: it may be no column. `may_be_row`: a range's name comes first.
 *   RangeVar        `path`: the same name as a ColumnRef. `is_pattern`: it ends in a wildcard.
 *   JoinExpr        `only_filters`: the right side gives no columns. `keys_stay`: those of
 *                   USING stay where the left side has them.
 *   SelectStmt      `by_name`: its branches are matched by name. `names_may_repeat`: a name that
 *                   it gives twice means the first column.
 *   CommonTableExpr `is_recursive`: it reads itself, though WITH has no RECURSIVE.
 *   Any statement   `members_by_position`: a struct's members may get the names of another's. */
#ifndef ETIDE_OPS_LINEAGE_SQL_TREE_H
#define ETIDE_OPS_LINEAGE_SQL_TREE_H

#include "base/arena.h"
#include "base/error.h"
#include "format/json/tree.h"

#define SQL_TOO_DEEP \
    "the statement is nested too deeply, or has too many joins or unions; split it into views"

/* Goes through the nodes of a list, which may be NULL. */
#define EACH_NODE(list, node) \
    for (size_t node##_index = 0; ((node) = json_array_get(list, node##_index)); node##_index++)

static inline struct slice sql_kind_of(const json_t *node)
{
    return slice_of(json_object_iter_key(json_object_iter((json_t *)node)));
}

/* A field of a node of that kind, or NULL. */
static inline json_t *sql_field(const json_t *node, const char *kind, const char *field)
{
    return json_object_get(json_object_get(node, kind), field);
}

static inline bool sql_field_is(const json_t *body, const char *field, const char *text)
{
    return slice_equal(tree_text_at(body, field), slice_of(text));
}

/* The text of a String node. Its data is NULL for any other. */
static inline struct slice sql_string(const json_t *node)
{
    return tree_text(sql_field(node, "String", "sval"));
}

static inline const json_t *sql_last(const json_t *list)
{
    return json_array_get(list, json_array_size(list) - 1);
}

/* Whether `word` is among `words`, which have a space on both sides. Case is ignored. */
bool sql_word_in(struct slice word, const char *words);

/* The node of the first statement in `text`, which is UTF-8; the caller owns it. On failure it is
 * NULL, and *offset is the byte that is to blame. */
json_t *sql_parse(struct slice text, size_t *offset, struct error *error);

/* The name in a RangeVar, joined with dots. */
struct slice sql_relation_name(struct arena *arena, const json_t *range);

/* The same for a name as SQL spells it. Its data is NULL if it is not one. */
struct slice sql_parse_relation_name(struct arena *arena, struct slice spelling);

/* The name of the first table in FROM of a SelectStmt node, which may be NULL. Its data is NULL if
 * there is none. */
struct slice sql_name_selected_from(struct arena *arena, const json_t *node);

/* What PostgreSQL calls the column of a ResTarget. */
struct slice sql_target_name(struct arena *arena, const json_t *target);

/* The first SelectStmt in a tree of set operations. */
const json_t *sql_first_branch(const json_t *select);

#endif
