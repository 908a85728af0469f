#!/usr/bin/env bats
# espark on Apache Spark, over loopback. Spark is slow to start, so each run shows several things.

load ../helpers

PEERS=${ETIDE_PEERS:-${ETIDE_BUILD:-$ROOT/build}/peers}
ESPARK=${ETIDE_BUILD:-$ROOT/build}/bin/espark

configure_spark() {
    local installed=("$PEERS"/lib/python3.*/site-packages/pyspark) home=$BATS_FILE_TMPDIR/spark
    [[ -d ${installed[0]} ]] || { echo "Spark is not in $PEERS. Run 'make interop-deps'." && return 1; }
    mkdir -p "$home/conf"
    ln -s "${installed[0]}"/{bin,jars,python} "$home"
    touch "$home/RELEASE"
    # Compiling takes longer than these small jobs do, so only the test of the cluster has Spark generate code.
    local quick='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote'
    rows 'spark.master local[1]' 'spark.ui.enabled false' 'spark.master.rest.enabled false' \
        'spark.driver.host 127.0.0.1' 'spark.driver.bindAddress 127.0.0.1' 'spark.worker.timeout 600' \
        'spark.sql.codegen.wholeStage false' 'spark.sql.codegen.factoryMode NO_CODEGEN' \
        "spark.driver.extraJavaOptions $quick" "spark.executor.extraJavaOptions $quick" \
        >"$home/conf/spark-defaults.conf"
    export SPARK_HOME=$home SPARK_CONF_DIR=$home/conf SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 \
        SPARK_SCALA_VERSION=2.13 SPARK_DAEMON_JAVA_OPTS=$quick JAVA_HOME=$PEERS/lib/jvm LC_ALL=C.UTF-8
}

# The espark on the PATH hands its arguments to espark_runs.py, whose one Java process serves all the tests.
start_shared_driver() {
    mkdir bin work
    mkfifo requests
    cat >bin/espark <<'CLIENT'
#!/usr/bin/env bash
run=$(mktemp -dp "$BATS_FILE_TMPDIR")
mkfifo "$run/status"
printf '%s\0' "$PWD" "$@" >"$run/request"
echo "$run" 1<>"$BATS_FILE_TMPDIR/requests"
read -rt 280 status <>"$run/status"
cat "$run/stderr" >&2
exit "${status:-98}"
CLIENT
    chmod +x bin/espark
    env -C work timeout -k 5 880 "$PEERS/bin/python3" -B "$ROOT/tests/interop/espark_runs.py" "$ESPARK" \
        <>requests >driver.log 2>&1 3>&- &
    echo $! >driver.pid
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    configure_spark
    start_shared_driver
}

# stop NAME...: ends the processes whose ids this file has noted.
stop() {
    local name
    for name; do
        [[ -e $BATS_FILE_TMPDIR/$name.pid ]] || continue
        kill "$(<"$BATS_FILE_TMPDIR/$name.pid")" 2>/dev/null || true
        rm "$BATS_FILE_TMPDIR/$name.pid"
    done
}

teardown_file() {
    stop driver worker master
}

