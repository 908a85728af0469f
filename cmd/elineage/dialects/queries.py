"""Queries: WITH, SELECT and its list, VALUES and set operations."""

from sqlglot import exp

from dialect import Dialect
from expressions import Expressions, function_name, is_aggregate, is_bare_name
from nodes import UNNAMED, Node, NotFollowed, body, expect_only, node, strings, target
from tables import TYPED_ROW_FUNCTIONS, Tables, is_item_of_from, select_all

# Clauses that any query may end with, and those that have no bearing on lineage.
ENDINGS = "with_ order limit offset sort cluster distribute sample locks settings format options hint"

# A CTE may read itself without the word RECURSIVE.
ALWAYS_RECURSIVE = ("fabric", "oracle", "snowflake", "sqlite", "tsql")

# An alias may be used before the place where it is given, or comes before a column of its name.
ALIASES_REACH_BACK = ("clickhouse", "exasol", "teradata")

# A subquery may have two columns of one name, and the name then means the first.
NAMES_MAY_REPEAT = ("clickhouse", "duckdb", "sqlite")

# A member of a struct gives its name to the column.
MEMBERS_NAME_COLUMNS = ("athena", "bigquery", "databricks", "duckdb", "presto", "spark", "trino")


def reads_itself(cte: exp.Expression) -> bool:
    union = cte.this.unnest()
    return isinstance(union, exp.Union) and any(
        not table.db and table.name.lower() == cte.alias.lower() for table in union.expression.find_all(exp.Table))


def check_aliases_are_unused(select: exp.Select) -> None:
    used: dict[str, list[exp.Column]] = {}
    for item in select.expressions:
        for column in item.find_all(exp.Column):
            used.setdefault(column.name.lower(), []).append(column)
    for alias in select.find_all(exp.Alias):
        inside = {id(column) for column in alias.find_all(exp.Column)}
        for column in used.get(alias.alias.lower(), []):
            if column.parent_select is alias.parent_select and id(column) not in inside:
                raise NotFollowed(f"the use of the alias {alias.alias} in its own select list")


