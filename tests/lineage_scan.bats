#!/usr/bin/env bats
# elineage scan: lineage events from SQL and from dbt.

load helpers
load lineage

# lineage SQL: its flows as the file m.sql, where a (id, x, y) and b (id, z) are known. Warnings go to ./warnings.
lineage() {
    echo 'create table a (id int, x int, y int); create table b (id int, z int)' >tables.sql
    printf '%s\n' "$1" >m.sql
    elineage scan m.sql tables.sql 2>warnings | flows
}

@test "the sample's email reaches the mailing list one hop at a time" {
    elineage scan models.sql | flows | grep -E 'email|address' | same \
        'staging.customers:address crm.customers.email:TRANSFORMATION' \
        'marts.customer_value:address staging.customers.address:IDENTITY' \
        'marts.mailing_list:recipient marts.customer_value.address:TRANSFORMATION marts.customer_value.name:TRANSFORMATION'
}

@test "an event is a job's, and names its datasets and their fields" {
    echo 'create table s.t (p int, "Q" int); select count(*) from s.t' | elineage scan --namespace dw |
        jq -c '[.run, .job.name, [.inputs[] | .namespace, .name], (.outputs[] | .namespace, .name, [.facets.schema.fields[].name])]' |
        same '[null,"dw:s.t in stdin",[],"dw","s.t",["p","Q"]]' '[null,"dw:stdin in stdin",["dw","s.t"],"dw","stdin",["count"]]'
}

@test "job names differ by statement, and outlast edits and a change of folder" {
    mkdir sql
    rows 'insert into t (p) select x from a;' 'insert into t (p) select z from b' | tee sql/one.sql >sql/two.sql
    elineage scan sql sql/one.sql | jq -r .job.name >before
    same "sql:t in $(pwd -P)/sql/"{one,two}.sql{,' #2'} <before
    sed -i '1i select 1 into u;' sql/one.sql
    (cd sql && elineage scan one.sql two.sql) | jq -r .job.name | tail -n +2 | cmp - before
}

@test "values bear by identity, transformation or aggregation, and only a count masks" {
    lineage 'select x, x + y as s, x::text as c, max(y) + 1 as m, count(y) as n, 1 as one from a' | same \
        'm:x a.x:IDENTITY' 'm:s a.x:TRANSFORMATION a.y:TRANSFORMATION' 'm:c a.x:TRANSFORMATION' \
        'm:m a.y:AGGREGATION' 'm:n a.y:AGGREGATION!' 'm:one'
}

@test "conditions, windows and an aggregate's order bear on their own column" {
    lineage 'select case id when 1 then x end as c, sum(x) filter (where y > 0) as f, array_agg(x order by y) as o,
        mode() within group (order by y) as g, lag(x) over w as l from a window v as (partition by id), w as (v order by y)' | same \
        'm:c a.id:CONDITIONAL a.x:TRANSFORMATION' 'm:f a.x:AGGREGATION a.y:CONDITIONAL' 'm:o a.x:AGGREGATION a.y:SORT' \
        'm:g a.y:AGGREGATION' 'm:l a.id:WINDOW a.x:TRANSFORMATION a.y:WINDOW'
}

@test "clauses bear on the rows; an alias comes first in ORDER BY, and last in GROUP BY" {
    lineage 'select y as x, z from a join b on a.id = b.id where y > 0 group by x, rollup (2) having count(z) > 1 order by x' |
        tail -1 | same 'm rows a.id:JOIN a.x:GROUP_BY a.y:FILTER a.y:SORT b.id:JOIN b.z:GROUP_BY b.z:FILTER'
    lineage 'select distinct on (k) x + 1 as k from a' | tail -1 | same 'm rows a.x:SORT'
}

@test "CTEs rename and shadow, and only those that are used bear on the rows" {
    lineage 'with a (k) as (select x from a where y > 0), unused as (select z from b where id > 0) select * from a' |
        same 'm:k a.x:IDENTITY' 'm rows a.y:FILTER'
}

@test "a recursive CTE is followed until nothing more flows" {
    lineage 'with recursive r (p, q, s) as (select 0, 0, x from a union all select q, s, 0 from r) select p from r' |
        same 'm:p a.x:IDENTITY'
}

