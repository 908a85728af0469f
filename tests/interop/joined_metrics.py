"""usage: joined_metrics.py SEED ENGINE...

A small shop with random rows, and one model over its four sources. Each query is answered from the
sources, from rollups, and by each engine from what emetric sql prints. Those of WRITTEN are also
held against SQL that emetric had no part in.
"""

import csv
import datetime
import json
import random
import sys

from metrics import run, same_answer

MODEL = """
sources:
  orders:
    source: orders.csv
    time: at
    key: id
    joins: {customer: {to: customers, key: customer_id}}
    dimensions: [status: customer.status, is_large: total >= 20]
  items:
    source: items.csv
    time: at
    where: coalesce(product.kind, '') <> 'gift'
    joins: {order: {to: orders, key: order_id}, product: {to: products, key: sku}}
    dimensions: [status: order.customer.status, is_large: order.is_large]
  customers:
    source: customers.csv
    key: id
    where: status <> 'test'
    dimensions: [status, is_big: "coalesce(spend, 0) > 50"]
  products: {source: products.csv, key: sku, dimensions: [kind]}
metrics:
  orders: {from: orders, count: "*"}
  large_orders: {from: orders, sum: 1, where: total >= 20}
  buyers: {from: orders, distinct: customer.id}
  cost: {from: orders, sum: cost}
  revenue: {from: items, sum: product.price}
  food: {from: items, sum: "case when product.kind = 'food' then product.price else 0 end"}
  typical: {from: items, median: product.price}
  high: {from: orders, p90: total}
  dearest: {from: products, max: price}
  food_share: {ratio: [food, revenue]}
  profit: {derived: revenue - cost}
  markup: {derived: profit / dearest}
  before: {offset: revenue, by: 1mo}
  growth: {derived: (revenue - before) * 100 / before}
  ever: {cumulative: revenue}
  recent: {cumulative: high, window: 2mo}
  opening: {offset: ever, by: 1mo}
  earlier: {offset: recent, by: 2mo}
  old_profit: {offset: profit, by: 1mo}
rollups:
  daily: {metrics: [orders, large_orders, buyers, typical, high, food, profit], by: [status, is_large], grain: day}
"""
TABLES = {
    "orders": 'id int, "at" timestamptz, customer_id int, total decimal(9,2), cost decimal(9,2)',
    "items": 'order_id int, "at" timestamptz, sku text',
    "customers": "id int, valid_from timestamptz, valid_to timestamptz, _op text, status text, spend int",
    "products": "sku text, kind text, price decimal(9,2)",
}
SOLD = "(select * from items left join products using (sku) where kind is distinct from 'gift')"
WRITTEN = {
    "orders large_orders buyers high --by status": """
        select status, count(*) orders, sum(1) filter (total >= 20) large_orders, count(distinct c.id) buyers,
          quantile_cont(total::double, 0.9) high
        from orders o left join customers c on c.id = customer_id and _op <> 'd' and status <> 'test'
          and valid_from <= o.at and (valid_to is null or o.at < valid_to)
        group by 1 order by 1""",
    "typical food_share profit markup": f"""
        select median(price::double) as typical, sum(price) filter (kind = 'food') / sum(price) food_share,
          sum(price) - min(paid) profit, profit / min(dearest) markup
        from {SOLD}, (select sum(cost) paid from orders), (select max(price) dearest from products)""",
    "growth ever --grain month": f"""
        select m window_start, m + interval 1 month window_end, (r - lag(r) over w) * 100 / lag(r) over w growth,
          sum(r) over w ever
        from (select date_trunc('month', "at") m, sum(price) r from {SOLD} group by 1)
        window w as (order by m) order by m""",
}
PLAIN = ["orders", "large_orders", "buyers", "typical", "high", "food_share", "profit"]
MONTHLY = ["growth", "recent", "opening", "earlier", "old_profit"]


def day(number: int) -> str:
    return (datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc) + datetime.timedelta(days=number)).isoformat()


