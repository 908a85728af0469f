"""The files that an INPUT stands for, on any file system that Spark knows, as the tools would find them.

Spark's own listing leaves out subfolders, orders nothing, and respells the values of NAME=VALUE folders.
"""

import contextlib
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from failure import Failure

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# hdfs dfs -put gives a file this ending until it is whole.
UNFINISHED = "._COPYING_"
WILDCARD = re.compile(r"[*?\[{\\]")
DATA_NAME = re.compile(r".*\.(json|jsonl|ndjson|csv|tsv|parquet|avro)(\.\w{2,3})?(?<!\.crc)")
# A kind of table, a folder in it, and the name of a file in that.
TABLE_SIGNS = [
    ("a Delta", "_delta_log", r".*"),
    ("an Iceberg", "metadata", r".*\.metadata\.json(\.gz)?"),
    ("a Paimon", "schema", r"schema-\d+"),
    ("a Hudi", ".hoodie", r"hoodie\.properties"),
]


@dataclass(frozen=True)
class File:
    path: Any  # Hadoop's Path
    name: str  # As the user would write it
    size: int
    fields: dict[str, str | None]  # From its NAME=VALUE folders


@dataclass(frozen=True)
class Entry:
    """A file or a folder that has been met."""

    status: Any  # Hadoop's FileStatus
    name: str
    is_folder: bool

    @property
    def path(self) -> Any:
        return self.status.getPath()

    @property
    def base(self) -> str:
        return os.path.basename(self.name)

    @property
    def is_hidden(self) -> bool:
        is_partition = self.is_folder and "=" in self.base
        return self.base.startswith(".") or (self.base.startswith("_") and not is_partition)


def natural_order(entry: Entry) -> tuple[bytes, str]:
    """part-2 comes before part-10."""
    return re.sub(rb"\d+", lambda digits: digits[0].zfill(256), entry.base.encode()), entry.base


def folder_fields(name: str) -> dict[str, str | None]:
    fields: dict[str, str | None] = {}
    for folder in name.split("/")[:-1]:
        field, equals, value = folder.partition("=")
        if not (field and equals):
            continue
        try:
            fields[unquote(field, errors="strict")] = None if value == HIVE_NULL else unquote(value, errors="strict")
        except UnicodeDecodeError:
            raise Failure(f'{name}: the folder "{folder}" is not UTF-8, so it cannot be a field') from None
    return fields


