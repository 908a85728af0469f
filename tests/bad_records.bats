#!/usr/bin/env bats
# Bad records: what is said, and what is kept.

load helpers

@test "a bad record gives file, line, field, value and fix, and leaves the output as it was" {
    echo old >out.csv
    printf 'ts,note,amount\n2026-01-01,"two\nlines",1\n\n2026-01-02,x,n/a\n' >in.csv
    fails 1 'ewindow: in.csv:5: amount: "n/a"' --null -- ewindow -t ts --tumble 1d -a sum:amount -o out.csv in.csv
    same old <out.csv
    [[ -z $(find . -name '.?*') ]]
}

@test "an ambiguous or impossible time names the flag that settles it" {
    fails 1 'stdin:2: t: "03/04/2026" may be March or April' "--time-format '%m/%d/%Y' or '%d/%m/%Y'" -- \
        ewatermark -t t <<<$'t\n03/04/2026'
    fails 1 "--time-format '%d.%m.%Y %H:%M'" -- ewatermark -t t <<<$'t\n25.03.2026 10:00'
    fails 1 '"1000"' '--time-format s, ms, us or ns' -- ewatermark -t t <<<'{"t":1000}'
    fails 1 '"2026-02-30" is not a date' -- ewatermark -t t <<<'{"t":"2026-02-30"}'
    fails 1 'outside the years' -- ewatermark -t t <<<'{"t":"9999-12-31"}'
    fails 1 'stdin:1: t: has no value' -- ewatermark -t t <<<'{"t":null}'
    fails 1 'outside the years' -- ewindow -t t --tumble 100y <<<'{"t":"2261-01-01"}'
}

@test "a field that is not there gets the nearest name" {
    for file in clicks.csv clicks.ndjson; do
        fails 1 'did you mean "shop"' -- ewindow -k shpo "$file"
        fails 1 'did you mean "amount"' -- ewindow -a sum:amont "$file"
        fails 1 'did you mean "amount"' -- ewindow --where 'amuont > 1' "$file"
        fails 1 'did you mean "received"' -- ewatermark -t recieved "$file"
        fails 1 'did you mean "page"' -- ewatermark -t ts --fields id,pgae "$file"
    done
    fails 1 'did you mean "user.name"' -- ewindow -k user.nmae <<<'{"user":{"name":1}}'
    fails 0 '"discount"' -- ewindow -a sum:discount clicks.ndjson
    fails 1 '"north"' 'single quotes' -- ewindow --where 'shop = "north"' clicks.ndjson
    echo shop >older.csv
    fails 0 'older.csv: no column "amount"' -- ewindow -a sum:amount older.csv clicks.csv
}

@test "a record is checked whole, also where it is not used" {
    local text
    for text in '{"x":01}' '{"x":"\q"}' '{"x":[1,]}' '{"x":"\xff"}' '{"x":1' '{"x":1} 2' '[1]' '{"x":"\\ud80"}'; do
        printf '{"x":1}\n%b\n' "$text" >in
        fails 1 in:2: -- ewindow in
    done
    fails 1 'stdin:2:' '3 cells and the header 2' -- ewindow <<<$'a,b\n1,2,3'
    fails 1 'stdin:2: a:' 'after its closing quote' -- ewindow <<<$'a,b\n"x"y,2\n3,4'
    fails 1 'stdin:3:' 'record of 2 lines' 'never closed' -- ewindow <<<$'a,b\n1,2\n"x,2\n3,4'
    fails 1 'cut short' -- ewindow <<<'[{"a":1},'
    fails 1 'more than one column' -- ewindow -k a <<<$'a,a\n1,2'
}

@test "--rejects keeps file, line, reason and every byte, and the counts add up" {
    printf '{"v":1}\n{"v":\n{"v":"x"}\n{"v":"\xe9"}\n{"v":2}\n{"v":40}\n' >in
    ewindow -a sum:v --where 'v < 10' --rejects bad --stats stats in 2>err | same '{"v_sum":3}'
    grep -q '3 of 6 records were bad' err
    jq -r '[.file, .line, .raw] | join(" ")' bad | same 'in 2 {"v":' 'in 3 {"v":"x"}' 'in 4 {"v":"\xE9"}'
    jq -se '.[1].reason | test("not a number")' bad
    jq -r '.raw_base64 // empty' bad | base64 -d | cmp - <(printf '{"v":"\xe9"}')
    jq -e '[.records_in, .records_out, .used, .filtered, .rejected, .late] == [6, 1, 2, 1, 3, 0]' stats
}

@test "--rejects keeps a record as it was written, not as it was tidied" {
    printf 't,a,b\n1,,\nsoon,5" x\n' | mark -q --set c=1 --rejects bad >/dev/null
    jq -r .raw bad | same 'soon,5" x'
}

@test "all bad is still a failure" {
    fails 1 'every record was bad' -- ewatermark -t when --rejects bad -o out clicks.ndjson
    [[ ! -e out ]]
}

@test "changes are not counted as facts unless asked" {
    printf '{"_op":"%s"}\n' c u >in
    fails 1 in:2 --ignore-op -- ewindow --rejects bad in
    ewindow --ignore-op in | same '{"count":2}'
}

@test "an _op that is not known is never taken for a new row" {
    rows k,t,_op 1,2026-01-01,D >in
    rows k,t 1,2026-01-02 >plain
    for job in ewindow 'ededup-upsert -k k' 'ejoin -k k -w plain' 'etable append table' 'easof-join -k k -t t plain -w'; do
        # shellcheck disable=SC2086
        fails 1 'in:2: _op: "D" is not c, u or d' -- $job in
    done
}

@test "--rejects is advised only where it could be added" {
    rows v x 1 >in
    fails 1 'in:2' --rejects -- ewindow -a sum:v in
    ewindow -a sum:v --rejects bad in >out 2>said
    run ! grep -e --rejects said bad
}

@test "the limits on depth, fields, size and digits" {
    nested() { printf '{"a":%s1%s}\n' "$(printf '[%.0s' $(seq "$1"))" "$(printf ']%.0s' $(seq "$1"))"; }
    wide() { seq -f '"f%.0f":1' "$1" | paste -sd, | sed 's/.*/{&}/'; }
    nested 511 | ewindow | same '{"count":1}'
    fails 1 512 -- ewindow < <(nested 512)
    wide 65536 | ewindow | same '{"count":1}'
    fails 1 65,536 -- ewindow < <(wide 65537)
    fails 1 stdin:2 '64 MiB' -- ewindow --rejects bad < <(echo '{}' && tr '\0' x </dev/zero)
    fails 1 '"1e999999999"' limit -- ewindow -a sum:v <<<'{"v":1e999999999}'
}

@test "a message cannot control the terminal" {
    fails 1 '"\x1B[2Jx"' -- ewindow -a sum:v <<<$'v\n\e[2Jx'
}
