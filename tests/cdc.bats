#!/usr/bin/env bats
# ecdc-apply: each dialect, and its traps.

load helpers

# event OP LSN BEFORE AFTER [TABLE]: Debezium's, committed at LSN seconds.
event() {
    printf '{"before":%s,"after":%s,"source":{"schema":"s","table":"%s","lsn":%s,"ts_ms":%s000},"op":"%s","ts_ms":%s500}\n' \
        "$3" "$4" "${5:-t}" "$2" "$2" "$1" "$2"
}

@test "debezium: positions are numbers, and replays, tombstones and heartbeats change nothing" {
    { event r 9 null '{"id":1,"v":"a"}' && event r 9 null '{"id":2,"v":"a"}' && event u 10 null '{"id":1,"v":19.90}' &&
        event d 11 '{"id":2}' null && rows null '{"ts_ms":5}'; } >log
    (cat log && head -2 log) | ecdc-apply -k id --stats stats | same '{"id":1,"v":19.90}'
    jq -e '[.records_in, .used, .no_change, .replayed] == [8, 4, 2, 2]' stats
    tac log | ecdc-apply -k id | same '{"id":1,"v":19.90}'
    printf '{"op":"c","after":{"id":1,"v":%s},"source":{"db":"d","table":"t","file":"bin.%s","pos":%s,"row":0}}\n' \
        1 1000000 4 2 999999 900 | ecdc-apply -k id | same '{"id":1,"v":1}'
}

@test "debezium: an unchanged TOAST value survives updates and a change of key" {
    local kept='"body":"__debezium_unavailable_value"'
    { event c 1 null '{"id":1,"n":1,"body":"long"}' && event u 2 null "{\"id\":1,\"n\":2,$kept}" &&
        event d 3 '{"id":1}' null && event c 3 null "{\"id\":7,\"n\":2,$kept}"; } >log
    ecdc-apply -k id log log | same '{"id":7,"n":2,"body":"long"}'
    fails 1 'stdin:1: body' --base -- ecdc-apply -k id < <(sed -n 2p log)
    ecdc-apply -k id --base <(rows id,n,body 1,0,base) < <(sed -n 2p log) | same '{"id":1,"n":2,"body":"base"}'
}

@test "a truncate empties the table, also against older changes that come later" {
    { event c 1 null '{"id":1}' && event c 5 null '{"id":3}' && event t 4 null null && event c 2 null '{"id":2}'; } |
        ecdc-apply -k id | same '{"id":3}'
}

@test "a delete with no key is a bad record, never skipped" {
    { event c 1 null '{"id":1}' && event d 2 null null; } >log
    fails 1 log:2 'no key' -- ecdc-apply -k id log
    ecdc-apply -q -k id --rejects bad log | same '{"id":1}'
    jq -e '.line == 2' bad
    fails 1 'did you mean "name"' -- ecdc-apply -k nmae < <(event c 1 null '{"name":1}')
    fails 1 -k -- ecdc-apply < <(event u 1 null '{"id":1}')
    fails 1 --dialect -- ecdc-apply clicks.ndjson
}

@test "debezium: a schema decodes decimals and times" {
    field() { printf '{"field":"%s","name":"%s","parameters":{"scale":"2"}},' "$@"; }
    local fields
    fields=$(field a org.apache.kafka.connect.data.Decimal b io.debezium.data.VariableScaleDecimal \
        c io.debezium.time.Date d io.debezium.time.MicroTimestamp e io.debezium.time.Time f io.debezium.time.Timestamp)
    echo "{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[${fields%,}]}]},\"payload\":$(event c 1 null \
        '{"id":1,"a":"+Do=","b":{"scale":1,"value":"AQA="},"c":-1,"d":86400000001,"e":3723004,"f":253402214400000}')}" |
        ecdc-apply -k id --to csv | tail -1 |
        same 1,-19.90,25.6,1969-12-31,1970-01-02T00:00:00.000001Z,01:02:03.004,9999-12-31T00:00:00.000Z
}

@test "debezium, flattened: rewritten deletes apply, and a bare tombstone cannot" {
    rows '{"id":1,"__op":"c","__lsn":1}' '{"id":2,"__op":"c","__lsn":2}' '{"id":1,"__deleted":"true","__lsn":3}' null >log
    ecdc-apply -k id log log | same '{"id":2}'
    fails 1 stdin:2 tombstone -- ecdc-apply -k id --dialect debezium <<<$'{"id":1}\nnull'
}

