#!/usr/bin/env bats
# The SQL form of -a, and the functions that came with it.

load helpers

SQL="big=count(*) filter (where amount > 50), ratio=sum(amount * id) / sum(id), users=count(distinct user),
    best=arg_max(page, amount), worst=arg_min(id, amount) filter (where page in ('/', '/cart')),
    q=quantile_cont(amount * 2, 0.9), rough=approx_quantile(amount, 0.5), about=approx_count_distinct(id),
    all=bool_and(amount > 5), any=bool_or(page = '/cart'), share=big / count(*)"

# last_row COMMAND...: of its CSV, less the header.
last_row() {
    "$@" --to csv | tail -1
}

@test "a call takes an expression and a filter, and a formula takes calls" {
    rows p,n,s 10.00,1,200 10.50,2,500 9.75,1,503 ,5,200 >in
    ewindow -a 'errors=count(*) filter (where s >= 500), vwap=sum(p * n) / sum(n) FILTER (WHERE p is not null)' \
        -a 'none=sum(n) filter (where s = 404), zero=count(*) filter (where s = 404), spread=MAX(p) - Min(p)' in |
        same errors,vwap,none,zero,spread 2,10.1875,,0,0.75
    last_row ewindow -a 'a=avg(n), b=count(p), c=count(distinct s), d=count(distinct s % 100), e=p50(n), f=count()' in |
        same 2.25,3,3,2,1.5,4
    last_row ewindow -a 'a=quantile_cont(n, 0), b=quantile_cont(n, .875), c=quantile_cont(n, 1)' in | same 1,3.875,5
    ewindow -a "kind=case when sum(n) > 5 then 'many, many' else 'few' end, all=collect(n + 1) filter (where s < 503)" \
        --to ndjson in | same '{"kind":"many, many","all":[2,3,6]}'
}

@test "each short form gives what its call does, under the same default name" {
    local function
    for function in count sum min max mean avg stddev first last distinct median p95 collect increase approx_count_distinct; do
        ewindow -t ts -k shop -a "$function:amount" clicks.csv >short
        ewindow -t ts -k shop -a "$function(amount)" clicks.csv | diff short -
        ewindow -t ts -k shop -a "amount_$function=$function(amount) filter (where true)" clicks.csv | diff short -
    done
}

@test "calls see the record after --set and --where, and do not change it" {
    events 1:a:1 2:a:2 3:a:x | ewindow --where "v <> 'x'" --set 'k=t * 10' -a 's=sum(k + v)' | same s 33
    events 5:a:1 1:a:2 | window --tumble 2s --delay 0s --late late -a 's=sum(v * 2)' | tail -1 | same 4,6,2
    same t,k,v,_late_by 1,a,2,3.001 <late
}

@test "a list in the short form keeps its meaning, whatever its fields are called" {
    rows 'size (kB),"a,b",f(x,x) filter (where y,a*b' 1,2,3,4,5 >in
    ewindow -a 'sum:size (kB),n(1)=sum:a\,b,max:f(x,min:x) filter (where y,sum:a*b' --to ndjson in |
        same '{"size (kB)_sum":1,"n(1)":2,"f(x_max":3,"x) filter (where y_min":4,"a*b_sum":5}'
    last_row ewindow -a 'max:f(x, t=sum("a,b" * "size (kB)"), min:a\,b, count' in | same 3,2,2,1
}

@test "commas, colons and equals signs in SQL do not split it, or make it a short form" {
    rows k,u '1,"x=sum:y,z"' 2,w >in
    ewindow -a "a=count(*) filter (where k in (1, 3) and u = 'x=sum:y,z'), \"b=,\"=max(u) = 'w', count" in |
        same 'a,"b=,",count' 1,false,2
    ewindow -a "a=count(*) filter (where u in ('x=sum:y', 'w'))" in | same a 1
    ewindow -a "a=count(*) filter (where k in (1, 3) and u like '%=sum:%')" --partial in | ewindow --combine | same a 1
}

