"""What a batch of 1,000 records costs on a small state and on a large one.

Time goes on by a second for each record, and whatever can expire does so after as many seconds as there are keys.
So the state keeps about its size, and each batch removes as much as it adds.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from measure import Cost, Failed

SIZES = (100_000, 10_000_000)
RECORDS = 1_000
START = 1_000_000_000
FOLDER = "state"


def record(key: int, second: int) -> str:
    return f'{{"k":{key},"t":{START + second},"v":{second}}}\n'


def change(key: int, second: int) -> str:
    return (f'{{"op":"u","after":{{"k":{key},"v":{second}}},'
            f'"source":{{"table":"a","lsn":{second + 1},"ts_ms":{(START + second) * 1000}}}}}\n')


class Mode(NamedTuple):
    command: str  # With {keys} for the number of keys.
    line: Callable[[int, int], str] = record
    new_keys: float = 0  # The share of each batch's keys that no batch has had.


MODES = {
    "changes": Mode("ededup-upsert -k k --changes"),
    "history": Mode("ededup-upsert -k k --history -t t"),
    "first": Mode("ededup-upsert -k k --merge first", new_keys=0.1),
    "within": Mode("ededup-upsert -k k --merge first -t t --within {keys}s"),
    "cdc": Mode("ecdc-apply -k k --changes", change),
    "sessions": Mode("ewindow -k k -t t --session {keys}s --delay 0s -a count,sum:v"),
    "eover": Mode("eover -k k -t t --range {keys}s --delay 0s -a count,sum:v"),
    "ejoin": Mode("ejoin -k k -t t --within {keys}s --delay 0s -w right"),
    "easof-join": Mode("easof-join -k k -t t --delay 0s -w right"),
}


def write_batch(mode: Mode, records: Iterable[tuple[int, int]]) -> None:
    """The sides of a join get every other record."""
    with open("left", "w") as left, open("right", "w") as right:
        for key, second in records:
            side = right if second % 2 and "-w" in mode.command.split() else left
            side.write(mode.line(key, second))


def run_batch(mode: Mode, keys: int, batch: int) -> Cost:
    """A batch is too short for time(1) to measure. The peak is never below that of this program."""
    command = [*shlex.split(mode.command.format(keys=keys)), "-q", "--state", FOLDER, "--batch", str(batch),
               "left"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as tool:
        _, status, usage = os.wait4(tool.pid, 0)
    if status:
        raise Failed(f"batch {batch} of {mode.command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(mode: Mode, keys: int, batches: int) -> Cost:
    """The mean times, and the greatest peak."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    chance = random.Random(1)
    # An as-of join keeps only its right side's keys.
    step = 2 if mode.command.startswith("easof-join") else 1
    loaded = keys * step
    write_batch(mode, ((second // step * 7_919 % keys, second) for second in range(loaded)))
    run_batch(mode, keys, 0)
    costs = []
    for batch in range(batches):
        seconds = range(loaded + batch * RECORDS, loaded + (batch + 1) * RECORDS)
        write_batch(mode, ((second if chance.random() < mode.new_keys else chance.randrange(keys), second)
                           for second in seconds))
        costs.append(run_batch(mode, keys, batch + 1))
    shutil.rmtree(FOLDER)
    for name in ("left", "right"):
        Path(name).unlink()
    return Cost(sum(cost.seconds for cost in costs) / batches, sum(cost.cpu_seconds for cost in costs) / batches,
                max(cost.peak_mib for cost in costs))


def measure_mode(name: str, batches: int) -> None:
    small, large = (measure(MODES[name], keys, batches) for keys in SIZES)
    print(f"state       {name:10} {small.cpu_seconds * 1000:4.1f} ms of processor time on {SIZES[0]:,} keys and "
          f"{large.cpu_seconds * 1000:4.1f} on {SIZES[1]:,}: {large.cpu_seconds / small.cpu_seconds:.1f} times, "
          f"or {large.seconds / small.seconds:.1f} by the clock, in {large.peak_mib:.0f} MiB", flush=True)


def state(options: argparse.Namespace) -> None:
    for name in MODES:
        measure_mode(name, options.batches)
