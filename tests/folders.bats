#!/usr/bin/env bats
# Folders, globs, NAME=VALUE folders, --filename, and tables as any tool's input.

load helpers

# put PATH LINE...
put() {
    mkdir -p "$(dirname "$1")"
    rows "${@:2}" >"$1"
}

ids() {
    eselect --fields id --to csv "$@" | tail -n +2 | paste -sd' '
}

@test "a folder is every file below it in natural order, but for names that start with . or _" {
    put in/part-10.csv id 3
    put in/part-9.csv id 2
    put in/part-011/x.ndjson '{"id":4}'
    put in/a/b/c id 1
    rows id 5 | gzip >in/z.gz
    rows '{"id":6}' | eselect -o in/zz.parquet
    put in/_SUCCESS id 0
    put in/.part.crc id 0
    put in/_temporary/part id 0
    ids in | same '1 2 3 4 5 6'
    ids in/ in/a | same '1 2 3 4 5 6 1'
    ids in/_temporary | same 0
}

@test "a quoted glob matches as the shell's does, and an existing name is never one" {
    put in/a1.csv id 1
    put in/a2.txt id 2
    put in/sub/deep/a3.csv id 3
    put in/.a4.csv id 4
    put in/_tmp/a5.csv id 5
    put in/_a6.csv id 6
    ids 'in/*.csv' | same '6 1'
    ids 'in/a?.*' | same '1 2'
    ids "$PWD/i[mn]/*/" | same 3
    ids 'in/**/a*.csv' | same '1 3'
    ids 'in/**/**/*' | tr ' ' '\n' | sort | same 1 2 3 6
    ids 'in/*/deep/a3.csv' | same 3
    put 'in/a[12].csv' id 7
    ids 'in/a[12].csv' | same 7
}

@test "no match, an empty folder, a loop, a dead link and a pipe are errors that publish nothing" {
    mkdir -p in/empty
    fails 1 'in/*.csv' glob -- eselect 'in/*.csv' -o out
    fails 1 'in has no files' -- eselect in -o out
    put in/a.csv id 1
    ln -s .. in/empty/up
    fails 1 'in/empty/up is a link to a folder that it is in' -- eselect in -o out
    ln -sfn nowhere in/empty/up
    fails 1 in/empty/up 'No such file' -- eselect in -o out
    rm in/empty/up
    mkfifo in/pipe
    fails 1 'in/pipe is not a plain file' -- eselect in -o out
    [[ ! -e out ]]
}

@test "the run's own output is refused among the files that are found" {
    put in/a.csv id 1
    eselect in -o in/all.csv
    fails 2 'in/all.csv is the output' -- eselect in -o in/all.csv
    into_it() { eselect 'in/*' >>in/all.csv; }
    fails 2 'in/all.csv is the output' -- into_it
    fails 2 'side file' -- eselect in --stats in/all.csv
    eselect in/all.csv -o in/all.csv
    same id 1 <in/all.csv
}

