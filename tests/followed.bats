#!/usr/bin/env bats
# What the tools do in efollow's COMMAND. Most tests here set its variables by hand.

load helpers

# batch N COMMAND: runs COMMAND as efollow would, with stdin as batch N. The batch is taken at
# second $at, of the job $job, whose COMMAND dates from batch $since. $with is the second source's
# part. It has caught up unless $behind is set, and flushes if $flush is.
batch() {
    local job=${job:-one}
    local notes=$PWD/notes-$job
    cat >batch.in
    rm -rf "$notes/run"
    mkdir -p "$notes/job" "$notes/run"
    local caught_up=1
    [[ -z ${behind:-} ]] || caught_up=
    ETIDE_JOB=$job ETIDE_BATCH=$1 ETIDE_BATCH_TIME=${at:-2026-03-02T12:00:00Z} ETIDE_INPUT=$PWD/batch.in \
        ETIDE_WITH=${with:-} ETIDE_FLUSH=${flush:-} ETIDE_CAUGHT_UP=$caught_up ETIDE_COMMAND_SINCE=${since:-1} \
        ETIDE_JOB_NOTES=$notes/job ETIDE_RUN_NOTES=$notes/run bash -e -o pipefail -c "$2" <batch.in
}

ids() {
    rows id "$@"
}

ids_in() {
    etable read "$1" | eselect --sort id --fields id --to csv | tail -n +2 | paste -sd ' '
}

commits_of() {
    etable log "$1" | wc -l
}

APPEND="etable append t --app web --schema 'id long'"

# Tables

@test "a table takes each batch once, and an empty batch makes no commit" {
    for format in delta iceberg; do
        job=$format
        append="etable append $format --format $format --app web --schema 'id long'"
        ids | batch 1 "$append"
        [[ ! -e $format ]]
        ids 1 2 | batch 2 "$append"
        ids 1 2 | fails 0 'has batch 2 already, so it was skipped' -- batch 2 "$append"
        batch 3 "$append" </dev/null
        ids 3 | batch 4 "$append --txn \$ETIDE_BATCH"
        [[ $(ids_in $format) == '1 2 3' && $(commits_of $format) == 2 ]]
        etable offsets $format | same '{"app":"web","source":null,"offset":4}'
    done
}

@test "append needs --app, and --schema to make a table, and takes no other number" {
    ids 1 | fails 2 'add --app NAME' -- batch 1 "etable append t --schema 'id long'"
    ids 1 | fails 2 'a new table needs --schema' -- batch 1 'etable append t --app web'
    ids 1 | fails 2 'leave that out' -- batch 1 "$APPEND --txn 7"
    ids 1 | fails 2 'give efollow --every' -- batch 1 "$APPEND --commit-every 1s"
    [[ ! -e t ]]
    ids 1 | etable append t
    ids 2 | batch 1 'etable append t --app web'
    [[ $(ids_in t) == '1 2' ]]
}

@test "an --app belongs to one job" {
    for format in delta iceberg; do
        rm -rf t notes-*
        ids 1 | batch 1 "$APPEND --format $format"
        ids 2 | job=two fails 1 'belongs to another job' '"one"' 'another --app' -- batch 1 "$APPEND"
        ids 2 | fails 1 'belongs to another job' -- etable append t --app web --txn 2
        ids 2 | etable append t --app old --txn 1
        ids 3 | fails 1 'from a run outside this job' -- batch 2 'etable append t --app old'
        ids 3 | job=two batch 1 'etable append t --app other'
        [[ $(ids_in t) == '1 2 3' ]]
    done
}

@test "a table that is ahead of the batch, behind the job, or gone is refused" {
    ids 1 | batch 1 "$APPEND"
    cp -r t old
    ids 2 | batch 2 "$APPEND"
    ids 1 | fails 1 'ahead of this batch' -- batch 1 "$APPEND"
    mv t new
    ids | since=3 fails 1 'which is gone' 'a new --app' -- batch 3 "$APPEND"
    mv old t
    ids 3 | fails 1 'lacks batch 2' -- batch 3 "$APPEND"
    rm -r t
    ids 9 | etable append t
    ids 3 | fails 1 'lacks batch 2' -- batch 3 'etable append t --app web'
    rm -r t
    mv new t
    ids 3 | batch 3 "$APPEND"
    [[ $(ids_in t) == '1 2 3' ]]
}

@test "one --app cannot be used twice in a run, however its table is spelled" {
    ids 1 | fails 2 'used twice' 'an --app of its own' -- \
        batch 1 "$APPEND; etable append \$PWD/t/ --app web \$ETIDE_INPUT"
    ids 1 | batch 1 "$APPEND; etable append t --app more \$ETIDE_INPUT"
    [[ $(ids_in t) == '1 1' ]]
    ids 1 | fails 2 'etable merge is used twice' -- batch 2 'etable merge t -k id; etable merge t -k id'
}

@test "a repair of COMMAND does not store a batch twice, and warns if its rows have changed" {
    ids 1 2 | fails 1 -- batch 1 "$APPEND; false"
    ids 1 2 | fails 1 'keep that --app' -- batch 1 'etable append t --app renamed'
    ids 1 2 | fails 0 'of other records than these' -- batch 1 "$APPEND --where 'id > 1'"
    [[ $(ids_in t) == '1 2' ]]
}

@test "every verb that changes rows does so once for a batch" {
    ids 100 | etable append t --schema 'id long'
    command="etable delete t --where 'id < 50'; etable update t --set 'id=id + 1' --where 'id >= 100'
        etable append t --app web; etable merge t -k id --set 'id=id + 50' \$ETIDE_INPUT"
    for _ in 1 2; do ids 1 | batch 1 "$command"; done
    [[ $(ids_in t) == '1 51 101' ]]
    for _ in 1 2; do ids 2 | batch 2 "$command"; done
    [[ $(ids_in t) == '2 51 52 102' ]]
    fails 2 'outside COMMAND' -- batch 3 'etable restore t --snapshot 0' </dev/null
    fails 2 'outside COMMAND' -- batch 3 'etable alter t --rename n=id' </dev/null
}

@test "update and delete take a batch's number without efollow too" {
    ids 1 5 | etable append t --schema 'id long'
    for _ in 1 2; do etable update t --set 'id=id + 1' --where true --app fix --txn 1; done
    etable delete t --where 'id = 2' --app fix --txn 2
    ids 2 | etable append t
    fails 0 'batch 2 was skipped' -- etable delete t --where 'id = 2' --app fix --txn 2
    [[ $(ids_in t) == '2 6' ]]
    fails 2 'goes with --txn N, the number' -- etable delete t --where true --app fix
}

@test "offsets may stand in for batches" {
    append="$APPEND --offset-field id --source none"
    ids 1 2 | batch 1 "$append"
    ids 1 2 3 | job=two batch 1 "$append"
    ids | job=two batch 2 "$append"
    [[ $(ids_in t) == '1 2 3' && $(commits_of t) == 2 ]]
    rm -r t
    ids 4 | job=two fails 1 'which is gone' -- batch 3 "$append"
}
