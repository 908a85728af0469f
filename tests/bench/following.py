"""What efollow adds to a pipeline: on a backlog, and to the time that one record takes to reach a table."""

import argparse
import ipaddress
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import time
from datetime import datetime
from pathlib import Path

from measure import Failed, run, timed

SUMS = "-a n=count,s=sum:amount"
MINUTES = f"ewindow -t ts -k shop --tumble 1m --delay 30s {SUMS} --state followed/windows BATCH"
APPEND = "etable append followed/table --app bench TXN --schema '{}'"
WINDOWS = "window_start timestamp, window_end timestamp, n long, s decimal(18,2)"
# Each is an input and a pipeline. Run once, it is given the numbers that efollow would give it.
PIPELINES = {
    "log": ("access.log", "ewindow -t time -k ip --session 30m --delay 1m -a n=count,s=sum:bytes "
                          f"--state followed/visits BATCH | {APPEND.format('ip string, ' + WINDOWS)}"),
    "rows": ("clicks.ndjson", APPEND.format("id long, ts timestamp, user string, shop string, page string, "
                                            "amount double, qty long, agent string")),
    "sessions": ("clicks.ndjson", f"ewindow -t ts -k user --session 30m --delay 30s {SUMS} "
                                  f"--state followed/visits BATCH | {APPEND.format('user string, ' + WINDOWS)}"),
    "dedup": ("clicks.ndjson", "ededup-upsert -k id --merge first --state followed/ids BATCH | "
                               f"{MINUTES} | {APPEND.format('shop string, ' + WINDOWS)}"),
    "windows": ("clicks.ndjson", f"{MINUTES} | {APPEND.format('shop string, ' + WINDOWS)}"),
}
SAMPLES = 20


def start_anew() -> None:
    shutil.rmtree("followed", ignore_errors=True)
    Path("followed").mkdir()
    os.sync()


def make_access_log() -> None:
    """The clicks, with an address for each user."""
    with open("clicks.ndjson") as clicks, open("part", "w") as log:
        for click in map(json.loads, clicks):
            address = ipaddress.IPv4Address("10.0.0.0") + int(click["user"][1:])
            when = datetime.fromisoformat(click["ts"]).strftime("%d/%b/%Y:%T %z")
            log.write(f'{address} - - [{when}] "GET {click["page"]} HTTP/1.1" 200 {click["qty"]} "-" '
                      f'"{click["agent"]}"\n')
    os.rename("part", "access.log")


def backlog(name: str, options: argparse.Namespace) -> None:
    source, pipeline = PIPELINES[name]
    numbered = pipeline.replace("BATCH", "--batch 1").replace("TXN", "--txn 1")
    alone = f"{shlex.join(['bash', '-o', 'pipefail', '-c', numbered])} <{source}"
    followed = shlex.join(["efollow", "--state", "followed/job", "--once", source, "--",
                           pipeline.replace("BATCH", "").replace("TXN", "")])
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
    if not Path("access.log").exists():
        make_access_log()
    for name in PIPELINES:
        backlog(name, options)
    latency(options)
