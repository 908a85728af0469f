#!/usr/bin/env bats
# How other producers' events add up, and what elineage says where lineage is not known.
# shellcheck disable=SC2016

load helpers

export ETIDE_TAGS=tags

# event TYPE RUN MINUTE INPUTS FACETS: an event of the job that writes db/report from these inputs.
event() {
    jq -nc --arg type "$1" --arg run "$2" --arg minute "$3" --arg inputs "$4" --argjson facets "${5:-null}" '
        {eventType: $type, eventTime: "2026-01-01T00:\($minute):00Z", producer: "https://example.com/p", run: {runId: $run},
         job: {namespace: "n", name: "copy"}, inputs: [$inputs | splits(" ") | select(. != "") | {namespace: "db", name: .}],
         outputs: [$facets | values | {namespace: "db", name: "report", facets: .}]}'
}

# contact_from COLUMN: facets which say that contact is this column of users.
contact_from() {
    echo '{"columnLineage":{"fields":{"contact":{"inputFields":[{"namespace":"db","name":"users","field":"'"$1"'"}]}}}}'
}

# dataset_event MINUTE NAME FACETS
dataset_event() {
    echo '{"eventTime":"2026-01-01T00:'"$1"':00Z","producer":"https://example.com/p","dataset":{"namespace":"db","name":"'"$2"'","facets":'"$3"'}}'
}

sources() {
    elineage upstream report:contact "$1" | jq -r .column
}

mask_report() {
    rows 'users:email pii' >tags
    rows "${1:-contact}" a@b | elineage mask --events events --dataset report "${@:2}"
}

@test "a run's events add up by their times, in any order of lines" {
    { event OTHER 1 01 users; event START 1 02 '' "$(contact_from name)"; event RUNNING 1 03 '' "$(contact_from email)"; event COMPLETE 1 04 '' '{}'; } >events
    for order in '1 2 3 4' '4 3 2 1' '3 1 4 2'; do
        for line in $order; do sed -n "${line}p" events; done | sources - | same email
    done
    mask_report | same contact '***'
}

@test "a later run replaces an earlier one's columns only if it completes and tells of them" {
    { event COMPLETE 2 05 users "$(contact_from email)"; event COMPLETE 1 01 users "$(contact_from name)"; } >events
    sources events | same email
    event COMPLETE 3 06 users '{}' >>events
    sources events 2>said | same email
    same <said
    { event START 4 07 users "$(contact_from name)"; event FAIL 4 08 ''; } >>events
    sources events | same email
    event START 5 09 users "$(contact_from phone)" >>events
    sources events | sort | same email phone
}

@test "what a failed run may have written is masked, and downstream says so" {
    { event COMPLETE 1 01 users "$(contact_from name)"; event START 2 02 users "$(contact_from email)"; event ABORT 2 03 ''; } >events
    mask_report | same contact '***'
    fails 0 'a run that failed may have written it to report' -- elineage downstream users:email events
    event COMPLETE 3 04 users "$(contact_from name)" >>events
    mask_report | same contact a@b
}

@test "a column of unknown origin is refused if a tag is on the job's inputs" {
    event COMPLETE 1 01 users '{}' >events
    fails 1 'no columnLineage' --trust -- mask_report
    fails 0 'report and what is made from it may be affected' -- elineage downstream users:email events
    mask_report contact --trust report | same contact a@b
    event COMPLETE 2 02 users "$(contact_from email)" >>events
    fails 1 'leaves the column out' -- mask_report other
    event COMPLETE 3 03 users '{"columnLineage":{"_deleted":true}}' >>events
    fails 1 'no columnLineage' -- mask_report
}

@test "a dataset's tags are replaced and deleted by later events" {
    tagged() { elineage tags "$1" | jq -r 'select(.dataset == "report") | .tag'; }
    unset ETIDE_TAGS
    { dataset_event 03 users '{"tags":{"tags":[{"key":"new","value":"true","field":"email"}]}}'
      dataset_event 02 users '{"tags":{"tags":[{"key":"old","value":"true","field":"email"}]}}'
      event COMPLETE 1 04 users "$(contact_from email)"; } >events
    tagged events | same new
    dataset_event 05 users '{"tags":{"_deleted":true}}' >>events
    fails 2 'no column has a tag' -- elineage tags events
}

# project FILTER: scans a manifest in which bad and worse do not parse, after this jq filter.
project() {
    jq -n 'def model($name; $code; $needs): {"model.p.\($name)": {resource_type: "model", $name, relation_name: $name,
            compiled_code: $code, depends_on: {nodes: $needs}}};
        {metadata: {dbt_schema_version: "dbt/manifest/v12.json"},
         sources: {"source.p.users": {resource_type: "source", relation_name: "users"}, "source.p.shops": {resource_type: "source", relation_name: "shops"}},
         nodes: (model("first"; "select email, id from users"; ["source.p.users"]) + model("bad"; "pivot {{ x }}"; ["model.p.first"])
            + model("next"; "select c from bad"; ["model.p.bad"]) + model("worse"; "pivot it"; ["model.p.next"])
            + model("apart"; "pivot it"; ["source.p.shops"]) + model("alone"; "pivot it"; []))} | '"${1:-.}" >manifest.json
    elineage scan manifest.json --rejects rejects -o events 2>scanned
}

affected() {
    elineage downstream "$1" events 2>&1 >/dev/null | sed -nE 's/^elineage[a-z ]*: ([^ ]+) and what is made from it may be affected.*/\1/p'
}

