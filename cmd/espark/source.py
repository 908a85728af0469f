"""One side's files as lines of NDJSON.

Spark divides NDJSON among its tasks. Of any other file it only fetches the bytes, which eselect decodes on an
executor. Spark's own readers would respell numbers, refuse nanoseconds and UUIDs, and take empty text for null.
"""

import json
import re
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

from listing import Listing
from options import Config, Side
from preview import Previewer
from step import Step, Steps, fail

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
FILE_TABLE = """array<struct<path: string, file: string, rank: int, size: long,
    folders: array<struct<key: string, value: string, json: string>>>>"""
# With every file dearer to open than a task may be large, each file is one task.
ONE_TASK_FOR_EACH_FILE = {
    "spark.sql.files.maxPartitionBytes": str(1 << 42),
    "spark.sql.files.openCostInBytes": str(1 << 42),
    "spark.sql.files.maxPartitionNum": str((1 << 31) - 1),
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}


def text_lines(spark: SparkSession, paths: list[str]) -> DataFrame:
    """The columns are value, path, block and row. A value has the file's own bytes, even if they are not UTF-8."""
    reader = spark.read.option("__globPaths__", False).option("recursiveFileLookup", True)
    return reader.text(paths, lineSep="\n").select(
        "value",
        sql.regexp_replace("_metadata.file_path", "^[^:]*:(//[^/]*)?", "").alias("path"),
        sql.col("_metadata.file_block_start").alias("block"),
        sql.monotonically_increasing_id().alias("row"),
    )


def whole_files(spark: SparkSession, paths: list[str]) -> DataFrame:
    """As text_lines, with one partition for each file."""
    session = spark.newSession()
    for name, value in ONE_TASK_FOR_EACH_FILE.items():
        session.conf.set(name, value)
    lines = text_lines(session, paths)
    # A scan is divided by the settings of its own session. A union belongs to the session of its first part.
    return spark.range(0).select([sql.lit(None).alias(name) for name in lines.columns]).union(lines)


def is_first_row() -> Column:
    """Spark numbers a partition's rows in the low 33 bits."""
    return sql.col("row") % (1 << 33) == 0


class Source:
    def __init__(self, spark: SparkSession, side: Side, config: Config, output: Any) -> None:
        self.spark = spark
        self.side = side
        self.reading = config.reading
        listing = Listing(spark, side.path, output)
        self.files = listing.files
        self.warnings = listing.warnings
        self.previews = Previewer(spark, config.reading).previews(self.files)

    def file_table(self) -> DataFrame:
        """A row for each file. A folder's field is a number if all its values are whole numbers."""
        texts = {name for file in self.files for name, value in file.fields.items()
                 if value is not None and not WHOLE_NUMBER.fullmatch(value)}

        def member(name: str, value: str | None) -> dict[str, str | None]:
            typed = value if value is None or name in texts else int(value)
            text = json.dumps({name: typed}, ensure_ascii=False, separators=(",", ":"))
            return {"key": name, "value": value, "json": text[1:-1]}

        rows = [{
            "path": preview.file.path.toUri().getRawPath(),
            "file": preview.file.name,
            "rank": rank,
            "size": None if preview.is_inflated else preview.file.size,
            "folders": [member(*field) for field in preview.file.fields.items()],
        } for rank, preview in enumerate(self.previews)]
        table = sql.inline(sql.from_json(sql.lit(json.dumps(rows)), FILE_TABLE))
        return sql.broadcast(self.spark.range(1, numPartitions=1).select(table))

    def described(self, lines: DataFrame) -> DataFrame:
        """Adds the columns of the file table."""
        rank = sql.coalesce("rank", fail(sql.col("path"), ": Spark read this file, which was not listed"))
        return lines.join(self.file_table(), "path", "left").withColumn("rank", rank)

    def decoded(self, paths: list[str], steps: Steps) -> DataFrame:
        """As text_lines, by way of decode.bash."""
        heading = sql.concat_ws(" ", "path", sql.base64(sql.col("file").cast("binary")), "size")
        piece = sql.base64(sql.concat("value", sql.lit("\n")).cast("binary"))
        line = sql.when(sql.col("block") > 0, fail(sql.col("file"), ": Spark divided it, and it must be read whole"))
        line = line.when(is_first_row(), sql.concat_ws("\n", heading, piece)).otherwise(piece)
        pieces = self.described(whole_files(self.spark, paths)).select(line.alias("line"))
        parts = sql.split("text", " ", 2)
        return steps.pipe(pieces, Step("decode.bash", "reading the input", self.reading)).select(
            parts[1].alias("value"),
            parts[0].alias("path"),
            sql.lit(0).alias("block"),
            sql.monotonically_increasing_id().alias("row"),
        )

    def lines(self, steps: Steps) -> DataFrame:
        """The columns are value, file and folders, and for the input's order rank, block and row."""
        ndjson = [each.file.path.toString() for each in self.previews if each.is_ndjson]
        others = [each.file.path.toString() for each in self.previews if not each.is_ndjson]
        parts = []
        if ndjson or not others:
            parts.append(text_lines(self.spark, ndjson))
        if others:
            parts.append(self.decoded(others, steps))
        return self.described(reduce(DataFrame.union, parts))
