#!/usr/bin/env bats
# ededup-upsert. tests/unit/upsert_model_test.c covers the engines at random.

load helpers

dedup() {
    ededup-upsert -k id "$@"
}

@test "the newest record of each key, in the order the keys came, untouched" {
    rows id,v,x b,9,19.90 a,10,007 b,10,new a,9,stale b,10,tie a,,null >in
    dedup --order v --stats stats in | same id,v,x b,10,tie a,10,007
    jq -e '[.records_in, .used, .superseded] == [6, 4, 2]' stats
    dedup in | same id,v,x b,10,tie a,,null
    rows id,t 1,2026-01-01T10:00:00+05:00 1,2026-01-01T06:00:00Z 1,2026-01-01T11:00:00+06:00 | dedup --order t |
        same id,t 1,2026-01-01T06:00:00Z
}

@test "a delete stays, and a null key or an unknown _op is a bad record" {
    rows id,v,_op 1,2,d 1,1,c 2,1,c 3,1,c 3,2,d 3,3,u | dedup --order v | same id,v 2,1 3,3
    rows id,gone 1,no 2,no 1,yes | dedup --delete-when gone | same id,gone 2,no
    fails 1 'stdin:2: id: has no value' -- dedup <<<$'id,v\n,1'
    fails 1 '_op: "x"' -- dedup <<<$'id,_op\n1,x'
    fails 1 '"n/a"' --null -- dedup --order v <<<$'id,v\n1,5\n1,n/a'
}

@test "first streams, and --within forgets old keys" {
    start_live ededup-upsert -k id --merge first
    rows id,v 1,a 1,b >&7
    eventually grep -qx 1,a out
    end_live
    same id,v 1,a <out
    rows id,t 1,0 1,10 2,11 1,11 1,12 | dedup --merge first -t t --time-format s --within 10s | same id,t 1,0 2,11 1,11
    rows id,v 1,5 1,3 1,3.0 | dedup --merge first --order v | same id,v 1,3
}

@test "partial takes each field's newest value, and a group follows its own sequence" {
    rows id,v,a,b 1,3,x, 1,1,old,old 1,2,,y | dedup --merge partial --order v | same id,v,a,b 1,3,x,y
    rows id,a,b,g1,c,d,g2 1,1,1,1,1,1,1 1,2,2,2,2,2, 1,3,3,1,3,3,3 |
        dedup --merge partial --group g1:a,b --group g2:c,d | same id,a,b,g1,c,d,g2 1,2,2,2,3,3,3
}

@test "aggregate replaces each field by its aggregate" {
    rows id,n,note 1,0.1,a 1,0.2, 2,5,b | dedup --merge aggregate -a sum:n,top=max:n,count |
        same id,n,note,top,count 1,0.3,a,0.2,2 2,5,b,5,1
    fails 2 --state -- dedup --merge aggregate -a count --into table.csv /dev/null
}

@test "a header has the columns that only some rows do" {
    rows '{"id":1}' '{"id":2,"added":3}' | dedup --to csv | same id,added 1, 2,3
}

@test "--into merges, keeps the file's format, and is untouched by --where and --set" {
    rows 'id;v' '1;old' '2;old' >table.csv
    for _ in 1 2; do
        rows '{"id":2}' '{"id":3}' '{"id":4}' | dedup --into table.csv --set "v='new'" --where 'id between 2 and 3'
        same 'id;v' '1;old' '2;new' '3;new' <table.csv
    done
    rows id,v,_op 3,new,u 2,newer,u 1,,d | dedup --into table.csv --changes | same id,v,_op 2,newer,u 1,old,d
    same 'id;v' '2;newer' '3;new' <table.csv
    fails 0 'cannot remember its deletes' -- dedup --into other.csv --order v <<<$'id,v,_op\n1,1,d'
}

@test "a failed --exec, empty input or a bad row in the file leaves it untouched" {
    rows id,v '1,"a"' 1,b >table.csv
    cp table.csv before
    fails 1 -- dedup --into table.csv --exec 'echo id,v; echo 2,b; false'
    dedup --into table.csv </dev/null
    fails 1 --allow-empty -- dedup --into table.csv --replace-where 'id = 1' /dev/null
    cmp before table.csv
    echo ,lost >>table.csv
    fails 1 table.csv:4 -- dedup --into table.csv --rejects bad <<<$'id,v\n2,b'
    [[ -z $(find . -name '.?*') ]]
}

@test "--replace and --replace-where swap a slice, and a rerun changes nothing" {
    rows day,n 1,a 2,b 2,b 3,c >table.csv
    for _ in 1 2; do rows day,n 2,x 4,y 4,y | ededup-upsert --into table.csv --replace day; done
    same day,n 1,a 3,c 2,x 4,y 4,y <table.csv
    for _ in 1 2; do rows day,n 3,z | ededup-upsert --into table.csv --replace-where 'day >= 3'; done
    same day,n 1,a 2,x 3,z <table.csv
    fails 1 'outside --replace-where' -- ededup-upsert --into table.csv --replace-where 'day = 3' <<<$'day,n\n1,q'
    ededup-upsert --into table.csv --replace-where 'day < 3' --allow-empty /dev/null
    same day,n 3,z <table.csv
}

