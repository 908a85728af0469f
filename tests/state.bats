#!/usr/bin/env bats
# State between runs. tests/unit/batches_test.c splits input at random.

load helpers

# total BATCH VALUE [OPTION...]: adds to a running sum, and prints it.
total() {
    ededup-upsert -k k --merge aggregate -a sum:v --fields v --state s --batch "$1" "${@:3}" <<<$'k,v\na,'"$2" | tail -1
}

@test "IDs sort naturally, and running the newest again does the same again" {
    total 9 1 | same 1
    total 9 1 | same 1
    total 10 2 | same 3
    total 10 5 | same 6
    total 010 5 | same 6
    total 'a/../b c' 1 --after 10 | same 7
    (cd s && printf '%s\n' *) | LC_ALL=C sort | same batch-010.state batch-9.state 'batch-a%2F..%2Fb%20c.state'
}

@test "an older ID needs --rewind, and --after names the batch before" {
    for batch in 1 2 3; do total $batch 1; done
    fails 1 'older than the newest, "3"' --rewind -- total 2 1
    fails 1 'is "3", not "4"; run that' -- total 5 1 --after 4
    fails 1 'is "3", not "2"; correct' -- total 5 1 --after 2
    total 2 10 --rewind | same 11
    total 4 1 --after 2 | same 12
}

@test "a few states are kept, and a rewind past them is refused" {
    for batch in $(seq 9); do total "$batch" 1; done
    (cd s && echo *) | same "$(echo batch-{5..9}.state)"
    fails 1 'no longer kept' -- total 5 1 --rewind
    total 1 7 --rewind | same 7
}

@test "damaged, newer or mismatched state is refused by name, and left as it is" {
    total 1 1
    cp s/batch-1.state good
    refused() {
        cp -r s before
        fails 1 s/batch-1.state "$@"
        diff -r before s
        rm -r before
    }
    refused '--key "k", not "v"' -- ededup-upsert -k v --merge aggregate -a n=count --state s --batch 2 /dev/null
    refused '"ededup-upsert"' -- ewindow -t t --tumble 1s --delay 0s --state s --batch 2 /dev/null
    for size in 0 5 40 -1; do
        head -c $size good >s/batch-1.state
        refused damaged -- total 2 1
    done
    LC_ALL=C sed 's/"k"/"K"/' good >s/batch-1.state
    refused damaged -- total 2 1
    (head -c 12 good && printf '\11' && tail -c +14 good) >s/batch-1.state
    refused 'newer etide' -- total 2 1
}

@test "a run that fails saves no state" {
    fails 1 -- total 1 oops
    fails 3 -- window --tumble 1s --delay 0s --state s --batch 1 < <(events 10 1)
    find s -type f | same
}

@test "open windows wait for the next batch, and --flush closes them for good" {
    sessions() { window --session 10s --delay 0s --state s --late late --batch "$@" | sed 1d; }
    events 0 5 | sessions 1 | same
    events 12 40 | sessions 2 | same 0,22,3
    sessions 3 --flush < <(events) | same 40,50,1
    events 39 | sessions 4 | same
    [[ $(wc -l <late) == 2 ]]
    fails 2 'needs a watermark' -- window --tumble 1s --state other --batch 1 < <(events 1)
}

