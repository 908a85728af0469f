#!/usr/bin/env bats
# Signals, restarts, child processes and the machine's limits.
# shellcheck disable=SC2030,SC2031 # Each test has its own live_pid.

load helpers

late_window=(ewindow -t t --time-format s --time-output s --tumble 1s --delay 0s)

is_gone() {
    [[ ! -e /proc/$1 ]] || grep -q '^State:.Z' "/proc/$1/status"
}

# ends_with STATUS: the live command must, though its input stays open.
ends_with() {
    local status=0
    wait "$live_pid" || status=$?
    live_pid=
    ((status == $1))
}

# Far more windows than a pipe holds, with a late record and a bad one near the start.
flood() {
    rows t 10 1 never
    seq 11 200000
}

# The sanitizers reserve terabytes of addresses.
skip_under_sanitizers() {
    if ! (ulimit -v 500000 && ewindow --version) &>/dev/null; then
        skip "this build cannot run under ulimit -v"
    fi
}

@test "a run that spills again and again stays within --memory" {
    skip_under_sanitizers
    seq -f "{\"id\":%.0f,\"pad\":\"$(printf %060d 0)\"}" 1000000 >many.ndjson
    /usr/bin/time -f %M -o peak ededup-upsert -k id --memory 96M -j 2 many.ndjson | cmp - many.ndjson
    (($(<peak) <= (96 + 2) * 1024))
}

@test "a live restart sets the dead letters of its last life aside" {
    for time in 1 2 3; do
        rm -f feed
        start_live "${late_window[@]}" --late late.csv --rejects bad.ndjson
        rows t 10 $time never$time >&7
        eventually grep -q never$time bad.ndjson
        eventually grep -q ^$time, late.csv
        kill -KILL "$live_pid"
        end_live || true
    done
    cat late.csv.1 late.csv.2 late.csv | grep -v _late_by | same 1,8.001 2,7.001 3,6.001
    cat bad.ndjson.1 bad.ndjson.2 bad.ndjson | jq -r .raw | same never1 never2 never3
    grep -q 'late.csv had the records of an earlier run, which are now in late.csv.2' err
}

@test "a live run that has no dead letters keeps the earlier ones" {
    rows t,_late_by 1,8.001 >late.csv
    start_live "${late_window[@]}" --late late.csv
    rows t 10 11 >&7
    eventually test -s out
    sleep 0.6
    end_live
    same t,_late_by <late.csv
    same t,_late_by 1,8.001 <late.csv.1
}

@test "a batch keeps the dead letters of the one before, and its rerun adds no copy" {
    rows t 10 1 >first.csv
    rows t 20 2 >second.csv
    "${late_window[@]}" --late late.csv --state s --batch 1 first.csv
    "${late_window[@]}" --late late.csv --state s --batch 2 second.csv
    "${late_window[@]}" --late late.csv --state s --batch 2 second.csv
    grep -h '^[0-9]' late.csv* | same 2,17.001 1,8.001
}

@test "setting dead letters aside survives a kill or an error at any point" {
    rows t 10 1 >first.csv
    rows t 20 2 >second.csv
    job=("${late_window[@]}" --late late.csv --state s -o out.csv)
    mkdir old
    env -C old "${job[@]}" --batch 1 ../first.csv
    "$ROOT/tests/faults/survive" "${ETIDE_BUILD:-$ROOT/build}/tests/inject.so" \
        "${job[@]}" --batch 2 ../second.csv
}

@test "a run on files replaces its dead letters" {
    rows t,_late_by 2,7.001 >late.csv
    rows t 10 1 >in.csv
    "${late_window[@]}" --late late.csv in.csv
    cat late.csv* | same t,_late_by 1,8.001
}

@test "a signal saves dead letters though stdout is blocked" {
    mkfifo rows
    for trial in INT:1 TERM:4 HUP:2; do
        rm -f late.csv bad.ndjson
        env --default-signal=INT "${late_window[@]}" -j "${trial#*:}" --late late.csv --rejects bad.ndjson \
            < <(flood 3>&-) >rows 3>&- &
        live_pid=$!
        exec 8<rows
        read -r <&8
        kill "-${trial%:*}" "$live_pid"
        ends_with $((128 + $(kill -l "${trial%:*}")))
        exec 8<&-
        same t,_late_by 1,8.001 <late.csv
        jq -r .raw bad.ndjson | same never
    done
}

@test "a closed pipe saves the dead letters of a stream, but not those of a file" {
    flood >in.csv
    "${late_window[@]}" --late late.csv --rejects bad.ndjson in.csv | head -1 || true
    [[ ! -e late.csv && ! -e bad.ndjson ]]
    flood | "${late_window[@]}" --late late.csv --rejects bad.ndjson | head -1 || true
    same t,_late_by 1,8.001 <late.csv
    jq -r .raw bad.ndjson | same never
}

