"""Times etide beside the peers that are installed, in turn on the same files, and compares the answers.

DuckDB is needed, since it also compares them. Polars and Miller take part if they are there,
and for tables Polars needs deltalake.
"""

import argparse
import importlib.util
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from commits import commits
from cores import KEYED_JOBS, report_cores
from following import following
from measure import Cost, Failed, duckdb_copy, run, timed, timed_shell
from sql_models import write_models
from state import state
from sweep import sweep
from sweep_jobs import JOBS
from workloads import APPEND, INPUTS, MINUTES, MODEL, SUMS, TABLE, WORKLOADS, Workload

HERE = Path(__file__).resolve().parent
SLOW_SECONDS = 15  # A peer that takes longer is run only once.


def make_inputs(command: str, rows: int) -> None:
    for name, (kind, share, conversion) in INPUTS.items():
        if name in command.split() and not Path(name).exists():
            subprocess.run(["bash", "-o", "pipefail", "-c",
                            f"generate {kind} {int(rows * share)} | {conversion} && mv part {name}"], check=True)
    if TABLE in command.split():  # Made anew, so that it is as this build writes it.
        make_inputs(APPEND, rows)
        shutil.rmtree(TABLE, ignore_errors=True)
        subprocess.run(shlex.split(APPEND.format(TABLE)), check=True)


def contenders(name: str, work: Workload) -> dict[str, str]:
    is_table = work.output == "delta"
    form = "parquet, per_thread_output" if is_table else work.output
    commands = {"etide": work.etide if is_table else f"{work.etide} >answer", "DuckDB": duckdb_copy(work.duckdb, form)}
    if importlib.util.find_spec("polars") and (not work.needs_deltalake or importlib.util.find_spec("deltalake")):
        commands["Polars"] = shlex.join([sys.executable, str(HERE / "polars_jobs.py"), name])
    if work.miller and shutil.which("mlr"):
        commands["Miller"] = f"{work.miller} >answer"
    return {who: timed_shell(text) for who, text in commands.items()}


def digest(work: Workload, limit: float) -> str:
    rows = {"csv": "read_csv('answer')", "json": "read_ndjson('answer', sample_size = -1)",
            "delta": "read_parquet('answer/*.parquet')"}[work.output]
    return subprocess.run(["duckdb", "-csv", "-c", f"select count(*), sum(hash({work.answer})::hugeint) from {rows}"],
                          check=True, capture_output=True, text=True, timeout=limit).stdout


def compare(name: str, options: argparse.Namespace) -> bool:
    """The first round warms the cache and gives the answers. True if etide's is DuckDB's."""
    work = WORKLOADS[name]
    make_inputs(work.etide, options.rows)
    commands = contenders(name, work)
    first: dict[str, Cost] = {}
    answers: dict[str, str] = {}
    for who, command in commands.items():
        try:
            first[who] = run(command, options.timeout)
            answers[who] = digest(work, options.timeout)
        except (Failed, subprocess.SubprocessError) as failure:
            print(f"{name:11} {who:7} failed: {failure}")
    if "etide" not in answers:
        return False
    quick = [who for who in answers if who == "etide" or first[who].seconds < SLOW_SECONDS]
    rounds = [{who: run(commands[who], options.timeout) for who in quick} for _ in range(options.runs)]
    for who in answers:
        costs = [costs.get(who, first[who]) for costs in rounds]
        ratio = statistics.median(theirs.seconds / ours["etide"].seconds for theirs, ours in zip(costs, rounds))
        verdict = "same answer" if answers[who] == answers["etide"] else "DIFFERENT ANSWER"
        print(f"{name:11} {who:7} {statistics.median(cost.seconds for cost in costs):6.2f} s "
              f"{max(cost.peak_mib for cost in costs):6.0f} MiB"
              + ("" if who == "etide" else f"  etide is {ratio:5.2f} times as fast, {verdict}"), flush=True)
    return answers["etide"] == answers.get("DuckDB")


