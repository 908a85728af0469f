#!/usr/bin/env bats
# efollow's batches, its state and its COMMAND. follow_files.bats has what is particular to files.
# shellcheck disable=SC2016 # The variables are for COMMAND.

load helpers
load follow

# once ARGUMENT...: prints each batch after its number in brackets.
once() {
    efollow --state st --once "$@" -- 'echo "[$ETIDE_BATCH]"; cat'
}

@test "a batch is what is new, and nothing new is no batch" {
    seq 2 >log
    once log | same '[1]' 1 2
    once log | same
    seq 3 4 >>log
    once log | same '[2]' 3 4
    find st -type f | sort | same st/efollow/job.state st/efollow/run/started
}

@test "a failed batch stays pending, and runs again byte for byte, whatever became of the source" {
    local record='echo $ETIDE_BATCH $ETIDE_BATCH_TIME $ETIDE_JOB >>runs; cat >>runs; [[ -e mended ]] || exit 7'
    seq 2 >log
    fails 1 'batch 1 failed' 'status 7' -- efollow --state st --once 'log*' -- "$record"
    efollow --state st --show | same 1 2
    efollow --state st --status | jq -c '[.done, .pending]' | same '[0,1]'
    rm log
    echo 9 >log.new
    touch mended
    efollow --state st --once 'log*' -- "$record"
    diff <(head -3 runs) <(sed -n 4,6p runs)
    tail -2 runs | cut -d' ' -f1 | same 2 9
    fails 0 'no batch is pending' -- efollow --state st --show
}

@test "COMMAND fails if any stage or line of it does, or a process that it left running" {
    echo 1 >log
    fails 1 'status 1' -- efollow --state st --once log -- 'false | cat'
    fails 1 'status 1' -- efollow --state st --once log -- 'false; true'
    fails 1 'signal 9' -- efollow --state st --once log -- 'kill -9 $$'
    fails 1 'left a process running' -- efollow --state st --once log -- \
        '(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; exit 3) &'
    efollow --state st --once log -- '(sleep 0.1; cat "$ETIDE_INPUT" >slow) &'
    same 1 <slow
}

@test "several words are a program and its arguments, and stay text" {
    echo 1 >log
    efollow --state "it's a state" --once log -- printf '%s\n' 'a b' "\$(touch x)'" | same 'a b' "\$(touch x)'"
    [[ ! -e x ]]
}

@test "a changed COMMAND is reported once, and never stored" {
    echo 1 >log
    efollow --state st --once log -- 'cat # hunter2'
    echo 2 >>log
    fails 0 'COMMAND has changed' 'batch 2' -- efollow --state st --once log -- 'echo $ETIDE_COMMAND_SINCE >>since'
    echo 3 >>log
    efollow --state st --once log -- 'echo $ETIDE_COMMAND_SINCE >>since' 2>&1 | same
    same 2 2 <since
    run ! grep -r hunter2 st
}

@test "--skip sets the pending batch aside, and runs it empty" {
    rows id,v 1,a >log.csv
    fails 2 'no batch is pending' -- once --skip 1 log.csv
    fails 1 -- efollow --state st --once log.csv -- false
    echo 2,b >>log.csv
    fails 2 'the pending batch is 1' -- once --skip 2 log.csv
    once --skip 1 log.csv | same '[1]' id,v '[2]' id,v 2,b
    same id,v 1,a <st/skipped-1.csv
}

@test "--max-batch cuts between records, and a longer record is a batch by itself" {
    rows id,v 1,a '2,"x' 'y"' 3,b 4,c 5,a-long-record 6,d >log.csv
    once --max-batch 8 log.csv |
        same '[1]' id,v 1,a '[2]' id,v '2,"x' 'y"' '[3]' id,v 3,b 4,c '[4]' id,v 5,a-long-record '[5]' id,v 6,d
}

@test "only the batch that reaches the end is caught up, and --flush ends with one more" {
    seq 2 >log
    efollow --state st --once --max-batch 2 --flush log -- 'echo "$(cat):${ETIDE_CAUGHT_UP-}:${ETIDE_FLUSH-}"' |
        same 1:: 2:1: :1:1
}

