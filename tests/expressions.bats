#!/usr/bin/env bats
# Expressions in the tools: zones, formats, bad records, tables, lineage and SQL.

load helpers

# compute EXPR [OPTION...]: its value for each record on stdin.
compute() {
    eselect "${@:2}" --set "result=$1" --fields result --to csv | tail -n +2
}

@test "calendars follow --tz, across both changes of the clocks" {
    rows t 2026-03-28T01:30:00Z 2026-10-25T00:30:00Z 2026-10-25T01:30:00Z >t.csv
    compute 't + interval 1 day' --tz Europe/Berlin <t.csv |
        same 2026-03-29T03:30:00.000+02:00 2026-10-26T02:30:00.000+01:00 2026-10-26T02:30:00.000+01:00
    compute "date_trunc('hour', t)" --tz Europe/Berlin <t.csv |
        same 2026-03-28T02:00:00.000+01:00 2026-10-25T02:00:00.000+02:00 2026-10-25T02:00:00.000+01:00
    compute "t - date_trunc('day', t)" --tz Europe/Berlin <t.csv | same 9000 9000 12600
    compute "strftime(t, '%d %H:%M %z')" --tz America/St_Johns <t.csv |
        same '27 23:00 -02:30' '24 22:00 -02:30' '24 23:00 -02:30'
}

@test "date_trunc starts a day, a week and a month where ewindow does" {
    for pair in day:1d week:1w month:1mo; do
        ewindow -t ts --tumble "${pair#*:}" --tz Pacific/Auckland --fields window_start --to csv clicks.csv | tail -n +2 |
            diff - <(compute "date_trunc('${pair%:*}', ts)" --tz Pacific/Auckland <clicks.csv | uniq)
    done
}

@test "a time without a zone needs --input-tz, even in try_cast and strptime" {
    rows t '2026-03-02 09:00' >t.csv
    for expression in 'try_cast(t as timestamp)' "strptime(t, '%F %H:%M')" 't + interval 0 day'; do
        fails 1 't.csv:2: t: ' --input-tz -- eselect --tz Asia/Tokyo --set "x=$expression" t.csv
        compute "$expression" --tz Asia/Tokyo --input-tz Europe/Paris <t.csv | same 2026-03-02T17:00:00.000+09:00
    done
}

@test "a computed time is written as --time-output says, and is an event time in any --time-format" {
    rows t 5000 | compute "t + interval '1.5s'" --time-format ms --time-output s 2>err | same 6.5
    same <err
    rows t 02/03/2026 | ewindow --time-format %d/%m/%Y --set 't=t + interval 1 hour' -t t --tumble 1h |
        same window_start,window_end,count 2026-03-02T01:00:00.000Z,2026-03-02T02:00:00.000Z,1
    rows t 5000 | ewindow --time-format ms --time-output s --set 't=t + interval 1 minute' -t t --tumble 1m |
        same window_start,window_end,count 60,120,1
    rows t 5 7 | ewindow --time-format s --time-output ms -a 'due=max(t) + interval 1 second' 2>&1 | same due 8000
}

@test "a later expression reads a computed time as that time, in any --time-output" {
    local options=(--time-format ms --time-output s --set 'due=t + interval 1 day')
    rows t 1772442000000 >in
    compute 'date(due)' "${options[@]}" <in | same 2026-03-03
    compute 'due + 1' "${options[@]}" --where "due > '2026-03-03'" <in | same 1772528401
    ewindow "${options[@]}" --set 'copy=coalesce(due, t)' -t copy --tumble 1h -a 'last=max(day(due))' in |
        same window_start,window_end,last 1772528400,1772532000,3
    rows t 1971-01-01 | compute 'year(due)' --time-output ms --set 'due=t + interval 1 day' | same 1971
}

@test "computed text that --input-tz would make another time gets a warning" {
    local zones=(--input-tz UTC --tz Europe/Berlin) expression
    rows d,t 2026-03-02,09:30:00 >in
    for expression in 'hour(at)' "at > '2026-03-02'" "at - '2026-03-02'"; do
        fails 0 'in:2: "2026-03-02 09:30:00" is computed text' -- eselect "${zones[@]}" --set "at=d || ' ' || t" --set "x=$expression" in
    done
    compute "hour(strptime(d || ' ' || t, '%F %T'))" "${zones[@]}" <in 2>&1 | same 10
    compute "hour(d || 'T' || t || 'Z')" "${zones[@]}" <in 2>&1 | same 10
    compute "hour(d || ' ' || t)" --input-tz Europe/Berlin --tz Europe/Berlin <in 2>&1 | same 9
}

