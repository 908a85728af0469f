#!/usr/bin/env bats
# What the tools do in efollow's COMMAND. These tests set its variables by hand, and
# interop/followed.bats runs efollow itself.
# shellcheck disable=SC2016,SC2030,SC2031 # COMMAND expands its own variables.

load helpers

# batch N COMMAND: runs COMMAND as efollow would, with stdin as batch N. The batch is taken at
# second $at, of the job $job, whose COMMAND dates from batch $since. $with is the second source's
# part. It has caught up unless $behind is set, and flushes if $flush is.
batch() {
    local job=${job:-one}
    local notes=$PWD/notes-$job
    cat >batch.in
    if [[ -d $notes ]]; then rm -f "$notes"/run/*; else mkdir -p "$notes/job" "$notes/run"; fi
    : >"$notes/run/started"
    local caught_up=1 time=${at:-1772452800}
    [[ $time == *Z ]] || TZ=UTC printf -v time '%(%FT%TZ)T' "$time"
    [[ -z ${behind:-} ]] || caught_up=
    ETIDE_JOB=$job ETIDE_BATCH=$1 ETIDE_BATCH_TIME=$time ETIDE_INPUT=$PWD/batch.in \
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

@test "replace warns when a batch replaces others, and empties a table only if allowed" {
    ids 1 | batch 1 'etable replace t'
    ids 2 | fails 0 'this batch alone has replaced 1 rows' -- batch 2 'etable replace t'
    ids >none.csv
    ids 3 | fails 0 'keeps its old rows' -- batch 3 'etable replace t none.csv'
    [[ $(ids_in t) == 2 ]]
    for number in 4 5; do ids | batch $number 'etable replace t --allow-empty none.csv'; done
    [[ $(ids_in t) == '' && $(commits_of t) == 3 ]]
}

# States

COUNT='ewindow -t t --time-format s --time-output s --tumble 10s --delay 0s --to csv --fields window_start,count'

@test "the batch is the default of --batch, and a batch that runs again writes the same" {
    events 1 2 | batch 1 "$COUNT --state st" | same window_start,count
    for _ in 1 2; do events 3 12 | batch 2 "$COUNT --state st" | same window_start,count 0,3; done
    events 13 | flush=1 batch 3 "$COUNT --state st --batch \$ETIDE_BATCH" | same window_start,count 10,2
    events 14 | fails 3 'late' -- batch 4 "$COUNT --state st"
    events 21 35 | batch 4 "$COUNT --state st" | same window_start,count 20,1
}

@test "a tool's own --flush, --rewind and --batch are refused" {
    events 1 | fails 2 'give it to efollow' -- batch 1 "$COUNT --state st --flush"
    events 1 | fails 2 'leave out --rewind' -- batch 1 "$COUNT --state st --rewind"
    events 1 | fails 2 'leave that out' -- batch 1 "$COUNT --state st --batch monday"
}

@test "a state belongs to one job" {
    events 1 | batch 1 "$COUNT --state st"
    for number in 1 2; do
        events 2 | job=two since=$number fails 1 'belongs to another job' '"one"' -- batch $number "$COUNT --state st"
    done
    events 2 | fails 1 'belongs to another job' -- bash -c "$COUNT --state st --batch 2"
    events 2 | bash -c "$COUNT --state own --batch 1"
    events 2 | since=2 fails 1 'made outside this job' -- batch 2 "$COUNT --state own"
}

@test "a state that is ahead, behind, missing or used twice is refused" {
    events 1 | batch 1 "$COUNT --state st"
    cp -r st old
    events 2 | batch 2 "$COUNT --state st"
    events 1 | fails 1 'ahead of this batch' -- batch 1 "$COUNT --state st"
    events 3 | fails 2 'used twice' -- batch 3 "$COUNT --state st; $COUNT --state ./st/ \$ETIDE_INPUT"
    mv st new
    for number in 3 4; do
        events 3 | since=$number fails 1 'which is missing' 'another name' -- batch $number "$COUNT --state st"
    done
    [[ ! -e st ]]
    mkdir st
    events 3 | fails 1 'which is missing' -- batch 3 "$COUNT --state st"
    rm -r st
    mv old st
    events 3 | fails 1 'batch 2 is missing' -- batch 3 "$COUNT --state st"
    rm -r st
    mv new st
    events 3 11 | batch 3 "$COUNT --state st" | same window_start,count 0,3
}

@test "only a changed COMMAND may start a state" {
    events 1 | batch 1 "$COUNT --state st-\$ETIDE_BATCH"
    events 2 | fails 1 'COMMAND has not changed' -- batch 2 "$COUNT --state st-\$ETIDE_BATCH"
    for _ in 1 2; do events 2 11 | since=2 batch 2 "$COUNT --state fresh" | same window_start,count 0,1; done
    events 3 | since=3 fails 0 'did not run this tool after batch 1' -- batch 3 "$COUNT --state st-1"
}

@test "totals with no windows cannot go on after a flush" {
    total='ewindow -t t --time-format s --delay 0s --state st --to csv'
    events 1 | batch 1 "$total" | same count
    events 2 | flush=1 batch 2 "$total" | same count 2
    events | batch 3 "$total" | same count
    events 3 | fails 1 'counted from zero' '--merge aggregate' -- batch 4 "$total"
}

# What needs a state

@test "an operator that would forget the earlier batches is refused, with what to do instead" {
    events 0 >lookup.csv
    while IFS='|' read -r advice command; do
        events 1 | fails 2 "$advice" -- batch 1 "$command"
    done <<'END'
add --state DIR to carry|ewindow -t t --tumble 1m
add --partial|eselect | ewindow -k k
combine that folder|ewindow --partial | ewindow --combine
add --state DIR|ewatermark -t t --delay 1s --sort
outside COMMAND|ewatermark -t t --advise
add --state DIR|eover -t t -a n=count
add --state DIR|ededup-upsert -k k
add --state DIR|ededup-upsert -k k --merge first
add --state DIR|ededup-upsert -k k --into all.csv --changes
instead of replacing|ededup-upsert --into all.csv --replace k
add --state DIR|ecdc-apply -k k
ededup-upsert --changes|ediff -k k lookup.csv -
give --plan|esalt -k k -n 2
select from that|eselect --sort t
select from that|eselect --limit 1
select from that|eselect -k window_end --grouped --limit 1
--how left or inner|ejoin -k k -w lookup.csv --how full
leave out --delay|easof-join -k k -t t -w lookup.csv --delay 1s
leave out --state and --delay|easof-join -k k -t t -w lookup.csv --delay 1s --state st
the left side is not|easof-join -k k -t t -w - --delay 1s --state st lookup.csv
add --delay D --state DIR|ejoin -k k -w $ETIDE_INPUT
add --delay D --state DIR|ejoin -k k -w <(eselect $ETIDE_INPUT)
add --delay D --state DIR|ejoin -k k --right-exec 'cat $ETIDE_INPUT'
add --delay D --state DIR|eover -t t -w $ETIDE_INPUT -a n=count
leave row_number()|eover -t t -w lookup.csv -a 'n=row_number()'
before espark|espark -k k lookup.csv out -- cat
give this one the file|eselect; eselect
put ETIDE_JOB= before|cat | ewindow
put ETIDE_JOB= before|sleep 0.03; cat >copy.csv; ewindow copy.csv
END
}

@test "what treats each record alone, or reads no batch, needs no state" {
    rows k,name a,Ann a,Anna >lookup.csv
    events 0 4000000000 >future.csv
    while IFS='|' read -r expected command; do
        events 1 2 | batch 1 "$command" 2>stderr | tail -1 | same "$expected"
        same <stderr
    done <<'END'
2,a,|eselect --where 't > 1'
2,a,,2|ewatermark -t t --time-format s --time-output s
2,a,,Anna|ejoin -k k -w <(eselect lookup.csv | ededup-upsert -k k | eselect --sort k)
2,a,,Anna|ejoin -k k -w <(sed 2d lookup.csv)
2,a,,1|eover -t t --time-format s -w future.csv -a n=count
2|ewindow <lookup.csv
2|cat lookup.csv | ETIDE_JOB= ewindow
2|ewindow --partial -o parts/; ewindow --combine parts --to csv
a,2|ededup-upsert -k k --state st -o all.csv; eselect --sort t --fields k,t all.csv
1|sleep 0.03; ededup-upsert -k k --state up --into up.csv --changes -o up-changes/; ewindow up.csv
1|etable merge t -k k; etable read t | ewindow -o n.csv; cat n.csv
1|ewindow -t t --time-format s --tumble 1s --delay 0s --state top | eselect -k window_end --grouped --limit 1 --fields count
END
}

@test "files that the batch names are taken for the batch" {
    mkdir in
    ids 1 2 | tee in/a.csv >in/b.csv
    sleep 0.02
    echo a | fails 123 'start afresh' 'ETIDE_JOB=' -- batch 1 'sed "s/.*/in\/&.csv/" | xargs ewindow'
    echo a | fails 123 'start afresh' -- batch 1 'xargs sh -c "ewindow in/\$0.csv && true"'
    echo in/a.csv | fails 2 'start afresh' -- batch 1 'while read -r name; do ewindow "$name"; done'
    echo '{"key":"a.csv"}' | fails 2 'start afresh' -- batch 1 'ewindow in/b.csv "$PWD/in/$(jq -r .key)"'
    rows 'GET /a.csv' data.csv a.csv.gz | batch 1 'ewindow in/a.csv' | same count 2
    echo in/a.csv | batch 1 "xargs $APPEND" 2>&1 | same
    ids_in t | same '1 2'
}