@test "--heartbeat runs an empty batch, which has the header" {
    rows id,v 1,a >log.csv
    once --heartbeat 1h log.csv | same '[1]' id,v 1,a
    once --heartbeat 1h log.csv | same
    once --heartbeat 1us log.csv | same '[2]' id,v
}

@test "--start end passes over the whole records that are there, for a new job only" {
    printf 'id,v\n1,a\n2,' >log.csv
    once -q --start end log.csv | same
    printf 'b\n3,c\n' >>log.csv
    once --start end log.csv | same '[1]' id,v 2,b 3,c
}

@test "-t merges files by time, and a record with no time stays with the one before" {
    rows '{"t":1700000001}' '{"t":1700000004}' broken '{"t":1700000002}' '{"t":1700000009}' >a.log
    rows '{"t":1700000003}' '{"t":1700000005}' >b.log
    once -t t --max-batch 60 '?.log' | tr -d '{}"t:' | sed s/170000000// | same '[1]' 1 3 4 broken '[2]' 2 5 9
}

@test "-t takes the input options, and the records stay as they are" {
    rows 'at;v' '02.03.2026 10:00;"a' 'b"' '02.03.2026 12:00;c' >a.csv
    rows 'at;v' '02.03.2026 11:00;d' >b.csv
    once -t at --time-format '%d.%m.%Y %H:%M' '?.csv' | cut -d';' -f2 | same '[1]' v '"a' 'b"' d c
    rm -r st
    fails 1 '-t:' '"when"' -- once -t when '?.csv'
    fails 0 '-t:' 'not merged' -- once -t v '?.csv'
}

@test "-t merges more files than may be open" {
    mkdir logs
    awk 'BEGIN { for (i = 0; i < 40000; i++) printf "{\"t\":%d}\n", 1700000000 + i >"logs/" (i < 2000 ? i % 2 : int(i / 400)) }'
    gzip logs/1
    (ulimit -n 60 && efollow --state st --once -t t --max-batch 100K logs -- cat) >all
    sort -cu all
    [[ $(wc -l <all) == 40000 ]]
}

@test "-w is cut at the same time as the main source, and a job keeps it" {
    events 1 3 5 >left.csv
    events 2 4 6 >right.csv
    efollow --state st --once -t t --time-format s --max-batch 15 left.csv -w right.csv -- \
        'tail -qn +2 - "$ETIDE_WITH" | cut -d, -f1 | xargs' | same '1 3 2' '5 4 6'
    fails 2 'was made with -w' -- once left.csv
    efollow --state st --status | jq -c '[.sources[].lag, .with[].lag]' | same '[0,0]'
}

@test "--status gives each file's lag, from any folder, and changes nothing" {
    seq 3 >log
    once log
    seq 2 >>log
    cp -r st before
    env -C / efollow --state "$PWD/st" --status |
        jq -c '[.done, .pending, (.sources[] | [.position, .end, .lag])]' | same '[1,null,[6,10,4]]'
    diff -r before st
    fails 1 'has no efollow job' -- efollow --state elsewhere --status
}

@test "a service takes what comes, keeps others out, and finishes its batch on a signal" {
    echo 1 >log
    start_service --state st --every 10ms --flush log -- \
        'cat; echo "${ETIDE_FLUSH:+flush}"; [[ $ETIDE_BATCH != 2 ]] || until [[ -e go ]]; do sleep 0.01; done'
    eventually grep -qx 1 out
    echo 2 >>log
    eventually grep -qx 2 out
    fails 1 'another efollow is running' -- once log
    echo 3 >>log
    kill -INT "${live_pid:?}"
    touch go
    wait "$live_pid"
    same 1 '' 2 '' flush <out
}

@test "a second signal ends the batch, which stays pending" {
    echo 1 >log
    start_service --state st log -- 'echo $$; exec sleep 100'
    eventually test -s out
    kill "$live_pid"
    sleep 0.3
    stop_service || [[ $? == 143 ]]
    run ! kill -0 "$(<out)"
    efollow --state st --show | same 1
}

