#!/usr/bin/env bats
# emetric over several sources: joins, versions, offsets, percentiles and computed dimensions.

load helpers

store() {
    cp "$ROOT"/tests/examples/store/* .
}

ask() {
    emetric query store.yaml "$@" --to csv | tail -n +2 | sed -E 's/2026-(..)-01T00:00:00.000Z,[^,]*/\1/'
}

# The names of all that would be read.
reads() {
    emetric query store.yaml "$@" --explain | jq -r 'select(.status == "read").name' | paste -sd' '
}

refresh() {
    emetric refresh store.yaml "$@" --fields rollup,action,records --to csv | tail -n +2
}

# lookup KEYS: a fact in each of three hours, joined to d.csv, which has those keys in the model too.
lookup() {
    rows t,k,v 2026-01-01T01:00:00Z,a,1 2026-01-01T02:00:00Z,a,10 2026-01-01T03:00:00Z,a,100 >f.csv
    rows sources: '  f: {source: f.csv, time: t, joins: {d: {to: d, key: k}}}' \
        "  d: {source: d.csv, key: k, dimensions: [x, kind: \"coalesce(x, 'none')\"], ${1-}}" \
        'metrics: {v: {from: f, sum: v}}' >store.yaml
}

# versions HEADER ROW...: d.csv, where @N stands for hour N of that day.
versions() {
    rows "$@" | sed -E 's/@([0-9])/2026-01-01T0\1:00:00Z/g' >d.csv
}

@test "a record is joined to the version of its own time, also along a chain" {
    store
    ask revenue --by customer.country | same DE,160.00 ES,120.00 FR,40.00
    ask revenue --where "customer.country = 'ES' or amount < 15" | same 130.00
    echo 1,2026-02-09T23:59:59Z,1.00 >>refunds.csv
    echo 1,2026-02-10T00:00:00Z,2.00 >>refunds.csv
    ask refunded --by order.customer.country | same DE,1.00 ES,22.00 FR,30.00
}

@test "a version ends at its valid_to, at a delete, and at one that fails the where" {
    lookup
    versions k,valid_from,valid_to,x a,@3,9999-12-31,new a,@2,@2,empty a,@1,@2,old
    ask v --by d.x | same new,100 old,1 ,10
    versions k,valid_from,_op,x a,@0,c,old a,@2,d,old a,@3,c,new
    ask v --by d.kind | same new,100 old,1 ,10
    lookup "where: x <> 'test'"
    versions k,valid_from,x a,@0,old a,@2,test a,@3,new a,@3,test
    ask v --by d.x | same new,100 old,1 ,10
    lookup 'valid_from: since, valid_to: till'
    versions k,since,till,x a,@0,@2,old a,@2,,new
    ask v --by d.x | same new,110 old,1
    lookup 'valid_from: none, where: valid_to is null'
    versions k,valid_from,valid_to,x a,@0,@2,old a,@2,,new
    ask v --by d.x | same new,111
}

@test "the histories that ededup-upsert writes are joined as they are" {
    lookup
    for mode in --history --scd2; do
        versions k,t,x a,@0,old a,@2,new
        ededup-upsert -k k -t t $mode d.csv -o d.csv
        ask v --by d.x | same new,110 old,1
    done
}

@test "a record with no row counts under null, with a warning, and never gets a later version" {
    lookup
    versions k,valid_from,x a,@2,new
    ask v --by d.x 2>said | same new,110 ,1
    grep -q 'for 1 of the records of f, d has no row at their time.*"a"' said
    rows k,x b,other ,null ,null >d.csv
    ask v --by d.kind 2>said | same ,111
    grep -q 'for 3 of the records' said
}

@test "so does one that falls between two versions, unless the source has left one out" {
    lookup
    versions k,valid_from,valid_to,x a,@0,@2,old a,@3,,new
    ask v --by d.x 2>said | same new,100 old,1 ,10
    grep -q 'for 1 of the records.*just before its valid_to' said
    lookup 'valid_to: none'
    ask v --by d.x 2>&1 | same new,100 old,11
    lookup "where: x <> 'test'"
    versions k,valid_from,valid_to,x a,@0,@2,old a,@2,@3,test a,@3,,new
    ask v --by d.x 2>&1 | same new,100 old,1 ,10
}