@test "USING and NATURAL give one column, first; in an outer join it is the kept side's" {
    lineage 'select * from b natural join a' | same 'm:id a.id:IDENTITY b.id:IDENTITY' 'm:z b.z:IDENTITY' \
        'm:x a.x:IDENTITY' 'm:y a.y:IDENTITY' 'm rows a.id:JOIN b.id:JOIN'
    lineage 'select id, b.id as other from a left join b using (id)' | head -2 | same 'm:id a.id:IDENTITY' 'm:other b.id:IDENTITY'
}

@test "subqueries see outer columns, and their filters carry up" {
    lineage 'select (select max(z) from b where id = x) as top, l.* from a, lateral (select y + 1 as k) l
        where exists (select * from b where z = a.id) and y in (select z from b)' | same \
        'm:top b.z:AGGREGATION' 'm:k a.y:TRANSFORMATION' 'm rows a.id:FILTER a.x:FILTER a.y:FILTER b.id:FILTER b.z:FILTER'
}

@test "set operations match by position, and EXCEPT only filters" {
    lineage 'select x, y from a union select * from b except select id, 0 from a' |
        same 'm:x a.x:IDENTITY b.id:IDENTITY' 'm:y a.y:IDENTITY b.z:IDENTITY' 'm rows a.id:FILTER'
}

@test "VALUES and functions in FROM give columns" {
    lineage 'select v.*, e, j.value, n from a, lateral (values (x, 1), (y, 2)) v (k), unnest(array[id]) e,
        jsonb_each(to_jsonb(y)) with ordinality j (key, value, n)' | same 'm:k a.x:IDENTITY a.y:IDENTITY' 'm:column2' \
        'm:e a.id:TRANSFORMATION' 'm:value a.y:TRANSFORMATION' 'm:n'
}

@test "columns have PostgreSQL's default names" {
    echo 'select t.x::text, 1::int, pg_catalog.lower(y), 1 + 1, case when true then 1 end, coalesce(1), nullif(1, 2), least(1),
        current_date, localtime(2), array[1], row(1), exists (select), (select z), (t.p).q[1] from t' | elineage scan |
        jq -r '[.outputs[].facets.schema.fields[].name] | join(" ")' |
        same 'x int4 lower ?column? case coalesce nullif least current_date localtime array row exists z q'
}

@test "an unknown star passes every column on, and names resolve through it" {
    lineage 'create view v as select *, lower(e) as f from s.u; create view w as select g, f, to_json(t) as j from (select * from v) t;
        select row_to_json(a.*) as j, u as k from a, u' | same 'v:* s.u.*:IDENTITY' 'v:f s.u.e:TRANSFORMATION' 'w:g v.g:IDENTITY' \
        'w:f v.f:IDENTITY' 'w:j v.*:TRANSFORMATION v.f:TRANSFORMATION' 'm:j a.*:TRANSFORMATION' 'm:k u.*:TRANSFORMATION'
    same <warnings
}

@test "a name that could be in several relations goes to each, with a warning" {
    lineage $'select x,\n e from a, u, v' | same 'm:x a.x:IDENTITY' 'm:e u.e:IDENTITY v.e:IDENTITY'
    grep -q 'm.sql:2: "e" could be in several.*qualify' warnings
}

@test "an earlier alias, which other engines allow, is followed unless a column surely has the name" {
    lineage 'select x + 1 as k, k as l, x as y, y as w from a' | grep '^m:[lw]' | same 'm:l a.x:TRANSFORMATION' 'm:w a.y:IDENTITY'
    lineage 'select e as k, k as l, -f as f, f as g from u' | grep '^m:[lg]' | same 'm:l u.e:IDENTITY u.k:IDENTITY' 'm:g u.f:IDENTITY'
}

@test "a partition and its parent show each other's rows" {
    lineage 'create table p partition of b default' | same 'p:id b.id:IDENTITY' 'p:z b.z:IDENTITY' 'b:id p.id:IDENTITY' 'b:z p.z:IDENTITY'
    lineage 'alter table b attach partition p default' | sort | same 'b:* p.*:IDENTITY' 'p:id b.id:IDENTITY' 'p:z b.z:IDENTITY'
    lineage 'alter table b inherit p' | same 'p:id b.id:IDENTITY' 'p:z b.z:IDENTITY'
}

