#!/usr/bin/env bats
# ecdc-apply --into: a lake table as the only copy of a log's rows.

load helpers

into() {
    ecdc-apply --into t "$@"
}

table() {
    etable read t | eselect --sort id --to csv
}

commits() {
    etable log t | wc -l
}

columns() {
    etable info t | jq -r .schema
}

# columns_of NAME:TYPE:JSON...: wal2json's list.
columns_of() {
    local column name type value list=''
    for column; do
        IFS=: read -r name type value <<<"$column"
        list+=",{\"name\":\"$name\",\"type\":\"$type\",\"value\":$value}"
    done
    echo "[${list#,}]"
}

# change ACTION OLD COLUMN...: of format 2. OLD is one column, or empty. The key is id, or $key.
change() {
    printf '{"action":"%s","schema":"s","table":"t","pk":[{"name":"%s"}],"identity":%s,"columns":%s}\n' \
        "$1" "${key:-id}" "$(columns_of ${2:+"$2"})" "$(columns_of "${@:3}")"
}

# transaction N: the changes on stdin, between their marks.
transaction() {
    local mark="\"xid\":$1,\"timestamp\":\"2026-03-02 09:00:00.$((100 + $1))+00\",\"lsn\":\"0/${1}00\",\"nextlsn\":\"0/${1}30\""
    echo "{\"action\":\"B\",$mark}"
    cat
    echo "{\"action\":\"C\",$mark}"
}

# debezium OP LSN BEFORE AFTER [SOURCE]
debezium() {
    printf '{"before":%s,"after":%s,"source":{"schema":"s","table":"t","lsn":%s,"ts_ms":%s%s},"op":"%s"}\n' \
        "$3" "$4" "$2" $((1772442000000 + $2)) "${5:+,$5}" "$1"
}

@test "a rerun makes no commit, and the position is the table's" {
    into --position | same
    into --table customers --stats stats wal2json.ndjson
    jq -c '[.records_out, .other_tables]' stats | same '[2,1]'
    into --table customers wal2json.ndjson
    head -4 wal2json.ndjson | into --table customers
    head -3 wal2json.ndjson | into --table customers
    into </dev/null
    table | same id,city,tier 1,Lyon,gold 3,Porto,basic
    commits | same 1
    into --position | same 0/12B0
    find t/_etide -type f | wc -l | same 1
    run ! grep -rq Porto t/_etide
    fails 1 'more than one table' 'a command for each' -- ecdc-apply --into other wal2json.ndjson
}

@test "a log with no positions can be run again, and can grow" {
    rows 'BEGIN 1' "table s.t: INSERT: id[integer]:1 b[bytea]:'\\x00ff' v[text]:'large'" 'COMMIT 1' >first
    rows 'BEGIN 2' 'table s.t: UPDATE: old-key: id[integer]:1 new-tuple: id[integer]:2 b[bytea]:null v[text]:unchanged-toast-datum' \
        "table s.t: INSERT: id[integer]:1 b[bytea]:'\\x01' v[text]:'other'" 'COMMIT 2' >log
    into -q -k id first
    table | same id,b,v 1,AP8=,large
    into -q log
    into -q log
    rows 'BEGIN 3' "table s.t: INSERT: id[integer]:3 b[bytea]:null v[text]:'c'" 'COMMIT 3' >>log
    fails 0 'no positions' -- into log
    table | same id,b,v 1,AQ==,other 2,,large 3,,c
    commits | same 3
}

