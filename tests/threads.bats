#!/usr/bin/env bats
# The same bytes, whatever the threads, blocks, CPU or way of reading.

load helpers

# alike FILE COMMAND...
alike() {
    local file=$1
    shift
    "$@" -j 1 "$file" >expected
    [[ -s expected ]]
    ETIDE_BLOCK_SIZE=90 "$@" -j 4 "$file" | cmp expected -
    ETIDE_PORTABLE=1 "$@" "$file" | cmp expected -
    dd bs=37 status=none <"$file" | "$@" -j 3 | cmp expected -
    gzip <"$file" | ETIDE_BLOCK_SIZE=500 "$@" -j 2 | cmp expected -
}

@test "windows" {
    for file in clicks.ndjson clicks.csv; do
        alike $file ewindow -t ts -k shop,user --slide 1m --every 10s --delay 5s --lateness 20s --max-late 100% \
            -a count,stddev:amount,median:amount,distinct:page,collect:id
        alike $file ewindow -t ts -k shop --tumble 1d --tz Asia/Tokyo --where "date(ts) > '2026-01-01'" --partial \
            -a distinct:page
    done
}

@test "records" {
    for file in clicks.ndjson clicks.csv; do
        alike $file ewatermark -t ts --source shop --set 'cents=amount * 100' --to table
        alike $file eselect --where 'amount > 9' --rename paid=amount --drop page --limit 70
        alike $file eselect -k shop --sort 'page desc,amount' --limit 9
    done
}

@test "Parquet, whose pages the threads share, and files that are opened ahead" {
    mkdir in
    for part in 1 2 3; do
        seq 60000 | eselect --header n --schema 'n long' --set "key='k' || n % 50" --set "text='t' || n" -o in/$part.parquet
        seq 60000 | sed '1i n' | gzip -1 >in/$part.gz
    done
    eselect -q -j 1 --to ndjson --where "key <> 'k7' or key is null" in >expected
    wc -l <expected | same $((6 * 60000 - 3 * 1200))
    eselect -q -j 4 --where "key <> 'k7' or key is null" --to ndjson in | cmp expected -
    ewindow -q -j 4 -a count,max:text --where "key = 'k7'" in -o out.parquet
    eselect out.parquet | same '{"count":3600,"text_max":"t9957"}'
}

@test "frames" {
    alike clicks.ndjson eover -t ts -k user --range 10s,1m -a 'sum:amount, distinct:page, next=lead(id)'
    alike clicks.csv eover -t ts -k user --rows 3 --delay 5s --max-late 100% -w clicks.ndjson -a median:amount
}

@test "frames that are swept side by side, or through the sorter, or whose answers outgrow their room" {
    (echo t,k,v && seq 20000 | awk '{print int($1 / 9) - $1 % 7 "," ($1 % 3 ? $1 % 500 : 0) "," $1}') >in
    for options in '--rows 90 -a collect:v,next=lead(v)' '--range 5s -w in --lag 1s -a max:v,last=lag(v)'; do
        read -ra options <<<"$options"
        job=(eover -t t --time-format s -k k "${options[@]}" in)
        "${job[@]}" -j 1 >expected
        for memory in 1G 12M 1; do
            "${job[@]}" -j 2 --memory $memory | cmp expected -
        done
    done
}

@test "frames of a key whose records are far apart, and larger than a chunk" {
    long=$(printf '%020000d' 0 | tr 0 x)
    (echo t,k,v && echo "1,rare,b$long" && seq 70000 | sed 's/$/,usual,c/' && echo "1,rare,a$long") >in
    for threads in 1 2; do
        eover -j $threads -t t --time-format s -k k --rows 2 -a least=min:v,n=count --fields k,n,least in |
            grep ^rare | same "rare,1,b$long" "rare,2,a$long"
    done
}

