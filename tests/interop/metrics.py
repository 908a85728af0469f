"""usage: metrics.py SEED ZONE ENGINE...

Changes a table at random, and between the changes asks random queries of emetric, with rollups and
without, and of each engine. The engines get their rows from a list kept here, not from the table.
"""

import collections
import csv
import datetime
import io
import json
import math
import os
import random
import subprocess
import sys
import zoneinfo

MODEL = """
source: orders
time: at
where: not is_test
dimensions: [status, user, size]
metrics:
  revenue: {sum: amount - tax, where: "status <> 'returned'"}
  orders: {count: "*"}
  taxed: {count: tax}
  buyers: {distinct: user}
  least: {min: amount}
  most: {max: "round(amount / 4, 1)", where: "size % 2 = 1 or user like 'u1%'"}
  usual: {mean: "coalesce(tax, 0) * size"}
  basket: {ratio: [revenue, orders]}
  big_basket: {ratio: [revenue, orders], where: size between 2 and 3}
  mixed: {derived: "case when orders > 2 then basket / 1000 else abs(least - 50) end"}
  revenue_7d: {cumulative: revenue, window: 7d}
  buyers_2w: {cumulative: buyers, window: 2w, where: "size in (1, 2)"}
  basket_ever: {cumulative: basket}
  orders_3mo: {cumulative: orders, window: 3mo}
  share: {derived: revenue / revenue_7d}
rollups:
  hourly: {metrics: [basket, least, usual, buyers], by: [status], grain: hour}
  daily: {metrics: [mixed, big_basket, taxed, most, usual, buyers, buyers_2w], by: [size, status], grain: day}
  weekly: {metrics: [basket, buyers], by: [user], grain: week}
  ever: {metrics: [basket], by: [status, user]}
"""
COLUMNS = {"id": "bigint", "at": "timestamptz", "status": "text", "user": "text", "size": "int",
           "amount": "decimal(9,2)", "tax": "decimal(9,2)", "is_test": "boolean"}
PLAIN = ["revenue", "orders", "taxed", "buyers", "least", "most", "usual", "basket", "big_basket", "mixed"]
WINDOWED = ["revenue_7d", "buyers_2w", "basket_ever", "share"]
CUMULATIVE = {"day": WINDOWED, "week": WINDOWED, "month": ["basket_ever", "orders_3mo"],
              "quarter": ["basket_ever", "orders_3mo"], "year": ["basket_ever"]}
FILTERS = ["status = 'paid'", "status is null or size > 2", "not status in ('new', 'returned')", "amount < 60",
           "upper(status) || '!' <> 'NEW!'", "date(at) <> '2026-03-29' and length(user) = 2"]
START = datetime.datetime(2026, 3, 1, tzinfo=datetime.timezone.utc)


def run(*command, text=""):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60,
                          env={**os.environ, "PGTZ": "America/Lima"})
    assert done.returncode == 0, f"{command}: {done.stderr}\n{text}"
    return done.stdout


def new_row(number):
    at = START + datetime.timedelta(seconds=random.randrange(50 * 48) * 1800 - random.choice([0, 0, 1]))
    return {"id": number, "at": at.isoformat(), "status": random.choice(["new", "paid", "paid", "returned", None]),
            "user": f"u{random.randrange(12)}", "size": random.randint(1, 4), "amount": random.randrange(9000) / 100,
            "tax": random.choice([None, 0, 1.25, 7.1]), "is_test": random.random() < 0.1}


def change(rows, kind):
    mode = ["--mode", random.choice(["copy-on-write", "merge-on-read"])]
    if kind == "delete":
        first, size = random.choice(list(rows)), random.randint(1, 4)
        run("etable", "delete", "orders", "--where", f"id between {first} and {first + 30} and size = {size}", *mode)
        for number in range(first, first + 31):
            if number in rows and rows[number]["size"] == size:
                del rows[number]
    elif kind == "compact":
        run("etable", "compact", "orders")
    else:
        numbers = random.sample(list(rows), 5) if kind == "merge" else range(max(rows, default=0) + 1, 10**6)[:60]
        batch = {number: new_row(number) for number in numbers}
        run("etable", kind, "orders", "--schema", ", ".join(map(" ".join, COLUMNS.items())),
            *(["-k", "id", *mode] if kind == "merge" else []), text="\n".join(map(json.dumps, batch.values())))
        rows.update(batch)


