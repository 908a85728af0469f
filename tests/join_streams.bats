#!/usr/bin/env bats
# The joins under --delay: quiet sides, --until and --state. unit/join_stream_test.c has their rules.

load helpers

asof() {
    easof-join -k k -t t --time-format s "$@"
}

interval() {
    ejoin -k k -t t --time-format s "$@"
}

# start_both RIGHT_ROW... -- TOOL OPTION...: the left is descriptor 7, and the right descriptor 8.
# The right's first rows are there from the start, so that --idle cannot run ahead of them.
start_both() {
    mkfifo right
    exec 8<>right
    while [[ $1 != -- ]]; do
        rows "$1" >&8
        shift
    done
    start_live bash -c 'exec "$@" 8>&-' - "${@:2}" -k k -t t --time-format s -w right
}

end_both() {
    exec 8>&-
    end_live
}

@test "orders are enriched from a change log that goes quiet, and a late change is reported but not lost" {
    start_both k,t,_op,tier a,0,c,basic b,0,c,basic -- easof-join --delay 1s --idle 50ms --take tier --late late.csv
    rows k,t a,1000 >&7
    eventually grep -q '^a,1000,basic$' out
    # Both are behind W, but only a's would have changed a row.
    rows a,900,u,gold b,900,d, >&8
    eventually grep -q right late.csv
    rows a,2000 b,2000 >&7
    eventually grep -q '^b,2000,$' out
    end_both
    same k,t,tier a,1000,basic a,2000,gold b,2000, <out
    cut -d, -f1-4,6 late.csv | same k,t,_op,tier,_side a,900,u,gold,right
}

@test "an order that only the clock has passed is still joined, and one that is out of order is late" {
    start_both k,t,tier a,0,basic -- easof-join --delay 0s --idle 50ms --take tier
    rows k,t a,1000 >&7
    eventually grep -q '^a,1000,basic$' out
    rows a,1000.001 a,999 >&7
    eventually grep -q 'stdin:4: this record is late' err
    status=0
    end_both || status=$?
    ((status == 3))
    same k,t,tier a,1000,basic a,1000.001,basic <out
}

@test "requests with no response are reported while the responses are down" {
    start_both k,t a,1 -- ejoin --between 0s,30s --delay 1s --idle 50ms --how anti --late late.csv
    rows k,t a,0 b,2 c,1000 d,2000 >&7
    eventually grep -q '^c,1000$' out
    # They come back. One is too late for its request, and the other is in time.
    rows c,1001 d,2001 >&8
    end_both
    same k,t b,2 c,1000 <out
    cut -d, -f1,2,4 late.csv | same k,t,_side c,1001,right
}

@test "if both sides are silent, W follows the clock, even if one has never spoken" {
    start_both -- ejoin --between 0s,100ms --delay 0s --idle 50ms --how anti
    rows k,t a,0 >&7
    eventually grep -q '^a,0$' out
    end_both
}

@test "a response that --idle has made late still answers a request that is held" {
    rows k,t a,0 b,20 >requests.csv
    job=(interval --between '0s,30s' --delay 0s --how anti --late late.csv --state s)
    "${job[@]}" --batch 1 --until 35 -w /dev/null requests.csv | same k,t a,0
    rows k,t b,21 >responses.csv
    "${job[@]}" --batch 2 --flush -w responses.csv /dev/null | same k,t b,20
    "${job[@]}" --batch 2 --flush --idle 1s -w responses.csv /dev/null | same k,t
    same k,t,_late_by,_side b,21,14,right <late.csv
}

@test "a stream writes rows in time order, by every rule of the batch join" {
    for options in '' --strict '--within 1m' '--refresh 1m --lag 10s' '--available-at none' '--how inner' \
        '--direction forward' '--direction nearest --available-at none'; do
        read -ra job <<<"easof-join -q -k shop -t ts -w ratings.csv $options clicks.csv"
        "${job[@]}" --delay 1h | sort | diff <("${job[@]}" | sort) -
    done
    easof-join -k shop -t ts -w ratings.csv --delay 1h --fields ts clicks.csv | sed 1d | sort -c
}

@test "a time in a far year does not move W, and a side in the order of its availability is not late" {
    rows k,t a,10 a,20 a,30 >left.csv
    rows k,valid_from,v a,0001-01-01,old a,infinity,never a,9999-12-31,never a,15,new a,25,newer >right.csv
    asof --delay 0s --take v -w right.csv left.csv | same k,t,v a,10,old a,20,new a,30,newer
    rows k,t,available_at,v a,0,0,old a,28,1,planned a,15,16,new >right.csv
    asof --delay 0s --take v -w right.csv left.csv | same k,t,v a,10,old a,20,new a,30,planned
}

@test "a deleted key is let go, and an older change cannot bring it back" {
    seq 20000 | awk 'BEGIN { print "k,t,_op" } { print $1 "," $1 ",c"; print $1 "," $1 + 1 ",d" }' >right.csv
    seq 20000 | sed 's/.*/&,&/; 1i k,t' >left.csv
    asof --delay 1s --how inner --until 30000 --state s --batch 1 -w right.csv left.csv | wc -l | same 20001
    (($(stat -c %s s/batch-1.state) < 1000))
    rows k,t,_op 7,7,u >right.csv
    rows k,t 7,40000 >left.csv
    fails 3 'right.csv:2: this record is late' 'was dropped' -- \
        asof --delay 1s --how inner --flush --state s --batch 2 -w right.csv left.csv
    same k,t,t_right <"$BATS_TEST_TMPDIR/stdout"
}

