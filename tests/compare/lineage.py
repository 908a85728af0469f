"""Rounds about elineage, over the events of other tools and of SQL."""
import json

import expressions
from inputs import write_records
from normalise import LINEAGE_FILE
from options import aggregates, destination, start
from records import Events
from script import Script, option, words

SELECTS = [
    "select * from {0}",
    "select id, lower(email) || name as email, name, amount * 2 as amount from {0} where amount > 1",
    "select a.id, b.email, a.name, b.amount from {0} a left join {1} b on a.id = b.id",
    "select min(id) as id, email, max(name) as name, sum(amount) as amount from {0} group by email",
    "with c as (select * from {0}) select * from c union all select * from {1}",
    "select id, case when email is null then name end as email, name, rank() over (order by amount) as amount from {0}",
    "select id, (select max(email) from {1}) as email, name, amount from {0} where id in (select id from {1})",
]


def ask(script: Script, first: str, last: str) -> None:
    script.run("elineage upstream", last, script.maybe(0.3, "--direct"), destination(script))
    script.run("elineage downstream", first, script.maybe(0.5, LINEAGE_FILE), script.maybe(0.3, "--direct"))
    script.run("elineage tags --tags tags.txt", script.maybe(0.3, "--tag pii"), destination(script))
    script.run("elineage graph", script.maybe(0.6, "--format mermaid", "--format dot", "-o graph.mmd", "--direct"))


def traced_tools(script: Script) -> None:
    script.traces_lineage = True
    script.has_bad_records = False
    events = Events(script, plain_times=True)
    left, right = (write_records(script, events.take(20)) for _ in range(2))
    script.write("tags.txt", f"{left}:user pii\n{left}:amount money\n{left}:note pii\n")
    first = words(script.pick("ewatermark -t ts", f"ejoin -k shop -w {right}", f"easof-join -k shop -t ts -w {right}",
                              "ededup-upsert -k user --order ts", "esalt -k shop -n 2"),
                  option("--set", f"label=user || {expressions.text(script)}"), left)
    script.run(first, "-o middle.ndjson", by_old=script.chance(0.3))
    script.pipe("ededup-upsert -k id middle.ndjson", f"ewindow -k label,shop {aggregates(script)} -o last.csv")
    ask(script, f"{left}:user", "last.csv:label")
    method = script.maybe(0.7, "--method null", "--method redact",
                          f"--method hash --key-file {script.write('key', 'a key for the comparison')}")
    script.run(start(script, "elineage mask --tags tags.txt"), method, script.maybe(0.3, "--tag pii"),
               script.maybe(0.3, f"--events {LINEAGE_FILE}"), destination(script),
               script.pick("last.csv", "middle.ndjson", "--dataset last.csv <last.csv", f"--trust {left} {left}"))
    script.pipe(first, words("elineage mask --tags tags.txt", method))


def write_manifest(script: Script) -> str:
    place = {"database": "db", "schema": "crm"}
    columns = {name: {"name": name, "index": index} for index, name in enumerate(("id", "email", "name", "amount"))}
    script.write("dbt/columns.json", json.dumps({"metadata": {"dbt_schema_version": "dbt/catalog/v1.json"},
                                                 "sources": {"source.p.people": {"columns": columns}}}))
    people = {**place, "resource_type": "source", "name": "people", "identifier": "people",
              "columns": {"email": {"name": "email", "tags": ["pii"]}}}
    view = {**place, "resource_type": "model", "name": "v", "alias": "v",
            "compiled_code": script.pick(*SELECTS).format("db.crm.people", "db.crm.people")}
    return script.write("dbt/manifest.json", json.dumps(
        {"metadata": {"dbt_schema_version": "dbt/manifest/v12.json"}, "sources": {"source.p.people": people},
         "nodes": {"model.p.v": view}}))


def scanned_sql(script: Script) -> None:
    script.traces_lineage = True
    relations = ["crm.people", "crm.leads"]
    statements = [f"create table {name} (id int, email text, name text, amount numeric)" for name in relations]
    for number in range(4):
        select = script.pick(*SELECTS).format(relations[-1], script.pick(*relations))
        statements.append(f"create {script.pick('table', 'view')} marts.m{number} as {select}")
        relations.append(f"marts.m{number}")
    statements.append(script.pick(
        "insert into crm.leads select * from crm.people",
        "update crm.leads l set name = p.email from crm.people p where p.id = l.id",
        "merge into crm.leads l using crm.people p on p.id = l.id when matched then update set email = p.name"))
    if script.has_bad_records:
        statements.append("create table marts.broken as select {{ column }} from crm.people")
    script.write("tags.txt", "crm.people:email pii\ncrm.people:amount money\n")
    script.run("elineage scan", script.maybe(0.3, "--namespace warehouse"), script.maybe(0.3, "-o events.ndjson"),
               script.maybe(0.8, "--rejects rejects.ndjson"), script.write("models.sql", ";\n".join(statements) + ";"),
               by_old=script.chance(0.2))
    ask(script, "crm.people:email", "marts.m3:email")
    if script.chance(0.4):
        script.run("elineage scan", script.maybe(0.7, "--catalog dbt/columns.json"), write_manifest(script))