@test "a scanned function that is written as a column reads the whole row" {
    lineage 'create function label(u) returns text language sql as $$ select z from b $$; select u.label from u' |
        same 'm:label b.*:TRANSFORMATION u.*:TRANSFORMATION'
}

@test "what cannot be known is marked broken, with a warning" {
    local sql
    for sql in 'select x from a union select * from u' 'select * from u union select * from v' 'insert into m select x from a' \
        'insert into m (p) select * from u' 'select p from u t (p)' 'select * from a natural join u' 'select * from f()' \
        'select (f(x)).* from a' 'select missing from a' 'select * from u order by 2' 'create table m as execute p' \
        'with recursive p as (select * from q), q as (select x from a) select * from p' \
        'select * from u join v using (p) union select * from u join v using (q)' \
        "select * from a, xmltable('/r' passing x columns c text)"; do
        lineage "$sql" | tail -1 | same 'm broken'
        grep -q 'm.sql:1: lineage is broken' warnings
    done
    lineage 'select * from u union all select * from u' | same 'm:* u.*:IDENTITY'
    lineage 'select * from u join v using (p) union select * from u join v using (p)' | tail -1 | same 'm rows u.p:JOIN v.p:JOIN'
}

@test "a column that the engine numbers, since a star has its name too, is still masked" {
    elineage scan <<<'create table t as select o.*, c.email from orders o, customers c' >events
    rows total,email_1 5,a@b | elineage mask -q --events events --dataset t --tags <(echo customers:email pii) |
        same total,email_1 '5,***'
}

@test "each way to define a relation names its columns" {
    lineage 'create table c (p) as select x from a; create materialized view d (q) as table c; create view e (r) as table d;
        select r into f from e union select 1; create table g (like f, s int generated always as (r + 1) stored); drop table a' |
        same 'c:p a.x:IDENTITY' 'd:q c.p:IDENTITY' 'e:r d.q:IDENTITY' 'f:r e.r:IDENTITY' 'g:r' 'g:s g.r:TRANSFORMATION'
}

@test "INSERT, UPDATE and MERGE write the columns that they assign" {
    lineage 'insert into b select x, y from a' | same 'b:id a.x:IDENTITY' 'b:z a.y:IDENTITY'
    lineage 'insert into b (z, id) select x, y from a on conflict (id) do update set z = b.z + excluded.id' |
        same 'b:z a.x:IDENTITY a.y:TRANSFORMATION b.z:TRANSFORMATION' 'b:id a.y:IDENTITY' 'b rows a.y:JOIN b.id:JOIN'
    lineage 'update b set (id, z) = (y, -x) from a where a.id = b.id' |
        same 'b:id a.y:IDENTITY' 'b:z a.x:TRANSFORMATION' 'b rows a.id:FILTER b.id:FILTER'
    lineage 'merge into b using a on a.id = b.id when matched and y > 0 then update set z = x when not matched then insert values (id, y)' |
        same 'b:z a.x:IDENTITY a.y:IDENTITY' 'b:id a.id:IDENTITY' 'b rows a.id:JOIN a.y:FILTER b.id:JOIN'
}

@test "writes inside WITH, and renames, have their flows" {
    lineage 'with gone as (delete from a returning x), put as (insert into b (z) select * from gone returning id) table put' |
        same 'm:id b.id:IDENTITY' 'b:z a.x:IDENTITY'
    lineage 'alter table b rename to c; alter table a rename x to w; table a' |
        same 'c:id b.id:IDENTITY' 'c:z b.z:IDENTITY' 'a:w a.x:IDENTITY' 'm:* a.*:IDENTITY'
}

@test "files resolve in the order of their dependencies, and a cycle ends" {
    mkdir -p sql/deep
    echo 'select * from mid' >sql/first.sql
    echo 'with first as (select e from u) select * from first' >sql/deep/mid.sql
    echo 'select * from loop' >sql/loop.sql
    elineage scan sql/first.sql sql | flows | same 'mid:e u.e:IDENTITY' 'first:e mid.e:IDENTITY' 'loop:* loop.*:IDENTITY'
}

@test "semicolons in quotes, comments, bodies and COPY's rows end no statement" {
    lineage "\\set quiet
create function f() returns int begin atomic select 1; select 2; end; /* ; /* ; */ ; */ -- ;
copy a from stdin;
it's; {{ data
\\.
select ';' || E'\\';' || \$q\$;\$q\$ || x as \";\" from a" | same 'm:; a.x:TRANSFORMATION'
}

