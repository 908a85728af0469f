#!/usr/bin/env bats
# ecdc-apply: telling new changes from replays, second snapshots, and what a log cannot show.

load helpers

# change OP BEFORE AFTER SOURCE: Debezium's, with these members in its source.
change() {
    printf '{"before":%s,"after":%s,"source":{"schema":"s","table":"t",%s},"op":"%s"}\n' "$2" "$3" "$4" "$1"
}

row() {
    printf '{"id":%s,"v":"%s"}' "$1" "$2"
}

# at SECONDS: a source's time, that long after 09:00.
at() {
    echo "\"ts_ms\":$((1772442000000 + $1 * 1000))"
}

# quietly COMMAND...: it must not warn.
quietly() {
    "$@" 2>said
    same <said
}

# settles ROW...: the file log gives these rows. Sending it again, in one run or the next, changes nothing.
settles() {
    ecdc-apply -k id log | same "$@"
    ecdc-apply -k id --changes log log | diff <(ecdc-apply -k id --changes log) -
    rm -rf state
    local lines batch
    lines=$(wc -l <log)
    for ((batch = 1; batch <= lines; batch++)); do
        sed -n "${batch}p" log | ecdc-apply -k id --state state --batch $batch >/dev/null
    done
    ecdc-apply -k id --state state --batch 100 --changes log | same
    head -1 log | ecdc-apply -k id --state state --batch 101 | same "$@"
}

@test "postgres: a transaction that is open at the snapshot is not a replay" {
    {
        change r null "$(row 1 old)" "$(at 5),\"snapshot\":\"true\",\"txId\":12,\"lsn\":2000"
        change r null "$(row 2 gone)" "$(at 6),\"snapshot\":\"last\",\"txId\":12,\"lsn\":2000"
        change u null "$(row 1 new)" "$(at 4),\"txId\":11,\"lsn\":1800"
        change d '{"id":2}' null "$(at 4),\"txId\":11,\"lsn\":1900"
    } >log
    settles "$(row 1 new)"
    quietly ecdc-apply -k id log log
}

@test "postgres: an insert that waited for a delete is new by its time, its sequence or its transaction" {
    local evidence
    # The members of the first insert, the delete, and the second insert.
    for evidence in "$(at 0)|$(at 1)|$(at 2)" '"txId":5|"txId":6|"txId":7' \
        '"sequence":"[\"50\",\"100\"]"|"sequence":"[\"150\",\"300\"]"|"sequence":"[\"350\",\"200\"]"' \
        '"sequence":"[null,\"100\"]"|"sequence":"[null,\"300\"]"|"sequence":"[\"350\",\"200\"]"'; do
        IFS='|' read -r first second third <<<"$evidence"
        { change c null "$(row 1 a)" "$first,\"lsn\":100" && change d '{"id":1}' null "$second,\"lsn\":300" &&
            change c null "$(row 1 b)" "$third,\"lsn\":200"; } >log
        settles "$(row 1 b)"
        (head -2 log && head -1 log) | ecdc-apply -k id | same
    done
}

@test "a log with nothing but positions warns when it skips a change" {
    { change c null "$(row 1 a)" '"lsn":100' && change u null "$(row 1 b)" '"lsn":50'; } >log
    fails 0 log:2 'only its position' -- ecdc-apply -k id log
    rows '{"action":"B"}' '{"action":"I","table":"t","columns":[{"name":"id","value":1}]}' '{"action":"C","nextlsn":"0/9"}' >later
    sed 's,0/9,0/5,' later >earlier
    fails 0 earlier:3 include-timestamp -- ecdc-apply -k id later earlier
}

@test "a log with no positions warns when a row's time goes back" {
    printf '{"database":"d","table":"t","pkNames":["id"],"type":"%s","es":%s,"data":[{"id":"1","v":"%s"}]}\n' \
        INSERT 1772442000000 a UPDATE 1772442005000 b >log
    quietly ecdc-apply log
    fails 0 stdin:1 'may be a replay' -- ecdc-apply log - < <(head -1 log)
}

