#!/usr/bin/env bats
# efollow's Kafka source, against librdkafka's mock cluster and beside kcat.

load ../helpers
load ../follow
load kafka

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    start_kafka
}

teardown() {
    [[ -z ${live_pid:-} ]] || kill -9 "$live_pid" || true
    stop_kafka
}

PAYMENT='{"type": "record", "name": "payment", "fields": [{"name": "id", "type": "long"},
    {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "shop", "type": ["null", "string"]}, {"name": "cents", "type": "int"}]}'

peer() {
    timeout 60 kcat -q -b "$BROKERS" -X fetch.wait.max.ms=10 "$@"
}

# Makes the mock drop all that partition 0 had, and two more offsets.
expire() {
    rows '{"value": {"size": 6000000}}' '{"value": "y"}' | send 1
}

@test "messages are written as by kcat: keys, headers, tombstones, empty values and each compression" {
    kafka topic t 2
    send <<'END'
{"ts": 1, "key": "k", "value": "{\"a\": \"é\\n\"}", "headers": ["h", "1", "h", null, "e", ""]}
{"ts": 2, "key": "k", "value": null}
{"ts": 3, "key": "", "value": ""}
{"ts": 4, "p": 1, "value": "line\nend\t\"/\\ \u0001\u0000 😀"}
END
    for codec in gzip snappy lz4; do
        printf 'key:%0300d\n' 1 2 | peer -P -t t -p 1 -K: -z $codec -H from=kcat
    done
    take >ours
    peer -C -t t -e -J | jq -sc 'sort_by(.partition, .offset)[]' >theirs
    jq -sc 'sort_by(.partition, .offset)[]' ours | diff theirs -
    wc -l <ours | same 10
}

@test "bytes that are not UTF-8 are kept in base64, and are a bad record and no tombstone" {
    kafka topic t 1
    send <<'END'
{"key": {"hex": "ff00"}, "value": "{\"a\":1}", "headers": ["n", {"hex": "80"}, "m", null]}
{"key": "k", "value": {"hex": "636166e9"}}
END
    take >out 2>err
    grep -F 'offset 0: key: it is not UTF-8' err
    iconv -f utf-8 -t utf-8 out | jq -c '[.key, .key_base64, .payload, .payload_base64, .headers, .headers_base64]' | same \
        '[null,"/wA=","{\"a\":1}",null,["n",null,"m",null],["bg==","gA==","bQ==",null]]' '["k",null,null,"Y2Fm6Q==",null,null]'
    fails 1 'could not be decoded' -- eselect --unwrap payload out
    eselect --unwrap payload --fields a --rejects rejects out | same '{"a":1}'
    grep -F Y2Fm6Q== rejects
}

@test "each run takes what is new, merged by timestamp or by -t, across batches" {
    kafka topic t 5
    numbered 1 700 5
    values --max-batch 10K | diff <(seq 700) -
    values | same
    numbered 701 703 5
    values | same 701 702 703
    jq -nc 'range(10) | {p: (. % 2), ts: (1000 + 100 * (. % 2)), value: ({at: (1772442301 + .)} | tojson)}' | send
    take --unwrap payload -t at | jq '.payload | fromjson.at - 1772442301' | diff <(seq 0 9) -
}

@test "--start end holds from the first run, and a partition added later is read from its start" {
    kafka topic t 1
    numbered 1 3
    values --start end | same
    numbered 4 5
    values --start end | same 4 5
    kafka anew
    kafka topic t 2
    numbered 1 5
    rows '{"p": 1, "ts": 6, "value": "6"}' '{"ts": 7, "value": "7"}' | send
    values --start end | same 6 7
}

@test "markers and compacted offsets are passed, at the end too, and leave no lag" {
    kafka topic t 3
    send <<'END'
{"ts": 1, "value": "a"}
{"marker": true}
{"marker": true}
{"compacted": true}
{"ts": 2, "value": "b"}
{"marker": true}
{"p": 1, "marker": true}
{"p": 1, "compacted": true}
{"p": 2, "ts": 3, "value": "c"}
{"p": 2, "compacted": true}
END
    efollow --state st --once "kafka://$BROKERS/t" -- cat 2>err | jq -r '"\(.offset) \(.payload)"' | same '0 a' '4 b' '0 c'
    same <err
    rows '{"marker": true}' '{"ts": 4, "value": "d"}' | send
    efollow --state st --status "kafka://$BROKERS/t" | jq -c '.sources[] | [.source, .position, .end, .lag]' |
        same '["t/0",6,8,2]' '["t/1",2,2,0]' '["t/2",2,2,0]'
    values | same d
}

