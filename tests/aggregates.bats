#!/usr/bin/env bats
# Aggregates, and merging them.

load helpers

ALL=count,count:amount,sum:amount,min:amount,max:ts,mean:amount,stddev:amount,first:page,last:page
ALL+=,distinct:page,median:amount,p95:amount,collect:id

@test "each aggregate skips nulls, and is named after its field" {
    events 3:a:2 1:a:4 2:a: 4:a:4 0:a:10 |
        window -a count,count:v,sum:v,min:v,max:v,mean:v,first:v,last:v,distinct:v,median:v,p90:v,all=collect:v --to ndjson |
        same '{"count":5,"v_count":4,"v_sum":20,"v_min":2,"v_max":10,"v_mean":5,"v_first":10,"v_last":4,"v_distinct":3,"v_median":4,"v_p90":8.2,"all":[10,4,2,4]}'
    events 1:a: | window -a sum:v,min:v,mean:v,stddev:v,first:v,distinct:v,median:v,collect:v | tail -1 | same ',,,,,0,,[]'
}

@test "sums are exact, at any size" {
    sum() { printf '{"v":%s}\n' "$@" | ewindow -a sum:v --to csv | tail -1; }
    sum 0.1 0.2 | same 0.3
    sum 19.90 0.10 | same 20.00
    sum 9223372036854775807 9223372036854775807 | same 18446744073709551614
    sum 1e40 0.001 -1e40 | same 0.001
}

@test "mean and stddev are rounded once" {
    events 0:a:1000000000000.1 0:a:1000000000000.2 0:a:1000000000000.3 | ewindow -a mean:v,stddev:v |
        same v_mean,v_stddev 1000000000000.2,0.1
    events 0:a:0 0:a:0 0:a:1 | ewindow -a mean:v,stddev:v | same v_mean,v_stddev 0.3333333333333333,0.5773502691896257
}

@test "percentiles interpolate between exact values" {
    (echo v && seq 1000 | sort -R) | ewindow -a p0:v,p25:v,median:v,p99.9:v,p100:v | tail -1 | same 1,250.75,500.5,999.001,1000
}

@test "min and max order numbers and times by value, and refuse a mixture" {
    printf '%s\n' n,t,s 9,2026-01-01T10:00:00+05:00,b 10.0,2026-01-01T06:00:00Z,a | ewindow -a max:n,max:t,max:s |
        same n_max,t_max,s_max 10.0,2026-01-01T06:00:00Z,b
    fails 1 'stdin:3: v: "n/a"' --null -- ewindow -a max:v <<<$'v\n5\nn/a'
    fails 1 'stdin:3: v: "5"' '"NA"' --null -- ewindow -a max:v --rejects bad <<<$'v\nNA\n5'
    fails 1 'stdin:2: v: "€9"' -- ewindow -a max:v <<<$'v\n€9\n€10'
}

@test "partial results of any split combine into the whole, for every kind of window" {
    local windows part
    split -n r/3 clicks.ndjson part-
    for windows in '' '--tumble 1m' '--slide 1m --every 25s' '--session 8s'; do
        # shellcheck disable=SC2086
        for part in part-*; do ewindow -t ts -k shop,user $windows -a $ALL --partial -o "$part.csv" "$part"; done
        # shellcheck disable=SC2086
        ewindow -t ts -k shop,user $windows -a $ALL clicks.ndjson >expected
        ewindow --combine --to ndjson part-*.csv | diff expected -
        # shellcheck disable=SC2086
        ewindow -t ts -k shop $windows -a $ALL clicks.ndjson >expected
        ewindow --combine -k shop --partial part-*.csv | ewindow --combine --to ndjson | diff expected -
        rm part-*.csv
    done
}

@test "--combine can choose aggregates, drop every key, and widen tumbling windows" {
    ewindow -t ts -k shop --tumble 1m -a count,median:amount,sum:amount --partial clicks.csv >partial
    ewindow -t ts --tumble 2m -a m=mean:amount,p10:amount clicks.csv >expected
    ewindow --combine -k '' --tumble 2m -a m=mean:amount,p10:amount partial | diff expected -
    ewindow --combine -k '' --tumble 2m -a m=mean:amount,p10:amount --partial partial | ewindow --combine | diff expected -
    fails 2 max:amount -- ewindow --combine -a max:amount partial
    fails 1 'does not lie within' -- ewindow --combine --tumble 90s partial
}

@test "--combine refuses what does not belong together, is damaged, or is newer" {
    ewindow -t ts --tumble 1m --partial clicks.csv >minutes
    ewindow -t ts --session 1m --partial clicks.csv >sessions
    ewindow -t ts --tumble 1m -a sum:amount --partial clicks.csv >sums
    fails 1 sessions:2 '--session 1m' -- ewindow --combine minutes sessions
    fails 1 sums:2 'other aggregates' -- ewindow --combine minutes sums
    fails 1 _partial -- ewindow --combine clicks.csv
    fails 1 stdin:3 damaged -- ewindow --combine < <(sed -E '3s/(v1:.{20})./\1\//' minutes)
    fails 1 'newer etide' -- ewindow --combine < <(sed s/v1:/v2:/ minutes)
}

@test "partial results stored in format 1 still combine" {
    ewindow -t ts -k shop --session 20s -a $ALL clicks.ndjson >expected
    ewindow --combine "$ROOT/tests/stored/partial-v1.ndjson" | diff expected -
}

@test "a percentile is exact wherever its values stop fitting in a word" {
    local -a values=(2.5 -1 288230376151711740 0.125 1e3 0.0000000000000000001 2.50)
    local turn
    for turn in "${!values[@]}"; do
        rows v "${values[@]:turn}" "${values[@]:0:turn}" >in.csv
        ewindow -a p0:v,p25:v,median:v,p75:v,p100:v in.csv | tail -1 |
            same -1,0.06250000000000000005,2.5,501.25,288230376151711740
    done
    rows v 2.50 -1.25 2.5 7.125 2.5 | ewindow -a p0:v,p40:v,p90:v | tail -1 | same -1.25,2.5,5.275
}

@test "a sliding distinct counts each window's own values, however records come into its panes" {
    # Values change over time, so that old ones leave. Some records join panes that have been counted.
    awk 'BEGIN { print "t,v"
        for (i = 0; i < 6000; i++) {
            t = int(i / 10) + 100 - (i % 23 ? 0 : i % 9)
            if (t % 50 != 7 || i % 23 == 0) print t "," (i % 3 ? "" : "a long value ") int(i / 4) - i * 7 % 40
        } }' >in.csv
    # A record counts in those of its windows that end after the newest time before it.
    awk -F, 'NR > 1 { for (s = $1 - 19; s <= $1; s++) if (s + 20 > newest && !seen[s, $2]++) count[s]++
            if ($1 > newest) newest = $1 }
        END { for (s in count) print s "," count[s] }' in.csv | sort -n >expected.csv
    ewindow -t t --time-format s --time-output s --slide 20s --every 1s --delay 0s -a d=distinct:v -q \
        --fields window_start,d in.csv | tail -n +2 | cmp - expected.csv
}