def random_query(zone):
    grain = random.choice([None, "hour", "day", "day", "week", "month", "quarter", "year"])
    metrics = random.sample(PLAIN, random.randint(1, 2))
    accumulates = grain in CUMULATIVE and random.random() < 0.4
    words = metrics + ([random.choice(CUMULATIVE[grain])] if accumulates else [])
    words += ["--grain", grain] if grain else []
    if by := random.sample(["status", "size", "user"], random.choice([0, 1, 1, 2])):
        words += ["--by", ",".join(by)]
    if random.random() < 0.3:
        words += ["--where", random.choice(FILTERS)]
    hour = random.choice([0, 0, 5])
    since = datetime.datetime(2026, 3, random.randint(1, 30), hour)
    if accumulates:
        since = {"day": since.replace(hour=0), "week": datetime.datetime(2026, 3, random.choice([9, 30])),
                 "year": datetime.datetime(2026, 1, 1)}.get(grain, datetime.datetime(2026, 4, 1))
    for option, time in (("--since", since), ("--until", since + datetime.timedelta(days=random.choice([7, 12, 40])))):
        if random.random() < 0.4:
            words += [option, time.replace(tzinfo=zoneinfo.ZoneInfo(zone)).isoformat()]
    return [*words, "--tz", zone]


def ask_engine(engine, rows, statements):
    with open("rows.csv", "w") as file:
        csv.writer(file).writerows(row.values() for row in rows.values())
    columns = ", ".join(f'"{name}" {kind}' for name, kind in COLUMNS.items())
    script = f"create temporary table orders ({columns});\n"
    if engine == "duckdb":
        script += "set time zone 'America/Lima'; copy orders from 'rows.csv' (header false);\n"
    else:
        script += "\\copy orders from rows.csv with csv\n"
    for number, statement in enumerate(statements):
        script += (f"copy ({statement}) to 'answer{number}.csv' (header);\n" if engine == "duckdb"
                   else f"copy ({statement}) to stdout with csv header \\g answer{number}.csv\n")
    run(*(["duckdb", "-no-init", "-bail"] if engine == "duckdb" else ["psql", "-Xq", "-v", "ON_ERROR_STOP=1"]),
        text=script)
    return [open(f"answer{number}.csv").read() for number in range(len(statements))]


def same_cell(name, ours, theirs):
    if ours == theirs or not ours or not theirs or name in ("status", "user"):
        return ours == theirs
    if ours in ("true", "false"):
        return theirs in (ours, ours[0])
    if name.startswith("window_"):
        return datetime.datetime.fromisoformat(ours) == datetime.datetime.fromisoformat(theirs)
    return math.isclose(float(ours), float(theirs), rel_tol=1e-12)


def same_answer(ours, theirs):
    ours, theirs = (list(csv.reader(io.StringIO(text))) for text in (ours, theirs))
    return len(ours) == len(theirs) and ours[0] == theirs[0] and all(
        same_cell(*cells) for a, b in zip(ours[1:], theirs[1:]) for cells in zip(ours[0], a or [""], b or [""]))


def main(seed, zone, *engines):
    random.seed(int(seed))
    with open("model.yaml", "w") as file:
        file.write(MODEL)
    rows, seen = {}, collections.Counter()
    for kind in ["append", *random.sample(["append", "delete", "merge"] * 4 + ["compact"] * 2, 14)]:
        change(rows, kind)
        if random.random() < 0.8:
            only = random.choice([[], [], ["daily"], ["hourly", "ever"]])
            for report in map(json.loads, run("emetric", "refresh", "model.yaml", *only, "--tz", zone).splitlines()):
                seen["recomputed" if report["buckets_recomputed"] else report["action"]] += 1
        queries = [random_query(zone) for _ in range(12)]
        statements = [run("emetric", "sql", "model.yaml", *query) for query in queries]
        expected = {engine: ask_engine(engine, rows, statements) for engine in engines}
        for number, query in enumerate(queries):
            ask = ("emetric", "query", "model.yaml", *query)
            plan = map(json.loads, run(*ask, "--explain").splitlines())
            seen.update(step["kind"] for step in plan if step["status"] == "read")
            answer = run(*ask, "--to", "csv")
            assert answer == run(*ask, "--to", "csv", "--no-rollup"), f"the source disagrees: {query}"
            for engine in engines:
                assert same_answer(answer, expected[engine][number]), \
                    f"{engine} disagrees: {query}\n{answer}\n{expected[engine][number]}"
    print(dict(seen))
    assert min(seen["rollup"], seen["source"]) >= 15 and min(seen["updated"], seen["recomputed"]) >= 1


if __name__ == "__main__":
    main(*sys.argv[1:])
