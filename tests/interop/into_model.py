"""Runs ecdc-apply --into over a random history that is cut into runs anywhere, some of which come again.

After each run the table must have the rows that the history had at its last whole transaction.
usage: into_model.py DIALECT SEED TRANSACTIONS [OPTION...]
"""
import json
import random
import subprocess
import sys
from dataclasses import dataclass
from typing import Any, Callable, Optional

Row = dict[str, Any]
Rows = dict[int, Row]
TYPES = {"id": "integer", "n": "bigint", "body": "text"}


@dataclass
class Change:
    old: Optional[Row]
    new: Optional[Row]  # A truncate has neither.

    def keeps_body(self) -> bool:
        return bool(self.old and self.new and self.old["body"] == self.new["body"])


def change_rows(rows: Rows, pick: random.Random, serial: int, truncates: bool) -> Change:
    key, other = pick.randrange(12), pick.randrange(12)
    if truncates and pick.random() < 0.03:
        rows.clear()
        return Change(None, None)
    old = rows.pop(key, None)
    if old and pick.random() < 0.2:
        return Change(old, None)
    new = {"id": key, "n": serial, "body": old["body"] if old and pick.random() < 0.8 else f"large {serial}"}
    if old and other not in rows and pick.random() < 0.4:
        new["id"] = other
    rows[new["id"]] = new
    return Change(old, new)


def wal2json(number: int, changes: list[Change]) -> list[Row]:
    def columns(row: Row, names: list[str]) -> list[Row]:
        return [{"name": name, "type": TYPES[name], "value": row[name]} for name in names]

    common = {"xid": number, "timestamp": f"2026-03-02 09:00:00.{number:06}+00"}
    mark = {**common, "lsn": f"0/{number * 256 + 200:X}", "nextlsn": f"0/{number * 256 + 240:X}"}
    records = []
    for step, change in enumerate(changes):
        action = {(False, False): "T", (False, True): "I", (True, False): "D", (True, True): "U"}
        record = {"action": action[bool(change.old), bool(change.new)], **common,
                  "lsn": f"0/{number * 256 + step:X}", "schema": "s", "table": "t", "pk": [{"name": "id"}]}
        if change.new:
            record["columns"] = columns(change.new, ["id", "n"] if change.keeps_body() else list(TYPES))
        if change.old:
            record["identity"] = columns(change.old, ["id"])
        records.append(record)
    return [{"action": "B", **mark}, *records, {"action": "C", **mark}]


def maxwell(number: int, changes: list[Change]) -> list[Row]:
    records = []
    for step, change in enumerate(changes):
        kind = "update" if change.old else "insert"
        record = {"database": "s", "table": "t", "type": kind if change.new else "delete", "ts": 1772442000 + number,
                  "xid": number, "position": f"bin.1:{number * 256 + step}", "primary_key_columns": ["id"],
                  "data": change.new or change.old}
        if change.old and change.new:
            record["old"] = change.old
        records.append({**record, **({"commit": True} if step + 1 == len(changes) else {"xoffset": step})})
    return records


def debezium(number: int, changes: list[Change]) -> list[Row]:
    """Each transaction is one change. A change of key is a delete and an insert."""
    change = changes[0]
    source = {"schema": "s", "table": "t", "txId": number, "lsn": number * 256, "ts_ms": 1772442000000 + number}
    after = change.new and {**change.new, **({"body": "__debezium_unavailable_value"} if change.keeps_body() else {})}
    if not change.old:
        return [{"before": None, "after": after, "source": source, "op": "c" if after else "t"}]
    delete = {"before": {"id": change.old["id"]}, "after": None, "source": source, "op": "d"}
    if not after:
        return [delete]
    if after["id"] == change.old["id"]:
        return [{"before": None, "after": after, "source": source, "op": "u"}]
    return [delete, {"before": None, "after": after, "source": source, "op": "c"}]


def make_log(write: Callable[[int, list[Change]], list[Row]], pick: random.Random,
             transactions: int) -> tuple[list[str], list[Rows]]:
    """The lines, and the rows that the table should have after each."""
    rows: Rows = {}
    lines: list[str] = []
    expected: list[Rows] = []
    for number in range(1, transactions + 1):
        before = dict(rows)
        size = 1 if write is debezium else pick.randint(1, 7)
        changes = [change_rows(rows, pick, number * 10 + step, write is not maxwell) for step in range(size)]
        records = write(number, changes)
        if write is debezium and changes[0].old:
            del before[changes[0].old["id"]]
        lines += [json.dumps(record) + "\n" for record in records]
        expected += [before] * (len(records) - 1) + [dict(rows)]
    return lines, expected


def check_run(lines: list[str], expected: Rows, options: list[str]) -> None:
    subprocess.run(["ecdc-apply", "-q", "--into", "t", *options], input="".join(lines), text=True, check=True)
    read = subprocess.run(["etable", "read", "t"], capture_output=True)
    assert read.returncode == 0 or b"no table here" in read.stderr, read.stderr
    text = b"" if read.returncode else read.stdout
    rows = sorted((json.loads(line) for line in text.splitlines()), key=lambda row: row["id"])
    assert rows == [expected[key] for key in sorted(expected)], (rows, expected, lines)


def main() -> None:
    write = {"wal2json": wal2json, "maxwell": maxwell, "debezium": debezium}[sys.argv[1]]
    pick = random.Random(int(sys.argv[2]))
    lines, expected = make_log(write, pick, int(sys.argv[3]))
    options = sys.argv[4:] + (["-k", "id"] if write is debezium else [])
    reached = 0
    while reached < len(lines):
        start = reached if pick.random() < 0.6 else max(0, reached - pick.randint(1, 12))
        end = min(len(lines), start + pick.randint(1, 9))
        reached = max(reached, end)
        check_run(lines[start:end], expected[reached - 1], options)
    check_run(lines, expected[-1], options)


if __name__ == "__main__":
    main()