@test "every bad statement is reported by line, and nothing is published" {
    rows "select 'é', 'é'," ' from a;' 'select 1;' 'oops;' "select 'open" >bad.sql
    echo old | tee out >kept
    ETIDE_LINEAGE=kept fails 1 'bad.sql:2: syntax error' 'bad.sql:4: syntax' 'bad.sql:5: unterminated' '3 bad statements' -- \
        elineage scan bad.sql -o out
    cat out kept | same old old
}

@test "with --rejects the rest goes on, and what a bad statement names is broken" {
    rows 'create view s.v as select * exclude (e) from u;' 'create view w as select e from s.v;' 'select 1 +;' 'oops;' 'vacuum' >m.sql
    elineage scan m.sql --rejects bad --stats stats | flows | same 's.v broken' 'w:e s.v.e:IDENTITY' 'm broken'
    jq -r .line bad | same 1 3 4
    jq -c '[.. | objects | .rejected, .ignored | values]' stats | same '[3,1]'
}

@test "every table that unparsed or unfollowed SQL may write is broken" {
    lineage "do \$\$ declare n int; begin select 1 into n; update s.t u set p = 1; end \$\$;
        create procedure p() language sql as 'insert into \"T\" select x from a on conflict (x) do update set x = 1';
        create function f() returns int language sql as 'select x from a for update';
        explain analyze merge into e using a on true when matched then delete" | same 's.t broken' 'T broken' 'e broken'
    grep -c 'not followed' warnings | same 3
    lineage "do E'begin update t set p = 1; end'; do 'begin call p(); end'" | same 't broken'
    grep -c 'not followed' warnings | same 2
    lineage 'create view w as select id from a; insert into w select z from b' | grep broken | same 'w broken' 'a broken'
    rows 'create table t as select 1;' 'update u set p = {{ value }}; insert into v values (1)' >m.sql
    elineage scan m.sql tables.sql -q --rejects bad | flows | same {t,u,v}' broken'
}

@test "a column that ALTER computes has its formula's sources" {
    lineage 'alter table a alter x type text using x || y, add w int generated always as (id + 1) stored, add v int default 1' |
        same 'a:x a.x:TRANSFORMATION a.y:TRANSFORMATION' 'a:w a.id:TRANSFORMATION'
}

@test "what PostgreSQL would misread is refused" {
    fails 1 'stdin:2:' 'no ASOF join' -- elineage scan <<<$'select * from a\nASOF LEFT JOIN b on a.t >= b.t'
    fails 1 backticks -- elineage scan <<<$'select 1 + \x60x\x60 from a'
    fails 1 'stdin:2:' Jinja manifest.json -- elineage scan <<<$'select *\nfrom {{ ref("a") }}'
    lineage "select '{{1}}' as j, asof.x from a as asof join b on true" | same 'm:j' 'm:x a.x:IDENTITY'
}

@test "a BOM, CRLF, gzip and other encodings are read, and other bytes get a message" {
    printf '\xef\xbb\xbf-- \xe9\r\nselect e\r\nfrom u;\r\n' | gzip >m.sql.gz
    elineage scan m.sql.gz | flows | same 'm:e u.e:IDENTITY'
    printf 'select\n\xe9 from u' >m.sql
    fails 1 'm.sql:2:' UTF-8 -- elineage scan m.sql
    elineage scan m.sql --encoding latin1 | flows | same 'm:é u.é:IDENTITY'
    printf 'select 1;\nselect \0' >m.sql
    fails 1 'm.sql:2:' NUL -- elineage scan m.sql
}

@test "very deep or explosive SQL gets the right answer or a message" {
    lineage "$(jq -nr '"select x" + "+1" * 900 + " as s from a"')" | same 'm:s a.x:TRANSFORMATION'
    jq -nr '"select 1" + "+1" * 200000, ";select " + "(" * 20000' >deep.sql
    fails 1 'deep.sql:1: the statement is nested too' 'deep.sql:2: the statement is nested too' -- elineage scan deep.sql
    lineage "$(jq -nr '"select *, * from (" * 50 + "table a" + ") t" * 50')" | tail -1 | same 'm broken'
}

