"""The Spark job: check, read, partition, sort, pipe, write, commit."""

import logging
import os
import re
import shlex
import signal
from pathlib import Path

import pyspark
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

import records
import review
import writing
from bundle import pack
from columns import InputTypes
from destination import Destination
from failure import MARK, Failure
from options import RIGHT_FILE, Config
from preview import check_arguments
from source import Source
from step import Step, Steps

MOST_WARNINGS = 20

# What the meaning of the job rests on, whatever the cluster's defaults are.
FIXED_SETTINGS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.broadcastTimeout": "-1",
    "spark.sql.chunkBase64String.enabled": "false",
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
    defaults = ["--conf", "spark.log.level=OFF", "--conf", f"spark.ui.showConsoleProgress={shows_progress(config)}",
                "--conf", "spark.python.sql.dataFrameDebugging.enabled=false"]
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


def check_fields(source: Source, bundle: Path) -> None:
    for name in review.unseen_fields(source):
        # The search has steps of its own, since it may end before they have all run.
        is_there = review.may_come_later(source, name) and records.has_field(
            source.lines(Steps(source.spark, bundle)), name)
        if not is_there:
            raise review.no_such_field(source, name)


def partitioned(steps: Steps, config: Config, sources: list[Source], watches: list[review.Watch]) -> DataFrame:
    rows = records.read(sources[0].lines(steps), watches[0], config.time_format, is_right=False)
    if config.right:
        rows = rows.union(records.read(sources[1].lines(steps), watches[1], config.time_format, is_right=True))
    count = config.partitions or int(str(steps.spark.conf.get("spark.sql.shuffle.partitions")))
    return rows.repartition(count, "key").sortWithinPartitions("place")


def write_result(steps: Steps, config: Config, sources: list[Source], destination: Destination) -> list[str]:
    """Fills `destination.staged`. Returns warnings about the records."""
    watches = [review.Watch(source.side) for source in sources]
    pipeline = Step("pipeline", "the pipeline", [], RIGHT_FILE if config.right else "")
    lines = steps.pipe(partitioned(steps, config, sources, watches), pipeline)
    lines.write.text((destination.lines if config.output.format else destination.staged).toString())
    if config.output.format:
        writing.convert(steps, destination, config.output, InputTypes(sources))
    return [warning for watch in watches for warning in watch.warnings()]


def run_on(spark: SparkSession, config: Config, bundle: Path) -> list[str]:
    for name, value in {**FIXED_SETTINGS, "spark.sql.session.timeZone": config.input_zone}.items():
        spark.conf.set(name, value)
    destination = Destination(spark, config.output.path, bundle.stem, bool(config.output.partition_by))
    destination.check()
    sources = [Source(spark, side, config, destination.path) for side in (config.left, config.right) if side]
    destination.check_apart_from([file.path for source in sources for file in source.files])
    review.check_key_types(sources)
    warnings = [warning for source in sources for warning in source.warnings + review.check_headers(source)]
    pack(config, bundle)
    spark.sparkContext.addArchive(str(bundle))
    for source in sources:
        check_fields(source, bundle)

    steps = Steps(spark, bundle)
    try:
        warnings += write_result(steps, config, sources, destination)
        destination.publish()
    finally:
        spark.sparkContext.cancelAllJobs()
        destination.discard()
    if not config.output.format and config.output.path.rstrip("/").endswith((".csv", ".tsv", ".parquet")):
        warnings.append(f"{config.output.path} holds the pipeline's own lines; only --to gives another format")
    said = steps.said()
    if len(said) > MOST_WARNINGS:
        said[MOST_WARNINGS:] = [f"espark: and {len(said) - MOST_WARNINGS} more lines of warnings"]
    return [f"espark: warning: {warning}" for warning in dict.fromkeys(warnings)] + said


def run(config: Config, bundle: Path) -> list[str]:
    """Returns its own warnings, and what the pipelines wrote to stderr."""
    if config.reading:
        check_arguments(config.reading)
    if config.output.schema:
        check_arguments(["--to", "parquet", "--schema", config.output.schema])
    spark = start(config)
    try:
        return run_on(spark, config, bundle)
    except (Py4JError, PySparkException) as error:
        raise Failure(explain(error)) from None
    finally:
        spark.stop()