@test "NAME=VALUE folders become fields of CSV, JSON and Parquet alike" {
    put 'in/year=2026/month=01/shop=a%2Fb%22, c/x.csv' id 1
    put in/year=2026/month=10/shop=__HIVE_DEFAULT_PARTITION__/x.ndjson '{"id":2}' '{ "id" : 3 }'
    mkdir -p in/year=2027/month=2/shop=
    rows '{"id":4}' | eselect -o in/year=2027/month=2/shop=/x.parquet
    eselect in | same id,year,month,shop '1,2026,01,"a/b"", c"' 2,2026,10, 3,2026,10, '4,2027,2,""'
    eselect in --where 'id > 2' --to ndjson | same '{"id":3,"year":2026,"month":"10","shop":null}' \
        '{"id":4,"year":2027,"month":"2","shop":""}'
    ewindow -k year -a sum:id in | same year,id_sum 2026,6 2027,4
    ewindow -k y --set 'y=year + 1' 'in/year=2027/*/*/*.parquet' | same '{"y":2028,"count":1}'
    fails 1 'no column "year"' 'quote the glob' -- ewindow -k year in/year=2027/*/*/*.parquet
    eselect in/year=2026/month=01/*/x.csv | same id 1
}

@test "month=01 is text that equals 1, to a reader and to a writer alike" {
    put in/month=01/a.csv id 1
    put in/month=10/a.csv id 2
    ids in --where 'month = 1' | same 1
    ids in --where 'month not in (1, 2)' | same 2
    eselect in --where 'month = 1' --set 'id=id + 2' --partition-by month --replace-where 'month = 1' -o in/a.csv
    eselect in | same id,month 3,01 2,10
    rows id,month 4,1 | eselect --partition-by month -o in/a.csv 2>&1 | grep -q 'in/month=01 stays beside the new month=1/'
}

@test "an empty or cut file does not pass for a day with no rows" {
    put in/day=1/a.csv id 1
    put out/day=2/a.csv id 2
    mkdir in/day=2
    backfill() { eselect in --where 'day = 2' --partition-by day --replace-where 'day = 2' -o out/a.csv; }
    for name in a.parquet a.avro; do
        : >in/day=2/$name
        fails 1 "in/day=2/$name is cut short" -- backfill
        rm in/day=2/$name
    done
    : >in/day=2/a.csv
    fails 1 --allow-empty -- backfill
    same id 2 <out/day=2/a.csv
}

@test "types are kept when --where rules out every file" {
    rows id,day,at 1,1,2026-03-02T09:00:00Z | eselect --schema 'id short, at timestamp' --partition-by day -o in/a.parquet
    eselect in --where 'day = 2' -o none.parquet
    etable append t none.parquet
    etable info t | jq -r .schema | same 'id short, at timestamp, day long'
}

@test "a folder's value replaces the record's own, with a warning if they differ" {
    put in/day=1/x.csv day,id 1,1
    eselect in 2>err | same day,id 1,1
    same <err
    put in/day=2/x.csv day,id 3,2
    eselect in 2>err | same day,id 1,1 2,2
    grep -q 'x.csv:2: day is "3" in the record, but is read as "2"' err
    ewindow -k day in 2>&1 >/dev/null | grep -q 'day is "3"'
}

@test "--where leaves unopened the files whose folders fail it, unless --set changes the field" {
    put in/day=2026-03-01/x.csv id 1
    put in/day=2026-03-02/x.csv 'PK'$'\3\4'
    put in/day=2026-03-03/x.csv id 3
    ids in --where "day <> '2026-03-02' and id > 0" | same '1 3'
    ids in --where "day > '2026-03-02' or day < '2026-03-02'" | same '1 3'
    fails 1 zip -- eselect in --where "day = '2026-03-01' or id = 3"
    fails 1 zip -- eselect in --set "day='2026-03-01'" --where "day = '2026-03-01'"
    put out.csv id 9
    eselect in --where "day = '2026-04-01'" --fields id -o out.csv
    same id <out.csv
}

@test "a partition that a killed run has half replaced is refused, so no rerun doubles its rows" {
    local at refusals=0
    for at in {1..12}; do
        rm -rf in
        put in/day=1/old.csv id 1 2
        (with_fault kill "$at" eselect in --partition-by day -o in/new.csv) || true
        if eselect in --partition-by day -o in/new.csv 2>err; then
            ids in | same '1 2'
            find in/day=1 -mindepth 1 -printf '%P\n' | same new.csv
        else
            grep -q 'in/day=1 is half replaced' err
            ((++refusals))
        fi
    done
    ((refusals))
}

@test "--filename adds each record's path, after --explode, and only to the main input" {
    put in/a.ndjson '{"k":1,"list":[1,2]}'
    put in/b.csv k,list '2,[3]'
    put right.csv k,name 1,x
    eselect in --explode list --filename file | same '{"k":1,"list":1,"file":"in/a.ndjson"}' \
        '{"k":1,"list":2,"file":"in/a.ndjson"}' '{"k":2,"list":3,"file":"in/b.csv"}'
    ejoin -k k -w right.csv --filename file in/b.csv | same k,list,file,name '2,[3],in/b.csv,'
    eselect --filename file <right.csv | same k,name,file 1,x,
    ids in --set id=k --filename file --where "file like '%.csv'" | same 2
}

@test "a table is its current rows in every tool, named or met in a folder" {
    etable append lake/n=1/t --partition-by shop clicks.ndjson
    etable delete lake/n=1/t --where 'id % 3 = 0' --mode merge-on-read
    etable read lake/n=1/t >rows.ndjson
    while read -ra job -u 9; do
        "${job[@]}" --to ndjson lake/n=1/t | cmp - <("${job[@]}" --to ndjson rows.ndjson)
    done 9< <(every_job)
    put lake/n=2/more.csv id 1000
    ewindow -k n --to csv lake | same n,count 1,80 2,1
    ediff -k id --check rows.ndjson lake/n=1/t
    rows id 3 4 | ejoin -k id -w lake/n=1/t --how semi | same id 4
    rows '{"_op":"d","id":1}' | ecdc-apply -k id --base lake/n=1/t | wc -l | same 79
}

@test "a table's files are pruned by --where, and one that has no rows still has columns" {
    etable append t --partition-by shop clicks.ndjson
    rm t/shop=north/*
    ewindow --where "shop = 'web'" t | same "{\"count\":$(grep -c '"web"' clicks.ndjson)}"
    fails 1 'may have removed' -- ewindow t
    fails 1 'no column "shpo"' '"shop"' -- ewindow -k shpo --where 'id < 0' t
}

@test "reading inside a table warns, and a table of another format is refused" {
    etable append t --partition-by shop clicks.ndjson
    etable append ice --format iceberg --partition-by shop clicks.ndjson
    for name in ice/data ice/data/shop=web 'ice/data/*/*' t/shop=web 't/*/*.parquet' 't/shop=web/*' '?/*/*.parquet'; do
        ewindow "$name" 2>&1 >/dev/null | grep -q ' is a table, and reading its files directly'
    done
    fails 1 'is a table' -- eselect clicks.csv --partition-by page -o t/shop=web/part.csv
    put lake/hudi/.hoodie/hoodie.properties ''
    fails 1 'lake/hudi is a Hudi table' -- eselect lake
}

