"""The sweep's inputs. DuckDB makes them from hashes of the row number n, so they are the same each time.

A file is named KIND-SHAPE-KEYS.ENDING, as in events-wide-long.ndjson. KIND is one of TABLES, or a log's dialect.
"""

import csv
import re
import subprocess
from functools import cache
from pathlib import Path

FILE_NAME = re.compile(r"\b([a-z0-9_]+)-(narrow|wide|nested)-(few|many|long|skewed)\.(ndjson|csv|txt)\b")

# The share of the sweep's rows that a file has, so that the files are of about one size.
SHAPE_SHARES = {"narrow": 1.0, "nested": 0.5, "wide": 0.2}
LOG_SHARE = 0.5
CHANGES_IN_TRANSACTION = 5

MACROS = """
    create macro draw(n, field, choices) as (hash(hash(n) // 64 + field) % choices)::bigint;
    create macro moment(ms) as make_timestamp((1767225600000 + ms) * 1000);
    create macro iso(ms) as strftime(moment(ms), '%Y-%m-%dT%H:%M:%S.%gZ');
    create macro lsn(n) as printf('%X/%X', (4096 + n * 104) // 4294967296, (4096 + n * 104) % 4294967296);"""

# A hundred events a second, up to 1.3 seconds out of order. No two have the same time, so no answer rests on a tie.
TIME = "iso(10 * (n // 128 * 128 + n * 37 % 128))"
PAGE = "['/', '/cart', '/search?q=blue+kettle', '/item/5120', '/checkout/pay', '/aide/délais'][1 + draw(n, 2, 7)]"
AMOUNT = "draw(n, 3, 50000) / 100"
FILLERS = ("draw(n, {0}, 100000) count{0}", "'label ' || draw(n, {0}, 5000) label{0}",
           "draw(n, {0}, 10000) / 100 price{0}", "draw(n, {0}, 2) = 0 flag{0}")
NARROW = f"n id, {TIME} ts, k, {PAGE} page, {AMOUNT} amount, qty"
SHAPES = {
    "narrow": NARROW,
    "wide": ", ".join([NARROW, *(FILLERS[field % 4].format(field) for field in range(10, 44))]),
    "nested": f"""n id, {TIME} ts, {{k: k, device: {{os: 'linux', screen: [1920, 1080]}}}} visitor,
        {{page: {PAGE}, amount: {AMOUNT}, qty: qty, items: list_transform(range(1 + draw(n, 5, 3)),
            lambda item: {{sku: 'sku-' || draw(n, 6 + item, 9000), units: item + 1}})}} basket""",
}
KEY_TEXTS = {
    "few": "'shop-' || key",
    "many": "'u' || key",
    "skewed": "'u' || key",
    "long": "'https://shop.example.com/catalogue/kitchen/kettles/' || md5(key::varchar) || '?source=newsletter'",
}


def duckdb(sql: str) -> list[list[str]]:
    done = subprocess.run(["duckdb", "-csv", "-noheader", "-c", sql], check=True, stdout=subprocess.PIPE, text=True)
    return list(csv.reader(done.stdout.splitlines()))


def key_count(keys: str, rows: int) -> int:
    return 50 if keys == "few" else rows // 10 + 1


def numbered(keys: str, rows: int) -> str:
    """Of skewed keys, one has 40% of the rows."""
    key = f"draw(n, 1, {key_count(keys, rows)})"
    if keys == "skewed":
        key = f"if(draw(n, 0, 10) < 4, 0, {key})"
    return f"(select n, {key} as key, {KEY_TEXTS[keys]} k, 1 + draw(n, 4, 9) qty from range({rows}) numbers(n))"


def events(shape: str, keys: str, rows: int) -> str:
    return f"select {SHAPES[shape]} from {numbered(keys, rows)}"


