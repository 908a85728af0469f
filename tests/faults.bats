#!/usr/bin/env bats
# A kill and an I/O error, or under test-asan a full disk, at each write, sync and rename of every tool that commits.

load helpers

earlier() {
    mkdir -p old
    env -C old "$@"
}

survives() {
    "$ROOT/tests/faults/survive" "${ETIDE_BUILD:-$ROOT/build}/tests/inject.so" "$@"
}

halves() {
    head -61 clicks.csv >first.csv
    (head -1 clicks.csv && tail -60 clicks.csv) >second.csv
}

@test "ewindow, with state and every side file" {
    halves
    job=(ewindow -t ts -k user --session 9s --delay 5s --late late.csv --rejects bad --stats stats --plot plot.svg -o out.csv.gz --state state)
    earlier "${job[@]}" --batch 1 ../first.csv
    survives "${job[@]}" --batch 2 ../second.csv
}

@test "ewatermark" {
    earlier ewatermark -t ts -o out.csv ../clicks.ndjson
    survives ewatermark -t ts --sort --behind behind.csv -o out.csv ../clicks.csv
}

@test "ewatermark --sort, with state" {
    halves
    job=(ewatermark -t ts --sort --delay 30s --behind behind.csv -o out.csv --state state)
    earlier "${job[@]}" --batch 1 ../first.csv
    survives "${job[@]}" --batch 2 ../second.csv
}

@test "eselect, while it spills" {
    earlier eselect -o out.csv ../monday.csv
    survives eselect -k item --sort 'stock desc' --limit 1 --memory 1 --rejects bad -o out.csv ../tuesday.csv
}

@test "eover, with state and a right side" {
    halves
    job=(eover -t ts -k user --range 9s --delay 5s -a 'count,p=lag(page)' --late late.csv -o out.csv --state state)
    earlier "${job[@]}" --batch 1 -w ../first.csv ../first.csv
    survives "${job[@]}" --batch 2 -w ../second.csv ../second.csv
}

@test "a log, with an element set aside" {
    rows 'v="[1,2]"' 'v="[3,\"x\"]"' >app.log
    earlier ewindow -o out.csv ../iis.log
    survives ewindow -q --from logfmt --explode v -a sum:v --rejects bad -o out.csv ../app.log
}

@test "ededup-upsert --into" {
    earlier ededup-upsert -k id --into table.csv ../monday.csv
    survives ededup-upsert -k id --into table.csv ../tuesday.csv
}

@test "ededup-upsert --into, replacing a slice" {
    earlier ededup-upsert -k id --into table.csv ../monday.csv
    survives ededup-upsert --replace item --into table.csv ../tuesday.csv
}

@test "ededup-upsert --history --into" {
    halves
    earlier ededup-upsert -k user --history -t ts --into history.csv ../first.csv
    survives ededup-upsert -k user --history -t ts --into history.csv ../second.csv
}

@test "ededup-upsert --into --changes, with state" {
    job=(ededup-upsert -k id --into table.csv --changes -o changes.csv --state state)
    earlier ededup-upsert -k id --into table.csv ../monday.csv
    survives "${job[@]}" --batch 1 ../tuesday.csv
    earlier "${job[@]}" --batch 1 ../tuesday.csv
    survives "${job[@]}" --batch 2 --set stock=0 ../tuesday.csv
}

@test "ededup-upsert, while it removes old states and after --rewind" {
    job=(ededup-upsert -k id --merge aggregate -a sum:stock -o totals.csv --state state)
    for batch in 1 2 3 4 5; do earlier "${job[@]}" --batch $batch ../monday.csv; done
    survives "${job[@]}" --batch 6 ../tuesday.csv
    survives "${job[@]}" --batch 4 --rewind ../tuesday.csv
}

@test "segments, while they are written, merged and removed by --rewind" {
    export ETIDE_SEGMENT_BLOCK=64
    job=(ededup-upsert -k id --changes -o changes.csv --state state)
    for batch in 1 2 3 4 5; do earlier "${job[@]}" --batch $batch --set stock=$batch ../monday.csv; done
    survives "${job[@]}" --batch 4 --rewind ../tuesday.csv
}

@test "ecdc-apply --split, with state" {
    head -5 wal2json.ndjson >start.ndjson
    earlier ecdc-apply --split tables --state state ../start.ndjson
    survives ecdc-apply --split tables --state state ../wal2json.ndjson
}

@test "ecdc-apply --history, with state" {
    head -5 wal2json.ndjson >start.ndjson
    job=(ecdc-apply --table customers --history -o history.ndjson --state state)
    earlier "${job[@]}" --batch 1 ../start.ndjson
    survives "${job[@]}" --batch 2 ../wal2json.ndjson
}

