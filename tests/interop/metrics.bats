#!/usr/bin/env bats
# emetric's answers from rollups and from the source, against other engines that run its SQL.

load ../helpers
load lake
load postgres

# agree SEED ZONE ENGINE...
agree() {
    PATH=$PEERS/bin:$PATH timeout -k 5 280 "$PEERS/bin/python" -B "$ROOT/tests/interop/metrics.py" "$((${ETIDE_TEST_SEED:-0} + $1))" "${@:2}"
}

@test "over random queries, appends and deletes, rollups, the source and DuckDB agree" {
    agree 1 UTC duckdb
}

@test "so they do across a change of the clocks, and PostgreSQL too" {
    agree 2 Europe/Berlin duckdb psql
}

@test "and where hours do not make up days" {
    agree 3 Asia/Kolkata psql
}

@test "over joins, offsets and several sources, both engines agree too, and so does SQL that was written for the test" {
    PATH=$PEERS/bin:$PATH timeout -k 5 280 "$PEERS/bin/python" -B "$ROOT/tests/interop/joined_metrics.py" "${ETIDE_TEST_SEED:-0}" duckdb psql
}

@test "the SQL joins versions that have no valid_to, and fails where a join would multiply rows" {
    cp "$ROOT"/tests/examples/store/* .
    emetric sql store.yaml net --by country | duckdb -csv | same country,net DE,160.0 ES,100.0 FR,10.0
    echo 2,2025-09-01T00:00:00Z,BE >>customers.csv
    emetric sql store.yaml revenue --by country >query
    fails 1 'a join to customers would multiply rows, at the key 2' -- duckdb -bail <query
    rows id,valid_from,valid_to,country 1,2025-01-01,1900-01-01,DE >customers.csv
    emetric sql store.yaml revenue --by country >query
    fails 1 'a version of customers ends before it begins, at the key 1' -- duckdb -bail <query

    sed -i 's/^    source: customers.csv/&\n    valid_from: none/' store.yaml
    sql -c 'create table sold as select 1 customer_id, 5 amount' -c "create table twice as select 1 id, unnest('{DE,FR}'::text[]) country"
    emetric sql store.yaml revenue --by country --table orders=sold --table customers=twice >query
    run ! sql <query
    [[ $output == *'a join to customers would multiply rows, at the key 1'* ]]
}

@test "DuckDB runs the SQL for a file as it stands" {
    emetric sql shops.yaml clicks visitors --by shop | duckdb -csv | cmp - <(emetric query shops.yaml clicks visitors --by shop --to csv)
}

@test "both engines run the steps of a formula that uses its parts many times" {
    rows v 1 2 >facts.csv
    { rows 'source: facts.csv' metrics: '  m0: {sum: v}' && seq 25 | awk '{ print "  m" $1 ": {derived: m" $1 - 1 "+m" $1 - 1 "}" }'; } >m.yaml
    emetric sql m.yaml m25 m12 >query
    grep -q metric_step_2 query
    duckdb -csv <query | same m25,m12 100663296,12288
    sql -c 'create table doubled as select generate_series(1, 2) v'
    emetric sql m.yaml m25 m12 --table doubled | sql -F , | same 100663296,12288
}

@test "names and values in the SQL stay names and values" {
    cat >odd.yaml <<'END'
source: odd.csv
dimensions: ['a"; drop table x; --', select]
metrics:
  order: {sum: '"b c"', where: "\"select\" <> 'x''); drop table x; --\\'"}
END
    rows '"a""; drop table x; --",select,b c' "1,x'); drop table x; --\\,5" 1,y,7 >odd.csv
    sql -c 'create schema "s q"' -c 'create table "s q"."t""" ("a""; drop table x; --" int, "select" text, "b c" int)' \
        -c '\copy "s q"."t""" from odd.csv with csv header'
    query=(odd.yaml order --by 'a"; drop table x; --')
    emetric query "${query[@]}" --to csv | tail -1 | same 1,7
    emetric sql "${query[@]}" | duckdb -csv | tail -1 | same 1,7
    emetric sql "${query[@]}" --table 's q.t"' | sql -F , | same 1,7
}
