"""The items of FROM: tables, subqueries, joins, functions that give rows, PIVOT and UNPIVOT."""

import re

from sqlglot import exp

from expressions import Expressions, function_name
from nodes import STAR, UNNAMED, Node, NotFollowed, body, computed, expect_only, node, strings, target

# Functions whose rows come from their arguments alone, and the columns that they give.
ROW_FUNCTIONS = {
    "flatten": "seq key path index value this",
    "generator": "",
    "split_to_table": "seq index value",
    "strtok_split_to_table": "seq index value",
    "string_split": "value",
}

# Likewise, but their columns depend on the types of their arguments.
TYPED_ROW_FUNCTIONS = frozenset("explode explode_outer generate_series generateseries inline inline_outer json_tuple "
                                "posexplode posexplode_outer range stack unnest variant_explode".split())

# The elements of these arrays have no fields.
SCALAR_ARRAYS = frozenset("generate_array generate_date_array generate_timestamp_array json_extract_array "
                          "json_extract_string_array json_query_array json_value_array regexp_extract_all "
                          "split".split())

# Under * the columns of USING stay where the left side has them, and do not come first.
KEYS_STAY_IN_PLACE = ("clickhouse", "duckdb", "sqlite")


def has_scalars(array: exp.Expression) -> bool:
    if isinstance(array, exp.Array):
        return all(isinstance(element, exp.Literal) for element in array.expressions)
    return function_name(array) in SCALAR_ARRAYS


def is_item_of_from(tree: exp.Expression) -> bool:
    """Parentheses in FROM hold either a query, or a table and what is joined to it."""
    if isinstance(tree, (exp.Subquery, exp.Values)):
        return any(tree.args.get(part) for part in ("alias", "joins", "pivots"))
    return not isinstance(tree, exp.Query)


def names_outer_table(query: exp.Expression) -> bool:
    """Whether a column in the query is qualified by a name that none of its own items of FROM has."""
    own = {item.alias_or_name.lower() for item in query.find_all(exp.Table, exp.Subquery, exp.Lateral, exp.Values)}
    return any(column.table and column.table.lower() not in own for column in query.find_all(exp.Column))


def select_all(source: Node) -> Node:
    return node("SelectStmt", targetList=[node("ColumnRef", fields=[STAR])], fromClause=[source])


