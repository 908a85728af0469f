#!/usr/bin/env bats
# Inputs, outputs and tables on S3, against MinIO and a proxy that misbehaves.

load ../helpers
load lake
load s3

@test "the examples in the manual print what they show" {
    BUCKET=lake store '' -X PUT
    page_examples "$ROOT/man/etide-s3.7" | run_transcript
}

@test "every filter reads and writes objects as it does files" {
    upload clicks.ndjson && upload clicks.csv && upload ratings.csv
    while read -ra job -u 9; do
        "${job[@]}" clicks.ndjson -o here.ndjson
        remote=("${job[@]/#ratings.csv/$B/ratings.csv}")
        "${remote[@]/#clicks.csv/$B/clicks.csv}" "$B/clicks.ndjson" -o "$B/out/there.ndjson"
        store out/there.ndjson | cmp - here.ndjson
    done 9< <(every_job)
}

@test "side files, compressed files and empty files are written and read" {
    (events 10 1 20 && echo x,a,1) >in.csv
    window --tumble 1s --delay 0s --late late.csv --rejects bad.ndjson --plot plot.svg -o out.csv in.csv
    window --tumble 1s --delay 0s --late "$B/late.csv.gz" --rejects "$B/bad.ndjson" --plot "$B/plot.svg" \
        --stats "$B/stats" -o "$B/out.csv.zst" in.csv
    store late.csv.gz | gzip -d | cmp - late.csv
    store bad.ndjson | cmp - bad.ndjson
    store plot.svg | cmp - plot.svg
    store stats | jq -e '.rejected == 1'
    store out.csv.zst | zstd -d | cmp - out.csv
    eselect "$B/out.csv.zst" | cmp - out.csv
    fails 1 --allow-empty -- eselect -o "$B/out.csv.zst" /dev/null
    eselect -o "$B/empty" /dev/null
    eselect "$B/empty" | same
    fails 2 'two outputs' -- eselect -o "$B/a//b" --stats "$B/a/b" in.csv
    fails 2 'is an input' -- eselect --rejects "$B/./out.csv.zst" "$B/out.csv.zst"
}

@test "a key may have any characters" {
    for key in 'day=1/a b+c.csv' "it's (50%25) & <more>.csv" 'naïve/日本#?.csv' '~a;b,c:d@e$!"\.csv' $'tab\there.csv'; do
        eselect -o "$B/$key" monday.csv
        store "$(jq -rn --arg key "$key" '$key | @uri' | sed "s,%2F,/,g; s/'/%27/g; s/(/%28/g; s/)/%29/g; s/!/%21/g")" |
            cmp - monday.csv
        eselect "$B/$key" | cmp - monday.csv
    done
    jq -nc '("a b", "a+b", "a%20b", "a/b", "é=?#", "..") | {k: ., v: 1}' >in
    etable append "$B/a table+/" --partition-by k in
    etable read "$B/a table+" | sorted | diff <(sorted in) -
    etable delete "$B/a table+" --where "k <> 'a+b'"
    etable expire "$B/a table+" --older-than 0s | wc -l | same 5
    etable read "$B/a table+" | same '{"k":"a+b","v":1}'
}

@test "what is missing or forbidden is explained before any work, and no message shows a key" {
    fails 1 "$B/none.csv: cannot open: No such file" -- eselect "$B/none.csv"
    fails 1 NoSuchBucket -- eselect s3://no-such-bucket/a.csv
    fails 1 NoSuchBucket -- etable read s3://no-such-bucket/t
    fails 1 NoSuchBucket -- eselect --exec 'touch ran' -o s3://no-such-bucket/a.csv
    [[ ! -e ran ]]
    fails 1 'no table here' -- etable log "$B/t"
    upload monday.csv a/b.csv
    fails 1 'is a file' -- etable append "$B/a/b.csv" monday.csv
    for folder in "$B" "$B/a" "$B/c/"; do fails 1 'Is a directory' -- eselect -o "$folder" monday.csv; done
    AWS_SECRET_ACCESS_KEY=wrong-secret fails 1 SignatureDoesNotMatch -- eselect "$B/a/b.csv" >>said
    AWS_ACCESS_KEY_ID='' AWS_SECRET_ACCESS_KEY='' fails 1 'no keys were found' -- eselect "$B/a/b.csv"
    rules 'deny 99 .'
    for job in "eselect $B/a/b.csv" "eselect -o $B/c monday.csv" "etable append $B/t monday.csv" "etable read $B/t.parquet"; do
        # shellcheck disable=SC2086 # The words are to be split.
        ETIDE_LINEAGE=events AWS_SESSION_TOKEN=made-up-token fails 1 AccessDenied -- $job >>said
    done
    run -1 grep -e "$KEY_ID" -e "$SECRET" -e wrong-secret -e made-up-token said events
}