@test "a model's source may be a folder, whose new partition alone is read for a rollup" {
    eselect clicks.ndjson --where "shop <> 'web'" --partition-by shop -o facts/part.parquet
    rows 'source: facts' 'time: ts' 'dimensions: [shop]' 'metrics: {n: {count: "*"}}' \
        'rollups: {daily: {metrics: [n], grain: day, by: [shop]}}' >m.yaml
    emetric refresh m.yaml
    eselect clicks.ndjson --where "shop = 'web'" --partition-by shop -o facts/part.parquet
    emetric refresh m.yaml | jq .files_read,.records | same 1 "$(grep -c '"web"' clicks.ndjson)"
    emetric sql m.yaml n --by shop | grep -qF 'FROM "facts/**/*.parquet"'
    emetric query m.yaml n --by shop | sort | diff <(ewindow -k shop -a n=count clicks.ndjson | sort) -
}

@test "a model refuses a change log that is stored as Parquet" {
    rows 'source: log.parquet' 'metrics: {total: {sum: amount}}' >m.yaml
    rows '{"Op":"U","id":1,"amount":5}' | eselect -o log.parquet
    fails 1 'change log (dms)' -- emetric query m.yaml total
    rows '{"op":"u","after":{"id":1},"amount":5}' | eselect -o log.parquet
    fails 1 'change log (debezium)' -- emetric query m.yaml total
}

@test "compressed files are inflated side by side with the same bytes out, and fail in their turn" {
    mkdir in
    for part in {1..6}; do seq "${part}00000" "${part}60000" | sed '1i id' | gzip -1 >"in/$part.gz"; done
    zcat in/* | grep -v id | sed '1i id' >expected
    for options in '-j 1' '-j 4' '-j 3 --memory 4M'; do
        # shellcheck disable=SC2086 # They are several words.
        eselect $options in | cmp expected -
    done
    truncate -s -9 in/3.gz in/5.gz
    fails 1 'in/3.gz: the gzip data is truncated' -- eselect -j 4 in -o out
    [[ ! -e out ]]
    ids -j 4 in --limit 2 | same '100000 100001'
}

@test "lineage names each file of a folder, and a table once, and follows a folder's field" {
    export ETIDE_LINEAGE=$PWD/lineage
    put in/day=1/a.csv id 1
    ETIDE_LINEAGE='' etable append in/day=2/t --partition-by shop clicks.ndjson
    ewindow -k day -a max:id in -o out.csv
    jq -r '.inputs[].name' lineage | same "$PWD/in/day=1/a.csv" "$PWD/in/day=2/t"
    elineage upstream out.csv:day --direct | jq -r .column | same day day
}

@test "a folder's value that --null names is null in every format, whether or not it is pruned" {
    put in/region=NA/a.csv id 1
    put in/region=NA/b.ndjson '{"id":2}'
    put in/region=EU/c.csv id 3
    ids --null NA --where 'region is null' in | same '1 2'
    ids --null NA --where "region = 'NA' or id = 3" in | same 3
    ewindow --null NA -k region --to csv in | same region,count EU,1 ,2
}

@test "changes are filtered in every folder, since a row may have moved to one that fails --where" {
    local ending
    for ending in csv ndjson.gz parquet; do
        mkdir -p $ending/region={eu,us}
        rows id,_op 1,c 2,c | eselect -o $ending/region=us/a.$ending
        rows id,_op 1,u 2,d 3,c | eselect -o $ending/region=eu/a.$ending
        eselect --where "region = 'us'" --fields id,_op --to csv $ending | same id,_op 1,d 2,d 1,c 2,c
        eselect --where "region = 'uk'" --fields id,_op --to csv $ending | same id,_op 1,d 2,d
        ids --where "region = 'us'" --ignore-op $ending 2>&1 | same '1 2'
    done
    put named/_op=d/region=eu/a.csv id 1
    eselect --where "region = 'us'" 'named/_op=d/*' | same id,_op,region 1,d,eu
    put set/region=eu/a.csv id,op 1,u
    eselect --set _op=op --where "region = 'us'" --fields id,_op set | same id,_op 1,d
    etable append tables/region=eu --schema 'id int, _op string' --ignore-op <<<'{"id":1,"_op":"d"}'
    eselect --where "region = 'us'" --fields id,_op --to csv tables | same id,_op 1,d
}

@test "folders of plain records are still left out, with a warning if _op turns up after all" {
    put in/region=eu/a.ndjson 'no record'
    put in/region=us/b.ndjson '{"shop_open":1}'
    eselect --where "region = 'us'" in 2>&1 | same '{"shop_open":1,"region":"us"}'
    put in/region=us/a.ndjson '{"id":1,"_op":"c"}'
    fails 0 'some records have _op, but --where left out whole folders' -- eselect --where "region = 'us'" in
}