@test "no word is reserved" {
    rows count,filter,distinct,where,sum 1,2,3,4,5 1,2,7,0,5 >in
    last_row ewindow -a 'a=sum(count), b=count(distinct), c=count(distinct distinct), d=count(distinct(filter))' \
        -a 'e=sum(filter + sum) filter (where where > 0), f=sum(distinct - 1), count=count(*), g=count + 1' in |
        same 2,2,2,1,7,8,2,3
}

@test "outside its calls a formula may name earlier results, keys and bounds, and nothing else" {
    events 1:a:4 2:a:6 | window -k k --tumble 1m -a "s=sum(v), half=s / 2, label=k || count(*), from=date(window_start)" |
        tail -1 | same a,0,60,10,5,a2,1970-01-01
    fails 2 '"amount" is outside any aggregate' 'last(amount)' -- ewindow -a 'x=amount / count(*)' clicks.csv
    fails 2 '"n" is outside' -- ewindow -a 'x=n + 1, n=count' clicks.csv
    fails 2 '"window_start" is outside' -- ewindow -a 'x=date(window_start)' clicks.csv
    fails 2 '"shop" is outside' -- ededup-upsert -k shop --merge aggregate -a 'x=shop || count(*)' clicks.csv
}

@test "formulas and arguments have times, casts and arrays" {
    rows '{"t":"2026-03-02T09:00:01Z","items":[{"p":2},{"p":3}],"end":1}' '{"t":"2026-03-02T09:00:31.5Z","items":[{"p":5}]}' >in
    last_row ewindow -a 'a=sum(items[-1].p), b=avg(items[0].p)::decimal(4,2), c=last(items)[0].p, d=max(t) - min(t), e=sum(end)' in |
        same 8,3.50,5,30.5,1
    last_row ewindow -t t --tumble 1m --time-output ms -a 'rate=30 * count(*) / (window_end - window_start), wait=min(t) - window_start' in |
        same 1772442000000,1772442060000,1,1
    ewindow --time-output s -a "due=min(t) + interval '1m'" in 2>&1 | same '{"due":1772442061}'
    ewindow --time-output s -a "due=min(t + interval '1m')" in 2>&1 | same '{"due":1772442061}'
    ededup-upsert --set k=1 -k k --merge aggregate --time-output s -a "due=min(t) + interval '1m'" --fields due in 2>&1 |
        same '{"due":1772442061}'
}

@test "a mistake in the list is refused, with the fix" {
    refuses() { fails 2 "${@:2}" -- ewindow -a "$1" clicks.csv; }
    refuses 'x=summ(amount)' 'x: ' 'the aggregates are count, sum'
    refuses 'x=sum(max(amount))' 'inside another'
    refuses 'x=sum(amount' 'not closed'
    refuses 'x=sum(amount)), count' 'x: expected an operator'
    refuses 'x=sum(amount) filter where id > 1' 'filter (where CONDITION)'
    refuses 'x=sum(amount) filter (where)' 'filter (where CONDITION)'
    refuses 'x=sum(distinct amount)' 'only count takes distinct'
    refuses 'x=sum(*)' 'expected a value'
    refuses 'x=min(id, amount)' 'wrong number of arguments'
    refuses 'x=arg_max(id)' 'arg_max(page, amount)'
    refuses 'x=quantile_cont(amount, 95)' 'from 0 to 1'
    refuses 'x=approx_quantile(amount, id)' 'from 0 to 1'
    refuses 'arg_max:id' "NAME=arg_max(page, amount)"
    refuses 'sum(amount) / count(*)' 'needs a name'
    refuses 'sum(amount) as total' 'NAME=EXPR'
    refuses 'x=sum(amount),,count' 'empty item'
    refuses 'x=sum(id), x=count(*)' 'two fields called "x"'
}