@test "mysql: a failover is followed, by the server, the GTID or the time" {
    local old='"file":"bin.000412","pos":900,"row":0' new='"file":"bin.000003","pos":154,"row":0' evidence
    for evidence in '"server_id":1|"server_id":2' '"gtid":"a-a:50"|"gtid":"b-b:1"' '"gtid":"a-a:50"|"gtid":"a-a:51"' \
        '"gtid":"0-1-50"|"gtid":"0-2-51"' "$(at 0)|$(at 60)"; do
        { change c null "$(row 1 a)" "${evidence%|*},$old" &&
            change u "$(row 1 a)" "$(row 1 b)" "${evidence#*|},$new"; } >log
        settles "$(row 1 b)"
    done
    fails 0 log:2 'positions go back' -- ecdc-apply -k id log
    ecdc-apply --state state --position | same bin.000003:154:0
}

@test "mysql: the old row settles a failover to a server whose clock is behind" {
    change c null "$(row 1 a)" "$(at 9),\"server_id\":1,\"file\":\"bin.9\",\"pos\":9" >first
    change u "$(row 1 a)" "$(row 1 b)" "$(at 7),\"server_id\":2,\"file\":\"bin.1\",\"pos\":4" >second
    quietly ecdc-apply -k id first second | same "$(row 1 b)"
    sed 's/1772442009000/1772442001000/' first >older
    fails 0 'another server' skipped -- ecdc-apply -k id second older
    same "$(row 1 b)" <"$BATS_TEST_TMPDIR/stdout"
}

@test "changes that share a position apply once each, in order" {
    local at_once
    at_once="$(at 0),\"file\":\"bin.7\",\"pos\":236,\"row\":0"
    { change c null "$(row 1 a)" "$at_once" && change u "$(row 1 a)" "$(row 1 b)" "$at_once" &&
        change c null "$(row 2 x)" "$at_once" && change d "$(row 2 x)" null "$at_once" &&
        change u "$(row 1 b)" "$(row 1 a)" "$at_once"; } >log
    settles "$(row 1 a)"
    # The same change a second time: only the order within the transaction tells it from a replay.
    change u "$(row 1 a)" "$(row 1 b)" "$at_once" >>log
    fails 0 log:6 'made it twice' -- ecdc-apply -k id log
    same "$(row 1 b)" <"$BATS_TEST_TMPDIR/stdout"
    jq -c '.transaction = {total_order: input_line_number}' log >numbered
    mv numbered log
    settles "$(row 1 b)"
    quietly ecdc-apply -k id log log
}

@test "mysql: the row's number starts over within a compressed transaction" {
    local gtid
    for gtid in null '"a:5"'; do
        in_row() { echo "$(at 0),\"gtid\":$gtid,\"file\":\"bin.7\",\"pos\":236,\"row\":$1"; }
        { change c null "$(row 1 a)" "$(in_row 0)" && change c null "$(row 2 a)" "$(in_row 1)" &&
            change u "$(row 2 a)" "$(row 2 b)" "$(in_row 0)"; } >log
        settles "$(row 1 a)" "$(row 2 b)"
    done
}

@test "mysql: a transaction that another server sends again applies once, and to its end" {
    sent() {
        change c null "$(row 1 a)" "$(at 0),\"gtid\":\"a:5\",\"file\":\"bin.$1\",\"pos\":100"
        change u "$(row 1 a)" "$(row 1 b)" "$(at 0),\"gtid\":\"a:5\",\"file\":\"bin.$1\",\"pos\":200"
        change u "$(row 1 b)" "$(row 1 c)" "$(at 0),\"gtid\":\"a:5\",\"file\":\"bin.$1\",\"pos\":300"
    }
    local file
    for file in 3 500; do
        { sent 412 | sed 3d && sent $file; } >log
        settles "$(row 1 c)"
        ecdc-apply -k id --changes --fields v,_op --to csv log | same v,_op a,c b,u c,u
        ecdc-apply log | same "$(row 1 c)"
    done
    # With no GTID, only the old row shows that a later file has an earlier change.
    { sent 3 | sed '3s/000,/999,/' && sent 412; } | sed 's/"gtid":"a:5",//' | sed 5,6d >log
    fails 0 log:4 skipped -- ecdc-apply -k id log
    same "$(row 1 c)" <"$BATS_TEST_TMPDIR/stdout"
}

