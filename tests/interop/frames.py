"""usage: frames.py SEED ROUNDS

Asks eover and DuckDB for the same random aggregates over the same random frames. DuckDB has a window
function for a record's own frame, and a join for that of another side.
"""

import decimal
import json
import random

from aggregates import COLUMNS, Row, agree, as_lines, condition, main, make_records, number, run


def make_side(path: str) -> None:
    """Many records share a time, and each is known some time after its own."""
    records = [{**record, "t": record["t"] // 7} for record in make_records()]
    with open(path, "w") as file:
        file.write(as_lines([{**record, "id": arrival, "counter": record["t"] + random.choice([0, 0, 3, 40])}
                             for arrival, record in enumerate(records)]))


def call() -> tuple[str, str]:
    """As eover and as DuckDB spell it."""
    x, fraction = number(), random.choice([0, 0.25, 0.9, 1])
    only = condition() if random.random() < 0.4 else "true"
    clause = f" filter (where id is not null and {only})"
    calls = [(text, text) for text in [
        "count(*)", f"count({x})", "count(distinct s)", "count(distinct n)", f"sum({x})", f"avg({x})", f"min({x})",
        f"max({x})", "max(s)", f"arg_max(s, {number(1)} * 1000 + id)", f"bool_and({condition()})",
        f"bool_or({condition()})"]]
    calls += [(f"median({x})", f"median(({x})::double)"), (f"stddev({x})", f"stddev({x})"),
              (f"quantile_cont({x}, {fraction})", f"quantile_cont(({x})::double, {fraction})"),
              ("first(s)", "arg_min(s, t * 1000 + id)"), ("last(d)", "arg_max(d, t * 1000 + id)")]
    ours, theirs = random.choice(calls)
    return ours + clause, theirs + clause


def own_frame(strict: bool) -> tuple[list[str], str]:
    size = random.choice([1, 4, 30])
    before = "1 preceding" if strict else "current row"
    return random.choice([
        ([], f"order by t range between unbounded preceding and {before}"),
        (["--range", f"{size}s"], f"order by t range between {size} preceding and {before}"),
        (["--rows", "all"], f"order by t, id rows between unbounded preceding and {before}"),
        (["--rows", str(size)], f"order by t, id rows between {size - (not strict)} preceding and {before}")])


def ask_of_own(calls: list[tuple[str, str]], strict: bool) -> tuple[list[str], str]:
    options, frame = own_frame(strict)
    columns = [f"{theirs} over (partition by k {frame})" for _, theirs in calls]
    for text in ["lag(d)", "lag(s, 3)", "lead(n + 1, 2)", "row_number()"]:
        calls.append((text, text))
        columns.append(f"{text} over (partition by k order by t, id)")
    listed = ", ".join(f"{column} r{i}" for i, column in enumerate(columns))
    return options, f"select {listed} from read_json('left.ndjson', columns={COLUMNS}) order by id"


def ask_of_right(calls: list[tuple[str, str]], strict: bool) -> tuple[list[str], str]:
    make_side("right.ndjson")
    size = random.choice([2, 10, 60])
    listed = ", ".join(f"{theirs} r{i}" for i, (_, theirs) in enumerate(calls))
    return ["-w", "right.ndjson", "--available-at", "counter", "--range", f"{size}s"], f"""
        select {listed} from (select id asker, t asked, k asked_key from read_json('left.ndjson'))
        left join read_json('right.ndjson', columns={COLUMNS})
            on k = asked_key and t between asked - {size} and asked - {int(strict)} and counter <= asked
        group by asker order by asker"""


def rows_of(lines: str) -> list[Row]:
    return [json.loads(line, parse_float=decimal.Decimal) for line in lines.splitlines()]


def check_round(name: str) -> int:
    make_side("left.ndjson")
    strict = random.random() < 0.4
    calls = [call() for _ in range(8)]
    options, query = random.choice([ask_of_own, ask_of_own, ask_of_right])(calls, strict)
    listed = ", ".join(f"r{i}={ours}" for i, (ours, _) in enumerate(calls))
    got = rows_of(run("eover", "-t", "t", "--time-format", "s", "-k", "k", "-a", listed, *options,
                      *["--strict"] * strict, "left.ndjson"))
    expected = rows_of(run("duckdb", "-no-init", "-bail", "-c", f"copy ({query}) to '/dev/stdout' (format json)"))
    assert len(got) == len(expected), (name, options)
    for row, theirs in zip(got, expected):
        for i, texts in enumerate(calls):
            assert agree(row[f"r{i}"], theirs[f"r{i}"]), (name, options, strict, texts, row, theirs[f"r{i}"])
    return len(got) * len(calls)


main(check_round)
