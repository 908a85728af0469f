#!/usr/bin/env bats
# How times are read, and how times, numbers and nested values compare.

load helpers

# instants OPTION...: the instant of each line of stdin, in UTC. Warnings go to ./said.
instants() {
    jq -Rc '{t: ., n: input_line_number}' |
        ewindow -t t -k n --tumble 1us --fields n,window_start --to csv "$@" 2>said |
        tail -n +2 | sort -n | cut -d, -f2
}

# kept CONDITION VALUE...: the values of a column v for which it holds. Warnings go to ./said.
kept() {
    rows v "${@:2}" | eselect --delimiter tab --where "$1" 2>said | tail -n +2
}

@test "--input-tz settles an abbreviation, and with it a repeated hour" {
    rows '2026-03-02 09:00 CST' | instants --input-tz Asia/Shanghai | same 2026-03-02T01:00:00.000Z
    rows '2026-03-02 09:00 CST' | instants --input-tz +08:00 | same 2026-03-02T01:00:00.000Z
    rows '2026-07-02 09:00 IST' | instants --input-tz Asia/Kolkata | same 2026-07-02T03:30:00.000Z
    rows '2026-07-02 09:00 IST' | instants --input-tz Europe/Dublin | same 2026-07-02T08:00:00.000Z
    rows '02/07/2026 09:00 BST' | instants --input-tz Europe/London --time-format '%d/%m/%Y %H:%M %Z' |
        same 2026-07-02T08:00:00.000Z
    rows '2026-10-25 02:30 CEST' '2026-10-25 02:30 CET' 'Sun Oct 25 02:30:00 CET 2026' |
        instants --input-tz Europe/Paris | same 2026-10-25T0{0,1,1}:30:00.000Z
    same <said
}

@test "no part of a pattern is read and then ignored" {
    rows 'Sun 2026-060' 'Thu 2026-365' | instants --time-format '%a %Y-%j' | same 2026-{03-01,12-31}T00:00:00.000Z
    rows '060 10:00 CET 2024' | instants --time-format '%j %H:%M %#Z %Y' | same 2024-02-29T09:00:00.000Z
    rows '2026-03-02 12:30 AM +0100' '2026-03-02 12:30 PM +0100' '2026-03-02 13:30 PM +0100' |
        instants --time-format '%F %H:%M %p %-z' | same 2026-03-0{1T23,2T11,2T12}:30:00.000Z
    rows 2026-09-1 | instants --time-format %Y-%W-%u | same 2026-03-02T00:00:00.000Z
    rows '2026-03-02 W10' | instants --time-format '%F W%V' | same 2026-03-02T00:00:00.000Z
    fails 1 'is not a time' -- ewatermark -t t --time-format %Y-%j <<<'{"t":"2026-366"}'
    fails 2 'does not name a day' -- ewatermark -t t --time-format %Y-W%V-%u <<<'{"t":"2026-W10-1"}'
    fails 2 'does not name a day' -- ewatermark -t t --time-format %Y-%W <<<'{"t":"2026-09"}'
    rows '2026-09-1 03:00 PM' | instants --time-format '%Y-%W-%u %I:%M %p' | same 2026-03-02T15:00:00.000Z
    rows '2026 03:00 PM 09-1' | instants --time-format '%Y %I:%M %p %W-%u' | same 2026-03-02T15:00:00.000Z
    fails 2 'does not name a day' -- ewatermark -t t --time-format '%a %I:%M %p %Y-%W' <<<'{"t":"Mon 03:00 PM 2026-09"}'
    fails 2 'does not name a day' -- ewatermark -t t --time-format '%W-%u %I:%M %p %Y' <<<'{"t":"09-1 03:00 PM 2026"}'
}

