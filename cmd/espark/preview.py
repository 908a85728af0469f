"""What the start or the footer of each file shows, before any job runs: its format and its fields."""

import codecs
import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

import bundle
import footer
from failure import Failure, UsageError
from listing import File

HEAD_BYTES = 1 << 15
# Opening a file on an object store is mostly waiting.
THREADS = 8
LZ4_MAGIC = b"\x04\x22\x4d\x18"
# Avro, and compression that the file's ending does not show to Spark. A piece of one cannot be read.
OPAQUE = (b"Obj\x01", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh", LZ4_MAGIC)


@dataclass
class Preview:
    file: File
    is_ndjson: bool = False  # Spark can divide it and read its lines. eselect decodes any other file.
    is_inflated: bool = False  # Spark decompresses it.
    has_records: bool = False
    names: set[str] = field(default_factory=set)  # The fields that were seen, with nested ones as dotted paths
    has_all_names: bool = False  # No later record has another field at its top level.
    is_delimited: bool = False
    types: dict[str, str] = field(default_factory=dict)  # Of Parquet's columns


def paths_in(record: Any, prefix: str = "") -> set[str]:
    if not isinstance(record, dict):
        return set()
    return {path for name, value in record.items() for path in (prefix + name, *paths_in(value, f"{prefix}{name}."))}


def first_record(text: bytes) -> Any:
    """None if the first line is not JSON."""
    try:
        return json.loads(text.partition(b"\n")[0].decode(), parse_int=str)
    except (ValueError, RecursionError):
        return None


def read_and_close(stream: Any, size: int) -> bytes:
    try:
        return bytes(stream.readNBytes(size))
    finally:
        stream.close()


def run_eselect(arguments: list[str], text: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if name != "ETIDE_LINEAGE"}
    return subprocess.run([bundle.program_named("eselect"), "-q", "-j1", *arguments],
                          input=text, env=environment, capture_output=True)


def complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    return result.stderr.decode(errors="replace").partition("\n")[0].removeprefix("eselect: ")


def check_arguments(arguments: list[str]) -> None:
    """Refuses options that eselect would refuse on the executors."""
    result = run_eselect(arguments)
    if result.returncode == 2:
        raise UsageError(complaint(result))


class Previewer:
    def __init__(self, spark: SparkSession, reading: list[str]) -> None:
        java: Any = spark.sparkContext._jvm
        self.settings = spark.sparkContext._jsc.hadoopConfiguration()
        self.streams = java.org.apache.spark.sql.execution.datasources.CodecStreams
        self.parquet_file = java.org.apache.parquet.hadoop.util.HadoopInputFile
        self.parquet_reader = java.org.apache.parquet.hadoop.ParquetFileReader
        self.reading = reading
        self.schemas: dict[str, dict[str, str]] = {}

    def previews(self, files: list[File]) -> list[Preview]:
        with ThreadPoolExecutor(THREADS) as threads:
            return list(threads.map(self.preview, files))

    def preview(self, file: File) -> Preview:
        preview = Preview(file)
        try:
            if file.name.endswith(".lz4") and self.first_bytes(file) == LZ4_MAGIC:
                raise Failure(f"{file.name}: Spark takes this ending for Hadoop's own LZ4; rename or decompress it")
            head = self.head_of(file)
            if head.startswith(b"PAR1") or file.name.endswith(".parquet"):
                self.read_footer(preview)
            else:
                self.read_head(preview, head)
        except Py4JJavaError as error:
            raise Failure(f"{file.name}: cannot be read: {error.java_exception.getMessage()}") from None
        return preview

    def first_bytes(self, file: File) -> bytes:
        return read_and_close(file.path.getFileSystem(self.settings).open(file.path), len(LZ4_MAGIC))

    def head_of(self, file: File) -> bytes:
        if not file.size:
            return b""
        return read_and_close(self.streams.createInputStream(self.settings, file.path), HEAD_BYTES)

    def read_footer(self, preview: Preview) -> None:
        reader = self.parquet_reader.open(self.parquet_file.fromPath(preview.file.path, self.settings))
        try:
            schema = reader.getFileMetaData().getSchema()
            preview.has_records = reader.getRecordCount() > 0
        finally:
            reader.close()
        text = schema.toString()
        if text not in self.schemas:
            self.schemas[text] = footer.columns(schema)
        preview.types = self.schemas[text]
        preview.names = set(preview.types)
        preview.has_all_names = True

    def read_head(self, preview: Preview, head: bytes) -> None:
        is_whole = len(head) < HEAD_BYTES
        text = head.removeprefix(codecs.BOM_UTF8).lstrip()
        if is_whole and not text:
            preview.is_ndjson = preview.has_all_names = True
            return
        record = first_record(text)
        is_long_line = not is_whole and text.startswith(b"{") and b"\n" not in text
        preview.is_ndjson = not self.reading and (isinstance(record, dict) or is_long_line)
        if preview.is_ndjson:
            preview.has_records, preview.names = True, paths_in(record)
            return
        # Spark knows more endings than Hadoop does, such as .gzip, so only the bytes can tell.
        preview.is_inflated = not head.startswith(self.first_bytes(preview.file))
        if is_whole or not head.startswith(OPAQUE):
            self.decode_head(preview, head, is_whole)
        else:
            preview.has_records = True

    def decode_head(self, preview: Preview, head: bytes, is_whole: bool) -> None:
        result = run_eselect([*self.reading, "--to", "ndjson", *([] if is_whole else ["--limit", "1"])], head)
        # Past the first line, the fault may be only that the head was cut.
        is_header_bad = complaint(result).startswith("stdin:1: the header")
        if result.returncode and (is_whole or is_header_bad):
            raise Failure(complaint(result).replace("stdin", preview.file.name, 1))
        record = first_record(result.stdout)
        preview.has_records = record is not None or not is_whole
        preview.names = paths_in(record)
        is_json = re.match(rb"(\xef\xbb\xbf)?\s*[{\[]", head)
        preview.is_delimited = record is not None and not is_json and not head.startswith(OPAQUE)
        preview.has_all_names = preview.is_delimited
