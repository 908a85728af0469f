"""Lines of NDJSON with their key, time and position, read as the tools read them.

These are all Spark expressions, so executors run no Python. A user's text enters only as literals.
"""

import secrets

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from options import NANOSECONDS
from review import Watch
from step import fail

NUMBER = r"-?+(?:0|[1-9]\d*+)(?:\.\d++)?+(?:[eE][+-]?\d++)?+"
# Spark would respell 19.90, and round a long fraction. So each number is first put in quotes.
NEXT_NUMBER = rf'\G((?:[^"\d-]++|"(?:[^"\\]++|\\.)*+")*+)({NUMBER})(?!\s*:)'
STRICT = {"allowSingleQuotes": "false", "allowNonNumericNumbers": "false"}
FRACTION = r"(?<=:\d\d)[.,](\d+)"
# The years 1990 to 2100, in which a number's unit can be told.
EARLIEST, LATEST = 631152000 * 10**9, 4133980800 * 10**9

NOT_JSON = "is not one JSON object in UTF-8, as each line must be if the file's first is"


def fail_record(problem: str) -> Column:
    return fail(sql.col("file"), ": ", sql.substring(sql.make_valid_utf8("value"), 1, 200), f": {problem}")


def member(members: Column, name: Column | str) -> Column:
    """The last of that name, as a key and a value; null if there is none."""
    return sql.try_element_at(sql.filter(members, lambda each: each["key"] == sql.lit(name)), sql.lit(-1))


def field(members: Column, path: str) -> Column:
    """The decoded text at a dotted path. At each level the longest literal name wins."""
    whole = member(members, path)
    choice = sql.when(whole.isNotNull(), whole["value"])
    for dot in reversed([at for at, letter in enumerate(path) if letter == "."]):
        outer = member(members, path[:dot])
        inner = sql.map_entries(sql.from_json(outer["value"], "map<string,string>"))
        choice = choice.when(outer.isNotNull(), field(inner, path[dot + 1:]))
    return choice


def spread_by(key: Column) -> Column:
    """An object is one key however it is spelled, so only its letters and digits count, in any order."""
    plain = sql.regexp_replace(key, r"\\u[0-9a-fA-F]{4}|\\.|[^0-9A-Za-z]", "")
    is_nested = key.startswith("{") | key.startswith("[")
    return sql.when(is_nested, sql.array_join(sql.array_sort(sql.split(plain, "")), "")).otherwise(key)


def written_time(text: Column) -> Column:
    whole = sql.regexp_replace(sql.upper(sql.trim(text)), FRACTION, "")
    rfc_2822 = sql.regexp_replace(sql.regexp_replace(whole, r"^[A-Z]{3}, *", ""), r"(GMT|UTC?)$", "+0000")
    instant = sql.coalesce(
        sql.when(whole.rlike(r"^\d{4}-\d\d-\d\d"), whole.try_cast("timestamp")),
        sql.try_to_timestamp(sql.btrim(whole, sql.lit("[]")), sql.lit("dd/MMM/yyyy:HH:mm:ss Z")),
        sql.try_to_timestamp(rfc_2822, sql.lit("d MMM yyyy HH:mm[:ss] Z")),
    )
    fraction = sql.rpad(sql.regexp_extract(text, FRACTION, 1), 9, "0").cast("long")
    return sql.unix_seconds(instant).cast("decimal(19,0)") * NANOSECONDS["s"] + fraction


def nanoseconds(text: Column, time_format: str) -> Column:
    """Null if the text is not a time."""
    number = text.try_cast("decimal(28,9)")
    if time_format != "auto":
        return number * NANOSECONDS[time_format]
    scaled = [number * unit for unit in NANOSECONDS.values()]
    guessed = sql.coalesce(*(sql.when((each >= EARLIEST) & (each < LATEST), each) for each in scaled))
    return sql.when(text.rlike(f"^{NUMBER}$"), guessed).otherwise(written_time(text))


def with_members(lines: DataFrame, text: Column, failure: Column) -> DataFrame:
    """Drops blank lines, and adds the column members. `text` is the column value with its numbers in quotes."""
    value = sql.col("value")
    # Spark ignores what follows a value. So the line is read in an array, where `end` must come next.
    end = secrets.token_hex(8)
    array = sql.concat(sql.lit("["), text, sql.lit(f',{{"{end}":0}}]'))
    lines = lines.where(value.rlike(r"[^ \t\r]"))
    lines = lines.withColumn("parsed", sql.from_json(array, "array<map<string,string>>", STRICT))
    record = sql.get("parsed", 0)
    is_valid = record.isNotNull() & sql.map_contains_key(sql.get("parsed", 1), end) & sql.is_valid_utf8(value)
    return lines.withColumn("members", sql.when(is_valid, sql.map_entries(record)).otherwise(failure))


def parsed(lines: DataFrame) -> DataFrame:
    return with_members(lines, sql.regexp_replace("value", NEXT_NUMBER, '$1"$2"'), fail_record(NOT_JSON))


def has_field(lines: DataFrame, path: str) -> bool:
    """Runs a job, which ends at the first record that has the field."""
    members = sql.col("members")
    is_there = member(members, path).isNotNull() | field(members, path).isNotNull()
    return not parsed(lines).select(is_there.alias("is_there")).where("is_there").isEmpty()


def with_folder_fields(lines: DataFrame) -> DataFrame:
    """Appends the fields of NAME=VALUE folders. The column replaced names one for which a record had another value."""
    def is_needed(folder: Column) -> Column:
        own = member(sql.col("members"), folder["key"])
        return own.isNull() | ~own["value"].eqNullSafe(folder["value"])

    added = sql.col("added")
    opening = sql.regexp_replace("value", r"\}\s*\z", "")
    comma = sql.when(sql.size("members") > 0, ",").otherwise("")
    longer = sql.concat(opening, comma, sql.array_join(added["json"], ","), sql.lit("}"))
    members = sql.transform(added, lambda folder: folder.dropFields("json"))
    replaced = sql.filter(added["key"], lambda name: member(sql.col("members"), name).isNotNull())
    lines = lines.withColumn("added", sql.filter("folders", is_needed)).withColumn("replaced", sql.get(replaced, 0))
    return lines.withColumns({
        "value": sql.when(sql.size(added) > 0, longer).otherwise(sql.col("value")),
        "members": sql.concat("members", members),
    })


def read(lines: DataFrame, watch: Watch, time_format: str, is_right: bool) -> DataFrame:
    """From a source's lines to the columns key, place (to sort by) and line. A bad record fails the job."""
    side = watch.side
    lines = with_folder_fields(parsed(lines))
    members = sql.col("members")
    lines = watch.attach(lines.withColumns({
        "key": sql.array(*(field(members, name) for name in side.key)),
        "time": field(members, side.time) if side.time else sql.lit(None).cast("string"),
    }))
    time = sql.lit(None)
    if side.time:
        unreadable = fail_record(f"{side.time} is missing, or is not a time for --time-format {time_format}")
        time = sql.coalesce(nanoseconds(sql.col("time"), time_format), unreadable)
        if is_right:
            time = sql.when(sql.col("time").isNotNull(), time)
    return lines.select(
        sql.transform("key", spread_by).alias("key"),
        sql.struct(time.cast("decimal(30,0)").alias("time"), "rank", "block", "row").alias("place"),
        # In JSON a CR is only a blank, but Spark would end a line of the pipeline's output at it.
        sql.concat(sql.lit("R" if is_right else ""), sql.translate("value", "\r", "")).alias("line"),
    )
