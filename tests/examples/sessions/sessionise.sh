#!/usr/bin/env bash
# Adds to a table the visits that have ended in what is new in a web server's log.
# usage: sessionise.sh LOGS WORK [OPTION...]      The options are efollow's.
#   reads  LOGS/access.log and its rotations, compressed or not
#   writes the table WORK/visits, and requests that came too late to WORK/late
set -euo pipefail
logs=$(realpath "${1:?usage: sessionise.sh LOGS WORK}")
mkdir -p "${2:?usage: sessionise.sh LOGS WORK}"
cd "$2"

exec efollow --state state --once "${@:3}" "$logs/access.log*" -- '
    ewindow -t time -k ip --session 30m --delay 1m --state state/visits --late late/ \
        -a requests=count,bytes=sum:bytes,landing=first:path |
    etable append visits --app web --schema "ip string, window_start timestamp,
        window_end timestamp, requests long, bytes long, landing string"'