@test "postgres: neither a greater sequence nor a snapshot lets an old change in" {
    { change u null "$(row 1 a)" "$(at 0),\"txId\":1,\"lsn\":100,\"sequence\":\"[50,100]\"" &&
        change u null "$(row 1 b)" "$(at 1),\"txId\":2,\"lsn\":200,\"sequence\":\"[110,200]\""; } >log
    head -1 log | sed 's/\[50/[210/' | quietly ecdc-apply -k id log - | same "$(row 1 b)"
    change r null "$(row 1 z)" "$(at 3000),\"lsn\":900" >snapshot
    change u "$(row 1 a)" "$(row 1 b)" "$(at 1),\"lsn\":200" | quietly ecdc-apply -k id snapshot - | same "$(row 1 z)"
    fails 0 log:1 'earlier than the snapshot' -- ecdc-apply -k id snapshot log
}

@test "maxwell's partitions may bring a transaction's rows in any order, and canal's GTIDs are a set" {
    printf '{"database":"d","table":"t","type":"insert","ts":1,"xid":7,%s,"data":{"id":%s}}\n' \
        '"xoffset":1' 2 '"xoffset":0' 1 '"commit":true' 3 | ecdc-apply -k id --to csv | same id 2 1 3
    printf '{"database":"d","table":"t","pkNames":["id"],"es":1,"type":"%s","gtid":"%s","data":[{"id":"1","v":"%s"}]}\n' \
        INSERT a:1-5 a UPDATE a:1-6 b UPDATE a:1-6,b:1 c >log
    tac log | ecdc-apply log - | same '{"id":"1","v":"c"}'
}

@test "the halves of a change of primary key may swap" {
    { change c null '{"id":1,"pk":1}' "$(at 0),\"lsn\":1" && change c null '{"id":1,"pk":2}' "$(at 1),\"lsn\":2" &&
        change d '{"id":1,"pk":1}' null "$(at 1),\"lsn\":2"; } | ecdc-apply -k id | same '{"id":1,"pk":2}'
}

@test "oracle, db2, informix and sql server: commits order the changes" {
    local places
    for places in '"scn":"100","commit_scn":"300"|"scn":"90","commit_scn":"1000"' '"scn":"99"|"scn":"100"' \
        '"commit_lsn":"00000000:00001a2b:00000000ffffffff"|"commit_lsn":"00000000:00001a2b:0000000100000000","change_lsn":"00000000:00000000:0000000004a1b2c3"' \
        '"commit_lsn":"999999999999","change_lsn":"5"|"commit_lsn":"1000000000000","change_lsn":"4"' \
        '"commit_lsn":"00000025:00000d98:0002","change_lsn":"00000025:00000d98:0001","event_serial_no":1|"commit_lsn":"00000025:00000d98:0002","change_lsn":"00000025:00000d98:0001","event_serial_no":2'; do
        { change c null "$(row 1 a)" "$(at 0),${places%|*}" && change u null "$(row 1 b)" "$(at 0),${places#*|}"; } >log
        settles "$(row 1 b)"
        tac log | ecdc-apply -k id | same "$(row 1 b)"
    done
}

@test "wal2json: a restored database's commits are new, and the log resumes among them" {
    commit() {
        rows '{"action":"B"}' "{\"action\":\"I\",\"table\":\"t\",\"columns\":[{\"name\":\"id\",\"value\":$1}]}" \
            "{\"action\":\"C\",\"nextlsn\":\"$2\",\"timestamp\":\"2026-03-0$1 09:00:00+00\"}"
    }
    commit 1 5/0 | ecdc-apply -k id --state state >/dev/null
    fails 0 'positions go back' -- ecdc-apply -k id --state state < <(commit 2 0/10)
    (commit 1 5/0 && commit 2 0/10 && commit 3 0/20) | quietly ecdc-apply -k id --state state --batch 1 --changes |
        same '{"id":3,"_op":"c"}'
    ecdc-apply --state state --position | same 0/20
}