@test "a whole table may have a fixed name, and warns on stdout" {
    for number in 1 2; do
        events "$number:k$number" | fails 0 'whole table to stdout' '--changes' -- batch $number \
            'ededup-upsert -k k --state a | eselect --sort "t desc" -o sorted.csv
             ededup-upsert -k k --into into.csv $ETIDE_INPUT'
    done
    same t,k,v 2,k2, 1,k1, <sorted.csv
    same t,k,v 1,k1, 2,k2, <into.csv
    rm into.csv
    events 3 | fails 1 'the file is gone' -- batch 3 'ededup-upsert -k k --into into.csv'
}

@test "--filename warns that a batch does not say which files it is from" {
    ids 1 | fails 0 "--filename does not give the files" -- batch 1 'eselect --filename file'
    ids 1 | fails 0 "--filename does not give the files" -- batch 2 'eselect --filename file "$ETIDE_INPUT"'
    ids 1 | batch 3 'eselect --filename file --fields file --limit 1 monday.csv' 2>&1 | same file monday.csv
}

@test "a tool that adds up warns if it is not given the batch" {
    events 1 >log.csv
    events 1 | fails 0 'adds its records again' -- batch 1 "$COUNT --state st log.csv"
    events 1 | fails 0 'adds its records again' -- batch 1 'etable append t --app a --schema auto log.csv'
}

