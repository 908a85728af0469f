#!/usr/bin/env bats
# elineage scan --dialect, which needs sqlglot. Starting that takes most of the time, so each test scans many queries
# at once.
# shellcheck disable=SC2016 # The backticks and dollar signs are SQL's.

load ../helpers
load ../lineage
load lake

export ETIDE_PYTHON=$PEERS/bin/python

# traces DIALECT: stdin has pairs of lines: a query, and what it must give. That is "broken", or COLUMN=SOURCE,...
# for each column, with the sources that a tag would come from. Only the columns of a (id, x, y) and b (id, z) are known.
traces() {
    local query result count=100
    echo 'create table a (id int, x int, y int); create table b (id int, z int);' >tables.sql
    rm -rf queries && mkdir queries
    while read -r query && read -r result; do
        ((++count))
        printf '%s\n' "$query" >"queries/q$count.sql"
        echo "q$count $result"
    done >expected
    elineage scan --dialect "$1" tables.sql queries -o events
    jq -r 'def carries: any(.transformations[]; (.type == "DIRECT" or .subtype == "CONDITIONAL") and (.masking | not));
        (.job.name | capture("/(?<name>q[0-9]+).sql").name) as $file | .outputs[].facets | "\($file) " + if .etide_trace.broken then "broken"
        else [.columnLineage.fields | to_entries[] | "\(.key)=" + ([.value.inputFields[] | select(carries) | "\(.name).\(.field)"] | join(","))]
            | join(" ") end' events | sort -u | diff -u expected -
}

@test "plain SQL has the same lineage in other dialects as in PostgreSQL's" {
    elineage scan models.sql "$ROOT/tests/dbt/target/manifest.json" | flows | sed 's/Full Name/full name/' >native
    for dialect in snowflake duckdb; do
        elineage scan --dialect $dialect models.sql "$ROOT/tests/dbt/target/manifest.json" | flows |
            sed 's/Full Name/full name/' | diff native -
    done
}

@test "Snowflake's own syntax is traced" {
    traces snowflake <<'END'
select x:address.city::string as city, y:items[id].sku as sku, y['k'] as k from a
city=a.x sku=a.id,a.y k=a.y
select "X", Y as "Mixed", iff(id > 1, x, 0) as c from "A" qualify row_number() over (partition by y order by id) = 1
x=a.x Mixed=a.y c=a.id,a.x
select dateadd(day, id, x) as d, date_trunc(month, y) as m, datediff('day', day, y) as e from u
d=u.id,u.x m=u.y e=u.day,u.y
select x + 1 as p, p * 2 as q, (select p) as r from u
p=u.x q=u.p,u.x r=u.p,u.x
select * exclude (id) replace (x + id as y) rename (x as w) from a
w=a.x y=a.id,a.x
select * rename (x as y, y as x) from a
id=a.id y=a.x x=a.y
select * rename x as w from u
*=u.* w=u.x
select f.value:name as n, f.index as i, id from a, lateral flatten(input => a.x) f
n=a.x i=a.x id=a.id
select value from a, table(split_to_table(y, ','))
value=a.y
select object_construct(*) as o, {'k': z} as p, count(*) as n, count(distinct z) as m from b group by all
o=b.id,b.z p=b.z n= m=
select $2 as second from b
second=b.id,b.z
select identifier('z') as v from b
v=b.id,b.z
select listagg(x, ',') within group (order by y) as l, last_value(y ignore nulls) over (order by id) as v from a
l=a.x v=a.y
select * from a pivot (sum(x) for y in ('p', 'q' as second))
id=a.id 'p'=a.x,a.y second=a.x,a.y
select * from a unpivot (v for k in (x, y))
id=a.id k= v=a.x,a.y
with r as (select id as p, x as q from a union all select q, p from r) select p from r
p=a.id,a.x
select x from a union all by name select z as x, id from b
x=a.x,b.z id=b.id
select x from a union all by name select * from u
x=a.x,u.x *=u.*
select filter(x, e -> e > y) as f from a
f=a.x,a.y
select "UPPER(Z)" as v from (select upper(z) from b), u
v=b.z,u.upper(z)
select upper(z), u.* from b, u
(unnamed)=b.z *=b.z,u.*
select column2 as v from (values (1, (select max(z) from b)))
v=b.z
select z from a asof join b match_condition (a.x >= b.z) on a.id = b.id
z=b.z
insert into b (z, id) select x, y from a
z=a.x id=a.y
merge into b using a on a.id = b.id when matched then update set b.z = a.x when not matched then insert (id) values (a.y)
z=a.x id=a.y
update b set z = a.y from a where a.id = b.id
z=a.y
select v from a, (select a.x as v from u)
v=a.x
select x from db..t
x=db.public.t.x
create or replace transient table c clone b
id=b.id z=b.z
END
}

