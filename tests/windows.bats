#!/usr/bin/env bats
# Windows. tests/unit/window_model_test.c covers the rules at random.

load helpers

@test "being behind the watermark is not late; missing the window is" {
    events 5 14 9 15 8 | window --tumble 10s --delay 5s --late late | same window_start,window_end,count 0,10,2 10,20,2
    same t,k,v,_late_by 8,a,,0.001 <late
}

@test "with no watermark nothing is late, and windows still come by end and key" {
    events 25:b 1:b 21:a 2:a | window -k k --tumble 10s |
        same k,window_start,window_end,count a,0,10,1 b,0,10,1 a,20,30,1 b,20,30,1
}

@test "the watermark may come from ewatermark, in any time format" {
    events 5 14 9 15 8 >in
    window --tumble 10s --delay 5s --max-late 1 in >expected
    mark --delay 5s in | window --tumble 10s --max-late 1 | diff expected -
    ewatermark -t t --time-format s --delay 5s in | window --tumble 10s --max-late 1 | diff expected -
    mark in | window --tumble 10s --delay 5s --max-late 1 | diff expected -
}

@test "a watermark in another unit than the times is refused" {
    printf 't\n1767225600000\n' | ewatermark -t t --time-output s >marked
    fails 1 marked:2 --time-output -- ewindow -t t --time-format ms --tumble 1m marked
}

@test "loss must be asked for, and the advice keeps every record" {
    events 100 57 99 100 >in
    fails 3 in:3 '1 of 4 records were late and dropped; --delay 41s would keep them, --late FILE saves them' -- \
        window --tumble 10s --delay 5s in
    window --tumble 10s --delay 41s in >/dev/null
    window --tumble 10s --delay 5s --max-late 25% in >/dev/null
    fails 3 '--max-late 24.9%' -- window --tumble 10s --delay 5s --max-late 24.9% in
}

@test "--stats counts partly late records and those between windows" {
    events 10 7 1 | window --slide 4s --every 2s --delay 2s --max-late 1 --stats stats >/dev/null
    jq -e '[.used, .late, .partly_late, .between_windows] == [2, 1, 1, 0]' stats
    events 0 3 | window --slide 1s --every 5s --stats stats >/dev/null
    jq -e '[.used, .late, .between_windows] == [1, 0, 1]' stats
}

@test "a fired session whose bounds change is retracted" {
    events 0 18 9 | window --session 10s --delay 0s --lateness 1m |
        same window_start,window_end,count,_op 0,10,1,c 0,10,1,d 0,28,3,c
}

@test "--early writes running totals, also with no window" {
    events 0 1 5 6 | window --delay 0s --early 5s | same count,_op 3,c 4,u
}

@test "--fill writes each key's empty windows, from its first to the input's last" {
    events 0:a:1 15:b:2 30:b:3 | window -k k --tumble 10s --fill -a count,sum:v |
        same k,window_start,window_end,count,v_sum a,0,10,1,1 a,10,20,0, b,10,20,1,2 a,20,30,0, b,20,30,0, \
            a,30,40,0, b,30,40,1,3
    fails 1 --fill limit -- window --tumble 1s --fill < <(events 0 4000000000)
}

@test "days follow the zone across daylight saving" {
    printf '%s\n' t 2026-03-08T05:00:00Z 2026-03-09T03:59:59Z 2026-11-01T04:00:00Z 2026-11-02T04:59:59Z >in
    ewindow -t t --tumble 1d --tz America/New_York in | same window_start,window_end,count \
        2026-03-08T00:00:00.000-05:00,2026-03-09T00:00:00.000-04:00,2 \
        2026-11-01T00:00:00.000-04:00,2026-11-02T00:00:00.000-05:00,2
    head -2 in | ewindow -t t --tumble 1d --offset 6h --tz America/New_York | same window_start,window_end,count \
        2026-03-07T06:00:00.000-05:00,2026-03-08T06:00:00.000-04:00,1
}

@test "a day whose midnight is skipped starts at one" {
    printf 't\n2018-11-04T12:00:00Z\n' | ewindow -t t --tumble 1d --tz America/Sao_Paulo --fields window_start |
        same window_start 2018-11-04T01:00:00.000-02:00
}