@test "downstream names each model that did not parse and may be affected" {
    project
    affected users:email | same bad worse
    affected shops:anything | same apart
    # The first release's events do not say what such a model reads.
    jq -c 'if .outputs[0].facets.etide_trace then .inputs = [] | del(.outputs[0].facets.etide_trace.inputsListed) else . end' events >old
    mv old events
    affected users:email | sort | same alone apart bad worse
}

@test "without a manifest, what such a statement reads is taken from its words" {
    rows 'create table users (id int, email text);' 'create view a as select * exclude (id) from shops s, users;' \
        'create view b as select extract(day from users) from shops qualify 1;' 'create view c as select 1 from (x join `a` on true);' >m.sql
    rows 'select * from {{ ref("c") }}' >d.sql
    elineage scan -q m.sql d.sql --rejects rejects -o events
    affected users:email | same a c d
}

@test "a tag on a whole model, or a key in meta, counts if it is about privacy" {
    unset ETIDE_TAGS
    masked() { rows email,id a@b,1 | elineage mask -q --events events --dataset first "$@" | tail -1; }
    project '.sources["source.p.users"].tags = ["pii", "nightly"]'
    masked | same '***,***'
    project '.sources["source.p.users"] += {tags: ["pii", "nightly"], columns: {email: {tags: ["pii"]}}} | .nodes["model.p.first"].tags = ["pii"]'
    masked | same '***,1'
    masked --tag nightly | same '***,***'
    project '.sources["source.p.users"].columns = {email: {meta: {contains_pii: true}}, id: {meta: {contains_pii: false, key: true}}}'
    masked | same '***,1'
}

@test "a macro that may write gets a warning, and a hook of the whole run breaks what it names" {
    project '.macros["macro.p.copy"].macro_sql = "{% do run_query(\"insert into \" ~ t) %}" | .macros["macro.p.cents"].macro_sql = "100 * x"
        | .nodes["model.p.first"].depends_on.macros = ["macro.p.copy"] | .nodes["model.p.next"].depends_on.macros = ["macro.p.cents"]
        | .nodes["operation.p.end"] = {resource_type: "operation", compiled_code: "insert into audit select email from users"}'
    grep macro scanned | cut -d: -f2 | same ' model.p.first'
    affected users:email | grep -qx audit
}

broken() {
    rows 'create table t (a text, b text, at timestamp); create table u (c text);' "$@" | elineage scan 2>said |
        jq -r '.outputs[] | select(.facets.etide_trace.broken) | .name' | sort -u
}

@test "a trigger that may copy a value breaks its table, and one that keeps a time does not" {
    trigger() { broken 'create trigger g before insert on t for each row execute function f();' "create function f() returns trigger language plpgsql as \$\$ begin $1; return new; end \$\$;"; }
    trigger 'new.at := now(); new.a = lower(new.a)' | same
    same <said
    trigger 'new.b := new.a' | same t
    trigger 'select c into new.b from u' | same t
    trigger 'insert into u values (new.a)' | same u
    broken 'create trigger g before insert on t for each row execute function elsewhere();' | same t
    broken 'create trigger g after insert on t for each row execute function elsewhere();' | same
    grep -q '"elsewhere" writes is not followed' said
}

@test "EXECUTE, a function that was not scanned, and two spellings of a name get warnings" {
    broken "create procedure p(n text) language plpgsql as \$\$ begin execute format('insert into %I select a from t', n); end \$\$;"
    grep -q 'not followed' said
    broken 'select util.find(a) from t'
    grep -q '"find" is taken to read only its arguments' said
    rows 'create table t (a int); create view v as select a from public.t' | elineage scan -o events
    fails 0 't and public.t are taken for two' -- elineage downstream t:a events
}

@test "what is written through a view breaks every table under it" {
    broken 'create view v as with x as (select * from (select a from t) y) select a from x where a in (select c from u);' \
        'insert into v select c from u' | same t v
}

@test "a column that another scan's definition lacks is refused, as it is within one scan" {
    rows 'u:email pii' >tags
    elineage scan <<<'create table t as select id, email from u; create table o (id int, total int)' >defined
    elineage scan <<<'create view every as select * from t' >>defined
    read_by() {
        { cat defined; elineage scan <<<"create view v as $1" 2>/dev/null; } >events
        rows c a@b | elineage mask --events events --dataset v
    }
    for query in 'select mail as c from t' 'select mail as c from every' 'select id || mail as c from t' \
        'select mail || o.id as c from t, o' 'select mail as c from t union select mail from unscanned'; do
        fails 1 'broken at v' '"mail", which the scanned definition' -- read_by "$query"
    done
    elineage downstream u:email events 2>&1 | grep 'scanned definition'
    rows mail a@b | fails 1 'has no column "mail"' -- elineage mask --events events --dataset t
    rows mail a@b | fails 1 'has no column "mail"' -- elineage mask --events events --dataset every
    for query in 'select email as c from every' 'select email as c from t, o' 'select to_json(t) as c from t' \
        'select email || note as c from t, unscanned'; do
        read_by "$query" | same c '***'
    done
}

@test "a table that is only written or altered may have columns that no scan lists" {
    rows 't:note pii' >tags
    for sql in 'insert into t (id) select id from u' 'create table t (id int); alter table t add note text'; do
        { elineage scan <<<"$sql"; elineage scan <<<'create view v as select note, other from t'; } >events
        rows note,other a,b | elineage mask --events events --dataset v | same note,other '***,b'
    done
}