@test "expired offsets are an error, or with --accept-loss a warning" {
    kafka topic t 1
    numbered 1 2
    values | same 1 2
    numbered 3 5
    expire
    numbered 8 9
    fails 1 'offsets 2 to 6 of partition 0 expired' --accept-loss -- take
    values --accept-loss 2>err | same 8 9
    grep -F 'offsets 2 to 6' err
    values | same
}

@test "offsets that expire in the middle of a backlog are noticed" {
    kafka topic t 1
    seq 50 | jq -c '{ts: ., value: tostring}' | send 1
    echo '{"value": {"size": 6000000}}' >large
    fails 1 'of partition 0 expired' -- efollow --state st --once --max-batch 1K "kafka://$BROKERS/t" -- \
        '((ETIDE_BATCH > 1)) || { echo send t large >kafka-commands && read -r <kafka-replies; }'
}

@test "a topic made anew is an error, whether it is shorter, longer or has fewer partitions" {
    kafka topic t 2
    numbered 1 10 2
    values | wc -l | same 10
    kafka anew
    kafka topic t 1
    fails 1 'it had 2 partitions, and now has 1' -- take
    kafka anew
    kafka topic t 2
    numbered 11 14 2
    fails 1 'made anew: it ends at offset 2, but was read to 5' -- take
    numbered 15 30 2
    fails 1 'made anew: offset 4 does not hold what it held before' -- take
    values --accept-loss | diff <(seq 11 30) -
    values | same
    kafka anew
    kafka topic t 1
    numbered 31 32
    values --accept-loss | same 31 32
}

@test "a topic made anew is seen by its oldest message, where the last one that was read cannot be compared" {
    kafka topic t 1
    numbered 1 2
    values | same 1 2
    efollow --state from-end --once --start end "kafka://$BROKERS/t" -- cat | same
    # Compaction leaves such a gap too, and is no loss.
    kafka anew
    kafka topic t 1
    rows '{"ts": 1, "value": "1"}' '{"compacted": true}' '{"ts": 3, "value": "3"}' | send
    values | same 3
    kafka anew
    kafka topic t 1
    local later=$((($(date +%s) + 1) * 1000))
    rows "{\"ts\": $later, \"value\": \"a\"}" '{"marker": true}' '{"marker": true}' '{"value": "b"}' | send
    fails 1 'made anew: offset 0 does not hold' -- take
    values --accept-loss | same a b
    fails 1 'made anew: offset 0 does not hold' -- efollow --state from-end --once "kafka://$BROKERS/t" -- cat
}

@test "after a truncation, --accept-loss repeats nothing and takes what was written since" {
    kafka topic t 1
    numbered 1 10
    values | wc -l | same 10
    kafka anew
    kafka topic t 1
    numbered 1 6
    numbered 11 12
    fails 1 'partition 0 has been truncated' -- take
    values --accept-loss | same 11 12
    rows '{"ts": 3, "value": "late"}' | send
    values | same late
}

@test "a missing topic is an error and is not created; so are a deleted one and a forbidden one" {
    kafka topic other 1
    fails 1 'topic t: there is no such topic' -- take
    peer -L -J | jq -r '.topics[].topic' | same other
    efollow --state st --once "kafka://$BROKERS/other" -- cat
    kafka topic t 1
    fails 2 'the state follows the topic "other"' -- take
    rm -r st
    take
    kafka topic_error t 3
    fails 1 'there is no such topic' -- take
    kafka topic_error t 29
    fails 1 'access is refused' -- take
}

@test "a batch that fails its checksum stops the job, and is not passed over" {
    kafka topic t 1
    rows '{"value": "a", "damaged": true}' '{"value": "b"}' | send 1
    fails 1 'partition 0' CRC32C -- take
    fails 1 CRC32C -- take --accept-loss
}

@test "while one broker is down no partition runs ahead, and the job then goes on" {
    kafka topic t 3
    numbered 1 30 3
    values | wc -l | same 30
    numbered 31 60 3
    kafka down 2
    serve
    eventually grep -F 'the brokers do not answer' err
    same <out
    kafka up 2
    eventually has_lines 30
    stop_service
    jq -r .payload out | diff <(seq 31 60) -
}

@test "an outage in the middle of a backlog stalls it, and it resumes in order" {
    kafka topic t 3
    seq 300 | jq -c '{p: (. % 3), ts: ., value: tostring}' | send 5
    efollow --state st --once --max-batch 4K "kafka://$BROKERS/t" -- \
        'cat; ((ETIDE_BATCH > 1)) || { echo down >kafka-commands && read -r <kafka-replies; }' >out 2>err 3>&- &
    live_pid=$!
    eventually grep -F 'trying again' err
    kafka up
    wait "$live_pid"
    jq -r .payload out | diff <(seq 300) -
}

