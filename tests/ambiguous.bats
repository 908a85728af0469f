#!/usr/bin/env bats
# --ambiguous. In Paris on 2026-10-25, 02:00 to 03:00 came first at 00:00 UTC and again at 01:00.

load helpers

PARIS=(--input-tz Europe/Paris --ambiguous infer)

# clock HH:MM...: CSV of such local times.
clock() {
    echo t
    printf '2026-10-25 %s\n' "$@"
}

# in_utc OPTION...: the hour and minute of each time on stdin. Warnings go to ./said.
in_utc() {
    ewindow -t t -k n --tumble 1m --fields n,window_start "$@" 2>said < <(awk '{ print (NR > 1 ? NR : "n") "," $0 }') |
        tail -n +2 | sort -n | sed -E 's/.*T(.{5}).*/\1/' | xargs
}

# night STEP: a record every STEP seconds of that night, with the true instant in `at`.
night() {
    echo t,at
    seq 1792882800 "$1" 1792897200 | sed 's/^/@/' | TZ=Europe/Paris date -f - '+%F %T,%s'
}

@test "first and last settle a repeated hour without a warning" {
    clock 01:59 02:30 03:00 | in_utc --input-tz Europe/Paris --ambiguous first | same '23:59 00:30 02:00'
    same <said
    clock 01:59 02:30 03:00 | in_utc --input-tz Europe/Paris --ambiguous last | same '23:59 01:30 02:00'
    same <said
    clock 02:30 | in_utc --input-tz Europe/Paris | same 00:30
    grep -q -e --ambiguous said
    clock 02:30 | in_utc --ambiguous last | same 02:30
    grep -q 'no effect' said
}

@test "infer follows the clock back, through slight disorder and from series to series" {
    inferred() { clock "$@" | in_utc "${PARIS[@]}" && same <said; }
    rows t '2013-11-02 19:00' '2013-11-03 01:00' '2013-11-03 01:00' '2013-11-03 02:00' |
        eselect --input-tz America/New_York --ambiguous infer --set 'h=hour(t::timestamp)' --fields h | same h 23 5 6 7
    inferred 02:40 02:20 02:50 | same '00:40 01:20 01:50'
    inferred 02:10 02:09 02:59:50 02:00:05 02:59:55 02:01 03:00 02:59:58 | same '00:10 00:09 00:59 01:00 00:59 01:01 02:00 01:59'
    inferred 01:00 01:00 02:00 02:00 02:00 02:00 03:00 | same '23:00 23:00 00:00 00:00 01:00 01:00 02:00'
    inferred 02:30 02:00 03:00 01:30 02:30 02:00 | same '00:30 01:00 02:00 23:30 00:30 01:00'
    inferred 02:50 02:10 01:55 02:20 | same '00:50 01:10 23:55 01:20'
}

@test "infer warns where the order does not tell" {
    for times in 02:30 '02:10 02:30 03:10'; do
        read -ra times <<<"$times"
        clock "${times[@]}" | in_utc "${PARIS[@]}" | grep -q 00:30
        grep -c 'never went back' said | same 1
    done
    for times in '03:10 02:50 02:20 02:50' '01:00 02:00 02:00 02:00 03:00'; do
        read -ra times <<<"$times"
        clock "${times[@]}" | in_utc "${PARIS[@]}"
        grep -q 'may have misplaced' said
    done
}

@test "infer gives the true instants whatever the threads, blocks, files and batches" {
    night 97 >in.csv
    ewindow -t at --tumble 1m in.csv >expected
    for size in 30 200 100000; do
        ETIDE_BLOCK_SIZE=$size ewindow -t t "${PARIS[@]}" --tumble 1m --delay 0s -j 4 in.csv 2>&1 | cmp expected -
    done
    tail -n +2 in.csv | split -l 25 - part-
    ewindow -t t "${PARIS[@]}" --header t,at --tumble 1m part-* 2>&1 | cmp expected -
    for part in part-*; do
        ewindow -t t "${PARIS[@]}" --header t,at --tumble 1m --delay 0s --state state --batch "$part" "$part" 2>&1 | tail -n +2
    done | cmp <(sed '1d; $d' expected) -
    ewindow -t t --tumble 1m --delay 0s --state state --batch part-zz --flush --to csv /dev/null | tail -1 | cmp <(tail -1 expected) -
    ewindow -t t "${PARIS[@]}" --tumble 1m --delay 0s --interleave in.csv in.csv | cmp <(sed 's/,1$/,2/' expected) -
    fails 2 --interleave -- ewatermark -t t "${PARIS[@]}" --interleave --state other --batch 1 in.csv
}

@test "infer sees the records that a filter drops, and follows each field by itself" {
    night 300 >in.csv
    ewindow -t t "${PARIS[@]}" --where 'at in (1792887000, 1792892400)' --tumble 1m --fields window_start in.csv |
        same window_start 2026-10-25T00:10:00.000Z 2026-10-25T01:40:00.000Z
    ETIDE_BLOCK_SIZE=60 eselect "${PARIS[@]}" --where "at % 3600 = 1800 and t >= '2026-10-25T01:00Z'" --fields at in.csv |
        same at 1792891800 1792895400
    paste -d, in.csv <(echo end && tail -n +6 in.csv | cut -d, -f1) | head -n -4 >pairs.csv
    eselect "${PARIS[@]}" --where '"end" <= t' pairs.csv | same t,at,end
    eselect "${PARIS[@]}" --sort 't desc' in.csv | cmp <(eselect --sort 'at desc' in.csv) -
}

@test "infer places a right side's time that is named like the left's" {
    night 600 | sed '1s/at/right_at/' >right.csv
    night 600 | awk -F, 'NR == 1 { print "t" } NR > 1 { print $2 }' >left.csv
    night 600 | cut -d, -f2 >expected
    for delay in '' --delay=0s; do
        easof-join -t t "${PARIS[@]}" $delay -w right.csv --fields right_at left.csv 2>&1 |
            sed s/right_// | cmp expected -
        eover -t t "${PARIS[@]}" $delay -w right.csv -a at=last:right_at --fields at left.csv 2>&1 | cmp expected -
    done
}

@test "a stored state with held records and a clock that has gone back still opens" {
    # It was made from 02:50 and 02:10.
    cp -r "$ROOT/tests/stored/sorting-v2" state
    clock 02:12 02:55 | ewatermark -t t "${PARIS[@]}" --sort --delay 1h --state state --batch 2 --flush --fields _watermark |
        same _watermark 2026-10-25T{00:50,01:10,01:12,01:55}:00.000Z
}

@test "a time that is read later than its record warns, and --set settles it at once" {
    clock 02:40 02:10 >in.csv
    fails 0 'cast(FIELD as timestamp)' -- etable append unsettled --schema 't timestamp' "${PARIS[@]}" in.csv
    etable append settled --schema 't timestamp' "${PARIS[@]}" --set 't=cast(t as timestamp)' in.csv 2>&1 | same
    etable read settled | jq -r .t | same 2026-10-25T{00:40,01:10}:00.000Z
    eover -t t "${PARIS[@]}" --set 't=cast(t as timestamp)' -a 'gap=t-lag(t)' --fields gap in.csv 2>&1 | tail -1 | same 1800
}
