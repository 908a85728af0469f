#!/usr/bin/env bats
# efollow against a live PostgreSQL. Every URL leads to the socket of the file's own cluster.
# shellcheck disable=SC2016 # COMMAND's variables are for its own shell.
# shellcheck disable=SC2030,SC2031 # teardown runs in its test's subshell.

load ../helpers
load ../follow
load postgres

teardown() {
    local pid
    for pid in ${live_pid:-} ${writer_pids:-}; do kill -9 "$pid" 2>/dev/null || true; done
    control status >/dev/null || control start
    sql -c "select pg_terminate_backend(pid, 5000) from pg_stat_activity
            where backend_type in ('client backend', 'walsender') and pid <> pg_backend_pid()" \
        -c 'select pg_drop_replication_slot(slot_name) from pg_replication_slots' \
        -c 'drop schema public cascade' -c 'create schema public' -c 'alter role etide reset all' >/dev/null 2>&1
}

# url [USER[:PASSWORD]] [DATABASE]
url() {
    echo "postgres://${1:-etide}@/${2:-postgres}?host=$PGHOST&port=$PGPORT"
}

# once OPTION... -- COMMAND
once() {
    timeout 60 efollow --state st --once "$(url)" --slot s "$@"
}

# replicate OPTION...: keeps each table in ./tables.
replicate() {
    once "$@" -- 'ecdc-apply --state st/rows --split tables'
}

# changes OPTION...: what is new, as one line for each change: its action, its table and its values.
changes() {
    once "$@" -- cat | jq -r 'select(.table) | [.action, .table, (.columns // .identity // [])[].value] | join(" ")'
}

# equals_select TABLE [FILE]
equals_select() {
    diff <(sql -c "select to_json(t) from $1 t" | sort) <(sort "${2:-tables/public.$1.ndjson}")
}

slots() {
    sql -c 'select slot_name from pg_replication_slots order by 1'
}

slot_lsn() {
    sql -c "select confirmed_flush_lsn from pg_replication_slots where slot_name = 's'"
}

is_true() {
    [[ $(sql -c "select $1") == t ]]
}

make_orders() {
    sql -c 'create table orders (id int primary key, status text)' -c "insert into orders values (1, 'new'), (2, 'new')"
}

serve() {
    start_service --state st --every 50ms "$(url)" --slot s "$@"
}

@test "a job has the rows and then the changes, of its tables only, and each once" {
    make_orders
    sql -c 'create table keyless (n int)'
    changes --tables public.orders | same 'I orders 1 new' 'I orders 2 new'
    slots | same s
    find st -name 'snapshot*' | same
    sql -c "update orders set status = 'paid' where id = 1" -c 'insert into keyless values (1)' \
        -c "select pg_logical_emit_message(true, 'note', 'text')" -c 'delete from orders where id = 2' -c 'truncate orders'
    once --tables orders -- cat | jq -r .action | paste -sd '' | same BUCBDCBTC
    once --tables orders -- 'echo ran' | same
    # A commit that is not yet on disk counts too, and an open transaction holds nothing up.
    sql -c 'set synchronous_commit = off' -c "insert into orders values (3, 'new')"
    changes --tables orders | same 'I orders 3 new'
    mkfifo statements
    sql <statements 3>&- &
    exec 8>statements
    echo 'begin; insert into orders select generate_series(10, 500);' >&8
    eventually is_true "exists(select from pg_stat_activity where state = 'idle in transaction' and backend_xid is not null)"
    changes --tables orders | same
    exec 8>&-
}

