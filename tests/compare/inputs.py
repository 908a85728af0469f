"""The ways in which records reach a tool: formats, dialects, compression, and files or stdin."""
import gzip

from records import Json, Record, cell, delimited, json_object, ndjson
from script import Script, option, words

PLAIN_LAYOUTS = ["ndjson", "ndjson", "ndjson", "csv", "csv", "tsv", "ragged", "array", "windows"]
LAYOUT_OPTIONS = {
    "semicolons": "--delimiter ';' --decimal comma",
    "headless": "--header {header}",
    "titled": "--skip 2 --from csv",
    "nulls": "--null NA --null -",
    "totals": "--totals drop",
    "utf-16": "--encoding utf-16le",
    "wrapped": "--unwrap body",
    "commented": "--comment '#'",
    "unquoted": "--from tsv --quote none --escape backslash",
}
ENDINGS = {"ndjson": ".ndjson", "ragged": ".ndjson", "wrapped": ".ndjson", "utf-16": ".ndjson", "array": ".json",
           "tsv": ".tsv", "unquoted": ".tsv"}
BACKSLASHES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n"})


def ragged(script: Script, record: Record) -> Record:
    """The record without its nulls, and at times with its fields in another order."""
    names = [name for name in record if record[name] is not None]
    if script.chance(0.2):
        script.random.shuffle(names)
    return {name: record[name] for name in names}


def with_decimal_comma(record: Record) -> Record:
    return {name: value.replace(".", ",") if isinstance(value, Json) else value for name, value in record.items()}


def lay_out(script: Script, records: list[Record], layout: str) -> str:
    match layout:
        case "ndjson" | "utf-16":
            return ndjson(records)
        case "ragged":
            return ndjson([ragged(script, record) for record in records])
        case "array":
            return "[\n" + ",\n".join(json_object(record, ",\n  ") for record in records) + "\n]\n"
        case "wrapped":
            as_text = script.chance(0.5)
            bodies = [json_object(record) for record in records]
            return ndjson([{"via": "queue", "body": "".join(body) if as_text else body} for body in bodies])
        case "tsv":
            return delimited(records, "\t")
        case "windows":
            return "\ufeff" + delimited(records, ending="\r\n")
        case "semicolons":
            return delimited([with_decimal_comma(record) for record in records], ";")
        case "headless":
            return delimited(records).split("\n", 1)[1]
        case "titled":
            return "Sales report\nMarch\n" + delimited(records)
        case "commented":
            return "# exported\n" + delimited(records) + "# end\n"
        case "nulls":
            return delimited(records, null=script.pick("NA", "-"))
        case "totals":
            return delimited(records + [{next(iter(records[0])): "Total", "amount": 100}])
        case "unquoted":
            rows = [list(records[0])] + [[cell(value) for value in record.values()] for record in records]
            return "".join("\t".join(text.translate(BACKSLASHES) for text in row) + "\n" for row in rows)
    return delimited(records)


def with_broken_line(script: Script, text: str) -> str:
    lines = text.split("\n")
    broken = script.pick('{"id":', '{"id":1,}', "oops") if text.startswith("{") else "1,2,3,4,5,6,7,8,9,10,11,12"
    lines.insert(script.between(1, len(lines) - 1), broken)
    return "\n".join(lines)


def write_records(script: Script, records: list[Record], layout: str = "") -> str:
    """Writes one file and returns its name. Without a layout, it is one that needs no options."""
    layout = layout or script.pick(*PLAIN_LAYOUTS)
    text = lay_out(script, records, layout)
    if script.has_bad_records and layout != "array" and script.chance(0.5):
        text = with_broken_line(script, text)
    content = text.encode("utf-16le" if layout == "utf-16" else "utf-8")
    name = script.new_name("in", ENDINGS.get(layout, ".csv"))
    if script.chance(0.12):
        return script.write(name + ".gz", gzip.compress(content, 1, mtime=0))
    return script.write(name, content)


def deliver(script: Script, name: str) -> str:
    """The end of a command that reads this file in one way or another."""
    return script.pick(name, name, name, f"<{name}", f"- < <(cat {name})", option("--exec", f"cat {name}"))


def source(script: Script, records: list[Record], plain: bool = False) -> str:
    """The options and operands that give a tool these records. `plain` suits a tool with a second input."""
    layout = script.pick(*PLAIN_LAYOUTS) if plain or script.chance(0.7) else script.pick(*LAYOUT_OPTIONS)
    options = LAYOUT_OPTIONS.get(layout, "").format(header=",".join(records[0]))
    if len(records) < 6 or script.chance(0.8):
        return words(options, deliver(script, write_records(script, records, layout)))
    third = len(records) // 3
    parts = records[:third], records[third:2 * third], records[2 * third:]
    return words(options, *(write_records(script, part, layout) for part in parts))
