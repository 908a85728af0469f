"""Rounds about event time and partitions: ewindow, ewatermark and esalt."""
import expressions
from inputs import source, write_records
from options import aggregates, computing, destination, run_batches, start, time_output, zones
from records import Events
from script import Script, option, words


def window_shape(script: Script) -> str:
    if script.chance(0.25):
        return script.pick("--session 5s", "--session 1m")
    shape = script.pick("--tumble 10s", "--tumble 1m", "--tumble 1h", "--tumble 1d", "--tumble 1w", "--tumble 1mo",
                        "--slide 1m --every 20s", "--slide 25s --every 10s", "--slide 2d --every 1d")
    return words(shape, script.maybe(0.15, "--offset 3s"))


def watermark(script: Script) -> str:
    return words("--delay", script.pick("0s", "2s", "5s", "2m"),
                 script.maybe(0.25, "--source shop", "--source shop --source-idle 20s"),
                 script.maybe(0.15, "--max-jump 1h"))


def late_policy(script: Script) -> str:
    return words(script.maybe(0.95, "--late late.ndjson", "--late late.csv", "--max-late 100%", "--max-late 500"),
                 script.maybe(0.3, "--lateness 10s", "--lateness 2m"), script.maybe(0.15, "--early 15s"))


def grouping(script: Script) -> str:
    return words(script.maybe(0.85, "-k shop", "-k user", "-k shop,user", "--key n"), aggregates(script))


def plot(script: Script) -> str:
    return script.maybe(0.1, "--plot plot.svg", "--plot plot.svg --arrival seen")


def windows(script: Script) -> None:
    events = Events(script)
    records = source(script, events.take())
    script.run(start(script, "ewindow"), grouping(script), computing(script), script.maybe(0.1, "--ignore-op"),
               destination(script), records)
    for _ in range(3):
        shape = window_shape(script)
        streaming = words(watermark(script), late_policy(script), plot(script), script.maybe(0.1, "--idle 1h"))
        script.run(start(script, "ewindow"), "-t ts", events.time_options, shape, grouping(script),
                   script.maybe(0.6, streaming), script.maybe(0.3, "--fill") if shape == "--tumble 1m" else "",
                   computing(script), zones(script), time_output(script), destination(script), records)


def window_batches(script: Script) -> None:
    events = Events(script)
    command = words("-t ts", events.time_options, window_shape(script), grouping(script), watermark(script),
                    late_policy(script), zones(script), destination(script))
    run_batches(script, command, [source(script, events.take(), True) for _ in range(3)], script.maybe(0.8, "--flush"))


def partial_windows(script: Script) -> None:
    events = Events(script)
    command = words("-k shop,user --partial", aggregates(script),
                    script.maybe(0.7, words("-t ts", events.time_options, window_shape(script))))
    for name in "a.ndjson", "b.ndjson":
        script.run(start(script, "ewindow"), command, "-o", name, source(script, events.take()),
                   by_old=script.chance(0.3))
    script.run(start(script, "ewindow --combine"), script.maybe(0.5, "-k shop", "-k ''"), destination(script),
               "a.ndjson b.ndjson")


def access_log(script: Script) -> None:
    lines = [f'192.0.2.{script.between(1, 5)} - - [31/Mar/2024:01:{minute:02}:07 +0100] "GET /p{minute % 4} HTTP/1.1" '
             f'{script.pick(200, 404)} {script.pick("-", "512")} "-" "curl/8"\n' for minute in range(40)]
    script.run(start(script, "ewindow"), "-k status", "--from access-log",
               script.write("access.log", "".join(lines)))


def watermarks(script: Script) -> None:
    events = Events(script)
    records = source(script, events.take())
    for mode in (words(watermark(script), script.maybe(0.4, "--behind behind.ndjson"), plot(script)),
                 words(watermark(script), "--sort", script.maybe(0.9, "--behind behind.csv")),
                 words("--advise", script.maybe(0.5, "--tumble 1m"), script.maybe(0.3, "--source shop"))):
        script.run(start(script, "ewatermark"), "-t ts", events.time_options, mode, computing(script), zones(script),
                   time_output(script), destination(script), records)
    if script.chance(0.2):
        script.run(start(script, "ewatermark"), "--stamp arrived --fields id,user", records)
    if script.chance(0.2):
        access_log(script)


def interleaved_files(script: Script) -> None:
    events = Events(script)
    records, layout = events.take(90), script.pick("csv", "ndjson")
    files = words(*(write_records(script, records[first::3], layout) for first in range(3)))
    common = words("-t ts --interleave --delay 5s", events.time_options, files)
    script.run(start(script, "ewatermark"), script.maybe(0.5, "--sort --behind behind.ndjson"), common)
    script.run(start(script, "ewindow"), window_shape(script), grouping(script), late_policy(script), common)


def computed_fields(script: Script) -> None:
    script.has_awkward_values = script.chance(0.6)
    events = Events(script)
    common = words("-t seen", events.time_options, source(script, events.take(40)))
    for _ in range(8):
        # A record on which an expression fails is set aside, so that the others are still compared.
        script.run("ewatermark --rejects rejects.ndjson --fields id,x,y",
                   option("--set", f"x={expressions.anything(script)}"),
                   option("--set", f"y={script.maybe(0.1, 'x') or expressions.anything(script, 1)}"),
                   script.maybe(0.3, option("--where", expressions.condition(script))), zones(script), common)


def salts(script: Script) -> None:
    events = Events(script)
    records = source(script, events.take())
    key = script.pick("-k user", "-k shop", "-k shop,user", "-k note")
    salting = words(key, script.pick("-n 1", "-n 3", "-n 8", "--partitions 16"))
    script.run(start(script, "esalt"), salting, "--save-plan plan.json", script.maybe(0.3, "--report"),
               computing(script), destination(script), records, by_old=script.chance(0.2))
    script.run(start(script, "esalt"), "--plan plan.json", script.maybe(0.7, "--replicate", "--report"),
               destination(script), source(script, events.take()))
    script.run(start(script, "esalt"), salting, "--split parts", script.maybe(0.4, "--strip"), records)
    script.pipe(words("esalt", salting, records), start(script, "esalt --strip"))


def pipelines(script: Script) -> None:
    events = Events(script, plain_times=True)
    records, right = source(script, events.take()), write_records(script, Events(script, plain_times=True).take(20))
    middles = ["ededup-upsert -k id --merge first", "esalt -k user -n 4", f"ejoin -k user --how semi -w {right}",
               f"easof-join -k shop -t ts --take note -w {right}"]
    script.pipe(words(start(script, "ewatermark"), "-t ts", watermark(script), records),
                start(script, script.pick(*middles)),
                words(start(script, "ewindow"), "-t ts -k shop --tumble 30s --lateness 1m --late late.ndjson",
                      aggregates(script)),
                words(start(script, script.pick("ededup-upsert", "ecdc-apply")), "-k shop,window_start,window_end",
                      destination(script)))