@test "--set leaves alone a field whose name only resembles the one that is set" {
    rows '{"id":1,"id.host":"a"}' '{"id":{"host":"b"}}' | compute id.host --set id=5 | same a '""'
    rows id,ID,id.host 1,2,a | compute 'ID || id.host' --set id=5 | same 2a
    rows id 1 | compute 'ID || id.host' --set "id.host='a'" --set id=5 | same 5a
}

@test "a computed value that its record cannot keep gets a warning" {
    rows a,b 1,1 >in.csv
    fails 0 'in.csv:2: d: --set has computed "0", which --null names' -- eselect --null 0 --set d=a-b in.csv
    ewindow --null 0 --set d=a-b -a count:d in.csv 2>&1 | same d_count 1
    fails 0 'in.csv:2: a: delimited text has no types' -- eselect --set a=a::varchar --to ndjson in.csv
    fails 0 'b: delimited text has no types' -- eselect --set b=b::boolean -o out.ndjson in.csv
    eselect --to ndjson --set a=a::bigint in.csv 2>&1 | eselect --set a=a::varchar 2>&1 | same '{"a":"1","b":1}'
}

@test "--set writes a record alike, whether or not one of its shape came before" {
    local json=('{"a":1,"b":2}' '{ "a":1,"b":2}' '{"a" :1,"b":2}' '{"a": 1,"b":2}' '{"a":1 ,"b":2}' '{"a":1, "b":2}'
        '{"a":1,"b":2 }' $'{"a":\t1,"b":2}' '{"\u0061":1,"b":"x y"}' '{"a":[1, 2],"b":"x y, z"}' '{"a":1,"a":2}' '{}' '{ }')
    local csv=('1,2' '"1",2' '"1,5",x y' '"a ""b"", c",' $'"a\nb",2' '5" nail,2' '"",2' '1' ' 1 ,2')
    for name in a c; do
        for record in "${json[@]}"; do
            rows "$record" "$record" | eselect -q --set "$name=1 + 1" | uniq | wc -l | same 1
        done
        for record in "${csv[@]}"; do
            rows a,b 7,8 "$record" | eselect -q --set "$name=1 + 1" | tail -n +3 |
                diff - <(rows a,b "$record" | eselect -q --set "$name=1 + 1" | tail -n +2)
        done
    done
}

@test "ewindow's late records have the fields of --set" {
    events 100::1 200::2 5::3 | window --tumble 1m --delay 0s --set 'w=v * 2' -a sum:w --late late.csv >/dev/null
    cut -d , -f 1-4 late.csv | same t,k,v,w 5,a,3,6
}

@test "now() is one instant for all records and threads" {
    before=$(date +%s)
    { echo n && seq 20000; } | ETIDE_BLOCK_SIZE=4096 compute 'floor(epoch(now()) * 1000000)' -j 4 | sort -u >instants
    [[ $(wc -l <instants) == 1 ]]
    (($(<instants) / 1000000 >= before && $(<instants) / 1000000 <= $(date +%s)))
}

@test "a bad value is a bad record, and a bad constant is a usage error" {
    rows n 4 n/a -1 9 >n.csv
    fails 1 'n.csv:3: n: "n/a" is not a number' try_cast -- eselect --set 'x=n::bigint' n.csv
    compute 'sqrt(n)' -q --rejects bad.ndjson <n.csv | same 2 3
    jq .line bad.ndjson | same 3 4
    fails 2 '--where: regexp_matches: "[a" is not a regular expression' -- eselect --where "regexp_matches(n, '[a')" n.csv
    fails 2 'did you mean "substr"' -- eselect --set 'x=subst(n, 1)' n.csv
}

@test "a runaway pattern makes a bad record, and the others go on" {
    rows s aaa "$(printf 'a%.0s' {1..80})!" b >s.csv
    fails 1 's.csv:3: s: the pattern "^(a+)+$" backtracks too much' -- eselect --where "regexp_matches(s, '^(a+)+\$')" s.csv
    compute "regexp_matches(s, '^(a+)+\$')" -q --rejects bad.ndjson <s.csv | same true false
}

@test "patterns may come from the records, more of them than are kept" {
    { echo n && seq 3000; } | ETIDE_BLOCK_SIZE=2048 compute "regexp_extract('<' || n || '>', '<(' || n || ')>', 1)" -j 3 |
        diff - <(seq 3000)
}

