#!/usr/bin/env bats
# ecdc-apply: the forms that a dialect comes in, and Kafka's messages.

load helpers

# event OP LSN BEFORE AFTER [MEMBERS OF THE SOURCE]
event() {
    printf '{"before":%s,"after":%s,"source":{%s,"lsn":%s,"ts_ms":%s000},"op":"%s"}\n' \
        "$3" "$4" "${5:-"\"schema\":\"s\",\"table\":\"t\""}" "$2" "$2" "$1"
}

# message OFFSET KEY [PAYLOAD] [TOPIC]: as kcat -J prints it. With no payload it is a tombstone.
message() {
    jq -nc --argjson offset "$1" --arg key "$2" --arg payload "${3-}" --arg topic "${4:-c.s.t}" \
        '{topic: $topic, partition: 0, offset: $offset, tstype: "create", ts: (1000 * $offset + 1), broker: 1, key: $key,
          payload: (if $payload == "" then null else $payload end)}'
}

from_kafka() {
    ecdc-apply --unwrap payload "$@"
}

@test "kcat: tombstones, heartbeats and marks change nothing" {
    { message 0 '{"id":9}' && message 1 '{"id":1}' "$(event c 1 null '{"id":1}')" &&
        message 2 '{"id":2}' "$(event c 2 null '{"id":2}')" && message 3 '{"id":2}' "$(event d 3 '{"id":2}' null)" &&
        message 4 '{"id":2}' && message 5 '{"id":2}' null && message 6 '{"id":2}' '{"schema":null,"payload":null}' &&
        message 7 x '{"ts_ms":5}' && message 8 x '{"status":"END","event_count":1}'; } >log
    from_kafka -k id --stats stats log | same '{"id":1}'
    jq -e '[.used, .no_change] == [3, 6]' stats
}

@test "kcat: a payload that is not understood is a bad record, wherever it comes" {
    message 0 '{"id":1}' "$(event c 1 null '{"id":1}')" >good
    local payload
    for payload in '{"id":1,"v":"a"}' '{}' '{"source":"x","ddl":1}' '[1]' 'text'; do
        message 1 '{"id":1}' "$payload" >odd
        fails 1 odd:1 -- from_kafka -k id odd
        fails 1 odd:1 -- from_kafka -k id good odd
    done
    message 1 '{"id":1}' | jq -c '.payload = ""' >odd
    fails 1 odd:1 -- from_kafka -k id good odd
    message 1 '{"id":1}' | jq -c '.payload_error = "no such schema"' >odd
    fails 1 odd:1 'no such schema' -- from_kafka -k id good odd
    fails 1 odd:1 'no such schema' -- ewindow --unwrap payload odd
}

@test "kcat: a tombstone deletes by its key, in the flattened form and after compaction" {
    { message 0 '{"id":1}' '{"id":1,"v":"a"}' && message 1 '{"id":2}' '{"id":2,"v":"b"}' && message 2 '{"id":3}' '{"id":3}' &&
        message 3 '{"schema":{},"payload":{"id":1}}' && message 4 3; } >log
    from_kafka -k id --dialect debezium --fields id,v log log | same '{"id":2,"v":"b"}'
    fails 1 stdin:1 "Kafka's key" -- from_kafka -k id --dialect debezium log - < <(message 5 '{"pk":2}')
    fails 1 stdin:1 "Kafka's key" -- from_kafka -k id --dialect debezium log - < <(message 5 $'\1\2')
    message 5 'Struct{id=2}' | from_kafka -k id --dialect debezium log - | same

    message 0 '{"id":1}' "$(event c 1 null '{"id":1}')" | from_kafka -k id --state state >/dev/null
    message 7 '{"id":1}' '' c.s.other | from_kafka -k id --state state | same '{"id":1}'
    message 7 '{"id":1}' | from_kafka -k id --state state --allow-empty | same
    message 7 '{"id":1}' | from_kafka -k id --changes | same '{"id":1,"_op":"d"}'
}