@test "the events are added to ETIDE_LINEAGE" {
    echo old >all
    ETIDE_LINEAGE=all elineage scan models.sql >new
    cat <(echo old) new | cmp - all
}

@test "inputs and options that cannot be meant are refused" {
    mkdir empty
    fails 1 'no .sql files' -- elineage scan empty
    fails 2 'is an input' -- elineage scan models.sql -o models.sql
    fails 2 --catalog -- elineage scan models.sql --catalog c.json
    fails 1 'not a dbt manifest' -- elineage scan <<<'{"nodes": {}}'
}

# project [FILTER]: writes target/manifest.json through the jq filter, and the catalog beside it.
project() {
    mkdir -p target
    jq -n 'def node($kind; $name; $code): {"\($kind).p.\($name)": {resource_type: $kind, $name, alias: $name, database: "db", schema: "s",
            relation_name: "\"db\".\"s\".\"\($name)\"", original_file_path: "models/\($name).sql", compiled_code: $code}};
        {metadata: {dbt_schema_version: "dbt/manifest/v12.json"},
         sources: {"source.p.people": {resource_type: "source", relation_name: "db.raw.People", columns: {Email: {tags: ["pii"]}}}},
         nodes: (node("model"; "top"; "with __dbt__cte__mid as (select * from db.raw.people)\nselect email as e from __dbt__cte__mid")
            + node("model"; "mid"; "select * from db.raw.people") + node("seed"; "codes"; null) + node("test"; "check"; "select 1"))}
        | .nodes["model.p.mid"] += {relation_name: null, config: {materialized: "ephemeral"}, columns: {id: {config: {tags: "key"}}}}
        | '"${1:-.}" >target/manifest.json
    jq -n '{metadata: {dbt_schema_version: "dbt/catalog/v1.json"}, nodes: {},
        sources: {"source.p.people": {columns: {email: {index: 2}, id: {index: 1}}}}}' >target/catalog.json
}

@test "a manifest's models are resolved with the catalog, and carry their tags" {
    project
    elineage scan target/manifest.json >events
    flows <events | same 'db.s.mid:id db.raw.people.id:IDENTITY' 'db.s.mid:email db.raw.people.email:IDENTITY' 'db.s.top:e db.s.mid.email:IDENTITY'
    jq -r '.outputs[] | [.name, (.facets.tags.tags[]? | .field, .key)] | join(" ")' events |
        same 'db.raw.people email pii' 'db.s.mid id key' db.s.top db.s.codes
    mv target/catalog.json c.json
    elineage scan target/manifest.json | flows | same 'db.s.mid:* db.raw.people.*:IDENTITY' 'db.s.top:e db.s.mid.email:IDENTITY'
    elineage scan target/manifest.json --catalog c.json | flows | cmp - <(flows <events)
}

@test "what a hook writes is broken, and a tag's column may be in quotes but must exist" {
    project '.nodes["model.p.top"].config["post-hook"] = [{sql: "grant select on {{ this }} to {{ var(1) }}"}, {sql: "update {{this}} set e = 1"}]'
    elineage scan -q target/manifest.json | flows | grep broken | same 'db.s.top broken'
    project '.sources[].columns = {"\"email\"": {tags: ["pii"]}}'
    elineage scan target/manifest.json -o events
    rows e a@b | elineage mask --events events --dataset top | same e '***'
    project '.sources[].columns = {e_mail: {tags: ["pii"]}}'
    elineage scan target/manifest.json -o events
    rows e a@b | fails 1 '"e_mail"' '"email"' -- elineage mask --events events --dataset top
}

@test "a snapshot has dbt's own columns too, and a Python model is broken" {
    project '.nodes = node("snapshot"; "h"; "select k, t from u") + node("model"; "py"; "import x")
        | .nodes["snapshot.p.h"].config = {unique_key: "k", updated_at: "t"} | .nodes["model.p.py"].language = "python"'
    elineage scan target/manifest.json | flows | same 'db.s.h:k u.k:IDENTITY' 'db.s.h:t u.t:IDENTITY' \
        'db.s.h:dbt_scd_id u.k:TRANSFORMATION u.t:TRANSFORMATION' db.s.h:dbt_{updated_at,valid_from,valid_to}' u.t:IDENTITY' 'db.s.py broken'
}

