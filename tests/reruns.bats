#!/usr/bin/env bats
# What a second run does to the files of the first.

load helpers

@test "a short run on a pipe keeps an earlier run's dead letters, and a plain rerun leaves no copy" {
    events 9 1:first | mark --delay 0s --behind late.csv >/dev/null
    events 9 1:first | mark --delay 0s --behind late.csv >/dev/null
    rows late* | same late.csv
    events 9 1:second | fails 0 late.csv.1 -- mark --delay 0s --behind late.csv
    events 9 | mark --delay 0s --behind late.csv >/dev/null
    grep -q first late.csv.1
    grep -q second late.csv.2
}

@test "a commit that publishes rejects early keeps those of an earlier run" {
    for junk in first second; do
        { rows k,t 1,1 "1,$junk" && seq -f 1,%g 50000; } >in.csv
        etable append t --schema 'k long, t long' --commit-every 1ms --rejects bad in.csv
    done
    grep -q second bad
    grep -q first bad.1
}

@test "--replace warns of a value that the file spells with a point, and the input without" {
    for key in '' -kn; do
        rows id,n 1.0,a >c.csv
        rows id,n 1,b >b.csv
        fails 0 'id has keys such as "1.0" (c.csv:2)' -- ededup-upsert ${key:+"$key"} --replace id --into c.csv b.csv
    done
    rows id,n 1,a 2,a >c.csv
    ededup-upsert --replace id --into c.csv b.csv 2>&1 | same
}

@test "a rerun with --into warns that it empties the file of changes" {
    rows id,n 1,a >b.csv
    ededup-upsert -k id --into t.csv --changes -o changes.csv b.csv 2>&1 | same
    fails 0 'changes.csv loses the changes' -- ededup-upsert -k id --into t.csv --changes -o changes.csv b.csv
    ededup-upsert -k id --into t.csv --changes -o changes.csv b.csv 2>&1 | same
}

@test "a tool that fails with its output in a file does not make the next one erase rows" {
    rows id,n 1,a >g.csv
    rows id,n 1,a,extra >bad.csv
    run ! bash -c 'ededup-upsert -k id -o f.csv bad.csv | ededup-upsert -k id -o g.csv'
    [[ $output == *--allow-empty* ]]
    same id,n 1,a <g.csv
}