@test "keys may come from a profile, a public bucket needs none, and a bucket may be in another region" {
    upload monday.csv
    rules 'move 99 .'
    eselect "$B/monday.csv" | cmp - monday.csv
    rules
    rows '[work]' "aws_access_key_id = $KEY_ID" "aws_secret_access_key = $SECRET" >credentials
    unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    AWS_SHARED_CREDENTIALS_FILE=credentials AWS_PROFILE=work eselect "$B/monday.csv" | cmp - monday.csv
    jq -n --arg objects "arn:aws:s3:::$BUCKET/*" '{Version: "2012-10-17",
        Statement: [{Effect: "Allow", Principal: "*", Action: "s3:GetObject", Resource: $objects}]}' >policy
    store '?policy=' -X PUT --data-binary @policy
    eselect "$B/monday.csv" | cmp - monday.csv
}

@test "a large object goes in parts and comes back in ranges, whatever is lost on the way" {
    wide 20000 >big.csv
    rules 'drop_after 1 POST.*uploadId' 'drop_after 1 partNumber=1' 'fail_before 2 partNumber=2' 'drop_before 1 partNumber=3'
    eselect -o "$B/big.csv" big.csv
    store big.csv | cmp - big.csv
    rules 'cut 2+2 GET.*bytes' 'any 99 .'
    eselect "$B/big.csv" | cmp - big.csv
    rules
    eselect "$B/big.csv" | cmp - big.csv
    (($(requests .) <= 15))
}

@test "an upload that fails leaves the old object and no parts" {
    wide 10000 >big.csv
    upload monday.csv out.csv
    for rule in 'fail_before 99 partNumber=2' 'deny 1 partNumber=1' 'fail_late 99 POST.*uploadId'; do
        rules "$rule"
        AWS_MAX_ATTEMPTS=2 fails 1 "$B/out.csv: cannot write" -- eselect -o "$B/out.csv" big.csv
        has_aborted out.csv
    done
    rules
    (cat big.csv && echo 1,2,3) | fails 1 stdin -- eselect -o "$B/out.csv"
    has_aborted out.csv
    store out.csv | cmp - monday.csv
}

@test "whichever request fails, an output is old or new, and the status tells which" {
    for action in drop_before drop_after fail_before fail_after; do
        for skipped in 0 1 2; do
            upload monday.csv out.csv
            rules "$action $skipped+2 ."
            AWS_MAX_ATTEMPTS=1 run eselect -o "$B/out.csv" tuesday.csv
            store out.csv >got
            if ((status == 0)); then
                cmp got tuesday.csv
            elif [[ $output != *'may be the old one or the new'* ]] || ! cmp -s got tuesday.csv; then
                cmp got monday.csv
            fi
        done
    done
}

@test "a stalled connection is given up, and attempts are bounded" {
    upload monday.csv
    rules 'stall 1 GET'
    ETIDE_S3_TIMEOUT=1 eselect "$B/monday.csv" | cmp - monday.csv
    rules 'fail_before 99 PUT'
    AWS_MAX_ATTEMPTS=3 fails 1 SlowDown 'after 3 attempts' -- eselect -o "$B/out.csv" monday.csv
    (($(requests PUT) == 3))
}

