#!/usr/bin/env bats
# The recipes of etide-cookbook(7), each held against awk or jq.

load helpers

EXAMPLES=$ROOT/tests/examples

@test "traffic: the failing minutes and the top paths that the page shows are awk's" {
    "$EXAMPLES/traffic/sample-log.sh" >web.log
    awk '{ minute = substr($4, 14, 5); requests[minute]++; failed[minute] += $9 >= 500 }
         END { for (m in requests) if (failed[m] * 20 > requests[m])
                   print "2026-03-02T" m ":00.000Z," requests[m] "," failed[m] }' web.log | sort >expected
    for hour in 09 10; do
        grep ":$hour:..:.. " web.log | awk '{ sub(/\?.*/, "", $7); print $7 }' | sort | uniq -c | sort -k1,1nr -k2 |
            awk -v hour=$hour 'NR <= 3 { print "2026-03-02T" hour ":00:00.000Z," $2 "," $1 }' >>expected
    done
    sed -n '/^\.Sh FAILING/,/^\.Sh PRICE/{/^2026/p}' "$ROOT/man/etide-cookbook.7" | diff expected -
}

# expected_sessions LOG...: the sessions that a gap of 30 minutes and a delay of one close, and the late requests.
expected_sessions() {
    awk '{ split($4, at, ":"); t = at[2] * 3600 + at[3] * 60 + at[4] }
         t + 1800 <= newest - 60 { print $1, "late", $7; next }
         { print $1, t, $10, $7; if (t > newest) newest = t }
         END { print newest - 60 >"watermark" }' "$@" | sort -k1,1 -k2,2n >requests
    awk '$2 == "late" { print $1, $3 }' requests >expected-late
    awk -v w="$(<watermark)" '
        function iso(t) { return sprintf("2026-03-02T%02d:%02d:%02d.000Z", t / 3600, t / 60 % 60, t % 60) }
        function fire() { if (n && end <= w) print ip "," iso(start) "," iso(end) "," n "," bytes "," landing }
        $2 == "late" { next }
        $1 != ip || $2 > end { fire(); ip = $1; start = $2; landing = $4; n = bytes = 0 }
        { end = $2 + 1800; n++; bytes += $3 }
        END { fire() }' requests | sort >expected-sessions
    [[ -s expected-sessions && -s expected-late ]]
}

