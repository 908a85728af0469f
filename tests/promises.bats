#!/usr/bin/env bats
# What goes wrong around a run, for every tool.
# shellcheck disable=SC2317 # Each check is called through for_every_job.

load helpers

# for_every_job FUNCTION: calls it with each tool's command, which reads the file "-".
for_every_job() {
    local line job
    while read -r -u 9 line; do
        read -ra job <<<"$line"
        echo "# $line"
        "$1" "${job[@]}" - 9<&-
    done 9< <(every_job)
}

changed_clicks() {
    sed '2,$s/$/1/' clicks.csv
}

@test "every filter without verbs has a job here" {
    every_job | cut -d' ' -f1 | sort | diff <(commands | grep -vxE 'espark|efollow' | cut -d' ' -f1 | sort | uniq -u) -
}

@test "a producer killed with -9 fails the whole pipeline, which commits nothing" {
    check() {
        local status=0 consumer
        rm -f feed out seen
        echo old | tee result >stats
        mkfifo out
        (tee seen <out | ewatermark -t ts | "$@" --rejects bad --stats stats -o result) 2>message 3>&- &
        consumer=$!
        start_live ewatermark -t ts
        cat clicks.csv >&7
        eventually grep -q '^120,' seen
        kill -9 "${live_pid:?}"
        end_live || true
        wait "$consumer" || status=$?
        ((status == 1))
        grep -q "^$1: .*ewatermark failed" message
        cat result stats | same old old
        [[ ! -e bad ]]
    }
    for_every_job check
}

@test "ecdc-apply --into leaves its table as it was after a failed producer, a cut input or Ctrl-C" {
    local job=(ecdc-apply --table customers --into t)
    head -4 wal2json.ndjson | "${job[@]}"
    cp -r t before
    fails 1 'status 3' -- "${job[@]}" --exec 'cat wal2json.ndjson; exit 3'
    gzip <wal2json.ndjson | head -c -9 | fails 1 -- "${job[@]}"
    (cat wal2json.ndjson && echo '{') | { eselect 2>/dev/null || true; } | fails 1 'eselect failed' -- "${job[@]}"
    start_live "${job[@]}"
    for _ in {1..50}; do cat wal2json.ndjson; done >&7
    kill -INT "${live_pid:?}"
    if end_live; then false; fi
    diff -r before t
}

@test "a full device is an error" {
    check() {
        changed_clicks >in.csv
        fails 1 /dev/full 'No space left' -- "$@" -o /dev/full <in.csv
        to_full() { "$@" >/dev/full; }
        fails 1 stdout 'No space left' -- to_full "$@" <in.csv
    }
    for_every_job check
}

@test "Parquet and partitions have the rows of the text output, on any number of threads" {
    check() {
        changed_clicks >in.csv
        rm -rf parts
        "$@" --to csv <in.csv >rows.csv
        "$@" -j1 -o one.parquet <in.csv
        ETIDE_BLOCK_SIZE=300 "$@" -j3 --to parquet <in.csv | cmp one.parquet -
        etable read one.parquet --fields shop --to csv | diff <(eselect --fields shop rows.csv) -
        "$@" --partition-by shop -o parts/part.csv <in.csv
        sed -nE '1s/(^|,)shop,/\1/p; s/(^|,)south,/\1/p' rows.csv | diff - parts/shop=south/part.csv
        fails 1 'No space left' -- "$@" --to parquet -o /dev/full <in.csv
    }
    for_every_job check
}

@test "an Iceberg table with deletes gives what its rows would, on any number of threads" {
    changed_clicks | etable append table --format iceberg
    etable delete table --where 'id < 9' --mode merge-on-read
    etable read table >rows.ndjson
    check() {
        "$@" --to ndjson <rows.ndjson >expected
        "${@:1:$#-1}" --to ndjson -j1 table | diff expected -
        "${@:1:$#-1}" --to ndjson -j3 table | diff expected -
    }
    for_every_job check
}

@test "a failed --exec leaves Parquet and partitions as they were" {
    check() {
        fails 1 -- "${@:1:$#-1}" --exec 'cat in.csv; false' -o out/old.parquet
        fails 1 -- "${@:1:$#-1}" --exec 'cat in.csv; false' --partition-by shop -o out/part.parquet
        find out -mindepth 1 | same out/old.parquet
        same old <out/old.parquet
    }
    changed_clicks >in.csv
    mkdir out
    echo old >out/old.parquet
    for_every_job check
}

@test "a closed pipe is quiet, and commits nothing" {
    check() {
        local status=0
        changed_clicks >in.csv
        exec 8> >(:)
        wait $!
        "$@" --stats stats <in.csv >&8 2>message || status=$?
        ((status == 141))
        [[ ! -s message && ! -e stats ]]
    }
    for_every_job check
}

@test "Ctrl-C on live input keeps the rejects, and leaves the output as it was" {
    check() {
        local status=0
        rm -f feed bad
        echo old >result
        start_live "$@" --rejects bad -o result
        (cat clicks.ndjson && echo '{"cut') >&7
        eventually grep -q 'stdin:121' err
        kill -INT "${live_pid:?}"
        end_live || status=$?
        ((status == 130))
        jq -r .raw bad | same '{"cut'
        same old <result
    }
    for_every_job check
}