@test "an open transaction is read only by the run that ends it, and one that never ends warns" {
    for id in 1 2 3; do change I '' id:integer:$id; done | transaction 1 >log
    fails 0 'unfinished' -- into <(head -2 log)
    mv t/_etide/*-1 away
    sed -n 3p log | into -q
    fails 1 'is missing' -- into <(tail -2 log)
    mv away "t/_etide/$(find t/_etide -name '*-0' -printf '%f\n' | sort | sed -n '1s/0$/1/p')"
    tail -2 log | into
    table | same id 1 2 3
    change I '' id:integer:4 | transaction 2 | sed '$d' | into -q
    fails 0 'gone past the transaction "2"' -- into <(change I '' id:integer:5 | transaction 3)
    table | same id 1 2 3 5
}

@test "a gap in the log is an error or a warning wherever the marks of its transactions show it" {
    for number in 1 2 3; do
        (change I '' id:integer:${number}1 && change I '' id:integer:${number}2) | transaction $number
    done >with-ids
    sed 's/"xid":.,//' with-ids >without-ids
    # runs LINES...: a run on each of those parts of the log, after one on its first transaction.
    runs() {
        local lines status=0
        rm -rf t said
        for lines in 1,4p "$@"; do sed -n "$lines" $log | into 2>>said || status=$?; done
        sed /unfinished/d said >&2
        return $status
    }
    for log in with-ids without-ids; do
        fails 0 'gone past' -- runs '5,6p;9,12p'
        table | same id 11 12 31 32
        fails 0 'gone past' -- runs 5,6p 9,12p
        fails 0 'gone past' -- runs 5,6p '7p;9,10p' 11,12p
        fails 0 'beginning is missing' -- runs 8,12p
        fails 1 'beginning is missing' -- runs 7,12p
        runs '5,6p' '4,6p' '5,12p' 2>&1 | same
        table | same id 11 12 21 22 31 32
        (sed -n 1,6p $log && sed -n 1,2p $log && cat $log) | into 2>&1 | same
    done
    log=without-ids fails 0 'only the start of the one before' -- runs 5,6p '7p;12p'
    log=with-ids fails 1 'as is the end of the one before' -- runs 5,6p '7p;12p'
    table | same id 11 12
    rm -r t
    (sed -n 1,6p with-ids && sed -n 5,12p with-ids) | into 2>&1 | same
    rm -r t
    fails 0 'starts within a transaction' -- into <(sed -n 3p with-ids)
    fails 1 'beginning is missing' -- into <(sed -n 4,8p with-ids)
}

@test "--state notices the same gaps" {
    for number in 1 2 3; do
        (change I '' id:integer:${number}1 && change I '' id:integer:${number}2) | transaction $number
    done >with-ids
    sed 's/"xid":.,//' with-ids >without-ids
    # runs LINES...: a batch of each of those parts of the log.
    runs() {
        local lines batch=0 status=0
        rm -rf st said
        for lines; do
            batch=$((batch + 1))
            sed -n "$lines" $source | ecdc-apply --state st --batch $batch -o rows.csv 2>>said || status=$?
        done
        sed /unfinished/d said >&2
        return $status
    }
    for source in with-ids without-ids; do
        fails 0 'gone past' -- runs '1,6p;9,12p'
        same id 11 12 31 32 <rows.csv
        fails 0 'gone past' -- runs 1,6p 9,12p
        fails 0 'broke off' -- runs 1,6p '7p;9,10p' 11,12p
        fails 0 'beginning is missing' -- runs 1,4p 8,12p
        fails 0 'starts within a transaction' -- runs '3p;5,8p'
        runs 1,6p 4,6p 1,8p 1,2p 9,12p 2>&1 | same
        same id 11 12 21 22 31 32 <rows.csv
    done
    source=without-ids fails 0 'only the start of the one before' -- runs 1,6p '7p;12p'
    source=with-ids fails 1 'as is the end of the one before' -- runs 1,6p '7p;12p'
    same id 11 12 <rows.csv
}

@test "types come from the log, and keys match however they are spelled" {
    local at='at:timestamp(6) with time zone:"2026-03-02 10:00:00.123456+01"'
    change I '' "$at" id:bigint:9007199254740993 'd:numeric(30,2):1234567890123456789012345.10' n:numeric:0.5 \
        r:real:0.1 'day:date:"0001-01-01"' 'j:jsonb:"{\"a\": 1}"' 'list:integer[]:"{1,2}"' 'b:bytea:"00ff"' s:smallint:1 |
        transaction 1 | into -k at
    columns | same 'at timestamp, id long, d decimal(30,2), n decimal(38,18), r float, day date, j string, list string, b binary, s short'
    change U "$at" 'at:timestamp with time zone:"2026-03-03 00:00:00+00"' id:bigint:9007199254740995 r:real:0.1 \
        'day:date:null' s:smallint:1 | transaction 2 | into -k at
    table | tail -1 |
        same '2026-03-03T00:00:00.000Z,9007199254740995,1234567890123456789012345.10,0.500000000000000000,0.1,,"{""a"": 1}","{1,2}",AP8=,1'
}

@test "Debezium's schema, Canal, a typed file and an old row give types, and cells are text" {
    echo '{"schema":{"fields":[{"field":"after","fields":[{"field":"id","type":"int32"},{"field":"b","type":"bytes"},
        {"field":"d","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2","connect.decimal.precision":"5"}},
        {"field":"at","type":"int64","name":"io.debezium.time.MicroTimestamp"}]}]},
        "payload":{"op":"c","after":{"id":1,"b":"AP8=","d":"B8Y=","at":1}}}' | tr -d '\n' | into -q -k id
    (columns && table) | same 'id integer, b binary, d decimal(5,2), at timestamp_ntz' id,b,d,at 1,AP8=,19.90,1970-01-01T00:00:00.000001
    rm -r t
    echo '{"type":"INSERT","es":1,"table":"t","pkNames":["id"],"mysqlType":{"id":"bigint(20) unsigned","z":"int(3) unsigned zerofill"},
        "data":[{"id":"18446744073709551615","z":"007"}]}' | tr -d '\n' | into -q
    (columns && table) | same 'id decimal(20,0), z string' id,z 18446744073709551615,007
    rm -r t
    rows Op,id,day I,1,2026-03-02 | eselect --schema 'id short, day date' -o log.parquet
    into -k id log.parquet
    columns | same 'id short, day date'
    rm -r t
    rows Op,id,zip,none, I,1,75001,, | into -k id
    rows Op,id,zip U,1,SW1 U,2, | into -q
    (columns && table) | same 'id string, zip string, none string' id,zip,none 1,SW1, 2,,
    rm -r t
    echo '{"change":[{"kind":"update","table":"t","columnnames":["id"],"columntypes":["int4"],"columnvalues":[1],
        "oldkeys":{"keynames":["id","large"],"keytypes":["int4","bytea"],"keyvalues":[1,"00ff"]}}]}' | tr -d '\n' | into -q -k id
    (columns && table) | same 'id integer, large binary' id,large 1,AP8=
}

@test "without types a column waits for a value, and makes room for a larger one" {
    debezium c 1 null '{"id":1.50,"n":1,"later":null}' | into -k id
    debezium c 2 null '{"id":2,"n":2.5,"later":true}' | into 2>said
    debezium d 3 '{"id":1.50}' null | into
    debezium c 1 null '{"id":1.50,"n":1,"later":null}' | into
    (columns && table) | same 'id double, n double, later boolean' id,n,later 2.0,2.5,true
    same <said
}

@test "added and widened columns are followed, but not from a replay" {
    for format in delta iceberg; do
        rm -rf t
        for id in 1 2; do change I '' id:integer:$id 'p:numeric(4,2):1.50' 'gone:text:"a"'; done | transaction 1 >first
        into --format $format first
        change U id:bigint:1 id:bigint:5000000000 'p:numeric(9,4):1.2345' 'new:date:"2026-03-02"' | transaction 2 >second
        fails 0 '"new" was added' -- into second
        table | same id,p,gone,new 2,1.5000,a, 5000000000,1.2345,a,2026-03-02
        etable info t | jq -r '.features' | run ! grep -q typeWidening
        fails 0 '"gone" was dropped' -- into <(change I '' id:bigint:3 'p:numeric(9,4):0' new:date:null | transaction 3)
        etable alter t -q --drop gone
        into first second
        columns | same 'id long, p decimal(9,4), new date'
    done
}

@test "a type, a value or a key that cannot be followed is refused by name, and has a way on" {
    change I '' id:integer:1 v:integer:1 'until:date:null' | transaction 1 | into
    change I '' id:integer:2 'v:text:"2"' 'until:date:"infinity"' | transaction 2 >log
    fails 1 'log:2' '"v" has gone from integer to string' 'etable alter' -- into log
    etable alter t --type 'v string' --rewrite
    fails 1 'log:2' 'until: "infinity"' 'etable alter' -- into log
    etable alter t --type 'until string' --rewrite
    into log
    key=v change D 'v:text:"1"' | transaction 3 >log
    fails 1 'another key' '"v"' -- into log
    into -k v log
    table | same id,v,until 2,2,infinity
    fails 1 'more than one column is called "ID"' -- ecdc-apply --into cased <(change I '' id:integer:1 ID:integer:2)
    fails 2 'needs a key' -- ecdc-apply --into keyless <(debezium c 1 null '{"id":1}')
    fails 1 '--dialect wal2json' -- into --dialect maxwell /dev/null
}

@test "a NaN is a bad record for a decimal column, and a double one keeps it" {
    change I '' id:integer:1 'n:numeric(5,2):"NaN"' | transaction 1 >log
    fails 1 '"NaN" is not a number (--schema gives' -- into log
    into --schema 'n double' log
    table | same id,n 1,NaN
}

@test "a row is found by an index that is not the key, in a table that etable made" {
    rows ID,mail,v 1,a@x,1 2,b@x,2 | etable append t --schema 'ID int, mail string, v int' --partition-by v
    (change D 'mail:text:"a@x"' && change U 'mail:text:"b@x"' id:integer:7 v:integer:3) | transaction 1 | into
    etable read t --to csv | same ID,mail,v 7,b@x,3
}

@test "--schema, --partition-by and --fields shape the table" {
    into --table customers --schema 'id short' --partition-by tier --fields id,tier --compression zstd wal2json.ndjson
    (columns && table) | same 'id short, tier string' id,tier 1,gold 3,basic
    ls t/tier=gold/*.zstd.parquet
    fails 2 'part of the key' -- into --table customers --fields tier wal2json.ndjson
    fails 2 '--state cannot apply' -- into --state st wal2json.ndjson
    fails 2 '--changes cannot apply' -- into --changes wal2json.ndjson
    fails 2 '--mode goes with --into' -- ecdc-apply --mode merge-on-read wal2json.ndjson
}

@test "a batch reads only the files that may have its keys" {
    for id in 1 5 9; do change I '' id:integer:$id v:integer:0 | transaction $id | into; done
    local middle
    middle=$(jq -r '.add.path // empty' t/_delta_log/*1.json)
    mv "t/$middle" away
    (change D id:integer:1 && change U id:integer:9 id:integer:9 v:integer:1) | transaction 10 | into
    mv away "t/$middle"
    table | same id,v 5,0 9,1
}

@test "a later snapshot removes the rows that it lacks, and one with no positions applies once" {
    for id in 1 2; do debezium r 10 null "{\"id\":$id}" '"snapshot":"true"' | into -k id; done
    debezium c 20 null '{"id":3}' | into
    fails 0 'another snapshot' -- into <(debezium r 900000 null '{"id":2}' '"snapshot":"last"')
    table | same id 1 2 3
    into --resnapshot replace </dev/null
    table | same id 2
    rm -r t
    local start='"database":"s","table":"t","ts":1772442000'
    echo "{$start,\"type\":\"bootstrap-insert\",\"data\":{\"id\":1,\"v\":1.50}}" >load
    into -k id load
    echo "{$start,\"type\":\"update\",\"position\":\"b.1:5\",\"data\":{\"id\":1,\"v\":2.5}}" | into
    into load
    table | same id,v 1,2.5
}

@test "the stamps of many keys stay in few files, and still tell each replay" {
    local pad
    pad=$(printf '%0200d' 0)
    seq 6000 | sed "s/.*/$(debezium c 1 null "{\"id\":\"$pad&\",\"v\":0}")/" >load
    into -k id load
    for step in {2..9}; do debezium d "$step" "{\"id\":\"$pad$((step * 661))\"}" null | into; done
    (($(find t/_etide -type f | wc -l) <= 6))
    sed -n '1322p;5949p' load | into
    etable read t | wc -l | same 5992
    commits | same 9
}

