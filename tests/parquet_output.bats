#!/usr/bin/env bats
# Writing Parquet. tests/interop/outputs.bats has other programs read it.

load helpers

@test "rows come back as they went in, by the file's name or by --to" {
    rows '{"n":1,"x":0.5,"s":"é\n","b":true,"o":{"a":[1]}}' '{"n":null,"x":-2.25,"s":"","b":false,"o":[]}' >in
    eselect -o named.parquet in
    eselect --to parquet in | cat >piped
    cmp named.parquet piped
    etable read named.parquet | diff in -
}

@test "any row may add a column or widen an inferred type, and nothing is rounded" {
    (seq 20000 | sed 's/.*/{"a":&,"b":&}/' && echo '{"a":0.5,"b":123456789012345678901,"c":"x"}') >in
    eselect --memory 1M -o out.parquet in
    etable read out.parquet | sed -n '1p;$p' |
        same '{"a":1.0,"b":1,"c":null}' '{"a":0.5,"b":123456789012345678901,"c":"x"}'
}

@test "with stated types it streams, in row groups that fit --memory" {
    seq 60000 | sed 's/.*/{"a":&,"b":"text &"}/' >in
    eselect --memory 1M --schema 'a long, b string' -o out.parquet in
    etable read out.parquet | cmp in -
    start_live eselect --memory 1M --schema 'a long, b string' --to parquet
    cat in >&7
    eventually test -s out
    end_live
    cmp out out.parquet
    echo '{"a":1,"c":2}' | fails 1 stdin:1 '"c"' --schema -- eselect --schema 'a long, b string' -o out.parquet in -
}

@test "--schema may name only some columns, and the order stays the output's" {
    rows a,b,c 1,2,3 | eselect --schema 'C decimal(5,2), a int' -o out.parquet
    etable read out.parquet | same '{"a":1,"b":"2","c":3.00}'
}

@test "--schema has the types that only files can store" {
    rows '{"u":18446744073709551615,"t":"24:00:00.000","n":"2026-03-02T09:00:00.123456789Z","i":"00112233-4455-6677-8899-aabbccddeeff"}' \
        '{"u":0,"t":"13:45:00.000001","n":null,"i":null}' >in
    eselect --schema 'u ubigint, t time, n timestamp_ns, i uuid' -o out.parquet in
    etable read out.parquet | diff in -
    for misfit in 'u ubigint:-1' 'u uuid:"0011"' 'u time:"25:00:00"' 'u time:"01:00:00.0000001"' 'u int not null:null'; do
        echo "{\"u\":${misfit#*:}}" | fails 1 stdin:1 --schema -- eselect --schema "${misfit%%:*}" -o out.parquet
    done
}

@test "mistakes in --schema are named" {
    fails 2 --schema Parquet -- eselect --schema 'id long' clicks.csv
    fails 2 --schema '"lonng"' -- eselect --schema 'id lonng' -o out.parquet clicks.csv
    fails 2 --schema twice -- eselect --schema 'id long, id int' -o out.parquet clicks.csv
    fails 1 --schema '"amount"' -- eselect --schema 'amont double' -o out.parquet clicks.ndjson
    fails 2 --schema '"count"' -- ewindow --schema 'cuont int' -o out.parquet clicks.csv
    [[ ! -e out.parquet ]]
    echo '{"a":1}' | fails 0 --schema '"coupon"' -- eselect --schema 'coupon date' -o out.parquet
    etable read out.parquet | same '{"a":1,"coupon":null}'
}

@test "computed times are timestamps, whatever --time-output and --tz say" {
    for options in '' '--time-output ms' '--time-output s --tz Asia/Tokyo' '--tz Asia/Tokyo'; do
        read -ra style <<<"$options"
        events 90 | ewindow -t t --time-format s --tumble 1m "${style[@]}" -o out.parquet
        etable read out.parquet --time-output s | same '{"window_start":60,"window_end":120,"count":1}'
        events 90 | ewatermark -t t --time-format s --delay 5s --fields _watermark "${style[@]}" -o out.parquet
        etable read out.parquet --time-output s | same '{"_watermark":85}'
        events 90 | ededup-upsert -k k -t t --time-format s --scd2 --fields valid_from,valid_to "${style[@]}" -o out.parquet
        etable read out.parquet --time-output s | same '{"valid_from":90,"valid_to":null}'
    done
    emetric query shops.yaml visitors --grain day --time-output ms --fields window_start -o out.parquet
    etable read out.parquet | same '{"window_start":"2026-03-02T00:00:00.000Z"}'
    events 90.000000001 | ewatermark -t t --time-format s --fields _watermark -o out.parquet
    etable read out.parquet --time-output ns | same '{"_watermark":90000000001}'
}