@test "the snapshot spells each row byte for byte as the stream does, whatever the server's settings" {
    sql <<'END'
create type mood as enum ('fine'); create type "Pair" as (a int, b text);
create domain amount as numeric(8, 2); create domain blob as bytea; create domain flag as bool;
create table kinds (gone int, b int, "a ""b" smallint, big bigint, o oid, n numeric, n2 numeric(30, 10), r real,
    d float8, yes bool, bytes bytea, t text, v varchar(9), c char(3), one "char", j json, jb jsonb, ints int[],
    texts text[], ones "char"[], at timestamptz, ts timestamp(3), day date, span interval, u uuid, cash money,
    bits bit(3), m mood, p "Pair", ps "Pair"[], am amount, bl blob, f flag, class regclass, during tstzrange,
    twice int generated always as (b * 2) stored, primary key ("a ""b", b) include (big));
alter table kinds drop gone;
create table whole (id int primary key deferrable, n int); alter table whole replica identity full;
create table parts (id int primary key, s text) partition by range (id);
create table low (s text, id int not null); alter table parts attach partition low for values from (0) to (9);
create table child (extra int, primary key (id)) inherits (whole);
alter role etide set timezone = 'Asia/Kolkata'; alter role etide set datestyle = 'German';
alter role etide set extra_float_digits = -3; alter role etide set bytea_output = 'escape';
alter role etide set intervalstyle = 'sql_standard'; alter role etide set client_encoding = 'LATIN1';
END
    once --start end -- cat | same
    PGCLIENTENCODING=UTF8 sql <<'END'
insert into kinds values (1, 1, 9223372036854775807, 4294967295, 1e-30, 1.5, 1e30, 0.1::float8 + 0.2, true, '\x00ff5c',
    E'é😀"\\/\b\f\n\r\t\x01\x1f\x7f', 'v', 'c', 'x', E'{"a":\n 1.0}', '{"b": [1e2, null]}', '{{1,2},{3,NULL}}',
    '{"a,b","\"",""}', '{a}', '2024-03-10 09:30:00.123456Z', '2024-03-10 09:30', '0044-03-15 BC', '1 year -2 days 3s',
    'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 12.5, '101', 'fine', (1, 'a b'), '{"(1,x)"}', 1.5, '\x01', true, 'whole',
    '[2024-01-01Z,)');
insert into kinds (b, "a ""b", n2, n, r, d, yes, bytes, t, at) values (2, 1, 0, 'NaN', 'Infinity', '-Infinity', false, '', '', 'infinity'),
    (3, 1, 'NaN', '-Infinity', '-0', 'NaN', null, null, (select string_agg(md5(n::text), '') from generate_series(1, 500) n), null);
insert into whole values (1, 1); insert into child values (2, 2, 2); insert into parts values (1, 'a');
END
    unstamped() { sed -n 's/^{"action":"I","xid":[0-9]*,"timestamp":"[^"]*+00","lsn":"[^"]*"//p' | sort; }
    once -- cat | unstamped >streamed
    efollow --state other --once "$(url)" --slot other --tables kinds,whole,parts -- cat 2>err | unstamped >copied
    cmp streamed copied
    (($(wc -l <copied) == 6))
    grep -F '"value":0.30000000000000004}' copied | grep -F '"value":"00ff5c"}' | grep -qF '"2024-03-10 09:30:00.123456+00"'
    grep -qF '"type":"real","value":"Infinity"}' copied
}

@test "NaN and the infinities equal SELECT *, and one that wal2json leaves in doubt warns" {
    local command='ecdc-apply --state st/rows --split tables; ecdc-apply --into lake "$ETIDE_INPUT"'
    sql -c 'create table readings (id float8 primary key, note text, a float8, many numeric[], b real, n int)' \
        -c "insert into readings values (1, null, 'NaN', null, null, null)"
    once -- "$command"
    sql -c "insert into readings values ('NaN', ',\"type\":\"real\",\"value\":null', '-Infinity', null, 'Infinity', null),
            (2, null, null, null, null, null), ('Infinity', null, 1.5, null, 'NaN', null)" \
        -c "update readings set id = '-Infinity' where id = 'NaN'" -c "delete from readings where id = 'Infinity'"
    once -- "$command" 2>err
    same <err
    equals_select readings
    etable read lake | eselect --fields id,a,b --to csv | LC_ALL=C sort | same -Infinity,-Infinity,Infinity 1.0,NaN, 2.0,, id,a,b
    sql -c "update readings set b = 'NaN' where id = 2"
    fails 0 'NaN or Infinity has become null' '"table":"readings"}' -- once -- "$command"
}

