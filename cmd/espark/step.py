"""Pipes each partition's lines through a script of the bundle, by way of partition.bash."""

import base64
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import Column, DataFrame, Observation, SparkSession
from pyspark.sql import functions as sql

from failure import MARK


def fail(*parts: Column | str) -> Column:
    """An expression that fails the job with this message."""
    message = sql.concat(*map(sql.lit, parts))
    return sql.raise_error(sql.concat(sql.lit(MARK), sql.hex(message)))


@dataclass(frozen=True)
class Step:
    script: str
    title: str  # What a message calls it
    arguments: list[str]
    right_file: str = ""


class Steps:
    """Runs steps, and keeps what they write to stderr."""

    def __init__(self, spark: SparkSession, bundle: Path) -> None:
        self.spark = spark
        self.bundle = bundle
        self.observations: list[Observation] = []

    def pipe(self, rows: DataFrame, step: Step) -> DataFrame:
        """From the column line to the column text. TRANSFORM runs in the folder where Spark unpacked the bundle."""
        mark = f"{self.bundle.stem}:"
        view = f"rows_{secrets.token_hex(8)}"
        rows.createOrReplaceTempView(view)
        arguments = base64.b64encode(b"".join(os.fsencode(word) + b"\0" for word in step.arguments)).decode()
        command = f'bash ./{self.bundle.name}/partition.bash {mark} {step.script} "{arguments}" {step.right_file}'
        # No line has a newline in it, so with that between fields each line is one field.
        whole_lines = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\n'"
        lines = self.spark.sql(
            f"SELECT TRANSFORM (line) {whole_lines} USING '{command}' AS (line STRING) {whole_lines} FROM {view}")

        line = sql.coalesce("line", sql.lit(r"\N"))
        is_last = line.contains(mark)
        ending = sql.substring_index(line, mark, -1)
        status = sql.substring_index(ending, ":", 1)
        stderr = sql.unhex(sql.substring_index(ending, ":", -1)).cast("string")
        failure = fail(f"{step.title} failed with status ", status, " on partition ",
                       sql.spark_partition_id().cast("string"), ":\n", stderr)
        text = sql.when(~is_last, line).when(status != "0", failure).otherwise(
            sql.nullif(sql.substring_index(line, mark, 1), sql.lit("")))
        said = sql.collect_set(sql.when(is_last, sql.make_valid_utf8(stderr))).alias("said")
        self.observations.append(Observation())
        return lines.observe(self.observations[-1], said).select(text.alias("text")).dropna()

    def said(self) -> list[str]:
        """The different lines of stderr. This waits until the result of every pipe has been written."""
        return sorted({line for each in self.observations for said in each.get["said"] for line in said.splitlines()})
