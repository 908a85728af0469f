#!/usr/bin/env bats
# emetric's answers, its choice of rollup, and what a refresh reads.

load helpers

# model SOURCE [ROLLUP...]
model() {
    cat >m.yaml <<END
source: $1
time: at
where: not is_test
dimensions: [status, user]
metrics:
  revenue: {sum: amount - tax, where: "status <> 'returned'"}
  orders: {count: "*"}
  buyers: {distinct: user}
  most: {max: amount}
  basket: {ratio: [revenue, orders]}
  paid_basket: {ratio: [revenue, orders], where: "status = 'paid'"}
  revenue_k: {derived: revenue / 1000}
  revenue_2d: {cumulative: revenue, window: 2d}
  buyers_ever: {cumulative: buyers}
rollups:
END
    shift
    printf '  %s\n' "${@:-hourly: {metrics: [basket, buyers], by: [status], grain: hour\}}" >>m.yaml
}

# orders ID:DAY:HOUR:STATUS:USER:AMOUNT...: in March 2026, each with a tax of 0.10.
orders() {
    echo id,at,status,user,amount,tax,is_test
    printf '%s\n' "$@" | awk -F: '{ printf "%s,2026-03-%02dT%02d:30:00Z,%s,%s,%s,0.10,%s\n", $1, $2, $3, $4, $5, $6, $5 == "qa" }'
}

FIRST=(1:1:9:paid:ann:10.10 2:1:9:returned:bob:5 3:1:23:new:ann:20.10 4:2:0:paid:cy:0.40 5:5:9:paid:bob:30.10 6:5:9:paid:qa:n/a)

table() {
    orders "$@" | etable append t --schema 'id int, at timestamp, status text, user text, amount text, tax decimal(4,2), is_test bool'
}

ask() {
    emetric query m.yaml "$@" --to csv | tail -n +2 | sed -E 's/2026-03-(..)T00:00:00.000Z,[^,]*/\1/'
}

# What is read, then why each rollup missed.
plan() {
    emetric query m.yaml "$@" --explain | jq -rs '(.[] | select(.status == "read").name), (.[] | select(.status == "missed").reason)'
}

refresh() {
    emetric refresh m.yaml "$@" --fields action,files_read,records,buckets_recomputed --to csv | tail -n +2
}

agrees() {
    local query=(revenue orders buyers --by status --grain hour)
    plan "${query[@]}" | head -1 | same hourly
    ask "${query[@]}" | cmp - <(ask "${query[@]}" --no-rollup)
}

@test "simple, ratio and derived metrics are exact, filtered, and divided after summing" {
    orders "${FIRST[@]}" >o.csv
    model o.csv
    ask revenue orders buyers most basket paid_basket revenue_k | same 60.30,5,3,30.10,12.06,13.433333333333334,0.0603
    ask revenue,basket --by status | same new,20.00,20 paid,40.30,13.433333333333334 returned,,
    ask orders --grain day --since 2026-03-01T23:30:00Z --until 2026-03-05T09:30:00Z | same 01,1 02,1
    ask orders basket --where "user = 'nobody'" | same 0,
    emetric query m.yaml orders --grain month --tz Asia/Tokyo --input-tz UTC |
        same '{"window_start":"2026-03-01T00:00:00.000+09:00","window_end":"2026-04-01T00:00:00.000+09:00","orders":5}'
}

@test "a cumulative metric keeps its filter, reads back before --since, and fills empty periods" {
    orders "${FIRST[@]}" >o.csv
    model o.csv
    for _ in source rollup; do
        ask revenue revenue_2d buyers_ever --grain day | same 01,30.00,30.00,2 02,0.30,30.30,3 03,,0.30,3 04,,,3 05,30.00,30.00,3
        ask revenue_2d buyers_ever --grain day --since 2026-03-02 --until 2026-03-04 --by status --where "status <> 'returned'" |
            same new,02,20.00,1 paid,02,10.30,2 new,03,,1 paid,03,0.30,2
        refresh
    done
    plan revenue_2d --grain day --since 2026-03-02 | same hourly
}

@test "a rollup answers only what it covers, and --explain says why not" {
    table "${FIRST[@]}"
    model t
    plan revenue | same t 'it has not been built; run emetric refresh'
    refresh
    plan revenue_k buyers --grain month --where "status = 'paid'" --since 2026-03-01T10:00Z | same hourly
    plan most | same t 'it lacks the metric most'
    plan paid_basket | head -1 | same t
    plan revenue --by user | same t 'it lacks the dimension user'
    plan revenue --where 'amount > 1' | same t 'it lacks the dimension amount, which the filter needs'
    plan revenue --grain minute | same t 'its grain, hour, does not nest in a minute'
    plan revenue --until 2026-03-01T10:30Z | same t 'the range does not nest: --until is not on an edge of its grain, hour'
    plan revenue --tz Europe/Paris | same t 'it was built with another --tz, which a query and the refresh must both give; run emetric refresh'
    plan revenue --no-rollup | head -1 | same t
}

