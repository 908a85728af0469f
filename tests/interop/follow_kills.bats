#!/usr/bin/env bats
# efollow is killed at random while a log is written, and while logrotate rotates and compresses it.

load ../helpers
load ../follow

PATH=$PATH:/usr/sbin

# Three stages with a state each, which drop repeats, sort, and make sessions; and then a table.
pipeline() {
    echo "ededup-upsert -k id --merge first --state $1/ids |
        ewatermark -t t --time-format s --sort --delay 20s --behind $1/behind/ --state $1/sorted |
        ewindow -t t --time-format s -k user --session 30s -a n=count,total=sum:id --state $1/sessions |
        etable append $1/table --app log \
            --schema 'user string, window_start timestamp, window_end timestamp, n long, total long'"
}

# Some records come twice, some out of order, and a few too late.
records() {
    awk -v first="$1" 'BEGIN {
        for (i = first; i < first + 40; i++) {
            id = i % 11 ? i : i - 7
            printf "{\"id\":%d,\"t\":%d,\"user\":\"u%d\"}\n", id, 1700000000 + id - id % 13 - (id % 97 ? 0 : 90), id * id % 43
        }
    }'
}

# Each write stops in the middle of a line. The lock stands for the signal that makes a server reopen its log.
write_log() {
    local first text
    for ((first = 100; ; first += 40)); do
        [[ ! -e stop ]] || return 0
        text=$(records $first)
        echo "$text" >>written
        {
            flock 9
            printf %s "${text:0:700}" >>logs/app.log
            sleep 0.01
            echo "${text:700}" >>logs/app.log
        } 9>lock
        sleep 0.03
    done
}

rotate() {
    until [[ -e stop ]]; do
        flock lock logrotate --force --state logrotate.state logrotate.conf
        sleep 0.3
    done
}

teardown() {
    touch stop
}

# survives_rotation KILLS DIRECTIVE...
survives_rotation() {
    mkdir -m 755 logs
    # The kills are spread over twice the time of one run, on whatever machine this is.
    local began=${EPOCHREALTIME/[.,]/} span
    records 60 | tee written >logs/app.log
    efollow --state job --once 'logs/app.log*' -- "$(pipeline job)"
    span=$(((${EPOCHREALTIME/[.,]/} - began) / 500))
    rows "$PWD/logs/app.log {" 'rotate 999' "su $(id -un) $(id -gn)" "${@:2}" '}' >logrotate.conf
    chmod 644 logrotate.conf
    write_log 3>&- &
    local writer=$!
    rotate 3>&- &
    local rotator=$!
    kill_repeatedly "$1" "$span" efollow --state job --every 10ms --max-batch 8K 'logs/app.log*' -- "$(pipeline job)"
    touch stop
    wait "$writer"
    wait "$rotator"
    efollow --state job --status | jq -e '.done > 10'
    efollow --state job --once --flush 'logs/app.log*' -- "$(pipeline job)"

    ededup-upsert -k id --merge first written | ewatermark -t t --time-format s --sort --delay 20s --behind behind |
        ewindow -t t --time-format s -k user --session 30s -a n=count,total=sum:id | sort >expected
    [[ -s behind && -s logs/app.log.3.gz ]]
    etable read job/table | sort | diff expected -
    eselect job/behind | diff behind -
}

@test "rotation by renaming" {
    survives_rotation 150 compress create
}

@test "rotation by copying and truncating" {
    survives_rotation 150 compress delaycompress copytruncate
}