@test "a snapshot and a transaction that span batches arrive whole, and none is taken for a replay" {
    sql -c 'create table big (id int primary key, pad text)' \
        -c "insert into big select n, repeat('x', 300) from generate_series(1, 6000) n"
    # Each run ends in its third batch, so that the next resumes in the middle.
    in_thirds() {
        local runs=1
        until once --max-batch 350K -- 'if ((ETIDE_BATCH % 3 == 0)) && mkdir "failed$ETIDE_BATCH"; then exit 1; fi
            tee -a log | ecdc-apply --state st/rows --split tables --stats "stats$ETIDE_BATCH"' 2>>err; do
            ((++runs < 20))
        done
        ((runs > 2))
    }
    in_thirds
    (($(grep -c '"action":"C"' log) >= 3))
    equals_select big
    sql -c "update big set pad = id || pad where id % 2 = 0" -c 'delete from big where id < 10'
    in_thirds
    equals_select big
    cut -c 12 log | grep -v '[BC]' | uniq -c | awk '{ print $1, $2 }' | same '6000 I' '3000 U' '9 D'
    cat stats* | jq -s '[.. | .replayed? // 0] | add' | same 0
    run ! grep -i 'replay\|unfinished' err
}

@test "a snapshot that is damaged between runs is refused" {
    make_orders
    fails 1 'batch 1 failed' -- once --max-batch 1 -- false
    sed -i 's/"new"/"old"/' st/efollow/source/snapshot-*.ndjson
    fails 1 'ndjson is damaged' -- once -- 'cat >>log'
    run ! grep old log
}

@test "the slot advances past done batches and other tables' changes, but not past a pending batch" {
    make_orders
    sql -c 'create table other (id int)'
    changes --tables orders
    sql -c 'insert into other values (1)'
    end=$(sql -c 'select pg_current_wal_lsn()')
    changes --tables orders | same
    is_true "'$(slot_lsn)'::pg_lsn >= '$end'"
    end=$(sql -c begin -c 'delete from orders' -c 'select pg_current_wal_insert_lsn()' -c commit)
    efollow --state st --status "$(url)" | jq -c '.sources[] | [.source, .lag > 0, .unit]' | same '["slot s",true,"bytes"]'
    fails 1 'batch 2 failed' -- once --tables orders -- false
    is_true "'$(slot_lsn)'::pg_lsn < '$end'"
    changes --tables orders | same 'D orders 1' 'D orders 2'
    is_true "'$(slot_lsn)'::pg_lsn > '$end'"
}

@test "tables that the log would misrepresent are refused, and leave no slot" {
    sql -c 'create table keyless (n int)' -c 'create table deferred (n int primary key deferrable)' \
        -c 'create table nothing (n int primary key)' -c 'alter table nothing replica identity nothing' \
        -c 'create unlogged table unlogged (n int primary key)' -c 'create view seen as select 1 as n' \
        -c 'create schema "Odd"' -c "create type \"Odd\".mood as enum ('a')" -c 'create table odd (m "Odd".mood primary key)'
    for table in keyless deferred nothing; do
        fails 1 "public.$table has no replica identity" -- once --tables $table -- cat
    done
    fails 1 'has no replica identity' -- once --start end -- cat
    fails 1 "public.unlogged is not in PostgreSQL's log" -- once --tables unlogged -- cat
    fails 1 "public.seen is not in PostgreSQL's log" -- once --tables seen -- cat
    fails 1 'wal2json writes broken JSON' -- once --tables odd -- cat
    fails 1 'no table "public.Keyless"' -- once --tables Keyless -- cat
    fails 1 'no table "sales.*"' -- once --tables 'sales.*' -- cat
    sql -c 'drop schema "Odd" cascade' -c "create database latin encoding 'LATIN1' template template0"
    fails 1 'encoding is LATIN1' -- efollow --state st --once "$(url etide latin)" --slot s -- cat
    slots | same
}

@test "a snapshot that row security or a missing privilege would cut short is refused" {
    make_orders
    sql -c 'create role reader login replication' -c 'create role plain login' -c 'grant usage on schema public to reader'
    as() { efollow --state st --once "$(url "$1")" --slot s -- 'grep -c pk'; }
    fails 1 'replication role' -- as plain
    fails 1 'permission denied for table orders' -- as reader
    sql -c 'grant select on orders to reader' -c 'alter table orders enable row level security' \
        -c 'create policy first on orders using (id = 1)'
    fails 1 'copying public.orders' 'row-level security' -- as reader
    eventually is_true 'not exists(select from pg_replication_slots)'
    sql -c 'alter role reader bypassrls'
    as reader | same 2
}