@test "a rejected record is kept by a rerun, and a damaged head changes nothing" {
    (change I '' id:integer:1 && change I '' 'id:integer:"x"') | transaction 1 >log
    into -q --rejects bad log
    into -q --rejects bad log
    cat bad* | jq .line | same 3
    printf x | dd of="$(echo t/_etide/*-0)" bs=1 seek=3 conv=notrunc status=none
    fails 1 _etide 'is damaged' -- into log
    table | same id 1
}

@test "a table that has lost the log's position warns" {
    change I '' id:integer:1 | transaction 1 | tee log | into
    etable read t | etable append copy
    cp -r t/_etide copy/
    fails 0 'has no position in the log' -- ecdc-apply --into copy log
    ecdc-apply --into copy log 2>&1 | same
}

@test "of two runs from one position, the second commits nothing" {
    change I '' id:integer:1 | transaction 1 | into
    start_live ecdc-apply --into t
    # This is more than the pipe holds, so the run has read its position by the end of it.
    (yes '{"action":"M"}' || true) | head -20000 >&7
    change I '' id:integer:2 | transaction 2 | into
    change I '' id:integer:3 | transaction 3 >&7
    if end_live; then false; fi
    grep -q 'another run moved' err
    change I '' id:integer:3 | transaction 3 | into
    table | same id 1 2 3
}