@test "what cannot be traced is marked as broken" {
    traces snowflake <<'END'
select * from a match_recognize (partition by id measures first(x) as f pattern (r+) define r as y > 0)
broken
select x from a start with id = 1 connect by prior id = y
broken
select * from table(my_function(1))
broken
select * from table(result_scan(last_query_id()))
broken
select * from identifier('a')
broken
select $1 from @stage
broken
select * exclude x from u union all select * exclude y from u
broken
with "u" as (select 1 as x) select x from u
broken
select nothing from a
broken
insert all into c into d select x from a
broken
alter table c swap with d
broken
copy into c from (select x from a)
broken
set v = (select max(x) from a); select $v as w
broken
create procedure p() returns int language sql as $$ begin insert into "DB".s.C select x from a; end $$
broken
END
    jq -r 'select(.job.name | test("q11[014]")) | .outputs[].name' events | sort | same c c d d db.s.c
    rows x 1 | fails 1 'lineage is broken' MATCH -- elineage mask --events events --dataset q101 --tags <(echo a:x pii)
}

@test "BigQuery's own syntax is traced" {
    traces bigquery <<'END'
select X, "y" as s, t.addr.city from `my-project.Data.T` t
x=my-project.Data.T.x s= city=my-project.Data.T.addr
select date_trunc(day, month) as d, date_diff(x, y, week(monday)) as w, extract(dayofweek from z) as e from my-project.d.u
d=my-project.d.u.day w=my-project.d.u.x,my-project.d.u.y e=my-project.d.u.z
select * except (id) replace (id as y) from a
x=a.x y=a.id
select e.sku, price, place from a, unnest(x) as e with offset as place
sku=a.x price=a.x place=
select (select max(e.v) from a.y as e) as m, array(select as struct v, id from unnest(x) v) as l from a
m=a.y l=a.id,a.x
select i.sku from a left join a.x as i
sku=a.x
select to_json_string(t) as j, struct(x as k, id = y) as s from (select id, x, y from a) t
j=a.id,a.x,a.y s=a.id,a.x,a.y
select v from (select x.* from a)
v=a.x
select z from (select best.* from (select array_agg(t order by id limit 1)[offset(0)] as best from b t))
z=b.*
select k from (select as value struct(y as k) from a)
k=a.y
select safe.parse_date('%F', x) as d, safe_cast(y as int64) as n, _table_suffix as s, any_value(id having max x) as v from a
d=a.x n=a.y s= v=a.id,a.x
select * from a pivot (max(x) as top for y in ('P', 1 as one, 2))
id=a.id top_p=a.x,a.y top_one=a.x,a.y top_2=a.x,a.y
select * from a unpivot ((v, w) for k in ((x, y) as 'first', (id, x) as 'second'))
v=a.id,a.x w=a.x,a.y k=
select (select b.k from (select x as b from a)) as v from b
v=a.x
create temp function f(k int64) as ((select max(z) from `p.d.secret`)); select f(1) as v
v=p.d.secret.*
select x from `p.d.events_*`
broken
select * from ml.predict(model m, table a)
broken
declare v int64 default (select max(x) from a); select v from u
broken
merge `p.d.c` using a on false when not matched then insert row
broken
END
}

@test "a tag on a member reaches the whole struct where members are matched by position" {
    rows 'u:s.email pii' >tags
    masked() {
        echo '{"id":1,"s":{"city":"Paris","email":"none"}}' | elineage mask --events events --tags tags --dataset "$1"
    }
    elineage scan --dialect bigquery -o events <<'END'
create view plain as select id, s from u;
create view unioned as select id, s from t union all select id, s from u;
create view later as select * from unioned;
create view by_name as select * from t union all by name select * from u;
create view keyed as select t.id, s from t full join u using (s);
create table typed (id int64, s struct<city string, email string>) as select id, s from u;
insert into inserted (id, s) select id, s from u;
merge merged m using u on m.id = u.id when matched then update set id = u.id, s = u.s;
END
    masked plain | same '{"id":1,"s":{"city":"Paris","email":"***"}}'
    for dataset in unioned later by_name keyed typed inserted merged; do
        masked $dataset | same '{"id":1,"s":{"city":"***","email":"***"}}'
    done
}

