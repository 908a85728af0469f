#!/usr/bin/env bats
# Transactions of a live PostgreSQL that overlap a snapshot and wait on each other, so that their
# positions go back. The log is also given Debezium's form, with the server's own positions and times.

load ../helpers
load postgres

# session NAME DESCRIPTOR: a client that runs what is written to the descriptor.
session() {
    mkfifo "$1"
    PGAPPNAME=$1 sql <"$1" >/dev/null 3>&- 7>&- &
    sessions+=($!)
    eval "exec $2>$1"
}

is_in_state() {
    [[ $(sql -c "select count(*) from pg_stat_activity where application_name = '$1' and $2") == 1 ]]
}

has_run() {
    is_in_state "$1" "state = 'idle in transaction' and query like '%$2%'"
}

# The rows as Debezium's snapshot, at the position of the moment.
snapshot() {
    sql -c "with now as (select pg_current_wal_insert_lsn() - '0/0' as lsn)
        select json_build_object('op', 'r', 'after', t, 'source', json_build_object('schema', 'public', 'table', 't',
            'snapshot', 'true', 'lsn', lsn, 'ts_ms', floor(extract(epoch from clock_timestamp()) * 1000))) from t, now"
}

changes() {
    sql -c "select data from pg_logical_slot_peek_changes('slot', null, null, 'format-version', '2', 'include-lsn', '1',
        'include-xids', '1', 'include-timestamp', '1')"
}

as_debezium() {
    jq -nc 'def number: split("/") | map(explode | reduce .[] as $c (0; . * 16 + $c - (if $c > 64 then 55 else 48 end))) |
            .[0] * 4294967296 + .[1];
        def row: if . then map({(.name): .value}) | add else null end;
        def millis: (.[:19] | sub(" "; "T") + "Z" | fromdate) * 1000 + ("0" + (.[19:] | sub("\\+.*"; "")) | tonumber * 1000 | floor);
        foreach inputs as $c (null; if $c.action == "C" then $c.lsn | number | tostring else . end;
            . as $commit | $c | select(.action | test("[IUD]")) |
            {op: {I: "c", U: "u", D: "d"}[.action], before: (.identity | row), after: (.columns | row),
             source: {schema, table, txId: .xid, lsn: (.lsn | number), ts_ms: (.timestamp | millis),
                      sequence: ([$commit, (.lsn | number | tostring)] | tojson)}})'
}

# ends_as_the_database FILE [OPTION...]: once, twice, and with a restart at every record.
ends_as_the_database() {
    local options=(-k id --to csv "${@:2}") line
    ecdc-apply "${options[@]}" "$1" 2>said | sort | diff expected -
    same <said
    ecdc-apply "${options[@]}" --changes "$1" "$1" | diff <(ecdc-apply "${options[@]}" --changes "$1") -
    for ((line = 1; line <= $(wc -l <"$1"); line++)); do
        rm -rf state
        head -n $line "$1" | ecdc-apply -q "${options[@]}" --state state >/dev/null
        ecdc-apply -q "${options[@]}" --state state "$1" | sort | diff expected -
    done
}

@test "changes below a snapshot's position, and an insert below the delete it waited for, are applied once" {
    sql -c "alter database postgres set timezone = 'UTC'" -c 'create table t (id int primary key, v text)' \
        -c "insert into t select n, 'old' from generate_series(1, 4) n"
    pg_recvlogical -d postgres -S slot --create-slot -P wal2json
    sql -c 'copy t to stdout with csv header' >base.csv
    session first 7
    session second 8

    echo "begin; update t set v = 'overlaps' where id = 1; delete from t where id = 2; insert into t values (5, 'overlaps');" >&7
    eventually has_run first 'values (5'
    snapshot >log
    echo "commit; begin; update t set v = 'held' where id = 3;" >&7
    eventually has_run first held
    echo "insert into t values (3, 'waited');" >&8
    eventually is_in_state second "wait_event_type = 'Lock'"
    echo "delete from t where id = 3; commit;" >&7
    exec 7>&- 8>&-
    wait "${sessions[@]}"
    sql -c 'copy t to stdout with csv header' | sort >expected

    changes >framed
    as_debezium <framed >>log
    # The positions did go back, or this would prove nothing.
    jq -se '(map(select(.op == "r"))[0].source.lsn > map(select(.after.v == "overlaps"))[0].source.lsn) and
        (map(select(.op == "d"))[-1].source.lsn > map(select(.after.v == "waited"))[0].source.lsn)' log
    ends_as_the_database log
    jq -c 'del(.source.sequence)' log >without-sequence
    ends_as_the_database without-sequence
    ends_as_the_database framed --base base.csv
    grep -v '"action":"[BC]"' framed >unframed
    ends_as_the_database unframed --base base.csv
}