@test "names stay text" {
    name=$'it\'s "a"; b.c\\*'
    sql -v name="$name" <<<'create table :"name" (:"name" int primary key); insert into :"name" values (1);
        create table "*" (id int primary key); create table other (id int primary key)'
    changes --tables "public.$name" | same "I $name 1"
    sql -v name="$name" <<<'insert into :"name" values (2); insert into "*" values (3); insert into other values (4)'
    changes --tables "public.$name" | same "I $name 2"
    fails 2 'a-z, 0-9 and _' -- efollow --state new --once "$(url)" --slot "s'; --" -- cat
    fails 2 'needs --slot' -- efollow --state new --once "$(url)" -- cat
}

@test "a password reaches no message, state, environment or lineage" {
    make_orders
    sql -c "create role guarded login superuser password 'hunter2'"
    sed -i '1i local all guarded scram-sha-256' "$PGHOST/data/pg_hba.conf"
    control reload
    with() { ETIDE_LINEAGE=$PWD/lineage efollow --state st --once "$(url "guarded:$1")" --slot s -- 'env; ecdc-apply --state st/rows --split tables'; }
    with hunter2 >said 2>&1
    efollow --state st --status "$(url guarded:hunter2)" >>said 2>&1
    fails 1 'password authentication failed' -- with hunter3 >>said
    for password in hunter%zz a@hunter a/hunter; do
        fails 2 '%40' -- with $password >>said
    done
    test -s lineage
    run ! grep -r hunter said st lineage
}

@test "a new state refuses an old slot, and an old state another slot" {
    make_orders
    changes
    lsn=$(slot_lsn)
    for _ in 1 2; do
        fails 1 'the slot s exists already' -- efollow --state new --once "$(url)" --slot s --accept-loss -- cat
    done
    slot_lsn | same "$lsn"
    fails 1 'follows the slot s, not t' -- efollow --state st --once "$(url)" --slot t -- cat
    efollow --state new --once "$(url)" --slot t -- 'grep -c pk' | same 2
}

@test "a lost or advanced slot is an error, and --accept-loss starts the tables over" {
    make_orders
    replicate
    sql -c 'delete from orders where id = 1' -c "select pg_drop_replication_slot('s')"
    fails 1 'the slot s is gone' -- replicate
    fails 0 'the slot s is gone' 'new snapshot' -- replicate --accept-loss
    equals_select orders
    sql -c 'update orders set id = 3' -c "select pg_replication_slot_advance('s', pg_current_wal_lsn())"
    fails 1 'has been advanced' -- replicate
    fails 0 'has been advanced' -- replicate --accept-loss
    equals_select orders

    sql -c 'alter system set max_slot_wal_keep_size = 0' -c 'select pg_reload_conf()'
    invalidate() {
        sql -c 'update orders set id = id + 1' -c 'select pg_switch_wal()' -c checkpoint
        is_true "wal_status = 'lost' from pg_replication_slots"
    }
    eventually invalidate
    sql -c 'alter system reset max_slot_wal_keep_size' -c 'select pg_reload_conf()'
    fails 1 'has lost changes' -- replicate --accept-loss
    sql -c "select pg_drop_replication_slot('s')"
    replicate --accept-loss
    sql -c "insert into orders values (1, 'last')"
    replicate
    equals_select orders
}

@test "--start end takes no snapshot, even of a new table or after a loss" {
    make_orders
    changes --start end | same
    sql -c 'create table later (id int primary key)' -c 'insert into later values (1)' -c 'delete from orders where id = 1'
    changes | same 'I later 1' 'D orders 1'
    sql -c 'alter table orders add n int default 1'
    fails 0 'public.orders has a new column with a default' 'takes no snapshots' -- changes
    sql -c 'insert into later values (2)' -c "select pg_replication_slot_advance('s', pg_current_wal_lsn())" \
        -c 'insert into later values (3)'
    changes --accept-loss | same 'I later 3'
    sql -c 'alter table later replica identity nothing' -c 'delete from later' -c 'alter table later replica identity default' \
        -c 'insert into later values (4)'
    changes --accept-loss 2>err | same 'I later 4'
    grep -q 'lacks an update or delete of public.later' err
}

