#!/usr/bin/env bats
# The watermark, and ewatermark.

load helpers

@test "the watermark trails the newest time and never goes back" {
    events 10 12 3 11 20 | mark --delay 2s --fields t,_watermark --stats stats |
        same t,_watermark 10,8 12,10 3,10 11,10 20,18
    jq -e '.behind == 1 and .used == 5' stats
}

@test "--behind diverts what is before the watermark, and not what is on it" {
    events 10 8 7 | mark --delay 2s --behind behind --stats stats | same t,k,v,_watermark 10,a,,8 8,a,,8
    same t,k,v,_watermark 7,a,,8 <behind
    jq -e '.behind == 1 and .used == 2' stats
}

@test "the slowest source holds the watermark back, until it is idle" {
    events 1:a 2:b 10:a 30:a 4:b 29:b 40:a >in
    mark --source k --fields _watermark in | xargs | same '_watermark 1 1 2 2 4 29 29'
    mark --source k --source-idle 20s --fields _watermark in | xargs | same '_watermark 1 1 2 30 30 30 30'
}

@test "a lone jump is a bad record, and cannot move the watermark" {
    events 1 2 9000 3 4 5 6 7 >in
    fails 1 'in:4: t: "9000"' --max-jump -- mark --max-jump 1m in
    mark -q --max-jump 1m --rejects bad --fields _watermark in | xargs | same '_watermark 1 2 3 4 5 6 7'
    jq -r .raw bad | same 9000,a,
    fails 2 'give it to ewatermark' -- window --tumble 5s --max-jump 1m < <(mark in)
    window -q --tumble 5s --delay 0s --max-jump 1m --rejects bad in | same window_start,window_end,count 0,5,4 5,10,3
}

@test "a lone jump is caught first or last, and a confirmed one is real" {
    kept() { events "$@" | mark -q --max-jump 1m --rejects bad --fields t | sed 1d | xargs; }
    kept 9000 1 2 3 | same '1 2 3'
    kept 1 2 3 9000 | same '1 2 3'
    kept 1 2 9000 3 9001 9002 4 | same '1 2 9000 3 9001 9002 4'
    kept 1 2 9000 9001 | same '1 2 9000 9001'
    kept 1 | same 1
}

@test "--interleave reads files side by side, ties to the earlier file" {
    events 1:a 4:a 4:a 9:a >1.csv
    printf '{"k":"b","t":%s}\n' 0 4 20 >2.ndjson
    mark --interleave --fields t,k 1.csv /dev/null 2.ndjson | xargs | same 't,k 0,b 1,a 4,a 4,a 4,b 9,a 20,b'
    window --interleave --tumble 5s --delay 0s 1.csv 2.ndjson >/dev/null
    fails 3 -- window --tumble 5s --delay 0s 1.csv 2.ndjson
}

@test "--sort is stable, and its watermark is each record's own time" {
    events 5:a 3:b 5:c 9:d 4:e 20:f | mark --delay 5s --sort --fields k,_watermark | xargs |
        same 'k,_watermark b,3 e,4 a,5 c,5 d,9 f,20'
}

@test "--sort fails its check on a record that is too late, unless it is diverted" {
    events 10 3 11 >in
    fails 3 in:3 '--delay 7s would keep them' -- mark --delay 5s --sort in
    mark --delay 5s --sort --behind behind --fields t in | same t 10 11
    [[ $(wc -l <behind) == 2 ]]
}

@test "--sort spills, and gives what sort(1) does" {
    (echo t,i && seq 6000 | awk '{ print $1 * 7919 % 1000 "," $1 }') >in
    tail -n +2 in | sort -s -t, -k1,1n >expected
    mark --sort --delay 1h --memory 100K -q --fields t,i in | tail -n +2 | cmp expected -
    TMPDIR=nowhere fails 1 TMPDIR -- mark --sort --delay 1h --memory 100K in
}

@test "held records keep their columns and stamps in --state, and --flush moves the watermark past them" {
    batch() { mark --sort --delay 10s --stamp at --state state --batch "$@"; }
    rows t,k 8,a 5,b | batch 1 --fields t | same t
    local between
    between=$(date +%s.%3N)
    rows k,t c,5 | batch 2 --flush --to ndjson >out
    jq -r '.k + (.t | tostring)' out | same b5 c5 a8
    jq -e "select(.k != \"c\") | .at <= $between and .at > $between - 600" out
    rows t,k 7,d 8,e | batch 3 --flush --behind behind --fields k | same k e
    cut -d, -f2 behind | same k d
    fails 1 --sort -- mark --stamp at --state state --batch 4 /dev/null
    fails 2 --state -- mark --flush /dev/null
    fails 2 --state -- mark --advise --state state --batch 4 /dev/null
}

@test "--advise gives exactly what each delay then loses, and the least that loses nothing" {
    local delay lost
    ewatermark -t ts --advise --tumble 1m --source shop --delay 7s clicks.csv | sed 1d >advice
    grep -q ^7s, advice
    while IFS=, read -r delay lost _; do
        ewindow -t ts --tumble 1m --source shop --delay "$delay" --max-late 100% --stats stats -o out clicks.csv
        jq -e ".late == $lost" stats
    done <advice
    ewatermark -t ts --advise clicks.csv | sed 1d >advice
    while IFS=, read -r delay lost _; do
        ewatermark -t ts --delay "$delay" --stats stats -o out clicks.csv
        jq -e ".behind == $lost" stats
    done <advice
    events 10 7.5 9 11 | mark --advise | same delay,lost,lost_percent 0s,2,50 1s,1,25 2s500ms,0,0
}

@test "--stamp adds the arrival time, for windows of processing time" {
    local before after
    before=$(date +%s)
    echo '{"x":1}' | ewatermark --stamp at --time-output s >out
    after=$(date +%s)
    jq -e ".x == 1 and .at >= $before and .at < $after + 1 and ._watermark == .at" out
    echo '{"t":5}' | mark --stamp at | jq -e "._watermark == 5 and .at >= $before"
    ewatermark --stamp at clicks.csv | ewindow -t at --session 1h --fields count | same count 120
}