def write_table(name: str, rows: list[tuple[object, ...]]) -> None:
    random.shuffle(rows)
    with open(f"{name}.csv", "w") as file:
        csv.writer(file).writerows([[column.split()[0].strip('"') for column in TABLES[name].split(", ")], *rows])


def write_sources() -> None:
    versions: list[tuple[object, ...]] = []
    for customer in range(10):
        starts = [day(number) for number in sorted(random.sample(range(-40, 120), 4))]
        versions += [(customer, start, end, random.choice("cuuud"), random.choice(["new", "gold", "test"]),
                      random.choice([None, 10, 90])) for start, end in zip(starts, [*starts[1:], None])]
    write_table("customers", versions)
    orders = [(number, day(random.randrange(150)), random.choice([None, *range(11)]), random.randrange(4000) / 100,
               random.randrange(900) / 100) for number in range(150)]
    write_table("orders", list(orders))
    write_table("items", [(order[0], order[1], f"p{random.randrange(9)}") for order in random.choices(orders, k=300)])
    write_table("products", [(f"p{number}", ["food", "drink", "gift"][number % 3], random.randrange(1, 1500) / 100)
                             for number in range(8)])


def random_query() -> list[str]:
    grain = random.choice([None, "week", "month", "month"])
    words = random.sample(PLAIN, 2) + (random.sample(MONTHLY, 2) if grain == "month" else [])
    words += ["--grain", grain] if grain else []
    if by := random.sample(["status", "is_large"], random.randint(0, 2)):
        words += ["--by", ",".join(by)]
    for option in (["--where", "status = 'gold' or is_large"], ["--since", day(59)], ["--until", day(100)]):
        words += option if random.random() < 0.3 else []
    return words


def ask_engine(engine: str, statements: list[str]) -> list[str]:
    is_duckdb = engine == "duckdb"
    script = "set time zone 'UTC';\n"
    for name, columns in TABLES.items():
        script += f"create temporary table {name} ({columns});\n"
        script += (f"copy {name} from '{name}.csv' (header);\n" if is_duckdb
                   else f"\\copy {name} from {name}.csv csv header\n")
    for number, statement in enumerate(statements):
        script += (f"copy ({statement}) to 'answer{number}.csv' (header);\n" if is_duckdb
                   else f"copy ({statement}) to stdout with csv header \\g answer{number}.csv\n")
    run(*(["duckdb", "-no-init", "-bail"] if is_duckdb else ["psql", "-Xq", "-v", "ON_ERROR_STOP=1"]), text=script)
    return [open(f"answer{number}.csv").read() for number in range(len(statements))]


def main(seed: str, *engines: str) -> None:
    random.seed(int(seed))
    with open("model.yaml", "w") as file:
        file.write(MODEL)
    write_sources()
    queries = [query.split() for query in WRITTEN] + [random_query() for _ in range(20)]
    queries += [["cost", "--by", "customer.is_big"], ["revenue", "--by", "product.kind,order.customer.is_big"]]
    answers = [run("emetric", "query", "model.yaml", *query, "--to", "csv") for query in queries]

    run("emetric", "refresh", "model.yaml")
    from_rollups = 0
    for query, answer in zip(queries, answers):
        plan = map(json.loads, run("emetric", "query", "model.yaml", *query, "--explain").splitlines())
        from_rollups += all(step["kind"] == "rollup" for step in plan if step["status"] == "read")
        assert answer == run("emetric", "query", "model.yaml", *query, "--to", "csv"), f"a rollup disagrees: {query}"
    assert from_rollups >= 20

    tables = [f"--table={name}={name}" for name in TABLES]
    statements = [run("emetric", "sql", "model.yaml", *query, *tables) for query in queries]
    for engine, asked in [("duckdb", list(WRITTEN.values())), *((engine, statements) for engine in engines)]:
        for query, ours, theirs in zip(queries, answers, ask_engine(engine, asked)):
            assert same_answer(ours, theirs), f"{engine} disagrees: {query}\n{ours}\n{theirs}"


if __name__ == "__main__":
    main(*sys.argv[1:])
