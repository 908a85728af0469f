"""The output folder, on any file system that Spark knows. Spark commits the parts to a folder
beside it, which takes its place only then: Spark's own overwrite would delete the old result first."""

import re
from typing import Any

from pyspark.sql import SparkSession

from failure import Failure, UsageError

OURS = re.compile(r"\.?(part-\d{5,}-.*|_SUCCESS(\.crc)?)")


class Destination:
    def __init__(self, spark: SparkSession, name: str, run: str) -> None:
        java: Any = spark.sparkContext._jvm
        self.name = name
        self.path_of = java.org.apache.hadoop.fs.Path
        self.system = self.path_of(name).getFileSystem(spark.sparkContext._jsc.hadoopConfiguration())
        self.path = self.system.makeQualified(self.path_of(name))
        if self.path.isRoot():
            raise UsageError(f"{name} cannot be replaced; name a folder in it")
        self.staged, self.old = (self.path_of(self.path.getParent(), f"_{run}.{end}") for end in ("new", "old"))

    def check(self, inputs: list[str]) -> None:
        """Refuses to replace anything but an earlier result."""
        if not self.system.exists(self.path):
            return
        if not self.system.getFileStatus(self.path).isDirectory():
            raise UsageError(f"{self.name} is a file, and OUTPUT must be a folder")
        for entry in self.system.listStatus(self.path):
            if entry.isDirectory() or not OURS.fullmatch(entry.getPath().getName()):
                raise UsageError(f"{self.name} holds {entry.getPath().getName()}, which is no part of an earlier "
                                 "result; name another folder")
        if any(self.path_of(folder).equals(self.path) for folder in {file.rpartition("/")[0] for file in inputs}):
            raise UsageError(f"{self.name} holds the input, so a rerun would not be safe; name another folder")

    def publish(self) -> None:
        self.check([])
        had_result = self.system.exists(self.path)
        if had_result and not self.system.rename(self.path, self.old):
            raise Failure(f"{self.name}: cannot move the earlier result aside")
        if not self.system.rename(self.staged, self.path):
            if had_result:
                self.system.rename(self.old, self.path)
            raise Failure(f"{self.name}: cannot move the result into place")
        self.system.delete(self.old, True)

    def discard(self) -> None:
        self.system.delete(self.staged, True)