@test "a bad argument is a bad record, unless the filter leaves it out; a bad formula ends the run" {
    events 1:a:1 2:b:n/a >in
    fails 1 'in:3: v: "n/a"' --rejects -- ewindow -a 's=sum(v * 2)' in
    fails 1 'in:3: v: "n/a"' -- ewindow -a 's=sum(v) filter (where t > 0)' in
    fails 1 'in:2: k: "a"' 'true or false' -- ewindow -a 's=bool_or(k)' in
    ewindow -a "s=sum(v * 2) filter (where k = 'a')" in | same s 2
    ewindow -q -a 'n=count(*), s=sum(v * 2)' --rejects bad in | same n,s 1,2
    fails 1 'x: last(v): "n/a"' 'where k is "b"' -- ewindow -k k -a 'x=last(v) + 1' -o out in
    fails 1 'x: last(v): "n/a"' -- ededup-upsert -k k --merge aggregate -a 'x=last(v) + 1' -o out in
    [[ ! -e out ]]
    fails 1 'x: last(v): "n/a"' -- ededup-upsert -k k --merge aggregate -a 'x=last(v) + 1' --changes in
    run ! grep n/a "$BATS_TEST_TMPDIR/stdout"
}

@test "a FIELD that looks like an expression, and that no record has, shows the SQL form" {
    fails 0 'no record has a field "amount*id"' "-a 'v=sum(amount*id)'" -- ewindow -a 'v=sum:amount*id' clicks.ndjson
    fails 1 'no column "id>9"' 'count(*) filter (where id>9)' -- ewindow -a 'count:id>9' clicks.csv
    fails 0 'no record has a field "tax"' -- ewindow -a 'v=sum(amount * tax)' --where 'id < 0' clicks.ndjson
    fails 1 '"amonut"' '"amount"' -- ewindow -a 'v=sum(amonut * 2)' clicks.ndjson
}

@test "arg_min and arg_max skip records that lack either value, and take the first of a tie" {
    rows t,k,v 5,a,9 3,b,9.0 4,c,9 1,,99 2,d, 6,e,-1 7,f,-1 |
        window -a 'hi=arg_max(k, v), lo=arg_min(k, v), none=arg_max(k, v) filter (where t > 9), at=arg_max(t, k)' |
        same hi,lo,none,at b,e,,7
    echo '{"a":{"b":[1]},"t":"2026-01-01T10:00:00+05:00"} {"a":2,"t":"2026-01-01T06:00:00Z"}' | jq -c . |
        ewindow -a 'a=arg_min(a, t)' | same '{"a":{"b":[1]}}'
    fails 1 'stdin:3: v: "x"' -- ewindow -a 'a=arg_max(t, v)' < <(events 1:a:1 2:a:x)
}

@test "bool_and and bool_or skip nulls" {
    events 1:a:yes 1:a: 1:b:true 1:b:0 1:c:f 1:d: | ewindow -k k -a 'all=bool_and(v), any=bool_or(v), late=bool_or(t > 1)' |
        same k,all,any,late a,true,true,false b,false,true,false c,false,false,false d,,,false
}

@test "approx_quantile is the quantile of the values at three digits" {
    quantiles() { rows v "$@" | last_row ewindow -a 'a=approx_quantile(v, 0), b=approx_quantile(v, .5), c=approx_quantile(v, 1)'; }
    quantiles 1 2 3 4 | same 1,2.5,4
    quantiles -1235 0.000 0 99.96 | same -1240,0,100
    quantiles 0.0012344 1.5e6 123456789012345678901234567890 | same 0.00123,1500000,123000000000000000000000000000
    quantiles -0.99949999999999999999999 -3 -2 | same -3,-2,-0.999
}

@test "increase counts across resets from the key's previous record, in any order of input" {
    events 12:a:7 0:a:100 1:b:5 9:a:130 45:a:9.5 11:a:150 46:a: 13:b:5 >in
    window -k k --tumble 10s -a increase:v in | tail -n +2 | same a,0,10,30 b,0,10,0 a,10,20,27 b,10,20,0 a,40,50,2.5
    window -k k -a increase:v in | same k,v_increase a,59.5 b,0
    window -k k --session 20s -a increase:v in | tail -n +2 | same a,0,32,57 b,1,33,0 a,45,66,2.5
    window --where "k = 'a'" --slide 20s --every 10s --fill -a increase:v in | tail -n +2 |
        same -10,10,30 0,20,57 10,30,27 20,40, 30,50,2.5 40,60,2.5
    ededup-upsert -k k --order t --merge aggregate -a increase:v --fields k,v in | same k,v a,59.5 b,0
}

