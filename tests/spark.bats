#!/usr/bin/env bats
# What espark does before Spark starts. interop/spark.bats has the rest.

load helpers

# With no installed packages, Python finds no pyspark.
without_spark() {
    env -u SPARK_HOME python3 -I -S "$(type -P espark)" "$@"
}

refused() {
    fails 2 "$1" "Try 'espark --help'" -- without_spark "${@:2}"
}

@test "without Spark it says how to get it, and writes nothing" {
    fails 1 'Apache Spark 4 is needed' conda-forge 'pip install pyspark' SPARK_HOME -- \
        without_spark -kshop clicks.ndjson --time=ts out -- ewindow --help
    [[ ! -e out ]]
}

@test "a key, an input, an output and a pipeline are needed" {
    refused '-k A,B' in out -- cat
    refused 'after --' -k shop in out
    refused 'after --' -k shop in out -- ' '
    refused 'one INPUT and one OUTPUT' -k shop in -- cat
    refused 'quote a pattern' -k shop a b out -- cat
    refused stdin -k shop - out -- cat
}

@test "a bad option says what is expected" {
    refused 'did you mean "--master"' --mastr local
    refused '--key needs a value' -k
    refused '--quiet takes no value' --quiet=yes
    refused '--time is given twice' -t a -t b
    refused 'auto, s, ms, us, ns' --time-format %F
    refused 'name is empty' -k a, in out -- cat
    refused '"0" is not a number from 1' -k a -n 0 in out -- cat
    refused NAME=VALUE -k a --conf spark.master in out -- cat
    refused '"Mars/Olympus"' -k a -t ts --input-tz Mars/Olympus in out -- cat
    refused 'two files would be named "clicks.csv"' -k a --ship clicks.csv --ship ./clicks.csv in out -- cat
    fails 1 'nowhere: no such file' -- without_spark -k a --ship nowhere in out -- cat
}

@test "an option that cannot apply is an error" {
    refused '--right-key needs --with' -k a --right-key b in out -- cat
    refused '--time-format needs --time' -k a --time-format s in out -- cat
    refused '--schema needs --to parquet' -k a --to csv --schema 'a long' in out -- cat
    refused 'as many fields' -k a -w right --right-key b,c in out -- ejoin -k a -w right.ndjson
    refused '-w right.ndjson' -k a -w ratings.ndjson in out -- ejoin -k a -w ratings.ndjson
}

@test "bash completes its options and their choices" {
    # shellcheck source=completions/espark.bash
    source "$ROOT/completions/espark.bash"
    _espark espark --ma espark
    [[ ${COMPREPLY[*]} == --master ]]
    _espark espark m --time-format
    [[ ${COMPREPLY[*]} == ms ]]
}
