# Loaded by every bats file. Each test runs in an empty folder of its own, with the samples.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=${ETIDE_BUILD:-$ROOT/build}/bin:$PATH

unset ETIDE_LINEAGE ETIDE_TAGS ETIDE_MASK_KEY "${!ETIDE_CATALOG_@}"

# No test sees the user's AWS settings, and s3:// leads to a closed port unless a test has a server.
unset "${!AWS_@}" ETIDE_S3_TIMEOUT
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null AWS_EC2_METADATA_DISABLED=true
export AWS_ENDPOINT_URL=http://127.0.0.1:0 no_proxy=127.0.0.1 NO_PROXY=127.0.0.1

setup() {
    set -o pipefail
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    cp "$ROOT"/tests/samples/* .
}

teardown() {
    [[ -z ${live_pid:-} ]] || kill -9 "$live_pid" 2>/dev/null || true
}

rows() {
    printf '%s\n' "$@"
}

tools() {
    basename -s .c "$ROOT"/cmd/*
}

# commands: each tool, or where it has verbs, each of them after it; one on a line.
commands() {
    local tool
    for tool in $(tools); do
        echo "$tool"
        "$tool" --help | sed -nE "/^Verbs/,/^$/s/^  ([a-z]+) .*/$tool \1/p"
    done
}

# with_fault FAULT AT COMMAND...: becomes the command, with a fault of faults/inject.c noted in ./hit.
with_fault() {
    ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 FAULT=$1 FAULT_AT=$2 FAULT_LOG=$PWD/hit \
        LD_PRELOAD=${ETIDE_BUILD:-$ROOT/build}/tests/inject.so exec "${@:3}"
}

# same LINE...: stdin must be exactly these lines.
same() {
    diff -u <(if (($#)); then printf '%s\n' "$@"; fi) -
}

# fails STATUS TEXT... -- COMMAND...: the command must exit so, and say each text on stderr.
fails() {
    local expected=$1 texts=() got=0 text
    shift
    while [[ $1 != -- ]]; do
        texts+=("$1")
        shift
    done
    "${@:2}" >"$BATS_TEST_TMPDIR/stdout" 2>"$BATS_TEST_TMPDIR/stderr" || got=$?
    cat "$BATS_TEST_TMPDIR/stderr"
    ((got == expected)) || { echo "exit $got, not $expected: ${*:2}" && return 1; }
    for text in "${texts[@]}"; do
        grep -qF -- "$text" "$BATS_TEST_TMPDIR/stderr" || { echo "stderr lacks: $text" && return 1; }
    done
}

# events TIME[:KEY[:VALUE]]...: CSV with columns t, k and v. Times are in seconds.
events() {
    local event time key value
    echo t,k,v
    for event; do
        IFS=: read -r time key value <<<"$event"
        echo "$time,${key:-a},${value-}"
    done
}

# The tools, for such events.
window() {
    ewindow -t t --time-format s --time-output s "$@"
}

mark() {
    ewatermark -t t --time-format s --time-output s "$@"
}

# eventually COMMAND...: waits until it succeeds. The limit only ends a test that has failed.
eventually() {
    local tries
    for ((tries = 0; tries < 600; tries++)); do
        "$@" 2>/dev/null && return
        sleep 0.05
    done
    echo "never happened: $*"
    return 1
}

# start_live COMMAND...: runs it on a pipe that stays open as descriptor 7, with stdout in ./out.
start_live() {
    mkfifo feed
    env --default-signal=INT "$@" <feed >out 2>err 3>&- &
    live_pid=$!
    exec 7>feed
}

# end_live: closes the pipe, and returns the command's status.
end_live() {
    local pid=$live_pid
    live_pid=
    exec 7>&-
    wait "$pid"
}

# avro SCHEMA [CODEC ...]: an Avro container of the records on stdin; see avro_file.py.
avro() {
    python3 -B "$ROOT/tests/avro_file.py" "$@"
}

# clicks_as_avro [CODEC]: the records of clicks.ndjson, in three blocks.
clicks_as_avro() {
    local time='{"type": "long", "logicalType": "timestamp-millis"}'
    jq -c 'def millis: (.[:19] + "Z" | fromdate) * 1000 + (.[20:23] | tonumber);
        def hex: [4096, 256, 16, 1] as $places | [(. / $places[] | floor) % 16 | "0123456789abcdef"[.:. + 1]] | add;
        [.id, (.ts, .received | millis), .user, .shop, .page, 2, {hex: (.amount * 100 | round | hex)}]' clicks.ndjson |
        avro '{"type": "record", "name": "click", "fields": [{"name": "id", "type": "long"},
            {"name": "ts", "type": '"$time"'}, {"name": "received", "type": '"$time"'},
            {"name": "user", "type": "string"}, {"name": "shop", "type": "string"}, {"name": "page", "type": "string"},
            {"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}}]}' "$@"
}

# every_job: a command line for each filter without verbs, that reads clicks on stdin or from a file added to it.
every_job() {
    rows 'ewindow -t ts -k shop --tumble 1m -a count,sum:amount' 'ewatermark -t ts' 'ededup-upsert -k user --order ts' \
        "ecdc-apply -k user --set _op='u'" 'easof-join -k shop -t ts -w ratings.csv' 'ejoin -k shop -w ratings.csv' \
        'esalt -k shop -n 2' 'ediff -k id clicks.csv' 'eover -t ts -k shop --range 1m -a count,max:amount' eselect
}

# Runs a transcript on stdin: "$ " starts a command, "\", "|" or "-- '" continues it, and what follows it
# is all that it must print. A command with nothing after it only has to succeed.
run_transcript() {
    local line command='' expected=() continued='' count=0
    while IFS= read -r line; do
        if [[ $continued ]]; then
            command+=$'\n'$line
        elif [[ $line == '$ '* ]]; then
            if [[ $command ]]; then
                echo "running: $command"
                bash -eo pipefail -c "$command" >"$BATS_TEST_TMPDIR/printed" </dev/null
                ((${#expected[@]} == 0)) || same "${expected[@]}" <"$BATS_TEST_TMPDIR/printed"
                ((++count))
            fi
            command=${line#$ } expected=()
        else
            expected+=("$line")
            continue
        fi
        continued=$([[ $line != *[\\\|] && $line != *" -- '" ]] || echo yes)
    done < <(cat && echo '$ ')
    ((count > 0))
}

help_examples() {
    "$@" --help | sed -n '/^Examples:/,/^$/{/^  [^#]/p}' | sed 's/^  \([^ ]\)/$ \1/'
}

page_examples() {
    sed -n '/^\.Bd -literal/,/^\.Ed/{/^\./!p}' "$1" | sed 's/\\&//g; s/\\e/\\/g'
}

# arrow_python ENVIRONMENT SCRIPT [ARGUMENT...]: for Python that uses deltalake, pyiceberg or pyarrow's datasets.
arrow_python() {
    timeout -k 5 280 "$1/bin/python" -B "$ROOT/tests/interop/unfinalized.py" "${@:2}"
}