@test "an object that is replaced while it is read is an error" {
    wide 1000 >old.csv
    tr x y <old.csv >new.csv
    upload old.csv in.csv
    hold_back 'bytes=[1-9]' eselect "$B/in.csv" -o got.csv
    upload new.csv in.csv
    fails 1 -- let_go
    grep 'replaced or removed while' err
    [[ ! -e got.csv ]]
}

late_has() {
    store late.csv | grep -q "^$1,"
}

@test "a stream's dead letters appear while it runs, and those of an earlier run are kept" {
    upload monday.csv late.csv
    start_live ewindow -t t --time-format s --tumble 1s --delay 0s --late "$B/late.csv"
    events 10 1 >&7
    eventually late_has 1
    echo 2,a, >&7
    eventually late_has 2
    echo 3,a, >&7
    end_live
    store late.csv | cut -d, -f1 | same t 1 2 3
    store late.csv.1 | cmp - monday.csv
}

@test "partitions are replaced one by one, and a table is never taken for them" {
    orders 0 9 >a
    eselect --partition-by shop -o "$B/out/old.csv.gz" a
    eselect --partition-by shop --replace-where "shop <> 'north'" --where "shop = 'east'" -o "$B/out/part.parquet" a
    keys | same out/shop=east/part.parquet out/shop=north/old.csv.gz
    store out/shop%3Dnorth/old.csv.gz | gzip -d | cut -d, -f1 | same id 0 3 6
    store out/shop%3Deast/part.parquet >east.parquet
    duckdb -csv -noheader -c "select id from 'east.parquet'" | same 2 5 8
    fails 1 NoSuchBucket -- eselect --exec 'touch ran' --partition-by shop -o s3://no-such-bucket/out/part.csv
    [[ ! -e ran ]]
    etable append "$B/t" --partition-by shop a
    rules 'deny 9 _delta_log'
    fails 1 'is a table' -- eselect --partition-by shop -o "$B/t/part.parquet" a
}

@test "folders, globs and tables are read as on a disk" {
    orders 0 30 >a
    for top in . "$B"; do
        eselect --partition-by shop -o "$top/in/a b+%/part.parquet" a
        eselect --partition-by shop -o "$top/in/text/part.ndjson.zst" a
        etable append "$top/in/table" a
        etable delete "$top/in/table" --where 'id < 9' --mode merge-on-read
        {
            eselect "$top/in" --fields id,shop,qty
            eselect "$top/in/text/" --where "shop = 'east'"
            eselect "$top/in/**/*.zst" "$top/in/a*/shop=[en]*"
            ejoin -k id -w "$top/in/table" "$top/in/a b+%" --fields id,qty
        } >"said.${top:0:1}"
    done
    diff said.. said.s
    rules
    eselect "$B/in/text" --where "shop = 'east'" | wc -l | same 10
    # Only that folder's file is fetched: once to see whether it holds changes, and once to be read.
    (($(requests part.ndjson) == 2 && $(requests east/part.ndjson) == 2))
    fails 1 'no file has that name' -- eselect "$B/in/*.csv"
}

@test "of a Parquet file only the footer and the chunks that are needed are fetched" {
    duckdb -c "copy (select i, md5(i::text) a, md5(a) b, i % 7 k from range(200000) t(i)) to 'big.parquet' (row_group_size 50000)"
    upload big.parquet
    rules 'any 99 .'
    eselect "$B/big.parquet" | cmp - <(eselect big.parquet)
    rules
    ewindow -k k -a sum:i "$B/big.parquet" | cmp - <(ewindow -k k -a sum:i big.parquet)
    (($(requests .) <= 12 && $(bytes_in_ranges) < $(wc -c <big.parquet) / 5))
    rules
    eselect --where 'i = 7' --fields i,a "$B/big.parquet" | wc -l | same 1
    (($(bytes_in_ranges) < $(wc -c <big.parquet) / 5))
    hold_back 'bytes=[0-9]' eselect "$B/big.parquet" -o got.ndjson
    upload monday.csv big.parquet
    fails 1 -- let_go
    grep 'replaced or removed while' err
}

