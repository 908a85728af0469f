"""A random history of a small database, and its change log in each dialect."""
from collections.abc import Callable
from dataclasses import dataclass

from records import AWKWARD_TEXTS, START, Json, Record, Value, cell, iso, json_array, json_object, json_value
from script import Script


@dataclass
class Change:
    table: str
    before: Record | None
    after: Record | None
    position: int
    time: int  # That of the commit, in milliseconds.

    def kind(self, insert: str, update: str, delete: str) -> str:
        if self.before is None:
            return insert
        return delete if self.after is None else update

    @property
    def row(self) -> Record:
        return self.after or self.before or {}


Transaction = list[Change]


def history(script: Script, tables: list[str], keys_change: bool) -> list[Transaction]:
    rows: dict[tuple[str, Value], Record] = {}
    keys, position = script.pick(4, 20, 300), 4096
    cities = ["Lyon", "Oslo", "it's", None] + (AWKWARD_TEXTS if script.has_awkward_values else [])
    transactions: list[Transaction] = []
    for number in range(script.pick(6, 20, 60, 150)):
        transactions.append([])
        for _ in range(script.between(1, 4)):
            table, key = script.pick(*tables), script.between(1, keys)
            before = rows.pop((table, key), None)
            if before and keys_change and script.chance(0.1):
                key = position
            after: Record | None = None
            if not before or script.chance(0.75):
                after = rows[table, key] = {"id": key, "city": script.pick(*cities),
                                            "spent": Json(f"{script.between(0, 99)}.50"),
                                            "at": iso((START + number) * 1000)}
            position += 16
            transactions[-1].append(Change(table, before, after, position, (START + number * 10) * 1000))
    return transactions


def nested(record: Record | None) -> Json | None:
    return None if record is None else json_object(record)


def lsn(position: int) -> str:
    return f"0/{position:X}"


def envelope(change: Change, place: Record) -> Json:
    origin = json_object({"db": "shop", "table": change.table, "ts_ms": change.time, **place})
    return json_object({"before": nested(change.before), "after": nested(change.after), "source": origin,
                        "op": change.kind("c", "u", "d"), "ts_ms": change.time + 500})


def debezium(change: Change) -> str:
    return envelope(change, {"connector": "postgresql", "schema": "public", "lsn": change.position})


def debezium_mysql(change: Change) -> str:
    place: Record = {"connector": "mysql", "file": "bin.000003", "pos": change.position, "row": 0, "server_id": 1}
    return envelope(change, place)


def debezium_with_schema(change: Change) -> str:
    columns = '[{"field":"id","type":"int32"},{"field":"at","type":"string","name":"io.debezium.time.ZonedTimestamp"}]'
    return f'{{"schema":{{"fields":[{{"field":"after","fields":{columns}}}]}},"payload":{debezium(change)}}}'


def debezium_flat(change: Change) -> str:
    return json_object({**change.row, "__op": change.kind("c", "u", "d"), "__table": change.table,
                        "__lsn": change.position, "__source_ts_ms": change.time,
                        "__deleted": change.kind("false", "false", "true")})


def kafka_message(change: Change, offset: int, payload: Value) -> str:
    return json_object({"topic": f"shop.public.{change.table}", "partition": 0, "offset": offset, "ts": change.time,
                        "key": f'{{"id":{change.row["id"]}}}', "payload": payload})


def kafka(change: Change) -> str:
    message = kafka_message(change, change.position, debezium(change))
    return message if change.after else message + "\n" + kafka_message(change, change.position + 1, None)


def mongo(change: Change) -> str:
    document = None if change.after is None else f'{{"_id":{change.row["id"]},{json_object(change.after)[1:]}'
    origin = json_object({"connector": "mongodb", "collection": change.table, "ts_ms": change.time,
                          "ord": change.position})
    return kafka_message(change, change.position,
                         json_object({"op": change.kind("c", "u", "d"), "after": document, "source": origin}))


def canal(change: Change) -> str:
    def as_texts(row: Record) -> Json:
        texts: Record = {name: None if value is None else "".join(cell(value)) for name, value in row.items()}
        return json_array([json_object(texts)])

    old = as_texts(change.before) if change.before and change.after else None
    return json_object({"database": "shop", "table": change.table, "es": change.time, "pkNames": Json('["id"]'),
                        "isDdl": False, "type": change.kind("INSERT", "UPDATE", "DELETE"),
                        "data": as_texts(change.row), "old": old})


def ogg(change: Change) -> str:
    return json_object({"table": f"SHOP.{change.table}", "op_type": change.kind("I", "U", "D"),
                        "op_ts": iso(change.time), "pos": f"{change.position:020}", "primary_keys": Json('["id"]'),
                        "before": nested(change.before), "after": nested(change.after)})


def dms(change: Change) -> str:
    return json_object({"data": nested(change.row), "metadata": json_object({
        "timestamp": iso(change.time), "record-type": "data", "operation": change.kind("insert", "update", "delete"),
        "schema-name": "public", "table-name": change.table})})