@test "a rollup warns of its records that had no row, for as long as it has them" {
    lookup
    mkdir f
    mv f.csv f/1.csv
    rows t,k,v 2026-01-02T00:00:00Z,b,1000 >f/2.csv
    rows k,x a,1 >d.csv
    sed -i 's/f.csv/f/' store.yaml
    echo 'rollups: {r: {metrics: v, by: d.x, grain: day}}' >>store.yaml
    refresh | same r,built,4
    rows t,k,v 2026-01-03T00:00:00Z,a,5 >f/3.csv
    refresh | same r,updated,1
    ask v --by d.x 2>said | same 1,116 ,1000
    grep -q 'in the rollup r, d had no row.*"b"' said
    ask v 2>&1 | same 1116
    ask v --by d.x --until 2026-01-02 2>&1 | same 1,111
    ask v --by d.x --since 2026-01-03 2>&1 | same 1,5
    rm f/2.csv
    refresh | same r,updated,0
    ask v --by d.x 2>&1 | same 1,116
}

@test "a query warns if only its options keep it from a rollup" {
    store
    refresh --null NA >/dev/null
    ask net 2>said | same 270.00
    grep -c 'rollup daily.orders was built with another --null' said | same 1
    ask net --null NA --tz Asia/Tokyo 2>said | same 270.00
    grep -q 'another --tz' said
    ask net --null NA 2>&1 | same 270.00
    ask net --no-rollup 2>&1 | same 270.00
    ask typical 2>&1 | same 40.00
}

@test "a join that would multiply rows is an error, which --rejects does not hide" {
    lookup
    query=(emetric query store.yaml v --by d.x --rejects bad)
    rows k,x a,1 b,2 a,3 >d.csv
    fails 1 d.csv:4 '"a" twice, also at d.csv:2' 'multiply rows' -- "${query[@]}"
    ask v | same 111
    versions k,valid_from,x a,@0,1 a,@0,2
    fails 1 d.csv:3 d.csv:2 'multiply rows' -- "${query[@]}"
    versions k,valid_from,valid_to,x a,@2,,2 a,@0,@3,1
    fails 1 d.csv:2 d.csv:3 'multiply rows' -- "${query[@]}"
}

@test "so is whatever leaves it unknown which version holds" {
    lookup
    query=(emetric query store.yaml v --by d.x --rejects bad)
    versions k,valid_from,x a,@0,1 a,,2
    fails 1 d.csv:3 'valid_from has no value' -- "${query[@]}"
    versions k,valid_from,x a,@0,1 a,soon,2
    fails 1 'cannot set a version aside' -- "${query[@]}"
    versions k,valid_from,valid_to,x a,@0,1900-01-01,1
    fails 1 d.csv:2 'ends before it begins' -- "${query[@]}"
    rows k,_op,x a,d,1 >d.csv
    fails 1 'change log' -- "${query[@]}"
    rows '{"k":"b","x":1}' '{"k":"a","x":1,"valid_from":"2027-01-01"}' >d.json
    sed -i s/d.csv/d.json/ store.yaml
    fails 1 d.json:2 'the earlier ones do not' -- "${query[@]}"
    lookup 'valid_to: till'
    versions k,since,till,x a,@0,@1,1
    fails 1 'no column "valid_from"' -- "${query[@]}"
    lookup 'valid_from: none, valid_to: till'
    fails 1 store.yaml:3 'where: till is null' -- "${query[@]}"
    lookup
    versions k,valid_from,x a,@0,1
    sed -i 's/time: t, //' store.yaml
    fails 1 store.yaml:2 'f has no time' -- "${query[@]}"
    fails 1 store.yaml:2 'f has no time' -- emetric sql store.yaml v --by d.x
}

@test "a key may have several fields, a source may join itself, and joined fields may be aggregated" {
    rows site,id,boss,pay 1,1,,50 1,2,1,20 1,3,2,10 2,1,,70 2,2,1,n/a >staff.csv
    rows sources: '  staff:' '    source: staff.csv' '    key: [site, id]' '    dimensions: [site]' \
        '    where: pay is not null' '    joins: {chief: {to: staff, key: [site, boss]}}' metrics: \
        '  above: {sum: chief.pay}' '  top: {max: chief.chief.pay}' '  gap: {sum: chief.pay - pay}' >store.yaml
    ask above top --by site | same 1,70,50 2,70,
    fails 1 staff.csv:6 'metric gap' '"n/a"' -- emetric query store.yaml gap
    ask gap --rejects bad | same 40
}

