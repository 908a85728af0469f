#!/usr/bin/env bats
# A table's columns: what is inferred, what fits, and what is refused.

load helpers

schema() {
    etable info "${1:-t}" | jq -r .schema
}

@test "types are inferred from the whole first batch, and lose nothing" {
    rows '{"n":1,"x":1,"big":1,"fine":0.5,"s":"007","b":true,"o":{"a":[19.90]}}' \
        '{"n":-9223372036854775808,"x":2.5,"big":9223372036854775808,"fine":0.12345678901234567891,"late":"é\n"}' |
        etable append t
    schema | same 'n long, x double, big decimal(38,0), fine decimal(38,20), s string, b boolean, o json, late string'
    etable read t | same \
        '{"n":1,"x":1.0,"big":1,"fine":0.50000000000000000000,"s":"007","b":true,"o":{"a":[19.90]},"late":null}' \
        '{"n":-9223372036854775808,"x":2.5,"big":9223372036854775808,"fine":0.12345678901234567891,"s":null,"b":null,"o":null,"late":"é\n"}'
}

@test "CSV is text unless it is declared, so 007 and 19.90 survive" {
    rows zip,price,note '007,19.90,""' '8,,"a,""b"""' >in.csv
    etable append t in.csv
    etable read t --to csv | cmp - in.csv
    fails 1 'in.csv:2: zip: "007"' 'leading zero' -- etable append u --schema 'zip int' --add-columns in.csv
    head -1 in.csv | etable append v
    schema v | same 'zip string, price string, note string'
}

@test "declared types take any usual spelling, and give one back" {
    printf 'At;Amount;ok;day;tags\n2026-03-02 10:00:00+01:00;12,5;yes;9999-12-31;"[1,null]"\n' |
        etable append t --schema 'at timestamp, amount decimal(12,2), ok bool, day date, tags array<int>'
    etable read t | same '{"at":"2026-03-02T09:00:00.000Z","amount":12.50,"ok":true,"day":"9999-12-31","tags":[1,null]}'
    etable read t --fields at --tz Asia/Tokyo | same '{"at":"2026-03-02T18:00:00.000+09:00"}'
}

@test "a value that does not fit is a bad record, never rounded or nulled" {
    etable append t --schema 'n int, d decimal(4,2), x double, at timestamp, day date, s string, k long not null' </dev/null
    for field in '"n":1.5' '"n":2147483648' '"n":"n/a"' '"n":true' '"d":0.001' '"d":100' '"x":9007199254740993' '"k":null' \
        '"at":"2026-03-02T09:00:00.0000001Z"' '"at":"soon"' '"day":"2026-03-02T09:00:00Z"' '"s":{}' '"new":1' '"S":"a","s":"b"'; do
        echo "{\"k\":1,$field}"
    done >bad.ndjson
    (cat bad.ndjson && echo '{"k":1,"n":"2.0","new":null}') >in.ndjson
    fails 1 'in.ndjson:1: n: "1.5"' integer rounded --rejects -- etable append t in.ndjson
    etable append t --rejects rejects in.ndjson
    jq -r .raw rejects | cmp - bad.ndjson
    etable read t --fields k,n | same '{"k":1,"n":2}'
}

@test "a new column needs a flag, and is null in the old rows" {
    echo '{"id":1}' | etable append t
    echo '{"id":2,"note":7}' >in
    fails 1 'in:1' '"note"' --add-columns -- etable append t in
    fails 1 '"note"' --add-columns -- etable append t --schema 'note int' in
    etable append t --add-columns --schema 'note int' in
    schema | same 'id long, note integer'
    etable read t --to csv | same id,note 1, 2,7
    etable read t --snapshot 0 | same '{"id":1}'
    etable append t --fields id --set note=0 --null 2 in
    etable read t --where 'id is null' | same '{"id":null,"note":null}'
}

@test "--schema and --partition-by may be repeated on every run, but not changed" {
    for _ in 1 2; do etable append t --schema 'id int, item text, stock long' --partition-by ITEM monday.csv; done
    fails 1 '"id" is integer, not long' -- etable append t --schema 'id long' monday.csv
    fails 1 --partition-by -- etable append t --partition-by id monday.csv
    fails 2 '"timestmap"' '"timestamp"' -- etable append u --schema 'at timestmap' monday.csv
    fails 1 '"itme"' '"item"' -- etable append u --partition-by itme monday.csv
    fails 1 'not in --partition-by' -- etable append u --partition-by id,item,stock monday.csv
    fails 1 'more than one column' -- etable append u --schema 'a int, A int' monday.csv
    [[ ! -e u ]]
}

@test "a partition's value stays text, and its files stay in the table" {
    jq -nc '("../..", "/x", "a b%20=c", "-rf", "é", "x" * 400, null, "__HIVE_DEFAULT_PARTITION__") | {p: ., n: 1}' >in
    etable append deep/t --partition-by p in
    etable read deep/t | cmp - in
    find . -name '*.parquet' -printf '%d\n' | sort -u | same 4
    echo '{"p":"","n":1}' | fails 1 'stdin:1: p: empty text' -- etable append deep/t
}