@test "increase remembers a quiet key's reading between batches, and past --flush" {
    local batch=(window -k k --tumble 10s --delay 0s --state s -a increase:v)
    events 1:a:10 2:a:15 50:b:1 | "${batch[@]}" --batch 1 | tail -n +2 | same a,0,10,5
    events 61:a:18 | "${batch[@]}" --batch 2 --flush | tail -n +2 | same b,50,60,0 a,60,70,3
    events 90:a:20 91:b:4 | "${batch[@]}" --batch 3 --flush | tail -n +2 | same a,90,100,2 b,90,100,3
}

@test "increase is refused where it could not be right" {
    local job=(ewindow -a increase:amount clicks.csv)
    fails 2 increase --lateness -- "${job[@]}" -t ts --tumble 1m --delay 0s --lateness 1m
    fails 2 increase 'between windows' -- "${job[@]}" -t ts --slide 10s --every 1m
    fails 2 increase 'between windows' -- "${job[@]}" -t ts --slide 30d --every 1mo
    fails 2 increase overlap -- "${job[@]}" -t ts --slide 1m --every 10s --partial
    fails 2 increase '-t FIELD' -- "${job[@]}" --partial
    "${job[@]}" -t ts -k shop,user -a count --partial >partial
    fails 2 increase '"user"' -- ewindow --combine -k shop partial
    ewindow --combine -k '' -a count partial | same count 120
}

@test "partial results of SQL combine into the whole, for every kind of window" {
    local windows list part
    split -n r/3 clicks.ndjson part-
    for windows in '' '--tumble 1m' '--slide 1m --every 25s' '--session 8s'; do
        list=$SQL
        [[ $windows == --slide* ]] || list+=', up=increase(amount), some=increase(amount) filter (where id % 7 = 0)'
        # shellcheck disable=SC2086
        for part in part-??; do ewindow -t ts -k shop $windows -a "$list" --partial -o "$part.csv" "$part"; done
        # shellcheck disable=SC2086
        ewindow -t ts -k shop $windows -a "$list" clicks.ndjson >expected
        ewindow --combine --partial part-*.csv | ewindow --combine --to ndjson | diff expected -
    done
}

@test "--combine takes new formulas over the calls that it holds" {
    ewindow -t ts -k shop --tumble 1m -a "$SQL, increase:id" --partial clicks.csv >partial
    local list='m=avg(amount*id) + count(*) filter (where amount>50), q=median(amount * 2), i=increase(id), s=upper(shop)'
    ewindow -t ts -k shop --tumble 2m -a "$list" clicks.csv >expected
    ewindow --combine --tumble 2m -a "$list" partial | diff expected -
    ewindow --combine --tumble 2m -a "$list" --partial partial | ewindow --combine | diff expected -
    fails 2 'do not hold count(*) filter (where amount > 51)' -- ewindow --combine -a 'n=count(*) filter (where amount > 51)' partial
}

@test "batches over --state give what one run does, and another list is refused" {
    local list="$SQL, up=increase(amount)" part
    local window=(ewindow -t ts -k shop --slide 1m --every 20s --delay 2m --max-jump 1h -a "$list")
    local upsert=(ededup-upsert -k shop --order ts --merge aggregate -a "$list")
    split -n l/3 clicks.ndjson part-
    for part in part-a?; do
        "${window[@]}" --state w --batch "$part" "$part" >>windows
        "${upsert[@]}" --state u --batch "$part" -o table "$part"
    done
    "${window[@]}" --state w --batch z --flush </dev/null >>windows
    "${window[@]}" clicks.ndjson | diff - windows
    "${upsert[@]}" clicks.ndjson | diff - table
    fails 1 --aggregate -- "${upsert[@]/50/51}" --state u --batch z clicks.ndjson
    ewindow -t ts -k shop -a "$list" clicks.ndjson | jq -c . >expected
    jq -c 'del(.id, .ts, .received, .user, .page, .amount)' table | sort | diff expected -
}

