#!/usr/bin/env bats
# pyiceberg reads the Iceberg tables that we write, and we extend its own, in folders and through the
# REST catalog of SeaweedFS on loopback. The keys are made up.

load ../helpers
load lake

export AWS_ACCESS_KEY_ID=etidetestkey AWS_SECRET_ACCESS_KEY=etidetest-secret AWS_REGION=us-east-1

# SeaweedFS also takes the port 10000 above each that it is given.
free_ports() {
    python3 - "$1" <<'END'
import random, socket, sys
held = []
while len(held) < int(sys.argv[1]):
    port, pair = random.randrange(11000, 19000), (socket.socket(), socket.socket())
    try:
        pair[0].bind(("127.0.0.1", port))
        pair[1].bind(("127.0.0.1", port + 10000))
    except OSError:
        continue
    held.append(pair)
    print(port, end=" ")
print()
END
}

setup_file() {
    if [[ ! -x $PEERS/bin/weed || ! -x $PEERS/iceberg/bin/python ]]; then
        echo "SeaweedFS and pyiceberg are not in $PEERS. Run 'make interop-deps'."
        return 1
    fi
    cd "$BATS_FILE_TMPDIR" || return
    mkdir store
    read -r master volume filer s3 rest < <(free_ports 5)
    "$PEERS/bin/weed" server -dir=store -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
        -master.volumeSizeLimitMB=64 -volume.max=100 -volume.preStopSeconds=0 -master.port="$master" \
        -volume.port="$volume" -filer.port="$filer" -s3 -s3.port="$s3" -s3.port.iceberg="$rest" >weed.log 2>&1 3>&- &
    echo $! >pid
    export MASTER=127.0.0.1:$master STORE=http://127.0.0.1:$s3 CATALOG=http://127.0.0.1:$rest
}

teardown_file() {
    kill -9 "$(<"$BATS_FILE_TMPDIR/pid")"
}

# The server has been starting while the tests of folders ran.
use_store() {
    export AWS_ENDPOINT_URL=$STORE
    [[ ! -e $BATS_FILE_TMPDIR/ready ]] || return 0
    eventually curl -s -o /dev/null "$CATALOG/v1/config"
    echo 's3tables.bucket -create -name warehouse -account admin' | timeout 60 "$PEERS/bin/weed" shell -master="$MASTER"
    touch "$BATS_FILE_TMPDIR/ready"
}

pyiceberg() {
    arrow_python "$PEERS/iceberg" "$ROOT/tests/interop/iceberg_writer.py" "$@"
}

# listed VERB TABLE ARGUMENT...
listed() {
    etable "$@" --catalog "$CATALOG" --warehouse s3://warehouse/
}
export -f listed

# change_in_every_way COMMAND TABLE OPTION...: notes the rows of each version in t.N.
change_in_every_way() {
    version=-1
    orders 0 30 >first
    "$1" append "$2" --format iceberg --partition-by 'shop,truncate(20,id)' "${@:3}" first
    expect . first
    orders 25 35 paid >second
    "$1" merge "$2" -k id second
    expect 'select(.id < 25)' second
    "$1" delete "$2" --where 'id % 7 = 0'
    expect 'select(.id % 7 != 0)'
    "$1" delete "$2" --where 'id = 1'
    expect 'select(.id != 1)'
    orders 40 42 | jq -c '.note = "late"' >third
    "$1" replace "$2" --replace-where 'id > 32' --add-columns third
    expect 'select(.id <= 32)' third
    "$1" compact "$2"
    expect .
    for id in {50..58}; do
        orders "$id" $((id + 1)) >next
        "$1" append "$2" next
        expect . next
    done
    ((version == 14))
}