@test "metrics of different sources meet after aggregation, with a row wherever either has one" {
    store
    echo 4,2026-04-01T00:00:00Z,5.00 >>refunds.csv
    ask revenue refunded net --grain month | same 01,50.00,,50.00 02,180.00,30.00,150.00 03,90.00,20.00,70.00 04,,5.00,
    ask revenue refunded --by country --where "country <> 'DE'" | same ES,120.00,25.00 FR,40.00,30.00
    fails 2 'refunds has no dimension "is_large"' 'NAME: EXPR' -- emetric query store.yaml net --by is_large
}

@test "an offset looks back before the range, and combines with others and with a running total" {
    store
    sed -i 's/^rollups:/  total: {cumulative: revenue}\n  opening: {offset: total, by: 1mo}\n  older: {offset: before, by: 1mo}\n&/' store.yaml
    ask growth opening total older --grain month | same 01,,,50.00, 02,2.6,50.00,230.00, 03,-0.5,230.00,320.00,50.00
    ask before opening --grain month --since 2026-03-01 --until 2026-05-01 | same 03,180.00,230.00 04,90.00,320.00
    ask revenue before --by country --grain month --since 2026-03-01 | same DE,03,90.00,50.00 ES,03,,120.00 FR,03,,10.00
    fails 2 'needs --grain' -- emetric query store.yaml growth
    fails 2 'whole number of days' -- emetric query store.yaml growth --grain day
}

@test "percentiles are exact, also from a finer rollup" {
    store
    sed -i 's/^rollups:/  high: {from: orders, p90: amount}\n  rest: {from: orders, p12.5: amount}\n&/; s/\[net\]/[typical, high, rest]/' store.yaml
    ask typical high rest | same 40.00,105.00,16.25
    refresh | same daily,built,6
    reads typical high rest | same daily
    ask typical high rest | same 40.00,105.00,16.25
}

@test "a computed dimension hides its field from --by and --where, but not from metrics" {
    rows x,v a,1 A,2 b,4 >f.csv
    rows 'source: f.csv' 'dimensions: {x: upper(x), v: }' "metrics: {n: {sum: v, where: x <> 'A'}, N: {sum: v * 2}}" \
        'rollups: {r: {metrics: [n, N], by: [x]}}' >store.yaml
    for read in f.csv r; do
        reads n --where "x = 'A'" | same $read
        ask n N --by x | same A,1,6 B,4,8
        ask n --where "x = 'A'" | same 1
        refresh >/dev/null
    done
    sed -i s/upper/lower/ store.yaml
    refresh | same r,built,3
}

@test "a rollup takes new facts incrementally, and is stale once a joined source changes" {
    store
    for name in orders customers; do etable append $name $name.csv; done
    sed -i 's/orders.csv/orders/; s/customers.csv/customers/' store.yaml
    refresh | same daily.orders,built,6 daily.refunds,built,2
    reads net --by country | same 'daily.orders daily.refunds'

    rows id,at,customer_id,amount 7,2026-03-09T00:00:00Z,2,7.00 | etable append orders
    refresh | same daily.orders,updated,1 daily.refunds,built,2
    echo 7,2026-03-10T00:00:00Z,1.00 >>refunds.csv
    reads net --by country | same 'daily.orders orders refunds.csv customers'
    ask net --by country | same DE,160.00 ES,100.00 FR,16.00
    refresh | same daily.orders,fresh,0 daily.refunds,updated,3

    rows id,valid_from,country 2,2026-02-01T00:00:00Z,BE | etable append customers
    emetric query store.yaml revenue --explain | grep -q 'stale: the joined source customers has changed'
    ask revenue --by country | same BE,17.00 DE,160.00 ES,120.00 FR,30.00
    refresh daily | same daily.orders,built,7 daily.refunds,built,3
    etable compact customers
    refresh | same daily.orders,fresh,0 daily.refunds,fresh,0
    ask revenue --by country | same BE,17.00 DE,160.00 ES,120.00 FR,30.00

    sed -i "s/^    dimensions: \[country\]/&\n    where: country <> 'BE'/" store.yaml
    refresh | same daily.orders,built,7 daily.refunds,built,3
}

