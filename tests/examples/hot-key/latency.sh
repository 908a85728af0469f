#!/usr/bin/env bash
# Computes each tenant's latency in N even parts under GNU parallel, though one tenant has most of the requests.
# usage: latency.sh N WORK [FILE...]
#   writes WORK/parts/, WORK/partials/ and WORK/latency.csv
set -euo pipefail
usage='usage: latency.sh N WORK [FILE...]'
count=${1:?$usage} work=${2:?$usage}
shift 2

mkdir -p "$work"
esalt -k tenant -n "$count" --to ndjson --split "$work/parts" "$@"
cd "$work"

# An earlier run with a greater N has left partial results that would be counted again.
rm -rf partials
mkdir partials
# PARALLEL_HOME moves what parallel caches from the home folder to tmp here.
PARALLEL_HOME=$PWD parallel --halt now,fail=1 \
    ewindow -j 1 -k tenant -a requests=count,median:ms,max:ms,paths=distinct:path \
    --partial -o 'partials/{/}' '{}' ::: parts/part-*.ndjson
ewindow --combine -o latency.csv partials/part-*.ndjson
