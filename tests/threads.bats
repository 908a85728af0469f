#!/usr/bin/env bats
# The same bytes, whatever the threads, blocks, CPU or way of reading.

load helpers

# alike FILE COMMAND...
alike() {
    local file=$1
    shift
    "$@" -j 1 "$file" >expected
    [[ -s expected ]]
    ETIDE_BLOCK_SIZE=90 "$@" -j 4 "$file" | cmp expected -
    ETIDE_PORTABLE=1 "$@" "$file" | cmp expected -
    dd bs=37 status=none <"$file" | "$@" -j 3 | cmp expected -
    gzip <"$file" | ETIDE_BLOCK_SIZE=500 "$@" -j 2 | cmp expected -
}

@test "windows" {
    for file in clicks.ndjson clicks.csv; do
        alike $file ewindow -t ts -k shop,user --slide 1m --every 10s --delay 5s --lateness 20s --max-late 100% \
            -a count,stddev:amount,median:amount,distinct:page,collect:id
        alike $file ewindow -t ts -k shop --tumble 1d --tz Asia/Tokyo --where "date(ts) > '2026-01-01'" --partial \
            -a distinct:page
    done
}

@test "records" {
    for file in clicks.ndjson clicks.csv; do
        alike $file ewatermark -t ts --source shop --set 'cents=amount * 100' --to table
    done
}

@test "files read side by side" {
    split -n r/5 clicks.ndjson part-
    ewatermark -t ts --interleave -j 1 part-* >expected
    [[ $(wc -l <expected) == 120 ]]
    ETIDE_BLOCK_SIZE=200 ewatermark -t ts --interleave -j 4 part-* | cmp expected -
}

@test "line numbers are right in any block" {
    (cat clicks.ndjson && echo '{') >in
    ETIDE_BLOCK_SIZE=300 fails 1 in:121: -- ewindow -j 4 clicks.ndjson in
}

@test "a table's files, read ahead by other threads, give the same bytes, even up to a damaged one" {
    for first in 1 3001 6001 9001 12001; do seq $first $((first + 2999)) | sed 's/.*/{"n":&,"s":"row &"}/' | tee -a all | etable append t; done
    etable read t -j 4 --memory 1M | cmp - all
    etable read t -j 4 --where 'n % 1000 = 0' --fields n | jq .n | cmp - <(seq 1000 1000 15000)
    truncate -s -1 "t/$(etable read t --explain | jq -r .file | sed -n 4p)"
    for jobs in 1 4; do
        fails 1 'its end is missing' -- etable read t -j $jobs
        head -9000 all | cmp - "$BATS_TEST_TMPDIR/stdout"
    done
}