@test "a local model may have its source on S3, and its rollups follow that" {
    eselect -o "$B/files/1.ndjson" clicks.ndjson
    etable append "$B/table" clicks.ndjson
    for source in files table; do
        sed "s,^source:.*,source: $B/$source," shops.yaml >$source.yaml
        emetric refresh $source.yaml
        emetric query $source.yaml clicks | diff <(emetric query shops.yaml clicks) -
    done
    head -1 clicks.ndjson | tee one | eselect -o "$B/files/1.ndjson"
    etable replace "$B/table" one
    mv one clicks.ndjson
    for source in files table; do emetric query $source.yaml clicks | diff <(emetric query shops.yaml clicks) -; done
}

@test "every verb does on S3 what it does on a disk" {
    orders 0 30 >a && orders 20 40 paid >b
    for table in t "$B/t"; do
        {
            etable append "$table" --partition-by shop a
            etable merge "$table" -k id b
            etable delete "$table" --where 'id < 5' --mode merge-on-read
            etable append "$table" --app loader --txn 1 b
            etable append "$table" --app loader --txn 1 b
            etable replace "$table" --where "shop = 'east'" <(grep east a)
            etable compact "$table"
            etable checkpoint "$table"
            etable read "$table" | sort
            etable read "$table" --snapshot 2 --where "shop = 'north'" --fields id | sort
            etable read "$table" --as-of 2200-01-01 | sort
            etable changes "$table" --since 1 | jq -c 'del(._commit_time, ._commit_timestamp)' | sort
            etable restore "$table" --snapshot 2
            etable log "$table" --fields version,operation
            etable info "$table" | jq -c '{version, files, rows}'
            etable offsets "$table"
            etable expire "$table" --older-than 0s | grep -c expired
            etable read "$table" | sort
        } >"said.${table:0:1}"
    done
    diff said.t said.s
}

@test "a commit whose reply is lost is made once" {
    total=0
    for rule in 'drop_after 1' 'fail_after 1' 'drop_before 1' 'conflict 1'; do
        for head in forward forget_metadata; do
            rules "$rule PUT.*json" "$rule PUT.*parquet" "$head 9 HEAD"
            ((++total))
            echo "{\"n\":$total}" | etable append "$B/t"
        done
    done
    etable read "$B/t" | jq .n | sort -n | diff <(seq $total) -
    rules 'fail_after 9 PUT.*json' 'fail_before 9 HEAD.*08.json'
    echo '{"n":9}' | AWS_MAX_ATTEMPTS=2 fails 1 'version 8 may have been committed' -- etable append "$B/t"
    rules 'deny 1 PUT.*json'
    echo '{"n":10}' | fails 1 AccessDenied -- etable append "$B/t"
    etable read "$B/t" | jq .n | sort -n | diff <(seq 9) -
    keys | grep -c '^t/part' | same 9
}

@test "no table is made in a store that lets two writers have one key" {
    rules 'accept 1+1 PUT.*trial'
    fails 1 'ignores If-None-Match' -- etable append "$B/t" monday.csv
    keys | same
}

@test "eight racing writers lose nothing, though requests fail" {
    echo '{"writer":0,"n":0}' | etable append "$B/t"
    rules 'any 60 PUT'
    for writer in {1..8}; do
        (
            echo "{\"writer\":$writer,\"n\":1}" | etable append "$B/t"
            echo "{\"writer\":$writer,\"n\":2}" | etable append "$B/t"
            echo "{\"writer\":$writer,\"n\":3}" | etable merge "$B/t" -k writer,n
            echo '{"writer":9,"n":9}' | etable append "$B/t" --app shared --txn 1 2>/dev/null
        ) 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    etable read "$B/t" --to csv | sed 1d | sort | same 0,0 {1..8},{1..3} 9,9
}

