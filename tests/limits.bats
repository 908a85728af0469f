#!/usr/bin/env bats
# Hostile sizes are refused, or dealt with, within a cap on memory and on processor time.

load helpers

# A sanitizer reserves terabytes, so there the cap is on time alone.
capped() (
    ulimit -t 30
    grep -qa '__[at]san_init' "$(command -v ewindow)" || ulimit -v 1000000
    exec "$@"
)

@test "every tool refuses a line that never ends" {
    while read -r -u 9 line; do
        read -ra job <<<"$line"
        fails 1 '64 MiB' -- capped "${job[@]}" /dev/zero
    done 9< <(every_job)
    fails 1 '64 MiB' -- capped ejoin -k id -w /dev/zero clicks.csv
}

@test "an endless string, quoted cell, object or nest of arrays is refused, also from gzip" {
    fails 1 '64 MiB' -- capped ewindow --rejects bad --exec 'printf "{\"a\":\""; tr "\0" x </dev/zero'
    fails 1 '64 MiB' 'unclosed quote' -- capped ewindow --exec 'printf "a,b\n1,\""; yes "some more text"'
    fails 1 '64 MiB' -- capped ewindow --exec 'echo {; yes "\"a\":{"'
    fails 1 '512 levels' -- capped ewindow --exec 'yes ['
    head -c 8M /dev/zero | gzip -1 >zeros.gz
    fails 1 '64 MiB' -- capped ewindow --exec 'while cat zeros.gz; do :; done'
}

@test "a number with a huge exponent is refused wherever it would be expanded, and passes elsewhere" {
    echo '{"k":1,"v":1e999999999}' >in.ndjson
    for use in 'ewindow -a sum:v' 'ewindow -a p90:v' 'ewindow -a max:v' 'ewindow --where v>1' 'ewindow --set w=round(v)' \
        'ededup-upsert -k k --order v'; do
        read -ra job <<<"$use"
        fails 1 1e999999999 limit -- capped "${job[@]}" in.ndjson
    done
    fails 1 1e999999999 -- capped ewatermark -t v --time-format s in.ndjson
    fails 1 limit -- capped ewindow --set 'w=1e999 * 1e999 * 1e999' in.ndjson
    capped ededup-upsert -k v in.ndjson | cmp in.ndjson -
    capped ediff -k k --check in.ndjson in.ndjson
}

@test "billions of windows are refused" {
    rows t 1990-01-01 2099-01-01 >far.csv
    fails 1 --fill limit -- capped ewindow -t t --tumble 1s --fill far.csv
    fails 1 --fill limit -- capped ewindow -t t --tumble 1s --fill --delay 0s far.csv
    fails 1 --fill limit -- capped ewindow -t t --tumble 1s --fill --memory 1 far.csv
    fails 2 --every -- capped ewindow -t t --slide 365d --every 1ms far.csv
}

@test "the widest records take no quadratic time" {
    (seq -s, -f 'c%g' 65000 && seq -s, 65000) >wide.csv
    jq -Rn '[inputs | split(",")] | transpose | reverse | map({(.[0]): .[1]}) | add' -c wide.csv >reversed.ndjson
    capped ediff -k c1 --check wide.csv reversed.ndjson | wc -l | same 65001
    sed '2s/,/,9/g' wide.csv >changed.csv
    capped ediff -q -k c1 --check wide.csv changed.csv -o report.csv || (($? == 3))
    grep -c ^differing report.csv | same 64999
    capped ededup-upsert -k c1 --merge partial wide.csv reversed.ndjson | cmp wide.csv -
    capped ejoin -k c1 --to ndjson -w wide.csv reversed.ndjson | tr , '\n' | grep -c _right | same 64999
}

@test "one busy key takes no quadratic time in a join" {
    (echo t && seq 200000) >in.csv
    times=(-t t --time-format s)
    capped ejoin "${times[@]}" --within 9d --delay 0s --how semi -w in.csv in.csv | cmp in.csv -
    capped ejoin "${times[@]}" --between 1d,1d --delay 0s --how inner -w in.csv in.csv | wc -l | same 113601
    capped ejoin "${times[@]}" --within 9d --how semi -w in.csv in.csv | cmp in.csv -
    capped easof-join "${times[@]}" --lag 9d --how inner -q -w in.csv in.csv | same t,t_right
}

@test "the lineage of many files takes no quadratic time" {
    mkdir in
    seq -f '{"v":%g}' 6000 | split -l 1 -a 4 - in/
    ETIDE_LINEAGE=events capped ewindow -a a=sum:v,b=min:v,c=max:v in | same '{"a":18003000,"b":1,"c":6000}'
    jq '.outputs[0].facets.columnLineage.fields.a.inputFields | length' events | same 6000
}

@test "SQL does not double at each level of a formula" {
    { rows 'source: clicks.csv' metrics: '  m0: {count: "*"}' && seq 60 | awk '{ print "  m" $1 ": {derived: m" $1 - 1 "+m" $1 - 1 "}" }'; } >m.yaml
    capped emetric sql m.yaml m60 >query
    (($(wc -c <query) < 100000))
}