@test "a partition is followed to its new leader, and a topic that is deleted meanwhile stops the job" {
    kafka topic t 1
    seq 50 | jq -c '{ts: ., value: tostring}' | send 1
    efollow --state st --every 20ms --max-batch 1K -X topic.metadata.propagation.max.ms=500 "kafka://$BROKERS/t" -- \
        'cat; ((ETIDE_BATCH > 1)) || { echo leader t 0 3 >kafka-commands && read -r <kafka-replies; }' >out 2>err 3>&- &
    live_pid=$!
    eventually has_lines 50
    jq -r .payload out | diff <(seq 50) -
    jq .broker out | uniq | same 1 3
    kafka topic_error t 3
    fails 1 -- wait "$live_pid"
    tail -1 err | same 'efollow: topic t: there is no such topic'
}

@test "a fetch that fails is made again; without brokers the lag is not known, and no state begins" {
    kafka topic t 1
    numbered 1 3
    kafka request_errors 1 7 # Fetch: the request timed out.
    values | same 1 2 3
    kafka down
    efollow --state st --status "kafka://$BROKERS/t" | jq -c '.sources[] | [.position, .lag]' | same '[3,null]'
    rm -r st
    fails 1 'the brokers do not answer' -- take -X socket.connection.setup.timeout.ms=1000
}

@test "done offsets are committed to group.id, a pending batch's are not, and none is read back" {
    kafka topic t 1
    numbered 1 3
    values -X group.id=g | same 1 2 3
    numbered 4 5
    fails 1 -- efollow --state st --once -X group.id=g "kafka://$BROKERS/t" -- false
    peer -C -t t -p 0 -o stored -e -X group.id=g -X auto.offset.reset=earliest | same 4 5
    rm -r st
    kafka request_errors 8 30 30 # OffsetCommit: the group is forbidden.
    values -X group.id=g 2>err | same 1 2 3 4 5
    grep -c 'not committed to group.id' err | same 1
}

@test "an outage that keeps the last commit from its group only warns" {
    kafka topic t 1
    numbered 1 3
    # The limit is below the 45 s for which librdkafka would hold on to the commit.
    timeout 40 efollow --state st --once -X group.id=g "kafka://$BROKERS/t" -- \
        'echo down >kafka-commands && read -r <kafka-replies' 2>err
    grep -F 'not committed to group.id' err
}

@test "settings that would break the guarantee are refused, as are malformed ones and addresses" {
    kafka topic t 1
    for setting in enable.auto.commit=true auto.commit.enable=true enable.auto.offset.store=true offset.store.method=file \
        auto.offset.reset=latest topic.auto.offset.reset=earliest isolation.level=read_uncommitted check.crcs=false \
        api.version.request=false allow.auto.create.topics=true enable.partition.eof=false queued.min.messages=9 \
        log.queue=false enabled_events=1 topic.blacklist=t "bootstrap.servers=$BROKERS" "metadata.broker.list=$BROKERS" \
        test.mock.num.brokers=1; do
        fails 2 'cannot be changed' -- take -X "$setting"
    done
    fails 2 'has no setting "clientid"' -- take -X clientid=a
    fails 2 'NAME=VALUE' -- take -X client.id
    fails 2 'socket.timeout.ms' -- take -X socket.timeout.ms=soon
    fails 1 absent -- take -F absent
    for address in "kafka://$BROKERS" "kafka://$BROKERS/" "kafka://$BROKERS/a,b" kafka:///t; do
        fails 2 kafka://BROKERS/TOPIC -- efollow --state st --once "$address" -- cat
    done
    take -X isolation.level=read_committed -X enable.auto.commit=False
}

@test "passwords reach no message, state or lineage event" {
    kafka topic t 1
    register schemas/ids/1 '"string"'
    echo me:hunter2 >registry/user
    rows '{"value": {"id": 1, "avro": "{}"}}' | send
    printf '%s\r\n' '# Ours' '' 'sasl.password = hunter2' client.id=not-hunter2 \
        basic.auth.user.info=me:hunter2 debug=conf >settings
    ETIDE_LINEAGE=$PWD/lineage efollow --state st --once -F settings -X ssl.key.password=hunter2 --schema-registry "$REGISTRY" \
        "kafka://$BROKERS/t" -- eselect 2>said | jq -r .payload | same '{}'
    grep -F 'client.id = not-***' said
    echo 'sasl.password hunter2' >>settings
    {
        fails 2 settings:7 -- take -F settings
        fails 2 NAME=VALUE -- take -X sasl.password:hunter2=
        fails 2 'has no setting' -- take -X sasl.pasword=hunter2
        fails 2 'no user or password' -- efollow --state st --once "kafka://me:hunter2@$BROKERS/t" -- cat
        fails 2 basic.auth.user.info -- take --schema-registry "${REGISTRY/\/\////me:hunter2@}"
        fails 1 'access is refused' -- take -X security.protocol=sasl_plaintext -X sasl.mechanism=PLAIN \
            -X sasl.username=me -X sasl.password=hunter2
    } >>said
    run -1 grep -r hunter2 said st lineage
}

