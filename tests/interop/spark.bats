#!/usr/bin/env bats
# espark on Apache Spark, over loopback. Spark is slow to start, so each run shows several things.

load ../helpers

PEERS=${ETIDE_PEERS:-${ETIDE_BUILD:-$ROOT/build}/peers}

setup_file() {
    local installed=("$PEERS"/lib/python3.*/site-packages/pyspark) home=$BATS_FILE_TMPDIR/spark
    [[ -d ${installed[0]} ]] || { echo "Spark is not in $PEERS. Run 'make interop-deps'." && return 1; }
    # local-cluster writes in SPARK_HOME.
    mkdir -p "$home/conf"
    ln -s "${installed[0]}"/{bin,jars,python} "$home"
    touch "$home/RELEASE"
    local quick='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
    rows 'spark.master local[1]' 'spark.ui.enabled false' 'spark.driver.host 127.0.0.1' \
        'spark.driver.bindAddress 127.0.0.1' "spark.driver.extraJavaOptions $quick" \
        "spark.executor.extraJavaOptions $quick" >"$home/conf/spark-defaults.conf"
    export SPARK_HOME=$home SPARK_CONF_DIR=$home/conf SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 \
        SPARK_SCALA_VERSION=2.13 JAVA_HOME=$PEERS/lib/jvm
}

# Spark, and so every executor, gets a PATH without etide. The system's Python finds Spark by SPARK_HOME.
espark() {
    PATH=/usr/bin:/bin timeout -k 5 280 "${ETIDE_BUILD:-$ROOT/build}/bin/espark" "$@"
}

# One key in two spellings and two places, one instant in five spellings, and times 1 ns apart.
awkward_records() {
    local key
    for key in 7 19.90 1e2 123456789012345678901234567890 true; do
        rows "{\"who\":{\"it's\":$key},\"shop\":\"x\",\"ts\":\"2026-03-02T10:00:00.000000002+01:00\",\"id\":\"a$key\"}" \
            "{\"who.it's\":\"$key\",\"shop\":\"x\",\"ts\":1772442000.000000001,\"id\":\"b$key\",\"n\":1.50}" \
            "{\"who\":{\"it\\u0027s\":\"$key\"},\"shop\":\"x\",\"ts\":1772442001000,\"id\":\"c$key\"}" \
            "{ \"who.it's\":$key,\"shop\":\"x\",\"ts\":\"02/Mar/2026:02:00:01 -0700\",\"id\":\"d$key\",\"é\":\"\\\"1\\t\"}" \
            "{\"who.it's\":$key,\"shop\":\"x\",\"ts\":\"Mon, 2 Mar 2026 09:00:01 GMT\",\"id\":\"e$key\"}" \
            "{\"who.it's\":$key,\"shop\":\"x\",\"ts\":\"2026-03-02 14:30:01\",\"id\":\"f$key\"}" \
            "{\"who.it's\":$key,\"shop\":\"x\",\"ts\":\"1772442001\",\"id\":\"g$key\"}"
    done
}

@test "on a cluster without etide, sessions, dedup and an as-of join give the rows of one machine" {
    mkdir in out
    { sed -E "s/\"shop\":(\"[a-z]+\")/&,\"who\":{\"it's\":\\1}/" clicks.ndjson && awkward_records; } >all.ndjson
    head -n 60 all.ndjson | gzip >in/a.ndjson.gz
    { echo && tail -n +61 all.ndjson; } >in/b.ndjson
    eselect --to ndjson ratings.csv | sed 's/"shop"/"name"/' >ratings.ndjson
    echo stale >out/part-00009-old.txt
    # Each job marks its rows. With no delay, a record out of time order would be late, and fail the run.
    cat >three.bash <<'JOBS'
set -eo pipefail
timed=(-t ts --input-tz Asia/Kolkata)
input=$(cat)
[[ $input ]] || exit 0
ewindow -k "who.it's" "${timed[@]}" --session 5s --delay 0s -a count,collect:id <<<"$input" | sed 's/^/session /'
ededup-upsert -k "who.it's" <<<"$input" | sed 's/^/dedup /'
easof-join -q -k "who.it's" --right-key name "${timed[@]}" -w "$1" --take rating <<<"$input" | sed 's/^/join /'
ewatermark "${timed[@]}" --sort --delay 0s <<<"$input" >/dev/null
JOBS
    chmod +x three.bash
    ewatermark -t ts --input-tz Asia/Kolkata --sort --delay 1d all.ndjson | sed -E 's/,"_watermark":"[^"]*"//' |
        bash three.bash ratings.ndjson | sort >expected
    cut -d' ' -f1 expected | uniq | same dedup join session

    # shellcheck disable=SC2016 # For the executor to expand.
    espark --master 'local-cluster[1,2,1024]' --conf spark.sql.files.maxPartitionBytes=8k \
        --conf 'spark.executorEnv.GREETING=two words' -k "who.it's" -t ts --input-tz Asia/Kolkata -n 4 \
        -w ratings.ndjson --right-key name --right-time valid_from --ship three.bash in out -- \
        'bash three.bash right.ndjson; echo "$GREETING" >&2; ls "$(dirname "$(type -P ewindow)")/../lib" | grep csv >&2' \
        2>said || { cat said && false; }
    sort out/part-* | diff expected -
    (($(find out -name 'part-*' -size +0 | wc -l) > 1))
    grep -qx 'two words' said
    grep -q '^libcsv' said
    [[ -e out/_SUCCESS ]]
    find . -name '_espark*' | same
}

