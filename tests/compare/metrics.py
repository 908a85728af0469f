"""Rounds about emetric, over files or a table that changes between refreshes."""
import json

import expressions
from normalise import TABLE
from options import ZONES, destination, start, time_output
from records import Events, delimited, ndjson
from script import Script, option, words
from tables import SCHEMAS

METRICS = ("revenue", "orders", "buyers", "low", "high", "average", "basket", "scaled", "recent", "running", "odd")
SIZES = "| sed -E 's/\"bytes\":[0-9]+/\"bytes\":0/'"  # A rollup's size depends on how it is stored.


def model(script: Script, source: str) -> str:
    return f"""source: {source}
time: ts
{script.maybe(0.3, "where: " + json.dumps(expressions.generous_condition(script), ensure_ascii=False))}
dimensions: [shop, user, ok]
metrics:
  revenue: {{sum: amount, description: What was paid}}
  orders: {{count: "*"}}
  buyers: {{distinct: user}}
  low: {{min: amount}}
  high: {{max: amount, where: "shop <> 'web'"}}
  average: {{mean: n}}
  basket: {{ratio: [revenue, orders]}}
  scaled: {{derived: revenue / 1000 + orders}}
  recent: {{cumulative: {script.pick("revenue", "buyers", "basket")}, window: 2d}}
  running: {{cumulative: orders}}
  odd: {{sum: {json.dumps(expressions.number(script), ensure_ascii=False)}}}
rollups:
  fine: {{metrics: [{", ".join(METRICS)}], by: [shop, ok], grain: {script.pick("minute", "hour", "day")}}}
  coarse: {{metrics: [revenue, orders]{script.maybe(0.5, ", grain: month")}}}
"""


def question(script: Script) -> str:
    names = script.some(*METRICS, most=4).replace(",", " ")
    grains = ("hour", "day") if "recent" in names else ("hour", "day", "week", "month", "quarter", "year")
    is_cumulative = "recent" in names or "running" in names
    return words("model.yaml", names, script.maybe(0.6, "--by shop", "--by shop,ok", "--by user"),
                 script.maybe(1 if is_cumulative else 0.6, f"--grain {script.pick(*grains)}"),
                 "" if "running" in names else script.maybe(0.2, "--since 2024-04-01"),
                 script.maybe(0.2, "--until 2024-04-02"), script.maybe(0.2, option("--where", "shop <> 'north'")))


def metrics(script: Script) -> None:
    events = Events(script, plain_times=True)
    events.pace = script.pick(60000, 3000000)
    kind = script.pick("table", "ndjson", "csv")
    zone = script.maybe(0.25, f"--tz {script.pick(*ZONES)}")
    script.write("model.yaml", model(script, TABLE if kind == "table" else f"data/*.{kind}"))
    for number in range(3):
        records = events.take(script.pick(10, 80))
        # The last load may take the place of the first.
        name = f"data/part{number % script.pick(2, 3)}.{'csv' if kind == 'csv' else 'ndjson'}"
        script.write(name, delimited(records) if kind == "csv" else ndjson(records))
        if kind == "table":
            script.run("etable", script.pick("append", "merge -k user"), TABLE, option("--schema", SCHEMAS[0]),
                       "--rejects unfit.ndjson", name)
        if script.chance(0.8):
            script.run(start(script, "emetric refresh"), "model.yaml", script.maybe(0.2, "fine", "--full"), zone,
                       "--fields rollup,action,files_read,records,buckets_recomputed,reason",
                       by_old=number == 0 and script.chance(0.4))
        asked = words(question(script), zone)
        script.run(start(script, "emetric query"), asked, script.maybe(0.2, "--no-rollup", "--ignore-op"),
                   time_output(script), destination(script))
        if script.chance(0.4):
            script.run("emetric query", asked, "--explain", SIZES)
    script.run("emetric sql", question(script), zone, script.maybe(0.4, "--table shop.orders"))
    script.run("emetric list model.yaml", destination(script))
    script.run("emetric advise model.yaml --queries-per-day 50", script.maybe(0.5, "--refreshes-per-day 4"),
               script.maybe(0.5, "--new-per-day 1M"), "--fields rollup,strategy,cheapest")
