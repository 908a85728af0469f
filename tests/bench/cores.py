"""What more cores would give: each job's serial share, and what Amdahl's law makes of it."""

import argparse
import json
import statistics
from pathlib import Path
from typing import NamedTuple

from measure import run, timed
from workloads import WORKLOADS

KEYED_JOBS = ("session", "dedup", "asof", "groups", "rolling", "cdc")


class Timing(NamedTuple):
    wall: float
    cpu: float
    serial: float


def timing(name: str, threads: int, limit: float) -> Timing:
    run(timed(f"{WORKLOADS[name].etide} -j {threads} -o /dev/null --timing timing.json"), limit)
    seconds = json.loads(Path("timing.json").read_text())
    return Timing(seconds["wall"], seconds["cpu"], seconds["serial"])


def amdahl(serial_share: float, cores: int) -> float:
    """How many times as fast as on one core."""
    return 1 / (serial_share + (1 - serial_share) / cores)


def report_cores(name: str, options: argparse.Namespace) -> None:
    rounds = [[timing(name, threads, options.timeout) for threads in (1, 2, 16)] for _ in range(options.runs)]
    share = statistics.median(two.serial / two.cpu for _, two, _ in rounds)
    speedup = statistics.median(one.wall / two.wall for one, two, _ in rounds)
    overhead = statistics.median(sixteen.cpu / two.cpu for _, two, sixteen in rounds)
    print(f"cores       {name:8} {share:3.0%} serial; -j 2 is {speedup:.2f} times as fast as -j 1; -j 16 takes "
          f"{overhead:.2f} times the processor time of -j 2; projected over one core: {amdahl(share, 8):.1f} times "
          f"on 8, {amdahl(share, 16):.1f} on 16", flush=True)
