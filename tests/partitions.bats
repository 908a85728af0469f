#!/usr/bin/env bats
# --partition-by and --replace-where, for folders of plain files.

load helpers

# contents FOLDER: each line of each file, after the file's path.
contents() {
    (cd "$1" && LC_ALL=C grep -r '' | LC_ALL=C sort -st: -k1,1)
}

by_k() {
    eselect --partition-by k -o out/part.ndjson "$@"
}

@test "each partition gets one file, in any format, without its columns" {
    rows a,v,b 1,p,x 2,q,x 1,r,x 1,s,y >in.csv
    eselect --partition-by a,b -o out/part.csv in.csv
    contents out | same a=1/b=x/part.csv:{v,p,r} a=1/b=y/part.csv:{v,s} a=2/b=x/part.csv:{v,q}
    eselect --partition-by a -o zipped/part.csv.gz in.csv
    gzip -dc zipped/a=2/part.csv.gz | same v,b q,x
    eselect --partition-by a --fields v -o zipped/part.ndjson.zst in.csv
    zstd -dc zipped/a=2/part.ndjson.zst | same '{"v":"q"}'
}

@test "many partitions in any order fit little memory and few open files, with the same columns" {
    seq 30000 | awk '{ printf "{\"k\":%d,\"v\":%d}\n", $1 * 7 % 100, $1 } END { print "{\"k\":0,\"v\":0.5,\"w\":1}" }' >in
    (ulimit -n 20 && eselect --memory 1M --partition-by k -o out/part.parquet in)
    (($(find out -type f | wc -l) == 100))
    etable read out/k=7/part.parquet | diff <(seq 1 100 30000 | sed 's/.*/{"v":&.0,"w":null}/') -
}

@test "values are escaped as Hive does, and stay in the folder" {
    for value in '"../x"' '".."' '"/"' '""' null '"a b:c=%"' '"é\u0000\n"' '"NULL"' '"__HIVE_DEFAULT_PARTITION__"' true 1 1.0 1e0; do
        echo "{\"k\":$value,\"v\":0}"
    done | by_k
    find . -name part.ndjson | LC_ALL=C sort |
        same ./out/k={%2F,%4EULL,%5F_HIVE_DEFAULT_PARTITION__,..%2Fx,..,,1,__HIVE_DEFAULT_PARTITION__,'a b%3Ac%3D%25',true,é%00%0A}/part.ndjson
    (($(wc -l <out/k=1/part.ndjson) == 3))
}

@test "a value with a type is spelled as that type" {
    rows k,v 1.5,a 1.50,b | eselect --schema 'k decimal(4,2)' --partition-by k -o out/part.parquet
    etable read out/k=1.50/part.parquet | same '{"v":"a"}' '{"v":"b"}'
}

@test "a value that cannot name a folder is a bad record, and a partition of bad records is untouched" {
    rows "{\"k\":\"$(printf %0254d 0)\",\"v\":1}" '{"k":[1],"v":1}' '{"k":"a","v":"x"}' '{"k":"b","v":1}' >in
    fails 1 in:1 'too long' -- by_k in
    [[ ! -e out ]]
    mkdir -p out/k=a && echo old >out/k=a/old
    eselect -q --schema 'v long' --partition-by k -o out/part.parquet --rejects bad --stats stats in
    jq .line bad | same 1 2 3
    jq -c '[.used, .rejected, .records_out]' stats | same '[1,3,1]'
    find out -type f | sort | same out/k=a/old out/k=b/part.parquet
}

@test "a written partition loses its other data files, however it was spelled, and no other is touched" {
    mkdir -p out/k={a/deeper,b,c%20d}
    echo old | tee out/k={a/{old.csv,deeper/old,_SUCCESS,.crc,part.ndjson},b/old.csv,c%20d/part.ndjson} >out/README
    chmod 600 out/k=a/part.ndjson
    rows '{"k":"a","v":1}' '{"k":"c d","v":2}' | by_k
    contents out | same README:old k=a/{.crc,_SUCCESS}:old 'k=a/part.ndjson:{"v":1}' k=b/old.csv:old 'k=c d/part.ndjson:{"v":2}'
    stat -c %a out/k=a/part.ndjson | same 600
    find out -empty | same
}

@test "--replace-where removes the partitions that got no rows, and refuses a record outside it" {
    rows k,j,v 9,a,old 10,a,old 10,b,old 11,a,old ,a,old | eselect --partition-by k,j -o out/p.ndjson
    job=(eselect --partition-by 'k,j' --replace-where 'k >= 10' -o out/p.ndjson)
    rows k,j,v 10,b,new 9,a,new >in.csv
    cp -r out before
    fails 1 in.csv:3 k=9 --replace-where -- "${job[@]}" in.csv
    fails 1 --allow-empty -- "${job[@]}" </dev/null
    diff -r before out
    "${job[@]}" -q --rejects bad in.csv
    contents out | same 'k=10/j=b/p.ndjson:{"v":"new"}' k={9,__HIVE_DEFAULT_PARTITION__}'/j=a/p.ndjson:{"v":"old"}'
    "${job[@]}" --allow-empty </dev/null
    find out -mindepth 1 -maxdepth 1 | LC_ALL=C sort | same out/k={9,__HIVE_DEFAULT_PARTITION__}
}