@test "weeks start on Monday; months, quarters and years on the first" {
    bounds() { printf 't\n2024-02-29T23:00:00Z\n' | ewindow -t t "$@" | sed '1d; s/T00:00:00.000Z//g'; }
    bounds --tumble 1w | same 2024-02-26,2024-03-04,1
    bounds --tumble 1mo | same 2024-02-01,2024-03-01,1
    bounds --tumble 1q | same 2024-01-01,2024-04-01,1
    bounds --tumble 1y | same 2024-01-01,2025-01-01,1
    bounds --tumble 1y --offset 3mo | same 2023-04-01,2024-04-01,1
    bounds --slide 2mo --every 1mo | same 2024-01-01,2024-03-01,1 2024-02-01,2024-04-01,1
}

# local_windows ZONE FROM MINUTES OPTION...: one record a minute; prints each window's start and count.
local_windows() {
    local from
    from=$(date -d "$2" +%s)
    (echo t && seq "$from" 60 $((from + $3 * 60 - 1))) |
        ewindow -t t --align local --tz "$1" --fields window_start,count "${@:4}" | sed -E '1d; s/.*T(.{5}).{7}/\1/' | xargs
}

@test "--align local starts windows on the zone's clock, on either side of a change" {
    local_windows Asia/Kolkata 2026-03-02T00:00Z 120 --tumble 1h | same '05:00+05:30,30 06:00+05:30,60 07:00+05:30,30'
    local_windows -03:30 2026-03-02T03:30Z 60 --tumble 1h --offset 15m | same '23:15-03:30,15 00:15-03:30,45'
    local_windows Europe/Paris 2026-10-24T22:00Z 780 --tumble 6h | same '00:00+02:00,420 06:00+01:00,360'
    local_windows Europe/Paris 2026-03-28T23:00Z 660 --tumble 6h | same '00:00+01:00,300 06:00+02:00,360'
    local_windows Europe/Paris 2026-10-25T00:00Z 120 --tumble 30m |
        same '02:00+02:00,30 02:30+02:00,30 02:00+01:00,30 02:30+01:00,30'
    local_windows Europe/Paris 2026-03-28T23:00Z 300 --tumble 2h --fill | same '00:00+01:00,120 03:00+02:00,60 04:00+02:00,120'
    local_windows Europe/Paris 2026-03-29T00:00Z 120 --tumble 1h --fill | same '01:00+01:00,60 03:00+02:00,60'
    local_windows Australia/Lord_Howe 2026-04-04T14:00Z 150 --tumble 1h | same '01:00+11:00,90 02:00+10:30,60'
    local_windows Asia/Kathmandu 2026-03-01T18:15Z 60 --slide 2h --every 1h | same '23:00+05:45,60 00:00+05:45,60'
    fails 2 --tz -- ewindow -t ts --tumble 1h --align local clicks.csv
    fails 2 --align -- ewindow -t ts --session 1h --align local --tz Asia/Kolkata clicks.csv
}

@test "local windows are the same in batches and from partial results, and do not mix with others" {
    (echo t && seq 1792850000 1700 1792950000 | sed 20,35d) >in.csv
    job=(ewindow -t t --tz America/St_Johns --align local)
    "${job[@]}" --tumble 6h --fill in.csv >expected
    for batch in 1 2; do
        sed -n "1p; $((batch * 25 - 23)),$((batch * 25 + 1))p" in.csv |
            "${job[@]}" --tumble 6h --fill --delay 0s --state state --batch $batch >"out$batch"
    done
    "${job[@]}" --tumble 6h --fill --delay 0s --state state --batch 3 --flush --to csv /dev/null >out3
    tail -qn +2 out? | cmp <(tail -n +2 expected) -
    fails 1 '--align local' -- ewindow -t t --tz America/St_Johns --tumble 6h --fill --delay 0s --state state --batch 4 /dev/null
    "${job[@]}" --tumble 1h --partial in.csv >hours.csv
    "${job[@]}" --combine --tumble 6h hours.csv | cmp <(grep -v ',0$' expected) -
    fails 1 --align -- ewindow --combine --tumble 6h hours.csv
}