@test "a rollup does not depend on a join that it does not follow, nor on how the model names its source" {
    store
    rows 'source: orders.csv' 'time: at' 'metrics: {revenue: {sum: amount}}' 'rollups: {daily: {metrics: revenue, grain: day}}' >store.yaml
    refresh | same daily,built,6
    sed 's/\[net\], by: \[country\]/[revenue]/' "$ROOT/tests/examples/store/store.yaml" >store.yaml
    rm customers.csv refunds.csv
    reads growth --grain month | same daily
}

@test "--filename gives the path as the model has it, wherever the command is run" {
    mkdir -p m/in
    rows v 1 2 >m/in/a.csv
    rows 'source: in' 'dimensions: [file]' 'metrics: {v: {sum: v}}' 'rollups: {r: {metrics: v, by: file}}' >m/store.yaml
    emetric refresh m/store.yaml --filename file
    cd m
    rows v 4 >in/b.csv
    refresh --filename file | same r,updated,1
    ask v --by file --filename file | same in/a.csv,3 in/b.csv,4
}

@test "a joined column keeps its type in Parquet" {
    lookup
    rows k,x a,7 | etable append d --schema 'k text, x text'
    sed -i s/d.csv/d/ store.yaml
    emetric query store.yaml v --by d.x -o out.parquet
    eselect out.parquet | same '{"d.x":"7","v":111}'
}

@test "the answer is the same when the totals of two sources spill, and a joined source must fit" {
    (echo k,v && seq 6000 | sed 's/.*/&,&/') | tee d.csv >f.csv
    rows sources: '  f: {source: f.csv, dimensions: [k], joins: {d: {to: d, key: k}}}' '  d: {source: d.csv, key: k, dimensions: [k]}' \
        'metrics: {a: {from: f, median: v}, b: {from: d, sum: v}, c: {from: f, sum: d.v}}' >store.yaml
    ask a b --by k --memory 1M | awk -F, '$1 == $2 && $1 == $3' | wc -l | same 6000
    (echo k,v && seq 40000 | sed 's/.*/&,&/') >d.csv
    fails 1 --memory 'join a smaller source' -- emetric query store.yaml c --memory 1M
}

@test "a mistake in the sources gives its line and the fix" {
    # mistake LINE TEXT SCRIPT: the model, once sed has run the script on it.
    mistake() {
        sed "$3" "$ROOT/tests/examples/store/store.yaml" >m.yaml
        fails 1 "m.yaml:$1: " "$2" -- emetric list m.yaml
    }
    mistake 7 'did you mean "customers"' 's/to: customers/to: custmers/'
    mistake 7 'has no key' 20d
    mistake 7 'multiply rows' '20s/id/[id, country]/'
    mistake 4 'time cannot come through a join' '4s/at/customer.since/'
    mistake 23 'which source' '23s/from: orders, //'
    mistake 27 'offset and by go together' 's/, by: 1mo//'
    mistake 26 'time of the source orders' 4d
    mistake 24 'p0 to p100' s/median/p101/
    mistake 30 'refunds has no dimension "is_large"' 's/by: \[country/by: [is_large/'
    mistake 1 'belongs inside' '1i time: at'
    mistake 9 'defined by itself' 's/to: customers/to: orders/'
    store
    sed -i 's/: customer.country/: customer.contry/' store.yaml
    fails 1 store.yaml:9 '"contry"' '"country"' -- emetric query store.yaml revenue --by country
    fails 2 'did you mean "order.is_large"?' -- emetric query store.yaml refunded --by is_large
    fails 2 'is a field, add it to' -- emetric query store.yaml revenue --by amount
    fails 2 SOURCE=NAME -- emetric sql store.yaml revenue --table t
    fails 2 'would replace' -- emetric query store.yaml revenue --by country -o customers.csv
    fails 2 'would replace' -- emetric query store.yaml revenue -o refunds.csv
}
