"""Whole statements: queries, CREATE, INSERT, UPDATE and MERGE."""

from sqlglot import exp
from sqlglot.errors import ParseError

from nodes import Node, NotFollowed, body, expect_only, node, strings, target
from queries import Queries
from tables import select_all

# elineage marks as broken the tables that the words of such a statement seem to write.
OTHER = node("OtherStmt")

# In CREATE TABLE t (a int) AS SELECT, the query's columns are matched with those in parentheses by name.
CREATES_BY_NAME = ("clickhouse", "doris", "mysql", "singlestore", "starrocks")

# The columns that a table is partitioned by may be moved to its end, depending on its format.
MOVES_PARTITION_COLUMNS = ("databricks", "hive", "spark", "spark2")

# These keep nested values as JSON, whose members always keep their names.
WITHOUT_STRUCTS = ("fabric", "mysql", "redshift", "snowflake", "sqlite", "tsql")

# These put values from different places into one column, which has one type.
MIXES_VALUES = (exp.Union, exp.Intersect, exp.Values, exp.Pivot, exp.Insert, exp.Update, exp.Merge)


def check_cte_names(queries: Queries, tree: exp.Expression) -> None:
    """In lineage Snowflake's "t" and t are one name, so a table might be taken for a CTE, or the reverse."""
    dialect = queries.dialect
    ctes = [cte.args["alias"].this for cte in tree.find_all(exp.CTE)]
    tables = [table.this for table in tree.find_all(exp.Table) if not table.db]
    spellings = {(dialect.name_of(name), dialect.identity_of(name)) for name in ctes + tables
                 if isinstance(name, exp.Identifier)}
    if len({ours for ours, _ in spellings}) < len(spellings) or len({own for _, own in spellings}) < len(spellings):
        raise NotFollowed("a table or CTE whose name differs from another's only in case")


def split_schema(tree: exp.Expression) -> tuple[exp.Expression, list[exp.Expression]]:
    """A table, and the columns in parentheses after its name."""
    if not isinstance(tree, exp.Schema):
        return tree, []
    return tree.this, [each for each in tree.expressions if isinstance(each, (exp.ColumnDef, exp.Identifier))]


def column_definition(queries: Queries, column: exp.Expression) -> Node:
    formulas = column.find_all(exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint,
                               exp.DefaultColumnConstraint)
    return node("ColumnDef", colname=queries.tables.names([column])[0],
                raw_default=queries.expressions.all([formula for formula in formulas if formula.find(exp.Column)]))


def all_tables(queries: Queries, tree: exp.Expression) -> list[str]:
    return [".".join(queries.tables.name_parts(table)) for table in tree.find_all(exp.Table)
            if isinstance(table.this, exp.Identifier)]


def may_move_columns(queries: Queries, tree: exp.Expression, names: list[str]) -> bool:
    """Whether the table is partitioned by columns of its own list that are not at the end of it."""
    partitioning = tree.find(exp.PartitionedByProperty)
    if not partitioning or partitioning.find(exp.ColumnDef) or queries.dialect.name not in MOVES_PARTITION_COLUMNS:
        return False
    keys = queries.tables.names(list(partitioning.find_all(exp.Identifier)))
    return keys != names[len(names) - len(keys):]


def create_empty(queries: Queries, tree: exp.Expression) -> Node:
    """A table that has no query. With `ofTypename` its columns follow unknown ones, so none has a known position."""
    table, columns = split_schema(tree.this)
    elements = [node("TableLikeClause", relation=queries.tables.range(like.this))
                for like in tree.find_all(exp.LikeProperty)]
    # Hive and Spark may define the columns of partitions apart from the others.
    partitions = [column for each in tree.find_all(exp.PartitionedByProperty)
                  for column in each.find_all(exp.ColumnDef)]
    elements += [column_definition(queries, column) for column in columns + partitions]
    return node("CreateStmt", relation=queries.tables.range(table), tableElts=elements,
                ofTypename=not elements or may_move_columns(queries, tree, queries.tables.names(columns)))


def create(queries: Queries, tree: exp.Expression) -> Node:
    kind = str(tree.args["kind"]).upper()
    if kind not in ("TABLE", "VIEW"):
        return OTHER
    sharing = tree.find(exp.ToTableProperty, exp.InheritsProperty)
    if sharing:
        raise NotFollowed("a table that shares the rows of another", all_tables(queries, sharing))
    if tree.args.get("clone"):
        query = select_all(queries.tables.item(tree.args["clone"].this))
    elif tree.expression:
        query = queries.query(tree.expression)
    else:
        return create_empty(queries, tree)
    if tree.args.get("with_"):
        raise NotFollowed("WITH before CREATE")

    table, columns = split_schema(tree.this)
    relation = queries.tables.range(table)
    names = strings(queries.tables.names(columns))
    if names and queries.dialect.name in CREATES_BY_NAME and any(isinstance(each, exp.ColumnDef) for each in columns):
        raise NotFollowed("CREATE with both the types of its columns and a query")
    if kind == "VIEW":
        return node("ViewStmt", view=relation, aliases=names, query=query)
    return node("CreateTableAsStmt", into=body(rel=relation, colNames=names), query=query)