@test "pyiceberg reads each version of a folder table, and agrees with its partitions and bounds" {
    change_in_every_way etable rewritten
    change_in_every_way etable marked --mode merge-on-read
    eselect --schema "$TYPES" "$TYPED_ROWS" -o typed.parquet
    etable append typed --format iceberg --schema "$TYPES" "$TYPED_ROWS" \
        --partition-by 'flag,price,huge,local,bucket(7,id),bucket(5,total),bucket(9,text),truncate(2,text),year(day),hour(at)'
    etable append timed --format iceberg --partition-by 'day(at),month(local),bucket(3,day),truncate(10,small)' typed.parquet
    pyiceberg has_versions ./rewritten t has_versions ./marked t \
        same_as_parquet ./typed typed.parquet is_described ./typed '' is_described ./timed '' \
        run '' 'etable expire marked --older-than 0s -o /dev/null' has ./marked "t.$version"
}

@test "tables go both ways through the catalog, and a folder table works on S3" {
    use_store
    change_in_every_way listed ours.orders --mode merge-on-read
    orders 0 20 >first
    orders 15 25 paid >second
    orders 30 33 >third
    { orders 3 15 && cat second third; } >last
    curl -sSf --aws-sigv4 aws:amz:us-east-1:s3 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" -X PUT "$STORE/plain"
    etable append s3://plain/t --format iceberg first
    etable replace s3://plain/t last
    etable expire s3://plain/t --older-than 0s | grep -c parquet | same 1
    pyiceberg has_versions ours.orders t has s3://plain/t last \
        create theirs.orders first tag theirs.orders start \
        run '' 'listed merge theirs.orders -k id --app a --txn 1 second' \
        append theirs.orders third delete theirs.orders 'id < 2' \
        run '' 'listed delete theirs.orders --where "id = 2" --mode merge-on-read
            listed expire theirs.orders --older-than 0s -o removed
            listed append theirs.orders --app a --txn 1 second' \
        has theirs.orders last
    grep -q parquet removed
    listed read theirs.orders | sorted | diff <(sorted last) -
    listed read theirs.orders --snapshot 1 | sorted | diff <(sorted first) -
    fails 1 'may belong to a catalog' -- etable append s3://warehouse/theirs/orders first
}

# busy COMMAND TABLE: 65 commits, of which the table keeps a few. It notes the rows in the file "all".
busy() {
    orders 0 65 >all
    head -1 all | "$1" append "$2" --format iceberg --mode merge-on-read --schema 'id long, shop string, status string, qty long'
    "$1" alter "$2" --property history.expire.min-snapshots-to-keep=15 --property etide.keep-expired-files-ms=0
    for line in {2..65}; do sed -n "${line}p" all | "$1" append "$2" 2>>warnings; done
    "$1" log "$2" | jq -r .operation >operations
    (($(wc -l <operations) < 26 && $("$1" info "$2" | jq .files) < 20))
    grep -c replace operations | same 1
    same <warnings
}

@test "pyiceberg reads a table that expires on commit and merges small files, in a folder and through the catalog" {
    use_store
    busy etable t
    busy listed busy.orders
    curl -sSf --aws-sigv4 aws:amz:us-east-1:s3 -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
        "$STORE/warehouse?list-type=2&prefix=busy%2F" | grep -o 'snap-' | wc -l | same "$(wc -l <operations)"
    orders 65 66 >next
    cat all next >last
    pyiceberg has ./t all has busy.orders all append busy.orders next has busy.orders last
}

@test "racing writers lose nothing, whether ours or pyiceberg's" {
    use_store
    python3 -B "$ROOT/tests/interop/serial_proxy.py" "$CATALOG" >port 3>&- &
    # shellcheck disable=SC2034 # The teardown ends it.
    live_pid=$!
    eventually test -s port
    CATALOG=http://127.0.0.1:$(<port)
    for batch in {0..19}; do orders $((batch * 3)) $((batch * 3 + 3)) >"batch.$batch"; done
    race() {
        eventually test -e started
        for batch; do listed merge race.orders -k id --quiet "batch.$batch" || return; done
    }
    appends=()
    for batch in {15..19}; do appends+=(append race.orders "batch.$batch"); done
    race {1..7} 3>&- &
    one=$!
    race {8..14} 3>&- &
    other=$!
    pyiceberg create race.orders batch.0 run '' 'touch started' "${appends[@]}"
    wait "$one"
    wait "$other"
    listed read race.orders | sorted | diff <(orders 0 60 | sorted) -
}