# goes_on FOLDER: from each tool's state in that folder of tests/stored.
goes_on() {
    cp -r "$ROOT/tests/stored/$1"/* .
    local windows=(-t ts -k user --session 20s --delay 30s --source shop --max-late 9 -a 'count,median:amount,last:page')
    local merges=(-k user --order ts --merge aggregate -a sum:amount)
    # The states hold the first 60 clicks, and the first 7 lines of the log.
    (sed 1,60d clicks.ndjson | ewindow "${windows[@]}" --state ewindow --batch 2 --flush) >got
    ewindow "${windows[@]}" clicks.ndjson | tail -n "$(wc -l <got)" | diff - got
    grep -q '"window_start":"2026-03-02T09:0[01]' got
    sed 2,61d clicks.csv | ededup-upsert "${merges[@]}" --state ededup-upsert --batch 2 |
        diff <(ededup-upsert "${merges[@]}" clicks.csv) -
    ecdc-apply --state ecdc-apply --position | same 0/10B0
    sed 1,7d wal2json.ndjson | ecdc-apply --table customers --state ecdc-apply |
        diff <(ecdc-apply --table customers wal2json.ndjson) -
}

@test "each tool's state of format 1 still opens" {
    goes_on state-v1
}

@test "each tool's state of format 2 still opens" {
    goes_on state-v2
}

@test "each tool's state of format 3 still opens, whole and in segments" {
    goes_on state-v3
    rm -r ewindow ededup-upsert ecdc-apply
    goes_on segments-v3
}

@test "state of formats 1 and 2 goes into segments" {
    for format in 1 2; do
        rm -rf ewindow ededup-upsert ecdc-apply
        ETIDE_SEGMENT_BLOCK=64 goes_on state-v$format
        ls ededup-upsert/*.segment ecdc-apply/*.segment
        ededup-upsert -k user --order ts --merge aggregate -a sum:amount --state ededup-upsert --batch 3 </dev/null --to csv |
            diff <(ededup-upsert -k user --order ts --merge aggregate -a sum:amount clicks.csv) -
    done
}

@test "the keys of --within in a state of format 2 are remembered, and then expire" {
    cp -r "$ROOT/tests/stored/within-v2" s
    # It holds a at 0, and b at 8.
    firsts() { ededup-upsert -k k --merge first -t t --time-format s --within 10s --state s --batch "$@"; }
    rows k,t a,9 c,9 | firsts 2 | same k,t c,9
    rows k,t a,11 b,11 | firsts 3 | same k,t a,11
}

@test "a jump at the end of a batch is judged by the next" {
    jumps() { window -q --tumble 10s --delay 0s --max-jump 1m --rejects bad --state s --batch "$@" | sed 1d; }
    events 1 2 3 500 | jumps 1 | same
    events 501 502 9000 | jumps 2 | same 0,10,3
    events 503 | jumps 3 --flush | same 500,510,4
    jq -c '[.file, .line]' bad | same '["stdin",4]'
}

@test "a batch with no bytes writes the table in the format of its rows" {
    rows k,v 1,a | ededup-upsert -k k --state table --batch 1 | same k,v 1,a
    ededup-upsert -k k --state table --batch 2 </dev/null | same k,v 1,a
}

@test "a batch with no bytes writes its rows in the format of the last batch that had some" {
    # third OPTION COMMAND...: runs three batches, the last with OPTION. Only the first has bytes.
    third() {
        rm -rf s
        rows 'k;t;v' 'a;1767225600;2' | "${@:2}" --state s --batch 1 >/dev/null
        "${@:2}" --state s --batch 2 </dev/null >second
        "${@:2}" --state s --batch 3 "$1" </dev/null
    }
    third --flush ewindow -t t -k k --tumble 1m --delay 0s --fields k,count | same 'k;count' 'a;1'
    same <second
    third --until=1767229200 ewindow -t t -k k --tumble 1m --delay 0s --fields k,count | same 'k;count' 'a;1'
    third --flush ewatermark -t t --delay 0s --max-jump 1h --fields k,v | same 'k;v' 'a;2'
    third --flush eover -t t --delay 1m -a n=count | same 'k;t;v;n' 'a;1767225600;2;1'
    same <second
    third --after=2 ededup-upsert -k k --merge aggregate -a sum:v --fields k,v | same 'k;v' 'a;2'

    sums() { ededup-upsert -k k --merge aggregate -a sum:v --fields k,v --state s "$@"; }
    sums --batch 4 --to tsv </dev/null | same $'k\tv' $'a\t2'
    sums --batch 4 <<<'{"k":"a","v":1}' | same '{"k":"a","v":3}'
    sums --batch 5 </dev/null | same '{"k":"a","v":3}'
}

@test "--until closes a quiet source's windows, in an empty batch too, and W does not go back" {
    job=(window --tumble 10s --delay 5s --fields 'window_start,count' --to csv --state s)
    events 1 12 | "${job[@]}" --batch 1 --until 9 | same window_start,count
    "${job[@]}" --batch 2 --until 10 </dev/null | same window_start,count 0,1
    "${job[@]}" --batch 3 --until 1970-01-01T00:00:20Z </dev/null | same window_start,count 10,1
    events 19 | fails 3 'late' -- "${job[@]}" --batch 4 --until 0
    fails 2 '--until: "soon" is not a time' -- "${job[@]}" --batch 4 --until soon
    fails 2 '--flush closes' -- "${job[@]}" --batch 4 --until infinity
    events 1 | fails 2 '--until needs a watermark' -- window --tumble 10s --until 20
}

@test "--until fills the windows of a silence, and follows the input's own watermark too" {
    events 1 | mark | window --tumble 10s --fill --until 30 --fields window_start,count |
        same window_start,count 0,1 10,0 20,0
}

@test "--until settles the jumps before its time, and leaves a later one to its witnesses" {
    job=(window --tumble 10s --delay 0s --max-jump 20s --fields 'window_start,count' --rejects bad --state s)
    events 1 2 3 100 | "${job[@]}" --batch 1 --until 110 | same window_start,count 0,3 100,1
    events 9000 111 | "${job[@]}" -q --batch 2 --until 120 | same window_start,count 110,1
    jq -r .line bad | same 2
    events 500 | "${job[@]}" --batch 3 --until 130 --stats stats | same window_start,count
    jq .awaiting_witnesses stats | same 1
}

@test "--max-jump may be added to a state, and measures from its earlier batches" {
    job=(window --tumble 10s --delay 0s --fields 'window_start,count' --state s)
    events 1 2 | "${job[@]}" --batch 1 | same window_start,count
    events 9000 | fails 1 'more than --max-jump' -- "${job[@]}" --batch 2 --max-jump 1m --flush
    events 11 | "${job[@]}" --batch 2 --max-jump 1m | same window_start,count 0,2
    events 12 | fails 1 'made with --max-jump "on"' -- "${job[@]}" --batch 3
}