def dms_flat(change: Change) -> str:
    return json_object({"Op": change.kind("I", "U", "D"), **change.row, "AR_H_CHANGE_SEQ": f"{change.position:035}"})


def fivetran(change: Change) -> str:
    return json_object({**change.row, "_fivetran_deleted": change.after is None,
                        "_fivetran_synced": iso(change.time + change.position // 16)})


def etide(change: Change) -> str:
    return json_object({**change.row, "_op": change.kind("c", "u", "d")})


def maxwell(transaction: Transaction) -> list[str]:
    lines: list[str] = []
    for offset, change in enumerate(transaction):
        mark: Record = {"commit": True} if change is transaction[-1] else {"xoffset": offset}
        old: Record = {"old": nested(change.before)} if change.before and change.after else {}
        lines.append(json_object({
            "database": "shop", "table": change.table, "type": change.kind("insert", "update", "delete"),
            "ts": change.time // 1000, "xid": transaction[0].position, **mark,
            "position": f"bin.000003:{change.position}", "data": nested(change.row), **old}))
    return lines


def wal2json_2(transaction: Transaction) -> list[str]:
    def columns(row: Record) -> Json:
        return json_array([json_object({"name": name, "value": value}) for name, value in row.items()])

    last = transaction[-1]
    common: Record = {"xid": last.position, "timestamp": iso(last.time)}
    mark: Record = {**common, "lsn": lsn(last.position + 4), "nextlsn": lsn(last.position + 8)}
    lines: list[str] = [json_object({"action": "B", **mark})]
    for change in transaction:
        record: Record = {"action": change.kind("I", "U", "D"), **common, "lsn": lsn(change.position),
                          "schema": "public", "table": change.table, "pk": Json('[{"name":"id"}]')}
        if change.after:
            record["columns"] = columns(change.after)
        if change.before:
            record["identity"] = columns({"id": change.before["id"]})
        lines.append(json_object(record))
    return lines + [json_object({"action": "C", **mark})]


def wal2json_1(transaction: Transaction) -> list[str]:
    items = []
    for change in transaction:
        record: Record = {"kind": change.kind("insert", "update", "delete"), "schema": "public", "table": change.table}
        if change.after:
            record["columnnames"] = json_array([Json(json_value(name)) for name in change.after])
            record["columnvalues"] = json_array([Json(json_value(value)) for value in change.after.values()])
        if change.before:
            record["oldkeys"] = Json(f'{{"keynames":["id"],"keyvalues":[{change.before["id"]}]}}')
        items.append(json_object(record))
    last = transaction[-1]
    return [json_object({"nextlsn": lsn(last.position + 8), "timestamp": iso(last.time), "change": json_array(items)})]


def test_decoding(transaction: Transaction) -> list[str]:
    def column(name: str, value: Value) -> str:
        if name in ("id", "spent"):
            return f"{name}[numeric]:{value}"
        return f"{name}[text]:" + ("null" if value is None else "'" + cell(value).replace("'", "''") + "'")

    last = transaction[-1]
    lines = [f"BEGIN {last.position}"]
    for change in transaction:
        row = change.after or {"id": change.row["id"]}
        lines.append(f"table public.{change.table}: {change.kind('INSERT', 'UPDATE', 'DELETE')}: "
                     + " ".join(column(name, value) for name, value in row.items()))
    return lines + [f"COMMIT {last.position} (at {iso(last.time)[:19].replace('T', ' ')}+00)"]


def line_by_line(spell: Callable[[Change], str]) -> Callable[[Transaction], list[str]]:
    return lambda transaction: [spell(change) for change in transaction]


@dataclass
class Dialect:
    name: str
    spell: Callable[[Transaction], list[str]]
    options: str = "-k id"
    stop: str = ""  # A position early in the log, for --until-position.
    is_flat: bool = False  # It names no table, and only Fivetran's has times.
    keys_change: bool = False


DIALECTS = [
    Dialect("debezium", line_by_line(debezium), stop="4400", keys_change=True),
    Dialect("debezium", line_by_line(debezium_mysql), stop="bin.000003:4400", keys_change=True),
    Dialect("debezium", line_by_line(debezium_with_schema), stop="0/1200"),
    Dialect("debezium", line_by_line(debezium_flat), stop="4400"),
    Dialect("debezium", line_by_line(kafka), options="-k id --unwrap payload", stop="4400"),
    Dialect("debezium", line_by_line(mongo), options="--unwrap payload"),
    Dialect("wal2json", wal2json_1, stop="0/1200", keys_change=True),
    Dialect("wal2json", wal2json_2, options="", stop="0/1200", keys_change=True),
    Dialect("test-decoding", test_decoding),
    Dialect("maxwell", maxwell, stop="bin.000003:4400", keys_change=True),
    Dialect("canal", line_by_line(canal), options="", keys_change=True),
    Dialect("ogg", line_by_line(ogg), options="", keys_change=True),
    Dialect("dms", line_by_line(dms)),
    Dialect("dms", line_by_line(dms_flat), is_flat=True),
    Dialect("fivetran", line_by_line(fivetran), is_flat=True),
    Dialect("etide", line_by_line(etide), is_flat=True),
]
