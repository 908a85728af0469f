#!/usr/bin/env bats
# Version 2 checkpoints, and what keeps a table that is written often small.

load helpers

LOG=t/_delta_log
UUID=80a083e8-7026-4e79-81be-64bd76c43a11

# in_log VERSION ENDING
in_log() {
    printf '%s/%020d.%s' "$LOG" "$1" "$2"
}

# idle FIRST LAST: commits that do nothing.
idle() {
    local version name
    for ((version = $1; version <= $2; version++)); do
        printf -v name '%s/%020d.json' "$LOG" "$version"
        echo '{"commitInfo":{}}' >"$name"
    done
}

ids() {
    etable read t --fields id --to csv "$@" | tail -n +2
}

# with_sidecar: a table of the ids 1 and 2, whose only checkpoint is JSON with a sidecar.
with_sidecar() {
    echo '{"id":1}' | etable append t
    jq -c '(.protocol | values) = (["v2Checkpoint"] | {minReaderVersion: 3, minWriterVersion: 7,
        readerFeatures: ., writerFeatures: .})' "$(in_log 0 json)" >first
    echo '{"id":2}' | etable append t
    mkdir $LOG/_sidecars
    jq -c 'select(.add) | .add |= {path, size}' $LOG/*.json |
        eselect --schema 'add struct<path string, size long>' -o $LOG/_sidecars/files.parquet
    (jq -c 'select(.protocol or .metaData)' first &&
        rows '{"sidecar":{"path":"files.parquet"}}' '{"checkpointMetadata":{"version":1}}') >"$(in_log 1 checkpoint.$UUID.json)"
    rm "$(in_log 0 json)"
}

@test "a version 2 checkpoint is read with its sidecars, and is an error without them or its description" {
    with_sidecar
    cp "$(in_log 1 checkpoint.$UUID.json)" "$(in_log 1 "checkpoint.${UUID/8/0}.json")"
    ids | same 1 2
    mv $LOG/_sidecars away
    fails 1 sidecar files.parquet -- etable read t
    mv away $LOG/_sidecars
    sed -i '$d' $LOG/*checkpoint*
    fails 1 checkpointMetadata -- etable read t
}

@test "our checkpoint of such a table is of version 2, and expiry takes only the sidecars that none needs" {
    with_sidecar
    touch $LOG/_sidecars/young.parquet
    touch -d '3 days ago' $LOG/_sidecars/{files,old}.parquet
    echo '{"id":3}' | etable append t
    etable expire t --older-than 0s --keep 2 >/dev/null
    basename -a $LOG/_sidecars/* | same files.parquet young.parquet
    ids --snapshot 1 | same 1 2
    etable expire t --older-than 0s >/dev/null
    basename -a $LOG/_sidecars/* | same young.parquet
    etable read "$(in_log 2 checkpoint.parquet)" | jq '.checkpointMetadata.version | values' | same 2
    ids | same 1 2 3
}

@test "a large deletion vector is in a file, which is checked, restored and expired" {
    (echo id && seq 1000) | etable append t --schema 'id int' --mode merge-on-read
    for condition in 'id = 1' 'id % 3 = 0' 'id % 3 = 1'; do etable delete t --where "$condition"; done
    jq -r '.add.deletionVector.storageType | values' $LOG/*.json | same i u u
    ids | cmp - <(seq 2 3 1000)
    etable restore t --snapshot 2
    touch -d '1 day ago' t/deletion_vector_e71de0d0-0000-4000-8000-000000000000.bin
    etable expire t --older-than 0s | jq -r 'select(.file | endswith(".bin")).reason' | sort | same abandoned expired
    ids | cmp - <(seq 2 1000 | awk '$1 % 3')
    printf x | dd of="$(echo t/*.bin)" bs=1 seek=99 conv=notrunc status=none
    fails 1 damaged -- etable read t
}

@test "small files are merged within a commit, which keeps versions, order, history and changes as they were" {
    etable append t --schema 'id int' </dev/null
    etable alter t --property delta.autoOptimize.autoCompact=false
    for id in {2..52}; do echo "{\"id\":$id}" | etable append t; done
    etable alter t --property delta.autoOptimize.autoCompact=
    for copy in merged damaged racing; do cp -r t $copy; done
    echo '{"id":54}' | etable append t
    etable info t --fields version,files --to csv | same version,files 54,2
    ids | same {2..52} 54
    ids --snapshot 9 | same {2..9}
    etable changes t --since 53 | same '{"id":54,"_op":"c"}'

    rows id,_op 2,d 3,u | etable merge merged -k id --mode merge-on-read
    etable info merged --fields files,rows --to csv | same files,rows 2,50
    etable changes merged --since 53 | same '{"id":2,"_op":"d"}'

    truncate -s 9 "damaged/$(jq -r '.add.path | values' "$(in_log 9 json)")"
    fails 0 'small files were not merged' -- etable append damaged <<<'{"id":54}'
    etable info damaged --fields files | same '{"files":52}'

    rm -r t && mv racing t
    echo '{"id":55}' >last
    with_fault stop 1 etable append t last 3>&- &
    live_pid=$!
    eventually grep -q '^State:.T' /proc/$live_pid/status
    echo '{"id":54}' | etable append t
    kill -CONT $live_pid
    wait $live_pid
    ids | same {2..52} 54 55
}

@test "a crowded checkpoint keeps the tombstones of old files only, and expiry finds the others still" {
    (echo id,v && seq 101 | sed 's/$/,x/') | etable append t --partition-by id
    jq -c '(.add | values | select(.partitionValues.id == "7").modificationTime) = 1' "$(in_log 0 json)" >first
    mv first "$(in_log 0 json)"
    etable delete t --where true
    etable checkpoint t
    etable read "$(in_log 1 checkpoint.parquet)" | jq -r '.remove.partitionValues.id | values' | same 7
    etable expire t | same
    etable expire t --older-than 0s | jq -r .reason | grep -c expired | same 101
}

@test "a long log is read from its last checkpoint, but a gap after that is still damage" {
    echo '{"id":1}' | etable append t
    idle 1 109
    echo '{"id":2}' | etable append t
    idle 111 119
    ids | same 1 2
    ids --snapshot 105 | same 1
    rm "$(in_log 112 json)" "$(in_log 113 json)"
    fails 1 'version 112 is missing' -- etable read t
    idle 112 113
    echo '{"version":115}' >$LOG/_last_checkpoint
    ids | same 1 2
}

@test "a wide gap after the last checkpoint is damage too" {
    echo '{"id":1}' | etable append t
    idle 1 109
    echo '{"id":2}' | etable append t
    echo '{"commitInfo":{"timestamp":1700000000000}}' >"$(in_log 111 json)"
    idle 5000 5000
    fails 1 'version 112 is missing' -- etable read t
    fails 1 'version 112 is missing' -- etable append t <<<'{"id":3}'
}

@test "a checkpoint has typed statistics if the table asks, and they outlast the next checkpoint" {
    rows '{"n":12345678901234567890.01,"id":5,"day":"2026-03-02"}' |
        etable append t --schema 'n decimal(22,2), id int, day date' --partition-by day
    etable alter t --property delta.checkpoint.writeStatsAsStruct=true --property delta.checkpoint.writeStatsAsJson=false
    idle 2 9
    rows '{"n":1,"id":1}' | etable append t
    idle 11 11
    etable checkpoint t
    eselect "$(in_log 11 checkpoint.parquet)" --where 'add.path is not null' --to csv --fields text,most,day \
        --set text=add.stats --set most=add.stats_parsed.maxValues.n --set day=add.partitionValues_parsed.day |
        same text,most,day ,12345678901234567890.01,2026-03-02 ,1.00,
    etable read t --where 'id < 2' --explain --fields status --to csv | grep -c read | same 1
}

@test "commits cut the log only if the table has a retention for it, and only to that" {
    for property in owner=nobody 'delta.logRetentionDuration=interval 1 day'; do
        rm -rf t
        echo '{"id":1}' | etable append t
        etable alter t --property "$property"
        idle 2 19
        echo '{"id":2}' | etable append t
        idle 21 25
        touch -d '40 days ago' $LOG/*.json
        idle 26 99
        echo '{"id":3}' | etable append t
        ids --snapshot 25 | same 1 2
        etable info t | jq .oldest_version >>oldest
    done
    same 0 20 <oldest
}

@test "a table that the first release wrote can be merged into, and one with today's additions reads" {
    cp -r "$ROOT/tests/stored/table-v1" t
    echo '{"id":3,"shop":"web"}' | etable merge t -k id --partial --mode merge-on-read
    etable read t | jq -c . | sort | cmp - <(jq -c '(select(.id == 3).shop) = "web"' "$ROOT/tests/stored/table-v1.ndjson" | sort)
    etable read "$ROOT/tests/stored/table-v2" --to csv | cmp - <(echo id,v && seq 1 2 199 | sed 's/$/,a/')
}
