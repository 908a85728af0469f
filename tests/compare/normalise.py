"""Takes out of what the tools write all that may rightly differ between two runs."""
import gzip
import re
import time
import zlib

LINEAGE_FILE = "lineage.ndjson"
TABLE = "lake"  # The folder of a round's table.
STORED_ENDINGS = (".state", ".rollup")

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(/\d+/\d+)?")  # A pipe's name has an inode too.
TRACE_STAMP = re.compile(r'"stamp":"[^"]*"|"began":\d+,"ended":\d+')
RELEASE = re.compile(r"(?<=etide[:/])\d+\.\d+\.\d+")
MEMORY_USE = re.compile(r"takes [\d,]+ of the [\d,]+ bytes")

# The rounds' own times are in the past, so a time within a day of now has come from the clock.
DAYS_AROUND_NOW = [time.strftime("%Y-%m-%d", time.gmtime(time.time() + days * 86400)) for days in (-1, 0, 1)]
CLOCK_TIME = re.compile(rf"({'|'.join(DAYS_AROUND_NOW)})[T ]\d\d:\d\d:\d\d(\.\d+)?")

REPLACEMENTS = [(UUID, "ID"), (TRACE_STAMP, "STAMP"), (RELEASE, "X"), (MEMORY_USE, "takes N bytes"),
                (CLOCK_TIME, "NOW")]


def is_in_table(path: str) -> bool:
    return path.startswith(TABLE + "/")


def text(name: str, content: bytes, folder: str) -> str:
    if name.endswith(STORED_ENDINGS):
        return ""
    if name.endswith(".gz"):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error):
            content = b"not gzip: " + content
    result = content.decode(errors="backslashreplace").replace(folder, "$PWD")
    for pattern, replacement in REPLACEMENTS:
        result = pattern.sub(replacement, result)
    if name == LINEAGE_FILE:
        # The tools of a pipeline append their events in any order.
        return "\n".join(sorted(result.split("\n")))
    return result