@test "a COMMAND that outlives a killed efollow does not overlap the next" {
    local command='echo begin >>steps; until [[ -e go ]]; do sleep 0.01; done; echo end >>steps'
    echo 1 >log
    start_service --state st log -- "$command"
    eventually test -s steps
    stop_service KILL || true
    start_service --state st --once log -- "$command"
    eventually grep -q 'still running' err
    touch go
    wait "$live_pid"
    same begin end begin end <steps
}

@test "a damaged or missing state, or batch, is refused and left as it is" {
    seq 100 >log
    fails 1 -- efollow --state st --once log -- 'touch "$ETIDE_JOB_NOTES/a-note"; false'
    cp -r st good
    printf x | dd of=st/efollow/job.state bs=1 seek=60 conv=notrunc status=none
    fails 1 'job.state: the state is damaged' -- once log
    rm st/efollow/job.state
    fails 1 'has gone missing' -- once log
    cp good/efollow/job.state st/efollow
    sed -i s/50/05/ st/efollow/batch/input.txt
    fails 1 'input.txt is damaged' '--skip 1' -- once log
    cp good/efollow/batch/input.txt st/efollow/batch
    once -q log | wc -l | same 101
}

@test "what cannot be followed is refused before any state is made" {
    echo 1 >log
    fails 2 --state -- efollow log -- cat
    fails 2 COMMAND -- efollow --state st log
    fails 2 SOURCE -- efollow --state st -- cat
    fails 2 '"ftp"' -- once ftp://user:hunter2@host/log
    run ! grep hunter2 "$BATS_TEST_TMPDIR/stderr"
    fails 2 '--slot applies only to postgres://' -- once --slot s log
    fails 2 '--where is for the tools in COMMAND' -- once --where 'a > 1' log
    fails 2 --lines -- once --lines --from csv log
    [[ ! -e st ]]
    fails 1 'lgo: cannot open' -- once lgo
    fails 1 'nowhere/: cannot open' -- once 'nowhere/*.log'
    fails 2 'not a plain file' -- once -
    fails 2 'is among the files of SOURCE' -- once .
}

