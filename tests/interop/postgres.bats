#!/usr/bin/env bats
# ecdc-apply against a live PostgreSQL.

load ../helpers
load postgres

snapshot() {
    sql -c "copy (select * from $1 order by id) to stdout with csv header"
}

# The command that reads SLOT from where STATE has got to. It never confirms a position to the
# server, so what a killed run had received is sent again.
receiver() {
    echo "exec pg_recvlogical -d postgres -S $1 --start -f - --no-loop -F 0 -s 0 -o format-version=2 -o include-lsn=1" \
        "-o include-pk=1 -o include-xids=1 -o include-timestamp=1" \
        "--startpos=$(ecdc-apply --state "$2" --position | grep . || echo 0/0)"
}

is_free() {
    [[ $(sql -c "select active from pg_replication_slots where slot_name = '$1'") == f ]]
}

# catch_up SLOT STATE OPTION...: applies all that has been committed so far.
catch_up() {
    local end
    end=$(sql -c "select pg_logical_emit_message(true, 'mark', '')" -c 'select pg_current_wal_lsn()' | tail -1)
    eventually is_free "$1"
    timeout 60 ecdc-apply --state "$2" --exec "$(receiver "$1" "$2") --endpos=$end" "${@:3}"
}

# Transfers, changes of key, updates that leave a large value alone, deletes and rollbacks.
workload() {
    local round id
    for ((round = $2; round < $3; round++)); do
        id=$(($1 * 1000 + round))
        echo "begin; insert into accounts values ($id, $round.50, 'it''s' || chr(10) || repeat(md5('$id'), 100));"
        echo "update accounts set balance = balance - 0.25 where id = $((id - 1)); select pg_sleep(0.002);"
        echo "update accounts set balance = balance + 0.25 where id = $((round % 3));"
        ((round % 4)) || echo "update accounts set id = -id where id = $((id - 2));"
        ((round % 5)) || echo "delete from accounts where id = $((id - 3));"
        if ((round % 7)); then echo 'commit;'; else echo 'rollback;'; fi
    done | sql >/dev/null
}

concurrently() {
    local client pids=()
    for client in 1 2 3 4; do
        workload $client "$@" 3>&- &
        pids+=($!)
    done
    for client in "${pids[@]}"; do wait "$client"; done
}

@test "concurrent transactions, streamed through kills and resumes, end equal to SELECT *" {
    sql -c 'create table accounts (id int primary key, balance numeric(12,2), notes text)' \
        -c 'alter table accounts alter notes set storage external'
    pg_recvlogical -d postgres -S live --create-slot -P wal2json
    sql -c "insert into accounts select n, 0, 'shared' from generate_series(0, 2) n"
    for phase in 0 1 2; do
        eventually is_free live
        rm -f receiver.pid seen
        # One phase loses the receiver, the others ecdc-apply itself.
        ecdc-apply --state state --table accounts -o accounts.csv \
            --exec "(echo \$BASHPID >receiver.pid; $(receiver live state)) | tee seen" 2>/dev/null 3>&- &
        live_pid=$!
        concurrently $((phase * 30)) $((phase * 30 + 30))
        eventually test -s seen
        ((phase == 1)) || kill -9 $live_pid
        kill -9 "$(<receiver.pid)" 2>/dev/null || true
        if wait $live_pid; then false; fi
        catch_up live state --table accounts -o accounts.csv
        snapshot accounts >expected.csv
        ediff -k id expected.csv accounts.csv | same id,balance,notes,_op
    done
    (($(sql -c 'select count(*) from accounts') > 200 && $(sql -c 'select count(*) from accounts where id < 0') > 20))
    ecdc-apply --state state --table accounts --to csv seen | cmp accounts.csv -
}

@test "polling with ediff misses what happened between polls, and the log does not" {
    sql -c 'create table orders (id int primary key, status text)' -c "insert into orders values (1, 'new'), (2, 'paid')"
    pg_recvlogical -d postgres -S polled --create-slot -P wal2json
    snapshot orders >before.csv
    sql -c "update orders set status = 'paid' where id = 1" -c "update orders set status = 'shipped' where id = 1" \
        -c "insert into orders values (3, 'new')" -c 'delete from orders where id = 3' \
        -c "update orders set status = 'disputed' where id = 2" -c "update orders set status = 'paid' where id = 2"
    snapshot orders >after.csv
    ediff -k id before.csv after.csv | same id,status,_op 1,shipped,u
    catch_up polled state --batch 1 --table orders --base before.csv --changes --to csv |
        same id,status,_op 1,paid,u 1,shipped,u 3,new,c 3,new,d 2,disputed,u 2,paid,u
}
