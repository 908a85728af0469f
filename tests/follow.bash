# For the tests of efollow. Load it after helpers.

# kill_repeatedly COUNT MOST_MS COMMAND...: starts the command COUNT times, and each time kills it
# within MOST_MS milliseconds: half of the time alone, so that its children live on, and otherwise with
# its whole process group. It may finish first, but must not fail. Its messages go to ./killed.err.
kill_repeatedly() {
    local count=$1 most=$2 round pid status pause
    shift 2
    RANDOM=${ETIDE_TEST_SEED:-1}
    for ((round = 0; round < count; round++)); do
        setsid "$@" >>killed.out 2>>killed.err 3>&- &
        pid=$! status=0 pause=$((RANDOM % most))
        printf -v pause '%d.%03d' $((pause / 1000)) $((pause % 1000))
        sleep "$pause"
        # There is no group yet if setsid has not run.
        if ((RANDOM % 2)); then kill -9 -- "-$pid" 2>/dev/null || true; fi
        kill -9 "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || status=$?
        if ((status != 0 && status != 137)); then
            echo "round $round exited with status $status:"
            tail -n 5 killed.err
            return 1
        fi
    done 2>/dev/null # The shell would report each kill.
}

# start_service ARGUMENT...: runs efollow in the background, with its output in ./out and ./err.
start_service() {
    env --default-signal=INT efollow "$@" >out 2>err 3>&- &
    live_pid=$!
}

# stop_service [SIGNAL]: returns its status.
stop_service() {
    local pid=$live_pid
    live_pid=
    kill "-${1:-TERM}" "$pid"
    wait "$pid"
}