@test "kcat: a tombstone that is sent again does not delete a newer row" {
    sent() {
        message "$1" '{"id":1}' "$(event d 2 '{"id":1}' null)" && message $(($1 + 1)) '{"id":1}' &&
            message $(($1 + 2)) '{"id":1}' "$(event c 3 null '{"id":1,"v":2}')"
    }
    { message 0 '{"id":1}' "$(event c 1 null '{"id":1,"v":1}')" && sent 1; } >log
    sed -n 3p log | from_kafka -k id log - | same '{"id":1,"v":2}'
    sent 10 | from_kafka -k id --changes --fields v,_op --to csv log - | same v,_op 1,c 1,d 2,c
    from_kafka -k id --until-position 1 log | same '{"id":1,"v":1}'

    flattened() { message "$1" '{"id":1}' && message $(($1 + 1)) '{"id":1}' '{"id":1,"v":2,"__lsn":3,"__op":"c"}'; }
    { message 0 '{"id":1}' '{"id":1,"v":1,"__lsn":1,"__op":"c"}' && flattened 1 && flattened 10; } |
        from_kafka -k id --fields id,v | same '{"id":1,"v":2}'
}

@test "a flattened row's own column that looks like a marker is not lost without a word" {
    rows '{"id":1,"__v":null,"__op":"c"}' '{"id":2,"__v":3,"__op":"c"}' >log
    fails 0 '"__v" is left out' -- ecdc-apply -k id log
    ecdc-apply -k id --set v=__v --set __v=null log 2>&1 | same '{"id":1,"v":null}' '{"id":2,"v":3}'
    ecdc-apply -k id 2>&1 <<<'{"id":1,"__OP":"c","__source_ts_us":1,"__txId":2,"__transaction_id":"2:9"}' | same '{"id":1}'
}

@test "a CloudEvent is an envelope, and --unwrap payload keeps the schema" {
    printf '{"specversion":"1.0","id":"x","source":"/debezium","iodebeziumop":"%s","iodebeziumtable":"t","iodebeziumlsn":"%s","data":%s}\n' \
        c 9 '{"before":null,"after":{"id":1,"v":"a"}}' u 10 '{"schema":{},"payload":{"after":{"id":1,"v":"b"}}}' >log
    tac log | ecdc-apply -q -k id --table t | same '{"id":1,"v":"b"}'
    fails 1 serializer -- ecdc-apply -k id < <(jq -c '.data = "AAAA"' log)
    event c 1 null '{"id":1,"day":1}' |
        jq -c '{schema: {fields: [{field: "after", fields: [{field: "day", name: "io.debezium.time.Date"}]}]}, payload: .}' |
        from_kafka -k id | same '{"id":1,"day":"1970-01-02"}'
}

@test "every form of the placeholder keeps the stored value" {
    local text=__debezium_unavailable_value base64 hex numbers form
    base64=$(printf %s $text | base64)
    hex=$(printf %s $text | od -An -v -tx1 | tr -d ' \n')
    numbers=$(printf %s $text | od -An -v -tu1 | xargs)
    for form in "\"$text\"" "\"$base64\"" "\"$hex\"" "[\"$text\"]" "[ \"$base64\" ]" "[\"$hex\"]" "[${numbers// /,}]" \
        "[${numbers// /, }]" '["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]' "{\"$text\": \"$text\"}" \
        "\"{\\\"$text\\\":\\\"$text\\\"}\""; do
        local padding
        for padding in '' 1234567 12345678901234; do
            { event c 1 null '{"id":1,"big":[7],"none":null}' &&
                event u 2 null "{\"id\":1,\"p\":\"$padding\",\"big\":$form,\"none\":\"$text\"}" | sed "s/,\"none\":\"$text\"//"; } |
                ecdc-apply -q -k id --fields big | same '{"big":[7]}'
        done
    done
    # Oracle sends it for an unchanged null too. A text that only mentions it is a value.
    { event c 1 null '{"id":1,"a":null,"b":1}' && event u 2 null "{\"id\":1,\"a\":\"$text\",\"b\":\"not $text\"}"; } |
        ecdc-apply -k id | same "{\"id\":1,\"a\":null,\"b\":\"not $text\"}"
}

