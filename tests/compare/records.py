"""Random records, and their text as NDJSON or CSV."""
import csv
import io
import json
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from script import Script


class Json(str):
    """JSON that is written just as it is spelled, such as the number 19.90."""


Value = str | int | bool | None
Record = dict[str, Value]

# This is minutes before the clocks go forward in Europe.
START = int(datetime(2024, 3, 31, 0, 55, tzinfo=timezone.utc).timestamp())
AWKWARD_NUMBERS = [Json(text) for text in """0 -0 -0.0 0.1 1e3 1.5E-7 19.900 -7 9007199254740993 9223372036854775807
    -9223372036854775808 18446744073709551616 123456789012345678901234567890 0.30000000000000004""".split()]
AWKWARD_TEXTS = ["", " padded ", "007", "7", "a,b", 'say "hi"', "two\nlines", "tab\there", "back\\slash", "Straße",
                 "İé😀", "=1+1", "null", "true", "100%", "2024-03-31", "x" * 300]
AWKWARD_JSON = [Json('{"b":1,"a":[1,{"c":null}]}'), Json("[1, 2]"), Json("{}"), Json('"\\u00e9\\ud83d\\ude00"')]


def iso(milliseconds: int, hours_east: int = 0) -> str:
    moment = datetime.fromtimestamp(milliseconds // 1000, timezone(timedelta(hours=hours_east)))
    moment += timedelta(milliseconds=milliseconds % 1000)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Events:
    """A stream of events. Each call of `take` goes on in time from the one before."""

    def __init__(self, script: Script, in_order: bool = False, plain_times: bool = False) -> None:
        self.script = script
        self.next_id = 1
        self.clock = START * 1000
        self.pace = script.pick(500, 3000, 3000, 20000)
        self.keys = script.pick(3, 8, 40, 1000)
        self.disorder = 0 if in_order else script.pick(0, 4000, 4000, 90000)
        self.time_style = "iso" if plain_times else script.pick("iso", "iso", "iso", "offset", "s", "ms", "pattern")
        self.time_options = {"s": script.maybe(0.5, "--time-format s"), "ms": script.maybe(0.5, "--time-format ms"),
                             "pattern": "--time-format '%d/%m/%Y %H:%M:%S' --input-tz UTC"}.get(self.time_style, "")

    def spell_time(self, milliseconds: int) -> Value:
        if self.time_style == "s":
            return milliseconds // 1000
        if self.time_style == "ms":
            return milliseconds
        if self.time_style == "pattern":
            return datetime.fromtimestamp(milliseconds // 1000, timezone.utc).strftime("%d/%m/%Y %H:%M:%S")
        return iso(milliseconds, self.script.pick(0, 2, -5) if self.time_style == "offset" else 0)

    def take(self, count: int = 0) -> list[Record]:
        count = count or (2500 if self.script.chance(0.04) else self.script.pick(1, 8, 30, 30, 80, 80, 250))
        return [self.next_event() for _ in range(count)]

    def next_event(self) -> Record:
        script = self.script
        self.clock += script.between(0, self.pace)
        time = self.clock - (script.between(0, self.disorder) if script.chance(0.3) else 0)
        record: Record = {
            "id": self.next_id,
            "ts": self.spell_time(time // 250 * 250),
            "seen": self.spell_time(self.clock + 1000),
            "user": "u0" if script.chance(0.3) else f"u{script.between(1, self.keys)}",
            "shop": script.pick("north", "south", "web"),
            "amount": Json(f"{script.between(-5, 99)}.{script.between(0, 99):02}"),
            "n": None if script.chance(0.1) else script.between(0, 9),
            "note": script.pick("new", "Gift wrap", "café", "sale", None),
            "ok": script.chance(0.7),
        }
        self.next_id += 1
        if script.has_awkward_values and script.chance(0.3):
            record[script.pick("amount", "n")] = script.pick(None, *AWKWARD_NUMBERS)
            record[script.pick("note", "note", "user")] = script.pick(*AWKWARD_TEXTS, *AWKWARD_JSON)
        if script.has_bad_records and script.chance(0.03):
            record[script.pick("ts", "amount", "user")] = script.pick(None, "many", "2023-02-30", "2019-01-01")
        return record


@lru_cache(maxsize=4096, typed=True)
def json_value(value: Value) -> str:
    return value if isinstance(value, Json) else json.dumps(value, ensure_ascii=False)


def json_object(record: Record, separator: str = ",") -> Json:
    return Json("{" + separator.join(f"{json_value(name)}:{json_value(record[name])}" for name in record) + "}")


def json_array(items: list[Json]) -> Json:
    return Json("[" + ",".join(items) + "]")


def ndjson(records: list[Record]) -> str:
    return "".join(json_object(record) + "\n" for record in records)


def cell(value: Value, null: str = "") -> str:
    if value is None:
        return null
    return value if isinstance(value, str) else json_value(value)


def delimited(records: list[Record], delimiter: str = ",", null: str = "", ending: str = "\n") -> str:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator=ending)
    writer.writerow(records[0])
    writer.writerows([cell(record.get(name), null) for name in records[0]] for record in records)
    return out.getvalue()
