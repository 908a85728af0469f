"""What is measured: each job as etide, DuckDB and Miller spell it. Polars' are in polars_jobs.py."""

from typing import NamedTuple


class Input(NamedTuple):
    kind: str
    share: float = 1.0  # of --rows
    conversion: str = "cat >part"  # the command that makes the file "part" from the generated text


class Workload(NamedTuple):
    etide: str
    duckdb: str
    answer: str  # the columns, in DuckDB's SQL, on which all must agree
    miller: str = ""
    output: str = "json"  # or csv, or delta for a table
    needs_deltalake: bool = False  # for Polars to take part


INPUTS = {
    "clicks.ndjson": Input("clicks"),
    "clicks.ndjson.gz": Input("clicks", conversion="gzip >part"),
    "clicks.ndjson.zst": Input("clicks", conversion="zstd -q >part"),
    "clicks.parquet": Input("clicks", conversion="""duckdb -c "copy (select * replace (ts::timestamp as ts,
        amount::decimal(12, 2) as amount) from read_ndjson('/dev/stdin')) to 'part' (format parquet)" """),
    "clicks.csv": Input("csv-clicks"),
    "irregular.ndjson": Input("irregular-clicks"),
    "orders.ndjson": Input("orders"),
    "ratings.ndjson": Input("ratings", 0.2),
    "changes.ndjson": Input("changes", 0.4),
}

CLICK = """columns = {id: bigint, ts: timestamp, "user": varchar, shop: varchar, page: varchar,
    amount: double, qty: bigint, agent: varchar}"""
CLICKS = f"read_ndjson('clicks.ndjson', {CLICK})"
SUMS = "-a n=count,s=sum:amount"
MINUTES = f"ewindow -t ts -k shop --tumble 1m {SUMS}"
ORDER = 'id::bigint, "user", status, amount::decimal(18, 2)'
WHOLE_CLICK = 'id::bigint, "user", shop, page, amount::double, qty::bigint, agent'

TABLE = "clicks.delta"
APPEND = ("etable append {} --schema 'id long, ts timestamp, user string, shop string, page string, amount double, "
          "qty long, agent string' clicks.ndjson")

MODEL = """
source: {}
time: ts
dimensions: [shop]
metrics:
  revenue: {{sum: amount, where: qty > 0}}
  clicks: {{count: "*"}}
  basket: {{ratio: [revenue, clicks]}}
rollups:
  hourly: {{metrics: [basket], by: [shop], grain: hour}}
"""


def windows(key: str) -> str:
    return f'"{key}", window_start::timestamp, n::bigint, coalesce(s::decimal(18, 2), 0)'


def tumble(file: str, etide: str = "") -> Workload:
    is_csv = file.endswith(".csv")
    is_parquet = file.endswith(".parquet")
    source = f"read_ndjson('{file}', {CLICK})"
    if is_csv:
        source = f"read_csv('{file}', header = true, auto_detect = false, {CLICK})"
    if is_parquet:
        source = f"read_parquet('{file}')"
    miller = (f"mlr --{'csv' if is_csv else 'jsonl'} put '$window_start = $ts[1:16] . \":00Z\"; $amount ??= 0' "
              "then stats1 -a count,sum -f amount -g shop,window_start "
              f"then rename amount_count,n,amount_sum,s {file}")
    return Workload(
        etide or f"{MINUTES} --delay 30s {file}",
        f"""select shop, time_bucket(interval 1 minute, ts) window_start,
            window_start + interval 1 minute window_end, count(*) n, sum(amount) s from {source} group by all""",
        windows("shop"),
        "" if is_parquet else miller,
        "csv" if is_csv else "json")