@test "deltalake reads and writes the same table" {
    orders 0 20 >a && orders 20 30 >b && orders 25 35 paid >c
    etable append "$B/t" --partition-by shop a
    AWS_ENDPOINT_URL=$STORE s3_peer "write_deltalake(path, pyarrow.json.read_json('b'), mode='append')
DeltaTable(path).delete('id < 3')
DeltaTable(path).create_checkpoint()"
    etable merge "$B/t" -k id c
    etable expire "$B/t" --older-than 0s | grep expired
    jq -c 'select(.id >= 3 and .id < 25)' a b | cat - c | sorted >expected
    etable read "$B/t" | sorted | diff expected -
    AWS_ENDPOINT_URL=$STORE s3_peer 'print(polars.read_delta(path).write_ndjson(), end="")' | sorted | diff expected -
}

@test "a table on S3 is altered, and an expiry's notice has its in-commit timestamp" {
    etable append "$B/t" --partition-by item monday.csv
    etable alter "$B/t" --property delta.enableInCommitTimestamps=true --rename what=item -q
    etable alter "$B/t" --type 'stock long' --rewrite
    etable expire "$B/t" --older-than 0s -q | grep -c expired | same 3
    etable log "$B/t" | jq -r .operation | tail -1 | same 'VACUUM START'
    etable read "$B/t" --to csv | diff <(sed 1s/item/what/ monday.csv) -
}

@test "an expiry spares a writer's files and its version, until they are old" {
    etable append "$B/t" monday.csv
    etable append "$B/t/inner" monday.csv
    hold_back 'PUT.*json' etable append "$B/t" tuesday.csv
    for _ in 1 2; do etable replace "$B/t" monday.csv; done
    etable expire "$B/t" --older-than 0s | jq -r .reason | same expired expired
    let_go
    etable read "$B/t" --to csv | sort -u | diff <(sort -u monday.csv tuesday.csv) -

    hold_back 'PUT.*json' etable append "$B/t" tuesday.csv
    kill -9 "${live_pid:?}"
    rules 'age 99 list-type'
    etable expire "$B/t" | jq -r .reason | uniq | same abandoned log
    etable read "$B/t" --to csv | sort -u | diff <(sort -u monday.csv tuesday.csv) -
    etable read "$B/t/inner" --to csv | cmp - monday.csv
}

@test "a writer that is held up for as long as an expiry waits does not report success" {
    etable append "$B/t" monday.csv
    hold_back 'PUT.*parquet' with_fault later 145 etable append "$B/t" tuesday.csv
    touch hit
    fails 1 -- let_go
    grep 'nothing was written.*over six days old' err
    keys | grep -c parquet | same 1
    rm hit
    hold_back 'PUT.*json' with_fault later 13 etable append "$B/t" tuesday.csv
    touch hit
    fails 1 -- let_go
    grep 'version 1 may have been committed' err
    keys | grep -c parquet | same 2
}

@test "of a restore and an expiry that race, the first to commit prevails" {
    for table in "$B/a" "$B/b"; do
        etable append "$table" monday.csv
        etable replace "$table" tuesday.csv
    done
    hold_back 'PUT.*json' etable restore "$B/a" --snapshot 0
    etable expire "$B/a" --older-than 0s | grep expired
    fails 1 -- let_go
    grep 'version 0 has expired' err
    etable read "$B/a" --to csv | cmp - tuesday.csv

    hold_back 'PUT.*json' etable expire "$B/b" --older-than 0s
    etable restore "$B/b" --snapshot 0
    let_go
    etable read "$B/b" --to csv | cmp - monday.csv
}

@test "a failed look for a table is not taken for its absence" {
    etable append "$B/i" --format iceberg monday.csv
    keys >before
    rules 'deny 9 prefix=i(/|%2F)metadata'
    fails 1 AccessDenied -- etable append "$B/i" tuesday.csv
    keys | diff before -
}

@test "where Delta's log is refused, Iceberg's metadata is read only if there is no such log" {
    etable append "$B/t" --format iceberg monday.csv
    rules 'deny 99 _delta_log'
    etable read "$B/t" --to csv | cmp - monday.csv
    upload monday.csv t/_delta_log/00000000000000000000.json
    fails 1 _delta_log -- etable read "$B/t"
    fails 1 _delta_log -- eselect "$B/t"
}