@test "changes are refused as new rows, and _op is never stored" {
    ediff -k id monday.csv tuesday.csv >changes.csv
    for verb in append replace; do fails 1 _op --ignore-op -- etable $verb t changes.csv; done
    etable append t --ignore-op changes.csv
    schema | same 'id string, item string, stock string'
}

@test "no records and no schema make no table" {
    fails 0 'no table was made' -- etable append t </dev/null
    fails 1 'no table here' -- etable read t
    echo '{"a":null}' | fails 0 '"a"' 'the type is string' -- etable append t
}

# amend FILTER: changes the first commit.
amend() {
    rm -rf t
    etable append t monday.csv
    jq -c "$1" t/_delta_log/*0.json >commit
    cp commit t/_delta_log/*0.json
}

@test "a feature that we lack is refused by name, for reading or just for writing" {
    amend 'if .protocol then .protocol = {minReaderVersion: 3, minWriterVersion: 7, readerFeatures: ["catalogManaged"]} else . end'
    fails 1 '"catalogManaged"' -- etable read t
    amend '(.protocol | values | .minReaderVersion) = 2 | (.metaData | values | .configuration["delta.columnMapping.mode"]) = "name"'
    fails 1 '"columnMapping"' -- etable read t
    amend 'if .protocol then .protocol = {minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ["rowTracking"]} else . end'
    etable read t --to csv | cmp - monday.csv
    for verb in append compact expire; do fails 1 '"rowTracking"' -- etable $verb t </dev/null; done
    amend 'if .metaData then .metaData.schemaString |= sub("{}"; "{\"delta.invariants\":\"x\"}") else . end'
    fails 1 'invariant of "id"' -- etable append t monday.csv
    amend 'if .metaData then .metaData.configuration["delta.appendOnly"] = "true" else . end'
    fails 1 appendOnly -- etable delete t --where 'id = 1'
    etable append t monday.csv
    etable compact t
    etable info t --fields files,rows --to csv | same files,rows 1,6
}

@test "a decimal comma becomes a point even in a string, and an idle --time-format is pointed out" {
    printf 'price;day\n4,10;02.03.2026\n' | fails 0 '--time-format has no effect' -- etable append t --time-format %d.%m.%Y
    etable read t | same '{"price":"4.10","day":"02.03.2026"}'
}

# auto TYPE CELL...: the type of a CSV column with these cells.
auto() {
    rm -rf t
    (echo x,y && printf '%s,\n' "${@:2}") | etable append t --schema auto --fields x
    schema | same "x $1"
}

@test "--schema auto types a CSV column only if that keeps every value" {
    auto long 1 -20 '' 9223372036854775807
    auto 'decimal(38,0)' 1 9223372036854775808
    auto 'decimal(18,2)' 19.90 5 -0.1
    etable read t --to csv | same x 19.90 5.00 -0.10
    auto 'decimal(38,20)' 0.12345678901234567891
    auto double 1.5e-7 2
    auto double 1e3 2.5
    auto string 1e3 2 2>warning
    grep -q '1e3 in "x" may be numbers or codes' warning
    auto boolean true FALSE
    auto date 2026-03-02 9999-12-31
    auto timestamp_ntz '2026-03-02 09:00' 2026-03-02T09:00:00.123456
    auto timestamp 2026-03-02T10:00:00+01:00 '2026-03-02 04:00:00-05' 2026-03-02T09:00:00Z
    etable read t --to csv | uniq | same x 2026-03-02T09:00:00.000Z
    for cells in '7 007' +4930123 12E3 -0 '1 n/a' '1 true' "1$(printf %038d 0)" '1.5e-7 0.12345678901234567891' \
        2026-02-30 03/02/2026 '2026-03-02 2026-03-02T09:00:00' '2026-03-02T09:00:00 2026-03-02T09:00:00Z' \
        2026-03-02T09:00:00.123456789Z 2016-12-31T23:59:60Z; do
        read -ra words <<<"$cells"
        auto string "${words[@]}"
        etable read t --to csv | same x "${words[@]}"
    done
}

@test "--schema auto follows the options for times, types only times in JSON, and only new columns" {
    printf 'day;price;at\n02.03.2026;4,10;2026-03-02 10:00:00\n' |
        etable append t --schema auto --time-format %d.%m.%Y --input-tz Europe/Berlin
    etable read t | same '{"day":"2026-03-02","price":4.10,"at":"2026-03-02T09:00:00.000Z"}'
    echo '{"price":1,"n":"12","b":"true","on":"2026-03-02"}' | etable append t --schema auto --add-columns
    schema | same 'day date, price decimal(18,2), at timestamp, n string, b string, on date'
}