@test "100 overlapping --into runs lose no row" {
    local pids=() pid
    for id in $(seq 100); do
        dedup --into table.ndjson <<<"{\"id\":$id}" 2>>err 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    jq .id table.ndjson | sort -n | diff <(seq 100) -
}

@test "a second run waits, and says so" {
    start_live ededup-upsert -k id --into table.csv
    eventually test -e .table.csv.etide-lock
    eventually sh -c '! flock -n .table.csv.etide-lock true'
    ededup-upsert -k id --into table.csv <<<$'id\n2' 2>second 3>&- 7>&- &
    local second=$!
    eventually grep -q waiting second
    rows id 1 >&7
    end_live
    wait $second
    same id 1 2 <table.csv
}

@test "--history writes late versions and deletes, and no version twice" {
    local options=(--history -t t --time-format s --time-output s --available-at seen)
    rows id,t,seen,x,_op 1,10,11,a,c 1,30,31,,d 1,20,99,late,u 1,10,11,a,c >in
    dedup "${options[@]}" in >expected
    same id,t,seen,x,_op,valid_from,available_at 1,10,11,a,c,10,11 1,30,31,,d,30,31 1,20,99,late,u,20,99 <expected
    for lines in 3 5 5; do head -$lines in | dedup "${options[@]}" --into history.csv; done
    diff expected history.csv
    rows id,t 1,2026-01-01 | dedup --history -t t --available-time 2026-02-01 --fields available_at |
        same available_at 2026-02-01T00:00:00.000Z
}

@test "--scd2 closes each version at the next, also across runs into a file" {
    local options=(--scd2 -t t --time-format s --time-output s)
    rows id,t,x,_op 1,10,a,c 2,5,z,c 1,40,,d 1,50,back,c 1,20,late,u >in
    dedup "${options[@]}" in >expected
    same id,t,x,valid_from,valid_to 1,10,a,10,20 1,20,late,20,40 1,50,back,50, 2,5,z,5, <expected
    for lines in 2 4 6 6; do head -$lines in | dedup "${options[@]}" --into dimension.csv; done
    diff expected dimension.csv
}

@test "options that cannot apply are errors" {
    local options
    for options in '-a sum:amount' '--merge aggregate' '--group ts:page' '--within 1h -t ts' '--history' '-t ts' \
        '--replace shop' '--changes --scd2 -t ts' '--available-at ts' '--into x -o y' '--state s' '--batch 1' \
        '--merge partial --group page'; do
        # shellcheck disable=SC2086
        fails 2 -- dedup $options clicks.csv
    done
    fails 2 -k -- ededup-upsert clicks.csv
}

@test "a record that is set aside replaces no slice, and an empty table has no _op" {
    rows id,day 1,a 2,a >table.csv
    rows id,day,_op 1,a,X 3,b,c | dedup -q --replace day --rejects bad --into table.csv
    same id,day 1,a 2,a 3,b <table.csv
    rows id,_op 1,d | dedup | same id
}

@test "the aggregates first and last follow --order, and a late delete warns" {
    rows id,o,v 1,1.9,new 1,-1.1,old | dedup --order o --merge aggregate -a l=last:v,f=first:v --fields l,f | same l,f new,old
    fails 0 'stdin:4: this delete came after' -- dedup --order o --merge aggregate -a count <<<$'id,o,_op\n1,1,c\n1,3,c\n1,2,d'
}

@test "a file of versions is read in the unit that it was written in" {
    for _ in 1 2; do rows id,t 1,1800000000000 | dedup -t t --scd2 --time-format ms --time-output s --into table.csv; done
    same id,t,valid_from,valid_to 1,1800000000000,1800000000, <table.csv
}

@test "--within forgets keys after it has spilled too" {
    # Each key comes again after 3,001 seconds, in time to be dropped, and then too late.
    awk -v OFS=, 'BEGIN { print "k,t,v"; for (t = 0; t < 15000; t++) print "k" t % 3001, 1000000000 + t, t }' >in.csv
    ededup-upsert -k k --merge first -t t --within 4000s --memory 100K in.csv |
        cmp <(awk -F, 'NR == 1 || int($3 / 3001) % 2 == 0' in.csv) -
}

@test "--within keeps no more in TMPDIR for a longer stream" {
    (echo k,t && seq 1000000000 1000060000 | sed 's/.*/&,&/') >in.csv
    (ulimit -f 1500 && ededup-upsert -k k --merge first -t t --within 3000s --memory 100K in.csv) | cmp in.csv -
}

