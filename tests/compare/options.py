"""Random choices of the options that the tools share."""
import expressions
from script import Script, option, words

ZONES = ("Europe/Paris", "America/New_York", "Asia/Kolkata")


def running(script: Script) -> str:
    return words(script.maybe(0.6, "-j 1", "-j 2", "--jobs 4"), script.maybe(0.03, "-q"),
                 script.maybe(0.3, "--memory 1", "--memory 20K", "--memory 300K", "--memory 1M"))


def start(script: Script, tool: str) -> str:
    """The start of a command: the tool, with how it is to run and to account for its records."""
    return words(script.maybe(0.4, *(f"ETIDE_BLOCK_SIZE={size}" for size in (7, 90, 700, 5000))),
                 script.maybe(0.1, "ETIDE_PORTABLE=1"), tool, running(script),
                 script.maybe(0.85 if script.has_bad_records else 0.1, f"--rejects {script.new_name('rejects')}"),
                 script.maybe(0.4, f"--stats {script.new_name('stats')}"))


def computing(script: Script) -> str:
    return words(script.maybe(0.15, option("--set", f"extra={expressions.anything(script, 2)}")),
                 script.maybe(0.15, option("--where", expressions.generous_condition(script))))


def zones(script: Script) -> str:
    return words(script.maybe(0.15, f"--tz {script.pick(*ZONES)}"),
                 script.maybe(0.05, f"--input-tz {script.pick(*ZONES)}"))


def time_output(script: Script) -> str:
    return script.maybe(0.15, *(f"--time-output {unit}" for unit in ("iso", "s", "ms", "us", "ns")))


def destination(script: Script) -> str:
    if script.chance(0.25):
        return "-o " + script.new_name("out", script.pick(".ndjson", ".csv", ".tsv", ".csv.gz", ".ndjson.gz"))
    return script.maybe(0.4, *(f"--to {name}" for name in ("ndjson", "csv", "tsv", "table", "spreadsheet")))


def aggregates(script: Script) -> str:
    return "-a " + script.some(
        "count", "count:n", "sum:amount", "total=sum:n", "min:amount", "max:amount", "min:seen", "mean:amount",
        "stddev:amount", "first:note", "last:note", "distinct:user", "distinct:note", "median:amount", "p90:n",
        "p5:amount", "collect:id", "collect:note", most=5)


def run_batches(script: Script, command: str, sources: list[str], ending: str = "") -> None:
    """Runs the command on each source over one state, with reruns, and perhaps with OLD taking the first ones."""
    handover = script.pick(0, script.between(1, len(sources) - 1))
    for number, source in enumerate(sources):
        batch = words(command, f"--state state --batch b{number}",
                      script.maybe(0.3, f"--after b{number - 1}") if number else "",
                      ending if number == len(sources) - 1 else "", source)
        script.run(start(script, script.tool), batch, by_old=number < handover)
        if script.chance(0.3):
            # OLD need not be able to read what NEW has saved.
            script.run(start(script, script.tool), batch, by_old=number + 1 < handover)
    if script.chance(0.25):
        script.run(script.tool, command, f"--state state --batch b{len(sources) - 2}", script.maybe(0.8, "--rewind"),
                   sources[-2])