@test "a model that is not compiled, or does not parse, is reported by its path" {
    project 'del(.nodes[].compiled_code)'
    fails 1 'dbt compile' -- elineage scan target/manifest.json
    project '.nodes["model.p.top"].compiled_code = "select 1\nfrom u qualify x = 1" | del(.nodes["model.p.mid"].compiled_code)'
    fails 1 'models/top.sql:2: syntax error' 'models/mid.sql:1:' 'dbt compile' -- elineage scan target/manifest.json
    elineage scan target/manifest.json --rejects bad | flows | same 'db.s.top broken' 'db.s.mid broken'
}

@test "the manifest that dbt itself wrote is traced whole, and its tags reach the mailing list" {
    elineage scan "$ROOT/tests/dbt/target/manifest.json" -o events 2>&1 | same
    flows <events | sed 's/postgres\.//g' | grep -E '^shop.(value:|paid_orders|history)' | LC_ALL=C sort | same \
        'shop.history:changed raw.customers.changed:IDENTITY' \
        'shop.history:dbt_scd_id raw.customers.changed:TRANSFORMATION raw.customers.id:TRANSFORMATION' \
        shop.history:dbt_{updated_at,valid_from,valid_to}' raw.customers.changed:IDENTITY' \
        'shop.history:email raw.customers.email:IDENTITY' 'shop.history:id raw.customers.id:IDENTITY' \
        'shop.paid_orders rows raw.orders.id:FILTER raw.orders.status:FILTER shop.paid_orders.id:FILTER' \
        'shop.paid_orders:amount raw.orders.amount:IDENTITY' 'shop.paid_orders:customer_id raw.orders.customer_id:IDENTITY' \
        'shop.paid_orders:id raw.orders.id:IDENTITY' 'shop.paid_orders:status raw.orders.status:IDENTITY' \
        'shop.value:address shop.people.address:IDENTITY' 'shop.value:country shop.people.country:IDENTITY' \
        'shop.value:customer_id shop.people.customer_id:IDENTITY' 'shop.value:name shop.people.name:IDENTITY' \
        'shop.value:orders shop.people.address:AGGREGATION!' 'shop.value:region shop.countries.region:IDENTITY' \
        'shop.value:revenue shop.paid_orders.amount:AGGREGATION'
    rows recipient,region,orders 'Al <a@b>,west,2' | elineage mask --events events --dataset mailing_list |
        same recipient,region,orders '***,west,2'
    rows name,country Al,FR | elineage mask --events events --dataset value | same name,country '***,FR'
}

@test "only another dialect needs Python, and the message says how to get sqlglot" {
    printf '#!/bin/sh\nexec python3 -I -S "$@"\n' >bare && chmod +x bare
    ETIDE_PYTHON=./absent elineage scan --dialect postgres models.sql | flows | cmp - <(elineage scan models.sql | flows)
    ETIDE_PYTHON=./absent fails 1 'pip install sqlglot' ./absent -- elineage scan --dialect snowflake models.sql
    ETIDE_PYTHON=./bare fails 1 'has no sqlglot' 'pip install' ETIDE_PYTHON -- elineage scan --dialect snowflake models.sql
    ETIDE_PYTHON=true fails 1 'ended before' -- elineage scan --dialect snowflake models.sql -o events
    [[ ! -e events ]]
}

@test "without sqlglot, another engine's manifest is read as PostgreSQL's SQL, with a warning" {
    project '.metadata.adapter_type = "snowflake"'
    ETIDE_PYTHON=./absent elineage scan target/manifest.json 2>warnings | flows | tail -1 | same 'db.s.top:e db.s.mid.email:IDENTITY'
    grep -q "read as PostgreSQL's SQL.*pip install sqlglot" warnings
    ETIDE_PYTHON=./absent elineage scan target/manifest.json >guessed
    echo '{"e":{"host":"h","user":"al"}}' | elineage mask --events guessed --dataset top --tags <(echo mid:email.user secret) --tag secret |
        same '{"e":{"host":"***","user":"***"}}'
    ETIDE_PYTHON=./absent elineage scan target/manifest.json --dialect postgres 2>&1 >events | same
}

@test "a folder's files are found whatever the case of their ending" {
    mkdir sql
    fails 1 'no .sql files' manifest.json -- elineage scan sql
    echo 'create view v as select x from u' >sql/V.SQL
    elineage scan sql | flows | same 'v:x u.x:IDENTITY'
}