@test "ededup-upsert's --replace-where is for partitions when there is no --into" {
    rows k,v 1,a 2,b | by_k
    rows k,v 1,c 1,d | ededup-upsert -k k --partition-by k --replace-where 'k < 3' -o out/part.ndjson
    contents out | same 'k=1/part.ndjson:{"v":"d"}'
}

@test "no link is followed out of the folder, and a table is refused" {
    mkdir -p out/k=b elsewhere
    echo kept >elsewhere/file
    ln -s ../elsewhere out/k=a
    ln -s ../../elsewhere/file out/k=b/part.ndjson
    ln -s ../../elsewhere out/k=b/more
    rows k,v a,1 b,2 | fails 1 out/k=a link -- by_k
    rows k,v b,2 | fails 1 out/k=a link -- by_k --replace-where true
    rows k,v b,2 | by_k
    contents elsewhere | same file:kept
    contents out | same 'k=b/part.ndjson:{"v":2}'
    etable append table --partition-by shop clicks.csv
    fails 1 'is a table' -- eselect --partition-by shop -o table/part.parquet clicks.csv
}

@test "an input inside the output is read before it is replaced" {
    mkdir -p out/k=a
    rows k,v a,1 b,2 >out/k=a/raw.csv
    by_k out/k=a/raw.csv
    contents out | same 'k=a/part.ndjson:{"v":1}' 'k=b/part.ndjson:{"v":2}'
}

@test "a folder of partitions can be rewritten in place, but is not read back beside their source" {
    mkdir raw
    rows k,v a,1 b,2 >raw/in.csv
    job=(eselect --partition-by k -o raw/out/part.ndjson)
    "${job[@]}" raw
    for input in raw ./raw/ "$PWD/raw" 'raw/**'; do fails 2 out/k=b raw/in.csv -- "${job[@]}" "$input"; done
    "${job[@]}" --set 'v=v+1' raw/out
    contents raw/out | same 'k=a/part.ndjson:{"v":2}' 'k=b/part.ndjson:{"v":3}'
}

@test "partitions of another kind get a warning" {
    rows k,j,v a,b,1 >in.csv
    by_k in.csv
    fails 0 out/k=a/part.ndjson 'not partitioned as' -- eselect --partition-by k,j -o out/part.ndjson in.csv
    fails 0 out/k=a 'not partitioned as' -- eselect --partition-by j -o out/part.ndjson in.csv
}

@test "numbers of another type than in the other partitions get a warning" {
    local write=(eselect --partition-by 'day,site' -o out/part.parquet)
    "${write[@]}" <<<'{"day":1,"site":"a","rain":0}'
    "${write[@]}" <<<'{"day":2,"site":"a","rain":3}' 2>&1 | same
    "${write[@]}" <<<'{"day":3,"site":"a","rain":0.53}' 2>err
    grep -qF '"rain" is written as double, but is long in out/day=1/site=a/part.parquet' err
}

@test "a failed check publishes no partition" {
    events 100 1 | fails 3 -- window --tumble 1s --delay 0s --partition-by window_start -o out/part.csv
    [[ ! -e out ]]
}

@test "mistakes are refused before anything is written" {
    fails 2 '-o out/part' -- eselect --partition-by shop clicks.csv
    for path in out/ . - out/_part.csv; do fails 2 '-o out/part' -- eselect --partition-by shop -o $path clicks.csv; done
    fails 2 --partition-by -- eselect --replace-where 'id = 1' -o out/p.csv clicks.csv
    fails 2 '"id"' -- eselect --partition-by shop --replace-where 'id = 1' -o out/p.csv clicks.csv
    fails 2 twice -- eselect --partition-by shop,shop -o out/p.csv clicks.csv
    fails 2 '"_salt"' -- esalt -k shop -n 2 --partition-by _salt -o out/p.csv clicks.csv
    fails 2 'no field left' -- eselect --partition-by shop --fields shop -o out/p.csv clicks.csv
    fails 1 --partition-by '"shop"' -- eselect --partition-by shpo -o out/p.csv clicks.ndjson
    [[ ! -e out ]]
}

@test "lineage has each partition's file" {
    ETIDE_LINEAGE=events eselect --set 'cost=amount' --partition-by shop -o out/part.parquet clicks.csv
    jq -r '.outputs[].name' events | sort | same "$(pwd -P)"/out/shop={north,south,web}/part.parquet
    jq -r '.outputs[].facets.columnLineage.fields.cost.inputFields[].field' events | same amount amount amount
}

@test "a nested value must be given a field of its own to partition by" {
    rows '{"a":{"b":1},"c":2}' >in.ndjson
    fails 1 'at its top level' --set -- eselect --partition-by a.b -o out/p.csv in.ndjson
    eselect --set b=a.b --fields c --partition-by b -o out/p.csv in.ndjson
    same c 2 <out/b=1/p.csv
}
