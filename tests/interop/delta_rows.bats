#!/usr/bin/env bats
# Change data, constraints, version 2 checkpoints and busy tables, with deltalake and Polars.

load ../helpers
load lake

@test "deltalake reads our change data, and both read our vectors in files" {
    orders 0 900 >new
    peer append t new '{"partition_by": ["shop"], "configuration": {"delta.enableChangeDataFeed": "true"}}'; expect . new
    etable update t --set "shop='west'" --where 'id < 9'; expect '(select(.id < 9).shop) = "west"'
    orders 890 910 paid >new; etable merge t -k id new; expect 'select(.id < 890)' new
    etable delete t --where 'id % 2 = 1' --mode merge-on-read; expect 'select(.id % 2 == 0)'
    actions '.add.deletionVector.storageType // empty' | grep -c u
    echo '{"id":20,"qty":null}' | etable merge t -k id --partial --mode merge-on-read; expect '(select(.id == 20).qty) = null'
    orders 0 5 >new; etable replace t --replace-where 'id < 50' new; expect 'select(.id >= 50)' new
    etable replace t new; expect empty new
    peer replays t | same '1 update_postimage update_preimage' '2 insert update_postimage update_preimage' '3 delete' \
        '4 update_postimage update_preimage' '5 delete insert' '6 delete insert'
    peer reads t
}

@test "we refuse the rows that deltalake's constraint makes it refuse" {
    orders 1 5 >new
    peer append t new; expect . new
    peer constrain t "qty >= 0 and status in ('new', 'paid')"; expect .
    (orders 5 6 && orders 6 7) >null
    orders 7 8 mislaid >lost
    for bad in null lost; do
        fails 1 'failed validation' -- peer append t $bad
        fails 1 'constraint "rule"' -- etable append t $bad
    done
    orders 8 10 paid >new; etable append t new; expect . new
    all_read
}

@test "they prune by the typed statistics of our checkpoint" {
    etable append t --schema "$TYPES" --partition-by day,flag "$TYPED_ROWS"
    etable read t >before
    etable alter t --property delta.checkpoint.writeStatsAsStruct=true --property delta.checkpoint.writeStatsAsJson=false
    etable checkpoint t
    version=1
    cut_log
    etable read t | cmp - before
    duckdb -csv -noheader -c "select sum(add.stats_parsed.numRecords), min(add.stats_parsed.minValues.id)
        from 't/_delta_log/*.parquet'" | same "$(wc -l <before),$(jq -s 'map(.id) | min' before)"
    orders 0 30 | etable append u --partition-by shop
    orders 30 60 | etable append u
    etable alter u --property delta.checkpoint.writeStatsAsStruct=true --property delta.checkpoint.writeStatsAsJson=false
    etable checkpoint u
    orders 0 60 >all
    peer filters u all
}

@test "they read a commit that merges small files, as a version and as changes, and our version 2 checkpoint" {
    orders 1 2 >new
    peer append t new '{"configuration": {"delta.enableChangeDataFeed": "true"}}'
    orders 1 54 >all
    for id in {0..52}; do
        head -$((id + 1)) all >"t.$id"
        ((id == 0)) || tail -1 "t.$id" | etable append t
    done
    etable info t --fields files | same '{"files":4}'
    peer replays t | cut -d' ' -f2- | uniq | same insert
    # shellcheck disable=SC2034 # For expect and cut_log.
    version=52
    jq -nc '{protocol: {minReaderVersion: 3, minWriterVersion: 7, readerFeatures: ["v2Checkpoint"],
        writerFeatures: ["v2Checkpoint", "changeDataFeed"]}}' >t/_delta_log/00000000000000000053.json; expect .
    etable checkpoint t
    cut_log
    peer reads_with QueryBuilder t 53
}