@test "a table takes few requests" {
    etable append "$B/t" monday.csv
    rules
    etable append "$B/t" tuesday.csv
    (($(requests PUT) == 2 && $(requests .) <= 14))
    rules
    etable read "$B/t" >/dev/null
    (($(requests parquet) == 2 && $(requests .) <= 11))
}

@test "a listing goes on past a thousand keys" {
    etable append "$B/t" monday.csv
    echo x >x
    store 't/_delta_log/.[0001-1005]' -T x --parallel --parallel-max 4 --no-progress-meter
    rules
    etable read "$B/t" --to csv | cmp - monday.csv
    (($(requests continuation-token) == 1))
    upload tuesday.csv t/_delta_log/last.csv
    eselect "$B/t/_delta_log/*.csv" | cmp - tuesday.csv
}

@test "lineage names a dataset by its bucket and key, and mask follows it" {
    export ETIDE_LINEAGE=$PWD/events
    rows id,email 1,a@example.org >people.csv
    upload people.csv in/people.csv
    eselect --set contact=email -o "$B//out.csv" "$B/in/people.csv"
    etable append "$B/t/" "$B/out.csv"
    jq -r 'select(.eventType == "COMPLETE") | .inputs[], .outputs[] | .namespace + " " + .name' events |
        same "$B in/people.csv" "$B out.csv" "$B out.csv" "$B t"
    echo "$B/in/people.csv:email pii" >tags
    for source in "$B/out.csv" "$B/t"; do
        etable read "$B/t" | elineage mask --tags tags --dataset "$source" |
            same '{"id":"1","email":"***","contact":"***"}'
    done
    elineage mask --tags tags "$B/out.csv" | same id,email,contact '1,***,***'
    upload people.csv out.csv
    fails 1 'another program has changed it' -- elineage mask --tags tags "$B/out.csv"
    run -1 grep -e "$KEY_ID" -e "$SECRET" events
}

@test "a long log is listed only from its last checkpoint, and a vector has a file" {
    (echo id && seq 999) | etable append t --schema 'id int' --mode merge-on-read
    for version in {1..100}; do echo '{"commitInfo":{}}' >"$(printf 't/_delta_log/%020d.json' "$version")"; done
    etable checkpoint t
    for file in t/*.parquet t/_delta_log/{*100.*,_last_checkpoint}; do upload "$file"; done
    rules
    etable delete "$B/t" --where 'id % 2 = 0'
    (($(requests 'GET.*prefix=t%2F_delta_log%2F&start-after=t%2F_delta_log%2F0*100') == 1))
    keys | grep -c deletion_vector | same 1
    etable read "$B/t" --to csv | cmp - <(echo id && seq 1 2 999)
}

@test "a Paimon table is read as on a disk, and a failed listing does not make it a plain folder" {
    cp -r "$ROOT/tests/fuzz/paimon" t
    while read -r file; do upload "$file" "${file//=/%3D}"; done < <(find t -type f)
    for verb in read log info 'changes --since 0'; do
        # shellcheck disable=SC2086 # A verb and its option.
        diff <(etable $verb t) <(etable $verb "$B/t")
    done
    eselect "$B/t" | diff <(eselect t) -
    fails 1 'this is a Paimon table' -- etable append "$B/t" monday.csv
    rows 'columns n INT' "file external=file:$PWD/far.parquet" '+I [1]' commit | python3 -B "$ROOT/tests/paimon_table.py" far
    mv far/bucket-0/data-0.parquet far.parquet
    while read -r file; do upload "$file" "$file"; done < <(find far -type f)
    fails 1 'not on S3' -- etable read "$B/far"
    rules 'deny 99 prefix=t(/|%2F)schema'
    fails 1 -- eselect "$B/t"
}

@test "an Iceberg table is read by its folder or its metadata, and each delete file is fetched once" {
    PYTHONPATH=$ROOT/tests python3 -B -c 'from iceberg_table import *
t = Table("t", "id long")
files = [t.data([(i,) for i in range(first, first + 10)]) for first in (0, 10, 20)]
t.commit(*files, t.positions([(file, 9) for file in files]))
t.commit(*(t.equality("id", [(i,)]) for i in range(8, 28)))'
    for file in t/*/*; do upload "$file"; done
    rules
    ewindow -a count,sum:id "$B/t" --to csv | same count,id_sum 9,56
    (($(requests 'GET.*/data/([4-9]|[12][0-9]).parquet') == 21))
    etable changes "$B/t/metadata/v2.metadata.json" --since 1 | grep -c '"_op":"d"' | same 18
}