class Tables:
    def __init__(self, expressions: Expressions) -> None:
        self.expressions = expressions
        self.dialect = expressions.dialect

    def names(self, identifiers: list[exp.Expression]) -> list[str]:
        """A name may come with a type."""
        return [self.dialect.name_of(each.this if isinstance(each, (exp.ColumnDef, exp.Column)) else each)
                for each in identifiers]

    def alias(self, tree: exp.Expression) -> Node:
        alias = tree.args.get("alias")
        if not alias:
            return {}
        return body(aliasname=alias.this and self.dialect.name_of(alias.this),
                    colnames=strings(self.names(alias.columns)))

    def name_parts(self, table: exp.Expression) -> list[str]:
        if not isinstance(table, exp.Table) or not all(isinstance(part, exp.Identifier) for part in table.parts):
            raise NotFollowed("a table that is not given by its name")
        parts = self.dialect.spell_table([(part.name, bool(part.args.get("quoted"))) for part in table.parts])
        if table.catalog and not table.db:  # db..t is in the default schema.
            parts.insert(1, "public" if self.dialect.name == "snowflake" else "dbo")
        return parts

    def range(self, table: exp.Expression) -> Node:
        """The body of a RangeVar."""
        parts = self.name_parts(table)
        alias: Node = {"aliasname": self.dialect.spell(parts[-1], is_quoted=True), **self.alias(table)}
        return body(schemaname=".".join(parts[:-1]), relname=parts[-1], alias=alias)

    def named(self, table: exp.Table) -> Node:
        expect_only(table, "this db catalog alias joins pivots hints sample version when system_time only partition")
        named = self.range(table)
        # `FROM orders o, o.items` reads the array in a column.
        if table.db and self.dialect.name in ("bigquery", "redshift") and not table.meta.get("quoted_table"):
            named["path"] = self.expressions.reference(list(table.parts))
        if self.dialect.name == "bigquery" and table.name.endswith("*"):
            named["is_pattern"] = True
        return {"RangeVar": named}

    def unnest(self, tree: exp.Unnest, alias: Node) -> Node:
        arrays = self.expressions.all(tree.expressions)
        names = self.names(tree.args["alias"].columns) if tree.args.get("alias") else []
        columns = [target(name, arrays) for name in names]
        if not names or not all(map(has_scalars, tree.expressions)):
            columns.append(target("*", arrays))
        offset = tree.args.get("offset")
        if isinstance(offset, exp.Identifier):
            columns.append(target(self.dialect.name_of(offset), None))
        return node("RangeColumns", columns=columns, alias=body(aliasname=alias.get("aliasname")))

    def function(self, call: exp.Expression, alias: Node) -> Node:
        if function_name(call) == "table" and len(call.expressions) == 1:
            call = call.expressions[0]
        name = function_name(call)
        arguments = self.expressions.value(call)
        if name in ROW_FUNCTIONS:
            columns = [target(column, arguments) for column in ROW_FUNCTIONS[name].split()]
            return node("RangeColumns", columns=columns, alias=alias)
        if name not in TYPED_ROW_FUNCTIONS:
            raise NotFollowed(f"the function {call.name or name} in FROM")
        names = alias.get("colnames")
        columns = [target(UNNAMED, arguments) for _ in names] if isinstance(names, list) else [target("*", arguments)]
        return node("RangeColumns", columns=columns, alias=alias)

    def is_lateral_anyway(self, query: exp.Expression) -> bool:
        """Whether a subquery sees the items before it without the word LATERAL."""
        return self.dialect.name == "duckdb" or (self.dialect.name == "snowflake" and names_outer_table(query))

    def source(self, tree: exp.Expression, alias: Node, is_lateral: bool) -> Node:
        """An item without the pivots and joins that follow it. `alias` is one that was written further out."""
        alias = alias or self.alias(tree)
        if isinstance(tree, exp.Unnest):
            return self.unnest(tree, alias)
        if isinstance(tree, (exp.Lateral, exp.TableFromRows)):
            return self.source(tree.this, alias, is_lateral=True)
        if isinstance(tree, exp.Table) and not isinstance(tree.this, exp.Func):
            return self.named(tree)
        if isinstance(tree, exp.Table):
            if tree.db:
                raise NotFollowed(f"the function {tree.this.name} in FROM")
            return self.function(tree.this, alias)
        if isinstance(tree, exp.Subquery):
            expect_only(tree, "this alias joins pivots sample")
            tree = tree.this
            if is_item_of_from(tree):
                inner = self.item(tree)
                return node("RangeSubselect", subquery=select_all(inner), alias=alias, lateral=True) if alias else inner
        if isinstance(tree, (exp.Query, exp.Values)):
            is_lateral = is_lateral or self.is_lateral_anyway(tree)
            return node("RangeSubselect", subquery=self.expressions.subquery(tree), alias=alias, lateral=is_lateral)
        return self.function(tree, alias)

    def pivoted_name(self, value: exp.Expression, aggregate: exp.Expression) -> str:
        """Engines differ in this, so a name is given only where it is certain."""
        prefix = f"{aggregate.alias}_" if aggregate.alias else ""
        if not prefix and aggregate.parent and len(aggregate.parent.expressions) > 1:
            return UNNAMED
        if isinstance(value, exp.Alias) and (self.dialect.name == "bigquery" or not prefix):
            return self.dialect.spell(prefix + value.alias, bool(value.args["alias"].args.get("quoted")))
        if value.is_string and self.dialect.name == "bigquery" and re.fullmatch(r"[A-Za-z_]\w*", value.name, re.ASCII):
            return self.dialect.spell(prefix + value.name, is_quoted=False)
        if isinstance(value, exp.Literal) and value.is_int and self.dialect.name == "bigquery":
            return self.dialect.spell((prefix or "_") + value.name, is_quoted=False)
        if value.is_string and self.dialect.name == "snowflake" and not prefix:
            return self.dialect.spell(f"'{value.name}'", is_quoted=True)
        return UNNAMED

    def pivot_columns(self, pivot: exp.Expression, choice: exp.Expression) -> list[Node]:
        def cell(aggregate: exp.Expression) -> Node:
            return computed(self.expressions.value(aggregate), agg_filter=self.expressions.value(choice.this))

        values = choice.expressions
        if not values or any(value.find(exp.Query, exp.PivotAny) for value in values):
            return [node("AllFields", arg=[cell(aggregate) for aggregate in pivot.expressions])]
        return [target(self.pivoted_name(value, aggregate), cell(aggregate))
                for value in values for aggregate in pivot.expressions]

    def unpivot_columns(self, pivot: exp.Expression, choice: exp.Expression) -> list[Node]:
        def items(tree: exp.Expression) -> list[exp.Expression]:
            tree = tree.unalias().unnest()
            return list(tree.expressions) if isinstance(tree, exp.Tuple) else [tree]

        names = self.names([item for each in pivot.expressions for item in items(each)])
        rows = [items(row) for row in choice.expressions]
        if any(len(row) != len(names) for row in rows):
            raise NotFollowed("UNPIVOT with lists of different lengths")
        values = [target(name, self.expressions.all([row[at] for row in rows])) for at, name in enumerate(names)]
        labels = [target(name, computed()) for name in self.names(items(choice.this))]
        return values + labels if self.dialect.name in ("bigquery", "tsql", "fabric") else labels + values

    def pivot(self, source: Node, pivot: exp.Expression, alias: Node) -> Node:
        """As a query that has the new columns in place of those that they are made from."""
        expect_only(pivot, "alias expressions fields unpivot columns include_nulls default_on_null")
        if len(pivot.args.get("fields") or []) != 1:
            raise NotFollowed("this form of PIVOT")
        choice = pivot.args["fields"][0]
        is_unpivot = pivot.args.get("unpivot")
        inputs = choice.expressions if is_unpivot else [choice.this, *pivot.expressions]
        used = self.names([column for each in inputs for column in each.find_all(exp.Column)])
        others = node("StarExcept", star=node("ColumnRef", fields=[STAR]), dropped=strings(used),
                      are_keys=not is_unpivot)
        columns = self.unpivot_columns(pivot, choice) if is_unpivot else self.pivot_columns(pivot, choice)
        query = node("SelectStmt", targetList=[others, *columns], fromClause=[source])
        return node("RangeSubselect", subquery=query, alias=self.alias(pivot) or alias)

    def item(self, tree: exp.Expression) -> Node:
        result = self.source(tree, {}, is_lateral=False)
        for pivot in tree.args.get("pivots") or []:
            if isinstance(tree.parent, exp.Join) and self.dialect.name != "bigquery":
                raise NotFollowed("PIVOT after a join")
            name = self.dialect.spell(tree.alias_or_name, is_quoted=False)
            result = self.pivot(result, pivot, body(aliasname=name))
        return self.joined(result, tree.args.get("joins") or [])

    def joined(self, left: Node, joins: list[exp.Join]) -> Node:
        for join in joins:
            expect_only(join, "this on side kind using method global_ hint match_condition directed")
            if join.kind == "ARRAY" or (join.kind in ("SEMI", "ANTI") and join.side == "RIGHT"):
                raise NotFollowed(f"this {join.kind} JOIN")
            left = node("JoinExpr", larg=left, rarg=self.item(join.this), jointype=f"JOIN_{join.side or 'INNER'}",
                        quals=self.expressions.all([join.args.get("on"), join.args.get("match_condition")]),
                        usingClause=strings(self.names(join.args.get("using") or [])),
                        isNatural=join.method == "NATURAL", only_filters=join.kind in ("SEMI", "ANTI"),
                        keys_stay=self.dialect.name in KEYS_STAY_IN_PLACE)
        return left
