"""usage: aggregates.py SEED ROUNDS

Asks ewindow and DuckDB for the same random aggregates of the same random records. ewindow answers in
one run, from partial results of a random split, or in batches over --state.
"""

import decimal
import json
import math
import random
import subprocess
import sys
from typing import Any, Callable

Row = dict[str, Any]

COLUMNS = ("{id: 'bigint', t: 'bigint', k: 'varchar', n: 'bigint', d: 'decimal(12,2)', s: 'varchar',"
           " b: 'boolean', counter: 'bigint'}")
WORDS = ["a", "b", "a,b", "(", "x=sum:y", "it's", "é"]
PATH = "records.ndjson"


def make_records() -> list[Row]:
    """Times are distinct, and at most 40 seconds out of order."""
    records = []
    counters = {key: 0 for key in "pqr"}
    times = sorted(random.sample(range(1000, 1900), random.randint(1, 300)))
    for number, time in enumerate(times):
        key = random.choice("ppqqr")
        counters[key] = (counters[key] if random.random() < 0.9 else 0) + random.randint(0, 50)
        record: Row = {"n": random.randint(-5, 20), "d": random.randint(-9999, 99999) / 100,
                       "s": random.choice(WORDS), "b": random.random() < 0.8, "counter": counters[key]}
        for name in record:
            if random.random() < 0.15:
                record[name] = None
        records.append({"id": number, "t": time, "k": key, **record})
    return sorted(records, key=lambda record: int(record["t"]) + random.randint(0, 40))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def number(depth: int = 2) -> str:
    if not depth or random.random() < 0.4:
        return random.choice(["n", "d", "id", '"n"', "length(s)"])
    return random.choice([
        f"({number(depth - 1)} {random.choice('+-*')} {number(depth - 1)})",
        f"coalesce({number(depth - 1)}, {random.randint(0, 3)})",
        f"abs({number(depth - 1)})",
        f"case when {condition(depth - 1)} then {number(depth - 1)} end"])


def condition(depth: int = 2) -> str:
    if depth and random.random() < 0.3:
        return f"({condition(depth - 1)} {random.choice(['and', 'or', 'and not'])} {condition(depth - 1)})"
    return random.choice([
        "b", "d is null", f"s in ({', '.join(literal(word) for word in random.sample(WORDS, 3))})",
        f"{number(0)} {random.choice(['<', '>=', '=', '<>'])} {random.randint(0, 12)}"])


class Question:
    """Makes calls in both spellings, and keeps the columns that DuckDB needs for increase."""

    def __init__(self, has_increase: bool) -> None:
        self.has_increase = has_increase
        self.steps: list[str] = []

    def increase(self, only: str) -> str:
        reading = f"case when {only} then counter end"
        before = (f"last_value({reading} ignore nulls) over (partition by k order by t"
                  " rows between unbounded preceding and 1 preceding)")
        self.steps.append(f"case when {reading} < {before} then counter else {reading} - coalesce({before}, counter)"
                          f" end step{len(self.steps)}")
        return f"sum(step{len(self.steps) - 1})"

    def call(self, is_numeric: bool) -> tuple[str, str]:
        only = condition() if random.random() < 0.4 else "true"
        clause = "" if only == "true" else f" filter (where {only})"
        if self.has_increase and random.random() < 0.15:
            return "increase(counter)" + clause, self.increase(only)
        x, fraction = number(), random.choice([0, 0.25, 0.5, 0.9, 0.999, 1])
        value = x if is_numeric else random.choice([x, "s", "upper(s)", "b"])
        order = f"{number(1)} * 100000 + id"
        present = f" filter (where {only} and {value} is not null)"
        digits = f"2 - floor(log10(abs({x}) + 0.000001))::int"
        calls = [(text + clause, text + clause) for text in [
            "count(*)", f"count({value})", f"count(distinct {value})", f"sum({x})", f"avg({x})", f"stddev({x})",
            f"min({value})", f"max({value})", f"arg_min({value}, {order})", f"arg_max({value}, {order})"]]
        calls += [(ours + clause, theirs) for ours, theirs in [
            (f"median({x})", f"median(({x})::double){clause}"),
            (f"quantile_cont({x}, {fraction})", f"quantile_cont(({x})::double, {fraction}){clause}"),
            (f"approx_quantile({x}, {fraction})",
             f"quantile_cont(round(({x})::double * (1 + 1e-13), {digits}), {fraction}){clause}"),
            (f"approx_count_distinct({value})", f"count(distinct {value}){clause}"),
            (f"first({value})", f"first({value} order by t){present}"),
            (f"last({value})", f"last({value} order by t){present}")]]
        if not is_numeric:
            truth = f"{random.choice(['bool_and', 'bool_or'])}({condition()}){clause}"
            calls += [(truth, truth), (truth, truth),
                      (f"collect({value}){clause}", f"coalesce(list({value} order by t){present}, [])")]
        ours, theirs = random.choice(calls)
        # etide counts 1.0 and 1.00 as two values, as it does keys; DuckDB gives a column one scale.
        if "distinct" in ours and "d" in value.replace("id", ""):
            return self.call(is_numeric)
        return ours, theirs

    def formula(self) -> tuple[str, str]:
        if random.random() < 0.6:
            return self.call(is_numeric=False)
        shape = random.choice(["{} + {}", "{} - 2 * {}", "{} / nullif({}, 0)", "coalesce({}, {}, -1)"])
        left, right = self.call(is_numeric=True), self.call(is_numeric=True)
        return shape.format(left[0], right[0]), shape.format(left[1], right[1])