def revised(shape: str, keys: str, rows: int) -> str:
    """The events a day later: 1% are new, 1% are gone and 5% have changed."""
    return f"""select {SHAPES[shape]} from (select * replace (qty + (draw(n, 50, 20) = 0)::int as qty)
        from {numbered(keys, rows)} where draw(n, 51, 100) > 0
        union all select * replace (n + {rows} as n) from {numbered(keys, rows)} where draw(n, 52, 100) = 0)"""


def owners(_: str, keys: str, rows: int) -> str:
    """One row for each key. A tenth of the events' keys are missing, and as many have no events."""
    count = key_count(keys, rows)
    return f"""select {KEY_TEXTS[keys]} k, 'Name ' || key as name, 't' || draw(key, 7, 5) tier
        from range({count // 10}, {count + count // 10}) numbers(key) order by hash(key)"""


def ratings(_: str, keys: str, rows: int) -> str:
    """One for every five events, in time order. None is at an event's time, or as far from one as another is."""
    return f"""select k, iso(n * 50 + 3) rated_at, draw(n, 8, 500) / 100 rating
        from (select n, draw(n, 9, {key_count(keys, rows)}) as key, {KEY_TEXTS[keys]} k
              from range({rows // 5}) numbers(n))"""


TABLES = {"events": events, "revised": revised, "owners": owners, "ratings": ratings}


def transaction(begin: str, change: str, commit: str) -> str:
    return f"concat_ws(chr(10), if(is_first, {begin}, null), {change}, if(is_last, {commit}, null))"


def wal2json_mark(action: str) -> str:
    return f"""to_json({{action: '{action}', xid: xid, timestamp: moment(xid) || '+00',
        lsn: lsn((xid + 1) * {CHANGES_IN_TRANSACTION})}})::varchar"""


def wal2json_columns(**types: str) -> str:
    columns = (f"{{name: '{name}', type: '{kind}', value: to_json(r.{name})}}" for name, kind in types.items())
    return f"[{', '.join(columns)}]"


WAL2JSON_HEAD = """action: ['I', 'U', 'D'][op], xid: xid, timestamp: moment(xid) || '+00', lsn: lsn(n),
    schema: 'public', "table": 'events', pk: [{name: 'k', type: 'text'}]"""
WAL2JSON_KEY = wal2json_columns(k="text")
WAL2JSON_ROW = wal2json_columns(id="bigint", ts="text", k="text", page="text", amount="numeric", qty="integer")

# What each dialect writes for the row r. The op is 1 for an insert, 2 for an update and 3 for a delete.
LOG_COLUMNS = {
    "debezium": """if(op = 3, r, null) as before, if(op = 3, null, r) as after, {connector: 'postgresql',
        ts_ms: epoch_ms(moment(n)), db: 'shop', schema: 'public', "table": 'events', txId: xid,
        lsn: 4096 + n * 104} as source, ['c', 'u', 'd'][op] op, epoch_ms(moment(n + 7)) ts_ms""",
    "maxwell": """'shop' as database, 'events' "table", ['insert', 'update', 'delete'][op] as type,
        epoch_ms(moment(n)) // 1000 ts, n xid, true as commit, 'bin.000001:' || (4096 + n * 104) as position,
        1 server_id, r as data""",
    "canal": """[{id: r.id::varchar, ts: r.ts, k: r.k, page: r.page, amount: r.amount::varchar,
        qty: r.qty::varchar}] as data, 'shop' as database, epoch_ms(moment(n)) es, false isDdl, ['k'] pkNames,
        'events' "table", epoch_ms(moment(n + 7)) ts, ['INSERT', 'UPDATE', 'DELETE'][op] as type""",
    "ogg": """'SHOP.EVENTS' "table", ['I', 'U', 'D'][op] op_type, moment(n) op_ts, printf('%020d', n) pos,
        ['k'] primary_keys, if(op = 3, r, null) as before, if(op = 3, null, r) as after""",
    "dms": "['I', 'U', 'D'][op] Op, unnest(r), printf('2026010100000000%019d', n) AR_H_CHANGE_SEQ",
    "fivetran": "unnest(r), op = 3 _fivetran_deleted, iso(n) _fivetran_synced",
    "etide": "unnest(r), ['c', 'u', 'd'][op] _op",
}
# These mark their transactions, so they are written as lines of text.
LOG_LINES = {
    "wal2json": transaction(
        wal2json_mark("B"),
        f"""if(op = 3, to_json({{{WAL2JSON_HEAD}, identity: {WAL2JSON_KEY}}}),
            to_json({{{WAL2JSON_HEAD}, columns: {WAL2JSON_ROW}}}))::varchar""",
        wal2json_mark("C")),
    "test_decoding": transaction(
        "'BEGIN ' || xid",
        """'table public.events: ' || if(op = 3, format('DELETE: k[text]:''{}''', r.k), format(
            '{}: k[text]:''{}'' id[bigint]:{} ts[text]:''{}'' amount[numeric]:{} qty[integer]:{}',
            ['INSERT', 'UPDATE'][op], r.k, r.id, r.ts, r.amount, r.qty))""",
        "'COMMIT ' || xid"),
}