@test "infinities are infinite in every unit, and far dates are not" {
    decoded() {
        event c 1 null "{\"id\":1,\"v\":$2}" |
            sed "s/.*/{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[{\"field\":\"v\",\"name\":\"$1\"}]}]},\"payload\":&}/" |
            ecdc-apply -k id --fields v --to csv | tail -1
    }
    local time=io.debezium.time
    {
        decoded $time.Date -2147472692 && decoded $time.NanoTimestamp 9223372036854775807
        decoded $time.MicroTimestamp 9223372036825200000 && decoded $time.Timestamp 9223372036825200000
        decoded org.apache.kafka.connect.data.Timestamp 9223372036825200 && decoded $time.IsoDate '"-5877611-06-21Z"'
    } | uniq | same infinity
    {
        decoded $time.Date -2147472691 && decoded $time.NanoTimestamp -9223372036854775808
        decoded $time.MicroTimestamp -9223372036832400000 && decoded $time.Timestamp -9223372036832400
    } | uniq | same -infinity
    decoded $time.Date $((2932896 + 146097 * 25)) | same 19999-12-31
}

@test "markers are known in any letter case" {
    rows '{"op":"I","id":1}' '{"op":"I","id":2}' '{"op":"D","id":1}' | ecdc-apply -k id | same '{"id":2}'
    rows '{"ID":1,"_OP":"c"}' '{"ID":2,"_Op":"c"}' '{"ID":1,"_OP":"D"}' | ecdc-apply -k ID | same '{"ID":2}'
    rows '{"ID":1,"__DELETED":"True","__LSN":2}' '{"ID":1,"__OP":"c","__LSN":1}' '{"ID":2,"__DELETED":false}' |
        ecdc-apply -q -k ID | same '{"ID":2}'
    printf '{"_FIVETRAN_ID":%s,"_FIVETRAN_DELETED":%s,"_FIVETRAN_SYNCED":"%s"}\n' 1 true 2026-01-02 1 false 2026-01-01 \
        2 false 2026-01-01 | ecdc-apply | same '{"_FIVETRAN_ID":2}'
    fails 1 __deleted -- ecdc-apply -k id <<<'{"id":1,"__deleted":"maybe"}'
    fails 1 _fivetran_synced -- ecdc-apply -k id <<<'{"id":1,"_fivetran_synced":"03/04/2026"}'
}

@test "tables of one name in two schemas, databases or topics are two tables" {
    { event c 9 null '{"id":1,"v":"eu"}' '"db":"eu","schema":"dbo","table":"t"' &&
        event c 1 null '{"id":1,"v":"us"}' '"db":"us","schema":"dbo","table":"t"'; } >log
    fails 1 '"eu.dbo.t" and "us.dbo.t"' DATABASE -- ecdc-apply -k id --table dbo.t log
    ecdc-apply -k id --table us.dbo.t log | same '{"id":1,"v":"us"}'
    fails 0 us.dbo.t -- ecdc-apply -k id --split parts --state state log
    ecdc-apply -k id --split parts --state state < <(tac log)
    cat parts/dbo.t.ndjson parts/us.dbo.t.ndjson | same '{"id":1,"v":"eu"}' '{"id":1,"v":"us"}'
    head -1 log | ecdc-apply -k id --state one >/dev/null
    fails 1 'more than one table' -- ecdc-apply -k id --state one < <(tail -1 log)

    printf '{"id":1,"v":"%s","__op":"c","__source_schema":"%s","__source_table":"t"}\n' eu eu us us >flat
    fails 1 '"eu.t" and "us.t"' -- ecdc-apply -k id flat
    ecdc-apply -k id --table eu.t flat | same '{"id":1,"v":"eu"}'
    fails 1 'more than one topic' -- from_kafka -k id < <(message 0 1 '{"id":1,"__op":"c"}' a && message 0 1 '{"id":1,"__op":"c"}' b)
    fails 0 'another connector' -- ecdc-apply -k id < <(event c 1 null '{"id":1}' '"name":"a"' && event c 2 null '{"id":1}' '"name":"b"')
}

