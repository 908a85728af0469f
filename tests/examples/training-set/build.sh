#!/usr/bin/env bash
# Gives each label its account as the model would have seen it then, and audits the naive joins.
# usage: build.sh CHANGES LABELS WORK
#   reads  CHANGES, from wal2json with include-lsn, include-pk and include-timestamp; LABELS, with account and ts
#   writes WORK/history.ndjson, WORK/training.csv and WORK/audit.csv
set -euo pipefail
usage='usage: build.sh CHANGES LABELS WORK'
changes=${1:?$usage} labels=${2:?$usage} work=${3:?$usage}

mkdir -p "$work"
ecdc-apply --table public.accounts --history -o "$work/history.ndjson" "$changes"

# In service the model reads a copy of the table that is refreshed on the hour.
join=(easof-join -k account --right-key id -t ts -w "$work/history.ndjson" --take 'plan,seats' --refresh 1h)
"${join[@]}" -o "$work/training.csv" "$labels"
"${join[@]}" --audit -o "$work/audit.csv" "$labels"
