"""The sweep's jobs, as etide and DuckDB spell them. Between them they have each kind of work and each kind of input.

In both spellings, EVENTS stands for the job's input, and OWNERS, RATINGS and REVISED for the files that go with it.
$k, $page, $amount and $qty are those fields, wherever the input's shape has them. See sweep_inputs.py.
"""

from typing import NamedTuple


class Job(NamedTuple):
    input: str  # SHAPE-KEYS.ENDING
    etide: str
    duckdb: str
    is_ordered: bool = False  # whether the order of the rows is part of the answer
    unchecked: tuple[str, ...] = ()  # columns that each program may rightly fill in its own way


SUMS = ("n=count,s=sum:$amount", "count(*) n, sum($amount) s")
EXTREMES = ("lo=min:$amount,hi=max:$amount,p=max:$page", "min($amount) lo, max($amount) hi, max($page) p")
MEDIAN = ("m=median:$amount", "quantile_cont($amount, 0.5) m")
DISTINCT = ("d=distinct:$amount", "count(distinct $amount) d")
KEY = '$k "$k"'


def groups(input: str, aggregates: tuple[str, str]) -> Job:
    ours, theirs = aggregates
    return Job(input, f"ewindow -k $k -a '{ours}' EVENTS", f"select {KEY}, {theirs} from EVENTS group by $k")


def tumble(input: str, minutes: int, aggregates: tuple[str, str], options: str = "--delay 2s") -> Job:
    ours, theirs = aggregates
    return Job(input, f"ewindow -t ts -k $k --tumble {minutes}m {options} -a '{ours}' EVENTS",
               f"""select {KEY}, time_bucket(interval {minutes} minute, ts) window_start,
                   window_start + interval {minutes} minute window_end, {theirs} from EVENTS group by 1, 2""")


def slide(input: str, steps: int, minutes: int, aggregates: tuple[str, str], pane: str = "") -> Job:
    """Where `pane` says how, DuckDB first aggregates each step, and then adds up the steps of each window."""
    ours, theirs = aggregates
    start = f"time_bucket(interval {minutes} minute, ts)"
    source = f"(select $k, {start} ts, {pane} from EVENTS group by all)" if pane else "EVENTS"
    return Job(input, f"ewindow -t ts -k $k --slide {steps * minutes}m --every {minutes}m --delay 2s -a {ours} EVENTS",
               f"""select {KEY}, {start} - to_minutes(step * {minutes}) window_start,
                   window_start + interval {steps * minutes} minute window_end, {theirs}
                   from {source}, range({steps}) steps(step) group by 1, 2""")


def session(input: str, seconds: int) -> Job:
    return Job(input, f"ewindow -t ts -k $k --session {seconds}s --delay 2s -a {SUMS[0]} EVENTS", f"""
        with marked as (select $k k, ts, $amount amount, coalesce(
                ts - lag(ts) over (partition by $k order by ts) > interval {seconds} second, true)::int is_first
                from EVENTS),
            numbered as (select *, sum(is_first) over (partition by k order by ts) visit from marked)
        select k "$k", min(ts) window_start, max(ts) + interval {seconds} second window_end, count(*) n, sum(amount) s
        from numbered group by k, visit""")


WINDOWS = {
    "groups-few": groups("narrow-few.csv", SUMS),
    "groups-long": groups("narrow-long.ndjson", SUMS),
    "groups-unique": Job("narrow-many.ndjson", f"ewindow -k id -a {SUMS[0]} EVENTS",
                         f"select id, {SUMS[1]} from EVENTS group by id"),
    "tumble-nested": tumble("nested-few.ndjson", 1, SUMS),
    "tumble-many": tumble("narrow-many.csv", 10, SUMS),
    "tumble-unordered": tumble("wide-many.ndjson", 10, SUMS, options=""),
    "slide-sums": slide("narrow-few.ndjson", 60, 1, (SUMS[0], "sum(n) n, sum(s) s"), pane=SUMS[1]),
    "slide-many": slide("narrow-many.ndjson", 4, 30, EXTREMES),
    "slide-distinct": slide("narrow-few.ndjson", 5, 1, DISTINCT),
    "slide-median": slide("narrow-few.ndjson", 5, 1, MEDIAN),
    "session-long": session("narrow-long.ndjson", 1800),
    "session-few": session("nested-few.ndjson", 1),
}

