"""Writes typed/, a folder of Parquet whose values are easy to spoil, or with an argument shows a folder's types."""

import sys
import uuid
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as arrow
import pyarrow.parquet as parquet


def table(first: int) -> arrow.Table:
    nested = arrow.struct([("a b", arrow.decimal128(5, 2)), ("tags", arrow.list_(arrow.string()))])
    return arrow.table({
        "id": arrow.array([first, first + 1, first + 2], arrow.int32()),
        "big": [2**63 - 1, -2**63, 2**53 + 1],
        "unsigned": arrow.array([2**64 - 1, 0, None], arrow.uint64()),
        "amount": arrow.array([Decimal("19.90"), Decimal("-0.10"), None], arrow.decimal128(12, 2)),
        "fine": arrow.array([Decimal("1e-18"), Decimal("9" * 20 + "." + "9" * 18), 0], arrow.decimal128(38, 18)),
        "real": [1e21, 0.1 + 0.2, float("nan")],
        "single": arrow.array([0.1, 3.5, None], arrow.float32()),
        "at": arrow.array([1772442000123456789, 1772442000123456788, 0], arrow.timestamp("ns", "Asia/Kolkata")),
        "clock": arrow.array([datetime(2026, 3, 29, 2, 30), datetime(1500, 1, 1), None], arrow.timestamp("us")),
        "day": [date(2026, 3, 2), date(1, 1, 1), None],
        "hour": [time(9, 30), None, time(0, 0, 0, 1)],
        "uuid": arrow.array([uuid.UUID(int=7).bytes, None, None], arrow.uuid()),
        "text": ["", None, 'é "1"\r\n\\N,č'],
        "bytes": [b"\r\n\xff1\0", b"", None],
        "": [1, 2, 3],
        "padded ": [4, 5, 6],
        "flag": [True, False, None],
        "nested": arrow.array([{"a b": Decimal("1.50"), "tags": ["", None]}, {}, None], nested),
        "map": arrow.array([[("k", 1)], [], None], arrow.map_(arrow.string(), arrow.int64())),
    })


if len(sys.argv) > 1:
    for schema in {parquet.read_schema(path).to_string(show_schema_metadata=False)
                   for path in Path(sys.argv[1]).rglob("*.parquet")}:
        print(schema)
else:
    for number, folder in enumerate(["", "a%2Fb & é", "__HIVE_DEFAULT_PARTITION__"]):
        Path(f"typed/zone={folder}").mkdir(parents=True)
        parquet.write_table(table(3 * number), f"typed/zone={folder}/part-0.parquet", row_group_size=2)
