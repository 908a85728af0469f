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