# Every test runs in the shared driver's folder.
setup() {
    set -o pipefail
    PATH=$BATS_FILE_TMPDIR/bin:$PATH
    cd "$BATS_FILE_TMPDIR/work" || return
    find . -mindepth 1 -delete
    cp "$ROOT"/tests/samples/* .
}

teardown() {
    stop worker master
}

# daemon NAME CLASS ARGUMENT...: Spark, and so every executor, gets a PATH without etide.
daemon() {
    PATH=/usr/bin:/bin timeout -k 5 290 "$SPARK_HOME/bin/spark-class" "org.apache.spark.deploy.$1.$2" \
        --host 127.0.0.1 --port 0 --webui-port 0 "${@:3}" >"$1.log" 2>&1 3>&- &
    echo $! >"$BATS_FILE_TMPDIR/$1.pid"
}

# Sets `master` to the address of a standalone master with one worker, on ports that the system picks.
start_cluster() {
    daemon master Master
    until grep -q 'elected leader' master.log; do
        kill -0 "$(<"$BATS_FILE_TMPDIR/master.pid")" || { cat master.log && return 1; }
        sleep 0.2
    done
    master=$(grep -om1 'spark://127.0.0.1:[0-9]*' master.log)
    daemon worker Worker --cores 2 --memory 1g --work-dir "$BATS_TEST_TMPDIR/worker" "$master"
}

typed_samples() {
    arrow_python "$PEERS" "$ROOT/tests/interop/spark_inputs.py" "$@"
}

# The records of files or folders, in no order.
records() {
    eselect -q --to ndjson "$@" | sort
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

@test "on a standalone cluster without etide, sessions, dedup and a join give the rows of one machine, as Parquet" {
    start_cluster
    mkdir -p in/later out
    { sed -E "s/\"shop\":(\"[a-z]+\")/&,\"who\":{\"it's\":\\1}/" clicks.ndjson && awkward_records; } >all.ndjson
    sed -n 1,30p all.ndjson | gzip >in/2.ndjson.gz
    sed -n 31,60p all.ndjson | eselect -o in/10.parquet
    { echo && tail -n +61 all.ndjson; } >in/later/b.ndjson
    sed '1s/shop/name/' ratings.csv >names.csv
    echo stale >out/part-00009-old.txt
    # Each job marks its rows. With no delay, a record out of time order would be late, and fail the run.
    cat >three.bash <<'JOBS'
set -eo pipefail
timed=(-t ts --input-tz Asia/Kolkata)
input=$(cat)
[[ $input ]] || exit 0
mark() { sed "s/.*/{\"row\":&,\"job\":\"$1\"}/"; }
ewindow -k "who.it's" "${timed[@]}" --session 5s --delay 0s -a count,collect:id <<<"$input" | mark session
ededup-upsert -k "who.it's" <<<"$input" | mark dedup
easof-join -q -k "who.it's" --right-key name "${timed[@]}" -w "$1" --take rating <<<"$input" | mark join
ewatermark "${timed[@]}" --sort --delay 0s <<<"$input" >/dev/null
JOBS
    chmod +x three.bash
    ewatermark -t ts --input-tz Asia/Kolkata --sort --delay 1d in | sed -E 's/,"_watermark":"[^"]*"//' |
        bash three.bash names.csv | sort >expected
    jq -r .job expected | sort -u | same dedup join session

    # The system's Python finds Spark by SPARK_HOME.
    # shellcheck disable=SC2016 # For the executor to expand.
    PATH=/usr/bin:/bin timeout -k 5 280 "$ESPARK" --master "$master" --conf spark.sql.files.maxPartitionBytes=2k \
        --conf spark.sql.codegen.wholeStage=true --conf spark.sql.codegen.factoryMode=FALLBACK \
        --conf 'spark.executorEnv.GREETING=two words' -k "who.it's" -t ts --input-tz Asia/Kolkata -n 4 \
        -w names.csv --right-key name --right-time valid_from --ship three.bash \
        --to parquet --partition-by job in out -- \
        'bash three.bash right.ndjson; echo "$GREETING" >&2; ls "$(dirname "$(type -P ewindow)")/../lib" | grep csv >&2' \
        2>said || { cat said worker.log && false; }
    records out | diff expected -
    (($(find out/job=join -name 'part-*.parquet' | wc -l) > 1))
    grep -q 'Asked to launch executor' worker.log
    grep -qx 'two words' said
    grep -q '^libcsv' said
    [[ -e out/_SUCCESS ]]
    find . -name '_espark*' | same
}

@test "Parquet keeps its values, types and NAME=VALUE folders, and a sum of decimals is a decimal" {
    local job=(eover -k id -t at --rows 2 -a 'total=sum:amount,latest=max:at')
    typed_samples
    mkdir -p out/zone=old
    echo stale >out/zone=old/part-00000-old.parquet
    "${job[@]}" --schema 'id long' --partition-by zone -o alone/part.parquet typed
    espark -k id -t at -n 2 --to parquet --schema 'id long' --partition-by zone 'typed/**/*.parquet' out -- \
        "${job[@]}" 2>&1 | same
    records out | diff <(records alone) -
    records out | grep -F '"big":9223372036854775807' | grep -F '"amount":19.90' | grep -c 123456789Z | same 3
    typed_samples out | diff <(typed_samples alone) -
    find out -mindepth 1 -type d | sort | same out/zone= out/zone=__HIVE_DEFAULT_PARTITION__ 'out/zone=a%2Fb & é'
    find . -name '_espark*' | same
}