AGGREGATES = {
    "extremes": groups("narrow-many.ndjson", EXTREMES),
    "moments": tumble("narrow-many.ndjson", 60, ("m=mean:$amount,d=stddev:$amount",
                                                 "avg($amount) m, stddev($amount) d")),
    "first-last": tumble("wide-many.ndjson", 60, ("f=first:$page,l=last:$amount",
                                                  "arg_min($page, ts) f, arg_max($amount, ts) l")),
    "arg-max": groups("nested-many.ndjson", ("a=arg_min($page, ts), z=arg_max($amount, ts)",
                                             "arg_min($page, ts) a, arg_max($amount, ts) z")),
    "filters": tumble("narrow-few.ndjson", 1, (
        "big=count(*) filter (where qty > 5), w=sum(amount * qty) / sum(qty), a=bool_and(qty > 1), o=bool_or(qty > 8)",
        "count(*) filter (qty > 5) big, sum(amount * qty) / sum(qty) w, bool_and(qty > 1) a, bool_or(qty > 8) o")),
    "distinct-many": groups("narrow-many.ndjson", ("d=distinct:$page", "count(distinct $page) d")),
    "distinct-long": Job("narrow-long.ndjson", "ewindow -k qty -a d=distinct:k EVENTS",
                         "select qty, count(distinct k) d from EVENTS group by qty"),
    "median-many": groups("narrow-many.csv", MEDIAN),
    "percentiles-few": groups("narrow-few.ndjson", ("a=p50:$amount,b=p99:$amount",
                                                    "quantile_cont($amount, 0.5) a, quantile_cont($amount, 0.99) b")),
    "estimates": tumble("narrow-few.ndjson", 60, (
        "n=count(*), d=approx_count_distinct(id), q=approx_quantile(amount, 0.9)",
        "count(*) n, approx_count_distinct(id) d, approx_quantile(amount, 0.9) q"))._replace(unchecked=("d", "q")),
    "collect": tumble("narrow-many.ndjson", 60, ("c=collect:$qty", "list($qty order by ts) c")),
    "increase": Job(
        "narrow-few.ndjson", "ewindow -t ts -k k --tumble 1m --delay 2s -a i=increase:amount EVENTS",
        """select k, time_bucket(interval 1 minute, ts) window_start, window_start + interval 1 minute window_end,
               sum(if(amount < previous, amount, coalesce(amount - previous, 0))) i
           from (select k, ts, amount, lag(amount) over (partition by k order by ts) previous from EVENTS)
           group by 1, 2"""),
}


def newest(input: str) -> Job:
    return Job(input, "ededup-upsert -k $k --order ts EVENTS",
               "select unnest(arg_max(e, ts)) from EVENTS e group by $k")


def scd2(input: str) -> Job:
    return Job(input, "ededup-upsert -k k -t ts --scd2 EVENTS",
               "select *, ts valid_from, lead(ts) over (partition by k order by ts) valid_to from EVENTS")


MERGES = {
    "last-wide": newest("wide-many.ndjson"),
    "last-nested": newest("nested-many.ndjson"),
    "last-long": newest("narrow-long.ndjson"),
    "first": Job("narrow-many.csv", "ededup-upsert -k k --merge first EVENTS",
                 "select unnest(arg_min(e, id)) from EVENTS e group by k"),
    "partial": Job("narrow-many.ndjson", "ededup-upsert -k k --order ts --merge partial EVENTS",
                   "select arg_max(columns(*), ts) from EVENTS group by k"),
    "partial-wide": Job("wide-many.ndjson", "ededup-upsert -k k --order ts --merge partial EVENTS",
                        "select arg_max(columns(*), ts) from EVENTS group by k"),
    "aggregate": Job("narrow-many.ndjson",
                     "ededup-upsert -k k --order ts --merge aggregate -a sum:amount,max:qty EVENTS",
                     """select k, arg_max(id, ts) id, max(ts) ts, arg_max(page, ts) page, sum(amount) amount,
                        max(qty) qty from EVENTS group by k"""),
    "changes": Job("narrow-many.ndjson", "ededup-upsert -k k --changes EVENTS",
                   "select *, if(id = min(id) over (partition by k), 'c', 'u') _op from EVENTS"),
    "history": Job("narrow-long.ndjson", "ededup-upsert -k k -t ts --history EVENTS",
                   "select *, if(id = min(id) over (partition by k), 'c', 'u') _op, ts valid_from from EVENTS"),
    "scd2": scd2("narrow-many.ndjson"),
    "scd2-wide": scd2("wide-many.ndjson"),
}


def lookup(input: str, how: str, options: str = "") -> Job:
    return Job(input, f"ejoin -k k --how {how} {options} -w OWNERS EVENTS",
               f"from EVENTS e {how} join OWNERS o using (k)")


def interval(input: str, options: str) -> Job:
    return Job(input,
               f"ejoin -k k -t ts --right-time rated_at --between 0s,10m --how inner {options} -w RATINGS EVENTS",
               """select e.*, rated_at, rating from EVENTS e join RATINGS r
                  on e.k = r.k and rated_at between ts and ts + interval 10 minute""")


