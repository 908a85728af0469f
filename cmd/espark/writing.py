"""The result as CSV, TSV or Parquet, and in NAME=VALUE folders.

eselect makes the files on the executors, so they are what the tools write, and Spark stores their bytes. Its own
writers have no nanoseconds, UUIDs or JSON, and give empty text the folder of null.
"""

import re

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as sql

import columns
from columns import InputTypes, ResultColumn
from destination import Destination
from failure import Failure
from footer import quoted
from options import BLANKS, Output
from source import whole_files
from step import Step, Steps

# What encode.bash puts in the place of a CR.
CR_STAND_IN = "\u010d"
NAME = r'"(?:[^"]|"")*"|`(?:[^`]|``)*`|[^\s,:<>()"`]+'


def names_in(schema: str) -> list[str]:
    """The columns of a valid --schema."""
    names, depth, is_next = [], 0, True
    for token in re.findall(rf"{NAME}|[,<>()]", schema):
        if is_next:
            names.append(token[1:-1].replace(token[0] * 2, token[0]) if token[0] in '"`' else token)
        depth += (token in ("<", "(")) - (token in (">", ")"))
        is_next = token == "," and depth == 0
    return names


def listed(names: list[str]) -> str:
    return ",".join(name.replace(",", r"\,") for name in names)


def check_nameable(column: ResultColumn) -> None:
    """Refuses a name that eselect's --fields or --set would take for another."""
    name = column.name
    can_be_listed = name != "" and name == name.strip(BLANKS) and not name.endswith("\\")
    can_be_set = "=" not in name
    if not can_be_listed or not (column.is_in_every_row or can_be_set):
        raise Failure(f'--to: the rows of the result differ in their fields, and a column named "{name}" cannot '
                      "then be added or moved; give all rows the same fields in one order, or rename that one")


def eselect_arguments(output: Output, found: list[ResultColumn], types: InputTypes) -> list[str]:
    stated = names_in(output.schema)
    names = [column.name for column in found]
    for option, wanted in [("--partition-by", output.partition_by), ("--schema", stated)]:
        if missing := [name for name in wanted if name not in names]:
            raise Failure(f'{option}: no row of the result has a field "{missing[0]}"; '
                          f'it has {listed(names) or "no fields"}')

    arguments = ["--partition-by", listed(output.partition_by)] if output.partition_by else []
    are_rows_alike = all(column.is_in_every_row and column.keeps_its_place for column in found)
    lists_fields = output.format != "ndjson" and not are_rows_alike
    if lists_fields:
        arguments += ["--fields", listed(names)]
    for column in found:
        if not lists_fields and column.name not in output.partition_by:
            continue
        check_nameable(column)
        if not column.is_in_every_row:
            # Without this, eselect would refuse a part in which no row has the field.
            arguments += ["--set", f"{column.name}={quoted(column.name)}"]
    if output.format == "parquet" and found:
        inferred = [f"{quoted(column.name)} {types.type_for(column)}" for column in found if column.name not in stated]
        arguments += ["--schema", ", ".join(filter(None, [output.schema, *inferred]))]
    return arguments


def store(encoded: DataFrame, last_byte: str, folder: str) -> dict[int, str]:
    """Writes what encode.bash gave in a subfolder id=N for each of its folders, and returns those by N."""
    parts = sql.split("text", "\t", 2)
    piece = sql.replace(sql.replace(parts[1], sql.lit(last_byte), sql.lit("\n")), sql.lit(CR_STAND_IN), sql.lit("\r"))
    pieces = encoded.select(
        parts[0].alias("folder"),
        sql.xxhash64(parts[0]).alias("id"),
        sql.monotonically_increasing_id().alias("row"),
        sql.encode(piece, "ISO-8859-1").cast("string").alias("bytes"),
    )
    observation = Observation()
    pieces = pieces.observe(observation, sql.collect_set(sql.struct("id", "folder")).alias("folders"))
    writer = pieces.sortWithinPartitions("id", "row").select("id", "bytes").write.partitionBy("id")
    writer.option("maxRecordsPerFile", 0).text(folder, compression="none", lineSep=last_byte)
    folders = observation.get["folders"]
    if len(dict(folders)) < len(folders):
        raise Failure("the names of two partitions have one hash, so their files would be mixed")
    return dict(folders)


def convert(steps: Steps, destination: Destination, output: Output, types: InputTypes) -> None:
    """From the pipelines' lines in `destination.lines` to the files in `destination.staged`."""
    lines = whole_files(steps.spark, [destination.lines.toString()])
    found, row_count = columns.survey(lines)
    if row_count:
        arguments = eselect_arguments(output, found, types)
        rows = lines.select(sql.col("value").alias("line"))
    else:
        # Even a result without rows has a file, which eselect makes from a blank line.
        arguments = ["--schema", output.schema] if output.schema else []
        rows = steps.spark.range(1, numPartitions=1).select(sql.lit("").alias("line"))
    last_byte = "1" if output.format == "parquet" else "\n"  # Parquet ends with PAR1.
    step = Step("encode.bash", f"writing {output.format}", [output.format, last_byte, *arguments])
    folders = store(steps.pipe(rows, step), last_byte, destination.encoded.toString())
    destination.arrange({f"id={number}": folder for number, folder in folders.items()}, output.format)
