"""Checks of the key and the time, before the job and as the records pass."""

import difflib
import re

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as sql

from failure import Failure
from options import Side
from preview import Preview
from source import Source

# A clock followed by a name that is not UTC's. To Spark, BST is Bangladesh and CST is Chicago.
NAMED_ZONE = r"(?i)^\s*\d{4}-.*:\d\d(?:[.,]\d+)?\s*(?!UTC|GMT)[a-z]{3}\s*$"


def names_of(source: Source) -> set[str]:
    return {name for preview in source.previews for name in (*preview.names, *preview.file.fields)}


def unseen_fields(source: Source) -> list[str]:
    """The fields of the key and the time that the start of no file shows."""
    if not any(preview.has_records for preview in source.previews):
        return []
    names = names_of(source)
    return [name for name in (*source.side.key, source.side.time) if name and name not in names]


def lacks(preview: Preview, name: str) -> bool:
    """Whether it is certain that no record of the file has the field."""
    may_be_nested = any(name.startswith(f"{outer}.") for outer in preview.names)
    return preview.has_all_names and not (name in preview.names or name in preview.file.fields or may_be_nested)


def may_come_later(source: Source, name: str) -> bool:
    """Whether a record past the start of a file could have the field."""
    return any(preview.has_records and not lacks(preview, name) for preview in source.previews)


def no_such_field(source: Source, name: str) -> Failure:
    by_lower_case = {each.lower(): each for each in sorted(names_of(source))}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, 1, 0)
    advice = f'; the nearest name is "{by_lower_case[nearest[0]]}"' if nearest else ""
    return Failure(f'{source.side.path}: no record has a field "{name}"{advice}')


def check_headers(source: Source) -> list[str]:
    """Refuses a CSV file without the key or the time, and returns warnings about the other files and columns.

    On one machine a column of CSV matches whatever its case and padding. In NDJSON it does not.
    """
    needed = [name for name in (*source.side.key, source.side.time) if name]
    spellings = {name.strip().lower(): name for name in needed}
    names = names_of(source)
    has_delimited = any(preview.is_delimited for preview in source.previews)
    warnings: dict[str, str] = {}
    for preview in source.previews:
        for name in sorted(preview.names):
            usual = spellings.setdefault(name.strip().lower(), name)
            if usual in preview.names or not has_delimited:
                continue
            problem = f'{preview.file.name} has the column "{name}", which the pipeline will not take for "{usual}"'
            if usual in needed:
                raise Failure(f"{problem}; spell it one way, or name the columns with --skip 1 --header A,B")
            warnings[name] = problem
        for name in needed:
            if preview.is_delimited and lacks(preview, name) and name in names:
                raise Failure(f'{preview.file.name}: no column "{name}" in the header. If that is not the header, '
                              "see --delimiter, --header and --skip")
            if preview.has_records and lacks(preview, name):
                warnings.setdefault(name, f'{preview.file.name} has no column "{name}", so it is null there')
    return list(warnings.values())


def spelling_of(preview: Preview, name: str) -> str:
    """Files with the same answer spell equal values alike."""
    type_name = "" if name in preview.file.fields else preview.types.get(name, "")
    if scale := re.fullmatch(r"decimal\(\d+,([1-9]\d*)\)", type_name):
        return f"a decimal of scale {scale[1]}"
    if type_name.startswith(("timestamp", "float", "double")):
        return f"a {type_name.removesuffix('_ns')}"
    return "text or a whole number"


def check_key_types(sources: list[Source]) -> None:
    """On one machine the tools know the files' types, and match 1.5 with 1.50. From NDJSON they cannot."""
    for at in range(len(sources[0].side.key)):
        examples: dict[str, str] = {}
        for source in sources:
            name = source.side.key[at]
            for preview in source.previews:
                if preview.has_records and not lacks(preview, name):
                    examples.setdefault(spelling_of(preview, name), preview.file.name)
        if len(examples) > 1:
            where = " and ".join(f"{spelling} in {file}" for spelling, file in examples.items())
            raise Failure(f'the key "{sources[0].side.key[at]}" is {where}, so equal values would not meet; '
                          "give it one type first, as with eselect --schema")


class Watch:
    """Counts what one side's records have, as they pass."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.observation = Observation()

    def attach(self, lines: DataFrame) -> DataFrame:
        """`lines` has the columns key and time as text, and replaced, a field that a folder overruled."""
        parts = [sql.count(sql.get("key", at)).alias(f"key{at}") for at in range(len(self.side.key))]
        named_zone = sql.min(sql.when(sql.col("time").rlike(NAMED_ZONE), sql.col("time")))
        return lines.observe(self.observation, sql.count(sql.lit(1)).alias("records"), named_zone.alias("zone"),
                             sql.min("replaced").alias("replaced"), *parts)

    def warnings(self) -> list[str]:
        seen = self.observation.get
        found = [f'no record of {self.side.path} has a value for the key "{name}", '
                 "so it does not spread them, and a join on it matches nothing"
                 for at, name in enumerate(self.side.key) if seen["records"] and not seen[f"key{at}"]]
        if time := seen["zone"]:
            found.append(f'"{time}" was ordered by what its abbreviation means to Spark, which ignores --input-tz; '
                         "write such times with an offset")
        if name := seen["replaced"]:
            found.append(f'a record of {self.side.path} has another value for "{name}" than its folder; '
                         "the folder's was added after it, and is the one that counts")
        return found