class Queries:
    def __init__(self, dialect: Dialect, first_line: int) -> None:
        self.dialect = dialect
        self.expressions = Expressions(dialect, first_line, self.query)
        self.tables = Tables(self.expressions)

    def query(self, tree: exp.Expression) -> Node:
        return {"SelectStmt": self.query_body(tree)}

    def query_body(self, tree: exp.Expression) -> Node:
        if isinstance(tree, exp.Values):
            rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in tree.expressions]
            return body(valuesLists=[node("List", items=self.expressions.all(row)) for row in rows])
        if isinstance(tree, exp.Select):
            core = self.select(tree)
        elif isinstance(tree, exp.SetOperation):
            core = self.set_operation(tree)
        elif isinstance(tree, exp.Subquery):
            expect_only(tree, f"this alias {ENDINGS}")
            inner = select_all(self.tables.item(tree.this)) if is_item_of_from(tree.this) else self.query(tree.this)
            core = body(targetList=[self.expressions.star([])], fromClause=[node("RangeSubselect", subquery=inner)])
        else:
            raise NotFollowed(f"{tree.key.upper()} as a query")
        orders = [tree.args[clause] for clause in ("order", "sort", "cluster") if tree.args.get(clause)]
        return body(**core, withClause=self.with_clause(tree),
                    sortClause=self.keys([key for order in orders for key in order.expressions]),
                    limitCount=self.expressions.all([tree.args.get("limit"), tree.args.get("offset")]))

    def with_clause(self, tree: exp.Expression) -> Node:
        clause = tree.args.get("with_")
        if not clause:
            return {}
        expect_only(clause, "expressions recursive")
        ctes = []
        for cte in clause.expressions:
            expect_only(cte, "this alias materialized")
            alias = self.tables.alias(cte)
            is_recursive = self.dialect.name in ALWAYS_RECURSIVE and reads_itself(cte)
            ctes.append(node("CommonTableExpr", ctename=alias["aliasname"], aliascolnames=alias.get("colnames"),
                             ctequery=self.query(cte.this), is_recursive=is_recursive))
        return body(ctes=ctes, recursive=clause.args.get("recursive") or self.dialect.name == "sqlite")

    def set_operation(self, tree: exp.SetOperation) -> Node:
        expect_only(tree, f"this expression distinct by_name side kind {ENDINGS}")
        # BigQuery's INNER and LEFT leave out the columns that one side lacks.
        if (tree.args.get("side") or tree.args.get("kind")) and str(tree.args.get("side")).upper() != "FULL":
            raise NotFollowed("a set operation that leaves out columns")
        return body(op=f"SETOP_{tree.key.upper()}", by_name=tree.args.get("by_name"),
                    larg=self.query_body(tree.this), rarg=self.query_body(tree.expression))

    def keys(self, trees: list[exp.Expression]) -> list[Node]:
        """Of GROUP BY, ORDER BY or DISTINCT ON, where a number is a position in the select list."""
        keys = []
        for tree in trees:
            key = tree.this if isinstance(tree, exp.Ordered) else tree
            if isinstance(key, (exp.Tuple, exp.Rollup, exp.Cube, exp.GroupingSets)):
                keys += self.keys(key.expressions)
            elif key.is_int:
                keys.append(node("A_Const", ival={"ival": key.to_py()}))
            elif key.name.lower() == "all" and isinstance(key, (exp.Var, exp.Column)):
                keys.append(self.expressions.star([]))
            else:
                keys.append(self.expressions.value(key))
        return keys

    def group_keys(self, select: exp.Select) -> list[Node]:
        group = select.args.get("group")
        if not group:
            return []
        if group.args.get("all") and not group.expressions:
            return self.expressions.all([item for item in select.expressions
                                         if not any(map(is_aggregate, item.walk()))])
        return self.keys(list(group.iter_expressions()))

    def star(self, star: exp.Expression, qualifiers: list[exp.Expression]) -> Node:
        expect_only(star, "except_ replace rename")
        plain = self.expressions.star(qualifiers)
        if not any(star.args.values()):
            return plain
        dropped = star.args.get("except_") or []
        if not all(map(is_bare_name, dropped)):
            raise NotFollowed("a qualified name that is left out of *")
        replaced = [target(self.column_name(item), self.expressions.value(item.this))
                    for item in star.args.get("replace") or []]
        renamed = [node("Rename", old=self.column_name(item.this), new=self.column_name(item))
                   for item in star.args.get("rename") or []]
        return node("StarExcept", star=plain, dropped=strings(self.tables.names(dropped)), replaced=replaced,
                    renamed=renamed)

    def column_name(self, item: exp.Expression) -> str:
        while isinstance(item, exp.Paren):
            item = item.this
        name = None
        if isinstance(item, exp.Alias):
            name = item.args["alias"]
        elif isinstance(item, exp.Column):
            name = item.this
        elif isinstance(item, exp.Dot) and self.dialect.name in MEMBERS_NAME_COLUMNS:
            name = item.expression
        return self.dialect.name_of(name) if isinstance(name, exp.Identifier) else UNNAMED

    def select_item(self, item: exp.Expression) -> list[Node]:
        if isinstance(item, exp.Star):
            return [self.star(item, [])]
        if isinstance(item, exp.Column) and isinstance(item.this, exp.Star):
            return [self.star(item.this, list(item.parts[:-1]))]
        if isinstance(item, exp.Aliases):
            return [target(name, self.expressions.value(item.this)) for name in self.tables.names(item.expressions)]
        if isinstance(item, exp.Dot) and isinstance(item.expression, exp.Star):
            replaced = item.expression.args.get("replace") or []
            return [node("AllFields", arg=self.expressions.all([item.this, *replaced]))]

        value = self.expressions.value(item)
        is_filtered_star = isinstance(item, (exp.Like, exp.ILike)) and item.this.is_star
        if is_filtered_star or function_name(item) in TYPED_ROW_FUNCTIONS:
            return [node("AllFields", arg=value)]
        named = target(self.column_name(item), value)
        # DuckDB spreads a struct into its fields, and ignores the alias.
        if self.dialect.name == "duckdb" and function_name(item.unalias()) in ("unnest", "explode"):
            return [node("AllFields", arg=value), named]
        return [named]

    def select_list(self, select: exp.Select) -> list[Node]:
        if self.dialect.name in ALIASES_REACH_BACK:
            check_aliases_are_unused(select)
        if select.args.get("kind") == "VALUE":
            return [node("AllFields", arg=self.expressions.all(select.expressions))]
        return [column for item in select.expressions for column in self.select_item(item)]

    def from_clause(self, tree: exp.Expression) -> list[Node]:
        clause = tree.args.get("from_")
        items = [self.tables.item(clause.this)] if clause else []
        joins = tree.args.get("joins") or []
        laterals = [self.tables.item(lateral) for lateral in tree.args.get("laterals") or []]
        if joins and not items:
            raise NotFollowed("JOIN without FROM")
        if joins:
            items = [self.tables.joined(items[0], joins)]
        return items + laterals

    def select(self, tree: exp.Select) -> Node:
        expect_only(tree, "expressions kind distinct from_ joins laterals prewhere where group having qualify windows "
                          f"operation_modifiers {ENDINGS}")
        distinct_on = tree.args["distinct"].args.get("on") if tree.args.get("distinct") else None
        windows = [node("WindowDef", name=self.dialect.name_of(window.this), **self.expressions.window(window))
                   for window in tree.args.get("windows") or []]
        filters = [tree.args.get(clause) for clause in ("prewhere", "where")]
        later_filters = [tree.args.get(clause) for clause in ("having", "qualify")]
        return body(targetList=self.select_list(tree), fromClause=self.from_clause(tree),
                    whereClause=self.expressions.all(filters), groupClause=self.group_keys(tree),
                    havingClause=self.expressions.all(later_filters), windowClause=windows,
                    distinctClause=self.keys([distinct_on] if distinct_on else []),
                    names_may_repeat=self.dialect.name in NAMES_MAY_REPEAT)