@test "Avro's unions are unwrapped, in the rows and the source" {
    avro() {
        printf '{"before":%s,"after":%s,"source":{"schema":"s","table":{"string":"t"},"ts_ms":5,"snapshot":{"string":"false"},"lsn":{"long":%s}},"op":"%s","ts_ms":{"long":7}}\n' \
            "$3" "$4" "$2" "$1"
    }
    { avro u 20 null '{"c.s.t.Value":{"id":1,"a":{"array":[{"int":1},null]},"m":{"map":{"string":{"string":"x"}}},"n":null}}' &&
        avro c 10 null '{"Value":{"id":1,"a":null,"m":null,"n":{"double":1.5}}}' &&
        avro c 30 null '{"Value":{"id":2,"a":null,"m":null,"n":null}}' && avro d 40 '{"Value":{"id":2}}' null; } |
        ecdc-apply -k id --table t | same '{"id":1,"a":[1,null],"m":{"string":"x"},"n":null}'
    ecdc-apply -k id <<<'{"id":1,"v":{"string":"a"},"__op":{"string":"c"}}' | same '{"id":1,"v":"a"}'
    event c 1 null '{"Value":{"string":"a"},"id":1}' | ecdc-apply -k id | same '{"Value":{"string":"a"},"id":1}'
}

# mongo OP ORDINAL MEMBERS: jq's members, in which text(x) is x as JSON in a string.
mongo() {
    jq -nc "def text(x): x | tojson; {op: \"$1\", $3, source: {connector: \"mongodb\", db: \"d\", collection: \"c\", ts_ms: 5000, ord: $2}}"
}

# shellcheck disable=SC2016
@test "MongoDB: documents, descriptions of updates, and deletes by Kafka's key" {
    local first='{"id":"{\"$oid\" : \"a1\"}"}' second='{"id":"1004"}'
    {
        message 0 "$first" "$(mongo c 1 'after: text({_id: {"$oid": "a1"}, at: {city: "Lyon", zip: 1}, tags: [1, 2, 3], old: 1})')"
        message 1 "$second" "$(mongo c 2 'after: text({_id: {"$numberLong": "1004"}})')"
        message 2 "$first" "$(mongo u 3 'after: null, updateDescription: {removedFields: ["old", "at.zip"],
            updatedFields: text({"at.city": "Nice", "tags.2": 9, "new.deep": true}), truncatedArrays: [{field: "tags", size: 1}]}')"
        message 3 "$second" "$(mongo d 4 'before: null, after: null')"
        message 4 "$second"
    } >log
    from_kafka --table d.c log log | same '{"_id":{"$oid":"a1"},"at":{"city":"Nice"},"tags":[1,null,9],"new":{"deep":true}}'
    fails 1 capture.mode -- from_kafka < <(sed -n 3p log)
    fails 1 'kcat -J' -- ecdc-apply < <(mongo d 4 'before: null, after: null')
    fails 1 'after: ' 'not a document' -- ecdc-apply < <(mongo c 1 'after: "{"')
    { mongo c 1 'after: text({_id: 1, a: 1, b: 1})' && mongo c 2 'after: text({_id: 2})' &&
        mongo u 3 'after: null, filter: text({_id: 1}), patch: text({"$v": 1, "$set": {a: 2}, "$unset": {b: true}})' &&
        mongo d 4 'after: null, filter: text({_id: 2})'; } | ecdc-apply | same '{"_id":1,"a":2}'
}

@test "a dropped table warns, and a record unlike DMS's others is bad" {
    printf '{"database":"d","table":"%s","ts":1,"type":"%s","data":{"id":1}}\n' t insert other table-drop t table-drop >log
    fails 0 log:3 dropped -- ecdc-apply -k id log
    fails 1 stdin:2 metadata -- ecdc-apply -k id <<<'{"data":{"id":1},"metadata":{"record-type":"data","operation":"insert"}}
{"id":2}'
}

@test "an empty batch leaves --split's files their names" {
    rows k,a,_op 1,x,c | ecdc-apply -q -k k --state state --split parts
    ecdc-apply -q -k k --state state --split parts </dev/null
    cat parts/* | same k,a 1,x
    test -f parts/table.csv
}