@test "ecdc-apply --into, ending one transaction and leaving another open" {
    head -7 wal2json.ndjson >start.ndjson
    sed -n 8,11p wal2json.ndjson >rest.ndjson
    earlier ecdc-apply -q --table customers --into table ../start.ndjson
    VIEW='etable read table && ecdc-apply --into table --position' survives ecdc-apply --table customers --into table ../rest.ndjson
    tail -1 wal2json.ndjson | ecdc-apply --into new/table
    etable read new/table --fields city --to csv | sort | same Lyon Porto city
}

@test "ediff, while it spills" {
    survives ediff -k id --memory 1 -o changes.csv ../monday.csv ../tuesday.csv
}

@test "easof-join, while it spills" {
    earlier easof-join -k shop -t ts -w ../ratings.csv -o out.csv ../clicks.ndjson --where 'id < 5'
    survives easof-join -k shop -t ts -w ../ratings.csv --memory 40K --strategy shuffle -o out.csv ../clicks.csv
}

@test "ejoin, with dead letters" {
    survives ejoin -k user -t ts --within 1s --delay 1s --late late.csv -w ../clicks.csv -o out.csv ../clicks.csv
}

@test "both joins as streams, with state" {
    halves
    for tool in 'ejoin --within 1s' easof-join; do
        rm -rf old new
        read -ra job <<<"$tool -k user -t ts --delay 1s --late late.csv -o out.csv --state state"
        earlier "${job[@]}" --batch 1 -w ../clicks.csv ../first.csv
        survives "${job[@]}" --batch 2 -w /dev/null --until 2026-03-02T09:04:00Z ../second.csv
    done
}

@test "esalt --split, with fewer parts than before" {
    earlier esalt -k shop -n 3 --split parts --save-plan plan ../clicks.csv
    survives esalt -k shop -n 2 --split parts --save-plan plan ../clicks.csv
}

@test "compressed Avro, whose bad records are set aside" {
    clicks_as_avro snappy | xz >clicks
    earlier eselect -o out.csv ../monday.csv
    survives eselect --set 'n=case when id = 7 then user else id end + 1' --rejects bad -o out.csv ../clicks
    grep -q '"u[0-9]*\\"' new/bad
}

@test "Parquet that is copied from gzip, in a folder" {
    mkdir -p in/day=1
    eselect clicks.ndjson --to parquet | gzip >in/day=1/part.parquet.gz
    earlier eselect -o out.csv ../monday.csv
    survives ewindow -k day,shop -o out.csv ../in
}

@test "Parquet" {
    earlier eselect -o out.parquet ../monday.csv
    survives eselect -q --schema 'stock byte' --rejects bad -o out.parquet ../tuesday.csv
}

@test "partitions, with old files and an old partition to remove" {
    earlier eselect --where 'id < 4' --partition-by id -o out/old.csv ../monday.csv
    survives eselect --limit 2 --partition-by id --replace-where 'id > 0' -o out/part.parquet ../tuesday.csv
}

table_survives() {
    VIEW='etable read table && etable offsets table' survives etable "$@"
}

@test "etable, making a table" {
    table_survives append table --app nightly --txn 1 --partition-by stock --where 'id < 3' ../monday.csv
}