def scaling(options: argparse.Namespace) -> None:
    """The tool's own processor time, since making the rows is slower than reading them."""
    for name, tool in (("tumble", f"{MINUTES} --delay 30s"),
                       ("session", f"ewindow -t ts -k user --session 30m --delay 30s {SUMS}")):
        few, many = (run(f"generate clicks {rows} | {timed(tool)} >/dev/null", options.timeout * 10)
                     for rows in (options.rows, options.rows * 10))
        print(f"scaling     {name}: ten times the rows take {many.cpu_seconds / few.cpu_seconds:.1f} times the "
              f"processor time, and {many.peak_mib:.0f} MiB against {few.peak_mib:.0f}", flush=True)


def sliding(options: argparse.Namespace) -> None:
    """With no key, so that the cost is that of the records and not of the rows written."""
    make_inputs("clicks.ndjson", options.rows)
    jobs = [timed(f"ewindow -t ts {kind} --delay 30s {SUMS} clicks.ndjson >/dev/null")
            for kind in ("--slide 1d --every 10s", "--tumble 1d")]
    rounds = [[run(job, options.timeout).seconds for job in jobs] for _ in range(options.runs)]
    print(f"sliding     a day by ten seconds takes {statistics.median(a / b for a, b in rounds):.2f} times as long "
          "as a tumbling day")


def iceberg_job(options: argparse.Namespace, *arguments: str) -> str:
    return shlex.join([str(options.iceberg_python), "-B", str(HERE / "iceberg_jobs.py"), *arguments])


def make_iceberg(options: argparse.Namespace, kind: str) -> None:
    if not Path(kind, "metadata", "version-hint.text").exists():
        shutil.rmtree(kind, ignore_errors=True)
        subprocess.run(shlex.split(iceberg_job(options, "make", kind, str(options.rows))), check=True)


def iceberg(options: argparse.Namespace) -> None:
    """A tenth of the rows have position deletes. pyiceberg also says how long it took once it was imported."""
    make_iceberg(options, "positions")
    for job, ours in (("rows", "etable read positions --to csv"),
                      ("sums", "ewindow -k shop -a n=count,qty=sum:qty positions --to csv")):
        commands = [f"{timed(ours)} >answer", f"{timed(iceberg_job(options, job, 'positions'))} >seconds"]
        answers = []
        for command in commands:
            run(command, options.timeout)
            answers.append(subprocess.check_output("tr -d '\"' <answer | LC_ALL=C sort | cksum", shell=True))
        if answers[0] != answers[1]:
            raise Failed(f"pyiceberg gives other {job}")
        rounds = [(run(commands[0], options.timeout).seconds, run(commands[1], options.timeout).seconds,
                   float(Path("seconds").read_text())) for _ in range(options.runs)]
        etide, whole, imported = (statistics.median(times) for times in zip(*rounds))
        print(f"iceberg     {job}: {etide:.2f} s, which is {whole / etide:.1f} times as fast as pyiceberg, and "
              f"{imported / etide:.1f} times if its start is left out; same answer", flush=True)


def equality(options: argparse.Namespace) -> None:
    """A fifth of the rows have equality deletes: a million, by default."""
    make_iceberg(options, "equality")
    deletes = len(range(0, options.rows, 5))
    for limit in (1024, 64, 32):
        command = f"{timed(f'ewindow -a n=count equality --memory {limit}M --to csv')} >answer"
        costs = [run(command, options.timeout) for _ in range(options.runs)]
        if Path("answer").read_text().split() != ["n", str(options.rows - deletes)]:
            raise Failed("the equality deletes leave other rows than they should")
        peak = max(cost.peak_mib for cost in costs)
        print(f"equality    {deletes:,} deletes with --memory {limit}M: "
              f"{statistics.median(cost.seconds for cost in costs):.2f} s, {peak:.0f} MiB", flush=True)
        if peak > limit:
            raise Failed("that is more than --memory")


