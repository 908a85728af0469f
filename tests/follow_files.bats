#!/usr/bin/env bats
# What efollow takes from files, as they grow, are rotated and go.
# shellcheck disable=SC2016 # The variables are for COMMAND.

load helpers

# new [OPTION...]: what is new in ./in. Its messages are in ./err.
new() {
    efollow --state st --once "$@" in -- cat 2>err
}

# The same, with each batch after its format in brackets.
batches() {
    efollow --state st --once "$@" in -- 'echo "[${ETIDE_INPUT##*.}]"; cat' 2>err
}

# lines FIRST LAST: those lines of a log. Twenty of them are longer than a sample of a file.
lines() {
    seq -f 'line %06g of a log that goes on and on and on and on and on' "$1" "$2"
}

setup() {
    set -o pipefail
    mkdir -p "$BATS_TEST_TMPDIR/work/in"
    cd "$BATS_TEST_TMPDIR/work" || return
    cp "$ROOT"/tests/samples/* .
}

@test "half a record waits for the rest" {
    printf 'id,v\n1,a\n2,"x\n' >in/a.csv
    new | same id,v 1,a
    grep -q 'a.csv has a quote that is not closed in "2,' err
    printf 'y"\n3,c' >>in/a.csv
    new | same id,v '2,"x' 'y"'
    grep -q 'no line end.*--whole-files' err
    new --whole-files | same id,v 3,c
    new | same
    same <err
}

@test "a file is finished under its new name, and compressed, before the next is begun" {
    local pack
    lines 1 30 >in/log
    new >all
    for pack in gzip 'zstd -q --rm' xz bzip2; do
        lines "$(($(wc -l <all) + 1))" "$(($(wc -l <all) + 30))" >>in/log
        mv in/log in/log.1
        lines "$(($(wc -l <all) + 31))" "$(($(wc -l <all) + 60))" >in/log
        touch -d yesterday in/log
        $pack in/log.1
        new >>all
        same <err
    done
    lines 1 270 | diff - all
}

@test "new files come oldest first, and rotations of one age in their order" {
    echo 1 >in/z
    echo 2 | gzip >in/log.10.gz
    echo 3 >in/log.2
    echo 4 >in/log
    touch -d 2026-01-02 in/*
    touch -d 2026-01-01 in/z
    new | same 1 2 3 4
}

@test "a file that is being compressed is read once, at whichever moment it is seen" {
    local size
    lines 1 40 >in/log.1
    gzip <in/log.1 >packed
    for size in 0 1 20 "$(($(wc -c <packed) - 1))" "$(wc -c <packed)"; do
        head -c "$size" packed >in/log.1.gz
        new >>all
    done
    rm in/log.1
    new >>all
    same <err
    gunzip -k in/log.1.gz
    new >>all
    lines 1 40 | diff - all
    rm -r st
    new | diff - all
}

@test "an unfinished gzip file waits, and a damaged one is an error" {
    seq 50000 | gzip >packed
    head -c 50000 packed >in/a.gz
    new | same
    grep -q 'a.gz is not compressed to its end' err
    (head -c 50000 packed && head -c 99 /dev/zero && tail -c +50100 packed) >in/a.gz
    fails 1 a.gz damaged 'move it out' -- efollow --state st --once in -- cat
    cp packed in/a.gz
    new | cmp - <(seq 50000)
}

@test "copy and truncate is followed, at whichever step it is seen" {
    local seen
    for seen in never part copied truncated; do
        rm -rf st in/*
        lines 1 30 >in/log
        new >all
        lines 31 60 >>in/log
        head -c 2500 in/log >in/log.1
        [[ $seen != part ]] || new >>all
        cp in/log in/log.1
        [[ $seen != copied ]] || new >>all
        : >in/log
        [[ $seen != truncated ]] || new >>all
        lines 61 200 >>in/log
        new >>all
        same <err
        lines 1 200 | diff - all
    done
}

@test "a line that comes again after copy and truncate is no edit" {
    lines 1 30 >in/log
    cp in/log in/log.1
    new | diff in/log -
    new | same
    (lines 31 33 && lines 30 30 && lines 34 35) >in/log
    new | diff in/log -
    grep -q 'log was copied and truncated, and has again the last line' err
    # With the same lines before it, it is one, although there is a copy.
    lines 36 70 >>in/log
    new >/dev/null
    cp in/log in/log.2
    new | same
    sed 1s/log/LOG/ in/log.2 >in/log
    fails 1 'was changed where it had been read' -- efollow --state st --once in -- cat
}

@test "a file that is truncated while a backlog is read gives no record of the wrong file" {
    lines 1 9000 >in/log
    lines 9001 20000 >next
    efollow --state st --once --max-batch 100K in -- \
        'cat; [[ $ETIDE_BATCH != 1 ]] || { cp in/log in/log.1 && cat next >in/log; }' | diff - <(lines 1 20000)
}

@test "files that begin alike stay distinct" {
    lines 1 40 >in/a
    new >/dev/null
    (lines 1 40 && echo b) >in/b
    lines 1 40 >in/c
    lines 1 5 >in/d
    new | wc -l | same 86
    # So does one that takes the place, and perhaps the inode, of a file that differs only in the middle.
    rm in/*
    lines 1 100 >in/export
    new >/dev/null
    rm in/export
    lines 1 100 | sed 50s/log/LOG/ >in/export
    new --reread | wc -l | same 100
    # And one that begins with all of a file that has been moved away.
    rm in/export
    lines 1 101 >in/tuesday
    new | wc -l | same 101
}

@test "a file that is edited where it was read is an error, and one that is replaced warns" {
    rows id,v 1,a 2,b >in/a.csv
    new >/dev/null
    sed -i s/1,a/1,corrected/ in/a.csv
    echo 3,c >>in/a.csv
    fails 1 'was changed where it had been read' --reread --accept-loss -- efollow --state st --once in -- cat
    new --accept-loss | same id,v 3,c
    rows id,v 1,a 4,d >in/a.csv
    new | same id,v 1,a 4,d
    grep -q 'a.csv no longer begins with what was read' err
    mv in/a.csv away
    new | same
    rows id,v 5,e >in/a.csv
    new | same id,v 5,e
    grep -q 'a.csv no longer begins with what was read' err
}

@test "a copy beside or below its original is not read, and says so" {
    mkdir in/done
    lines 1 3 >in/sales
    cp in/sales in/done
    lines 1 2 | gzip >in/sales_2.gz
    new | wc -l | same 3
    [[ $(grep -c 'is taken for a copy of' err) == 2 ]]
}

@test "a compressed file may be added to, and a finished one that grows within a record warns" {
    echo 1 | gzip >in/a.gz
    new | same 1
    echo 2 | gzip >member
    head -c 15 member >>in/a.gz
    new | same
    same <err
    tail -c +16 member >>in/a.gz
    printf 3 >in/b
    new --whole-files | same 2 3
    echo 4 >>in/b
    new --whole-files | same 4
    grep -q 'that record is now two' err
}

@test "a file with two names, or that goes and comes back, is read once" {
    lines 1 3 >in/a
    ln in/a in/b
    ln -s a in/current
    ln -s nothing in/dangling
    new | wc -l | same 3
    mv in away
    mkdir in
    new | same
    cp away/a in
    echo more >>in/a
    new | same more
}

@test "a file that is rotated out of SOURCE is finished, with a warning" {
    follow() { efollow --state st --once in/log -- cat 2>err; }
    echo 1 >in/log
    follow | same 1
    echo 2 >>in/log
    mv in/log in/log.1
    echo 4 >in/log
    follow | same 2 4
    grep -q 'log was rotated to .*log.1, which SOURCE does not match' err
    echo 3 >>in/log.1
    follow | same 3
    same <err
    # Even if it was empty when it was last seen.
    rm -r st in/*
    touch -d '1 minute ago' in/log
    follow | same
    echo 1 >>in/log
    mv in/log in/log.1
    echo 2 >in/log
    follow | sort | same 1 2
}

@test "records that were seen and then lost are an error, until they are back or given up" {
    seq 4 >in/log
    fails 1 -- efollow --state st --once --max-batch 4 in -- false
    mv in/log away
    fails 1 'log was removed or truncated before its last 4 bytes' --accept-loss -- efollow --state st --once in -- cat
    cp -r st kept
    head -3 away >in/log
    fails 1 'log lost its last 2 bytes' -- efollow --state st --once in -- cat
    cp away in/log
    new | same 3 4
    rm in/log
    echo 5 >in/other
    fails 0 'removed or truncated' -- efollow --state kept --once --accept-loss in -- 'cat >rest'
    same 5 <rest
}

@test "the state forgets all but 1,000 of the files that have gone" {
    for round in a b; do
        seq 900 | awk -v round=$round '{ print round $0 >"in/" round $0; close("in/" round $0) }'
        new | wc -l | same 900
        rm in/*
        new | same
    done
    grep -ao '/in/[ab]' st/efollow/job.state | sort | uniq -c | xargs | same '100 /in/a 900 /in/b'
}

@test "a batch has one format and one header" {
    printf '\xef\xbb\xbfid,v\r\n1,a\r\n' >in/1.csv
    printf 'id,v\r\n2,b\r\n' >in/2.csv
    rows id,v >in/3.csv
    rows v,id c,3 id,extra,v 4,x,d >in/4.csv
    printf '\xef\xbb\xbf{"id":5}\n' >in/5.json
    rows '{"id":6}' >in/6.json
    touch -d 2026-01-01 in/*
    batches | tr -d '\r' |
        same '[csv]' id,v 1,a 2,b '[csv]' v,id c,3 '[csv]' id,extra,v 4,x,d '[ndjson]' '{"id":5}' '{"id":6}'
    echo 7,y,e >>in/4.csv
    rm in/3.csv
    batches | same '[csv]' id,extra,v 7,y,e
    same <err
}

@test "the first line of an ordinary log is no header" {
    local first
    for first in 'starting' '1,2' '2026-03-02 09:00:00,123 INFO up' 'Mar  2 09:00:00 host app: a, b' '[info] a, b'; do
        rm -rf st
        rows "$first" "$first" >in/log
        new >/dev/null
        echo next >>in/log
        batches | same '[txt]' next
    done
    rm -r st
    rows 'INFO up, waiting' 'INFO in, done' >in/log
    new >/dev/null
    grep -q 'is taken for CSV.*--lines' err
    echo next >>in/log
    new --lines | same next
}

@test "CSV is known without its name, and follows the input options" {
    rows id,v 1,a >in/log
    new >/dev/null
    echo 2,b >>in/log
    new | same id,v 2,b
    rm -r st
    rows 1,a '# a 5" nail,"' 2,b >in/log
    batches --header id,v --comment '#' --max-batch 4 | same '[csv]' 1,a '[csv]' '# a 5" nail,"' '[csv]' 2,b
}

@test "other encodings are converted, and refused by name if not said" {
    rows id,v 1,é 2,ü | iconv -f UTF-8 -t UTF-16 >whole
    head -c -3 whole >in/a.csv
    fails 1 a.csv 'UTF-16' -- efollow --state st --once in -- cat
    new --encoding UTF-16 | same id,v 1,é
    tail -c 3 whole >>in/a.csv
    new --encoding UTF-16 | same id,v 2,ü
    efollow --state st --status | jq '.sources[].lag' | same 0
    fails 2 'was made with --encoding UTF-16' -- efollow --state st --once in -- cat
}

@test "a W3C log's batches start with the directives that are in force" {
    local line
    eselect iis.log >expected
    while IFS= read -r line; do
        echo "$line" >>in/iis.log
        efollow --state st --once in -- eselect
    done <iis.log | diff - expected
}

@test "Parquet and JSON arrays wait until they are whole, and Avro is taken by blocks" {
    local count='ewindow --partial -a count,sum:id | ewindow --combine'
    eselect -o whole.parquet clicks.csv
    jq -s . clicks.ndjson >whole.json
    clicks_as_avro deflate >whole.avro
    for kind in parquet json avro; do head -c -9 whole.$kind >in/a.$kind; done
    efollow --state st --once in -- "unset ETIDE_JOB; $count" 2>err | jq .count >before
    [[ $(grep -c 'is not written to its end' err) == 3 && $(<before) -lt 120 && $(<before) -gt 0 ]]
    for kind in parquet json avro; do tail -c 9 whole.$kind >>in/a.$kind; done
    efollow --state st --once in -- "unset ETIDE_JOB; $count" | jq .count | same $((120 - $(<before))) 120 120
    gzip in/*
    new | same
}

@test "several growing files warn without -t" {
    echo '{"t":1700000000}' | tee in/a.log >in/b.log
    new >/dev/null
    echo '{"t":1700000001}' | tee -a in/a.log >>in/b.log
    new >/dev/null
    grep -q 'both growing.*-t FIELD' err
    echo '{"t":1700000002}' | tee -a in/a.log >>in/b.log
    new -t t >/dev/null
    same <err
}

@test "any series of appends, rotations and runs gives each line once, in order" {
    local step n=0 count
    RANDOM=${ETIDE_TEST_SEED:-1}
    : >in/log
    for ((step = 10; step < 90; step++)); do
        count=$((RANDOM % 30 + 1))
        lines $((n + 1)) $((n += count)) >>in/log
        touch -d "2026-01-01 $((step / 60)):$((step % 60))" in/log
        case $((RANDOM % 8)) in
        0) mv in/log in/log-$step ;;
        1) cp -p in/log in/log-$step && : >in/log ;;
        2) find in -name 'log-??' -exec gzip {} + ;;
        3) find in -name 'log-??' -exec gzip -kf {} + && new >>all && find in -name 'log-??' -delete ;;
        4) new >>all && find in -name '*.gz' -delete ;;
        5) new --max-batch 1500 >>all ;;
        esac
    done
    new >>all
    lines 1 $n | diff - all
}

@test "a large batch that a crash of the machine has damaged is made again, from files that have moved on" {
    local command='cat >>all; [[ $ETIDE_BATCH != 4 || -e mended ]]'
    lines 1 280000 >in/log.2
    lines 280001 290000 | head -c -1 | gzip >in/log.1.gz
    lines 290001 400000 >in/log
    fails 1 'batch 4 failed' -- efollow --state st --once --max-batch 5M in -- "$command"
    efollow --state st --show >pending
    truncate -s "-$(wc -c <pending)" all
    truncate -s 1M st/efollow/batch/input.txt
    touch mended
    mv in/log.2 away
    fails 1 'cannot be made again' 'has gone' -- efollow --state st --once in -- "$command"
    gzip -1 <away >in/log.3.gz
    lines 400001 400009 >>in/log
    mv in/log in/log.1
    efollow --state st --once in -- "$command"
    lines 1 400009 | cmp - all
    find st -type f -size +100k | same
}

@test "a short rest joins its batch, and a large state makes batches large, unless a size is given" {
    # Prints each batch's size in MiB. The tool sees only the first 40,000 lines of each.
    sizes() {
        efollow --state st --once "$@" in -- 'stat -c %s "$ETIDE_INPUT"
            head -n 40000 | ededup-upsert -q -k id --merge first --state st/ids >/dev/null' |
            awk '{ print int($1 / 2^20 + 0.5) }' | xargs
    }
    grow() { yes "{\"id\":0,\"pad\":\"$(printf %01006d 0)\"}" | head -c "$1" >>in/log || (($? == 141)); }
    (($(df --output=avail . | tail -1) > 1 << 20)) || skip "it needs 1 GiB of disk"
    grow 70M
    sizes | same 70
    seq -f '{"id":%g}' 40000 >>in/log
    grow 100M
    sizes | same '64 36'
    grow 100M
    sizes | same 100
    grow 3M
    sizes --max-batch 2M | same '2 1'
}

@test "among many files that come and go, each that was compressed is known again" {
    local size
    for size in 1 2 3 30 40; do lines "${size}00" $((size * 101 - 1)) >"in/kept-$size"; done
    seq 300 | awk '{ print "old" $0 >"in/old" $0; close("in/old" $0) }'
    new | wc -l | same 376
    rm in/old*
    seq 300 | awk '{ print "new" $0 >"in/new" $0; close("in/new" $0) }'
    for size in 1 2 3 30 40; do echo "more $size" >>"in/kept-$size"; done
    gzip in/kept-*
    new | sed 's/[ 0-9]*$//' | uniq -c | xargs | same '5 more 300 new'
    same <err
}