@test "no process of --exec outlives a signal or kill -9" {
    for signal in TERM KILL; do
        rm -f feed ids
        # One is in a pipeline, one has lost its parent, and one has a session of its own.
        # shellcheck disable=SC2016
        start_live ewindow --exec 'idle() { echo $BASHPID >>ids; exec "$@" sleep 60; }
            (idle &); idle setsid & idle | cat'
        eventually awk 'END { exit NR < 3 }' ids
        kill "-$signal" "$live_pid"
        end_live || true
        while read -r id; do
            eventually is_gone "$id"
        done <ids
    done
}

@test "after an error, even a process of --exec that ignores SIGTERM is gone" {
    # shellcheck disable=SC2016
    fails 1 never -- ewatermark -t t --exec '{ trap "" TERM; echo $BASHPID >id; echo t; echo never; exec sleep 60; } | cat'
    is_gone "$(<id)"
}

@test "the command of --exec stays in the tool's process group, so that it can use the terminal" {
    ewindow --to csv -k group --exec 'echo group; cut -d" " -f5 /proc/self/stat' |
        same group,count "$(cut -d' ' -f5 /proc/self/stat),1"
}

@test "the pipe guard outlives a kill of the tool's process group" {
    start_live bash -c 'setsid sh -c "echo \$\$ >id; exec ededup-upsert -k k --merge first" | tee passed |
        ededup-upsert -k k -o table.csv'
    rows k 1 >&7
    eventually test -s passed
    kill -KILL -- "-$(<id)"
    ends_with 1
    grep -q 'ededup-upsert failed earlier in the pipeline' err
    [[ ! -e table.csv ]]
}

@test "under ulimit -v and -d tools spill, with any number of threads" {
    skip_under_sanitizers
    seq 600000 | sed 's/.*/{"k":"key &","text":"so that all of these rows do not fit in memory"}/' >in.ndjson
    (ulimit -v 70000 && ededup-upsert -j 16 -k k in.ndjson) | cmp - in.ndjson
    (ulimit -d 70000 && ewindow -j 16 -k k in.ndjson) | wc -l | same 600000
}

@test "under ulimit -v, the default --memory is half of the limit" {
    skip_under_sanitizers
    (ulimit -v 400000 && ejoin -k id -w monday.csv monday.csv --explain) | grep -F 'of the 204,800,000 bytes'
}

@test "the soft limit on open files is raised, and the hard one is named" {
    for i in {1..40}; do
        { echo t && seq "$i" 40 4000; } >"part-$i.csv"
    done
    export ETIDE_BLOCK_SIZE=32
    (ulimit -Sn 20 && mark --interleave --fields t part-*.csv) | same t {1..4000}
    (ulimit -n 20 && fails 1 ulimit -- mark --interleave part-*.csv)
    (ulimit -Sn 20 && ewindow -k limit --exec 'echo limit; ulimit -Sn') | same limit,count 20,1
}

@test "advice on running out of memory names what holds it" {
    seq 20000 | sed 's/.*/{"s":&,"t":1}/' >sources.ndjson
    fails 1 'gone quiet with --source-idle' -- mark --source s --memory 1M sources.ndjson
    seq 100000 | sed 's/.*/{"s":"busy","t":&}/; 1s/busy/quiet/' >stalled.ndjson
    fails 0 'slowest --source' -- mark --source s --sort --memory 1M stalled.ndjson
    fails 1 'slowest --source' -- window --source s --delay 1s --tumble 1s --memory 1M stalled.ndjson
    fails 1 'shorter --lateness' -- window --delay 1s --lateness 1d --tumble 1s --memory 1M stalled.ndjson
    fails 1 'shorter --delay' -- window --delay 1d --tumble 1s --memory 1M stalled.ndjson
    fails 0 'fewer keys' -- window -k s --delay 1s --tumble 1h --memory 1M sources.ndjson
}

@test "a failure leaves the guard's line only if some output was bound for stdout" {
    { mark -o out.csv <<<'{"t":"x"}' || true; } | same
    { mark -o out.csv --behind /dev/stdout <<<'{"t":"x"}' || true; } | grep -aq 'ewatermark failed'
}

@test "a tool that fails before it starts --exec ends, though its stdout is a pipe" {
    local status=0
    timeout 20 ewatermark --set 'x=1 1' -t t --exec 'touch ran' | cat >/dev/null || status=$?
    ((status == 2))
    [[ ! -e ran ]]
}