@test "Databricks' own syntax is traced" {
    traces databricks <<'END'
select `ID`, k, v from a lateral view explode(x) e as k, v
id=a.id k=a.x v=a.x
select col from (select explode(z) from b), u
col=b.z,u.col
select transform(x, (e, i) -> e + y) as t, datediff(day, y) as d from u
t=u.x,u.y d=u.day,u.y
select * from a left semi join b on a.id = b.id
id=a.id x=a.x y=a.y
insert overwrite table b select x, y from a
id=a.x z=a.y
insert overwrite table c partition (p = 1) select x from a
broken
select `p_max(x)` as m from u pivot (sum(x), max(z) for y in ('p' as p))
m=u.p_max(x),u.x,u.y,u.z
END
}

@test "DuckDB's own syntax is traced" {
    traces duckdb <<'END'
select lower(x -> 'k') as j, y.upper() as u, #1 as p from a
j=a.x u=a.y p=a.id,a.x,a.y
select {'k': x} as s, map {id: y} as m, [e + id for e in y] as l from a
s=a.x m=a.id,a.y l=a.id,a.y
from b
id=b.id z=b.z
select columns('x|y') from a
broken
select * from read_csv('a.csv')
broken
select * from (select * from a join (select z as y from b) using (y)) t(first, second, third)
first=a.id second=a.x third=a.y,b.z
select x from (select *, 0 as x from u)
x=u.x
select v from a, (select x as v from u)
v=a.x,u.x
select quantile_cont(0.5 order by x) as m, list(x order by y) as l from a
m=a.x l=a.x
END
}

@test "a value that goes through a variable, a function or a position is not lost" {
    traces tsql <<'END'
select x.value('/r', 'int') as v, dbo.f(y) as w from u
v=u.x w=u.y
insert into b select x from a
broken
declare @date int; select @date = x from a; insert into c (p) values (@date)
broken
declare @n int = 1; select x from a where @n = 1
x=a.x
END
    traces mysql <<'END'
select @p as previous, @p := x from a
broken
select x into @v from a; insert into c (p) values (@v)
broken
fetch rows_of_a into v; insert into c (p) select v from u
broken
create function s.f() returns int begin if 1 then set @k = 1; end if; return (select z from b); end; select f() as v, x from a
v=b.* x=a.x
create table c (y int, x int) select x, y from a
broken
END
    traces clickhouse <<'END'
select date_sub(x, interval 1 day) as d, date_sub(day, 1, y) as e from a
d=a.x e=a.y
select dictGet('people', 'email', id) as e from a
broken
END
    echo 'create table t (p int, q int, r int) using parquet partitioned by (p); insert into t select * from a' >moved.sql
    elineage scan -q --dialect spark tables.sql moved.sql | flows | grep -x 't broken'
}

@test "a column without a name is traced into a later scan, and a call gets a warning" {
    elineage scan --dialect bigquery <<<'create table t as select id, upper(email) from u; call p()' >events 2>said
    grep -q 'CALL or EXECUTE' said
    elineage scan <<<'create view v as select id, f0_ as shout from t' >>events
    rows id,shout 1,A@B | elineage mask --events events --dataset v --tags <(echo u:email pii) | same id,shout '1,***'
    elineage downstream u:email events --to csv | same dataset,column,distance,kind 't,(unnamed),1,direct' v,shout,2,direct
}

@test "a table that is written in a way that is not followed is broken, however the statement names it" {
    written() {
        elineage scan --dialect "$1" <<<"$2" | jq -r '.outputs[] | select(.facets.etide_trace.broken) | .name' | sort -u
    }
    written tsql 'update t set z = a.x from s.b t join a on 1 = 1; select * into #c from a' | same a c s.b t
    written snowflake 'create stream s on table a' | same s
    written tsql 'with w as (select * from t) update w set z = x; alter table c switch to d' | same c d t w
    written mysql 'replace into c select x from a; rename table d to e' | same c e
    written clickhouse 'alter table c update p = q where 1; create materialized view m to d as select x from a' | same c d m
    written spark 'cache table c as select x from a' | same c
}