@test "weeks nest in nothing, hours not in every zone's days, and the smallest rollup wins" {
    table "${FIRST[@]}"
    model t 'hourly: {metrics: orders, grain: hour}' 'weekly: {metrics: orders, grain: week}'
    refresh
    plan orders --grain week | same weekly
    plan orders --grain month | same hourly 'its grain, week, does not nest in a month'
    refresh --tz Asia/Kolkata
    plan orders --grain day --tz Asia/Kolkata | head -2 | same t 'its grain, hour, does not nest in a day of that zone'
}

@test "a rollup is stale after any change of rows or definition, but not after compaction or a new description" {
    table "${FIRST[@]}"
    model t
    refresh
    table 7:6:1:paid:di:1
    plan orders | same t 'it is stale: it was built from version 0, and the table is at 1; run emetric refresh'
    refresh
    etable compact t
    sed -i 's/{count: "\*"}/{count: "*", description: All}/' m.yaml
    agrees
    sed -i 's/amount - tax/amount/' m.yaml
    plan revenue | same t 'it was built from another definition of its metrics; run emetric refresh'
    refresh | same built,1,6,0
    rm -r t
    for _ in 0 1 2; do table "${FIRST[@]}"; done
    plan orders | same t 'it is stale: it was built from another table; run emetric refresh'
}

@test "refresh reads only new commits, and recomputes only the buckets that lost rows" {
    for mode in copy-on-write merge-on-read; do
        rm -rf t m.rollups
        table "${FIRST[@]}"
        model t
        refresh | same built,1,5,0
        refresh | same fresh,0,0,0
        table 7:20:1:paid:di:1 8:21:1:new:di:2
        refresh | same updated,1,2,0
        agrees
        etable delete t --where 'id = 2' --mode $mode
        refresh | same updated,3,1,1
        agrees
        orders 7:22:1:paid:ed:9 | etable merge t -k id --mode $mode
        table 9:20:1:new:flo:3
        refresh | cut -d, -f1,3,4 | same updated,2,1
        agrees
    done
}

@test "refresh starts afresh when the versions in between have expired" {
    table "${FIRST[@]}"
    model t
    refresh
    etable delete t --where 'id = 1'
    etable expire t --older-than 0s -o removed
    refresh | same built,1,4,0
    agrees
}

@test "of a glob, refresh reads new files, and those that share a bucket with one that changed" {
    mkdir -p 'a [b]/in'
    cd 'a [b]'
    model '"in/*.csv"'
    orders "${FIRST[@]:0:3}" >in/1.csv
    orders 7:1:23:paid:di:1 >in/2.csv
    emetric refresh "$PWD/m.yaml"
    orders 8:9:0:paid:ed:2 >in/3.csv
    plan orders | same 'in/*.csv' 'it is stale: in/3.csv is new; run emetric refresh'
    refresh | same updated,1,1,0
    agrees
    orders 7:2:0:paid:di:5 >in/2.csv
    refresh | same updated,2,2,1
    agrees
    rm in/3.csv
    refresh | same updated,0,0,1
    agrees
}

@test "a table is read as its snapshot, and a change log is refused, whatever the filter" {
    orders "${FIRST[@]:0:2}" >old.csv
    orders "${FIRST[@]:0:1}" >new.csv
    (ediff -k id /dev/null old.csv --to csv && ediff -k id old.csv new.csv | tail -n +2) >log.csv
    model log.csv
    fails 1 log.csv:4 'change log' superseded -- emetric query m.yaml orders --where "status = 'paid'" --rejects bad
    fails 1 'change log' -- emetric refresh m.yaml
    ask orders --ignore-op | same 3
    echo '{"__op":"u","at":"2026-03-01","is_test":false}' >flat.json
    model flat.json
    fails 1 'change log (debezium)' -- emetric query m.yaml orders
    for _ in 1 2; do etable merge t -k id log.csv; done
    model t
    ask orders | same 1
}