@test "looking forward with no limit holds only the records that still wait" {
    seq 100000 | sed 's/^/a,/; 1i k,t' >both.csv
    TMPDIR=/nowhere asof --delay 1s --direction forward --strict --memory 2M -w both.csv both.csv | tail -2 |
        same a,99999,100000 a,100000,
}

@test "what is beyond the other side's batch waits and is counted, and --until lets it through" {
    rows k,t a,10 a,20 a,30 a,40 >left.csv
    rows k,t,v a,5,x a,15,y >right.csv
    job=(asof --delay 0s --take v --state s --stats stats)
    "${job[@]}" --batch 1 -w right.csv left.csv | same k,t,v a,10,x
    jq -c '[.records_in, .used, .awaiting_other_side]' stats | same '[6,4,2]'
    "${job[@]}" --batch 2 -w /dev/null /dev/null | same k,t,v
    "${job[@]}" --batch 3 --until 25 -w /dev/null /dev/null | same k,t,v a,20,y
    jq -c '[.records_in, .used, .awaiting_other_side]' stats | same '[2,1,1]'
    rows '{"k":"a","t":35,"v":"z"}' | "${job[@]}" --batch 4 --flush -w - /dev/null | same k,t,v a,30,y a,40,z
    # After --flush the versions are still known, and W is past what was written.
    rows k,t a,39 a,50 | "${job[@]}" --batch 5 --flush --max-late 1 -w /dev/null | same k,t,v a,50,z
}

@test "a record that has waited keeps its file and line, and late ones of both sides share a header" {
    rows k,t,l a,0,1 a,100,2 a,10,3 >left.csv
    rows k,t,r a,0,1 >right.csv
    job=(interval --within 2s --delay 5s --state s)
    "${job[@]}" --batch 1 -w right.csv left.csv >/dev/null
    rows k,t,r a,101,2 a,20,3 >right.csv
    fails 3 'left.csv:4: this record is late' -- "${job[@]}" --batch 2 --flush -w right.csv /dev/null
    "${job[@]}" --batch 2 --flush --late late.csv -w right.csv /dev/null >/dev/null
    same k,t,l,r,_late_by,_side a,10,3,,85,left a,20,,3,76,right <late.csv
}

@test "the names of both sides carry over, and one that comes to clash warns" {
    rows '{"k":"a","t":1,"v":1}' '{"k":"b","t":8,"w":2}' >right
    job=(asof --delay 0s --state s)
    rows '{"k":"a","t":2}' '{"k":"a","t":3}' | "${job[@]}" --batch 1 -w right |
        same '{"k":"a","t":2,"t_right":1,"v":1,"w":null}'
    rows '{"k":"b","t":9,"v":0}' | "${job[@]}" --batch 2 --flush -w /dev/null 2>said |
        same '{"k":"a","t":3,"t_right":1,"v_right":1,"w":null}' '{"k":"b","t":9,"v":0,"t_right":8,"v_right":null,"w":2}'
    grep -q 'a left record has "v"' said
}

@test "a state that was made by other rules is refused" {
    events 1 >in.csv
    asof --delay 0s --refresh 1d --state s --batch 1 -w in.csv in.csv >/dev/null
    for options in --strict '--within 1s' '--take v' '--how inner' '--direction nearest' '--lag 1s' '--right-time v'; do
        read -ra extra <<<"$options"
        fails 1 "made with ${extra[0]}" -- asof --delay 0s --refresh 1d "${extra[@]}" --state s --batch 2 -w in.csv in.csv
    done
    fails 1 '--refresh "1d", not "24h"' -- asof --delay 0s --refresh 24h --state s --batch 2 -w in.csv in.csv
    fails 1 'state of "easof-join"' -- interval --within 1s --delay 0s --state s --batch 2 -w in.csv in.csv
    interval --within 1s --delay 0s --state i --batch 1 -w in.csv in.csv >/dev/null
    fails 1 '--between "-1s,1s", not "0s,1s"' -- interval --between 0s,1s --delay 0s --state i --batch 2 -w in.csv in.csv
    interval --between -1s,1s --delay 9s --how left --state i --batch 2 -w /dev/null /dev/null
}