@test "a manifest's adapter gives the dialect of its names, models, snapshots and hooks" {
    local long
    long=$(printf 'n%.0s' {1..70})
    jq -n --arg long "$long" 'def node($kind; $name; $code): {"\($kind).p.\($name)": {resource_type: $kind, $name, alias: $name,
            database: "my-p", schema: "s", relation_name: "`my-p`.`s`.`\($name)`", compiled_code: $code}};
        {metadata: {dbt_schema_version: "dbt/manifest/v12.json", adapter_type: "bigquery"},
         sources: {"source.p.people": {resource_type: "source", relation_name: "`my-p`.`raw`.`People`", columns: {eMail: {tags: ["pii"]}}}},
         nodes: (node("model"; $long; "select * except (email), EMAIL as address from my-p.raw.People")
            + node("snapshot"; "h"; "select * from `my-p.s.\($long)`") + node("model"; "hooked"; "select 1 as e")
            + node("model"; "empty"; "-- nothing") + node("model"; "headed"; "select v from u"))}
        | .nodes["model.p.headed"].config.sql_header = "declare v string default (select max(email) from my-p.raw.People)"
        | .nodes["snapshot.p.h"].config = {unique_key: "id"}
        | .nodes["model.p.hooked"].config["post-hook"] = [{sql: "insert {{ this }} select email from my-p.raw.People"}]' >manifest.json
    jq -n '{metadata: {dbt_schema_version: "dbt/catalog/v1.json"}, nodes: {},
        sources: {"source.p.people": {columns: {eMail: {index: 2}, ID: {index: 1}, "eMail.host": {index: 3}}}}}' >catalog.json
    elineage scan manifest.json -o events
    flows <events | grep broken | same 'my-p.s.hooked broken' 'my-p.s.empty broken' 'my-p.s.headed broken'
    flows <events | grep -F "$long:" | cut -d' ' -f2 | same my-p.raw.People.{id,email}:IDENTITY
    rows id,address 1,a@b | elineage mask --events events --dataset h | same id,address '1,***'
    rows e a@b | fails 1 'a hook' -- elineage mask --events events --dataset hooked
}

@test "a tag on a member reaches the whole struct of a model that dbt inserts into its table" {
    rows 'u:s.email pii' >tags
    masked_as() {
        jq -n --arg kind "$1" '{metadata: {dbt_schema_version: "dbt/manifest/v12.json", adapter_type: "bigquery"},
            nodes: {"model.p.m": {resource_type: "model", name: "m", alias: "m", database: "p", schema: "s",
                relation_name: "`p`.`s`.`m`", config: {materialized: $kind}, compiled_code: "select s from u"}}}' >manifest.json
        elineage scan manifest.json -o events
        echo '{"s":{"city":"Paris","email":"none"}}' | elineage mask --events events --tags tags --dataset m
    }
    masked_as table | same '{"s":{"city":"Paris","email":"***"}}'
    masked_as incremental | same '{"s":{"city":"***","email":"***"}}'
}

@test "a statement that does not parse is reported by its line, and what it writes is broken" {
    rows 'select 1 as x;' 'create view `p.d.V` as' 'select x from a where and' >bad.sql
    echo "select * from {{ ref('a') }}" >template.sql
    echo "select 'open" >open.sql
    printf 'select "\xe9"' >latin.sql
    elineage scan --dialect bigquery {bad,template,open,latin}.sql --rejects rejects | flows |
        same {p.d.V,template,open,latin}' broken'
    jq -r '"\(.file):\(.line)"' rejects | same bad.sql:3 {template,open,latin}.sql:1
    grep -q Jinja rejects
    jq -r .raw rejects | head -1 | same 'create view `p.d.V` as'
    { echo 'select 1 as x from a'; printf 'join t%d on true\n' {1..1100}; } >joins.sql
    fails 1 'joins.sql:1:' 'too many joins' -- elineage scan --dialect snowflake joins.sql
    fails 2 snowflaek snowflake -- elineage scan --dialect snowflaek bad.sql
}