# Outputs

files_in() {
    find "$@" -type f | sort | paste -sd ' '
}

@test "an output named DIR/ gets a file for each batch that has rows" {
    command="ewindow -t t --time-format s --tumble 10s --delay 0s --state st --fields count
        -o out/ --late late/ --rejects bad/ --stats stats/ --plot plots/"
    command=${command//$'\n'/}
    events 1 | batch 1 "$command"
    for _ in 1 2; do events 12 2 x | batch 2 "cat | $command"; done
    events 25 | batch 3 "$command --to parquet"
    [[ $(files_in out late bad) == 'bad/2.ndjson late/2.ndjson out/2.ndjson out/3.parquet' ]]
    [[ $(files_in stats) == 'stats/1.json stats/2.json stats/3.json' && -s plots/3.svg ]]
    eselect out | same '{"count":1}' '{"count":1}'
    eselect late --fields t --to csv | same t 2
}

@test "a repaired batch leaves nothing of its first try" {
    ids 1 | batch 1 'eselect -o out/'
    ids 2 | batch 2 'eselect -o out/'
    ids 2 | batch 2 'eselect -o out/ --to csv'
    [[ $(files_in out) == 'out/1.ndjson out/2.csv' ]]
    ids 2 | batch 2 'eselect -o out/ --where false'
    [[ $(files_in out) == out/1.ndjson ]]
}

@test "partitions of DIR/ gain a file from each batch" {
    events 1:a 2:b | batch 1 'eselect -o out/ --partition-by k'
    events 3:a 4:c | batch 2 'eselect -o out/ --partition-by k'
    events 3:a 4:c | batch 2 'eselect -o out/ --partition-by k --where "t < 4"'
    events | batch 3 'eselect -o out/ --partition-by k'
    [[ $(files_in out) == 'out/k=a/1.ndjson out/k=a/2.ndjson out/k=b/1.ndjson' ]]
    events 5 | fails 2 'cannot apply' -- batch 4 "eselect -o out/ --partition-by k --replace-where true"
}

@test "numbers of another type than in an earlier batch's Parquet get a warning" {
    local write='eselect -o out/ --to parquet' parts='eselect -o parts/ --to parquet --partition-by k'
    batch 1 "$write" <<<'{"v":1}'
    batch 2 "$write" <<<'{"v":2}' 2>&1 | same
    batch 3 "$write" </dev/null 2>&1 | same
    fails 0 '"v" is written as double, but is long in out/2.parquet' -- batch 4 "$write" <<<'{"v":0.5}'
    batch 4 "$write --schema 'v long'" <<<'{"v":5}' 2>&1 | same
    batch 5 "$parts" <<<'{"k":"a","v":1}'
    batch 6 "$parts" <<<'{"k":"b","v":2}' 2>&1 | same
    fails 0 'is long in parts/k=b/6.parquet' -- batch 7 "$parts" <<<'{"k":"b","v":0.5}'
    fails 0 'is long in parts/k=a/5.parquet' -- batch 8 "$parts" <<<'{"k":"c","v":0.5}'
}

@test "a folder is for one output of one job" {
    ids 1 | fails 2 'a folder of its own' -- batch 1 'eselect --rejects bad/; eselect --rejects bad/'
    ids 1 | batch 1 'eselect -o out/'
    ids 2 | job=two fails 1 'out/1.ndjson is not of this job' -- batch 1 'eselect -o out/'
    eselect out --to csv | same id 1
}

@test "a name that each batch would replace is refused" {
    for options in '-o out.csv' '--late late.csv' '--rejects bad.ndjson' '-o out/$ETIDE_BATCH.csv --partition-by count'; do
        events 1 | fails 2 'each batch would replace this' 'as in out/' -- batch 1 "$COUNT --state st $options"
    done
    events 1 | fails 2 'would replace' -- batch 1 'ewatermark -t t --state w --behind behind.csv'
    events 1 | fails 2 'would replace' -- batch 1 'ededup-upsert -k k --state d --changes -o changes.csv'
    events 1 | esalt -k k -n 2 --save-plan plan.json -o /dev/null
    events 1 | fails 2 '--split out/$ETIDE_BATCH' -- batch 1 'esalt --plan plan.json --split parts'
    [[ ! -e out.csv && ! -e late.csv && ! -e changes.csv && -z $(files_in parts) ]]
    events 1 | batch 12 'eselect -o part-0$ETIDE_BATCH.csv --rejects /dev/null --stats last.json
        esalt --plan plan.json --split parts/$ETIDE_BATCH $ETIDE_INPUT'
    [[ -s part-012.csv && -s last.json && -n $(files_in parts/12) ]]
}

# Checks

@test "checks on the whole input only warn" {
    events x | fails 0 'every record was bad' -- batch 1 "$COUNT --state st --rejects bad/"
    [[ -s bad/1.ndjson ]]
    events 1 | fails 0 'shop' -- batch 2 "$COUNT --state st --where \"shop = 'x'\""
    rows '{"t":1,"shops":2}' >record
    since=3 fails 0 'shop' -- batch 3 "$COUNT --state by-shop -k shop" <record
    fails 0 '--fields' -- batch 3 'eselect --fields t,shop' <record
    fails 0 '--schema' -- batch 3 "eselect -o out/ --to parquet --schema 'shop long'" <record
    fails 0 '--partition-by' -- batch 3 'eselect -o parts/ --partition-by shop' <record
    events 0 >lookup.csv
    events x | fails 0 'left side was bad' -- batch 4 'easof-join -t t --time-format s -w lookup.csv --rejects bad/'
    events x | fails 1 'not a number' -- batch 4 "$COUNT --state st"
}

@test "--max-late P% counts from the first batch" {
    command="$COUNT --state st --max-late 20%"
    events 21 22 23 24 | batch 1 "$command"
    for _ in 1 2; do events 1 | batch 2 "$command"; done
    events 2 | fails 3 'which makes 2 of 6 in all the batches' -- batch 3 "$command"
}

# Time

@test "the batch's time is now() and the clock of --stamp" {
    events 1 | at=2026-03-02T12:00:00.250Z batch 1 "ewatermark --stamp got --set 'n=now()' --fields got,n" |
        same got,n 2026-03-02T12:00:00.250Z,2026-03-02T12:00:00.250Z
}

@test "--idle follows the batches' times, once they have caught up" {
    command="$COUNT --state st --idle 5s"
    events 1 | at=1000 batch 1 "$command" | same window_start,count
    events | at=1006 batch 2 "$command" | same window_start,count
    events | at=1008 batch 3 "$command" | same window_start,count
    events | at=2000 behind=1 batch 4 "$command" | same window_start,count
    for _ in 1 2; do events | at=1009 batch 4 "$command" | same window_start,count 0,1; done
    events 11 | at=3000 batch 5 "$command" | same window_start,count
    events | at=3004 batch 6 "$command" | same window_start,count
}

@test "a pause within a batch is no silence" {
    command="${COUNT/10s/5ms} --state st --idle 1ms"
    events 1 2 | batch 1 "{ sed -u 2q; sleep 0.15; cat; } | ${command/format s/format ms}" |
        same window_start,count
}

@test "--idle lets a join go on without its quiet side" {
    command='easof-join -k k -t t --time-format s -w $ETIDE_WITH --delay 0s --idle 5s --state st --fields t,price'
    with=$PWD/with.csv
    rows t,k,price 1,a,10 >with.csv
    events 2 3 | at=1000 batch 1 "$command" | tail -n +2 | same
    : >with.csv
    events 4 | at=1004 batch 2 "$command" | tail -n +2 | same
    events 5 | at=1006 batch 3 "$command" | same t,price 2,10 3,10 4,10
    events | at=1012 batch 4 "$command" | same t,price 5,10
}

@test "--until waits for a batch that has caught up" {
    events 1 | behind=1 batch 1 "$COUNT --state st --until 20" | same window_start,count
    events 2 | batch 2 "$COUNT --state st --until 20" | same window_start,count 0,2
    events | at=25 fails 0 'after the batch' -- batch 3 "$COUNT --state st --until 30"
}

@test "an event time over a day after the batch's is a bad record" {
    events 1 86501 2 | at=100 fails 1 'stdin:3' 'over a day after' -- batch 1 "$COUNT --state st"
    events 1 86501 2 86500 | at=100 batch 1 "$COUNT --state st --rejects bad/" | same window_start,count 0,2
    eselect bad --fields line --to csv | same line 3
    events 1 86501 | at=100 fails 1 'over a day' -- batch 1 'ededup-upsert -k k --merge first -t t --time-format s --within 1m --state d'
    events 86501 >with.csv
    events 1 | with=with.csv at=100 fails 1 'with.csv:2' 'over a day' -- \
        batch 1 'ejoin -k k -t t --time-format s --within 1s -w $ETIDE_WITH --delay 0s --state j'
}

@test "syslog with no year is of the last year that is not after the batch" {
    rows 'Feb  3 10:00:00 h p: a' 'Dec 31 23:59:59 h p: b' 'Jan  1 00:00:01 h p: c' >log
    at=2027-01-01T00:00:05Z batch 1 'eselect --from syslog --fields time --to csv' <log |
        same time 2026-02-03T10:00:00 2026-12-31T23:59:59 2027-01-01T00:00:01
    fails 0 'even after New Year' -- batch 1 'eselect --from syslog --year 2026' <log
}