@test "a change that the log left out for want of a replica identity is an error" {
    make_orders
    replicate
    sql -c 'alter table orders replica identity nothing' -c 'delete from orders where id = 1'
    fails 1 'has no replica identity' -- replicate
    sql -c 'alter table orders replica identity default'
    fails 1 'lacks an update or delete of public.orders' -- replicate
    replicate --accept-loss 2>err
    grep -c 'a snapshot of it is taken' err | same 1
    equals_select orders
}

@test "a table that joins the job gets a snapshot at its place in the stream" {
    make_orders
    sql -c 'create table parts (id int primary key) partition by list (id)' -c 'create table one partition of parts for values in (1)'
    changes --tables orders
    sql -c 'insert into parts values (1)' -c 'delete from orders where id = 1'
    changes --tables orders,parts | same 'D orders 1' 'T one' 'I one 1'
    sql -c 'create table two as select 2 as id' -c 'alter table two alter id set not null' \
        -c 'alter table parts attach partition two for values in (2, 3)' -c 'insert into parts values (3)' \
        -c 'delete from one' -c 'drop table one'
    changes --tables orders,parts 2>err | same 'D one 1' 'T two' 'I two 2' 'I two 3'
    grep -q "public.one is no longer among the job's tables" err
    sql -c 'delete from orders'
    changes --tables parts | same 'D orders 2'
    sql -c 'insert into orders values (4)' -c 'delete from parts where id = 2'
    changes --tables parts | same 'D two 2'
}

@test "after each statement that changes rows unseen, the result still equals SELECT *" {
    make_orders
    replicate
    while read -r statement; do
        sql -c "$statement"
        fails 0 'a snapshot of it is taken' -- replicate </dev/null
        equals_select orders
    done <<'END'
alter table orders set unlogged; delete from orders where id = 1; alter table orders set logged
alter table orders rename to away; update away set id = 3; alter table away rename to orders
create type size as enum ('s'); alter table orders add size size default 's'
alter type size rename value 's' to 'small'
insert into orders values (7); alter table orders set unlogged; delete from orders where id = 7; alter table orders set logged, alter status set default ''
alter table orders add n int default 7
alter table orders alter n type int using n + id
alter table orders alter id type int using id + 10
alter table orders rename n to m
alter table orders drop m, add m int
create table fresh (id int primary key, s size); insert into fresh values (5); drop table orders; alter table fresh rename to orders
alter table orders set unlogged; insert into orders values (6); alter table orders set logged
END
    for statement in "alter table orders add note varchar(5); alter type size add value 'large' before 'small'" \
        "alter table orders alter note type text, alter note set default 'x'; create index on orders (note)" \
        'cluster orders using fresh_pkey'; do
        sql -c "$statement"
        changes | same
    done
}

@test "a change deep within a column's composite type takes a snapshot" {
    sql -c "create type size as enum ('s')" -c 'create type pair as (a int, b size)' -c 'create domain pairs as pair[]' \
        -c 'create table nested (id int primary key, p pairs)' -c "insert into nested values (1, '{\"(1,s)\"}')"
    changes
    after() { sql -c "$1" && changes; }
    after 'alter type pair add attribute c int' | same 'T nested' 'I nested 1 {"(1,s,)"}'
    after "alter type size rename value 's' to 'small'" | same 'T nested' 'I nested 1 {"(1,small,)"}'
    after 'alter type pair rename attribute a to z' | same
    after 'alter type pair drop attribute z' | same 'T nested' 'I nested 1 {"(small,)"}'
}

@test "a schema that may have had another name warns once" {
    make_orders
    changes
    sql -c 'alter schema public rename to away' -c 'delete from away.orders' -c 'alter schema away rename to public'
    fails 0 'the schema "public" has been altered' -- changes
    changes 2>&1 | same
}

@test "a long COMMAND keeps the stream alive, and does not hold up a restart of the server" {
    make_orders
    sql -c "alter role etide set wal_sender_timeout = '2s'"
    serve -- 'grep pk | jq ".columns[0].value"; while test -e hold; do sleep 0.05; done'
    eventually grep -q 2 out
    touch hold
    sql -c 'insert into orders values (3)'
    eventually grep -q 3 out
    holder=$(sql -c 'select active_pid from pg_replication_slots')
    sql -c 'insert into orders values (4)' -c 'select pg_sleep(3)'
    is_true "active_pid = $holder from pg_replication_slots"
    control -m fast stop
    rm hold
    eventually grep -q 'trying again' err
    efollow --state st --status "$(url)" | grep -q '"end":null,"lag":null'
    control start
    sql -c 'insert into orders values (5)'
    eventually grep -q 5 out
    control -m immediate restart
    sql -c 'insert into orders values (6)'
    eventually grep -q 6 out
    stop_service
    same 1 2 3 4 5 6 <out
}

