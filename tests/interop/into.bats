#!/usr/bin/env bats
# ecdc-apply --into: from a live PostgreSQL to tables that other engines read, and against a model.
# shellcheck disable=SC2016 # COMMAND's variables are for its own shell.

load ../helpers
load ../follow
load postgres

PEERS=${ETIDE_PEERS:-${ETIDE_BUILD:-$ROOT/build}/peers}

# follow SLOT TABLES COMMAND: sets `job` to the efollow that catches up once.
follow() {
    job=(efollow --state "$1" --once --max-batch 60K "postgres://etide@/postgres?host=$PGHOST&port=$PGPORT"
        --slot "$1" --tables "$2" -- "$3")
}

# equals_select TABLE FORMAT FOLDER: PostgreSQL itself compares what the other engine reads.
equals_select() {
    local environment=$PEERS
    [[ $2 == delta ]] || environment=$PEERS/iceberg
    arrow_python "$environment" "$ROOT/tests/interop/into_rows.py" "$2" "$3" >read.ndjson
    sql <<END | same "$(wc -l <read.ndjson)"
create temporary table lines (line jsonb);
\\copy lines from read.ndjson with (format csv, quote e'\\x01', delimiter e'\\x02')
create temporary view lake as select (jsonb_populate_record(null::$1, line)).* from lines;
select 'lacks', * from (table $1 except all table lake) rest limit 3;
select 'has', * from (table lake except all table $1) rest limit 3;
select count(*) from $1;
END
}

@test "every kind of value, change and widening ends equal to SELECT *, in Delta and Iceberg, through kills" {
    sql <<'END'
create table orders (id int primary key, small smallint, price numeric(8, 2), ratio numeric, r real, d float8, yes bool,
    day date, at timestamptz, local timestamp(3), clock time, bytes bytea, u uuid, list int[], body text);
alter table orders alter body set storage external;
insert into orders select n, n % 7, n * 1.01, n / 3.0, n / 7.0, n / 7.0, n % 2 = 0, date '0001-01-01' + n * 3000,
    '2026-03-02 09:00:00.123456+05:30'::timestamptz + n * interval '1 day', '9999-12-31 23:59:59.999', '12:00:01.5',
    decode(md5(n::text), 'hex'), md5(n::text)::uuid, array[n, null],
    case when n % 20 = 0 then repeat(md5(n::text), 100) else E'é😀"\\\n' end from generate_series(1, 300) n;
END
    local both='ecdc-apply -q --into delta
        ecdc-apply -q --into iceberg --format iceberg --mode merge-on-read "$ETIDE_INPUT"'
    follow orders public.orders "$both"
    timeout 60 "${job[@]}"
    sql -c 'update orders set id = -id, small = null where id % 2 = 0' -c 'delete from orders where id % 7 = 0'
    kill_repeatedly 8 120 "${job[@]}"
    timeout 60 "${job[@]}"
    (($(sql -c 'select count(*) from orders where length(body) = 3200 and id < 0') > 9))
    equals_select orders delta delta
    equals_select orders iceberg iceberg
    # efollow takes a new snapshot after this, so the changes above had to be checked first.
    sql <<'END'
alter table orders alter id type bigint, alter price type numeric(14, 4), alter r type float8, add note text;
update orders set id = id * 10000000000, price = price + 0.0001, note = 'moved' where id % 40 = 0;
update orders set ratio = 1e-25 where id = 1;
END
    kill_repeatedly 8 150 "${job[@]}"
    timeout 60 "${job[@]}"
    equals_select orders delta delta
    equals_select orders iceberg iceberg
    # deltalake has vacuumed the table, and the job goes on.
    sql -c 'begin' -c 'truncate orders' -c 'insert into orders (id) values (1)' -c 'commit'
    timeout 60 "${job[@]}"
    for format in delta iceberg; do etable read $format --fields id | same '{"id":1}'; done
}

@test "the one line shows a large transaction whole or not at all, and a log of two tables keeps both" {
    sql <<'END'
create table accounts (id int primary key, balance int);
create table people (id int primary key deferrable, name text);
alter table people replica identity full;
insert into accounts select n, 0 from generate_series(1, 1000) n;
insert into people values (1, 'one'), (2, 'two');
END
    follow accounts public.accounts 'ecdc-apply --into accounts
        test ! -e seen || etable read accounts --where "balance = 1" | wc -l >>seen'
    timeout 60 "${job[@]}"
    touch seen
    sql -c 'update accounts set balance = 1'
    timeout 60 "${job[@]}" 2>said
    same <said
    (($(wc -l <seen) > 3))
    uniq seen | same 0 1000
    follow two public.accounts,public.people 'ecdc-apply -q --table accounts --into a "$ETIDE_INPUT"
        ecdc-apply -q --table people -k id --into p "$ETIDE_INPUT"'
    timeout 60 "${job[@]}"
    sql -c 'update people set id = 3 - id' -c 'delete from accounts where id > 2'
    timeout 60 "${job[@]}"
    etable read p | sort | same '{"id":1,"name":"two"}' '{"id":2,"name":"one"}'
    etable read a | sort | same '{"id":1,"balance":1}' '{"id":2,"balance":1}'
}

model() {
    rm -rf t
    python3 -B "$ROOT/tests/interop/into_model.py" "$@"
}

@test "a history that is cut anywhere, and comes again in part, shows only whole transactions" {
    local seed=${ETIDE_TEST_SEED:-1}
    model wal2json "$seed" 12
    model maxwell "$seed" 10 --format iceberg --mode merge-on-read
    model debezium "$seed" 30 --memory 1
}
