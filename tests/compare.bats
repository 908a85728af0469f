#!/usr/bin/env bats
# tests/compare/run, which holds one build against another.

load helpers

BIN=${ETIDE_BUILD:-$ROOT/build}/bin

# wrap TOOL TEXT: makes ./wrapped, a build in which the text follows the tool's command.
wrap() {
    mkdir wrapped
    ln -s "$(realpath "$BIN")"/* wrapped
    rm "wrapped/$1"
    rows '#!/bin/bash' 'set -o pipefail' "'$(realpath "$BIN")/$1' \"\$@\" $2" >"wrapped/$1"
    chmod +x "wrapped/$1"
}

@test "a build agrees with itself in every kind of round" {
    "$ROOT/tests/compare/run" "$BIN" "$BIN" --rounds 20 >report
    tail -1 report | same '20 passed, 0 failed'
    grep -E '^in all: .* succeeded \(([89][0-9]|100)%\)' report
}

@test "altered output is reported with its seed and command, and kept" {
    wrap esalt '| sed 1d'
    run -1 "$ROOT/tests/compare/run" "$BIN" wrapped --only esalt --rounds 1 --keep kept
    [[ ${lines[0]} == 'FAILED seed '* && ${lines[1]} == '  $ '*esalt* && $output == *'stdout differs from line 1'* ]]
    [[ ${lines[-1]} == '0 passed, 1 failed' ]]
    ls -d kept/*/old kept/*/new
}

@test "a new warning is a difference, unless warnings are ignored" {
    wrap esalt '&& echo "esalt: something new" >&2'
    run -1 "$ROOT/tests/compare/run" "$BIN" wrapped --only esalt --rounds 1
    "$ROOT/tests/compare/run" "$BIN" wrapped --only esalt --rounds 1 --ignore-warnings
}