@test "PCRE2 is loaded only for a pattern" {
    LD_DEBUG=files eselect --where "page like '/c%'" clicks.csv 2>plain >/dev/null
    LD_DEBUG=files eselect --where "regexp_matches(page, '^/c')" clicks.csv 2>pattern >/dev/null
    grep -q 'libpcre2.*dynamically loaded' pattern
    run ! grep -E 'libpcre2|libnettle' plain
}

@test "arrays read the same from CSV, and an index in a field's name points to --set" {
    rows '{"items":[{"sku":"a"},{"sku":"b, \"c\""}]}' '{"items":[]}' >o.ndjson
    eselect --to csv o.ndjson >o.csv
    for file in o.ndjson o.csv; do
        eselect --set 'last=items[-1].sku' --set 'n=array_length(items)' --drop items --to ndjson $file |
            same '{"last":"b, \"c\"","n":2}' '{"last":null,"n":0}'
        fails 1 "--set 'NAME=items[0].sku'" -- ewindow -k 'items[0].sku' $file
    done
    eselect --fields 'items[0].sku' o.ndjson 2>&1 >/dev/null | grep -F -e "--set 'NAME=items[0].sku'"
}

@test "a table's files are pruned by computed times" {
    for day in 01 02 03; do
        rows at "2026-03-${day}T10:00:00Z" "2026-03-${day}T20:00:00Z" | etable append t --schema 'at timestamp' >/dev/null
    done
    for condition in "date_trunc('day', at) = '2026-03-02'" "at - interval '1h' between '2026-03-02' and '2026-03-02 19:00'" \
        "at::date = date '2026-03-01' + interval 1 day" "at > now() - interval 900 year and date(at) = '2026-03-02'"; do
        etable read t --where "$condition" | jq -r .at | same 2026-03-02T{10,20}:00:00.000Z
        etable read t --where "$condition" --explain | jq -r .status | sort | same pruned pruned read
    done
}

@test "lineage follows every field of a call, and the array of an element" {
    echo '{"a":"x","b":[1],"i":0,"t":"2026-03-02"}' >in.ndjson
    ETIDE_LINEAGE=events eselect --set 'c=concat(sha256(a), b[i], t::date + interval (i) day)' --fields c in.ndjson -o out.ndjson
    jq -r '.outputs[]?.facets.columnLineage.fields.c.inputFields[]?.field' events | sort -u | same a b i t
}

@test "emetric refuses what has no SQL, and rollups of what depends on the clock" {
    cat >m.yaml <<'END'
source: clicks.ndjson
time: ts
metrics:
  wait: {max: received - ts}
  carts: {count: "*", where: "regexp_matches(page, 'cart')"}
END
    emetric sql m.yaml wait | grep -F 'EXTRACT(EPOCH FROM CAST("received" AS TIMESTAMPTZ))'
    sed s/clicks/elsewhere/ m.yaml >away.yaml
    diff <(emetric sql m.yaml wait --table t) <(emetric sql away.yaml wait --table t)
    sed /^time/d m.yaml >timeless.yaml
    diff <(emetric sql m.yaml wait) <(emetric sql timeless.yaml wait)
    fails 0 'for DuckDB alone' regexp_matches -- emetric sql m.yaml carts
    sed 's/regexp_matches(page/regexp_matches(page[0]/' m.yaml >elements.yaml
    fails 2 'an element or member of a value has no SQL' -- emetric sql elements.yaml carts
    same <"$BATS_TEST_TMPDIR/stdout"
    fails 2 'name the zone' -- emetric sql m.yaml wait --grain day --tz +05:30
    emetric query m.yaml carts | jq .carts | same "$(grep -c /cart clicks.ndjson)"
    rows 'where: ts < now()' 'rollups: {all: {metrics: [wait]}}' >>m.yaml
    fails 1 'm.yaml:7' 'would go stale' -- emetric refresh m.yaml
}

@test "a computed time stays that time in a far year, and under a column's name in another case" {
    local options=(--time-format ms --time-output s) day
    rows t 1772442000000 >in
    for day in 1677-12-31 1678-01-01 2261-12-30 2261-12-31 2262-01-01 9999-12-31; do
        compute 'date(due)' "${options[@]}" --set "due='$day'::timestamp" <in | same $day
    done
    compute 'date(due)' "${options[@]}" --set 'DUE=t + interval 1 day' <in | same 2026-03-03
    ewindow "${options[@]}" --set 'DUE=t + interval 1 day' -t due --tumble 1h in |
        same window_start,window_end,count 1772528400,1772532000,1
}