@test "each join's stored state still opens" {
    cp -r "$ROOT"/tests/stored/state-v2/*join .
    # The states hold the first 60 clicks as the left side, and the first 90 as the right.
    sed 2,61d clicks.csv >left.csv
    sed 1,90d clicks.ndjson >right.ndjson
    for tool in 'ejoin --between 1s,20s --how full' 'easof-join --strict --direction nearest'; do
        read -ra job <<<"$tool -k user -t ts --delay 30s --max-late 100%"
        "${job[@]}" --state "${job[0]}" --batch 2 --flush -w right.ndjson left.csv | sed 1d >got
        "${job[@]}" -w clicks.ndjson clicks.csv | tail -n "$(wc -l <got)" | diff - got
        (($(wc -l <got) > 60))
    done
}

@test "options of a stream that cannot apply are refused" {
    events 1 >in.csv
    for option in '--idle 1s' '--until 5' '--state s' '--late late' '--max-late 1'; do
        read -ra extra <<<"$option"
        fails 2 "${extra[0]} needs" --delay -- asof "${extra[@]}" -w in.csv in.csv
    done
    for option in --sorted --audit '--strategy shuffle'; do
        read -ra extra <<<"$option"
        fails 2 'cannot apply' "${extra[0]}" --delay -- asof --delay 1s "${extra[@]}" -w in.csv in.csv
    done
    fails 2 '--flush applies to --state' -- asof --delay 1s --flush -w in.csv in.csv
    fails 2 '--batch needs --state' -- asof --batch 1 -w in.csv in.csv
    fails 2 '--state needs --batch' -- asof --delay 1s --state s -w in.csv in.csv
    asof --delay 1s --explain --state s --batch 1 --right-exec 'exit 1' | grep -q 'strategy: stream'
    [[ ! -e s ]]
}

@test "a right side with no time warns at once, since it may never end" {
    start_both k,at a,0 -- easof-join --delay 0s
    rows k,t a,1 >&7
    eventually grep -q 'right:2: this record has neither valid_from nor t' err
    status=0
    end_both || status=$?
    ((status == 1))
}

@test "a right side with no time is refused even if all of it would wait for the left" {
    rows k,at a,0 >right.csv
    fails 1 right.csv --right-time -- asof --delay 0s --state s --batch 1 -w right.csv /dev/null
    rows K,T a,0 >right.csv
    asof --delay 0s --state s --batch 1 -w right.csv /dev/null
}

@test "right files with unlike fields warn, and one with a field more does not" {
    rows k,a 1,2 >first.csv
    rows k,b 1,3 >other.csv
    rows k,a,c 1,4,5 >newer.csv
    fails 0 'first.csv and other.csv have different fields' -- ejoin -k k -w first.csv -w other.csv first.csv
    ejoin -k k -w first.csv -w newer.csv first.csv 2>&1 >/dev/null | same
}

@test "a record that would end a later batch ends the one that brings it" {
    rows k,t a,1 >left.csv
    rows k,t,_op a,1,c a,5,c a,9,u >changes.csv
    rows '{"k":"a","t":1}' '{"k":"a","t":5}' '{"k":"a","t":9,"available_at":9}' >sparse.ndjson
    job=(-k k -t t --time-format s --delay 0s --state state --batch 1 left.csv)
    fails 1 changes.csv:4: --ignore-op -- ejoin --within 2s -w changes.csv "${job[@]}"
    fails 1 changes.csv:4: --ignore-op -- eover -w changes.csv "${job[@]}"
    fails 1 sparse.ndjson:3: '--available-at none' -- easof-join -w sparse.ndjson "${job[@]}"
    fails 1 sparse.ndjson:3: '--available-at none' -- eover -w sparse.ndjson "${job[@]}"
}

@test "a join that streams warns that the left's watermark no longer holds" {
    events 1 2 >right.csv
    events 1 2 | mark >left.csv
    job=(-k k -t t --time-format s --delay 0s -w right.csv left.csv)
    fails 0 'no longer true' -- easof-join "${job[@]}"
    fails 0 'no longer true' -- ejoin --within 1s "${job[@]}"
    easof-join --fields t "${job[@]}" 2>&1 | same t 1 2
}

@test "--until is read as an explicit --time-format says" {
    job=(ewindow -t t --tumble 1h --delay 0s --batch 1 --fields count)
    rows t 2026030209 2026030210 | "${job[@]}" --time-format %Y%m%d%H --state a --until 2026030210 | same count 1
    rows t 5 | "${job[@]}" --time-format ms --state b --until 1000000 | same count
    rows t 5 | "${job[@]}" --time-format ms --state c --until 1970-01-01T01:00:00Z | same count 1
}

@test "a record is late if its partner was let go, though nothing was written of that" {
    seq 100 | sed 's/.*/a,&/; 1i k,t' >right.csv
    (cat right.csv && rows a,101 a,98) >left.csv
    rows a,101 a,102 >>right.csv
    interval --between 0s,5s --delay 0s --how inner --late late.csv -w right.csv left.csv >out.csv
    same k,t,_late_by,_side a,98,3,left <late.csv
}

@test "held records meet in one order, whether they are in memory, stored or some of each" {
    seq 1500 | awk 'BEGIN { print "k,t,n" } { print $1 % 7 "," int($1 / 3) + $1 * 7 % 11 "," $1 }' >in.csv
    for how in inner full; do
        job=(interval --between "20s,24s" --how "$how" -q -w in.csv in.csv)
        "${job[@]}" --delay 11s >roomy.csv
        "${job[@]}" --delay 11s --memory 200K | cmp roomy.csv -
        "${job[@]}" | sort | cmp <(sort roomy.csv) -
    done
}