@test "a slot that is in use is waited for" {
    make_orders
    changes --start end
    pg_recvlogical -d postgres -S s --start -f /dev/null -F 0 -s 0 --no-loop -o format-version=2 3>&- &
    writer_pids=$!
    eventually is_true 'active from pg_replication_slots'
    kill -STOP "$writer_pids"
    sql -c 'insert into orders values (3)'
    serve -- cat
    eventually grep -q 'the slot s is in use' err
    kill -9 "$writer_pids"
    eventually grep -q '"value":3' out
    stop_service
}

@test "a server that would take the job for a synchronous standby gets a warning" {
    sql -c "alter system set synchronous_standby_names = '*'" -c 'select pg_reload_conf()'
    eventually is_true "current_setting('synchronous_standby_names') = '*'"
    run once --tables none -- cat
    sql -c 'alter system reset synchronous_standby_names' -c 'select pg_reload_conf()'
    [[ $output == *'hold each commit until its batch is done'* ]]
}

@test "a signal ends the wait for a snapshot, and leaves no slot" {
    make_orders
    sql -c begin -c 'delete from orders' -c 'select pg_sleep(60)' 2>/dev/null 3>&- &
    eventually is_true "exists(select from pg_stat_activity where wait_event = 'PgSleep')"
    serve -- cat
    eventually is_true "exists(select from pg_stat_activity where wait_event = 'transactionid')"
    stop_service
    sql -c "select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'"
    changes | same 'I orders 1 new' 'I orders 2 new'
    slots | same s
}

# Saving a file takes at least four calls, so a fault strikes each file.
@test "a kill or a full disk while the slot is made is recovered from" {
    make_orders
    faults=(kill ENOSPC) command='cat >"log$ETIDE_BATCH"'
    for ((round = 0; ; round++)); do
        rm -rf st hit log*
        (with_fault "${faults[round % 2]}" $((3 * round + 1)) efollow --state st --once "$(url)" --slot s -- "$command") || true
        test -s hit
        [[ ! -e st/efollow/batch/input.ndjson ]] || break
        slots | grep -x s >>made || true
        once -- "$command"
        cut -c 12 log* | paste -sd '' | same BIIC
        sql -c 'select slot_name, pg_drop_replication_slot(slot_name) from pg_replication_slots' | same 's|'
    done
    (($(wc -l <made) >= 2 && round > $(wc -l <made)))
}

# keep_writing PARITY: until the table done has a row. It makes transfers, changes keys, leaves a
# large value alone, deletes, rolls back, and now and then changes more than a batch holds.
keep_writing() {
    exec psql -Xq -v ON_ERROR_STOP=1 3>&- <<END
do \$\$ declare n int := 1000 + $1; begin
    perform setseed(0.$1);
    while not exists(select from done) loop
        n := n + 2;
        insert into orders values (n, 0, 'it''s' || chr(10) || repeat(md5(n::text), case n % 9 when 0 then 99 else 1 end));
        update orders set total = total + 0.25 where id = n - 2 * (random() * 9)::int;
        perform pg_sleep(0.03);
        if random() < 0.2 then update orders set id = -id where id = n - 4; end if;
        if random() < 0.2 then delete from orders where id = n - 6; end if;
        if random() < 0.03 then update orders set total = total + 1 where id between 0 and 150 and id % 2 = $1; end if;
        if random() < 0.1 then rollback; else commit; end if;
    end loop;
end \$\$
END
}