def run(*command: str, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", errors="replace", timeout=60)
    assert done.returncode == 0, (command, done.stderr)
    return done.stdout


def as_lines(records: list[Row]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def ask_ewindow(options: list[str], records: list[Row], route: str, state: str) -> str:
    ewindow = ["ewindow", "-t", "t", "--time-format", "s", "--time-output", "s", "-k", "k", *options]
    if route == "partial":
        shuffled = random.sample(records, len(records))
        partials = "".join(run(*ewindow, "--partial", text=as_lines(shuffled[i::3])) for i in range(3))
        return run("ewindow", "--combine", "--time-output", "s", text=partials)
    if route == "state":
        cut = random.randint(0, len(records))
        batch = [*ewindow, "--delay", "40s", "--state", state, "--batch"]
        return (run(*batch, "1", text=as_lines(records[:cut])) +
                run(*batch, "2", "--flush", text=as_lines(records[cut:])))
    return run(*ewindow, text=as_lines(records))


def choose_windows() -> tuple[list[str], str]:
    """The options, and SQL that gives each of the `records` the start of each of its windows."""
    size, step = random.choice([60, 120, 300]), random.choice([20, 60])
    gap = random.choice([5, 15])
    choices: list[tuple[list[str], str]] = [
        ([], "select *, 0 window_start from records"),
        (["--tumble", f"{size}s"], f"select *, t // {size} * {size} window_start from records"),
        (["--slide", f"{size}s", "--every", f"{step}s"],
         f"select *, t // {step} * {step} - unnest(range(0, {size}, {step})) window_start from records"),
        (["--session", f"{gap}s"],
         "select *, max(case when starts then t end) over (partition by k order by t) window_start from (select *,"
         f" coalesce(t - lag(t) over (partition by k order by t) > {gap}, true) starts from records)")]
    return random.choice(choices)


def agree(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if isinstance(ours, (int, decimal.Decimal)) and not isinstance(ours, bool) and theirs is not None:
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-7)
    return bool(ours == theirs)


def by_window(lines: str) -> dict[tuple[str, int], Row]:
    rows = [json.loads(line, parse_float=decimal.Decimal) for line in lines.splitlines()]
    windows = {(row["k"], row.get("window_start", 0)): row for row in rows}
    assert len(windows) == len(rows)
    return windows


def check_round(name: str) -> int:
    records = make_records()
    with open(PATH, "w") as file:
        file.write(as_lines(records))
    windows, placed = choose_windows()
    route = random.choice(["whole", "partial", "state"])
    question = Question(has_increase=route != "partial" or "--slide" not in windows)
    formulas = [question.formula() for _ in range(8)]
    listed = ", ".join(f"r{i}={ours}" for i, (ours, _) in enumerate(formulas))
    got = by_window(ask_ewindow([*windows, "-a", listed], records, route, f"state-{name}"))
    expected = by_window(run("duckdb", "-no-init", "-bail", "-c", f"""
        copy (with records as (select {', '.join(['*', *question.steps])} from read_json('{PATH}', columns={COLUMNS}))
              select k, window_start, {', '.join(f'{theirs} r{i}' for i, (_, theirs) in enumerate(formulas))}
              from ({placed}) group by k, window_start)
        to '/dev/stdout' (format json)"""))
    assert got.keys() == expected.keys(), (name, windows, route)
    for window, row in got.items():
        for i, formula in enumerate(formulas):
            ours, theirs = row[f"r{i}"], expected[window][f"r{i}"]
            assert agree(ours, theirs), (name, windows, route, window, formula, ours, theirs)
    return len(got) * len(formulas)


def main(check: Callable[[str], int]) -> None:
    compared = 0
    for round_number in range(int(sys.argv[2])):
        name = f"{sys.argv[1]}-{round_number}"
        random.seed(name)
        compared += check(name)
    print(f"{compared} results agree")


if __name__ == "__main__":
    main(check_round)