def milliseconds(command: str) -> float:
    start = time.perf_counter()
    subprocess.run(command.split(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)
    return (time.perf_counter() - start) * 1000


def rollup(options: argparse.Namespace) -> None:
    query = "emetric query clicks.yaml revenue clicks basket --by shop --grain day"
    ways = (query, f"{query} --no-rollup")
    for source in (TABLE, "clicks.ndjson"):
        make_inputs(source, options.rows)
        Path("clicks.yaml").write_text(MODEL.format(source))
        built = milliseconds("emetric refresh clicks.yaml --full")
        if len({subprocess.check_output(way.split()) for way in ways}) > 1:
            raise Failed("the rollup gives another answer than the source")
        rounds = [[milliseconds(way) for way in ways] for _ in range(options.runs)]
        quick, slow = (statistics.median(times) for times in zip(*rounds))
        print(f"rollup      {source}: {quick:.1f} ms against {slow:.0f} from the source, which is "
              f"{statistics.median(b / a for a, b in rounds):.0f} times as fast; built in {built:.0f} ms", flush=True)


def scan(options: argparse.Namespace) -> None:
    count = write_models(Path("models"))
    seconds = statistics.median(run(timed("elineage scan models -o answer"), options.timeout).seconds
                                for _ in range(options.runs))
    if len(Path("answer").read_text().splitlines()) != count:
        raise Failed("the scan does not give one event for each model")
    print(f"scan        etide   {seconds:6.2f} s for {count:,} models", flush=True)
    if not importlib.util.find_spec("sqlglot"):
        return
    peer = shlex.join([sys.executable, "-B", str(HERE.parent / "interop" / "lineage.py"), "models"])
    try:
        theirs = run(f"{timed(peer)} >answer", options.timeout).seconds
        print(f"scan        sqlglot {theirs:6.2f} s  etide is {theirs / seconds:.0f} times as fast")
    except Failed as failure:
        print(f"scan        sqlglot failed: {failure}")


def starting(_: argparse.Namespace) -> None:
    commands = ["true", "ewindow", "ewatermark -t t", "ededup-upsert -k k", "ecdc-apply", "ediff -k k - /dev/null",
                "easof-join -t t -w /dev/null", "ejoin -k k -w /dev/null", "esalt -k k -n 2", "eselect",
                "eover"]
    true, *tools = (statistics.median(milliseconds(command) for _ in range(100)) for command in commands)
    print(f"starting    {min(tools):.1f} to {max(tools):.1f} ms into a pipe, where true(1) takes {true:.1f}")


def follow(options: argparse.Namespace) -> None:
    make_inputs("clicks.ndjson", options.rows)
    following(options)


def cores(options: argparse.Namespace) -> None:
    for name in KEYED_JOBS:
        make_inputs(WORKLOADS[name].etide, options.rows)
        report_cores(name, options)


def main() -> int:
    extras = {"rollup": rollup, "scaling": scaling, "scan": scan, "sliding": sliding, "starting": starting,
              "follow": follow, "commits": commits, "state": state, "iceberg": iceberg, "equality": equality,
              "cores": cores}
    known = [*WORKLOADS, *extras, "sweep"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(known)}; by default all. The names after sweep "
                                                 f"pick some of its jobs: {', '.join(JOBS)}")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rows", type=int, default=5_000_000, help="the sweep takes a fifth of them")
    parser.add_argument("--runs", type=int, help="timed rounds: 5, or 1 in the sweep")
    parser.add_argument("--batches", type=int, default=300,
                        help="on each state; the large one is merged whole within 10,000")
    parser.add_argument("--timeout", type=float, default=180, help="seconds for one run")
    parser.add_argument("--peers", type=Path, default=Path("build/peers"), help="where pyiceberg is installed")
    options = parser.parse_intermixed_args()
    options.iceberg_python = options.peers.resolve() / "iceberg" / "bin" / "python"
    sweep_runs, options.runs = options.runs or 1, options.runs or 5
    names = options.names or known
    sweep_names: list[str] = []
    if "sweep" in names:
        end = names.index("sweep") + 1
        names, sweep_names = names[:end], names[end:]
    if unknown := (set(names) - set(known)) | (set(sweep_names) - set(JOBS)):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if set(names) & {*WORKLOADS, "sweep"} and not shutil.which("duckdb"):
        parser.error("duckdb is not on the PATH; conda-forge has it as duckdb-cli")
    build = options.build.resolve()
    os.environ["PATH"] = os.pathsep.join([str(build / "bin"), str(build / "bench"), os.environ["PATH"]])
    folder = build / "bench" / f"rows-{options.rows}"
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    agreed = True
    for name in names:
        if name in ("equality", "iceberg") and not options.iceberg_python.exists():
            print(f"{name:11} needs pyiceberg, which make interop-deps installs")
        elif name == "sweep":
            agreed &= sweep(sweep_names or list(JOBS), sweep_runs, options)
        elif name in extras:
            extras[name](options)
        else:
            agreed &= compare(name, options)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
