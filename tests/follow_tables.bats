#!/usr/bin/env bats
# efollow with a table as its source.

load helpers
load follow

# taken [OPTION...]: what is new in the table t, with one record on a line as CSV.
taken() {
    efollow --state st --once "$@" t -- sed -E 's/"[a-z_]+":|null|["{}]//g'
}

# put VERB FORMAT ROW...: writes rows of id, n and _op to t.
put() {
    local keys=()
    [[ $1 != merge ]] || keys=(-k id)
    rows id,n,_op "${@:3}" | etable "$1" t --format "$2" --schema 'id long, n long' "${keys[@]}"
}

# job_status FILTER
job_status() {
    efollow --state st --status | jq -c "$1"
}

afresh() {
    rm -rf t st
}

paimon() {
    rm -rf t
    rows 'columns id BIGINT NOT NULL; n INT' 'key id' "$@" | sed 's/ | /\n/g' |
        python3 -BS "$ROOT/tests/paimon_table.py" t
}

@test "a table gives its rows as inserts, and then its changes" {
    for format in delta iceberg; do
        afresh
        put merge $format 1,10,c 2,20,c 3,30,c
        put merge $format 3,,d
        taken | sort | same 1,10,c 2,20,c
        taken | same
        put merge $format 1,11,u 2,,d
        put append $format 4,40,c
        job_status '.sources[] | [.lag, .unit, .end - .position]' | same '[2,"versions",2]'
        taken | same 2,20,d 1,11,u 4,40,c
        job_status '[.done, .sources[0].lag]' | same '[2,0]'
        find st -name '*.ndjson' | same
    done
}

@test "so does a Paimon table, through a change of columns, and a rollback is an error" {
    local first='file | +I [1,10] | +I [2,20] | commit | file | +U [1,11] | commit'
    paimon "$first"
    taken | same 1,11,c 2,20,c
    paimon "$first" 'columns id BIGINT NOT NULL; n INT; m INT | file | -D [2,20,null] | +I [3,30,3] | commit'
    taken | same 2,20,,d 3,30,3,c
    cp -a t kept
    sed -i -E 's/("timeMillis": [0-9]+)0/\11/' t/snapshot/snapshot-3
    fails 1 'version 3 has been rolled back' -- taken
    rm t/snapshot/{snapshot-3,LATEST}
    fails 1 'version 3 has been rolled back' -- taken
    cp -a kept/. t
    taken | same
    sed -i -E 's/("timeMillis": [0-9]+)0/\11/' t/schema/schema-0 t/snapshot/snapshot-3
    fails 1 'is not the table' -- taken
}

@test "a compaction moves the position without a batch" {
    for format in delta iceberg; do
        afresh
        put append $format 1,10,c
        put append $format 2,20,c
        taken >/dev/null
        etable compact t
        job_status '.sources[0].lag' | same 1
        efollow --state st --once t -- cat
        job_status '[.done, .sources[0].lag]' | same '[1,0]'
    done
}

