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
