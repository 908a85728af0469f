#!/usr/bin/env bats
# The aggregates of -a, against DuckDB's.

load ../helpers
load lake

@test "random calls, filters and formulas give DuckDB's answers, in one run, combined and in batches" {
    PATH=$PEERS/bin:$PATH timeout -k 5 280 python3 -B "$ROOT/tests/interop/aggregates.py" "${ETIDE_TEST_SEED:-0}" 100
}

@test "so do those over eover's frames, of a record's own side and of another" {
    PATH=$PEERS/bin:$PATH timeout -k 5 280 python3 -B "$ROOT/tests/interop/frames.py" "${ETIDE_TEST_SEED:-0}" 100
}

@test "approx_count_distinct of millions of values is within three standard errors of the count" {
    duckdb -c "copy (select 'user' || hash(range) % 3000000 as u from range(4000000)) to 'users.csv'"
    exact=$(duckdb -csv -noheader -c "select count(distinct u) from 'users.csv'")
    ewindow -a "near=abs(approx_count_distinct(u) / $exact - 1) < 3 * 0.0081" users.csv | same near true
}
