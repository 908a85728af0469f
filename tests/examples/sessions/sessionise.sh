#!/usr/bin/env bash
# Turns each rotated access log that is not yet done into the visits that ended in it.
# usage: sessionise.sh LOGS WORK
#   reads  LOGS/access.log-YYYYMMDDHH[.gz], as from logrotate's hourly and dateext
#   writes WORK/sessions/YYYYMMDDHH.csv and WORK/late/YYYYMMDDHH.ndjson
set -euo pipefail
shopt -s failglob
logs=${1:?usage: sessionise.sh LOGS WORK} work=${2:?usage: sessionise.sh LOGS WORK}

mkdir -p "$work"/{sessions,late,done}
# A run that outlasts its hour makes the next one wait.
exec 9>"$work/lock"
flock 9

for log in "$logs"/access.log-*; do
    hour=${log##*-}
    hour=${hour%.gz}
    [[ ! -e $work/done/$hour ]] || continue
    ewindow --from access-log -t time -k ip --session 30m --delay 1m \
        -a requests=count,bytes=sum:bytes,landing=first:path \
        --state "$work/state" --batch "$hour" \
        --late "$work/late/$hour.ndjson" -o "$work/sessions/$hour.csv" "$log"
    # Not the output but this marks the hour as done, since the state is saved after the output.
    touch "$work/done/$hour"
done
