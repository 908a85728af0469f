"""Rounds about ecdc-apply."""
from change_logs import DIALECTS, Dialect, history
from inputs import deliver, with_broken_line
from options import destination, run_batches, start, time_output
from records import START, iso
from script import Script, words


def log_lines(script: Script, dialect: Dialect, tables: list[str]) -> list[str]:
    transactions = history(script, tables, dialect.keys_change)
    if script.chance(0.3):
        # The connector restarts, and sends some transactions again.
        end = script.between(3, len(transactions))
        transactions[end:end] = transactions[end - 3:end]
    if script.has_awkward_values and script.chance(0.5):
        transactions.insert(script.between(2, len(transactions) - 1), transactions.pop(1))
    lines = [line for transaction in transactions for line in dialect.spell(transaction)]
    if dialect.name == "debezium" and script.chance(0.3):
        # The first inserts are a snapshot's rows.
        lines[:3] = [line.replace('op":"c"', 'op":"r"') for line in lines[:3]]
    return lines


def write_log(script: Script, lines: list[str]) -> str:
    text = "".join(line + "\n" for line in lines)
    if script.has_bad_records:
        text = with_broken_line(script, text)
    return deliver(script, script.write(script.new_name("log"), text))


def result(script: Script, dialect: Dialect, tables: list[str]) -> str:
    if not dialect.is_flat and script.chance(0.25):
        return words("--split tables", script.maybe(0.5, "--to csv"))
    journal = script.maybe(0.6, "--changes", "--history", "--scd2", "--history --available-time 2024-04-01")
    if dialect.is_flat and dialect.name != "fivetran":
        journal = script.maybe(0.4, "--changes")
    if journal not in ("", "--changes"):
        journal = words(journal, script.maybe(0.2, "-t at"), time_output(script))
    return words("--table customers" if len(tables) > 1 else "", journal, destination(script))


def change_logs(script: Script) -> None:
    dialect = script.pick(*DIALECTS)
    tables = ["customers"] if dialect.is_flat or script.chance(0.5) else ["customers", "orders"]
    lines = log_lines(script, dialect, tables)
    reading = words(dialect.options, script.maybe(0.3, f"--dialect {dialect.name}"),
                    script.maybe(0.05, "--resnapshot replace", "--resnapshot merge"))
    log = write_log(script, lines)
    base = script.write("base.csv", "id,city,spent,at\n1,Rome,1.00,2024-01-01\n9999,Bern,2.00,2024-01-01\n")
    for _ in range(2):
        output = result(script, dialect, tables)
        script.run(start(script, "ecdc-apply"), reading, output,
                   script.maybe(0.2, f"--until-position {dialect.stop}") if dialect.stop else "",
                   "" if dialect.is_flat else script.maybe(0.2, f"--as-of {iso((START + 45) * 1000)}"),
                   "" if "--split" in output else script.maybe(0.15, f"--base {base}"), log)
    # The batches are cut anywhere, even inside a transaction, and may overlap.
    third = len(lines) // 3
    parts = lines[:third], lines[third:2 * third], lines[2 * third - script.pick(0, 0, third):]
    run_batches(script, words(reading, result(script, dialect, tables)), [write_log(script, part) for part in parts])
    script.run("ecdc-apply --state state --position")
