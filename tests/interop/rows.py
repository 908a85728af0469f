"""Rows from NDJSON and from the other engines, brought to one form in which they can be compared."""

import base64
import json
import struct
from collections import Counter
from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa

# The columns of types.ndjson. lake.bash has them as etable spells them.
TYPES = pa.schema({
    "id": pa.int64(), "flag": pa.bool_(), "tiny": pa.int8(), "small": pa.int16(), "medium": pa.int32(),
    "big": pa.int64(), "single": pa.float32(), "real": pa.float64(), "price": pa.decimal128(9, 2),
    "total": pa.decimal128(18, 4), "huge": pa.decimal128(38, 10), "day": pa.date32(),
    "at": pa.timestamp("us", "UTC"), "local": pa.timestamp("us"), "text": pa.string(), "bytes": pa.binary(),
    "list": pa.list_(pa.int64()), "pairs": pa.map_(pa.string(), pa.int32()),
    "nest": pa.struct({"grid": pa.list_(pa.list_(pa.string())),
                       "items": pa.list_(pa.struct({"day": pa.date32(), "price": pa.decimal128(9, 2)}))})})


def plain(value, kind):
    """A value from JSON or from an engine, as pyarrow takes and gives one of that type."""
    if value is None:
        return None
    if pa.types.is_struct(kind):
        if unknown := set(value) - {field.name for field in kind}:
            raise ValueError(f"unexpected fields: {sorted(unknown)}")
        return {field.name: plain(value.get(field.name), field.type) for field in kind}
    if pa.types.is_map(kind):
        pairs = value.items() if isinstance(value, dict) else (
            pair.values() if isinstance(pair, dict) else pair for pair in value)
        return [(plain(key, kind.key_type), plain(item, kind.item_type)) for key, item in pairs]
    if pa.types.is_list(kind):
        return [plain(item, kind.value_type) for item in value]
    if pa.types.is_floating(kind):
        return struct.unpack("f", struct.pack("f", float(value)))[0] if kind == pa.float32() else float(value)
    if pa.types.is_decimal(kind):
        digits = f"{Decimal(value):f}"
        return Decimal(digits.rstrip("0") if "." in digits else digits)
    if pa.types.is_timestamp(kind):
        time = datetime.fromisoformat(value) if isinstance(value, str) else value
        return time.astimezone(timezone.utc) if time.tzinfo else time
    if isinstance(value, str) and pa.types.is_date(kind):
        return date.fromisoformat(value)
    if isinstance(value, str) and pa.types.is_binary(kind):
        return base64.b64decode(value, validate=True)
    return value


def typed(rows, schema):
    kind = pa.struct(schema)
    return [plain(row, kind) for row in rows]


def load(path, schema):
    with open(path, "rb") as lines:
        return typed((json.loads(line, parse_float=Decimal) for line in lines), schema)


def differences(who, expected, got):
    """Lines that say how the rows differ, in any order. By their repr, so that NaN is NaN and -0.0 is not 0.0."""
    expected, got = Counter(map(repr, expected)), Counter(map(repr, got))
    return [f"{who}: {what} {row}" for what, rows in (("lacks", expected - got), ("has extra", got - expected))
            for row in list(rows.elements())[:5]]