@test "an abbreviation with several meanings names --input-tz" {
    rows '2026-03-02 09:00 CST' | instants | same 2026-03-02T15:00:00.000Z
    grep -q 'stdin:1: .*--input-tz' said
    rows 'Mon, 2 Mar 2026 09:00 CST' '2026-03-02 10:00 EST' | instants | same 2026-03-02T15:00:00.000Z{,}
    same <said
    rows t '2026-03-02 09:00 IST' | fails 1 IST --input-tz -- ewindow -t t --tumble 1h
    rows t '2026-03-02 09:00 IST' | fails 0 'compared as text' --input-tz -- ewindow -a max:t
}

@test "a repeated or skipped local time warns once" {
    rows '2026-10-25 02:30:00' '2026-10-25 02:31:00' '2026-03-29 02:30' | instants --input-tz Europe/Paris |
        same 2026-10-25T00:3{0,1}:00.000Z 2026-03-29T01:30:00.000Z
    grep -o 'stdin:.\|occurs twice\|never occurred' said | same stdin:1 'occurs twice' stdin:3 'never occurred'
    rows '2026-10-25 01:59:59' '2026-10-25 03:00:00' | instants --input-tz Europe/Paris >/dev/null
    same <said
    rows t '2026-10-25 02:30:00' |
        fails 0 'occurs twice' -- etable append t --schema 't timestamp' --input-tz Europe/Paris
}

@test "Go's and Microsoft's times need no pattern" {
    rows '2026-03-02 10:00:00 +0100 CET m=+0.004' '2026-03-02 13:00:00 +0400 +04 m=-1.5' \
        '/Date(1772442000000)/' '\/Date(1772442000000-0700)\/' '2026-03-02 10:00:00.0000000 +01:00' \
        'Mon Mar  2 09:00:00 2026' | instants | uniq -c | xargs | same '6 2026-03-02T09:00:00.000Z'
    rows 'Mar  2 2026  9:00:01:123PM' '02 Mar 2026 21:00:01:123' | instants | uniq | same 2026-03-02T21:00:01.123Z
    rows '/Date(-1)/' | instants | same 1969-12-31T23:59:59.999Z
    rows $(((1772442000 + 62135596800) * 10 ** 7 + 10)) | instants --time-format ticks |
        same 2026-03-02T09:00:00.000001Z
    rows $(((1772442000 + 11644473600) * 10 ** 7)) | instants --time-format filetime |
        same 2026-03-02T09:00:00.000Z
}

@test "a field all of whose numbers may be dates or ticks is refused" {
    rows t 2026030209 2026030210 >hours.csv
    fails 1 hours.csv:2 "--time-format '%Y%m%d%H'" -- ewindow -t t --tumble 1d hours.csv
    fails 1 --time-format -- etable append t --schema 't timestamp' hours.csv
    rows t 2026-03-02 | fails 1 --right-time-format -- easof-join -t t -w hours.csv
    fails 0 --time-format -- eselect --where "t < '2027-01-01'" hours.csv
    eselect --where "t < '2026-03-02 10:00'" --time-format %Y%m%d%H hours.csv | same t 2026030209
    rows t 639080388000000000 | fails 1 "'ticks'" -- ewindow -t t --tumble 1d
    rows t 134169156000000000 | fails 1 "'filetime'" -- ewindow -t t --tumble 1d
    rows t 20260302090000123 | fails 1 '%S%f' -- ewindow -t t --tumble 1d
}

@test "epoch times that spell a date now and then are read without a word" {
    { echo t && seq 2026030200 2026030230; } >epochs.csv
    for size in 16 100000; do
        ETIDE_BLOCK_SIZE=$size ewindow -j 3 -t t --where "t > '2030-01-01'" --tumble 1y --fields count epochs.csv 2>&1 |
            same count 31
    done
    rows 1772010112 | instants | same "$(date -ud @1772010112 +%FT%T.000Z)"
    same <said
}

