#!/usr/bin/env bash
# Under efollow: adds the finished minutes of a batch to the table traffic.
set -euo pipefail
ewindow -t time --tumble 1m --delay 30s --state job/open --late late/ \
    -a 'requests=count(*), failed=count(*) filter (where status >= 500)' |
    etable append traffic --app web --schema \
        'window_start timestamp, window_end timestamp,
         requests long, failed long'
