"""Expressions. Only how each column bears on the value matters, so most operators become a list of their operands."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from dialect import Dialect
from nodes import STAR, Node, NotFollowed, body, computed, node, strings
from units import unit_position

# Words that the engine defines, though they parse as columns and a table might have one of that name.
PSEUDO_COLUMNS = frozenset("_table_suffix _partitiontime _partitiondate _file_name _metadata sysdate rownum rowid "
                           "current_date current_datetime current_time current_timestamp current_user".split())

# Elsewhere `j -> 'a'` may take a member of the column j, though as an argument it parses as a lambda.
ARROW_IS_ALWAYS_LAMBDA = ("athena", "clickhouse", "databricks", "presto", "snowflake", "spark", "trino")

# A function may be called on a column, as in email.upper().
HAVE_METHODS = ("duckdb", "fabric", "oracle", "tsql")

# ClickHouse's functions that read the table whose name is in their first argument.
LOOKUPS = ("dictget", "joinget")

# These name no column, whatever identifiers are in them.
WITHOUT_COLUMNS = (exp.DataType, exp.Literal, exp.Var, exp.TableAlias)

ANY_COLUMN = node("FuncCall", funcname=strings(["identifier"]))


def function_name(call: exp.Expression) -> str:
    return str(call.name if isinstance(call, exp.Anonymous) else call.key).lower()


def is_aggregate(call: exp.Expression) -> bool:
    if not isinstance(call, exp.Anonymous):
        return isinstance(call, exp.AggFunc)
    name = str(call.name).upper()
    known = exp.FUNCTION_BY_NAME.get(name)
    if known is None:
        return name.endswith("AGG")
    takes_one_row = name in ("LAG", "LEAD", "FIRST_VALUE", "LAST_VALUE", "NTH_VALUE")
    return issubclass(known, exp.AggFunc) and not takes_one_row


def is_bare_name(tree: exp.Expression) -> bool:
    return isinstance(tree, exp.Column) and not tree.table and isinstance(tree.this, exp.Identifier)


class Expressions:
    """`subquery` gives the SelectStmt node of a query. Lines are counted from `first_line` of the script."""

    def __init__(self, dialect: Dialect, first_line: int, subquery: Callable[[exp.Expression], Node]) -> None:
        self.dialect = dialect
        self.first_line = first_line
        self.subquery = subquery
        self.parameters: list[str] = []  # Of the lambdas around the expression at hand.

    def line_of(self, tree: exp.Expression) -> int:
        return max(int(tree.meta.get("line", 0)) - self.first_line, 0)

    def reference(self, parts: list[exp.Expression], is_optional: bool = False) -> Node:
        """An optional one need not be a column at all."""
        names = [self.dialect.name_of(part) for part in parts]
        if names[0] in self.parameters:
            return computed()
        return node("ColumnRef", fields=strings(names), line=self.line_of(parts[0]),
                    is_optional=is_optional or names[0] in PSEUDO_COLUMNS,
                    may_be_row=self.dialect.name == "bigquery")

    def star(self, qualifiers: list[exp.Expression]) -> Node:
        return node("ColumnRef", fields=[*strings(map(self.dialect.name_of, qualifiers)), STAR])

    def column(self, tree: exp.Column) -> Node:
        parts: list[exp.Expression] = [tree.args[key] for key in ("catalog", "db", "table") if tree.args.get(key)]
        if isinstance(tree.this, exp.Star):
            return computed(self.star(parts), self.all(tree.this.args.get("replace")))
        if isinstance(tree.this, exp.Identifier):
            return self.reference([*parts, tree.this])
        return computed(ANY_COLUMN, self.value(tree.this))

    def call(self, tree: exp.Anonymous, qualifiers: list[str]) -> Node:
        name = function_name(tree)
        if self.dialect.name == "clickhouse" and name.startswith(LOOKUPS):
            raise NotFollowed(f"the function {tree.name}")
        unit = unit_position(self.dialect.name, name, len(tree.expressions))
        arguments = []
        for position, argument in enumerate(tree.expressions):
            is_unit = position == unit and (is_bare_name(argument) or function_name(argument) == "week")
            if not is_unit and not (name == "count" and isinstance(argument, exp.Star)):
                arguments.append(self.value(argument))
        if name in ("if", "iff", "iif") and arguments:
            return node("CaseExpr", arg=arguments[0], defresult=arguments[1:])
        # BigQuery may have the whole of project.dataset.function in one pair of backticks.
        return node("FuncCall", funcname=strings([*qualifiers, *name.split(".")]), args=arguments,
                    agg_distinct=is_aggregate(tree), line=self.line_of(tree))

    def dotted(self, tree: exp.Dot) -> Node:
        """A member of a value, or a function in a schema, or a method of a column."""
        if isinstance(tree.expression, exp.Identifier):
            return computed(self.value(tree.this))
        qualifiers = list(tree.this.flatten()) if isinstance(tree.this, exp.Dot) else [tree.this]
        is_path = all(isinstance(part, exp.Identifier) for part in qualifiers)
        if not is_path or not isinstance(tree.expression, exp.Anonymous):
            return computed(self.value(tree.this), self.value(tree.expression))
        schema = [part.name.lower() for part in qualifiers]
        call = self.call(tree.expression, [] if self.dialect.name == "duckdb" else schema)
        if self.dialect.name in HAVE_METHODS and schema[-1] != "dbo":
            return computed(self.reference(qualifiers, is_optional=True), call)
        return call

    def lambda_body(self, tree: exp.Lambda) -> Node:
        parameters = [found for each in tree.expressions for found in each.find_all(exp.Identifier)]
        columns = []
        if self.dialect.name not in ARROW_IS_ALWAYS_LAMBDA:
            columns = [self.reference([parameter], is_optional=True) for parameter in parameters]
        return computed(columns, self.with_parameters(parameters, [tree.this]))

    def comprehension(self, tree: exp.Expression) -> Node:
        """DuckDB's [e + 1 for e in list if e > 0]."""
        parameters = list(tree.expression.find_all(exp.Identifier))
        return computed(self.value(tree.args["iterator"]),
                        self.with_parameters(parameters, [tree.this, tree.args.get("condition")]))

    def with_parameters(self, parameters: Sequence[exp.Expression], trees: Sequence[object]) -> list[Node]:
        outer = self.parameters
        self.parameters = outer + [self.dialect.name_of(parameter) for parameter in parameters]
        values = self.all(trees)
        self.parameters = outer
        return values

    def subscripts_in_path(self, path: str) -> list[Node]:
        """sqlglot keeps what follows the colon in payload:items[position] as text."""
        if "[" not in path:
            return []
        sql = f"start_of_path(){'' if path.startswith('[') else '.'}{path}"
        return [self.value(self.dialect.parse(self.dialect.tokenize(sql), sql))]

    def window(self, tree: exp.Expression) -> Node:
        """The body of a WindowDef, without its own name."""
        base = tree.args.get("alias")
        frame = tree.args.get("spec")
        bounds = [frame.args.get("start"), frame.args.get("end")] if frame else []
        return body(refname=base and self.dialect.name_of(base),
                    partitionClause=self.all(tree.args.get("partition_by")),
                    orderClause=self.all([tree.args.get("order"), *bounds]))

    def case(self, tree: exp.Case) -> Node:
        branches = [node("CaseWhen", expr=self.value(branch.this), result=self.all([branch.args.get("true")]))
                    for branch in tree.args["ifs"]]
        return node("CaseExpr", arg=self.all([tree.this]), args=branches,
                    defresult=self.all([tree.args.get("default")]))

    def special(self, tree: exp.Expression) -> Node | None:
        """None if the value is simply computed from all that is inside it."""
        if isinstance(tree, WITHOUT_COLUMNS):
            return computed()
        if isinstance(tree, exp.Column):
            return self.column(tree)
        if isinstance(tree, exp.Identifier):
            return self.reference([tree], is_optional=True)
        if isinstance(tree, exp.Star):
            return computed(self.star([]), self.all(tree.args.get("replace")))
        if isinstance(tree, exp.PositionalColumn) or (isinstance(tree, exp.Parameter) and tree.name.isdigit()):
            return ANY_COLUMN
        if isinstance(tree, (exp.Parameter, exp.Placeholder, exp.SessionParameter)):
            return computed()
        if isinstance(tree, exp.Anonymous):
            return self.call(tree, [])
        if isinstance(tree, exp.Dot):
            return self.dotted(tree)
        if isinstance(tree, exp.Lambda):
            return self.lambda_body(tree)
        if isinstance(tree, exp.Comprehension):
            return self.comprehension(tree)
        if isinstance(tree, exp.Case):
            return self.case(tree)
        if isinstance(tree, exp.Alias):
            return self.value(tree.this)
        if isinstance(tree, exp.PropertyEQ) and not tree.find_ancestor(exp.ToMap):
            return computed(self.value(tree.expression))
        if isinstance(tree, exp.JSONExtract) and tree.args.get("variant_extract"):
            return computed(self.value(tree.this), self.subscripts_in_path(tree.expression.name))
        if isinstance(tree, exp.Window):
            return computed(self.value(tree.this), over=self.window(tree))
        if isinstance(tree, exp.Filter):
            return computed(self.value(tree.this), agg_filter=self.value(tree.expression))
        # In quantile_cont(0.5 order by x) the value comes from x.
        if isinstance(tree, exp.Order) and tree.this and tree.this.find(exp.Column, exp.Star):
            return computed(self.value(tree.this), agg_order=self.all(tree.expressions))
        if isinstance(tree, exp.Exists) and isinstance(tree.this, exp.Query):
            return node("SubLink", subLinkType="EXISTS_SUBLINK", subselect=self.subquery(tree.this))
        if isinstance(tree, exp.Query):
            return node("SubLink", subLinkType="EXPR_SUBLINK", subselect=self.subquery(tree))
        if isinstance(tree, (exp.Table, exp.Columns, exp.Apply)):
            raise NotFollowed(f"{tree.key.upper()} in an expression")
        if isinstance(tree, exp.In) and tree.args.get("field"):
            raise NotFollowed("IN without parentheses")
        if is_aggregate(tree):
            return computed(self.all(list(tree.iter_expressions())), agg_distinct=True)
        return None

    def value(self, tree: exp.Expression) -> Node:
        while isinstance(tree, exp.Paren):
            tree = tree.this
        whole = self.special(tree)
        if whole is not None:
            return whole

        # A chain of a thousand ORs is a tree as deep, so this is a loop.
        operands = []
        waiting = list(tree.iter_expressions(reverse=True))
        while waiting:
            part = waiting.pop()
            operand = self.special(part)
            if operand is None:
                waiting.extend(part.iter_expressions(reverse=True))
            else:
                operands.append(operand)
        return computed(*operands)

    def all(self, trees: Sequence[object] | None) -> list[Node]:
        """Leaves out what is no expression, such as a clause that is absent."""
        return [self.value(tree) for tree in trees or [] if isinstance(tree, exp.Expression)]
