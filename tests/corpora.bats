#!/usr/bin/env bats
# Published test suites for the two formats. They are not part of the project: set ETIDE_CORPORA to a
# folder that holds csv-spectrum (Max Ogden) and JSONTestSuite (Nicolas Seriot).

load helpers

needs() {
    [[ -d ${ETIDE_CORPORA-}/$1 ]] || skip "ETIDE_CORPORA has no $1"
}

@test "every csv-spectrum file reads as its JSON says" {
    needs csv-spectrum
    as_text='if type == "array" then .[] else . end |  map_values(. // "" | tostring)'
    for file in "$ETIDE_CORPORA"/csv-spectrum/csvs/*.csv; do
        echo "$file"
        eselect --to ndjson "$file" | jq -c "$as_text" |
            diff <(jq -c "$as_text" "$ETIDE_CORPORA/csv-spectrum/json/$(basename "$file" .csv).json") -
    done
}

@test "a JSONTestSuite text, as a field's value, is accepted if y_ and refused if n_, used or not" {
    needs JSONTestSuite
    # shellcheck disable=SC2016 # A plain shell, since bats makes each command slow.
    bash -euc '
        count=0
        for file in "$0"/[yn]_*; do
            name=${file##*/}
            # Laid out over lines, a value may hold line ends of its own.
            { printf "{\n\"k\": 1,\n\"v\": "; cat "$file"; printf "\n}\n"; } >pretty
            { printf "{\"k\":1,\"v\":"; cat "$file"; printf "}\n"; } >line
            for input in pretty $([[ $name == y_* && $(wc -l <line) != 1 ]] || echo line); do
                for key in k v; do
                    status=0
                    ewindow -k $key $input >/dev/null 2>&1 || status=$?
                    [[ $name$status == y_*0 || $name$status == n_*1 ]] || { echo "$name, $input, -k $key: $status"; exit 1; }
                done
            done
            ((++count))
        done
        ((count > 250))' "$ETIDE_CORPORA/JSONTestSuite/test_parsing"
}
