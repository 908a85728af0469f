"""The option table, and argv to a configuration."""

import difflib
import os
import re
import shlex
import zoneinfo
from dataclasses import dataclass, field

from failure import Failure, UsageError

RIGHT_FILE = "right.ndjson"
BLANKS = " \t\r\n"
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


@dataclass(frozen=True)
class Option:
    letter: str
    name: str
    value: str
    help: str
    choices: tuple[str, ...] = ()
    repeats: bool = False

    @property
    def flags(self) -> list[str]:
        return [f"-{self.letter}"] * bool(self.letter) + [f"--{self.name}"]

    @property
    def takes_path(self) -> bool:
        return self.value in ("FILE", "RIGHT")


# These go to spark-submit as they are.
SPARK_OPTIONS = [
    Option("", "master", "URL", "the cluster, if not the one in Spark's own settings"),
    Option("", "conf", "NAME=VALUE", "any Spark setting; may be repeated", repeats=True),
    Option("", "properties-file", "FILE", "read Spark settings from FILE"),
]
# These go to eselect, which decodes the input.
READING_OPTIONS = [
    Option("", "from", "FORMAT", "the format of text files, if not to be recognised", ("ndjson", "csv", "tsv")),
    Option("", "delimiter", "C", "the character between cells, or tab"),
    Option("", "quote", "HOW", "whether a cell may be in double quotes", ("double", "none")),
    Option("", "escape", "HOW", "whether a backslash in a cell starts an escape", ("none", "backslash")),
    Option("", "comment", "TEXT", "skip the lines that start with TEXT; may be repeated", repeats=True),
    Option("", "header", "A,B", "name the columns of files that have no header"),
    Option("", "skip", "N", "skip the first N lines of each file"),
    Option("", "null", "TEXT", "read TEXT as null; may be repeated", repeats=True),
    Option("", "decimal", "SIGN", "the decimal sign in the input", ("point", "comma")),
    Option("", "totals", "WHAT", "what to do with a row of Total and numbers", ("drop", "keep")),
    Option("", "encoding", "NAME", "the encoding of text files, if not UTF-8"),
]
GROUPS = {
    "Partitions": [
        Option("k", "key", "A,B", "the fields that make up the key", repeats=True),
        Option("t", "time", "FIELD", "order each partition by this time, not by input position"),
        Option("", "time-format", "FORMAT", "how times are read", ("auto", *NANOSECONDS)),
        Option("", "input-tz", "ZONE", "the zone of times that name none (UTC)"),
        Option("n", "partitions", "N", "the number of partitions (spark.sql.shuffle.partitions)"),
        Option("w", "with", "RIGHT", f"partition RIGHT too; the pipeline finds its share in the file {RIGHT_FILE}"),
        Option("", "right-key", "A,B", "the key of RIGHT, if not the same", repeats=True),
        Option("", "right-time", "FIELD", "order RIGHT by this time, not by input position"),
        Option("", "ship", "FILE", "copy FILE to the working folder of each pipeline; may be repeated", repeats=True),
    ],
    "Input": READING_OPTIONS,
    "Output": [
        Option("", "to", "FORMAT", "the format of the parts, if not the pipeline's own lines",
               ("ndjson", "csv", "tsv", "parquet")),
        Option("", "schema", "COLUMNS", "the types of some columns of Parquet, as in 'id long, amount decimal(12,2)'"),
        Option("", "partition-by", "A,B", "put the parts in folders OUTPUT/A=VALUE/B=VALUE", repeats=True),
    ],
    "Spark": SPARK_OPTIONS,
    "Running": [
        Option("q", "quiet", "", "no warnings or progress"),
        Option("", "completions", "SHELL", "print a completion script", ("bash", "zsh", "fish")),
        Option("h", "help", "", "show this help"),
        Option("", "version", "", "show the version"),
    ],
}
OPTIONS = [option for group in GROUPS.values() for option in group]


@dataclass
class Given:
    """A command line, taken apart."""

    values: dict[str, list[str]] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)
    pipeline: list[str] = field(default_factory=list)

    def all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def one(self, name: str, default: str = "") -> str:
        return self.values.get(name, [default])[0]

    def words(self, options: list[Option]) -> list[str]:
        """Those options, as arguments for another program."""
        return [word for option in options for value in self.all(option.name) for word in (f"--{option.name}", value)]

    def fields(self, name: str) -> list[str]:
        r"""A list of names, as the tools read it: blanks around one are dropped, and \, is a comma in it."""
        names = [each.replace(r"\,", ",").strip(BLANKS) for value in self.all(name)
                 for each in re.split(r"(?<!\\),", value)]
        if "" in names:
            raise UsageError(f"--{name}: a field's name is empty")
        return names


@dataclass(frozen=True)
class Side:
    path: str
    key: list[str]
    time: str


@dataclass(frozen=True)
class Output:
    path: str
    format: str  # Empty for the pipeline's own lines
    schema: str
    partition_by: list[str]