@test "wal2json: only whole transactions apply, and a resent one once" {
    fails 0 unfinished -- ecdc-apply --table customers --to csv < <(head -7 wal2json.ndjson)
    same id,city,tier 1,Lyon,basic 2,Oslo,basic <"$BATS_TEST_TMPDIR/stdout"
    (head -7 wal2json.ndjson && cat wal2json.ndjson) | ecdc-apply --table public.customers --changes --fields id,_op --to csv |
        same id,_op 1,c 2,c 1,u 2,d 3,c
    fails 1 'beginning is missing' -- ecdc-apply --table customers < <(tail -2 wal2json.ndjson)
}

@test "wal2json 1: a change of key carries a column that is left out" {
    rows '{"change":[{"kind":"insert","table":"t","columnnames":["id","big","n"],"columnvalues":[1,"x",1]}]}' \
        '{"change":[{"kind":"update","table":"t","columnnames":["id","n","new"],"columnvalues":[2,5,0],"oldkeys":{"keynames":["id"],"keyvalues":[1]}}]}' >log
    ecdc-apply -k id log | same '{"id":2,"big":"x","n":5,"new":0}'
    ecdc-apply log | same '{"id":2,"big":"x","n":5,"new":0}'
}

@test "test_decoding: quoted newlines, a swap of keys, and a table with no key" {
    rows 'BEGIN 1' "table p.t: INSERT: id[integer]:1 v[text]:'it''s" "COMMIT 1'" "table p.t: INSERT: id[integer]:2 v[text]:'b'" \
        'message: transactional: 1 prefix: n, sz: 3 content:'"'" "x" \
        "table p.t: UPDATE: old-key: id[integer]:2 v[text]:'b' new-tuple: id[integer]:1 v[text]:'b'" \
        "table p.t: UPDATE: old-key: id[integer]:1 v[text]:'it''s" "COMMIT 1' new-tuple: id[integer]:2 v[text]:unchanged-toast-datum" \
        'table p.u: INSERT: a[integer[]]:null' 'table p.u: INSERT: a[integer]:1' 'table p.u: INSERT: a[integer]:1' \
        'table p.u: DELETE: a[integer]:1' 'table p.x: INSERT: a[integer]:1' 'table p.y, p.x: TRUNCATE: (no-flags)' 'COMMIT 1' >log
    ETIDE_BLOCK_SIZE=1 ecdc-apply --table t -k id log | same '{"id":1,"v":"b"}' '{"id":2,"v":"it'\''s\nCOMMIT 1"}'
    ecdc-apply --table u log | same '{"a":null}' '{"a":1}'
    ecdc-apply --table x log | same
}

@test "maxwell, canal and ogg: the old row shows a change of key" {
    printf '{"database":"d","table":"t","ts":1,%s}\n' '"type":"insert","xid":1,"data":{"id":1,"v":1}' \
        '"type":"update","xid":1,"commit":true,"data":{"id":2},"old":{"id":1}' '"type":"insert","xid":2,"data":{"id":9}' |
        ecdc-apply -q -k id | same '{"id":2}'
    printf '{"database":"d","table":"t","es":1,"pkNames":["id"],%s}\n' '"type":"INSERT","data":[{"id":"1"},{"id":"5"}]' \
        '"type":"ALTER","isDdl":true,"data":null' '"type":"UPDATE","data":[{"id":"2"}],"old":[{"id":"1"}]' |
        ecdc-apply | same '{"id":"5"}' '{"id":"2"}'
    printf '{"table":"S.T","primary_keys":["id"],%s}\n' '"op_type":"I","pos":"09","after":{"id":1,"v":1}' \
        '"op_type":"U","pos":"10","before":{"id":1},"after":{"id":2}' '"op_type":"I","pos":"09","after":{"id":1,"v":1}' |
        ecdc-apply --table T | same '{"id":2,"v":1}'
}

@test "dms and fivetran: flat rows" {
    rows I,1,a I,2,b U,1,c D,2, | ecdc-apply -k id --header Op,id,v | same id,v 1,c
    printf '{"data":%s,"metadata":{"record-type":"%s","operation":"%s","table-name":"t"}}\n' '{"id":1}' data load \
        null control create-table '{"id":2,"BI_id":1}' data update | ecdc-apply -k id | same '{"id":2}'
    rows id,v,_fivetran_deleted,_fivetran_synced 1,new,false,2026-01-02 1,old,false,2026-01-01 2,x,true,2026-01-02 \
        2,x,false,2026-01-01 | ecdc-apply -k id | same id,v 1,new
}

@test "ewindow's revisions fold into the final windows" {
    local options=(-t ts -k user --session 10s --delay 0s --lateness 1h clicks.csv)
    ewindow "${options[@]}" | ecdc-apply -k user,window_start,window_end | sort >got
    ewindow -t ts -k user --session 10s clicks.csv | sort | diff - got
}

