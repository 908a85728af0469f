# mock_kafka.py, for one test. $BROKERS and $REGISTRY say where it is.

start_kafka() {
    mkfifo kafka-commands kafka-replies
    python3 -BS "$ROOT/tests/interop/mock_kafka.py" <kafka-commands >kafka-replies 3>&- &
    kafka_pid=$!
    exec 8>kafka-commands 9<kafka-replies
    # shellcheck disable=SC2034 # The tests use it.
    read -r -t 60 -u 9 REGISTRY
}

stop_kafka() {
    kill -9 "$kafka_pid"
    wait "$kafka_pid" 2>/dev/null || true
}

# kafka COMMAND ARGUMENT...: one of the methods of its Cluster.
kafka() {
    echo "$*" >&8
    read -r -t 60 -u 9 BROKERS
}

# send [BATCH_SIZE]: adds the messages on stdin to the topic t.
send() {
    cat >outgoing
    kafka send t outgoing "$@"
}

# numbered FIRST LAST [PARTITIONS]: sends messages whose values and timestamps are those numbers.
numbered() {
    seq "$1" "$2" | jq -c --argjson count "${3:-1}" '{p: (. % $count), ts: ., value: tostring}' | send 100
}

# register PATH SCHEMA [MEMBERS]: what the registry replies at that path.
register() {
    mkdir -p "registry/${1%/*}"
    jq -n --arg schema "$2" "{\$schema, ${3-}}" >"registry/$1"
}

# take [OPTION...]: writes what is new in the topic t.
take() {
    timeout 100 efollow --state st --once "$@" "kafka://$BROKERS/t" -- cat
}

values() {
    take "$@" | jq -r .payload
}

# serve [OPTION...]: follows the topic in the background, into ./out and ./err.
serve() {
    start_service --state st --every 20ms "$@" "kafka://$BROKERS/t" -- cat
}

has_lines() {
    (($(wc -l <out) >= $1))
}
