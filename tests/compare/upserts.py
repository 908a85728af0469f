"""Rounds about ededup-upsert."""
import expressions
from inputs import source
from options import computing, destination, run_batches, start, time_output, zones
from records import Events, Record
from script import Script, option, words


def engine(script: Script) -> str:
    order = script.maybe(0.6, "--order ts", "--order ts,id", "--order id", "--order seen")
    deleting = script.maybe(0.25, "--delete-when 'n = 3'", option("--delete-when", expressions.condition(script, 1)))
    group = script.maybe(0.3, "--group id:note,ok", "--group seen:note --group n:ok")
    functions = script.some("sum:amount", "count", "high=max:amount", "low=min:amount", "ids=collect:id",
                            "kinds=distinct:note", "middle=median:amount", "opening=first:note", "mean:n")
    return words(order, deleting, script.pick("", "--merge last", "--merge first", words("--merge partial", group),
                                              f"--merge aggregate -a {functions}"))


def merging(script: Script) -> str:
    key = script.pick("-k user", "-k user", "-k shop,user", "-k shop")
    if script.chance(0.08):
        return words(key, "--merge first -t ts --within 20s")
    if script.chance(0.3):
        journal = script.pick("--scd2", "--scd2", "--history", "--history --available-at seen",
                              "--history --available-time 2024-04-01T00:00:00Z")
        return words(key, "-t ts", journal, script.maybe(0.3, "--delete-when 'n = 3'"), time_output(script))
    return words(key, engine(script), script.maybe(0.25, "--changes"))


def changes(script: Script, events: Events, has_operations: bool) -> list[Record]:
    records = events.take()
    if has_operations:
        for record in records:
            record["_op"] = script.pick("c", "u", "u", "u", "d")
    return records + script.random.sample(records, len(records) // 10)


def upserts(script: Script) -> None:
    events = Events(script)
    records = source(script, changes(script, events, script.chance(0.3)))
    for _ in range(4):
        script.run(start(script, "ededup-upsert"), merging(script), events.time_options, computing(script),
                   zones(script), destination(script), records)


def upsert_batches(script: Script) -> None:
    events, has_operations = Events(script), script.chance(0.3)
    run_batches(script, words(merging(script), events.time_options, destination(script)),
                [source(script, changes(script, events, has_operations), True) for _ in range(3)])


def updated_files(script: Script) -> None:
    events = Events(script, plain_times=True)
    command = words("--into", script.pick("all.csv", "all.ndjson", "all.ndjson.gz"), script.pick(
        "-k user", "-k user --order ts", "-k user --merge partial", "-k user --merge first --order id",
        "-k user -t ts --scd2", "--replace shop", "-k id --replace user", "-k user --delete-when 'n = 3'",
        "--replace-where 'n > 4' --where 'n > 4'"))
    sources = [source(script, events.take(), True) for _ in range(2)]
    for records in sources + sources[1:]:
        script.run(start(script, "ededup-upsert"), command, records, by_old=script.chance(0.15))
