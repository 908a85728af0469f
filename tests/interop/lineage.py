"""Prints sqlglot's lineage of a folder of models, as lines of MODEL:COLUMN RELATION:COLUMN.

A file is one SELECT, or CREATE TABLE statements. A column that comes from no other stands alone.
"""

import graphlib
import sys
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer import build_scope
from sqlglot.optimizer.qualify import qualify


def tables_of(query):
    ctes = {cte.alias for cte in query.find_all(exp.CTE)}
    return [table for table in query.find_all(exp.Table) if table.db or table.name not in ctes]


def print_model(name, query, columns):
    """Returns its columns. sqlglot wants all names equally deep, so it is given only their last parts."""
    names = {table.name: exp.table_name(table) for table in tables_of(query)}
    schema = {short: dict.fromkeys(columns[full], "text") for short, full in names.items() if full in columns}
    for table in tables_of(query):
        table.set("db", None)
    query = qualify(query, schema=schema, dialect="postgres", identify=False)
    scope = build_scope(query)
    for column in query.named_selects:
        nodes = lineage(column, query, scope=scope, dialect="postgres", trim_selects=False, copy=False).walk()
        sources = {f" {names[node.source.name]}:{node.name.split('.')[-1]}" for node in nodes
                   if isinstance(node.source, exp.Table) and node.source.name in names}
        for source in sources or [""]:
            print(f"{name}:{column}{source}")
    return query.named_selects


def main():
    columns, models = {}, {}
    for path in sorted(Path(sys.argv[1]).glob("*.sql")):
        for statement in sqlglot.parse(path.read_text(), dialect="postgres"):
            if isinstance(statement, exp.Create):
                name = exp.table_name(statement.this.this)
                columns[name] = [column.name for column in statement.this.expressions]
                print(*(f"{name}:{column}" for column in columns[name]), sep="\n")
            else:
                models[path.stem] = statement
    needs = {name: [exp.table_name(table) for table in tables_of(query)] for name, query in models.items()}
    for name in graphlib.TopologicalSorter(needs).static_order():
        if name in models:
            columns[name] = print_model(name, models[name], columns)


if __name__ == "__main__":
    main()