@test "far times compare exactly in expressions, min, max and --order" {
    local times=(-infinity '0044-03-15 BC' 0001-01-01 1500-06-01 2026-01-01 2999-12-31
        9999-12-31T23:59:59.999999Z 9999-12-31T22:59:59.9999999-01:00 +10000-01-01 infinity) i
    for ((i = 1; i < ${#times[@]}; i++)); do
        kept "v < '${times[i]}'" "${times[@]}" | same "${times[@]:0:i}"
        rows k,v "1,${times[i]}" "1,${times[i - 1]}" >pair.csv
        ededup-upsert -k k --order v pair.csv | same k,v "1,${times[i]}"
        ewindow -a min:v,max:v pair.csv | same v_min,v_max "${times[i - 1]},${times[i]}"
    done
    kept "date(v) = '9999-12-31'" 9999-12-3{0,1}T10:00:00Z | same 9999-12-31T10:00:00Z
    rows v 9999-07-01T10:00:00Z | eselect --tz Europe/Paris --where "v = '9999-07-01 12:00'" |
        same v 9999-07-01T10:00:00Z
}

@test "far times compare exactly in tables, joins, ediff and SQL" {
    for day in 2999-12-31 3000-01-01 9999-12-31; do rows d $day | etable append t --schema 'd date'; done
    etable read t --where "d > '2999-12-31' and d < '9999-12-31'" --to csv | same d 3000-01-01
    rows valid_from,x 1500-01-01,b 0001-01-01,a 9999-01-01,d 2600-01-01,c >right.csv
    rows t 2026-01-01 >left.csv
    easof-join -t t -w right.csv --take x left.csv | same t,x 2026-01-01,b
    easof-join -t t -w right.csv --take x --direction forward left.csv | same t,x 2026-01-01,c
    easof-join -t t -w right.csv --take x --direction nearest left.csv | same t,x 2026-01-01,b
    rows t 2261-01-01 | easof-join -q -t t -w right.csv --take x --within 9999d --direction forward |
        same t,x 2261-01-01,
    rows k,d 1,9999-12-31 >old.csv
    rows k,d 1,9999-12-31T00:00:00Z | ediff -k k --check old.csv - >/dev/null
    rows k,d 1,2999-12-31 | fails 3 '1 differing' -- ediff -k k --check old.csv -
    emetric sql shops.yaml clicks --until 2999-01-01 | grep -F "< TIMESTAMPTZ '2999-01-01T00:00:00.000Z'"
}

@test "a time or number that is compared with other text is not passed over" {
    rows v 2026-01-01T10:00:01Z >time.csv
    fails 1 'time.csv:2: v:' '"09:30"' -- eselect --where "v between '09:30' and '16:00'" time.csv
    etable append t --schema 'v string' time.csv
    fails 1 '"16:00"' -- etable delete t --where "v > '16:00'"
    while IFS='|' read -r condition value; do
        kept "$condition" "$value" >/dev/null
        grep -F 'stdin:2: ' said
    done <<'CASES'
v > 'yesterday'|2026-01-01
v = '09:30'|2026-01-01T09:30:00Z
v = '2026-03-04'|03/04/2026
v > '01/02/2026'|03/04/2025
v > '1,000'|5
v in ('$5', 'five')|5
v > '900'|1,200
v = '1.5'|1.50
v < '16:00'|9:30
CASES
}

@test "ordinary comparisons with text stay silent" {
    kept "v >= '2026-03'" 2026-0{2,3}-05 | same 2026-03-05
    same <said
    kept "v < 'M'" 12 2026-01-01 Ann Zoe | same 12 2026-01-01 Ann
    same <said
    kept "v = 'B7'" 12 A1 | same
    same <said
    kept "v <> 'n/a' and nullif(v, '-') in ('none', '2')" 1 2 | same 2
    same <said
    kept "lower(v) = 'été' and upper(v) = 'ÉTÉ'" Été Ete | same Été
}

@test "objects and arrays compare by value" {
    rows '{"id":1,"a":{"x":[1,{"p":"é/","q":null}],"y":2}}' >old.ndjson
    rows '{"id":1,"a":{ "y":0, "y":2, "x":[1, {"q":null,"p":"\u00e9\/"}] }}' >new.ndjson
    ediff -k id old.ndjson new.ndjson | same
    eselect --to csv new.ndjson | ediff -k a old.ndjson - | same
    ewindow -k a -a count,distinct:a --fields count,a_distinct old.ndjson new.ndjson | same '{"count":2,"a_distinct":1}'
    ededup-upsert -k id --changes --fields _op old.ndjson new.ndjson | same '{"_op":"c"}'
    ejoin -k id,a --how semi --fields id -w old.ndjson new.ndjson | same '{"id":1}'
    rows '{"a":{"x":1,"y":2},"b":{"y":2.0,"x":1}}' '{"a":[1,2],"b":[2,1]}' '{"a":[1],"b":["1"]}' \
        '{"a":{"x":1},"b":{"y":1}}' '{"a":"[1, 2]","b":"[1,2]"}' |
        eselect --set 'same=a = b' | jq .same | same true false false false false
    sed 's/"y":2/"y":2.001/' new.ndjson >near.ndjson
    fails 3 '1 differing' -- ediff -k id --check old.ndjson near.ndjson
    ediff -k id --check --tolerance 0.01 old.ndjson near.ndjson >/dev/null
}

@test "nested keys and far versions in a state of format 1 carry on" {
    cp -r "$ROOT"/tests/stored/values-v1/* .
    rows '{"k":{"a":2,"b":1},"v":"2999-01-01","x":"new"}' '{"k":"far","v":"2600-01-01","x":"new"}' \
        '{"k":"gone","v":"9999-12-31","x":"new"}' |
        ededup-upsert -k k --order v --state far --batch 2 | jq -r .x | same old new new
    rows '{"k":1,"v":"2026-03-02 08:30:00 +0000 UTC m=+9.5","x":"new"}' \
        '{"k":2,"v":"2026-03-02 09:30:00 +0200 EET m=+0.5","x":"new"}' |
        ededup-upsert -k k --order v --merge partial --state go --batch 2 | jq -r .x | same new old
    rows '{"k":{"a":2,"b":1},"t":2,"d":"3000-01-01","n":[1,2]}' |
        window -k k --tumble 1m --delay 1m -a count,max:d,min:d,distinct:n --state window --batch 2 --flush |
        jq -c '[.count, .d_max, .d_min, .n_distinct]' | same '[2,"3000-01-01","2999-01-01",1]'
    rows '{"k":{"b":1,"a":2},"t":1,"n":{"y":1,"x":2}}' |
        ededup-upsert -k k -t t --time-format s --history --state history --batch 2 | same
}

@test "a salt plan places an object by value, unless it is from the first release" {
    printf '{"k":{"z":%s,"a":2}}\n' 1 2 3 4 >one.ndjson
    jq -Sc . one.ndjson >other.ndjson
    esalt -k k -n 64 --save-plan plan.json one.ndjson | jq ._partition >expected
    esalt --plan plan.json other.ndjson | jq ._partition | diff expected -
    # These are the partitions that the release which made the plan gave.
    esalt --plan "$ROOT/tests/stored/values-v1/plan.json" one.ndjson 2>said | jq ._partition | xargs | same '3 3 2 2'
    grep -q 'by their spelling' said
}

@test "an outgrown plan, a full join on salts and an empty available_at warn" {
    { echo k && seq 1000; } | esalt -k k -n 4 --save-plan plan.json >salted.csv
    { echo k && seq 1000 | sed 's/.*/7/'; } | fails 0 '1,000 of 1,000' -- esalt --plan plan.json
    fails 0 --replicate -- ejoin -k k,_salt --how full -w salted.csv salted.csv
    rows valid_from,available_at 2026-01-01, 2026-01-02,2026-01-02 >right.csv
    rows t 2026-02-01 | fails 0 right.csv:2 --available-at -- easof-join -t t -w right.csv
}
