"""What efollow adds to a pipeline: on a backlog, and to the time that one record takes to reach a table."""

import argparse
import os
import random
import shlex
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from measure import Failed, run, timed

SCHEMA = "shop string, window_start timestamp, window_end timestamp, n long, s decimal(18,2)"
WINDOWS = "ewindow -t ts -k shop --tumble 1m --delay 30s -a n=count,s=sum:amount {0}"
APPEND = f"etable append followed/table --schema '{SCHEMA}' {{1}}"
PIPELINES = {
    "windows": f"{WINDOWS} | {APPEND}",
    "sessions": f"ewindow -t ts -k user --session 30m --delay 30s -a n=count,s=sum:amount {{0}} | {APPEND}".replace(
        "shop string", "user string"),
    "rows": "etable append followed/table --schema 'id long, ts timestamp, user string, shop string, page string, "
            "amount double, qty long, agent string' {1}",
}
SAMPLES = 20


def start_anew() -> None:
    shutil.rmtree("followed", ignore_errors=True)
    Path("followed").mkdir()
    os.sync()


def backlog(name: str, options: argparse.Namespace) -> None:
    alone = shlex.join(["bash", "-o", "pipefail", "-c", PIPELINES[name].format("", "")]) + " <clicks.ndjson"
    followed = shlex.join(["efollow", "--state", "followed/state", "--once", "--flush", "clicks.ndjson", "--",
                           PIPELINES[name].format("--state followed/state/windows", "--app bench")])
    answers = set()
    for command in (alone, followed):
        start_anew()
        run(timed(command), options.timeout)
        answers.add(subprocess.check_output("etable read followed/table | LC_ALL=C sort | cksum", shell=True))
    if len(answers) > 1:
        raise Failed("efollow gives another table than one run")
    rounds = []
    for _ in range(options.runs):
        seconds = []
        for command in (alone, followed):
            start_anew()
            seconds.append(run(timed(command), options.timeout).seconds)
        rounds.append(seconds)
    once, through = (statistics.median(times) for times in zip(*rounds))
    print(f"follow      {name}: a backlog takes {through:.2f} s, which is "
          f"{statistics.median(b / a for a, b in rounds):.2f} times the {once:.2f} s of one run; same answer",
          flush=True)


def count_rows() -> int:
    counted = subprocess.run("ewindow followed/table --to csv".split(), capture_output=True, check=False)
    return int(counted.stdout.split()[-1]) if counted.returncode == 0 else 0


def latency(options: argparse.Namespace) -> None:
    """From a write at a random moment until a reader of the table sees the row."""
    start_anew()
    log = Path("followed/log")
    log.touch()
    command = ["efollow", "--state", "followed/state", "--every", "1s", str(log), "--",
               "ededup-upsert -k id --merge first --state followed/state/ids | "
               "etable append followed/table --app bench --schema 'id long'"]
    pauses = random.Random(1)
    delays = []
    with subprocess.Popen(command) as service:
        try:
            for number in range(1, SAMPLES + 1):
                time.sleep(pauses.random())
                with log.open("a") as file:
                    file.write(f'{{"id":{number}}}\n')
                written = time.perf_counter()
                while count_rows() < number:
                    if time.perf_counter() - written > options.timeout:
                        raise Failed("a record never reached the table")
                    time.sleep(0.01)
                delays.append(time.perf_counter() - written)
        finally:
            service.terminate()
    print(f"follow      at --every 1s a record reaches the table in {statistics.median(delays):.2f} s, "
          f"and in {max(delays):.2f} s at most, of {SAMPLES}", flush=True)


def following(options: argparse.Namespace) -> None:
    for name in PIPELINES:
        backlog(name, options)
    latency(options)