class Listing:
    """`files` are those of the input `name`, in order. `warnings` name what was left out."""

    def __init__(self, spark: SparkSession, name: str, output: Any) -> None:
        java: Any = spark.sparkContext._jvm
        self.hadoop = java.org.apache.hadoop.fs
        self.system = self.hadoop.Path(name).getFileSystem(spark.sparkContext._jsc.hadoopConfiguration())
        self.is_local = self.system.getUri().getScheme() == "file"
        self.output = output
        self.warnings: list[str] = []
        self.found: dict[str, File] = {}

        named = self.entry_named(name)
        self.has_match = named is not None
        if named and named.is_folder:
            self.warn_if_in_table(named)
            self.add_folder(named)
        elif named:
            self.add_file(named, {})
        else:
            for pattern in self.hadoop.GlobExpander.expand(name):
                self.add_pattern(pattern)
        self.files = list(self.found.values())
        if not self.has_match:
            raise Failure("\n".join([f"{name}: it does not exist, and no file matches it", *self.warnings]))
        if not self.files:
            self.warnings.append(f"{name} has no files to read, so it gave no records")

    def entry_named(self, name: str) -> Entry | None:
        path = self.hadoop.Path(name or ".")
        if not self.system.exists(path):
            return None
        status = self.system.getFileStatus(path)
        return Entry(status, name, status.isDirectory())

    def entries(self, folder: Entry) -> list[Entry]:
        # These come first, so that a file that arrives meanwhile does not seem to have been passed over.
        local_names = set(os.listdir(folder.path.toUri().getPath())) if self.is_local else set()
        entries = [Entry(status, os.path.join(folder.name, status.getPath().getName()), status.isDirectory())
                   for status in self.system.listStatus(folder.path)]
        if self.is_local:
            self.check_local(folder, local_names - {entry.base for entry in entries})
        return sorted(entries, key=natural_order)

    def check_local(self, folder: Entry, unlisted: set[str]) -> None:
        """Hadoop passes over a name that it cannot open, and follows links in circles."""
        path = folder.path.toUri().getPath()
        for name in unlisted:
            if not name.startswith((".", "_")) and os.path.lexists(os.path.join(path, name)):
                raise Failure(f"{os.path.join(folder.name, name)}: Spark cannot open it; it is a broken link, "
                              "or Java needs a UTF-8 locale for its name")
        if os.path.islink(path):
            real_parent = os.path.realpath(os.path.dirname(path))
            if f"{real_parent}/".startswith(f"{os.path.realpath(path)}/"):
                raise Failure(f"{folder.name}: this link leads to a folder that holds it")

    def add_file(self, entry: Entry, fields: dict[str, str | None]) -> None:
        if entry.is_hidden or entry.base.endswith(UNFINISHED):
            raise Failure(f"{entry.name}: Spark reads no file whose name begins with _ or a point, "
                          f"or ends in {UNFINISHED}; rename it")
        if self.is_local and not os.path.isfile(entry.path.toUri().getPath()):
            raise Failure(f"{entry.name}: executors cannot read a pipe or a device; name a file or a folder")
        self.found.setdefault(entry.path.toString(), File(entry.path, entry.name, entry.status.getLen(), fields))

    def add_folder(self, folder: Entry) -> None:
        entries = self.entries(folder)
        if kind := self.table_kind(entries):
            raise Failure(f"{folder.name} is {kind} table, whose files may hold rows that have been deleted; "
                          "espark reads only plain files, so export the table's rows first")
        for entry in entries:
            if entry.base.startswith(".etide-replacing-"):
                raise Failure(f"{folder.name}: a run that was replacing this partition has not finished, "
                              "so it may hold both the old rows and the new; run that job again")
        for entry in entries:
            if not self.leaves_out(entry):
                self.add(entry)

    def add(self, entry: Entry) -> None:
        if entry.is_folder:
            self.add_folder(entry)
        else:
            self.add_file(entry, folder_fields(entry.name))

    def leaves_out(self, entry: Entry) -> bool:
        """Whether to pass over an entry that the user did not name. If it may hold data, that is a warning."""
        if entry.is_folder and entry.path.equals(self.output):
            self.warnings.append(f"{entry.name} was not read, since it is the OUTPUT")
            return True
        if entry.base.endswith(UNFINISHED):
            self.warnings.append(f"{entry.name} was not read, since it is still being copied")
            return True
        if entry.is_hidden and (entry.is_folder or DATA_NAME.fullmatch(entry.base)):
            self.warnings.append(f"{entry.name} was not read, since its name begins with _ or a point")
        return entry.is_hidden

    def add_pattern(self, pattern: str) -> None:
        wildcard = WILDCARD.search(pattern)
        start = pattern.rfind("/", 0, wildcard.start() if wildcard else None) + 1
        folder = self.entry_named(pattern[:start])
        if folder:
            self.warn_if_in_table(folder)
            self.add_matches(folder, pattern[start:].split("/"))

    def add_matches(self, folder: Entry, parts: list[str]) -> None:
        """`parts` are what is left of a pattern, between its slashes."""
        if not parts or (folder.is_folder and parts in ([""], ["**"])):
            self.has_match = True
            self.add(folder)
            return
        if not folder.is_folder:
            return
        part, rest = parts[0], parts[1:]
        if not WILDCARD.search(part):
            if entry := self.entry_named(os.path.join(folder.name, part)):
                self.add_matches(entry, rest)
            return
        entries = self.entries(folder)
        self.warn_if_table(folder.name, entries)
        if part == "**":
            self.add_matches(folder, rest)
            rest = parts
        glob = self.hadoop.GlobPattern("*" if part == "**" else part)
        for entry in entries:
            if not glob.matches(entry.base) or (rest and not entry.is_folder):
                continue
            if not rest:
                self.has_match = True
            if not self.leaves_out(entry):
                self.add_matches(entry, rest)

    def table_kind(self, entries: list[Entry]) -> str:
        """The kind of table that a folder with these entries is, if any."""
        folders = {entry.base: entry for entry in entries if entry.is_folder}
        for kind, folder, sign in TABLE_SIGNS:
            if folder in folders and any(re.fullmatch(sign, each.base) for each in self.entries(folders[folder])):
                return kind
        return ""

    def warn_if_table(self, name: str, entries: list[Entry]) -> None:
        if kind := self.table_kind(entries):
            self.warnings.append(f"{name} is {kind} table, so the files that were read may hold deleted rows")

    def warn_if_in_table(self, folder: Entry) -> None:
        """Looks above a folder such as table/day=1 or table/data."""
        name = folder.name.rstrip("/")
        while "=" in os.path.basename(name) or os.path.basename(name) == "data":
            name = os.path.dirname(name)
            # The user may be allowed to read only the folder that was named.
            with contextlib.suppress(Py4JJavaError, OSError):
                signs = [self.entry_named(os.path.join(name, sign)) for _, sign, _ in TABLE_SIGNS]
                self.warn_if_table(name or ".", [sign for sign in signs if sign])
