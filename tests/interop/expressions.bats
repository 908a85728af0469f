#!/usr/bin/env bats
# Random expressions against DuckDB, and their SQL against DuckDB and PostgreSQL.

load ../helpers
load lake
load postgres

# agree SEED ZONE ROUNDS ENGINE...
agree() {
    local python
    python=$(command -v python3)
    PATH=$PEERS/bin:$PATH timeout -k 5 110 "$python" -B "$ROOT/tests/interop/expressions.py" \
        "$((${ETIDE_TEST_SEED:-0} + $1))" "${@:2}"
}

@test "random expressions give what DuckDB gives" {
    agree 1 UTC 20 direct
}

@test "so they do where the clocks change, and where hours do not start with UTC's" {
    agree 2 Europe/Berlin 10 direct
    agree 3 Asia/Kolkata 10 direct
}

@test "the SQL of random expressions gives the same in DuckDB and PostgreSQL, whatever their zone" {
    # In the C locale, PostgreSQL changes the case only of ASCII.
    sql -c "create database unicode template template0 locale 'C.UTF-8'"
    export PGDATABASE=unicode
    agree 4 UTC 4 duckdb psql
    agree 5 Europe/Berlin 4 duckdb psql
    agree 6 Asia/Kolkata 4 duckdb psql
}
