"""The columns of a Parquet file, with their types named as --schema names them."""

import re
from typing import Any

PLAIN = {"BOOLEAN": "boolean", "INT32": "integer", "INT64": "long", "INT96": "timestamp", "FLOAT": "float",
         "DOUBLE": "double"}
ANNOTATED = {
    "STRING": "string", "ENUM": "string", "JSON": "json", "DATE": "date", "UUID": "uuid", "FLOAT16": "float",
    "UNKNOWN": "string", "INTEGER(8,true)": "byte", "INTEGER(16,true)": "short", "INTEGER(8,false)": "long",
    "INTEGER(16,false)": "long", "INTEGER(32,false)": "long", "INTEGER(64,false)": "ubigint",
}
MOST_DIGITS = 38


def quoted(name: str) -> str:
    """A name, for --schema or an expression."""
    return '"' + name.replace('"', '""') + '"'


def annotation_of(column: Any) -> str:
    annotation = column.getLogicalTypeAnnotation()
    return str(annotation.toString()) if annotation else ""


def simple_type(column: Any) -> str:
    annotation = annotation_of(column)
    unit = "_ns" if "NANOS" in annotation else ""
    if decimal := re.fullmatch(r"DECIMAL\((\d+),\d+\)", annotation):
        return annotation.lower() if int(decimal[1]) <= MOST_DIGITS else "string"
    if annotation.startswith("TIMESTAMP("):
        return ("timestamp" if "true" in annotation else "timestamp_ntz") + unit
    if annotation.startswith("TIME("):
        return "time" + unit
    return ANNOTATED.get(annotation, PLAIN.get(str(column.getPrimitiveTypeName().name()), "binary"))


def element_type(column: Any) -> str:
    """The type of one value of the column, whether or not it is repeated."""
    if column.isPrimitive():
        return simple_type(column)
    annotation, first = annotation_of(column), column.getType(0)
    if annotation in ("MAP", "MAP_KEY_VALUE"):
        return f"map<{', '.join(map(type_of, first.getFields()))}>"
    if annotation != "LIST":
        return f"struct<{', '.join(f'{quoted(each.getName())} {type_of(each)}' for each in column.getFields())}>"
    # Old writers repeated the element itself, with no group around it.
    is_old = first.isPrimitive() or first.getFieldCount() > 1 or re.fullmatch(r"array|.*_tuple", first.getName())
    return f"array<{element_type(first) if is_old else type_of(first.getType(0))}>"


def type_of(column: Any) -> str:
    is_repeated = column.getRepetition().name() == "REPEATED"
    return f"array<{element_type(column)}>" if is_repeated else element_type(column)


def columns(group: Any, prefix: str = "") -> dict[str, str]:
    """Of parquet-java's schema. The fields of a struct follow it, as dotted paths."""
    found = {}
    for column in group.getFields():
        name = prefix + column.getName()
        found[name] = type_of(column)
        if found[name].startswith("struct<"):
            found = columns(column, name + ".") | found
    return found
