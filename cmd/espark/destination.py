"""The output folder, on any file system that Spark knows. Spark commits the parts to a folder
beside it, which takes its place only then: Spark's own overwrite would delete the old result first."""

import os
import re
from typing import Any

from pyspark.sql import SparkSession

from failure import Failure, UsageError

OURS = re.compile(r"\.?(part-\d{5,}-.*|_SUCCESS(\.crc)?)")


class Destination:
    def __init__(self, spark: SparkSession, name: str, run: str, is_partitioned: bool) -> None:
        java: Any = spark.sparkContext._jvm
        self.name = name
        self.is_partitioned = is_partitioned
        self.path_of = java.org.apache.hadoop.fs.Path
        self.system = self.path_of(name).getFileSystem(spark.sparkContext._jsc.hadoopConfiguration())
        self.path = self.system.makeQualified(self.path_of(name))
        if self.path.isRoot():
            raise UsageError(f"{name} cannot be replaced; name a folder in it")
        # With --to, the result goes from `lines` through `encoded` to `staged`.
        self.lines, self.encoded, self.staged, self.old = (
            self.path_of(self.path.getParent(), f"_{run}.{end}") for end in ("lines", "encoded", "new", "old"))

    def check(self) -> None:
        """Refuses to replace anything but an earlier result."""
        if not self.system.exists(self.path):
            return
        if not self.system.getFileStatus(self.path).isDirectory():
            raise UsageError(f"{self.name} is a file, and OUTPUT must be a folder")
        self.check_folder(self.path, "")

    def check_folder(self, folder: Any, prefix: str) -> None:
        for entry in self.system.listStatus(folder):
            name = entry.getPath().getName()
            if entry.isDirectory() and self.is_partitioned and "=" in name:
                self.check_folder(entry.getPath(), f"{prefix}{name}/")
            elif entry.isDirectory() or not OURS.fullmatch(name):
                raise UsageError(f"{self.name} holds {prefix}{name}, which is no part of an earlier "
                                 "result; name another folder")

    def check_apart_from(self, inputs: list[Any]) -> None:
        inside = self.resolved(self.path) + "/"
        if any(self.resolved(path).startswith(inside) for path in inputs):
            raise UsageError(f"{self.name} holds the input, so a rerun would not be safe; name another folder")

    @staticmethod
    def resolved(path: Any) -> str:
        text = str(path.toString())
        return os.path.realpath(text.removeprefix("file:")) if text.startswith("file:") else text

    def arrange(self, folders: dict[str, str], ending: str) -> None:
        """Moves the parts from each subfolder of `encoded` to the folder of `staged` that `folders` gives for it."""
        for source, target in folders.items():
            folder = self.path_of(self.staged, target)
            self.system.mkdirs(folder)
            for entry in self.system.listStatus(self.path_of(self.encoded, source)):
                name = f"{entry.getPath().getName().partition('.')[0]}.{ending}"
                if not self.system.rename(entry.getPath(), self.path_of(folder, name)):
                    raise Failure(f"{self.name}: cannot move a part into {target}")
        if not folders:
            self.system.create(self.path_of(self.staged, f"part-00000-empty.{ending}")).close()
        self.system.create(self.path_of(self.staged, "_SUCCESS")).close()

    def publish(self) -> None:
        self.check()
        had_result = self.system.exists(self.path)
        if had_result and not self.system.rename(self.path, self.old):
            raise Failure(f"{self.name}: cannot move the earlier result aside")
        if not self.system.rename(self.staged, self.path):
            if had_result:
                self.system.rename(self.old, self.path)
            raise Failure(f"{self.name}: cannot move the result into place")
        self.system.delete(self.old, True)

    def discard(self) -> None:
        for folder in (self.lines, self.encoded, self.staged):
            self.system.delete(folder, True)