@dataclass(frozen=True)
class Config:
    left: Side
    right: Side | None
    reading: list[str]  # eselect's arguments
    output: Output
    pipeline: str
    time_format: str
    input_zone: str
    partitions: int | None
    shipped: list[str]
    spark_arguments: list[str]
    quiet: bool


def option_named(flag: str) -> Option:
    known = {each: option for option in OPTIONS for each in option.flags}
    if flag in known:
        return known[flag]
    nearest = difflib.get_close_matches(flag, known, 1, 0.7)
    raise UsageError(f'unknown option "{flag}"' + (f'; did you mean "{nearest[0]}"?' if nearest else ""))


def parse(arguments: list[str]) -> Given:
    given = Given()
    words = iter(arguments)
    for word in words:
        if word == "--":
            given.pipeline = list(words)
        elif word == "-" or not word.startswith("-"):
            given.paths.append(word)
        else:
            flag, attached, value = word.partition("=") if word[1] == "-" else (word[:2], word[2:], word[2:])
            option = option_named(flag)
            if option.value and not attached:
                value = next(words, "")
            if attached and not option.value:
                raise UsageError(f"--{option.name} takes no value")
            if option.value and not value:
                raise UsageError(f"--{option.name} needs a value")
            if option.choices and value not in option.choices:
                raise UsageError(f'--{option.name}: "{value}" is not one of {", ".join(option.choices)}')
            if option.value and option.name in given.values and not option.repeats:
                raise UsageError(f"--{option.name} is given twice")
            given.values.setdefault(option.name, []).append(value)
    return given


def shell_text(words: list[str]) -> str:
    if len(words) == 1:
        return words[0]
    return " ".join(word if word == "|" else shlex.quote(word) for word in words)


def check_together(given: Given) -> None:
    if not given.fields("key"):
        raise UsageError("name the key's fields with -k A,B")
    if not "".join(given.pipeline).strip():
        raise UsageError("a pipeline is needed, after --")
    if len(given.paths) != 2 or "" in given.paths:
        raise UsageError("one INPUT and one OUTPUT are needed; for several files, name their folder or quote a pattern")
    if "-" in given.paths + given.all("with"):
        raise UsageError("executors cannot reach stdin or stdout; name a file or a folder")
    for name, needs in [("right-key", ["with"]), ("right-time", ["with"]),
                        ("time-format", ["time", "right-time"]), ("input-tz", ["time", "right-time"])]:
        if given.all(name) and not any(map(given.all, needs)):
            raise UsageError(f"--{name} needs --{needs[0]}")
    if given.all("schema") and given.one("to") != "parquet":
        raise UsageError("--schema needs --to parquet")
    if given.all("right-key") and len(given.fields("right-key")) != len(given.fields("key")):
        raise UsageError("--right-key must name as many fields as --key")
    if given.all("with") and RIGHT_FILE not in " ".join(given.pipeline) and not given.all("ship"):
        raise UsageError(f"the pipeline does not read the rows of --with; give it -w {RIGHT_FILE}")


def check_values(given: Given) -> None:
    count = given.one("partitions", "1")
    if not (count.isascii() and count.isdigit() and len(count) < 20 and 1 <= int(count) <= 1 << 24):
        raise UsageError(f'--partitions: "{count}" is not a number from 1 to {1 << 24}')
    for setting in given.all("conf"):
        if setting.find("=") < 1:
            raise UsageError(f'--conf: "{setting}" is not NAME=VALUE')
    for zone in given.all("input-tz"):
        try:
            zoneinfo.ZoneInfo(zone)
        except (KeyError, ValueError, OSError):
            raise UsageError(f'--input-tz: "{zone}" is not a zone, such as Europe/Oslo') from None
    names = [RIGHT_FILE] * len(given.all("with")) + [os.path.basename(path) for path in given.all("ship")]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f'--ship: two files would be named "{name}"')
    for path in given.all("ship") + given.all("properties-file"):
        if "://" in path:
            raise Failure(f"{path.partition('://')[0]}://... is a URL, and this must be a local file")
        if not os.path.isfile(path):
            raise Failure(f"{path}: no such file")


def configure(given: Given) -> Config:
    check_together(given)
    check_values(given)
    key = given.fields("key")
    partition_by = given.fields("partition-by")
    right = Side(given.one("with"), given.fields("right-key") or key, given.one("right-time"))
    return Config(
        left=Side(given.paths[0], key, given.one("time")),
        right=right if right.path else None,
        reading=given.words(READING_OPTIONS),
        output=Output(given.paths[1], given.one("to", "ndjson" if partition_by else ""), given.one("schema"),
                      partition_by),
        pipeline=shell_text(given.pipeline),
        time_format=given.one("time-format", "auto"),
        input_zone=given.one("input-tz", "UTC"),
        partitions=int(given.one("partitions", "0")) or None,
        shipped=given.all("ship"),
        spark_arguments=given.words(SPARK_OPTIONS),
        quiet="quiet" in given.values,
    )