@test "a tool reads a batch as its source was read, whatever line it starts with" {
    local job=(efollow --state st --once '?.log' -- 'eselect --rejects bad/ --fields status')
    head -1 access.log >a.log
    "${job[@]}" >/dev/null
    rows 'not, a request' '1.2.3.4 - - [02/Mar/2026:09:00:00 +0000] "GET / HTTP/1.1" 418 1' >>a.log
    "${job[@]}" | same '{"status":418}'
    echo '{"status":1}' >b.log
    "${job[@]}" >/dev/null
    rows status,x '{"status":2}' >>b.log
    "${job[@]}" | same '{"status":2}'
    cat bad/* | wc -l | same 2
    rows status 3 >c.log
    fails 1 'no header' --header -- "${job[@]}"
}

@test "lineage follows a column from the source, not from the batch's copy" {
    export ETIDE_LINEAGE=$PWD/events
    efollow --state st --once 'clicks.c*' -- 'etable append t --app a --fields who --set "who=upper(user)" --schema "who string"'
    jq -r '.inputs[].name' events | same "$PWD/clicks.c*"
    jq -r '.outputs[0].facets.columnLineage.fields.who.inputFields[] | .name + " " + .field' events | same "$PWD/clicks.c* user"
}

@test "a service that is stopped within a backlog flushes, and loses none of the rest" {
    seq 4 >log
    efollow --state st --max-batch 2 --flush log -- 'cat; [[ $ETIDE_BATCH != 2 ]] || kill $PPID' | same 1 2
    efollow --state st --status | jq -c '[.done, .sources[].lag]' | same '[3,4]'
    once -q log | same '[4]' 3 4
}

@test "a tool refuses a batch whose header it reads otherwise, and would lose or repeat a record" {
    follow() { rm -rf st && efollow --state st --once --max-batch 4 "$@"; }
    rows x,y z,w >a.csv
    fails 1 'here it is a record' -- follow a.csv -- eselect --header p,q
    fails 1 'here it is a record' -- follow a.csv -- eselect --pattern '(?<p>.*)'
    fails 1 'no header' -- follow --header p,q a.csv -- eselect
    fails 1 '--skip would drop' -- follow a.csv -- eselect --skip 2 --header p,q
    follow --header p,q a.csv -- eselect --header p,q --to ndjson | jq -r .p | same x z
    follow a.csv -- eselect --skip 1 --header p,q --to ndjson | jq -r .p | same z
    rows when,what t,v 1700000000,a 1700000001,b >a.csv
    fails 1 'an earlier line' -- follow a.csv -- eselect --fields v --where 'v > t'
    follow -t t a.csv -- eselect --where 't > 0' --to ndjson | jq -r .v | same a b
}

@test "a tool that fails where bash does not report it fails the batch" {
    local command
    for command in 'eselect --wher x || true' 'eselect --where "ts > " <"$ETIDE_INPUT" & wait' \
        'tee >(etable append t --app a --schema "id boolean") >/dev/null; wait'; do
        fails 1 'batch 1 failed' -- efollow --state st --once clicks.csv -- "$command"
    done
    fails 1 'its eselect did not succeed' -- efollow --state st --once clicks.csv -- 'eselect --wher x || true'
    efollow --state st --once clicks.csv -- 'etable info t || ETIDE_JOB= eselect --wher x || true'
}

@test "a job may start before its table's first commit, unless it takes files from there" {
    mkdir t u
    efollow --state st --once t -- cat | same
    echo '{"id":1}' | etable append t
    efollow --state st --once t -- cat | jq .id | same 1
    echo '{"id":1}' >u/uncommitted
    efollow --state early --once u -- cat
    rm -r u && cp -r t u
    fails 1 'is now a table' -- efollow --state early --once u -- cat
}

@test "children that efollow inherits are no part of COMMAND" {
    echo 1 >log
    timeout 20 bash -c 'exec efollow --state st --once log -- cat > >(cat >out)'
    eventually grep -qx 1 out
    echo 2 >>log
    bash -c '(until [[ -e go ]]; do sleep 0.01; done; exit 3) & exec efollow --state st --once log -- "touch go; sleep 0.1"'
}

@test "--skip is refused once a table and a state have the batch" {
    local command='ededup-upsert -k id --merge first --state st/ids | etable append t --app a --schema "id long"; false'
    echo '{"id":1}' >log
    fails 1 -- efollow --state st --once log -- "$command"
    fails 1 'a table has this batch already' -- efollow --state st --once --skip 1 log -- "$command"
    efollow --state st --once --skip 1 --accept-loss log -- true
}

@test "a tool refuses to write into the source, or to read nothing in the background" {
    mkdir in
    cp clicks.csv in
    fails 1 'its own output' -- efollow --state st --once in -- eselect -o in/out/
    fails 1 'its own output' -- efollow --state st --once 'in/*' -- eselect -o in/out/
    fails 1 '$ETIDE_INPUT' -- efollow --state st --once in -- 'eselect -o out/ & wait'
    efollow --state st --once in -- eselect -o in/_out/
}

@test "jobs that version 1 of their formats left go on, in another folder" {
    cp -r "$ROOT/tests/stored/follow-v1" old
    tail -n +111 clicks.csv >>old/logs/clicks.csv
    cd old
    efollow --state job --once --flush 'logs/*' -- "$(<job.sh)"
    ewindow -t ts --tumble 1m --fields window_start,count --to ndjson ../clicks.csv >expected
    etable read minutes | sort | diff expected -
    efollow --state onward --once minutes -- 'eselect -o seen/'
    eselect --fields window_start,count seen | sort | diff expected -
    # This table was left within a transaction.
    tail -n +8 ../wal2json.ndjson | ecdc-apply --table customers -k id --into customers
    etable read customers | sort | diff <(ecdc-apply --table customers -k id ../wal2json.ndjson | sort) -
}
