#!/usr/bin/env bats
# --memory: spilling, its files, and what cannot spill.

load helpers

# hot COUNT SEED: CSV in which one key has 60% of the rows.
hot() {
    awk -v count="$1" -v seed="$2" 'BEGIN {
        print "id,k,t,v,pad"
        for (i = 0; i < count; i++) {
            seed = seed * 16807 % 2147483647
            print i "," (seed % 10 < 6 ? "hot" : "k" seed % count) "," 1767225600 + i + seed % 50 "," seed % 9973 ".5,padding"
        }
    }'
}

# spills COMMAND...: it needs $TMPDIR with little memory and not otherwise, and writes the same.
spills() {
    TMPDIR=nowhere "$@" >expected
    [[ -s expected ]]
    TMPDIR=nowhere fails 1 nowhere TMPDIR -- "$@" --memory 1M
    TMPDIR=$PWD/tmp "$@" --memory 1M | cmp expected -
}

has_temporary_file() {
    find "/proc/${live_pid:?}/fd" -lname "$PWD/tmp/*" | grep .
}

@test "each tool spills, and writes what it would have" {
    mkdir tmp
    hot 30000 1 >a.csv
    hot 30000 2 >b.csv
    spills ededup-upsert -k k --order v a.csv
    spills ededup-upsert -k k -t t --scd2 a.csv
    spills ededup-upsert -k k --merge aggregate -a median:v,distinct:id a.csv
    spills ecdc-apply -k k --set "_op='u'" a.csv
    spills ediff -k id a.csv b.csv
    spills ewindow -k k -a count,median:v,distinct:id a.csv
    ewatermark -t t --delay 1m a.csv >marked.csv
    spills ewindow -k id -a count,median:v,first:v,max:v marked.csv
    spills ewindow -k k -t t --session 2s -a first:v a.csv
    spills ewindow -k id -t t --tumble 1d --delay 1m --early 3h -a count,median:v a.csv
    spills ewindow -k key --set 'key=id % 9' -t t --slide 6h --every 20m --delay 1m -a distinct:id a.csv
    spills ewindow -k k -t t --session 9h --delay 1m -a first:v a.csv
    spills ejoin -k id -t t --within 5h --delay 1m --how full -w b.csv a.csv
    spills easof-join -k k -t t --direction nearest -w b.csv a.csv
    spills easof-join -k k -t t --lag 1m --audit -w b.csv a.csv
    spills ejoin -k k -t t --within 2s --how full -w b.csv a.csv
    spills ejoin -k k --how semi -w b.csv a.csv
    spills esalt -k k -n 4 a.csv
    find tmp -mindepth 1 | same
}

@test "replacing a slice of a file spills the input that waits" {
    hot 30000 1 >little.csv
    cp little.csv much.csv
    hot 20000 2 >new.csv
    ededup-upsert --into little.csv --replace k --memory 1M new.csv
    ededup-upsert --into much.csv --replace k new.csv
    cmp little.csv much.csv
    tail -n 20000 much.csv | cmp - <(tail -n +2 new.csv)
}

@test "a table on disk still answers at once, and kill -9 leaves no file" {
    mkdir tmp
    TMPDIR=$PWD/tmp start_live ededup-upsert -k id --changes --memory 1M
    hot 30000 1 >&7
    echo 5,changed,1,1,padding >&7
    eventually grep -q '^5,changed,1,1,padding,u$' out
    has_temporary_file
    kill -9 "$live_pid"
    end_live || true
    find tmp -mindepth 1 | same
}

@test "a full temporary folder fails the run, and commits nothing" {
    hot 60000 1 >a.csv
    echo old >out.csv
    small_files() { (ulimit -f 64 && "$@"); }
    for tool in 'ededup-upsert -k id' 'ewindow -k id' 'ewindow -a median:v' 'ewindow -k id -t t --tumble 1y --delay 1m' \
        'ejoin -k id -t t --within 9d --delay 1m -w a.csv' 'ejoin -k id -w a.csv'; do
        read -ra command <<<"$tool"
        fails 1 'cannot write a temporary file' TMPDIR -- small_files "${command[@]}" --memory 512K -o out.csv a.csv
        same old <out.csv
    done
}

@test "what cannot spill says what to change" {
    hot 100000 1 >a.csv
    # One key's open windows are kept together.
    fails 1 --memory 'shorter --delay' -- ewindow -t t --tumble 1s --delay 9d --memory 1M -o out.csv a.csv
    fails 1 --memory collect -- ewindow -a collect:pad --memory 1M -o out.csv a.csv
    fails 1 --memory '--strategy broadcast' -- ejoin -k id --strategy broadcast --memory 1M -w a.csv -o out.csv a.csv
    [[ ! -e out.csv ]]
}

@test "a stream that has more than --memory on disk warns, and says what to change" {
    hot 30000 1 >a.csv
    fails 0 TMPDIR 'shorter --delay' -- ewindow -k id -t t --tumble 1y --delay 1m --memory 1M a.csv
    fails 0 TMPDIR interval -- ejoin -k id -t t --within 9d --delay 1m --memory 1M -w a.csv a.csv
}

@test "windows that have closed leave the disk" {
    mkdir tmp
    # About 20,000 sessions are open at a time. All 400,000 would take 30 MB on disk.
    seq 400000 | awk 'BEGIN { print "k,t" } { print "k" $1 "," 1767225600 + int($1 / 20) }' >a.csv
    (ulimit -f 8192 && TMPDIR=$PWD/tmp ewindow -k k -t t --session 1000s --delay 0s --memory 1M a.csv) |
        wc -l | same 400001
}

@test "streaming joins hold only what can still match" {
    seq 1767225600 1767325600 | sed 's/.*/&,k&/; 1i t,k' >a.csv
    ejoin -k k -t t --within 5s --delay 5s --memory 512K --how inner -w a.csv a.csv | wc -l | same 100002
    easof-join -k k -t t --sorted --within 5s --memory 1M --how inner -w a.csv a.csv | wc -l | same 100002
    easof-join -t t --sorted --direction nearest --memory 512K --how inner -w a.csv a.csv | wc -l | same 100002
}