@test "many tables need --table or --split, whose names stay in its folder" {
    fails 1 '"public.customers" and "public.orders"' --split -- ecdc-apply wal2json.ndjson
    fails 1 'did you mean "customers"' -- ecdc-apply --table custmers wal2json.ndjson
    ecdc-apply --split parts wal2json.ndjson
    same '{"id":10,"customer":1,"total":25}' <parts/public.orders.ndjson
    touch parts/mine
    event c 1 null '{"id":1}' '/../x' | ecdc-apply -k id --split parts
    (cd parts && printf '%s\n' *) | same mine 's.%2F..%2Fx.ndjson'
    fails 1 --allow-empty -- ecdc-apply --split parts /dev/null
}

@test "--as-of and --until-position stop early, and --position says where to resume" {
    tiers() { ecdc-apply --table customers --fields id,tier --to csv "$@" wal2json.ndjson | xargs; }
    tiers --as-of '2026-03-02 09:10' | same 'id,tier 1,gold 2,basic'
    tiers --until-position 0/10FF --state s | same 'id,tier 1,basic 2,basic'
    ecdc-apply --state s --position | same 0/10B0
    tiers --state s | same 'id,tier 1,gold 3,basic'
    ecdc-apply --state s --position | same 0/12B0
    ecdc-apply --state nowhere --position | same
    fails 1 'needs times' -- ecdc-apply -k id --as-of 2026-01-01 <<<'{"id":1,"_op":"c"}'
}

@test "--history and --scd2 take their times from the log" {
    { event c 10 null '{"id":1,"at":3}' && event u 20 null '{"id":1,"at":4}' && event d 30 '{"id":1}' null; } >log
    ecdc-apply -k id --history --time-output s --to csv log |
        same id,at,_op,valid_from,available_at 1,3,c,10,10.5 1,4,u,20,20.5 1,4,d,30,30.5
    ecdc-apply -k id --scd2 --time-output s --to csv log | same id,at,valid_from,valid_to 1,3,10,20 1,4,20,30
    head -1 log | ecdc-apply -k id --history -t at --time-format s --time-output s --fields valid_from,available_at |
        same '{"valid_from":3,"available_at":10.5}'
    fails 2 --batch -- ecdc-apply -k id --history --state s log
}

@test "a snapshot without positions, sent again, undoes nothing" {
    { rows '{"op":"r","after":{"id":1,"v":"old"},"source":{"schema":"s","table":"t","snapshot":"incremental"}}' &&
        event u 10 null '{"id":1,"v":"new"}'; } >log
    ecdc-apply -k id log log | same '{"id":1,"v":"new"}'
    head -1 log | sed s/old/newer/ | ecdc-apply -k id log - | same '{"id":1,"v":"newer"}'
}

@test "the open version is the current row, though the clock steps back or rows come in any order" {
    { event c 5 null '{"id":1,"v":1}' && event u 6 null '{"id":1,"v":2}' | sed 's/"ts_ms":6000/"ts_ms":4000/'; } |
        ecdc-apply -k id --scd2 --fields v,valid_to --to csv | same v,valid_to 2,
    rows id,v,_fivetran_start,_fivetran_end,_fivetran_active 1,b,2026-01-02,9999-12-31,true 1,a,2026-01-01,2026-01-02,false |
        ecdc-apply -k id --scd2 --fields v,valid_to | same v,valid_to a,2026-01-02T00:00:00.000Z b,
}

@test "maxwell: a transaction stays whole at a stop, and when it is sent again" {
    printf '{"database":"d","table":"t","ts":1,"type":"insert","xid":1,%s}\n' \
        '"xoffset":0,"position":"b.1:10","data":{"id":1}' '"commit":true,"position":"b.1:20","data":{"id":2}' >log
    ecdc-apply -k id --until-position b.1:15 log | same
    (head -1 log && cat log) | sed 's/"position":"[^"]*",//' | ecdc-apply | same '{"id":1}' '{"id":2}'
    fails 1 'same kind' -- ecdc-apply -k id --until-position 0/15 log
}

@test "what is an error in one run is an error across two" {
    ecdc-apply -k id --state flat <<<'{"id":1,"__op":"c","__lsn":1,"status":"END","event_count":2}' | grep -q status
    fails 1 tombstone -- ecdc-apply -k id --state flat <<<null
    tail -2 wal2json.ndjson | head -1 | ecdc-apply --state cut >/dev/null
    fails 1 'beginning is missing' -- ecdc-apply --state cut < <(tail -1 wal2json.ndjson)
}

@test "what --null names in JSON is no change from null" {
    rows '{"id":1,"a":"NA","_op":"c"}' '{"id":1,"a":null,"_op":"u"}' '{"id":1,"a":"x","_op":"u"}' |
        ecdc-apply -k id --null NA --changes | jq -r '.a + ._op' | same NAc xu
}
