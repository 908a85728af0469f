"""What a commit costs as a table that nobody looks after gets older."""

import argparse
import json
import random
import resource
import shutil
import subprocess
from pathlib import Path

from measure import Failed

TABLE = "busy.table"
KEYS = 10_000
AGES = (100, 200, 1_000, 10_000)
SPAN = 100  # Commits in each mean, so that it has its share of checkpoints and of merging small files.
KINDS = {"append": ("append", "copy-on-write"), "merge-cow": ("merge -k id", "copy-on-write"),
         "merge-mor": ("merge -k id", "merge-on-read")}


def etable(command: str, rows: dict[int, int] | None = None) -> str:
    text = "id,v\n" + "".join(f"{key},{value}\n" for key, value in (rows or {}).items())
    return subprocess.run(["etable", *command.split(), TABLE], input=text, text=True, stdout=subprocess.PIPE,
                          check=True).stdout


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def bytes_written() -> int:
    """By this process and the children that have ended."""
    return int(Path("/proc/self/io").read_text().partition("wchar:")[2].split()[0])


def age(form: str, name: str, verb: str, mode: str) -> None:
    """Each commit has ten rows."""
    shutil.rmtree(TABLE, ignore_errors=True)
    chance = random.Random(1)
    expected = dict.fromkeys(range(KEYS), 0)
    etable(f"append --schema auto --format {form} --mode {mode}", expected)
    spent: list[float] = []
    written: list[int] = []
    for version in range(1, AGES[-1] + 1):
        keys = range(len(expected), len(expected) + 10) if verb == "append" else chance.sample(range(KEYS), 10)
        rows = dict.fromkeys(keys, version)
        before, written_before = cpu_seconds(), bytes_written()
        etable(verb, rows)
        spent.append(cpu_seconds() - before)
        written.append(bytes_written() - written_before)
        expected.update(rows)
        if version in AGES:
            print(f"commits     {form:7} {name:9} at {version:6,}: {sum(spent[-SPAN:]) / SPAN * 1000:4.1f} ms of "
                  f"processor time, {sum(written[-SPAN:]) / SPAN / 1024:5.1f} KiB written, "
                  f"{json.loads(etable('info'))['files']:3} files", flush=True)
    found = [json.loads(line) for line in etable("read").splitlines()]
    if sorted((row["id"], row["v"]) for row in found) != sorted(expected.items()):
        raise Failed("the table has other rows than were written")
    shutil.rmtree(TABLE)


def commits(_: argparse.Namespace) -> None:
    for form in ("delta", "iceberg"):
        for name, (verb, mode) in KINDS.items():
            age(form, name, verb, mode)
