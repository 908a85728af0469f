#!/usr/bin/env bash
# Adds each shop's revenue for each hour to a table, as the hours end. efollow runs it on each batch.
# usage: efollow --state job kafka://BROKERS/payments -- hourly.sh
#   writes windows/, hourly/, late-payments/ and bad-payments/ in the current folder
set -euo pipefail

ewindow --unwrap payload -t paid_at -k shop --tumble 1h --delay 10m -a payments=count,revenue=sum:amount \
    --state windows --late late-payments/ --rejects bad-payments/ |
    etable append hourly --app payments \
        --schema 'shop string, window_start timestamp, window_end timestamp, payments long, revenue decimal(18,2)'