@test "partial merges the same way whether a record is whole, sparse, late or spelled apart" {
    rows '{"k":1,"v":2,"a":"x","b":[1, 2]}' '{"k":1,"v":4,"a":"y","b":{}}' '{"k":1,"v":3,"a":"late","b":0}' \
        '{"k":2,"v":2,"a":"x","b":1}' '{"k":2,"v":5,"a":null,"b":2}' '{"k":2,"v":3,"a":"late","b":3}' \
        '{"k":3,"v":2,"a":"x","b":1}' '{"k":3,"v":3,"a": "y\n","b":2}' '{"k":3,"v":4,"b":"z"}' \
        '{"k":4,"v":2,"a":"x","b":1}' '{"k":4,"v":3,"b":2,"a":"y","a":"z","c":0}' '{"k":4,"v":4,"a":"w","b":3}' |
        ededup-upsert -k k --order v --merge partial |
        same '{"k":1,"v":4,"a":"y","b":{}}' '{"k":2,"v":5,"a":"late","b":2}' '{"k":3,"v":4,"a":"y\n","b":"z"}' \
            '{"k":4,"v":4,"a":"w","b":3,"c":0}'
}

@test "--changes goes by the last value of a repeated name" {
    rows '{"k":1,"a":1}' '{"k":1,"a":2,"a":1}' '{"k":2,"a":1}' '{"k":2,"a":2,"\u0061":1}' '{"k":2,"b":"a","a":2}' |
        ededup-upsert -k k --changes --fields k,a,_op --to csv | same k,a,_op 1,1,c 2,1,c 2,2,u
}

@test "--scd2 writes the same rows and columns in memory, past it, and with a state" {
    awk 'BEGIN { print "{\"k\":0,\"t\":0,\"v\":0,\"replaced\":1}"
        for (i = 1; i < 4000; i++) printf "{\"k\":%d,\"t\":%d,\"v\":%d,\"%s\":1%s}\n", i * 7 % 101, i * 13 % 17, i % 5,
            i % 1000 ? "a" : "rare" i, i % 19 ? "" : ",\"_op\":\"d\""
        print "{\"k\":0,\"t\":0,\"v\":9}" }' >in.ndjson
    scd2() { ededup-upsert -k k -t t --time-format s --order v --scd2 --to csv "$@" in.ndjson; }
    scd2 --state state --batch 1 >expected.csv
    [[ $(head -1 expected.csv) == k,t,v,a,* && $(<expected.csv) != *replaced* ]]
    scd2 | cmp - expected.csv
    scd2 --memory 1M | cmp - expected.csv
}

@test "--scd2 tells apart keys and orders that differ only after 64 KiB" {
    long=$(head -c 65536 /dev/zero | tr '\0' x)
    scd2() { ededup-upsert -k k -t t --time-format s --time-output s --scd2 --fields v,valid_from,valid_to "$@"; }
    rows k,t,v a,2,short "${long}a,3,later" "${long}b,1,other" "${long}a,1,first" a,1,earlier | scd2 |
        same v,valid_from,valid_to earlier,1,2 short,2, first,1,3 later,3, other,1,
    rows k,t,o,v a,2,a,next "a,1,${long}b,greater" "a,1,${long}a,lesser" | scd2 --order o |
        same v,valid_from,valid_to greater,1,2 next,2,
}

@test "--history tells long keys apart, and knows a version again in any spelling" {
    rows '{"k":"a long key 1","t":1,"v":1}' '{"k":"a long key 2","t":1,"v":1}' '{"v":1, "t":1,"k":"a long key 1"}' \
        '{"k":"a long key 2","t":1,"v":1,"valid_from":5}' '{"k":"a long key 2","t":1,"v":2}' |
        ededup-upsert -k k -t t --time-format s --history --fields k,v,_op --to csv |
        same k,v,_op 'a long key 1,1,c' 'a long key 2,1,c' 'a long key 2,2,u'
}

@test "--scd2 gives each record back as it was spelled, whatever the size and kind of its values" {
    for size in 0 126 127 128 70000; do
        text=$(head -c $size /dev/zero | tr '\0' x)
        echo "{\"k\":$size,\"t\":1,\"a\":\"$text\",\"b\":[\"$text\"],\"c\":null,\"d\":\"\\\"\"}"
        echo "{\"k\":$size,\"t\":2,\"a\": 1.50,\"b\":{},\"c\":true,\"\\u0064\":\"$text\"}"
    done >in
    ededup-upsert -k k -t t --time-format s --scd2 in | sed 's/,"valid_from.*/}/' | cmp - in
}

@test "what --null names in JSON is no change from null, and replaces no value in a merge" {
    rows '{"id":1,"a":"NA","t":"2026-03-02"}' '{"id":1,"a":null,"t":"2026-03-02"}' >same.ndjson
    ededup-upsert -k id --null NA --changes same.ndjson | jq -r '.a + ._op' | same NAc
    ededup-upsert -k id --null NA --history -t t same.ndjson | jq -r '.a + ._op' | same NAc
    head -1 same.ndjson | ededup-upsert -k id --null NA --history -t t --state st --batch 1 | jq -r ._op | same c
    ededup-upsert -k id --null NA --history -t t --state st --batch 2 same.ndjson | same

    rows '{"id":1,"a":"x","b":1}' '{"id":1,"a":"NA","b":2}' >parts.ndjson
    ededup-upsert -k id --null NA --merge partial parts.ndjson | same '{"id":1,"a":"x","b":2}'
    ededup-upsert -k id --null NA --merge aggregate -a sum:b parts.ndjson | same '{"id":1,"a":"x","b":3}'
}