@test "a value that does not fit is a bad record, and the counters add up" {
    rows '{"k":"a","v":1}' '{"k":"b","v":1.5}' '{"k":"c","v":3}' >in
    echo old >out.parquet
    fails 1 in:2 '"1.5"' --schema --rejects -- eselect --schema 'v long' -o out.parquet in
    same old <out.parquet
    for sort in '' --sort=k; do
        eselect -q --schema 'v long' ${sort:+"$sort"} --rejects bad --stats stats -o out.parquet in
        etable read out.parquet | diff <(sed 2d in) -
        jq -r .raw bad | same '{"k":"b","v":1.5}'
        jq -c '[.records_in, .used, .rejected, .records_out]' stats | same '[3,2,1,2]'
    done
    fails 0 '1 rows' -- ewindow -k k -a v=sum:v --schema 'v long' --rejects bad --stats stats -o out.parquet in
    jq -c '[.file, .line, .raw]' bad | same '["out.parquet",2,"{\"k\":\"b\",\"v\":1.5}"]'
    jq -c '[.records_in, .used, .rejected, .rejected_rows, .records_out]' stats | same '[3,3,0,1,2]'
    fails 1 'every row was bad' -- ewindow -a v=sum:v --schema 'v long' --rejects bad -o out.parquet in
    fails 1 'every record was bad' -- eselect --schema 'k long' --rejects bad -o out.parquet in
}

@test "a record that a join makes many unfit rows of is rejected once" {
    rows k,w a,1 a,2 a,3 b,4 >right
    rows k,v a,x b,1 | ejoin -q -k k -w right --schema 'v long' --rejects bad --stats stats -o out.parquet
    jq -c '[.records_in, .used, .rejected, .rejected_rows, .records_out]' stats | same '[6,5,1,2,1]'
}

@test "with no rows it is still a file with its columns, but empty input erases nothing" {
    eselect --where 'id < 0' --rename cost=amount --drop ts,received -o out.parquet clicks.csv
    etable read out.parquet --to csv | same id,user,shop,page,cost
    ewindow -k shop --where 'id < 0' -o out.parquet clicks.ndjson
    etable read out.parquet --to csv | same shop,count
    eselect -o out.parquet </dev/null
    etable read out.parquet | same
    eselect -o out.parquet clicks.csv
    fails 1 --allow-empty -- eselect -o out.parquet </dev/null
}

@test "nothing but Parquet is written under that name" {
    job=(ewindow -t ts --tumble 1m --delay 1s clicks.csv)
    for options in --late=x.parquet --rejects=x.parquet --stats=x.parquet --plot=x.parquet '--to csv -o x.parquet' -ox.parquet.gz; do
        # shellcheck disable=SC2086
        fails 2 x.parquet -- "${job[@]}" $options
    done
    fails 2 x.parquet -- emetric sql shops.yaml visitors -o x.parquet
    find . -name 'x.*' | same
    script -qec 'eselect --to parquet clicks.csv' /dev/null >shown </dev/null || (($? == 2))
    grep -q terminal shown
}

@test "--split writes Parquet parts" {
    esalt -k shop -n 2 --split parts --to parquet clicks.ndjson
    for part in parts/*.parquet; do etable read "$part"; done | jq .id | sort -n | diff <(seq 120) -
}

@test "what --null names is null in Parquet, whatever the input's format" {
    rows '{"id":1,"n":"NA"}' '{"id":2,"n":-999}' '{"id":3,"n":5}' >in.ndjson
    eselect --to csv in.ndjson | eselect --null NA --null -999 --to parquet | eselect --to csv | same id,n 1, 2, 3,5
    eselect --null NA --null -999 in.ndjson -o out.parquet
    eselect out.parquet | same '{"id":1,"n":null}' '{"id":2,"n":null}' '{"id":3,"n":5}'
    eselect --null 5 --to parquet out.parquet | ewindow -a count:n | same '{"n_count":0}'
    ededup-upsert -k id --null NA --null -999 --into rows.parquet in.ndjson
    eselect rows.parquet | same '{"id":1,"n":null}' '{"id":2,"n":null}' '{"id":3,"n":5}'
}

@test "what --null names is null in a column that a path picks, and stays elsewhere in an object" {
    rows '{"a":{"b":"NA","c":{"d":-999},"e":"NA"}}' '{"a":{"b":1,"c":{"d":2},"e":"x"}}' >in
    eselect --null NA --null -999 --fields a.b,a.c.d in -o out.parquet
    eselect out.parquet | same '{"a.b":null,"a.c.d":null}' '{"a.b":1,"a.c.d":2}'
    eselect --null NA --rename b=a.b in -o out.parquet
    eselect --fields b,a.e out.parquet | same '{"b":null,"a.e":"NA"}' '{"b":1,"a.e":"x"}'
}
