"""The Spark job: partition, sort, pipe, commit."""

import logging
import os
import re
import shlex
import signal
from pathlib import Path

import pyspark
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as sql

import records
import review
from destination import Destination
from failure import MARK, Failure
from options import RIGHT_FILE, Config

MOST_WARNINGS = 20

# What the meaning of the job rests on, whatever the cluster's defaults are.
FIXED_SETTINGS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.json.enablePartialResults": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.parser.escapedStringLiterals": "false",
}


def start(config: Config) -> SparkSession:
    if int(pyspark.__version__.partition(".")[0]) < 4:
        raise Failure(f"Apache Spark 4 is needed, and this is {pyspark.__version__}")
    # Of two settings the later wins, so the user's do.
    defaults = ["--conf", "spark.log.level=OFF", "--conf", f"spark.ui.showConsoleProgress={shows_progress(config)}"]
    os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join(
        ["--name", "espark", *defaults, *config.spark_arguments, "pyspark-shell"])
    # PySpark would log each failure again, with its stack.
    logging.disable()
    try:
        spark: SparkSession = SparkSession.builder.getOrCreate()
    except (Py4JError, PySparkException) as error:
        raise Failure(f"Spark did not start (it needs Java 17 or 21): {explain(error)}") from None
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return spark


def shows_progress(config: Config) -> str:
    return "true" if os.isatty(2) and not config.quiet else "false"


def explain(error: Exception) -> str:
    text = str(error)
    ours = re.search(MARK + r"((?:[0-9A-F]{2})+)", text)
    if ours:
        return bytes.fromhex(ours[1]).decode(errors="replace").rstrip()
    lines = [line for line in text.splitlines() if line and not line.startswith(("\t", "An error occurred while"))]
    return "\n".join(lines[:5]).removeprefix(": ")


def partitioned(spark: SparkSession, config: Config, watches: list[review.Watch]) -> DataFrame:
    rows = records.read(spark, watches[0], config.time_format, is_right=False)
    if config.right:
        rows = rows.union(records.read(spark, watches[1], config.time_format, is_right=True))
    count = config.partitions or int(str(spark.conf.get("spark.sql.shuffle.partitions")))
    return rows.repartition(count, "key").sortWithinPartitions("place")


def piped(spark: SparkSession, rows: DataFrame, bundle: Path, config: Config, warnings: Observation) -> DataFrame:
    """The pipeline's output. TRANSFORM runs in the folder where Spark unpacked the bundle."""
    mark = f"{bundle.stem}:"
    rows.createOrReplaceTempView("partitioned")
    # No line has a newline in it, so with that between fields each line is one field.
    whole_lines = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\n'"
    command = f"bash ./{bundle.name}/partition.bash {mark} {RIGHT_FILE if config.right else ''}"
    lines = spark.sql(
        f"SELECT TRANSFORM (line) {whole_lines} USING '{command}' AS (line STRING) {whole_lines} FROM partitioned")

    line = sql.coalesce("line", sql.lit(r"\N"))
    is_last = line.contains(mark)
    ending = sql.substring_index(line, mark, -1)
    status = sql.substring_index(ending, ":", 1)
    stderr = sql.unhex(sql.substring_index(ending, ":", -1)).cast("string")
    failure = records.fail("the pipeline failed with status ", status, " on partition ",
                           sql.spark_partition_id().cast("string"), ":\n", stderr)
    text = sql.when(~is_last, line).when(status != "0", failure).otherwise(
        sql.nullif(sql.substring_index(line, mark, 1), sql.lit("")))
    said = sql.collect_set(sql.when(is_last, sql.make_valid_utf8(stderr))).alias("said")
    return lines.observe(warnings, said).select(text.alias("text")).dropna()


def run(config: Config, bundle: Path) -> list[str]:
    """Returns its own warnings, and what the pipelines wrote to stderr."""
    spark = start(config)
    try:
        for name, value in {**FIXED_SETTINGS, "spark.sql.session.timeZone": config.input_zone}.items():
            spark.conf.set(name, value)
        watches = [review.Watch(side) for side in (config.left, config.right) if side]
        rows = partitioned(spark, config, watches)
        destination = Destination(spark, config.output, bundle.stem)
        inputs = rows.inputFiles()
        destination.check(inputs)
        own = [warning for watch in watches for warning in review.left_out(spark, watch.side, inputs)]
        spark.sparkContext.addArchive(str(bundle))
        warnings = Observation()
        try:
            piped(spark, rows, bundle, config, warnings).write.text(destination.staged.toString())
            absent = [absent for watch in watches for absent in watch.absent_keys()]
            if absent and config.right:
                raise Failure(f"{absent[0]}, so the two sides would not meet; check -k and --right-key")
            destination.publish()
        finally:
            spark.sparkContext.cancelAllJobs()
            destination.discard()
        own += [warning for watch in watches for warning in watch.warnings()]
        lines = sorted({line for said in warnings.get["said"] for line in said.splitlines()})
        left_out = len(lines) - MOST_WARNINGS
        return own + lines[:MOST_WARNINGS] + [f"espark: and {left_out} more lines of warnings"] * (left_out > 0)
    except (Py4JError, PySparkException) as error:
        raise Failure(explain(error)) from None
    finally:
        spark.stop()