@test "a bad record is named, and leaves the rollup as it was" {
    orders "${FIRST[@]}" >1.csv
    model '"[12].csv"'
    refresh
    cp m.rollups/hourly.rollup before
    (orders 7:1:9:paid:di:n/a 8:1:9:paid:di:1 && echo 9,,paid,di,1,0,false) >2.csv
    fails 1 '2.csv:2: amount: "n/a"' -- emetric refresh m.yaml
    cmp before m.rollups/hourly.rollup
    emetric query m.yaml revenue --rejects bad --stats stats --until 2026-03-02 | same '{"revenue":30.90}'
    jq -c '[.records_in, .used, (.. | objects | .filtered, .rejected, .out_of_range) // empty]' stats | same '[9,4,1,2,2]'
}

@test "a damaged rollup is passed over and built anew; a newer one is left alone" {
    table "${FIRST[@]}"
    model t
    refresh
    truncate -s -1 m.rollups/hourly.rollup
    plan orders | same t 'm.rollups/hourly.rollup is damaged, or cannot be read; run emetric refresh'
    refresh | same built,1,5,0
    printf '\x09' | dd of=m.rollups/hourly.rollup bs=1 seek=12 conv=notrunc status=none
    fails 1 'newer etide' -- emetric refresh m.yaml
    ask orders | same 5
}

@test "spilling and threads change no byte of an answer or a rollup" {
    seq 20000 | awk 'BEGIN { print "at,status,user,amount,tax,is_test" } { print 1772355600 + $1 * 17 ",s" $1 % 7 ",u" $1 % 301 "," $1 % 90 ",1,0" }' >o.csv
    model o.csv 'r: {metrics: [basket, buyers], by: [user], grain: hour}'
    for query in 'basket buyers --by user --grain hour' 'revenue_2d buyers_ever --by user --grain day'; do
        read -ra words <<<"$query"
        rm -rf m.rollups
        ask "${words[@]}" -j 1 >expected
        ask "${words[@]}" --memory 300K | cmp - expected
        refresh --memory 300K
        ask "${words[@]}" --memory 300K | cmp - expected
    done
    cp m.rollups/r.rollup spilled
    refresh --full
    cmp spilled m.rollups/r.rollup
}

@test "advise weighs the three ways from measured sizes, and saves nothing" {
    cat clicks.ndjson clicks.ndjson >old.json
    touch -d '3 days ago' old.json
    cp clicks.ndjson new.json
    sed -i 's/clicks.ndjson/"*.json"/' shops.yaml
    emetric advise shops.yaml --queries-per-day 100 --refreshes-per-day 4 --fields strategy,bytes_per_day,cheapest --to csv >advice
    [[ ! -e shops.rollups ]]
    emetric refresh shops.yaml
    local new rollup
    new=$(wc -c <new.json) rollup=$(wc -c <shops.rollups/minutely.rollup)
    tail -3 advice | same "no rollup,$((100 * 3 * new)),false" "full rebuild,$((100 * rollup + 4 * 3 * new)),false" \
        "incremental,$((104 * rollup + new)),true"
    emetric advise shops.yaml --queries-per-day 1 --new-per-day 1G | jq -r 'select(.cheapest).strategy' | same 'no rollup'
}

@test "a rollup that the first release wrote still answers, and is refreshed" {
    cp -r "$ROOT"/tests/stored/{table-v1,rollup-v1/*} .
    plan total rows zips low high usual | same kept
    ask total rows zips low high usual --by shop --where "shop = 'north'" | same north,19.85,2,2,-0.05,19.90,9.925
    rows id,shop,amount 9,north,1 | etable append table-v1
    refresh | same updated,1,1,0
    ask total --where "shop = 'north'" | same 20.85
}

@test "a bad row that has been deleted again does not stop a refresh" {
    table "${FIRST[@]}"
    model t
    refresh
    table 7:6:1:paid:di:n/a 8:6:1:paid:di:1
    fails 1 '"n/a"' -- emetric refresh m.yaml
    etable delete t --where 'id = 7'
    refresh | same updated,1,1,0
    agrees
}

@test "a rollup that lacks bad records says so, and is built anew once they are gone" {
    mkdir in
    orders "${FIRST[@]:0:5}" >in/1.csv
    model '"in/*"' 'hourly: {metrics: [basket, buyers, most], by: [status], grain: hour}'
    refresh
    orders 7:1:9:new:di:high >in/2.csv
    echo at,is_test >in/3.csv
    refresh --rejects bad | same updated,2,0,0
    plan orders | same 'in/*' 'it was built without some bad records, and --rejects is not given; run emetric refresh'
    fails 0 'leaves out records' -- emetric query m.yaml orders --rejects bad
    rm in/2.csv
    refresh | cut -d, -f1 | same built
    agrees
    fails 2 'would replace the model' -- emetric query m.yaml orders -o m.yaml
    fails 2 'a file of the source' -- emetric query m.yaml orders -o in/1.csv
}
