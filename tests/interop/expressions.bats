#!/usr/bin/env bats
# Random expressions against DuckDB, and their SQL against DuckDB and PostgreSQL.

load ../helpers
load lake
load postgres

# agree SEED ZONE ROUNDS ENGINE...
agree() {
    local python
    python=$(command -v python3)
    PATH=$PEERS/bin:$PATH timeout -k 5 280 "$python" -B "$ROOT/tests/interop/expressions.py" \
        "$((${ETIDE_TEST_SEED:-0} + $1))" "${@:2}"
}

@test "random expressions give what DuckDB gives" {
    agree 1 UTC 20 direct
}

@test "so they do where the clocks change, and where hours do not start with UTC's" {
    agree 2 Europe/Berlin 10 direct
    agree 3 Asia/Kolkata 10 direct
}

@test "in SQL too a difference of times or dates is seconds, and one of epoch numbers is a number" {
    rows at,shipped,due,paid,from_ms,to_ms 2026-03-02T09:00:00Z,2026-03-02T09:01:30.5Z,2026-03-03,2026-03-05,1772442000000,1772442000250 \
        2026-03-02T10:00:00Z,2026-03-02T10:00:01Z,2026-03-03,2026-03-03,1772442000000,1772442000001 >o.csv
    etable append o --schema 'at timestamp, shipped timestamp, due date, paid date, from_ms long, to_ms long' o.csv >/dev/null
    sql -c 'create table o (at timestamptz, shipped timestamptz, due date, paid date, from_ms bigint, to_ms bigint)' \
        -c '\copy o from o.csv with csv header'
    for source in o o.csv; do
        rows "source: $source" 'metrics:' '  wait: {sum: shipped - at}' '  overdue: {max: paid - due}' \
            '  took: {sum: to_ms - from_ms}' '  first: {min: at}' '  last: {max: shipped}' '  span: {derived: last - first}' >m.yaml
        query=(m.yaml wait overdue took span)
        emetric query "${query[@]}" --to csv | tail -1 | same 91.5,172800,251,3601
        emetric sql "${query[@]}" --table o | sql -F , | same 91.500000,172800.000000,251,3601.000000
    done
    emetric sql "${query[@]}" | duckdb -csv | tail -1 | same 91.500000,172800.000000,251,3601.000000
}

@test "the SQL for DuckDB alone gives query's answers, and round takes no digits from another choice" {
    rows ts,page,tags,code,price '2026-03-02T23:30:00Z,/item/17?q=1,"[1,2]",12,' \
        '2026-03-03T09:00:00Z,/Cart/204,[],x,1.26' >o.csv
    rows 'source: o.csv' 'time: ts' 'metrics:' \
        "  a: {count: '*', where: \"regexp_matches(page, '^/cart', 'i')\"}" \
        "  b: {min: \"regexp_extract(page, '([0-9]+)', 1)::bigint\"}" \
        "  c: {max: \"regexp_replace(page, '[0-9]', 'N', 'g')\"}" '  d: {max: sha256(page)}' \
        "  e: {min: \"strftime(ts, 'on %d/%m %H')\"}" '  f: {sum: try_cast(code as bigint)}' \
        '  g: {sum: array_length(tags)}' '  h: {sum: "coalesce(round(price, 1), 2.55) * 100"}' >m.yaml
    query=(m.yaml a b c d e f g h --tz Europe/Paris)
    emetric query "${query[@]}" --to csv | sed 's/\.0*$//' >ours
    emetric sql -q "${query[@]}" | duckdb -csv | sed 's/\.0*$//' | diff ours -
    tail -1 ours | cut -d, -f1,2,5- | same '1,17,on 03/03 00,12,2,385'
}

@test "the SQL of random expressions gives the same in DuckDB and PostgreSQL, whatever their zone" {
    # In the C locale, PostgreSQL changes the case only of ASCII.
    sql -c "create database unicode template template0 locale 'C.UTF-8'"
    export PGDATABASE=unicode
    agree 4 UTC 4 duckdb psql
    agree 5 Europe/Berlin 4 duckdb psql
    agree 6 Asia/Kolkata 4 duckdb psql
    agree 7 -08:00 1 duckdb psql
}