@test "sessions: runs at any moment give the sessions of all the logs, as those are compressed and removed" {
    mkdir logs
    for log in "$EXAMPLES"/sessions/logs/*; do
        head -c 1000 "$log" >logs/access.log
        "$EXAMPLES/sessions/sessionise.sh" logs 'the visits' -q
        tail -c +1001 "$log" >>logs/access.log
        rm -f logs/*.gz
        gzip <logs/access.log >"logs/${log##*/}.gz"
        rm logs/access.log
    done
    "$EXAMPLES/sessions/sessionise.sh" logs 'the visits'
    expected_sessions "$EXAMPLES"/sessions/logs/*
    etable read 'the visits/visits' --to csv | tail -n +2 | sort | diff expected-sessions -
    jq -r '"\(.ip) \(.path)"' 'the visits'/late/* | diff expected-late -
}

backfill() {
    env -u MAKEFLAGS -u MFLAGS make -s -j4 -f "$EXAMPLES/backfill/Makefile" "$@"
}

report_is_of_the_orders() {
    eselect --fields shop,amount --to csv raw |
        awk -F, 'NR > 1 { n[$1]++; sum[$1] += $2 } END { for (shop in n) printf "%s,%d,%.2f\n", shop, n[shop], sum[shop] }' |
        sort | diff - <(tail -n +2 report.csv)
}

@test "backfill: 30 days load side by side, and a corrected day is the only one rebuilt" {
    "$EXAMPLES/backfill/sample-orders.sh" raw
    backfill
    report_is_of_the_orders
    [[ $(etable log sales | wc -l) == 30 ]]

    touch -d '1 hour ago' raw/* done/* report.csv
    backfill --question
    eselect --where "day = '2026-03-17' and shop <> 'web'" --set amount=amount+100 --partition-by day -o raw/fixed.parquet raw
    backfill
    report_is_of_the_orders
    find 'done' -type f -newer raw/day=2026-03-01 | same done/2026-03-17
    etable log sales | jq -r 'select(.version >= 30) | .parameters.predicate' | same "day = '2026-03-17'"
}

@test "backfill: a day with a bad or a stray order fails, and keeps its rows" {
    "$EXAMPLES/backfill/sample-orders.sh" raw
    backfill COUNT=2
    etable read sales >before
    for order in 0,2026-03-02T12:00:00Z,web,n/a 0,2026-03-01T12:00:00Z,web,1.00; do
        touch -d '1 hour ago' raw/* done/*
        rows id,ts,shop,amount "$order" >more.csv
        mv more.csv raw/day=2026-03-02
        fails 2 done/2026-03-02 -- backfill COUNT=2
        etable read sales | diff before -
        fails 1 -- backfill COUNT=2 --question
    done
}

@test "training set: a label gets the last version from before its hour, and the audit counts the later ones" {
    local recipe=$EXAMPLES/training-set
    "$recipe/build.sh" "$recipe/changes.ndjson" "$recipe/labels.csv" 'the set'
    # For each label, its account's last version before the hour, by its time, and of all.
    tail -n +2 "$recipe/labels.csv" | jq -Rc --slurpfile log "$recipe/changes.ndjson" '
        . as $line | split(",") as [$id, $ts] | ($ts | sub("T"; " ")) as $time |
        [$log[] | select((.columns // .identity)[0].value == ($id | tonumber))] |
        {$line, safe: map(select(.timestamp < $time[:13])) | last,
         "event time": map(select(.timestamp <= $time)) | last, "current version": last}' >versions
    jq -r '[.line, (.safe.columns[1, 2].value | . // "")] | map(tostring) | join(",")' versions >expected
    tail -n +2 'the set/training.csv' | diff expected -
    for join in 'current version' 'event time'; do
        leaks=$(jq -s --arg join "$join" 'map(select(.[$join].columns != .safe.columns)) | length' versions)
        ((leaks > 0))
        grep -q "^$join,rows,,$leaks,$(wc -l <versions)," 'the set/audit.csv'
    done
}

@test "kafka: each payment counts once over several runs, and a message that is not one is set aside" {
    local messages=$EXAMPLES/kafka/payments.ndjson job=(efollow --state job --once topic.ndjson)
    head -5 "$messages" >topic.ndjson
    "${job[@]}" -- "'$EXAMPLES/kafka/hourly.sh'"
    tail -n +6 "$messages" >>topic.ndjson
    tail -1 "$messages" | jq -c '.payload = "oops" | .offset += 1' >>topic.ndjson
    "${job[@]}" --flush -- "'$EXAMPLES/kafka/hourly.sh'"
    jq -r '.payload | fromjson | "\(.shop),\(.paid_at[:13]) \(.amount)"' "$messages" |
        awk '{ n[$1]++; sum[$1] += $2 } END { for (k in n) printf "%s:00:00.000Z,%d,%.2f\n", k, n[k], sum[k] }' |
        sort >expected
    etable read hourly --fields shop,window_start,payments,revenue --to csv | tail -n +2 | sort | diff expected -
    cat bad-payments/* | grep -c oops | same 1
}

@test "hot key: even parts combine to the figures of the whole, also after a run with more parts" {
    local requests=$EXAMPLES/hot-key/requests.csv
    tail -n +2 "$requests" | sort -t, -k1,1 -k3,3n | awk -F, -v OFS=, '
        function fire() { if (n) print key, n, (ms[int((n + 1) / 2)] + ms[int(n / 2) + 1]) / 2, ms[n], paths }
        $1 != key { fire(); key = $1; n = paths = 0 }
        { ms[++n] = $3; paths += !seen[$1, $2]++ }
        END { fire() }' >expected
    mkdir home
    for count in 4 2; do
        HOME=$PWD/home "$EXAMPLES/hot-key/latency.sh" "$count" 'the work' "$requests"
        tail -n +2 'the work/latency.csv' | diff expected -
        # The hot tenant is in every part.
        [[ $(grep -l '"t1"' 'the work'/parts/* | wc -l) == "$count" ]]
    done
    find home -mindepth 1 | same
}

@test "flink check: a Paimon table agrees with its orders until it counts one twice" {
    local recipe=$EXAMPLES/flink-check
    "$recipe/check.sh" "$recipe/totals" 2026-03-02T09:01:00Z "$recipe/orders.csv"
    fails 3 -- "$recipe/check.sh" "$recipe/totals" 2026-03-02T09:03:00Z "$recipe/orders.csv"
    awk -F, '$3 == "web" { all += $4; if (!seen[$1]++) once += $4 }
             END { printf "differing,web,revenue,%.2f,%.2f\n", once, all }' "$recipe/orders.csv" >expected
    grep '^differing,.*,revenue,' "$BATS_TEST_TMPDIR/stdout" | cut -d, -f1-5 | diff expected -
}
