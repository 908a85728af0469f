#!/usr/bin/env bats
# Large states, which are kept in segments. The property tests put small ones there too.

load helpers

# records FROM COUNT KEYS: one a second from that time on, with keys below KEYS in a scattered order.
records() {
    awk -v from="$1" -v count="$2" -v keys="$3" 'BEGIN {
        print "k,t,v"
        for (t = from; t < from + count; t++) printf "k%d,%d,%d\n", t * 7919 % keys, 1e9 + t, t }'
}

changes() {
    ededup-upsert -k k --changes --state s --batch "$@"
}

segment_bytes() {
    find s -name '*.segment' -exec cat {} + | wc -c
}

# in_batches COMMAND...: over batches small and large, with and without memory, it writes what one run does.
in_batches() {
    local from=0 batch=0 count options
    rm -rf s
    for count in 9000 3 40 1 2500 7 2500 20; do
        options=(--state s --batch $((++batch)) --to ndjson -q)
        ((batch != 3 && batch != 7)) || options+=(--memory 300K)
        records $from $count 7001 >in.csv
        "$@" "${options[@]}" in.csv
        ((from += count))
    done >got
    ls s/*.segment
    records 0 $from 7001 >in.csv
    "$@" --state whole --batch 1 --to ndjson in.csv | cmp - got
    rm -r whole
    [[ -s got ]]
}

@test "batches of any size on a large state write what one run does" {
    in_batches ededup-upsert -k k --merge aggregate -a sum:v --changes
    in_batches ededup-upsert -k k --merge first -t t --within 7000s
    in_batches ededup-upsert -k k --merge first -t t --within 7001s
    in_batches ewindow -k k -t t --session 6000s --delay 0s -a count,last:v
    in_batches ewindow -k k -t t --tumble 20000s --early 4600s --delay 0s -a count,sum:v
    in_batches eover -k k -t t --range 8000s --delay 5000s -a sum:v
}

@test "a small batch adds a small segment, and one that changes nothing adds none" {
    records 0 5000 5000 | changes 1 >/dev/null
    first=$(echo s/*.segment) before=$(segment_bytes)
    records 0 20 5000 | changes 2 | same k,t,v,_op
    echo s/*.segment | same "$first"
    rows k,t,v k7,1,1 | changes 3 | same k,t,v,_op k7,1,1,u
    [[ -e $first ]]
    (($(segment_bytes) < before + 100 && $(wc -c <s/batch-3.state) < 1000))
}

@test "segments stay few, and only those of the kept batches stay at all" {
    records 0 5000 5000 | changes 0 >/dev/null
    for batch in {1..40}; do records $((5000 + batch * 9)) 9 5000 | changes "$batch" >/dev/null; done
    (($(find s -name '*.segment' | wc -l) < 12))
    records 5333 9 5000 | changes 37 --rewind | wc -l | same 10
    rows k,t,v a,1,1 | changes 0 --rewind >/dev/null
    echo s/* | same s/batch-0.state
}

@test "a rerun with other records replaces the batch's changes" {
    records 0 5000 5000 | changes 1 >/dev/null
    rows k,t,v new,1,1 | changes 2 | same k,t,v,_op new,1,1,c
    rows k,t,v other,1,1 | changes 2 | same k,t,v,_op other,1,1,c
    rows k,t,v new,1,1 other,1,1 | changes 3 | same k,t,v,_op new,1,1,c
}

@test "the whole table keeps its order and its columns after batches of changes" {
    records 0 5000 5000 >1.csv
    rows v,k,more 1,k7,x 2,new,y >2.csv
    rows '{"k":"k9","v":[1]}' '{"k":"k11","_op":"d"}' >3.ndjson
    changes 1 1.csv >/dev/null
    changes 2 2.csv >/dev/null
    for memory in 1G 200K; do
        ededup-upsert -k k --state s --batch 3 --to ndjson --memory $memory 3.ndjson |
            cmp <(ededup-upsert -k k --to ndjson 1.csv 2.csv 3.ndjson) -
    done
}

@test "expired keys leave the disk" {
    for tool in 'ededup-upsert --merge first --within 9000s' 'ewindow --session 9000s --delay 0s' 'eover --range 9000s --delay 0s -a count'; do
        rm -rf s
        read -ra job <<<"$tool -k k -t t --state s -o /dev/null --batch"
        records 0 9000 1000000 | "${job[@]}" 0
        before=$(segment_bytes)
        # Of the keys, 4,200 are left, which is enough to stay in segments.
        for batch in {1..5}; do records $((13800 + batch)) 1 1000000 | "${job[@]}" "$batch"; done
        (($(segment_bytes) > 0 && $(segment_bytes) < before * 6 / 10))
        for batch in {6..10}; do records $((30000 + batch)) 1 1000000 | "${job[@]}" "$batch"; done
        segment_bytes | same 0
    done
}

@test "a segment that is missing, cut short, changed or another's is refused by name, and nothing is written" {
    records 0 5000 5000 | sed 's/,1000/,2000/' | changes 1 >/dev/null
    mv s/*.segment other
    records 0 5000 5000 | changes 1 >/dev/null
    segment=$(echo s/*.segment)
    mv "$segment" good
    refused() {
        cp -r s before
        rows k,t,v k2000,1,1 | fails 1 "$segment" damaged "$1" -- changes 2 -o out.csv
        [[ ! -e out.csv ]]
        diff -r before s
        rm -r before
    }
    refused missing
    head -c -1 good >"$segment"
    refused changed
    cp other "$segment"
    refused changed
    LC_ALL=C sed 's/k2000,1/k2000,3/' good >"$segment"
    refused changed
    records 0 5000 5000 | changes 1 >/dev/null
    cmp good "$segment"
}

@test "a state that cannot be read keeps every segment from being removed" {
    records 0 5000 5000 | changes 1 >/dev/null
    first=$(echo s/*.segment)
    records 5000 5000 5000 | changes 2 >/dev/null
    truncate -s -1 s/batch-1.state
    rows k,t,v a,1,1 | changes 3 >/dev/null
    [[ -e $first ]]
}

@test "a key that is spelled otherwise than those in segments warns" {
    seq 0 5000 | sed '1s/.*/k/' | changes 1 >/dev/null
    rows k 4999.0 | fails 0 'a number spelled both ways' -- changes 2
}