@test "CSV keeps its quotes, line breaks and nulls, and files are read in the tools' order from every subfolder" {
    mkdir -p in/month=01/deep in/month=10 in/_temporary in/out
    printf '\357\273\277k,v,n\r\na,"x\r\ny",19.90\r\nb,"",007\r\nc,,123456789012345678901234567890\r\nlast,2,' \
        >'in/month=01/deep/p[2]&.csv'
    rows 'n;k;v' '1,5;d;5" nail' ';e;" ""q"", \"' ';"Total";3' ';last;10' | gzip >'in/month=01/deep/p[10].csv.gz'
    # In a part that lacks one of only, Only and ONLY, it must not be taken for a misspelling of another.
    rows '{"k":"f","v":"č\r","n":null,"only":1,"month":10}' '{"k":"g","month":9,"Only":2}' >in/month=10/a.ndjson
    rows '[{"k":"h",' '"v":null,"ONLY":3}]' | xz >in/z.json.xz
    # Spark decompresses a file with this ending, and Hadoop would not.
    { echo k,v && seq -f 'many,%g' 1000; } | gzip >in/many.csv.gzip
    cp clicks.csv in/_temporary
    cp clicks.csv in/_hidden.csv
    touch in/_SUCCESS in/empty.csv
    ededup-upsert -q -k k --to ndjson in | eselect -q --fields k,v,n,month,only --to csv >alone.csv
    cp clicks.csv in/late.csv._COPYING_
    fails 0 'in/_temporary was not read' 'in/_hidden.csv was not read' 'in/out was not read, since it is the OUTPUT' \
        'late.csv._COPYING_ was not read' 'another value for "month"' -- espark -k k -n 3 --to csv in in/out -- ededup-upsert -q -k k
    records --fields k,v,n,month,only in/out | diff <(records alone.csv) -
    records --fields k,v --where "k in ('a', 'b', 'c', 'last')" in/out |
        same '{"k":"a","v":"x\r\ny"}' '{"k":"b","v":""}' '{"k":"c","v":null}' '{"k":"last","v":10}'
    (($(find in/out -name 'part-*.csv' | wc -l) > 1))
    head -qn 1 in/out/part-*.csv | uniq | wc -l | same 1
}

@test "the options for delimited text apply, and a result without rows is a file without rows" {
    printf 'north|\351\\|NA\nsouth|NA\n' >latin
    fails 0 '{"shop":"north","note":"é|NA"}' '{"shop":"south","note":null}' -- \
        espark -k shop -n 1 --header shop,note --delimiter '|' --escape backslash --null NA --encoding latin1 \
        --to parquet --schema 'shop string' latin out -- 'cat >&2'
    records out | same
    typed_samples out | same 'shop: string'
}

@test "rows without fields are still rows" {
    rows '{"shop":1}' '{"shop":2}' >in.ndjson
    espark -k shop -n 1 --to parquet in.ndjson out -- "sed 's/.*/{}/'"
    records out | wc -l | same 2
}

