#!/usr/bin/env bash
# Writes two hours of a made-up access log, with an outage at 09:41 and 09:42.
set -euo pipefail
awk 'BEGIN {
    split("/ / / /cart /search?q=red /search?q=blue /pay /docs", paths)
    for (i = 0; i < 3600; i++) {
        second = 9 * 3600 + 2 * i
        status = (int(i / 30) == 41 || int(i / 30) == 42) && i % 4 == 0 || i % 97 == 0 ? 503 : 200
        printf "192.0.2.%d - - [02/Mar/2026:%02d:%02d:%02d +0000] \"GET %s HTTP/1.1\" %d 512 \"-\" \"curl\"\n",
            i % 9, second / 3600, second / 60 % 60, second % 60, paths[i * i % 23 % 8 + 1], status
    }
}'
