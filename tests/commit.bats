#!/usr/bin/env bats
# Files are replaced whole or not at all, and failure crosses the pipe.

load helpers

@test "a file keeps its mode, a link stays a link, and the input may be the output" {
    events 1 >real.csv
    chmod 640 real.csv
    ln -s real.csv link.csv
    mark -o link.csv link.csv
    same t,k,v,_watermark 1,a,,1 <real.csv
    [[ -L link.csv && $(stat -c %a real.csv) == 640 ]]
}

@test "an empty side file replaces an old one" {
    echo old | tee late >bad
    echo '{"t":1}' | window --tumble 1s --delay 0s --late late --rejects bad -o out
    [[ -s out && ! -s late && ! -s bad ]]
}

@test "status 1 publishes nothing, and status 3 only reports and dead letters" {
    echo old | tee out late >stats
    events 10 1 soon >in
    fails 1 -- window --tumble 1s --delay 0s -o out --late late --stats stats in
    cat out late stats | same old old old
    events 10 1 >in
    fails 3 -- window --tumble 1s --delay 0s -o out --late late --max-late 0 --stats stats --plot plot.svg in
    same old <out
    same t,k,v,_late_by 1,a,,8.001 <late
    jq -e '.late == 1' stats
    [[ -s plot.svg ]]
}

@test "one output that cannot be written keeps all the others as they were" {
    echo old >out
    fails 1 '/dev/full' 'No space left' -- ewindow -o out --stats /dev/full clicks.csv
    fails 1 nowhere/stats -- ewindow -o out --stats nowhere/stats clicks.csv
    same old <out
    fails 1 stdout 'No space left' -- sh -c 'ewindow clicks.csv >/dev/full'
}

@test "pipes and descriptors are written in place" {
    mkfifo pipe
    cat pipe >got 3>&- &
    ewindow -o pipe clicks.csv
    wait $!
    ewindow -o /dev/stdout clicks.csv >>got
    same count 120 count 120 <got
    [[ -p pipe ]]
}

@test "any name of a descriptor, or a link to one, keeps what the shell has put there" {
    mkdir logs
    ln -s /dev/stdout out
    ln -s ../out logs/link
    for name in /dev/fd/1 /proc/self/fd/1 out logs/link; do
        echo earlier >got
        ewindow -o $name clicks.csv >>got
        same earlier count 120 <got
    done
}

@test "--exec commits only if every command in it succeeds" {
    ewindow --exec 'head -3 clicks.csv | cat' -o out
    same count 2 <out
    fails 1 'status 7' -- ewindow --exec '(cat clicks.csv; exit 7) | cat' -o out
    fails 1 'status 1' -- ewindow --exec 'false; cat clicks.csv' -o out
    same count 2 <out
}

@test "a closed pipe is quiet and commits nothing" {
    (echo t && seq 300000) >in
    { mark --stats stats in 2>err || echo $? >status; } | head -1 | same t,_watermark
    same 141 <status
    [[ ! -s err && ! -e stats ]]
}

@test "a tool that fails ends a pipe with a line that is no data, and a file without it" {
    { mark <<<'{"t":"x"}' 2>/dev/null || true; } | cmp - <(printf '\n"etide: ewatermark failed\xff')
    { ewindow --nonsense 2>/dev/null || true; } | cmp - <(printf '\n"etide: ewindow failed\xff')
    fails 1 -- mark <<<'{"t":"x"}'
    [[ ! -s $BATS_TEST_TMPDIR/stdout ]]
}

@test "readers know that line anywhere, even under --rejects" {
    local before
    for before in '' '{"t":1}\n' '{"t":1}\n{"t' 't\n1\n' 't,u\n1,"a' 't' '[{"t":1},' '{\n"t":1'; do
        printf '%b\n"etide: esalt failed\xff' "$before" >in
        fails 1 'esalt failed' -- mark --rejects bad -o out in
        ETIDE_BLOCK_SIZE=1 fails 1 'esalt failed' -- mark --rejects bad -o out --encoding LATIN1 in
        printf '\n{"t":2}\n' >>in
        fails 1 'esalt failed' -- mark --rejects bad -o out in
        fails 1 'esalt failed' -- mark --rejects bad -o out --skip 5 in
    done
    [[ ! -e out && ! -e bad ]]
}

@test "a producer killed with -9 makes the next tool fail and commit nothing" {
    echo old >result
    mkfifo out
    ewatermark -t t -o result < <(tee seen <out) 2>message 3>&- &
    local consumer=$! status=0
    start_live ewatermark -t t
    echo '{"t":"2026-01-01"}' >&7
    eventually test -s seen
    kill -9 "${live_pid:?}"
    wait $consumer || status=$?
    ((status == 1))
    grep -q 'ewatermark failed' message
    same old <result
}

@test "kill -9 leaves the old output, and nothing else" {
    mkdir folder
    echo old >folder/result
    start_live ewatermark -t ts -o folder/result --behind /dev/stdout
    cat clicks.ndjson >&7
    eventually test -s out
    kill -9 "${live_pid:?}"
    end_live || true
    find folder -type f -exec cat {} + | same old
}

@test "input of zero bytes erases no rows unless that is allowed" {
    ewindow -k shop -o out.csv.gz clicks.csv
    fails 1 out.csv.gz --allow-empty -- ewindow -k shop -o out.csv.gz /dev/null
    [[ $(gzip -dc out.csv.gz | wc -l) == 4 ]]
    ewindow -k shop -o out.csv.gz --allow-empty /dev/null
    ewindow -k shop -o out.csv.gz /dev/null
    gzip -dc out.csv.gz | same shop,count
}