def check_writes_to_table(queries: Queries, tree: exp.Expression) -> None:
    """SQL Server writes through a CTE to the table that it selects from, and Oracle through a subquery."""
    table, _ = split_schema(tree.this)
    is_cte = any(cte.alias.lower() == table.name.lower() for cte in tree.find_all(exp.CTE))
    if isinstance(table, exp.Subquery) or (is_cte and queries.dialect.name in ("fabric", "tsql")):
        raise NotFollowed("a write through a CTE or a subquery", all_tables(queries, tree))


def targets(queries: Queries, columns: list[exp.Expression]) -> list[Node]:
    return [target(name, None) for name in queries.tables.names(columns)]


def insert(queries: Queries, tree: exp.Expression) -> Node:
    expect_only(tree, "hint with_ this expression overwrite exists alternative ignore settings")
    table, columns = split_schema(tree.this)
    if table.args.get("partition") or table.args.get("alias"):
        raise NotFollowed("INSERT with PARTITION or an alias")
    return node("InsertStmt", relation=queries.tables.range(table), cols=targets(queries, columns),
                selectStmt=tree.expression and queries.query(tree.expression), withClause=queries.with_clause(tree))


def assignments(queries: Queries, table: exp.Expression, trees: object) -> list[Node]:
    if not isinstance(trees, list) or not trees:
        raise NotFollowed("UPDATE without a list of columns")
    result = []
    for tree in trees:
        if not isinstance(tree, exp.EQ) or not isinstance(tree.this, exp.Column):
            raise NotFollowed("this form of SET")
        # In SET a.b, a is either the table, or a column of which one member is set.
        parts = list(tree.this.parts)
        if len(parts) > 1 and parts[0].name.lower() == table.alias_or_name.lower():
            parts.pop(0)
        value = queries.expressions.value(tree.expression)
        if len(parts) > 1:
            raise NotFollowed("SET of a member, or of another table's column")
        result.append(target(queries.dialect.name_of(parts[0]), value))
    return result


def update(queries: Queries, tree: exp.Expression) -> Node:
    is_alias = any(table.alias.lower() == tree.this.name.lower() for table in tree.find_all(exp.Table))
    if is_alias or tree.this.args.get("joins"):
        raise NotFollowed("UPDATE of an alias or a join", all_tables(queries, tree))
    expect_only(tree, "with_ this expressions from_ where")
    return node("UpdateStmt", relation=queries.tables.range(tree.this), withClause=queries.with_clause(tree),
                targetList=assignments(queries, tree.this, tree.expressions), fromClause=queries.from_clause(tree),
                whereClause=queries.expressions.all([tree.args.get("where")]))


def merge_action(queries: Queries, table: exp.Expression, when: exp.Expression) -> Node:
    action = when.args["then"]
    condition = queries.expressions.all([when.args.get("condition"), action.args.get("where")])
    if isinstance(action, exp.Update):
        return node("MergeWhenClause", matched=True, condition=condition,
                    targetList=assignments(queries, table, action.args.get("expressions")))
    if not isinstance(action, exp.Insert):
        return node("MergeWhenClause", matched=True, condition=condition)
    if not isinstance(action.expression, exp.Tuple):
        raise NotFollowed("INSERT without VALUES in MERGE")
    return node("MergeWhenClause", condition=condition, values=queries.expressions.all(action.expression.expressions),
                targetList=targets(queries, action.this.expressions if action.this else []))


def merge(queries: Queries, tree: exp.Expression) -> Node:
    expect_only(tree, "this using on whens with_")
    return node("MergeStmt", relation=queries.tables.range(tree.this), withClause=queries.with_clause(tree),
                sourceRelation=queries.tables.item(tree.args["using"]),
                joinCondition=queries.expressions.all([tree.args.get("on")]),
                mergeWhenClauses=[merge_action(queries, tree.this, when) for when in tree.args["whens"].expressions])


def may_rename_members(queries: Queries, tree: exp.Expression) -> bool:
    """Whether a struct may be given the type of another. Its members then get the other's names, by position."""
    if queries.dialect.name in WITHOUT_STRUCTS:
        return False
    declares_types = isinstance(tree, exp.Create) and isinstance(tree.this, exp.Schema)
    merges_keys = any(join.args.get("using") or join.method == "NATURAL" for join in tree.find_all(exp.Join))
    return declares_types or merges_keys or tree.find(*MIXES_VALUES) is not None


def statement_node(queries: Queries, tree: exp.Expression) -> Node:
    if isinstance(tree, (exp.Query, exp.Values)):
        return queries.query(tree)
    if isinstance(tree, exp.Create):
        return create(queries, tree)
    if isinstance(tree, (exp.Insert, exp.Update, exp.Merge)):
        check_writes_to_table(queries, tree)
    if isinstance(tree, exp.Insert):
        return insert(queries, tree)
    if isinstance(tree, exp.Update):
        return update(queries, tree)
    if isinstance(tree, exp.Merge):
        return merge(queries, tree)
    if isinstance(tree, (exp.Condition, exp.Alias)):
        raise ParseError("an expression is not a statement")
    return OTHER


def translate(queries: Queries, tree: exp.Expression) -> Node:
    check_cte_names(queries, tree)
    statement = statement_node(queries, tree)
    if statement is not OTHER and may_rename_members(queries, tree):
        (fields,) = statement.values()
        assert isinstance(fields, dict)
        fields["members_by_position"] = True
    return statement