# said NAME STATUS TEXT...: how a run of espark_runs.py ended.
said() {
    local text
    cat "$1.said"
    tail -n 1 "$1.said" | same "exit $2"
    for text in "${@:3}"; do grep -qF -- "$text" "$1.said"; done
}

@test "a failing filter or a bad record fails the job with its message, and nothing is replaced" {
    mkdir out mine
    echo earlier | tee out/part-00000-old.txt >mine/notes
    rows '{"shop":"web"}' '{"shop":"web"},null] more' >bad.ndjson
    rows '{"t":3}' '{"t":"soon"}' >timeless.ndjson
    mkdir -p in/older
    rows '{"k":{"a":1,"b":2},"t":"2026-06-01 09:00:00 BST"}' '{"k":{"b":2, "a":1},"t":1772442000}' |
        tee in/older/a.ndjson >in/a.ndjson
    timeout -k 5 280 "$PEERS/bin/python3" -B "$ROOT/tests/interop/espark_runs.py" "$(type -P espark)" <<'RUNS'
filter -k shop -n 1 clicks.ndjson out -- ewindow -a sum:page --where "user <> '$(exit) \"'" | cat
malformed -k shop -n 1 bad.ndjson out -- cat
timeless -k shop -n 1 -t t --time-format s timeless.ndjson out -- cat
side -k shop -n 1 clicks.ndjson out -- ewatermark -t ts --behind behind.ndjson
missing -k shop nowhere out -- cat
foreign -k shop clicks.ndjson mine -- cat
own -k shop out out -- cat
apart -k shop --right-key shpo -w clicks.ndjson -n 1 clicks.ndjson out -- cat - right.ndjson
partly -k k,shpo -t t -n 4 in kept -- ewindow -k k
RUNS
    said filter 1 'espark: the pipeline failed with status 1' 'ewindow: stdin:1: page: "/checkout"'
    said malformed 1 'bad.ndjson: {"shop":"web"},null] more: is not one JSON object' 'convert CSV'
    said timeless 1 '{"t":"soon"}: t is missing, or is not a time'
    said side 1 'behind.ndjson, which would be lost'
    said missing 1 'does not exist' nowhere
    said foreign 2 'mine holds notes'
    said own 2 'out holds the input'
    said apart 1 'has a value for the key "shpo"' --right-key
    said partly 0 'in/older was not read' 'has a value for the key "shpo"' '09:00:00 BST" was ordered'
    cat kept/part-* | jq .count | same 2
    cat out/* mine/* | same earlier earlier
    find . -name '_espark*' | same
}

@test "the examples in --help and in the man page run" {
    mkdir page
    cp clicks.ndjson page
    (cd page && page_examples "$ROOT/man/espark.1" | BATS_TEST_TMPDIR=$PWD run_transcript) 3>&- &
    local page=$!
    help_examples espark | run_transcript
    wait "$page"
    easof-join -k shop -t ts -w ratings.ndjson --take rating clicks.ndjson | sort | diff - <(sort training/part-*)
}