# The samples hold the first 60 clicks, and the numbers up to 2,000.
@test "SQL's state and partial results, as they were first stored, still open" {
    local window=(ewindow -t ts -k shop --tumble 1m --delay 2m -a "$SQL, up=increase(amount)")
    cp -r "$ROOT"/tests/stored/sql-v1/* .
    "${window[@]}" clicks.ndjson >expected
    sed 1,60d clicks.ndjson | "${window[@]}" --partial | ewindow --combine clicks-partial.ndjson - | diff expected -
    window[8]=30s
    sed 1,60d clicks.ndjson | "${window[@]}" --max-late 9 --state ewindow --batch 2 --flush >got
    "${window[@]}" --max-late 9 clicks.ndjson | tail -n "$(wc -l <got)" | diff - got
    (echo v && seq 1000 3000) | ewindow -a approx_count_distinct:v --partial --to ndjson |
        ewindow --combine --to csv numbers-partial.ndjson.gz - | diff <( (echo v && seq 3000) | ewindow -a approx_count_distinct:v) -
}

@test "past --memory the results are the same" {
    local list='up=increase(v), odd=increase(v) filter (where t % 2 = 1), a=approx_count_distinct(v),
        q=approx_quantile(v, 0.9), best=arg_max(t, v), r=sum(v * t) / count(*)'
    local options
    awk 'BEGIN { srand(1); print "t,k,v"; for (i = 0; i < 30000; i++) print int(i / 9 + rand() * 50) "," int(rand() * 3000) "," int(rand() * 999) }' >in
    for options in '' '-k k --tumble 10m' '-k k --tumble 10m --delay 1m' '--session 1h'; do
        # shellcheck disable=SC2086
        window $options -a "$list" in >expected
        # shellcheck disable=SC2086
        window $options -a "$list" --memory 1M in | cmp - expected
    done
}

@test "lineage names the fields inside calls and filters, through partial results too" {
    local list='v=sum(amount * id) filter (where page = user), n=count(distinct user), r=v / n, l=upper(shop)'
    fields() {
        tail -1 lineage | jq -r '.outputs[0].facets.columnLineage.fields | to_entries[] | select(.key | length == 1) |
            [.key, (.value.inputFields[] | .field + ":" + ([.transformations[] | .subtype[:4] + (if .masking then "*" else "" end)] | sort | join("+")))] | join(" ")'
    }
    export ETIDE_LINEAGE=$PWD/lineage
    ewindow -k shop -a "$list" -o out clicks.csv
    fields | same 'v amount:AGGR id:AGGR page:COND user:COND' 'n user:AGGR*' \
        'r amount:AGGR id:AGGR page:COND user:AGGR*+COND' 'l shop:TRAN'
    ededup-upsert -k shop --merge aggregate -a 'b=arg_max(page, amount)' -o out clicks.csv
    fields | same 'b page:AGGR amount:AGGR'
    ewindow -k shop -a "$list" --partial -o partial clicks.csv
    ewindow --combine -o combined partial
    elineage upstream combined:v --to csv | grep -c 'clicks.csv,\(amount\|id\|page\|user\),' | same 4
}

@test "a summed condition and a result in --where each get their fix" {
    fails 1 'count(*) filter (where' -- ewindow -a 'n=sum(amount > 5)' clicks.csv
    for file in clicks.csv clicks.ndjson; do
        fails 1 'pipe them to eselect --where' -- ewindow -k shop --where 'count > 9' $file
    done
}

@test "a difference of times that are written as digits warns, and names the cast" {
    rows d 19970131 19970201 >in
    job=(eover -t d --time-format %Y%m%d --fields gap in)
    fails 0 '"19970201" and "19970131" fit --time-format' -- "${job[@]}" -a 'gap=d - lag(d)'
    "${job[@]}" -a 'gap=d::timestamp - lag(d)::timestamp' 2>&1 | same gap '""' 86400
    "${job[@]}" -a 'gap=d + 0 - lag(d)' 2>&1 | same gap '""' 70
}

@test "a field that is inside an array of records gets --unwrap as its fix, and a slip in that is named" {
    fails 1 '--unwrap Records' -- ewindow -k eventName cloudtrail.log
    fails 1 '--unwrap Records' -- ewindow -t eventTime --tumble 1h cloudtrail.log
    fails 1 'no record has a field "records"' -- ewindow --unwrap records -k eventName cloudtrail.log
}
