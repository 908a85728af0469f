"""Times every kind of job beside DuckDB, so that the slowest are known and not only the best."""

import argparse
import re
import shlex
import statistics
from pathlib import Path
from string import Template
from typing import NamedTuple

import sweep_inputs
from measure import Failed, duckdb_copy, run, timed_shell
from sweep_jobs import JOBS, Job

SHARE = 0.2  # of --rows, since there are so many jobs
LEAST_SPEEDUP = 2
FLAT_FIELDS = {name: name for name in ("k", "page", "amount", "qty")}
NESTED_FIELDS = {"k": "visitor.k", "page": "basket.page", "amount": "basket.amount", "qty": "basket.qty"}


class Result(NamedTuple):
    name: str
    speedup: float
    is_larger: bool  # in memory, than DuckDB
    is_same: bool


def spell(job: Job, text: str) -> str:
    """One of the job's commands, with the names of its files and fields."""
    fields = NESTED_FIELDS if job.input.startswith("nested") else FLAT_FIELDS
    text = re.sub(r"\b(EVENTS|OWNERS|RATINGS|REVISED)\b", lambda found: f"{found[0].lower()}-{job.input}", text)
    return Template(text).substitute(fields)


def digest(job: Job, path: str, is_csv: bool, columns: dict[str, str]) -> list[list[str]]:
    """Of every column of DuckDB's answer. Its doubles are inexact, so they are compared to three places.

    The odd offset keeps a value such as 0.0125 from lying just where the rounding turns.
    """
    terms = [f'floor("{name}" * 1000 + 0.2718281828)' if kind == "DOUBLE" else f'"{name}"'
             for name, kind in columns.items() if name not in job.unchecked]
    if job.is_ordered:
        terms.append("row_number() over ()")
    return sweep_inputs.duckdb(f"""select count(*), sum(hashed::hugeint)
        from (select hash({', '.join(terms)}) hashed from {sweep_inputs.reader(path, is_csv, columns)})""")


def compare(name: str, runs: int, options: argparse.Namespace) -> Result:
    job = JOBS[name]
    command = spell(job, job.etide)
    for file in sweep_inputs.FILE_NAME.finditer(command):
        sweep_inputs.make(file[0], int(options.rows * SHARE))
        Path(file[0]).read_bytes()  # Neither program waits for the disk.
    query = sweep_inputs.with_schemas(spell(job, job.duckdb))
    is_csv = job.input.endswith(".csv") and "--to" not in shlex.split(command)
    commands = {"ours": f"{command} >answer", "theirs": duckdb_copy(query, "csv" if is_csv else "json")}
    costs: dict[str, list[tuple[float, float]]] = {who: [] for who in commands}
    for _ in range(runs):
        for who, text in commands.items():
            cost = run(timed_shell(text), options.timeout)
            costs[who].append((cost.seconds, cost.peak_mib))
            Path("answer").rename(who)
    columns = sweep_inputs.columns_of(query)
    ours, theirs = (digest(job, who, is_csv, columns) for who in commands)
    if theirs[0][0] == "0":
        raise Failed("the answer has no rows, so it shows nothing")
    for who in commands:
        Path(who).unlink()
    seconds, their_seconds = (statistics.median(cost[0] for cost in costs[who]) for who in commands)
    peak, their_peak = (max(cost[1] for cost in costs[who]) for who in commands)
    print(f"sweep       {name:16} {job.input:20} {seconds:5.2f} s {peak:4.0f} MiB, DuckDB {their_seconds:5.2f} s "
          f"{their_peak:4.0f} MiB: {their_seconds / seconds:5.2f} times as fast, "
          f"{'same answer' if ours == theirs else 'DIFFERENT ANSWER'}", flush=True)
    return Result(name, their_seconds / seconds, peak > their_peak, ours == theirs)


def summarise(results: list[Result]) -> None:
    ranked = sorted(results, key=lambda result: result.speedup)
    print(f"sweep       {len(ranked)} jobs: from {ranked[0].speedup:.2f} to {ranked[-1].speedup:.2f} times as fast as "
          f"DuckDB, with a median of {statistics.median(result.speedup for result in ranked):.2f}")
    lists = {
        f"under {LEAST_SPEEDUP} times": [f"{result.name} ({result.speedup:.2f})" for result in ranked
                                         if result.speedup < LEAST_SPEEDUP],
        "over DuckDB's memory": [result.name for result in ranked if result.is_larger],
        "different answers": [result.name for result in ranked if not result.is_same],
    }
    for title, names in lists.items():
        print(f"sweep       {title}: {', '.join(names) or 'none'}", flush=True)


def sweep(names: list[str], runs: int, options: argparse.Namespace) -> bool:
    """True if every job ran, and gave DuckDB's answer."""
    results = []
    for name in names:
        try:
            results.append(compare(name, runs, options))
        except Failed as failure:
            print(f"sweep       {name:16} failed: {failure}", flush=True)
    if results:
        summarise(results)
    return len(results) == len(names) and all(result.is_same for result in results)
