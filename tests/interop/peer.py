"""What the tests have Polars, deltalake and pyarrow do: peer.py COMMAND ARGUMENT...

A command that checks something yields what is wrong, and the exit status is then 1.
"""

import json
import operator
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet
from deltalake import CommitProperties, DeltaTable, QueryBuilder, Transaction, write_deltalake

from rows import TYPES, differences, load, typed

COMMANDS = {}


def command(function):
    COMMANDS[function.__name__] = function
    return function


def schema_of(table):
    return pa.schema(table.schema().to_arrow())


def arrow(path):
    """An NDJSON file as a table. Types are inferred, unless its name starts with "types"."""
    if path.startswith("types"):
        return pa.Table.from_pylist(load(path, TYPES), TYPES)
    return pyarrow.json.read_json(path)


def read_by(who: str, table: DeltaTable) -> pa.Table:
    if who == "QueryBuilder":
        return pa.table(QueryBuilder().register("t", table).execute("select * from t").read_all())
    return pl.read_delta(table).to_arrow() if who == "Polars" else table.to_pyarrow_table()


@command
def reads(folder, first="0"):
    """Each version N, from `first` to the newest, has the rows of the file FOLDER.N."""
    return reads_with("Polars,deltalake", folder, first)


@command
def reads_with(readers, folder, first="0"):
    newest = DeltaTable(folder).version()
    if Path(f"{folder}.{newest + 1}").exists() or newest < int(first):
        yield f"the newest version is only {newest}"
    for version in range(int(first), newest + 1):
        table = DeltaTable(folder, version=version)
        schema = schema_of(table)
        expected = load(f"{folder}.{version}", schema)
        for who in readers.split(","):
            if who == "deltalake" and "deletionVectors" in (table.protocol().reader_features or []):
                continue  # It refuses to give such a table to pyarrow.
            result = read_by(who, table)
            yield from differences(f"{who}, version {version}", expected, typed(result.to_pylist(), schema))


@command
def filters(folder, path):
    """Comparing any column with any of its values finds the ids that it does in the file."""
    table = DeltaTable(folder)
    schema, scan, dataset = schema_of(table), pl.scan_delta(table), table.to_pyarrow_dataset()
    rows = load(path, schema)

    def compare(label, wanted, for_polars, for_arrow):
        ids = [row["id"] for row in wanted]
        yield from differences(f"Polars, {label}", ids, scan.filter(for_polars).collect()["id"])
        yield from differences(f"deltalake, {label}", ids, dataset.to_table(filter=for_arrow)["id"].to_pylist())

    for field in list(schema)[1:]:
        name, column, member = field.name, pl.col(field.name), pc.field(field.name)
        known = [row for row in rows if row[name] is not None]
        yield from compare(f"{name} is null", [row for row in rows if row[name] is None],
                           column.is_null(), member.is_null())
        yield from compare(f"{name} is not null", known, column.is_not_null(), member.is_valid())
        numbers = [row for row in known if row[name] == row[name]]
        if len(numbers) < len(known):
            yield from compare(f"{name} is NaN", [row for row in known if row[name] != row[name]],
                               column.is_nan(), member.is_nan())
            # To Polars, NaN is greater than any number.
            yield from differences(f"Polars, {name} > max", [row["id"] for row in known if row[name] != row[name]],
                                   scan.filter(column > max(row[name] for row in numbers)).collect()["id"])
        for value in {row[name] for row in numbers}:
            literal = pl.lit(value, scan.collect_schema()[name])
            for test in (operator.eq, operator.le) + (operator.ge,) * (len(numbers) == len(known)):
                yield from compare(f"{name} {test.__name__} {value!r}",
                                   [row for row in numbers if test(row[name], value)],
                                   test(column, literal), test(member, pa.scalar(value, field.type)))


@command
def has_types(folder):
    schema = schema_of(DeltaTable(folder))
    if not schema.equals(TYPES):
        yield f"the schema is\n{schema}"


@command
def same_types(expected, *paths):
    """The NDJSON files have the same values, however they spell them."""
    for path in paths:
        yield from differences(path, load(expected, TYPES), load(path, TYPES))


@command
def positions(folder, *apps):
    for app in apps:
        print(app, DeltaTable(folder).transaction_version(app))


@command
def append(folder, path, options="{}"):
    write_deltalake(folder, arrow(path), mode="append", **json.loads(options))


@command
def append_each(folder, app, *paths):
    """A commit for each file, numbered from 1 under `app`."""
    for number, path in enumerate(paths, 1):
        properties = CommitProperties(app_transactions=[Transaction(app, number)], max_commit_retries=1000)
        write_deltalake(folder, arrow(path), mode="append", commit_properties=properties)


@command
def delete(folder, predicate):
    DeltaTable(folder).delete(predicate)


@command
def compact(folder):
    DeltaTable(folder).optimize.compact()


@command
def checkpoint(folder):
    DeltaTable(folder).create_checkpoint()


@command
def constrain(folder, predicate):
    DeltaTable(folder).alter.add_constraint({"rule": predicate})


@command
def replays(folder: str) -> Iterator[str]:
    """Applying deltalake's changes of each version N to the file FOLDER.N-1 gives FOLDER.N. Prints their kinds."""
    table = DeltaTable(folder)
    schema = schema_of(table)
    changes = pa.table(table.load_cdf(starting_version=1).read_all()).to_pylist()
    for version in range(1, table.version() + 1):
        own = [row for row in changes if row["_commit_version"] == version]
        print(version, *sorted({row["_change_type"] for row in own}))
        gone, come = ([{name: row[name] for name in schema.names} for row in own if row["_change_type"] in kinds]
                      for kinds in (("delete", "update_preimage"), ("insert", "update_postimage")))
        yield from differences(f"version {version}", load(f"{folder}.{version}", schema) + typed(gone, schema),
                               load(f"{folder}.{version - 1}", schema) + typed(come, schema))


@command
def parquet(path, *outputs):
    """Each output is NAME=OPTIONS, with the options of pyarrow's write_table in JSON."""
    table = arrow(path)
    for name, _, options in (output.partition("=") for output in outputs):
        pyarrow.parquet.write_table(table, name, **json.loads(options))


@command
def reads_parquet(expected: str, *paths: str) -> Iterator[str]:
    """pyarrow and Polars find the types and the rows of the NDJSON file in each Parquet file."""
    wanted = arrow(expected)
    for path in paths:
        found = pyarrow.parquet.read_table(path)
        if found.schema != wanted.schema:
            yield f"{path}: pyarrow sees {found.schema}"
        yield from differences(path, wanted.to_pylist(), found.to_pylist())
        if not pl.read_parquet(path).equals(pl.DataFrame(wanted)):
            yield f"{path}: Polars reads other rows"


@command
def polars_folder(folder: str) -> None:
    """Prints the rows of a partitioned folder."""
    print(pl.read_parquet(folder).write_ndjson(), end="")


@command
def polars_partitions(path: str, folder: str, column: str) -> None:
    pl.read_parquet(path).write_parquet(folder, partition_by=column)


def main(name, *arguments):
    try:
        problems = list(COMMANDS[name](*arguments) or [])
    except BaseException:  # A panic in Rust is no Exception.
        problems = [traceback.format_exc()]
    sys.exit("\n".join(map(str, problems)) if problems else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