# survives_kills COMMAND: runs it on orders, from the snapshot on, through kills and concurrent writes.
survives_kills() {
    local job=(efollow --state st "$(url)" --slot s --tables public.orders --max-batch 24K) pid most
    local command='cp "$ETIDE_INPUT" "batch$ETIDE_BATCH"; '$1
    sql -c 'create table orders (id int primary key, total numeric(12, 2), note text)' -c 'create table done ()' \
        -c 'alter table orders alter note set storage external' \
        -c "insert into orders select n, n, 'old' from generate_series(1, 300) n"
    for parity in 0 1; do
        keep_writing $parity &
        writer_pids+=" $!"
    done
    # The runs get longer until they are past the snapshot, however slow the machine is.
    for ((most = 50; ; most = most * 3 / 2)); do
        kill_repeatedly 5 $most "${job[@]}" --every 10ms -- "$command"
        if grep -qs '"action":"U"' batch*; then break; fi
    done
    kill_repeatedly 15 $most "${job[@]}" --every 10ms -- "$command"
    sql -c 'insert into done default values'
    for pid in $writer_pids; do wait "$pid"; done
    writer_pids=
    "${job[@]}" --once -- "$command"
    slots | same s
    sort batch* | uniq -d | same
    grep -h '"action":"I","xid":0,' batch* | grep -c '"value":"old"' | same 300
}

@test "kills at random moments, from the snapshot on and under concurrent writes, end equal to SELECT *" {
    survives_kills 'ecdc-apply --into orders; ecdc-apply --state st/rows --split tables "$ETIDE_INPUT"'
    equals_select orders
    etable read orders --to ndjson >rows
    equals_select orders rows
}

@test "the recipe in efollow-postgres(7) keeps a table and a history, and its last lines retire the job" {
    run_example() {
        local text
        text=$(page_examples "$ROOT/man/efollow-postgres.7" | sed -n "$1")
        text=${text//'postgres://etl@db/shop'/'"$own_url"'}
        [[ $text != *://* ]]
        own_url=$(url) bash -e -c "$text"
    }
    make_orders
    run_example '/^psql/,/^rm/!p'
    sql -c "update orders set status = 'paid' where id = 1" -c 'delete from orders where id = 2'
    run_example '/^psql/,/^rm/!p'
    etable read orders --to csv | same id,status 1,paid
    etable read order_history | eselect --sort valid_from,id --fields id,status,_op --to csv |
        same id,status,_op 1,new,c 2,new,c 1,paid,u 2,new,d
    run_example '/^psql/,/^rm/p'
    slots | same
}

@test "a copy of the server's disk is followed if it has all that was taken, and refused even once it has grown" {
    put_back() {
        control -m immediate stop
        rm -r "$PGHOST/data"
        cp -a "$PGHOST/copy" "$PGHOST/data"
        control start
    }
    make_orders
    replicate
    sql -c 'insert into orders values (3)'
    control stop
    cp -a "$PGHOST/data" "$PGHOST/copy"
    control start
    replicate
    put_back
    sql -c 'select pg_switch_wal()' -c 'insert into orders values (4)'
    replicate
    equals_select orders
    put_back
    rm -r "$PGHOST/copy"
    sql -c 'insert into orders values (5)' -c 'select pg_switch_wal()' -c 'insert into orders values (6)' -c 'select pg_switch_wal()'
    fails 1 'no longer has all the changes' -- replicate
    replicate --accept-loss
    equals_select orders
}

@test "a promoted server is followed if it has all that was taken, and a restored or another one is refused" {
    promote() {
        as_owner touch "$PGHOST/data/standby.signal"
        control start
        control promote
    }
    make_orders
    replicate
    control stop
    cp -a "$PGHOST/data" "$PGHOST/backup"
    promote
    sql -c 'insert into orders values (3)' -c 'select pg_switch_wal()' -c 'insert into orders values (4)'
    replicate
    equals_select orders

    control -m immediate stop
    rm -r "$PGHOST/data"
    mv "$PGHOST/backup" "$PGHOST/data"
    control start
    fails 1 'no longer has all the changes' -- replicate
    # It is on a timeline of the same number as the job's, but its log is shorter.
    control stop
    promote
    fails 1 'no longer has all the changes' -- replicate
    replicate --accept-loss
    equals_select orders

    control -m immediate stop
    rm -r "$PGHOST/data"
    make_cluster
    control start
    sql -c 'create table orders (id int primary key, status text)' -c 'insert into orders values (9)' \
        -c "select pg_create_logical_replication_slot('s', 'wal2json')"
    fails 1 'another server' 'exists already' -- replicate --accept-loss
    sql -c "select pg_drop_replication_slot('s')"
    fails 1 'another server' -- replicate
    replicate --accept-loss
    equals_select orders
}