def log(dialect: str, shape: str, keys: str, rows: int) -> str:
    """Each event is a change to the row of its key. About one in ten is a delete."""
    return f"""
        with marked as (select id n, r, draw(id, 60, 10) = 0 and coalesce(draw(lag(id) over earlier, 60, 10) > 0, false)
                is_delete from ({events(shape, keys, rows)}) r window earlier as (partition by k order by id)),
            changes as (select n, r, n // {CHANGES_IN_TRANSACTION} xid, n % {CHANGES_IN_TRANSACTION} = 0 is_first,
                (n + 1) % {CHANGES_IN_TRANSACTION} = 0 or n + 1 = {rows} is_last,
                case when is_delete then 3 when lag(is_delete, 1, true) over (partition by r.k order by n) then 1
                    else 2 end op from marked)
        select {(LOG_COLUMNS | LOG_LINES)[dialect]} from changes order by n"""


def make(name: str, rows: int) -> None:
    if Path(name).exists():
        return
    kind, shape, keys, ending = FILE_NAME.findall(name)[0]
    rows = int(rows * SHAPE_SHARES[shape])
    query = TABLES[kind](shape, keys, rows) if kind in TABLES else log(kind, shape, keys, int(rows * LOG_SHARE))
    form = "csv" if ending == "csv" else "json"
    if kind in LOG_LINES:
        form = "csv, header false, quote '', escape ''"
    duckdb(f"{MACROS} copy ({query}) to 'part' (format {form})")
    Path("part").rename(name)


def columns_of(query: str) -> dict[str, str]:
    """Each column's name and type."""
    return {name: kind for name, kind, *_ in duckdb(f"{MACROS} from (describe {query})")}


def reader(path: str, is_csv: bool, columns: dict[str, str]) -> str:
    """The SQL that reads a file without guessing anything."""
    schema = ", ".join(f"'{name}': '{kind}'" for name, kind in columns.items())
    if is_csv:
        return f"read_csv('{path}', header = true, auto_detect = false, columns = {{{schema}}})"
    return f"read_ndjson('{path}', columns = {{{schema}}})"


@cache
def schema_of(kind: str, shape: str) -> dict[str, str]:
    columns = columns_of(TABLES[kind](shape, "few", 0))
    return columns | {name: "TIMESTAMP" for name in ("ts", "rated_at") if name in columns}


def with_schemas(sql: str) -> str:
    """Puts a reader in place of the name of each of TABLES. A query on a log says itself what it reads."""
    def replace(found: re.Match[str]) -> str:
        kind, shape, _, ending = found.groups()
        return reader(found[0], ending == "csv", schema_of(kind, shape)) if kind in TABLES else found[0]
    return FILE_NAME.sub(replace, sql)
