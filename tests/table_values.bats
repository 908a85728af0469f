#!/usr/bin/env bats
# Names and values that a table must neither confuse nor lose without a word.

load helpers

@test "names that differ only in case are one column, in any alphabet" {
    echo '{"é":1,"É":2}' | fails 1 'would be one column' -- etable append t
    fails 1 'more than one column' -- etable append t --schema 'да long, ДА long' </dev/null
    fails 1 'more than one column' -- etable append t --schema 's struct<é long, É long>' </dev/null
    echo '{"s":{"a":1,"A":2}}' | fails 1 'would be one field' -- etable append t --schema 's struct<a long>'
    echo '{"é":1,"ü":"x"}' | etable append t --partition-by Ü
    echo '{"É":2,"Ü":"y"}' | etable merge t -k É --add-columns --partition-by Ü
    etable read t | same '{"é":1,"ü":"x"}' '{"é":2,"ü":"y"}'
}

@test "a table that already has two such columns keeps them apart" {
    echo '{"é":1}' | etable append t
    echo '{"x":2}' | etable append t --add-columns
    jq -c 'select(.metaData) | .metaData.schemaString |= sub("\"x\""; "\"É\"")' t/_delta_log/*1.json >commit
    cp commit t/_delta_log/*1.json
    echo '{"é":3,"É":4}' | etable append t
    etable read t | same '{"é":1,"É":null}' '{"é":3,"É":4}'
}

@test "merge warns when an update without a field empties a column" {
    rows '{"id":1,"n":1,"note":"long"}' '{"id":2,"n":1,"note":null}' | etable merge t -k id
    echo '{"id":1,"n":2,"_op":"u"}' | fails 0 'no field "note"' -- etable merge t -k id
    rows '{"id":3,"n":1,"note":"long"}' '{"id":3,"n":2,"_op":"u"}' '{"id":3,"n":3,"_op":"u"}' |
        fails 0 'no field "note"' -- etable merge t -k id
}

@test "merge is silent about a null that is meant, or that was there" {
    rows '{"id":1,"note":"a"}' '{"id":2,"note":null}' '{"id":3,"note":"c"}' '{"id":4,"note":"d"}' | etable merge t -k id
    rows '{"id":1,"note":null,"_op":"u"}' '{"id":2,"_op":"u"}' '{"id":3}' '{"id":4,"_op":"u"}' \
        '{"id":4,"note":"e","_op":"u"}' '{"id":5,"_op":"u"}' | etable merge t -k id 2>&1 | same
}

@test "merge warns of a text key that is 1 in the table and 1.0 in the input" {
    rows id,v 1,a | etable merge t -k id
    rows id,v 1.0,b | fails 0 1.0 -- etable merge t -k id
}

@test "a consumer that resumes warns when it replaces earlier dead letters" {
    job=(etable append t --schema 'v long' --app a --offset-field at --source none --rejects bad)
    rows '{"at":1,"v":"x"}' '{"at":2,"v":2}' >first
    "${job[@]}" first
    run -0 "${job[@]}" first
    [[ $output != *'replaces it'* ]]
    echo '{"at":3,"v":3}' >second
    fails 0 'bad had records' -- "${job[@]}" second
    "${job[@]}" first
    run -0 "${job[@]}" < <(echo '{"at":4,"v":4}')
    [[ $output == *'now in bad.1'* && $output != *'replaces it'* ]]
}

@test "a partition that Polars would take for null is pointed out" {
    echo '{"p":"__HIVE_DEFAULT_PARTITION__","v":1}' | fails 0 Polars -- etable append t --partition-by p
}

far_dates=(-0044-03-15 0001-01-01 1600-01-01 2026-01-01 2999-12-31 9999-12-31 +10000-01-01 +100000-01-01)

@test "far dates compare exactly in statistics, partitions and rows" {
    for date in "${far_dates[@]}"; do
        echo "{\"d\":\"$date\",\"p\":\"$date\",\"ts\":\"${date}T00:00:00Z\"}" |
            etable append t --schema 'd date, p date, ts timestamp' --partition-by p
    done
    for column in d p ts; do
        for i in "${!far_dates[@]}"; do
            etable read t --where "$column >= '${far_dates[i]}'" | jq -r .d | same "${far_dates[@]:i}"
        done
        etable read t --where "$column = '2999-12-31'" | jq -r .d | same 2999-12-31
    done
}

@test "far dates are exact as a merge's key and order" {
    for ((i = 1; i < ${#far_dates[@]}; i++)); do
        rm -rf t
        early=${far_dates[i - 1]} late=${far_dates[i]}
        rows k,d "$early,$late" "$late,$early" | etable merge t -k k --order d --schema 'k date, d date'
        rows k,d "$early,$early" "$late,$late" | etable merge t -k k --order d
        etable read t --to csv | same k,d "$early,$late" "$late,$late"
    done
}

@test "a partition's timestamp that Spark wrote with no zone warns" {
    echo '{"v":1,"at":"2026-03-02T09:00:00Z"}' | etable append t --schema 'v int, at timestamp' --partition-by at
    sed -i -E 's/("partitionValues":\{"at":)"[^"]*"/\1"2026-03-02 09:00:00"/' t/_delta_log/*0.json
    etable read t 2>said | same '{"v":1,"at":"2026-03-02T09:00:00.000Z"}'
    same <said
    local file
    file=$(echo t/*/*.parquet)
    mv "$file" "${file/.etide./.c000.}"
    sed -i 's/\.etide\./.c000./' t/_delta_log/*0.json
    fails 0 '"at" with no zone' -- etable read t
    rows 'source: t' 'time: at' metrics: '  total: {sum: v}' >m.yaml
    fails 0 '"at" with no zone' -- emetric query m.yaml total
}
