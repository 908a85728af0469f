"""What Spark would misread or leave out without a word."""

from typing import Any

from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as sql

from options import Side

DATA_ENDINGS = (".json", ".jsonl", ".ndjson")
# A clock followed by a name that is not UTC's. To Spark, BST is Bangladesh and CST is Chicago.
NAMED_ZONE = r"(?i)^\s*\d{4}-.*:\d\d(?:[.,]\d+)?\s*(?!UTC|GMT)[a-z]{3}\s*$"


def is_left_out(system: Any, entry: Any, read: set[str]) -> bool:
    """Whether an entry of a folder holds data, none of which is read."""
    path = entry.getPath()
    if path.getName().startswith(("_", ".")):
        return bool(entry.isFile()) and path.getName().removesuffix(".gz").endswith(DATA_ENDINGS)
    if not entry.isDirectory() or not system.listFiles(path, True).hasNext():
        return False
    return not any(file.startswith(path.toUri().getRawPath() + "/") for file in read)


def left_out(spark: SparkSession, side: Side, inputs: list[str]) -> list[str]:
    """A warning if the side's folders have subfolders or hidden files that Spark does not read."""
    java: Any = spark.sparkContext._jvm
    pattern = java.org.apache.hadoop.fs.Path(side.path)
    system = pattern.getFileSystem(spark.sparkContext._jsc.hadoopConfiguration())
    read = {"/" + file.split("/", 3)[3] if "://" in file else file.partition(":")[2] for file in inputs}
    for match in system.globStatus(pattern) or []:
        for entry in system.listStatus(match.getPath()) if match.isDirectory() else []:
            if is_left_out(system, entry, read):
                fix = "name its files with a pattern such as 'in/*/*'" if entry.isDirectory() else "rename it"
                return [f"espark: warning: {entry.getPath().toString()} was not read, since Spark leaves out "
                        f"subfolders and names that begin with _ or a point; to read it, {fix}"]
    return []


class Watch:
    """Counts what one side's records have, as they pass."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.observation = Observation()

    def attach(self, lines: DataFrame) -> DataFrame:
        """`lines` has the columns key and time, both as text."""
        parts = [sql.count(sql.get("key", at)).alias(f"key{at}") for at in range(len(self.side.key))]
        named_zone = sql.min(sql.when(sql.col("time").rlike(NAMED_ZONE), sql.col("time")))
        return lines.observe(self.observation, sql.count(sql.lit(1)).alias("records"), named_zone.alias("zone"), *parts)

    def absent_keys(self) -> list[str]:
        counts = self.observation.get
        return [f'no record of {self.side.path} has a value for the key "{name}"'
                for at, name in enumerate(self.side.key) if counts["records"] and not counts[f"key{at}"]]

    def warnings(self) -> list[str]:
        found = [f"{absent}, so it does not spread them; is it misspelt?" for absent in self.absent_keys()]
        if time := self.observation.get["zone"]:
            found.append(f'"{time}" was ordered by what its abbreviation means to Spark, which ignores --input-tz; '
                         "write such times with an offset")
        return [f"espark: warning: {each}" for each in found]
