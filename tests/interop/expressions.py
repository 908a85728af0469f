"""usage: expressions.py SEED ZONE ROUNDS direct
       expressions.py SEED ZONE ROUNDS duckdb|psql...

Computes random expressions over random rows. With `direct`, eselect's answers must be those that
DuckDB gives for the same words. Otherwise they must be those of each engine for `emetric sql`.
"""

import csv
import datetime
import io
import json
import math
import os
import random
import subprocess
import sys
from typing import Any

from random_expressions import COLUMNS, FORMS, FORMS_WITHOUT_SQL, WORDS, Expression, Generator, random_row

KINDS = ["whole", "whole", "decimal", "real", "text", "text", "time", "time", "truth"]
EXPRESSIONS, ROWS = 60, 30
# The end of a month, a leap day, a new year, and the day on which Europe's clocks go forward.
DAYS = ["2026-01-31", "2024-02-29", "2027-01-01", "2026-03-29", "2026-03-29"]
CLOCKS_GO_BACK = "2026-10-25"

Row = dict[str, Any]


def run(*command: str, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, errors="replace", timeout=60,
                          env={**os.environ, "PGTZ": "America/Lima"})
    assert done.returncode == 0, f"{command[0]}: {done.stderr}"
    return done.stdout


def our_answers(expressions: list[str], zone: str) -> list[Row]:
    options = [word for i, text in enumerate(expressions) for word in ("--set", f"e{i}={text}")]
    return [json.loads(line) for line in run("eselect", "--tz", zone, *options, "rows.ndjson").split("\n")[:-1]]


def is_same(kind: str, ours: Any, theirs: Any) -> bool:
    if ours is None or theirs is None:
        return ours is theirs
    if kind == "time":
        return datetime.datetime.fromisoformat(ours) == datetime.datetime.fromisoformat(theirs)
    if kind in ("whole", "decimal", "real"):
        return math.isclose(ours, float(theirs), rel_tol=1e-13 if kind == "real" else 0)
    return bool(ours == theirs)


def compare(engine: str, kinds: list[str], texts: list[str], ours: list[Row], theirs: list[Row]) -> None:
    assert len(ours) == len(theirs) == ROWS
    for our_row, their_row in zip(ours, theirs):
        for i, kind in enumerate(kinds):
            name = f"e{i}"
            assert is_same(kind, our_row[name], their_row[name]), \
                f"{texts[i]} is {our_row[name]!r}, and in {engine} {their_row[name]!r}, for " \
                f"{ {field: our_row[field] for field in (*COLUMNS, 'items')} }"


def check_directly(kinds: list[str], expressions: list[Expression], zone: str) -> None:
    columns = {**COLUMNS, "items": "struct(sku text, n bigint)[]"}
    selected = ", ".join(f"{expression.theirs} as e{i}" for i, expression in enumerate(expressions))
    # The optimizer makes some comparisons with date_trunc false where they should be null.
    run("duckdb", "-no-init", "-bail", text=f"""pragma disable_optimizer; set time zone '{zone}';
        copy (select {selected} from read_ndjson('rows.ndjson', columns={columns}) order by id) to 'theirs.json';""")
    with open("theirs.json") as file:
        theirs = [json.loads(line) for line in file]
    texts = [expression.ours for expression in expressions]
    compare("DuckDB", kinds, texts, our_answers(texts, zone), theirs)


def as_measure(kind: str, text: str) -> tuple[str, str]:
    """Each row is a group of its own, so min gives the value back, if it is a number or plain text."""
    if kind == "time":
        return "real", f"epoch({text})"
    if kind == "truth":
        return "whole", f"{text}::bigint"
    return kind, f"'is ' || {text}" if kind == "text" else text


def ask_engine(engine: str, rows: list[Row], statement: str) -> list[Row]:
    def literal(value: Any) -> str:
        return "NULL" if value is None else f"'{value}'"

    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    values = ", ".join(f"({', '.join(literal(row[name]) for name in COLUMNS)})" for row in rows)
    script = f"set time zone 'America/Lima'; create temporary table r ({columns}); insert into r values {values};\n"
    if engine == "duckdb":
        text = run("duckdb", "-no-init", "-bail", text=f"{script} copy ({statement}) to '/dev/stdout' (header);")
    else:
        text = run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", text=f"{script} copy ({statement}) to stdout csv header;")
    return [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]


def check_sql(kinds: list[str], expressions: list[Expression], rows: list[Row], zone: str, engines: list[str]) -> None:
    measures = [as_measure(kind, expression.ours) for kind, expression in zip(kinds, expressions)]
    texts = [text for _, text in measures]
    metrics = {f"e{i}": {"min": text} for i, text in enumerate(texts)}
    with open("model.yaml", "w") as file:
        json.dump({"source": "rows.ndjson", "time": "t", "dimensions": ["id"], "metrics": metrics}, file,
                  ensure_ascii=False)
    statement = run("emetric", "sql", "model.yaml", *metrics, "--by", "id", "--table", "r", "--tz", zone)
    ours = our_answers(texts, zone)
    for engine in engines:
        compare(engine, [kind for kind, _ in measures], texts, ours, ask_engine(engine, rows, statement))


def make_generator(zone: str, is_direct: bool) -> Generator:
    if not is_direct:
        return Generator(FORMS, WORDS)
    forms = {kind: FORMS[kind] + FORMS_WITHOUT_SQL.get(kind, []) for kind in FORMS}
    # In the hour that is repeated, DuckDB may truncate a time to one that is later.
    units = WORDS["unit"][:5] if zone.startswith("Europe") else WORDS["unit"]
    return Generator(forms, {**WORDS, "unit": units})


def main(seed: str, zone: str, rounds: str, *engines: str) -> None:
    random.seed(int(seed))
    is_direct = engines == ("direct",)
    generator = make_generator(zone, is_direct)
    for _ in range(int(rounds)):
        # Where adding days ends in the repeated hour, SQL always takes its second occurrence.
        rows = [random_row(number, [*DAYS, CLOCKS_GO_BACK] if is_direct else DAYS) for number in range(ROWS)]
        with open("rows.ndjson", "w") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
        kinds = random.choices(KINDS, k=EXPRESSIONS)
        expressions = [generator.make(kind, random.randint(1, 3)) for kind in kinds]
        if is_direct:
            check_directly(kinds, expressions, zone)
        else:
            check_sql(kinds, expressions, rows, zone, list(engines))


if __name__ == "__main__":
    main(*sys.argv[1:])
