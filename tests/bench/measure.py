"""Running one command, and what it cost."""

import os
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float  # of the largest process


class Failed(Exception):
    """A command failed, or ran out of time."""


def timed(command: str) -> str:
    """The command, made to leave its processor time and peak memory where `run` finds them."""
    return f"/usr/bin/time -f '%U %S %M' -o cost {command}"


def timed_shell(text: str) -> str:
    return timed(shlex.join(["bash", "-o", "pipefail", "-c", text]))


def duckdb_copy(query: str, form: str) -> str:
    """The command with which DuckDB writes the file "answer"."""
    # Left to itself, DuckDB plans an as-of join as a nested loop that takes many minutes.
    return shlex.join(["duckdb", "-c", f"set asof_loop_join_threshold = 0; copy ({query}) to 'answer' (format {form})"])


def run(command: str, limit: float) -> Cost:
    """Runs shell text, one part of which has been through `timed`."""
    shutil.rmtree("answer", ignore_errors=True)
    Path("answer").unlink(missing_ok=True)
    start = time.perf_counter()
    with subprocess.Popen(["bash", "-o", "pipefail", "-c", command], stdin=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, process_group=0) as shell:
        try:
            _, message = shell.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            raise Failed(f"no answer in {limit:.0f} s") from None
        finally:
            if shell.returncode is None:
                os.killpg(shell.pid, signal.SIGKILL)
    seconds = time.perf_counter() - start
    if shell.returncode:
        raise Failed(f"status {shell.returncode}: {message.strip()[-200:]}")
    user, system, peak = map(float, Path("cost").read_text().split())
    return Cost(seconds, user + system, peak / 1024)