def asof(input: str, options: str, comparison: str) -> Job:
    return Job(input, f"easof-join -k $k --right-key k -t ts --right-time rated_at {options} -w RATINGS EVENTS",
               f"""select e.*, rated_at, rating from EVENTS e asof left join RATINGS r
                   on e.$k = r.k and ts {comparison} rated_at""")


JOINS = {
    "join-left": lookup("narrow-few.csv", "left"),
    "join-inner": lookup("wide-many.ndjson", "inner"),
    "join-right": lookup("narrow-many.ndjson", "right"),
    "join-full": lookup("narrow-long.ndjson", "full"),
    "join-semi": lookup("narrow-many.ndjson", "semi"),
    "join-anti": lookup("narrow-long.ndjson", "anti"),
    "join-large": Job("narrow-many.ndjson", "ejoin -k id --take qty --prefix new_ -w REVISED EVENTS",
                      "select e.*, r.qty new_qty from EVENTS e left join REVISED r using (id)"),
    "join-shuffle": lookup("narrow-many.ndjson", "left", "--strategy shuffle"),
    "interval": interval("narrow-many.ndjson", ""),
    "interval-stream": interval("narrow-many.ndjson", "--delay 2s"),
    "asof-forward": asof("nested-many.ndjson", "--direction forward", "<="),
    "asof-stream": asof("narrow-few.ndjson", "--delay 2s", ">="),
}

ROW = "struct(id bigint, ts varchar, k varchar, page varchar, amount double, qty bigint)"
FLAT_ROW = "id: bigint, ts: varchar, k: varchar, page: varchar, amount: double, qty: bigint"
ROW_FIELDS = "{id: id, ts: ts, k: k, page: page, amount: amount, qty: qty}"


def replay(file: str, source: str, row: str, position: str, is_delete: str, key: str = "r.k") -> Job:
    """The other arguments are SQL. `source` reads the file, which it calls LOG."""
    return Job(file.partition("-")[2], f"ecdc-apply -k k {file}", f"""
        select unnest(newest.r) from (select arg_max({{r: r, is_delete: {is_delete}}}, {position}) newest
            from (select *, {row} r from {source.replace("LOG", repr(file))}) group by {key})
        where not newest.is_delete""")


def ndjson_log(columns: str) -> str:
    return f"read_ndjson(LOG, columns = {{{columns}}})"


def csv_log(columns: str) -> str:
    return f"read_csv(LOG, header = true, auto_detect = false, columns = {{{columns}}})"


DEBEZIUM = ndjson_log(f"op: varchar, before: 'struct(k varchar)', after: '{ROW}', "
                      "source: 'struct(lsn bigint, ts_ms bigint)'")
TEST_DECODING = r"""(select row_number() over () line_number, regexp_extract(line,
        '^table public.events: (\w+): k\[text\]:''([^'']*)''(?: id\[bigint\]:(\S+) ts\[text\]:''([^'']*)''' ||
        ' amount\[numeric\]:(\S+) qty\[integer\]:(\S+))?', ['op', 'k', 'id', 'ts', 'amount', 'qty']) parts
    from read_csv(LOG, header = false, auto_detect = false, quote = '', delim = '\t', columns = {line: varchar})
    where line like 'table %')"""

LOGS = {
    "debezium": replay("debezium-narrow-long.ndjson", DEBEZIUM, "after", "source.lsn", "op = 'd'",
                       key="coalesce(after.k, before.k)"),
    "debezium-scd2": Job("narrow-many.ndjson", "ecdc-apply -k k --scd2 debezium-narrow-many.ndjson", f"""
        select unnest(after), epoch_ms(source.ts_ms) valid_from,
            lead(valid_from) over (partition by coalesce(after.k, before.k) order by source.lsn) valid_to
        from {DEBEZIUM.replace("LOG", "'debezium-narrow-many.ndjson'")} qualify op <> 'd' or valid_to < valid_from"""),
    "wal2json": replay(
        "wal2json-narrow-many.ndjson",
        "(from " + ndjson_log("""action: varchar, lsn: varchar, columns: 'struct(value varchar)[]',
            identity: 'struct(value varchar)[]'""") + " where action in ('I', 'U', 'D'))",
        """{id: columns[1].value::bigint, ts: columns[2].value, k: coalesce(columns[3].value, identity[1].value),
            page: columns[4].value, amount: columns[5].value::double, qty: columns[6].value::bigint}""",
        "('0x' || split_part(lsn, '/', 1))::bigint * 4294967296 + ('0x' || split_part(lsn, '/', 2))::bigint",
        "action = 'D'"),
    "test-decoding": replay(
        "test_decoding-narrow-many.txt", TEST_DECODING,
        """{k: parts.k, id: try_cast(parts.id as bigint), ts: parts.ts, amount: try_cast(parts.amount as double),
            qty: try_cast(parts.qty as bigint)}""", "line_number", "parts.op = 'DELETE'"),
    "maxwell": replay("maxwell-narrow-many.ndjson", ndjson_log(f"type: varchar, position: varchar, data: '{ROW}'"),
                      "data", "split_part(position, ':', 2)::bigint", "type = 'delete'"),
    "canal": replay("canal-narrow-many.ndjson", ndjson_log(f"type: varchar, es: bigint, data: '{ROW}[]'"),
                    "unnest(data)", "es", "type = 'DELETE'"),
    "ogg": replay("ogg-narrow-few.ndjson",
                  ndjson_log(f"op_type: varchar, pos: varchar, before: 'struct(k varchar)', after: '{ROW}'"),
                  "after", "pos", "op_type = 'D'", key="coalesce(after.k, before.k)"),
    "dms": replay("dms-narrow-many.csv", csv_log(f"Op: varchar, {FLAT_ROW}, sequence: varchar"),
                  ROW_FIELDS, "sequence", "Op = 'D'"),
    "fivetran": replay("fivetran-narrow-many.csv", csv_log(f"{FLAT_ROW}, deleted: boolean, synced: timestamp"),
                       ROW_FIELDS, "synced", "deleted"),
    "etide-log": replay("etide-narrow-many.ndjson", ndjson_log(f"{FLAT_ROW}, _op: varchar"),
                        ROW_FIELDS, "id", "_op = 'd'"),
}