@test "efollow follows a table, asks little of one that is unchanged, and outlasts an outage" {
    load ../follow
    for format in delta iceberg; do
        rules
        echo '{"n":1}' | etable append "$B/$format" --format $format
        start_service --state $format --every 50ms "$B/$format" -- cat
        eventually grep -q '"n":1' out
        rules
        eventually awk 'END { exit NR < 10 }' "$PROXY/requests"
        (($(requests '\.(parquet|avro)') == 0))
        echo '{"n":2}' | etable append "$B/$format"
        eventually grep -q '"n":2' out
        stop_service
        same '{"n":1,"_op":"c"}' '{"n":2,"_op":"c"}' <out
    done
    AWS_MAX_ATTEMPTS=1 start_service --state delta --every 50ms "$B/delta" -- cat
    echo '{"n":3}' | etable append "$B/delta"
    eventually grep -q '"n":3' out
    rules 'fail_before 1000000 .'
    eventually grep -q 'trying again' err
    AWS_MAX_ATTEMPTS=1 fails 1 503 -- efollow --state new --once "$B/delta" -- cat
    rules
    echo '{"n":4}' | etable append "$B/delta"
    eventually grep -q '"n":4' out
    stop_service
    same '{"n":3,"_op":"c"}' '{"n":4,"_op":"c"}' <out
}

@test "under efollow a folder gets an object for each batch, and a table takes each once" {
    # shellcheck disable=SC2016 # The variables are for COMMAND.
    local job='eselect -o "$B/out/" --rejects "$B/bad/" $EXTRA; etable append "$B/t" --app web --schema "id long" "$ETIDE_INPUT"'
    rows id 1 2 >log.csv
    efollow --state st --once log.csv -- "$job"
    rows 3 >>log.csv
    EXTRA='--to csv' fails 1 'batch 2 failed' -- efollow --state st --once log.csv -- "$job; false"
    efollow --state st --once log.csv -- "$job"
    keys | grep -v ^t/ | same out/1.ndjson out/2.ndjson
    etable read "$B/t" --to csv | sort | same 1 2 3 id
    fails 1 'is not of this job' -- efollow --state other --once log.csv -- "$job"
}

# shellcheck disable=SC2016 # The variables are for COMMAND.
@test "under efollow an object that COMMAND has made of the batch is taken for the batch" {
    rows id 1 2 >log.csv
    fails 1 'start afresh' -- efollow --state st --once log.csv -- 'eselect -o "$B/out/"; ewindow "$B/out/$ETIDE_BATCH.ndjson"'
    fails 1 'start afresh' -- efollow --state st --once log.csv -- 'ETIDE_JOB= eselect -o "$B/copy.csv"; ewindow "$B/copy.csv"'
    efollow --state st --once log.csv -- 'ededup-upsert -k id --state ids -o "$B/all.csv"; ewindow "$B/all.csv"' | same count 2
}

@test "ecdc-apply --into keeps its position and an open transaction in the bucket" {
    for format in delta iceberg; do
        local job=(ecdc-apply -q --table customers --into "$B/$format" --format "$format")
        head -2 wal2json.ndjson | "${job[@]}"
        sed -n 3,7p wal2json.ndjson | "${job[@]}"
        etable read "$B/$format" --to csv | sort | same 1,Lyon,basic 2,Oslo,basic id,city,tier
        tail -n +8 wal2json.ndjson | "${job[@]}"
        "${job[@]}" wal2json.ndjson
        etable read "$B/$format" --to csv | sort | same 1,Lyon,gold 3,Porto,basic id,city,tier
        etable log "$B/$format" | wc -l | same 2
        keys | grep -c "^$format/_etide/" | same 1
        "${job[@]}" --position | same 0/12B0
    done
}