@test "an unchanged table is looked at without loading its files" {
    put append delta 1,10,c
    put append delta 2,20,c
    taken >/dev/null
    echo damaged >t/_delta_log/00000000000000000000.json
    taken | same
    afresh
    put append iceberg 1,10,c
    taken >/dev/null
    rm t/metadata/manifests/*.avro
    taken | same
}

@test "--start end takes only what comes later, also in a table with no commit yet" {
    put append delta 1,10,c
    taken --start end | same
    put append delta 2,20,c
    taken --start end | same 2,20,c
    afresh
    mkdir -p t/_delta_log
    taken --start end | same
    put append delta 3,30,c
    taken --start end | same 3,30,c
}

@test "-k makes an update of a delete and an insert" {
    put append delta 1,10,c
    taken >/dev/null
    put replace delta 1,11,c
    taken | same 1,10,d 1,11,c
    put replace delta 1,12,c
    fails 1 '"ID2"' -- taken -k ID2
    taken -k id | same 1,12,u
    fails 2 '-k applies only to a table' -- efollow --state files --once -k id monday.csv -- cat
}

@test "a copy of the rows that is damaged between runs is refused" {
    put append delta 1,10,c 2,20,c
    fails 1 'batch 1 failed' -- efollow --state st --once --max-batch 1 t -- false
    cp -a st kept
    sed -i 's/20/21/' st/efollow/source/0.ndjson
    fails 1 '0.ndjson is damaged' -- efollow --state st --once t -- 'cat >>rows'
    jq .n rows | same 10
    cp -a kept/efollow/source st/efollow
    taken | same 2,20,c
}

@test "another table in its place is an error, at any version" {
    for format in delta iceberg; do
        afresh
        put append $format 1,10,c
        taken >/dev/null
        rm -r t
        for id in 2 3; do
            put append $format $id,0,c
            fails 1 'is not the table that this job has followed' -- taken --accept-loss
        done
    done
    fails 2 "follow the table's folder" -- efollow --state one --once t/metadata/*1*.metadata.json -- cat
}

@test "expired versions are an error, unless their loss is accepted" {
    for format in delta iceberg; do
        afresh
        put append $format 1,10,c
        taken >/dev/null
        put replace $format 2,20,c
        put replace $format 3,30,c
        etable expire t --older-than 0s >/dev/null
        put append $format 4,40,c
        fails 1 'have expired unread' --accept-loss -- taken
        taken --accept-loss 2>said | same 4,40,c
        grep -c 'are lost' said | same 1
        taken | same
    done
}

@test "where only files have been removed, the changes on both sides of them are still taken" {
    put append delta 1,10,c
    taken >/dev/null
    for id in 2 3 4; do put append delta $id,0,c; done
    rm "t/$(jq -r '.add.path // empty' t/_delta_log/*02.json)"
    fails 1 'from version 1 to version 2 have expired' -- taken
    taken --accept-loss | same 2,0,c 4,0,c
}

@test "an Iceberg rollback gives the changes that undo it" {
    put append iceberg 1,10,c
    local first newest
    first=$(grep -ho '"current-snapshot-id": *[0-9]*' t/metadata/*.metadata.json | grep -o '[0-9]*$' | tail -1)
    put merge iceberg 1,11,u 2,20,c
    taken | sort | same 1,11,c 2,20,c
    newest=$(rows t/metadata/*.metadata.json | sort -V | tail -1)
    sed -i -E "s/(\"current-snapshot-id\": *|\"main\": *\{[^}]*\"snapshot-id\": *)[0-9]+/\1$first/g" "$newest"
    taken -k id | same 2,20,d 1,10,u
    taken | same
    put append iceberg 3,30,c
    taken | same 3,30,c
}

@test "a copy that was begun is finished before what has come since" {
    put append delta 1,10,c 2,20,c 3,30,c
    fails 1 -- efollow --state st --once --max-batch 1 t -- false
    put replace delta 4,40,c
    taken --max-batch 60 | same 1,10,c 2,20,c 3,30,c 1,10,d 2,20,d 3,30,d 4,40,c
}

@test "through kill -9, one job writes a table and a second follows it exactly once" {
    local schema='--schema "id long, n long"' round
    local write=(efollow --state first --once --max-batch 300 log.ndjson -- "etable merge t -k id $schema")
    local copy=(efollow --state st --once --max-batch 300 t -- "
        etable merge mirror -k id $schema \"\$ETIDE_INPUT\"
        eselect --rename op=_op | etable append feed --app feed --schema 'id long, n long, op string'")
    rows '{"id":0,"n":0}' >log.ndjson
    "${write[@]}"
    "${copy[@]}"
    for round in 1 2 3; do
        seq 20 | awk -v n="$round" '{
            printf "{\"id\":%d,\"n\":%d,\"_op\":\"%s\"}\n", $1 * n % 31, n, $1 % 7 ? "u" : "d"
        }' >>log.ndjson
        kill_repeatedly 3 40 "${write[@]}"
        "${write[@]}"
        etable compact t
        kill_repeatedly 10 40 "${copy[@]}"
    done
    "${copy[@]}"
    ededup-upsert -k id log.ndjson | sort >expected
    (($(wc -l <expected) > 10))
    etable read mirror | sort | diff expected -
    etable read feed | eselect --rename _op=op | diff <(etable changes t --since -1) -
}

@test "a service follows a table while it is written" {
    put append iceberg 1,10,c
    start_service --state st --every 20ms t -- cat
    eventually grep -q '"id":1' out
    put merge iceberg 1,11,u
    eventually grep -q '"n":11' out
    stop_service
    same '{"id":1,"n":10,"_op":"c"}' '{"id":1,"n":11,"_op":"u"}' <out
}

@test "a kill at any of its writes loses and doubles nothing" {
    # shellcheck disable=SC2016 # COMMAND expands it.
    local job=(efollow --state st --once t -- 'LD_PRELOAD= cat >"$ETIDE_BATCH.out"') at
    put append delta 1,10,c
    for ((at = 1; ; at++)); do
        rm -rf st hit ./*.out
        (with_fault kill $at "${job[@]}") 2>/dev/null && break
        [[ -e hit ]]
        "${job[@]}"
        [[ $(cat ./*.out) == '{"id":1,"n":10,"_op":"c"}' && ! -e st/efollow/source/0.ndjson ]]
    done
    ((at > 10))
}

@test "a copy that does not fit on the disk is no loss to accept" {
    put append delta 0,0,c
    taken >/dev/null
    put append delta {1..200},1,c
    (ulimit -f 2 && fails 1 'too large' -- taken --accept-loss)
    taken | wc -l | same 200
}

@test "a table or a Parquet file that is made of the batch has the source's types" {
    local schema='id integer, at timestamp, local timestamp_ntz, day date, price decimal(7,2), b binary, r float'
    schema+=', tags array<decimal(3,1)>, unset short'
    local row='"at":"2026-03-02T09:00:00.123456Z","local":"2026-03-02T09:00:00","day":"2026-03-02","price":1.5,"b":"AP8="'
    echo "{\"id\":1,$row,\"r\":0.1,\"tags\":[1.5]}" | etable merge t -k id --schema "$schema"
    # shellcheck disable=SC2016 # It is for COMMAND's shell.
    local job=(efollow --state st --once t -- 'etable merge copy -k id --add-columns; eselect --to parquet -o out/ "$ETIDE_INPUT"')
    "${job[@]}"
    echo "{\"id\":2,$row,\"paid\":2}" | etable merge t -k id --add-columns --schema 'paid decimal(4,1)'
    "${job[@]}"
    etable info copy | jq -r .schema | same "$schema, paid decimal(4,1)"
    diff <(etable read t | sort) <(etable read copy | sort)
    etable append files --ignore-op out/1.parquet
    etable info files | jq -r .schema | grep -F "$schema"
}

@test "the files of a table that has no commit yet are not taken for plain ones" {
    put append iceberg 1,1,c
    mv t/metadata committed
    fails 1 "a table's data file" 'first commit' -- taken
    mv t/data/*.parquet t/data/00000-0-2c9a1b7e-5f5d-4c0e-9a57-0d7c0a4b1e11-0-00001.parquet
    fails 1 "a table's data file" -- taken
    rm -r t
    put append iceberg 2,2,c
    taken | same 2,2,c
}