def difference(input: str) -> Job:
    return Job(input, "ediff -k id EVENTS REVISED", """
        select unnest(if(b.id is null, a, b)),
            case when a.id is null then 'c' when b.id is null then 'd' else 'u' end _op
        from EVENTS a full join REVISED b on a.id = b.id where a is distinct from b""")


def over(input: str, options: str, frame: str, aggregates: tuple[str, str]) -> Job:
    ours, theirs = aggregates
    return Job(input, f"eover -t ts -k $k {options} -a '{ours}' EVENTS",
               f"select *, {theirs} from EVENTS window w as (partition by $k order by ts {frame})")


OTHERS = {
    "diff": difference("narrow-many.csv"),
    "diff-wide": difference("wide-many.ndjson"),
    "diff-nested": difference("nested-many.ndjson"),
    "salt": Job("narrow-skewed.ndjson", "esalt -k k -n 16 EVENTS", """
        with events as materialized (from EVENTS),
            hot as (select k, ceil(count(*) * 16 / (select count(*) from events))::int salts from events
                    group by k having salts > 1)
        select events.*, coalesce(id % salts, 0) _salt, (hash(k) % 16 + _salt) % 16 _partition
        from events left join hot using (k)""", unchecked=("_salt", "_partition")),
    "over-range": over("narrow-few.ndjson", "--range 10m", "range interval 10 minute preceding",
                       ("m=mean:$amount,hi=max:$amount", "avg($amount) over w m, max($amount) over w hi")),
    "over-rows": over("wide-many.ndjson", "--rows all", "rows unbounded preceding",
                      ("total=sum($amount)", "sum($amount) over w total")),
    "over-lag": over("nested-many.ndjson", "", "",
                     ("previous=lag($amount), n=row_number()", "lag($amount) over w previous, row_number() over w n")),
    "over-stream": over("narrow-long.ndjson", "--range 1h --delay 2s", "range interval 1 hour preceding",
                        (SUMS[0], "count(*) over w n, sum($amount) over w s")),
    "filter": Job("wide-many.ndjson", "eselect --where 'qty > 4' --set 'total=amount * qty' --fields id,k,total EVENTS",
                  "select id, k, amount * qty total from EVENTS where qty > 4", is_ordered=True),
    "convert": Job("narrow-many.csv", "eselect --rename visitor=k --drop page --to ndjson EVENTS",
                   "select id, ts, k visitor, amount, qty from EVENTS", is_ordered=True),
    "sort": Job("narrow-many.ndjson", "eselect --sort 'amount desc,id' EVENTS",
                "from EVENTS order by amount desc, id", is_ordered=True),
    "sort-long": Job("narrow-long.ndjson", "eselect --sort k,ts EVENTS", "from EVENTS order by k, ts", is_ordered=True),
    "top": Job("narrow-many.csv", "eselect --sort 'amount desc,id' --limit 100 EVENTS",
               "from EVENTS order by amount desc, id limit 100", is_ordered=True),
    "top-by-key": Job("narrow-many.ndjson", "eselect -k k --sort 'ts desc' --limit 3 EVENTS",
                      "select unnest(arg_max(e, ts, 3), recursive := true) from EVENTS e group by k"),
}

JOBS = WINDOWS | AGGREGATES | MERGES | JOINS | LOGS | OTHERS