@test "a wrong input, key or output fails before the job starts" {
    mkdir mine broken
    echo earlier >mine/notes
    eselect --schema 'amount decimal(12,2)' -o clicks.parquet clicks.csv
    cp clicks.csv broken/a.csv
    head -c 500 clicks.parquet >broken/b.parquet
    etable append lake/visits clicks.ndjson
    cp clicks.csv _clicks.csv
    printf 'k\n\351\n' >latin.csv
    sed 1s/shop/Shop/ clicks.csv >clicks2.csv
    local job=(out -- touch "$PWD/started")
    fails 1 'nowhere: it does not exist' -- espark -k shop nowhere "${job[@]}"
    fails 1 'broken/b.parquet: cannot be read' -- espark -k shop broken "${job[@]}"
    fails 1 'lake/visits is a Delta table' -- espark -k shop lake "${job[@]}"
    fails 1 '_clicks.csv: Spark reads no file' -- espark -k shop _clicks.csv "${job[@]}"
    fails 1 'latin.csv:2' --encoding -- espark -k k latin.csv "${job[@]}"
    fails 1 'no record has a field "shpo"; the nearest name is "shop"' -- espark -k shpo clicks.csv "${job[@]}"
    fails 1 'clicks2.csv has the column "Shop"' -- espark -k shop 'clicks*.csv' "${job[@]}"
    fails 1 'monday.csv: no column "shop"' -- espark -k shop '{clicks,monday}.csv' "${job[@]}"
    fails 1 'clicks.parquet: no record has a field "tz"' -- espark -k shop -t tz clicks.parquet "${job[@]}"
    fails 1 'clicks.ndjson: no record has a field "shpo"' -- \
        espark -k shop --right-key shpo -w clicks.ndjson clicks.csv "${job[@]}" right.ndjson
    fails 1 'a decimal of scale 2 in clicks.parquet and text or a whole number in clicks.csv' -- \
        espark -k amount -w clicks.csv clicks.parquet "${job[@]}" right.ndjson
    fails 2 'did you mean "long"' -- espark -k shop --to parquet --schema 'id lnog' clicks.csv "${job[@]}"
    fails 2 'mine holds notes' -- espark -k shop clicks.ndjson mine -- touch "$PWD/started"
    [[ ! -e started && ! -e out ]]
    cat mine/* | same earlier
}

@test "a failing filter or a bad record fails the job with its message, and nothing is replaced" {
    mkdir out
    echo '{"shop":"earlier"}' >out/part-00000-old.txt
    rows '{"shop":"web"}' '{"shop":"web"},null] more' >bad.ndjson
    rows '{"shop":1,"t":3}' '{"t":"soon"}' >timeless.ndjson
    { echo shop,n && seq -f 'web,%g' 9000 && echo web,1,2; } >long.csv
    # shellcheck disable=SC2016 # No shell may expand it.
    fails 1 'espark: the pipeline failed with status 1' 'ewindow: stdin:1: page: "/checkout"' -- \
        espark -k shop -n 1 clicks.ndjson out -- ewindow -a sum:page --where 'user <> '\''$(exit) "'\' '|' cat
    fails 1 'bad.ndjson: {"shop":"web"},null] more: is not one JSON object' -- espark -k shop -n 1 bad.ndjson out -- cat
    fails 1 'long.csv:9002' -- espark -k shop -n 1 long.csv out -- cat
    fails 1 '{"t":"soon"}: t is missing, or is not a time' -- \
        espark -k shop -n 1 -t t --time-format s timeless.ndjson out -- cat
    fails 1 'behind.ndjson, which would be lost' -- \
        espark -k shop -n 1 clicks.ndjson out -- ewatermark -t ts --behind behind.ndjson
    fails 1 'writing parquet failed' '52.90' -- \
        espark -k shop -n 1 --to parquet --schema 'amount long' clicks.ndjson out -- cat
    fails 2 'out holds the input' -- espark -k shop out out -- cat
    cat out/* | same '{"shop":"earlier"}'
    find . -name '_espark*' | same
}

@test "a key is found past the first record, in any spelling; a null key and an empty folder only warn" {
    rows '{"t":1772442000,"none":null}' '{"k":{"a":1,"b":2},"t":"2026-06-01 09:00:00 BST"}' \
        '{"k":{"b":2, "a":1},"t":1772442000}' >in.ndjson
    mkdir nothing
    fails 0 'has a value for the key "none"' '09:00:00 BST" was ordered' 'nothing has no files to read' -- \
        espark -k 'k, none' -t t -n 4 -w nothing in.ndjson out -- 'cat - right.ndjson | ewindow -q -k k --set k=k'
    cat out/part-* | jq .count | sort | same 1 2
}

@test "the examples in --help and in the man page run" {
    page_examples "$ROOT/man/espark.1" | run_transcript
    rm -r training
    help_examples "$ESPARK" | run_transcript
    easof-join -k shop -t ts -w ratings.csv --take rating --partition-by shop -o alone/part.parquet clicks.csv
    records training | diff <(records alone) -
}