WORKLOADS = {
    "tumble": tumble("clicks.ndjson"),
    "tumble-csv": tumble("clicks.csv"),
    "irregular": tumble("irregular.ndjson"),
    "gzip": tumble("clicks.ndjson.gz"),
    "zstd": tumble("clicks.ndjson.zst"),
    "parquet": tumble("clicks.parquet"),
    "pipe": tumble("clicks.ndjson", f"ewatermark -t ts --delay 30s clicks.ndjson | {MINUTES}"),
    "session": Workload(
        f"ewindow -t ts -k user --session 30m --delay 30s {SUMS} clicks.ndjson",
        f"""with marked as (
                select "user", ts, amount, coalesce(
                    ts - lag(ts) over (partition by "user" order by ts) > interval 30 minute, true)::int is_first
                from {CLICKS}),
            numbered as (select *, sum(is_first) over (partition by "user" order by ts) visit from marked)
            select "user", min(ts) window_start, max(ts) + interval 30 minute window_end, count(*) n, sum(amount) s
            from numbered group by "user", visit""",
        windows("user")),
    "groups": Workload(
        f"ewindow -k user,page {SUMS} clicks.ndjson",
        f'select "user", page, count(*) n, sum(amount) s from {CLICKS} group by "user", page',
        '"user", page, n::bigint, s::decimal(18, 2)'),
    "percentiles": Workload(
        "ewindow -t ts -k shop --tumble 1h --delay 30s -a high=p95:amount,visitors=distinct:user clicks.ndjson",
        f"""select shop, time_bucket(interval 1 hour, ts) window_start, window_start + interval 1 hour window_end,
            quantile_cont(amount, 0.95) high, count(distinct "user") visitors from {CLICKS} group by all""",
        "shop, window_start::timestamp, high::decimal(18, 4), visitors::bigint"),
    "expressions": Workload(
        "ewindow -t ts -k shop --tumble 1m --delay 30s --set 'net=amount * qty * 0.9 - 2' "
        "--where \"net >= 100 and page like '/c%'\" -a n=count,s=sum:net clicks.ndjson",
        f"""select shop, time_bucket(interval 1 minute, ts) window_start, window_start + interval 1 minute window_end,
            count(*) n, sum(net) s from (select *, amount::decimal(12, 2) * qty * 0.9 - 2 net from {CLICKS})
            where net >= 100 and page like '/c%' group by all""",
        "shop, window_start::timestamp, n::bigint, s::decimal(18, 3)"),
    "rolling": Workload(
        f"eover -t ts -k user --range 1h {SUMS} --fields id,n,s clicks.ndjson",
        f"""select id, count(*) over recent n, sum(amount) over recent s from {CLICKS}
            window recent as (partition by "user" order by ts range interval 1 hour preceding)""",
        "id::bigint, n::bigint, coalesce(s::decimal(18, 2), 0)"),
    "dedup": Workload(
        "ededup-upsert -k id --order version orders.ndjson",
        """select unnest(arg_max(orders, version)) from read_ndjson('orders.ndjson', columns = {id: bigint,
            version: bigint, updated_at: varchar, "user": varchar, status: varchar, amount: double}) orders
            group by id""",
        ORDER,
        "mlr --jsonl top -n 1 -f version -g id -a orders.ndjson"),
    "cdc": Workload(
        "ecdc-apply -k id changes.ndjson",
        """select unnest(newest.after) from (
                select arg_max({op: op, after: after}, source.lsn) newest
                from read_ndjson('changes.ndjson', columns = {op: varchar, before: 'struct(id bigint)',
                    after: 'struct(id bigint, "user" varchar, status varchar, amount double)',
                    source: 'struct(lsn bigint)'})
                group by coalesce(after.id, before.id))
            where newest.op <> 'd'""",
        ORDER),
    "asof": Workload(
        "easof-join -k user -t ts -w ratings.ndjson clicks.ndjson",
        f"""select clicks.*, valid_from, rating, tier from {CLICKS} clicks
            asof left join read_ndjson('ratings.ndjson', columns = {{"user": varchar, valid_from: timestamp,
                rating: double, tier: varchar}}) ratings
            on clicks."user" = ratings."user" and ts >= valid_from""",
        "id::bigint, valid_from::timestamp, rating::decimal(18, 2)"),
    # DuckDB has no part in the log: it writes and reads only the Parquet files.
    "append": Workload(
        APPEND.format("answer"),
        f"from {CLICKS}",
        f"{WHOLE_CLICK}, epoch_ms(ts)",
        output="delta", needs_deltalake=True),
    "read": Workload(
        f"etable read {TABLE} --where 'qty = 9 and amount >= 250'",
        f"from '{TABLE}/*.parquet' where qty = 9 and amount >= 250",
        f"{WHOLE_CLICK}, ts::timestamp",
        needs_deltalake=True),
}