@test "Avro keys and values are decoded, each by its own schema and those that it refers to" {
    kafka topic t 1
    register schemas/ids/1 "$PAYMENT"
    register schemas/ids/2 '"long"'
    register 'subjects/a kind/versions/3' '{"type": "enum", "name": "kind", "namespace": "x", "symbols": ["card", "cash"]}'
    register subjects/way/versions/1 '{"type": "record", "name": "x.way", "fields": [{"name": "kind", "type": "kind"}]}' \
        'references: [{subject: "a kind", version: 3}]'
    register schemas/ids/70000 '{"type": "record", "name": "p", "fields": [{"name": "way", "type": "x.way"},
        {"name": "was", "type": "x.kind"}]}' 'references: [{subject: "way", version: 1}, {subject: "a kind", version: 3}]'
    register schemas/ids/4 '{}' 'schemaType: "JSON"'
    send <<'END'
{"key": {"id": 2, "avro": -7}, "value": {"id": 1, "avro": [1, 1500, 1, "north", 250]}}
{"key": "plain", "value": {"id": 1, "avro": [2, 2000, 0, 5]}}
{"value": {"id": 70000, "avro": [1, 0]}}
{"value": {"id": 4, "avro": {"hex": "7b7d"}}}
{"value": null}
END
    take --schema-registry "$REGISTRY/" | jq -c '[.key, .key_schema_id, .payload, .value_schema_id]' | same \
        '[-7,2,{"id":1,"at":"1970-01-01T00:00:01.500Z","shop":"north","cents":250},1]' \
        '["plain",null,{"id":2,"at":"1970-01-01T00:00:02.000Z","shop":null,"cents":5},1]' \
        '[null,null,{"way":{"kind":"cash"},"was":"card"},70000]' '[null,null,"{}",4]' '[null,null,null,null]'
    sort requests | uniq -d | same
}

