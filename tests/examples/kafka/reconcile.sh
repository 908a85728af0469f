#!/usr/bin/env bash
# Holds the metrics that load.sh keeps against a recompute from the messages. Status 3 if they differ.
# usage: reconcile.sh WORK [FILE...]
#   writes WORK/batch.csv, WORK/served.csv and WORK/reconciliation.csv
set -euo pipefail
work=${1:?usage: reconcile.sh WORK [FILE...]}
shift

# An archive of the topic may hold a message twice.
ededup-upsert -k topic,partition,offset --merge first "$@" |
    ewindow --unwrap payload -t paid_at -k shop --tumble 1h -a payments=count,revenue=sum:amount -o "$work/batch.csv"
emetric query "$work/payments.yaml" payments revenue --by shop --grain hour -o "$work/served.csv"
ediff --check -k shop,window_start -o "$work/reconciliation.csv" "$work/batch.csv" "$work/served.csv"
