"""The columns of the whole result, and a type for each, so that every part has the same ones."""

import re
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as sql

import records
from footer import MOST_DIGITS
from source import Source
from step import fail

CLOCK = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"
ZONE = r"(Z|[+-]\d\d:\d\d)"
# Text that may be a value of another type, as the tools spell those.
TEXT_KINDS = {
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": rf"{CLOCK}\.(\d\d\d){{1,2}}{ZONE}",
    "timestamp_ns": rf"{CLOCK}\.\d{{9}}{ZONE}",
    "timestamp_ntz": rf"{CLOCK}\.(\d\d\d){{1,2}}",
    "timestamp_ntz_ns": rf"{CLOCK}\.\d{{9}}",
    "not_finite": "NaN|-?Infinity",
}
TEXTS = {"text", *TEXT_KINDS}
INTEGER_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
COMPUTED_TIMES = {"window_start", "window_end", "_watermark", "valid_from", "valid_to", "available_at"}


@dataclass(frozen=True)
class Values:
    """What one column's values of one kind have in common. All but `kind` is about numbers."""

    kind: str  # whole, fraction, boolean, nested, or one of TEXTS
    least: int | None  # Of those that fit in 64 bits
    greatest: int | None
    are_longs: bool
    are_floats: bool
    are_doubles: bool
    digits: int  # The most before the point
    least_scale: int
    scale: int


@dataclass
class ResultColumn:
    name: str
    is_in_every_row: bool
    keeps_its_place: bool  # Among the fields of every row that has it
    values: list[Values]  # Nulls are left out.


def kind_of(value: Column) -> Column:
    """Of a value that begins with s if it is text, and with n if it is a number."""
    kind = sql.when(value.rlike(r"^n-?\d+\z"), "whole").when(value.startswith("n"), "fraction")
    for name, pattern in TEXT_KINDS.items():
        kind = kind.when(value.rlike(rf"^s({pattern})\z"), name)
    kind = kind.when(value.startswith("s"), "text").when(value.isin("true", "false"), "boolean")
    return kind.when(value.isNotNull(), "nested")


def significant_digits(number: Column) -> Column:
    return sql.btrim(sql.regexp_replace(number, r"[eE].*|[-.]", ""), sql.lit("0"))


def survives(number: Column, type_name: str, sure_digits: int) -> Column:
    """Whether the number reads back the same from a float or a double."""
    digits, stored = significant_digits(number), number.try_cast(type_name)
    is_short = (sql.length(digits) <= sure_digits) & sql.abs(stored).between(1e-30, 1e30)
    return sql.coalesce(is_short | (significant_digits(stored.cast("string")) == digits), sql.lit(False))


def column_of(name: str, groups: list[Row], rows: int) -> ResultColumn:
    """`groups` has one for each kind of value in the column, and the result has that many `rows`."""
    return ResultColumn(
        name=name,
        is_in_every_row=sum(group["cells"] for group in groups) == rows,
        keeps_its_place=min(group["first_at"] for group in groups) == max(group["last_at"] for group in groups),
        values=[Values(group["kind"], *group["numbers"]) for group in groups if group["kind"]],
    )


def survey(lines: DataFrame) -> tuple[list[ResultColumn], int]:
    """Runs a job over the result's lines. Returns the columns in order of first appearance, and the count of rows."""
    value = sql.col("value")
    tagged = sql.regexp_replace(value, r'"((?:[^"\\]++|\\.)*+)"', '"s$1"')
    bad = fail("--to and --partition-by need the pipeline to write NDJSON, and it wrote: ",
               sql.substring(value, 1, 200))
    members = records.with_members(lines, sql.regexp_replace(tagged, records.NEXT_NUMBER, '$1"n$2"'), bad).select(
        "row", "path", sql.posexplode_outer("members").alias("at", "member"))
    member = sql.col("member.value")
    number = sql.when(member.startswith("n"), sql.substr(member, sql.lit(2)))
    cells = members.select(
        sql.substr("member.key", sql.lit(2)).alias("name"), kind_of(member).alias("kind"), number.alias("number"),
        sql.struct("path", "row", "at").alias("place"), (sql.coalesce("at", sql.lit(0)) == 0).alias("starts_row"))

    number = sql.col("number")
    exponent = sql.coalesce(sql.regexp_extract(number, r"[eE](.+)", 1).try_cast("int"), sql.lit(0))
    scale = sql.greatest(sql.length(sql.regexp_extract(number, r"\.(\d+)", 1)) - exponent, sql.lit(0))
    groups = cells.groupBy("name", "kind").agg(
        sql.min("place").alias("place"),
        sql.min("place.at").alias("first_at"),
        sql.max("place.at").alias("last_at"),
        sql.count("name").alias("cells"),
        sql.count_if("starts_row").alias("rows"),
        sql.struct(
            sql.min(number.try_cast("long")), sql.max(number.try_cast("long")),
            sql.every(number.try_cast("long").isNotNull()),
            sql.every(survives(number, "float", 6)), sql.every(survives(number, "double", 15)),
            sql.max(sql.length(sql.regexp_extract(number, r"^-?0*(\d*)", 1)) + exponent),
            sql.min(scale), sql.max(scale),
        ).alias("numbers"),
    ).coalesce(1).collect()

    rows = sum(group["rows"] for group in groups)
    by_name: dict[str, list[Row]] = {}
    # The group without a name counts the rows that have no fields.
    named = [group for group in groups if group["name"] is not None]
    for group in sorted(named, key=lambda group: tuple(group["place"])):
        by_name.setdefault(group["name"], []).append(group)
    return [column_of(name, own, rows) for name, own in by_name.items()], rows


