#!/usr/bin/env bats
# etable's verbs.

load helpers

csv() {
    etable read t --to csv "$@"
}

sorted() {
    csv "$@" | tail -n +2 | sort -n
}

info() {
    etable info t --fields "$1" --to csv | tail -1
}

statuses() {
    etable read t --explain --where "$@" | jq -r .status | paste -sd' '
}

@test "appends add up in order, under either compression, and any version can be read" {
    etable append t monday.csv
    etable append t --compression zstd tuesday.csv
    csv | cmp - <(cat monday.csv && tail -n +2 tuesday.csv)
    csv --snapshot 0 | cmp - monday.csv
    etable read t/*.zstd.parquet -o bare.csv
    cmp bare.csv tuesday.csv
    etable log t --fields version,operation,rows_added,files_added --to csv | tail -2 | same 0,WRITE,3,1 1,WRITE,3,1
    fails 1 'version 2 does not exist' '0 to 1' -- etable read t --snapshot 2
}

@test "--as-of goes by the time of each commit's file" {
    etable append t monday.csv
    etable replace t tuesday.csv
    touch -d 2026-03-02T09:00:00Z t/_delta_log/*0.json
    touch -d 2026-03-03T09:00:00Z t/_delta_log/*1.json
    csv --as-of 2026-03-03T08:59:59.999Z | cmp - monday.csv
    csv --as-of 2026-03-03T09:00:00Z | cmp - tuesday.csv
    csv --as-of '2026-03-03 09:00' --tz Europe/Paris | cmp - monday.csv
    fails 1 'before the oldest' -- etable read t --as-of 2026-03-01
}

@test "--where, --set and --fields give what they give on the file" {
    etable append t --partition-by shop --schema 'ts timestamp, amount decimal(9,2)' --add-columns clicks.ndjson
    for where in "shop = 'web' or amount > 55" "ts >= '2026-03-02T09:03:00Z' and user in ('u1', 'u2')" 'twice < 9 and id > 20'; do
        options=(--set 'twice=id * 2 - amount' --where "$where" --fields 'id,user' --to csv)
        ededup-upsert -k id "${options[@]}" clicks.ndjson | sort >expected
        (($(wc -l <expected) > 2))
        etable read t "${options[@]}" | sort | cmp - expected
    done
    csv --where 'id < 0' --fields id,shop | same id,shop
    fails 1 '"shpo"' '"shop"' -- etable read t --where "shpo = 'web'"
    fails 2 '"amuont"' '"amount"' -- etable read t --fields amuont
    fails 1 't:1: user' -- etable read t --where 'user > 5'
}

@test "files are pruned by partition and by statistics, and are then not opened" {
    for day in 1 2 3; do
        rows day,n,at,s "2026-03-0$day,${day}0,2026-03-0${day}T09:00:00.0005Z,a$day" "2026-03-0$day,${day}9,,b" |
            etable append t --partition-by day --schema 'day date, n int, at timestamp, s string'
    done
    statuses "day = '2026-03-02'" | same 'pruned read pruned'
    statuses 'n between 15 and 20' | same 'read read pruned'
    statuses "at > '2026-03-03T09:00:00.0001Z'" | same 'pruned pruned read'
    statuses "date(at) = '2026-03-01' or s < 'a1'" | same 'read pruned pruned'
    statuses 'n is null' | same 'pruned pruned pruned'
    statuses 'n = 1' --set n=1 | same 'read read read'
    rm -r t/day=2026-03-01
    csv --where 'n > 29' --fields n | same n 30 39
    fails 1 day=2026-03-01 'may have removed' -- etable read t
}

@test "replace swaps a slice, refuses rows outside it, and needs leave to erase with nothing" {
    for mode in copy-on-write merge-on-read; do
        rm -rf t
        rows day,n 1,a 2,b 2,c 3,d | etable append t --mode $mode
        for _ in 1 2; do rows day,n 2,x | etable replace t --replace-where 'day = 2'; done
        sorted | same 1,a 2,x 3,d
        rows day,n 2,y 3,y | fails 1 stdin:3 'outside --replace-where' -- etable replace t --replace-where 'day = 2'
        fails 1 --allow-empty -- etable replace t --replace-where 'day = 2' </dev/null
        info version | same 2
        etable replace t --replace-where 'day = 2' --allow-empty </dev/null
        sorted | same 1,a 3,d
        rows day,n 9,z | etable replace t
        sorted | same 9,z
    done
}

@test "merge takes inserts, updates and deletes, and an older record changes nothing" {
    for mode in copy-on-write merge-on-read; do
        rm -rf t
        rows id,v,x 1,5,a 2,5,b 3,5,c 4,5,d | etable merge t -k id --schema 'id long, v int, x string' --mode $mode
        rows id,v,x,_op 1.0,10,new,u 1,9,old,u 2,4,stale,u 3,5,,d 4,4,,d 5,1,e,c 6,1,f,c 6,2,,d |
            fails 0 'cannot remember a delete' -- etable merge t -k id --order v
        sorted | same 1,10,new 2,5,b 4,5,d 5,1,e
    done
    rows id,v ,1 | fails 1 'stdin:2: id: has no value' -- etable merge t -k id
    rows id,_op 1,x | fails 1 'is not c, u or d' -- etable merge t -k id
    fails 2 -k -- etable merge t monday.csv
}

@test "merge agrees with ededup-upsert batch after batch, while keys change partition and it spills" {
    seq 6000 | awk '{ print "{\"k\":\"k" $1 * 7919 % 1500 "\",\"v\":" $1 * 31 % 97 ",\"p\":" $1 % 3 ",\"n\":" $1 "}" }' >in
    split -l 2000 in batch.
    for batch in batch.*; do etable merge t -k k --order v --partition-by p --memory 200K "$batch"; done
    etable read t | sort | cmp - <(ededup-upsert -k k --order v in | sort)
}

@test "merge opens only the files whose range has one of its keys" {
    for first in 10 20; do rows id,x $first,a $((first + 9)),b | etable append t --schema 'id int, x string'; done
    rm "t/$(etable read t --explain | jq -r .file | head -1)"
    rows id,x 29,new | etable merge t -k id
    sorted --where 'id >= 20' | same 20,a 29,new
}

@test "copy-on-write writes files again; merge-on-read marks rows, until compaction" {
    etable append t monday.csv
    etable delete t --where 'id = 1'
    info files,rows,deleted_rows,features | same 1,2,0,
    etable delete t --where 'id = 2' --mode merge-on-read --stats stats
    info files,rows,deleted_rows | same 1,1,1
    find t -name '*.parquet' | wc -l | same 2
    jq '.. | .deleted? // empty' stats | same 1
    etable compact t
    info version,files,rows,deleted_rows | same 3,1,1,0
    csv --fields id | same id 3
    fails 0 'no row matched' -- etable delete t --where 'id = 1'
    etable compact t
    info version | same 3
    fails 2 --where -- etable delete t
}

@test "changes, applied to one version, give a later one, and compaction adds none" {
    for mode in copy-on-write merge-on-read; do
        rm -rf t
        etable append t --mode $mode monday.csv
        ediff -k id monday.csv tuesday.csv | etable merge t -k id
        etable compact t
        etable delete t --where 'id = 1'
        etable restore t --snapshot 0
        etable changes t --since 0 --snapshot 1 --to csv | sort | cmp - <(ediff -k id monday.csv tuesday.csv | sort)
        etable changes t --since 1 --snapshot 3 --fields id,_op,v --version-field v --to csv | same id,_op,v 1,d,3
        etable changes t --since 3 -k id --fields id,_op --to csv | sort | same 1,c 2,c 3,u 4,d id,_op
        for version in 0 1 2 3 4; do
            etable changes t --since -1 --snapshot $version | ededup-upsert -k id | sort | cmp - <(etable read t --snapshot $version | sort)
        done
        etable changes t --since 4 | same
    done
}

@test "changes count equal rows one by one" {
    rows n 1 1 1 2 | etable append t
    rows n 1 2 2 | etable replace t
    etable changes t --since 0 --to csv | same n,_op 1,d 1,d 2,c
}

@test "restore brings back rows and columns as a new version" {
    etable append t --app a --txn 1 monday.csv
    etable replace t --add-columns --set note=1 --app a --txn 2 tuesday.csv
    fails 0 'offsets do not go back' -- etable restore t --snapshot 0
    csv | cmp - monday.csv
    csv --snapshot 1 --fields note | same note 1 1 1
}

@test "every tenth commit has a checkpoint, which alone holds files, vectors and offsets" {
    for n in {0..9}; do rows p,n "$((n % 2)),$n" ",1$n" "$((n % 2)),2$n" | etable append t --partition-by p --app a --txn "$n"; done
    etable delete t --where 'n > 24' --mode merge-on-read
    csv >before
    rm t/_delta_log/*.json
    csv | cmp - before
    etable offsets t --fields offset | same '{"offset":9}'
    rows p,n 0,99 | etable append t
    etable checkpoint t
    jq .version t/_delta_log/_last_checkpoint | same 11
    etable compact t --where 'p = 1'
    info files,rows | same 17,26
}

@test "expiry keeps what is young or among the last, and every kept version reads" {
    for n in 0 1 2 3 4; do rows n $n | etable replace t; done
    etable restore t --snapshot 0
    etable expire t | same
    touch -d '9 days ago' t/_delta_log/*[012].json
    etable expire t --dry-run --fields reason --to csv | same reason expired log log
    csv --snapshot 1 | same n 1
    etable expire t --keep 5 --fields reason --to csv | same reason log
    etable expire t -o removed
    for n in 2 3 4 5; do csv --snapshot $n | same n $((n % 5)); done
    fails 1 'version 1 has expired' -- etable read t --snapshot 1
    fails 1 'version 1 has expired' -- etable changes t --since 1
    etable expire t --older-than 0s -o removed
    find t -name 'part-*' | wc -l | same 1
    csv | same n 0
}

@test "many partitions in little memory get one file each, and lose no row" {
    seq 30000 | awk '{ print "{\"p\":" $1 % 20 ",\"n\":" $1 "}" }' >in
    etable append t --partition-by p --memory 1M in
    info files | same 20
    etable read t | sort | cmp - <(sort in)
}

@test "a failed producer, cut gzip or a bad record commits nothing and leaves no file" {
    etable append t monday.csv
    find t | sort >before
    (ewatermark -t ts missing.csv || true) | fails 1 'ewatermark failed' -- etable replace t --rejects bad
    gzip <tuesday.csv | head -c -9 | fails 1 gzip -- etable append t
    fails 1 -- etable append t --exec 'cat tuesday.csv; false'
    (cat tuesday.csv && echo 5,6,7,8) | fails 1 stdin:5 -- etable append t
    find t | sort | cmp - before
}

@test "damage is named, and the failure crosses the pipe" {
    for day in monday tuesday monday; do etable append t $day.csv; done
    file=t/$(etable read t --explain | jq -r .file | tail -1)
    printf X | dd of="$file" bs=1 seek=30 conv=notrunc status=none
    fails 1 "$file" -- etable read t
    (etable read t || true) | fails 1 'etable failed' -- ewindow
    truncate -s -5 "$file"
    fails 1 "$file" 'its end is missing' -- etable read t
    truncate -s -5 t/_delta_log/*2.json
    fails 1 '2.json:2' damaged -- etable append t monday.csv
    rm t/_delta_log/*1.json
    fails 1 'version 1 is missing' -- etable append t monday.csv
    csv --snapshot 0 | cmp - monday.csv
}

@test "verbs and their options are checked" {
    fails 2 '"apend"' '"append"' -- etable apend t
    fails 2 'give it DIR' -- etable read
    fails 2 'does not apply' -- etable append t -o out monday.csv
    fails 2 'one operand too many' -- etable read t monday.csv
    fails 2 'is a file' -- etable read monday.csv --snapshot 0
    fails 1 'not a Parquet file' -- etable read monday.csv
    fails 1 monday.csv 'Not a directory' -- etable append monday.csv tuesday.csv
    for verb in info log offsets compact expire checkpoint; do fails 1 'no table here' -- etable $verb t; done
    [[ ! -e t ]]
}

@test "a table that the first release wrote still reads, and takes more" {
    cp -r "$ROOT/tests/stored/table-v1" t
    etable read t | sort | cmp - "$ROOT/tests/stored/table-v1.ndjson"
    etable offsets t --to csv | same app,source,offset load,,3
    etable changes t --since 1 --fields id,_op --to csv | same id,_op 2,d 3,u
    rows id,shop 9,web | etable append t
    etable compact t
    etable read t --where 'id < 9' | sort | cmp - "$ROOT/tests/stored/table-v1.ndjson"
}

@test "merge compares stored times as they are stored, however the input spells them" {
    for _ in 1 2; do
        rows day,at,v 2026-02-03,2026-01-05,new 2026-02-03,2026-09-04,old |
            etable merge t -k day --order at --schema 'day date, at date, v string' --time-format %Y-%d-%m
    done
    csv | same day,at,v 2026-03-02,2026-05-01,new
}

@test "merge leaves nothing out in silence" {
    echo '{"id":1,"v":5}' | etable merge t -k id --order v
    echo '{"id":1,"v":4}' | fails 0 'newer rows' '1 of 1 keys' -- etable merge t -k id --order v --stats stats
    jq '.. | .stale? // empty' stats | same 1
    echo '{"id":1,"_op":"d"}' | fails 1 'v: has no value' -- etable merge t -k id --order v
    echo '{"id":1,"_OP":"d"}' | fails 1 '"_OP"' -- etable merge t -k id
    fails 2 '--fields leaves out "v"' -- etable merge t -k id --order v --fields id </dev/null
    rows id,v | fails 0 '1 rows were replaced with none' -- etable replace t
}

@test "expiry ends its work before it lists it, and removes empty partitions" {
    etable append t --partition-by item monday.csv
    etable delete t --where "item <> 'nut'"
    fails 1 'No space left' -- etable expire t --older-than 0s -o /dev/full
    printf '%s\n' t/* | same t/_delta_log t/item=nut
    info oldest_version | same 1
}

@test "a checkpoint that is cut off from the rest of the log is passed over" {
    etable append t monday.csv
    etable checkpoint t
    cp t/_delta_log/*0.checkpoint.parquet .
    for _ in 1 2 3; do etable replace t tuesday.csv; done
    etable expire t --older-than 0s -o removed
    cp ./*0.checkpoint.parquet t/_delta_log
    info oldest_version | same 3
    etable expire t --older-than 0s --fields reason | same '{"reason":"log"}'
}

@test "a filter on a column of few values keeps and counts the same rows as on the file, across pages" {
    seq 50000 | awk '{ print "{\"n\":" $1 ",\"few\":" ($1 % 9000 < 20 ? "null" : $1 * 7919 % 11) "}" }' >in
    etable append t in
    etable read t --where 'few in (3, 4) and n % 2 = 0' --stats stats >kept
    jq -c 'select((.few == 3 or .few == 4) and .n % 2 == 0)' in | cmp - kept
    jq '.records_in, .used' stats | same 50000 "$(wc -l <kept)"
}
