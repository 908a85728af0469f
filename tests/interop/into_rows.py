"""Prints a table as deltalake or pyiceberg reads it, for PostgreSQL's jsonb_populate_record.

usage: into_rows.py delta|iceberg FOLDER
"""
import json
import sys
from pathlib import Path
from typing import Any


def read_delta(folder: str) -> list[dict[str, Any]]:
    from deltalake import DeltaTable
    table = DeltaTable(folder)
    table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)
    return table.to_pyarrow_table().to_pylist()


def read_iceberg(folder: str) -> list[dict[str, Any]]:
    from pyiceberg.table import StaticTable
    newest = max(Path(folder, "metadata").glob("v*.metadata.json"), key=lambda path: int(path.name[1:].split(".")[0]))
    return StaticTable.from_metadata(str(newest.resolve())).scan().to_arrow().to_pylist()


def spell(value: Any) -> Any:
    if value is None:
        return None
    return "\\x" + value.hex() if isinstance(value, bytes) else str(value)


for row in {"delta": read_delta, "iceberg": read_iceberg}[sys.argv[1]](sys.argv[2]):
    print(json.dumps({name: spell(value) for name, value in row.items()}))