# snapshot LSN ID...: marked as Debezium 2 marks one.
snapshot() {
    local lsn=$1 mark=first
    while shift && (($#)); do
        (($# > 1)) || mark=last
        change r null "$(row "$1" "at $lsn")" "$(at "$lsn"),\"snapshot\":\"$mark\",\"lsn\":$lsn"
        mark=true
    done
}

@test "a second snapshot warns, and --resnapshot settles it" {
    { snapshot 100 1 2 3 && change c null "$(row 4 x)" "$(at 200),\"lsn\":200"; } >first
    { snapshot 900 1 3 5 && change c null "$(row 6 x)" "$(at 950),\"lsn\":950"; } >second
    ids() { ecdc-apply -k id --fields id --to csv "$@" | sed 1d | xargs; }
    quietly ids first first | same '1 2 3 4'
    fails 0 second:1 '--resnapshot replace' -- ecdc-apply -k id first second
    quietly ids --resnapshot merge first second | same '1 2 3 4 5 6'
    quietly ids --resnapshot replace first second first second | same '1 3 5 6'
    ecdc-apply -k id --resnapshot replace --history --fields id,_op,valid_from --to csv first second | grep ,d, |
        same 2,d,2026-03-02T09:15:00.000Z 4,d,2026-03-02T09:15:00.000Z
    # With no marks, the position shows where it begins, and the end of input where it ends.
    grep -h '"r"' first second | sed 's/"snapshot":"[a-z]*",//' | ids --resnapshot replace | same '1 3 5'
    # Without a key the old rows all go.
    ecdc-apply --resnapshot replace --fields id --to csv first second | sed 1d | xargs | same '1 3 5 6'
}

@test "the state asks about a second snapshot until it is told, and waits for its end" {
    ids() { ecdc-apply -k id --fields id --to csv --state "$@" | sed 1d | xargs; }
    snapshot 100 1 2 3 | ids asks >/dev/null
    cp -r asks waits
    snapshot 900 1 3 >second
    ids asks second 2>/dev/null | same '1 2 3'
    fails 0 's.t: the newest snapshot lacks' --resnapshot -- ecdc-apply -k id --state asks second
    quietly ids asks --resnapshot replace /dev/null | same '1 3'
    quietly ids asks second | same '1 3'

    fails 0 unfinished -- ecdc-apply -k id --state waits --resnapshot replace < <(head -1 second)
    [[ $(wc -l <"$BATS_TEST_TMPDIR/stdout") == 3 ]]
    tail -1 second | quietly ids waits --resnapshot replace | same '1 3'
}

@test "a snapshot keeps newer changes from other partitions, and an incremental one removes nothing" {
    { snapshot 100 1 2 && change c null "$(row 7 x)" "$(at 950),\"lsn\":950" && snapshot 900 1 3 &&
        change r null "$(row 3 again)" "$(at 990),\"snapshot\":\"incremental\",\"lsn\":null"; } |
        ecdc-apply -k id --resnapshot replace --to csv | same id,v '1,at 900' 7,x 3,again
}

@test "a snapshot of a restored database replaces rows with greater positions" {
    { snapshot 500 1 2 && snapshot 20 1 3 | sed 's/17724420/17724480/'; } >log
    ecdc-apply -q -k id --resnapshot replace --to csv log | same id,v '1,at 20' '3,at 20'
}

@test "a second bootstrap of maxwell's and a second load of DMS's are snapshots too" {
    printf '{"database":"d","table":"t","type":"%s","ts":%s,"data":%s}\n' bootstrap-insert 1 '{"id":1}' bootstrap-insert 1 '{"id":2}' \
        bootstrap-complete 2 '{}' bootstrap-insert 9 '{"id":1}' bootstrap-complete 9 '{}' >log
    fails 0 log:4 --resnapshot -- ecdc-apply -k id log
    ecdc-apply -k id --resnapshot replace log | same '{"id":1}'
    rows Op,id ,1 ,2 I,3 ,1 | ecdc-apply -k id --dialect dms --resnapshot replace | same id 1
    ecdc-apply -k id --resnapshot replace --changes log log | diff <(ecdc-apply -k id --resnapshot replace --changes log) -
    # Nothing marks the start of a load, but the run does.
    rows id 2 3 | ecdc-apply -q -k id --dialect dms --state state >/dev/null
    rows id 1 3 | ecdc-apply -q -k id --dialect dms --state state --resnapshot replace | same id 3 1
    fails 0 'nothing shows where' -- ecdc-apply -k id --dialect dms --resnapshot replace < <(rows id 2 3 1 3)
}

@test "with no key, a snapshot's equal rows are copies, and other equal rows at one position warn" {
    change r null '{"v":1}' "$(at 0),\"lsn\":5" | jq -c '. + {ts_ns: (1, 2)}' >log
    quietly ecdc-apply log | same '{"v":1}' '{"v":1}'
    ecdc-apply -q log log | same '{"v":1}' '{"v":1}'
    change c null '{"v":1}' "$(at 0),\"lsn\":5" | sed p >log
    fails 0 log:2 'second copy' -- ecdc-apply log
}

@test "--changes with no state passes on the delete of a row that it has not seen, once" {
    change d "$(row 1 a)" null "$(at 0),\"lsn\":5" >log
    quietly ecdc-apply -k id --changes log log | same '{"id":1,"v":"a","_op":"d"}'
    ecdc-apply -k id --history --fields id,_op log | same '{"id":1,"_op":"d"}'
    change u "$(row 1 a)" "$(row 2 a)" "$(at 0),\"lsn\":5" | ecdc-apply -k id --changes --fields id,_op --to csv |
        same id,_op 1,d 2,c
    quietly ecdc-apply -k id --changes --base <(rows id,v 2,b) log | same
    fails 0 'never had' -- ecdc-apply -k id --changes --state state --batch 1 log
    fails 0 'truncates the table' -- ecdc-apply -k id --changes < <(change t null null '"lsn":5')
}

@test "wal2json warns of what it leaves out: unchanged values, truncates and altered columns" {
    transaction() {
        printf '{"change":[{"kind":"%s","table":"t","columnnames":%s,"columnvalues":%s,"oldkeys":{"keynames":["id"],"keyvalues":[1]}}]}\n' "$@"
    }
    transaction insert '["id","a"]' '[1,0]' >first
    fails 0 'has not been seen' --base -- ecdc-apply -k id < <(transaction update '["id","a"]' '[1,0]')
    fails 0 TRUNCATE format-version=2 -- ecdc-apply -k id first first
    fails 0 stdin:1 TRUNCATE -- ecdc-apply -k id first - <<<'{"change":[]}'
    fails 0 '"a" was dropped' -- ecdc-apply -k id first - < <(transaction insert '["id"]' '[2]')
    quietly ecdc-apply -k id first - < <(transaction update '["id","a","b"]' '[1,0,0]')
    quietly ecdc-apply -k id first - < <(transaction update '["id"]' '[1]')
    ecdc-apply -q -k id --state state first
    fails 0 '"b" was added' -- ecdc-apply -k id --state state < <(transaction insert '["id","a","b"]' '[2,0,0]')
}

@test "a key that is spelled both as 1 and as 1.0 warns, by its name" {
    fails 0 'id has' 1.0 -- ecdc-apply -k id --base <(rows id,v 1.0,a) < <(change u null "$(row 1 b)" '"lsn":1')
    fails 0 'id has' 1.0 -- ecdc-apply -k id <<<$'{"id":1,"_op":"c"}\n{"id":1.0,"_op":"d"}'
}

# goes_on FOLDER: from each state in that folder of tests/stored.
goes_on() {
    cp "$ROOT"/tests/stored/changes-v1/*.ndjson .
    cp -r "$ROOT/tests/stored/$1"/*/ .
    local name key
    for name in debezium keyless maxwell fivetran; do
        key=(-k id)
        [[ $name != keyless ]] || key=()
        # Each state has had the first four records of its log.
        cp -r $name again
        sed 1,4d $name.ndjson | ecdc-apply -q "${key[@]}" --state $name | diff $name-table.ndjson -
        ecdc-apply -q "${key[@]}" --state again $name.ndjson | diff $name-table.ndjson -
        ecdc-apply -q "${key[@]}" --state $name < <(head -2 $name.ndjson) | diff $name-table.ndjson -
        rm -r again
    done
}

@test "state of format 1 skips its replays, and goes on" {
    goes_on changes-v1
}

@test "state of format 2 skips its replays, and goes on" {
    goes_on changes-v2
}

# 300 changes to 7 keys. A transaction of wal2json's has three, and gains a column halfway.
many_changes() {
    awk -v dialect="$1" 'BEGIN {
        for (i = 1; i <= 300; i++) {
            id = i * i % 13; op = !live[id] ? 1 : i % 11 ? 2 : 3; live[id] = op < 3
            row = sprintf("{\"id\":%d,\"v\":%d}", id, i); ms = "17000000" sprintf("%05d", int(i / 20))
            column = "{\"name\":\"id\",\"value\":" id "}"
            if (dialect == "debezium")
                printf "{\"op\":\"%s\",\"%s\":%s,\"source\":{\"table\":\"t\",\"lsn\":%d,\"txId\":%d,\"ts_ms\":%s}}\n",
                    substr("cud", op, 1), op == 3 ? "before" : "after", row, i, i / 3 + 1, ms
            if (dialect == "maxwell")
                printf "{\"database\":\"d\",\"table\":\"t\",\"type\":\"%s\",\"ts\":1700000000,\"xid\":%d,%s,\"position\":\"b.1:%d\",\"data\":%s}\n",
                    op == 1 ? "insert" : op == 2 ? "update" : "delete", (i + 2) / 3,
                    i % 3 ? "\"xoffset\":" (i - 1) % 3 : "\"commit\":true", i, row
            if (dialect != "wal2json")
                continue
            if (i % 3 == 1)
                print "{\"action\":\"B\"}"
            printf "{\"action\":\"%s\",\"table\":\"t\",\"timestamp\":\"2024-01-01 00:00:00+00\",\"%s\":[%s,{\"name\":\"%s\",\"value\":%d}]}\n",
                substr("IUD", op, 1), op == 3 ? "identity" : "columns", column, (i > 150 && i % 2 ? "w" : "v"), i
            if (i % 3 == 0)
                printf "{\"action\":\"C\",\"lsn\":\"0/%X\",\"timestamp\":\"2024-01-01 00:00:00+00\"}\n", i
        }
    }'
}

@test "the short way for plain changes gives the general way's rows and position, wherever blocks end" {
    for dialect in debezium maxwell wal2json; do
        many_changes $dialect >log
        ecdc-apply -q -k id --as-of 2100-01-01 --state "general-$dialect" log >expected
        ecdc-apply --state "general-$dialect" --position >position
        [ "$(wc -l <expected)" -gt 3 ]
        for size in 700 1000000; do
            ETIDE_BLOCK_SIZE=$size ecdc-apply -q -j 2 -k id --state "$dialect-$size" log | diff expected -
            ecdc-apply --state "$dialect-$size" --position | diff position -
            head -n 100 log | ecdc-apply -q -k id --state "$dialect-$size" | diff expected -
        done
        for mode in --scd2 --history; do
            ecdc-apply -q -k id $mode --as-of 2100-01-01 log >expected
            [ "$(wc -l <expected)" -gt 3 ]
            ETIDE_BLOCK_SIZE=700 ecdc-apply -q -j 2 -k id $mode log | diff expected -
        done
    done
}

@test "an update that leaves a column out keeps it, after others that had every column" {
    update() { printf '{"table":"s.t","op_type":"U","pos":"%d","after":%s}\n' "$@"; }
    {
        echo '{"table":"s.t","op_type":"I","pos":"1","after":{"id":1,"a":1}}'
        update 2 '{"id":1,"a":2}'
        update 3 '{"id":1,"a":3}'
        update 4 '{"id":1,"a":4,"b":4}'
        update 5 '{"id":1,"a":5}'
        update 6 '{"id":1, "a":6, "b":6}'
        update 7 '{"id":1,"a":7}'
    } >log
    head -n 5 log | ecdc-apply -k id | same '{"id":1,"a":5,"b":4}'
    ecdc-apply -k id log | same '{"id":1,"a":7,"b":6}'
}

@test "a flat row after envelopes is refused, even by a thread that has met only flat rows" {
    for i in $(seq 200); do echo "{\"id\":$i,\"__op\":\"c\"}"; done >flat
    echo '{"op":"c","after":{"id":0},"source":{"lsn":1}}' | cat flat - flat >log
    ETIDE_BLOCK_SIZE=200 ecdc-apply -q -j 4 -k id --rejects bad.ndjson log | wc -l | same 201
    grep -c 'not like the events before it' bad.ndjson | same 200
}

@test "a flat row loses its markers wherever they stand, and keeps its other values as spelled" {
    printf '%s\n' '{"id":1,"_op":"c","a":"x,\"y"}' '{"_op":"c","id":2,"a":null}' '{"id": 3, "a": 1.50, "_op": "c"}' |
        ecdc-apply -k id | same '{"id":1,"a":"x,\"y"}' '{"id":2,"a":null}' '{"id":3,"a":1.50}'
    printf '%s\n' id,_op,a,b 1,c,x,y '2,c,"x,y",' '3,c,"x",""' 4,c,,y |
        ecdc-apply -k id | same id,a,b 1,x,y '2,"x,y",' '3,x,""' 4,,y
}