@test "compressed input that is cut short is an error, even under --rejects" {
    for codec in gzip zstd xz bzip2 lz4; do $codec <clicks.csv | head -c -1 >cut.$codec; done
    check() {
        echo old >result
        for file in cut.*; do
            fails 1 "the ${file#cut.} data is truncated" -- "$@" --rejects bad -o result <"$file"
        done
        same old <result
    }
    for_every_job check
}

@test "Avro gives what its records do as text, and is an error if it is cut short" {
    clicks_as_avro deflate >whole
    head -c -1 whole >short
    check() {
        "$@" --to ndjson <clicks.ndjson >expected
        ETIDE_BLOCK_SIZE=300 "$@" --to ndjson -j 3 <whole | cmp expected -
        echo old >result
        fails 1 'Avro data is truncated' -- "$@" --rejects bad -o result <short
        same old <result
    }
    for_every_job check
}

@test "an unknown time zone is bad usage" {
    check() {
        fails 2 --tz Europe/Pariss -- "$@" --tz Europe/Pariss <clicks.csv
        fails 2 --input-tz -- "$@" --input-tz ../../etc/passwd <clicks.csv
    }
    for_every_job check
}

@test "a right side that cannot be read fails before any row" {
    mkdir folder
    gzip <ratings.csv | head -c -9 >cut.gz
    echo old >result
    for right in missing.csv folder cut.gz; do
        for tool in 'easof-join -t ts' ejoin; do
            read -ra job <<<"$tool"
            fails 1 $right -- "${job[@]}" -k shop -w $right clicks.csv
            same <"$BATS_TEST_TMPDIR/stdout"
            fails 1 $right -- "${job[@]}" -k shop -w $right -o result clicks.csv
        done
    done
    same old <result
}

@test "tail -f into any streaming tool gives output at once, gzip or not" {
    esalt -k shop -n 2 --save-plan plan -o /dev/null clicks.csv
    head -1 clicks.csv >old.csv
    while read -r -u 9 line; do
        read -ra job <<<"$line"
        for filter in cat gzip; do
            echo "# $filter: $line"
            rm -f feed out
            head -1 clicks.csv | $filter >log
            start_live "${job[@]}" 9<&-
            tail -c +1 -f -s 0.01 --pid="${live_pid:?}" log >&7 3>&- 9<&- &
            follower=$!
            sed -n 2,60p clicks.csv | $filter >rest
            cat rest >>log
            eventually grep -q north out
            kill $follower
            wait $follower || true
            end_live
        done
    done 9< <(rows 'ewindow -t ts -k shop --tumble 1m --delay 0s --max-late 100%' 'ewatermark -t ts' eselect \
        'ewatermark -t ts --sort --delay 2m' 'ededup-upsert -k id --merge first' 'ededup-upsert -k id --changes' \
        'ededup-upsert -k id --history -t ts' "ecdc-apply -k id --set _op='c' --changes --state s --batch 1" \
        'ediff -k id old.csv -' 'easof-join -k shop -t ts -w ratings.csv' 'ejoin -k shop -w ratings.csv' \
        'ejoin -k id -t ts --within 0s --delay 5m -w clicks.csv' \
        'easof-join -k shop -t ts --delay 10s --max-late 100% -w ratings.csv' 'esalt --plan plan')
}

@test "no tool lets a record's text control a terminal or a spreadsheet" {
    check() {
        printf 'id,ts,user,shop,amount\n900,2026-03-02T09:00:00Z,=cmd(),=cmd()\033[2J,1\n' >in.csv
        "$@" --to table <in.csv >shown 2>messages
        grep -qF 'cmd()\x1B[2J' shown
        "$@" --to spreadsheet <in.csv 2>>messages | tr , '\n' >cells
        grep -q "^'=cmd" cells
        run ! grep -q '^"\?=' cells
        printf '{"id":1}\033]0;title\a\n' | fails 1 -- "$@"
        cat shown messages "$BATS_TEST_TMPDIR/stderr" | tr -dc '\033\a' | same
    }
    for_every_job check
}

@test "a name made from data stays one file in its folder" {
    for table in ../x /x .. -rf; do
        jq -nc --arg table "$table" '{type: "insert", database: "", $table, data: {id: 1}, ts: 1}'
    done | ecdc-apply --dialect maxwell -k id --split deep/parts
    find deep -type f ! -name '.*' -printf '%h\n' | same deep/parts deep/parts deep/parts deep/parts
    find deep -name '-*' | same
}

@test "--timing gives the run's seconds, of which decoding is not serial, and changes no row" {
    check() {
        changed_clicks >in.csv
        "$@" --timing timing <in.csv | cmp - <("$@" <in.csv)
        jq -c '[keys_unsorted, .wall > 0, 0 < .serial and .serial < .cpu]' timing |
            same '[["wall","cpu","serial"],true,true]'
    }
    for_every_job check
    fails 2 -- eselect --timing clicks.csv clicks.csv
}
