#!/usr/bin/env bash
# Adds messages to a table exactly once, however many of them it has seen, and updates the rollup.
# usage: load.sh WORK [FILE...]
#        kcat -C -J -e -b BROKER -t payments | load.sh WORK
#   writes WORK/payments/, WORK/payments.yaml and WORK/payments.rollups/
set -euo pipefail
work=${1:?usage: load.sh WORK [FILE...]}
shift

mkdir -p "$work"
# With "not null", a message without a payload stops the load instead of becoming a row of nulls.
etable append "$work/payments" --unwrap payload --fields id,paid_at,shop,amount \
    --schema 'id long not null, paid_at timestamp not null, shop string, amount decimal(18,2)' \
    --app loader --offset-field offset --source topic,partition "$@"

# A model's source and rollups are found from its own folder.
model=$(dirname "$0")/payments.yaml
cmp -s "$model" "$work/payments.yaml" || install -m 644 "$model" "$work"
emetric refresh "$work/payments.yaml" --fields rollup,action,records