@test "under efollow each table takes its share of each batch once, and belongs to the job" {
    # shellcheck disable=SC2016 # efollow's shell expands them.
    local command='ecdc-apply --table customers --into t
        ecdc-apply -q --table orders -k id --into orders "$ETIDE_INPUT"; test ! -e broken'
    head -3 wal2json.ndjson >log
    efollow --once --state st log -- "$command" 2>said
    same <said
    tail -n +4 wal2json.ndjson >>log
    touch broken
    fails 1 -- efollow --once --state st log -- "$command"
    rm broken
    fails 0 'has batch 2 already' -- efollow --once --state st log -- "$command"
    table | same id,city,tier 1,Lyon,gold 3,Porto,basic
    etable read orders | wc -l | same 1
    commits | same 1
    change I '' id:integer:1 | transaction 1 >typed
    efollow --once --state typing typed -- 'ecdc-apply --into wider'
    change I '' id:bigint:2 | transaction 2 >>typed
    efollow --once --state typing typed -- 'ecdc-apply --into wider'
    etable info wider | jq -r .schema | same 'id long'
    fails 1 'another job' -- efollow --once --state other log -- "$command"
}

@test "what --null names is null in the table" {
    rows '{"id":1,"n":"NA","_op":"c"}' '{"id":2,"n":5,"_op":"c"}' | ecdc-apply -k id --null NA --into marked/
    etable read marked | same '{"id":1,"n":null}' '{"id":2,"n":5}'
}