@test "frames under --delay, whose waiting records and histories are dealt to shards" {
    seq 3000 | awk '{print "{\"t\":" int($1 / 9) - ($1 % 97 ? $1 % 3 : 20) ",\"k\":" $1 * $1 % 23 ",\"v\":" $1 % 89 "}"}' >in
    head -n 1500 in >first && tail -n +1501 in >second
    job=(eover -q -t t --time-format s -k k --range 9s --delay 3s --max-late 100% --rejects bad
        -a "sum:v, max:v, collect:v, before=lag(v), more=count(*) + cast(replace(v, '88', 'x') as long)")
    "${job[@]}" -j 1 --state whole --batch 1 --flush in >expected
    mv bad expected_bad
    [[ -s expected && -s expected_bad ]]
    "${job[@]}" -j 1 in | cmp expected -
    export ETIDE_SHARD_AFTER=100 ETIDE_BLOCK_SIZE=2000
    "${job[@]}" -j 3 in | cmp expected -
    cmp expected_bad bad
    for threads in 1 3; do
        "${job[@]}" -j $threads --state "$threads" --batch 1 first >out
        "${job[@]}" -j $threads --state "$threads" --batch 2 second --flush >>out
        cmp expected out
    done
}

@test "upserts" {
    alike clicks.ndjson ededup-upsert -k user --order ts --merge partial --changes
    alike clicks.csv ededup-upsert -k user,page -t ts --scd2
}

@test "change logs" {
    alike wal2json.ndjson ecdc-apply --table customers --history
}

@test "differences" {
    sed '5d; s/north/east/' clicks.ndjson >changed.ndjson
    ediff -k id -j 1 clicks.csv changed.ndjson >expected
    [[ -s expected ]]
    ETIDE_BLOCK_SIZE=90 ediff -k id -j 4 clicks.csv - <changed.ndjson | cmp expected -
}

# keyed_jobs FOLDER OPTION...: runs the keyed tools, and leaves all that they write in the folder.
keyed_jobs() (
    mkdir "$1" && cd "$1" || return
    shift
    for batch in 1 2; do
        ededup-upsert "$@" -k id --order v --state upserts --batch $batch --changes -o changes$batch.csv \
            --rejects upsert$batch.rejects --stats upsert$batch.stats ../$batch.csv || return
        ecdc-apply "$@" -k id --set "_op='u'" --state replica -o table$batch.csv -q \
            --rejects cdc$batch.rejects --stats cdc$batch.stats ../$batch.csv || return
    done
    ediff "$@" -k id -o diff.csv --rejects diff.rejects --stats diff.stats -q ../1.csv ../2.csv
)

@test "keyed tools write the same side files and go on from the same state, even when they spill" {
    (echo id,v && seq 1 1500 | sed 's/.*/&,1&/; 700s/$/,extra/') >1.csv
    (echo id,v && seq 1000 2500 | sed 's/.*/&,&5/; 900s/$/,extra/') >2.csv
    keyed_jobs one -j 1
    ETIDE_BLOCK_SIZE=300 keyed_jobs four -j 4 --memory 50K
    [[ -s one/upsert2.rejects && -s one/cdc2.rejects && -s one/diff.rejects ]]
    diff -r -x upserts -x replica one four
    # That much memory does make each of them spill.
    TMPDIR=nowhere fails 1 TMPDIR -- ededup-upsert -k id --memory 50K one/table1.csv
    TMPDIR=nowhere fails 1 TMPDIR -- ecdc-apply -k id --set "_op='u'" --memory 50K one/table1.csv
    TMPDIR=nowhere fails 1 TMPDIR -- ediff -k id --memory 50K one/table1.csv one/table2.csv
}

@test "files read side by side" {
    split -n r/5 clicks.ndjson part-
    ewatermark -t ts --interleave -j 1 part-* >expected
    [[ $(wc -l <expected) == 120 ]]
    ETIDE_BLOCK_SIZE=200 ewatermark -t ts --interleave -j 4 part-* | cmp expected -
}

@test "line numbers are right in any block" {
    (cat clicks.ndjson && echo '{') >in
    ETIDE_BLOCK_SIZE=300 fails 1 in:121: -- ewindow -j 4 clicks.ndjson in
}

@test "a table's files, read ahead by other threads, give the same bytes, even up to a damaged one" {
    for first in 1 3001 6001 9001 12001; do seq $first $((first + 2999)) | sed 's/.*/{"n":&,"s":"row &"}/' | tee -a all | etable append t; done
    etable read t -j 4 --memory 1M | cmp - all
    etable read t -j 4 --where 'n % 1000 = 0' --fields n | jq .n | cmp - <(seq 1000 1000 15000)
    truncate -s -1 "t/$(etable read t --explain | jq -r .file | sed -n 4p)"
    for jobs in 1 4; do
        fails 1 'its end is missing' -- etable read t -j $jobs
        head -9000 all | cmp - "$BATS_TEST_TMPDIR/stdout"
    done
}