def holds(type_name: str, values: Values) -> bool:
    """Whether a column of that type loses nothing of the values. eselect checks each of them again."""
    is_number = values.kind in ("whole", "fraction")
    if type_name in INTEGER_BITS:
        limit = 1 << (INTEGER_BITS[type_name] - 1)
        is_long = values.kind == "whole" and values.are_longs
        return is_long and -limit <= (values.least or 0) and (values.greatest or 0) < limit
    if type_name == "ubigint":
        return values.kind == "whole" and (values.least or 0) >= 0 and values.digits <= 20
    if type_name in ("float", "double"):
        survive = values.are_floats if type_name == "float" else values.are_doubles
        return values.kind == "not_finite" or (is_number and survive)
    if decimal := re.fullmatch(r"decimal\((\d+),(\d+)\)", type_name):
        precision, scale = int(decimal[1]), int(decimal[2])
        return is_number and values.scale <= scale and values.digits <= precision - scale
    if type_name in TEXT_KINDS or type_name == "boolean":
        return values.kind in (type_name, type_name.removesuffix("_ns"))
    if "<" in type_name:
        return values.kind == "nested"
    return type_name == "json" or values.kind in TEXTS


class InputTypes:
    """The types that the input's columns have, which NDJSON does not carry through the pipeline."""

    def __init__(self, sources: list[Source]) -> None:
        self.by_name: dict[str, dict[str, None]] = {}
        self.cells: set[str] = set()  # The columns of delimited files
        for preview in (preview for source in sources for preview in source.previews):
            for name, type_name in preview.types.items():
                self.by_name.setdefault(name, {})[type_name] = None
            for name in preview.file.fields if preview.types else []:
                self.by_name.setdefault(name, {}).update(long=None, date=None)
            if preview.is_delimited:
                self.cells |= preview.names
        self.all = {type_name for types in self.by_name.values() for type_name in types}

    def candidates(self, column: ResultColumn) -> list[str]:
        """The types to try, best first."""
        own = list(self.by_name.get(column.name, []))
        # A sum of decimals has their scale, and the latest of some times is a time.
        scales = {scale for values in column.values for scale in (values.least_scale, values.scale)}
        scale = max(scales, default=0)
        has_scale = any(each.startswith("decimal") and each.endswith(f",{scale})") for each in self.all)
        alike = [f"decimal({MOST_DIGITS},{scale})"] if has_scale and scale and len(scales) == 1 else []
        is_time = column.name in COMPUTED_TIMES and column.name not in self.cells
        if is_time or any(each.startswith("timestamp") for each in self.all):
            alike += ["timestamp", "timestamp_ns"]
        alike += sorted(self.all & {"date", "timestamp_ntz", "timestamp_ntz_ns"})
        numbers = ["long", "double", f"decimal({MOST_DIGITS},{min(scale, MOST_DIGITS)})"]
        return own + alike + ["boolean"] + numbers if column.values else own

    def type_for(self, column: ResultColumn) -> str:
        if any(values.kind == "nested" for values in column.values):
            fallback = "json"
        elif column.name in self.cells and column.name not in self.by_name:
            return "string"
        else:
            fallback = "string"
        is_all_text = all(values.kind in TEXTS for values in column.values)
        for type_name in self.candidates(column):
            is_guessed_from_nan = type_name == "double" and is_all_text and column.name not in self.by_name
            if all(holds(type_name, values) for values in column.values) and not is_guessed_from_nan:
                return type_name
        return fallback