@test "a message that cannot be decoded keeps its bytes, and does not block those after it" {
    kafka topic t 1
    register schemas/ids/1 "$PAYMENT"
    register schemas/ids/2 'syntax = "proto3";' 'schemaType: "PROTOBUF"'
    register schemas/ids/3 '"nothing"'
    register schemas/ids/4 '"gone"' 'references: [{subject: "gone", version: 1}]'
    {
        jq -nc '{value: {id: (9, 2, 3, 4, 1), avro: 1}}'
        rows '{"value": {"id": 1, "avro": [1, 2, 0, 3, 4]}}' '{"value": {"id": 1, "avro": [8, 2, 0, 3]}}'
    } | send
    local job=(efollow --state st --once --schema-registry "$REGISTRY" "kafka://$BROKERS/t" --)
    fails 1 'the registry does not have /schemas/ids/9' -- "${job[@]}" 'eselect --unwrap payload --fields id'
    efollow --state st --show >pending
    jq -r '.payload_base64 // empty' pending | same AAAAAAkC AAAAAAIC AAAAAAMC AAAAAAQC AAAAAAEC AAAAAAECBAAGCA==
    for reason in PROTOBUF 'is not defined' /subjects/gone/versions/1 'left over'; do grep -F "$reason" pending; done
    "${job[@]}" 'eselect --unwrap payload --fields id --rejects rejects/' | same '{"id":8}'
    cat rejects/* | wc -l | same 6
}

@test "a registry that is down stalls the job, and a wrong URL or password stops it" {
    kafka topic t 1
    register schemas/ids/1 '"string"'
    rows '{"value": {"id": 1, "avro": "a"}}' | send
    fails 1 'is --schema-registry right?' -- take --schema-registry "$REGISTRY/wrong"
    echo me:secret >registry/user
    fails 1 401 basic.auth.user.info -- take --schema-registry "$REGISTRY"
    rm registry/user
    echo 503 >registry/status
    serve --schema-registry "$REGISTRY"
    eventually grep -F 'status 503' err
    rm registry/status
    eventually has_lines 1
    stop_service
    jq -r .payload out | same a
}

@test "ecdc-apply reads Debezium's changes and tombstones from it, as JSON and as Avro" {
    kafka topic t 1
    register schemas/ids/1 '{"type": "record", "name": "Key", "fields": [{"name": "id", "type": "int"}]}'
    register schemas/ids/2 '{"type": "record", "name": "Envelope", "fields": [
        {"name": "before", "type": ["null", {"type": "record", "name": "Value",
            "fields": [{"name": "id", "type": "int"}, {"name": "city", "type": ["null", "string"]}]}]},
        {"name": "after", "type": ["null", "Value"]}, {"name": "op", "type": "string"}]}'
    send <<'END'
{"key": "{\"id\":1}", "value": "{\"before\":null,\"after\":{\"id\":1,\"city\":\"Lyon\"},\"op\":\"c\"}"}
{"key": "{\"id\":2}", "value": "{\"before\":null,\"after\":{\"id\":2,\"city\":\"Oslo\"},\"op\":\"c\"}"}
{"key": {"id": 1, "avro": 3}, "value": {"id": 2, "avro": [0, 1, 3, 1, "Rome", "c"]}}
{"key": {"id": 1, "avro": 1}, "value": {"id": 2, "avro": [0, 1, 1, 1, "Nice", "u"]}}
{"key": {"id": 1, "avro": 4}, "value": {"id": 2, "avro": [0, 1, 4, 0, "c"]}}
{"key": "{\"id\":2}", "value": null}
{"key": {"id": 1, "avro": 4}, "value": null}
END
    take --schema-registry "$REGISTRY" | ecdc-apply --unwrap payload -k id |
        same '{"id":1,"city":"Nice"}' '{"id":3,"city":"Rome"}'
}

@test "many partitions are merged in bounded memory, with batches larger than a partition's share" {
    kafka topic t 300
    jq -nc 'range(3000) | {p: (. % 300), ts: ., key: tostring, value: {size: 50000}}' | send
    command time -f %M -o peak efollow --state st --once "kafka://$BROKERS/t" -- "cut -d'\"' -f20" | diff <(seq 0 2999) -
    (($(<peak) < 100000)) # KiB; the topic has 150 MB.
}

# Payments a second apart, in forty rounds, with markers and compacted offsets. Each tenth is sent twice.
write_payments() {
    local part round=0
    jq -nc 'range(2000) as $id | ($id % 4) as $p | (1772442000000 + 1000 * $id) as $ts |
        {$p, $ts, key: {id: 2, avro: $id}, value: {id: 1, avro: [$id, $ts, 1, "shop\($id % 3)", $id % 97]}} |
        ., select($id % 10 == 0), (select($id % 23 == 0) | {$p, marker: true}), (select($id % 31 == 0) | {$p, compacted: true})' |
        split -l 60 - part-
    for part in part-*; do
        kafka send t "$part"
        ((++round))
        if ((round == 10)); then kafka down 2 && sleep 0.7 && kafka up 2; fi
        if ((round == 25)); then kafka down && sleep 0.7 && kafka up; fi
        sleep 0.2
    done
}

@test "killed at random moments through gaps and outages, a pipeline over Avro ends as one clean run does" {
    kafka topic t 4
    register schemas/ids/1 "$PAYMENT"
    register schemas/ids/2 '"long"'
    local job=(efollow --state st --schema-registry "$REGISTRY" -X group.id=g "kafka://$BROKERS/t")
    local pipeline='ededup-upsert --unwrap payload -k id --merge first --state st/seen |
        ewindow -t at -k shop --tumble 1m --delay 2m -a count,cents=sum:cents --state st/windows --max-late 0 |
        etable append totals --app a --schema "shop string, window_start timestamp, window_end timestamp, count long, cents long"'
    write_payments 3>&- &
    local writer=$! most batches=0
    # A busy machine needs longer lives before any batch is done.
    for ((most = 60; most <= 240 || batches < 15; most *= 2)); do
        kill_repeatedly 40 $most "${job[@]}" --every 10ms --max-batch 8K -- "$pipeline" 2>/dev/null
        batches=$(efollow --state st --status 2>/dev/null | jq .done || true)
    done
    wait $writer
    "${job[@]}" --once --flush -- "$pipeline"
    etable read totals | sort >survived

    mkdir clean && (cd clean && "${job[@]}" --once --flush -- "$pipeline")
    etable read clean/totals | sort | diff - survived
    jq -sc '[length, (map(.count) | add), (map(.cents) | add)]' survived | same "$(jq -nc '[102, 2000, ([range(2000) % 97] | add)]')"
}