@test "etable append, with a checkpoint" {
    for batch in {0..9}; do earlier etable append table --app nightly --txn "$batch" ../monday.csv; done
    table_survives append table --app nightly --txn 10 ../tuesday.csv
    ls new/table/_delta_log/*10.checkpoint.parquet
}

@test "etable replace, merge, delete and restore" {
    earlier etable append table ../monday.csv
    table_survives replace table --replace-where 'id > 2' --where 'id > 2' ../tuesday.csv
    table_survives merge table -k id --mode merge-on-read ../tuesday.csv
    table_survives delete table --where 'id = 2'
    earlier etable replace table ../tuesday.csv
    table_survives restore table --snapshot 0
}

@test "etable alter, and replace with another schema" {
    earlier etable append table ../monday.csv
    earlier etable alter table --property delta.enableInCommitTimestamps=true -q
    table_survives alter table --type 'id long' --property delta.columnMapping.mode=name --rewrite -q
    table_survives replace table --overwrite-schema --schema auto ../tuesday.csv
}

@test "etable update and merge --partial, with change data and a vector in a file" {
    (echo id,v && seq 200 | sed 's/$/,a/') >many.csv
    earlier etable append table --schema 'id int, v string' --mode merge-on-read ../many.csv
    earlier etable alter table --property delta.enableChangeDataFeed=true
    table_survives update table --set "v='b'" --where 'id % 2 = 0'
    table_survives merge table -k id --partial --fields id ../monday.csv
}

@test "etable compact and expire" {
    for day in monday tuesday; do earlier etable append table ../$day.csv; done
    VIEW='etable read table && etable info table --fields files' survives etable compact table
    earlier etable compact table
    VIEW='etable read table && etable info table --fields oldest_version' survives etable expire table --older-than 0s -o /dev/null
}

@test "etable, with an Iceberg table" {
    export ETIDE_FAULTS=${ETIDE_FAULTS:-kill EIO}
    table_survives append table --format iceberg --app nightly --txn 1 --where 'id < 3' ../monday.csv
    # With relative paths, each copy of the table is at its location.
    head -1 monday.csv | earlier etable append table --format iceberg
    sed -i "s|file://$(realpath old)/||g" old/table/metadata/v1.metadata.json
    earlier etable append table ../monday.csv
    table_survives merge table -k id --mode merge-on-read --app nightly --txn 2 ../tuesday.csv
    earlier etable replace table ../tuesday.csv
    VIEW='etable read table && etable info table --fields oldest_version' survives etable expire table --older-than 0s -o /dev/null
}

# leaves_nothing COMMAND...: wherever it is killed, an expiry then leaves the files of just one snapshot.
leaves_nothing() {
    local at
    rm -rf saved
    cp -a t saved
    for ((at = 1; ; at++)); do
        rm -rf t hit
        cp -a saved t
        (with_fault kill $at "$@") 2>/dev/null || [[ -e hit ]]
        etable expire t --older-than 0s -q -o /dev/null
        find t -name '*.parquet' -o -name 'snap-*' -o -path '*/_expired/*.avro' | wc -l | same 2
        (($(find t -name '*-m*.avro' | wc -l) <= 2))
        etable read t --fields id | same '{"id":1}'
        [[ -e hit ]] || break
    done
    ((at > 10))
    rm -rf t
    mv saved t
}

@test "an Iceberg expiry that is killed is finished by the next, and so is one that follows a commit" {
    rows '{"id":1}' >one
    etable replace t --format iceberg one
    etable alter t --property history.expire.min-snapshots-to-keep=1
    for _ in 1 2; do etable replace t one; done
    leaves_nothing etable expire t --older-than 0s -q -o /dev/null
    for _ in {1..7}; do etable replace t one; done
    leaves_nothing etable replace t one
}

@test "emetric refresh, of two rollups" {
    earlier etable append table ../clicks.ndjson
    (sed 's/clicks.ndjson/table/' shops.yaml && echo '  ever: {metrics: [visitors]}') >old/shops.yaml
    earlier emetric refresh shops.yaml
    earlier etable delete table --where 'id < 9'
    survives emetric refresh shops.yaml -o /dev/null
}

@test "emetric refresh, of a rollup of two sources, once a source that both join has changed" {
    earlier cp "$ROOT"/tests/examples/store/* .
    for name in orders refunds customers; do earlier etable append $name $name.csv; done
    earlier sed -i s/.csv$// store.yaml
    earlier emetric refresh store.yaml
    earlier etable delete customers --where "country = 'ES'"
    survives emetric refresh store.yaml -o /dev/null
}

@test "a tool in efollow's COMMAND, with its state, its folders and the job's notes" {
    halves
    mkdir -p old/notes
    job=(ewindow -t ts -k user --session 9s --delay 0s --late late/ -o out/ --state state)
    ETIDE_JOB=one ETIDE_JOB_NOTES=notes ETIDE_BATCH=1 ETIDE_BATCH_TIME=2026-03-03 earlier "${job[@]}" ../first.csv
    ETIDE_JOB=one ETIDE_JOB_NOTES=notes ETIDE_BATCH=2 ETIDE_BATCH_TIME=2026-03-04 survives "${job[@]}" ../second.csv
}

# The faults are in efollow's own calls. Its COMMAND notes each batch under its number.
@test "efollow, over a log that has grown and been rotated" {
    # shellcheck disable=SC2016 # The variables are for COMMAND.
    local job=(efollow -q --state state --once --max-batch 8 "$PWD/logs" -- 'FAULT_AT=0 exec cp "$ETIDE_INPUT" "out/$ETIDE_BATCH"')
    mkdir -p logs old/out
    seq 3 >logs/log
    earlier "${job[@]}"
    seq 4 6 >>logs/log
    gzip logs/log
    seq 7 9 >logs/log
    VIEW_IS_STEPWISE=1 VIEW='grep -r "" out | sort' survives "${job[@]}"
    cat new/out/* | diff <(seq 9) -
}
