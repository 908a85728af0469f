#!/usr/bin/env bats
# --plot.

load helpers

@test "a plot has axes, and a legend that counts each fate" {
    events 5 14 4 21 8 | window --tumble 10s --delay 5s --late late --plot plot.svg >/dev/null
    for text in 'on time: 3' 'late but accepted: 1' 'dead-lettered: 1' '>watermark<' '>window' 'event time: t' \
        'arrival: position' '>00:00:10<' '</svg>'; do
        grep -qF "$text" plot.svg
    done
}

@test "a plot's size does not grow with the input, and a lone late record still shows" {
    (echo t && seq 500000 && echo 7 && seq 500001 1000000) >in
    window --tumble 1m --delay 1s --late late --plot plot.svg -o /dev/null in
    grep -q '1,000,001 records' plot.svg
    (($(stat -c %s plot.svg) < 300000))
    [[ $(grep -c 'fill="#d1262b".*d="M0 0M[0-9]' plot.svg) == 2 ]]
}

@test "--arrival plots against a time, and field names stay text" {
    echo '{"<t&":"2026-01-01","at\u001b":"2026-01-02"}' | ewatermark -t '<t&' --plot plot.svg --arrival $'at\e' >/dev/null
    grep -qF 'event time: &#60;t&#38;' plot.svg
    grep -qF 'arrival: at\x1B (from 2026-01-02' plot.svg
}

@test "no records still make a plot" {
    ewatermark -t t --plot plot.svg </dev/null
    grep -q '0 records' plot.svg
}
