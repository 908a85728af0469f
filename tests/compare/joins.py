"""Rounds with two inputs: ejoin, easof-join and ediff."""
import expressions
from inputs import source, write_records
from options import computing, destination, start, time_output, zones
from records import Events, Json, Record
from script import Script, option, words


def right_events(script: Script, left: Events, in_order: bool = False) -> list[Record]:
    right = Events(script, in_order)
    right.time_style, right.keys, right.pace = left.time_style, left.keys, left.pace
    return right.take(script.pick(5, 30, 100))


def right_options(script: Script, events: Events) -> str:
    return words(script.maybe(0.15, option("--right-where", expressions.generous_condition(script))),
                 script.maybe(0.1, "--ignore-op") if script.tool == "ejoin" else "",
                 script.maybe(0.2, events.time_options.replace("--time-", "--right-time-")))


def joins(script: Script) -> None:
    events = Events(script)
    left, right = source(script, events.take(script.pick(5, 40, 200)), True), right_events(script, events)
    right_file = write_records(script, right)
    for _ in range(4):
        how = script.pick("left", "inner", "right", "full", "semi", "anti")
        manner = words(script.maybe(0.5, "--strategy auto", "--strategy broadcast", "--strategy shuffle"),
                       script.maybe(0.07, "--explain"))
        matching = script.pick("-k user", "-k shop,user", "-k id --unique", "-k n --right-key id", "-k note")
        if script.chance(0.55):
            matching = words(script.pick("-k user", "-k shop"), "-t ts", events.time_options,
                             script.pick("--within 3s", "--between 0s,10s", "--between -20s,-1s"),
                             script.maybe(0.2, "--right-time seen"), right_options(script, events))
            if script.chance(0.5):
                manner = words(script.pick("--delay 2s", "--delay 2m"),
                               script.maybe(0.9, "--late late.ndjson", "--max-late 100%"))
        script.run(start(script, "ejoin"), matching, "--how", how, manner,
                   "" if how in ("semi", "anti") else script.maybe(0.3, "--take amount", "--take note,id"),
                   computing(script), destination(script), "-w", right_file, left)


def as_history(script: Script, records: list[Record]) -> list[Record]:
    """Versions whose fields have the names that easof-join knows by itself."""
    ending, has_deletes = script.pick("available_at", "valid_to"), script.chance(0.5)
    return [{"user": record["user"], "shop": record["shop"], "amount": record["amount"], "valid_from": record["ts"],
             ending: record["seen"], **({"_op": script.pick("c", "u", "u", "d")} if has_deletes else {})}
            for record in records]


def as_of_joins(script: Script) -> None:
    in_order = script.chance(0.4)
    events = Events(script, in_order)
    left, right = source(script, events.take(), True), right_events(script, events, in_order)
    is_history = script.chance(0.3)
    right_file = write_records(script, as_history(script, right) if is_history else right)
    for _ in range(4):
        choice = script.pick("--refresh 1m", "--lag 5s", "--refresh 30s --lag 10s", "--direction backward")
        if not is_history and script.chance(0.6):
            choice = script.pick("--direction forward", "--direction nearest", "--valid-to seen", "--available-at seen",
                                 "--right-time seen", right_options(script, events))
        result = words(script.maybe(0.3, "--how inner", "--how left"), script.maybe(0.3, "--take amount"),
                       script.maybe(0.6, "--sorted") if in_order else script.maybe(0.5, "--strategy shuffle",
                                                                                   "--strategy broadcast"))
        script.run(start(script, "easof-join"), script.pick("-k user", "-k shop", "-k shop,user --right-key shop,user"),
                   "-t ts", events.time_options, choice, script.maybe(0.2, "--strict"),
                   script.maybe(0.25, "--within 10s"), script.maybe(0.15, "--audit", "--explain") or result,
                   computing(script), zones(script), time_output(script), destination(script), "-w", right_file, left)


def differences(script: Script) -> None:
    events = Events(script)
    old = events.take()
    new = [dict(record) for record in old if script.chance(0.9)] + events.take(3)
    for record in new:
        if script.chance(0.2):
            record[script.pick("amount", "n", "note")] = script.pick(None, 5, Json("5.00"), Json("5.004"))
    if script.chance(0.3):
        script.random.shuffle(new)
    old_file, new_file = write_records(script, old), write_records(script, new)
    key = script.pick("-k id", "-k id", "-k shop,id")
    for mode in "", words("--check", script.maybe(0.5, "--tolerance 0.01")):
        other = script.pick(new_file, old_file) if mode else new_file
        script.run(start(script, "ediff"), key, mode, script.maybe(0.3, "--ignore note", "--ignore amount,n"),
                   computing(script), destination(script), old_file,
                   script.pick(other, other, f"- <{other}", option("--exec", f"cat {other}")))
    script.pipe(words("ediff", key, old_file, new_file), words(start(script, "ecdc-apply"), key, "--base", old_file))
    if script.chance(0.2):
        script.run("ediff", key, script.maybe(0.7, "--allow-empty"), old_file, script.write("empty.csv", ""))
