"""Rounds about etable. A table is compared by what the verbs read back and report."""
import expressions
from inputs import source
from normalise import TABLE
from options import computing, destination, running, start, zones
from records import Events, Json, Record
from script import Script, option, words

SCHEMAS = [
    "id long not null, ts timestamp, seen timestamp, user string, shop string, amount decimal(38,9), n long, "
    "note string, ok boolean",
    "id int, ts timestamp, seen string, user string, shop string, amount double, n float, note json, ok boolean",
]
RICH_COLUMNS = ", day date, tags array<short>, place struct<x byte, y string>, marks map<string,int>, raw binary"


class TableRound:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.events = Events(script, plain_times=True)
        self.schema = script.maybe(0.7, *SCHEMAS)
        self.is_rich = bool(self.schema) and script.chance(0.3)
        self.exactly_once = script.maybe(0.3, "--offset-field id --source shop", "--offset-field id --source none")

    def records(self) -> list[Record]:
        records = self.events.take()
        if self.is_rich:
            for number, record in enumerate(records):
                record.update(rich_values(number))
        return records

    def write(self, verb: str, options: str, records: list[Record], by_old: bool = False) -> None:
        script = self.script
        command = words(start(script, f"etable {verb} {TABLE}"), options, self.file_options(),
                        "--rejects unfit.ndjson" if script.has_awkward_values else "", source(script, records, True))
        script.run(command, by_old=by_old)
        if "--app" in options:
            script.run(command)

    def file_options(self) -> str:
        return words(self.script.maybe(0.4, "--mode merge-on-read", "--mode copy-on-write"),
                     self.script.maybe(0.3, "--compression zstd", "--compression snappy"))

    def create(self) -> None:
        script = self.script
        schema = option("--schema", self.schema + (RICH_COLUMNS if self.is_rich else "")) if self.schema else ""
        self.write(script.pick("append", "append", "replace", "merge -k id"),
                   words(schema, script.maybe(0.4, "--partition-by shop", "--partition-by shop,ok")),
                   self.records(), by_old=script.chance(0.3))

    def append(self) -> None:
        script = self.script
        options = script.maybe(0.5, f"--app loader --txn {len(script.steps)}", "--ignore-op",
                               "--add-columns --set 'twice=n * 2'", "--fields id,shop,amount", "--commit-every 1h")
        self.write("append", f"--app feed {self.exactly_once}" if self.exactly_once else options, self.records())

    def merge(self) -> None:
        script = self.script
        self.events.next_id = script.between(1, self.events.next_id)
        records = self.records()
        if script.chance(0.5):
            for record in records:
                record["_op"] = script.pick("c", "u", "u", "d")
        self.write("merge", words(script.pick("-k id", "-k id", "-k shop,user"),
                                  script.maybe(0.5, "--order ts", "--order amount,id"),
                                  script.maybe(0.15, f"--app merger --txn {len(script.steps)}")), records)

    def replace(self) -> None:
        part = self.script.pick("shop = 'web'", "n > 4")
        self.write("replace", self.script.maybe(0.7, words(option("--replace-where", part), option("--where", part)),
                                                "--allow-empty"), self.records())

    def delete(self) -> None:
        condition = self.script.pick("id % 4 = 0", "shop = 'north'", expressions.condition(self.script))
        self.script.run("etable delete", TABLE, option("--where", condition), self.file_options(),
                        self.script.maybe(0.5, "--stats deleted.json"))

    def upkeep(self) -> None:
        verb = self.script.pick("compact", "compact --compression zstd", "compact --where \"shop = 'web'\"",
                                "checkpoint", "restore --snapshot 0")
        self.script.run("etable", verb, TABLE)

    def read(self) -> None:
        script = self.script
        script.run("etable read", TABLE, running(script), computing(script), zones(script),
                   script.maybe(0.4, "--snapshot 0", "--as-of 2999-01-01"),
                   script.maybe(0.4, "--fields id,amount", "--fields note,ts,shop"), destination(script))

    def report(self) -> None:
        """Sizes in bytes are left out, since the log holds clock times and a file may be laid out otherwise."""
        script = self.script
        pruning = option("--where", script.pick("id > 20", "shop = 'web'", expressions.condition(script, 1)))
        script.run("etable read", TABLE, pruning, "--explain --fields status,rows")
        script.run("etable changes", TABLE, "--since", script.pick("-1", "0"), running(script),
                   script.maybe(0.4, "-k id"), script.maybe(0.4, "--version-field version"), destination(script))
        script.run("etable log", TABLE, script.maybe(0.3, "--to csv"))
        script.run("etable offsets", TABLE, script.maybe(0.2, "--app feed"))
        if script.chance(0.5):
            script.run("etable expire", TABLE, script.maybe(0.9, "--older-than 0s"), script.maybe(0.5, "--keep 2"),
                       script.maybe(0.3, "--dry-run"), "--fields reason | sort")
        script.run("etable info", TABLE, "--fields version,oldest_version,files,rows,deleted_rows,partition_by,mode,"
                   "features,schema")
        script.run("etable read", TABLE)


def rich_values(number: int) -> Record:
    return {"day": f"2024-02-{number % 29 + 1:02}", "tags": Json(f"[{number % 7},null]") if number % 3 else None,
            "place": Json(f'{{"x":{number % 100},"y":"p"}}'), "marks": Json(f'{{"k":{number}}}'), "raw": "AAEC"}


def tables(script: Script) -> None:
    table = TableRound(script)
    table.create()
    for _ in range(script.pick(2, 4, 4, 12)):
        script.pick(table.append, table.append, table.merge, table.merge, table.replace, table.delete, table.upkeep)()
        if script.chance(0.3):
            table.read()
    table.report()
